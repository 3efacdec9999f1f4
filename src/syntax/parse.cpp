#include "syntax/parse.hpp"

#include "syntax/explain.hpp"
#include "syntax/operands/spare_bits.hpp"

namespace wavesmith::core {
namespace {

Target other_spelling(Target target) {
  target.true16 = !target.true16;
  return target;
}

bool match_other_spelling(Mnemonic mnemonic, const char*& at, const Matcher& tried) {
  const Scanner& first = tried.scanner;
  if (!has(first.target, Feature::true16)) return false;
  const bool lenient = first.has(first.target.true16 ? Quirk::whole_vgprs_in_true16 : Quirk::halves_without_true16);
  const Target target = other_spelling(first.target);
  Matcher matcher({at, target, instruction_set(target), first.reader, first.expression_error}, tried.parsed);
  if (!match(matcher, mnemonic)) return false;
  // Every dialect takes the other spelling for some forms.
  const unsigned form = tried.parsed.instruction.form;
  const bool short_comparison = has_trait(form, Trait::compare) && pattern_of(form).suffix == Suffix::e32;
  if (!lenient && !(first.target.true16 ? has_trait(form, Trait::whole_vgprs_too) : short_comparison)) return false;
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
  Matcher matcher({at, target, instruction_set(target), reader, error}, parsed);
  if (match_line(matcher, find_mnemonic(mnemonic), at)) [[likely]]
    return true;
  if (has(target, Quirk::spare_bits) && find_spare_bits(at) != nullptr)
    return parse_with_spare_bits(mnemonic, at, target, options, parsed, error);
  error = explain(matcher, mnemonic, at, options.advice);
  return false;
}

bool try_parse_instruction(std::string_view mnemonic, const char*& at, const Target& target,
                           ParsedInstruction& parsed) {
  SyntaxError unused;
  Matcher matcher({at, target, instruction_set(target), nullptr, unused}, parsed);
  return match_line(matcher, find_mnemonic(mnemonic), at);
}

}  // namespace wavesmith::core
