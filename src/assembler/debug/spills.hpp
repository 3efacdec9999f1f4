// The `.cfi_llvm_*` directives that say where a GPU's register was saved: in other registers, in lanes of a VGPR, or
// lane by lane under a mask. Each becomes a DW_CFA_expression. For example, the return address in s30 and s31:
//
//   .cfi_llvm_register_pair 16, 62, 32, 63, 32     DW_CFA_expression 16: regx 62, piece 4, regx 63, piece 4
#pragma once

#include <cstdint>
#include <vector>

#include "assembler/state.hpp"

namespace wavesmith::core {

inline constexpr std::uint32_t pc_register = 16;

/// The bytes of one call frame instruction.
using FrameBytes = std::vector<std::uint8_t>;

/// A register's name, or its number in DWARF.
std::uint32_t read_frame_register(Assembler& as);

/// Each reads its directive's operands.
FrameBytes read_register_pair(Assembler& as);
FrameBytes read_vector_registers(Assembler& as);
FrameBytes read_vector_offset(Assembler& as);
FrameBytes read_vector_register_mask(Assembler& as);

}  // namespace wavesmith::core
