#include "disassembler/objdump/sources.hpp"

#include <algorithm>
#include <map>

#include "base/format.hpp"

namespace wavesmith::core {
namespace {

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

}  // namespace

void SourceTexts::load(const LineTable& table, const ObjdumpOptions& options, const Warn& warn) {
  std::vector<std::uint32_t> last_lines(table.files.size());
  for (const LineRow& row : table.rows) last_lines[row.file] = std::max(last_lines[row.file], row.line);
  // Each unit lists a header again.
  std::map<std::string_view, const std::vector<std::string_view>*> known;
  by_file_.resize(table.files.size());
  for (std::size_t i = 0; i < table.files.size(); ++i) {
    if (last_lines[i] == 0) continue;
    const std::string& path = table.files[i];
    const auto [entry, is_new] = known.try_emplace(path);
    if (is_new) {
      const std::string_view embedded = table.embedded[i].substr(0, table.embedded[i].find('\0'));
      std::optional<std::string> text = embedded.empty() ? options.read_source(path) : std::string(embedded);
      if (text) entry->second = &lines_.emplace_back(lines_of(texts_.emplace_back(std::move(*text))));
      if (!text) warn(format("failed to find source {}", path));
    }
    by_file_[i] = entry->second;
    if (by_file_[i] != nullptr && by_file_[i]->size() < last_lines[i])
      warn(format("debug info line number {} exceeds the number of lines in {}", last_lines[i], path));
  }
}

std::string SourceTexts::shown(const LineRow& row) const {
  const std::vector<std::string_view>* lines = by_file_[row.file];
  if (lines == nullptr || row.line > lines->size()) return {};
  std::string text = "; ";
  for (const char byte : (*lines)[row.line - 1]) {
    const bool control = (std::uint8_t(byte) < ' ' && byte != '\t') || byte == '\x7f';
    control ? text += format("\\x{:02x}", int(byte)) : text += byte;
  }
  return text + '\n';
}

}  // namespace wavesmith::core
