#include "emulator/memory/space.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace wavesmith::core::emulator {
namespace {

std::string bytes_text(std::uint64_t count) { return format("{} byte{}", count, count == 1 ? "" : "s"); }

}  // namespace

void AddressSpace::add(std::string name, std::span<std::uint8_t> bytes, std::uint64_t address, bool writable) {
  regions_.push_back({{bytes.data(), address, bytes.size()}, std::move(name), writable});
}

void AddressSpace::close() {
  std::ranges::stable_sort(regions_, {}, [](const Region& each) { return std::pair(each.address, each.size); });
  for (std::size_t i = 1; i < regions_.size(); ++i) {
    const Region& before = regions_[i - 1];
    if (regions_[i].address - before.address < before.size)
      throw_error("{} and {} overlap at {:#x}", before.name, regions_[i].name, regions_[i].address);
  }
}

const Region* AddressSpace::find(std::uint64_t address, std::uint64_t bytes) const {
  const auto after = std::ranges::upper_bound(regions_, address, {}, &Region::address);
  return after != regions_.begin() && after[-1].holds(address, bytes) ? &after[-1] : nullptr;
}

std::string AddressSpace::describe_miss(std::uint64_t address, std::uint64_t bytes) const {
  const auto distance = [address](const Region& region) {
    if (address < region.address) return region.address - address;
    return address - std::min(address, region.address + region.size);
  };
  const Region& nearest = *std::ranges::min_element(regions_, {}, distance);
  if (address < std::uint64_t{1} << 32) return "which a null pointer leads to";
  if (distance(nearest) >> 62 != 0) return "far from every buffer";
  return emulator::describe_miss(std::int64_t(address - nearest.address), bytes, nearest.name, nearest.size);
}

std::string describe_miss(std::int64_t offset, std::uint64_t bytes, std::string_view name, std::uint64_t size) {
  const auto start = std::uint64_t(offset);
  const std::string place = offset < 0      ? bytes_text(-start) + " before the start"
                            : start == size ? "just past the end"
                            : start > size  ? bytes_text(start - size) + " past the end"
                                            : "ending " + bytes_text(start + bytes - size) + " past the end";
  return format("{} of {}, which has {}", place, name, bytes_text(size));
}

}  // namespace wavesmith::core::emulator
