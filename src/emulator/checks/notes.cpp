#include "emulator/checks/notes.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "codec/facts.hpp"
#include "emulator/operation.hpp"
#include "program/uses.hpp"

namespace wavesmith::core::emulator {
namespace {

Notes::Kind kind_of(const Operation& operation) {
  using enum Notes::Kind;
  if (operation.unit == ExecutionUnit::memory)
    return operation.as<MemoryNative>() == MemoryNative::cache ? other : accesses;
  if (operation.unit != ExecutionUnit::control) return computes;
  const auto native = operation.as<ControlNative>();
  if (native == ControlNative::branch) return branches;
  return native == ControlNative::jump || native == ControlNative::add_pc ? jumps : other;
}

// Nothing for the state that is always set, and never loaded.
std::optional<Touch> touch_of(const Decoded& decoded, Access access) {
  Touch touch{
      .dwords = access.dwords, .halves = both_halves, .roles = std::uint16_t(roles_of(access, decoded.instruction))};
  if (access.code >= src_vccz_code && access.code <= lds_direct_code) {
    access = behind_status(access, decoded.target);
    access.slot = nullptr;
    touch.dwords = access.dwords;
  }
  if (access.slot == nullptr) {
    const bool is_given = access.code == exec_code ? !access.written : access.code == flat_scratch_of(decoded.target);
    if (is_given || access.code > scc_code) return std::nullopt;
    touch.first = access.code == scc_code ? scc_index : access.code;
    return touch;
  }
  const Operand operand = decoded.operand(*access.slot);
  if (!operand.is(Operand::Kind::scalar) && !operand.is(Operand::Kind::vector)) return std::nullopt;
  touch.first = std::uint16_t(operand.index + (operand.is(Operand::Kind::vector) ? first_vector : 0));
  if (const Half half = touched_half(decoded.instruction, access); half != Half::whole)
    touch.halves = half == Half::low ? low_half : high_half;
  return touch;
}

// A plain store's data is looked at only once it is known where that goes. A tensor's descriptor has unused fields.
void sort_memory_operand(const Decoded& decoded, const Access& access, const Notes& notes, Touch& touch) {
  if (!access.read || (access.slot != nullptr && access.slot->name == SlotName::dst)) return;
  const bool is_data = touch.is(Role::data) && !decoded.is(Trait::lds_transfer);
  touch.steers = !is_data && !decoded.is(Trait::tensor);
  touch.is_result = is_data && (decoded.is(Trait::smem) || decoded.is(Trait::atomic) || notes.converts);
}

bool is_whole(const Slot* slot) { return slot == nullptr || type_of(*slot).element_bits * type_of(*slot).count >= 32; }

void note_lanes(const Decoded& decoded, const Operation& operation, const Accesses& accesses, Notes& notes) {
  const bool is_alu = operation.unit == ExecutionUnit::alu;
  const bool has_parts = decoded.is(Trait::sdwa) || (is_alu && operation.as<AluNative>() == AluNative::part);
  notes.is_lanewise = is_alu ? decoded.is(Trait::valu) && !decoded.is(Trait::dpp)
                             : notes.kind == Notes::Kind::accesses && !decoded.is(Trait::smem) &&
                                   operation.as<MemoryNative>() != MemoryNative::load_transposed;
  if (operation.unit == ExecutionUnit::matrix) notes.is_lanewise = !decoded.is(Trait::matrix);
  notes.overwrites = operation.unit != ExecutionUnit::lanes && !decoded.is(Trait::dpp) && !has_parts;
  notes.compares = is_alu && !has_parts && decoded.slot(SlotName::dst) == nullptr;
  for (const Access& access : accesses) {
    if (access.slot == nullptr) continue;
    if (access.written && is_vector(access.code) && (access.partial || !is_whole(access.slot)))
      notes.overwrites = false;
    if (access.read && !is_whole(access.slot)) notes.compares = false;
  }
}

// The counters of the VALU and of replays depend on time, which is not modelled.
bool is_modelled(Counter counter) {
  return !counter_rows[unsigned(counter)].alu && !counter_rows[unsigned(counter)].replay;
}

void note_counters(const Decoded& decoded, const Accesses& accesses, RuleTable& rules, Notes& notes) {
  const Instruction& instruction = decoded.instruction;
  const FormRules& own = rules.of_form(instruction.form);
  const unsigned qualities = qualities_of(instruction, accesses, decoded.target);
  std::vector<Wait> waits;
  for (const WaitRow* row : own.waits) {
    const unsigned count = rules.count_of(*row, load<std::uint32_t>(instruction.bytes.data()));
    if (count != no_wait && is_modelled(row->counter)) waits.push_back({row, count});
  }
  for (unsigned i = 0; decoded.is(Trait::idle_wait) && i < counter_count; ++i) {
    if (const WaitRow* row = rules.field(Counter(i)).row) waits.push_back({row, 0});
  }
  std::vector<const CountRow*> counts;
  for (const CountRow* row : own.counts) {
    if (is_modelled(row->counter) && row->counted.holds(instruction.form, qualities) &&
        (counts.empty() || counts.back()->counter != row->counter))
      counts.push_back(row);
  }
  notes.waits = keep<Wait>(*decoded.arena, waits);
  notes.counts = keep<const CountRow*>(*decoded.arena, counts);
}

void abridge(Notes& notes) {
  if (notes.kind == Notes::Kind::accesses || !notes.waits.empty() || !notes.counts.empty() || notes.is(Trait::barrier))
    return;
  std::vector<std::uint16_t> all;
  for (const Touch& touch : notes.touches) {
    for (unsigned number = touch.first; number < touch.end(); ++number) {
      if (std::ranges::find(all, number) == all.end()) all.push_back(number);
    }
  }
  if (all.size() > notes.brief.size()) return;
  notes.brief.fill(zero_index);
  std::ranges::copy(all, notes.brief.begin());
  notes.brief_count = std::uint8_t(all.size());
  notes.is_brief = true;
}

}  // namespace

Notes notes_of(const Decoded& decoded, RuleTable& rules) {
  const Operation& operation = operation_of(decoded.target, decoded.instruction.form);
  const Accesses accesses = accesses_of(decoded.instruction, decoded.target);
  Notes notes{.kind = kind_of(operation), .form = decoded.instruction.form, .address = decoded.address};
  notes.converts = notes.kind == Notes::Kind::accesses && operation.as<MemoryNative>() == MemoryNative::convert_format;
  std::vector<Touch> touches;
  for (const Access& access : accesses) {
    std::optional<Touch> touch = touch_of(decoded, access);
    if (!touch) continue;
    if (notes.kind == Notes::Kind::accesses) sort_memory_operand(decoded, access, notes, *touch);
    if (notes.kind == Notes::Kind::branches || notes.kind == Notes::Kind::jumps) touch->steers = access.read;
    touches.push_back(*touch);
  }
  notes.touches = keep<Touch>(*decoded.arena, touches);
  note_lanes(decoded, operation, accesses, notes);
  note_counters(decoded, accesses, rules, notes);
  abridge(notes);
  return notes;
}

std::string name_of_register(unsigned number, VectorRoom room, const Target& target) {
  if (number == scc_index) return "scc";
  if (number < first_vector) return register_name({std::uint16_t(number)}, target);
  const unsigned index = number - first_vector;
  return index < room.vgprs ? format("v{}", index) : format("a{}", index - room.vgprs);
}

}  // namespace wavesmith::core::emulator
