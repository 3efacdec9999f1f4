#include "program/bank_flow.hpp"

#include <algorithm>
#include <functional>

#include "codec/decode.hpp"
#include "codec/facts.hpp"

namespace wavesmith::core {
namespace {

struct Arrival {
  std::uint32_t block;
  Banks banks;
};

Banks merged(Banks first, Banks later) {
  return {first.bits, std::uint8_t(first.unknown | later.unknown | (first.bits ^ later.bits))};
}

// Returns whether that is news. Code that the entry does not lead to changes nothing that is settled.
bool arrive(BankBlock& block, Banks banks, std::uint32_t root) {
  if (block.banks && (block.root != root || merged(*block.banks, banks) == *block.banks)) return false;
  block.banks = merged(block.banks.value_or(banks), banks);
  block.root = root;
  return true;
}

// An instruction that may change the banks or the flow.
struct BlockEnd {
  std::uint64_t offset;
  std::optional<std::uint64_t> target;
  BankUpdate update;
  bool falls_through, indirect;
};

// Decodes all the bytes in order, and says where blocks start. There are none if nothing changes the banks.
std::vector<BankBlock> sweep_blocks(Bytes code, const Target& target, std::vector<std::uint64_t>& starts) {
  std::vector<BlockEnd> ends;
  starts = {0};
  Instruction instruction;
  for (std::uint64_t at = 0, size = 0; at + 4 <= code.size(); at += size) {
    const bool known = decode(code.subspan(at), target, instruction);
    size = known ? instruction.size : refused_size(code.subspan(at), target);
    const auto is = [&](Trait trait) { return known && has_trait(instruction.form, trait); };
    if (!is(Trait::writes_mode) && !is(Trait::branch) && !is(Trait::call) && !is(Trait::no_fall_through)) continue;
    ends.push_back({at, {}, bank_update(instruction, target), !is(Trait::no_fall_through), is(Trait::indirect)});
    starts.push_back(at + size);
    if (const auto distance = branch_distance(instruction); distance && at + *distance < code.size())
      starts.push_back(ends.back().target.emplace(at + *distance));
  }
  if (std::ranges::none_of(ends, [](const BlockEnd& end) { return end.update.value.any(); })) return {};
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  const auto block_at = [&](std::uint64_t offset) {
    return std::uint32_t(std::ranges::upper_bound(starts, offset) - starts.begin() - 1);
  };
  std::vector<BankBlock> blocks(starts.size());
  for (std::uint32_t i = 1; i < blocks.size(); ++i) blocks[i - 1].next = i;
  for (const BlockEnd& end : ends) {
    BankBlock& block = blocks[block_at(end.offset)];
    block = {end.update, end.falls_through ? block.next : no_block, end.target ? block_at(*end.target) : no_block,
             end.indirect};
  }
  return blocks;
}

}  // namespace

void solve_banks(std::span<BankBlock> blocks, std::uint32_t entry) {
  std::optional<Banks> at_jumps;
  std::vector<Arrival> pending;
  const auto spread_from = [&](std::uint32_t root) {
    pending.push_back({root, at_jumps.value_or(Banks{})});
    while (!pending.empty()) {
      std::ranges::pop_heap(pending, std::greater{}, &Arrival::block);
      auto [index, banks] = pending.back();
      pending.pop_back();
      for (; index != no_block && arrive(blocks[index], banks, root); index = blocks[index].next) {
        const BankBlock& block = blocks[index];
        banks = block.update.applied_to(*block.banks);
        if (block.jumps_indirectly) at_jumps = merged(at_jumps.value_or(banks), banks);
        if (block.target == no_block) continue;
        pending.push_back({block.target, banks});
        std::ranges::push_heap(pending, std::greater{}, &Arrival::block);
      }
    }
  };
  if (entry < blocks.size()) spread_from(entry);
  for (std::uint32_t index = 0; index < blocks.size(); ++index) {
    if (!blocks[index].banks) spread_from(index);
  }
}

void trace_banks(Bytes function, std::uint64_t base, const Target& target, std::vector<BankChange>& changes) {
  if (!has(target, Feature::high_vgprs)) return;
  std::vector<std::uint64_t> starts;
  std::vector<BankBlock> blocks = sweep_blocks(function, target, starts);
  solve_banks(blocks, 0);
  Banks current;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    Banks banks = *blocks[i].banks;
    banks.bits &= ~banks.unknown;
    if (banks != current) changes.push_back({base + starts[i], current = banks});
  }
  if (current.any()) changes.push_back({base + function.size()});
}

Banks banks_at(std::span<const BankChange> changes, std::uint64_t offset) {
  const auto after = std::ranges::upper_bound(changes, offset, {}, &BankChange::offset);
  return after == changes.begin() ? Banks{} : after[-1].banks;
}

}  // namespace wavesmith::core
