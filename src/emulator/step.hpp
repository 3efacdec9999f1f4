// A step is an instruction that is ready to run: a function, and its operands already resolved.
//
//   struct Move { std::uint16_t to, from; };
//   void move(Wave& wave, const Move& operands) { wave.scalar[operands.to] = wave.scalar[operands.from]; }
//   ...
//   return make_step<move>(decoded, Move{decoded.operand(SlotName::dst).index, decoded.operand(SlotName::src0).index});
//
// Steps are made when a wave first reaches them, and again for each value of MODE with which one does. So a maker knows
// the rounding and denormal modes, and VGPR banks, GPR indexing and relative addressing are in its operands' indices.
// By then each register that `accesses_of` lists is known to be within the wave's allocation.
// Each thread has steps of its own.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "codec/values.hpp"
#include "emulator/wave.hpp"

namespace wavesmith::core::emulator {

struct alignas(64) Step {
  void (*run)(Wave&, const Step&) = nullptr;
  alignas(8) std::array<std::byte, 56> payload{};  // or a pointer to a larger one

  template <typename Payload>
  static constexpr bool holds = sizeof(Payload) <= sizeof(payload) && alignof(Payload) <= 8;

  template <typename Payload>
  [[nodiscard]] const Payload& get() const {
    if constexpr (holds<Payload>) {
      return *std::launder(reinterpret_cast<const Payload*>(payload.data()));
    } else {
      return *get<const Payload*>();
    }
  }
};

struct Operand {
  enum class Kind : std::uint8_t { absent, scalar, vector, constant };

  /// Of a constant, as the hardware supplies it to this slot, before any modifier. A source that is `null` or an
  /// aperture is a constant too.
  std::uint64_t bits = 0;
  std::uint16_t index = 0;   // in Wave::scalar or Wave::vector. A result that is `null` has `sink_index`
  Kind kind = Kind::absent;  // also for `off`
  std::uint8_t dwords = 0;
  Half half = Half::whole;
  bool neg = false, abs = false, sext = false;

  [[nodiscard]] bool is(Kind other) const { return kind == other; }
};

/// The vector registers that a wave is given.
struct VectorRoom {
  unsigned vgprs = 0, agprs = 0;
};

/// What a maker is given.
struct Decoded {
  Instruction instruction;
  Target target;  // with the kernel's wave size
  std::uint64_t address = 0;
  std::uint32_t mode = 0;                  // what Wave::mode is whenever the step runs
  std::uint8_t banks = 0;                  // as Banks has them
  std::array<std::uint16_t, 4> indices{};  // what M0 adds to src0, src1, src2 and dst
  VectorRoom room;
  std::pmr::memory_resource* arena = nullptr;  // lasts as long as the step, and runs no destructors

  [[nodiscard]] unsigned lanes() const { return target.wave32 ? 32 : 64; }
  [[nodiscard]] bool is(Trait trait) const { return has_trait(instruction.form, trait); }
  [[nodiscard]] std::string_view mnemonic() const { return view(form_table[instruction.form].spelling); }
  [[nodiscard]] const Slot* slot(SlotName name) const { return find_slot(pattern_of(instruction.form), name); }
  /// The bits of a modifier, or 0 if the form has none.
  [[nodiscard]] std::uint32_t modifier(SlotName name) const { return read_modifier(instruction, name); }

  /// What the banks and M0 add to the number of a register.
  [[nodiscard]] unsigned offset_of(const Slot& of) const;
  /// A slot of either half of the instruction. A `literal`, `number` or `branch` slot gives a constant.
  [[nodiscard]] Operand operand(const Slot& of) const;
  /// Absent if the first half has no such slot.
  [[nodiscard]] Operand operand(SlotName name) const;
};

/// Ends the run with a finding at the present instruction. A maker may throw it too, and the run then ends if a wave
/// gets there.
struct Stop {
  std::string_view rule;
  std::string message;
};

/// Throws a Stop that names the instruction. `why` is such as "image instructions are not modelled".
[[noreturn]] void refuse(const Decoded& decoded, std::string_view why);

/// A copy that lasts as long as the arena.
template <typename Item>
std::span<const Item> keep(std::pmr::memory_resource& arena, std::span<const Item> items) {
  if (items.empty()) return {};
  Item* kept = std::pmr::polymorphic_allocator<Item>(&arena).allocate(items.size());
  return {kept, std::uninitialized_copy(items.begin(), items.end(), kept)};
}

/// A step whose `run` reads the payload by `step.get<Payload>()`.
template <typename Payload>
Step make_step(const Decoded& decoded, void (*run)(Wave&, const Step&), const Payload& payload) {
  static_assert(std::is_trivially_copyable_v<Payload>);
  Step step{run};
  if constexpr (Step::holds<Payload>) {
    new (step.payload.data()) Payload(payload);
  } else {
    const Payload* kept = new (decoded.arena->allocate(sizeof(Payload), alignof(Payload))) Payload(payload);
    new (step.payload.data()) const Payload*(kept);
  }
  return step;
}

/// A step that calls `function(wave, payload)`.
template <auto function, typename Payload>
Step make_step(const Decoded& decoded, const Payload& payload) {
  return make_step(decoded, [](Wave& wave, const Step& step) { function(wave, step.get<Payload>()); }, payload);
}

// The row's operation chooses among these.
Step make_alu_step(const Decoded& decoded);
Step make_matrix_step(const Decoded& decoded);
Step make_lane_step(const Decoded& decoded);
Step make_memory_step(const Decoded& decoded);
Step make_control_step(const Decoded& decoded);

}  // namespace wavesmith::core::emulator
