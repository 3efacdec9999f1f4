// What `check`, `fix`, `analyze` and `run` share.
#pragma once

#include "cli/frame/options.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith::cli {

inline constexpr Option kernel_option{"--kernel", "NAME",
                                      "Only the kernel or function with this symbol or demangled name"};
inline constexpr Option include_option{"-I", "DIR", "Look for included files here too"};
inline constexpr Option defsym_option{"--defsym -D", "NAME=VALUE", "Define a symbol"};
inline constexpr Option altmacro_option{"--old-altmacro", "", "Read .altmacro as older LLVM did"};

/// From those options and the target's.
AssembleOptions source_options(const Arguments& arguments, std::uint32_t most_errors);
CheckOptions examining_options(const Arguments& arguments, std::uint32_t most_errors);

/// From `--allow`.
std::vector<std::string> allowed_rules(const Arguments& arguments);

}  // namespace wavesmith::cli
