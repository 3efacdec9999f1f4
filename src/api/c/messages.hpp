// What the C functions that take a source share.
#pragma once

#include <deque>

#include "api/c/c.hpp"

namespace wavesmith::c {

/// The result views `given`.
AssembleOptions options_from(const wavesmith_assemble_options& given);
CheckOptions check_options_from(const wavesmith_check_options& given);
AssemblyInput input_from(const void* bytes, std::size_t size, const wavesmith_assemble_options* options);
void require_size(std::size_t size, std::size_t right);

/// Owns diagnostics in the form that C reads.
class Messages {
 public:
  const wavesmith_diagnostic* const* publish(std::span<const Diagnostic> diagnostics);

 private:
  std::deque<std::string> texts_;
  std::deque<PointerList<wavesmith_diagnostic>> lists_;
};

}  // namespace wavesmith::c
