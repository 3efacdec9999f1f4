// Remembers what lines assembled to. Compilers and unrolled loops write the same instruction again and again, and
// comparing a line's text costs far less than parsing it. A line that names constants is remembered with their values.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "assembler/state.hpp"

namespace wavesmith::core {

class InstructionCache {
 public:
  /// Followed by its Dependencies, and then by its text.
  struct Record {
    Instruction instruction;
    RegisterEnds registers;
    std::uint8_t length = 0;
    std::uint8_t consumed = 0;  // how far the parser read
    std::uint8_t dependencies = 0;
    bool wave32 = false;
  };

  static constexpr std::size_t longest_line = 255;

  /// A short source would not repay the memory.
  bool is_ready() { return !index_.empty() || (++lines_ == lines_before_use && start()); }

  [[nodiscard]] const Record* find(const Assembler& as, std::string_view line, std::uint32_t hash) const {
    const Record* record = with_text(line, hash);
    if (record == nullptr || holds(as, *record)) return record;
    record = with_text(line, hash_with_values(as, *record, hash));
    return record != nullptr && holds(as, *record) ? record : nullptr;
  }

  /// `constants` are the symbols that the line names.
  void add(const Assembler& as, std::string_view line, std::uint32_t hash, Record record,
           std::span<const SymbolId> constants);

 private:
  struct Dependency {
    std::int64_t value;
    SymbolId symbol;
  };
  struct Entry {
    std::uint16_t tag = 0;    // more bits of the hash
    std::uint16_t place = 0;  // in units of `granule`; 0 for none
  };

  static constexpr std::size_t lines_before_use = 1000;
  static constexpr std::size_t granule = 16;
  static constexpr std::size_t pool_size = granule << 16;
  static constexpr std::size_t index_size = 1 << 16;

  static Dependency dependency(const Record& record, std::size_t i) {
    return load<Dependency>(reinterpret_cast<const char*>(&record + 1) + i * sizeof(Dependency));
  }

  [[nodiscard]] const Record* with_text(std::string_view line, std::uint32_t hash) const {
    const Entry entry = index_[hash % index_size];
    if (entry.place == 0 || entry.tag != hash / index_size) return nullptr;
    const auto* record = reinterpret_cast<const Record*>(pool_.data() + entry.place * granule);
    const char* text = reinterpret_cast<const char*>(record + 1) + record->dependencies * sizeof(Dependency);
    return same_name({text, record->length}, line) ? record : nullptr;
  }

  // A captured symbol may have a successor under its name.
  static bool holds(const Assembler& as, const Record& record) {
    for (std::size_t i = 0; i < record.dependencies; ++i) {
      const auto [value, id] = dependency(record, i);
      const SourceSymbol& symbol = as.symbols[id];
      if (symbol.value != value || symbol.kind != SourceSymbol::Kind::constant || symbol.captured) return false;
    }
    return record.wave32 == as.target.wave32;
  }

  static std::uint32_t hash_with_values(const Assembler& as, const Record& record, std::uint32_t hash) {
    std::uint64_t state = hash;
    for (std::size_t i = 0; i < record.dependencies; ++i) {
      state = (state + std::uint64_t(as.symbols[dependency(record, i).symbol].value)) * 0x9e3779b97f4a7c15;
    }
    return std::uint32_t(state >> 32);
  }

  bool start();

  std::vector<Entry> index_;
  ByteBuffer pool_;
  std::size_t used_ = 0;
  std::size_t lines_ = 0;
};

}  // namespace wavesmith::core
