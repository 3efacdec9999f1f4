#include "processors.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace isagen {
namespace {

template <typename Named>
bool has_name(const std::vector<Named>& list, std::string_view name) {
  return std::ranges::find(list, name, &Named::name) != list.end();
}

void refuse_taken(const Processors& processors, const Line& line, const std::string& name) {
  if (has_name(processors.generations, name) || has_name(processors.list, name) || has_name(processors.features, name))
    throw Error(line, "'" + name + "' is defined twice");
}

// NAME [code | public]
void declare_feature(Processors& processors, const Line& line) {
  refuse_taken(processors, line, line.words[0]);
  const std::string reach = line.words.size() > 1 ? line.words[1] : "";
  if (line.words.size() > 2 || (!reach.empty() && reach != "code" && reach != "public"))
    throw Error(line, "a feature is a name, and then perhaps 'code' or 'public'");
  processors.features.push_back({line.words[0], &line, !reach.empty(), reach == "public"});
}

bool is_change(const std::string& word) { return word[0] == '+' || word[0] == '-' || word.find('=') != word.npos; }

// +FEATURE, -FEATURE or PROPERTY=VALUE. One that changes nothing is refused, so a fact stands only where it begins.
void apply_change(const Processors& processors, const Line& line, const std::string& word, Abilities& abilities) {
  if (word[0] == '+' || word[0] == '-') {
    const std::string name = word.substr(1);
    if (!has_name(processors.features, name)) throw Error(line, "'" + name + "' is no declared feature");
    if (word[0] == '+' ? abilities.features.insert(name).second : abilities.features.erase(name) != 0) return;
  } else {
    const auto [name, text] = cut(word, "=");
    if (std::ranges::find(processors.properties, name) == processors.properties.end())
      throw Error(line, "'" + word + "' is none of +FEATURE, -FEATURE and PROPERTY=VALUE");
    const long long value = number(line, text);
    const auto [entry, fresh] = abilities.properties.emplace(name, value);
    if (std::exchange(entry->second, value) != value || fresh) return;
  }
  throw Error(line, "'" + word + "' changes nothing here");
}

// NAME ELF_NUMBER VERSION [OTHER_NAME]... [CHANGE]...
void read_processor(Processors& processors, const Line& line) {
  const Words& words = line.words;
  if (words.size() < 3 || split(words[2], '.').size() != 3)
    throw Error(line, "a processor needs a name, an ELF number and a version such as 9.0.10");
  refuse_taken(processors, line, words[0]);
  Processor processor{words[0], processors.generations.size() - 1, number(line, words[1]), split(words[2], '.')};
  for (const Processor& other : processors.list) {
    if (processor.elf_machine != 0 && other.elf_machine == processor.elf_machine)
      throw Error(line, other.name + " has this ELF number already");
  }
  processor.abilities = processors.generations.back().abilities;
  for (std::size_t i = 3; i < words.size(); ++i) {
    if (is_change(words[i])) {
      apply_change(processors, line, words[i], processor.abilities);
    } else {
      processor.other_names.push_back(words[i]);
    }
  }
  for (const std::string& property : processors.properties) {
    if (!processor.abilities.properties.contains(property))
      throw Error(line, words[0] + " has no value for " + property);
  }
  processors.list.push_back(std::move(processor));
}

// generation NAME [from PARENT], or series NAME from PARENT
void read_generation(Processors& processors, const Statement& statement) {
  const Words& words = statement.words;
  const bool has_parent = words.size() == 4 && words[2] == "from";
  if (!has_parent && (words.size() != 2 || words[0] == "series"))
    throw Error(statement, "expected '" + words[0] + " NAME from PARENT'");
  refuse_taken(processors, statement, words[1]);
  Generation generation{words[1], std::nullopt, words[0] == "series"};
  if (has_parent) {
    generation.parent = find_generation(processors, words[3]);
    if (!generation.parent) throw Error(statement, "'" + words[3] + "' is no generation or series above this line");
    generation.abilities = processors.generations[*generation.parent].abilities;
  }
  for (const Line& line : statement.body) {
    if (!is_change(line.words[0])) continue;
    for (const std::string& word : line.words) apply_change(processors, line, word, generation.abilities);
  }
  processors.generations.push_back(std::move(generation));
  for (const Line& line : statement.body) {
    if (!is_change(line.words[0])) read_processor(processors, line);
  }
}

// The generation that a series belongs to. A generation is its own.
std::size_t whole_generation(const Processors& processors, std::size_t index) {
  while (processors.generations[index].series) index = processors.generations[index].parent.value_or(0);
  return index;
}

// Whether a node is `last`, or older. Once a line of descent has left a generation, all of its series count as older.
bool is_no_later(const Processors& processors, std::size_t node, std::size_t last) {
  const std::size_t generation = whole_generation(processors, node);
  const bool within = processors.generations[last].series && generation == whole_generation(processors, last);
  return descends(processors, last, within ? node : generation);
}

}  // namespace

std::optional<std::size_t> find_generation(const Processors& processors, std::string_view name) {
  const auto found = std::ranges::find(processors.generations, name, &Generation::name);
  if (found == processors.generations.end()) return std::nullopt;
  return found - processors.generations.begin();
}

bool descends(const Processors& processors, std::size_t generation, std::size_t ancestor) {
  const std::optional<std::size_t> parent = processors.generations[generation].parent;
  return generation == ancestor || (parent && descends(processors, *parent, ancestor));
}

std::optional<ProcessorSet> find_set(const Processors& processors, const std::string& name) {
  const auto where = [&](const auto& test) {
    ProcessorSet set;
    for (const Processor& processor : processors.list) set.push_back(test(processor));
    return set;
  };
  if (has_name(processors.features, name))
    return where([&](const Processor& each) { return each.abilities.features.contains(name); });
  if (const auto node = find_generation(processors, name)) {
    return where([&](const Processor& each) {
      return each.generation == *node || whole_generation(processors, each.generation) == *node;
    });
  }
  if (name.find("..") == std::string::npos) return std::nullopt;
  const auto [from, to] = cut(name, "..");
  const auto first = find_generation(processors, from);
  const auto last = find_generation(processors, to);
  if ((!from.empty() && !first) || (!to.empty() && !last)) return std::nullopt;
  return where([&](const Processor& each) {
    return (!first || descends(processors, each.generation, *first)) &&
           (!last || is_no_later(processors, each.generation, *last));
  });
}

void refuse_name(const Processors& processors, const Line& line, const std::string& name, const std::string& what) {
  const auto [from, to] = cut(name, "..");
  for (const std::string& part : {from, to}) {
    if (has_name(processors.list, part))
      throw Error(line, "'" + part + "' is one chip: name what sets it apart as a feature, and test that");
  }
  throw Error(line, "'" + name + "' is no " + what);
}

ProcessorSet processors_where(const Processors& processors, const Line& line, std::string_view condition,
                              const ProcessorSet& within) {
  std::map<std::string, ProcessorSet> sets;
  ProcessorSet result;
  for (std::size_t i = 0; i < processors.list.size(); ++i) {
    const bool holds = evaluate(line, condition, [&](const std::string& name) -> bool {
      if (!sets.contains(name)) {
        auto set = find_set(processors, name);
        if (!set) refuse_name(processors, line, name, "feature, generation or series");
        sets.emplace(name, std::move(*set));
      }
      return sets.at(name)[i];
    });
    result.push_back(holds && (within.empty() || within[i]));
  }
  return result;
}

ProcessorSet processors_of_line(const Processors& processors, const Line& line, const ProcessorSet& within) {
  ProcessorSet set = processors_where(processors, line, "", within);
  for (const std::string& word : line.words) {
    if (word[0] == '@') set = processors_where(processors, line, word.substr(1), set);
  }
  return set;
}

Processors read_processors(const std::vector<Statement>& statements) {
  Processors processors;
  for (const Statement* statement : statements_named(statements, "features", 1)) {
    for (const Line& line : statement->body) declare_feature(processors, line);
  }
  std::ranges::stable_sort(processors.features, std::greater(), &Feature::is_public);
  for (const Statement* statement : statements_named(statements, "properties", 1)) {
    for (const Line& line : statement->body) {
      if (line.words.size() > 1) throw Error(line, "a property is only a name here; generations give the values");
      processors.properties.push_back(line.words[0]);
    }
  }
  for (const Statement& statement : statements) {
    if (statement.words[0] == "generation" || statement.words[0] == "series") read_generation(processors, statement);
  }
  if (processors.list.empty()) throw std::runtime_error("error: the description has no processor");
  return processors;
}

std::string initialiser(const ProcessorSet& set) { return "{" + bit_words(set) + "}"; }

std::string features_header(const Processors& processors) {
  Words in_code;
  for (const Feature& feature : processors.features) {
    if (feature.in_code) in_code.push_back(feature.name);
  }
  std::size_t longest = 0;
  for (const Processor& processor : processors.list) longest = std::max(longest, processor.name.size());
  std::ostringstream out;
  write_enum(out, "Feature", "feature_count", in_code);
  write_enum(out, "Property", "property_count", processors.properties);
  out << "inline constexpr unsigned public_feature_count = "
      << std::ranges::count(processors.features, true, &Feature::is_public)
      << ", processor_count = " << processors.list.size() << ", longest_processor_name = " << longest << ";\n\n";
  return generated_header(out.str());
}

std::string processor_table(const Processors& processors) {
  std::ostringstream out;
  out << "// Generated from isa/.\nconstinit const Processor processor_table[processor_count] = {\n";
  for (const Processor& processor : processors.list) {
    const Generation& generation = processors.generations[whole_generation(processors, processor.generation)];
    out << "{\"" << processor.name << "\",\"" << generation.name << "\",\"";
    for (const std::string& name : processor.other_names) out << name << ' ';
    out << "\"," << processor.elf_machine;
    for (const std::string& part : processor.version) out << ',' << part;
    out << ",{";
    for (const Feature& feature : processors.features) {
      if (feature.in_code) out << processor.abilities.features.contains(feature.name) << ',';
    }
    out << "},{";
    for (const std::string& property : processors.properties) out << processor.abilities.properties.at(property) << ',';
    out << "}},\n";
  }
  out << "};\nconstinit const char public_feature_names[public_feature_count][48] = {";
  for (const Feature& feature : processors.features) {
    if (feature.is_public) out << '"' << feature.name << "\",";
  }
  out << "};\n";
  return out.str();
}

}  // namespace isagen
