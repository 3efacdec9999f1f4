// The words of isa/counters.isa and isa/hazards.isa that the C++ code gives their meaning. docs/isa-format.md explains
// each.
#pragma once

#include "isa/slot.hpp"

namespace wavesmith::core {

// clang-format off
#define WAVESMITH_ROLES(X) \
  X(read) X(written) X(kept) X(named) X(constant) X(status) X(src0) X(src1) X(addend) X(factor) X(data) X(result) X(mask)
#define WAVESMITH_REGISTER_FILES(X) \
  X(none) X(vector) X(vgpr) X(agpr) X(sgpr) X(numbered) X(s102) X(s103) X(vcc) X(exec) X(m0) X(hwreg)
#define WAVESMITH_QUALITIES(X) \
  X(returns) X(gds) X(wide_data) X(shifts_result) X(lds_direct) X(byte_format) \
  X(coherent) X(scalar_offset) X(odd_offset) X(long_address) X(writes_sgpr) X(new_exec) X(zero_count) X(drains_lgkm) \
  X(drains_valu) X(drains_salu) X(drains_masks) X(drains_vcc) X(drains_sources) \
  X(on_mode) X(on_skip) X(on_traps) X(on_state) X(on_flags) X(on_base_low) X(on_base_high) \
  X(enters_expert) X(leaves_expert)
#define WAVESMITH_RELATIONS(X) X(any) X(aligned) X(shifted) X(same_opcode) X(other_opcode) X(other_passes) X(paired)
// clang-format on

/// What an instruction does with an operand.
WAVESMITH_VOCABULARY(Role, role_words, WAVESMITH_ROLES);
WAVESMITH_VOCABULARY(RegisterFile, register_file_words, WAVESMITH_REGISTER_FILES);
/// What depends on an instruction's operands and modifiers, where a Trait follows from its form.
WAVESMITH_VOCABULARY(Quality, quality_words, WAVESMITH_QUALITIES);
/// How the two instructions of a hazard stand to one another.
WAVESMITH_VOCABULARY(Relation, relation_words, WAVESMITH_RELATIONS);

}  // namespace wavesmith::core
