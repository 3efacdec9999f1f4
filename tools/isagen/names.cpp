#include "names.hpp"

#include "isa/slot.hpp"

namespace isagen {
namespace {

using wavesmith::core::mask_of;
using wavesmith::core::ValueClass;

// A name's condition is on the processors, or else it is QUIRK or !QUIRK, for a quirk that is the same on all of them.
std::optional<DialectSet> dialects_where(const Description& description, const std::string& condition) {
  const bool negated = condition.starts_with('!');
  const Quirk* quirk = find_quirk(description.dialects, condition.substr(negated ? 1 : 0));
  if (quirk == nullptr || std::ranges::count(quirk->holds, quirk->holds[0]) != std::ssize(quirk->holds))
    return std::nullopt;
  description.used_quirks.insert(quirk->name);
  return negated ? ~quirk->holds[0] : quirk->holds[0];
}

// NAME=VALUE, or NAME for one more than the value before.
void read_name_line(const Description& description, const Line& line, std::size_t first, long long& value, Words& rows,
                    Pools& pools) {
  const Processors& processors = description.processors;
  const ProcessorSet of_line = processors_of_line(processors, line);
  for (std::size_t i = first; i < line.words.size(); ++i) {
    const auto [word, condition] = cut(line.words[i], "@");
    if (word.empty()) continue;
    const auto [name, given] = cut(word, "=");
    value = given.empty() ? value + 1 : number(line, given);
    const std::optional<DialectSet> dialects = dialects_where(description, condition);
    rows.push_back(braces(pools.strings.add(name), value,
                          initialiser(dialects ? of_line : processors_where(processors, line, condition, of_line)),
                          dialects.value_or(all_dialects)));
  }
}

template <typename List>
std::string joined(const List& values) {
  std::string text;
  for (const unsigned value : values) text += std::to_string(value) + ',';
  return "{{" + text + "}}";
}

}  // namespace

Words read_names(const Description& description, Pools& pools) {
  Words tables;
  pools.named_values.add("{}");
  for (const Statement* statement : statements_named(description.statements, "names", 2)) {
    Words rows;
    long long value = -1;
    read_name_line(description, *statement, 2, value, rows, pools);
    for (const Line& line : statement->body) read_name_line(description, line, 0, value, rows, pools);
    rows.emplace_back("{}");
    tables.push_back(statement->words[1]);
    pools.name_tables[tables.back()] = pools.named_values.add_run(rows);
  }
  return tables;
}

// NAME CODE DWORDS CLASS [@CONDITION] [decoded@CONDITION]
std::vector<SpecialRegister> read_registers(const Description& description) {
  std::vector<SpecialRegister> registers;
  for (const Statement* statement : statements_named(description.statements, "registers", 1)) {
    for (const Line& line : statement->body) {
      const Words& words = line.words;
      if (words.size() < 4) throw Error(line, "a register needs a name, a code, a size and a class");
      const ProcessorSet processors = processors_of_line(description.processors, line);
      const auto [last, condition] = cut(words.back(), "@");
      registers.push_back({words[0], unsigned(number(line, words[1])) & 0xff,
                           words[2] == "1,2" ? 0 : unsigned(number(line, words[2])),
                           word_index(line, wavesmith::core::value_class_words, words[3], "class"), processors,
                           last == "decoded" ? processors_where(description.processors, line, condition) : processors});
    }
  }
  return registers;
}

Table register_table(const std::vector<SpecialRegister>& registers, Pools& pools) {
  Table table{{"{}"}};
  for (const SpecialRegister& each : registers) {
    table.rows.push_back(braces(pools.strings.add(each.name), each.code, each.dwords,
                                "ValueClass" + braces(each.value_class), initialiser(each.processors)));
  }
  table.rows.emplace_back("{}");
  return table;
}

ScalarCodes scalar_codes(const Description& description, Variant variant,
                         const std::vector<SpecialRegister>& registers) {
  const Abilities& abilities = description.processors.list[variant.processor].abilities;
  const auto property = [&](const char* name) { return unsigned(abilities.properties.at(name)); };
  const auto has = [&](const char* feature) { return abilities.features.contains(feature); };
  std::array<unsigned, 256> classes{};
  const auto fill = [&](unsigned first, unsigned count, ValueClass kind) {
    std::fill_n(classes.begin() + first, count, mask_of(kind));
  };
  const unsigned first_trap = 124 - property("trap_registers");
  fill(0, property("sgprs"), ValueClass::sgpr);
  fill(first_trap, property("trap_registers"), ValueClass::sgpr);
  fill(128, 81, ValueClass::constant);                             // 0 to 64, then -1 to -16
  fill(240, has("inverse_two_pi") ? 9 : 8, ValueClass::constant);  // 0.5 to -4.0, then 1/(2 pi)
  fill(wavesmith::core::literal_code, 1, ValueClass::literal);

  std::array<std::array<unsigned, 256>, 2> special{};
  for (auto i = unsigned(registers.size()); i-- > 0;) {  // backwards, so that a register's first name is printed
    const SpecialRegister& each = registers[i];
    if (!each.decoded[variant.processor]) continue;
    if (each.dwords != 2) special[0][each.code] = i + 1;
    if (each.dwords != 1) special[1][each.code] = i + 1;
    classes[each.code] = 1U << each.value_class;
  }
  if (has("wide_literals")) fill(wavesmith::core::literal64_code, 1, ValueClass::literal64);
  return {classes, special, property("sgprs"), first_trap};
}

std::string initialiser(const ScalarCodes& codes) {
  return joined(codes.classes) + ",{{" + joined(codes.special[0]) + ',' + joined(codes.special[1]) + "}}," +
         std::to_string(codes.sgpr_count) + ',' + std::to_string(codes.first_trap);
}

}  // namespace isagen
