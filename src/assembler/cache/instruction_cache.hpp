// Remembers what lines assembled to. Compilers and unrolled loops write the same instruction again and again, and
// comparing a line's text costs far less than parsing it. A line that names constants is remembered with their values.
//
// Lines of up to 64 characters are hashed and compared without a branch on their length, which no processor
// could predict.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "assembler/state.hpp"
#include "base/leading_mask.hpp"

namespace wavesmith::core {

/// `text` is part of a source, so it has padding.
[[gnu::always_inline]] inline std::uint32_t hash_line(std::string_view text) {
  const char* first = text.data();
  const std::uint8_t* mask = leading_mask(std::min(text.size(), mask_size));
  using Lanes = std::uint16_t __attribute__((vector_size(16)));
  const auto part = [&](std::size_t at) { return load<Lanes>(first + at) & load<Lanes>(mask + at); };
  const auto sum =
      std::bit_cast<std::array<std::uint64_t, 2>>(part(0) + part(16) * 0x9e37 + part(32) * 0x85eb + part(48) * 0x27d5);
  const std::uint64_t rest = text.size() > mask_size ? hash_name(text.substr(mask_size)) : 0;
  return std::uint32_t(mix_words(sum[0] + rest, sum[1]));
}

class InstructionCache {
 public:
  /// Followed by its text, and then by its Dependencies.
  struct Record {
    std::array<std::uint8_t, 16> bytes{};
    RegisterEnds registers;
    std::uint8_t size = 0;
    std::uint8_t length = 0;
    std::uint8_t consumed = 0;  // how far the parser read
    std::uint8_t dependencies = 0;
    std::uint32_t hidden_mnemonics = 0;
  };

  /// Records are for one target in one dialect, so it forgets them when a source changes either.
  [[nodiscard]] bool is_ready_for(const Target& target) {
    if (index_.empty()) return false;
    if (target != target_) [[unlikely]] {
      target_ = target;
      start();
    }
    return true;
  }

  /// A short source would not repay the memory, so the cache starts after some lines.
  void count_line() {
    if (++lines_ == lines_before_use) start();
  }

  /// The cache holds no comments.
  [[nodiscard, gnu::always_inline]] const Record* find(const Assembler& as, std::string_view line,
                                                       std::uint32_t hash) const {
    const Record* record = with_text(line, hash);
    if (record == nullptr || (record->dependencies == 0 && is_still_mnemonic(as, *record))) return record;
    return with_values(as, *record, line, hash);
  }

  /// `end` is where the parser stopped, and `constants` are the symbols that the line names.
  void add(const Assembler& as, std::string_view text, std::uint32_t hash, const char* end,
           const Instruction& instruction, RegisterEnds registers, std::span<const SymbolId> constants);

 private:
  struct Entry {
    std::uint16_t tag = 0;    // more bits of the hash
    std::uint16_t place = 0;  // in units of `granule`; 0 for none
  };

  static constexpr std::size_t lines_before_use = 1000;
  static constexpr std::size_t granule = 16;
  static constexpr std::size_t pool_size = granule << 16;
  static constexpr std::size_t index_size = 1 << 15;

  [[nodiscard, gnu::always_inline]] const Record* with_text(std::string_view line, std::uint32_t hash) const {
    const Entry entry = index_[hash % index_size];
    if (entry.place == 0 || entry.tag != hash >> 16) return nullptr;
    const auto* record = reinterpret_cast<const Record*>(pool_.data() + entry.place * granule);
    const auto* text = reinterpret_cast<const char*>(record + 1);
    const std::uint8_t* mask = leading_mask(std::min(line.size(), mask_size));
    const auto part = [&](std::size_t at) {
      return (load<SixteenBytes>(text + at) ^ load<SixteenBytes>(line.data() + at)) & load<SixteenBytes>(mask + at);
    };
    const auto difference = std::bit_cast<std::array<std::uint64_t, 2>>(part(0) | part(16) | part(32) | part(48));
    if ((difference[0] | difference[1] | (record->length ^ line.size())) != 0) return nullptr;
    return line.size() <= mask_size || same_name({text + mask_size, line.size() - mask_size}, line.substr(mask_size))
               ? record
               : nullptr;
  }

  static bool is_still_mnemonic(const Assembler& as, const Record& record) {
    return record.hidden_mnemonics == as.hidden_mnemonics;
  }

  [[nodiscard]] const Record* with_values(const Assembler& as, const Record& latest, std::string_view line,
                                          std::uint32_t hash) const;
  void start();

  Target target_;
  std::vector<Entry> index_;
  ByteBuffer pool_;
  std::size_t lines_ = 0;
};

}  // namespace wavesmith::core
