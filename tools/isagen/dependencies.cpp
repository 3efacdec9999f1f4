#include "dependencies.hpp"

#include "isa/dependency_words.hpp"
#include "traits.hpp"

namespace isagen {
namespace {

namespace core = wavesmith::core;

struct Generator {
  Description& description;
  Words counters, queues{"unordered"}, texts{""};
  Table counter_rows, wait_rows, count_rows, hazard_rows;

  // CONDITION or the mnemonic of a scalar instruction, then [,QUALITY][,!QUALITY]...
  std::string condition(const Line& line, const std::string& word) {
    const auto [traits, rest] = cut(word, ",");
    std::array<unsigned, 2> qualities{};
    for (const std::string& quality : split(rest, ',')) {
      const unsigned negated = quality.starts_with('!') ? 1 : 0;
      qualities[negated] |= 1U << word_index(line, core::quality_words, quality.substr(negated), "quality");
    }
    const auto trait_for = traits.starts_with("s_") ? trait_for_mnemonic : trait_for_condition;
    return braces(trait_for(description, line, traits), qualities[0], qualities[1]);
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

    [[nodiscard]] bool has(const std::string& name) const { return words.contains(name); }
    [[nodiscard]] std::string grade() const { return braces(has("warning"), has("pedantic")); }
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

  void add_wait(const Line& line, const std::string& counter, const Options& shared) {
    const Words& words = line.words;
    const std::string third = words.size() > 2 ? words[2] : "";
    const bool has_mask = third.starts_with("0x"), has_field = third.starts_with("depctr_");
    const Options given = options(line, has_mask || has_field ? 3 : 2, {"for", "drains"}, shared);
    wait_rows.rows.push_back(braces(initialiser(given.processors), counter, condition(line, words[1]),
                                    condition(line, given.get("for", "")), has_mask ? number(line, third) : 0,
                                    given.has("drains"), literal(words[1].starts_with("s_") ? words[1] : ""),
                                    literal(has_field ? third : "")));
  }

  void add_counter(const Statement& statement) {
    const Options shared =
        options(statement, 2, {"replay", "alu", "expert", "against", "rule", "warning", "pedantic", "settles"}, {});
    const std::string counter = "Counter::" + counters.emplace_back(statement.words[1]);
    counter_rows.rows.push_back(braces(literal(counters.back()),
                                       literal(shared.get("rule", shared.has("replay") ? "replay" : "missing-wait")),
                                       shared.has("replay"), shared.has("alu"), shared.has("expert"),
                                       condition(statement, shared.get("against", ""))));
    for (const Line& line : statement.body) {
      const Words& words = line.words;
      if (word_index(line, Words{"wait", "count"}, words[0], "line of a counter") == 0) {
        add_wait(line, counter, shared);
        continue;
      }
      const Options given = options(line, 4, {"writes", "warning", "pedantic", "twice", "settles"}, shared);
      count_rows.rows.push_back(braces(initialiser(given.processors), counter, condition(line, words[1]),
                                       queue(line, words[2]), queue(line, given.get("writes", "unordered")),
                                       roles(line, words[3]), given.grade(), given.has("twice") ? 2 : 1,
                                       number(line, given.get("settles", "0"))));
    }
  }

  // N, or N/N/N/N by passes, then perhaps `*` and a condition or a quality.
  std::string distance(const Line& line, const std::string& word) {
    const auto [numbers, unit] = cut(word, "*");
    Words counts = split(numbers, '/');
    if (counts.size() == 1) counts.assign(4, numbers);
    if (counts.size() != 4) throw Error(line, "a distance has one number or four");
    const bool is_quality = std::ranges::count(core::quality_words, cut(unit, ",").first) != 0;
    return braces(
        braces(number(line, counts[0]), number(line, counts[1]), number(line, counts[2]), number(line, counts[3])),
        unit.empty(), unit.empty() ? "{}" : condition(line, is_quality ? "," + unit : unit));
  }

  // The words after the first.
  unsigned text(const Line& line) {
    std::string joined;
    for (std::size_t i = 1; i < line.words.size(); ++i) joined += (i == 1 ? "" : " ") + line.words[i];
    if (std::ranges::count(texts, joined) == 0) texts.push_back(joined);
    return word_index(line, texts, joined, "text");
  }

  void add_pair(const std::string& rule, const Line& line, const Options& given, unsigned says, unsigned fix) {
    const Words& words = line.words;
    std::string relation = "any";
    for (const std::string_view word : core::relation_words) relation = given.has(std::string(word)) ? word : relation;
    std::string distances;
    const Words each = split(words[5], '|');
    for (std::size_t i = 0; i < each.size(); ++i) {
      if (i >= 2 && !each[i].starts_with("1*")) throw Error(line, "only the first two distances can be more than 1");
      distances += distance(line, each[i]) + ',';
    }
    const unsigned file = words[4] == "-" ? 0 : word_index(line, core::register_file_words, words[4], "register file");
    // Each new condition takes the next number, so the order must not be left to the compiler.
    const std::string first = condition(line, words[0]);
    const std::string via = condition(line, given.get("via", ""));
    hazard_rows.rows.push_back(
        braces(initialiser(given.processors), literal(rule), first, condition(line, words[2]), roles(line, words[1]),
               roles(line, words[3]), "RegisterFile" + braces(file), "Relation::" + relation, given.grade(),
               given.has("wave64"), given.has("from_caller"), given.has("via"), given.has("rewrites"), via,
               number(line, given.get("within", "0")), says, fix, each.size(), "{{" + distances + "}}"));
  }

  void add_hazard(const Statement& statement) {
    Words allowed{"warning", "pedantic", "wave64", "from_caller", "via", "rewrites", "within"};
    allowed.insert(allowed.end(), core::relation_words.begin(), core::relation_words.end());
    const Options shared = options(statement, 2, allowed, {});
    unsigned says = 0, fix = 0;
    for (const Line& line : statement.body) {
      if (line.words[0] == "says") {
        says = text(line);
      } else if (line.words[0] == "fix") {
        fix = text(line);
      } else {
        add_pair(statement.words[1], line, options(line, 6, allowed, shared), says, fix);
      }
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
         << ", count_row_count = " << generator.count_rows.rows.size() << ", queue_count = " << generator.queues.size()
         << ", hazard_row_count = " << generator.hazard_rows.rows.size() << ";\n\n";

  std::ostringstream out;
  out << "// Generated from isa/.\n";
  generator.counter_rows.write(out, "CounterRow counter_rows[]");
  generator.wait_rows.write(out, "WaitRow wait_rows[]");
  generator.count_rows.write(out, "CountRow count_rows[]");
  generator.hazard_rows.write(out, "HazardRow hazard_rows[]");
  Table texts;
  for (const std::string& text : generator.texts) texts.rows.push_back(braces(Generator::literal(text)));
  texts.write(out, "HazardText hazard_texts[]");
  return {generated_header(header.str()), out.str()};
}

}  // namespace isagen
