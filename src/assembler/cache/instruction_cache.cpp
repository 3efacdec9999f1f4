#include "assembler/cache/instruction_cache.hpp"

#include <algorithm>

#include "syntax/scan.hpp"

namespace wavesmith::core {
namespace {

using Record = InstructionCache::Record;

constexpr std::size_t longest_line = 255;

struct Dependency {
  std::int64_t value;
  SymbolId symbol;
};

Dependency dependency(const Record& record, std::size_t i) {
  return load<Dependency>(reinterpret_cast<const char*>(&record + 1) + record.length + i * sizeof(Dependency));
}

// A captured symbol may have a successor under its name.
bool has_values(const Assembler& as, const Record& record) {
  for (std::size_t i = 0; i < record.dependencies; ++i) {
    const auto [value, id] = dependency(record, i);
    const SourceSymbol& symbol = as.symbols[id];
    if (symbol.value != value || symbol.kind != SourceSymbol::Kind::constant || symbol.captured) return false;
  }
  return true;
}

std::uint32_t hash_with_values(const Assembler& as, const Record& record, std::uint32_t hash) {
  std::uint64_t state = hash;
  for (std::size_t i = 0; i < record.dependencies; ++i) {
    state = (state + std::uint64_t(as.symbols[dependency(record, i).symbol].value)) * 0x9e3779b97f4a7c15;
  }
  return std::uint32_t(state >> 32);
}

}  // namespace

// The text alone finds the latest record, which says which symbols to look at for the others.
const Record* InstructionCache::with_values(const Assembler& as, const Record& latest, std::string_view line,
                                            std::uint32_t hash) const {
  if (is_still_mnemonic(as, latest) && has_values(as, latest)) return &latest;
  const Record* record = with_text(line, hash_with_values(as, latest, hash));
  return record != nullptr && is_still_mnemonic(as, *record) && has_values(as, *record) ? record : nullptr;
}

// Also when the pool is full: starting afresh is simple, and keeps it to the lines in current use.
void InstructionCache::start() {
  index_.assign(index_size, {});
  pool_.reserve(pool_size);
  pool_.clear();
  pool_.extend(granule);
}

void InstructionCache::add(const Assembler& as, std::string_view text, std::uint32_t hash, const char* end,
                           const Instruction& instruction, RegisterEnds registers,
                           std::span<const SymbolId> constants) {
  if (text.size() > longest_line || end > end_of(text) || instruction.size > sizeof Record::bytes) return;
  if (const char* next = skip_blanks(end); next + int(*next == '\r') == end_of(text)) end = end_of(text);
  const std::size_t size = align_up(sizeof(Record) + text.size() + constants.size() * sizeof(Dependency), granule);
  if (pool_.size() + size > pool_size) start();
  const auto place = std::uint16_t(pool_.size() / granule);
  std::uint8_t* const first = pool_.extend(size);
  Record& record = *new (first) Record{.bytes = load<decltype(Record::bytes)>(instruction.bytes.data()),
                                       .registers = registers,
                                       .size = instruction.size,
                                       .length = std::uint8_t(text.size()),
                                       .consumed = std::uint8_t(end - text.data()),
                                       .hidden_mnemonics = as.hidden_mnemonics};
  std::uint8_t* out = first + sizeof record;
  std::memcpy(out, text.data(), mask_size);
  if (text.size() > mask_size) std::memcpy(out, text.data(), text.size());
  out += text.size();
  for (const SymbolId& id : constants) {
    if (std::find(constants.data(), &id, id) != &id) continue;
    store(out, Dependency{as.symbols[id].value, id});
    out += sizeof(Dependency);
    ++record.dependencies;
  }

  const auto enter = [&](std::uint32_t key) { index_[key % index_size] = {std::uint16_t(key >> 16), place}; };
  enter(hash);
  if (record.dependencies != 0) enter(hash_with_values(as, record, hash));
}

}  // namespace wavesmith::core
