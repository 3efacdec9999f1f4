// The statements about instructions, indexed by name, and the scope in which their conditions are judged.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "dialects.hpp"

namespace isagen {

/// One processor, standing for all that no condition tells from it, in one mode.
struct Variant {
  unsigned processor = 0;
  bool wave32 = false;
  bool true16 = false;
  const struct ScalarCodes* codes = nullptr;
};

struct Trait {
  std::string name;
  const Line* line = nullptr;
  std::optional<std::string> condition;  // if it is derived from others
};

struct Description {
  std::vector<Statement> statements;
  Processors processors;
  Dialects dialects;
  std::map<std::string, const Statement*> definitions;  // by "keyword name"
  std::vector<Trait> traits;                            // those with names, then those that counters and hazards test
  std::size_t named_traits = 0;
  std::map<std::string, const Line*> tags;  // what a row can say, traits too
  mutable std::set<const Statement*> used;
  mutable std::set<std::string> used_tags, used_quirks;
  mutable std::unordered_map<std::string, std::optional<ProcessorSet>> known_sets;

  [[nodiscard]] const Statement* find(const std::string& keyword, const std::string& name) const;
  [[nodiscard]] const Statement& get(const Line& user, const std::string& keyword, const std::string& name) const;
};

Description read_description(const std::filesystem::path& folder);

/// Throws for a definition that nothing has used.
void refuse_unused(const Description& description);

/// The distinct variants. `index` gets the one for each processor, wave size and 16-bit spelling.
std::vector<Variant> find_variants(const Description& description, std::vector<unsigned>& index);

/// An operand of a row's signature.
struct Operand {
  std::string type;
  std::string restriction;  // a class, or nothing
  bool result = false;
};

struct Scope {
  const Description& description;
  Variant variant;
  std::map<std::string, Operand> operands;
  std::map<std::string, bool> tags;  // a tag that is absent does not hold
  DialectGroup* dialects = nullptr;  // where conditions may test quirks

  [[nodiscard]] bool has_tag(const std::string& tag) const;
  /// Nothing if the name is no feature, generation, series or range.
  [[nodiscard]] std::optional<bool> processor_is(const std::string& name) const;
  [[nodiscard]] bool holds(const Line& line, std::string_view condition) const;

  /// A line's words from `first` on, without their `@condition`s, and without those whose condition fails.
  [[nodiscard]] Words active(const Line& line, std::size_t first) const;

  /// Whether the line has no lone `@condition` that fails.
  [[nodiscard]] bool applies(const Line& line) const;

  /// Takes `tag` or `-tag`.
  void set_tag(const Line& line, const std::string& word);
};

/// The index of a word in one of slot.hpp's lists.
template <typename List>
unsigned word_index(const Line& line, const List& list, std::string_view word, const std::string& what) {
  const auto found = std::find(list.begin(), list.end(), word);
  if (found == list.end()) throw Error(line, "'" + std::string(word) + "' is no " + what);
  return unsigned(found - list.begin());
}

}  // namespace isagen
