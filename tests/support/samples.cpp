#include "support/samples.hpp"

#include <algorithm>
#include <set>

#include "codec/constants.hpp"
#include "codec/decode.hpp"
#include "codec/image.hpp"
#include "syntax/cursor.hpp"
#include "syntax/parse.hpp"
#include "syntax/print.hpp"

namespace wavesmith::core {
namespace {

struct Sampler {
  const Target& target;
  std::mt19937& random;
  const InstructionSet& set = instruction_set(target);
  Instruction instruction;

  unsigned below(unsigned limit) { return unsigned(random() % limit); }

  unsigned scalar_code(const Slot& slot, unsigned dwords) {
    for (int attempt = 0; attempt < 500; ++attempt) {
      const unsigned code = below(first_vgpr_code) & (below(2) == 0 ? -4U : -1U);
      const bool constant = set.value_class[code] == mask_of(ValueClass::constant);
      if ((set.value_class[code] & slot.accepts & ~literal_classes) != 0 &&
          (constant || code % scalar_alignment(dwords) == 0))
        return code;
    }
    return slot.bias;
  }

  void fill_value(const Slot& slot) {
    const unsigned dwords = varying_dwords(instruction, slot, target);
    Value value{0, std::uint8_t(dwords), Half::whole, slot.neg != nowhere && below(4) == 0,
                slot.abs != nowhere && below(4) == 0};
    value.sext = slot.sext != nowhere && !value.neg && !value.abs && below(4) == 0;
    const bool vector = slot.takes(ValueClass::vgpr) || slot.takes(ValueClass::agpr);
    if (dwords == 0 || (slot.takes(ValueClass::off) && slot.width == Width::fixed && below(3) == 0)) {
      value.dwords = 0;
    } else if (slot.takes(ValueClass::literal) && below(8) == 0) {
      ConstantOptions options{target};
      place_constant(instruction, slot, {0x1234}, value, set, options);
      return;
    } else if (slot.pieces[0].length == 0) {
      value.code = slot.bias;
    } else if (vector && (below(3) != 0 || !slot.takes(ValueClass::constant))) {
      const bool agpr = slot.takes(ValueClass::agpr) && (!slot.takes(ValueClass::vgpr) || below(3) == 0);
      const unsigned step = dwords > 1 && slot.is(SlotFlag::aligned_tuple) ? 2 : 1;
      value.code = std::uint16_t((agpr ? first_agpr_code : first_vgpr_code) +
                                 below(slot.is(SlotFlag::low_vgprs) ? 128 : 224) / step * step);
      if (slot.is(SlotFlag::halves)) value.half = below(2) == 0 ? Half::low : Half::high;
    } else {
      value.code = std::uint16_t(scalar_code(slot, dwords));
    }
    if (class_of(value.code, set) == mask_of(ValueClass::constant)) value.sext = false;  // it would mean nothing
    write_value(instruction, slot, value);
  }

  void fill(const Slot& slot) {
    if (slot.kind == SlotKind::value) {
      fill_value(slot);
    } else if (slot.kind == SlotKind::literal) {
      place_literal(instruction, slot.dwords == 2 ? 0x123456789 : 0x1234, 4 * slot.dwords);
    } else if (slot.kind == SlotKind::addresses) {
      for (unsigned i = 0; i < address_list(instruction, slot, target).entries; ++i)
        write_field(instruction, address_field(slot, i), below(200));
    } else if (!slot.is(SlotFlag::named) || slot.is(SlotFlag::required) || below(3) == 0) {
      write_pieces(instruction, slot.pieces, random() >> (below(2) == 0 ? 0 : 20 + below(12)));
    }
  }

  // Modifiers come first, and the operands of a varying size last, since the others decide that size.
  void fill_form(unsigned form) {
    const Pattern& pattern = pattern_of(form);
    add_form_bits(instruction, form_table[form], pattern);
    for (unsigned i = pattern.operand_count; i < pattern.slot_count; ++i) fill(slot_of(pattern, i));
    for (const bool varying : {false, true}) {
      for (unsigned i = 0; i < pattern.operand_count; ++i) {
        if ((slot_of(pattern, i).width != Width::fixed) == varying) fill(slot_of(pattern, i));
      }
    }
  }

  unsigned second_half(const Pattern& first) {
    std::vector<unsigned> forms;
    for (const std::uint16_t* form = form_lists + set.lists + set.second_halves; *form != 0; ++form) {
      if (pattern_of(*form).size == first.size && available(pattern_of(*form), target)) forms.push_back(*form);
    }
    return forms[below(unsigned(forms.size()))];
  }
};

}  // namespace

std::vector<unsigned> leading_forms(const Target& target) {
  std::set<unsigned> forms;
  for (unsigned mnemonic = 1; mnemonic < mnemonic_count; ++mnemonic) {
    for (const std::uint16_t* form = forms_of(instruction_set(target), mnemonic); *form != 0; ++form) {
      if (pattern_of(*form).pairing != Pairing::second && available(pattern_of(*form), target)) forms.insert(*form);
    }
  }
  return {forms.begin(), forms.end()};
}

std::optional<Sample> sample_form(unsigned form, const Target& target, std::mt19937& random) {
  const Pattern& pattern = pattern_of(form);
  const Target strictest = available(pattern, standing_in(target)) ? standing_in(target) : target;
  for (int attempt = 0; attempt < 5000; ++attempt) {
    Sampler sampler{target, random};
    Instruction& made =
        sampler.instruction = {.form = std::uint16_t(form), .size = pattern.size, .spelling = LiteralSpelling::plain};
    sampler.fill_form(form);
    if (pattern.pairing == Pairing::first) sampler.fill_form(made.second = std::uint16_t(sampler.second_half(pattern)));
    fill_unused_fields(made, pattern, target);
    Instruction decoded;
    if (!has_bits_of(leading_bits(made), form_table[form], pattern)) continue;
    if (!decode(made.encoding(), target, decoded)) continue;  // not safe to print

    std::array<char, max_instruction_text> text{};
    char* end = print_exactly(text.data(), made, target);
    if (end == nullptr) continue;
    *end = '\n';
    const std::string_view mnemonic = word_at(text.data());
    const char* at = text.data() + mnemonic.size();
    ParsedInstruction parsed;
    if (try_parse_instruction(mnemonic, at, strictest, parsed) && parsed.instruction.bytes == made.bytes &&
        parsed.warning == nullptr) {
      return Sample{parsed.instruction, {text.data(), end}};
    }
  }
  return std::nullopt;
}

std::vector<Target> distinct_targets() {
  std::vector<Target> targets;
  std::set<const InstructionSet*> seen;
  for (unsigned processor = 0; processor < processor_count; ++processor) {
    for (unsigned mode = 0; mode < 4; ++mode) {
      Target target = default_target(processor);
      target.wave32 = mode % 2 == 1;
      target.true16 = mode >= 2;
      const bool exists = has(target, target.wave32 ? Feature::wave32 : Feature::wave64) &&
                          (!target.true16 || has(target, Feature::true16));
      if (exists && processor_of(target).elf_machine != 0 && seen.insert(&instruction_set(target)).second)
        targets.push_back(target);
    }
  }
  return targets;
}

}  // namespace wavesmith::core
