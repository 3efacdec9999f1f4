// What the fuzzers share. Each defines `fuzz`, and any exception but wavesmith::Error is a finding.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

#include "wavesmith/limits.hpp"
#include "wavesmith/target.hpp"

namespace wavesmith::fuzzing {

using Input = std::span<const std::uint8_t>;

void fuzz(Input input);

/// Small, so that an input which reaches one is still quick.
inline constexpr Limits limits = {
    .include_depth = 4,
    .macro_depth = 20,
    .expression_depth = 100,
    .expanded_statements = 2'000,
    .expanded_bytes = 1 << 18,
    .line_length = 1 << 16,
    .section_size = 1 << 16,
    .metadata_aliases = 10'000,
    .decompressed_size = 1 << 20,
    .errors = 8,
};

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

/// Choices come from the end, so that what is left starts like an ordinary file.
inline unsigned take_choice(Input& input) {
  if (input.empty()) return 0;
  const unsigned choice = input.back();
  input = input.first(input.size() - 1);
  return choice;
}

inline Target take_processor(Input& input) {
  static const std::vector<Target> all = processors();
  return all[take_choice(input) % all.size()];
}

inline std::string_view as_text(Input input) { return {reinterpret_cast<const char*>(input.data()), input.size()}; }

inline void require_harmless(std::string_view text) {
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 0x7f; };
  require(std::ranges::none_of(text, is_control), "text has no control characters");
}

/// Bad input may be refused. The next thing is still worth a try.
template <typename Action>
void attempt(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    require(*error.what() != 0, "an error has a message");
  }
}

}  // namespace wavesmith::fuzzing
