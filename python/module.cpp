// The extension module: errors and targets.
#include "binding.hpp"

namespace wavesmith::python {
namespace {

nb::object form_record(const Form& form) {
  const auto operand = [](const FormOperand& o) {
    return record("FormOperand")(o.name, o.type, o.registers, o.read, o.written, o.neg, o.abs, o.sext, o.accepts);
  };
  return record("Form")(form.name, form.encoding, form.size, form.opcode, to_tuple(form.operands, operand),
                        to_tuple(form.modifiers, std::identity()), to_python(form.traits), form.operation);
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
      .def(
          "other_names",
          [](const Target& self, std::optional<std::string_view> mnemonic) {
            return mnemonic ? other_names(self, *mnemonic) : self.other_names();
          },
          "mnemonic"_a = nb::none())
      .def(
          "matrix_layouts",
          [](const Target& self, std::string_view mnemonic) { return to_python(matrix_layouts(self, mnemonic)); },
          "mnemonic"_a)
      .def(
          "forms",
          [](const Target& self, std::string_view mnemonic) { return to_tuple(forms(self, mnemonic), form_record); },
          "mnemonic"_a)
      .def(
          "__eq__", [](const Target& self, const Target& other) { return self == other; }, nb::is_operator())
      .def("__reduce__",
           [](const Target& self) {
             const TargetOptions options = self.options();
             return nb::make_tuple(record("_restore_target"),
                                   nb::make_tuple(options.mcpu, options.wave_size, options.triple, options.attributes,
                                                  options.code_object_version, options.llvm_version));
           })
      .def("__hash__", [](const Target& self) { return nb::hash(nb::cast(self.id())); })
      .def("__repr__", [](const Target& self) {
        return nb::str("Target({!r}, wave_size={})").format(self.id(), self.wave_size());
      });
  module.def("processors", &processors, "Every processor, oldest first.");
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
  bind_programs(module);
}
