// An instruction's accesses in the compact form that data flow works on: one numbering for all that can be tracked.
#pragma once

#include <vector>

#include "codec/banks.hpp"
#include "codec/facts.hpp"
#include "isa/dependencies.hpp"

namespace wavesmith::core {

// Registers keep the codes of slot.hpp, with room for 1024 VGPRs, since no processor has both those and AGPRs.
// Hardware registers take the place of the constants, and the condition code that of `src_scc`.
inline constexpr unsigned first_hwreg_code = first_constant_code;
inline constexpr unsigned tracked_scc_code = src_scc_code;
inline constexpr unsigned tracked_code_count = first_vgpr_code + 1024;

inline constexpr std::uint8_t low_half = 1, high_half = 2, both_halves = 3;

/// A run of registers that an instruction touches.
struct Use {
  std::uint16_t code = 0;
  std::uint16_t roles = 0;  // of Role
  std::uint8_t dwords = 1;
  std::uint8_t halves = both_halves;
  BankField bank_field = BankField::none;

  [[nodiscard]] bool is(Role role) const { return (roles & mask_of(role)) != 0; }
  [[nodiscard]] unsigned end() const { return code + dwords; }
  [[nodiscard]] bool overlaps(const Use& other) const { return code < other.end() && other.code < end(); }
};

/// VGPRs are taken to be in the first bank.
void add_uses(std::vector<Use>& uses, const Instruction& instruction, const Accesses& accesses, const Target& target);

void move_to_bank(Use& use, Banks banks);

std::string name_of(const Use& use, const Target& target);

}  // namespace wavesmith::core
