// Shares the workgroups out among threads. Each thread takes the next one, runs it to its end, and hands in its tally.
//
// A GPU holds many workgroups at once, and some kernels count on that: one spins until another has set a flag. So when
// all of a thread's workgroups only wait, it takes on a further one, and comes back to the others in turn.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>

#include "base/format.hpp"
#include "base/thread_pool.hpp"
#include "codec/decode.hpp"
#include "emulator/control/workgroup.hpp"
#include "syntax/print.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr std::size_t most_resident = 1024;
constexpr std::chrono::milliseconds progress_interval(100);

class Grid {
 public:
  explicit Grid(Dispatch& dispatch)
      : dispatch_(dispatch),
        end_(dispatch.group_count),
        threads_(unsigned(std::min<std::uint64_t>(thread_count(dispatch.launch.threads), end_))) {}

  Tally run() {
    parallel_for(threads_, threads_, [this](std::size_t) {
      try {
        work();
      } catch (...) {
        end_ = 0;
        throw;
      }
    });
    if (dispatch_.launch.progress) dispatch_.launch.progress(done_, dispatch_.group_count);
    return std::move(finished_.begin()->second.tally);
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Groups = std::vector<std::unique_ptr<Workgroup>>;

  struct Stretch {
    std::uint64_t end;
    Tally tally;
  };

  void work() {
    Code code(dispatch_);
    Groups resident;
    std::unique_ptr<Workgroup> spare;
    for (std::size_t turn = 0;;) {
      std::erase_if(resident, [&](const auto& group) { return group->number >= end_; });
      auto chosen = std::ranges::find_if(resident, [](const auto& group) { return !group->is_waiting(); });
      if (chosen == resident.end() && resident.size() * threads_ < most_resident && next_ < end_) {
        const std::uint64_t number = next_++;
        if (number >= end_) continue;
        resident.push_back(spare ? std::move(spare) : std::make_unique<Workgroup>(dispatch_, code));
        resident.back()->start(number);
        chosen = resident.end() - 1;
      }
      if (resident.empty()) return;
      // Every other turn is the oldest's, so that it reaches the limit soon if none can go on.
      if (chosen == resident.end())
        chosen = resident.begin() + std::ptrdiff_t(++turn % 2 == 0 ? 0 : turn / 2 % resident.size());
      const bool is_over = (*chosen)->run(advances_.load(std::memory_order_relaxed));
      if (!(*chosen)->is_waiting()) advances_.fetch_add(1, std::memory_order_relaxed);
      if (is_over) {
        spare = std::move(*chosen);
        resident.erase(chosen);
        hand_in(spare->number, std::move(spare->tally));
      }
      show_progress();
    }
  }

  void hand_in(std::uint64_t number, Tally tally) {
    const std::scoped_lock lock(mutex_);
    ++done_;
    if (tally.stopped && number < end_) end_ = number + 1;
    const auto join = [this](auto first, auto second) {
      if (second == finished_.end() || first->second.end != second->first) return;
      first->second.end = second->second.end;
      first->second.tally.append(std::move(second->second.tally));
      finished_.erase(second);
    };
    const auto own = finished_.emplace(number, Stretch{number + 1, std::move(tally)}).first;
    join(own, std::next(own));
    if (own != finished_.begin()) join(std::prev(own), own);
  }

  void show_progress() {
    if (!dispatch_.launch.progress || Clock::now() < next_report_.load()) return;
    const std::scoped_lock lock(mutex_);
    next_report_ = Clock::now() + progress_interval;
    dispatch_.launch.progress(done_, dispatch_.group_count);
  }

  Dispatch& dispatch_;
  std::atomic<std::uint64_t> next_ = 0, end_;  // a workgroup that stops the run brings the end forward
  std::atomic<std::uint64_t> advances_ = 0;    // turns in which a workgroup did more than wait
  unsigned threads_;
  std::atomic<Clock::time_point> next_report_ = Clock::now() + progress_interval;
  std::mutex mutex_;
  std::uint64_t done_ = 0;
  std::map<std::uint64_t, Stretch> finished_;  // by their first workgroups
};

// The text of the instruction at an address, and its mnemonic.
std::string_view spell(const Dispatch& dispatch, std::uint64_t address, std::string& text) {
  Instruction instruction;
  if (!decode(dispatch.image.code_at(address), dispatch.target, instruction)) return {};
  std::array<char, max_instruction_text> room{};
  text.assign(room.data(), print_instruction(room.data(), instruction, dispatch.target));
  return view(form_table[instruction.form].spelling);
}

void require_wave(const Dispatch& dispatch) {
  const auto& [x, y, z] = dispatch.launch.inspection.workgroup;
  const Extent3& groups = dispatch.groups;
  if (x >= groups[0] || y >= groups[1] || z >= groups[2]) {
    throw_error("there is no workgroup ({}, {}, {}), since the grid has {} by {} by {}", x, y, z, groups[0], groups[1],
                groups[2]);
  }
  const Extent3 size = dispatch.group_size({x, y, z});
  const unsigned waves = (size[0] * size[1] * size[2] + dispatch.lanes - 1) / dispatch.lanes;
  if (dispatch.launch.inspection.wave >= waves)
    throw_error("there is no wave {}, since the workgroup has {}", dispatch.launch.inspection.wave, waves);
}

}  // namespace

Outcome run_kernel(const LoadedProgram& loaded, const Launch& launch) {
  Dispatch dispatch(loaded, launch);
  require_wave(dispatch);
  Tally tally = Grid(dispatch).run();
  Outcome outcome{dispatch.kernel.name, tally.instructions};
  for (Sighting& each : tally.sightings) {
    Problem& problem = outcome.problems.emplace_back(std::move(each.found)).problem;
    problem.function = dispatch.kernel.name;
    problem.site = dispatch.image.site_of(each.address);
    spell(dispatch, each.address, problem.text);
    if (each.cause == 0) continue;
    problem.cause = dispatch.image.site_of(each.cause);
    problem.cause_mnemonic = spell(dispatch, each.cause, problem.cause_text);
  }
  outcome.views = std::move(tally);
  const auto view = [&](std::uint64_t address) {
    const auto [entry, is_new] = outcome.viewed.try_emplace(address, Spelled{dispatch.image.site_of(address)});
    if (is_new) spell(dispatch, address, entry->second.text);
  };
  for (const Glimpse& each : outcome.views.trace) view(each.address);
  for (const Glimpse& each : outcome.views.snapshots) view(each.address);
  for (const auto& entry : outcome.views.profile) view(entry.first);
  return outcome;
}

}  // namespace wavesmith::core::emulator
