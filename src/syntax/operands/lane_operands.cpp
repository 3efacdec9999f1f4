// The modifiers that choose lanes and parts of registers: lists of bits, DPP controls and swizzles.
#include <charconv>

#include "codec/controls.hpp"
#include "syntax/operands/symbolic.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view channels = "xyzw";

// `count` lanes' numbers of `bits` bits each, with commas between them.
bool read_lanes(Scanner& scanner, unsigned count, unsigned bits, std::int64_t& value) {
  value = 0;
  for (unsigned i = 0; i < count; ++i) {
    std::int64_t lane = 0;
    if ((i > 0 && !scanner.expect(',')) || !scanner.integer(lane, 0, low_bits(bits), "a lane")) return false;
    value |= lane << i * bits;
  }
  return true;
}

char* put_lanes(char* out, unsigned value, unsigned count, unsigned bits) {
  for (unsigned i = 0; i < count; ++i) out = put(put(out, char('0' + (value >> i * bits & low_bits(bits)))), ',');
  return out - 1;
}

// In the order of the names `swizzles`.
enum class Swizzle : std::uint8_t { bitmask, swap, reverse, broadcast, quad, rotate, fft };

// A swizzle works within 32 lanes, and its offset has three fields of a lane's number under the mode's bits.
constexpr unsigned lane_bits = 5, swizzle_lanes = 1U << lane_bits, last_lane = swizzle_lanes - 1;
constexpr unsigned quad_mode_mask = 0xff00;  // the rest are four lanes of two bits

// A lane reads from lane ((self & and) | or) ^ xor.
struct LaneMasks {
  std::int64_t and_mask = last_lane, or_mask = 0, xor_mask = 0;
  [[nodiscard]] std::int64_t packed() const { return and_mask | or_mask << lane_bits | xor_mask << 2 * lane_bits; }
};

bool read_group_size(Scanner& scanner, std::int64_t lowest, std::int64_t highest, std::int64_t& size) {
  const char* begin = skip_space(scanner.at);
  return scanner.integer(size, lowest, highest, "the size of a group") &&
         (std::has_single_bit(std::uint64_t(size)) ||
          scanner.fail(begin, scanner.at, "the size of a group must be a power of two"));
}

bool read_lane_pattern(Scanner& scanner, LaneMasks& masks) {
  const char* begin = skip_space(scanner.at);
  const std::string_view pattern = *begin == '"' ? word_at(begin + 1) : "";
  if (pattern.size() != 5 || begin[6] != '"' || pattern.find_first_not_of("01pi") != std::string_view::npos) {
    return scanner.fail("expected five of the letters 0, 1, p and i in quotes");
  }
  masks.and_mask = 0;
  for (const char letter : pattern) {
    masks.and_mask = masks.and_mask << 1 | int(letter > '1');
    masks.or_mask = masks.or_mask << 1 | int(letter == '1');
    masks.xor_mask = masks.xor_mask << 1 | int(letter == 'i');
  }
  scanner.at = begin + 7;
  return true;
}

bool read_swizzle_arguments(Scanner& scanner, Swizzle mode, std::int64_t& value) {
  LaneMasks masks;
  std::int64_t first = 0;
  bool read = false;
  switch (mode) {
    case Swizzle::quad: return read_lanes(scanner, 4, 2, value);
    case Swizzle::fft: return scanner.integer(value, 0, last_lane, "the FFT swizzle");
    case Swizzle::rotate:
      read = scanner.integer(first, 0, 1, "the direction") && scanner.expect(',') &&
             scanner.integer(value, 0, last_lane, "the number of lanes");
      value = first << 2 * lane_bits | value << lane_bits;
      return read;
    case Swizzle::bitmask: read = read_lane_pattern(scanner, masks); break;
    case Swizzle::swap: read = read_group_size(scanner, 1, swizzle_lanes / 2, masks.xor_mask); break;
    case Swizzle::reverse:
      read = read_group_size(scanner, 2, swizzle_lanes, first);
      masks.xor_mask = first - 1;
      break;
    case Swizzle::broadcast:
      read = read_group_size(scanner, 2, swizzle_lanes, first) && scanner.expect(',') &&
             scanner.integer(masks.or_mask, 0, first - 1, "the lane");
      masks.and_mask = swizzle_lanes - first;
      break;
  }
  if (read) value = masks.packed();
  return read;
}

char* put_swizzle_name(char* out, const Slot& slot, Swizzle mode) {
  return put(put(put(out, "swizzle("), names_of(slot)[unsigned(mode)].name), ',');
}

char* put_lane_masks(char* out, const Slot& slot, unsigned value) {
  const unsigned and_mask = value & last_lane;
  const unsigned or_mask = value >> lane_bits & last_lane;
  const unsigned xor_mask = value >> 2 * lane_bits & last_lane;
  if (and_mask == last_lane && or_mask == 0 && xor_mask != 0) {
    if (std::has_single_bit(xor_mask)) return put_decimal(put_swizzle_name(out, slot, Swizzle::swap), xor_mask);
    if (std::has_single_bit(xor_mask + 1))
      return put_decimal(put_swizzle_name(out, slot, Swizzle::reverse), xor_mask + 1);
  }
  if (const unsigned size = swizzle_lanes - and_mask;
      size > 1 && std::has_single_bit(size) && or_mask < size && xor_mask == 0) {
    return put_decimal(put(put_decimal(put_swizzle_name(out, slot, Swizzle::broadcast), size), ','), or_mask);
  }
  out = put(put_swizzle_name(out, slot, Swizzle::bitmask), '"');
  const unsigned from_zeros = or_mask ^ xor_mask;
  const unsigned from_ones = (and_mask | or_mask) ^ xor_mask;
  for (unsigned bit = lane_bits; bit-- > 0;)
    out = put(out, "0pi1"[(from_zeros >> bit & 1) * 2 + (from_ones >> bit & 1)]);
  return put(out, '"');
}

}  // namespace

bool read_bit_list(Scanner& scanner, std::int64_t& value) {
  if (!scanner.expect('[')) return false;
  value = 0;
  unsigned count = 0;
  do {
    std::int64_t bit = 0;
    if (!scanner.integer(bit, 0, 1, "an entry of this list")) return false;
    value |= bit << count;
  } while (++count < 4 && scanner.take(','));
  return scanner.expect(']');
}

char* put_list(char* out, unsigned value, unsigned count, unsigned bits) {
  return put(put_lanes(put(out, '['), value, count, bits), ']');
}

bool names_dpp_control(std::string_view word) {
  for (const NamedValue* entry = names_of(NameTable::dpp_controls); entry->name.size != 0; ++entry) {
    if (view(entry->name) == word) return true;
  }
  return word == "quad_perm";
}

bool read_dpp_control(Scanner& scanner, const Slot& slot, std::string_view word, std::int64_t& value) {
  if (word == "quad_perm" && takes_quad_permutations(slot)) {
    return scanner.expect(':') && scanner.expect('[') && read_lanes(scanner, 4, 2, value) && scanner.expect(']');
  }
  const NamedValue* entry = find_name(names_of(slot), word, scanner.target);
  if (entry == nullptr)
    return scanner.fail_name(word, takes_quad_permutations(slot) ? "DPP control" : "DPP control for 64-bit operands",
                             names_of(slot));
  DppControl control = unpack_dpp_control(*entry);
  value = control.code;
  if (control.highest == 0) return true;
  std::int64_t argument = 0;
  // One name may have a second row, for a second range.
  const NamedValue* second = find_name(entry + 1, word, scanner.target);
  if (!scanner.expect(':') ||
      !scanner.integer(argument, control.lowest, unpack_dpp_control(second != nullptr ? *second : *entry).highest,
                       "this control's value"))
    return false;
  if (argument > control.highest && second != nullptr) control = unpack_dpp_control(*second);
  value = control.code + argument - control.lowest;
  return argument >= control.lowest || scanner.fail(word.data(), scanner.at, "this control takes 15 or last_lane");
}

char* put_dpp_control(char* out, const Slot& slot, unsigned value, const Printing& printing) {
  const NamedValue* entry = find_dpp_control(slot, value, printing.target);
  if (entry == nullptr) return put_list(put(out, "quad_perm:"), value, 4, 2);
  const DppControl control = unpack_dpp_control(*entry);
  out = put(out, entry->name);
  return control.highest == 0 ? out : put_decimal(put(out, ':'), value - control.code + control.lowest);
}

bool read_dpp8(Scanner& scanner, std::int64_t& value) {
  return scanner.expect('[') && read_lanes(scanner, 8, 3, value) && scanner.expect(']');
}

bool read_omod(Scanner& scanner, std::string_view word, std::int64_t& value) {
  std::int64_t factor = 0;
  if (!scanner.expect(':') || !scanner.integer(factor)) return false;
  const bool divides = word == "div";
  if (factor != 1 && factor != 2 && (divides || factor != 4))
    return scanner.fail(word.data(), scanner.at, "a result can be scaled by mul:2, mul:4 or div:2");
  value = divides && factor == 2 ? 3 : factor / 2;
  return true;
}

char* put_omod(char* out, unsigned value) {
  return value == 3 ? put(out, "div:2") : put_decimal(put(out, "mul:"), std::int64_t{2} * value);
}

bool read_swizzle(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  if (!scanner.take_word("swizzle", '(')) return read_plain(scanner, slot, value);
  const std::string_view word = scanner.take_word();
  const NamedValue* mode = find_name(names_of(slot), word, scanner.target);
  if (mode == nullptr) return scanner.fail_name(word, "swizzle", names_of(slot));
  if (!scanner.expect(',') || !read_swizzle_arguments(scanner, Swizzle(mode - names_of(slot)), value)) return false;
  value |= mode->value;
  return scanner.expect(')');
}

char* put_swizzle(char* out, const Slot& slot, unsigned value, const Printing& printing) {
  const auto mode = [&](Swizzle which) -> const NamedValue& { return names_of(slot)[unsigned(which)]; };
  if (printing.exact) return put_decimal(out, value);
  if (value >= mode(Swizzle::rotate).value && available(mode(Swizzle::rotate), printing.target)) {
    if (value >= mode(Swizzle::fft).value)
      return put(put_decimal(put_swizzle_name(out, slot, Swizzle::fft), value & last_lane), ')');
    out = put_decimal(put_swizzle_name(out, slot, Swizzle::rotate), value >> 2 * lane_bits & 1);
    return put(put_decimal(put(out, ','), value >> lane_bits & last_lane), ')');
  }
  if ((value & quad_mode_mask) == mode(Swizzle::quad).value)
    return put(put_lanes(put_swizzle_name(out, slot, Swizzle::quad), value, 4, 2), ')');
  return value < mode(Swizzle::quad).value ? put(put_lane_masks(out, slot, value), ')') : put_decimal(out, value);
}

bool read_attribute(Scanner& scanner, std::int64_t& value) {
  const std::string_view word = scanner.take_word();
  if (word.starts_with("attr") && word.size() > 6 && word[word.size() - 2] == '.' &&
      channels.find(word.back()) != std::string_view::npos) {
    unsigned index = 0;
    const auto [end, problem] = std::from_chars(word.data() + 4, scanner.at - 2, index);
    value = std::int64_t{index} << 2 | std::int64_t(channels.find(word.back()));
    if (problem == std::errc() && end == scanner.at - 2 && index <= 32) return true;
  }
  return scanner.fail(word.data(), token_end(word.data()),
                      "expected an attribute from attr0 to attr32 with a channel, such as attr0.x");
}

char* put_attribute(char* out, unsigned value) {
  return put(put(put_decimal(put(out, "attr"), value >> 2), '.'), channels[value & 3]);
}

}  // namespace wavesmith::core
