#include "assembler/debug/spills.hpp"

#include <charconv>
#include <optional>

#include "base/format.hpp"
#include "dwarf/constants.hpp"
#include "dwarf/leb128.hpp"

namespace wavesmith::core {
namespace {

// By the table in AMDGPUUsage. llvm-mc numbers vector registers for wave64 whatever the wave size is.
std::optional<std::uint32_t> register_number(const Assembler& as, std::string_view name) {
  if (name == "exec_lo") return 1;
  if (name == "pc") return pc_register;
  if (name == "exec") return 17;
  std::uint32_t index = 0;
  if (name.size() < 2 || std::from_chars(name.begin() + 1, name.end(), index).ptr != name.end() || name.size() > 4) {
    return std::nullopt;
  }
  const std::uint32_t vectors = has(as, Quirk::wave32_dwarf_registers) && as.target.wave32 ? 1536 : 2560;
  if (name[0] == 's' && int(index) < value_of(as.target, Property::sgprs)) return index + (index < 64 ? 32 : 1024);
  if (name[0] == 'v' && index < 256) return vectors + index;
  if (name[0] == 'a' && index < 256 && has(as.target, Feature::agprs)) return vectors + 512 + index;
  return std::nullopt;
}

std::uint32_t next_register(Assembler& as) {
  expect(as, ',');
  return read_frame_register(as);
}

std::int64_t next_number(Assembler& as, std::string_view what, std::int64_t highest = INT32_MAX) {
  expect(as, ',');
  const Number number = read_number(as);
  if (number.value < 0 || number.value > highest)
    fail(as, number.where, format("{} must be from 0 to {}, not {}", what, highest, number.value));
  return number.value;
}

void add_number(FrameBytes& bytes, std::int64_t number) {
  const unsigned size = leb128_size(number, false);
  bytes.resize(bytes.size() + size);
  put_leb128(&bytes[bytes.size() - size], number, false, size);
}

void add(FrameBytes& bytes, std::uint8_t operation, std::initializer_list<std::int64_t> operands = {}) {
  bytes.push_back(operation);
  for (const std::int64_t operand : operands) add_number(bytes, operand);
}

void add_register(FrameBytes& bytes, std::uint32_t number) {
  number < 32 ? add(bytes, DW_OP_reg0 + number) : add(bytes, DW_OP_regx, {number});
}

// Of the two places before it, each lane takes the second if its bit of the mask was set when the function was entered.
void read_selection(Assembler& as, FrameBytes& place, std::int64_t lane_bits) {
  add(place, DW_OP_LLVM_user, {DW_OP_LLVM_call_frame_entry_reg, next_register(as)});
  const std::int64_t lanes = next_number(as, "the mask's size in bits", 8 * UINT8_MAX);
  place.insert(place.end(), {DW_OP_deref_size, std::uint8_t(lanes / 8)});
  add(place, DW_OP_LLVM_user, {DW_OP_LLVM_select_bit_piece, lane_bits, lanes});
}

FrameBytes saved_at(std::uint32_t saved, const FrameBytes& place) {
  FrameBytes bytes;
  add(bytes, DW_CFA_expression, {saved, std::ssize(place)});
  bytes.insert(bytes.end(), place.begin(), place.end());
  return bytes;
}

}  // namespace

std::uint32_t read_frame_register(Assembler& as) {
  if (is_digit(peek(as))) {
    const Number number = read_number(as);
    if (!fits_unsigned(number.value, 32)) fail(as, number.where, "a register's number must fit in 32 bits");
    return std::uint32_t(number.value);
  }
  const std::string_view name = word_at(as.at);
  const auto number = register_number(as, name);
  if (!number) fail_expected(as, "one SGPR, VGPR or AGPR, exec, exec_lo, pc or a DWARF register number");
  as.at += name.size();
  return *number;
}

// SAVED, FIRST, BITS, SECOND, BITS
FrameBytes read_register_pair(Assembler& as) {
  const std::uint32_t saved = read_frame_register(as);
  FrameBytes place;
  for (int half = 0; half < 2; ++half) {
    add_register(place, next_register(as));
    const std::int64_t bits = next_number(as, "a size in bits");
    bits % 8 == 0 ? add(place, DW_OP_piece, {bits / 8}) : add(place, DW_OP_bit_piece, {bits, 0});
  }
  return saved_at(saved, place);
}

// SAVED, then VGPR, LANE, BITS for each part
FrameBytes read_vector_registers(Assembler& as) {
  const std::uint32_t saved = read_frame_register(as);
  FrameBytes place;
  do {
    const bool is_first = place.empty();
    add_register(place, next_register(as));
    const std::int64_t lane = next_number(as, "a lane");
    const std::int64_t bits = next_number(as, "a size in bits");
    const bool is_whole = is_first && peek(as) != ',' && bits % 8 == 0;
    is_whole ? add(place, DW_OP_LLVM_user, {DW_OP_LLVM_offset_uconst, lane * bits / 8})
             : add(place, DW_OP_bit_piece, {bits, lane * bits});
  } while (peek(as) == ',');
  return saved_at(saved, place);
}

// SAVED, LANE_BITS, MASK, MASK_BITS, OFFSET
FrameBytes read_vector_offset(Assembler& as) {
  const std::uint32_t saved = read_frame_register(as);
  FrameBytes place, selection;
  read_selection(as, selection, next_number(as, "a size in bits"));
  add_register(place, saved);
  add(place, DW_OP_swap);
  add(place, DW_OP_LLVM_user, {DW_OP_LLVM_offset_uconst, next_number(as, "the offset")});
  place.insert(place.end(), selection.begin(), selection.end());
  return saved_at(saved, place);
}

// SAVED, OTHER, LANE_BITS, MASK, MASK_BITS
FrameBytes read_vector_register_mask(Assembler& as) {
  const std::uint32_t saved = read_frame_register(as);
  FrameBytes place;
  add_register(place, saved);
  add_register(place, next_register(as));
  read_selection(as, place, next_number(as, "a size in bits"));
  return saved_at(saved, place);
}

}  // namespace wavesmith::core
