#include "syntax/forms.hpp"

#include <algorithm>

#include "codec/fields.hpp"
#include "isa/mnemonics.hpp"
#include "isa/target_options.hpp"
#include "syntax/cursor.hpp"

namespace wavesmith::core {
namespace {

const InstructionSet& set_of(const Target& target) { return instruction_set(with_halves(target)); }

}  // namespace

bool is_shorthand(const Pattern& pattern) {
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    if (slot_of(pattern, i).is(SlotFlag::implied)) return true;
  }
  return false;
}

const Slot* find_modifier(const Instruction& code, std::string_view name) {
  const Slot* found = nullptr;
  for_each_modifier(code, [&](const Slot& slot) {
    if (view(slot.spelling) == name) found = &slot;
  });
  return found;
}

std::string_view mnemonic_of(unsigned form) {
  if (form == 0) return {};
  return view(mnemonic_table[find_mnemonic(view(form_table[form].spelling)).index]);
}

std::string_view encoding_of(unsigned form) {
  return form == 0 ? "" : view(layout_fields[pattern_of(form).layout].name);
}

std::string_view type_name(const Slot& slot) {
  if (slot.kind != SlotKind::value && slot.kind != SlotKind::literal && slot.kind != SlotKind::addresses)
    return slot_kind_words[unsigned(slot.kind)];
  return view(type_of(slot).name);
}

unsigned opcode_of(unsigned form) {
  Instruction code;
  store(code.bytes.data(), form_table[form].bits);
  unsigned opcode = 0;
  unsigned filled = 0;
  for (const LayoutField* each = layout_fields + pattern_of(form).layout + 1; each->name.size != 0; ++each) {
    if (view(each->name) != "op") continue;
    opcode |= read_field(code, each->field) << filled;
    filled += each->field.length;
  }
  return opcode;
}

std::vector<unsigned> forms_named(const Target& target, std::string_view word) {
  const std::string text = padded(word);
  const Mnemonic mnemonic = find_mnemonic({text.data(), word.size()});
  std::vector<unsigned> found;
  for (const std::uint16_t* form = forms_of(set_of(target), mnemonic.index); *form != 0; ++form) {
    const Pattern& pattern = pattern_of(*form);
    if (suffix_allows(mnemonic.suffix, pattern) && !is_shorthand(pattern) && available(pattern, target))
      found.push_back(*form);
  }
  return found;
}

std::vector<std::string_view> mnemonics_of(const Target& target) {
  std::vector<std::string_view> names;
  for (unsigned index = 1; index < mnemonic_count; ++index) {
    const std::string_view name = view(mnemonic_table[index]);
    if (mnemonic_of(*forms_of(set_of(target), index)) == name) names.push_back(name);
  }
  return names;
}

std::vector<std::string_view> other_mnemonics(const Target& target, std::string_view mnemonic) {
  const std::vector<unsigned> own = forms_named(target, mnemonic);
  const std::string text = padded(mnemonic);
  const unsigned own_index = find_mnemonic({text.data(), mnemonic.size()}).index;
  std::vector<std::string_view> names;
  const std::vector<unsigned> all = own.empty() ? own : forms_named(target, mnemonic_of(own[0]));
  for (unsigned index = 1; !own.empty() && index < mnemonic_count; ++index) {
    if (index != own_index && std::ranges::find(all, *forms_of(set_of(target), index)) != all.end())
      names.push_back(view(mnemonic_table[index]));
  }
  return names;
}

std::string padded(std::string_view text) {
  std::string copy(text.size() + 1 + text_padding, '\0');
  copy[text.copy(copy.data(), text.size())] = '\n';
  return copy;
}

}  // namespace wavesmith::core
