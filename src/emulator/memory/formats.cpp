#include "emulator/memory/formats.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "base/format.hpp"
#include "codec/fields.hpp"
#include "emulator/memory/descriptor.hpp"
#include "emulator/numbers.hpp"

namespace wavesmith::core::emulator {
namespace {

// Floats of 10 and 11 bits have the exponent of an f16, and no sign.
FloatFormat float_format(unsigned bits) {
  return bits == 16 ? f16_format : FloatFormat{5, std::uint8_t(bits - 5), 15, FloatFormat::Specials::ieee, false};
}

std::string name_of(unsigned code, const Target& target) {
  const auto name = [&](NameTable table, unsigned value) {
    const NamedValue* entry = find_value(names_of(table), value, target);
    return entry == nullptr ? std::string_view() : view(entry->name);
  };
  if (BufferLayout(target).format.width != 0) return std::string(name(NameTable::unified_formats, code));
  return format("{}_{}", name(NameTable::data_formats, code & 15), name(NameTable::number_formats, code >> 4));
}

}  // namespace

// A name has the components' sizes from the highest to the lowest, and then the kind of number.
BufferFormat buffer_format(unsigned code, const Target& target) {
  constexpr std::array<std::string_view, 7> numbers = {"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT"};
  const std::string name = name_of(code, target);
  std::string_view rest = name;
  BufferFormat result;
  for (std::uint8_t bits = 0; std::from_chars(rest.data(), rest.data() + rest.size(), bits).ec == std::errc();) {
    result.bits = {bits, result.bits[0], result.bits[1], result.bits[2]};
    rest.remove_prefix(rest.find('_') + 1);
  }
  const auto* number = std::ranges::find(numbers, rest);
  result.number = BufferFormat::Number(number - numbers.begin());
  const bool is_small_float = result.number == BufferFormat::Number::real &&
                              std::ranges::any_of(result.bits, [](unsigned bits) { return bits != 0 && bits < 10; });
  return number == numbers.end() || is_small_float ? BufferFormat{} : result;
}

std::uint32_t BufferFormat::to_register(unsigned component, std::uint32_t stored, bool is_short) const {
  const unsigned size = bits[component];
  const std::int64_t with_sign = sign_extend(stored, size);
  if (is_integer()) return std::uint32_t(number == Number::sint ? with_sign : stored) & low_bits(is_short ? 16 : 32);
  float value = 0;
  switch (number) {
    case Number::unorm: value = float(double(stored) / low_bits(size)); break;
    case Number::snorm: value = std::max(float(double(with_sign) / low_bits(size - 1)), -1.0F); break;
    case Number::uscaled: value = float(stored); break;
    case Number::sscaled: value = float(with_sign); break;
    default: value = size == 32 ? std::bit_cast<float>(stored) : decode(float_format(size), stored);
  }
  if (!is_short) return std::bit_cast<std::uint32_t>(value);
  return encode(f16_format, value, number == Number::real ? Rounding::toward_zero : Rounding::nearest_even);
}

std::uint32_t BufferFormat::to_memory(unsigned component, std::uint32_t value, bool is_short) const {
  const unsigned size = bits[component];
  const float as_float = is_short ? decode(f16_format, value) : std::bit_cast<float>(value);
  if (number == Number::real && size == 32) return std::bit_cast<std::uint32_t>(as_float);
  if (number == Number::real)
    return encode(float_format(size), size < 16 && as_float < 0 ? 0.0F : as_float, Rounding::toward_zero);
  const bool is_signed = number == Number::snorm || number == Number::sscaled || number == Number::sint;
  const double most = low_bits(is_signed ? size - 1 : size), least = !is_signed                ? 0
                                                                     : number == Number::snorm ? -most
                                                                                               : -most - 1;
  double exact = std::isnan(as_float) ? 0 : as_float;
  if (is_integer()) exact = is_signed ? double(sign_extend(value, is_short ? 16 : 32)) : value;
  if (number == Number::unorm || number == Number::snorm) exact = std::nearbyint(exact * most);
  return std::uint32_t(std::int64_t(std::clamp(exact, least, most))) & low_bits(size);
}

}  // namespace wavesmith::core::emulator
