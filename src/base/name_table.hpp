// A hash table from names to numbers. The names stay with their owner, so a slot is eight bytes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace wavesmith::core {

inline std::uint64_t mix_words(std::uint64_t a, std::uint64_t b) {
  const __uint128_t product = __uint128_t(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xc2b2ae3d27d4eb4f);
  return std::uint64_t(product) ^ std::uint64_t(product >> 64);
}

[[gnu::always_inline]] inline std::uint32_t hash_name(std::string_view name) {
  const char* at = name.data();
  const char* end = at + name.size();
  std::uint64_t state = name.size() << 40;
  if (name.size() >= 8) {
    for (; end - at > 16; at += 16) state = mix_words(load<std::uint64_t>(at) ^ state, load<std::uint64_t>(at + 8));
    return std::uint32_t(mix_words(load<std::uint64_t>(std::min(at, end - 8)) ^ state, load<std::uint64_t>(end - 8)));
  }
  if (name.size() >= 4) return std::uint32_t(mix_words(load<std::uint32_t>(at) ^ state, load<std::uint32_t>(end - 4)));
  if (name.empty()) return 0;
  return std::uint32_t(
      mix_words(std::uint8_t(at[0]) << 8 | std::uint8_t(at[name.size() / 2]), std::uint8_t(end[-1]) ^ state));
}

/// Most names are short, and a call of memcmp would cost more than comparing them.
[[gnu::always_inline]] inline bool same_name(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  const auto same_ends = [&](auto word) {
    using Word = decltype(word);
    return load<Word>(a.data()) == load<Word>(b.data()) &&
           load<Word>(a.data() + size - sizeof word) == load<Word>(b.data() + size - sizeof word);
  };
  if (size > 16) return a == b;
  if (size >= 8) return same_ends(std::uint64_t{});
  if (size >= 4) return same_ends(std::uint32_t{});
  return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

/// `name_of` gives the name that a number stands for. The number 0 means none.
class NameIndex {
 public:
  explicit NameIndex(std::size_t power_of_two = 64) : slots_(power_of_two), mask_(power_of_two - 1) {}

  [[nodiscard]] bool empty() const { return count_ == 0; }

  template <typename NameOf>
  [[nodiscard]] std::uint32_t find(std::string_view name, NameOf name_of) const {
    return slots_[probe(name, hash_name(name), name_of)].number;
  }

  /// For a name that is about to be looked up, if there is other work to do first. GCC would drop a call of this.
  [[gnu::always_inline]] void prefetch(std::string_view name) const {
    constexpr std::size_t always_in_cache = 1 << 12;
    if (count_ > always_in_cache) __builtin_prefetch(&slots_[hash_name(name) & mask_]);
  }

  /// The name's number. If that is 0, the caller must set it before using the table again.
  template <typename NameOf>
  std::uint32_t& entry(std::string_view name, NameOf name_of) {
    if (count_ * 3 > mask_ * 2) [[unlikely]]
      grow();
    const std::uint32_t hash = hash_name(name);
    Slot& slot = slots_[probe(name, hash, name_of)];
    count_ += slot.number == 0 ? 1 : 0;
    slot.hash = hash;
    return slot.number;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = 0;
  };

  template <typename NameOf>
  [[nodiscard, gnu::always_inline]] std::size_t probe(std::string_view name, std::uint32_t hash, NameOf name_of) const {
    for (std::size_t i = hash & mask_;; i = (i + 1) & mask_) {
      const Slot slot = slots_[i];
      if (slot.number == 0 || (slot.hash == hash && same_name(name_of(slot.number), name))) return i;
    }
  }

  [[gnu::noinline]] void grow() {
    std::vector<Slot> old(slots_.size() * 4);
    old.swap(slots_);
    mask_ = slots_.size() - 1;
    for (const Slot slot : old) {
      if (slot.number == 0) continue;
      std::size_t i = slot.hash & mask_;
      while (slots_[i].number != 0) i = (i + 1) & mask_;
      slots_[i] = slot;
    }
  }

  std::vector<Slot> slots_;
  std::size_t mask_;
  std::size_t count_ = 0;
};

}  // namespace wavesmith::core
