// Adding the missing waits and wait states to a source.
//
//   const wavesmith::FixedSource fixed = wavesmith::fix({"gemm.s"});
//   for (const auto& diagnostic : fixed.diagnostics) std::cerr << wavesmith::render(diagnostic);
//   if (fixed.ok) std::cout << fixed.source;
//
// AssembleOptions::insert_waits puts them into the code instead, and leaves the source as it is.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wavesmith/assemble.hpp"

#pragma GCC visibility push(default)
namespace wavesmith {

struct FixOptions {
  AssembleOptions input;                   ///< How to read the source.
  std::vector<std::string> allowed_rules;  ///< Neither to be mended nor reported.
};

struct Insertion {
  std::uint32_t line = 0;  ///< Of the input. It goes before this line's statement.
  std::string text;        ///< Instructions, one on each line.
};

struct FixedSource {
  bool ok = false;  ///< No diagnostic is an error. Otherwise there is no source.
  std::string source;
  std::vector<Insertion> insertions;
  std::vector<Diagnostic> diagnostics;  ///< The assembler's, and the findings that are left. Lines are the input's.
  std::vector<std::string> files;       ///< Those that the source included.
};

/// Faults in the source come back as diagnostics. Bad options and an unreadable input throw an Error.
FixedSource fix(const AssemblyInput& input, const FixOptions& options = {});

}  // namespace wavesmith
#pragma GCC visibility pop
