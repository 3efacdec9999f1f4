#include "analysis/sweep.hpp"

#include <algorithm>
#include <bit>

#include "codec/decode.hpp"

namespace wavesmith::core {

RegisterSweep::RegisterSweep(std::size_t code_size)
    : known_(std::bit_ceil(std::clamp<std::size_t>(code_size / 16, 16, 1 << 15))), budget_(16 * code_size) {}

const RegisterSweep::Known* RegisterSweep::look_up(Bytes code, const Target& target) {
  std::array<std::uint8_t, 12> start{};
  code.size() >= start.size() ? void(start = load<decltype(start)>(code.data()))
                              : void(std::ranges::copy(code, start.begin()));
  const auto words = load<std::uint64_t>(start.data());
  const auto third = load<std::uint32_t>(&start[8]);
  const auto fits = [&](const Known& known) { return known.wave32 == target.wave32 && known.size <= code.size(); };
  Known& single = slot_for(std::uint32_t(words));
  if (single.size == 4 && single.first_words == std::uint32_t(words) && fits(single)) return &single;
  Known& longer = slot_for(words);
  if (longer.first_words == words && (longer.size == 8 || (longer.size == 12 && longer.third_word == third)) &&
      fits(longer))
    return &longer;

  Instruction instruction;
  if (!decode(code, target, instruction) || has_trait(instruction, Trait::indirect)) return nullptr;
  const bool scalar = has_trait(instruction, Trait::salu);
  if (scalar && has(target, Feature::high_vgprs) && has_trait(instruction.form, Trait::sets_banks)) return nullptr;
  Known& known = instruction.size == 4 ? single : longer;
  known = {.first_words = instruction.size == 4 ? std::uint32_t(words) : words,
           .third_word = third,
           .distance = scalar ? std::int32_t(branch_distance(instruction).value_or(0)) : 0,
           .size = instruction.size,
           .wave32 = target.wave32,
           .may_be_last = has_trait(instruction, Trait::ends_program) ||
                          has_trait(instruction, Trait::no_fall_through) || has_trait(instruction, Trait::padding)};
  const unsigned sgprs = instruction_set(target).sgpr_count;
  for (const Access& access : accesses_of(instruction, target)) {
    known.uses_vcc |= access.code == vcc_code;
    if (access.code >= scc_code || (access.code >= sgprs && !is_vector(access.code))) continue;
    std::uint16_t& end = access.code < sgprs ? known.sgprs : access.code < first_agpr_code ? known.vgprs : known.agprs;
    end = std::max(end, std::uint16_t(access.code % registers_per_file + access.dwords));
  }
  return &known;
}

std::optional<Extents> RegisterSweep::extents_of(Bytes code, const Target& target) {
  if (code.size() > budget_) return std::nullopt;
  budget_ -= code.size();
  Extents extents = empty_extents(target);
  bool ends = false;
  for (std::size_t at = 0; at < code.size();) {
    const Known* known = look_up(code.subspan(at), target);
    if (known == nullptr || at + known->distance >= code.size()) return std::nullopt;
    extents.vgprs.used = std::max<unsigned>(extents.vgprs.used, known->vgprs);
    extents.agprs.used = std::max<unsigned>(extents.agprs.used, known->agprs);
    extents.sgprs.used = std::max<unsigned>(extents.sgprs.used, known->sgprs);
    if (known->uses_vcc) extents.special_sgprs = vcc_sgprs;
    ends = known->may_be_last;
    at += known->size;
  }
  return ends ? std::optional(extents) : std::nullopt;
}

}  // namespace wavesmith::core
