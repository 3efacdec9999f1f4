// What the parts of the ALU share: formulas, loops over lanes, and the makers.
#pragma once

#include <span>

#include "emulator/alu/alu.hpp"

namespace wavesmith::core::emulator {

/// A register that a formula reads after its sources.
enum class Extra : std::uint8_t { none, result, exec };

struct Formula {
  std::uint16_t body, clamped_body;  // among the loops, or the scalar functions
  std::uint8_t sources;              // without a lane mask
  Extra extra;
  bool scalar;      // it is for the scalar ALU, and has no floats
  bool pairwise;    // it runs once for each half of a packed instruction
  bool widens;      // it reads a single 16-bit float as an f32,
  bool narrows;     // and gives one so
  bool owns_clamp;  // the modifier does nothing else
};

/// An instruction's operation, with the slots that it applies to.
struct Task {
  const Decoded& decoded;
  const Operation& operation;
  const Formula& formula;
  std::span<const Slot* const> sources;  // in order, with any lane mask last

  [[nodiscard]] bool is(AluNative native) const { return operation.as<AluNative>() == native; }
};

struct Setting {
  std::uint32_t lanes;
  std::uint32_t value;  // a formula's mode, or what a pass makes of it
};

/// An operand of several dwords is in consecutive registers, and the result may be any of the sources. A formula gets
/// one bit for each lane in `word`, and gives one back.
using Loop = LaneMask (*)(Lanes* d, const Lanes* a, const Lanes* b, const Lanes* c, std::uint64_t word,
                          Setting setting);

/// The loops that are not generated. `low` and `high` are the halves of `word`, and `value` is the setting's.
enum class Helper : std::uint8_t {
  broadcast,     // low
  shift,         // a << low >> high
  shift_signed,  // ... with the sign
  mask,          // a & low ^ high
  merge,         // a << value & low | b & high
  select,        // a in the lanes of the word, and b in the others
  flush,         // a & value if a & low is below high, and else a
  flush_f64,     // likewise, with value as the mask of the high dword
  widen_f16,     // of a >> value
  narrow_f16,    // these three take the mode as value
  narrow_f16_directed,
  narrow_bf16,
  scale_f32,  // times two to the power of value
  scale_f64,
  clamp_f32,  // takes the mode too
  clamp_f64,
};

/// Where a loop finds an operand.
struct Place {
  enum class Space : std::uint8_t { temporary, registers, constant, result };

  std::uint16_t index = 0;
  Space space = Space::temporary;

  [[nodiscard]] Place plus(unsigned dwords) const { return {std::uint16_t(index + dwords), space}; }
};

inline constexpr unsigned max_result_dwords = 4;

/// A step that is one formula, with at most one scalar source. That is broadcast into the first temporaries.
struct PlainStep {
  Loop loop;
  const Lanes* constants;
  std::array<Place, 3> sources;
  std::uint32_t mode;
  std::uint16_t scalar, flags_in;  // these and the next are indices in Wave::scalar
  std::array<std::uint16_t, 2> flags_out;
  std::uint16_t result;
  std::uint8_t result_dwords;
};

/// The code for one width of the host's vectors.
struct Loops {
  using Run = void (*)(Wave&, const Step&);

  Loop (*formula)(unsigned body);
  Loop (*helper)(Helper helper);
  Run (*plain)(unsigned scalar_dwords, bool has_result, bool has_flags);  // for a PlainStep
};

Loops portable_loops();
Loops avx2_loops();
Loops avx512_loops();

Step make_scalar_step(const Task& task);
Step make_vector_step(const Task& task, const Loops& loops);

}  // namespace wavesmith::core::emulator
