#include "program/pc_values.hpp"

#include <utility>

#include "codec/constants.hpp"
#include "codec/decode.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned longest_sequence = 24;  // instructions after the one that gets the program counter

// Watches the pair of registers that holds a program counter. Compilers add a literal to each half, or one of 64 bits
// to both. Generators of kernels first work the distance out in another register.
class DistanceFinder {
 public:
  DistanceFinder(const PlacedInstruction& start, const Target& target, std::vector<Distance>& distances)
      : target_(target),
        values_(target),
        low_(register_of(start.code, 0)),
        base_(start.offset + start.code.size),
        distances_(distances) {}

  bool find(Bytes section) {
    Instruction instruction;
    for (std::size_t at = base_, count = 0; count < longest_sequence && (live_ || pending_);
         ++count, at += instruction.size) {
      if (!decode(section.subspan(at), target_, instruction)) break;
      step({instruction, at});
      if (has_trait(instruction, Trait::no_fall_through) || has_trait(instruction, Trait::call)) break;
    }
    if (pending_) settle(std::nullopt);
    return !lost_ && (found_ || !live_);
  }

 private:
  [[nodiscard]] unsigned register_of(const Instruction& instruction, unsigned operand) const {
    return read_value(instruction, slot_of(pattern_of(instruction.form), operand), target_).code;
  }

  // The constant that an addition or subtraction applies to a register.
  [[nodiscard]] std::optional<ConstantOrigin> applied_to(unsigned code, const PlacedInstruction& sum,
                                                         bool either_order) const {
    const bool is_first = register_of(sum.code, 1) == code;
    if (!is_first && (!either_order || register_of(sum.code, 2) != code)) return std::nullopt;
    const ScalarValue other = values_.operand(sum, is_first ? SlotName::src1 : SlotName::src0);
    return other.has_origin ? std::optional(other.origin) : std::nullopt;
  }

  bool take_sum(const PlacedInstruction& instruction) {
    const bool adds = has_trait(instruction.code, Trait::adds);
    if (!live_ || (!adds && !has_trait(instruction.code, Trait::subtracts_unsigned))) return false;
    const std::optional<ConstantOrigin> constant = applied_to(low_, instruction, adds);
    if (!constant) return false;
    if (pending_) settle(std::nullopt);
    pending_ = constant;
    subtracted_ = !adds;
    if (slot_of(pattern_of(instruction.code.form), 0).dwords == 2) {
      // A symbol in such an operand always gets a literal of 64 bits.
      if (constant->size != 8) pending_->size = 0;
      settle(std::nullopt);
    }
    return true;
  }

  void take_carry(const PlacedInstruction& instruction) {
    if (!pending_ || !has_trait(instruction.code, subtracted_ ? Trait::subtracts_borrow : Trait::adds_carry)) return;
    if (const auto high = applied_to(low_ + 1, instruction, !subtracted_)) settle(high);
  }

  void settle(const std::optional<ConstantOrigin>& high) {
    const ConstantOrigin low = *std::exchange(pending_, std::nullopt);
    const std::uint64_t sum =
        high && !low.negated ? std::uint64_t(high->value) << 32 | std::uint32_t(low.value) : low.value;
    const auto value = std::int64_t(subtracted_ ? 0 - sum : sum);
    if (low.size == 0) {
      lost_ = true;
      return;
    }
    found_ = true;
    const RelocationType bits = low.size == 8 ? RelocationType::rel64 : RelocationType::rel32_lo;
    distances_.push_back({low.field, bits, base_, value, subtracted_ != low.negated, low.extra});
    if (high && high->size != 0 && high->field != low.field)
      distances_.push_back({high->field, RelocationType::rel32_hi, base_, value, subtracted_});
  }

  void step(const PlacedInstruction& instruction) {
    take_carry(instruction);
    const bool summed = take_sum(instruction);
    const bool was_live = live_;
    const Accesses accesses = accesses_of(instruction.code, target_);
    for (const Access& access : accesses) {
      const auto covers = [&](unsigned code) { return code >= access.code && code < access.code + access.dwords; };
      if (was_live && access.read && covers(low_) && !summed) lost_ = true;
      if (access.written && covers(low_)) live_ = false;
      if (access.written && (covers(scc_code) || covers(low_ + 1)) && pending_ && !summed) settle(std::nullopt);
    }
    if (live_ || pending_) values_.execute(instruction, accesses);
  }

  const Target& target_;
  ScalarValues values_;
  const unsigned low_;
  const std::uint64_t base_;
  std::vector<Distance>& distances_;
  bool live_ = true;  // the low register still holds the program counter
  bool found_ = false, lost_ = false;
  std::optional<ConstantOrigin> pending_;  // applied to the low half, while the high half's part is still to come
  bool subtracted_ = false;
};

}  // namespace

ScalarValue ScalarValues::operand(const PlacedInstruction& instruction, SlotName name) const {
  const Pattern& pattern = pattern_of(instruction.code.form);
  const Slot* slot = find_slot(pattern, name);
  if (slot == nullptr || slot->kind != SlotKind::value) return {};
  const unsigned code = read_value(instruction.code, *slot, target_).code;
  if (code < registers_.size()) return held_[code] ? registers_[code] : ScalarValue{};
  const unsigned value_class = class_of(code, instruction_set(target_));
  if (value_class == mask_of(ValueClass::constant)) {
    const bool is_integer = code < first_real_code;
    return {.low = std::uint32_t(inline_bits(code, DataType::b32)),
            .known = true,
            .has_origin = is_integer,
            .origin = {is_integer ? inline_integer(code) : 0}};
  }
  if ((value_class & literal_classes) == 0) return {};
  const auto size = std::uint8_t(literal_size(instruction.code));
  const std::uint64_t bits = read_literal(instruction.code);
  const RelocatedField* field = instruction.relocated;
  return {.low = field == nullptr ? std::uint32_t(bits) : field->destination.value_or(0) - field->offset,
          .known = field == nullptr || field->destination.has_value(),
          .foreseen = field != nullptr,
          .has_origin = true,
          .origin = {.value = sign_extend(bits, 8 * size), .field = instruction.offset + pattern.size, .size = size}};
}

ScalarValue ScalarValues::destination(const PlacedInstruction& jump) const {
  ScalarValue where = operand(jump, SlotName::src0);
  if (has_trait(jump.code.form, Trait::adds_to_pc)) {
    where.low += std::uint32_t(jump.offset + jump.code.size);
    where.from_pc = true;
  }
  return where;
}

ScalarValue ScalarValues::result_of(const PlacedInstruction& instruction) const {
  const auto is = [&](Trait trait) { return has_trait(instruction.code.form, trait); };
  if (is(Trait::gets_pc)) return {std::uint32_t(instruction.offset + instruction.code.size), true, true};
  const bool adds = is(Trait::adds);
  if (!adds && !is(Trait::subtracts) && !is(Trait::copies) && !is(Trait::magnitude)) return {};
  ScalarValue result = operand(instruction, SlotName::src0);
  ConstantOrigin& origin = result.origin;
  result.has_origin = result.has_origin && origin.size == 4 && !origin.negated;
  if (is(Trait::magnitude)) {
    if (std::int32_t(result.low) < 0) result.low = 0 - result.low;
    result.from_pc = false;
    // The magnitude is taken on the path for negative distances. With a positive one, the other path adds the same.
    if (result.has_origin) origin = {-origin.value, origin.field, origin.extra, origin.size, true};
  } else if (!is(Trait::copies)) {
    const ScalarValue other = operand(instruction, SlotName::src1);
    result.low = adds ? result.low + other.low : result.low - other.low;
    result.known &= other.known;
    result.from_pc |= other.from_pc;
    result.foreseen |= other.foreseen;
    result.has_origin = result.has_origin && adds && other.has_origin && other.origin.size == 0;
    if (result.has_origin) {
      origin.value += other.origin.value;
      origin.extra += other.origin.value;
    }
  }
  return result;
}

void ScalarValues::execute(const PlacedInstruction& instruction, const Accesses& accesses) {
  const bool scalar = has_trait(instruction.code.form, Trait::salu);
  for (const Access& access : accesses) {
    if (!access.written || access.code + access.dwords > registers_.size()) continue;
    const bool is_result = scalar && &access == accesses.begin();
    if (is_result) registers_[access.code] = result_of(instruction);
    for (unsigned i = 0; i < access.dwords; ++i) held_[access.code + i] = is_result && i == 0;
  }
}

bool find_distances(Bytes section, const PlacedInstruction& start, const Target& target,
                    std::vector<Distance>& distances) {
  if (has_trait(start.code.form, Trait::gets_pc)) return DistanceFinder(start, target, distances).find(section);
  const ScalarValue jump = ScalarValues(target).operand(start, SlotName::src0);
  if (!jump.has_origin || jump.origin.size != 8) return false;
  distances.push_back({jump.origin.field, RelocationType::rel64, start.offset + start.code.size, jump.origin.value});
  return true;
}

}  // namespace wavesmith::core
