// Plans a vector instruction: what its modifiers and MODE do to each source, and to the result. The scalar ALU's floats
// come this way too.
#include "emulator/alu/bit_functions.hpp"
#include "emulator/alu/plan.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr U32 sign_bit = 0x80000000, low_half = 0xffff, high_half = 0xffff0000;

// Some bits of a dword.
struct Part {
  unsigned offset = 0, bits = 32;

  [[nodiscard]] U32 mask() const { return low_bits(bits) << offset; }
};

Part half(bool high) { return {high ? 16U : 0U, 16}; }
Part byte(unsigned index) { return {8 * index, 8}; }

bool is_float(const OperandType& type) { return type.element >= Element::f && type.element_bits >= 16; }
unsigned bits_of(const OperandType& type) { return unsigned{type.element_bits} * type.count; }

struct Signs {
  bool neg = false, abs = false;
};

// What a formula is to read as one source.
struct Source {
  const Slot* slot = nullptr;
  unsigned position = 0;  // of its entries in op_sel and the other lists
  Operand operand;
  Place place;

  [[nodiscard]] const OperandType& type() const { return type_of(*slot); }
};

class Planner {
 public:
  Planner(const Task& task, const Loops& loops)
      : task_(task),
        decoded_(task.decoded),
        plan_(decoded_, loops),
        slot_(decoded_.slot(SlotName::dst)),
        result_(decoded_.operand(SlotName::dst)),
        mode_(formula_mode()) {}

  Step make() {
    load_sources();
    if (task_.is(AluNative::move_pair)) {
      for (unsigned i = 0; i < 2; ++i) {
        plan_.copy(half_of(sources_[i], false));
        plan_.deliver(i);
      }
    } else if (task_.formula.pairwise) {
      compute_pair();
    } else {
      std::array<Place, 3> places{};
      for (std::size_t i = 0; i < sources_.size(); ++i) places[i] = whole_of(sources_[i]);
      place_result(compute(places, result_.dwords));
    }
    const bool rounds = slot_ != nullptr && decoded_.is(Trait::reads_mode) && type_of(*slot_).element != Element::bf;
    const unsigned bits = rounds && is_float(type_of(*slot_)) ? type_of(*slot_).element_bits : 32;
    return plan_.finish(destination(), rounds ? rounding_of(mode_, bits) : Rounding::nearest_even);
  }

 private:
  [[nodiscard]] bool entry(SlotName list, const Source& source) const {
    return (decoded_.modifier(list) >> source.position & 1) != 0;
  }
  [[nodiscard]] bool has_modes() const { return has(decoded_.target, Feature::descriptor_ieee_mode); }
  [[nodiscard]] bool clamps() const { return decoded_.modifier(SlotName::clamp) != 0; }

  [[nodiscard]] U32 formula_mode() const {
    const U32 fixed = has_modes() ? decoded_.mode & (ieee_mode | clamp_nan_mode) : clamp_nan_mode;
    const bool saturates = has(decoded_.target, Feature::descriptor_fp16_overflow);
    const U32 table = decoded_.modifier(SlotName::bitop3) | decoded_.modifier(SlotName::neg_lo);
    return (decoded_.mode & (0xff | (saturates ? saturating_mode : 0))) | fixed | table << table_position |
           (has(decoded_.target, Feature::fnuz_fp8) ? fnuz_mode : 0);
  }

  [[nodiscard]] std::optional<Part> sdwa_part(SlotName name) const {
    constexpr unsigned first_word = 4, dword = 6;
    if (decoded_.slot(name) == nullptr || decoded_.modifier(name) == dword) return std::nullopt;
    const unsigned code = decoded_.modifier(name);
    return code < first_word ? byte(code) : half(code != first_word);
  }

  [[nodiscard]] Part result_part() const {
    if (const auto part = sdwa_part(SlotName::dst_sel)) return *part;
    const Slot* select = decoded_.slot(SlotName::op_sel);
    const unsigned moved = select == nullptr ? 0 : read_pieces(decoded_.instruction, select->by);
    const unsigned bits = task_.is(AluNative::part) ? task_.operation.arguments[0] : bits_of(type_of(*slot_));
    if (bits == 8)
      return byte(decoded_.slot(SlotName::byte_sel) != nullptr ? decoded_.modifier(SlotName::byte_sel) : moved);
    if (bits != 16 || decoded_.is(Trait::sdwa) || !result_.is(Operand::Kind::vector)) return {};
    return half(result_.half == Half::high || moved != 0 || decoded_.is(Trait::writes_high_half));
  }

  // The part of a source that SDWA, byte_sel, op_sel or a true16 register's name picks.
  [[nodiscard]] Part source_part(const Source& source) const {
    const Slot& slot = *source.slot;
    if (&slot == slot_) return bits_of(source.type()) == 16 && !decoded_.is(Trait::sdwa) ? result_part() : Part{};
    if (decoded_.is(Trait::sdwa))
      return sdwa_part(source.position == 0 ? SlotName::src0_sel : SlotName::src1_sel).value_or(Part{});
    if (source.type().element_bits == 8 && decoded_.slot(SlotName::byte_sel) != nullptr)
      return byte(decoded_.modifier(SlotName::byte_sel));
    // Among operands of 32 bits, op_sel can only mean the half that holds a shift's count.
    const bool is_count = source.position == 2 && slot_ != nullptr && type_of(*slot_).element == Element::b &&
                          source.type().element == Element::u;
    if (bits_of(source.type()) != 16 && !is_count) return {};
    const bool named_high =
        slot.is(SlotFlag::halves) && !slot.is(SlotFlag::half_in_field) && read_bit(decoded_.instruction, slot.half);
    return named_high || source.operand.half == Half::high || entry(SlotName::op_sel, source) ? half(true) : Part{};
  }

  void load_sources() {
    const std::optional<Dpp> dpp = dpp_of(decoded_);
    const std::size_t count = task_.is(AluNative::move_pair) ? 2 : task_.formula.sources;
    for (unsigned i = 0; i < count; ++i) {
      const Operand operand = decoded_.operand(*task_.sources[i]);
      const Place place =
          i == 0 && dpp ? plan_.fetch(operand, *dpp) : plan_.load(operand, task_.is(AluNative::repeat_scalars));
      sources_.push_back({task_.sources[i], i, operand, place});
    }
    if (task_.formula.extra == Extra::result) sources_.push_back({slot_, 3, result_, plan_.load(result_, false)});
  }

  Place extract(Place place, Part part, bool extends) {
    if (part.bits == 32) return place;
    return plan_.apply(extends ? Helper::shift_signed : Helper::shift, place, 32 - part.offset - part.bits,
                       32 - part.bits);
  }

  Place change_signs(Place place, Signs signs, U32 bits, bool wide = false) {
    if (!signs.neg && !signs.abs) return place;
    const U32 kept = signs.abs ? ~bits : ~0U;
    return wide ? plan_.mask_pair(place, kept, signs.neg ? bits : 0)
                : plan_.apply(Helper::mask, place, kept, signs.neg ? bits : 0);
  }

  // A denormal of `bits` bits, at that offset in its dword, keeps only its sign, or not even that.
  Place flush(Place place, unsigned bits, bool keeps_sign = true, unsigned offset = 0) {
    const U32 sign = bits == 16 ? 0x8000U << offset : sign_bit;
    const U32 magnitude = bits == 16 ? 0x7fffU << offset : ~sign_bit;
    const U32 least = bits == 16 ? 0x400U << offset : bits == 32 ? 0x800000 : 0x100000;
    return plan_.apply(bits == 64 ? Helper::flush_f64 : Helper::flush, place, magnitude, least,
                       ~magnitude & (keeps_sign ? ~0U : ~sign));
  }

  [[nodiscard]] bool flushes_source(Element element, unsigned bits) const {
    return element == Element::f && flushes_sources(mode_, bits) && !task_.is(AluNative::unflushed) &&
           !task_.is(AluNative::unflushed_sources) && !task_.is(AluNative::move_pair);
  }

  // One number, as the formula takes it.
  Place number(Place place, Part part, bool extends, Signs signs, Element element, unsigned bits) {
    const bool widens = bits == 16 && element >= Element::f && task_.formula.widens;
    if (!widens || part.bits == 8) {
      place = extract(place, part, extends);
      part = {};
    }
    if (flushes_source(element, bits)) place = flush(place, bits, true, part.offset);
    if (widens && element == Element::bf)
      place = plan_.apply(Helper::merge, place, high_half, 0, 16 - part.offset, place);
    if (widens && element == Element::f) place = plan_.apply(Helper::widen_f16, place, 0, 0, part.offset);
    return change_signs(place, signs, bits == 16 && !widens ? 0x8000 : sign_bit, bits == 64);
  }

  [[nodiscard]] bool picks_high(const Source& source, bool second) const {
    if (decoded_.slot(SlotName::op_sel_hi) == nullptr || source.slot == slot_) return second;
    return entry(second ? SlotName::op_sel_hi : SlotName::op_sel, source);
  }

  // The number for the first or the second half of a packed instruction.
  Place half_of(const Source& source, bool second) {
    const OperandType& type = source.type();
    const bool high = picks_high(source, second);
    const Signs signs{source.operand.neg || entry(second ? SlotName::neg_hi : SlotName::neg_lo, source),
                      source.operand.abs};
    if (type.element_bits == 16)
      return number(source.place, high ? half(true) : Part{}, false, signs, type.element, 16);
    return number(source.place.plus(high ? type.element_bits / 32U : 0), {}, false, signs, type.element,
                  type.element_bits);
  }

  // The factors of a dot product, which the formula takes apart itself.
  Place pair_of(const Source& source) {
    Place place = source.place;
    if (picks_high(source, false) || !picks_high(source, true)) {
      const Place low = extract(place, half(picks_high(source, false)), false);
      place = plan_.apply(Helper::merge, place, high_half, low_half, picks_high(source, true) ? 0 : 16, low);
    }
    if (const auto part = sdwa_part(SlotName::src0_sel)) place = extract(place, *part, source.operand.sext);
    if (!is_float(source.type())) return place;
    if (flushes_source(source.type().element, 16)) place = flush(flush(place, 16), 16, true, 16);
    place = change_signs(place, {source.operand.neg, source.operand.abs}, 0x80008000);
    const U32 flipped =
        (entry(SlotName::neg_lo, source) ? 0x8000 : 0) | (entry(SlotName::neg_hi, source) ? sign_bit : 0);
    return change_signs(place, {flipped != 0}, flipped);
  }

  Place whole_of(const Source& source) {
    const OperandType& type = source.type();
    Signs signs{source.operand.neg, source.operand.abs};
    if (type.mixed && !entry(SlotName::op_sel_hi, source))
      return number(source.place, {}, false, signs, Element::f, 32);
    if (type.count == 2 && type.element_bits == 16) return pair_of(source);
    if (type.count > 1) return extract(source.place, source_part(source), source.operand.sext);
    if (is_float(type)) {
      // The addend of a dot product. Beside 8-bit factors, its entry of neg_hi means abs.
      signs.neg |= entry(SlotName::neg_lo, source);
      signs.abs |= entry(SlotName::neg_hi, source) && sources_[0].type().element_bits == 8;
    }
    return number(source.place, source_part(source), source.operand.sext, signs, type.element, type.element_bits);
  }

  // By how many binades omod moves a result.
  [[nodiscard]] int scale(unsigned bits) const {
    const unsigned code = decoded_.modifier(SlotName::omod);
    const bool ignored = has_modes() && ((mode_ & ieee_mode) != 0 || !flushes_results(mode_, bits));
    return ignored ? 0 : code == 3 ? -1 : int(code);
  }

  Place finish_float(Place place, const OperandType& type) {
    const unsigned bits = type.element_bits;
    const int binades = scale(bits);
    if (binades != 0)
      place = plan_.apply(bits == 64 ? Helper::scale_f64 : Helper::scale_f32, place, 0, 0, U32(binades));
    if (clamps() && !task_.formula.owns_clamp)
      place = plan_.apply(bits == 64 ? Helper::clamp_f64 : Helper::clamp_f32, place, 0, 0, mode_);
    if (type.element == Element::bf)
      return plan_.apply(Helper::narrow_bf16, binades == 0 ? place : flush(place, 32, false), 0, 0, mode_);
    if (bits == 16) {
      const bool nearest = rounding_of(mode_, bits) == Rounding::nearest_even;
      place = plan_.apply(nearest ? Helper::narrow_f16 : Helper::narrow_f16_directed, place, 0, 0, mode_);
    }
    const bool flushes = binades != 0 || (flushes_results(mode_, bits) && !task_.is(AluNative::unflushed));
    return flushes ? flush(place, bits, binades == 0) : place;
  }

  Place compute(const std::array<Place, 3>& places, unsigned dwords) {
    const Formula& formula = task_.formula;
    unsigned flags = decoded_.is(Trait::reads_vcc) ? vcc_code : zero_index;
    if (task_.sources.size() > formula.sources) {
      const Operand mask = decoded_.operand(*task_.sources.back());
      if (mask.is(Operand::Kind::scalar)) flags = mask.index;
      if (mask.bits != 0) refuse(decoded_, "its lane mask is no register");
    }
    const Place place = plan_.compute(clamps() ? formula.clamped_body : formula.body, places, dwords, mode_, flags);
    if (slot_ == nullptr || !is_float(type_of(*slot_))) return place;
    const OperandType& type = type_of(*slot_);
    const bool is_single = type.count == 1 || formula.pairwise;
    return is_single && (type.element_bits > 16 || formula.narrows) ? finish_float(place, type) : place;
  }

  void compute_pair() {
    const unsigned dwords = type_of(*slot_).element_bits / 32U;
    std::array<Place, 2> halves{};
    for (unsigned second = 0; second < 2; ++second) {
      std::array<Place, 3> places{};
      for (std::size_t i = 0; i < sources_.size(); ++i) places[i] = half_of(sources_[i], second != 0);
      halves[second] = compute(places, std::max(dwords, 1U));
      if (dwords != 0) plan_.deliver(second * dwords);
    }
    if (dwords == 0) place_result(plan_.apply(Helper::merge, halves[1], high_half, low_half, 16, halves[0]));
  }

  // A formula gives 0 in the bits above its result.
  void place_result(Place place) {
    if (slot_ == nullptr) return;
    constexpr unsigned extend = 1, preserve = 2;
    const Part part = result_part();
    const bool sdwa = decoded_.is(Trait::sdwa);
    const unsigned rest = decoded_.modifier(SlotName::dst_unused);
    const bool keeps =
        sdwa ? rest == preserve : part.offset != 0 || slot_->is(SlotFlag::partial) || task_.is(AluNative::part);
    if (part.bits != 32 && (keeps || sdwa)) {
      const bool extends = sdwa && rest == extend;
      if (extends) place = extract(place, {0, part.bits}, true);
      plan_.apply(Helper::merge, place, extends ? ~0U : part.mask(), keeps ? ~part.mask() : 0, part.offset,
                  {result_.index, Place::Space::registers});
    }
    plan_.deliver(0);
  }

  [[nodiscard]] Destination destination() const {
    using enum Destination::Kind;
    if (decoded_.is(Trait::writes_scc)) return {scc};
    Destination destination{result_.is(Operand::Kind::scalar) ? scalar : lanes, result_.dwords, result_.index};
    for (const SlotName name : {SlotName::mask, SlotName::carry}) {
      if (decoded_.slot(name) != nullptr) destination.masks[0] = decoded_.operand(name).index;
    }
    if (decoded_.is(Trait::writes_exec)) destination.masks[1] = exec_code;
    return destination;
  }

  const Task& task_;
  const Decoded& decoded_;
  Plan plan_;
  const Slot* slot_;  // of the result
  Operand result_;
  U32 mode_;
  std::vector<Source> sources_;
};

}  // namespace

Step make_vector_step(const Task& task, const Loops& loops) { return Planner(task, loops).make(); }

}  // namespace wavesmith::core::emulator
