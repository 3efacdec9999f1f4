// The steps that steer a wave: branches, barriers, modes and hardware registers. Each but `idle` ends its block.
#include <bit>
#include <utility>

#include "base/format.hpp"
#include "codec/banks.hpp"
#include "codec/facts.hpp"
#include "emulator/control/workgroup.hpp"
#include "emulator/operation.hpp"

namespace wavesmith::core::emulator {
namespace {

struct Operands {
  Operand first, second;     // the sources, in the order of the text
  std::uint64_t target = 0;  // of a direct branch
  std::uint16_t result = sink_index;
  std::uint8_t result_dwords = 0;
  std::array<std::uint8_t, 2> arguments{};
};

std::uint64_t bits_of(const Wave& wave, const Operand& operand) {
  if (!operand.is(Operand::Kind::scalar)) return operand.bits;
  return operand.dwords == 1 ? wave.scalar[operand.index] : wave.pair(operand.index);
}

void set_result(Wave& wave, const Operands& operands, std::uint64_t value) {
  if (operands.result_dwords == 2) return wave.set_pair(operands.result, value);
  wave.scalar[operands.result] = std::uint32_t(value);
}

Operands operands_of(const Decoded& decoded, const Operation& operation) {
  Operands operands{.arguments = {operation.arguments[0], operation.arguments[1]}};
  const Pattern& pattern = pattern_of(decoded.instruction.form);
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    const Slot& slot = slot_of(pattern, i);
    const Operand operand = decoded.operand(slot);
    if (slot.is(SlotFlag::written)) {
      operands.result = operand.index;
      operands.result_dwords = operand.dwords;
    } else if (slot.kind != SlotKind::branch) {
      (operands.first.is(Operand::Kind::absent) ? operands.first : operands.second) = operand;
    }
  }
  if (const auto distance = branch_distance(decoded.instruction)) operands.target = decoded.address + *distance;
  return operands;
}

std::uint32_t with_field(std::uint32_t word, unsigned first_bit, unsigned bits, std::uint64_t value) {
  const std::uint32_t mask = low_bits(bits) << first_bit;
  return (word & ~mask) | (std::uint32_t(value) << first_bit & mask);
}

Workgroup& group_of(const Wave& wave) { return *wave.control->group; }
std::uint32_t& m0_of(Wave& wave) { return wave.scalar[group_of(wave).dispatch.m0]; }

// Branches.

struct Branch {
  std::uint64_t target;
  std::uint64_t mask;  // of the pair that is tested
  unsigned index;
  bool if_zero;
};

void branch_if(Wave& wave, const Branch& test) {
  const std::uint64_t bits = test.mask >> 32 == 0 ? wave.scalar[test.index] & test.mask : wave.pair(test.index);
  if ((bits == 0) == test.if_zero) wave.control->pc = test.target;
}

Step make_branch(const Decoded& decoded, std::uint64_t target) {
  const std::uint64_t lanes = ~LaneMask{0} >> (max_lanes - decoded.lanes());
  const bool if_zero = decoded.is(Trait::if_equal);
  const Branch test = decoded.is(Trait::reads_scc)    ? Branch{target, 1, scc_index, if_zero}
                      : decoded.is(Trait::reads_vcc)  ? Branch{target, lanes, vcc_code, if_zero}
                      : decoded.is(Trait::reads_exec) ? Branch{target, lanes, exec_code, if_zero}
                                                      : Branch{target, 0, scc_index, true};
  return make_step<branch_if>(decoded, test);
}

std::uint64_t target_of(const Wave& wave, const Operands& operands, const Operand& source) {
  return operands.target != 0 ? operands.target : bits_of(wave, source);
}

void jump_and_link(Wave& wave, const Operands& operands) {
  const std::uint64_t target = target_of(wave, operands, operands.first);
  wave.set_pair(operands.result, wave.control->pc);
  wave.control->pc = target;
}

// The side with fewer lanes goes first. The other's EXEC and address wait on a stack in the lowest SGPRs.
void fork_lanes(Wave& wave, const Operands& operands) {
  const LaneMask taken = bits_of(wave, operands.first) & wave.exec(), others = wave.exec() & ~taken;
  const std::uint64_t target = target_of(wave, operands, operands.second), next = wave.control->pc;
  const bool jumps = others == 0 || (taken != 0 && std::popcount(others) >= std::popcount(taken));
  if (jumps) wave.control->pc = target;
  if (taken == 0 || others == 0) return;
  const unsigned top = 4 * (wave.mode >> branch_stack_shift);
  wave.set_pair(top, jumps ? others : taken);
  wave.set_pair(top + 2, jumps ? next : target);
  wave.set_pair(exec_code, jumps ? taken : others);
  wave.mode += 1U << branch_stack_shift;
}

void join_lanes(Wave& wave, const Operands& operands) {
  if (wave.mode >> branch_stack_shift == bits_of(wave, operands.first)) return;
  wave.mode -= 1U << branch_stack_shift;
  const unsigned top = 4 * (wave.mode >> branch_stack_shift);
  wave.set_pair(exec_code, wave.pair(top));
  wave.control->pc = wave.pair(top + 2);
}

void begin_halves(Wave& wave, const Operands& operands) {
  std::uint32_t& high = wave.scalar[exec_code + 1];
  if (wave.pair(exec_code) == 0) {
    wave.control->pc = operands.target;
  } else {
    wave.scalar[operands.result] = wave.scalar[exec_code] == 0 ? 0 : std::exchange(high, 0);
  }
}

void end_halves(Wave& wave, const Operands& operands) {
  std::uint32_t &low = wave.scalar[exec_code], &high = wave.scalar[exec_code + 1],
                &saved = wave.scalar[operands.result];
  if (high != 0) {
    low = saved;
  } else if (saved != 0) {
    high = std::exchange(saved, std::exchange(low, 0));
    wave.control->pc = operands.target;
  }
}

// Barriers.

// An index into Workgroup::barriers. The trap handler's, a cluster's and those that were not asked for do nothing, and
// so do all in a workgroup of one wave.
std::optional<unsigned> barrier_of(const Wave& wave, const Operand& operand) {
  const Workgroup& group = group_of(wave);
  const int number =
      operand.is(Operand::Kind::scalar) ? int(wave.scalar[operand.index] & 0x1f) : std::int16_t(operand.bits);
  if (group.waves.size() == 1) return std::nullopt;
  if (number == -1) return 0;
  return number > 0 && unsigned(number) <= std::min(group.dispatch.named_barriers, barrier_count - 1)
             ? std::optional<unsigned>(number)
             : std::nullopt;
}

void take_member_count(Wave& wave, const Operand& operand, unsigned index) {
  const unsigned members = operand.is(Operand::Kind::scalar) ? wave.scalar[operand.index] >> 16 & 0x7f : 0;
  if (members != 0) group_of(wave).barriers[index].members = members;
}

void signal_and_wait(Wave& wave, const Operands& /*operands*/) {
  group_of(wave).signal(*wave.control, 0);
  group_of(wave).wait(*wave.control, 0);
}

void signal_one(Wave& wave, const Operands& operands) {
  const auto index = barrier_of(wave, operands.first);
  if (!index) return;
  take_member_count(wave, operands.first, *index);
  const bool is_first = group_of(wave).signal(*wave.control, *index);
  if (operands.arguments[0] != 0) wave.set_scc(is_first);
}

// Any number of a named barrier means the one that the wave has joined.
void wait_for_one(Wave& wave, const Operands& operands) {
  const auto number = std::int16_t(operands.first.bits);
  const bool is_named = number > 0 && wave.control->joined != 0;
  if (is_named || (number == -1 && group_of(wave).waves.size() > 1))
    group_of(wave).wait(*wave.control, is_named ? wave.control->joined : 0);
}

void init_one(Wave& wave, const Operands& operands) {
  const unsigned index = barrier_of(wave, operands.first).value_or(0);
  if (index == 0) return;
  take_member_count(wave, operands.first, index);
  group_of(wave).barriers[index].signals = 0;
}

void join_one(Wave& wave, const Operands& operands) {
  wave.control->joined = barrier_of(wave, operands.first).value_or(0);
  wave.control->is_released[1] = false;
}

void leave_joined(Wave& wave, const Operands& /*operands*/) {
  const unsigned index = std::exchange(wave.control->joined, 0);
  if (index != 0) group_of(wave).leave(index);
  wave.set_scc(index != 0 && group_of(wave).barriers[index].members == 0);
}

void query_one(Wave& wave, const Operands& operands) {
  const auto index = barrier_of(wave, operands.first);
  const Barrier counts = index ? group_of(wave).barriers[*index] : Barrier{};
  set_result(
      wave, operands,
      group_of(wave).dispatch.named_barriers / 4 << 24 | counts.signals << 16 | counts.members << 4 | (index ? 1 : 0));
}

// The semaphores and barriers of the whole chip. A wave that must wait runs the instruction again.

enum class SyncAction : std::uint8_t { init, give, give_many, take, release_all, meet };

struct Sync {
  std::uint64_t address;
  std::uint32_t offset;
  Operand data;
  SyncAction action;
};

void synchronize(Wave& wave, const Sync& sync) {
  Dispatch& dispatch = group_of(wave).dispatch;
  const std::scoped_lock lock(dispatch.mutex);
  GlobalSync& state = dispatch.global_syncs[((m0_of(wave) >> 16) + sync.offset) % dispatch.global_syncs.size()];
  const bool has_data = sync.data.is(Operand::Kind::vector);
  const std::uint32_t value =
      has_data ? wave.vector[sync.data.index].lane[std::countr_zero(wave.exec()) % max_lanes] : 0;
  std::optional<std::uint32_t>& waiting = wave.control->global_releases;
  if (waiting && *waiting != state.releases) return waiting.reset();
  switch (sync.action) {
    case SyncAction::init: state.count = value; return;
    case SyncAction::give: ++state.count; return;
    case SyncAction::give_many: state.count += value; return;
    case SyncAction::release_all: ++state.releases; return;
    case SyncAction::take:
      if (state.count == 0) break;
      --state.count;
      return waiting.reset();
    case SyncAction::meet:
      if (waiting || state.count-- != 0) break;
      state = {value, state.releases + 1};
      return;
  }
  waiting = state.releases;
  wave.control->pc = sync.address;
  group_of(wave).sleep(*wave.control);
}

// Hardware registers.

enum class Hardware : std::uint8_t {
  kept,
  mode,
  status,
  apertures,
  scratch_low,
  scratch_high,
  clock_low,
  clock_high,
  wave_id
};

struct HardwareAccess {
  Operand value;
  HardwareField field;
  Hardware kind;
  std::uint16_t result;
  std::uint8_t bank_shift = 0;  // if the value replaces the VGPR banks too, whatever the field
};

Hardware hardware_of(const Decoded& decoded, HardwareField field) {
  const auto is = [&](std::string_view name) { return field.is_in(format("HW_REG_{}", name), decoded.target); };
  if (is("MODE")) return Hardware::mode;
  if (is("STATUS")) return Hardware::status;
  if (is("SH_MEM_BASES")) return Hardware::apertures;
  if (is("FLAT_SCR_LO") || is("SCRATCH_BASE_LO")) return Hardware::scratch_low;
  if (is("FLAT_SCR_HI") || is("SCRATCH_BASE_HI")) return Hardware::scratch_high;
  if (is("SHADER_CYCLES") || is("SHADER_CYCLES_LO")) return Hardware::clock_low;
  if (is("SHADER_CYCLES_HI")) return Hardware::clock_high;
  if (is("HW_ID") || is("HW_ID1")) return Hardware::wave_id;
  if (is("GPR_ALLOC") || is("LDS_ALLOC"))
    refuse(decoded, "where a wave's registers and LDS lie on the chip is not modelled");
  return Hardware::kept;
}

std::uint32_t read_hardware(const Wave& wave, const HardwareAccess& access) {
  constexpr std::uint32_t execz = 1 << 9, vccz = 1 << 10, valid = 1 << 16;
  const WaveControl& control = *wave.control;
  switch (access.kind) {
    case Hardware::mode: return wave.mode;
    case Hardware::status: {
      const bool has_scc = !has(control.group->dispatch.target, Feature::split_barriers);
      return (has_scc && wave.scc() ? 1 : 0) | (wave.exec() == 0 ? execz : 0) | (wave.mask(vcc_code) == 0 ? vccz : 0) |
             valid;
    }
    case Hardware::apertures: return shared_aperture >> 32 | private_aperture >> 48;
    case Hardware::scratch_low: return std::uint32_t(control.flat_scratch);
    case Hardware::scratch_high: return std::uint32_t(control.flat_scratch >> 32);
    case Hardware::clock_low: return std::uint32_t(control.group->time());
    case Hardware::clock_high: return std::uint32_t(control.group->time() >> 32);
    case Hardware::wave_id: return control.number;
    default: return control.hardware[access.field.id];
  }
}

void get_hardware(Wave& wave, const HardwareAccess& access) {
  wave.scalar[access.result] = read_hardware(wave, access) >> access.field.first_bit & low_bits(access.field.bits);
}

void set_hardware(Wave& wave, const HardwareAccess& access) {
  WaveControl& control = *wave.control;
  const std::uint64_t value = bits_of(wave, access.value);
  const std::uint64_t word = with_field(read_hardware(wave, access), access.field.first_bit, access.field.bits, value);
  if (access.kind == Hardware::mode) wave.mode = std::uint32_t(word);
  if (access.bank_shift != 0) wave.mode = with_field(wave.mode, access.bank_shift, 8, value >> access.bank_shift);
  if (access.kind == Hardware::scratch_low) control.flat_scratch = control.flat_scratch >> 32 << 32 | word;
  if (access.kind == Hardware::scratch_high) control.flat_scratch = word << 32 | std::uint32_t(control.flat_scratch);
  if (access.kind == Hardware::kept) control.hardware[access.field.id] = std::uint32_t(word);
}

Step make_hardware_step(const Decoded& decoded, const Operands& operands) {
  const HardwareField field = hardware_field(decoded.instruction);
  HardwareAccess access{operands.second, field, hardware_of(decoded, field), operands.result};
  if (decoded.is(Trait::register_get)) return make_step<get_hardware>(decoded, access);
  if (access.kind == Hardware::mode && has(decoded.target, Feature::mode_clobbers_banks) &&
      literal_size(decoded.instruction) != 0)
    access.bank_shift = std::uint8_t(bank_shift(decoded.target));
  return make_step<set_hardware>(decoded, access);
}

void set_mode_field(Wave& wave, const Operands& operands) {
  wave.mode = with_field(wave.mode, operands.arguments[0], operands.arguments[1], operands.first.bits);
}

// M0 has the index in its low byte, and in bits 12 to 15 which operands it applies to.
void set_indexing(Wave& wave, const Operands& operands) {
  const bool has_index = operands.arguments[0] != 0, has_operands = operands.arguments[1] != 0;
  const std::uint64_t index = bits_of(wave, operands.first);
  std::uint32_t& m0 = m0_of(wave);
  if (has_index) m0 = with_field(m0, 0, 8, index);
  if (has_operands) m0 = with_field(m0, 12, 4, has_index ? operands.second.bits : operands.first.bits);
  if (has_index == has_operands) wave.mode = has_index ? wave.mode | gpr_index_bit : wave.mode & ~gpr_index_bit;
}

void read_clock(Wave& wave, const Operands& operands) { set_result(wave, operands, group_of(wave).time()); }

Step idle_step() {
  return {[](Wave&, const Step&) {}};
}

Step make_message_step(const Decoded& decoded, const Operands& operands) {
  const NamedValue* entry = find_value(names_of(NameTable::messages), operands.first.bits, decoded.target);
  const std::string_view name = entry == nullptr ? "" : view(entry->name);
  if (name == "MSG_RTN_GET_REALTIME") return make_step<read_clock>(decoded, operands);
  if (name == "MSG_DEALLOC_VGPRS" || name == "MSG_INTERRUPT") return idle_step();
  if (name == "MSG_RTN_GET_DOORBELL" || name == "MSG_RTN_GET_DDID" || name == "MSG_RTN_GET_SE_AID_ID")
    return make_step<[](Wave& wave, const Operands& its) { set_result(wave, its, 0); }>(decoded, operands);
  refuse(decoded, "its message is for graphics or a trap handler, which are not modelled");
}

Step make_barrier_step(const Decoded& decoded, ControlNative native, const Operands& operands) {
  using enum ControlNative;
  switch (native) {
    case signal_barrier: return make_step<signal_one>(decoded, operands);
    case wait_barrier: return make_step<wait_for_one>(decoded, operands);
    case init_barrier: return make_step<init_one>(decoded, operands);
    case join_barrier: return make_step<join_one>(decoded, operands);
    case leave_barrier: return make_step<leave_joined>(decoded, operands);
    case barrier_state: return make_step<query_one>(decoded, operands);
    default: return make_step<signal_and_wait>(decoded, operands);
  }
}

}  // namespace

Step make_control_step(const Decoded& decoded) {
  using enum ControlNative;
  constexpr unsigned debug_trap = 3;
  const Operation& operation = operation_of(decoded.target, decoded.instruction.form);
  const auto native = operation.as<ControlNative>();
  if (native == idle) return idle_step();
  if (native == global_sync) {
    return make_step<synchronize>(decoded, Sync{decoded.address, decoded.modifier(SlotName::offset),
                                                decoded.operand(SlotName::data0), SyncAction(operation.arguments[0])});
  }
  Operands operands = operands_of(decoded, operation);
  switch (native) {
    case end_wave: return {[](Wave& wave, const Step&) { group_of(wave).end(*wave.control); }};
    case sleep: return {[](Wave& wave, const Step&) { group_of(wave).sleep(*wave.control); }};
    case trap:
      if ((operands.first.bits & 0xff) == debug_trap) return idle_step();
      throw Stop{"trap", format("the kernel raises trap {}, which aborts the launch", operands.first.bits & 0xff)};
    case halt:
      if ((operands.first.bits & 1) == 0) return idle_step();
      throw Stop{"trap", "the wave halts, and only a debugger could wake it"};
    case illegal:
      throw Stop{"illegal-instruction", format("the wave reaches {}, which must never run", decoded.mnemonic())};
    case branch: return make_branch(decoded, operands.target);
    case get_pc:
      return make_step<[](Wave& wave, const Operands& its) { wave.set_pair(its.result, wave.control->pc); }>(decoded,
                                                                                                             operands);
    case jump: return make_step<jump_and_link>(decoded, operands);
    case add_pc:
      return make_step<[](Wave& wave, const Operands& its) { wave.control->pc += bits_of(wave, its.first); }>(decoded,
                                                                                                              operands);
    case fork_branch: return make_step<fork_lanes>(decoded, operands);
    case join_branch: return make_step<join_lanes>(decoded, operands);
    case first_half: return make_step<begin_halves>(decoded, operands);
    case second_half: return make_step<end_halves>(decoded, operands);
    case send_message: return make_message_step(decoded, operands);
    case read_time: return make_step<read_clock>(decoded, operands);
    case wave_number:
      return make_step<[](Wave& wave, const Operands& its) { set_result(wave, its, wave.control->number); }>(decoded,
                                                                                                             operands);
    case hardware_register: return make_hardware_step(decoded, operands);
    case set_banks:
      // MODE has the result's bank first.
      operands.first.bits = std::rotl(std::uint8_t(operands.first.bits), 2);
      operands.arguments = {std::uint8_t(bank_shift(decoded.target)), 8};
      [[fallthrough]];
    case set_mode: return make_step<set_mode_field>(decoded, operands);
    case set_skip:
      return make_step<[](Wave& wave, const Operands& its) {
        wave.mode = with_field(wave.mode, std::countr_zero(skip_bit), 1,
                               bits_of(wave, its.first) >> (bits_of(wave, its.second) & 31));
      }>(decoded, operands);
    case index_vgprs: return make_step<set_indexing>(decoded, operands);
    case resize_vgprs:
      return make_step<[](Wave& wave, const Operands& its) {
        wave.set_scc((bits_of(wave, its.first) & 0x1ff) <= group_of(wave).dispatch.room.vgprs);
      }>(decoded, operands);
    default: return make_barrier_step(decoded, native, operands);
  }
}

}  // namespace wavesmith::core::emulator
