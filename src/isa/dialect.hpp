// A dialect says whose habits the assembler and the disassembler follow: a version of LLVM, with layers on top.
//
// `mc --llvm-version 24` has that version alone. `as` has 22 and the layer `native`, which makes it exact, and a source
// from `dis --source` adds `recovered`. isa/dialects.isa gives each quirk's answer for each version and layer.
// The dialect is part of the Target, so code asks `has(target, Quirk::spare_bits)` as it asks for a feature, and a
// cache that is keyed on the target is keyed on the dialect.
#pragma once

#include <cstdint>

#include "isa/dialects.hpp"
#include "isa/features.hpp"

namespace wavesmith::core {

/// One bit for each dialect's number.
using DialectSet = std::uint64_t;

extern const DialectSet quirk_table[processor_count][quirk_count];

struct Dialect {
  std::uint8_t number = 1 << unsigned(Layer::native);  // an index into llvm_versions, above one bit for each Layer

  [[nodiscard]] constexpr unsigned llvm_version() const { return llvm_versions[number >> layer_count]; }
  [[nodiscard]] constexpr bool is_in(DialectSet set) const { return (set >> number & 1) != 0; }

  [[nodiscard]] constexpr Dialect with(Layer layer, bool on = true) const {
    const unsigned bit = 1U << unsigned(layer);
    return {std::uint8_t(on ? number | bit : number & ~bit)};
  }
  /// Throws an Error for a version that has no dialect.
  [[nodiscard]] Dialect with_version(unsigned version) const;

  bool operator==(const Dialect&) const = default;
};

/// What the stand-ins for LLVM's tools start from.
inline constexpr Dialect stand_in_dialect{0};

}  // namespace wavesmith::core
