#include "emulator/checks/outstanding.hpp"

#include <algorithm>

namespace wavesmith::core::emulator {

void Outstanding::start() {
  for (std::vector<Unfinished>& list : lists) list.clear();
}

void Outstanding::occupy(const Unfinished& each, int change) {
  for (const Touch& touch : each.notes->touches) {
    if ((touch.roles & each.row->busy) == 0 || touch.first == sink_index) continue;
    for (unsigned number = touch.first; number < touch.end(); ++number) registers_.states[number].busy += change;
  }
}

template <typename Test>
void Outstanding::retire(Counter counter, Test is_finished) {
  std::erase_if(lists[unsigned(counter)], [&](const Unfinished& each) {
    if (!is_finished(each)) return false;
    occupy(each, -1);
    if (!each.footprint.empty()) lds_.finish(wave_, each.footprint);
    return true;
  });
}

// The hardware stalls before a counter overflows, so a full queue has lost its oldest member.
void Outstanding::count(const CountRow& row, unsigned limit) {
  issued_[unsigned(row.counter)][row.queue] += row.weight;
  const std::vector<Unfinished>& list = lists[unsigned(row.counter)];
  if (!list.empty() && (list[0].row->queue != row.queue || younger(list[0]) >= limit)) wait(row.counter, limit);
}

void Outstanding::issue(const Notes& notes, const CountRow& row, unsigned limit, LaneMask lanes, Footprint footprint) {
  count(row, limit);
  std::vector<Unfinished>& list = lists[unsigned(row.counter)];
  if (row.queue == 0) {
    const auto same = std::ranges::find(list, &notes, &Unfinished::notes);
    if (same != list.end()) return void(same->lanes |= lanes);
  }
  occupy(list.emplace_back(&notes, &row, issued_[unsigned(row.counter)][row.queue], lanes, std::move(footprint)), 1);
}

void Outstanding::wait(Counter counter, unsigned count) {
  retire(counter, [&](const Unfinished& each) { return younger(each) >= count; });
}

void Outstanding::finish_copies() {
  for (unsigned i = 0; i < counter_count; ++i)
    retire(Counter(i), [](const Unfinished& each) { return !each.footprint.empty(); });
}

}  // namespace wavesmith::core::emulator
