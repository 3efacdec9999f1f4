// Options that also say which face assembles: the native one, or LLVM's.
#pragma once

#include "api/cpp/assemble.hpp"

namespace wavesmith {

struct FaceOptions : AssembleOptions {
  LlvmOptions llvm;
};

inline Assembly assemble_with(std::string_view source, const FaceOptions& options) {
  return assemble(source, options, options.llvm);
}

}  // namespace wavesmith
