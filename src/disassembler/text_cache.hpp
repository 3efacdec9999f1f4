// What the same bytes came to last time. Compiled code repeats itself: seven instructions in eight have been seen
// shortly before, and copying their text is many times cheaper than decoding and printing them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "codec/instruction.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

/// It belongs to one thread, and to one way of printing. A hit gives exactly what decoding would have led to.
class TextCache {
 public:
  static constexpr std::size_t longest_text = 127;

  struct Entry {
    std::uint64_t first_words;
    std::uint32_t third_word;
    std::uint8_t size;  // 0 if it is empty
    std::uint8_t length : 7;
    bool is_branch : 1;
    std::uint16_t place;  // of its text, in units of `granule`
  };

  /// A copy of what looking up needs, which a loop can keep in registers. It is good until the next `start`.
  struct Reader {
    const Entry* entries = nullptr;
    const char* texts = nullptr;
    unsigned shift = 64;

    [[nodiscard]] std::size_t index_of(std::uint64_t words) const { return words * 0x9e3779b97f4a7c15 >> shift; }

    /// For the instruction at the start of some code; null if it is not known.
    [[nodiscard]] const Entry* find(Bytes code) const {
      if (code.size() < max_instruction_size) [[unlikely]]
        return nullptr;
      const auto words = load<std::uint64_t>(code.data());
      const Entry* single = &entries[index_of(std::uint32_t(words))];
      if (single->first_words == std::uint32_t(words) && single->size == 4) return single;
      const Entry* longer = &entries[index_of(words)];
      const bool has_tail =
          longer->size == 8 || (longer->size == 12 && longer->third_word == load<std::uint32_t>(&code[8]));
      return longer->first_words == words && has_tail ? longer : nullptr;
    }

    /// Writes up to `longest_text` + 1 bytes.
    char* put_text(char* out, const Entry& entry) const {
      return copy_text(out, texts + entry.place * granule, entry.length);
    }
  };

  /// Forgets everything if the target is another one.
  void start(const Target& target, std::size_t code_size);
  [[nodiscard]] Reader reader() const { return {entries_.get(), texts_.get(), 64 - index_bits_}; }

  /// `code` is what the instruction was decoded from. Not every instruction can be remembered: one that writes
  /// the mode may change how the next is printed.
  void remember(Bytes code, const Instruction& instruction, std::string_view text);

  static bool has_room_for(std::size_t size, std::size_t length) { return size <= 12 && length <= longest_text; }

  /// The same for an instruction that `decode_quickly` gave, if there is room for it. A branch has one word.
  /// It reads up to `longest_text` + 1 bytes.
  [[gnu::always_inline]] void enter(const Instruction& instruction, const char* text, std::size_t length,
                                    std::optional<std::int32_t> distance) {
    if (used_ >= room_) [[unlikely]]
      clear();
    const std::size_t place = std::exchange(used_, used_ + (length + granule - 1) / granule);
    enter_size(instruction, distance, length, place);
    copy_text(&texts_[place * granule], text, length);
  }

  /// Without a text, for a cache that serves a scan.
  [[gnu::always_inline]] void enter_size(const Instruction& instruction, std::optional<std::int32_t> distance,
                                         std::size_t length = 0, std::size_t place = 0) {
    const auto words = load<std::uint64_t>(instruction.bytes.data());
    entries_[reader().index_of(words)] = {words,
                                          distance ? *distance : load<std::uint32_t>(&instruction.bytes[8]),
                                          instruction.size,
                                          std::uint8_t(length),
                                          distance.has_value(),
                                          std::uint16_t(place)};
  }

  /// A branch has one word, and its third holds the distance from its start to its target.
  static std::int32_t distance_of(const Entry& entry) { return std::int32_t(entry.third_word); }

 private:
  static constexpr std::size_t granule = 8;

  static char* copy_text(char* out, const char* text, std::size_t length) {
    constexpr std::size_t half = (longest_text + 1) / 2;
    std::memcpy(out, text, half);
    if (length > half) [[unlikely]]
      std::memcpy(out + half, text + half, half);
    return out + length;
  }

  void clear();

  Target target_;
  unsigned index_bits_ = 0;
  std::unique_ptr<Entry[]> entries_;
  std::unique_ptr<char[]> texts_;
  std::size_t used_ = 0, room_ = 0;  // in units of `granule`
};

}  // namespace wavesmith::core
