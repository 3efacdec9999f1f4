#include "syntax/parse.hpp"

#include "syntax/explain.hpp"
#include "syntax/operands/spare_bits.hpp"

namespace wavesmith::core {
namespace {

Target other_spelling(Target target) {
  target.true16 = !target.true16;
  return target;
}

// Natively a line may use either 16-bit spelling. LLVM allows that in true16 mode, and always for comparisons.
bool match_other_spelling(Mnemonic mnemonic, const char*& at, const Matcher& tried) {
  const Scanner& first = tried.scanner;
  const unsigned form = *forms_of(first.set, mnemonic.index);
  const bool lenient = first.native || first.target.true16 || has_trait(form, Trait::compare);
  if (!lenient || !has(first.target, Feature::true16)) return false;
  const Target target = other_spelling(first.target);
  Matcher matcher({at, target, instruction_set(target), first.reader, first.expression_error, first.native},
                  tried.parsed);
  matcher.exact_constants = tried.exact_constants;
  if (!match(matcher, mnemonic)) return false;
  at = matcher.scanner.at;
  return true;
}

bool match_line(Matcher& matcher, Mnemonic mnemonic, const char*& at) {
  if (!match(matcher, mnemonic)) return match_other_spelling(mnemonic, at, matcher);
  at = matcher.scanner.at;
  return true;
}

}  // namespace

bool parse_instruction(std::string_view mnemonic, const char*& at, const Target& target, ParseOptions options,
                       ExpressionReader* reader, ParsedInstruction& parsed, SyntaxError& error) {
  Matcher matcher({at, target, instruction_set(target), reader, error, options.native}, parsed);
  matcher.exact_constants &= !options.llvm_constants;
  if (match_line(matcher, find_mnemonic(mnemonic), at)) [[likely]]
    return true;
  if (options.native && find_spare_bits(at) != nullptr)
    return parse_with_spare_bits(mnemonic, at, target, options, parsed, error);
  error = explain(matcher, mnemonic, at, options.advice);
  return false;
}

bool try_parse_instruction(std::string_view mnemonic, const char*& at, const Target& target, ParseOptions options,
                           ParsedInstruction& parsed) {
  SyntaxError unused;
  Matcher matcher({at, target, instruction_set(target), nullptr, unused, options.native}, parsed);
  matcher.exact_constants &= !options.llvm_constants;
  return match_line(matcher, find_mnemonic(mnemonic), at);
}

}  // namespace wavesmith::core
