#include "rows.hpp"

namespace isagen {
namespace {

// `v_cmp_{lt,eq}_f32` stands for instructions with consecutive opcodes.
Words expand_name(const std::string& name) {
  const auto [before, rest] = cut(name, "{");
  if (rest.empty()) return {name};
  const auto [choices, after] = cut(rest, "}");
  Words names = split(choices, ',');
  for (std::string& each : names) each.insert(0, before).append(after);
  return names;
}

struct Expander {
  const Scope plain;
  Pools& pools;
  Expansion expansion;
  std::map<std::string, Layout> layouts;
  std::map<std::string, std::vector<Shape>> known_shapes;
  std::vector<std::pair<std::string, std::string>> old_names;
  std::map<unsigned, std::string> suffixes;  // by form

  // table FAMILY COLUMN... [: TAG...]. A column holds from its first processor until the next column's.
  [[nodiscard]] int column_of(const Statement& table, std::size_t count) const {
    int column = -1;
    for (std::size_t i = 0; i < count; ++i) {
      if (plain.holds(table, table.words[2 + i] + "..")) column = int(i);
    }
    return column;
  }

  const std::vector<Shape>& shapes_of(const Statement& family, const Line& row, const Words& tags) {
    std::string key = family.words[1] + ' ' + row.words[1];
    for (const std::string& tag : tags) key += ' ' + tag;
    const auto [entry, fresh] = known_shapes.try_emplace(key);
    if (fresh) {
      Scope scope = plain;
      read_signature(scope, family, row, row.words[1]);
      for (const std::string& tag : tags) scope.set_tag(row, tag);
      entry->second = build_shapes(scope, family, row, layouts, pools);
    }
    return entry->second;
  }

  void add_forms(const Line& row, const std::string& name, const std::string& printed, long long opcode,
                 const std::vector<Shape>& shapes) {
    if (name.size() + 8 > wavesmith::core::max_mnemonic_size) throw Error(row, "this mnemonic is too long");
    for (const Shape& shape : shapes) {
      const Bits bits = shape.bits | shape.opcode.place(row, opcode + shape.opcode_offset);
      const unsigned form = pools.forms.add(
          braces(low_words(bits), pools.strings.add(printed + shape.suffix), shape.pattern, shape.traits));
      if (form > 0xffff) throw Error(row, "there is room for 65535 forms");
      if (form == pools.form_summaries.size()) pools.form_summaries.push_back({printed, shape.trait_bits});
      if (shape.assembles) expansion.forms_by_mnemonic[name].push_back(form);
      suffixes[form] = shape.suffix;
      if (shape.decodes)
        expansion.encodings.push_back({form, shape.care, bits, shape.opcode.mask(), shape.second_half, &row, shape.used,
                                       shape.marker, shape.quick});
    }
  }

  // NAME SIGNATURE OPCODE... [TAG]... [becomes=NAME] [printed=NAME] [@CONDITION]
  void add_row(const Statement& family, const Line& row, std::size_t columns, int column, Words tags) {
    if (row.words.size() < 2 + columns) throw Error(row, "this row needs " + std::to_string(columns) + " opcodes");
    const std::string& cell = row.words[2 + column];
    if (cell == "-" || !plain.applies(row)) return;
    std::vector<Words> names{expand_name(row.words[0])};
    std::string printed;
    for (const std::string& word : plain.active(row, 2 + columns)) {
      if (word.starts_with("printed=")) {
        printed = cut(word, "=").second;
      } else if (word.starts_with("becomes=")) {
        names.push_back(expand_name(cut(word, "=").second));
        if (names.back().size() != names[0].size()) throw Error(row, "the new names are not as many as the old");
      } else {
        tags.push_back(word);
      }
    }
    const std::vector<Shape>& shapes = shapes_of(family, row, tags);
    for (std::size_t i = 0; i < names[0].size(); ++i) {
      const std::string& name = names.back()[i];
      add_forms(row, name, printed.empty() ? name : printed, number(row, cell) + static_cast<long long>(i), shapes);
      for (std::size_t old = 0; old + 1 < names.size(); ++old) old_names.emplace_back(names[old][i], name);
    }
  }

  void add_table(const Statement& table) {
    const Statement& family = plain.description.get(table, "family", table.words[1]);
    const auto colon = std::size_t(std::find(table.words.begin(), table.words.end(), ":") - table.words.begin());
    const int column = column_of(table, colon - 2);
    if (column < 0 || !plain.applies(table)) return;
    for (const Line& row : table.body) add_row(family, row, colon - 2, column, plain.active(table, colon + 1));
  }

  void add_alias(const std::string& name, const std::string& meaning, const std::string& suffix = "") {
    if (!expansion.forms_by_mnemonic.contains(meaning)) return;
    std::vector<unsigned> forms = expansion.forms_by_mnemonic.at(meaning);
    if (!suffix.empty()) std::erase_if(forms, [&](unsigned form) { return suffixes.at(form) != suffix; });
    std::vector<unsigned>& own = expansion.forms_by_mnemonic[name];
    own.insert(own.end(), forms.begin(), forms.end());
  }

  // An alias holds wherever its mnemonic exists.
  void add_aliases(const Statement& statement) {
    if (!plain.applies(statement)) return;
    const Words endings = plain.active(statement, 1);
    for (const Line& line : statement.body) {
      if (!plain.applies(line)) continue;
      const Words words = plain.active(line, 0);
      if (!endings.empty()) {
        for (const std::string& word : words) add_endings(expand_name(word), endings);
        continue;
      }
      // ALIAS MNEMONIC [_SUFFIX]
      if (words.size() < 2) throw Error(line, "an alias needs the mnemonic that it stands for");
      for (const std::string& name : expand_name(words[0])) add_alias(name, words[1], words.size() > 2 ? words[2] : "");
    }
  }

  void add_endings(const Words& mnemonics, const Words& endings) {
    for (const std::string& mnemonic : mnemonics) {
      for (const std::string& ending : endings) add_alias(mnemonic + ending, mnemonic);
    }
  }
};

}  // namespace

Expansion expand_rows(const Description& description, Variant variant, Pools& pools) {
  Expander expander{{description, variant}, pools};
  for (const Statement* table : statements_named(description.statements, "table", 3)) expander.add_table(*table);
  for (const auto& [name, meaning] : expander.old_names) expander.add_alias(name, meaning);
  for (const Statement* aliases : statements_named(description.statements, "aliases", 1))
    expander.add_aliases(*aliases);
  return std::move(expander.expansion);
}

}  // namespace isagen
