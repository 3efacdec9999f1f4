// Liveness. A register is live where some path has written it and some path will read it.
//
//                                   live afterwards
//   v_mov_b16 v4.l, 0               v4
//   v_mov_b32 v5, 1.0               v4 v5
//   v_add_f32 v6, v4, v5            v6, if anything reads it
//
// The second half is the usual backward data flow, and alone it would have v4 live from the kernel's start: a write to
// half a register keeps the rest, and so ends no life. A forward pass therefore finds what has been written, and only
// registers in both sets count. Sets only grow, so both passes end.
#include "analysis/registers.hpp"

#include <algorithm>
#include <bitset>

#include "base/format.hpp"

namespace wavesmith::core {
namespace {

using Registers = std::bitset<tracked_code_count>;

void assign(Registers& set, unsigned first, unsigned count, bool value) {
  for (unsigned code = first; code < std::min(first + count, tracked_code_count); ++code) set[code] = value;
}

Registers initial_registers(const Cfg& cfg) {
  const std::optional<Allocation>& allocation = cfg.function->allocation;
  if (!allocation) return ~Registers();
  Registers set;
  assign(set, 0, allocation->initial_sgprs, true);
  assign(set, first_vgpr_code, allocation->initial_vgprs, true);
  return set;
}

void add_written(const Cfg& cfg, const Step& step, Registers& written) {
  for (const Use& use : cfg.uses_of(step)) {
    if (use.is(Role::written)) assign(written, use.code, use.dwords, true);
  }
  // A callee may return values in any register.
  if (step.exit == Exit::call) written.set();
}

void step_back(const Cfg& cfg, const Step& step, Registers& live) {
  for (const Use& use : cfg.uses_of(step)) {
    if (use.is(Role::written) && !use.is(Role::kept)) assign(live, use.code, use.dwords, false);
  }
  for (const Use& use : cfg.uses_of(step)) {
    if (use.is(Role::read)) assign(live, use.code, use.dwords, true);
  }
}

// For each block, the union of what its neighbours on one side pass on.
template <typename Transfer>
std::vector<Registers> solve(const Cfg& cfg, bool backwards, const Registers& at_entry, Transfer transfer) {
  std::vector<Registers> inputs(cfg.blocks.size());
  if (cfg.has_entry()) inputs[cfg.entry_block] = at_entry;
  Worklist work(cfg.blocks.size(), backwards);
  for (std::uint32_t i = 0; i < cfg.blocks.size(); ++i) work.add(i);
  while (const auto index = work.take()) {
    const Block& block = cfg.blocks[*index];
    Registers set = inputs[*index];
    for (std::uint32_t i = 0; i < block.end - block.first; ++i)
      transfer(cfg, cfg.steps[backwards ? block.end - 1 - i : block.first + i], set);
    for (const std::uint32_t next : backwards ? block.predecessors : block.successors) {
      if ((set & ~inputs[next]).any()) work.add(next);
      inputs[next] |= set;
    }
  }
  return inputs;
}

// A kernel has what its descriptor asks for, and any other function only what it names.
Extents room_of(const Cfg& cfg) {
  Extents room = extents_of(cfg);
  const std::optional<Allocation>& given = cfg.function->allocation;
  if (!given) return room;
  const auto special = unsigned(value_of(cfg.target(), Property::sgprs_through_flat_scratch));
  room.sgprs.used =
      given->sgprs == 0 ? room.sgprs.size : std::max(room.sgprs.used, given->sgprs - std::min(given->sgprs, special));
  room.vgprs.used = given->accum_offset != 0 ? given->accum_offset : given->vgprs;
  if (given->accum_offset != 0) room.agprs.used = given->vgprs - given->accum_offset;
  return room;
}

std::vector<wavesmith::Register> runs_of(const Registers& set, const Extents& room) {
  using enum wavesmith::RegisterFile;
  std::vector<wavesmith::Register> runs;
  for (const auto& [kind, file] : {std::pair(vgpr, room.vgprs), {agpr, room.agprs}, {sgpr, room.sgprs}}) {
    for (unsigned number = 0, end = std::min(file.used, file.size); number < end; ++number) {
      const unsigned first = number;
      while (number < end && set[file.first_code + number]) ++number;
      if (number != first) runs.push_back({kind, first, number - first});
    }
  }
  return runs;
}

std::string names_outside(const Registers& busy, const Extents& room) {
  std::string names;
  for (const wavesmith::Register& run : runs_of(~busy, room)) names += (names.empty() ? "" : " ") + run.name();
  return names;
}

}  // namespace

Extents empty_extents(const Target& target) {
  return {{0, instruction_set(target).sgpr_count},
          {first_vgpr_code, unsigned(value_of(target, Property::wave_vgprs))},
          {first_agpr_code, has(target, Feature::agprs) ? registers_per_file : 0}};
}

Extents extents_of(const Cfg& cfg) {
  const Target& target = cfg.target();
  Extents extents = empty_extents(target);
  for (const Use& use : cfg.uses) {
    for (FileExtent* file : {&extents.sgprs, &extents.vgprs, &extents.agprs}) {
      if (file->holds(use)) file->used = std::max(file->used, use.end() - file->first_code);
    }
    if (use.code == vcc_code) extents.special_sgprs = std::max(extents.special_sgprs, vcc_sgprs);
    if (use.code >= extents.sgprs.size && use.code < vcc_code && use.is(Role::written))
      extents.special_sgprs = unsigned(value_of(target, Property::sgprs_through_flat_scratch));
  }
  return extents;
}

std::vector<UnsetRead> find_unset_reads(const Cfg& kernel) {
  const Target& target = kernel.target();
  // The hardware sets the special registers, but for VCC, M0 and SCC.
  Registers initial = initial_registers(kernel);
  const unsigned sgprs = instruction_set(target).sgpr_count;
  assign(initial, sgprs, first_vgpr_code - sgprs, true);
  assign(initial, vcc_code, vcc_sgprs, false);
  initial[m0_code(target)] = initial[tracked_scc_code] = false;
  const auto transfer = [](const Cfg& cfg, const Step& step, Registers& written) {
    add_written(cfg, step, written);
    // M0 then decides which register is written.
    if (step.is(Trait::relative_result) || (step.is(Trait::writes_m0) && step.is(Trait::writes_mode))) written.set();
  };
  const std::vector<Registers> inputs = solve(kernel, false, initial, transfer);
  std::vector<UnsetRead> reads;
  Registers reported;
  for (std::size_t block = 0; block < inputs.size(); ++block) {
    Registers written = inputs[block];
    if (!written[exec_code]) continue;  // no known path leads here
    for (std::uint32_t i = kernel.blocks[block].first; i < kernel.blocks[block].end; ++i) {
      const Step& step = kernel.steps[i];
      for (const Use& use : kernel.uses_of(step)) {
        // Compilers leave the half of a pair unset that makes no difference.
        if (step.is(Trait::valu) && use.dwords == 2 && (written[use.code] || written[use.code + 1])) continue;
        for (unsigned code = use.code; code < use.end() && use.is(Role::read) && !use.is(Role::written); ++code) {
          if (written[code] || reported[code]) continue;
          if (reads.empty() || reads.back().step != &step) reads.push_back({&step, {std::uint16_t(code), use.roles}});
          reported[code] = true;
        }
      }
      transfer(kernel, step, written);
    }
  }
  return reads;
}

std::vector<LiveCounts> live_counts(const Cfg& cfg, std::vector<std::vector<wavesmith::Register>>& at_start) {
  at_start.resize(cfg.steps.size());
  std::vector<LiveCounts> counts(cfg.steps.size());
  if (cfg.blocks.empty()) return counts;
  const Extents extents = empty_extents(cfg.target()), named = extents_of(cfg);
  const auto registers_of = [](const FileExtent& file) {
    Registers set;
    assign(set, file.first_code, file.size, true);
    return set;
  };
  const std::array files{registers_of(extents.vgprs), registers_of(extents.agprs), registers_of(extents.sgprs)};
  const auto raise = [&](LiveCounts& at, const Registers& set) {
    at.vgprs = std::max(at.vgprs, std::uint16_t((set & files[0]).count()));
    at.agprs = std::max(at.agprs, std::uint16_t((set & files[1]).count()));
    at.sgprs = std::max(at.sgprs, std::uint16_t((set & files[2]).count()));
  };

  const std::vector<Registers> written_before = solve(cfg, false, initial_registers(cfg), add_written);
  const std::vector<Registers> live_after = solve(cfg, true, {}, step_back);
  std::vector<Registers> written;
  for (std::size_t b = 0; b < cfg.blocks.size(); ++b) {
    const Block& block = cfg.blocks[b];
    written.assign(1, written_before[b]);
    for (std::uint32_t i = block.first; i < block.end; ++i) {
      written.push_back(written.back());
      add_written(cfg, cfg.steps[i], written.back());
    }
    Registers live = live_after[b];
    for (std::uint32_t i = block.end; i-- > block.first;) {
      Registers after = live & written[i + 1 - block.first];
      for (const Use& use : cfg.uses_of(cfg.steps[i])) {
        if (use.is(Role::written)) assign(after, use.code, use.dwords, true);
      }
      raise(counts[i], after);
      step_back(cfg, cfg.steps[i], live);
      const Registers before = live & written[i - block.first];
      raise(counts[i], before);
      at_start[i] = runs_of(before, named);
    }
  }
  return counts;
}

// Overwriting a register must be safe, so this takes the worst case wherever `live_counts` takes the usual one. Code
// that is not seen may read anything, and a write under a new EXEC may leave lanes that are read later.
std::vector<std::string> free_registers(const Cfg& cfg) {
  std::vector<std::string> names(cfg.steps.size());
  if (cfg.blocks.empty()) return names;
  Registers vectors_read;
  for (const Use& use : cfg.uses) {
    if (is_vector(use.code) && use.is(Role::read)) assign(vectors_read, use.code, use.dwords, true);
  }
  const auto need = [&](const Cfg&, const Step& step, Registers& live) {
    step_back(cfg, step, live);
    const auto sets_exec = [](const Use& use) { return use.is(Role::written) && use.overlaps({exec_code, 0, 2}); };
    if (std::ranges::any_of(cfg.uses_of(step), sets_exec)) live |= vectors_read;
    const bool leaves =
        step.exit == Exit::call || step.exit == Exit::leave || step.exit == Exit::tail_call || step.exit == Exit::lost;
    const bool stops = std::ranges::count(cfg.dead_ends, step.offset, &DeadEnd::from) != 0;
    if (leaves || stops || step.is(Trait::relative_source) ||
        (step.is(Trait::writes_m0) && step.is(Trait::writes_mode)))
      live.set();
  };
  const std::vector<Registers> written_before = solve(cfg, false, initial_registers(cfg), add_written);
  const std::vector<Registers> live_after = solve(cfg, true, {}, need);
  const Extents room = room_of(cfg);
  std::vector<Registers> needed;
  for (std::size_t b = 0; b < cfg.blocks.size(); ++b) {
    const Block& block = cfg.blocks[b];
    needed.assign(1, live_after[b]);
    for (std::uint32_t i = block.end; i-- > block.first;) need(cfg, cfg.steps[i], needed.emplace_back(needed.back()));
    Registers written = written_before[b], last;
    for (std::uint32_t i = block.first; i < block.end; ++i) {
      const Registers busy = needed[block.end - i] & written;
      names[i] = i != block.first && busy == last ? names[i - 1] : names_outside(busy, room);
      last = busy;
      add_written(cfg, cfg.steps[i], written);
      if (cfg.steps[i].is(Trait::relative_result)) written.set();
    }
  }
  return names;
}

}  // namespace wavesmith::core
