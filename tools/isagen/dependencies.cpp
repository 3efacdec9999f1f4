#include "dependencies.hpp"

#include <fnmatch.h>

#include "isa/dependency_words.hpp"
#include "pool.hpp"

namespace isagen {
namespace {

namespace core = wavesmith::core;

// A condition is parsed once, by judging it on every combination of its names' truth values.
class Formula {
 public:
  Formula(const Line& line, const std::string& text, const std::function<unsigned(const std::string&)>& term_of) {
    Words names;
    evaluate(line, text, [&](const std::string& name) {
      if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
      return 0;
    });
    if (names.size() > 8) throw Error(line, "a condition has room for 8 names");
    for (const std::string& name : names) terms_.push_back(term_of(name));
    for (unsigned choice = 0; choice < 1U << names.size(); ++choice) {
      truth_.push_back(evaluate(line, text, [&](const std::string& name) {
                         return (choice >> word_index(line, names, name, "name") & 1) != 0 ? everywhere : 0;
                       }) != 0);
    }
  }

  [[nodiscard]] ProcessorSet where(const std::vector<ProcessorSet>& terms, std::size_t next = 0,
                                   unsigned choice = 0) const {
    if (next == terms_.size()) return truth_[choice] ? everywhere : 0;
    const ProcessorSet set = terms[terms_[next]];
    return (set == 0 ? 0 : set & where(terms, next + 1, choice | 1U << next)) |
           (set == everywhere ? 0 : ~set & where(terms, next + 1, choice));
  }

 private:
  std::vector<unsigned> terms_;
  std::vector<bool> truth_;
};

// A name in a condition, or a condition itself. Each depends only on those before it.
struct Term {
  std::string pattern;
  std::optional<unsigned> trait;
  ProcessorSet processors = 0;
  std::vector<Formula> alternatives;
  const Line* user = nullptr;
};

struct Generator {
  const Description& description;
  std::vector<Term> terms;
  std::map<std::string, unsigned> term_names;
  std::vector<unsigned> facts;  // in terms
  Words kinds, counters, queues{"unordered"};
  Table counter_rows, wait_rows, count_rows, hazard_rows;
  std::vector<unsigned> hazard_counts = std::vector<unsigned>(description.processors.list.size());

  unsigned add_term(const std::string& name, Term term) {
    terms.push_back(std::move(term));
    return term_names[name] = unsigned(terms.size() - 1);
  }

  unsigned term_of(const Line& line, const std::string& name) {
    if (term_names.contains(name)) return term_names.at(name);
    if (name[0] == '\'') return add_term(name, {.pattern = name.substr(1, name.size() - 2), .user = &line});
    if (const auto set = find_set(description.processors, name)) return add_term(name, {.processors = *set});
    return add_term(name, {.trait = word_index(line, description.traits, name, "trait, processor or earlier kind")});
  }

  Formula formula(const Line& line, const std::string& word) {
    const auto [text, where] = cut(word, "@");
    return {line, where.empty() ? text : "(" + text + ")&(" + where + ")",
            [&](const std::string& name) { return term_of(line, name); }};
  }

  void add_kind(const Statement& statement) {
    const std::string& name = statement.words[1];
    if (term_names.contains(name) || description.tags.contains(name)) throw Error(statement, "'" + name + "' is taken");
    Term term;
    for (std::size_t i = 2; i < statement.words.size(); ++i)
      term.alternatives.push_back(formula(statement, statement.words[i]));
    facts.push_back(add_term(name, std::move(term)));
    kinds.push_back(name);
  }

  // CONDITION[,QUALITY][,!QUALITY]...
  std::string condition(const Line& line, const std::string& word) {
    const Words parts = split(word, ',');
    const unsigned term = term_names.contains(parts[0])
                              ? term_names.at(parts[0])
                              : add_term(parts[0], {.alternatives = {formula(line, parts[0])}});
    if (std::find(facts.begin(), facts.end(), term) == facts.end()) facts.push_back(term);
    std::array<unsigned, 2> qualities{};
    for (std::size_t i = 1; i < parts.size(); ++i) {
      const unsigned negated = parts[i][0] == '!' ? 1 : 0;
      qualities[negated] |= 1U << word_index(line, core::quality_words, parts[i].substr(negated), "quality");
    }
    return braces(unsigned(std::find(facts.begin(), facts.end(), term) - facts.begin()), qualities[0], qualities[1]);
  }

  static unsigned roles(const Line& line, const std::string& word) {
    unsigned mask = 0;
    for (const std::string& role : split(word == "-" ? "" : word, '|'))
      mask |= 1U << word_index(line, core::role_words, role, "role");
    return mask;
  }

  unsigned queue(const Line& line, const std::string& name) {
    if (std::find(queues.begin(), queues.end(), name) == queues.end()) queues.push_back(name);
    return word_index(line, queues, name, "queue");
  }

  // What follows the fixed words of a statement and of one of its lines.
  struct Options {
    ProcessorSet processors = everywhere;
    std::map<std::string, std::string> words;

    [[nodiscard]] std::string get(const std::string& name, const std::string& otherwise) const {
      return words.contains(name) ? words.at(name) : otherwise;
    }
  };

  [[nodiscard]] Options options(const Line& line, std::size_t first, const Words& allowed, Options result) const {
    if (line.words.size() < first) throw Error(line, "this line needs " + std::to_string(first) + " words");
    for (std::size_t i = first; i < line.words.size(); ++i) {
      if (line.words[i][0] == '@') {
        result.processors &= processors_where(description.processors, line, line.words[i].substr(1));
      } else {
        word_index(line, allowed, cut(line.words[i], "=").first, "option here");
        result.words.insert(cut(line.words[i], "="));
      }
    }
    return result;
  }

  static std::string literal(const std::string& text) { return '"' + text + '"'; }

  void add_counter(const Statement& statement) {
    const Options shared = options(statement, 2, {"replay"}, {});
    const std::string counter = "Counter::" + counters.emplace_back(statement.words[1]);
    counter_rows.rows.push_back(braces(literal(counters.back()), shared.words.contains("replay")));
    for (const Line& line : statement.body) {
      const Words& words = line.words;
      if (word_index(line, Words{"wait", "count"}, words[0], "line of a counter") == 0) {
        const bool has_mask = words.size() > 2 && words[2].starts_with("0x");
        const Options given = options(line, has_mask ? 3 : 2, {"for"}, shared);
        wait_rows.rows.push_back(braces(given.processors, counter, condition(line, "'" + words[1] + "'"),
                                        condition(line, given.get("for", "gfx6..")),
                                        has_mask ? number(line, words[2]) : 0, literal(words[1])));
      } else {
        const Options given = options(line, 4, {"writes", "warning"}, shared);
        count_rows.rows.push_back(braces(given.processors, counter, condition(line, words[1]), queue(line, words[2]),
                                         queue(line, given.get("writes", "unordered")), roles(line, words[3]),
                                         given.words.contains("warning")));
      }
    }
  }

  // N, or N/N/N/N by passes, then perhaps `*` and a condition or a quality.
  std::string distance(const Line& line, const std::string& word) {
    const auto [numbers, unit] = cut(word, "*");
    Words counts = split(numbers, '/');
    if (counts.size() == 1) counts.assign(4, numbers);
    if (counts.size() != 4) throw Error(line, "a distance has one number or four");
    const bool is_quality = std::ranges::find(core::quality_words, unit) != core::quality_words.end();
    return braces(
        braces(number(line, counts[0]), number(line, counts[1]), number(line, counts[2]), number(line, counts[3])),
        unit.empty(), unit.empty() ? "{}" : condition(line, is_quality ? "gfx6..," + unit : unit));
  }

  void add_hazard(const Statement& statement) {
    Words allowed(core::relation_words.begin(), core::relation_words.end());
    allowed.emplace_back("warning");
    for (const Line& line : statement.body) {
      const Words& words = line.words;
      const Options given = options(line, 6, allowed, options(statement, 2, {"warning"}, {}));
      for (unsigned i = 0; i < hazard_counts.size(); ++i) {
        if ((given.processors >> i & 1) != 0 && ++hazard_counts[i] > 64)
          throw Error(line, "there is room for 64 lines of hazards on a processor");
      }
      std::string relation = "any";
      for (const auto& [word, value] : given.words) relation = word == "warning" ? relation : word;
      std::string distances;
      for (const std::string& each : split(words[5], '|')) distances += distance(line, each) + ',';
      const unsigned file =
          words[4] == "-" ? 0 : word_index(line, core::register_file_words, words[4], "register file");
      const std::string first = condition(line, words[0]);
      hazard_rows.rows.push_back(braces(given.processors, literal(statement.words[1]), first, condition(line, words[2]),
                                        roles(line, words[1]), roles(line, words[3]), "RegisterFile" + braces(file),
                                        "Relation::" + relation, given.words.contains("warning"),
                                        "{{" + distances + "}}"));
    }
  }

  // The rows of class_facts for one form.
  Words judge(const FormSummary& form) {
    std::vector<ProcessorSet> values;
    for (Term& term : terms) {
      ProcessorSet value = term.trait && form.traits[*term.trait] ? everywhere : term.processors;
      if (!term.pattern.empty() && fnmatch(term.pattern.c_str(), form.mnemonic.c_str(), 0) == 0) {
        value = everywhere;
        term.user = nullptr;
      }
      for (const Formula& alternative : term.alternatives) value |= alternative.where(values);
      values.push_back(value);
    }
    Words rows;
    for (unsigned fact = 0; fact < facts.size(); ++fact) {
      if (values[facts[fact]] != 0) rows.push_back(braces(values[facts[fact]], fact));
    }
    return rows;
  }
};

}  // namespace

DependencyFiles generate_dependencies(const Description& description, const std::vector<FormSummary>& forms) {
  Generator generator{description};
  for (const Statement* each : statements_named(description.statements, "kind", 3)) generator.add_kind(*each);
  for (const Statement* each : statements_named(description.statements, "counter", 2)) generator.add_counter(*each);
  for (const Statement* each : statements_named(description.statements, "hazard", 2)) generator.add_hazard(*each);

  Table class_of_form;
  Table class_starts;
  Table class_facts;
  std::map<Words, std::size_t> classes;
  std::unordered_map<std::string, std::size_t> judged;
  for (const FormSummary& form : forms) {
    const auto [known, fresh] = judged.try_emplace(form.mnemonic + form.traits.to_string());
    if (fresh) {
      const auto [entry, is_new] = classes.emplace(generator.judge(form), classes.size());
      known->second = entry->second;
      if (is_new) {
        class_starts.rows.push_back(std::to_string(class_facts.rows.size()));
        class_facts.rows.insert(class_facts.rows.end(), entry->first.begin(), entry->first.end());
      }
    }
    class_of_form.rows.push_back(std::to_string(known->second));
  }
  class_starts.rows.push_back(std::to_string(class_facts.rows.size()));
  for (const Term& term : generator.terms) {
    if (term.user != nullptr) throw Error(*term.user, "no mnemonic matches '" + term.pattern + "'");
  }

  std::ostringstream header;
  header << "// Generated from isa/.\n#pragma once\n\n#include <cstdint>\n\nnamespace wavesmith::core {\n\n";
  write_enum(header, "Kind", "kind_count", generator.kinds);
  write_enum(header, "Counter", "counter_count", generator.counters);
  header << "inline constexpr unsigned fact_count = " << generator.facts.size() << ", class_count = " << classes.size()
         << ", wait_row_count = " << generator.wait_rows.rows.size()
         << ", count_row_count = " << generator.count_rows.rows.size()
         << ", hazard_row_count = " << generator.hazard_rows.rows.size() << ";\n\n}\n";

  std::ostringstream out;
  out << "// Generated from isa/.\n";
  class_of_form.write(out, "std::uint16_t class_of_form[]");
  class_starts.write(out, "std::uint32_t class_starts[]");
  class_facts.write(out, "ClassFact class_facts[]");
  generator.counter_rows.write(out, "CounterRow counter_rows[]");
  generator.wait_rows.write(out, "WaitRow wait_rows[]");
  generator.count_rows.write(out, "CountRow count_rows[]");
  generator.hazard_rows.write(out, "HazardRow hazard_rows[]");
  return {header.str(), out.str()};
}

}  // namespace isagen
