#include "syntax/operands/registers.hpp"

#include <algorithm>
#include <charconv>

#include "base/format.hpp"
#include "codec/facts.hpp"

namespace wavesmith {
namespace {

using core::format;
using core::SpecialRegister;

struct FileInfo {
  char name[14];
  std::uint16_t size;
};

// By RegisterFile, up to `status`.
constexpr FileInfo files[] = {
    {"s", 106}, {"v", 256},  {"a", 256},  {"ttmp", 16},        {"vcc", 2},        {"exec", 2}, {"m0", 1},
    {"scc", 1}, {"mode", 1}, {"null", 1}, {"flat_scratch", 2}, {"xnack_mask", 2}, {"tba", 2},  {"tma", 2},
};
static_assert(std::size(files) == unsigned(RegisterFile::status));

bool is_numbered(RegisterFile file) { return file <= RegisterFile::ttmp; }

template <typename Test>
const SpecialRegister* find_special(Test test) {
  for (const SpecialRegister* each = core::special_registers + 1; each->name.size != 0; ++each) {
    if (test(*each)) return each;
  }
  return nullptr;
}

bool is_status(const SpecialRegister& special) {
  return special.value_class == core::ValueClass::status || special.value_class == core::ValueClass::lds_direct;
}

// `vcc`, `exec_hi`, `m0`
std::optional<Register> in_named_file(std::string_view name) {
  const bool high = name.ends_with("_hi");
  const bool half = high || name.ends_with("_lo");
  if (half) name.remove_suffix(3);
  for (auto file = unsigned(RegisterFile::vcc); file < std::size(files); ++file) {
    if (name == files[file].name && (!half || files[file].size == 2))
      return Register{RegisterFile(file), unsigned(high), half ? 1U : files[file].size};
  }
  return std::nullopt;
}

// `v1`, `v1.h`, `s[4:7]`. The caller checks the spelling by printing the result.
Register in_numbered_file(RegisterFile file, std::string_view rest) {
  Register reg{file};
  const char* end = rest.data() + rest.size();
  const char* at = std::from_chars(rest.data() + int(rest.starts_with('[')), end, reg.first).ptr;
  unsigned last = reg.first;
  if (at != end && *at == ':') std::from_chars(at + 1, end, last);
  reg.count = last - reg.first + 1;
  if (rest.ends_with(".l")) reg.part = RegisterPart::low;
  if (rest.ends_with(".h")) reg.part = RegisterPart::high;
  return reg;
}

bool exists(const Register& reg) {
  if (reg.file > RegisterFile::status || reg.part > RegisterPart::high) return false;
  if (reg.part != RegisterPart::whole && (reg.file != RegisterFile::vgpr || reg.count != 1)) return false;
  if (reg.file == RegisterFile::status) {
    return reg.count == 1 &&
           find_special([&](const SpecialRegister& each) { return is_status(each) && each.code == reg.first; });
  }
  // A scalar load may run on into VCC.
  const unsigned size = files[unsigned(reg.file)].size + (reg.file == RegisterFile::sgpr && reg.count > 2 ? 2 : 0);
  return reg.count >= 1 && reg.count <= std::min(size, 32U) && reg.first <= size - reg.count;
}

}  // namespace

Register Register::named(std::string_view name) {
  if (const std::optional<Register> reg = in_named_file(name)) return *reg;
  if (const SpecialRegister* special =
          find_special([&](const SpecialRegister& each) { return is_status(each) && view(each.name) == name; })) {
    return {RegisterFile::status, special->code};
  }
  for (unsigned file = 0; is_numbered(RegisterFile(file)); ++file) {
    const std::string_view prefix = files[file].name;
    if (!name.starts_with(prefix)) continue;
    const Register reg = in_numbered_file(RegisterFile(file), name.substr(prefix.size()));
    if (exists(reg) && reg.name() == name) return reg;
  }
  core::throw_error("'{}' is no register", name);
}

std::string Register::name() const {
  if (file >= RegisterFile::status) {
    const SpecialRegister* special =
        find_special([&](const SpecialRegister& each) { return is_status(each) && each.code == first; });
    return special != nullptr ? std::string(view(special->name)) : format("status{}", first);
  }
  const FileInfo& info = files[unsigned(file)];
  const std::string_view prefix = info.name;
  if (!is_numbered(file) && exists(*this))
    return format("{}{}", prefix, count == info.size ? "" : first == 0 ? "_lo" : "_hi");
  if (count != 1) return format("{}[{}:{}]", prefix, first, std::int64_t{first} + count - 1);
  return format("{}{}{}", prefix, first, part == RegisterPart::whole ? "" : part == RegisterPart::low ? ".l" : ".h");
}

bool Register::overlaps(const Register& other) const {
  return file == other.file && first < other.first + other.count && other.first < first + count &&
         (part == other.part || part == RegisterPart::whole || other.part == RegisterPart::whole);
}

namespace core {

Register to_register(Value value, const Target& target) {
  if (value.code == scc_code) return {RegisterFile::scc};
  if (value.code == mode_code) return {RegisterFile::mode};
  if (value.code == flat_scratch_code) return {RegisterFile::flat_scratch, 0, 2};
  if (is_vector(value.code)) {
    return {value.code < first_agpr_code ? RegisterFile::vgpr : RegisterFile::agpr, value.code % registers_per_file,
            value.dwords, RegisterPart(value.half)};
  }
  const InstructionSet& set = instruction_set(target);
  if (const unsigned index = set.special[value.dwords > 1 ? 1 : 0][value.code]) {
    const SpecialRegister& special = special_registers[index];
    return is_status(special) ? Register{RegisterFile::status, special.code} : Register::named(view(special.name));
  }
  // The hardware ignores the low bits of a tuple's first register.
  const bool trap = value.code >= set.first_trap_register;
  const unsigned first = (value.code - (trap ? set.first_trap_register : 0)) & -scalar_alignment(value.dwords);
  return {trap ? RegisterFile::ttmp : RegisterFile::sgpr, first, value.dwords};
}

Value to_value(const Register& reg, const Target& target) {
  if (!exists(reg)) throw_error("there is no register '{}'", reg.name());
  const auto from = [&](unsigned code) { return Value{std::uint16_t(code), std::uint8_t(reg.count), Half(reg.part)}; };
  if (reg.file == RegisterFile::vgpr) return from(first_vgpr_code + reg.first);
  if (reg.file == RegisterFile::agpr) return from(first_agpr_code + reg.first);
  if (is_numbered(reg.file)) {
    const InstructionSet& set = instruction_set(target);
    const bool trap = reg.file == RegisterFile::ttmp;
    const unsigned alignment = scalar_alignment(reg.count);
    if (reg.first % alignment != 0) throw_error("{} must start at a multiple of {}", reg.name(), alignment);
    if (reg.first + reg.count <= (trap ? unsigned(value_of(target, Property::trap_registers)) : set.sgpr_count))
      return from((trap ? set.first_trap_register : 0) + reg.first);
    if (!trap && set.sgpr_count == vcc_code && has(target, Quirk::loads_into_vcc)) return from(reg.first);
  } else {
    const std::string name = reg.name();
    if (const SpecialRegister* special = find_special(
            [&](const SpecialRegister& each) { return available(each, target) && view(each.name) == name; })) {
      return from(special->code);
    }
  }
  throw_error("no operand can be '{}' on {}", reg.name(), processor_name(target));
}

}  // namespace core
}  // namespace wavesmith
