// What an instruction means, and what each of its bits is for.
#include <algorithm>

#include "analysis/counters.hpp"
#include "api/cpp/instruction.hpp"
#include "codec/bit_names.hpp"
#include "codec/facts.hpp"

namespace wavesmith {
namespace {

// By the public Trait, whose numbers never change.
// clang-format off
constexpr auto engine_traits = [] {
  using enum core::Trait;
  return std::array{
      salu, smem, valu, lds, buffer, image, flat, global, scratch, exports,
      branch, call, indirect, no_fall_through, ends_program, compare, commutable, load, store, atomic,
      transcendental, dot, matrix, dpp, sdwa, dual, relative_source, relative_result};
}();
// clang-format on
static_assert(engine_traits.size() == unsigned(Trait::relative_result) + 1);

template <typename Test>
std::vector<Register> registers_where(const std::vector<RegisterAccess>& accesses, Test test) {
  std::vector<Register> registers;
  for (const RegisterAccess& access : accesses) {
    if (test(access) && std::ranges::find(registers, access.reg) == registers.end()) registers.push_back(access.reg);
  }
  return registers;
}

}  // namespace

std::string_view trait_name(Trait trait) {
  if (unsigned(trait) >= engine_traits.size()) return {};
  return view(core::trait_names[unsigned(engine_traits[unsigned(trait)])]);
}

std::vector<Trait> traits_of(unsigned form, unsigned second) {
  std::vector<Trait> traits;
  for (unsigned i = 0; form != 0 && i < engine_traits.size(); ++i) {
    if (has_trait(core::Instruction{.form = std::uint16_t(form), .second = std::uint16_t(second)}, engine_traits[i]))
      traits.push_back(Trait(i));
  }
  return traits;
}

bool Instruction::has(Trait trait) const {
  return valid() && unsigned(trait) < engine_traits.size() &&
         has_trait(state_of(*this).code, engine_traits[unsigned(trait)]);
}

std::vector<Trait> Instruction::traits() const {
  return traits_of(state_of(*this).code.form, state_of(*this).code.second);
}

Register in_bank(Register reg, const core::Slot* slot, const InstructionState& state) {
  if (state.banks.any() && reg.file == RegisterFile::vgpr)
    reg.first += core::registers_per_file * bank_of(*slot, state.banks).bits;
  return reg;
}

std::vector<RegisterAccess> Instruction::accesses() const {
  std::vector<RegisterAccess> all;
  if (!valid()) return all;
  const core::Target halves = with_halves(state_of(*this).target);
  const core::Accesses found = accesses_of(state_of(*this).code, halves);
  all.reserve(found.count);
  for (const core::Access& each : found) {
    const core::Access real = behind_status(each, halves);
    const Register reg = to_register({real.code, real.dwords, real.half}, halves);
    all.push_back({in_bank(reg, each.slot, state_of(*this)), each.read, each.written,
                   each.partial || keeps_lanes(state_of(*this).code, each), each.slot == nullptr});
    // Such a tuple is two registers to a caller: some SGPRs, and VCC.
    if (!core::runs_into_vcc({real.code, real.dwords})) continue;
    RegisterAccess rest = all.back();
    all.back().reg.count = core::vcc_code - reg.first;
    rest.reg = Register::named(reg.count - all.back().reg.count == 1 ? "vcc_lo" : "vcc");
    all.push_back(rest);
  }
  return all;
}

std::vector<Register> Instruction::reads() const {
  return registers_where(accesses(), [](const RegisterAccess& access) {
    return access.read || (access.partial && access.reg.part == RegisterPart::whole);
  });
}

std::vector<Register> Instruction::writes() const {
  return registers_where(accesses(), [](const RegisterAccess& access) { return access.written; });
}

std::vector<std::string_view> Instruction::counters() const {
  if (!valid()) return {};
  return counters_of(state_of(*this).code, with_halves(state_of(*this).target));
}

std::vector<BitField> Instruction::fields() const {
  std::vector<BitField> fields;
  for (core::NamedBits& each : name_bits(state_of(*this).code))
    fields.push_back({std::move(each.name), each.position, each.length, each.value});
  return fields;
}

}  // namespace wavesmith
