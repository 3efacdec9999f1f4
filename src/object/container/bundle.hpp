// Clang's offload bundles.
#pragma once

#include <string_view>

namespace wavesmith::core {

inline constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__", compressed_bundle_magic = "CCOB";

}  // namespace wavesmith::core
