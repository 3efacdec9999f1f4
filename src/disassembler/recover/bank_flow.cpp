#include "disassembler/recover/bank_flow.hpp"

#include <algorithm>
#include <optional>

#include "codec/decode.hpp"
#include "codec/facts.hpp"

namespace wavesmith::core {
namespace {

// It may change the banks or the flow only in its last instruction.
struct Block {
  std::uint64_t begin = 0;
  std::optional<std::uint64_t> last;  // that instruction, if it does
  std::optional<Banks> banks;         // at its start, once a path has reached it
  unsigned round = 0;                 // in which that was
};

Banks merged(Banks a, Banks b) {
  const auto unknown = std::uint8_t(a.unknown | b.unknown | (a.bits ^ b.bits));
  return {std::uint8_t(a.bits & ~unknown), unknown};
}

// None if nothing changes the banks.
std::vector<Block> find_blocks(Bytes code, const Target& target) {
  std::vector<std::uint64_t> starts{0}, lasts;
  bool changes = false;
  Instruction instruction;
  for (std::uint64_t at = 0, size = 0; at + 4 <= code.size(); at += size) {
    const bool known = decode(code.subspan(at), target, instruction);
    size = known ? instruction.size : refused_size(code.subspan(at), target);
    const auto is = [&](Trait trait) { return known && has_trait(instruction.form, trait); };
    if (!is(Trait::writes_mode) && !is(Trait::branch) && !is(Trait::call) && !is(Trait::no_fall_through)) continue;
    changes = changes || banks_after(instruction, {}, target).any();
    lasts.push_back(at);
    starts.push_back(at + size);
    if (const auto distance = branch_distance(instruction); distance && at + *distance < code.size())
      starts.push_back(at + *distance);
  }
  if (!changes) return {};
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  std::vector<Block> blocks;
  blocks.reserve(starts.size());
  for (const std::uint64_t start : starts) blocks.push_back({start});
  for (const std::uint64_t last : lasts) std::ranges::upper_bound(blocks, last, {}, &Block::begin)[-1].last = last;
  return blocks;
}

struct Flow {
  Bytes code;
  const Target& target;
  std::vector<Block> blocks;
  std::vector<std::size_t> pending;
  std::optional<Banks> at_jumps;  // at those whose target is in a register
  unsigned round = 0;

  void reach(std::size_t index, Banks banks) {
    if (index == blocks.size()) return;
    Block& block = blocks[index];
    if (block.banks && (block.round != round || merged(*block.banks, banks) == *block.banks)) return;
    block.banks = block.banks ? merged(*block.banks, banks) : banks;
    block.round = round;
    pending.push_back(index);
  }

  void leave(std::size_t index) {
    const Block& block = blocks[index];
    Instruction last;
    if (!block.last || !decode(code.subspan(*block.last), target, last)) return reach(index + 1, *block.banks);
    const Banks banks = banks_after(last, *block.banks, target);
    if (!has_trait(last.form, Trait::no_fall_through)) reach(index + 1, banks);
    if (has_trait(last.form, Trait::indirect)) at_jumps = merged(at_jumps.value_or(banks), banks);
    if (const auto distance = branch_distance(last); distance && *block.last + *distance < code.size())
      reach(std::ranges::lower_bound(blocks, *block.last + *distance, {}, &Block::begin) - blocks.begin(), banks);
  }

  // What the entry does not lead to is reached through a register, or is dead. So it changes nothing that is settled.
  void settle() {
    for (std::size_t index = 0; index < blocks.size(); ++index, ++round) {
      reach(index, at_jumps.value_or(Banks{}));
      while (!pending.empty()) {
        const std::size_t next = pending.back();
        pending.pop_back();
        leave(next);
      }
    }
  }
};

}  // namespace

void trace_banks(Bytes function, std::uint64_t base, const Target& target, std::vector<BankChange>& changes) {
  if (!has(target, Feature::high_vgprs)) return;
  Flow flow{function, target, find_blocks(function, target)};
  flow.settle();
  Banks banks;
  for (const Block& block : flow.blocks) {
    if (*block.banks != banks) changes.push_back({base + block.begin, banks = *block.banks});
  }
  if (banks.any()) changes.push_back({base + function.size()});
}

Banks banks_at(std::span<const BankChange> changes, std::uint64_t offset) {
  const auto after = std::ranges::upper_bound(changes, offset, {}, &BankChange::offset);
  return after == changes.begin() ? Banks{} : after[-1].banks;
}

}  // namespace wavesmith::core
