// A tree as YAML, laid out as LLVM lays it out. The text stands inside an assembly source, so a string that would open
// a comment there, or that holds a control character, is written in double quotes with escapes.
#include <algorithm>
#include <bit>

#include "base/characters.hpp"
#include "base/format.hpp"
#include "object/metadata/tree.hpp"

namespace wavesmith::core {
namespace {

using Kind = Datum::Kind;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

bool is_plain_character(char letter) {
  const char lower = char(letter | 32);
  return (lower >= 'a' && lower <= 'z') || (letter >= '0' && letter <= '9') || contains("_-^., ", {&letter, 1});
}

bool can_be_plain(std::string_view text, bool in_source) {
  constexpr std::string_view reserved[] = {"null", "Null", "NULL", "True", "TRUE", "False", "FALSE",
                                           ".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN"};
  return !text.empty() && !contains(" -,", text.substr(0, 1)) && text.back() != ' ' && !text.starts_with("...") &&
         !(in_source && text.starts_with(".end_")) && std::all_of(text.begin(), text.end(), is_plain_character) &&
         std::find(std::begin(reserved), std::end(reserved), text) == std::end(reserved);
}

bool needs_escapes(std::string_view text, bool in_source) {
  if (in_source && (contains(text, "//") || contains(text, "/*") || text.find_first_of(";\"") != text.npos))
    return true;
  return std::ranges::any_of(text,
                             [](char letter) { return std::uint8_t(letter) < ' ' || std::uint8_t(letter) > '~'; });
}

void print_escaped(std::string& out, std::string_view text) {
  constexpr std::string_view named = "\"\\\n\t\r";
  out += '"';
  while (!text.empty()) {
    const Character character = first_character(text);
    const std::uint32_t code = character.code;
    text.remove_prefix(character.bytes.size());
    if (const std::size_t index = code < 128 ? named.find(char(code)) : named.npos; index != named.npos) {
      out += {'\\', "\"\\ntr"[index]};
    } else if (code >= ' ' && code <= '~') {
      out += char(code);
    } else {
      out += code <= 0xff     ? format("\\x{:02X}", code)
             : code <= 0xffff ? format("\\u{:04X}", code)
                              : format("\\U{:08X}", code);
    }
  }
  out += '"';
}

void print_text(std::string& out, std::string_view text, bool in_source) {
  const bool ambiguous = classify_scalar(text).kind != Kind::text;
  if (ambiguous) out += "!str ";
  if (!ambiguous && can_be_plain(text, in_source)) {
    out += text;
  } else if (needs_escapes(text, in_source)) {
    print_escaped(out, text);
  } else {
    out += '\'';
    for (const char letter : text) out.append(letter == '\'' ? 2 : 1, letter);
    out += '\'';
  }
}

std::string real_text(std::uint64_t bits) {
  const auto value = std::bit_cast<double>(bits);
  const std::string brief = format("{:e}", value);
  return classify_scalar(brief).value == bits ? brief : format("{:.16e}", value);
}

struct Printer {
  const MetadataTree& tree;
  bool hexadecimal;
  bool in_source = true;
  std::string out = "---\n";

  void print_leaf(const Datum& datum) {
    switch (datum.kind) {
      case Kind::negative: out += std::to_string(std::int64_t(datum.value)); break;
      case Kind::natural:
        out += hexadecimal && datum.value != 0 ? format("{:#x}", datum.value) : std::to_string(datum.value);
        break;
      case Kind::boolean: out += datum.value != 0 ? "true" : "false"; break;
      case Kind::real: out += real_text(datum.value); break;
      case Kind::text: print_text(out, tree.text(datum), in_source); break;
      case Kind::sequence: out += "[]"; break;
      case Kind::map: out += "{}"; break;
      default: out += "!nil ''"; break;
    }
  }

  void print_pair(const Datum& key, const Datum& value, std::size_t indent) {
    print_leaf(key);
    out += ':';
    if (value.child_count() != 0) {
      out.append("\n").append(indent + 2, ' ');
    } else {
      const std::size_t width = key.kind == Kind::text ? key.size : out.size() - out.find_last_of(" \n") - 2;
      out.append(width < 16 ? 16 - width : 1, ' ');
    }
    print(value, indent + 2);
  }

  // The first line is already indented.
  void print(const Datum& datum, std::size_t indent) {
    const auto children = tree.children(datum);
    if (children.empty()) {
      print_leaf(datum);
      out += '\n';
    }
    for (std::size_t i = 0; i < children.size(); i += datum.kind == Kind::map ? 2 : 1) {
      if (i > 0) out.append(indent, ' ');
      if (datum.kind == Kind::map) {
        print_pair(children[i], children[i + 1], indent);
      } else {
        out += "- ";
        print(children[i], indent + 2);
      }
    }
  }
};

}  // namespace

std::string print_yaml(const MetadataTree& tree, MetadataKind kind) {
  Printer printer{tree, kind == MetadataKind::pal};
  printer.print(tree.root, 0);
  return std::move(printer.out.append("...\n"));
}

std::string metadata_to_plain_yaml(Bytes note) {
  MetadataTree tree = parse_msgpack(note, {});
  if (!tree.root.is_container()) throw_error("the metadata is neither a map nor a sequence");
  const auto sort_keys = [&](Datum datum) {
    if (datum.kind == Kind::map) tree.sort_pairs(std::span(tree.data).subspan(datum.value, datum.child_count()));
  };
  for (const Datum& datum : tree.data) sort_keys(datum);
  sort_keys(tree.root);
  Printer printer{tree, false, false};
  printer.print(tree.root, 0);
  return std::move(printer.out.append("...\n"));
}

}  // namespace wavesmith::core
