#include "assembler/instruction_cache.hpp"

#include <algorithm>

namespace wavesmith::core {

// Also when the pool is full: starting afresh is simple, and keeps it to the lines in current use.
bool InstructionCache::start() {
  index_.assign(index_size, {});
  if (pool_.empty()) pool_.extend(pool_size);
  used_ = granule;
  return true;
}

void InstructionCache::add(const Assembler& as, std::string_view line, std::uint32_t hash, Record record,
                           std::span<const SymbolId> constants) {
  if (used_ + sizeof record + constants.size() * sizeof(Dependency) + line.size() > pool_size) start();
  std::uint8_t* const first = pool_.data() + used_;
  std::uint8_t* out = first + sizeof record;
  for (const SymbolId& id : constants) {
    if (std::find(constants.data(), &id, id) != &id) continue;
    store(out, Dependency{as.symbols[id].value, id});
    out += sizeof(Dependency);
    ++record.dependencies;
  }
  std::memcpy(out, line.data(), line.size());
  record.length = std::uint8_t(line.size());
  record.wave32 = as.target.wave32;
  const Record& stored = *std::construct_at(reinterpret_cast<Record*>(first), record);

  // The text alone finds the latest record, which says which symbols to look at for the others.
  const auto enter = [&](std::uint32_t key) {
    index_[key % index_size] = {std::uint16_t(key / index_size), std::uint16_t(used_ / granule)};
  };
  enter(hash);
  if (record.dependencies != 0) enter(hash_with_values(as, stored, hash));
  used_ += (std::size_t(out - first) + line.size() + granule - 1) / granule * granule;
}

}  // namespace wavesmith::core
