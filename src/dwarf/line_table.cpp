#include "dwarf/line_table.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "base/io/sink.hpp"
#include "base/printable.hpp"
#include "dwarf/constants.hpp"
#include "dwarf/leb128.hpp"

namespace wavesmith::core {
namespace {

constexpr std::size_t longest_path = 4096;

struct Entry {
  std::string_view path;
  std::uint64_t directory = 0;
  std::string_view source;
  Bytes md5;
};

struct Header {
  std::uint64_t start = 0;
  unsigned version = 0, offset_size = 4;
  bool starts_statements = true;
  std::uint64_t unit = 1;
  std::int64_t line_base = 0;
  unsigned line_range = 1;
  unsigned opcode_base = 1;
  Bytes operand_counts;
  std::vector<Entry> directories, files;
  std::map<std::uint64_t, std::uint32_t> used_files;  // to their index in the table
};

// Most rows change only the column. A sequence ends with line 0, so none is merged with another.
void add_change(const LineRow& row, std::vector<LineRow>& rows) {
  const auto source = [](const LineRow& each) { return std::tuple(each.section, each.file, each.line); };
  if (row.line == 0 || rows.empty() || source(row) != source(rows.back())) rows.push_back(row);
}

class LineReader {
 public:
  LineReader(const LineSections& sections, LineTable& table, std::vector<LineUnit>* units = nullptr)
      : sections_(sections), table_(table), units_(units), in_{sections.lines} {}

  void read() {
    const Bytes all = in_.data;
    while (in_.at < all.size()) {
      in_.data = all;
      Header header{in_.at};
      std::uint64_t size = in_.fixed(4);
      if (size == dwarf64_mark) size = in_.fixed(header.offset_size = 8);
      ByteCursor(in_).take(size);
      in_.data = all.first(in_.at + size);
      read_header(header);
      if (units_ != nullptr) add_unit(header);
      run_program(header);
    }
  }

 private:
  SectionOffset read_relocated(std::size_t size) {
    const auto found = sections_.relocated.find(in_.at);
    const std::uint64_t value = in_.fixed(size);
    return found == sections_.relocated.end() ? SectionOffset{.offset = value} : found->second;
  }

  SectionOffset read_address(std::size_t size) {
    const SectionOffset address = read_relocated(size);
    return sections_.locate ? sections_.locate(address.offset) : address;
  }

  // All the rest of the pool, since a whole source may stand there and nobody may ask for it.
  std::string_view read_pooled(Bytes pool, const Header& header) {
    return text_of(pool).substr(std::min(read_relocated(header.offset_size).offset, pool.size()));
  }

  // A text or a number, in the matching member.
  Entry read_form(std::uint64_t form, const Header& header) {
    switch (form) {
      case DW_FORM_string: return {in_.string()};
      case DW_FORM_strp: return {read_pooled(sections_.strings, header)};
      case DW_FORM_line_strp: return {read_pooled(sections_.line_strings, header)};
      case DW_FORM_udata: return {{}, read_leb128(in_)};
      case DW_FORM_data1: return {{}, in_.fixed(1)};
      case DW_FORM_data2: return {{}, in_.fixed(2)};
      case DW_FORM_data4: return {{}, in_.fixed(4)};
      case DW_FORM_data8: return {{}, in_.fixed(8)};
      case DW_FORM_data16: return {.md5 = in_.take(16)};
      case DW_FORM_block: return {{}, in_.fixed(read_leb128(in_))};
    }
    throw_error("the form {:#x} at offset {:#x} is unknown", form, in_.at);
  }

  std::vector<Entry> read_entries(const Header& header) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> columns(in_.fixed(1));
    for (auto& [content, form] : columns) {
      content = read_leb128(in_);
      form = read_leb128(in_);
    }
    std::vector<Entry> entries;
    for (std::uint64_t count = read_leb128(in_); count > 0 && !columns.empty(); --count) {
      Entry& entry = entries.emplace_back();
      for (const auto& [content, form] : columns) {
        const Entry value = read_form(form, header);
        if (content == DW_LNCT_path) entry.path = value.path.substr(0, value.path.substr(0, longest_path).find('\0'));
        if (content == DW_LNCT_LLVM_source) entry.source = value.path;
        if (content == DW_LNCT_MD5) entry.md5 = value.md5;
        if (content == DW_LNCT_directory_index) entry.directory = value.directory;
      }
    }
    return entries;
  }

  // Before DWARF 5 both lists count from 1.
  void read_old_entries(Header& header) {
    if (!directories_ && sections_.directories) directories_ = sections_.directories();
    header.directories.push_back({directories_ ? (*directories_)[header.start] : ""});
    header.files.resize(1);
    for (auto path = in_.string(); !path.empty(); path = in_.string()) header.directories.push_back({path});
    for (auto path = in_.string(); !path.empty(); path = in_.string()) {
      header.files.push_back({path, read_leb128(in_)});
      read_leb128(in_);  // its time
      read_leb128(in_);  // its size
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
    header.version = unsigned(version);
    if (version >= 4) in_.take(1);  // operations in an instruction
    header.starts_statements = in_.fixed(1) != 0;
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
    table_.embedded.push_back(file.source);
    table_.files.push_back(printable(std::move(path)));
    return known->second;
  }

  void add_unit(const Header& header) {
    LineUnit& unit = units_->emplace_back(LineUnit{header.start, header.version});
    if (!header.directories.empty()) unit.directory = header.directories[0].path;
    for (const Entry& file : header.files) {
      const bool has_directory = file.directory != 0 && file.directory < header.directories.size();
      const std::string_view source = file.source.substr(0, file.source.find('\0'));
      source_size_ += source.size();
      if (source_size_ > 64 * (sections_.lines.size() + sections_.line_strings.size() + sections_.strings.size()))
        throw_error("its files share their texts too often");
      unit.files.push_back({file.path, has_directory ? header.directories[file.directory].path : "", file.md5, source});
    }
  }

  void run_extended_opcode(LineUnitRow& state) {
    const std::uint64_t size = std::max<std::uint64_t>(read_leb128(in_), 1) - 1;
    const std::uint64_t kind = in_.fixed(1);
    if (kind == DW_LNE_set_address) {
      state.place = read_address(size);
      return;
    }
    ByteCursor operand{in_.take(size)};
    if (kind == DW_LNE_set_discriminator && size != 0) state.discriminator = read_leb128(operand);
    state.ends = kind == DW_LNE_end_sequence;
  }

  void run_program(Header& header) {
    const LineUnitRow initial{.is_statement = header.starts_statements};
    LineUnitRow state = initial;
    const auto add_row = [&](std::uint32_t line) {
      if (state.place.section == SectionOffset::nowhere) return;
      if (units_ == nullptr)
        return add_change({state.place.section, state.place.offset, file_index(header, state.file), line}, table_.rows);
      units_->back().rows.push_back(state);
      state.discriminator = 0;
      state.basic_block = state.prologue_end = state.epilogue_begin = false;
    };
    const auto advance = [&](unsigned opcode) {
      state.place.offset += (opcode - header.opcode_base) / header.line_range * header.unit;
    };
    while (in_.at < in_.data.size()) {
      const auto opcode = unsigned(in_.fixed(1));
      if (opcode >= header.opcode_base) {
        advance(opcode);
        state.line += header.line_base + (opcode - header.opcode_base) % header.line_range;
        add_row(state.line);
        continue;
      }
      switch (opcode) {
        case DW_LNS_extended_op:
          run_extended_opcode(state);
          if (!state.ends) break;
          add_row(0);
          state = initial;
          break;
        case DW_LNS_set_column: state.column = read_leb128(in_); break;
        case DW_LNS_negate_stmt: state.is_statement = !state.is_statement; break;
        case DW_LNS_set_basic_block: state.basic_block = true; break;
        case DW_LNS_set_prologue_end: state.prologue_end = true; break;
        case DW_LNS_set_epilogue_begin: state.epilogue_begin = true; break;
        case DW_LNS_set_isa: state.isa = read_leb128(in_); break;
        case DW_LNS_copy: add_row(state.line); break;
        case DW_LNS_advance_pc: state.place.offset += read_leb128(in_) * header.unit; break;
        case DW_LNS_advance_line: state.line += read_leb128(in_, true); break;
        case DW_LNS_set_file: state.file = read_leb128(in_); break;
        case DW_LNS_const_add_pc: advance(255); break;
        case DW_LNS_fixed_advance_pc: state.place.offset += in_.fixed(2); break;
        default:
          for (unsigned count = header.operand_counts[opcode - 1]; count > 0; --count) read_leb128(in_);
      }
    }
  }

  const LineSections& sections_;
  LineTable& table_;
  std::vector<LineUnit>* units_;  // if they are wanted in place of the table
  std::size_t source_size_ = 0;
  ByteCursor in_;
  std::optional<std::map<std::uint64_t, std::string_view>> directories_;
};

}  // namespace

LineFinder::LineFinder(const LineTable& table, std::uint32_t section)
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

std::vector<LineUnit> read_line_units(const LineSections& sections) {
  LineTable unused;
  std::vector<LineUnit> units;
  LineReader(sections, unused, &units).read();
  return units;
}

LineTable read_line_table(const LineSections& sections) {
  LineTable table;
  try {
    LineReader(sections, table).read();
  } catch (const Error& error) {
    table.damage = error.what();
  }
  // One sequence may start where another ends.
  const auto place = [](const LineRow& row) { return std::tuple(row.section, row.offset, row.line != 0); };
  if (!std::ranges::is_sorted(table.rows, {}, place)) std::ranges::stable_sort(table.rows, {}, place);
  return table;
}

}  // namespace wavesmith::core
