#include "family.hpp"

#include <utility>

#include "quick.hpp"
#include "traits.hpp"

namespace isagen {
namespace {

using wavesmith::core::rule_words;
using wavesmith::core::SlotFlag;
using wavesmith::core::SlotKind;
using wavesmith::core::suffix_words;
using wavesmith::core::Width;

// A statement's lines, with those of the statements that it is `like` in their place.
std::vector<const Line*> lines_of(const Description& description, const Statement& statement, unsigned depth = 0) {
  std::vector<const Line*> lines;
  for (const Line& line : statement.body) {
    if (line.words[0] != "like") {
      lines.push_back(&line);
      continue;
    }
    const Statement& other = description.get(line, statement.words[0], line.words.back());
    if (depth > description.definitions.size()) throw Error(line, "this 'like' leads back to itself");
    for (const Line* inherited : lines_of(description, other, depth + 1)) lines.push_back(inherited);
  }
  return lines;
}

std::string with_operand(std::string text, const std::string& operand) {
  for (std::size_t at = 0; (at = text.find('$')) != std::string::npos;) text.replace(at, 1, operand);
  return text;
}

// `default TAG [CONDITION]` leaves alone what the row says; `force` does not.
void derive_tag(Scope& scope, const Line& line) {
  if (line.words.size() < 2) throw Error(line, "which tag?");
  const std::string& word = line.words[1];
  const auto derive = [&](const std::string& operand) {
    const std::string tag = with_operand(word, operand);
    if (line.words[0] == "default" && scope.tags.contains(tag)) return;
    const bool holds = line.words.size() < 3 || scope.holds(line, with_operand(line.words[2], operand));
    scope.set_tag(line, holds ? tag : "-" + tag);
  };
  if (word[0] != '$') return derive("");
  for (const auto& [name, operand] : scope.operands) derive(name);
}

unsigned add_layout(const Layout& layout, Pools& pools) {
  Words rows{braces(pools.strings.add(layout.name), "{}")};
  for (const auto& [name, field] : layout.fields) {
    for (const auto piece : field.pieces)
      rows.push_back(braces(pools.strings.add(name), braces(piece.position, piece.length)));
  }
  rows.emplace_back("{}");
  return pools.layout_fields.add_run(rows);
}

// What a pattern says of all its slots at once, so that the common instructions need not look at each.
struct Summary {
  Bits used, presets, marks;
  bool always_marked = false;
  bool checks_modifiers = false;
  bool varying_widths = false;
  unsigned required = 0;
  Words list;
};

Summary summarise(const std::vector<BuiltSlot>& slots) {
  using wavesmith::core::mask_of;
  Summary summary;
  for (const auto& [name, index, used, presets, slot] : slots) {
    const bool named = slot.is(SlotFlag::named);
    summary.used |= used;
    summary.presets |= presets;
    if (named) summary.marks |= used;
    summary.marks.set(slot.neg).set(slot.abs).set(slot.sext);
    const auto marking = named ? mask_of(SlotFlag::always, SlotFlag::required)
                               : mask_of(SlotFlag::opens, SlotFlag::gap, SlotFlag::no_comma, SlotFlag::hidden);
    const bool may_vanish = slot.is(SlotFlag::optional) && !slot.is(SlotFlag::always);
    summary.always_marked |= (slot.flags & marking) != 0 || may_vanish;
    summary.checks_modifiers |= named && slot.is(SlotFlag::checked);
    summary.varying_widths |= slot.width != Width::fixed || slot.kind == SlotKind::addresses;
    summary.required |= unsigned(slot.is(SlotFlag::required)) << summary.list.size();
    summary.list.push_back(std::to_string(index));
  }
  return summary;
}

// Without an operand, nothing would tell a long form's text from the short one's.
bool has_plain_text(const std::vector<BuiltSlot>& operands, unsigned suffix) {
  using enum wavesmith::core::SlotKind;
  const auto is_plain = [](const BuiltSlot& each) {
    const auto doubtful = wavesmith::core::mask_of(SlotFlag::echo, SlotFlag::quiet_modifiers, SlotFlag::optional);
    const auto kind = each.slot.kind;
    return (each.slot.flags & doubtful) == 0 && (kind == value || kind == number || kind == branch || kind == word);
  };
  return std::ranges::all_of(operands, is_plain) && (!operands.empty() || suffix == 0);
}

struct PatternBuilder {
  Scope scope;
  const Layout& layout;
  Pools& pools;
  std::vector<BuiltSlot> operands, modifiers;
  Bits ignored, kept, pinned, values;
  Bits filled, fill;
  unsigned rules = 0;

  void add_slots(const Line& line, const Words& words, bool modifier) {
    std::vector<BuiltSlot>& slots = modifier ? modifiers : operands;
    for (const std::string& word : words) {
      const auto slot = build_slot(scope, layout, line, word, modifier, pools);
      if (!slot) continue;
      // A later word for the same operand takes the earlier one's place.
      const auto same =
          std::find_if(slots.begin(), slots.end(), [&](const BuiltSlot& old) { return old.name == slot->name; });
      if (same == slots.end()) {
        slots.push_back(*slot);
      } else {
        *same = *slot;
      }
    }
  }

  void set_field(const Line& line, const std::string& word) {
    const std::string& keyword = line.words[0];
    const auto [name, value] = cut(word, "=");
    const LayoutField& field = layout.get(line, name);
    (keyword == "set" ? pinned : keyword == "keep" ? kept : ignored) |= field.mask();
    if (!value.empty()) values = (values & ~field.mask()) | field.place(line, number(line, value));
  }

  void fill_field(const Line& line, const std::string& word) {
    const auto [name, value] = cut(word, "=");
    const LayoutField& field = layout.get(line, name);
    if ((field.mask() & ~(Bits(0xffffffff) << 32)).any()) throw Error(line, "only the second word can be filled");
    filled |= field.mask();
    fill |= field.place(line, number(line, value));
  }

  void read(const Line& line) {
    const std::string& keyword = line.words[0];
    if (keyword == "default" || keyword == "force" || !scope.applies(line)) return;
    const Words words = scope.active(line, 1);
    if (keyword == "operands" || keyword == "modifiers") {
      add_slots(line, words, keyword == "modifiers");
    } else if (keyword == "rules") {
      for (const std::string& word : words) rules |= 1U << word_index(line, rule_words, word, "rule");
    } else if (keyword == "set" || keyword == "ignore" || keyword == "keep") {
      for (const std::string& word : words) set_field(line, word);
    } else if (keyword == "fill") {
      for (const std::string& word : words) fill_field(line, word);
    } else {
      throw Error(line, "'" + keyword + "' has no meaning in a syntax");
    }
  }

  Shape finish(const Line& form, const Line& row, unsigned suffix) {
    for (const auto& [name, operand] : scope.operands) {
      if (std::ranges::count(operands, name, &BuiltSlot::name) == 0 && !scope.has_tag(name + ".unwritten")) {
        throw Error(row, "the form at " + form.place + " has no place for the operand '" + name + "'");
      }
    }
    std::vector<BuiltSlot> slots = operands;
    slots.insert(slots.end(), modifiers.begin(), modifiers.end());
    const auto [used, presets, marks, always_marked, checks_modifiers, varying_widths, required, list] =
        summarise(slots);
    if (operands.size() > wavesmith::core::max_operands || list.size() > wavesmith::core::max_slots)
      throw Error(form, "this form has too many slots");
    Shape shape;
    if (const LayoutField* opcode = layout.find("op")) shape.opcode = *opcode;
    if (const LayoutField* unused = layout.find("unused")) ignored |= unused->mask();
    const Bits whole = ~(~Bits() << std::min(layout.size, 128U));
    shape.care = ((whole & ~used & ~ignored & ~kept) | pinned | layout.fixed_mask | shape.opcode.mask()) & whole;
    shape.bits = layout.fixed | (values & (pinned | ~used));
    if (const LayoutField* marker = layout.find("marker")) shape.marker = marker->mask();
    shape.used = used;
    add_extents(shape.extents, scope, layout, slots);
    shape.second_half = scope.has_tag("second_half");
    shape.scalar = scope.has_tag("salu");
    shape.writes_scc = scope.has_tag("writes_scc");
    shape.clamps = std::ranges::count(modifiers, "clamp", &BuiltSlot::name) != 0;
    shape.assembles = !scope.has_tag("decoder_only");
    shape.decodes = !scope.has_tag("assembler_only");
    shape.traits = add_traits(scope, pools);
    const unsigned pairing = shape.second_half ? 2 : unsigned(scope.has_tag("first_half"));
    shape.dialects = scope.dialects->members;
    if ((filled & shape.care).any()) throw Error(form, "a filled field must be one that the decoder ignores");
    const unsigned long long flips = ((fill ^ shape.bits) & filled & ~used).to_ullong() >> 32;
    // Without its suffix, a long form's text may be the short one's.
    const bool is_ambiguous =
        suffix > unsigned(wavesmith::core::Suffix::e32) && scope.has_tag("bare") && scope.has_tag("e32");
    const bool is_plain = shape.assembles && !is_ambiguous && layout.size <= 64 && has_plain_text(operands, suffix);
    const std::string spelled = std::to_string(is_plain ? used.to_ullong() : 0) + "U";
    // The decoder's short path does not know the dialect.
    if (pairing == 0 && shape.dialects == all_dialects)
      shape.quick = add_quick_pattern(shape, layout.size / 8, slots, *scope.variant.codes, pools);
    shape.pattern = pools.patterns.add(
        braces(low_words(shape.care), low_words(marks), low_words(used | (kept & ~pinned)),
               low_words(presets | (values & kept & ~used & ~pinned)), spelled, shape.dialects, flips, rules, required,
               pools.slot_lists.add_run(list), unsigned(operands.size()), unsigned(list.size()), layout.size / 8,
               "Suffix" + braces(suffix), "Pairing" + braces(pairing), always_marked, checks_modifiers, varying_widths,
               add_layout(layout, pools), shape.quick));
    return shape;
  }
};

// form SYNTAX LAYOUT [_SUFFIX] [op+N] [TAG]... [@CONDITION]
Shape build_shape(const Scope& scope, const Line& form, const Line& row, std::map<std::string, Layout>& layouts,
                  Pools& pools) {
  const Words words = scope.active(form, 1);
  if (words.size() < 2) throw Error(form, "a form needs a syntax and a layout");
  if (!layouts.contains(words[1]))
    layouts.emplace(words[1], read_layout({scope.description, scope.variant}, form, words[1]));
  PatternBuilder builder{scope, layouts.at(words[1]), pools};
  std::string suffix = "none";
  long long offset = 0;
  for (std::size_t i = 2; i < words.size(); ++i) {
    if (words[i][0] == '_') {
      suffix = words[i].substr(1);
    } else if (words[i].starts_with("op+")) {
      offset = number(form, words[i].substr(3));
    } else if (words[i].ends_with(".given")) {
      builder.scope.operands.erase(cut(words[i].substr(1), ".").first);  // `-dst.given`
    } else {
      builder.scope.set_tag(form, words[i]);
    }
  }
  std::vector<const Line*> lines;
  for (const std::string& part : split(words[0], '+')) {
    for (const Line* line : lines_of(scope.description, scope.description.get(form, "syntax", part)))
      lines.push_back(line);
  }
  for (const Line* line : lines) {
    if (line->words[0] == "default" || line->words[0] == "force") derive_tag(builder.scope, *line);
  }
  for (const Line* line : lines) builder.read(*line);
  Shape shape = builder.finish(form, row, word_index(form, suffix_words, suffix, "suffix"));
  shape.opcode_offset = offset;
  if (suffix != "none" && !builder.scope.has_tag("bare")) shape.suffix = "_" + suffix;
  return shape;
}

void read_operands(Scope& scope, const Statement& family, const Line& row, const std::string& list, bool results) {
  Words names;
  for (const Line* line : lines_of(scope.description, family)) {
    if (line->words[0] == (results ? "results" : "sources")) names = scope.active(*line, 1);
  }
  std::size_t next = 0;
  for (const std::string& word : split(list, ',')) {
    auto [name, rest] = cut(word, ":");
    if (rest.empty()) {
      if (next == names.size()) throw Error(row, "the family " + family.words[1] + " has fewer operands");
      rest = std::exchange(name, names[next++]);
    }
    const auto [type, restriction] = cut(rest, "/");
    if (type != "-") scope.operands[name] = {type, restriction, results};
  }
}

}  // namespace

std::string low_words(const Bits& bits) {
  const Bits word(~0ULL);
  return braces((bits & word).to_ullong(), (bits >> 64 & word).to_ullong());
}

void read_signature(Scope& scope, const Statement& family, const Line& row, const std::string& signature) {
  if (signature.find('=') == std::string::npos) throw Error(row, "'" + signature + "' is not RESULTS=SOURCES");
  const auto [results, sources] = cut(signature, "=");
  read_operands(scope, family, row, results, true);
  read_operands(scope, family, row, sources, false);
}

std::vector<Shape> build_shapes(Scope scope, const Statement& family, const Line& row, DialectSet dialects,
                                std::map<std::string, Layout>& layouts, Pools& pools) {
  const auto lines = lines_of(scope.description, family);
  for (const Line* line : lines) {
    const std::string& keyword = line->words[0];
    if (keyword == "default" || keyword == "force") {
      derive_tag(scope, *line);
    } else if (keyword == "drop" && line->words.size() == 3) {
      if (scope.holds(*line, line->words[2])) scope.operands.erase(line->words[1]);
    } else if (keyword != "form" && keyword != "results" && keyword != "sources") {
      throw Error(*line, "'" + keyword + "' has no meaning in a family");
    }
  }
  std::vector<Shape> shapes;
  for (const Line* line : lines) {
    if (line->words[0] != "form") continue;
    for_each_group(dialects, [&](DialectGroup& group) {
      scope.dialects = &group;
      if (scope.applies(*line)) shapes.push_back(build_shape(scope, *line, row, layouts, pools));
      scope.dialects = nullptr;
    });
  }
  if (shapes.empty())
    throw Error(row, "this row has no form on " + scope.description.processors.list[scope.variant.processor].name +
                         ": no 'form' line of the family " + family.words[1] + " at " + family.place + " holds there");
  return shapes;
}

}  // namespace isagen
