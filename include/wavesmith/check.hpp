// Checking kernels for what the hardware lets pass in silence, and measuring what they need.
//
//   const wavesmith::CheckReport report = wavesmith::check({"gemm.s"});
//   for (const auto& finding : report.findings) std::cerr << wavesmith::render(finding.diagnostic);
//
// An input is a source, or anything that Binary opens. Bad options and bad binaries throw an Error.
// Names are the file's own bytes; escape them before they reach a terminal.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavesmith/assemble.hpp"
#include "wavesmith/binary.hpp"
#include "wavesmith/instruction.hpp"

#pragma GCC visibility push(default)
namespace wavesmith {

struct CheckOptions {
  /// How to read a source. Its target also chooses among the objects of a binary, and its limits apply to both.
  AssembleOptions input;
  std::string kernel;                      ///< Only this one; see Selection::kernel.
  std::vector<std::string> allowed_rules;  ///< Not to be reported.
  bool pedantic = false;                   ///< Also report what working code does, and the compiler's precautions.
  std::optional<AssemblyInput> baseline;   ///< An earlier version of the input. What it had too is not reported.
  unsigned threads = 0;                    ///< 0 means one for each core.
  /// Called as the code objects of a library are done: from any thread, but never from two at once.
  std::function<void(std::size_t done, std::size_t total)> progress;
};

/// Where an instruction is.
struct CodePlace {
  std::string file;                      ///< A source file, or the name of a code object.
  std::uint32_t line = 0;                ///< 0 in a binary.
  std::optional<std::uint64_t> address;  ///< In a source or a relocatable object, an offset in its section.
  std::string source_file;               ///< In a binary with DWARF, what it was compiled from.
  std::uint32_t source_line = 0;
};

struct Finding {
  std::string rule;
  std::string kernel;  ///< Or function.
  CodePlace place;
  std::optional<CodePlace> cause;
  std::string fix;          ///< The instructions to insert, one on each line. It may be empty.
  Diagnostic diagnostic;    ///< With the severity and the message.
  CodePlace fix_place;      ///< They go before this. It is `place`, or the `s_clause` of the clause that holds it.
  bool pedantic = false;    ///< Only CheckOptions::pedantic shows it.
  std::string fingerprint;  ///< It stays the same when the code moves.
};

/// How many findings there are of one kind.
struct RuleCount {
  std::string rule;
  Severity severity = Severity::error;
  std::uint64_t count = 0;
};

struct CheckReport {
  bool ok = false;                      ///< Neither list has an error.
  std::vector<Diagnostic> diagnostics;  ///< From assembling a source. After an error there, nothing is checked.
  std::vector<Finding> findings;  ///< Of each severity as many as Limits::errors, and then the first of each rule.
  std::uint64_t errors = 0;       ///< With those past that limit.
  std::uint64_t warnings = 0;
  std::uint64_t functions = 0;     ///< Kernels included.
  std::uint64_t instructions = 0;  ///< All that may run.
  std::vector<std::string> files;  ///< Every file that was read.
  std::uint64_t checked = 0;       ///< The instructions that were understood.
  std::uint64_t pedantic = 0;      ///< Findings left out because CheckOptions::pedantic is off.
  std::uint64_t known = 0;         ///< Findings left out because the baseline has them too.
  std::vector<RuleCount> counts;   ///< In the order of their first findings.
};

CheckReport check(const AssemblyInput& input, const CheckOptions& options = {});
CheckReport check(const CodeObject& object, const CheckOptions& options = {});

/// The names that Finding::rule can have.
std::vector<std::string_view> check_rules();

/// The findings and diagnostics as a SARIF 2.1 log, which CI services show beside the source.
std::string sarif(const CheckReport& report);

struct RegisterCount {
  unsigned vgprs = 0;
  unsigned agprs = 0;
  unsigned sgprs = 0;
};

struct AnalyzedInstruction {
  std::uint64_t address = 0;
  std::uint32_t line = 0;  ///< In the main source: of the instruction, or of the call that led to it. 0 in a binary.
  std::string text;
  RegisterCount live;
  std::string free;                      ///< What a line inserted before it may overwrite, as in `v3 v[6:7] s[10:15]`.
  std::vector<Register> live_registers;  ///< Those that hold a value as it starts, which something may read.
  std::string source_file;               ///< As in CodePlace.
  std::uint32_t source_line = 0;
};

struct BasicBlock {
  std::uint32_t first = 0;  ///< An index into KernelAnalysis::instructions.
  std::uint32_t size = 0;
  std::vector<std::uint32_t> successors;  ///< Indices of blocks.
};

struct NamedCount {
  std::string_view name;
  unsigned count = 0;
};

struct KernelAnalysis {
  std::string name;
  std::string target;
  unsigned wave_size = 0;
  bool complete = true;    ///< False if some of its code could not be followed.
  bool has_calls = false;  ///< What its callees keep live is not counted.

  std::vector<AnalyzedInstruction> instructions;  ///< Those that can be reached, by address.
  std::vector<BasicBlock> blocks;
  std::vector<NamedCount> mix;  ///< Instructions by the unit that runs them.

  RegisterCount used;     ///< One more than the highest register that it names.
  RegisterCount peak;     ///< The most that are live at once.
  RegisterCount peak_at;  ///< The index of the first instruction with each peak.
  std::uint64_t lds_size = 0;

  unsigned occupancy = 0;          ///< Waves on a SIMD.
  std::string_view limited_by;     ///< The first of `limits` that allows no more.
  std::vector<NamedCount> limits;  ///< The waves that `hardware`, `workgroups`, `lds`, `vgprs` and `sgprs` allow.

  std::string object;              ///< The name of its source or code object.
  std::uint64_t scratch_size = 0;  ///< Bytes for a work-item.
  bool uses_dynamic_stack = false;
  unsigned spilled_sgprs = 0, spilled_vgprs = 0;  ///< As the metadata has them.
};

/// One figure of a kernel that is not what it was.
struct KernelChange {
  std::string kernel, target;
  /// `occupancy`, `scratch_size`, `uses_dynamic_stack`, `spilled_sgprs`, `spilled_vgprs`, `lds_size`, `vgprs`, `agprs`
  /// or `sgprs`; or `exists`, for a kernel that is new or gone.
  std::string_view figure;
  std::uint64_t before = 0, after = 0;
  bool is_regression = false;  ///< Occupancy has fallen, or scratch or spills have grown.
};

struct AnalyzeOptions {
  std::uint64_t lds = 0;  ///< Bytes for each workgroup that a launch adds.
  /// If set, takes each kernel as it is done, and Analysis::kernels stays empty.
  std::function<void(KernelAnalysis kernel)> take;
};

struct Analysis {
  bool ok = false;
  std::vector<Diagnostic> diagnostics;  ///< From assembling a source.
  std::vector<KernelAnalysis> kernels;  ///< If there are no kernels, the functions.
  std::vector<std::string> files;       ///< Every file that was read.
  std::vector<KernelChange> changes;    ///< Since CheckOptions::baseline. A regression makes `ok` false.
};

Analysis analyze(const AssemblyInput& input, const CheckOptions& options = {}, const AnalyzeOptions& more = {});
Analysis analyze(const CodeObject& object, const CheckOptions& options = {}, const AnalyzeOptions& more = {});

/// A table for a pull request.
std::string changes_markdown(std::span<const KernelChange> changes);

/// A plot of the live registers along each kernel.
std::string pressure_svg(std::span<const KernelAnalysis> kernels);

/// The control-flow graphs, for Graphviz.
std::string flow_dot(std::span<const KernelAnalysis> kernels);

}  // namespace wavesmith
#pragma GCC visibility pop
