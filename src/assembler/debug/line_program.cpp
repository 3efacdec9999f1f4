// Encodes a line table: a header with the files, then one sequence of opcodes for each section. Where DWARF leaves a
// choice, this makes LLVM's.
#include <elf.h>

#include <algorithm>

#include "assembler/debug/lines.hpp"
#include "dwarf/constants.hpp"
#include "dwarf/leb128.hpp"

namespace wavesmith::core {
namespace {

constexpr std::uint8_t first_special = DW_LNS_set_isa + 1;
constexpr int line_base = -5, line_range = 14;
constexpr std::uint64_t const_add_step = (255 - first_special) / line_range;

// DWARF 5 keeps names in a section of their own, each once.
class LineStrings {
 public:
  void emit_reference(Assembler& as, std::string_view text) {
    const auto [entry, is_new] = known_.try_emplace(text);
    if (is_new) {
      const SectionId before = as.section;
      switch_section(as, section_named(as, ".debug_line_str", SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, 1));
      entry->second = current_address(as);
      emit_c_string(as, text);
      switch_section(as, before);
    }
    emit_address(as, entry->second, offset_size(as));
  }

 private:
  std::map<std::string_view, Address> known_;
};

void write_old_files(Assembler& as, const PendingLineTable& table) {
  for (const std::string& directory : table.directories) emit_c_string(as, directory);
  emit_zeros(as, 1);
  for (const auto& [number, file] : table.files) {
    emit_c_string(as, file.name);
    emit_uleb(as, file.directory);
    emit_zeros(as, 2);  // no time and no size
  }
  emit_zeros(as, 1);
}

void write_files(Assembler& as, const PendingLineTable& table) {
  std::vector<const LineFile*> files{table.root ? &*table.root : &table.files.begin()->second};
  for (const auto& [number, file] : table.files) files.push_back(&file);
  const bool with_md5 = std::all_of(files.begin(), files.end(), [](const LineFile* file) { return file->md5; });
  const bool with_source = std::any_of(files.begin(), files.end(), [](const LineFile* file) { return file->source; });

  LineStrings strings;
  emit_byte_list(as, {1, DW_LNCT_path, DW_FORM_line_strp});
  emit_uleb(as, table.directories.size() + 1);
  strings.emit_reference(as, table.directory);
  for (const std::string& directory : table.directories) strings.emit_reference(as, directory);

  emit_integer(as, 2 + int(with_md5) + int(with_source), 1);
  emit_byte_list(as, {DW_LNCT_path, DW_FORM_line_strp, DW_LNCT_directory_index, DW_FORM_udata});
  if (with_md5) emit_byte_list(as, {DW_LNCT_MD5, DW_FORM_data16});
  if (with_source) {
    emit_uleb(as, DW_LNCT_LLVM_source);
    emit_uleb(as, DW_FORM_line_strp);
  }
  emit_uleb(as, files.size());
  for (const LineFile* file : files) {
    strings.emit_reference(as, file->name);
    emit_uleb(as, file->directory);
    if (with_md5) emit_bytes(as, *file->md5);
    if (with_source) strings.emit_reference(as, file->source ? std::string_view(*file->source) : "");
  }
}

void write_header(Assembler& as, const PendingLineTable& table) {
  const unsigned version = dwarf_version(as);
  emit_integer(as, version, 2);
  if (version >= 5) emit_byte_list(as, {8, 0});  // the sizes of an address and of a segment
  const Length length = begin_length(as, offset_size(as));
  emit_integer(as, dwarf_unit, 1);
  if (version >= 4) emit_integer(as, 1, 1);  // operations in an instruction
  emit_byte_list(as, {1, std::uint8_t(line_base), line_range, first_special});
  emit_byte_list(as, {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1});  // how many operands each opcode has
  version >= 5 ? write_files(as, table) : write_old_files(as, table);
  end_length(as, length);
}

void emit_operation(Assembler& as, DwarfLineOpcode opcode, std::uint64_t operand) {
  emit_integer(as, opcode, 1);
  emit_uleb(as, operand);
}

// Moves by `lines` and `steps`, and adds a row: in one special opcode if that can do both.
void advance(Assembler& as, std::int64_t lines, std::uint64_t steps) {
  const bool far = lines < line_base || lines >= line_base + line_range;
  if (far) {
    emit_integer(as, DW_LNS_advance_line, 1);
    emit_leb128(as, lines, true);
    lines = 0;
  }
  const std::uint64_t special = lines - line_base + first_special;
  if (lines == 0 && steps == 0) {
    emit_integer(as, DW_LNS_copy, 1);
  } else if (special + steps * line_range <= 255) {
    emit_integer(as, special + steps * line_range, 1);
  } else if (special + (steps - const_add_step) * line_range <= 255) {
    emit_byte_list(as, {DW_LNS_const_add_pc, std::uint8_t(special + (steps - const_add_step) * line_range)});
  } else {
    emit_operation(as, DW_LNS_advance_pc, steps);
    emit_integer(as, far ? std::uint64_t(DW_LNS_copy) : special, 1);
  }
}

void write_changes(Assembler& as, const PendingLineRow& before, const PendingLineRow& row) {
  if (row.file != before.file) emit_operation(as, DW_LNS_set_file, row.file);
  if (row.column != before.column) emit_operation(as, DW_LNS_set_column, row.column);
  if (row.discriminator != 0 && dwarf_version(as) >= 4) {
    const auto size = std::uint8_t(1 + leb128_size(row.discriminator, false));
    emit_byte_list(as, {DW_LNS_extended_op, size, DW_LNE_set_discriminator});
    emit_uleb(as, row.discriminator);
  }
  if (row.isa != before.isa) emit_operation(as, DW_LNS_set_isa, row.isa);
  if (row.is_statement != before.is_statement) emit_integer(as, DW_LNS_negate_stmt, 1);
  if (row.basic_block) emit_integer(as, DW_LNS_set_basic_block, 1);
  if (row.prologue_end) emit_integer(as, DW_LNS_set_prologue_end, 1);
  if (row.epilogue_begin) emit_integer(as, DW_LNS_set_epilogue_begin, 1);
}

struct PlacedRow {
  std::size_t sequence;  // the first row of its section
  Address address;
  const PendingLineRow* row;
};

void write_sequence(Assembler& as, std::span<const PlacedRow> rows) {
  const PendingLineRow initial;
  const PendingLineRow* before = &initial;
  Address address = rows[0].address;
  for (const PlacedRow& next : rows) {
    write_changes(as, *before, *next.row);
    if (before == &initial) {
      emit_byte_list(as, {DW_LNS_extended_op, 9, DW_LNE_set_address});
      emit_address(as, address);
    }
    const std::uint64_t steps = (next.address.offset - address.offset) / dwarf_unit;
    advance(as, std::int64_t(next.row->line) - before->line, steps);
    address.offset += steps * dwarf_unit;
    before = next.row;
  }
  const std::uint64_t steps = (section_size(as, address.section) - address.offset) / dwarf_unit;
  if (steps == const_add_step) {
    emit_integer(as, DW_LNS_const_add_pc, 1);
  } else if (steps != 0) {
    emit_operation(as, DW_LNS_advance_pc, steps);
  }
  emit_byte_list(as, {DW_LNS_extended_op, 1, DW_LNE_end_sequence});
}

}  // namespace

Address write_line_table(Assembler& as, const PendingLineTable& table) {
  std::vector<std::size_t> first_rows(as.sections.size(), table.rows.size());
  std::vector<PlacedRow> rows;
  rows.reserve(table.rows.size());
  for (const PendingLineRow& row : table.rows) {
    const Address address = address_of(as, row.place);
    first_rows[address.section] = std::min(first_rows[address.section], rows.size());
    rows.push_back({first_rows[address.section], address, &row});
  }
  const auto earlier = [](const PlacedRow& a, const PlacedRow& b) {
    return a.sequence != b.sequence ? a.sequence < b.sequence : a.address.offset < b.address.offset;
  };
  if (!std::is_sorted(rows.begin(), rows.end(), earlier)) std::stable_sort(rows.begin(), rows.end(), earlier);

  const Address start = open_debug_section(as, ".debug_line");
  const Length length = begin_unit(as);
  write_header(as, table);
  for (auto first = rows.begin(); first != rows.end();) {
    const auto last =
        std::find_if(first, rows.end(), [&](const PlacedRow& row) { return row.sequence != first->sequence; });
    write_sequence(as, {first, last});
    first = last;
  }
  end_length(as, length);
  return start;
}

}  // namespace wavesmith::core
