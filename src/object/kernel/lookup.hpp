// Finds kernels by the names that people give them: `scale` for `_Z5scaleIfEvPT_`.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "object/kernel/kernels.hpp"

namespace wavesmith::core {

/// The kernels that a name means. A symbol's exact name wins over demangled ones.
std::vector<KernelSymbol> match_kernels(std::span<const KernelSymbol> kernels, std::string_view name);

/// Throws, saying what there is, unless the name means exactly one.
KernelSymbol only_kernel(std::span<const KernelSymbol> all, std::string_view name, std::string_view object_name);

}  // namespace wavesmith::core
