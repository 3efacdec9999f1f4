#include "emulator/checks/checker.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/format.hpp"
#include "emulator/control/workgroup.hpp"
#include "emulator/memory/makers.hpp"

namespace wavesmith::core::emulator {
namespace {

bool is_result(const CountRow& row) { return (row.busy & mask_of(Role::written)) != 0; }

bool stores_in_lds(const Notes& notes) { return notes.is(Trait::data_share) && notes.is(Trait::store); }

// How bad it is that an instruction overwrites a register that is busy, if at all.
std::optional<Severity> overwriting(const Notes& notes, const CountRow& earlier) {
  for (const CountRow* row : notes.counts) {
    if (row->counter != earlier.counter || row->queue != earlier.queue || row->queue == 0) continue;
    if (row->writes != 0 && row->writes == earlier.writes) return std::nullopt;
    if (is_result(earlier)) return Severity::warning;
  }
  return Severity::error;
}

// The hardware drops what lies outside LDS, and Triton and Tensile mask a lane by giving it these addresses.
bool masks_lane(std::uint32_t address) { return address == 0x7fff'ffff || address >> 20 == 0xf; }

// A loop of compare-and-swap starts with a plain load, and tries again if that was out of date.
bool starts_retry_loop(const Notes& load, const Notes& atomic) {
  constexpr std::uint64_t longest_loop = 1024;
  const auto data = std::ranges::count_if(atomic.touches, [](const Touch& each) { return each.is(Role::data); });
  const bool compares = data == 2 || (atomic.is(Trait::flat) && atomic.touches[0].is(Role::written));
  return !load.is(Trait::store) && atomic.is(Trait::atomic) && compares && atomic.address - load.address < longest_loop;
}

}  // namespace

Checker::Checker(Workgroup& group, Code& code, unsigned waves)
    : lds(group.dispatch.lds_size, waves), group_(group), code_(code) {
  const VectorRoom room = group.dispatch.room;
  for (unsigned i = 0; i < waves; ++i) waves_.emplace_back(i, room.vgprs + room.agprs + spare_vectors, lds);
}

void Checker::start_wave(const Wave& wave, unsigned user_sgprs, unsigned first_system, unsigned end, unsigned vgprs) {
  const Dispatch& dispatch = group_.dispatch;
  WaveChecks& checks = waves_[wave.control->number];
  checks.registers.start(wave);
  checks.outstanding.start();
  checks.scratch_used = 0;
  const auto set = [&](unsigned first, unsigned count) {
    for (unsigned i = 0; i < count; ++i) checks.registers.set(first + i);
  };
  const unsigned first_trap = instruction_set(dispatch.target).first_trap_register;
  set(0, user_sgprs);
  set(first_system, end - first_system);
  set(first_trap, unsigned(value_of(dispatch.target, Property::trap_registers)));
  set(exec_code, 2);
  if (has(dispatch.target, Feature::scratch_set_up_by_hardware) && dispatch.flat_scratch != 0)
    set(dispatch.flat_scratch, 2);
  set(first_vector, vgprs);
}

std::string Checker::name(unsigned number) const {
  return name_of_register(number, group_.dispatch.room, group_.dispatch.target);
}

void Checker::run_closely(Wave& wave, const Step& step, const Notes& notes, LaneMask lanes) {
  UnsetBits& registers = own_->registers;
  notes_ = &notes;
  for (const Wait& wait : notes.waits) own_->outstanding.wait(wait.row->counter, wait.count);
  RegisterState all;
  for (const Touch& touch : notes.touches) {
    for (unsigned number = touch.first; number < touch.end(); ++number) {
      all.unset |= registers.states[number].unset;
      all.busy |= registers.states[number].busy;
    }
  }
  if (all.busy != 0) check_busy(notes, lanes);
  if (notes.is(Trait::barrier)) check_barrier();
  has_reached_lds_ = false;

  if (all.unset != 0 && notes.kind == Notes::Kind::computes) {
    registers.compute(wave, step, notes, lanes);
    if (const auto number = registers.first_unset({exec_code, std::uint8_t(wave.lanes / 32)}, wave.all_lanes))
      report_unset(*number, 32 * (*number - exec_code) + std::countr_zero(registers.bits(*number, 0)), "chooses lanes");
    registers.set(exec_code);
    registers.set(exec_code + 1);
  } else {
    if (all.unset != 0) check_operands(wave, notes, lanes);
    step.run(wave, step);
  }
  if (!notes.counts.empty()) issue(notes, lanes);
}

// The results are taken for set. A load from LDS or scratch may then say otherwise.
void Checker::check_operands(const Wave& wave, const Notes& notes, LaneMask lanes) {
  constexpr int half_a_dword = 16;
  UnsetBits& registers = own_->registers;
  for (const Touch& touch : notes.touches) {
    const auto number = touch.steers || touch.is_result ? registers.first_unset(touch, lanes) : std::nullopt;
    if (!number) continue;
    const auto lane = unsigned(std::countr_zero(registers.states[*number].unset & lanes));
    if (touch.is_result && notes.converts && std::popcount(registers.bits(*number, lane)) <= half_a_dword) continue;
    // One set bit decides whether a mask is 0.
    bool is_decided = false;
    for (unsigned i = touch.first; notes.kind == Notes::Kind::branches && i < touch.end(); ++i)
      is_decided |= (wave.scalar[i] & ~registers.bits(i, 0)) != 0;
    if (is_decided) continue;
    report_unset(*number, touch.is_vector() ? std::optional(lane) : std::nullopt,
                 touch.is_result                       ? "goes to memory"
                 : notes.kind == Notes::Kind::branches ? "decides a branch"
                                                       : "is part of an address");
  }
  for (const Touch& touch : notes.touches) {
    if (touch.is(Role::written)) registers.set(touch, lanes);
  }
}

void Checker::report_unset(unsigned number, std::optional<unsigned> lane, std::string_view use) {
  Sighting* sighting = group_.report("unset-value", lane);
  if (sighting == nullptr) return;
  const Origin& origin = own_->registers.origin(number);
  const std::array<std::string, 4> sources = {
      format("depends on {}, which nothing has set", name(origin.number)), "comes from LDS that holds no set value",
      "comes from scratch that holds no set value", "comes from beyond the end of a buffer"};
  const bool is_spare = number + spare_vectors >= own_->registers.states.size();
  sighting->found.problem.message = format("{} {}, but {}", is_spare ? "the data" : name(number), use,
                                           origin.address == 0 ? "nothing has set it" : sources[unsigned(origin.kind)]);
  if (origin.address != notes_->address) sighting->cause = origin.address;
}

Problem* Checker::report_wait(std::string_view rule, const Unfinished& earlier, std::optional<unsigned> lane) {
  Sighting* sighting = group_.report(rule, lane);
  if (sighting == nullptr) return nullptr;
  Remedy remedy;
  remedy.counts[unsigned(earlier.row->counter)] = std::uint8_t(own_->outstanding.younger(earlier));
  sighting->cause = earlier.notes->address;
  sighting->found.problem.fix = code_.rules().text_of(remedy);
  return &sighting->found.problem;
}

// Returns whether it reports something.
bool Checker::check_against(const Notes& notes, LaneMask lanes, const Unfinished& earlier) {
  for (const Touch& busy : earlier.notes->touches) {
    if ((busy.roles & earlier.row->busy) == 0 || (busy.is_vector() && (earlier.lanes & lanes) == 0)) continue;
    for (const Touch& touch : notes.touches) {
      if (touch.first >= busy.end() || busy.first >= touch.end() || (touch.halves & busy.halves) == 0) continue;
      const bool reads = is_result(*earlier.row) && touch.is(Role::read);
      const std::optional<Severity> severity = reads                     ? Severity::error
                                               : touch.is(Role::written) ? overwriting(notes, *earlier.row)
                                                                         : std::nullopt;
      if (!severity) continue;
      if (Problem* problem = report_wait("missing-wait", earlier)) {
        problem->severity = *severity;
        problem->message =
            format("{} is {} while {}", name(std::max(touch.first, busy.first)), reads ? "read" : "overwritten",
                   is_result(*earlier.row) ? "a load into it is outstanding" : "it may not have been read yet");
      }
      return *severity == Severity::error;
    }
  }
  return false;
}

// The run goes on as if the wait were there, so that one fault gives one finding.
void Checker::check_busy(const Notes& notes, LaneMask lanes) {
  Outstanding& outstanding = own_->outstanding;
  for (const std::vector<Unfinished>& list : outstanding.lists) {
    const auto youngest = std::find_if(list.rbegin(), list.rend(),
                                       [&](const Unfinished& each) { return check_against(notes, lanes, each); });
    if (youngest != list.rend()) outstanding.wait(youngest->row->counter, outstanding.younger(*youngest));
  }
}

void Checker::check_barrier() {
  for (const std::vector<Unfinished>& list : own_->outstanding.lists) {
    const auto store = std::find_if(list.rbegin(), list.rend(), [](const Unfinished& each) {
      return stores_in_lds(*each.notes) && each.row->writes != 0 && each.lanes != 0;
    });
    Problem* problem = store == list.rend() || group_.waves.size() == 1 ? nullptr : report_wait("barrier", *store);
    if (problem == nullptr) continue;
    problem->severity = Severity::warning;
    problem->message = "other waves may pass this barrier before a store has reached LDS";
  }
}

// A row that is only a warning to `check` is one for flat addresses, and here it is known whether they lay in LDS.
void Checker::issue(const Notes& notes, LaneMask lanes) {
  for (const CountRow* row : notes.counts) {
    const unsigned limit = code_.rules().field(row->counter).limit;
    const bool keeps =
        std::ranges::any_of(notes.touches, [&](const Touch& each) { return (each.roles & row->busy) != 0; });
    if (footprint_.empty() && !stores_in_lds(notes) && (!keeps || (row->grade.warning && !has_reached_lds_))) {
      own_->outstanding.count(*row, limit);
    } else {
      own_->outstanding.issue(notes, *row, limit, lanes, std::exchange(footprint_, {}));
    }
  }
  if (notes.is(Trait::lds_transfer) || notes.is(Trait::load)) {
    std::vector<RegisterState>& states = own_->registers.states;
    std::fill(states.end() - spare_vectors, states.end(), RegisterState{});
  }
}

void Checker::report_race(const Transfer& transfer, const Race& race) {
  const Notes* cause = code_.notes_by_number(race.number);
  if (cause != nullptr && (starts_retry_loop(*notes_, *cause) || starts_retry_loop(*cause, *notes_))) return;
  const std::string_view action = transfer.kind == Transfer::Kind::load    ? "read"
                                  : transfer.kind == Transfer::Kind::store ? "written"
                                                                           : "updated";
  const bool is_own = &waves_[race.wave] == own_;
  Sighting* sighting = group_.report(race.is_unfinished ? "lds-load" : "lds-race", race.lane);
  if (sighting == nullptr) return;
  Problem& problem = sighting->found.problem;
  sighting->cause = cause == nullptr ? 0 : cause->address;
  problem.message = race.is_unfinished
                        ? format("byte {} of LDS is {} while {} copy {} it is outstanding", race.offset, action,
                                 is_own ? "a" : format("wave {}'s", race.wave), race.wrote ? "into" : "from")
                        : format("byte {} of LDS is {}, and no barrier lies between that and a {} by wave {}",
                                 race.offset, action, race.wrote ? "write" : "read", race.wave);
  if (!is_own) return;
  for (const std::vector<Unfinished>& list : own_->outstanding.lists) {
    for (const Unfinished& each : list) {
      if (std::ranges::find(each.footprint, race.offset / 4 * 2 + (race.wrote ? 1 : 0)) == each.footprint.end())
        continue;
      Remedy remedy;
      remedy.counts[unsigned(each.row->counter)] = std::uint8_t(own_->outstanding.younger(each));
      problem.fix = code_.rules().text_of(remedy);
    }
  }
}

void Checker::access_lds(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses) {
  using enum Transfer::Kind;
  has_reached_lds_ |= lanes != 0;
  const bool is_copy = notes_->is(Trait::lds_transfer) || notes_->is(Trait::asynchronous);
  if (is_copy && transfer.kind == atomic) {
    own_->outstanding.finish_copies();
    lds.finish(wave.control->number, std::exchange(footprint_, {}));
  }
  Footprint* footprint = is_copy && transfer.kind != atomic && !notes_->counts.empty() ? &footprint_ : nullptr;
  const LdsWatch::Outcome outcome = lds.access(wave, *notes_, transfer, lanes, addresses, group_.lds.data(), footprint);
  if (outcome.race) report_race(transfer, *outcome.race);
  const std::uint32_t size = group_.dispatch.lds_size;
  for (LaneMask rest = outcome.outside; rest != 0; rest &= rest - 1) {
    const auto lane = unsigned(std::countr_zero(rest));
    if (masks_lane(addresses.low->lane[lane])) continue;
    report_outside(wave, transfer, lane, std::uint32_t(addresses[lane]), "the workgroup's LDS", size);
    break;
  }

  UnsetBits& registers = own_->registers;
  const bool has_unset = registers.any(transfer.index, transfer.dwords(), lanes);
  if (transfer.kind == store ? !has_unset : !outcome.read_unset && !(is_copy && has_unset)) return;
  const Transfer plain = transfer.kind == atomic ? make_transfer(load, transfer.index, transfer.bytes) : transfer;
  const Origin origin{transfer.kind == store ? 0 : notes_->address, 0, Origin::Kind::in_lds};
  registers.mirror(transfer.index, transfer.dwords(), origin, [&](Wave& shadow) {
    move_in_lds(shadow, plain, lanes, addresses, lds.unset_bits(transfer.kind == store));
  });
}

void Checker::access_scratch(const Transfer& transfer, LaneMask lanes, const Lanes& places, const Scratch& scratch) {
  if (transfer.kind == Transfer::Kind::atomic) return;
  const std::size_t size = std::size_t{scratch.stride} * group_.dispatch.lanes;
  if (!own_->scratch) own_->scratch = sparse_block(size);
  const std::uint32_t used = std::exchange(own_->scratch_used, scratch.used);
  for (std::size_t start = 0; used != scratch.used && start < size; start += scratch.stride)
    std::memset(own_->scratch.get() + start + used, 0xff, scratch.used - used);
  const Origin origin{transfer.kind == Transfer::Kind::store ? 0 : notes_->address, 0, Origin::Kind::in_scratch};
  own_->registers.mirror(transfer.index, transfer.dwords(), origin, [&](Wave& shadow) {
    transfer.move(shadow, transfer, lanes, {own_->scratch.get(), 0, size}, {&places});
  });
}

void Checker::stored(const Transfer& transfer, LaneMask lanes) {
  const UnsetBits& registers = own_->registers;
  const std::uint32_t bits = low_bits(8 * std::min<unsigned>(transfer.bytes, 4)) << transfer.shift;
  for (unsigned i = 0; i < transfer.dwords(); ++i) {
    const unsigned number = first_vector + transfer.index + i;
    for (LaneMask rest = registers.states[number].unset & lanes; rest != 0; rest &= rest - 1) {
      const auto lane = unsigned(std::countr_zero(rest));
      if ((registers.bits(number, lane) & bits) != 0) return report_unset(number, lane, "goes to memory");
    }
  }
}

void Checker::transposed(const Transposition& transposition, LaneMask lanes) {
  UnsetBits& registers = own_->registers;
  const Transfer& loaded = transposition.transfer;
  if (!registers.any(loaded.index, loaded.dwords(), lanes)) return;
  registers.mirror(transposition.result, transposition.result_dwords, {notes_->address, 0, Origin::Kind::in_lds},
                   [&](Wave& shadow) { transpose(shadow, transposition, lanes); });
}

void Checker::loaded_short(unsigned index, unsigned bytes, unsigned filled) {
  for (unsigned at = filled & ~3U; at < bytes && index != sink_index; at += 4) {
    own_->registers.unset_scalar(index + at / 4, at < filled ? ~0U << 8 * (filled - at) : ~0U,
                                 {notes_->address, 0, Origin::Kind::past_buffer});
  }
}

}  // namespace wavesmith::core::emulator
