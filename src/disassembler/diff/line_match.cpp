#include "disassembler/diff/line_match.hpp"

#include <algorithm>

namespace wavesmith::core {
namespace {

using Index = std::ptrdiff_t;

constexpr Index most_edits = 512;  // in one search, which then stops at the furthest point that it has reached

struct Point {
  Index x = 0, y = 0;
};

// The greedy search, with the furthest point of each diagonal kept for each count of edits to trace the path back.
class Search {
 public:
  Search(std::span<const std::uint32_t> before, std::span<const std::uint32_t> after,
         std::vector<std::uint32_t>& partners)
      : before_(before), after_(after), partners_(partners) {}

  /// Matches onwards from a point, and returns the point that it got to.
  Point advance(Point start) {
    start_ = start;
    const Point size{Index(before_.size()) - start.x, Index(after_.size()) - start.y};
    furthest_.clear();
    for (Index edits = 0;; ++edits) {
      Index best = 0, best_sum = -1;
      for (Index k = -edits; k <= edits; k += 2) {
        Index x = edits == 0 ? 0 : entry(edits, k);
        while (x < size.x && x - k < size.y && before_[start.x + x] == after_[start.y + x - k]) ++x;
        furthest_.push_back(x);
        if (x > size.x || x - k > size.y || 2 * x - k <= best_sum) continue;
        best = k;
        best_sum = 2 * x - k;
      }
      if (best_sum == size.x + size.y || edits == most_edits) return trace(edits, best);
    }
  }

 private:
  [[nodiscard]] Index reached(Index edits, Index k) const {
    return furthest_[edits * (edits + 1) / 2 + (k + edits) / 2];
  }

  [[nodiscard]] bool inserts(Index edits, Index k) const {
    return k == -edits || (k != edits && reached(edits - 1, k - 1) < reached(edits - 1, k + 1));
  }

  [[nodiscard]] Index entry(Index edits, Index k) const {
    return inserts(edits, k) ? reached(edits - 1, k + 1) : reached(edits - 1, k - 1) + 1;
  }

  Point trace(Index edits, Index k) {
    const Point end{start_.x + reached(edits, k), start_.y + reached(edits, k) - k};
    for (; edits >= 0; --edits) {
      for (Index x = edits == 0 ? 0 : entry(edits, k); x < reached(edits, k); ++x)
        partners_[start_.x + x] = start_.y + x - k;
      if (edits > 0) k += inserts(edits, k) ? 1 : -1;
    }
    return end;
  }

  std::span<const std::uint32_t> before_, after_;
  std::vector<std::uint32_t>& partners_;
  Point start_;
  std::vector<Index> furthest_;
};

}  // namespace

std::vector<std::uint32_t> match_lines(std::span<const std::uint32_t> before, std::span<const std::uint32_t> after) {
  std::vector<std::uint32_t> partners(before.size(), unmatched);
  while (!before.empty() && !after.empty() && before.back() == after.back()) {
    before = before.first(before.size() - 1);
    after = after.first(after.size() - 1);
    partners[before.size()] = std::uint32_t(after.size());
  }
  Search search(before, after, partners);
  for (Point at; at.x < Index(before.size()) && at.y < Index(after.size());) at = search.advance(at);
  return partners;
}

}  // namespace wavesmith::core
