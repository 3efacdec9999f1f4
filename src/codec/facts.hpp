// What an instruction means: the registers that it reads and writes, and where it may go next.
//
// There are two kinds of fact. A Trait is static: it follows from the form, and isa/ states it. All that is here
// belongs to one instance, and needs its bits: every `v_mov_b32_dpp` has the trait `dpp`, but only one with a row mask
// keeps some lanes of its result.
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

/// Sources that are views of other state.
inline constexpr unsigned src_vccz_code = 251, src_execz_code = 252, src_scc_code = 253, lds_direct_code = 254;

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
  // Clearing the whole list would take longer than filling in the usual four.
  Accesses() {}  // NOLINT(modernize-use-equals-default)
  union {
    std::array<Access, 24> list;
  };
  unsigned count = 0;

  [[nodiscard]] const Access* begin() const { return list.data(); }
  [[nodiscard]] const Access* end() const { return list.data() + count; }
};

/// Operands first, in their order, then the implicit registers. `null` and constants are no accesses.
Accesses accesses_of(const Instruction& instruction, const Target& target);

/// Whether the instruction writes this operand of its form.
bool writes_operand(const Instruction& instruction, const Slot& slot);

/// What a view really reads: VCC for `src_vccz`, M0 for `src_lds_direct`. Any other access stays as it is.
Access behind_status(Access access, const Target& target);

/// The half of a VGPR that an access touches. A 16-bit load names the whole register, but fills only one.
Half touched_half(const Instruction& instruction, const Access& access);

/// Whether a write leaves some active lanes as they were. With DPP a lane does if a mask leaves it out, or if it has no
/// source and `bound_ctrl` is off.
bool keeps_lanes(const Instruction& instruction, const Access& access);

/// A mask of Role, and one of Quality. The rules in isa/hazards.isa and isa/counters.isa ask for these.
unsigned roles_of(const Access& access, const Instruction& instruction);
unsigned qualities_of(const Instruction& instruction, const Accesses& accesses, const Target& target);

/// The low 16 bits of the first word, which is where scalar instructions have their immediate.
inline unsigned immediate_of(const Instruction& instruction) { return load<std::uint16_t>(instruction.bytes.data()); }

inline constexpr unsigned hwreg_count = 64;

/// The bits of a hardware register that `s_getreg` or `s_setreg` names.
struct HardwareField {
  unsigned id, first_bit, bits;

  /// `name` is a register's, such as `HW_REG_MODE`.
  [[nodiscard]] bool is_in(std::string_view name, const Target& target) const;
};

inline HardwareField hardware_field(const Instruction& instruction) {
  const unsigned word = immediate_of(instruction);
  return {word % hwreg_count, word >> 6 & 31, (word >> 11) + 1};
}

/// As in assembly: `v[4:5]`, `v1.h`, `exec_lo`, `scc`.
std::string register_name(const Access& access, const Target& target);

unsigned m0_code(const Target& target);
unsigned flat_scratch_of(const Target& target);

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
