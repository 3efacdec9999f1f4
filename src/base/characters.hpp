// The one place where UTF-8 is decoded, and what messages say about a character that does not belong.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavesmith::core {

struct Character {
  std::string_view bytes;
  std::uint32_t code = 0;
  bool valid = true;  // if not, `code` is a single byte that is not UTF-8
};

/// `text` is not empty.
Character first_character(std::string_view text);

/// What code is written in: printable ASCII, tabs and line ends.
inline bool is_plain_ascii(char letter) {
  return (letter >= ' ' && letter <= '~') || letter == '\t' || letter == '\n' || letter == '\r';
}

/// Whether it leaves no mark, though it is no ordinary blank.
bool is_invisible(const Character& character);

/// Whether a reader would take it for ASCII or for nothing, unlike the letters of another alphabet.
bool passes_for_ascii(const Character& character);

/// "U+201C", and the character itself if it can be seen.
std::string character_name(const Character& character);

/// The message for a character that stands where only ASCII can.
std::string stray_message(const Character& character);

inline constexpr std::string_view encoding_rule = "a source must be UTF-8, not UTF-16 or the like";

}  // namespace wavesmith::core
