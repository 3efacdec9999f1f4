// The extension module: registers and instructions.
#include "binding.hpp"

namespace wavesmith::python {
namespace {

constexpr std::array file_names = {"sgpr", "vgpr", "agpr",         "ttmp",       "vcc", "exec", "m0",    "scc",
                                   "mode", "null", "flat_scratch", "xnack_mask", "tba", "tma",  "status"};
static_assert(file_names.size() == unsigned(RegisterFile::status) + 1);

// A constant may be given signed or unsigned.
std::int64_t bits_of(nb::handle number) {
  if (std::int64_t value = 0; nb::try_cast(number, value)) return value;
  if (std::uint64_t value = 0; nb::try_cast(number, value)) return std::int64_t(value);
  throw nb::type_error("expected a register, a float, an integer of at most 64 bits, or None for 'off'");
}

Operand value_from(nb::handle value) {
  if (value.is_none()) return {};
  if (nb::isinstance<Register>(value)) return nb::cast<Register>(value);
  if (nb::isinstance<nb::str>(value)) return from_str(value) == "off" ? Operand() : Register::named(from_str(value));
  return nb::isinstance<nb::float_>(value) ? Operand(nb::cast<double>(value)) : Operand(bits_of(value));
}

Operand operand_from(nb::handle given) {
  if (!nb::hasattr(given, "literal_size")) return value_from(given);
  Operand operand = value_from(given.attr("value"));
  operand.neg = bool(nb::bool_(given.attr("neg")));
  operand.abs = bool(nb::bool_(given.attr("abs")));
  operand.sext = bool(nb::bool_(given.attr("sext")));
  operand.as_inline = bool(nb::bool_(given.attr("as_inline")));
  operand.literal_size = unsigned(bits_of(given.attr("literal_size")));
  return operand;
}

nb::tuple operands_of(const Instruction& instruction) {
  constexpr const char* kinds[] = {"off", "register", "integer", "real", "immediate"};
  const nb::object make = record("Operand");
  return to_tuple(instruction.operands(), [&](const Operand& o) {
    nb::object value = nb::none();
    if (o.kind != OperandKind::off)
      value = o.kind == OperandKind::reg    ? nb::cast(o.reg)
              : o.kind == OperandKind::real ? nb::cast(o.real)
                                            : nb::cast(o.integer);
    return make(value, o.neg, o.abs, o.sext, o.literal_size, kinds[unsigned(o.kind)], o.name, o.type, o.read, o.written,
                o.second, o.as_inline);
  });
}

nb::dict modifiers_of(const Instruction& instruction) {
  nb::dict modifiers;
  for (const Modifier& each : instruction.modifiers()) modifiers[to_str(each.name)] = each.value;
  return modifiers;
}

Instruction build(std::string_view mnemonic, const nb::args& operands, nb::handle mcpu, const nb::kwargs& modifiers) {
  std::vector<Operand> operand_list;
  std::vector<Modifier> modifier_list;
  for (const nb::handle operand : operands) operand_list.push_back(operand_from(operand));
  for (const auto [name, value] : modifiers)
    modifier_list.push_back({nb::cast<std::string_view>(name), bits_of(value)});
  return Instruction::build(target_from(mcpu), mnemonic, operand_list, modifier_list);
}

void bind_register(nb::module_& module) {
  nb::class_<Register>(module, "Register", "A run of registers, or half of one. It equals its name.")
      .def(
          "__init__", [](Register* self, std::string_view name) { new (self) Register(Register::named(name)); },
          "name"_a)
      .def_prop_ro("name", &Register::name)
      .def_prop_ro("file", [](const Register& self) { return file_names[unsigned(self.file)]; })
      .def_ro("first", &Register::first)
      .def_ro("count", &Register::count)
      .def_prop_ro("part", [](const Register& self) { return std::array{"whole", "low", "high"}[unsigned(self.part)]; })
      .def("overlaps", &Register::overlaps, "other"_a)
      .def(
          "__eq__", [](const Register& self, const Register& other) { return self == other; }, nb::is_operator())
      .def(
          "__eq__", [](const Register& self, std::string_view name) { return self.name() == name; }, nb::is_operator())
      .def("__hash__", [](const Register& self) { return nb::hash(nb::cast(self.name())); })
      .def("__reduce__",
           [](const Register& self) { return nb::make_tuple(nb::type<Register>(), nb::make_tuple(self.name())); })
      .def("__str__", &Register::name)
      .def("__repr__", [](const Register& self) { return nb::str("Register({!r})").format(self.name()); });
  module.def("sgpr", sgpr, "first"_a, "count"_a = 1);
  module.def("vgpr", vgpr, "first"_a, "count"_a = 1);
  module.def("agpr", agpr, "first"_a, "count"_a = 1);
}

}  // namespace

void bind_instructions(nb::module_& module) {
  bind_register(module);
  const auto bytes = [](const Instruction& self) { return to_bytes(self.bytes()); };
  const auto access = [](const RegisterAccess& a) {
    return record("Access")(Register(a.reg), a.read, a.written, a.partial, a.implicit);
  };
  const auto field = [](const BitField& f) { return record("BitField")(f.name, f.position, f.length, f.value); };
  nb::class_<Instruction>(module, "Instruction", "One machine instruction: its parts and its meaning.")
      .def_static(
          "parse", [](std::string_view line, nb::handle mcpu) { return Instruction::parse(target_from(mcpu), line); },
          "line"_a, "mcpu"_a)
      .def_static("build", build, "mnemonic"_a, "operands"_a, "mcpu"_a, "modifiers"_a)
      .def_prop_ro("valid", &Instruction::valid)
      .def_prop_ro("target", &Instruction::target)
      .def_prop_rw("address", &Instruction::address, &Instruction::set_address)
      .def_prop_ro("size", &Instruction::size)
      .def_prop_ro("bytes", bytes)
      .def_prop_ro("text", &Instruction::text)
      .def_prop_ro("mnemonic", &Instruction::mnemonic)
      .def_prop_ro("second_mnemonic", &Instruction::second_mnemonic)
      .def_prop_ro("encoding", &Instruction::encoding)
      .def_prop_ro("fields", [=](const Instruction& self) { return to_tuple(self.fields(), field); })
      .def_prop_ro("operands", operands_of)
      .def_prop_ro("modifiers", modifiers_of)
      .def_prop_ro("branch_target", &Instruction::branch_target)
      .def_prop_ro("accesses", [=](const Instruction& self) { return to_tuple(self.accesses(), access); })
      .def_prop_ro("reads", &Instruction::reads, nb::rv_policy::copy)
      .def_prop_ro("writes", &Instruction::writes, nb::rv_policy::copy)
      .def_prop_ro("traits", [](const Instruction& self) { return to_python(self.traits()); })
      .def_prop_ro("counters", &Instruction::counters)
      .def_prop_ro("matrix_layouts", [](const Instruction& self) { return python::to_python(matrix_layouts(self)); })
      .def("modifier", &Instruction::modifier, "name"_a)
      .def(
          "set_operand",
          [](Instruction& self, std::size_t index, nb::handle operand) {
            self.set_operand(index, operand_from(operand));
          },
          "index"_a, "operand"_a.none())
      .def(
          "set_modifier",
          [](Instruction& self, std::string_view name, nb::handle value) { self.set_modifier(name, bits_of(value)); },
          "name"_a, "value"_a)
      .def("set_branch_target", &Instruction::set_branch_target, "address"_a)
      .def("operand_text", &Instruction::operand_text, "index"_a)
      .def(
          "operand_fields",
          [](const Instruction& self, std::size_t index) {
            return to_tuple(self.operand_fields(index), [](const OperandField& each) {
              return record("OperandField")(each.name, each.value, each.symbol);
            });
          },
          "index"_a)
      .def(
          "__eq__", [](const Instruction& self, const Instruction& other) { return self == other; }, nb::is_operator())
      .def("__reduce__",
           [](const Instruction& self) {
             return nb::make_tuple(record("_restore_instruction"),
                                   nb::make_tuple(to_bytes(self.bytes()), self.target(), self.address()));
           })
      .def("__copy__", [](const Instruction& self) { return self; })
      .def("__bytes__", bytes)
      .def("__str__", &Instruction::text)
      .def("__repr__", [](const Instruction& self) { return "<Instruction " + self.text() + ">"; });
  nb::type<Instruction>().attr("__hash__") = nb::none();  // it can change
  module.def(
      "decode",
      [](nb::handle code, nb::handle mcpu, std::uint64_t address) {
        const Buffer buffer(code);
        const Target target = target_from(mcpu);
        return without_gil([&] { return decode_all(buffer.bytes(), target, address); });
      },
      "code"_a, "mcpu"_a, "address"_a = 0, "Every instruction in some code. Words that start none are not `valid`.");
}

}  // namespace wavesmith::python
