// What `as`, `mc` and `cc` share.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/options.hpp"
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

/// Calls `produce` with options that write to `path`. The file appears only if the result is ok.
Assembly write_output(const std::string& path, AssembleOptions options,
                      const std::function<Assembly(const AssembleOptions&)>& produce);
Assembly assemble_to(const std::string& path, std::span<const AssemblyInput> inputs, const AssembleOptions& options);

/// Shows the messages, and returns the exit status.
int show_messages(const Assembly& result);

/// In Make's syntax, which Ninja reads too. With `phony`, each included file gets an empty rule.
void write_depfile(const std::string& path, std::string_view target, const Assembly& result, bool phony = false);
std::string escaped_for_make(std::string_view path);

}  // namespace wavesmith::cli
