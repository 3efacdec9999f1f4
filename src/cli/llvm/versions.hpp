// Which LLVM a stand-in follows, and how it says so. Builds look for LLVM's words and number in the text of --version,
// so Wavesmith stands where a vendor's name would: "Wavesmith clang version 22.1.8 (wavesmith 1.2.3)".
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/frame/options.hpp"

namespace wavesmith::cli {

inline constexpr std::string_view default_llvm_release = "22.1.8";

/// The arguments after `words[0]`, which is the name that a command was called by. A stand-in also gets the
/// --llvm-version that WAVESMITH_LLVM_VERSION, or else a name such as llvm-mc-24, asks for. Its own flags come later,
/// and so have the last word.
std::vector<std::string> with_llvm_version(const Command& command, std::span<const std::string> words);

/// For a command that takes --llvm-version.
std::string llvm_release(const Arguments& arguments);

/// The first line, in which `product` is what precedes the number.
std::string vendor_line(std::string_view product, std::string_view release = default_llvm_release);

/// For llvm-mc and llvm-objdump.
std::string llvm_version_text(const Arguments& arguments);

}  // namespace wavesmith::cli
