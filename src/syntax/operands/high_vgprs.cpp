#include "syntax/operands/high_vgprs.hpp"

#include <algorithm>

#include "base/put.hpp"
#include "codec/values.hpp"
#include "syntax/cursor.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned bank_count = 4;

using Name = std::array<char, 48>;

char* put_register(char* out, unsigned first, Value value) {
  out = put(out, 'v');
  if (value.dwords > 1)
    return put(put_decimal(put(put_decimal(put(out, '['), first), ':'), first + value.dwords - 1), ']');
  out = put_decimal(out, first);
  return value.half == Half::whole ? out : put(put(out, '.'), value.half == Half::low ? 'l' : 'h');
}

// Just past the next place where the register is a word of its own, or null.
char* find_register(const char* text, char* from, char* end, std::string_view name) {
  for (; (from = std::search(from, end, name.begin(), name.end())) != end; ++from) {
    char* after = from + name.size();
    if ((from == text || !continues_identifier(from[-1])) && (after == end || !continues_identifier(*after)))
      return after;
  }
  return nullptr;
}

}  // namespace

char* name_high_vgprs(char* text, char* end, const Instruction& instruction, Banks banks, const Target& target,
                      const Slot* only) {
  if (!banks.any()) return end;
  char* at = text;
  for (const unsigned form : {instruction.form, instruction.second}) {
    for (unsigned i = 0; form != 0 && i < pattern_of(form).operand_count; ++i) {
      const Slot& slot = slot_of(pattern_of(form), i);
      if (slot.kind != SlotKind::value || (only != nullptr && only != &slot)) continue;
      const Value value = read_value(instruction, slot, target);
      if (value.dwords == 0 || !is_vector(value.code)) continue;
      const unsigned low = value.code - first_vgpr_code;
      Name name;
      at = find_register(text, at, end, {name.data(), put_register(name.data(), low, value)});
      if (at == nullptr) return end;
      const Banks bank = bank_of(slot, banks);
      const unsigned first = low + bank.bits * registers_per_file;
      if (!bank.any() || first + value.dwords > bank_count * registers_per_file) continue;
      char* out = put(name.data(), " /*");
      out = put(bank.unknown != 0 ? put(out, '?') : put_register(out, first, value), "*/");
      std::copy_backward(at, end, end + (out - name.data()));
      end += out - name.data();
      at = std::copy(name.data(), out, at);
    }
  }
  return end;
}

}  // namespace wavesmith::core
