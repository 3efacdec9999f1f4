// The extension module: assembling, linking, checking, fixing, analyzing and running. Its callers in the package have
// checked the arguments.
#include <algorithm>
#include <deque>

#include "binding.hpp"

namespace wavesmith::python {
namespace {

// From a wavesmith._options.Reading.
AssembleOptions source_options(nb::handle given) {
  AssembleOptions options{.target = options_from(given.attr("mcpu")),
                          .file_access = nb::cast<bool>(given.attr("file_access"))};
  if (const auto version = nb::cast<unsigned>(given.attr("llvm_version"))) options.target.llvm_version = version;
  for (const auto [symbol, value] : nb::dict(given.attr("symbols")))
    options.symbols.emplace_back(from_str(symbol), nb::cast<std::int64_t>(value));
  for (const nb::handle directory : given.attr("include_directories"))
    options.include_directories.push_back(from_str(directory));
  // `given` keeps it alive.
  if (const nb::handle read_include = given.attr("read_include"); !read_include.is_none()) {
    options.read_include = [read_include](std::string_view file) {
      const nb::gil_scoped_acquire acquired;
      const nb::object contents = read_include(to_str(file));
      return contents.is_none() ? std::nullopt : std::optional(from_str(contents));
    };
  }
  options.limits = limits_from(nb::cast<std::optional<nb::dict>>(given.attr("limits")));
  return options;
}

// A text, the bytes of a binary, a path or a code object.
class Input {
 public:
  Input(nb::handle given, std::string name) : file_{std::move(name)} {
    if (nb::isinstance<CodeObject>(given)) {
      object_ = nb::cast<CodeObject>(given);
      file_ = {object_->name(),
               std::string_view(reinterpret_cast<const char*>(object_->bytes().data()), object_->bytes().size())};
    } else if (nb::hasattr(given, "__fspath__")) {
      file_.name = path_from(given);
    } else {
      file_.contents = contents_ = from_str(given);
    }
  }
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() = default;

  [[nodiscard]] const AssemblyInput& file() const { return file_; }
  template <typename Work>
  auto apply(Work work) const {
    return without_gil([&] { return object_ ? work(*object_) : work(file_); });
  }

 private:
  std::optional<CodeObject> object_;
  std::string contents_;
  AssemblyInput file_;
};

std::string name_in(nb::handle reading) { return from_str(reading.attr("name")); }

nb::tuple messages(const std::vector<Diagnostic>& diagnostics) {
  return to_tuple(diagnostics, [](const Diagnostic& each) { return to_python(each); });
}

nb::tuple outcome(const Assembly& result) {
  return nb::make_tuple(result.ok ? nb::object(to_bytes(result.bytes)) : nb::none(), messages(result.diagnostics));
}

nb::tuple assemble_text(nb::handle source, nb::handle reading, unsigned output, bool debug_info, bool insert_waits) {
  AssembleOptions options = source_options(reading);
  options.output = Output(output);
  options.debug_info.generate = debug_info;
  options.insert_waits = insert_waits;
  const Input input(source, name_in(reading));
  return outcome(without_gil([&] { return assemble({&input.file(), 1}, options); }));
}

nb::tuple link_inputs(const nb::list& given, nb::handle reading, std::string build_id, bool no_undefined,
                      bool strip_debug, bool strip_all) {
  AssembleOptions options = source_options(reading);
  options.linker = {std::move(build_id), no_undefined, strip_debug, strip_all};
  std::deque<Input> held;
  std::vector<AssemblyInput> inputs;
  for (const nb::handle each : given)
    inputs.push_back(held.emplace_back(each, name_in(reading) + '[' + std::to_string(inputs.size()) + ']').file());
  return outcome(without_gil([&] { return link(inputs, options); }));
}

nb::object place_record(const CodePlace& place) {
  return record("CodePlace")(to_str(place.file), place.line, place.address, to_str(place.source_file),
                             place.source_line);
}

template <typename... More>
nb::object finding_record(const char* type, const Finding& finding, More... more) {
  return record(type)(finding.rule, to_str(finding.kernel), place_record(finding.place),
                      finding.cause ? place_record(*finding.cause) : nb::none(), finding.fix,
                      place_record(finding.fix_place), finding.pedantic, to_python(finding.diagnostic), more...);
}

// The result views `old`.
CheckOptions check_options(nb::handle reading, nb::handle kernel, nb::handle baseline, std::optional<Input>& old) {
  CheckOptions options{source_options(reading), from_str(kernel)};
  if (!baseline.is_none()) options.baseline = old.emplace(baseline, "<baseline>").file();
  return options;
}

nb::object check_input(nb::handle input, nb::handle reading, nb::handle kernel, std::vector<std::string> allowed_rules,
                       bool pedantic, nb::handle baseline, unsigned threads) {
  std::optional<Input> old;
  CheckOptions options = check_options(reading, kernel, baseline, old);
  options.allowed_rules = std::move(allowed_rules);
  options.pedantic = pedantic;
  options.threads = threads;
  const CheckReport report = Input(input, name_in(reading)).apply([&](const auto& it) { return check(it, options); });
  return record("CheckReport")(
      report.ok, messages(report.diagnostics),
      to_tuple(report.findings, [](const Finding& each) { return finding_record("Finding", each); }), report.errors,
      report.warnings, report.pedantic, report.known, report.functions, report.instructions, report.checked,
      to_str(sarif(report)));
}

nb::object fix_text(nb::handle source, nb::handle reading, std::vector<std::string> allowed_rules) {
  const FixOptions options{source_options(reading), std::move(allowed_rules)};
  const Input input(source, name_in(reading));
  const FixedSource fixed = without_gil([&] { return fix(input.file(), options); });
  return record("FixedSource")(
      to_str(fixed.source),
      to_tuple(fixed.insertions, [](const Insertion& each) { return record("Insertion")(each.line, each.text); }),
      messages(fixed.diagnostics));
}

nb::object analysis_record(const KernelAnalysis& k) {
  const nb::object make_count = record("RegisterCount"), make_instruction = record("AnalyzedInstruction");
  const auto count = [&](RegisterCount each) { return make_count(each.vgprs, each.agprs, each.sgprs); };
  const auto instruction = [&](const AnalyzedInstruction& each) {
    return make_instruction(each.address, each.line, to_str(each.text), count(each.live), each.free,
                            to_tuple(each.live_registers, [](Register reg) { return reg; }), to_str(each.source_file),
                            each.source_line);
  };
  const auto block = [](const BasicBlock& each) {
    return record("BasicBlock")(each.first, each.size, to_tuple(each.successors, std::identity()));
  };
  const auto named = [](const NamedCount& each) { return record("NamedCount")(each.name, each.count); };
  return record("KernelAnalysis")(to_str(k.name), k.target, to_str(k.object), k.wave_size, k.complete, k.has_calls,
                                  to_tuple(k.instructions, instruction), to_tuple(k.blocks, block),
                                  to_tuple(k.mix, named), count(k.used), count(k.peak), count(k.peak_at), k.lds_size,
                                  k.scratch_size, k.uses_dynamic_stack, k.spilled_sgprs, k.spilled_vgprs, k.occupancy,
                                  k.limited_by, to_tuple(k.limits, named));
}

nb::object analyze_input(nb::handle input, nb::handle reading, nb::handle kernel, nb::handle baseline,
                         std::uint64_t lds) {
  std::optional<Input> old;
  const CheckOptions options = check_options(reading, kernel, baseline, old);
  const Analysis analysis =
      Input(input, name_in(reading)).apply([&](const auto& it) { return analyze(it, options, {lds}); });
  const auto change = [](const KernelChange& each) {
    return record("KernelChange")(to_str(each.kernel), each.target, each.figure, each.before, each.after,
                                  each.is_regression);
  };
  return record("Analysis")(analysis.ok, messages(analysis.diagnostics), to_tuple(analysis.kernels, analysis_record),
                            to_tuple(analysis.changes, change));
}

template <typename Value>
Value field(nb::handle from, const char* name) {
  return nb::cast<Value>(from.attr(name));
}

// As much of each kernel as the pictures show. The records may be anyone's, so their indices are checked.
std::vector<KernelAnalysis> kernels_from(const nb::list& given) {
  const auto count = [](nb::handle from) {
    return RegisterCount{field<unsigned>(from, "vgprs"), field<unsigned>(from, "agprs"),
                         field<unsigned>(from, "sgprs")};
  };
  std::vector<KernelAnalysis> kernels;
  for (const nb::handle each : given) {
    KernelAnalysis& k = kernels.emplace_back(from_str(each.attr("name")), from_str(each.attr("target")),
                                             field<unsigned>(each, "wave_size"));
    k.peak = count(each.attr("peak"));
    k.peak_at = count(each.attr("peak_at"));
    for (const nb::handle it : each.attr("instructions"))
      k.instructions.push_back({field<std::uint64_t>(it, "address"), field<std::uint32_t>(it, "line"),
                                from_str(it.attr("text")), count(it.attr("live"))});
    for (const nb::handle it : each.attr("blocks"))
      k.blocks.push_back({field<std::uint32_t>(it, "first"), field<std::uint32_t>(it, "size"),
                          field<std::vector<std::uint32_t>>(it, "successors")});
    bool fits = std::max({k.peak_at.vgprs, k.peak_at.agprs, k.peak_at.sgprs}) <
                    std::max<std::size_t>(k.instructions.size(), 1) &&
                (!k.instructions.empty() || k.peak.vgprs + k.peak.agprs + k.peak.sgprs == 0);
    for (const BasicBlock& block : k.blocks) {
      fits &= block.size != 0 && std::uint64_t{block.first} + block.size <= k.instructions.size();
      for (const std::uint32_t next : block.successors) fits &= next < k.blocks.size();
    }
    if (!fits) throw nb::value_error("a kernel's blocks or peaks lie outside its instructions");
  }
  return kernels;
}

nb::object markdown_of(const nb::list& given) {
  std::vector<KernelChange> changes;
  for (const nb::handle each : given) {
    changes.push_back({from_str(each.attr("kernel")), from_str(each.attr("target")),
                       field<std::string_view>(each, "figure"), field<std::uint64_t>(each, "before"),
                       field<std::uint64_t>(each, "after"), field<bool>(each, "is_regression")});
  }
  return to_str(changes_markdown(changes));
}

Dimensions dimensions_from(const std::vector<std::uint32_t>& sizes, std::uint32_t otherwise) {
  return {sizes.at(0), sizes.size() > 1 ? sizes[1] : otherwise, sizes.size() > 2 ? sizes[2] : otherwise};
}

nb::object run_record(const RunReport& report) {
  const auto finding = [](const RunFinding& each) {
    return finding_record("RunFinding", each, nb::make_tuple(each.workgroup.x, each.workgroup.y, each.workgroup.z),
                          each.wave, each.lane, each.count);
  };
  const auto value = [make = record("RegisterValue")](const RegisterValue& each) {
    return make(each.name, to_tuple(each.lanes, std::identity()), each.unset);
  };
  const auto state = [&](const WaveState& each) {
    return record("WaveState")(place_record(each.place), to_str(each.text), each.exec, to_tuple(each.registers, value));
  };
  const auto count = [](const InstructionCount& each) {
    return record("InstructionCount")(place_record(each.place), to_str(each.text), each.executions,
                                      each.bank_conflicts);
  };
  return record("RunReport")(report.ok, messages(report.diagnostics), to_tuple(report.findings, finding),
                             report.instructions, to_tuple(report.trace, state), to_tuple(report.snapshots, state),
                             report.truncated, to_tuple(report.profile, count));
}

// Each argument is a pair of a RunArgument::Kind and a buffer, or for `local` a size.
nb::object run_input(nb::handle input, nb::handle reading, nb::handle kernel, const nb::list& arguments,
                     const nb::list& buffers, const std::vector<std::uint32_t>& grid,
                     const std::vector<std::uint32_t>& workgroup, std::uint64_t lds, std::optional<std::uint64_t> stack,
                     bool unchecked, unsigned threads, nb::handle progress, bool profile, bool trace,
                     nb::handle registers_at, const std::vector<std::uint32_t>& chosen_workgroup,
                     std::uint32_t chosen_wave) {
  RunOptions options{.input = source_options(reading),
                     .kernel = from_str(kernel),
                     .grid = dimensions_from(grid, 1),
                     .workgroup = dimensions_from(workgroup, 1),
                     .dimensions = unsigned(std::max(grid.size(), workgroup.size())),
                     .lds = lds,
                     .stack = stack,
                     .unchecked = unchecked,
                     .threads = threads,
                     .profile = profile,
                     .trace = trace,
                     .registers_at = from_str(registers_at),
                     .chosen_workgroup = dimensions_from(chosen_workgroup, 0),
                     .chosen_wave = chosen_wave};
  options.progress = [progress](std::uint64_t done, std::uint64_t total) {
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!progress.is_none()) progress(done, total);
  };
  std::deque<Buffer> held;
  for (const nb::handle each : buffers) options.buffers.push_back(held.emplace_back(each, PyBUF_WRITABLE).memory());
  std::vector<RunArgument> values;
  for (const nb::handle each : arguments) {
    const auto kind = RunArgument::Kind(nb::cast<unsigned>(each[0]));
    const nb::object value = each[1];
    values.push_back(value.is_none()                    ? RunArgument()
                     : kind == RunArgument::Kind::local ? RunArgument::local(nb::cast<std::uint64_t>(value))
                     : kind == RunArgument::Kind::buffer
                         ? RunArgument(held.emplace_back(value, PyBUF_WRITABLE).memory())
                         : RunArgument::of_bytes(Buffer(value).memory(), kind));
  }
  return run_record(Input(input, name_in(reading)).apply([&](const auto& it) { return run(it, values, options); }));
}

}  // namespace

void bind_programs(nb::module_& module) {
  const auto any = [] { return nb::arg().none(); };
  const nb::arg one;
  module.def("assemble", assemble_text);
  module.def("link", link_inputs);
  module.def("check", check_input, one, one, one, one, one, any(), one);
  module.def("fix", fix_text);
  module.def("analyze", analyze_input, one, one, one, any(), one);
  module.def("run", run_input, one, one, one, one, one, one, one, one, any(), one, one, any(), one, one, one, one, one);
  module.def("check_rules", check_rules, "The names that a finding's rule can have.");
  module.def("buffer_address", buffer_address, "index"_a, "Where a kernel sees `buffers[index]` of `run`.");
  module.def(
      "pressure_svg", [](const nb::iterable& kernels) { return to_str(pressure_svg(kernels_from(nb::list(kernels)))); },
      "kernels"_a, "A plot of the live registers along each kernel.");
  module.def(
      "flow_dot", [](const nb::iterable& kernels) { return to_str(flow_dot(kernels_from(nb::list(kernels)))); },
      "kernels"_a, "The control-flow graphs, for Graphviz.");
  module.def(
      "changes_markdown", [](const nb::iterable& changes) { return markdown_of(nb::list(changes)); }, "changes"_a,
      "A table of an analysis's changes, for a pull request.");
}

}  // namespace wavesmith::python
