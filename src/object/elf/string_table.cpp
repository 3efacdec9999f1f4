#include "object/elf/string_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/bytes.hpp"
#include "base/format.hpp"

namespace wavesmith::core {
namespace {

struct Entry {
  std::uint64_t key;
  std::uint32_t index;
};

// The eight bytes before the last `skipped`. As a little-endian number, they compare as the reversed string does.
std::uint64_t key_of(std::string_view text, std::size_t skipped) {
  if (text.size() >= skipped + 8) return load<std::uint64_t>(text.data() + text.size() - skipped - 8);
  std::uint64_t key = 0;
  for (std::size_t i = 0; i + skipped < text.size(); ++i) key = key >> 8 | std::uint64_t(std::uint8_t(text[i])) << 56;
  return key;
}

bool is_exhausted(const Entry& entry) { return (entry.key & 0xff) == 0; }

// A radix sort from the strings' ends, which passes over the bytes that a whole run shares. Compilers give each
// function ten symbols with long common suffixes, and comparing those would cost as much as assembling the code.
class Sorter {
 public:
  Sorter(std::span<Entry> entries, std::span<const std::string_view> strings)
      : strings_(strings), spare_(entries.size()) {
    for (pending_.push_back({entries, 0}); !pending_.empty();) {
      const Run run = pending_.back();
      pending_.pop_back();
      if (run.entries.size() <= small_run) {
        sort_small(run);
      } else {
        split(run);
      }
    }
  }

 private:
  static constexpr std::size_t small_run = 24;

  struct Run {
    std::span<Entry> entries;
    std::size_t skipped;
  };

  // For a run whose keys are all equal.
  void go_deeper(Run run) {
    if (run.entries.size() < 2 || is_exhausted(run.entries[0])) return;
    run.skipped += 8;
    for (Entry& entry : run.entries) entry.key = key_of(strings_[entry.index], run.skipped);
    pending_.push_back(run);
  }

  void sort_small(const Run& run) {
    const std::span<Entry> entries = run.entries;
    std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.key > b.key; });
    for (std::size_t first = 0, end = 0; first < entries.size(); first = end) {
      while (end < entries.size() && entries[end].key == entries[first].key) ++end;
      go_deeper({entries.subspan(first, end - first), run.skipped});
    }
  }

  void split(const Run& run) {
    std::uint64_t differing = 0;
    for (const Entry& entry : run.entries) differing |= entry.key ^ run.entries[0].key;
    if (differing == 0) return go_deeper(run);
    const unsigned shift = (63U - std::countl_zero(differing)) & ~7U;
    const auto digit = [&](const Entry& entry) { return std::uint8_t(~entry.key >> shift); };

    std::array<std::uint32_t, 256> places{};
    for (const Entry& entry : run.entries) ++places[digit(entry)];
    std::uint32_t start = 0;
    for (std::uint32_t& place : places) {
      if (place > 1) pending_.push_back({run.entries.subspan(start, place), run.skipped});
      start += std::exchange(place, start);
    }
    for (const Entry& entry : run.entries) spare_[places[digit(entry)]++] = entry;
    std::copy_n(spare_.begin(), run.entries.size(), run.entries.begin());
  }

  std::span<const std::string_view> strings_;
  std::vector<Entry> spare_;
  std::vector<Run> pending_;
};

}  // namespace

StringTable make_string_table(std::span<const std::string_view> strings) {
  std::vector<Entry> entries;
  entries.reserve(strings.size());
  for (std::uint32_t i = 0; i < strings.size(); ++i) {
    if (i + 16 < strings.size()) __builtin_prefetch(strings[i + 16].data() + strings[i + 16].size());
    if (!strings[i].empty()) entries.push_back({key_of(strings[i], 0), i});
  }
  const Sorter sorter(entries, strings);

  StringTable table{.offsets = std::vector<std::uint32_t>(strings.size())};
  table.stored.reserve(entries.size());
  std::string_view previous;
  for (const Entry& entry : entries) {
    // In this order, the names lie all over memory.
    if (constexpr std::ptrdiff_t ahead = 8; entries.data() + entries.size() - &entry > 2 * ahead) {
      __builtin_prefetch(&strings[(&entry)[2 * ahead].index]);
      __builtin_prefetch(&table.offsets[(&entry)[ahead].index], 1);
    }
    const std::string_view text = strings[entry.index];
    // The sort reaches the start of any string that ends its neighbour.
    if (!is_exhausted(entry) || !previous.ends_with(text)) {
      previous = text;
      table.stored.push_back(entry.index);
      table.size += text.size() + 1;
    }
    table.offsets[entry.index] = std::uint32_t(table.size - 1 - text.size());
  }
  if (table.size > UINT32_MAX) throw_error("the names of the symbols and sections take more than ELF's limit of 4 GiB");
  return table;
}

}  // namespace wavesmith::core
