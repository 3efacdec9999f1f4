// One instruction as the analyses see it: its qualities, and what it does with which registers.
#pragma once

#include <vector>

#include "codec/facts.hpp"
#include "isa/dependencies.hpp"

namespace wavesmith::core {

// Registers keep the codes of slot.hpp, with room for 1024 VGPRs, since no processor has both those and AGPRs.
// Hardware registers take the place of the constants, and the condition code that of `src_scc`.
inline constexpr unsigned first_hwreg_code = first_constant_code;
inline constexpr unsigned hwreg_count = 64;
inline constexpr unsigned tracked_scc_code = 253;
inline constexpr unsigned tracked_code_count = first_vgpr_code + 1024;

inline constexpr std::uint8_t low_half = 1, high_half = 2, both_halves = 3;

/// A run of registers that an instruction touches.
struct Use {
  std::uint16_t code = 0;
  std::uint16_t roles = 0;  // of Role
  std::uint8_t dwords = 1;
  std::uint8_t halves = both_halves;

  [[nodiscard]] bool is(Role role) const { return (roles & mask_of(role)) != 0; }
  [[nodiscard]] unsigned end() const { return code + dwords; }
  [[nodiscard]] bool overlaps(const Use& other) const { return code < other.end() && other.code < end(); }
};

/// The low 16 bits of the first word, which is where scalar instructions have their immediate.
inline unsigned immediate_of(const Instruction& instruction) { return load<std::uint16_t>(instruction.bytes.data()); }

/// A mask of Quality.
unsigned qualities_of(const Instruction& instruction, const Accesses& accesses, const Target& target);

/// `banks` is what `s_set_vgpr_msb` last said.
void add_uses(std::vector<Use>& uses, const Instruction& instruction, const Accesses& accesses, unsigned banks);

/// Whether `s_waitcnt_depctr` or `s_wait_alu` waits for a counter such as `depctr_va_vdst` to reach 0.
bool drains(unsigned word, std::string_view counter, const Target& target);

std::string name_of(const Use& use, const Target& target);

}  // namespace wavesmith::core
