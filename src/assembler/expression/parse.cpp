// Reading expressions by precedence climbing. The instruction parser tries and drops them freely, so a failure here
// is a return value and not an exception.
#include <algorithm>

#include "assembler/listing.hpp"
#include "assembler/state.hpp"
#include "base/format.hpp"
#include "base/spelling.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

// How many arguments each Builtin takes; 0 for any number.
constexpr std::array<std::size_t, function_names.size()> argument_counts = {0, 0, 0, 3, 2, 2, 1, 9};
constexpr std::size_t old_occupancy_count = 7;

// Each reader takes the cursor and returns the new one, or null after an error.
class Parser {
 public:
  Parser(Assembler& as, SyntaxError& error) : as_(as), error_(error) {}

  const char* expression(const char* at, Expression& value) {
    at = primary(at, value);
    if (at != nullptr && may_start_operator(*skip_space(at))) at = operations(at, 1, value);
    if (at == nullptr) return nullptr;
    const char* next = skip_space(at);
    return *next == '@' ? trailing_specifier(next, value) : at;
  }

  [[gnu::always_inline]] const char* primary(const char* at, Expression& value) {
    at = skip_space(at);
    if (is_digit(*at)) return short_number(at, value);
    if ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z') return name(at, value);
    if (++depth_ > as_.options.limits.expression_depth) return refuse_depth(at);
    at = other_primary(at, value);
    --depth_;
    return at;
  }

  // A real number stands for the bits of a double, so `-1.0` would come to the bits of -4.0.
  const char* check_reals(const char* first, const char* end) {
    if (real_.empty() || has(as_, Quirk::operators_on_reals)) [[likely]]
      return end;
    const auto only = [](std::string_view text, std::string_view bytes) {
      return text.find_first_not_of(bytes) == std::string_view::npos;
    };
    if (only(between(first, real_.data()), " \t([+") && only(between(end_of(real_), end), " \t)]")) return end;
    return refuse(real_, format("operators work on integers, so this would compute with the bits of '{}'", real_));
  }

 private:
  [[gnu::cold]] const char* refuse(std::string_view where, std::string message) {
    error_ = {where, std::move(message)};
    return nullptr;
  }

  [[gnu::cold]] const char* refuse_token(const char* at, std::string_view expected) {
    const std::string_view found = token_at(at);
    return refuse(found,
                  found.empty() ? format("expected {}", expected) : format("expected {}, not '{}'", expected, found));
  }

  [[gnu::cold]] const char* refuse_depth(const char* at) {
    return refuse(token_at(at), format("the expression is nested too deeply: the limit 'expression_depth' is {}",
                                       as_.options.limits.expression_depth));
  }

  const char* operations(const char* at, unsigned least_precedence, Expression& left) {
    const char* sign = skip_space(at);
    for (BinaryOperator next = binary_operator_at(sign); next.precedence >= least_precedence;) {
      const BinaryOperator found = next;
      Expression right;
      const char* const found_at = sign;
      at = primary(sign + found.length, right);
      if (at == nullptr) return nullptr;
      next = binary_operator_at(sign = skip_space(at));
      if (next.precedence > found.precedence) {
        at = operations(at, found.precedence + 1U, right);
        if (at == nullptr) return nullptr;
        next = binary_operator_at(sign = skip_space(at));
      }
      if ((left.deferred | right.deferred) == 0 && has_value(found.op, left.constant, right.constant)) [[likely]] {
        left.constant = apply(found.op, left.constant, right.constant);
        continue;
      }
      // As in LLVM, a division by zero is an error only where its value is needed.
      if ((left.deferred | right.deferred) == 0 && right.constant != 0)
        return refuse(between(found_at, at), describe_failure(found.op, right.constant));
      left = combine(as_, found.op, left, right);
      if (as_.nodes[left.deferred].depth > as_.options.limits.expression_depth) return refuse_depth(sign);
    }
    return at;
  }

  [[gnu::noinline]] const char* other_primary(const char* at, Expression& value) {
    switch (*at) {
      case '(': return closed_by(')', expression(at + 1, value));
      case '[': return closed_by(']', expression(at + 1, value));
      case '-': return unary(Operator::negate, at, value);
      case '+': return unary(Operator::identity, at, value);
      case '~': return unary(Operator::complement, at, value);
      case '!': return unary(Operator::logical_not, at, value);
      case '\'': return character(at, value);
      case '"': {
        std::string_view inside;
        if (!scan_string(at, inside, error_)) return nullptr;
        return inside.empty() ? refuse_token(at - 2, "a symbol's name") : symbol(symbol_named(as_, inside), at, value);
      }
      case '.':
        if (starts_number(at)) return number(at, value);
        return continues_identifier(at[1]) ? name(at, value) : dot(at, value);
      case '_': return name(at, value);
      case '$': return continues_identifier(at[1]) ? name(at, value) : refuse_token(at, "an expression");
      case '\\':
        return refuse(between(at, word_end(at + 1)), format("no macro parameter is called '{}'", word_at(at + 1)));
      default: return refuse_token(at, "an expression");
    }
  }

  // LLVM takes an escape that it does not know for the byte itself, so that '\0' is 48.
  const char* character(const char* first, Expression& value) {
    const char* at = first;
    value = {};
    if (!scan_character(at, value.constant, error_)) return nullptr;
    if (has(as_, Quirk::lenient_escapes) || first[1] != '\\' ||
        std::string_view("bfnrt'\"\\").find(first[2]) != std::string_view::npos)
      return at;
    return refuse(between(first, at), format("unknown escape '\\{}'; write the character's number", first[2]));
  }

  const char* closed_by(char bracket, const char* at) {
    if (at == nullptr) return nullptr;
    at = skip_space(at);
    return *at == bracket ? at + 1 : refuse_token(at, bracket == ')' ? "')'" : "']'");
  }

  const char* unary(Operator op, const char* at, Expression& value) {
    at = primary(at + 1, value);
    if (at != nullptr) value = combine(as_, op, value, {});
    return at;
  }

  [[gnu::always_inline]] const char* short_number(const char* first, Expression& value) {
    std::int64_t sum = *first - '0';
    const char* at = first + 1;
    for (; sum != 0 && is_digit(*at) && at < first + 18; ++at) sum = sum * 10 + (*at - '0');
    if (continues_identifier(*at)) return number(first, value);
    value = constant(sum);
    return at;
  }

  [[gnu::noinline]] const char* number(const char* first, Expression& value) {
    const char* at = first;
    NumberToken token;
    if (!scan_number(at, token, error_)) return nullptr;
    if (token.value >> 64 != 0) return refuse(between(first, at), "the number does not fit in 64 bits");
    value = constant(std::int64_t(token.value));
    if (token.real) real_ = between(first, at);
    if (token.real || (*at != 'b' && *at != 'f') || continues_identifier(at[1])) return at;
    const SymbolId label = numbered_label(as_, std::uint64_t(token.value), *at == 'f');
    if (label == 0)
      return refuse(between(first, at + 1), format("no label '{}:' comes before this", between(first, at)));
    value = reference(as_, label);
    return at + 1;
  }

  const char* dot(const char* at, Expression& value) {
    if (as_.section == 0) return refuse({at, 1}, "'.' needs a section");
    const Place place = here(as_);
    const SourceSymbol& last = as_.symbols[as_.dot];
    if (last.section != place.section || last.link != place.fragment || std::uint64_t(last.value) != place.offset) {
      as_.dot = label_here(as_);
      if (as_.listing != nullptr) list_label(as_, as_.dot);
    }
    value = reference(as_, as_.dot);
    return at + 1;
  }

  [[gnu::flatten]] const char* name(const char* first, Expression& value) {
    const char* at = continues_identifier(first[1]) ? word_end(first) : first + 1;
    const std::string_view word = between(first, at);
    const SymbolId id = find_symbol(as_, word);
    if (as_.symbols[id].kind != SourceSymbol::Kind::constant || *at == '@' || *skip_space(at) == '(') {
      return other_name(word, id, at, value);
    }
    note_read(id);
    value = constant(as_.symbols[id].value);
    return at;
  }

  void note_read(SymbolId id) { as_.symbols_read[as_.symbols_read_count++ % as_.symbols_read.size()] = id; }

  [[gnu::noinline]] const char* other_name(std::string_view word, SymbolId id, const char* at, Expression& value) {
    if (const char* next = skip_space(at); *next == '(') {
      const auto* known = std::ranges::find(function_names, word);
      const auto called = Builtin(known - function_names.begin());
      const bool is_new = called == Builtin::min || called == Builtin::instprefsize;
      if (known != function_names.end() && (!is_new || has(as_, Quirk::min_and_instprefsize)))
        return function(called, word, next, value);
    }
    return symbol(id != 0 ? id : symbol_named(as_, word), at, value);
  }

  const char* symbol(SymbolId id, const char* at, Expression& value) {
    note_read(id);
    Specifier specifier = Specifier::none;
    if (*at == '@') at = read_specifier(at, specifier);
    if (at == nullptr) return nullptr;
    const SourceSymbol& found = as_.symbols[id];
    if (found.kind == SourceSymbol::Kind::variable) fold_variable(as_, id);
    const bool known = found.kind == SourceSymbol::Kind::constant && specifier == Specifier::none;
    value = known ? constant(found.value) : reference(as_, id, specifier);
    return at;
  }

  [[gnu::noinline]] const char* read_specifier(const char* sign, Specifier& specifier) {
    const char* first = skip_space(sign + 1);
    const char* at = word_end(first);
    while (*at == '@') at = word_end(at + 1);
    const std::string_view word = between(first, at);
    for (std::size_t i = 1; i < specifier_names.size(); ++i) {
      specifier = Specifier(i);
      if (equals_ignoring_case(word, specifier_names[i])) return at;
    }
    return refuse(between(sign, at), format("unknown relocation specifier '{}'{}", word,
                                            suggestion(word, std::span(specifier_names).subspan(1))));
  }

  // `a + 4@rel32@lo` applies the specifier to the symbols in the expression.
  [[gnu::noinline]] const char* trailing_specifier(const char* sign, Expression& value) {
    Specifier specifier = Specifier::none;
    const char* at = read_specifier(sign, specifier);
    if (at == nullptr || specify(value.deferred, specifier)) return at;
    return refuse(between(sign, at), "a relocation specifier needs a symbol that has none yet");
  }

  bool specify(std::uint32_t id, Specifier specifier) {
    Node& node = as_.nodes[id];
    if (node.kind == Node::Kind::symbol) return std::exchange(node.code, std::uint8_t(specifier)) == 0;
    if (node.kind != Node::Kind::unary && node.kind != Node::Kind::binary) return false;
    const bool left = specify(node.left, specifier);
    return specify(std::uint32_t(node.right), specifier) || left;
  }

  [[gnu::noinline]] const char* function(Builtin called, std::string_view word, const char* at, Expression& value) {
    if (++depth_ > as_.options.limits.expression_depth) return refuse_depth(at);
    std::vector<Expression> arguments;
    do {
      at = expression(at + 1, arguments.emplace_back());
      if (at == nullptr) return nullptr;
      at = skip_space(at);
    } while (*at == ',');
    --depth_;
    if (*at != ')') return refuse_token(at, "',' or ')'");
    std::size_t count = argument_counts[std::size_t(called)];
    if (called == Builtin::occupancy && has(as_, Quirk::occupancy_of_seven) &&
        (arguments.size() == old_occupancy_count || !has(as_, Quirk::occupancy_of_nine)))
      count = old_occupancy_count;
    if (count != 0 && count != arguments.size()) {
      return refuse(word, format("{} takes {} arguments, not {}", word, count, arguments.size()));
    }
    value = call(as_, called, arguments);
    return at + 1;
  }

  Assembler& as_;
  SyntaxError& error_;
  std::uint32_t depth_ = 0;
  std::string_view real_;  // the last real number that was read
};

}  // namespace

bool parse_expression(Assembler& as, const char*& at, bool primary, Expression& value, SyntaxError& error) {
  Parser parser(as, error);
  const char* end = primary ? parser.primary(at, value) : parser.expression(at, value);
  if (end != nullptr) end = parser.check_reals(at, end);
  if (end != nullptr) at = end;
  return end != nullptr;
}

}  // namespace wavesmith::core
