// The extension module: errors, targets, assembling, checking and running.
#include <deque>

#include "binding.hpp"

namespace wavesmith::python {
namespace {

nb::object to_python(const Form& form) {
  const auto operand = [](const FormOperand& o) {
    return record("FormOperand")(o.name, o.type, o.registers, o.read, o.written, o.neg, o.abs, o.sext, o.accepts);
  };
  return record("Form")(form.name, form.encoding, form.size, form.opcode, to_tuple(form.operands, operand),
                        to_tuple(form.modifiers, std::identity()), python::to_python(form.traits));
}

void bind_target(nb::module_& module) {
  nb::class_<Target>(module, "Target", "A processor, and the choices that go with it.")
      .def(
          "__init__",
          [](Target* self, std::string id, unsigned wave_size, std::string triple, std::string attributes,
             unsigned version, unsigned llvm_version) {
            new (self) Target(TargetOptions{std::move(id), std::move(triple), std::move(attributes), wave_size, version,
                                            llvm_version});
          },
          "id"_a, nb::kw_only(), "wave_size"_a = 0, "triple"_a = "", "attributes"_a = "", "code_object_version"_a = 0,
          "llvm_version"_a = 0)
      .def_prop_ro("id", &Target::id)
      .def_prop_ro("processor", &Target::processor)
      .def_prop_ro("generation", &Target::generation)
      .def_prop_ro("triple", &Target::triple)
      .def_prop_ro("wave_size", &Target::wave_size)
      .def_prop_ro("code_object_version", &Target::code_object_version)
      .def_prop_ro("llvm_version", &Target::llvm_version)
      .def_prop_ro("features", [](const Target& self) { return nb::frozenset(nb::cast(self.features())); })
      .def_prop_ro("sgpr_count", &Target::sgpr_count)
      .def_prop_ro("vgpr_count", &Target::vgpr_count)
      .def_prop_ro("agpr_count", &Target::agpr_count)
      .def("has", &Target::has, "feature"_a)
      .def("has_mnemonic", &Target::has_mnemonic, "mnemonic"_a)
      .def("accepts", &Target::accepts, "line"_a)
      .def("mnemonics", &mnemonics)
      .def("other_names", &other_names, "mnemonic"_a)
      .def(
          "matrix_layouts",
          [](const Target& self, std::string_view mnemonic) {
            return python::to_python(matrix_layouts(self, mnemonic));
          },
          "mnemonic"_a)
      .def(
          "forms",
          [](const Target& self, std::string_view mnemonic) {
            return to_tuple(forms(self, mnemonic), [](const Form& form) { return to_python(form); });
          },
          "mnemonic"_a)
      .def(
          "__eq__", [](const Target& self, const Target& other) { return self == other; }, nb::is_operator())
      .def("__hash__", [](const Target& self) { return nb::hash(nb::cast(self.id())); })
      .def("__repr__", [](const Target& self) {
        return nb::str("Target({!r}, wave_size={})").format(self.id(), self.wave_size());
      });
  module.def("processors", &processors, "Every processor, oldest first.");
}

// The callers in __init__.py have checked the arguments.
AssembleOptions source_options(nb::handle mcpu, const nb::dict& symbols, nb::handle read_include,
                               const nb::list& include_directories, bool file_access,
                               const std::optional<nb::dict>& limits, unsigned llvm_version) {
  AssembleOptions options{.target = options_from(mcpu), .file_access = file_access};
  if (llvm_version != 0) options.target.llvm_version = llvm_version;
  for (const auto [symbol, value] : symbols)
    options.symbols.emplace_back(from_str(symbol), nb::cast<std::int64_t>(value));
  for (const nb::handle directory : include_directories) options.include_directories.push_back(from_str(directory));
  if (!read_include.is_none()) {
    options.read_include = [read_include](std::string_view file) {
      const nb::gil_scoped_acquire acquired;
      const nb::object contents = read_include(to_str(file));
      return contents.is_none() ? std::nullopt : std::optional(from_str(contents));
    };
  }
  options.limits = limits_from(limits);
  return options;
}

nb::tuple assemble_text(nb::handle source, nb::handle name, nb::handle mcpu, unsigned output, const nb::dict& symbols,
                        nb::handle read_include, const nb::list& include_directories, bool file_access, bool debug_info,
                        const std::optional<nb::dict>& limits, unsigned llvm_version, bool insert_waits) {
  AssembleOptions options =
      source_options(mcpu, symbols, read_include, include_directories, file_access, limits, llvm_version);
  options.output = Output(output);
  options.debug_info.generate = debug_info;
  options.insert_waits = insert_waits;
  const std::string text = from_str(source);
  const AssemblyInput input{from_str(name), text};
  const Assembly result = without_gil([&] { return assemble({&input, 1}, options); });
  return nb::make_tuple(result.ok ? nb::object(to_bytes(result.bytes)) : nb::none(),
                        to_tuple(result.diagnostics, [](const Diagnostic& each) { return python::to_python(each); }));
}

nb::object to_python(const CodePlace& place) {
  return record("CodePlace")(to_str(place.file), place.line, place.address, to_str(place.source_file),
                             place.source_line);
}

template <typename... More>
nb::object to_python(const char* type, const Finding& finding, More... more) {
  return record(type)(finding.rule, to_str(finding.kernel), to_python(finding.place),
                      finding.cause ? to_python(*finding.cause) : nb::none(), finding.fix, to_python(finding.fix_place),
                      finding.pedantic, python::to_python(finding.diagnostic), more...);
}

nb::object check_input(nb::handle input, nb::handle name, nb::handle mcpu, const nb::dict& symbols,
                       nb::handle read_include, const nb::list& include_directories, bool file_access,
                       const std::optional<nb::dict>& limits, unsigned llvm_version, nb::handle kernel,
                       std::vector<std::string> allowed_rules, bool pedantic, nb::handle baseline, unsigned threads) {
  CheckOptions options{
      .input = source_options(mcpu, symbols, read_include, include_directories, file_access, limits, llvm_version),
      .kernel = from_str(kernel),
      .allowed_rules = std::move(allowed_rules),
      .pedantic = pedantic,
      .threads = threads};
  const std::string old = baseline.is_none() ? "" : from_str(baseline);
  if (!baseline.is_none()) options.baseline = AssemblyInput{"<baseline>", old};
  const CodeObject* object = nb::isinstance<CodeObject>(input) ? nb::cast<const CodeObject*>(input) : nullptr;
  const std::string contents = object != nullptr ? "" : from_str(input);
  const AssemblyInput given{from_str(name), contents};
  const CheckReport report =
      without_gil([&] { return object != nullptr ? check(*object, options) : check(given, options); });
  return record("CheckReport")(
      report.ok, to_tuple(report.diagnostics, [](const Diagnostic& each) { return python::to_python(each); }),
      to_tuple(report.findings, [](const Finding& each) { return to_python("Finding", each); }), report.errors,
      report.warnings, report.pedantic, report.known, report.functions, report.instructions, report.checked,
      to_str(sarif(report)));
}

Dimensions dimensions_from(const std::vector<std::uint32_t>& sizes) {
  return {sizes.at(0), sizes.size() > 1 ? sizes[1] : 1, sizes.size() > 2 ? sizes[2] : 1};
}

// Each argument is a pair of a RunArgument::Kind and a buffer, or for `local` a size. An input of None is the file
// `name`.
nb::object run_input(nb::handle input, nb::handle name, nb::handle mcpu, const nb::dict& symbols,
                     nb::handle read_include, const nb::list& include_directories, bool file_access,
                     const std::optional<nb::dict>& limits, unsigned llvm_version, nb::handle kernel,
                     const nb::list& arguments, const nb::list& buffers, const std::vector<std::uint32_t>& grid,
                     const std::vector<std::uint32_t>& workgroup, std::uint64_t lds, std::optional<std::uint64_t> stack,
                     bool unchecked, unsigned threads, nb::handle progress) {
  RunOptions options{
      .input = source_options(mcpu, symbols, read_include, include_directories, file_access, limits, llvm_version),
      .kernel = from_str(kernel),
      .grid = dimensions_from(grid),
      .workgroup = dimensions_from(workgroup),
      .dimensions = unsigned(std::max(grid.size(), workgroup.size())),
      .lds = lds,
      .stack = stack,
      .unchecked = unchecked,
      .threads = threads};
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
  const CodeObject* object = nb::isinstance<CodeObject>(input) ? nb::cast<const CodeObject*>(input) : nullptr;
  const std::string contents = object != nullptr || input.is_none() ? "" : from_str(input);
  AssemblyInput given{from_str(name)};
  if (!input.is_none()) given.contents = contents;
  const RunReport report =
      without_gil([&] { return object != nullptr ? run(*object, values, options) : run(given, values, options); });
  const auto finding = [](const RunFinding& each) {
    return to_python("RunFinding", each, nb::make_tuple(each.workgroup.x, each.workgroup.y, each.workgroup.z),
                     each.wave, each.lane, each.count);
  };
  return record("RunReport")(
      report.ok, to_tuple(report.diagnostics, [](const Diagnostic& each) { return python::to_python(each); }),
      to_tuple(report.findings, finding), report.instructions);
}

nb::object fix_text(nb::handle source, nb::handle name, nb::handle mcpu, const nb::dict& symbols,
                    nb::handle read_include, const nb::list& include_directories, bool file_access,
                    const std::optional<nb::dict>& limits, unsigned llvm_version,
                    std::vector<std::string> allowed_rules) {
  const FixOptions options{
      source_options(mcpu, symbols, read_include, include_directories, file_access, limits, llvm_version),
      std::move(allowed_rules)};
  const std::string text = from_str(source);
  const AssemblyInput input{from_str(name), text};
  const FixedSource fixed = without_gil([&] { return fix(input, options); });
  return record("FixedSource")(
      to_str(fixed.source),
      to_tuple(fixed.insertions, [](const Insertion& each) { return record("Insertion")(each.line, each.text); }),
      to_tuple(fixed.diagnostics, [](const Diagnostic& each) { return python::to_python(each); }));
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetObject(record("Error").ptr(), to_str(error.what()).ptr());
  }
}

}  // namespace

TargetOptions options_from(nb::handle mcpu) {
  if (mcpu.is_none()) return {};
  return nb::isinstance<nb::str>(mcpu) ? TargetOptions{from_str(mcpu)} : target_from(mcpu).options();
}

Limits limits_from(const std::optional<nb::dict>& values) {
  Limits limits;
  for (const auto [name, value] : values.value_or(nb::dict())) {
    std::uint64_t number = 0;
    if (!nb::try_cast(value, number)) throw nb::value_error("a limit must be an integer from 0 to 2**64 - 1");
    limits.set(from_str(name), number);
  }
  return limits;
}

nb::object to_python(const Diagnostic& diagnostic) {
  constexpr const char* severities[] = {"error", "warning", "note"};
  const Location& at = diagnostic.location;
  const auto note = [](const Note& each) { return to_python(Diagnostic{Severity::note, each.location, each.message}); };
  return record("Diagnostic")(severities[unsigned(diagnostic.severity)], to_str(diagnostic.message), to_str(at.file),
                              at.line, at.column, at.length, to_tuple(diagnostic.notes, note),
                              to_str(render(diagnostic)));
}

nb::object to_python(const std::vector<Trait>& traits) { return nb::frozenset(to_tuple(traits, trait_name)); }

nb::object to_python(const std::vector<MatrixLayout>& layouts) {
  const auto index = [](MatrixIndex each) { return nb::make_tuple(each.block, each.row, each.column); };
  return to_tuple(layouts, [&](const MatrixLayout& each) {
    return record("MatrixLayout")(each.matrix, each.type, each.blocks, each.rows, each.columns, each.item_bits,
                                  each.first_bit, each.block, each.row, each.column, to_tuple(each.lanes, index),
                                  to_tuple(each.items, index));
  });
}

}  // namespace wavesmith::python

NB_MODULE(_core, module) {  // NOLINT
  using namespace wavesmith::python;
  nb::register_exception_translator(translate);
  module.attr("__version__") = wavesmith::version();
  bind_target(module);
  bind_instructions(module);
  bind_binaries(module);
  module.def("check_rules", wavesmith::check_rules, "The names that a finding's rule can have.");
  module.def("check", check_input, "input"_a, "name"_a, "mcpu"_a.none(), "symbols"_a, "read_include"_a.none(),
             "include_directories"_a, "file_access"_a, "limits"_a.none(), "llvm_version"_a, "kernel"_a,
             "allowed_rules"_a, "pedantic"_a, "baseline"_a.none(), "threads"_a);
  module.def("buffer_address", wavesmith::buffer_address, "index"_a, "Where a kernel sees `buffers[index]` of `run`.");
  module.def("run", run_input, "input"_a.none(), "name"_a, "mcpu"_a.none(), "symbols"_a, "read_include"_a.none(),
             "include_directories"_a, "file_access"_a, "limits"_a.none(), "llvm_version"_a, "kernel"_a, "arguments"_a,
             "buffers"_a, "grid"_a, "workgroup"_a, "lds"_a, "stack"_a.none(), "unchecked"_a, "threads"_a,
             "progress"_a.none());
  module.def("fix", fix_text, "source"_a, "name"_a, "mcpu"_a.none(), "symbols"_a, "read_include"_a.none(),
             "include_directories"_a, "file_access"_a, "limits"_a.none(), "llvm_version"_a, "allowed_rules"_a);
  module.def("assemble", assemble_text, "source"_a, "name"_a, "mcpu"_a.none(), "output"_a, "symbols"_a,
             "read_include"_a.none(), "include_directories"_a, "file_access"_a, "debug_info"_a, "limits"_a.none(),
             "llvm_version"_a, "insert_waits"_a);
}
