#include "program/cfg.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/format.hpp"
#include "codec/decode.hpp"
#include "program/bank_flow.hpp"
#include "program/pc_values.hpp"
#include "syntax/operands/high_vgprs.hpp"
#include "syntax/print.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned return_address_code = 30;
constexpr std::uint64_t sharing_allowance = 16;  // each word may be followed this often, on average
constexpr std::size_t most_return_edges = 1 << 20;

const RelocatedField* relocated_field(const CodeSection& section, const Step& step) {
  const auto found = std::ranges::lower_bound(section.relocated, step.offset, {}, &RelocatedField::offset);
  return found != section.relocated.end() && found->offset < step.offset + step.size ? &*found : nullptr;
}

bool is_boundary(const CodeSection& section, std::uint32_t offset) {
  return std::ranges::binary_search(section.boundaries, offset);
}

bool goes_on(Exit exit) {
  return exit == Exit::next || exit == Exit::branch || exit == Exit::call || exit == Exit::local_call;
}

bool has_target(Exit exit) { return exit == Exit::branch || exit == Exit::jump || exit == Exit::local_call; }

// The hardware has the halves of a VGPR whether or not a source may name them.
bool decode_any(Bytes code, Target target, Instruction& instruction) {
  if (decode(code, target, instruction)) return true;
  target.true16 = !target.true16;
  return has(target, Feature::true16) && decode(code, target, instruction);
}

}  // namespace

const Step* Cfg::step_at(std::uint32_t offset) const {
  const auto found = std::ranges::lower_bound(steps, offset, {}, &Step::offset);
  return found != steps.end() && found->offset == offset ? &*found : nullptr;
}

Instruction Cfg::instruction(const Step& step) const {
  Instruction result;
  decode_any(section->bytes.subspan(step.offset), target(), result);
  return result;
}

std::string Cfg::text(const Step& step) const {
  const bool direct = has_target(step.exit) && !step.is(Trait::indirect);
  const std::string address = direct ? format("{:#x}", section->address + step.target) : "";
  std::array<char, 2 * max_instruction_text> buffer{};
  const Instruction code = instruction(step);
  char* end = print_instruction(buffer.data(), code, target(), address);
  return {buffer.data(), name_high_vgprs(buffer.data(), end, code, {step.banks}, target())};
}

CfgBuilder::CfgBuilder(const Program& program, Coverage coverage, unsigned builders)
    : program_(program), coverage_(coverage), budget_(1 << 20) {
  std::size_t longest = 0;
  for (const CodeSection& section : program.sections) longest = std::max(longest, section.bytes.size());
  for (const CodeSection& section : program.sections)
    budget_ += (1 + sharing_allowance / builders) * section.bytes.size() / 4;
  seen_.resize(longest / 4 + 1);
}

const Cfg& CfgBuilder::build(const Function& function) {
  cfg_.function = &function;
  cfg_.section = &program_.sections[function.entry.section];
  cfg_.steps.clear();
  cfg_.uses.clear();
  cfg_.blocks.clear();
  cfg_.dead_ends.clear();
  cfg_.undecoded = 0;
  bank_updates_.clear();
  add_start({function.entry.offset, function.entry.offset});
  trace_starts();
  if (coverage_ == Coverage::all_that_may_run && has_unknown_target()) trace_gaps();
  for (const Step& step : cfg_.steps) seen_[step.offset / 4] = false;
  for (const std::uint32_t word : marked_) seen_[word] = false;
  marked_.clear();
  if (!std::ranges::is_sorted(cfg_.steps, {}, &Step::offset)) std::ranges::sort(cfg_.steps, {}, &Step::offset);
  settle_returns();
  make_blocks();
  settle_banks();
  return cfg_;
}

void CfgBuilder::add_start(Start start) {
  starts_.push_back(start);
  std::ranges::push_heap(starts_, std::greater{}, &Start::offset);
}

void CfgBuilder::trace_starts() {
  while (!starts_.empty()) {
    std::ranges::pop_heap(starts_, std::greater{}, &Start::offset);
    const Start start = starts_.back();
    starts_.pop_back();
    trace(start);
  }
}

// Neither kind of return counts.
bool CfgBuilder::has_unknown_target() const {
  std::bitset<first_constant_code> returns;
  returns[return_address_code] = cfg_.function->origin != Function::Origin::kernel;
  for (const Step& step : cfg_.steps) {
    if (step.exit == Exit::local_call && cfg_.address_register(step) < returns.size())
      returns.set(cfg_.address_register(step));
  }
  return std::ranges::any_of(cfg_.steps, [&](const Step& step) {
    if (step.exit == Exit::end || step.target != unknown_target) return false;
    const unsigned through = cfg_.address_register(step);
    return step.exit != Exit::lost || through >= returns.size() || !returns[through];
  });
}

// A stretch is taken for code if it decodes as far as a jump, an end, or code that is known.
void CfgBuilder::trace_gaps() {
  const CodeSection& section = *cfg_.section;
  const std::uint32_t entry = cfg_.function->entry.offset;
  const auto later =
      std::ranges::lower_bound(section.boundaries, entry + std::max<std::uint64_t>(cfg_.function->size, 1));
  const std::size_t end = later == section.boundaries.end() ? section.bytes.size() : *later;
  bool has_data = false;
  Instruction instruction;
  const auto decodes = [&](std::uint32_t at) {
    return decode_any(section.bytes.subspan(at), cfg_.target(), instruction);
  };
  for (std::uint32_t at = entry; at % 4 == 0 && at + 4 <= end && budget_ != 0; --budget_) {
    const std::uint32_t start = at;
    const bool known = decodes(at);
    if (seen_[at / 4] || load<std::uint32_t>(&section.bytes[at]) == 0 ||
        (known && has_trait(instruction, Trait::padding))) {
      at += seen_[at / 4] && known ? instruction.size : 4;
      continue;
    }
    bool is_code = false;
    while (!is_code && at + 4 <= end && decodes(at) && !has_trait(instruction, Trait::end_marker)) {
      at += instruction.size;
      is_code = has_trait(instruction, Trait::no_fall_through) || (at < end && seen_[at / 4]);
    }
    if (is_code) {
      add_start({start, start});
      trace_starts();
      if (budget_ == 0) break;
    } else {
      if (!std::exchange(has_data, true)) cfg_.dead_ends.push_back({DeadEnd::Why::perhaps_data, start, start});
      at += 4;
    }
  }
  if (budget_ == 0) cfg_.dead_ends.push_back({DeadEnd::Why::too_long, entry, entry});
}

// What follows a trap, or a call that never returns, may be data.
void CfgBuilder::stop_at_unknown(std::uint32_t offset, std::uint32_t from, bool may_be_data) {
  const Bytes code = cfg_.section->bytes.subspan(offset);
  Target other = cfg_.target();
  other.wave32 = !other.wave32;
  Instruction instruction;
  const bool fits_other = decode_any(code, other, instruction);
  cfg_.dead_ends.push_back({fits_other ? DeadEnd::Why::other_wave_size : DeadEnd::Why::no_instruction, from, offset});
  if (coverage_ == Coverage::reached || (may_be_data && !fits_other)) return;
  ++cfg_.undecoded;
  seen_[offset / 4] = true;
  marked_.push_back(offset / 4);
  const auto next = std::uint32_t(offset + (fits_other ? instruction.size : refused_size(code, cfg_.target())));
  if (next != offset && next < cfg_.section->bytes.size() && !is_boundary(*cfg_.section, next))
    add_start({next, offset});
}

bool CfgBuilder::can_enter(std::uint32_t offset, std::uint32_t from) {
  const std::size_t size = cfg_.section->bytes.size();
  if (offset < size && offset % 4 == 0 && budget_ != 0) return !seen_[offset / 4];
  using enum DeadEnd::Why;
  const auto why = offset == size  ? runs_off
                   : offset > size ? leaves_section
                   : budget_ == 0  ? too_long
                                   : no_instruction;
  cfg_.dead_ends.push_back({why, from, offset});
  return false;
}

void CfgBuilder::trace(Start start) {
  const CodeSection& section = *cfg_.section;
  const Target& target = cfg_.target();
  const std::uint64_t end = cfg_.function->entry.offset + cfg_.function->size;
  const auto later = std::ranges::lower_bound(section.boundaries, std::max(start.offset + std::uint64_t{1}, end));
  const std::size_t boundary = later == section.boundaries.end() ? SIZE_MAX : *later;
  std::optional<ScalarValues> values;  // from the first instruction that reads the program counter
  auto [offset, from] = start;
  for (Instruction instruction; can_enter(offset, from); --budget_) {
    if (offset >= boundary) return cfg_.dead_ends.push_back({DeadEnd::Why::runs_off, from, offset});
    if (!decode_any(section.bytes.subspan(offset), target, instruction)) {
      const auto is_last = [&](const Step& step) { return step.offset <= from; };
      const Step* last =
          offset == start.offset ? nullptr : &*std::find_if(cfg_.steps.rbegin(), cfg_.steps.rend(), is_last);
      return stop_at_unknown(offset, from, last != nullptr && (last->is(Trait::abort) || last->exit == Exit::call));
    }
    if (has_trait(instruction.form, Trait::end_marker))
      return cfg_.dead_ends.push_back({DeadEnd::Why::runs_off, from, offset});
    seen_[offset / 4] = true;
    const Accesses accesses = accesses_of(instruction, target);
    const auto first_use = std::uint32_t(cfg_.uses.size());
    add_uses(cfg_.uses, instruction, accesses, target);
    Step& step = cfg_.steps.emplace_back(offset, load<std::uint32_t>(instruction.bytes.data()), first_use, 0,
                                         qualities_of(instruction, accesses, target), instruction.form,
                                         instruction.size, cfg_.uses.size() - first_use, Exit::next);
    if (step.is(Trait::writes_mode)) {
      if (const BankUpdate update = bank_update(instruction, target); update.written != 0)
        bank_updates_.emplace_back(offset, update);
    }
    if (!values && reads_pc(instruction)) values.emplace(target);
    const PlacedInstruction placed{instruction, offset, values ? relocated_field(section, step) : nullptr};

    if (step.is(Trait::ends_program) || step.is(Trait::trap_return)) {
      step.exit = Exit::end;
    } else if (step.is(Trait::indirect)) {
      const ScalarValue where = values ? values->destination(placed) : ScalarValue{};
      const bool known = where.known && where.from_pc;
      choose_exit(step, known && !where.foreseen ? std::optional(where.low) : std::nullopt, where.from_pc);
      if (known) step.target = where.low;
    } else if (const auto distance = step.is(Trait::salu) ? branch_distance(instruction) : std::nullopt) {
      const RelocatedField* field = relocated_field(section, step);
      choose_exit(step, field != nullptr ? std::nullopt : std::optional(offset + *distance), true);
      if (field != nullptr) step.target = field->destination.value_or(unknown_target);
    }
    if (has_target(step.exit)) add_start({step.target, offset});
    if (!goes_on(step.exit)) return;
    if (values) values->execute(placed, accesses);
    if (!step.is(Trait::padding) || offset == start.offset) from = offset;
    offset += step.size;
  }
}

// A `computed` address without a target is that of a symbol which the linker has yet to place.
void CfgBuilder::choose_exit(Step& step, std::optional<std::uint32_t> target, bool computed) {
  const bool to_function = target ? is_boundary(*cfg_.section, *target) : computed;
  step.target = target.value_or(unknown_target);
  if (step.is(Trait::call)) {
    const bool local = target && !to_function && *target < cfg_.section->bytes.size();
    step.exit = local ? Exit::local_call : Exit::call;
  } else if (!step.is(Trait::no_fall_through)) {
    if (target) step.exit = Exit::branch;
    if (!target) cfg_.dead_ends.push_back({DeadEnd::Why::unknown_address, step.offset, 0});
  } else if (cfg_.function->origin == Function::Origin::function && to_function &&
             target != cfg_.function->entry.offset) {
    step.exit = Exit::tail_call;
  } else {
    step.exit = target ? Exit::jump : Exit::lost;
  }
}

void CfgBuilder::settle_returns() {
  std::bitset<first_constant_code> links;
  for (const Step& step : cfg_.steps) {
    if (step.exit == Exit::local_call && cfg_.address_register(step) < links.size())
      links.set(cfg_.address_register(step));
  }
  cfg_.returns = false;
  for (Step& step : cfg_.steps) {
    if (step.exit == Exit::lost) {
      const unsigned through = cfg_.address_register(step);
      if (through < links.size() && links[through]) {
        step.exit = Exit::local_return;
      } else if (through == return_address_code && cfg_.function->origin != Function::Origin::kernel) {
        step.exit = Exit::leave;
      } else {
        cfg_.dead_ends.push_back({DeadEnd::Why::unknown_address, step.offset, 0});
      }
    }
    cfg_.returns = cfg_.returns || step.exit == Exit::leave || step.exit == Exit::tail_call;
  }
}

void CfgBuilder::make_blocks() {
  const std::vector<Step>& steps = cfg_.steps;
  if (steps.empty()) return;
  const auto after = [](const Step& step) { return step.offset + step.size; };
  std::vector<std::uint32_t> leaders{0};
  const auto lead = [&](std::uint32_t offset) {
    if (const Step* step = cfg_.step_at(offset)) leaders.push_back(std::uint32_t(step - steps.data()));
  };
  std::map<unsigned, std::vector<std::uint32_t>> return_sites;
  lead(cfg_.function->entry.offset);
  for (std::uint32_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (has_target(step.exit)) lead(step.target);
    if (step.exit == Exit::local_call) return_sites[cfg_.address_register(step)].push_back(after(step));
    if (i + 1 == steps.size()) break;
    // Instructions overlap if a branch goes into the middle of one.
    if (steps[i + 1].offset != after(step)) lead(after(step));
    if (steps[i + 1].offset != after(step) || (step.exit != Exit::next && step.exit != Exit::call))
      leaders.push_back(i + 1);
  }
  std::ranges::sort(leaders);
  leaders.erase(std::unique(leaders.begin(), leaders.end()), leaders.end());

  std::vector<Block>& blocks = cfg_.blocks;
  blocks.resize(leaders.size());
  const auto block_of = [&](const Step* step) {
    return std::uint32_t(std::ranges::lower_bound(leaders, step - steps.data()) - leaders.begin());
  };
  const Step* entry = cfg_.step_at(cfg_.function->entry.offset);
  cfg_.entry_block = entry != nullptr ? block_of(entry) : std::uint32_t(blocks.size());
  std::size_t return_edges = 0;
  for (std::uint32_t i = 0; i < blocks.size(); ++i) {
    blocks[i].first = leaders[i];
    blocks[i].end = i + 1 < blocks.size() ? leaders[i + 1] : std::uint32_t(steps.size());
    const auto link = [&](std::uint32_t offset) {
      if (const Step* step = cfg_.step_at(offset)) {
        blocks[i].successors.push_back(block_of(step));
        blocks[block_of(step)].predecessors.push_back(i);
      }
    };
    const Step& last = steps[blocks[i].end - 1];
    if (goes_on(last.exit) && last.exit != Exit::local_call) link(after(last));
    if (has_target(last.exit) && (last.exit != Exit::branch || last.target != after(last))) link(last.target);
    if (last.exit != Exit::local_return) continue;
    const std::vector<std::uint32_t>& sites = return_sites[cfg_.address_register(last)];
    return_edges += sites.size();
    if (return_edges <= most_return_edges) {
      std::ranges::for_each(sites, link);
    } else {
      cfg_.dead_ends.push_back({DeadEnd::Why::too_long, last.offset, last.offset});
    }
  }
}

// A local call is taken to leave the banks as they were, as a listing has it.
void CfgBuilder::settle_banks() {
  if (bank_updates_.empty()) return;
  std::ranges::sort(bank_updates_, {}, &PlacedUpdate::offset);
  const auto block_at = [&](std::uint32_t offset) {
    const auto start = [&](const Block& block) { return cfg_.steps[block.first].offset; };
    const auto found = std::ranges::lower_bound(cfg_.blocks, offset, {}, start);
    return found != cfg_.blocks.end() && start(*found) == offset ? std::uint32_t(found - cfg_.blocks.begin())
                                                                 : no_block;
  };
  std::vector<BankBlock> blocks(cfg_.blocks.size());
  auto update = bank_updates_.begin();
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const Step& last = cfg_.steps[cfg_.blocks[i].end - 1];
    for (; update != bank_updates_.end() && update->offset <= last.offset; ++update)
      blocks[i].update = blocks[i].update.then(update->update);
    if (goes_on(last.exit)) blocks[i].next = block_at(last.offset + last.size);
    if (has_target(last.exit)) blocks[i].target = block_at(last.target);
    blocks[i].jumps_indirectly = last.exit == Exit::lost;
  }
  solve_banks(blocks, cfg_.entry_block);
  update = bank_updates_.begin();
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    Banks banks = *blocks[i].banks;
    for (std::uint32_t index = cfg_.blocks[i].first; index < cfg_.blocks[i].end; ++index) {
      Step& step = cfg_.steps[index];
      step.banks = banks.bits;
      for (unsigned use = 0; banks.bits != 0 && use < step.use_count; ++use)
        move_to_bank(cfg_.uses[step.first_use + use], banks);
      if (update != bank_updates_.end() && update->offset == step.offset) banks = update++->update.applied_to(banks);
    }
  }
}

}  // namespace wavesmith::core
