// The pieces of every DWARF section, and the unit that -g writes: .debug_info with its abbreviations and ranges.
#include "assembler/debug/dwarf.hpp"
#include "dwarf/constants.hpp"

#include <elf.h>

namespace wavesmith::core {
namespace {

constexpr std::uint8_t unit_abbreviation = 1, label_abbreviation = 2;

void write_aranges(Assembler& as, const SourceUnit& unit, Address info) {
  const Address start = open_debug_section(as, ".debug_aranges");
  const Length length = begin_unit(as);
  emit_integer(as, 2, 2);  // this section's own version
  emit_address(as, info, offset_size(as));
  emit_byte_list(as, {8, 0});  // the sizes of an address and of a segment
  emit_zeros(as, (start.offset - current_address(as).offset) % 16);
  for (const SectionId section : unit.sections) {
    emit_address(as, {section, 0});
    emit_integer(as, section_size(as, section), 8);
  }
  emit_zeros(as, 16);
  end_length(as, length);
}

Address write_range_list(Assembler& as, const SourceUnit& unit) {
  open_debug_section(as, ".debug_rnglists");
  const Length length = begin_unit(as);
  emit_byte_list(as, {5, 0, 8, 0, 0, 0, 0, 0});  // the version, the two sizes, and no table of offsets
  const Address list = current_address(as);
  for (const SectionId section : unit.sections) {
    emit_integer(as, DW_RLE_start_length, 1);
    emit_address(as, {section, 0});
    emit_uleb(as, section_size(as, section));
  }
  emit_integer(as, DW_RLE_end_of_list, 1);
  end_length(as, length);
  return list;
}

Address write_ranges(Assembler& as, const SourceUnit& unit) {
  if (dwarf_version(as) >= 5) return write_range_list(as, unit);
  const Address list = open_debug_section(as, ".debug_ranges");
  for (const SectionId section : unit.sections) {
    emit_integer(as, ~std::uint64_t(0), 8);  // a new base address follows
    emit_address(as, {section, 0});
    emit_integer(as, 0, 8);
    emit_integer(as, section_size(as, section), 8);
  }
  emit_zeros(as, 16);
  return list;
}

Address write_abbreviations(Assembler& as, const SourceUnit& unit, bool with_ranges) {
  const Address start = open_debug_section(as, ".debug_abbrev");
  const std::uint8_t offset = dwarf_version(as) >= 4 ? DW_FORM_sec_offset
                              : offset_size(as) == 8 ? DW_FORM_data8
                                                     : DW_FORM_data4;
  emit_byte_list(as, {unit_abbreviation, DW_TAG_compile_unit, 1, DW_AT_stmt_list, offset});
  if (with_ranges) {
    emit_byte_list(as, {DW_AT_ranges, offset});
  } else {
    emit_byte_list(as, {DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_addr});
  }
  emit_byte_list(as, {DW_AT_name, DW_FORM_string});
  if (!unit.directory.empty()) emit_byte_list(as, {DW_AT_comp_dir, DW_FORM_string});
  emit_byte_list(as, {DW_AT_producer, DW_FORM_string, DW_AT_language, DW_FORM_data2, 0, 0});
  emit_byte_list(as, {label_abbreviation, DW_TAG_label, 0, DW_AT_name, DW_FORM_string, DW_AT_decl_file, DW_FORM_data4,
                      DW_AT_decl_line, DW_FORM_data4, DW_AT_low_pc, DW_FORM_addr, 0, 0, 0});
  return start;
}

void write_unit_header(Assembler& as, Address abbreviations) {
  emit_integer(as, dwarf_version(as), 2);
  if (dwarf_version(as) >= 5) emit_byte_list(as, {DW_UT_compile, 8});
  emit_address(as, abbreviations, offset_size(as));
  if (dwarf_version(as) < 5) emit_integer(as, 8, 1);
}

}  // namespace

Address address_of(const Assembler& as, Place place) {
  return {whole_section(as, place.section), offset_of(as, place)};
}

std::uint64_t section_size(const Assembler& as, SectionId id) {
  return as.sections[id].bytes.size() + as.sections[id].zeros;
}

Address current_address(Assembler& as) { return address_of(as, here(as)); }

Address open_debug_section(Assembler& as, std::string_view name) {
  switch_section(as, section_named(as, name, SHT_PROGBITS, 0));
  return current_address(as);
}

void emit_address(Assembler& as, Address address, unsigned size) {
  const Expression start = reference(as, as.sections[address.section].start);
  emit_value(as, combine(as, Operator::add, start, constant(std::int64_t(address.offset))), size, {});
}

void emit_c_string(Assembler& as, std::string_view text) {
  emit_text(as, text);
  emit_zeros(as, 1);
}

void emit_uleb(Assembler& as, std::uint64_t value) { emit_leb128(as, std::int64_t(value), false); }
void emit_byte_list(Assembler& as, std::initializer_list<std::uint8_t> bytes) { emit_bytes(as, bytes); }

Length begin_length(Assembler& as, unsigned size) {
  const Length length{here(as), size};
  emit_zeros(as, size);
  return length;
}

Length begin_unit(Assembler& as) {
  if (offset_size(as) == 8) emit_integer(as, dwarf64_mark, 4);
  return begin_length(as, offset_size(as));
}

void end_length(Assembler& as, Length length) {
  std::uint8_t bytes[8];
  store(bytes, current_address(as).offset - offset_of(as, length.place) - length.size);
  overwrite(as, length.place, Bytes(bytes, length.size));
}

void write_source_unit(Assembler& as, const SourceUnit& unit) {
  const bool with_ranges = unit.sections.size() > 1 && dwarf_version(as) >= 3;
  const Address info = open_debug_section(as, ".debug_info");
  const Address abbreviations = write_abbreviations(as, unit, with_ranges);
  write_aranges(as, unit, info);
  const Address ranges = with_ranges ? write_ranges(as, unit) : Address{};

  switch_section(as, info.section);
  const Length length = begin_unit(as);
  write_unit_header(as, abbreviations);
  emit_integer(as, unit_abbreviation, 1);
  emit_address(as, unit.line_table, offset_size(as));
  if (with_ranges) {
    emit_address(as, ranges, offset_size(as));
  } else {
    emit_address(as, {unit.sections[0], 0});
    emit_address(as, {unit.sections[0], section_size(as, unit.sections[0])});
  }
  emit_c_string(as, unit.name);
  if (!unit.directory.empty()) emit_c_string(as, unit.directory);
  emit_c_string(as, "Wavesmith");
  emit_integer(as, DW_LANG_Mips_Assembler, 2);
  for (const SourceLabel& label : unit.labels) {
    emit_integer(as, label_abbreviation, 1);
    emit_c_string(as, label.name);
    emit_integer(as, label.file, 4);
    emit_integer(as, label.line, 4);
    emit_address(as, address_of(as, label.place));
  }
  emit_integer(as, 0, 1);
  end_length(as, length);
}

}  // namespace wavesmith::core
