#include "codec/bit_names.hpp"

#include <utility>

#include "base/format.hpp"
#include "codec/fields.hpp"

namespace wavesmith::core {
namespace {

// A name for each bit. The first that a bit gets stays.
class BitNames {
 public:
  explicit BitNames(std::size_t bytes) : names_(8 * bytes) {}

  void name(Field field, const std::string& name) {
    for (unsigned bit = field.position; bit < field.position + field.length && bit < names_.size(); ++bit) {
      if (names_[bit].empty()) names_[bit] = name;
    }
  }

  void add_slot(const Slot& slot, const std::string& label) {
    const std::pair<std::uint8_t, const char*> extras[] = {{slot.half, "half"}, {slot.neg, "neg"},
                                                           {slot.abs, "abs"},   {slot.sext, "sext"},
                                                           {slot.acc, "acc"},   {slot.scalar, "scalar"}};
    for (const auto& [bit, what] : extras) name({bit, 1}, format("{}.{}", label, what));
    for (const Field piece : slot.pieces) name(piece, label);
  }

  void add_form(unsigned form, std::string_view prefix) {
    const Pattern& pattern = pattern_of(form);
    for (unsigned i = 0; i < pattern.slot_count; ++i) {
      const Slot& slot = slot_of(pattern, i);
      if (slot.kind == SlotKind::literal) continue;
      const Text label = i < pattern.operand_count ? slot_names[unsigned(slot.name)] : slot.spelling;
      add_slot(slot, format("{}{}", prefix, view(label)));
    }
    for (const LayoutField* each = layout_fields + pattern.layout + 1; each->name.size != 0; ++each) {
      if (view(each->name) == "op") name(each->field, format("{}op", prefix));
    }
  }

  // What no operand or modifier has: the bits that identify the form, and those that enable an operand.
  void add_rest(unsigned form) {
    const Pattern& pattern = pattern_of(form);
    for (unsigned bit = 0; bit < 128; ++bit) {
      if ((pattern.used[bit / 64] >> bit % 64 & 1) != 0) name({std::uint8_t(bit), 1}, "enable");
      if ((pattern.care[bit / 64] >> bit % 64 & 1) != 0) name({std::uint8_t(bit), 1}, "encoding");
    }
  }

  [[nodiscard]] std::vector<NamedBits> runs(const Instruction& code) const {
    std::vector<NamedBits> fields;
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

std::vector<NamedBits> name_bits(const Instruction& instruction) {
  BitNames names(instruction.size);
  if (instruction.form != 0) {
    names.name({std::uint8_t(8 * pattern_of(instruction.form).size), 64}, "literal");
    names.add_form(instruction.form, instruction.second != 0 ? "x." : "");
    if (instruction.second != 0) names.add_form(instruction.second, "y.");
    names.add_rest(instruction.form);
  }
  return names.runs(instruction);
}

}  // namespace wavesmith::core
