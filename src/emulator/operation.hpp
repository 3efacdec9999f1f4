// What an instruction does, as its row in isa/ says with `does=`.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "isa/natives.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

struct Operation {
  ExecutionUnit unit = ExecutionUnit::none;  // whose maker turns it into a step
  std::uint8_t code = 0;                     // the native, in the unit's enumeration
  std::array<std::uint8_t, 6> arguments{};   // the native's numbers in order, and 0 for those left out
  std::uint16_t formula = 0;                 // the compiled expression, or 0
  std::uint16_t text = 0;

  /// `operation.as<MemoryNative>()`, if the unit is `memory`.
  template <typename Native>
  [[nodiscard]] Native as() const {
    return Native(code);
  }
};

const Operation& operation_of(const Target& target, unsigned form);

/// An expression, or a sentence for a native. Empty for a row without an operation.
std::string_view describe(const Operation& operation);

}  // namespace wavesmith::core
