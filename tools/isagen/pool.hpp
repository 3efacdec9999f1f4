// Tables under construction. A row is the text of its initialiser, so equal rows are shared by comparing text.
#pragma once

#include <map>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace isagen {

/// `{a,b,c}`, with bytes and enumerations' values written as numbers.
template <typename... Parts>
std::string braces(const Parts&... parts) {
  std::string text;
  const auto add = [&](const auto& part) {
    text += text.empty() ? '{' : ',';
    if constexpr (std::is_convertible_v<decltype(part), std::string>) {
      text += part;
    } else {
      text += std::to_string(part) + (sizeof part == 8 && std::is_unsigned_v<std::decay_t<decltype(part)>> ? "U" : "");
    }
  };
  (add(parts), ...);
  return text + '}';
}

struct Table {
  std::vector<std::string> rows;
  std::unordered_map<std::string, unsigned> known;

  /// Where a run of rows starts. It is added unless the same run was before.
  unsigned add_run(const std::vector<std::string>& run) {
    std::string key;
    for (const std::string& row : run) key += row + ';';
    const auto [entry, fresh] = known.emplace(key, rows.size());
    if (fresh) rows.insert(rows.end(), run.begin(), run.end());
    return entry->second;
  }

  unsigned add(const std::string& row) { return add_run({row}); }

  void write(std::ostream& out, const std::string& declaration) const {
    out << "constinit const " << declaration << " = {\n";
    for (const std::string& row : rows) out << row << ",\n";
    out << "};\n";
  }
};

struct StringPool {
  std::string text;
  std::unordered_map<std::string, unsigned> known;

  /// The initialiser of a Text.
  std::string add(const std::string& word) {
    const auto [entry, fresh] = known.emplace(word, text.size());
    if (fresh) text += word;
    return braces(entry->second, unsigned(word.size()));
  }
};

/// A table of verdicts for a field. One that is the same for all bits has a field of no length.
struct QuickCheck {
  unsigned verdicts = 0;  // the first table passes everything
  unsigned position = 0, length = 0;
};

/// Everything that instruction sets share.
struct Pools {
  StringPool strings;
  Table quick_patterns, verdicts, slot_names, types, slots, slot_lists, patterns, forms, traits, named_values,
      layout_fields;
  std::map<std::pair<const void*, unsigned>, QuickCheck> quick_checks;  // by scalar codes and slot
  std::unordered_map<std::string, unsigned> name_tables;                // in named_values
  std::unordered_map<std::string, unsigned> known_traits;               // by processor and declared traits
};

}  // namespace isagen
