#include "emulator/control/workgroup.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/format.hpp"

namespace wavesmith::core::emulator {
namespace {

using State = WaveControl::State;

constexpr std::uint64_t wave_turn = 4096, workgroup_turn = 32768;  // in the units of the limit

}  // namespace

// Most of a stack is never touched, and calloc leaves such pages alone.
void Scratch::allocate(std::uint32_t size, unsigned lanes) {
  stride = std::uint32_t(align_up(size, 128)) + 64;  // an odd number of cache lines
  bytes.reset(static_cast<std::uint8_t*>(std::calloc(lanes, stride)));
  if (!bytes) throw std::bad_alloc();
}

void Scratch::clear(unsigned lanes) {
  for (std::size_t lane = 0; used != 0 && lane < lanes; ++lane) std::memset(bytes.get() + lane * stride, 0, used);
  used = 0;
}

Workgroup::Workgroup(Dispatch& of, Code& code)
    : dispatch(of),
      lds(of.lds_granted),
      code_(code),
      first_system_sgpr_(of.field(KernelField::user_sgpr_count)),
      item_ids_(std::min(of.field(KernelField::system_vgpr_workitem_id) + 1, 3U)),
      has_info_sgpr_(of.field(KernelField::system_sgpr_workgroup_info) != 0),
      has_offset_sgpr_(of.field(KernelField::system_sgpr_private_segment_wavefront_offset) != 0) {
  using enum KernelField;
  if (!has(of.target, Feature::workgroup_ids_in_ttmps))
    has_id_sgpr_ = {of.field(system_sgpr_workgroup_id_x) != 0, of.field(system_sgpr_workgroup_id_y) != 0,
                    of.field(system_sgpr_workgroup_id_z) != 0};
  const Extent3 size = of.group_size({});
  storage_ = std::vector<ResidentWave>((size[0] * size[1] * size[2] + of.lanes - 1) / of.lanes);
  for (ResidentWave& each : storage_) {
    each.vectors.resize(of.room.vgprs + of.room.agprs + spare_vectors);
    each.scratch.allocate(of.scratch_size, of.lanes);
  }
  if (!of.launch.unchecked) checker.emplace(*this, code, unsigned(storage_.size()));
  if (of.launch.inspection.is_wanted()) inspector.emplace(*this);
}

Workgroup::~Workgroup() = default;

// Whatever nothing sets is 0, so that no result depends on what the thread ran before.
void Workgroup::start(std::uint64_t in_grid) {
  number = in_grid;
  id = dispatch.group_id(number);
  const Extent3 size = dispatch.group_size(id);
  waves = std::span(storage_).first((size[0] * size[1] * size[2] + dispatch.lanes - 1) / dispatch.lanes);
  std::ranges::fill(lds, 0);
  barriers = {Barrier{unsigned(waves.size())}};
  tally = {};
  cost_ = waiting_cost_ = 0;
  is_waiting_ = false;
  states_ = {};
  pauses_ = 0;
  if (checker) checker->lds.start(unsigned(waves.size()));
  for (ResidentWave& each : waves) start_wave(each, size);
}

void Workgroup::start_wave(ResidentWave& resident, const Extent3& size) {
  const Target& target = dispatch.target;
  const unsigned lanes = dispatch.lanes;
  const auto index = unsigned(&resident - waves.data());
  resident.control = {.group = this, .pc = dispatch.entry, .number = index};
  resident.wave = {resident.vectors.data(), ~LaneMask{0} >> (max_lanes - lanes), lanes, dispatch.mode,
                   &resident.control};
  std::memset(resident.vectors.data(), 0, resident.vectors.size() * sizeof(Lanes));
  resident.scratch.clear(lanes);
  Wave& wave = resident.wave;

  std::ranges::copy(dispatch.user_sgprs, wave.scalar.begin());
  unsigned next = first_system_sgpr_;
  for (unsigned i = 0; i < 3; ++i) {
    if (has_id_sgpr_[i]) wave.scalar[next++] = id[i];
  }
  if (has_info_sgpr_)
    wave.scalar[next++] =
        (index == 0 ? 1U << 31 : 0) | (has(target, Feature::wave32) ? index << 20 : 0) | unsigned(waves.size());
  if (has_offset_sgpr_) wave.scalar[next++] = 0;
  if (has(target, Feature::workgroup_ids_in_ttmps)) {
    std::uint32_t* ttmp = &wave.scalar[instruction_set(target).first_trap_register];
    ttmp[7] = id[1] | id[2] << 16;
    ttmp[8] = 1U << 30 | index << 25;
    ttmp[9] = id[0];
  }
  if (has(target, Feature::scratch_set_up_by_hardware)) {
    resident.control.flat_scratch = scratch_address;
    if (dispatch.flat_scratch != 0) wave.set_pair(dispatch.flat_scratch, scratch_address);
  }

  const unsigned first = index * lanes, active = std::min(size[0] * size[1] * size[2] - first, lanes);
  wave.set_mask(exec_code, ~LaneMask{0} >> (max_lanes - active));
  const bool packed = has(target, Feature::packed_work_item_ids);
  Extent3 item{first % size[0], first / size[0] % size[1], first / size[0] / size[1]};
  for (unsigned lane = 0; lane < active; ++lane) {
    for (unsigned i = 0; i < item_ids_; ++i) wave.vector[packed ? 0 : i].lane[lane] |= item[i] << (packed ? 10 * i : 0);
    for (unsigned i = 0; i < 3 && ++item[i] == size[i]; ++i) item[i] = 0;
  }
  if (checker)
    checker->start_wave(wave, unsigned(dispatch.user_sgprs.size()), first_system_sgpr_, next, packed ? 1 : item_ids_);
}

Block* Workgroup::follow(ResidentWave& resident) {
  WaveControl& control = resident.control;
  Block* next = code_.at(control.pc, resident.wave.mode, resident.wave.scalar[dispatch.m0]);
  if (control.block == nullptr) return next;
  const bool jumped = control.pc != control.block->end;
  if (next != nullptr) return control.block->next[jumped ? 1 : 0] = next;
  block_ = control.block;
  step_ = &block_->steps.back();
  if (!jumped) throw Stop{"runs-off-end", "the wave runs past the end of the code; end it with s_endpgm"};
  throw Stop{"stray-jump", format("the wave jumps to {:#x}, where there is no instruction", control.pc)};
}

void Workgroup::inspect_steps(Wave& wave, const Block& block) {
  const Notes* notes = block.notes;
  for (const Step& step : block.steps) {
    step_ = &step;
    inspector->before(wave, *notes);
    checker ? checker->run(wave, step, *notes) : step.run(wave, step);
    inspector->after(wave, *notes++);
  }
}

inline void Workgroup::run_steps(Wave& wave, const Block& block) {
  if (inspector) return inspect_steps(wave, block);
  if (checker) {
    const Notes* notes = block.notes;
    for (const Step& step : block.steps) {
      step_ = &step;
      checker->run(wave, step, *notes++);
    }
    return;
  }
  for (const Step& step : block.steps) {
    step_ = &step;
    step.run(wave, step);
  }
}

void Workgroup::run_wave(ResidentWave& resident) {
  Wave& wave = resident.wave;
  WaveControl& control = resident.control;
  const std::uint32_t& m0 = wave.scalar[dispatch.m0];
  const std::uint64_t turn_end = std::min(cost_ + wave_turn, dispatch.launch.limits.instructions);
  wave_ = &resident;
  if (checker) checker->turn_to(control.number);
  for (Block* block = control.block;;) {
    if (block != nullptr) block = block->next[control.pc != block->end ? 1 : 0];
    if (block == nullptr || !block->suits(control.pc, wave.mode, m0)) block = follow(resident);
    block_ = control.block = block;
    control.pc = block->end;
    run_steps(wave, *block);
    tally.instructions += block->instructions;
    cost_ += block->cost;
    if (control.state != State::running || (cost_ >= turn_end && control.pc < block->end)) break;
  }
  if (control.state == State::yielding) control.state = State::running;
  if (cost_ > dispatch.launch.limits.instructions) {
    throw Stop{
        "limit",
        format("the workgroup is still running after {} instructions, so this may be an endless loop; if not, raise "
               "the limit `instructions`",
               dispatch.launch.limits.instructions)};
  }
}

// Returns whether any wave is left.
bool Workgroup::run_round() {
  bool any_ran = false;
  for (ResidentWave& each : waves) {
    if (each.control.state != State::running) continue;
    run_wave(each);
    any_ran = true;
  }
  if (barriers[0].members == 0) return false;
  if (!any_ran) stop_at_barrier();
  return true;
}

bool Workgroup::run(std::uint64_t advances) {
  // Time spent waiting counts toward the limit only while nothing else gets further.
  if (std::exchange(advances_, advances) != advances) cost_ -= std::exchange(waiting_cost_, 0);
  const std::uint64_t cost = cost_;
  has_slept_ = false;
  try {
    while (cost_ - cost < workgroup_turn) {
      if (run_round()) continue;
      is_waiting_ = false;
      return true;
    }
  } catch (Stop& stop) {
    // How long it has waited depends on the other threads.
    if (is_waiting_ && stop.rule == "limit") tally.instructions = instructions_before_waiting_;
    if (Sighting* sighting = report(stop.rule)) sighting->found.problem.message = std::move(stop.message);
    tally.stopped = true;
    return true;
  }
  const bool was_waiting = std::exchange(is_waiting_, repeats_itself() || has_slept_);
  if (!was_waiting) instructions_before_waiting_ = tally.instructions;
  if (is_waiting_) waiting_cost_ += cost_ - cost;
  return false;
}

// The vector registers are many, and so are looked at only once the scalar ones repeat.
bool Workgroup::repeats_itself() {
  std::array<std::uint64_t, 2> state{};
  for (const ResidentWave& each : waves)
    state[0] = XXH3_64bits_withSeed(each.wave.scalar.data(), sizeof each.wave.scalar, state[0] + each.control.pc);
  if (std::ranges::any_of(states_, [&](const auto& earlier) { return earlier[0] == state[0]; })) {
    for (const ResidentWave& each : waves)
      state[1] = XXH3_64bits_withSeed(each.vectors.data(), each.vectors.size() * sizeof(Lanes), state[1]);
  }
  if (std::ranges::find(states_, state) != states_.end()) return true;
  states_[pauses_++ % states_.size()] = state;
  return false;
}

Sighting* Workgroup::report(std::string_view rule, std::optional<unsigned> lane) {
  Sighting* sighting = tally.count(block_->notes[step_ - block_->steps.data()].address, rule);
  if (sighting == nullptr) return nullptr;
  sighting->found.workgroup = id;
  sighting->found.wave = wave_->control.number;
  sighting->found.lane = lane;
  return sighting;
}

void Workgroup::sleep(WaveControl& wave) {
  wave.state = State::yielding;
  has_slept_ = true;
}

bool Workgroup::signal(WaveControl& wave, unsigned barrier) {
  const bool is_first = barriers[barrier].signals++ == 0;
  wave.has_signalled |= barrier == 0;
  if (checker) checker->lds.signal(wave.number, barrier);
  complete_if_full(barrier);
  return is_first;
}

void Workgroup::complete_if_full(unsigned barrier) {
  Barrier& counts = barriers[barrier];
  if (counts.members == 0 || counts.signals < counts.members) return;
  counts.signals = 0;
  for (ResidentWave& each : waves) {
    WaveControl& wave = each.control;
    if (wave.state == State::ended || (barrier != 0 && wave.joined != barrier)) continue;
    if (barrier == 0) wave.has_signalled = false;
    wave.is_released[barrier == 0 ? 0 : 1] = true;
    if (checker) checker->lds.pass(wave.number, barrier);
    if (wave.state == State::at_barrier && wave.awaited == barrier) wait(wave, barrier);
  }
}

void Workgroup::wait(WaveControl& wave, unsigned barrier) {
  wave.awaited = barrier;
  wave.state = std::exchange(wave.is_released[barrier == 0 ? 0 : 1], false) ? State::running : State::at_barrier;
  if (checker && wave.state == State::running) checker->lds.resume(wave.number, barrier);
}

void Workgroup::leave(unsigned barrier) {
  if (barriers[barrier].members != 0) --barriers[barrier].members;
  complete_if_full(barrier);
}

// The others' barriers no longer wait for it.
void Workgroup::end(WaveControl& wave) {
  wave.state = State::ended;
  if (checker) checker->lds.end(wave.number);
  if (wave.has_signalled) --barriers[0].signals;
  leave(0);
}

void Workgroup::stop_at_barrier() {
  wave_ = &*std::ranges::find(waves, State::at_barrier, [](const ResidentWave& each) { return each.control.state; });
  block_ = wave_->control.block;
  step_ = &block_->steps.back();
  const unsigned barrier = wave_->control.awaited;
  throw Stop{"barrier",
             format("{} can never complete: it has {} of {} signals, and every wave that has not ended is waiting",
                    barrier == 0 ? "the workgroup's barrier" : format("barrier {}", barrier), barriers[barrier].signals,
                    barriers[barrier].members)};
}

}  // namespace wavesmith::core::emulator
