#include "types.hpp"

#include "description.hpp"

namespace isagen {

using wavesmith::core::data_type_words;
using wavesmith::core::DataType;

Type parse_type(const Line& line, const std::string& word, bool wave32) {
  if (word == "mask") return {wave32 ? 32U : 64U, false, true, wave32 ? DataType::b32 : DataType::b64};
  const auto [element, count] = cut(cut(word, "_").first, "x");
  const std::size_t digits = element.find_first_of("0123456789");
  if (digits == std::string::npos) throw Error(line, "'" + word + "' is no type");
  const std::string letters = element.substr(0, digits);
  const auto element_bits = unsigned(number(line, element.substr(digits)));

  // A constant fills each element of a long vector, and mere data of any size takes 32-bit constants.
  const bool listed = std::find(data_type_words.begin(), data_type_words.end(), word) != data_type_words.end();
  const std::string constants = listed ? word : letters == "b" && element_bits > 64 ? "b32" : element;
  return {element_bits * unsigned(count.empty() ? 1 : number(line, count)), letters != "b", false,
          DataType(word_index(line, data_type_words, constants, "type"))};
}

}  // namespace isagen
