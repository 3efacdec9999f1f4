#include "base/characters.hpp"

#include <utf8.h>

#include "base/format.hpp"
#include "base/printable.hpp"

namespace wavesmith::core {

Character first_character(std::string_view text) {
  constexpr std::size_t longest = 4;
  const char* const first = text.data();
  if (utf8::find_invalid(first, first + std::min(text.size(), longest)) == first) {
    return {text.substr(0, 1), std::uint8_t(text[0]), false};
  }
  const char* end = first;
  const std::uint32_t code = utf8::unchecked::next(end);
  return {{first, end}, code};
}

bool is_invisible(const Character& character) {
  return character.valid && !is_plain_ascii(character.bytes[0]) &&
         printable(std::string(character.bytes)) != character.bytes;
}

bool passes_for_ascii(const Character& character) {
  const std::uint32_t code = character.code;
  const bool dash_or_quote = (code >= 0x2010 && code <= 0x201f) || code == 0x2212;
  const bool full_width = (code >= 0xff01 && code <= 0xff5e) || code == 0x3001 || code == 0x3002;
  return dash_or_quote || full_width || is_invisible(character);
}

std::string character_name(const Character& character) {
  if (!character.valid) return format("the byte {:#04x}", character.code);
  return is_invisible(character) ? format("U+{:04X}", character.code)
                                 : format("U+{:04X} ({})", character.code, character.bytes);
}

std::string stray_message(const Character& character) {
  const std::string name = character_name(character);
  if (!character.valid) return format("stray byte {:#04x}: {}", character.code, encoding_rule);
  if (character.code == '\033')
    return format("stray character {}, as in a terminal's colour code; delete the code", name);
  if (is_invisible(character)) {
    return format("stray character {}, which cannot be seen; delete it, or write an ordinary space", name);
  }
  return format("stray character {}; outside comments and quotes, write ASCII", name);
}

}  // namespace wavesmith::core
