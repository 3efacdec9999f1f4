// The extension module: binaries, their objects and their kernels.
#include <algorithm>

#include "binding.hpp"

namespace wavesmith::python {
namespace {

nb::object kernel_record(const Kernel& k) {
  const auto argument = [](const KernelArgument& a) {
    return record("KernelArgument")(to_str(a.name), to_str(a.type), to_str(a.kind), to_str(a.address_space),
                                    to_str(a.access), a.offset, a.size);
  };
  return record("Kernel")(to_str(k.name), k.address, k.code_size, k.wave_size, k.sgprs, k.vgprs, k.agprs,
                          k.spilled_sgprs, k.spilled_vgprs, k.lds_size, k.scratch_size, k.uses_dynamic_stack,
                          k.kernarg_size, k.max_workgroup_size, to_tuple(k.arguments, argument));
}

nb::dict descriptor_of(const CodeObject& object, nb::handle kernel) {
  nb::dict fields;
  for (const DescriptorField& field : object.descriptor(from_str(kernel))) fields[to_str(field.name)] = field.value;
  return fields;
}

Binary open_binary(nb::handle path, const std::optional<nb::dict>& limits) {
  const std::string name = path_from(path);
  const Limits chosen = limits_from(limits);
  return without_gil([&] { return Binary::open(name, chosen); });
}

Binary binary_from_bytes(nb::handle data, const std::optional<nb::dict>& limits, nb::handle name) {
  const Buffer buffer(data);
  const std::string title = from_str(name);
  const Limits chosen = limits_from(limits);
  return without_gil([&] { return Binary::from_bytes({buffer.bytes().begin(), buffer.bytes().end()}, title, chosen); });
}

CodeObject object_at(const Binary& binary, std::ptrdiff_t index) {
  const std::size_t at = std::size_t(index) + (index < 0 ? binary.size() : 0);
  if (at >= binary.size()) throw nb::index_error("there is no such object");
  return without_gil([&] { return binary.object(at); });
}

Selection selection_from(nb::handle mcpu, nb::handle kernel) {
  return {options_from(mcpu).mcpu, kernel.is_none() ? "" : from_str(kernel)};
}

CodeObject select_object(const Binary& binary, nb::handle mcpu, nb::handle kernel) {
  const Selection selection = selection_from(mcpu, kernel);
  return without_gil([&] { return binary.select(selection); });
}

std::vector<CodeObject> find_objects(const Binary& binary, nb::handle mcpu, nb::handle kernel) {
  const Selection selection = selection_from(mcpu, kernel);
  const nb::gil_scoped_release released;
  std::vector<CodeObject> objects;
  for (const std::size_t index : binary.find(selection)) objects.push_back(binary.object(index, selection.mcpu));
  return objects;
}

nb::bytes pack_objects(const nb::iterable& objects, bool compress, const std::optional<Binary>& into) {
  std::vector<CodeObject> all;
  for (const nb::handle object : objects) {
    if (nb::isinstance<CodeObject>(object)) {
      all.push_back(nb::cast<CodeObject>(object));
    } else {
      all.push_back(binary_from_bytes(object, std::nullopt, nb::str("<bytes>")).select());
    }
  }
  return to_bytes(without_gil([&] { return pack(all, {compress, into}); }));
}

nb::tuple functions_of(const CodeObject& object) {
  return to_tuple(without_gil([&] { return functions(object); }), [](const Function& f) {
    return record("Function")(to_str(f.name), f.is_kernel, f.address, to_bytes(f.code), Target(f.target));
  });
}

nb::object text_of(const std::function<Disassembly(const TextOutput&)>& work) {
  std::string text;
  const Disassembly result =
      without_gil([&] { return work({.write = [&](std::string_view piece) { text += piece; }}); });
  for (const std::string& warning : result.warnings)
    nb::module_::import_("warnings").attr("warn")(to_str(warning), record("DisassemblyWarning"));
  return to_str(text);
}

nb::object disassemble_object(const CodeObject& object, nb::handle kernel, bool source, bool alone) {
  const DisassemblyOptions options{
      .kernel = kernel.is_none() ? "" : from_str(kernel), .source = source, .alone = alone};
  return text_of([&](const TextOutput& output) { return disassemble(object, options, output); });
}

nb::object disassemble_code(nb::handle code, nb::handle mcpu, bool source) {
  const Buffer buffer(code);
  const DisassemblyOptions options{.target = options_from(mcpu), .source = source};
  return text_of([&](const TextOutput& output) { return disassemble_raw(buffer.bytes(), options, output); });
}

Binary binary_from(nb::handle given, const char* name) {
  if (nb::isinstance<Binary>(given)) return nb::cast<Binary>(given);
  if (nb::isinstance<CodeObject>(given))
    return binary_from_bytes(given.attr("bytes"), std::nullopt, given.attr("name"));
  if (nb::isinstance<nb::str>(given) || nb::hasattr(given, "__fspath__")) return open_binary(given, std::nullopt);
  return binary_from_bytes(given, std::nullopt, nb::str(name));
}

nb::object diff_binaries(nb::handle before, nb::handle after, nb::handle mcpu, nb::handle kernel, unsigned context) {
  const Binary first = binary_from(before, "<before>"), second = binary_from(after, "<after>");
  const DiffOptions options{options_from(mcpu), kernel.is_none() ? "" : from_str(kernel), context};
  return text_of([&](const TextOutput& output) {
    diff(first, second, options, output);
    return Disassembly();
  });
}

nb::object plain_data(const MetadataValue& value) {
  using enum MetadataValue::Kind;
  switch (value.kind) {
    case nil: return nb::none();
    case boolean: return nb::bool_(value.integer != 0);
    case integer: return nb::int_(value.integer);
    case natural: return nb::int_(std::uint64_t(value.integer));
    case real: return nb::float_(value.real);
    case text: return to_str(value.text);
    case list: return nb::list(to_tuple(value.items, plain_data));
    default: break;
  }
  nb::dict items;
  for (std::size_t i = 0; i < value.keys.size(); ++i) {
    if (value.keys[i].kind >= list) throw Error("a key of the metadata is a list or a map");
    items[plain_data(value.keys[i])] = plain_data(value.items[i]);
  }
  return items;
}

nb::tuple symbols_of(const CodeObject& object) {
  return to_tuple(without_gil([&] { return object.symbols(); }),
                  [make = record("ObjectSymbol")](const ObjectSymbol& each) {
                    return make(to_str(each.name), to_str(each.section), each.address, each.size, each.type,
                                each.binding, each.visibility);
                  });
}

nb::tuple relocations_of(const CodeObject& object) {
  return to_tuple(without_gil([&] { return object.relocations(); }),
                  [make = record("ObjectRelocation")](const ObjectRelocation& each) {
                    return make(to_str(each.section), each.address, each.type, to_str(each.symbol), each.addend);
                  });
}

}  // namespace

void bind_binaries(nb::module_& module) {
  nb::class_<CodeObject>(module, "CodeObject", "One AMDGPU ELF file, relocatable or linked.")
      .def_prop_ro("name", [](const CodeObject& self) { return to_str(self.name()); })
      .def_prop_ro("bytes", [](const CodeObject& self) { return to_bytes(self.bytes()); })
      .def_prop_ro("target", &CodeObject::target)
      .def_prop_ro("is_linked", &CodeObject::is_linked)
      .def("kernels",
           [](const CodeObject& self) {
             return to_tuple(without_gil([&] { return self.kernels(true); }), kernel_record);
           })
      .def(
          "kernel", [](const CodeObject& self, nb::handle name) { return kernel_record(self.kernel(from_str(name))); },
          "name"_a)
      .def(
          "code", [](const CodeObject& self, nb::handle kernel) { return to_bytes(self.code(from_str(kernel))); },
          "kernel"_a)
      .def("functions", functions_of)
      .def("disassemble", disassemble_object, "kernel"_a = nb::none(), nb::kw_only(), "source"_a = false,
           "alone"_a = false)
      .def("descriptor", descriptor_of, "kernel"_a)
      .def("metadata", [](const CodeObject& self) { return to_str(without_gil([&] { return self.metadata(); })); })
      .def("metadata_values",
           [](const CodeObject& self) {
             return to_tuple(without_gil([&] { return self.metadata_values(); }), plain_data);
           })
      .def("symbols", symbols_of)
      .def("relocations", relocations_of)
      .def(
          "find_kernels",
          [](const CodeObject& self, nb::handle name) { return to_tuple(self.find_kernels(from_str(name)), to_str); },
          "name"_a)
      .def(
          "__eq__",
          [](const CodeObject& self, const CodeObject& other) {
            return std::ranges::equal(self.bytes(), other.bytes());
          },
          nb::is_operator())
      .def("__hash__", [](const CodeObject& self) { return nb::hash(to_bytes(self.bytes())); })
      .def("__reduce__",
           [](const CodeObject& self) {
             return nb::make_tuple(record("_restore_object"),
                                   nb::make_tuple(to_bytes(self.bytes()), to_str(self.name()), self.target().id()));
           })
      .def("__repr__", [](const CodeObject& self) { return nb::str("<CodeObject {!r}>").format(to_str(self.name())); });

  nb::class_<Binary>(module, "Binary", "A code object, bundle, host library or archive, as a sequence of code objects.")
      .def_static("open", open_binary, "path"_a, "limits"_a = nb::none())
      .def_static("from_bytes", binary_from_bytes, "data"_a, "limits"_a = nb::none(), "name"_a = "<bytes>")
      .def_prop_ro("skipped", [](const Binary& self) { return to_tuple(self.skipped(), to_str); })
      .def_prop_ro("files", [](const Binary& self) { return to_tuple(self.files(), to_str); })
      .def_prop_ro("is_code_object", &Binary::is_code_object)
      .def(
          "target_id", [](const Binary& self, std::size_t index) { return to_str(self.target_id(index)); }, "index"_a)
      .def(
          "extract",
          [](const Binary& self, std::size_t index) {
            return to_bytes(without_gil([&] { return self.extract(index); }));
          },
          "index"_a)
      .def("__repr__", [](const Binary& self) { return nb::str("<Binary of {} code objects>").format(self.size()); })
      .def("__len__", &Binary::size)
      .def("__getitem__", object_at)
      .def("__iter__", [](nb::handle self) { return nb::steal(PySeqIter_New(self.ptr())); })
      .def("find", find_objects, "mcpu"_a = nb::none(), "kernel"_a = nb::none())
      .def("select", select_object, "mcpu"_a = nb::none(), "kernel"_a = nb::none());
  module.def("pack", pack_objects, "objects"_a, nb::kw_only(), "compress"_a = false, "into"_a = nb::none(),
             "A new offload bundle, or a copy of the container `into` with these objects in place of the old ones.");
  module.def("diff", diff_binaries, "before"_a, "after"_a, "mcpu"_a = nb::none(), nb::kw_only(),
             "kernel"_a = nb::none(), "context"_a = 3,
             "A unified diff by kernel, which is empty if the code is the same.");
  module.def("disassemble_raw", disassemble_code, "code"_a, "mcpu"_a, nb::kw_only(), "source"_a = false,
             "A listing of bare code, or a source that assembles to it.");
  module.def("demangle", [](nb::handle name) { return to_str(demangle(from_str(name))); }, "name"_a);
}

}  // namespace wavesmith::python
