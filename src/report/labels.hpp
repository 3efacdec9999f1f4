// The words and colours that the pictures share.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/demangle.hpp"
#include "base/printable.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith::core::labels {

// SVG and DOT both take XML's entities.
inline std::string escaped(const std::string& text) {
  std::string result;
  for (const char byte : printable(text)) {
    const bool special = std::string_view("<>&\"'\\").find(byte) != std::string_view::npos;
    special ? void(result += format("&#{};", int(byte))) : void(result += byte);
  }
  return result;
}

inline std::string title_of(const KernelAnalysis& kernel) {
  constexpr std::size_t longest = 100;
  const std::string name = demangle(kernel.name);
  return escaped(name.size() > longest ? name.substr(0, longest) + "..." : name);
}

inline std::string place_of(const AnalyzedInstruction& instruction) {
  return instruction.line != 0 ? format("line {}", instruction.line) : format("{:#x}", instruction.address);
}

struct Series {
  std::string_view name, colour;
  unsigned RegisterCount::* file;
};
inline constexpr std::array<Series, 3> all_series{{{"VGPRs", "#1f6fb4", &RegisterCount::vgprs},
                                                   {"AGPRs", "#d9730d", &RegisterCount::agprs},
                                                   {"SGPRs", "#2e8b57", &RegisterCount::sgprs}}};

}  // namespace wavesmith::core::labels
