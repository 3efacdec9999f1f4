#include "language/rows.hpp"

#include "language/history.hpp"
#include "traits.hpp"

namespace isagen {
namespace {

Words choices_of(const std::string& name) { return split(cut(cut(name, "{").second, "}").first, ','); }

// `v_cmp_{lt,eq}_f32` stands for instructions with consecutive opcodes.
Words expand_name(const std::string& name) {
  const auto [before, rest] = cut(name, "{");
  if (rest.empty()) return {name};
  const std::string after = cut(rest, "}").second;
  Words names = choices_of(name);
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

  const std::vector<Shape>& shapes_of(const Statement& family, const Line& row, const std::string& signature,
                                      const Words& tags, DialectSet dialects) {
    std::string key = family.words[1] + ' ' + signature + ' ' + std::to_string(dialects);
    for (const std::string& tag : tags) key += ' ' + tag;
    const auto [entry, fresh] = known_shapes.try_emplace(key);
    if (fresh) {
      Scope scope = plain;
      read_signature(scope, family, row, signature);
      for (const std::string& tag : tags) scope.set_tag(row, tag);
      entry->second = build_shapes(scope, family, row, dialects, layouts, pools);
      for (const Shape& shape : entry->second) expansion.extents.insert(shape.extents.begin(), shape.extents.end());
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
      if (shape.assembles) expansion.forms_by_mnemonic[name].push_back(form);
      suffixes[form] = shape.suffix;
      Instance& instance = expansion.instances.back();
      instance.forms.push_back(form);
      instance.scalar = shape.scalar;
      instance.writes_scc = shape.writes_scc;
      instance.clamps |= shape.clamps;
      if (shape.decodes)
        expansion.encodings.push_back({form, shape.care, bits, shape.opcode.mask(), shape.second_half, &row, shape.used,
                                       shape.marker, shape.quick, shape.dialects});
    }
  }

  // NAME SIGNATURE [SIGNATURE@CONDITION]... GENERATION:CHANGE... [TAG]... [ATTRIBUTE=VALUE]... [@CONDITION]
  // `words` are those of the table's line.
  void add_row(const Statement& family, const Line& row, Words words, DialectGroup& group) {
    const Processors& processors = plain.description.processors;
    const Identity identity = identity_in(processors, row, processors.list[plain.variant.processor].generation);
    const Scope scope{.description = plain.description, .variant = plain.variant, .dialects = &group};
    if (!scope.applies(row) || !identity.opcode) return;
    std::string signature;
    std::map<std::string, std::string> attributes{{"printed", ""}, {"does", ""}, {"sets", ""}};
    Words tags;
    for (const std::string& word : scope.active(row, 1)) words.push_back(word);
    for (const std::string& word : words) {
      if (const auto [key, value] = cut(word, "="); attributes.contains(key)) {
        attributes[key] = value;
      } else if (word.find('=') != std::string::npos) {
        signature = word;
      } else if (!is_history(word)) {
        tags.push_back(word);
      }
    }
    if (signature.empty()) throw Error(row, "this row needs a signature, such as f32=f32,f32");
    const Words names = expand_name(identity.names.back());
    const std::string& printed = attributes["printed"];
    const Words choices = choices_of(identity.names.back());
    for (std::size_t i = 0; i < names.size(); ++i) {
      std::string does = attributes["does"];
      if (const std::size_t at = does.find("{}"); at != std::string::npos && i < choices.size())
        does.replace(at, 2, choices[i]);
      expansion.instances.push_back({&row, names[i], signature, does, attributes["sets"], &family});
      Words own = tags;
      if (plain.description.tags.contains(mnemonic_tag(names[i]))) own.push_back(mnemonic_tag(names[i]));
      add_forms(row, names[i], printed.empty() ? names[i] : printed, *identity.opcode + static_cast<long long>(i),
                shapes_of(family, row, signature, own, group.members));
    }
    for (std::size_t age = 0; age + 1 < identity.names.size(); ++age) {
      const Words old = expand_name(identity.names[age]);
      if (old.size() != names.size()) throw Error(row, "the new names are not as many as the old");
      for (std::size_t i = 0; i < names.size(); ++i) old_names.emplace_back(old[i], names[i]);
    }
  }

  // table FAMILY [TAG]... [@CONDITION]
  void add_table(const Statement& table) {
    const Statement& family = plain.description.get(table, "family", table.words[1]);
    for (const Line& row : table.body) {
      for_each_group(all_dialects, [&](DialectGroup& group) {
        const Scope scope{.description = plain.description, .variant = plain.variant, .dialects = &group};
        if (scope.applies(table)) add_row(family, row, scope.active(table, 2), group);
      });
    }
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
  for (const Statement* table : statements_named(description.statements, "table", 2)) expander.add_table(*table);
  for (const auto& [name, meaning] : expander.old_names) expander.add_alias(name, meaning);
  for (const Statement* aliases : statements_named(description.statements, "aliases", 1))
    expander.add_aliases(*aliases);
  return std::move(expander.expansion);
}

}  // namespace isagen
