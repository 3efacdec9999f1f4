#include "description.hpp"

#include <array>

#include "language/types.hpp"
#include "traits.hpp"

namespace isagen {
namespace {

constexpr std::array definition_keywords = {"layout", "syntax", "family", "item", "class", "names"};
constexpr std::array instruction_keywords = {"table", "aliases", "registers", "traits", "tags"};
constexpr std::array processor_keywords = {"generation", "series", "features", "properties"};
constexpr std::array dialect_keywords = {"versions", "layers", "quirks", "form_quirks"};
constexpr std::array dependency_keywords = {"counter", "hazard"};
constexpr std::array operation_keywords = {"natives", "functions", "operations"};

template <typename List>
bool among(const List& list, const std::string& word) {
  return std::find(list.begin(), list.end(), word) != list.end();
}

// The features that a statement mentions.
void collect_features(const Processors& processors, const Statement& statement, std::set<std::string>& features) {
  const auto collect = [&](const Line& line) {
    for (std::string word : line.words) {
      std::ranges::replace_if(
          word, [](char c) { return std::string_view("@!&|()").find(c) != std::string::npos; }, ' ');
      for (const std::string& name : split(word, ' ')) {
        if (std::ranges::count(processors.features, name, &Feature::name) != 0) features.insert(name);
      }
    }
  };
  collect(statement);
  std::ranges::for_each(statement.body, collect);
}

// `src0.neg` is declared as `$.neg`.
std::string declared_name(const std::string& tag) {
  const std::size_t dot = tag.find('.');
  return dot == std::string::npos ? tag : "$" + tag.substr(dot);
}

bool operand_is(const Scope& scope, const Line& line, const std::string& name, const std::string& quality) {
  const auto found = scope.operands.find(name);
  if (found == scope.operands.end()) return false;
  if (quality == "given") return true;
  if (quality == "source") return !found->second.result;
  if (scope.description.find("item", found->second.type) != nullptr) return false;
  const Type type = parse_type(line, found->second.type, scope.variant.wave32);
  if (quality == "float") return type.floating();
  if (quality == "bfloat") return type.floating() && type.element == wavesmith::core::Element::bf;
  if (quality == "short") return type.bits() == 16;
  if (quality == "long") return type.bits() > 64;
  if (quality == "wide") return type.bits() > 32 && !type.mask;
  return type.mask;
}

bool name_holds(const Scope& scope, const Line& line, const std::string& name) {
  const Description& description = scope.description;
  if (name == "in_wave32") return scope.variant.wave32;
  if (name == "in_true16") return scope.variant.true16;
  if (const auto holds = scope.processor_is(name)) return *holds;
  if (const Quirk* quirk = find_quirk(description.dialects, name)) {
    if (scope.dialects == nullptr) throw Error(line, "only a row, a form, a syntax or an item can test a quirk");
    description.used_quirks.insert(name);
    return scope.dialects->ask(quirk->holds[scope.variant.processor]);
  }

  const auto [operand, quality] = cut(name, ".");
  if (operand == "any") {
    return std::any_of(scope.operands.begin(), scope.operands.end(), [&, rest = "." + quality](const auto& each) {
      return name_holds(scope, line, each.first + rest);
    });
  }
  if (among(std::array{"given", "source", "float", "bfloat", "short", "wide", "long", "mask"}, quality)) {
    return operand_is(scope, line, operand, quality);
  }
  if (!description.tags.contains(declared_name(name)))
    refuse_name(description.processors, line, name, "feature, generation or tag");
  return scope.has_tag(name);
}

}  // namespace

const Statement* Description::find(const std::string& keyword, const std::string& name) const {
  const auto found = definitions.find(keyword + " " + name);
  if (found == definitions.end()) return nullptr;
  used.insert(found->second);
  return found->second;
}

const Statement& Description::get(const Line& user, const std::string& keyword, const std::string& name) const {
  const Statement* found = find(keyword, name);
  if (found == nullptr) throw Error(user, "there is no " + keyword + " '" + name + "'");
  return *found;
}

Description read_description(const std::filesystem::path& folder) {
  Description description{read_statements(folder)};
  description.processors = read_processors(description.statements);
  description.dialects = read_dialects(description.statements, description.processors);
  for (const Statement& statement : description.statements) {
    const std::string& keyword = statement.words[0];
    if (among(definition_keywords, keyword)) {
      if (statement.words.size() < 2) throw Error(statement, "this " + keyword + " needs a name");
      if (!description.definitions.emplace(keyword + " " + statement.words[1], &statement).second) {
        throw Error(statement, "'" + statement.words[1] + "' is defined twice");
      }
    } else if (keyword == "traits" || keyword == "tags") {
      declare_traits(description, statement);
    } else if (!among(instruction_keywords, keyword) && !among(processor_keywords, keyword) &&
               !among(dialect_keywords, keyword) && !among(dependency_keywords, keyword) &&
               !among(operation_keywords, keyword)) {
      throw Error(statement, "'" + keyword + "' starts no statement");
    }
  }
  return description;
}

void refuse_unused(const Description& description) {
  std::string report;
  const auto complain = [&](const Line& line, const std::string& message) {
    report += (report.empty() ? "" : "\n") + std::string(Error(line, message).what());
  };
  for (const auto& [name, statement] : description.definitions) {
    // The C++ code reads tables of names by itself.
    if (!description.used.contains(statement) && statement->words[0] != "names") {
      complain(*statement, "nothing uses " + name);
    }
  }
  for (const auto& [tag, line] : description.tags) {
    if (!description.used_tags.contains(tag))
      complain(*line, tag[0] == '\'' ? "no instruction is named " + tag : "nothing has the tag '" + tag + "'");
  }
  for (const Quirk& quirk : description.dialects.quirks) {
    if (!quirk.in_code && !description.used_quirks.contains(quirk.name))
      complain(*quirk.line, "nothing tests the quirk '" + quirk.name + "'");
  }
  std::set<std::string> tested;
  for (const Statement& statement : description.statements) {
    if (!among(processor_keywords, statement.words[0])) collect_features(description.processors, statement, tested);
  }
  for (const Feature& feature : description.processors.features) {
    if (!feature.in_code && !tested.contains(feature.name))
      complain(*feature.line, "nothing tests the feature '" + feature.name + "'");
  }
  if (!report.empty()) throw std::runtime_error(report);
}

std::vector<Variant> find_variants(const Description& description, std::vector<unsigned>& index) {
  const Processors& processors = description.processors;
  std::set<std::string> tested;
  for (const Statement& statement : description.statements) {
    const std::string& keyword = statement.words[0];
    const bool shapes_forms =
        among(definition_keywords, keyword) || among(instruction_keywords, keyword) || keyword.ends_with("quirks");
    if (shapes_forms && keyword != "names") collect_features(processors, statement, tested);
  }
  // The generator reads these by itself, to lay out registers and constants.
  tested.insert({"aligned_vgprs", "high_vgprs", "inverse_two_pi", "wide_literals"});
  std::vector<Variant> variants;
  std::map<std::string, unsigned> seen;
  for (unsigned processor = 0; processor < processors.list.size(); ++processor) {
    const auto& [features, properties] = processors.list[processor].abilities;
    for (unsigned mode = 0; mode < 4; ++mode) {
      const bool wave32 = (mode >= 2 && features.contains("wave32")) || !features.contains("wave64");
      const bool true16 = mode % 2 == 1 && features.contains("true16");
      std::string key = braces(processors.list[processor].generation, wave32, true16, properties.at("sgprs"),
                               properties.at("trap_registers"));
      for (const std::string& feature : tested) key += features.contains(feature) ? '1' : '0';
      const auto [entry, fresh] = seen.emplace(key, variants.size());
      if (fresh) variants.push_back({processor, wave32, true16});
      index.push_back(entry->second);
    }
  }
  return variants;
}

bool Scope::has_tag(const std::string& tag) const {
  const auto found = tags.find(tag);
  return found != tags.end() && found->second;
}

std::optional<bool> Scope::processor_is(const std::string& name) const {
  auto [known, fresh] = description.known_sets.try_emplace(name);
  if (fresh) known->second = find_set(description.processors, name);
  const std::optional<ProcessorSet>& set = known->second;
  return set ? std::optional<bool>((*set)[variant.processor]) : std::nullopt;
}

bool Scope::holds(const Line& line, std::string_view condition) const {
  return evaluate(line, condition, [&](const std::string& name) { return name_holds(*this, line, name); });
}

Words Scope::active(const Line& line, std::size_t first) const {
  Words words;
  for (std::size_t i = first; i < line.words.size(); ++i) {
    auto [word, condition] = cut(line.words[i], "@");
    if (!word.empty() && holds(line, condition)) words.push_back(std::move(word));
  }
  return words;
}

bool Scope::applies(const Line& line) const {
  return std::all_of(line.words.begin(), line.words.end(),
                     [&](std::string_view word) { return word[0] != '@' || holds(line, word.substr(1)); });
}

void Scope::set_tag(const Line& line, const std::string& word) {
  const std::string tag = word.substr(word[0] == '-' ? 1 : 0);
  const std::string declared = declared_name(tag);
  if (!description.tags.contains(declared)) throw Error(line, "'" + tag + "' is no declared tag or trait");
  description.used_tags.insert(declared);
  tags[tag] = word[0] != '-';
}

}  // namespace isagen
