#include "instructions.hpp"

#include <deque>

#include "index.hpp"
#include "names.hpp"
#include "operations/operations.hpp"
#include "quick.hpp"

namespace isagen {
namespace {

Table texts(const Words& words, Pools& pools) {
  Table table;
  for (const std::string& word : words) table.rows.push_back(pools.strings.add(word));
  return table;
}

void write_strings(std::ostream& out, const std::string& text) {
  constexpr std::size_t line_length = 100;
  out << "constinit const char string_pool[] =\n";
  for (std::size_t at = 0; at < text.size(); at += line_length) out << '"' << text.substr(at, line_length) << "\"\n";
  out << '"' << std::string(64, ' ') << "\";  // so that any text can be read in blocks\n";
}

Words trait_names(const Description& description) {
  Words names;
  for (std::size_t i = 0; i < description.named_traits; ++i) names.push_back(description.traits[i].name);
  return names;
}

void write_extents(std::ostream& out, const std::vector<Expansion>& expansions) {
  Table extents;
  Table starts;
  for (const Expansion& expansion : expansions)
    starts.rows.push_back(std::to_string(extents.add_run(extent_rows(expansion.extents))));
  extents.write(out, "Extent extent_table[]");
  starts.write(out, "std::uint16_t first_extents[]");
}

std::string vocabulary(const Description& description, const Words& slot_names, const Words& name_tables) {
  std::ostringstream out;
  write_enum(out, "Trait", "trait_count", trait_names(description));
  out << "inline constexpr unsigned trait_words = " << (description.traits.size() + 63) / 64 << ";\n\n";
  write_enum(out, "SlotName", "slot_name_count", slot_names);
  write_enum(out, "NameTable", "name_table_count", name_tables);
  return generated_header(out.str());
}

}  // namespace

InstructionFiles generate_instructions(const Description& description) {
  Pools pools;
  pools.forms.add("{}");
  pools.traits.add("{}");
  pools.types.add("{}");
  start_quick_patterns(pools);
  const Words name_tables = read_names(description, pools);
  const auto registers = read_registers(description);
  std::vector<unsigned> variant_index;
  std::vector<Variant> variants = find_variants(description, variant_index);
  std::deque<ScalarCodes> codes;
  for (Variant& variant : variants) variant.codes = &codes.emplace_back(scalar_codes(description, variant, registers));

  std::vector<Expansion> expansions;
  std::set<std::string> all_mnemonics{""};
  for (const Variant variant : variants) {
    expansions.push_back(expand_rows(description, variant, pools));
    for (const auto& [mnemonic, forms] : expansions.back().forms_by_mnemonic) all_mnemonics.insert(mnemonic);
  }
  refuse_unused(description);
  const Words mnemonics(all_mnemonics.begin(), all_mnemonics.end());
  Words initialisers;
  for (const ScalarCodes& each : codes) initialisers.push_back(initialiser(each));
  const Indexes indexes = index_instruction_sets(expansions, mnemonics, initialisers);
  Table set_of;
  for (const unsigned index : variant_index) set_of.rows.push_back(std::to_string(index));
  Table table_starts;
  for (const std::string& name : name_tables) table_starts.rows.push_back(std::to_string(pools.name_tables.at(name)));

  std::ostringstream out;
  out << "// Generated from isa/.\n";
  pools.slots.write(out, "Slot slot_table[]");
  pools.types.write(out, "OperandType operand_types[]");
  pools.slot_lists.write(out, "std::uint16_t slot_lists[]");
  pools.patterns.write(out, "Pattern pattern_table[]");
  pools.quick_patterns.write(out, "QuickPattern quick_patterns[]");
  pools.verdicts.write(out, "std::uint8_t verdict_tables[]");
  pools.forms.write(out, "Form form_table[]");
  pools.traits.write(out, "Traits traits_table[]");
  out << "constinit const std::uint16_t traits_table_size = " << pools.traits.rows.size() << ";\n";
  pools.named_values.write(out, "NamedValue named_values[]");
  pools.layout_fields.write(out, "LayoutField layout_fields[]");
  register_table(registers, pools).write(out, "SpecialRegister special_registers[]");
  texts(mnemonics, pools).write(out, "Text mnemonic_table[]");
  out << "constinit const std::uint16_t mnemonic_count = " << mnemonics.size() << ";\n";
  hash_mnemonics(mnemonics).write(out, "std::uint16_t mnemonic_hash[]");
  indexes.form_index.write(out, "std::uint16_t form_index[]");
  indexes.opcode_entries.write(out, "OpcodeEntry opcode_entries[]");
  indexes.form_lists.write(out, "std::uint16_t form_lists[]");
  indexes.sets.write(out, "InstructionSet instruction_sets[]");
  write_extents(out, expansions);
  set_of.write(out, "std::uint16_t instruction_set_of[][2][2]");
  texts(pools.slot_names.rows, pools).write(out, "Text slot_names[]");
  texts(trait_names(description), pools).write(out, "Text trait_names[]");
  table_starts.write(out, "std::uint16_t name_tables[]");
  write_strings(out, pools.strings.text);
  return {vocabulary(description, pools.slot_names.rows, name_tables), out.str(),
          generate_operations(description, expansions, variant_index)};
}

}  // namespace isagen
