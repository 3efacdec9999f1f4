// To YAML, any character outside ASCII is a letter. So a non-breaking space before `.args` makes another key, and
// curled quotes become part of a name, without any error. This tells such characters from text that is meant.
#include <yaml.h>

#include <algorithm>

#include "base/characters.hpp"
#include "base/format.hpp"
#include "object/metadata_tree.hpp"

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

// The keys that the runtimes read all have a dot, and are ASCII.
bool is_stray_in_key(std::string_view key, const Character& character) {
  return passes_for_ascii(character) || key.find('.') != key.npos;
}

// A value without quotes may be prose in any language, with that language's spaces and punctuation inside it.
const Character* stray_in_value(std::string_view value, std::span<const Character> unusual) {
  std::string ascii;
  std::ranges::copy_if(value, std::back_inserter(ascii), is_plain_ascii);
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
    bool is_key = false, is_at_error = false;
    for (; yaml_parser_scan(&parser_, &token_) != 0; yaml_token_delete(&token_)) {
      // Only the first document is read, and libyaml's time grows with the square of the depth.
      if (token_.type == YAML_STREAM_END_TOKEN || token_.type == YAML_DOCUMENT_END_TOKEN ||
          std::uint32_t(parser_.flow_level) > most_depth + lookahead) {
        return;
      }
      is_at_error |=
          error != nullptr && error->line == token_.start_mark.line && error->column == token_.start_mark.column;
      if (token_.type == YAML_TAG_TOKEN || token_.type == YAML_ANCHOR_TOKEN) continue;
      if (token_.type == YAML_SCALAR_TOKEN) check_scalar(is_key, error, is_at_error);
      is_at_error = false;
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

  void check_scalar(bool is_key, const MetadataError* error, bool is_at_error) {
    const std::size_t start = offset_of(token_.start_mark);
    const std::string_view text = yaml_.substr(start, offset_of(token_.end_mark) - start);
    const std::vector<Character> unusual = unusual_characters(text);
    if (unusual.empty()) return;
    if (token_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
      for (const Character& character : unusual) {
        if (is_key && is_stray_in_key(text, character)) refuse_at(character, stray_message(character));
        // A line that lost its indentation or its colon to the character has run into its neighbour.
        if (error != nullptr && token_.start_mark.line != token_.end_mark.line && passes_for_ascii(character)) {
          refuse_at(character, stray_message(character));
        }
      }
      if (const Character* stray = stray_in_value(text, unusual)) refuse_at(*stray, stray_message(*stray));
    }
    if (is_at_error) {
      refuse_at(unusual[0], format("{} (it holds the character {})", error->what(), character_name(unusual[0])));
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
