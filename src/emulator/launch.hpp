// Runs one kernel of a code object on the CPU.
//
//   Launch launch{.grid = {1024, 1, 1}, .workgroup = {256, 1, 1}};
//   launch.buffers.push_back({"argument 0", bytes, buffer_address(0)});
//   launch.arguments.push_back({.kind = Argument::Kind::pointer, .value = buffer_address(0)});
//   const Outcome outcome = run_kernel(loaded, launch);
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/check.hpp"
#include "emulator/addresses.hpp"
#include "wavesmith/run.hpp"

namespace wavesmith::core::emulator {

/// The caller's memory, which the kernel changes in place. It need not be an argument.
struct Buffer {
  std::string name;  // for messages, such as "argument 2"
  std::span<std::uint8_t> bytes;
  std::uint64_t address = 0;  // any from `lowest_buffer_address` to `buffer_address_end` at which it meets no other
};

/// An explicit argument.
struct Argument {
  enum class Kind : std::uint8_t { bytes, pointer, local };

  Kind kind = Kind::bytes;
  std::vector<std::uint8_t> bytes;
  std::uint64_t value = 0;  // a pointer's address, which is 0 for null; or the size of `local`
};

using Extent3 = std::array<std::uint32_t, 3>;

inline constexpr std::size_t most_traced = 100'000, most_snapshots = 100;

struct Inspection {
  Extent3 workgroup{};
  unsigned wave = 0;
  bool trace = false, profile = false;
  std::vector<Site> sites;  // at which to show that wave's registers, in order

  [[nodiscard]] bool is_wanted() const { return trace || profile || !sites.empty(); }
};

struct Launch {
  Extent3 grid{1, 1, 1};  // in work-items
  Extent3 workgroup{1, 1, 1};
  unsigned dimensions = 0;             // as the kernel is told. 0 means up to the last that is more than 1
  std::uint64_t lds = 0;               // added to the kernel's own
  std::optional<std::uint64_t> stack;  // for each work-item, if the kernel's is dynamic
  std::vector<Buffer> buffers;
  std::vector<Argument> arguments;
  Limits limits;
  unsigned threads = 0;
  bool unchecked = false;
  /// Called as workgroups are done: from any thread, but never from two at once. If it throws, the run ends with that.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress;
  Inspection inspection;

  [[nodiscard]] bool is_watched() const { return !unchecked || inspection.is_wanted(); }
};

/// The first time that an instruction broke a rule, in the order of the workgroups.
struct RunProblem {
  Problem problem;  // with the texts of its instructions. It views the program
  Extent3 workgroup{};
  unsigned wave = 0;
  std::optional<unsigned> lane;
  std::uint64_t count = 1;  // how often a wave did so
};

/// Some of a wave's registers at an instruction.
struct Glimpse {
  std::uint64_t address = 0;
  std::uint64_t exec = 0;  // before it
  std::vector<RegisterValue> registers;
};

struct Executions {
  std::uint64_t executions = 0, bank_conflicts = 0;
};

/// What the inspection asked for.
struct Views {
  std::vector<Glimpse> trace, snapshots;
  bool is_cut = false;                          // one of those has reached its limit
  std::map<std::uint64_t, Executions> profile;  // by address
};

struct Spelled {
  Site site;
  std::string text;
};

struct Outcome {
  std::string_view kernel;
  std::uint64_t instructions = 0;  // each once for each wave that ran it
  std::vector<RunProblem> problems;
  Views views;
  std::map<std::uint64_t, Spelled> viewed;  // each instruction of those, by its address
};

/// Runs the program's chosen kernel, or its only one. The object may be linked or relocatable. Throws an Error, before
/// anything runs, if the arguments do not fit or no GPU would start the launch.
Outcome run_kernel(const LoadedProgram& loaded, const Launch& launch);

}  // namespace wavesmith::core::emulator
