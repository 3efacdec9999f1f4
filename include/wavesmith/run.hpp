// Running a kernel on the CPU.
//
//   std::vector<float> x(1000, 1), y(1000, 2);
//   const wavesmith::RunReport report =
//       wavesmith::run({"saxpy.s"}, {x, y, 2.5f, 1000}, {.grid = {1024}, .workgroup = {256}});
//   for (const auto& finding : report.findings) std::cerr << wavesmith::render(finding.diagnostic);
//
// An input is a source, or anything that Binary opens. Bad binaries, arguments that don't fit the kernel and launches
// that no GPU would start throw an Error, before anything has run. docs/run.md says what is modelled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "wavesmith/check.hpp"

#pragma GCC visibility push(default)
namespace wavesmith {

/// The value of one explicit argument. A number converts to its own bytes, and a vector or a span to a buffer.
struct RunArgument {
  enum class Kind : std::uint8_t {
    buffer,   ///< A pointer to `memory`, which the kernel changes in place. Without any data it is null.
    bytes,    ///< A number or a struct, in `bytes`.
    local,    ///< A pointer to `size` bytes of LDS.
    integer,  ///< `bytes` holds an int64_t, which takes the argument's size if it fits that, signed or not.
    real,     ///< `bytes` holds a double, which is rounded to the argument's size.
  };

  Kind kind = Kind::buffer;
  std::span<std::byte> memory;
  std::vector<std::byte> bytes;
  std::uint64_t size = 0;

  RunArgument(std::nullptr_t = nullptr) {}
  template <typename Element, std::size_t extent>
  RunArgument(std::span<Element, extent> elements) : memory(std::as_writable_bytes(elements)) {}
  template <typename Element>
  RunArgument(std::vector<Element>& elements) : RunArgument(std::span(elements)) {}
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  RunArgument(Number number) : RunArgument(of(number)) {}

  static RunArgument of_bytes(std::span<const std::byte> contents, Kind meaning = Kind::bytes) {
    RunArgument argument;
    argument.kind = meaning;
    argument.bytes.assign(contents.begin(), contents.end());
    return argument;
  }
  /// A struct, by value.
  template <typename Value>
    requires std::is_trivially_copyable_v<Value>
  static RunArgument of(const Value& value, Kind meaning = Kind::bytes) {
    return of_bytes(std::as_bytes(std::span(&value, 1)), meaning);
  }
  static RunArgument local(std::uint64_t lds_bytes) {
    RunArgument argument;
    argument.kind = Kind::local;
    argument.size = lds_bytes;
    return argument;
  }
};

struct Dimensions {
  std::uint32_t x = 1, y = 1, z = 1;
};

struct RunOptions {
  /// How to read a source. Its target also chooses among the objects of a binary, and its limits apply to both.
  AssembleOptions input;
  std::string kernel;  ///< See Selection::kernel. It may be empty if there is only one.
  Dimensions grid;     ///< In work-items, as HSA counts it.
  Dimensions workgroup;
  unsigned dimensions = 0;             ///< How many the kernel is told of. 0 means up to the last that is more than 1.
  std::uint64_t lds = 0;               ///< Bytes for each workgroup, beyond what the kernel declares.
  std::optional<std::uint64_t> stack;  ///< Bytes for each work-item of a kernel with a dynamic stack.
  /// Memory that the kernel reaches through a pointer in a struct or in another buffer: see `buffer_address`.
  std::vector<std::span<std::byte>> buffers;
  bool unchecked = false;  ///< Look only for stray accesses outside LDS, and for what ends a run.
  unsigned threads = 0;    ///< 0 means one for each core.
  /// Called now and then with a count of workgroups: from any thread, but never from two at once. It may throw.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress;

  bool profile = false;  ///< Count how often each instruction runs.
  bool trace = false;    ///< Record each instruction of the chosen wave, with the values that it writes.
  /// Record all of that wave's registers whenever it comes to `LINE`, `FILE:LINE` or the address `0x...`.
  std::string registers_at;
  Dimensions chosen_workgroup{0, 0, 0};
  std::uint32_t chosen_wave = 0;
};

/// Where the kernel sees `RunOptions::buffers[index]`. An argument with the same memory has the same address.
std::uint64_t buffer_address(std::size_t index);

/// The message of a finding names the first work-item that met it.
struct RunFinding : Finding {
  Dimensions workgroup{0, 0, 0};
  std::uint32_t wave = 0;  ///< In its workgroup.
  std::optional<std::uint32_t> lane;
  std::uint64_t count = 1;  ///< How often it happened at this instruction.
};

struct RegisterValue {
  std::string name;
  std::vector<std::uint32_t> lanes;  ///< A scalar register has one.
  std::uint64_t unset = 0;           ///< A bit for each of those that holds no set value. 0 without checks.
};

/// Some registers of the chosen wave, at one instruction.
struct WaveState {
  CodePlace place;
  std::string text;
  std::uint64_t exec = 0;  ///< Before the instruction.
  std::vector<RegisterValue> registers;
};

struct InstructionCount {
  CodePlace place;
  std::string text;
  std::uint64_t executions = 0;      ///< Once for each wave.
  std::uint64_t bank_conflicts = 0;  ///< The cycles that LDS needed for it beyond the least.
};

struct RunReport {
  bool ok = false;                      ///< Neither list has an error.
  std::vector<Diagnostic> diagnostics;  ///< From assembling a source. After an error there, nothing runs.
  std::vector<RunFinding> findings;
  std::uint64_t instructions = 0;         ///< Each counts once for each wave that runs it.
  std::vector<std::string> files;         ///< Every file that was read.
  std::vector<WaveState> trace;           ///< What each instruction wrote, for the first 100,000.
  std::vector<WaveState> snapshots;       ///< All registers before `registers_at`, the first 100 times.
  bool truncated = false;                 ///< One of those two has reached its limit.
  std::vector<InstructionCount> profile;  ///< By address, without those that never ran.
};

RunReport run(const AssemblyInput& input, const std::vector<RunArgument>& arguments, const RunOptions& options);
RunReport run(const CodeObject& object, const std::vector<RunArgument>& arguments, const RunOptions& options);

}  // namespace wavesmith
#pragma GCC visibility pop
