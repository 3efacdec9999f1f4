#include "disassembler/line_table.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/io/sink.hpp"
#include "base/printable.hpp"
#include "object/byte_cursor.hpp"

namespace wavesmith::core {
namespace {

// DWARF's numbers, without their prefixes.
enum class Standard : std::uint8_t {
  extended,
  copy,
  advance_pc,
  advance_line,
  set_file,
  const_add_pc = 8,
  fixed_advance_pc
};
enum class Extended : std::uint8_t { end_sequence = 1, set_address };
enum class Content : std::uint8_t { path = 1, directory_index };
enum class Form : std::uint8_t {
  data2 = 0x05,
  data4 = 0x06,
  data8 = 0x07,
  string = 0x08,
  block = 0x09,
  data1 = 0x0b,
  strp = 0x0e,
  udata = 0x0f,
  data16 = 0x1e,
  line_strp = 0x1f,
};

constexpr std::size_t longest_path = 4096;

struct Entry {
  std::string_view path;
  std::uint64_t directory = 0;
};

struct Header {
  unsigned offset_size = 4;
  std::uint64_t unit = 1;
  std::int64_t line_base = 0;
  unsigned line_range = 1;
  unsigned opcode_base = 1;
  Bytes operand_counts;
  std::vector<Entry> directories, files;
  std::map<std::uint64_t, std::uint32_t> used_files;  // to their index in the table
};

struct Address {
  SectionIndex section = undefined_section;
  std::uint64_t offset = 0;
};

class LineReader {
 public:
  LineReader(const ElfFile& file, const ElfSection& section, LineTable& table)
      : file_(file), table_(table), in_{section.data} {
    for (const ElfSection& each : file.sections()) {
      if (each.name == ".debug_str") strings_ = each.data;
      if (each.name == ".debug_line_str") line_strings_ = each.data;
      if (each.info == &section - file.sections().data() && !file.is_linked() && relocated_.empty())
        note_relocations(each);
    }
  }

  void read() {
    const Bytes all = in_.data;
    while (in_.at < all.size()) {
      in_.data = all;
      Header header;
      std::uint64_t size = in_.fixed(4);
      if (size == 0xffffffff) size = in_.fixed(header.offset_size = 8);
      ByteCursor(in_).take(size);
      in_.data = all.first(in_.at + size);
      read_header(header);
      run_program(header);
    }
  }

 private:
  void note_relocations(const ElfSection& table) {
    if (!holds_relocations(table) || table.link == 0 || table.data.empty()) return;
    const std::vector<Relocation> relocations = file_.relocations(table);
    const std::vector<Symbol> symbols = file_.symbols(file_.sections()[table.link]);
    for (const Relocation& each : relocations) {
      relocated_[each.offset] = {symbols[each.symbol].section, symbols[each.symbol].value + each.addend};
    }
  }

  Address read_relocated(std::size_t size) {
    const auto found = relocated_.find(in_.at);
    const std::uint64_t value = in_.fixed(size);
    return found == relocated_.end() ? Address{undefined_section, value} : found->second;
  }

  Address read_address(std::size_t size) {
    const Address address = read_relocated(size);
    const ElfSection* home = file_.is_linked() ? file_.section_at(address.offset) : nullptr;
    if (home == nullptr) return address;
    return {SectionIndex(home - file_.sections().data()), address.offset - home->address};
  }

  std::string_view read_pooled(Bytes pool, const Header& header) {
    const std::uint64_t offset = std::min(read_relocated(header.offset_size).offset, pool.size());
    const std::string_view rest = text_of(pool).substr(offset, longest_path);
    return rest.substr(0, rest.find('\0'));
  }

  // A text or a number, in the matching member.
  Entry read_form(std::uint64_t form, const Header& header) {
    switch (Form(std::min<std::uint64_t>(form, 0xff))) {
      case Form::string: return {in_.string()};
      case Form::strp: return {read_pooled(strings_, header)};
      case Form::line_strp: return {read_pooled(line_strings_, header)};
      case Form::udata: return {{}, in_.variable()};
      case Form::data1: return {{}, in_.fixed(1)};
      case Form::data2: return {{}, in_.fixed(2)};
      case Form::data4: return {{}, in_.fixed(4)};
      case Form::data8: return {{}, in_.fixed(8)};
      case Form::data16: return {{}, in_.fixed(16)};
      case Form::block: return {{}, in_.fixed(in_.variable())};
    }
    throw_error("the form {:#x} at offset {:#x} is unknown", form, in_.at);
  }

  std::vector<Entry> read_entries(const Header& header) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> columns(in_.fixed(1));
    for (auto& [content, form] : columns) {
      content = in_.variable();
      form = in_.variable();
    }
    std::vector<Entry> entries;
    for (std::uint64_t count = in_.variable(); count > 0 && !columns.empty(); --count) {
      Entry& entry = entries.emplace_back();
      for (const auto& [content, form] : columns) {
        const Entry value = read_form(form, header);
        if (content == unsigned(Content::path)) entry.path = value.path;
        if (content == unsigned(Content::directory_index)) entry.directory = value.directory;
      }
    }
    return entries;
  }

  // Before DWARF 5 both lists count from 1.
  void read_old_entries(Header& header) {
    header.directories.resize(1);
    header.files.resize(1);
    for (auto path = in_.string(); !path.empty(); path = in_.string()) header.directories.push_back({path});
    for (auto path = in_.string(); !path.empty(); path = in_.string()) {
      header.files.push_back({path, in_.variable()});
      in_.variable();  // its time
      in_.variable();  // its size
    }
  }

  void read_header(Header& header) {
    const std::uint64_t version = in_.fixed(2);
    if (version < 2 || version > 5) throw_error("the version {} at offset {:#x} is unknown", version, in_.at - 2);
    if (version >= 5) in_.take(2);
    const std::uint64_t size = in_.fixed(header.offset_size);
    ByteCursor program = in_;
    program.take(size);
    header.unit = in_.fixed(1);
    in_.take(version >= 4 ? 2 : 1);
    header.line_base = sign_extend(in_.fixed(1), 8);
    header.line_range = std::max(unsigned(in_.fixed(1)), 1U);
    header.opcode_base = std::max(unsigned(in_.fixed(1)), 1U);
    header.operand_counts = in_.take(header.opcode_base - 1);
    if (version >= 5) {
      header.directories = read_entries(header);
      header.files = read_entries(header);
    } else {
      read_old_entries(header);
    }
    in_ = program;
  }

  std::uint32_t file_index(Header& header, std::uint64_t number) {
    number = std::min<std::uint64_t>(number, header.files.size());
    const auto [known, is_new] = header.used_files.try_emplace(number, table_.files.size());
    if (!is_new) return known->second;
    const Entry file = number < header.files.size() ? header.files[number] : Entry{"?"};
    std::string path(file.path.substr(0, longest_path));
    const auto prepend = [&](std::uint64_t directory) {
      if (path.starts_with('/') || directory >= header.directories.size()) return;
      const std::string_view name = header.directories[directory].path.substr(0, longest_path);
      if (!name.empty()) path = format("{}/{}", name, path);
    };
    if (file.directory != 0) prepend(file.directory);
    prepend(0);
    table_.files.push_back(printable(std::move(path)));
    return known->second;
  }

  void run_program(Header& header) {
    struct {
      Address address;
      std::uint64_t file = 1;
      std::uint32_t line = 1;
    } state;
    const auto add_row = [&](std::uint32_t line) {
      if (!is_real_section(state.address.section)) return;
      table_.rows.push_back({state.address.section, state.address.offset, file_index(header, state.file), line});
    };
    const auto advance = [&](unsigned opcode) {
      state.address.offset += (opcode - header.opcode_base) / header.line_range * header.unit;
    };
    while (in_.at < in_.data.size()) {
      const auto opcode = unsigned(in_.fixed(1));
      if (opcode >= header.opcode_base) {
        advance(opcode);
        state.line += header.line_base + (opcode - header.opcode_base) % header.line_range;
        add_row(state.line);
        continue;
      }
      switch (Standard(opcode)) {
        case Standard::extended: {
          const std::uint64_t size = std::max<std::uint64_t>(in_.variable(), 1) - 1;
          const auto kind = Extended(in_.fixed(1));
          if (kind == Extended::set_address) {
            state.address = read_address(size);
            break;
          }
          in_.take(size);
          if (kind != Extended::end_sequence) break;
          add_row(0);
          state = {};
          break;
        }
        case Standard::copy: add_row(state.line); break;
        case Standard::advance_pc: state.address.offset += in_.variable() * header.unit; break;
        case Standard::advance_line: state.line += in_.variable(true); break;
        case Standard::set_file: state.file = in_.variable(); break;
        case Standard::const_add_pc: advance(255); break;
        case Standard::fixed_advance_pc: state.address.offset += in_.fixed(2); break;
        default:
          for (unsigned count = header.operand_counts[opcode - 1]; count > 0; --count) in_.variable();
      }
    }
  }

  const ElfFile& file_;
  LineTable& table_;
  ByteCursor in_;
  Bytes strings_, line_strings_;
  std::map<std::uint64_t, Address> relocated_;
};

}  // namespace

LineFinder::LineFinder(const LineTable& table, SectionIndex section)
    : rows_(std::ranges::equal_range(table.rows, section, {}, &LineRow::section)) {}

const LineRow* LineFinder::find(std::uint64_t offset) {
  const auto has_begun = [&](const LineRow& row) { return row.offset <= offset; };
  const auto is_first_after = [&](std::size_t i) {
    return (i == 0 || has_begun(rows_[i - 1])) && (i == rows_.size() || !has_begun(rows_[i]));
  };
  if (after_ != rows_.size() && has_begun(rows_[after_])) ++after_;
  if (!is_first_after(after_)) after_ = std::partition_point(rows_.begin(), rows_.end(), has_begun) - rows_.begin();
  return after_ == 0 || rows_[after_ - 1].line == 0 ? nullptr : &rows_[after_ - 1];
}

LineTable read_line_table(const ElfFile& file, const Warn& warn) {
  LineTable table;
  const ElfSection* section = file.find_section(".debug_line");
  if (section == nullptr) return table;
  try {
    if ((section->flags & SHF_COMPRESSED) != 0) throw_error("it is compressed");
    LineReader(file, *section, table).read();
  } catch (const Error& error) {
    warn(format("source lines are missing, because .debug_line can't be read: {}", error.what()));
  }
  // One sequence may start where another ends.
  const auto place = [](const LineRow& row) { return std::tuple(row.section, row.offset, row.line != 0); };
  if (!std::ranges::is_sorted(table.rows, {}, place)) std::ranges::stable_sort(table.rows, {}, place);
  return table;
}

}  // namespace wavesmith::core
