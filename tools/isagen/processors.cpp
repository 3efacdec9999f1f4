#include "processors.hpp"

#include <algorithm>
#include <bit>
#include <sstream>

namespace isagen {
namespace {

void define(Processors& processors, const Line& line, const std::string& name, ProcessorSet set) {
  if (!processors.sets.emplace(name, set).second) throw Error(line, "'" + name + "' is defined twice");
}

void read_generation(Processors& processors, const Statement& statement) {
  ProcessorSet members = 0;
  for (const Line& line : statement.body) {
    const Words& words = line.words;
    if (words.size() < 3 || split(words[2], '.').size() != 3) {
      throw Error(line, "a processor needs a name, an ELF number and a version such as 9.0.10");
    }
    if (processors.list.size() == 64) throw Error(line, "a ProcessorSet holds 64 processors at most");
    const ProcessorSet self = ProcessorSet{1} << processors.list.size();
    define(processors, line, words[0], self);
    members |= self;
    processors.list.push_back(
        {words[0], statement.words[1], number(line, words[1]), split(words[2], '.'), {words.begin() + 3, words.end()}});
  }
  define(processors, statement, statement.words[1], members);
}

// A definition may use one from any file, so those that wait for a name are tried again.
void read_sets(Processors& processors, std::vector<const Statement*> pending) {
  while (!pending.empty()) {
    const auto defined = std::erase_if(pending, [&](const Statement* statement) {
      bool ready = true;
      const ProcessorSet set = evaluate(*statement, statement->words[2], [&](const std::string& name) {
        const auto found = find_set(processors, name);
        ready = ready && found;
        return found.value_or(0);
      });
      if (ready) define(processors, *statement, statement->words[1], set & processors.all());
      return ready;
    });
    if (defined == 0) processors_where(processors, *pending[0], pending[0]->words[2]);  // names the culprit
  }
}

void read_property(Processors& processors, const Statement& statement) {
  processors.properties.push_back(statement.words[1]);
  for (std::size_t i = 0; i < processors.list.size(); ++i) {
    const auto choice = std::find_if(statement.words.begin() + 2, statement.words.end(), [&](const std::string& word) {
      return (processors_where(processors, statement, cut(word, "@").second) >> i & 1) != 0;
    });
    if (choice == statement.words.end()) throw Error(statement, "no value for " + processors.list[i].name);
    processors.list[i].properties.push_back(number(statement, cut(*choice, "@").first));
  }
}

}  // namespace

void write_enum(std::ostream& out, const std::string& type, const std::string& count, const Words& names) {
  out << "enum class " << type << " : std::uint8_t {\n";
  for (const std::string& name : names) out << "  " << name << ",\n";
  out << "};\ninline constexpr unsigned " << count << " = " << names.size() << ";\n\n";
}

std::optional<ProcessorSet> find_set(const Processors& processors, const std::string& name) {
  if (const auto found = processors.sets.find(name); found != processors.sets.end()) return found->second;
  if (name.find("..") == std::string::npos) return std::nullopt;
  const auto [from, to] = cut(name, "..");
  const auto first = from.empty() ? everywhere : find_set(processors, from);
  const auto last = to.empty() ? everywhere : find_set(processors, to);
  if (!first || !last) return std::nullopt;
  return everywhere << std::countr_zero(*first) & everywhere >> std::countl_zero(*last) & processors.all();
}

ProcessorSet processors_where(const Processors& processors, const Line& line, std::string_view condition) {
  return processors.all() & evaluate(line, condition, [&](const std::string& name) {
           const auto set = find_set(processors, name);
           if (!set) throw Error(line, "'" + name + "' is no processor, generation, group or feature");
           return *set;
         });
}

Processors read_processors(const std::vector<Statement>& statements) {
  Processors processors;
  for (const Statement* statement : statements_named(statements, "generation", 2)) {
    read_generation(processors, *statement);
  }
  if (processors.list.empty()) throw std::runtime_error("error: the description has no processor");
  auto definitions = statements_named(statements, "group", 3);
  for (const Statement* feature : statements_named(statements, "feature", 3)) {
    processors.features.push_back(feature->words[1]);
    definitions.push_back(feature);
  }
  read_sets(processors, definitions);
  for (const Statement* property : statements_named(statements, "property", 3)) read_property(processors, *property);
  return processors;
}

std::string features_header(const Processors& processors) {
  std::ostringstream out;
  out << "// Generated from isa/.\n#pragma once\n\n#include <cstdint>\n\nnamespace wavesmith::core {\n\n";
  write_enum(out, "Feature", "feature_count", processors.features);
  write_enum(out, "Property", "property_count", processors.properties);
  out << "inline constexpr unsigned processor_count = " << processors.list.size() << ";\n\n}\n";
  return out.str();
}

std::string processor_table(const Processors& processors) {
  std::ostringstream out;
  out << "// Generated from isa/.\nconstinit const Processor processor_table[processor_count] = {\n";
  for (std::size_t i = 0; i < processors.list.size(); ++i) {
    const Processor& processor = processors.list[i];
    out << "{\"" << processor.name << "\",\"" << processor.generation << "\",\"";
    for (const std::string& name : processor.other_names) out << name << ' ';
    out << "\"," << processor.elf_machine;
    for (const std::string& part : processor.version) out << ',' << part;
    out << ",{";
    for (const std::string& feature : processors.features) out << (processors.sets.at(feature) >> i & 1) << ',';
    out << "},{";
    for (const long long value : processor.properties) out << value << ',';
    out << "}},\n";
  }
  out << "};\nconstinit const char feature_names[feature_count][48] = {";
  for (const std::string& feature : processors.features) out << '"' << feature << "\",";
  out << "};\n";
  return out.str();
}

}  // namespace isagen
