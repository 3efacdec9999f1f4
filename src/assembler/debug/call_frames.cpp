// Call frame information: the `.cfi_*` directives, and .eh_frame and .debug_frame from them. Each directive is encoded
// where it stands; only the advances between them wait for layout.
#include <elf.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "assembler/debug/dwarf.hpp"
#include "assembler/debug/spills.hpp"
#include "base/format.hpp"
#include "dwarf/constants.hpp"
#include "syntax/cursor.hpp"

namespace wavesmith::core {
namespace {

constexpr std::uint8_t relative_word = DW_EH_PE_pcrel | DW_EH_PE_sdata4;

struct Step {
  Place place;
  std::uint8_t opcode = 0;
  std::uint8_t count = 0;
  bool last_is_signed = false;
  std::array<std::int64_t, 3> operands{};
};

struct Pointer {
  SymbolId symbol = 0;
  std::uint8_t encoding = 0;
};

struct Frame {
  Position position;
  Place begin;
  Place end;
  std::vector<Step> steps;
  std::int64_t cfa_offset = 0;
  Pointer personality;
  Pointer lsda;
  std::optional<std::uint32_t> return_column;
  bool is_signal = false;
  bool is_simple = false;
};

// Frames that agree in this share a common entry.
auto common_part(const Assembler& as, const Frame& frame) {
  const SymbolId routine = frame.personality.symbol;
  return std::tuple(routine == 0 ? "" : as.symbols[routine].name, frame.personality.encoding, frame.lsda.encoding,
                    frame.is_signal, frame.is_simple, frame.return_column.value_or(INT32_MAX));
}

unsigned pointer_size(std::uint8_t encoding) { return (encoding & 7) == 2 ? 2 : (encoding & 7) == 3 ? 4 : 8; }

void emit_pointer(Assembler& as, Expression target, std::uint8_t encoding, Position position) {
  if ((encoding & DW_EH_PE_pcrel) != 0) target = combine(as, Operator::subtract, target, reference(as, label_here(as)));
  emit_value(as, target, pointer_size(encoding), position);
}

void end_entry(Assembler& as, Length length, unsigned alignment) {
  emit_zeros(as, (0 - current_address(as).offset) % alignment);
  end_length(as, length);
}

void write_augmentation(Assembler& as, const Frame& frame) {
  const Length length = begin_length(as, 1);
  if (frame.personality.symbol != 0) {
    emit_integer(as, frame.personality.encoding, 1);
    emit_pointer(as, reference(as, frame.personality.symbol), frame.personality.encoding, frame.position);
  }
  if (frame.lsda.symbol != 0) emit_integer(as, frame.lsda.encoding, 1);
  emit_integer(as, relative_word, 1);
  end_length(as, length);
}

Address write_common_entry(Assembler& as, const Frame& frame, bool is_eh) {
  const Address start = current_address(as);
  const Length length = is_eh ? begin_length(as, 4) : begin_unit(as);
  const unsigned version = is_eh || dwarf_version(as) == 2 ? 1 : std::min(dwarf_version(as), 4U);
  emit_integer(as, is_eh ? 0 : ~std::uint64_t(0), length.size);
  emit_integer(as, version, 1);
  emit_c_string(as, is_eh ? format("z{}{}R{}", frame.personality.symbol != 0 ? "P" : "",
                                   frame.lsda.symbol != 0 ? "L" : "", frame.is_signal ? "S" : "")
                          : "");
  if (version >= 4) emit_byte_list(as, {8, 0});  // the sizes of an address and of a segment
  emit_byte_list(as, {dwarf_unit, dwarf_unit});  // the stack grows upwards
  const std::uint32_t column = frame.return_column.value_or(pc_register);
  if (version == 1 && column > 255)
    report(as, Severity::error, frame.position, "the return column must be below 256 here");
  version == 1 ? emit_integer(as, column, 1) : emit_uleb(as, column);
  if (is_eh) write_augmentation(as, frame);
  end_entry(as, length, is_eh ? 4 : 8);
  return start;
}

void write_steps(Assembler& as, const Frame& frame) {
  std::uint64_t reached = offset_of(as, frame.begin);
  for (const Step& step : frame.steps) {
    const std::uint64_t units = (offset_of(as, step.place) - reached) / dwarf_unit;
    reached += units * dwarf_unit;
    if (units >= 64) {
      const unsigned size = units <= 0xff ? 1 : units <= 0xffff ? 2 : 4;
      emit_integer(as, size == 1 ? DW_CFA_advance_loc1 : size == 2 ? DW_CFA_advance_loc2 : DW_CFA_advance_loc4, 1);
      emit_integer(as, units, size);
    } else if (units != 0) {
      emit_integer(as, DW_CFA_advance_loc | units, 1);
    }
    emit_integer(as, step.opcode, 1);
    for (unsigned i = 0; i < step.count; ++i)
      emit_leb128(as, step.operands[i], step.last_is_signed && i + 1 == step.count);
  }
}

void write_frame(Assembler& as, const Frame& frame, Address common, bool is_eh, bool is_last) {
  const Address begin = address_of(as, frame.begin);
  const std::uint64_t size = offset_of(as, frame.end) - begin.offset;
  const Length length = is_eh ? begin_length(as, 4) : begin_unit(as);
  if (is_eh) {
    const Expression section = reference(as, as.sections[begin.section].start);
    emit_integer(as, current_address(as).offset - common.offset, 4);
    emit_pointer(as, combine(as, Operator::add, section, constant(std::int64_t(begin.offset))), relative_word,
                 frame.position);
    emit_integer(as, size, 4);
    emit_uleb(as, frame.lsda.symbol != 0 ? pointer_size(frame.lsda.encoding) : 0);
    if (frame.lsda.symbol != 0) emit_pointer(as, reference(as, frame.lsda.symbol), frame.lsda.encoding, frame.position);
  } else {
    emit_address(as, common, length.size);
    emit_address(as, begin);
    emit_integer(as, size, 8);
  }
  write_steps(as, frame);
  end_entry(as, length, is_eh && !is_last ? 4 : 8);
}

struct Frames : Extension {
  std::vector<Frame> frames;
  std::map<SectionId, Frame> open;  // a section has at most one
  bool eh_frame = true;
  bool debug_frame = false;

  void before_layout(Assembler& as) override {
    for (const auto& [section, frame] : open)
      report(as, Severity::error, frame.position, "this frame lacks its .cfi_endproc");
  }

  void write_section(Assembler& as, bool is_eh) const {
    const SectionId section =
        section_named(as, is_eh ? ".eh_frame" : ".debug_frame", SHT_PROGBITS, is_eh ? SHF_ALLOC : 0);
    switch_section(as, section);
    as.sections[section].alignment = std::max<std::uint64_t>(as.sections[section].alignment, 8);
    Address common;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      // Of the common part, .debug_frame holds only the return column.
      const bool shares = i > 0 && (is_eh ? common_part(as, frames[i]) == common_part(as, frames[i - 1])
                                          : frames[i].return_column == frames[i - 1].return_column);
      if (!shares) common = write_common_entry(as, frames[i], is_eh);
      write_frame(as, frames[i], common, is_eh, i + 1 == frames.size());
    }
  }

  void after_layout(Assembler& as) override {
    if (frames.empty()) return;
    std::stable_sort(frames.begin(), frames.end(),
                     [&](const Frame& a, const Frame& b) { return common_part(as, a) < common_part(as, b); });
    if (eh_frame) write_section(as, true);
    if (debug_frame) write_section(as, false);
  }
};

Frame& open_frame(Assembler& as) {
  auto& open = extension<Frames>(as).open;
  const auto found = open.find(as.section);
  if (found == open.end())
    fail(as, as.directive, format("{} needs a .cfi_startproc before it in this section", as.directive));
  return found->second;
}

Number read_next_number(Assembler& as) {
  expect(as, ',');
  return read_number(as);
}

Number plus(Number number, std::int64_t more) { return {apply(Operator::add, number.value, more), number.where}; }

std::int64_t without_sign(Assembler& as, Number number, std::string_view what) {
  if (number.value < 0) fail(as, number.where, format("{} is stored without a sign, but is {}", what, number.value));
  return number.value;
}

std::int64_t set_cfa_offset(Assembler& as, Number bytes) {
  return open_frame(as).cfa_offset = without_sign(as, bytes, "the frame's offset");
}

std::int64_t units_of(Assembler& as, Number bytes) {
  if (bytes.value % int(dwarf_unit) != 0)
    fail(as, bytes.where,
         format("the offset from the frame must be a multiple of {}, not {}", dwarf_unit, bytes.value));
  return bytes.value / int(dwarf_unit);
}

void add_step(Assembler& as, std::uint8_t opcode, std::initializer_list<std::int64_t> operands = {},
              bool is_signed = false) {
  Step step{here(as), opcode, std::uint8_t(operands.size()), is_signed};
  std::copy(operands.begin(), operands.end(), step.operands.begin());
  open_frame(as).steps.push_back(step);
}

void cfi_sections(Assembler& as) {
  auto& state = extension<Frames>(as);
  state.eh_frame = state.debug_frame = false;
  if (at_end(as)) return;
  do {
    const std::string_view name = read_name(as);
    if (name != ".eh_frame" && name != ".debug_frame") fail(as, name, "expected .eh_frame or .debug_frame");
    (name == ".eh_frame" ? state.eh_frame : state.debug_frame) = true;
  } while (accept(as, ','));
}

void cfi_startproc(Assembler& as) {
  Frame frame{.position = position_of(as, as.directive), .begin = here(as), .is_simple = !at_end(as)};
  if (const std::string_view word = frame.is_simple ? read_name(as) : "simple"; word != "simple") {
    fail(as, word, "expected 'simple' or nothing");
  }
  if (!extension<Frames>(as).open.try_emplace(as.section, std::move(frame)).second) {
    fail(as, as.directive, "the frame before this one lacks its .cfi_endproc");
  }
}

void cfi_endproc(Assembler& as) {
  auto& state = extension<Frames>(as);
  state.frames.push_back(std::move(open_frame(as)));
  state.frames.back().end = here(as);
  state.open.erase(as.section);
}

void cfi_def_cfa(Assembler& as) {
  const std::uint32_t base = read_frame_register(as);
  add_step(as, DW_CFA_def_cfa, {base, set_cfa_offset(as, read_next_number(as))});
}

void cfi_def_aspace_cfa(Assembler& as) {
  const std::uint32_t base = read_frame_register(as);
  const std::int64_t bytes = set_cfa_offset(as, read_next_number(as));
  add_step(as, DW_CFA_LLVM_def_aspace_cfa, {base, bytes, without_sign(as, read_next_number(as), "the address space")});
}

void cfi_def_cfa_offset(Assembler& as) { add_step(as, DW_CFA_def_cfa_offset, {set_cfa_offset(as, read_number(as))}); }

void cfi_adjust_cfa_offset(Assembler& as) {
  const std::int64_t before = open_frame(as).cfa_offset;
  add_step(as, DW_CFA_def_cfa_offset, {set_cfa_offset(as, plus(read_number(as), before))});
}

void add_saved_at(Assembler& as, std::uint32_t saved, Number bytes) {
  const std::int64_t units = units_of(as, bytes);
  if (units >= 0 && saved < 64) return add_step(as, DW_CFA_offset | saved, {units});
  add_step(as, units < 0 ? DW_CFA_offset_extended_sf : DW_CFA_offset_extended, {saved, units}, units < 0);
}

void cfi_offset(Assembler& as) {
  const std::uint32_t saved = read_frame_register(as);
  add_saved_at(as, saved, read_next_number(as));
}

void cfi_rel_offset(Assembler& as) {
  const std::uint32_t saved = read_frame_register(as);
  const Number bytes = read_next_number(as);
  add_saved_at(as, saved, plus(bytes, -open_frame(as).cfa_offset));
}

void cfi_val_offset(Assembler& as) {
  const std::uint32_t saved = read_frame_register(as);
  const std::int64_t units = units_of(as, read_next_number(as));
  add_step(as, units < 0 ? DW_CFA_val_offset_sf : DW_CFA_val_offset, {saved, units}, units < 0);
}

void cfi_register(Assembler& as) {
  const std::uint32_t saved = read_frame_register(as);
  expect(as, ',');
  add_step(as, DW_CFA_register, {saved, read_frame_register(as)});
}

void cfi_restore(Assembler& as) {
  const std::uint32_t saved = read_frame_register(as);
  saved < 64 ? add_step(as, DW_CFA_restore | saved) : add_step(as, DW_CFA_restore_extended, {saved});
}

void cfi_escape(Assembler& as) {
  do {
    const Number byte = read_number(as);
    if (!fits_either(byte.value, 8)) fail(as, byte.where, describe_overflow(byte.value, 8));
    add_step(as, std::uint8_t(byte.value));
  } while (accept(as, ','));
}

Pointer read_pointer(Assembler& as) {
  const auto [encoding, where] = read_number(as);
  if (encoding == DW_EH_PE_omit) return {};
  const std::int64_t size = encoding & 7;
  if (!fits_unsigned(encoding, 8) || size == 1 || size > 4 || (encoding & 0x60) != 0) {
    fail(as, where, "this encoding is not supported: it must be of a fixed size, and absolute or PC-relative");
  }
  expect(as, ',');
  return {symbol_named(as, read_name(as)), std::uint8_t(encoding)};
}

template <DwarfFrameOpcode Code>
void without_operands(Assembler& as) {
  add_step(as, Code);
}

template <DwarfFrameOpcode Code>
void with_register(Assembler& as) {
  add_step(as, Code, {read_frame_register(as)});
}

template <FrameBytes (*Read)(Assembler&)>
void with_spill(Assembler& as) {
  require_quirk(as, Quirk::vector_frame_directives);
  for (const std::uint8_t byte : Read(as)) add_step(as, byte);
}

constexpr Directive directives[] = {
    {".file", file_directive},
    {".loc", loc_directive},
    {".cfi_sections", cfi_sections},
    {".cfi_startproc", cfi_startproc},
    {".cfi_endproc", cfi_endproc},
    {".cfi_def_cfa", cfi_def_cfa},
    {".cfi_def_cfa_offset", cfi_def_cfa_offset},
    {".cfi_def_cfa_register", with_register<DW_CFA_def_cfa_register>},
    {".cfi_adjust_cfa_offset", cfi_adjust_cfa_offset},
    {".cfi_llvm_def_aspace_cfa", cfi_def_aspace_cfa},
    {".cfi_llvm_register_pair", with_spill<read_register_pair>},
    {".cfi_llvm_vector_registers", with_spill<read_vector_registers>},
    {".cfi_llvm_vector_offset", with_spill<read_vector_offset>},
    {".cfi_llvm_vector_register_mask", with_spill<read_vector_register_mask>},
    {".cfi_offset", cfi_offset},
    {".cfi_rel_offset", cfi_rel_offset},
    {".cfi_val_offset", cfi_val_offset},
    {".cfi_register", cfi_register},
    {".cfi_restore", cfi_restore},
    {".cfi_undefined", with_register<DW_CFA_undefined>},
    {".cfi_same_value", with_register<DW_CFA_same_value>},
    {".cfi_remember_state", without_operands<DW_CFA_remember_state>},
    {".cfi_restore_state", without_operands<DW_CFA_restore_state>},
    {".cfi_window_save", without_operands<DW_CFA_GNU_window_save>},
    {".cfi_escape", cfi_escape},
    {".cfi_personality", [](Assembler& as) { open_frame(as).personality = read_pointer(as); }},
    {".cfi_lsda", [](Assembler& as) { open_frame(as).lsda = read_pointer(as); }},
    {".cfi_return_column", [](Assembler& as) { open_frame(as).return_column = read_frame_register(as); }},
    {".cfi_signal_frame", [](Assembler& as) { open_frame(as).is_signal = true; }},
};

}  // namespace

Directives debug_directives() { return directives; }

}  // namespace wavesmith::core
