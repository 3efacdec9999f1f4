#include "object/string_table.hpp"

#include <algorithm>
#include <cstring>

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

// Sorts by eight bytes at a time, going further only within runs that tie.
void sort_by_ends(std::span<Entry> entries, std::span<const std::string_view> strings) {
  struct Run {
    std::span<Entry> entries;
    std::size_t skipped;
  };
  for (std::vector<Run> pending{{entries, 0}}; !pending.empty();) {
    const auto [run, skipped] = pending.back();
    pending.pop_back();
    for (Entry& entry : run) entry.key = key_of(strings[entry.index], skipped);
    const auto descending = [](const Entry& a, const Entry& b) { return a.key > b.key; };
    if (!std::is_sorted(run.begin(), run.end(), descending)) std::sort(run.begin(), run.end(), descending);
    for (std::size_t first = 0, end = 0; first < run.size(); first = end) {
      while (end < run.size() && run[end].key == run[first].key) ++end;
      if (end - first > 1 && (run[first].key & 0xff) != 0)
        pending.push_back({run.subspan(first, end - first), skipped + 8});
    }
  }
}

}  // namespace

StringTable make_string_table(std::span<const std::string_view> strings) {
  std::vector<Entry> entries;
  entries.reserve(strings.size());
  std::size_t most = 1;
  for (std::uint32_t i = 0; i < strings.size(); ++i) {
    if (!strings[i].empty()) entries.push_back({0, i});
    most += strings[i].size() + 1;
  }
  if (most > UINT32_MAX) throw_error("the names of the symbols and sections take more than ELF's limit of 4 GiB");
  sort_by_ends(entries, strings);

  StringTable table{std::string(1, '\0'), std::vector<std::uint32_t>(strings.size())};
  table.bytes.reserve(most);
  std::string_view previous;
  for (const Entry& entry : entries) {
    const std::string_view text = strings[entry.index];
    if (!previous.ends_with(text)) table.bytes.append(previous = text).push_back('\0');
    table.offsets[entry.index] = std::uint32_t(table.bytes.size() - 1 - text.size());
  }
  return table;
}

}  // namespace wavesmith::core
