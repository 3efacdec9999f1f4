// The C interface: checking, fixing and running.
#include "api/c/messages.hpp"
#include "base/format.hpp"
#include "wavesmith/fix.hpp"

namespace wavesmith::c {
namespace {

wavesmith_code_place to_c(const CodePlace& place) {
  return {place.file.c_str(),        place.line,       place.address.has_value(), place.address.value_or(0),
          place.source_file.c_str(), place.source_line};
}

// Owns what a finding points to, in the form that C reads.
struct FindingParts {
  Messages messages;
  std::deque<wavesmith_code_place> places;

  const wavesmith_code_place* kept(const CodePlace& place) { return &places.emplace_back(to_c(place)); }
  wavesmith_finding keep(const Finding& each) {
    return {each.rule.c_str(), each.kernel.c_str(),  kept(each.place), each.cause ? kept(*each.cause) : nullptr,
            each.fix.c_str(),  kept(each.fix_place), each.pedantic,    *messages.publish({&each.diagnostic, 1})};
  }
};

struct OwnedRun : wavesmith_run_report, FindingParts {
  RunReport result;
  std::deque<wavesmith_finding> plain;
  PointerList<wavesmith_run_finding> list;
  PointerList<wavesmith_wave_state> traced, snapped;
  std::deque<PointerList<wavesmith_register_value>> values;
  PointerList<wavesmith_instruction_count> counts;

  void add(PointerList<wavesmith_wave_state>& states, const WaveState& state) {
    PointerList<wavesmith_register_value>& own = values.emplace_back();
    for (const RegisterValue& each : state.registers)
      own.items.push_back({each.name.c_str(), each.lanes.size(), each.lanes.data(), each.unset});
    states.items.push_back({kept(state.place), state.text.c_str(), state.exec, own.items.size(), own.publish()});
  }

  explicit OwnedRun(RunReport report) : result(std::move(report)) {
    for (const RunFinding& each : result.findings) {
      list.items.push_back({&plain.emplace_back(keep(each)),
                            {each.workgroup.x, each.workgroup.y, each.workgroup.z},
                            each.wave,
                            each.lane.has_value(),
                            each.lane.value_or(0),
                            each.count});
    }
    for (const WaveState& each : result.trace) add(traced, each);
    for (const WaveState& each : result.snapshots) add(snapped, each);
    for (const InstructionCount& each : result.profile)
      counts.items.push_back({kept(each.place), each.text.c_str(), each.executions, each.bank_conflicts});
    static_cast<wavesmith_run_report&>(*this) = {result.ok,
                                                 result.diagnostics.size(),
                                                 messages.publish(result.diagnostics),
                                                 list.items.size(),
                                                 list.publish(),
                                                 result.instructions,
                                                 traced.items.size(),
                                                 traced.publish(),
                                                 snapped.items.size(),
                                                 snapped.publish(),
                                                 result.truncated,
                                                 counts.items.size(),
                                                 counts.publish()};
  }
};

struct OwnedReport : wavesmith_check_report, FindingParts {
  CheckReport result;
  PointerList<wavesmith_finding> list;

  explicit OwnedReport(CheckReport report) : result(std::move(report)) {
    for (const Finding& each : result.findings) list.items.push_back(keep(each));
    static_cast<wavesmith_check_report&>(*this) = {result.ok,
                                                   result.diagnostics.size(),
                                                   messages.publish(result.diagnostics),
                                                   list.items.size(),
                                                   list.publish(),
                                                   result.errors,
                                                   result.warnings,
                                                   result.pedantic,
                                                   result.known,
                                                   result.functions,
                                                   result.instructions,
                                                   result.checked};
  }
};

struct OwnedSource : wavesmith_fixed_source {
  FixedSource result;
  Messages messages;
  PointerList<wavesmith_insertion> list;

  explicit OwnedSource(FixedSource fixed) : result(std::move(fixed)) {
    for (const Insertion& each : result.insertions) list.items.push_back({each.line, each.text.c_str()});
    static_cast<wavesmith_fixed_source&>(*this) = {result.ok,
                                                   result.source.c_str(),
                                                   result.source.size(),
                                                   list.items.size(),
                                                   list.publish(),
                                                   result.diagnostics.size(),
                                                   messages.publish(result.diagnostics)};
  }
};

RunOptions run_options_from(const wavesmith_run_options& given) {
  require_size(given.size, sizeof given);
  const auto sizes = [](const std::uint32_t* each) {
    return Dimensions{each[0], std::max(each[1], 1U), std::max(each[2], 1U)};
  };
  RunOptions options{
      .input = given.input != nullptr ? options_from(*given.input) : AssembleOptions(),
      .kernel = or_empty(given.kernel),
      .grid = sizes(given.grid),
      .workgroup = sizes(given.workgroup),
      .lds = given.lds,
      .unchecked = given.unchecked,
      .threads = given.threads,
      .profile = given.profile,
      .trace = given.trace,
      .registers_at = or_empty(given.registers_at),
      .chosen_workgroup = {given.chosen_workgroup[0], given.chosen_workgroup[1], given.chosen_workgroup[2]},
      .chosen_wave = given.chosen_wave};
  for (unsigned i = 0; i < 3; ++i) {
    if (given.grid[i] != 0 || given.workgroup[i] != 0) options.dimensions = i + 1;
  }
  if (given.stack != 0) options.stack = given.stack;
  for (const wavesmith_buffer& each : std::span(given.buffers, given.buffer_count))
    options.buffers.emplace_back(static_cast<std::byte*>(each.data), each.size);
  if (given.progress == nullptr) return options;
  options.progress = [&given](std::uint64_t done, std::uint64_t total) {
    if (!given.progress(given.context, done, total)) core::throw_error("the run was stopped by its caller");
  };
  return options;
}

RunArgument argument_from(const wavesmith_run_argument& given) {
  if (given.kind == WAVESMITH_ARGUMENT_LOCAL) return RunArgument::local(given.size);
  const std::span memory(static_cast<std::byte*>(given.data), given.data != nullptr ? given.size : 0);
  if (given.kind == WAVESMITH_ARGUMENT_BYTES) return RunArgument::of_bytes(memory);
  if (given.kind != WAVESMITH_ARGUMENT_BUFFER) core::throw_error("{} is no kind of argument", given.kind);
  return memory;
}

}  // namespace

void require_size(std::size_t size, std::size_t right) {
  if (size != right) core::throw_error("the options' size is {}, and must be {}", size, right);
}

AssemblyInput input_from(const void* bytes, std::size_t size, const wavesmith_assemble_options* options) {
  return {options != nullptr && options->name != nullptr ? options->name : "<input>",
          std::string_view(static_cast<const char*>(bytes), size)};
}

CheckOptions check_options_from(const wavesmith_check_options& given) {
  require_size(given.size, sizeof given);
  CheckOptions options{.input = given.input != nullptr ? options_from(*given.input) : AssembleOptions(),
                       .kernel = or_empty(given.kernel),
                       .allowed_rules = {given.allowed_rules, given.allowed_rules + given.allowed_rule_count},
                       .pedantic = given.pedantic,
                       .threads = given.threads};
  if (given.baseline != nullptr)
    options.baseline =
        AssemblyInput{"<baseline>", std::string_view(static_cast<const char*>(given.baseline), given.baseline_size)};
  return options;
}

}  // namespace wavesmith::c

using namespace wavesmith;
using namespace wavesmith::c;

wavesmith_check_report* wavesmith_check(const void* input, size_t size, const wavesmith_check_options* options,
                                        wavesmith_error** error) {
  return guarded(error, [&]() -> wavesmith_check_report* {
    const CheckOptions chosen = options != nullptr ? check_options_from(*options) : CheckOptions();
    return new OwnedReport(check(input_from(input, size, options != nullptr ? options->input : nullptr), chosen));
  });
}

void wavesmith_check_report_free(wavesmith_check_report* report) { delete static_cast<OwnedReport*>(report); }

wavesmith_fixed_source* wavesmith_fix(const char* source, size_t size, const wavesmith_fix_options* options,
                                      wavesmith_error** error) {
  return guarded(error, [&]() -> wavesmith_fixed_source* {
    if (options != nullptr) require_size(options->size, sizeof *options);
    const wavesmith_fix_options given = options != nullptr ? *options : wavesmith_fix_options{};
    const FixOptions chosen{given.input != nullptr ? options_from(*given.input) : AssembleOptions(),
                            {given.allowed_rules, given.allowed_rules + given.allowed_rule_count}};
    return new OwnedSource(fix(input_from(source, size, given.input), chosen));
  });
}

void wavesmith_fixed_source_free(wavesmith_fixed_source* fixed) { delete static_cast<OwnedSource*>(fixed); }

size_t wavesmith_check_rules(wavesmith_name* names, size_t capacity) { return fill(names, capacity, check_rules); }

size_t wavesmith_sarif(const wavesmith_check_report* report, char* text, size_t capacity) {
  return guarded(nullptr,
                 [&] { return copy_text(sarif(static_cast<const OwnedReport*>(report)->result), text, capacity); });
}

wavesmith_run_report* wavesmith_run(const void* input, size_t size, const wavesmith_run_argument* arguments,
                                    size_t argument_count, const wavesmith_run_options* options,
                                    wavesmith_error** error) {
  return guarded(error, [&]() -> wavesmith_run_report* {
    const RunOptions chosen = run_options_from(*options);
    std::vector<RunArgument> values;
    for (const wavesmith_run_argument& each : std::span(arguments, argument_count))
      values.push_back(argument_from(each));
    return new OwnedRun(run(input_from(input, size, options->input), values, chosen));
  });
}

void wavesmith_run_report_free(wavesmith_run_report* report) { delete static_cast<OwnedRun*>(report); }

uint64_t wavesmith_buffer_address(size_t index) { return buffer_address(index); }
