#include "object/metadata/repeats.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/name_table.hpp"

namespace wavesmith::core {
namespace {

using Letters = std::array<bool, 256>;

constexpr Letters alphanumerics_and(std::string_view others) {
  Letters table{};
  for (int c = 0; c < 128; ++c)
    table[c] =
        (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || others.find(char(c)) != others.npos;
  return table;
}

constexpr Letters key_letters = alphanumerics_and("._");
constexpr Letters plain_letters = alphanumerics_and("._-$ ");
constexpr Letters quoted_letters = alphanumerics_and("._-$ *&<>()[],:%\\");

// `- key: value`, where any part may be missing. Such a line opens no quote, bracket or block of text, so it cannot
// change how the lines after it are read, except that one without a key may carry its value on.
struct SimpleLine {
  std::size_t indent = 0;
  bool dash = false, key = false, value = false;

  [[nodiscard]] std::size_t key_column() const { return indent + (dash ? 2 : 0); }
};

// Moves past the line, whose '\n' bounds every search.
std::optional<SimpleLine> read_simple_line(const char*& at) {
  const auto skip = [](const char* from, const Letters& bytes) {
    while (bytes[std::uint8_t(*from)]) ++from;
    return from;
  };
  SimpleLine line;
  while (at[line.indent] == ' ') ++line.indent;
  line.dash = at[line.indent] == '-' && at[line.indent + 1] == ' ';
  at += line.key_column();
  if (const char* end = skip(at, key_letters); end != at && *end == ':' && (end[1] == ' ' || end[1] == '\n')) {
    line.key = true;
    for (at = end + 1; *at == ' ';) ++at;
  }
  line.value = *at != '\n';
  if (*at == '\'') {
    at = skip(at + 1, quoted_letters);
    if (*at++ != '\'') return std::nullopt;
  } else {
    at = skip(at, plain_letters);
  }
  return *at++ == '\n' ? std::optional(line) : std::nullopt;
}

// After anything else, a dash might be a part of a long value.
bool starts_entry(const SimpleLine& line, const SimpleLine& previous) {
  return line.dash && line.key && line.value && previous.key &&
         (!previous.value || previous.key_column() > line.indent);
}

bool continues_entry(const SimpleLine& line, std::size_t entry_indent) {
  return !line.dash && line.key && line.value && line.indent == entry_indent + 2;
}

bool ends_entry(const SimpleLine& line, std::size_t entry_indent) {
  return (line.dash || line.key || line.value) && line.indent <= entry_indent;
}

}  // namespace

// It looks no further than the first line that is not simple.
FoldedYaml fold_repeats(std::string_view yaml) {
  FoldedYaml folded;
  folded.text.reserve(yaml.size() / 2);
  std::vector<std::string_view> texts;
  NameIndex numbers;  // to one more than the index
  const char* copied = yaml.data();
  const auto add_entry = [&](std::string_view text, std::size_t indent, std::uint32_t line, std::uint32_t next_line) {
    std::uint32_t& number = numbers.entry(text, [&](std::uint32_t known) { return texts[known - 1]; });
    if (number == 0) {
      texts.push_back(text);
      number = std::uint32_t(texts.size());
    } else {
      folded.text.append(copied, text.data() + indent).append("- 0").append(next_line - line, '\n');
      copied = text.data() + text.size();
    }
    folded.entries.push_back({line, number - 1});
  };

  const char* entry = nullptr;
  std::size_t entry_indent = 0;
  std::uint32_t entry_line = 0, line_number = 0;
  SimpleLine previous;
  for (const char *at = yaml.data(), *end = at + (yaml.rfind('\n') + 1); at != end; ++line_number) {
    const char* const start = at;
    const std::optional<SimpleLine> line = read_simple_line(at);
    if (!line) break;
    if (entry != nullptr && !continues_entry(*line, entry_indent)) {
      if (ends_entry(*line, entry_indent)) add_entry({entry, start}, entry_indent, entry_line, line_number);
      entry = nullptr;
    }
    if (starts_entry(*line, previous)) {
      entry = start;
      entry_indent = line->indent;
      entry_line = line_number;
    }
    previous = *line;
  }
  folded.text.append(copied, yaml.data() + yaml.size());
  return folded;
}

}  // namespace wavesmith::core
