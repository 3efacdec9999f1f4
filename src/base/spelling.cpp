#include "base/spelling.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace wavesmith::core {
namespace {

char lower(char byte) { return byte >= 'A' && byte <= 'Z' ? char(byte + 32) : byte; }

// Whether so many insertions, deletions, changes and swaps of neighbours turn one into the other.
bool within_edits(std::string_view a, std::string_view b, std::size_t edits) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > edits) return false;
  const auto same = [](char x, char y) { return lower(x) == lower(y); };
  const std::size_t common = std::ranges::mismatch(a, b, same).in1 - a.begin();
  a.remove_prefix(common);
  b.remove_prefix(common);
  if (a.empty() || b.empty()) return true;
  if (edits-- == 0) return false;
  const bool swapped = a.size() > 1 && b.size() > 1 && same(a[0], b[1]) && same(a[1], b[0]);
  return within_edits(a.substr(1), b.substr(1), edits) || within_edits(a.substr(1), b, edits) ||
         within_edits(a, b.substr(1), edits) || (swapped && within_edits(a.substr(2), b.substr(2), edits));
}

}  // namespace

std::string_view closest_spelling(std::string_view word, std::span<const std::string_view> candidates) {
  for (std::size_t edits = 0; edits <= std::min<std::size_t>(3, (word.size() + 1) / 3); ++edits) {
    for (const std::string_view candidate : candidates) {
      if (within_edits(word, candidate, edits)) return candidate;
    }
  }
  return {};
}

std::string suggestion(std::string_view word, std::span<const std::string_view> candidates) {
  const std::string_view best = closest_spelling(word, candidates);
  return best.empty() || best == word ? "" : format("; did you mean '{}'?", best);
}

std::string list_candidates(std::span<const std::string> names) {
  constexpr std::size_t most = 20;
  std::string text;
  for (const std::string& name : names.first(std::min(names.size(), most))) text += "\n  " + name;
  return names.size() > most ? format("{}\n  and {} more", text, names.size() - most) : text;
}

}  // namespace wavesmith::core
