// The scalar and vector ALUs.
//
// isa/operations/ says what an instruction computes from plain numbers, and the generator turns that *formula* into a
// function for the scalar ALU, or a loop over lanes. All else belongs to the operands, and is a *pass*: another loop,
// before or after the formula's. `v_add_f16 v0, -v1.h, s2` is planned once as
//
//   t0 = widen the high half of v1     t2 = s2 in each lane            t4 = t1 + t3        v0 = t5 in v0's low half
//   t1 = flip the sign of t0           t3 = widen the low half of t2   t5 = narrow t4
//
// so one loop adds f32, f16, bf16 and their pairs. Passes over constants run while planning. Most instructions are left
// with the formula alone, which then reads and writes the registers themselves.
#pragma once

#include "emulator/host.hpp"
#include "emulator/operation.hpp"
#include "emulator/step.hpp"

namespace wavesmith::core::emulator {

/// As in step.hpp, with loops of one width, which the host must have.
Step make_alu_step(const Decoded& decoded, HostVectors vectors);

/// What an atomic leaves in memory. `mode` is as MODE, and only its bits for IEEE and saturation count.
using Update = std::uint64_t (*)(std::uint64_t old, std::uint64_t data, std::uint64_t second_data, std::uint32_t mode);

/// For a native with an `update`.
Update update_of(const Operation& operation);

}  // namespace wavesmith::core::emulator
