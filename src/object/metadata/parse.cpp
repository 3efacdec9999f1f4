// YAML to a tree. libyaml reads the syntax; what a scalar means follows LLVM, which goes by its text and not its
// quotes.
#include <yaml.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <optional>

#include "base/format.hpp"
#include "object/metadata/repeats.hpp"
#include "object/metadata/tree.hpp"

namespace wavesmith::core {
namespace {

using Kind = Datum::Kind;

std::optional<std::uint64_t> to_natural(std::string_view text) {
  int base = 10;
  if (text.size() > 1 && text[0] == '0') {
    const char character = char(text[1] | 32);
    base = character == 'x' ? 16 : character == 'b' ? 2 : 8;
    text.remove_prefix(base != 8 || text[1] == 'o' ? 2 : 1);
  }
  std::uint64_t value = 0;
  const auto [stop, fault] = std::from_chars(text.begin(), text.end(), value, base);
  return fault == std::errc() && stop == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<Datum> to_integer(std::string_view text) {
  const bool minus = text.starts_with('-');
  const auto size = to_natural(text.substr(minus ? 1 : 0));
  if (!size || (minus && *size > std::uint64_t(1) << 63)) return std::nullopt;
  return Datum{minus ? Kind::negative : Kind::natural, 0, minus ? 0 - *size : *size};
}

// What strtod takes, whatever the locale. The empty text is zero.
std::optional<Datum> to_real(std::string_view text) {
  if (text.empty()) return Datum{Kind::real};
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\n\v\f\r")));
  const bool minus = text.starts_with('-');
  if (minus || text.starts_with('+')) text.remove_prefix(1);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  double value = 0;
  const auto [stop, fault] =
      std::from_chars(text.begin(), text.end(), value, hex ? std::chars_format::hex : std::chars_format::general);
  if (fault == std::errc::invalid_argument || stop != text.end() || text.starts_with('-')) return std::nullopt;
  if (fault != std::errc() && text.find('-') == text.npos) value = std::numeric_limits<double>::infinity();
  return Datum{Kind::real, 0, std::bit_cast<std::uint64_t>(minus ? -value : value)};
}

std::optional<Datum> to_tagged_boolean(std::string_view text) {
  constexpr std::string_view truths = " y Y yes Yes YES true True TRUE on On ON ";
  constexpr std::string_view untruths = " n N no No NO false False FALSE off Off OFF ";
  const std::string word = format(" {} ", text);
  const bool truth = truths.find(word) != truths.npos;
  if (text.find(' ') != text.npos || (!truth && untruths.find(word) == untruths.npos)) return std::nullopt;
  return Datum{Kind::boolean, 0, truth ? 1U : 0U};
}

std::string_view view(const yaml_char_t* text) { return text == nullptr ? "" : reinterpret_cast<const char*>(text); }

class Parser {
 public:
  Parser(std::string_view yaml, const MetadataLimits& limits, MetadataStyle style)
      : yaml_(fold_repeats(yaml)), limits_(limits), style_(style) {
    const std::string& text = yaml_.text;
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()), text.size());
    tree_.texts.reserve(text.size() / 2);
    tree_.data.reserve(text.size() / 12);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  MetadataTree parse() {
    advance();  // the stream's start
    advance();
    tree_.root = {Kind::sequence};
    if (event_.type == YAML_DOCUMENT_START_EVENT) {
      advance();
      tree_.root = read_value(0).datum;
    }
    return std::move(tree_);
  }

 private:
  // With what it costs to repeat it.
  struct Measured {
    Datum datum;
    std::uint64_t weight = 1;
    std::uint32_t height = 0;
  };

  void advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return;
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    Datum place = at(parser_.problem_mark);
    if (parser_.error == YAML_READER_ERROR) {
      const std::string_view before = std::string_view(yaml_.text).substr(0, parser_.problem_offset);
      place.line = std::uint32_t(std::count(before.begin(), before.end(), '\n'));
      place.column = std::uint32_t(before.size() - (before.rfind('\n') + 1));
    }
    refuse(place, format("the metadata is not valid YAML: {}{}{}", parser_.problem,
                         parser_.context != nullptr ? " " : "", parser_.context != nullptr ? parser_.context : ""));
  }

  static Datum at(const yaml_mark_t& mark, Datum datum = {}) {
    datum.line = std::uint32_t(mark.line);
    datum.column = std::uint32_t(mark.column);
    return datum;
  }

  void check_depth(std::uint64_t depth) const {
    if (depth <= limits_.depth) return;
    refuse(at(event_.start_mark),
           format("the metadata is nested more than {} deep (the limit 'metadata_depth')", limits_.depth));
  }

  // An integer past 64 bits would be rounded to a real number, and a real number past a double would be infinite.
  void check_real(std::string_view text, double value, bool tagged) const {
    const bool hex = text.find_first_of("xX") != text.npos;
    const bool digits = text.find_first_not_of(hex ? "-xX0123456789abcdefABCDEF" : "-0123456789") == text.npos;
    if (digits && !tagged && std::fabs(value) >= 0x1p63)
      refuse(at(event_.start_mark), format("{} does not fit in 64 bits; if it is text, write !str before it", text));
    if (std::isinf(value) && text.find_first_of("iI") == text.npos)
      refuse(at(event_.start_mark), format("{} does not fit in a double; if it is text, write !str before it", text));
  }

  Datum read_scalar() {
    const auto& scalar = event_.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const std::string_view tag = view(scalar.tag);
    if (text.empty() && scalar.style == YAML_PLAIN_SCALAR_STYLE) return {Kind::sequence};
    const Datum datum = tag.empty() || tag == YAML_STR_TAG ? classify_scalar(text) : read_tagged(text, tag);
    if (datum.kind == Kind::real) check_real(text, std::bit_cast<double>(datum.value), tag == "!float");
    return datum.kind == Kind::text ? tree_.add_text(text) : datum;
  }

  [[nodiscard]] Datum read_tagged(std::string_view text, std::string_view tag) const {
    std::optional<Datum> datum = Datum{Kind::text};
    if (tag == "!nil") datum = Datum{Kind::nil};
    if (tag == "!int") datum = to_integer(text);
    if (tag == "!bool") datum = to_tagged_boolean(text);
    if (tag == "!float") datum = to_real(text);
    if (!datum) refuse(at(event_.start_mark), format("'{}' is no {}", text, tag));
    return *datum;
  }

  Measured read_alias(std::uint32_t depth) {
    const Datum place = at(event_.start_mark);
    if (limits_.alias_growth == 0) refuse(place, "YAML aliases are not allowed here");
    const auto found = anchors_.find(view(event_.data.alias.anchor));
    if (found == anchors_.end()) {
      refuse(place, format("no finished value has the anchor &{}", view(event_.data.alias.anchor)));
    }
    check_depth(std::uint64_t(depth) + found->second.height);
    growth_ += found->second.weight;
    if (growth_ > limits_.alias_growth) {
      refuse(place,
             format("aliases copy more than {} values and bytes (the limit 'metadata_aliases')", limits_.alias_growth));
    }
    return found->second;
  }

  Measured read_container(Kind kind, std::uint32_t depth) {
    check_depth(std::uint64_t(depth) + 1);
    const std::size_t first = pending_.size();
    Measured whole{.height = 1};
    for (advance(); event_.type != YAML_MAPPING_END_EVENT && event_.type != YAML_SEQUENCE_END_EVENT; advance()) {
      const Measured child = kind == Kind::sequence ? read_element(depth + 1) : read_value(depth + 1);
      if (kind == Kind::map && (pending_.size() - first) % 2 == 0 && child.datum.is_container()) {
        refuse(child.datum, "a metadata key must be a scalar");
      }
      pending_.push_back(child.datum);
      whole.weight += child.weight;
      whole.height = std::max(whole.height, child.height + 1);
    }
    const auto children = std::span(pending_).subspan(first);
    if (kind == Kind::map && style_ == MetadataStyle::llvm) tree_.sort_pairs(children);
    whole.datum = tree_.add_container(kind, children);
    if (kind == Kind::map && style_ != MetadataStyle::llvm) tree_.sort_pairs(children);  // to find a repeated key
    pending_.resize(first);
    return whole;
  }

  Measured read_element(std::uint32_t depth) {
    if (next_entry_ == yaml_.entries.size() || yaml_.entries[next_entry_].line != event_.start_mark.line)
      return read_value(depth);
    const std::uint32_t number = yaml_.entries[next_entry_++].number;
    if (number == entries_.size()) return entries_.emplace_back(read_value(depth));
    check_depth(std::uint64_t(depth) + entries_[number].height);
    return {at(event_.start_mark, entries_[number].datum), entries_[number].weight, entries_[number].height};
  }

  Measured read_value(std::uint32_t depth) {
    if (event_.type == YAML_ALIAS_EVENT) return read_alias(depth);
    const yaml_mark_t start = event_.start_mark;
    const bool is_scalar = event_.type == YAML_SCALAR_EVENT;
    const bool is_map = event_.type == YAML_MAPPING_START_EVENT;
    const yaml_char_t* name = is_scalar ? event_.data.scalar.anchor
                              : is_map  ? event_.data.mapping_start.anchor
                                        : event_.data.sequence_start.anchor;
    const auto anchor = name != nullptr ? std::optional<std::string>(view(name)) : std::nullopt;
    Measured value = is_scalar ? Measured{read_scalar(), 1 + event_.data.scalar.length}
                               : read_container(is_map ? Kind::map : Kind::sequence, depth);
    value.datum = at(start, value.datum);
    if (anchor) anchors_[*anchor] = value;
    return value;
  }

  FoldedYaml yaml_;
  MetadataLimits limits_;
  MetadataStyle style_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  MetadataTree tree_;
  std::vector<Datum> pending_;  // the children read so far of every container that is open
  std::map<std::string, Measured, std::less<>> anchors_;
  std::uint64_t growth_ = 0;
  std::vector<Measured> entries_;  // by their number
  std::size_t next_entry_ = 0;
};

}  // namespace

Datum classify_scalar(std::string_view text) {
  if (text == "true" || text == "false") return {Kind::boolean, 0, text == "true" ? 1U : 0U};
  // Most texts are keys and names, and of words only `inf` and `nan` are numbers.
  const char character = text.size() < 2 ? '0' : char(text[text[0] == '.' ? 1 : 0] | 32);
  if (character >= 'a' && character != 'i' && character != 'n') return {Kind::text};
  if (const auto integer = to_integer(text)) return *integer;
  return to_real(text).value_or(Datum{Kind::text});
}

MetadataTree parse_yaml(std::string_view yaml, const MetadataLimits& limits, MetadataStyle style) {
  return Parser(yaml, limits, style).parse();
}

}  // namespace wavesmith::core
