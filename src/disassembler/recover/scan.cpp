#include "disassembler/recover/scan.hpp"

#include <optional>
#include <utility>

#include "codec/constants.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned longest_sequence = 24;  // instructions after the one that gets the program counter

/// A number that an instruction holds, or that one has put into a register.
struct Number {
  std::int64_t value = 0;
  std::uint64_t field = no_offset;  // of its literal, if it has one
  unsigned size = 0;                // of that
  std::int64_t extra = 0;           // added to the literal since
  bool negated = false;             // since
};

// Follows the pair of registers that holds a program counter, along the straight path after it. Compilers add a literal
// to each half, or one of 64 bits to both. Generators of kernels first work the distance out in another register.
class PcFollower {
 public:
  PcFollower(const Target& target, unsigned low, std::uint64_t base, std::vector<Distance>& distances)
      : target_(target), low_(low), base_(base), distances_(distances) {}

  /// Returns whether every use that was seen is understood.
  bool follow(Bytes code) {
    Instruction instruction;
    for (std::size_t at = base_, count = 0; count < longest_sequence && (live_ || pending_);
         ++count, at += instruction.size) {
      if (!decode(code.subspan(at), target_, instruction)) break;
      step(instruction, at);
      if (has_trait(instruction, Trait::no_fall_through) || has_trait(instruction, Trait::call)) break;
    }
    if (pending_) settle(std::nullopt);
    return !lost_ && (found_ || !live_);
  }

  static std::optional<Number> constant_of(const Instruction& instruction, unsigned operand, std::uint64_t at,
                                           const Target& target) {
    const Pattern& pattern = pattern_of(instruction.form);
    const unsigned code = read_value(instruction, slot_of(pattern, operand), target).code;
    const unsigned value_class = class_of(code, instruction_set(target));
    if ((value_class & literal_classes) != 0) {
      const unsigned size = literal_size(instruction);
      return Number{sign_extend(read_literal(instruction), 8 * size), at + pattern.size, size};
    }
    if (value_class == mask_of(ValueClass::constant) && code < first_real_code) return Number{inline_integer(code)};
    return std::nullopt;
  }

 private:
  [[nodiscard]] unsigned register_of(const Instruction& instruction, unsigned operand) const {
    return read_value(instruction, slot_of(pattern_of(instruction.form), operand), target_).code;
  }

  [[nodiscard]] std::optional<Number> number_of(const Instruction& instruction, unsigned operand,
                                                std::uint64_t at) const {
    if (held_ && register_of(instruction, operand) == holder_) return held_;
    return constant_of(instruction, operand, at, target_);
  }

  // The number that an addition or subtraction applies to a register.
  [[nodiscard]] std::optional<Number> applied_to(unsigned code, const Instruction& instruction, std::uint64_t at,
                                                 bool either_order) const {
    if (register_of(instruction, 1) == code) return number_of(instruction, 2, at);
    return either_order && register_of(instruction, 2) == code ? number_of(instruction, 1, at) : std::nullopt;
  }

  bool take_sum(const Instruction& instruction, std::uint64_t at) {
    const bool adds = has_trait(instruction, Trait::adds);
    if (!live_ || (!adds && !has_trait(instruction, Trait::subtracts_unsigned))) return false;
    const std::optional<Number> number = applied_to(low_, instruction, at, adds);
    if (!number) return false;
    if (pending_) settle(std::nullopt);
    pending_ = number;
    subtracted_ = !adds;
    if (slot_of(pattern_of(instruction.form), 0).dwords == 2) {
      // A symbol in such an operand always gets a literal of 64 bits.
      if (number->size != 8) pending_->field = no_offset;
      settle(std::nullopt);
    }
    return true;
  }

  void take_carry(const Instruction& instruction, std::uint64_t at) {
    if (!pending_ || !has_trait(instruction, subtracted_ ? Trait::subtracts_borrow : Trait::adds_carry)) return;
    if (const std::optional<Number> high = applied_to(low_ + 1, instruction, at, !subtracted_)) settle(high);
  }

  void settle(const std::optional<Number>& high) {
    const Number low = *std::exchange(pending_, std::nullopt);
    const std::uint64_t sum =
        high && !low.negated ? std::uint64_t(high->value) << 32 | std::uint32_t(low.value) : low.value;
    const auto value = std::int64_t(subtracted_ ? 0 - sum : sum);
    if (low.field == no_offset) {
      lost_ = true;
      return;
    }
    found_ = true;
    const RelocationType bits = low.size == 8 ? RelocationType::rel64 : RelocationType::rel32_lo;
    distances_.push_back({low.field, bits, base_, value, subtracted_ != low.negated, low.extra});
    if (high && high->field != no_offset && high->field != low.field) {
      distances_.push_back({high->field, RelocationType::rel32_hi, base_, value, subtracted_});
    }
  }

  // What an instruction leaves in its result, if that comes from one literal.
  [[nodiscard]] std::optional<Number> result_of(const Instruction& instruction, std::uint64_t at) const {
    const bool adds = has_trait(instruction, Trait::adds);
    const bool magnitude = has_trait(instruction, Trait::magnitude);
    if (!adds && !magnitude && !has_trait(instruction, Trait::copies)) return std::nullopt;
    std::optional<Number> number = number_of(instruction, 1, at);
    if (!number || number->size != 4 || number->negated) return std::nullopt;
    if (adds) {
      const std::optional<Number> more = constant_of(instruction, 2, at, target_);
      if (!more || more->size != 0) return std::nullopt;
      number->value += more->value;
      number->extra += more->value;
    }
    // The magnitude is taken on the path for negative distances. With a positive one, the other path adds the same.
    if (magnitude) number = Number{-number->value, number->field, 4, number->extra, true};
    return number;
  }

  void step(const Instruction& instruction, std::uint64_t at) {
    take_carry(instruction, at);
    const bool summed = take_sum(instruction, at);
    const std::optional<Number> result = summed ? std::nullopt : result_of(instruction, at);
    const bool was_live = live_;
    for (const Access& access : accesses_of(instruction, target_)) {
      const auto covers = [&](unsigned code) { return code >= access.code && code < access.code + access.dwords; };
      if (was_live && access.read && covers(low_) && !summed) lost_ = true;
      if (access.written && covers(low_)) live_ = false;
      if (access.written && (covers(scc_code) || covers(low_ + 1)) && pending_ && !summed) settle(std::nullopt);
      if (access.written && covers(holder_)) held_.reset();
    }
    if (result) {
      held_ = result;
      holder_ = register_of(instruction, 0);
    }
  }

  const Target& target_;
  const unsigned low_;
  const std::uint64_t base_;
  std::vector<Distance>& distances_;
  bool live_ = true;  // the low register still holds the program counter
  bool found_ = false, lost_ = false;
  std::optional<Number> pending_;  // applied to the low half, while the high half's part is still to come
  bool subtracted_ = false;
  std::optional<Number> held_;
  unsigned holder_ = 0;
};

void add_branch(const Part& part, std::uint64_t at, std::int32_t distance, Findings& findings) {
  if (first_from(part.references, at) != first_from(part.references, at + 1)) return;  // a relocation says where to
  if (at + distance <= part.section.data.size()) {
    findings.branch_targets.push_back(at + distance);
  } else {
    findings.stray_branches.push_back(at);
  }
}

bool follow_pc(const Part& part, const Instruction& instruction, std::uint64_t at, const Target& target,
               Findings& findings) {
  const std::uint64_t base = at + instruction.size;
  if (has_trait(instruction, Trait::gets_pc)) {
    const unsigned low = read_value(instruction, slot_of(pattern_of(instruction.form), 0), target).code;
    return PcFollower(target, low, base, findings.distances).follow(part.section.data);
  }
  const std::optional<Number> number = PcFollower::constant_of(instruction, 0, at, target);
  if (!number || number->size != 8) return false;
  findings.distances.push_back({number->field, RelocationType::rel64, base, number->value});
  return true;
}

}  // namespace

void scan_code(const Part& part, const Span& span, Target target, TextCache& cache, Findings& findings) {
  target.wave32 = span.wave32;
  cache.start(target, part.section.size);
  const TextCache::Reader known_sizes = cache.reader();
  const Bytes code = part.section.data.first(span.end);
  Instruction instruction;
  for (std::uint64_t at = span.begin, cut = at + job_size, size = 0; at + 4 <= span.end; at += size) {
    if (at >= cut) {
      findings.cuts.push_back(at);
      cut = at + job_size;
    }
    const Bytes rest = code.subspan(at);
    if (const TextCache::Entry* known = known_sizes.find(rest)) {
      size = known->size;
      if (known->is_branch) add_branch(part, at, TextCache::distance_of(*known), findings);
      continue;
    }
    size = decode(rest, target, instruction) ? instruction.size : refused_size(rest, target);
    if (instruction.form == 0) continue;
    if (const auto distance = branch_distance(instruction)) add_branch(part, at, *distance, findings);
    if (!has_trait(instruction.form, Trait::gets_pc) && !has_trait(instruction.form, Trait::adds_to_pc)) {
      cache.remember(rest, instruction, {});
    } else if (!follow_pc(part, instruction, at, target, findings)) {
      findings.stray_pcs.push_back(at);
    }
  }
}

}  // namespace wavesmith::core
