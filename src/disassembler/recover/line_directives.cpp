#include "disassembler/recover/line_directives.hpp"

#include <tuple>

#include "base/format.hpp"

namespace wavesmith::core {
namespace {

std::string quoted_text(std::string_view text) {
  std::string result = "\"";
  for (const char byte : text) {
    const bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    plain ? result += byte : result += byte == '\n' ? "\\n" : format("\\{:03o}", std::uint8_t(byte));
  }
  return result + '"';
}

std::string file_operands(std::string_view directory, const LineUnitFile& file, bool with_md5) {
  std::string text =
      directory.empty() ? quoted_text(file.name) : format("{} {}", quoted_text(directory), quoted_text(file.name));
  if (with_md5) {
    text += " md5 0x";
    for (const std::uint8_t byte : file.md5) text += format("{:02x}", byte);
  }
  return file.source.empty() ? text : format("{} source {}", text, quoted_text(file.source));
}

// The first table keeps its numbers.
void write_files(LineDirectives& result, std::span<const LineUnit> tables, std::span<const CompileUnit> units,
                 bool standalone) {
  std::map<std::uint64_t, std::string_view> directories;
  for (const CompileUnit& unit : units) directories[unit.line_table] = unit.directory;
  const bool with_root =
      standalone || std::ranges::any_of(tables, [](const LineUnit& each) { return each.version >= 5; });
  const bool with_md5 = std::ranges::all_of(tables, [](const LineUnit& each) {
    return std::ranges::all_of(each.files, [](const LineUnitFile& file) { return file.md5.size() == 16; });
  });
  std::map<std::string, std::uint32_t> known;
  std::uint32_t count = 0;
  for (const LineUnit& table : tables) {
    const std::string_view home = table.version >= 5 ? table.directory : directories[table.offset];
    std::vector<std::uint32_t>& numbers = result.numbers[table.offset];
    const bool is_first = &table == tables.data();
    const std::size_t first = table.version >= 5 ? 0 : 1;
    if (is_first && with_root) {
      const LineUnitFile root = first < table.files.size() ? table.files[first] : LineUnitFile{"-"};
      result.files += format(".file 0 {}\n", file_operands(home, root, with_md5 && !root.md5.empty()));
    }
    for (std::size_t i = 0; i < table.files.size(); ++i) {
      const LineUnitFile& file = table.files[i];
      std::string directory(file.directory);
      if (!is_first && !directory.starts_with('/') && !file.name.starts_with('/') && !home.empty())
        directory = directory.empty() ? std::string(home) : format("{}/{}", home, directory);
      if (i == 0 && (is_first || first == 1)) {
        numbers.push_back(0);
        continue;
      }
      const auto [entry, is_new] = known.try_emplace(file_operands(directory, file, with_md5), count + 1);
      numbers.push_back(is_new || is_first ? ++count : entry->second);
      if (is_new || is_first) result.files += format(".file {} {}\n", count, entry->first);
    }
  }
}

std::string loc_directive(const LineUnitRow& row, bool states_kind) {
  std::string text = format("  .loc {} {} {}", row.file, row.line, row.column);
  if (row.basic_block) text += " basic_block";
  if (row.prologue_end) text += " prologue_end";
  if (row.epilogue_begin) text += " epilogue_begin";
  if (states_kind) text += row.is_statement ? " is_stmt 1" : " is_stmt 0";
  if (row.isa != 0) text += format(" isa {}", row.isa);
  if (row.discriminator != 0) text += format(" discriminator {}", row.discriminator);
  return text + '\n';
}

}  // namespace

LineDirectives write_line_directives(const RecoveredObject& object, std::span<const LineUnit> tables,
                                     std::span<const CompileUnit> units, bool standalone) {
  LineDirectives result;
  write_files(result, tables, units, standalone);
  std::vector<LineUnitRow> rows;
  for (const LineUnit& table : tables) {
    for (LineUnitRow row : table.rows) {
      const RecoveredSection* section =
          row.place.section < object.sections.size() ? &object.sections[row.place.section] : nullptr;
      if (section == nullptr || !section->kept || !section->is_code() || row.place.offset >= section->header.size ||
          row.file >= table.files.size() || (row.file == 0 && table.version < 5))
        continue;
      row.file = result.numbers[table.offset][row.file];
      rows.push_back(row);
    }
  }
  std::ranges::stable_sort(
      rows, {}, [](const LineUnitRow& row) { return std::tuple(row.place.section, row.place.offset, !row.ends); });
  bool is_statement = true;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    LineUnitRow row = rows[i];
    if (row.ends) {
      // The assembler's sequence goes on to the section's end, so code that had no line is given line 0.
      const RecoveredSection& section = object.sections[row.place.section];
      const Span* span = span_at(section, row.place.offset);
      const Span* last = section.spans.data() + section.spans.size();
      while (span != last && span->kind != Span::Kind::code) ++span;
      if (span == last) continue;
      row = {.place = {row.place.section, std::max(span->begin, row.place.offset)},
             .file = row.file,
             .line = 0,
             .is_statement = is_statement};
      if (i + 1 < rows.size() && rows[i + 1].place.section == row.place.section &&
          rows[i + 1].place.offset <= row.place.offset)
        continue;
    }
    result.rows.emplace_back(SectionPlace{row.place.section, row.place.offset},
                             loc_directive(row, standalone || row.is_statement != is_statement));
    is_statement = row.is_statement;
  }
  return result;
}

}  // namespace wavesmith::core
