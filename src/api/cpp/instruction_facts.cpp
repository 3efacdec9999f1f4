// What an instruction means, and what each of its bits is for.
#include <algorithm>

#include "analysis/counters.hpp"
#include "api/cpp/instruction.hpp"
#include "base/format.hpp"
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

// Some sources are views of other registers.
Register behind_status(const Register& reg, const core::Target& target) {
  if (reg.file != RegisterFile::status) return reg;
  const std::string name = reg.name();
  const unsigned lane_dwords = target.wave32 ? 1 : 2;
  if (name == "src_scc") return {RegisterFile::scc};
  if (name == "src_vccz") return {RegisterFile::vcc, 0, lane_dwords};
  if (name == "src_execz") return {RegisterFile::exec, 0, lane_dwords};
  return name == "src_lds_direct" ? Register{RegisterFile::m0} : reg;
}

// With DPP, a lane keeps its old value if a mask leaves it out, or if it has no source and bound_ctrl is off.
bool skips_lanes(const core::Instruction& code) {
  using core::SlotName;
  return find_slot(core::pattern_of(code.form), SlotName::row_mask) != nullptr &&
         (read_modifier(code, SlotName::bound_ctrl) == 0 ||
          (read_modifier(code, SlotName::row_mask) & read_modifier(code, SlotName::bank_mask)) != 0xf);
}

// A name for each bit. The first that a bit gets stays.
class BitNames {
 public:
  explicit BitNames(std::size_t bytes) : names_(8 * bytes) {}

  void name(core::Field field, const std::string& name) {
    for (unsigned bit = field.position; bit < field.position + field.length && bit < names_.size(); ++bit) {
      if (names_[bit].empty()) names_[bit] = name;
    }
  }

  void add_slot(const core::Slot& slot, const std::string& label) {
    const std::pair<std::uint8_t, const char*> extras[] = {{slot.half, "half"}, {slot.neg, "neg"},
                                                           {slot.abs, "abs"},   {slot.sext, "sext"},
                                                           {slot.acc, "acc"},   {slot.scalar, "scalar"}};
    for (const auto& [bit, what] : extras) name({bit, 1}, core::format("{}.{}", label, what));
    for (const core::Field piece : slot.pieces) name(piece, label);
  }

  void add_form(unsigned form, std::string_view prefix) {
    const core::Pattern& pattern = core::pattern_of(form);
    for (unsigned i = 0; i < pattern.slot_count; ++i) {
      const core::Slot& slot = slot_of(pattern, i);
      if (slot.kind == core::SlotKind::literal) continue;
      const core::Text label = i < pattern.operand_count ? core::slot_names[unsigned(slot.name)] : slot.spelling;
      add_slot(slot, core::format("{}{}", prefix, view(label)));
    }
    for (const core::LayoutField* each = core::layout_fields + pattern.layout + 1; each->name.size != 0; ++each) {
      if (view(each->name) == "op") name(each->field, core::format("{}op", prefix));
    }
  }

  // What no operand or modifier has: the bits that identify the form, and those that enable an operand.
  void add_rest(unsigned form) {
    const core::Pattern& pattern = core::pattern_of(form);
    for (unsigned bit = 0; bit < 128; ++bit) {
      if ((pattern.used[bit / 64] >> bit % 64 & 1) != 0) name({std::uint8_t(bit), 1}, "enable");
      if ((pattern.care[bit / 64] >> bit % 64 & 1) != 0) name({std::uint8_t(bit), 1}, "encoding");
    }
  }

  [[nodiscard]] std::vector<BitField> runs(const core::Instruction& code) const {
    std::vector<BitField> fields;
    for (unsigned bit = 0; bit < names_.size(); ++bit) {
      if (bit % 32 == 0 || names_[bit] != names_[bit - 1])
        fields.push_back({names_[bit].empty() ? "unused" : names_[bit], bit});
      fields.back().value |= std::uint32_t(read_bit(code, bit)) << fields.back().length++;
    }
    return fields;
  }

 private:
  std::vector<std::string> names_;
};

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
    reg.first += core::registers_per_file * bank_of(state.code, *slot, state.banks).bits;
  return reg;
}

std::vector<RegisterAccess> Instruction::accesses() const {
  std::vector<RegisterAccess> all;
  if (!valid()) return all;
  const core::Target halves = with_halves(state_of(*this).target);
  const core::Accesses found = accesses_of(state_of(*this).code, halves);
  all.reserve(found.count);
  for (const core::Access& each : found) {
    const Register reg = to_register({each.code, each.dwords, each.half}, halves);
    const bool vector_result = each.written && core::is_vector(each.code) && each.slot != nullptr;
    all.push_back({behind_status(in_bank(reg, each.slot, state_of(*this)), halves), each.read, each.written,
                   each.partial || (vector_result && skips_lanes(state_of(*this).code)), each.slot == nullptr});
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
  const core::Instruction& code = state_of(*this).code;
  BitNames names(code.size);
  if (valid()) {
    names.name({std::uint8_t(8 * core::pattern_of(code.form).size), 64}, "literal");
    names.add_form(code.form, code.second != 0 ? "x." : "");
    if (code.second != 0) names.add_form(code.second, "y.");
    names.add_rest(code.form);
  }
  return names.runs(code);
}

}  // namespace wavesmith
