#include "syntax/operands/spare_bits.hpp"

#include <algorithm>

#include "base/put.hpp"
#include "codec/decode.hpp"
#include "codec/values.hpp"
#include "syntax/print.hpp"
#include "syntax/scanner.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view modifier = "spare_bits:";

using Masks = std::array<std::uint32_t, 4>;

Instruction flipped(Instruction instruction, const Masks& masks) {
  for (std::size_t i = 0; i < masks.size(); ++i)
    store(&instruction.bytes[4 * i], load<std::uint32_t>(&instruction.bytes[4 * i]) ^ masks[i]);
  return instruction;
}

bool have_same_operands(const Instruction& a, const Instruction& b, const Target& target) {
  for (const unsigned form : {a.form, a.second}) {
    for (unsigned i = 0; form != 0 && i < pattern_of(form).operand_count; ++i) {
      const Slot& slot = slot_of(pattern_of(form), i);
      if (slot.kind != SlotKind::value) continue;
      const Value first = read_value(a, slot, target), second = read_value(b, slot, target);
      if (first.dwords != 0 && first.code != second.code) return false;
    }
  }
  return read_literal(a) == read_literal(b);
}

// They are spare if the instruction reads the same either way. Text alone would hide a misaligned register.
bool are_spare(const Instruction& instruction, const Masks& masks, Target target) {
  target.true16 = has(target, Feature::true16);
  // The first format counts as spare whatever had no modifier when it was written.
  if (has(target, Quirk::spare_bits_over_modifiers)) target.dialect = stand_in_dialect;
  const Instruction changed = flipped(instruction, masks);
  Instruction before, after;
  if (!decode(instruction.encoding(), target, before) || !decode(changed.encoding(), target, after)) return false;
  // Bits that LLVM insists on lead to another form with the same slots.
  if (pattern_of(before.form).first_slot != pattern_of(after.form).first_slot || before.second != after.second ||
      after.bytes != changed.bytes || after.size != instruction.size)
    return false;
  std::array<char, max_instruction_text> first, second;
  return have_same_operands(before, after, target) &&
         std::string_view(first.data(), print_instruction(first.data(), before, target)) ==
             std::string_view(second.data(), print_instruction(second.data(), after, target));
}

bool read_masks(Scanner& scanner, Masks& masks) {
  std::size_t count = 0;
  if (!scanner.expect('[')) return false;
  do {
    std::int64_t mask = 0;
    if (!scanner.integer(mask) || !fits_unsigned(mask, 32)) return false;
    masks[count++] = std::uint32_t(mask);
  } while (count < masks.size() && scanner.take(','));
  return scanner.expect(']') && at_statement_end(scanner.at = skip_space(scanner.at));
}

// Appends the modifier to the text from `out` to `end`, if that is all it lacks.
char* add_spare_bits(char* out, char* end, const Instruction& instruction, const Target& target) {
  *end = '\n';
  const std::string_view mnemonic = word_at(out);
  const char* at = out + mnemonic.size();
  ParsedInstruction parsed;
  if (!try_parse_instruction(mnemonic, at, target, parsed) || parsed.instruction.size != instruction.size)
    return nullptr;
  Masks masks{};
  for (std::size_t i = 0; i < masks.size(); ++i)
    masks[i] = load<std::uint32_t>(&instruction.bytes[4 * i]) ^ load<std::uint32_t>(&parsed.instruction.bytes[4 * i]);
  if (masks == Masks{} || flipped(parsed.instruction, masks).bytes != instruction.bytes ||
      !are_spare(parsed.instruction, masks, target))
    return nullptr;
  std::size_t count = masks.size();
  while (masks[count - 1] == 0) --count;
  end = put(put(end, ' '), modifier);
  for (std::size_t i = 0; i < count; ++i) end = put_hex(put(end, i == 0 ? '[' : ','), masks[i]);
  return put(end, ']');
}

}  // namespace

const char* find_spare_bits(const char* at) {
  for (; !at_statement_end(at); ++at) {
    if (*at == modifier[0] && !continues_identifier(at[-1]) && std::string_view(at, modifier.size()) == modifier)
      return at;
  }
  return nullptr;
}

bool parse_with_spare_bits(std::string_view mnemonic, const char*& at, const Target& target, ParseOptions options,
                           ParsedInstruction& parsed, SyntaxError& error) {
  const char* place = find_spare_bits(at);
  std::string line(mnemonic);
  line.append(at, place).append("\n").append(text_padding, '\0');
  const char* operands = line.data() + mnemonic.size();
  // What is marked in the copy is marked in the source.
  const auto original = [&](std::string_view part) {
    const bool inside = part.data() >= operands && part.data() <= operands + (place - at);
    return inside ? std::string_view(at + (part.data() - operands),
                                     std::min<std::size_t>(part.size(), operands + (place - at) - part.data()))
                  : mnemonic;
  };
  const char* cursor = operands;
  if (!parse_instruction({line.data(), mnemonic.size()}, cursor, target, options, nullptr, parsed, error)) {
    error.where = original(error.where);
    return false;
  }
  parsed.warning_place = original(parsed.warning_place);
  Scanner scanner{place + modifier.size(), target, instruction_set(target), nullptr, error};
  Masks masks{};
  if (!read_masks(scanner, masks)) {
    error = {{place, modifier.size()},
             "spare_bits comes last, with a list of up to four 32-bit masks, such as [0x4000, 0]"};
  } else if (!are_spare(parsed.instruction, masks, target)) {
    error = {{place, modifier.size()}, "these bits are not spare in this instruction; remove spare_bits"};
  } else {
    parsed.instruction = flipped(parsed.instruction, masks);
    at = scanner.at;
    return true;
  }
  return false;
}

char* print_with_spare_bits(char* out, const Instruction& instruction, const Target& target) {
  char* end = add_spare_bits(out, print_instruction(out, instruction, target), instruction, target);
  return end != nullptr ? end : add_spare_bits(out, print_explicitly(out, instruction, target), instruction, target);
}

}  // namespace wavesmith::core
