#include "syntax/source_format.hpp"

#include <algorithm>
#include <charconv>

namespace wavesmith::core {
namespace {

// Without the blanks at its ends.
std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

bool opens_with_commands(std::string_view text) {
  return take_line(text).starts_with("// llvm-mc ") && take_line(text).starts_with("// wavesmith as");
}

}  // namespace

SourceFormat read_source_format(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (!line.empty() && !line.starts_with("//")) break;
    if (!line.starts_with(source_format_comment)) continue;
    unsigned version = 0;
    const char* end = line.data() + line.size();
    const bool whole = std::from_chars(line.data() + source_format_comment.size(), end, version).ptr == end;
    return {whole ? version : 0, line};
  }
  return {opens_with_commands(text) ? 1U : 0U, {}};
}

}  // namespace wavesmith::core
