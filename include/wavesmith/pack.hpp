// Code objects into an offload bundle, or back into the container that they came from.
//
//   const auto patched = wavesmith::Binary::open("patched.hsaco").select();
//   const std::vector<std::uint8_t> library = wavesmith::pack({patched}, {.into =
//   wavesmith::Binary::open("libfoo.so")});
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "wavesmith/binary.hpp"

#pragma GCC visibility push(default)
namespace wavesmith {

struct PackOptions {
  /// Compresses the new bundle, or with `into` the bundles that change.
  bool compress = false;
  /// The result is a copy of this, in which each object takes the place of the one that has its target and kernels.
  std::optional<Binary> into;
};

/// Throws an Error, listing the candidates, for an object that matches nothing in the container, or several things.
std::vector<std::uint8_t> pack(const std::vector<CodeObject>& objects, const PackOptions& options = {});

/// The same in pieces, so that a large library is never in memory. A refusal comes before the first piece.
void pack(const std::vector<CodeObject>& objects, const PackOptions& options,
          const std::function<void(std::span<const std::uint8_t>)>& write);

}  // namespace wavesmith
#pragma GCC visibility pop
