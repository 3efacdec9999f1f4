// The slots that hold a number, in both directions. Each kind has a reader and a writer, side by side.
#pragma once

#include "base/put.hpp"
#include "syntax/scanner.hpp"

namespace wavesmith {
struct OperandField;
}

namespace wavesmith::core {

/// What a writer may need beside the number.
struct Printing {
  const Instruction& instruction;
  const Target& target;
  bool exact;  // use names only where they read back as the same bits
};

inline char* put(char* out, Text text) {
  std::memcpy(out, string_pool + text.offset, 32);
  if (text.size > 32) [[unlikely]]
    std::memcpy(out + 32, string_pool + text.offset + 32, 16);
  return out + text.size;
}

inline char* put_signed_hex(char* out, std::int64_t value) {
  return value < 0 ? put_hex(put(out, '-'), -value) : put_hex(out, value);
}

/// Any expression in the slot's range.
bool read_plain(Scanner& scanner, const Slot& slot, std::int64_t& value);

// scalar_operands.cpp
/// The parts of a wait, a delay, a hardware register or a message.
std::vector<OperandField> fields_of(const Instruction& instruction, const Slot& slot, const Target& target);
bool read_waitcnt(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_waitcnt(char* out, const Slot& slot, unsigned value, const Printing& printing);
bool read_depctr(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_depctr(char* out, const Slot& slot, unsigned value, const Printing& printing);
bool read_delay(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_delay(char* out, const Slot& slot, unsigned value, const Printing& printing);
bool read_hwreg(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_hwreg(char* out, const Slot& slot, unsigned value, const Printing& printing);
bool read_message(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_message(char* out, const Slot& slot, unsigned value, const Printing& printing);
bool read_index_mode(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_index_mode(char* out, const Slot& slot, unsigned value);
bool read_event(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_event(char* out, const Slot& slot, unsigned value, const Printing& printing);
bool read_version(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_version(char* out, unsigned value, const Printing& printing);

// lane_operands.cpp. A reader starts after the modifier's name, which is `word`.
bool read_bit_list(Scanner& scanner, std::int64_t& value);
char* put_list(char* out, unsigned value, unsigned count, unsigned bits);
bool names_dpp_control(std::string_view word);
bool read_dpp_control(Scanner& scanner, const Slot& slot, std::string_view word, std::int64_t& value);
char* put_dpp_control(char* out, const Slot& slot, unsigned value, const Printing& printing);
bool read_dpp8(Scanner& scanner, std::int64_t& value);
bool read_omod(Scanner& scanner, std::string_view word, std::int64_t& value);
char* put_omod(char* out, unsigned value);
bool read_swizzle(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_swizzle(char* out, const Slot& slot, unsigned value, const Printing& printing);
bool read_attribute(Scanner& scanner, std::int64_t& value);
char* put_attribute(char* out, unsigned value);

// memory_operands.cpp
bool read_format(Scanner& scanner, const Slot& slot, std::int64_t& value);
bool starts_early_format(const Slot& slot, std::string_view word);
bool read_early_format(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_format(char* out, const Slot& slot, unsigned value, const Printing& printing);
bool read_dimension(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_dimension(char* out, const Slot& slot, unsigned value);

// A temporal hint's name has a value in three parts, as isa/names.isa writes it: the bits of the field, a mask of the
// scopes that the name is not for, and a mark.
inline constexpr unsigned hint_field_bits = 4;
inline constexpr unsigned hint_not_for_system = 8U << hint_field_bits;
inline constexpr unsigned hint_llvm_refuses_system = 0x100;  // though it prints the name with that scope
inline constexpr unsigned hint_bypass = 3;  // the field's bits, which other names share in the narrower scopes

constexpr unsigned hint_field(std::int64_t hint) { return hint & ((1U << hint_field_bits) - 1); }
inline bool hint_suits_scope(std::int64_t hint, unsigned scope) { return (hint >> (hint_field_bits + scope) & 1) == 0; }

/// `value` gets all three parts.
bool read_hint(Scanner& scanner, const Slot& slot, std::int64_t& value);
char* put_hint(char* out, const Slot& slot, unsigned value, const Printing& printing);

}  // namespace wavesmith::core
