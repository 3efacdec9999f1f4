// What an instruction means: the registers that it reads and writes, and where it may go next.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "codec/values.hpp"

namespace wavesmith::core {

/// The state outside the scalar codes that instructions touch, numbered after the AGPRs.
inline constexpr unsigned scc_code = first_agpr_code + registers_per_file;
inline constexpr unsigned mode_code = scc_code + 1;
inline constexpr unsigned flat_scratch_code = scc_code + 2;  // where it has no scalar code
inline constexpr unsigned register_code_count = scc_code + 4;

struct Access {
  std::uint16_t code = 0;  // of the first register
  std::uint8_t dwords = 1;
  Half half = Half::whole;
  bool read = false;
  bool written = false;
  bool partial = false;        // a write that keeps some of the register's bits
  const Slot* slot = nullptr;  // null if the access is implicit
};

struct Accesses {
  std::array<Access, 24> list;
  unsigned count = 0;

  [[nodiscard]] const Access* begin() const { return list.data(); }
  [[nodiscard]] const Access* end() const { return list.data() + count; }
};

/// Operands first, in their order, then the implicit registers. `null` and constants are no accesses.
Accesses accesses_of(const Instruction& instruction, const Target& target);

/// Whether the instruction writes this operand of its form.
bool writes_operand(const Instruction& instruction, const Slot& slot);

/// As in assembly: `v[4:5]`, `v1.h`, `exec_lo`, `scc`.
std::string register_name(const Access& access, const Target& target);

unsigned m0_code(const Target& target);

/// Whether either half has the trait.
inline bool has_trait(const Instruction& instruction, Trait trait) {
  return has_trait(instruction.form, trait) || (instruction.second != 0 && has_trait(instruction.second, trait));
}

/// For a direct branch or call: bytes from the instruction's start to its target.
inline std::optional<std::int32_t> branch_distance(const Instruction& instruction) {
  const Pattern& pattern = pattern_of(instruction.form);
  if (pattern.operand_count == 0) return std::nullopt;
  const Slot& last = slot_of(pattern, pattern.operand_count - 1U);
  if (last.kind != SlotKind::branch) return std::nullopt;
  return instruction.size + 4 * std::int16_t(read_field(instruction, last.pieces[0]));
}

}  // namespace wavesmith::core
