// Collects the line table, from `.file` and `.loc` or, under -g, from the source itself.
#include "assembler/debug/lines.hpp"

#include <elf.h>
#include <md5.h>

#include <algorithm>
#include <charconv>

#include "base/format.hpp"
#include "syntax/cursor.hpp"

namespace wavesmith::core {
namespace {

// The last mapping that fits wins.
void remap(const Assembler& as, std::string& path) {
  const auto& mappings = as.options.debug.prefix_map;
  const auto found = std::find_if(mappings.rbegin(), mappings.rend(),
                                  [&](const auto& mapping) { return path.starts_with(mapping.first); });
  if (found != mappings.rend()) path.replace(0, found->first.size(), found->second);
}

struct Lines : Extension {
  PendingLineTable table;
  std::map<std::string, std::uint32_t> directory_numbers;
  std::optional<PendingLineRow> waiting;  // a `.loc`, for whatever is emitted next
  bool is_statement = true;
  bool needs_version_5 = false;
  bool has_root_directory = false;
  std::optional<bool> with_md5;
  Position last_file;

  // Under -g.
  bool describes_source = false;
  std::map<std::string_view, std::uint32_t> source_files;
  std::vector<SourceLabel> labels;

  void add_file(const Assembler& as, std::uint32_t number, std::string directory, LineFile file) {
    if (directory == (has_root_directory ? table.directory : as.options.debug.directory)) directory.clear();
    if (file.name.empty()) {
      file.name = "<stdin>";
      directory.clear();
    }
    if (const std::size_t slash = file.name.rfind('/');
        directory.empty() && slash != file.name.npos && slash + 1 < file.name.size()) {
      directory = file.name.substr(0, std::max<std::size_t>(slash, 1));
      file.name.erase(0, slash + 1);
    }
    if (!directory.empty()) {
      const auto [entry, is_new] = directory_numbers.try_emplace(directory, table.directories.size() + 1);
      if (is_new) table.directories.push_back(std::move(directory));
      file.directory = entry->second;
    }
    table.files[number] = std::move(file);
  }

  // A `.loc` describes the next instruction or datum. Padding before an instruction is neither.
  void place_waiting_row(Assembler& as) {
    if (!waiting) return;
    const Place now = here(as);
    if (now.section != waiting->place.section || now.fragment != waiting->place.fragment) waiting->place = now;
    table.rows.push_back(*waiting);
    waiting.reset();
  }

  std::uint32_t source_file(Assembler& as, std::string_view name) {
    const auto [entry, is_new] = source_files.try_emplace(name, std::uint32_t(table.files.size() + 1));
    if (is_new) {
      LineFile file{.name = std::string(name)};
      for (const SourceText& source : as.sources) {
        if (source.name == name && !file.md5) file.md5 = source_md5(source);
      }
      add_file(as, entry->second, "", std::move(file));
    }
    return entry->second;
  }

  static std::array<std::uint8_t, 16> source_md5(const SourceText& source) {
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, reinterpret_cast<const std::uint8_t*>(source.text.data()), source.text.size());
    std::array<std::uint8_t, 16> sum{};
    MD5Final(sum.data(), &context);
    return sum;
  }

  PendingLineRow row_for(Assembler& as, std::string_view where) {
    const LineNumber line = line_of(as, outermost_call(as, position_of(as, where)));
    return {.place = here(as), .file = source_file(as, line.file), .line = line.line};
  }

  static bool in_code(const Assembler& as) { return (as.sections[as.section].flags & SHF_EXECINSTR) != 0; }

  void at_instruction(Assembler& as, std::string_view mnemonic) override {
    if (!describes_source) {
      place_waiting_row(as);
      as.instruction_hook = nullptr;
    } else if (in_code(as)) {
      table.rows.push_back(row_for(as, mnemonic));
    }
  }

  void at_label(Assembler& as, SymbolId label, std::string_view where) override {
    if (as.symbols[label].temporary || !in_code(as)) return;
    const std::string_view name = as.symbols[label].name;
    const PendingLineRow row = row_for(as, where);
    labels.push_back({name.substr(name.starts_with('_') ? 1 : 0), row.file, row.line, row.place});
  }

  void before_layout(Assembler& as) override {
    if (waiting && here(as).section == waiting->place.section && here(as).offset != waiting->place.offset) {
      table.rows.push_back(*waiting);
    }
    std::uint32_t expected = 1;
    for (const auto& [number, file] : table.files) {
      if (number == expected++) continue;
      report(as, Severity::error, last_file,
             format("no .file has the number {}, though one has {}", expected - 1, number));
      break;
    }
  }

  void write_unit(Assembler& as, Address line_table) {
    SourceUnit unit{.directory = table.directory, .line_table = line_table, .labels = std::move(labels)};
    if (table.root) {
      unit.name = table.root->name;
    } else {
      const LineFile& main = table.files.at(1);
      unit.name = main.directory == 0 ? main.name : format("{}/{}", table.directories[main.directory - 1], main.name);
    }
    std::vector<bool> described(as.sections.size());
    for (const PendingLineRow& row : table.rows) described[whole_section(as, row.place.section)] = true;
    for (SectionId id = 0; id < described.size(); ++id) {
      if (described[id]) unit.sections.push_back(id);
    }
    if (unit.sections.size() > 1 && dwarf_version(as) < 3) {
      report(as, Severity::warning, Position{}, "DWARF 2 can describe only the first section of code");
    }
    if (!unit.sections.empty()) write_source_unit(as, unit);
  }

  void after_layout(Assembler& as) override {
    if (!table.root && table.files.empty()) return;
    if (table.directory.empty()) table.directory = as.options.debug.directory;
    remap(as, table.directory);
    for (std::string& directory : table.directories) remap(as, directory);
    if (table.root) remap(as, table.root->name);
    const Address start = write_line_table(as, table);
    if (describes_source) write_unit(as, start);
  }

  // A source with a file table of its own comes from a compiler, whose lines are the ones that matter.
  void stop_describing_source(Assembler& as) {
    describes_source = false;
    as.instruction_hook = as.label_hook = nullptr;
    table = {};
    directory_numbers.clear();
  }
};

std::uint32_t read_unsigned(Assembler& as, std::string_view what, unsigned bits) {
  const Number number = read_number(as);
  if (!fits_unsigned(number.value, bits)) {
    fail(as, number.where, format("{} must be from 0 to {}", what, (std::uint64_t(1) << bits) - 1));
  }
  return std::uint32_t(number.value);
}

// One literal, not an expression: the numbers of `.loc` have only blanks between them.
std::uint32_t read_literal(Assembler& as, std::string_view what) {
  if (!is_digit(peek(as))) fail_expected(as, what);
  const std::string_view word = word_at(as.at);
  std::uint32_t value = 0;
  const auto [stop, fault] = std::from_chars(word.begin(), word.end(), value);
  if (fault != std::errc() || stop != word.end() || (word[0] == '0' && word.size() > 1))
    return read_unsigned(as, what, 32);
  as.at = stop;
  return value;
}

std::array<std::uint8_t, 16> read_md5(Assembler& as) {
  peek(as);
  const std::string_view word = word_at(as.at);
  const std::string digits = format("{:0>32}", word.substr(std::min<std::size_t>(2, word.size())));
  std::array<std::uint8_t, 16> sum{};
  bool valid = (word.starts_with("0x") || word.starts_with("0X")) && word.size() > 2 && digits.size() == 32;
  for (std::size_t i = 0; valid && i < sum.size(); ++i) {
    const char* end = digits.data() + 2 * i + 2;
    valid = std::from_chars(end - 2, end, sum[i], 16).ptr == end;
  }
  if (!valid) fail_expected(as, "an MD5 sum: 0x and up to 32 digits");
  as.at += word.size();
  return sum;
}

void read_loc_option(Assembler& as, PendingLineRow& row) {
  const std::string_view name = word_at(as.at);
  as.at += name.size();
  if (name == "is_stmt") {
    row.is_statement = read_unsigned(as, name, 1) != 0;
  } else if (name == "prologue_end") {
    row.prologue_end = true;
  } else if (name == "epilogue_begin") {
    row.epilogue_begin = true;
  } else if (name == "basic_block") {
    row.basic_block = true;
  } else if (name == "discriminator") {
    row.discriminator = read_unsigned(as, name, 32);
  } else if (name == "isa") {
    row.isa = std::uint8_t(read_unsigned(as, name, 8));
  } else {
    fail(as, name, "expected is_stmt, prologue_end, epilogue_begin, basic_block, discriminator or isa");
  }
}

void define_file(Assembler& as, std::uint32_t number, std::string directory, LineFile file, std::string_view where) {
  auto& lines = extension<Lines>(as);
  if (lines.describes_source) lines.stop_describing_source(as);
  if (lines.table.files.contains(number)) fail(as, where, format("file {} is already defined", number));
  lines.last_file = position_of(as, where);
  if (lines.with_md5.value_or(file.md5.has_value()) != file.md5.has_value()) {
    report(as, Severity::warning, where, "only some files have an MD5 sum, so none is kept");
  }
  lines.with_md5 = file.md5.has_value();
  if (number != 0) return lines.add_file(as, number, std::move(directory), std::move(file));
  lines.needs_version_5 = lines.has_root_directory = true;
  lines.table.directory = std::move(directory);
  lines.table.root = std::move(file);
}

}  // namespace

unsigned dwarf_version(Assembler& as) {
  return extension<Lines>(as).needs_version_5 ? 5 : as.options.debug.dwarf_version;
}

void file_directive(Assembler& as) {
  if (peek(as) == '"') {
    read_string(as);  // on this target LLVM makes no file symbol of it
    as.directive_listed = true;
    return;
  }
  const std::string_view where = word_at(as.at);
  const std::uint32_t number = read_literal(as, "a file's number or name");
  LineFile file{.name = read_string(as)};
  std::string directory;
  if (peek(as) == '"') directory = std::exchange(file.name, read_string(as));
  while (!at_end(as)) {
    const std::string_view option = read_name(as);
    if (option == "md5") {
      file.md5 = read_md5(as);
    } else if (option == "source") {
      file.source = read_string(as);
    } else {
      fail(as, option, "expected md5 or source");
    }
  }
  if ((directory + file.name).find('\0') != std::string::npos) fail(as, where, "a file's name can't hold a zero byte");
  define_file(as, number, std::move(directory), std::move(file), where);
}

void loc_directive(Assembler& as) {
  auto& lines = extension<Lines>(as);
  peek(as);
  const std::string_view where = word_at(as.at);
  PendingLineRow row{.file = read_literal(as, "a file's number"), .line = 0, .is_statement = lines.is_statement};
  if (row.file == 0 ? dwarf_version(as) < 5 : !lines.table.files.contains(row.file)) {
    fail(as, where, format("no .file has the number {}", row.file));
  }
  if (is_digit(peek(as))) row.line = read_literal(as, "a line");
  if (is_digit(peek(as))) row.column = read_literal(as, "a column");
  for (peek(as); !at_end(as); peek(as)) read_loc_option(as, row);
  if (lines.describes_source) return;  // the source's own line follows at once
  lines.place_waiting_row(as);
  row.place = here(as);
  lines.waiting = row;
  lines.is_statement = row.is_statement;
  as.instruction_hook = &lines;
}

void start_source_debug_info(Assembler& as) {
  const DebugOptions& options = as.options.debug;
  const SourceText& source = as.sources.front();
  std::string name = source.name;
  if (!options.main_file_name.empty()) name.replace(name.rfind('/') + 1, name.npos, options.main_file_name);
  if (!options.directory.empty() && name.starts_with(options.directory + '/'))
    name.erase(0, options.directory.size() + 1);

  auto& lines = extension<Lines>(as);
  lines.describes_source = true;
  if (options.dwarf_version >= 5) {
    lines.table.root = LineFile{.name = std::move(name), .md5 = Lines::source_md5(source)};
  } else {
    lines.add_file(as, 1, "", {.name = std::move(name)});
  }
  lines.source_files[source.name] = options.dwarf_version >= 5 ? 0 : 1;
  as.instruction_hook = as.label_hook = &lines;
}

}  // namespace wavesmith::core
