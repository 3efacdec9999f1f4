#include "dependencies.hpp"

#include "isa/dependency_words.hpp"
#include "traits.hpp"

namespace isagen {
namespace {

namespace core = wavesmith::core;

struct Generator {
  Description& description;
  Words counters, queues{"unordered"};
  Table counter_rows, wait_rows, count_rows, hazard_rows;

  // CONDITION[,QUALITY][,!QUALITY]...
  std::string condition(const Line& line, const std::string& word) {
    const auto [traits, rest] = cut(word, ",");
    std::array<unsigned, 2> qualities{};
    for (const std::string& quality : split(rest, ',')) {
      const unsigned negated = quality.starts_with('!') ? 1 : 0;
      qualities[negated] |= 1U << word_index(line, core::quality_words, quality.substr(negated), "quality");
    }
    return braces(trait_for_condition(description, line, traits), qualities[0], qualities[1]);
  }

  // A mnemonic, or a trait of instructions that wait beside their own work.
  std::string waiter(const Line& line, const std::string& word) {
    if (std::ranges::count(description.traits, word, &Trait::name) != 0) return condition(line, word);
    return braces(trait_for_mnemonic(description, line, word), 0, 0);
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
    ProcessorSet processors;
    std::map<std::string, std::string> words;

    [[nodiscard]] std::string get(const std::string& name, const std::string& otherwise) const {
      return words.contains(name) ? words.at(name) : otherwise;
    }
  };

  [[nodiscard]] Options options(const Line& line, std::size_t first, const Words& allowed, Options result) const {
    if (line.words.size() < first) throw Error(line, "this line needs " + std::to_string(first) + " words");
    result.processors = processors_of_line(description.processors, line, result.processors);
    for (std::size_t i = first; i < line.words.size(); ++i) {
      if (line.words[i][0] == '@') continue;
      word_index(line, allowed, cut(line.words[i], "=").first, "option here");
      result.words.insert(cut(line.words[i], "="));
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
        wait_rows.rows.push_back(braces(initialiser(given.processors), counter, waiter(line, words[1]),
                                        condition(line, given.get("for", "")), has_mask ? number(line, words[2]) : 0,
                                        literal(words[1])));
      } else {
        const Options given = options(line, 4, {"writes", "warning"}, shared);
        count_rows.rows.push_back(braces(initialiser(given.processors), counter, condition(line, words[1]),
                                         queue(line, words[2]), queue(line, given.get("writes", "unordered")),
                                         roles(line, words[3]), given.words.contains("warning")));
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
        unit.empty(), unit.empty() ? "{}" : condition(line, is_quality ? "," + unit : unit));
  }

  void add_hazard(const Statement& statement) {
    Words allowed(core::relation_words.begin(), core::relation_words.end());
    allowed.emplace_back("warning");
    for (const Line& line : statement.body) {
      const Words& words = line.words;
      const Options given = options(line, 6, allowed, options(statement, 2, {"warning"}, {}));
      std::string relation = "any";
      for (const auto& [word, value] : given.words) relation = word == "warning" ? relation : word;
      std::string distances;
      for (const std::string& each : split(words[5], '|')) distances += distance(line, each) + ',';
      const unsigned file =
          words[4] == "-" ? 0 : word_index(line, core::register_file_words, words[4], "register file");
      const std::string first = condition(line, words[0]);
      hazard_rows.rows.push_back(braces(initialiser(given.processors), literal(statement.words[1]), first,
                                        condition(line, words[2]), roles(line, words[1]), roles(line, words[3]),
                                        "RegisterFile" + braces(file), "Relation::" + relation,
                                        given.words.contains("warning"), "{{" + distances + "}}"));
    }
  }
};

}  // namespace

DependencyFiles generate_dependencies(Description& description) {
  Generator generator{description};
  for (const Statement* each : statements_named(description.statements, "counter", 2)) generator.add_counter(*each);
  for (const Statement* each : statements_named(description.statements, "hazard", 2)) generator.add_hazard(*each);

  std::ostringstream header;
  write_enum(header, "Counter", "counter_count", generator.counters);
  header << "inline constexpr unsigned wait_row_count = " << generator.wait_rows.rows.size()
         << ", count_row_count = " << generator.count_rows.rows.size()
         << ", hazard_row_count = " << generator.hazard_rows.rows.size() << ";\n\n";

  std::ostringstream out;
  out << "// Generated from isa/.\n";
  generator.counter_rows.write(out, "CounterRow counter_rows[]");
  generator.wait_rows.write(out, "WaitRow wait_rows[]");
  generator.count_rows.write(out, "CountRow count_rows[]");
  generator.hazard_rows.write(out, "HazardRow hazard_rows[]");
  return {generated_header(header.str()), out.str()};
}

}  // namespace isagen
