// Metadata as a tree, between its two spellings. The whole tree lives in two arrays, with siblings side by side.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "object/metadata/metadata.hpp"

namespace wavesmith::core {

struct Datum {
  /// In the order in which keys of different kinds are sorted.
  enum class Kind : std::uint8_t { negative, natural, nil, boolean, real, text, binary, sequence, map };

  Kind kind = Kind::nil;
  std::uint32_t size = 0;   // a text's bytes, a sequence's elements or a map's pairs
  std::uint64_t value = 0;  // a number's bits, or where the text or the children start
  std::uint32_t line = 0;   // in the YAML, from 0
  std::uint32_t column = 0;

  [[nodiscard]] bool is_integer() const { return kind <= Kind::natural; }
  [[nodiscard]] bool is_container() const { return kind >= Kind::sequence; }
  /// A map's keys and values count separately.
  [[nodiscard]] std::uint64_t child_count() const {
    return kind == Kind::map ? 2 * std::uint64_t(size) : kind == Kind::sequence ? size : 0;
  }
};

struct MetadataTree {
  Datum root;
  std::vector<Datum> data;
  std::string texts;

  [[nodiscard]] std::string_view text(const Datum& datum) const {
    return datum.kind == Datum::Kind::text ? std::string_view(texts.data() + datum.value, datum.size) : "";
  }
  /// A map's keys and values alternate.
  [[nodiscard]] std::span<const Datum> children(const Datum& datum) const {
    return {datum.is_container() ? data.data() + datum.value : nullptr, datum.child_count()};
  }
  /// Null if there is no such key, or if `map` is no map.
  [[nodiscard]] const Datum* find(const Datum& map, std::string_view key) const;

  Datum add_text(std::string_view text);
  Datum add_container(Datum::Kind kind, std::span<const Datum> children);
  /// Orders pairs of a key and a value as LLVM does, and throws a MetadataError for a key that stands twice.
  void sort_pairs(std::span<Datum> pairs) const;
};

[[noreturn]] void refuse(const Datum& place, const std::string& message);

/// What LLVM takes a scalar without a tag for, quoted or not. For a text, only the kind is set.
Datum classify_scalar(std::string_view text);

/// The first document, with its maps sorted in LLVM's style. An empty value is an empty sequence, as in LLVM.
MetadataTree parse_yaml(std::string_view yaml, const MetadataLimits& limits, MetadataStyle style = MetadataStyle::llvm);
/// Throws a MetadataError at a character that was pasted in by mistake, or that is the cause of `error`.
void refuse_stray_characters(std::string_view yaml, const MetadataLimits& limits, const MetadataError* error = nullptr);
std::string print_yaml(const MetadataTree& tree, MetadataKind kind);

MetadataTree parse_msgpack(Bytes note, const MetadataLimits& limits);
std::vector<std::uint8_t> write_msgpack(const MetadataTree& tree);

/// Reads MessagePack value by value, checking every length. A text's `value` is its offset in the note.
class MsgpackReader {
 public:
  explicit MsgpackReader(Bytes note) : note_(note) {}

  /// The next value, or the head of the next container.
  Datum next();
  /// Passes over what is inside the container whose head was just read.
  void skip_children(const Datum& head);
  [[nodiscard]] std::string_view text(const Datum& datum) const;
  [[nodiscard]] std::size_t offset() const { return at_; }

 private:
  std::size_t take(std::uint64_t count);
  std::uint64_t number(unsigned size);
  Datum sized(Datum::Kind kind, std::uint64_t size);

  Bytes note_;
  std::size_t at_ = 0;
};

}  // namespace wavesmith::core
