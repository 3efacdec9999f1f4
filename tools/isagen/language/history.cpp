#include "language/history.hpp"

#include <cctype>

namespace isagen {
namespace {

// An opcode, `-` for none, or a name. One that changes nothing is refused, so a fact stands only where it begins.
void apply_change(const Line& row, const std::string& word, const std::string& change, Identity& identity) {
  const Identity before = identity;
  if (change == "-") {
    identity.opcode.reset();
  } else if (change.empty() || std::isdigit(static_cast<unsigned char>(change[0])) != 0) {
    identity.opcode = number(row, change);
  } else if (change != identity.names.back()) {
    identity.names.push_back(change);
  }
  if (identity.opcode == before.opcode && identity.names == before.names)
    throw Error(row, "'" + word + "' repeats what the row inherits there");
}

}  // namespace

bool is_history(const std::string& word) {
  return word.find(':') != std::string::npos && word.find('=') == std::string::npos;
}

Identity identity_in(const Processors& processors, const Line& row, std::size_t generation) {
  Identity identity{std::nullopt, {row.words[0]}};
  std::optional<std::size_t> previous;
  for (const std::string& word : row.words) {
    if (!is_history(word)) continue;
    const auto [name, changes] = cut(word, ":");
    const auto from = find_generation(processors, name);
    if (!from) refuse_name(processors, row, name, "generation or series");
    if (previous >= from) throw Error(row, "'" + word + "' is out of the order of processors.isa");
    previous = from;
    if (!descends(processors, generation, *from)) continue;
    // A new name comes last, since a run of names has commas of its own.
    const auto [first, rest] = std::isalpha(static_cast<unsigned char>(changes[0])) != 0
                                   ? std::pair(changes, std::string())
                                   : cut(changes, ",");
    apply_change(row, word, first, identity);
    if (!rest.empty()) apply_change(row, word, rest, identity);
  }
  if (!previous) throw Error(row, "this row needs an opcode, such as gfx12:0x3f");
  return identity;
}

}  // namespace isagen
