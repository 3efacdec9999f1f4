#include "analysis/flow.hpp"

#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "codec/constants.hpp"
#include "codec/decode.hpp"
#include "syntax/operands/high_vgprs.hpp"
#include "syntax/print.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned return_address_code = 30;
constexpr std::uint64_t sharing_allowance = 16;  // each word may be followed this often, on average
constexpr std::size_t most_return_edges = 1 << 20;

// Follows the scalar arithmetic that turns the program counter into the target of a long jump or a call. Sections are
// small enough for the low word to decide, and it is kept as an offset.
class Addresses {
 public:
  struct Number {
    std::uint32_t value = 0;
    bool known = false;
    bool from_pc = false;   // even if a relocation or a load hides its value
    bool foreseen = false;  // it is known only if linking changes no symbol's definition
  };

  [[nodiscard]] Number operand(const Instruction& instruction, SlotName name, const Target& target) const {
    const Slot* slot = find_slot(pattern_of(instruction.form), name);
    if (slot == nullptr || slot->kind != SlotKind::value) return {};
    const unsigned code = read_value(instruction, *slot, target).code;
    if (code < registers_.size()) return registers_[code];
    const unsigned value_class = class_of(code, instruction_set(target));
    if ((value_class & literal_classes) != 0) {
      if (relocated == nullptr) return {std::uint32_t(read_literal(instruction)), true};
      return {relocated->destination.value_or(0) - relocated->offset, relocated->destination.has_value(), false, true};
    }
    if (value_class == mask_of(ValueClass::constant)) return {std::uint32_t(inline_bits(code, DataType::b32)), true};
    return {};
  }

  void execute(const Step& step, const Instruction& instruction, std::span<const Use> uses, const Target& target) {
    const Number result = step.is(Trait::salu) ? result_of(step, instruction, target) : Number{};
    for (const Use& use : uses) {
      if (!use.is(Role::written) || use.end() > registers_.size()) continue;
      std::fill_n(&registers_[use.code], use.dwords, Number{});
      if (&use == uses.data()) registers_[use.code] = result;
    }
  }

  const RelocatedField* relocated = nullptr;  // in the instruction at hand

 private:
  [[nodiscard]] Number result_of(const Step& step, const Instruction& instruction, const Target& target) const {
    if (step.is(Trait::gets_pc)) return {step.offset + step.size, true, true};
    const bool adds = step.is(Trait::adds);
    if (!adds && !step.is(Trait::subtracts) && !step.is(Trait::copies) && !step.is(Trait::magnitude)) return {};
    const Number a = operand(instruction, SlotName::src0, target);
    if (step.is(Trait::copies)) return a;
    if (step.is(Trait::magnitude))
      return {std::int32_t(a.value) < 0 ? 0 - a.value : a.value, a.known, false, a.foreseen};
    const Number b = operand(instruction, SlotName::src1, target);
    return {adds ? a.value + b.value : a.value - b.value, a.known && b.known, a.from_pc || b.from_pc,
            a.foreseen || b.foreseen};
  }

  std::array<Number, first_constant_code> registers_{};
};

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

}  // namespace

const Step* Flow::step_at(std::uint32_t offset) const {
  const auto found = std::ranges::lower_bound(steps, offset, {}, &Step::offset);
  return found != steps.end() && found->offset == offset ? &*found : nullptr;
}

Instruction Flow::instruction(const Step& step) const {
  Instruction result;
  decode(section->bytes.subspan(step.offset), target(), result);
  return result;
}

std::string Flow::text(const Step& step) const {
  const bool direct = has_target(step.exit) && !step.is(Trait::indirect);
  const std::string address = direct ? format("{:#x}", section->address + step.target) : "";
  std::array<char, 2 * max_instruction_text> buffer{};
  const Instruction code = instruction(step);
  char* end = print_natively(buffer.data(), code, target(), address);
  return {buffer.data(), name_high_vgprs(buffer.data(), end, code, {step.banks}, target())};
}

Tracer::Tracer(const ObjectCode& program, Model& model) : program_(program), model_(model), budget_(1 << 20) {
  std::size_t longest = 0;
  for (const CodeSection& section : program.sections) longest = std::max(longest, section.bytes.size());
  for (const CodeSection& section : program.sections) budget_ += sharing_allowance * section.bytes.size() / 4;
  seen_.resize(longest / 4 + 1);
}

const Flow& Tracer::follow(const Routine& routine) {
  flow_.routine = &routine;
  flow_.section = &program_.sections[routine.entry.section];
  flow_.steps.clear();
  flow_.uses.clear();
  flow_.blocks.clear();
  flow_.dead_ends.clear();
  starts_ = {{routine.entry.offset, routine.entry.offset, 0}};
  while (!starts_.empty()) {
    std::ranges::pop_heap(starts_, std::greater{}, &Start::offset);
    const Start start = starts_.back();
    starts_.pop_back();
    trace(start);
  }
  for (const Step& step : flow_.steps) seen_[step.offset / 4] = false;
  if (!std::ranges::is_sorted(flow_.steps, {}, &Step::offset)) std::ranges::sort(flow_.steps, {}, &Step::offset);
  settle_returns();
  make_blocks();
  return flow_;
}

bool Tracer::can_enter(std::uint32_t offset, std::uint32_t from) {
  const std::size_t size = flow_.section->bytes.size();
  if (offset < size && offset % 4 == 0 && budget_ != 0) return !seen_[offset / 4];
  using enum DeadEnd::Why;
  const auto why = offset == size  ? runs_off
                   : offset > size ? leaves_section
                   : budget_ == 0  ? too_long
                                   : no_instruction;
  flow_.dead_ends.push_back({why, from, offset});
  return false;
}

void Tracer::trace(Start start) {
  const CodeSection& section = *flow_.section;
  const Target& target = flow_.target();
  const std::uint64_t end = flow_.routine->entry.offset + flow_.routine->size;
  const auto later = std::ranges::lower_bound(section.boundaries, std::max(start.offset + std::uint64_t{1}, end));
  const std::size_t boundary = later == section.boundaries.end() ? SIZE_MAX : *later;
  std::optional<Addresses> addresses;
  auto [offset, from, banks] = start;
  for (Instruction instruction; can_enter(offset, from); --budget_) {
    if (offset >= boundary) return flow_.dead_ends.push_back({DeadEnd::Why::runs_off, from, offset});
    if (!decode(section.bytes.subspan(offset), target, instruction)) {
      Target other = target;
      other.wave32 = !target.wave32;
      const bool fits_other = decode(section.bytes.subspan(offset), other, instruction);
      return flow_.dead_ends.push_back(
          {fits_other ? DeadEnd::Why::other_wave_size : DeadEnd::Why::no_instruction, from, offset});
    }
    const Profile& profile = model_.profile(instruction.form);
    if (has_trait(instruction.form, Trait::end_marker))
      return flow_.dead_ends.push_back({DeadEnd::Why::runs_off, from, offset});
    seen_[offset / 4] = true;
    const Accesses accesses = accesses_of(instruction, target);
    const auto first_use = std::uint32_t(flow_.uses.size());
    add_uses(flow_.uses, instruction, accesses, banks);
    Step& step = flow_.steps.emplace_back(&profile, offset, load<std::uint32_t>(instruction.bytes.data()), first_use, 0,
                                          instruction.form, qualities_of(instruction, accesses, target),
                                          instruction.size, flow_.uses.size() - first_use, Exit::next);
    step.banks = banks;
    if (step.is(Trait::writes_mode)) banks = banks_after(instruction, {banks}, target).bits;
    if (!addresses && (step.is(Trait::gets_pc) || step.is(Trait::adds_to_pc))) addresses.emplace();
    if (addresses) addresses->relocated = relocated_field(section, step);

    if (step.is(Trait::ends_program) || step.is(Trait::trap_return)) {
      step.exit = Exit::end;
    } else if (step.is(Trait::indirect)) {
      auto where = addresses ? addresses->operand(instruction, SlotName::src0, target) : Addresses::Number{};
      if (step.is(Trait::adds_to_pc)) where = {where.value + offset + step.size, where.known, true, where.foreseen};
      const bool known = where.known && where.from_pc;
      choose_exit(step, known && !where.foreseen ? std::optional(where.value) : std::nullopt, where.from_pc);
      if (known) step.target = where.value;
    } else if (const auto distance = step.is(Trait::salu) ? branch_distance(instruction) : std::nullopt) {
      const RelocatedField* field = relocated_field(section, step);
      choose_exit(step, field != nullptr ? std::nullopt : std::optional(offset + *distance), true);
      if (field != nullptr) step.target = field->destination.value_or(unknown_target);
    }
    if (has_target(step.exit)) {
      starts_.push_back({step.target, offset, banks});
      std::ranges::push_heap(starts_, std::greater{}, &Start::offset);
    }
    if (!goes_on(step.exit)) return;
    if (addresses) addresses->execute(step, instruction, flow_.uses_of(step), target);
    if (!step.is(Trait::padding) || offset == start.offset) from = offset;
    offset += step.size;
  }
}

// A `computed` address without a target is that of a symbol which the linker has yet to place.
void Tracer::choose_exit(Step& step, std::optional<std::uint32_t> target, bool computed) {
  const bool to_routine = target ? is_boundary(*flow_.section, *target) : computed;
  step.target = target.value_or(unknown_target);
  if (step.is(Trait::call)) {
    const bool local = target && !to_routine && *target < flow_.section->bytes.size();
    step.exit = local ? Exit::local_call : Exit::call;
  } else if (!step.is(Trait::no_fall_through)) {
    if (target) step.exit = Exit::branch;
    if (!target) flow_.dead_ends.push_back({DeadEnd::Why::unknown_address, step.offset, 0});
  } else if (flow_.routine->origin == Routine::Origin::function && to_routine &&
             target != flow_.routine->entry.offset) {
    step.exit = Exit::tail_call;
  } else {
    step.exit = target ? Exit::jump : Exit::lost;
  }
}

void Tracer::settle_returns() {
  std::bitset<first_constant_code> links;
  for (const Step& step : flow_.steps) {
    if (step.exit == Exit::local_call && flow_.address_register(step) < links.size())
      links.set(flow_.address_register(step));
  }
  flow_.returns = false;
  for (Step& step : flow_.steps) {
    if (step.exit == Exit::lost) {
      const unsigned through = flow_.address_register(step);
      if (through < links.size() && links[through]) {
        step.exit = Exit::local_return;
      } else if (through == return_address_code && flow_.routine->origin != Routine::Origin::kernel) {
        step.exit = Exit::leave;
      } else {
        flow_.dead_ends.push_back({DeadEnd::Why::unknown_address, step.offset, 0});
      }
    }
    flow_.returns = flow_.returns || step.exit == Exit::leave || step.exit == Exit::tail_call;
  }
}

void Tracer::make_blocks() {
  const std::vector<Step>& steps = flow_.steps;
  if (steps.empty()) return;
  const auto after = [](const Step& step) { return step.offset + step.size; };
  std::vector<std::uint32_t> leaders{0};
  const auto lead = [&](std::uint32_t offset) {
    if (const Step* step = flow_.step_at(offset)) leaders.push_back(std::uint32_t(step - steps.data()));
  };
  std::map<unsigned, std::vector<std::uint32_t>> return_sites;
  lead(flow_.routine->entry.offset);
  for (std::uint32_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (has_target(step.exit)) lead(step.target);
    if (step.exit == Exit::local_call) return_sites[flow_.address_register(step)].push_back(after(step));
    if (i + 1 == steps.size()) break;
    // Instructions overlap if a branch goes into the middle of one.
    if (steps[i + 1].offset != after(step)) lead(after(step));
    if (steps[i + 1].offset != after(step) || (step.exit != Exit::next && step.exit != Exit::call))
      leaders.push_back(i + 1);
  }
  std::ranges::sort(leaders);
  leaders.erase(std::unique(leaders.begin(), leaders.end()), leaders.end());

  std::vector<Block>& blocks = flow_.blocks;
  blocks.resize(leaders.size());
  const auto block_of = [&](const Step* step) {
    return std::uint32_t(std::ranges::lower_bound(leaders, step - steps.data()) - leaders.begin());
  };
  flow_.entry_block = block_of(flow_.step_at(flow_.routine->entry.offset));
  std::size_t return_edges = 0;
  for (std::uint32_t i = 0; i < blocks.size(); ++i) {
    blocks[i].first = leaders[i];
    blocks[i].end = i + 1 < blocks.size() ? leaders[i + 1] : std::uint32_t(steps.size());
    const auto link = [&](std::uint32_t offset) {
      if (const Step* step = flow_.step_at(offset)) {
        blocks[i].successors.push_back(block_of(step));
        blocks[block_of(step)].predecessors.push_back(i);
      }
    };
    const Step& last = steps[blocks[i].end - 1];
    if (goes_on(last.exit) && last.exit != Exit::local_call) link(after(last));
    if (has_target(last.exit) && (last.exit != Exit::branch || last.target != after(last))) link(last.target);
    if (last.exit != Exit::local_return) continue;
    const std::vector<std::uint32_t>& sites = return_sites[flow_.address_register(last)];
    return_edges += sites.size();
    if (return_edges <= most_return_edges) {
      std::ranges::for_each(sites, link);
    } else {
      flow_.dead_ends.push_back({DeadEnd::Why::too_long, last.offset, last.offset});
    }
  }
}

}  // namespace wavesmith::core
