#include "assembler/input/preprocessor.hpp"

#include <algorithm>

#include "assembler/state.hpp"
#include "base/format.hpp"
#include "syntax/scan.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view run_cpp = "run 'cpp -x assembler-with-cpp' on the source first";

bool is_lower(char byte) { return byte >= 'a' && byte <= 'z'; }
bool is_letter(char byte) { return is_lower(char(byte | 0x20)); }
bool is_name_character(char byte) { return is_letter(byte) || is_digit(byte) || byte == '_'; }

// A name or a number, as C reads them.
std::string_view c_word(const char* at) {
  const char* end = at;
  while (is_name_character(*end)) ++end;
  return between(at, end);
}

bool ends_line(const char* at) { return at_statement_end(at = skip_blanks(at)) || (at[0] == '/' && at[1] == '*'); }

// "tile" or "SGPRs", but not "TILE", "v4" or "tile_size".
bool is_english(std::string_view word) {
  return std::ranges::all_of(word, is_letter) && std::ranges::any_of(word, is_lower);
}

// In an expression an operator stands between any two words, and none at the end.
bool is_sentence(const char* at) {
  bool after_operand = false;
  char last = 0;
  for (int depth = 0; !ends_line(at);) {
    at = skip_blanks(at);
    const std::string_view word = c_word(at);
    if (depth == 0 && ((after_operand && !word.empty()) || *at == ',')) return true;
    depth += int(*at == '(') - int(*at == ')');
    after_operand = word.empty() ? *at == ')' : word != "defined";
    last = *at;
    at += std::max<std::size_t>(word.size(), 1);
  }
  return last == '.' || last == ':' || last == '?' || last == '!';
}

bool is_one_name(const char* at) { return !c_word(at).empty() && !is_digit(*at) && ends_line(end_of(c_word(at))); }

bool is_definition(const char* at, bool spaced) {
  const std::string_view name = c_word(at);
  if (name.empty() || is_digit(*at)) return false;
  if (!spaced || *end_of(name) == '(') return true;
  const char* value = skip_blanks(end_of(name));
  if (is_sentence(value) || is_english(c_word(value))) return false;
  return !is_english(name) || std::any_of(value, find_first<'\n', '\r', ';', '/'>(value), is_digit);
}

bool is_file_name(const char* at) {
  if (*at == '"') return ends_line(skip_quoted(at));
  const char* close = find_first<'\n', '\r', '>'>(at);
  return *at == '<' && *close == '>' && ends_line(close + 1);
}

struct HashLine {
  enum class Role : std::uint8_t { remark, opens, closes, includes, other };
  Role role = Role::remark;
  bool doubtful = false;     // it reads as a remark too, unless it is one end of a whole conditional
  std::string_view head;     // from the `#` to the end of the directive's name
  std::string_view instead;  // what the assembler has for it
};
using Role = HashLine::Role;

// Directives mostly touch their `#`, and remarks mostly do not. So a line with a blank there must look more like C.
HashLine read_hash_line(const char* hash) {
  const std::string_view name = c_word(skip_blanks(hash + 1));
  const bool spaced = name.data() != hash + 1;
  const char* rest = skip_blanks(end_of(name));
  const auto line = [&](bool fits, Role role, std::string_view instead, bool doubtful = false) {
    return fits ? HashLine{role, doubtful, between(hash, end_of(name)), instead} : HashLine{};
  };
  const auto is_condition = [&] { return !ends_line(rest) && !is_sentence(rest); };
  if (name == "if") return line(is_condition(), Role::opens, ".if", spaced);
  if (name == "ifdef") return line(!spaced || is_one_name(rest), Role::opens, ".ifdef");
  if (name == "ifndef") return line(!spaced || is_one_name(rest), Role::opens, ".ifndef");
  if (name == "elif") return line(!spaced && is_condition(), Role::other, ".elseif");
  if (name == "else") return line(!spaced && ends_line(rest), Role::other, ".else");
  if (name == "endif") return line(true, Role::closes, ".endif", spaced);
  if (name == "define") return line(is_definition(rest, spaced), Role::other, ".set or .macro");
  if (name == "undef") return line(is_one_name(rest), Role::other, "");
  if (name == "include" || name == "include_next" || name == "import") {
    return line(is_file_name(rest) || (!spaced && is_one_name(rest)), Role::includes, ".include");
  }
  if (name == "error") return line(!spaced || *rest == '"', Role::other, ".error");
  if (name == "warning") return line(!spaced || *rest == '"', Role::other, ".warning");
  return line(name == "pragma", Role::other, "");
}

std::string directive_message(const HashLine& line) {
  return format("'{}' is for the C preprocessor, which is not run: {}{}; a remark can start with ';'", line.head,
                line.instead.empty() ? "delete it, or " : format("write {}, or ", line.instead), run_cpp);
}

// The doubtful line that the next `#endif` would close.
struct OpenConditional : Extension {
  Position position;
  std::string message;
};

// Clang's own macros: those in capitals between two pairs of underscores, and these families.
bool is_predefined(std::string_view word) {
  constexpr std::string_view families[] = {"__AMDGCN_", "__amdgcn_", "__gfx",      "__clang_",
                                           "__llvm__",  "__ATOMIC_", "__FPCLASS_", "__MEMORY_SCOPE_"};
  if (!word.starts_with("__")) return false;
  return (word.size() > 4 && word.ends_with("__") && std::ranges::none_of(word, is_lower)) ||
         std::ranges::any_of(families, [&](std::string_view start) { return word.starts_with(start); });
}

Diagnostic error_at(const std::string& name, std::string_view text, std::string_view where, std::string message) {
  const std::string_view before = between(text.data(), where.data());
  const char* line = text.data() + (before.rfind('\n') + 1);
  return {.location = {.file = name,
                       .line = std::uint32_t(std::ranges::count(before, '\n') + 1),
                       .column = std::uint32_t(where.data() - line + 1),
                       .length = std::uint32_t(where.size()),
                       .text = std::string(between(line, find_first<'\n', '\r'>(line)))},
          .message = std::move(message)};
}

}  // namespace

void refuse_preprocessor_line(Assembler& as, const char* hash, bool in_yaml) {
  if (has(as, Quirk::preprocessor_comments)) return;
  HashLine line = read_hash_line(hash);
  if (line.role == Role::remark || (in_yaml && line.role == Role::other)) return;
  if (in_yaml && (line.role != Role::includes || !is_letter(hash[1]))) line.doubtful = true;
  auto& open = extension<OpenConditional>(as);
  if (line.role == Role::closes && !open.message.empty()) {
    report(as, Severity::error, open.position, open.message);
  } else if (!line.doubtful) {
    report(as, Severity::error, position_of(as, line.head), directive_message(line));
  } else {
    if (line.role != Role::opens) return;
    open.position = position_of(as, line.head);
    open.message = directive_message(line);
    return;
  }
  // Whatever else is wrong may follow from this.
  throw AbandonAssembly();
}

std::optional<Diagnostic> find_work_for_preprocessor(const std::string& name, std::string_view text,
                                                     std::span<const std::string> macros) {
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  const auto refuse = [&](std::string_view where, std::string_view what) {
    return error_at(name, text, where, format("{}, and the C preprocessor is not run: {}", what, run_cpp));
  };
  HashLine open;
  bool starts_line = true, in_comment = false;
  for (const char* at = text.data(); at < end_of(text);) {
    const std::string_view word = c_word(at);
    const char* next = at + std::max<std::size_t>(word.size(), 1);
    if (*at == '\\' && (*skip_blanks(next) == '\n' || *skip_blanks(next) == '\r')) {
      return refuse({at, 1}, "this backslash joins two lines");
    }
    if (*at == '\n' || *at == '\r') {
      in_comment = false;
    } else if (in_comment) {
      // Only the line's end matters.
    } else if (*at == '#' && starts_line) {
      const HashLine line = read_hash_line(at);
      const HashLine& culprit = line.role == Role::closes && open.role == Role::opens ? open : line;
      if (&culprit == &open || (line.role != Role::remark && !line.doubtful)) {
        return error_at(name, text, culprit.head, directive_message(culprit));
      }
      if (line.role == Role::opens) open = line;
      in_comment = true;
    } else if (at_statement_end(at)) {
      in_comment = true;
    } else if (at[0] == '/' && at[1] == '*') {
      at = skip_block_comment(at);
      continue;
    } else if (*at == '"' || *at == '\'') {
      next = skip_quoted(at);
    } else if (!word.empty() && (is_predefined(word) || std::ranges::find(macros, word) != macros.end())) {
      return refuse(word, format("'{}' is a macro {}", word, is_predefined(word) ? "that clang defines" : "from -D"));
    }
    starts_line = *at == '\n' || *at == '\r' || (starts_line && (*at == ' ' || *at == '\t'));
    at = next;
  }
  return std::nullopt;
}

}  // namespace wavesmith::core
