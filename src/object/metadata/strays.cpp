// To YAML, any character outside ASCII is a letter. So a non-breaking space before `.args` makes another key, and
// curled quotes become part of a name, without any error. This tells such characters from text that is meant.
#include <yaml.h>

#include <algorithm>

#include "base/characters.hpp"
#include "base/format.hpp"
#include "object/metadata/tree.hpp"

namespace wavesmith::core {
namespace {

std::vector<Character> unusual_characters(std::string_view text) {
  std::vector<Character> found;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (!is_plain_ascii(text[0])) found.push_back(character);
    text.remove_prefix(character.bytes.size());
  }
  return found;
}

// A value without quotes may be prose in any language, with that language's spaces and punctuation inside it.
const Character* stray_in_value(std::string_view value, std::span<const Character> unusual) {
  std::string ascii;
  std::ranges::copy_if(value, std::back_inserter(ascii), [](char c) { return is_plain_ascii(c) && c != ' '; });
  const bool has_letters = !std::ranges::all_of(unusual, passes_for_ascii);
  if (!has_letters && classify_scalar(ascii).kind != Datum::Kind::text) return unusual.data();
  for (const Character& character : unusual) {
    const bool is_first = character.bytes.begin() == value.begin(), is_last = character.bytes.end() == value.end();
    if (is_invisible(character) ? is_first || is_last || !has_letters : is_first && passes_for_ascii(character)) {
      return &character;
    }
  }
  return nullptr;
}

class Search {
 public:
  explicit Search(std::string_view yaml) : yaml_(yaml) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(yaml.data()), yaml.size());
  }
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search() {
    yaml_token_delete(&token_);
    yaml_parser_delete(&parser_);
  }

  void run(const MetadataError* error, std::uint32_t most_depth) {
    bool is_key = false;
    for (; yaml_parser_scan(&parser_, &token_) != 0; yaml_token_delete(&token_)) {
      check_blanks(token_.start_mark);
      // Only the first document is read, and libyaml's time grows with the square of the depth.
      if (token_.type == YAML_STREAM_END_TOKEN || token_.type == YAML_DOCUMENT_END_TOKEN ||
          std::uint32_t(parser_.flow_level) > most_depth + lookahead) {
        return;
      }
      if (token_.type == YAML_SCALAR_TOKEN) check_scalar(is_key, error);
      is_key = token_.type == YAML_KEY_TOKEN;
    }
    if (error != nullptr) blame_for_syntax();
  }

 private:
  static constexpr std::uint32_t lookahead = 1024;  // how far libyaml reads to see whether a key has its colon

  // libyaml counts characters. Marks only move forward.
  std::size_t offset_of(const yaml_mark_t& mark) {
    for (; index_ < mark.index && offset_ < yaml_.size(); ++index_) {
      offset_ += first_character(yaml_.substr(offset_)).bytes.size();
    }
    return offset_;
  }

  [[noreturn]] void refuse_at(const Character& character, const std::string& message) const {
    const std::string_view before(yaml_.data(), character.bytes.data());
    throw MetadataError(message, std::uint32_t(std::ranges::count(before, '\n')),
                        std::uint32_t(before.size() - (before.rfind('\n') + 1)));
  }

  // Between tokens libyaml passes over a byte-order mark, and takes Unicode's line separators for line ends.
  void check_blanks(const yaml_mark_t& up_to) {
    const std::size_t start = offset_;
    std::string_view blanks = yaml_.substr(start, offset_of(up_to) - start);
    while (!blanks.empty()) {
      const Character character = first_character(blanks);
      if (!is_plain_ascii(blanks[0])) refuse_at(character, stray_message(character));
      blanks.remove_prefix(blanks[0] == '#' ? std::min(blanks.size(), blanks.find('\n')) : 1);
    }
  }

  void check_scalar(bool is_key, const MetadataError* error) {
    const std::size_t start = offset_;
    const std::string_view text = yaml_.substr(start, offset_of(token_.end_mark) - start);
    const std::vector<Character> unusual = unusual_characters(text);
    if (unusual.empty()) return;
    const bool is_plain = token_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (is_plain) {
      // What has lost its colon or its indentation is no key any more, and may have run into the next line.
      const bool was_key = text[0] == '.' || (error != nullptr && token_.start_mark.line != token_.end_mark.line);
      const bool is_known_key = is_key && text.find('.') != text.npos;  // all that the runtimes read have a dot
      for (const Character& character : unusual) {
        if (is_known_key || ((is_key || was_key) && passes_for_ascii(character)))
          refuse_at(character, stray_message(character));
      }
      if (const Character* stray = stray_in_value(text, unusual)) refuse_at(*stray, stray_message(*stray));
    }
    if (error != nullptr && error->line == token_.start_mark.line &&
        (is_plain || error->column == token_.start_mark.column)) {
      refuse_at(unusual[0], format("{} (this line holds the character {})", error->what(), character_name(unusual[0])));
    }
  }

  // The cause lies between the last scalar that was sound and the place where libyaml gave up.
  void blame_for_syntax() {
    if (parser_.error == YAML_READER_ERROR) {
      for (const Character& character : unusual_characters(yaml_)) {
        if (!character.valid || character.bytes.end() > yaml_.begin() + parser_.problem_offset) {
          refuse_at(character, stray_message(character));
        }
      }
      return;
    }
    const std::size_t start = offset_;
    const std::size_t stop = offset_of(parser_.problem_mark);
    for (const Character& character : unusual_characters(yaml_.substr(start))) {
      const auto offset = std::size_t(character.bytes.data() - yaml_.data());
      if (offset == stop || (offset < stop && passes_for_ascii(character)))
        refuse_at(character, stray_message(character));
    }
  }

  std::string_view yaml_;
  yaml_parser_t parser_{};
  yaml_token_t token_{};
  std::size_t index_ = 0, offset_ = 0;  // the same place, in characters and in bytes
};

bool is_ascii(std::string_view text) {
  std::uint64_t bits = 0;
  for (; text.size() >= sizeof bits; text.remove_prefix(sizeof bits)) {
    bits |= load<std::uint64_t>(reinterpret_cast<const std::uint8_t*>(text.data()));
  }
  for (const char letter : text) bits |= std::uint8_t(letter);
  return (bits & 0x8080'8080'8080'8080) == 0;
}

}  // namespace

void refuse_stray_characters(std::string_view yaml, const MetadataLimits& limits, const MetadataError* error) {
  if (error != nullptr ? !std::ranges::all_of(yaml, is_plain_ascii) : !is_ascii(yaml))
    Search(yaml).run(error, limits.depth);
}

}  // namespace wavesmith::core
