// What `as`, `mc` and `cc` share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/frame/options.hpp"
#include "wavesmith/assemble.hpp"

namespace wavesmith::cli {

/// The stand-ins for LLVM's tools give every bad line its message, within reason.
inline constexpr std::uint32_t llvm_error_limit = 100'000;
inline constexpr std::uint32_t llvm_macro_depth = 20;

/// From `NAME=VALUE`.
void define_symbol(AssembleOptions& options, std::string_view definition);

/// From `OLD=NEW`.
void map_debug_prefix(AssembleOptions& options, std::string_view mapping);

/// Turns on debug information, with the current folder as its directory unless one is set.
void generate_debug_info(AssembleOptions& options);

std::vector<AssemblyInput> inputs_at(std::span<const std::string> paths);

/// The name of a file without its folder, and with another extension.
std::string with_extension(std::string_view path, std::string_view extension);

/// Shows the messages, and returns the exit status.
int show_messages(const Assembly& result);

}  // namespace wavesmith::cli
