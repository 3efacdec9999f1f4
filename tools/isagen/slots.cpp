#include "slots.hpp"

#include "language/types.hpp"

namespace isagen {
namespace {

using namespace wavesmith::core;  // NOLINT(google-build-using-namespace): the slot's whole vocabulary

// The initialiser of an enumeration's value.
std::string as(const char* type, auto value) { return type + braces(unsigned(value)); }

struct Builder {
  const Scope& scope;
  const Layout& layout;
  const Line& line;
  Pools& pools;
  std::string name;
  std::map<std::string, std::string> settings;
  Slot slot;
  Bits used;

  [[nodiscard]] std::string setting(const std::string& key, const std::string& otherwise) const {
    const auto found = settings.find(key);
    return found == settings.end() ? otherwise : found->second;
  }

  void take_attribute(const std::string& word) {
    constexpr std::array keys = {"field", "spelled", "names", "default", "range", "bias",
                                 "is",    "off",     "width", "by",      "bank"};
    const auto [key, value] = cut(word, "=");
    if (value.empty()) {
      slot.flags |= 1ULL << word_index(line, slot_flag_words, key, "flag of a slot");
    } else {
      settings[keys[word_index(line, keys, key, "setting of a slot")]] = value;
    }
  }

  // Fields joined by `+`. `0` is a bit that is stored nowhere, and `x.y` drops out if there is no operand x.
  [[nodiscard]] LayoutField join(const std::string& names) const {
    LayoutField joined;
    for (const std::string& part : split(names, '+')) {
      const bool absent =
          part.find('.') != std::string::npos && part[0] != '!' && !scope.operands.contains(cut(part, ".").first);
      if (absent || part == "none") continue;
      const std::string field_name = part.substr(part[0] == '!' ? 1 : 0);
      const LayoutField field = part == "0" ? LayoutField{{{nowhere, 1}}} : layout.get(line, field_name);
      joined.pieces.insert(joined.pieces.end(), field.pieces.begin(), field.pieces.end());
      joined.scale = field.scale;
    }
    if (joined.pieces.size() > Pieces().size()) throw Error(line, "'" + names + "' has too many pieces");
    return joined;
  }

  LayoutField bind(const std::string& names) {
    LayoutField field = join(names);
    std::copy(field.pieces.begin(), field.pieces.end(), slot.pieces.begin());
    slot.scale = std::uint8_t(field.scale);
    if (!slot.is(SlotFlag::echo)) used |= field.mask();
    return field;
  }

  // The bit that the layout has beside an operand's field for one purpose, such as `src0.neg`.
  std::uint8_t bind_bit(const std::string& field_name) {
    const LayoutField* field = layout.find(field_name);
    if (field == nullptr) return nowhere;
    used |= field->mask();
    return field->pieces[0].position;
  }

  // The low half is what the assembler takes, and the high half what the decoder does.
  [[nodiscard]] std::uint32_t read_class(const std::string& class_name) const {
    const Statement* statement = scope.description.find("class", class_name);
    if (statement == nullptr) return 0x10001U << word_index(line, value_class_words, class_name, "class");
    unsigned members = 0;
    for (const std::string& word : scope.active(*statement, 2)) {
      if (word[0] == '-') {
        members &= ~read_class(word.substr(1));
      } else {
        members |= word[0] == '~' ? read_class(word.substr(1)) & ~0xffffU : read_class(word);
      }
    }
    return members;
  }

  void choose_table(const std::string& table) {
    if (scope.description.find("names", table) == nullptr) throw Error(line, "there are no names '" + table + "'");
    slot.table = std::uint16_t(pools.name_tables.at(table));
  }

  LayoutField set_by() {
    LayoutField by = join(setting("by", "none"));
    std::copy(by.pieces.begin(), by.pieces.end(), slot.by.begin());
    return by;
  }

  void set_bank() {
    if (!slot.takes(ValueClass::vgpr) || !scope.holds(line, "high_vgprs&!ignores_banks")) return;
    const std::string like = setting("bank", name);
    for (const std::string& word : scope.active(scope.description.get(line, "names", "operand_banks"), 2)) {
      const auto [operand, field] = cut(word, "=");
      if (operand != like) continue;
      slot.flags |= 1ULL << word_index(line, slot_flag_words, "bank" + field, "flag of a slot");
      return;
    }
    if (settings.contains("bank")) throw Error(line, "the operand '" + like + "' has no bank");
  }

  void set_width() {
    const std::string width = setting("width", "fixed");
    const bool table = scope.description.find("names", width) != nullptr;
    if (table) choose_table(width);
    slot.width = table ? Width::table : Width(word_index(line, width_words, width, "width"));
    const LayoutField by = set_by();
    if (slot.takes(ValueClass::off) && slot.width == Width::fixed) used |= by.mask();
  }

  void set_halves(const std::string& field_name, const LayoutField& field) {
    if (!slot.takes(ValueClass::vgpr)) return;
    // In the 32-bit encodings, the top bit of a VGPR's number chooses the half.
    const LayoutField* half = layout.find(field_name + ".half");
    const bool in_field = half != nullptr && (half->mask() & field.mask()).any();
    if (!scope.has_tag(name + ".halves")) return;
    if (in_field) slot.flags |= mask_of(SlotFlag::low_vgprs);
    if (!scope.variant.true16) return;
    slot.flags |= mask_of(SlotFlag::halves) | (in_field ? mask_of(SlotFlag::half_in_field) : 0);
    slot.half = bind_bit(field_name + ".half");
  }

  // Flags that let the common operands take a short path.
  void summarise() {
    if (slot.neg != nowhere || slot.abs != nowhere || slot.sext != nowhere) slot.flags |= mask_of(SlotFlag::modifiable);
    const auto special = mask_of(SlotFlag::halves, SlotFlag::opposite_parity, SlotFlag::only_agprs);
    if (slot.scalar != nowhere || slot.acc != nowhere || slot.width != Width::fixed || slot.takes(ValueClass::off) ||
        (slot.flags & special) != 0) {
      slot.flags |= mask_of(SlotFlag::intricate);
    } else if (slot.kind == SlotKind::value && slot.dwords <= 2 && slot.pieces[0].length + slot.scale <= 9) {
      slot.flags |= mask_of(SlotFlag::common);
    }
    // An SGPR, a VGPR or a constant then changes nothing but the slot's own field.
    const auto unusual = special | mask_of(SlotFlag::opens, SlotFlag::closes, SlotFlag::echo);
    if (slot.kind == SlotKind::value && (slot.flags & unusual) == 0 && slot.width == Width::fixed &&
        slot.scalar == nowhere && slot.by[0].length == 0) {
      slot.flags |= mask_of(SlotFlag::one_field);
    }
  }

  void set_type(const std::string& word, const Type& parsed) {
    const OperandType type = describe_type(scope, name, parsed);
    const unsigned index =
        pools.types.add(braces(pools.strings.add(word), type.element_bits, type.count, as("Element", type.element),
                               as("DataType", type.constants), as("DataType", type.llvm_constants),
                               as("InlineWord", type.inline_word), type.mixed, type.high_half));
    if (index > 0xff) throw Error(line, "there is room for 255 types");
    slot.type = std::uint8_t(index);
    slot.dwords = std::uint8_t((parsed.bits() + 31) / 32);
    if (parsed.bits() == 16 || (parsed.floating() && parsed.element_bits == 16))
      slot.flags |= mask_of(SlotFlag::reads_halves);
  }

  void build_value(const std::string& class_name, const Operand& operand) {
    const Type type = parse_type(line, operand.type, scope.variant.wave32);
    set_type(operand.type, type);
    slot.flags |= mask_of(operand.result ? SlotFlag::written : SlotFlag::read);
    if (scope.has_tag(name + ".tied")) slot.flags |= mask_of(SlotFlag::read, SlotFlag::written);
    if (scope.has_tag(name + ".partial")) slot.flags |= mask_of(SlotFlag::partial);
    if (class_name == "trailing") {
      slot.kind = SlotKind::literal;
      return;
    }
    // A row narrows what the syntax takes. Where they have nothing in common, the row's class stands.
    std::uint32_t classes = read_class(class_name);
    if (!operand.restriction.empty()) {
      const std::uint32_t own = read_class(operand.restriction);
      classes = (classes & own) != 0 ? classes & own : own;
    }
    if (type.bits() != 64 || type.mask) classes &= ~(0x10001 * mask_of(ValueClass::literal64));
    if (operand.result && !type.mask) classes &= ~mask_of(ValueClass::status);
    slot.accepts = std::uint16_t(classes);
    slot.decodes = std::uint16_t(classes >> 16);
    if (scope.holds(line, "aligned_vgprs") && !scope.has_tag("unaligned"))
      slot.flags |= mask_of(SlotFlag::aligned_tuple);
    if (scope.holds(line, "high_vgprs")) slot.flags |= mask_of(SlotFlag::overruns);
    const std::string field_name = setting("field", name);
    const LayoutField field = bind(settings.contains("is") ? "none" : field_name);
    if (field.pieces.size() > 1) slot.kind = SlotKind::addresses;
    const bool vector = slot.takes(ValueClass::vgpr) || slot.takes(ValueClass::agpr);
    if (vector && (field.length() + field.scale <= 8 || slot.kind == SlotKind::addresses)) slot.bias = first_vgpr_code;
    if (slot.takes(ValueClass::agpr)) {
      slot.acc = slot.takes(ValueClass::vgpr) ? bind_bit(field_name + ".acc") : nowhere;
      if (!slot.takes(ValueClass::vgpr)) slot.flags |= mask_of(SlotFlag::only_agprs);
    }
    if (vector && slot.takes(ValueClass::sgpr)) slot.scalar = bind_bit(field_name + ".scalar");
    if (settings.contains("is")) slot.bias = std::int16_t(number(line, settings["is"]));
    if (settings.contains("off")) slot.preset = std::int32_t(number(line, settings["off"]));
    if (scope.has_tag(name + ".neg")) slot.neg = bind_bit(field_name + ".neg");
    if (!scope.has_tag(name + ".neg")) slot.flags &= ~mask_of(SlotFlag::folds_modifiers);
    if (scope.has_tag(name + ".abs")) slot.abs = bind_bit(field_name + ".abs");
    if (scope.has_tag(name + ".sext")) slot.sext = bind_bit(field_name + ".sext");
    set_halves(field_name, field);
    set_width();
    set_bank();
    summarise();
  }

  Bits build_item(const Statement& item, const Words& own_attributes) {
    const Words words = scope.active(item, 2);
    if (words.empty()) throw Error(item, "an item needs a kind");
    slot.kind = SlotKind(word_index(item, slot_kind_words, words[0], "kind of slot"));
    for (std::size_t i = 1; i < words.size(); ++i) take_attribute(words[i]);
    for (const std::string& word : own_attributes) take_attribute(word);
    name = setting("spelled", item.words[1]);
    const LayoutField field = bind(setting("field", name));
    const unsigned length = field.length() == 0 && slot.kind == SlotKind::number ? 32 : field.length();
    const long long span = 1LL << std::min(length, 32U);
    long long lowest = slot.is(SlotFlag::sign) || slot.is(SlotFlag::wraps) ? -span / 2 : 0;
    long long highest = (slot.is(SlotFlag::sign) && !slot.is(SlotFlag::wraps) ? span / 2 : span) - 1;
    if (settings.contains("range")) {
      const auto [from, to] = cut(settings["range"], "..");
      lowest = number(item, from);
      highest = number(item, to);
    }
    set_by();
    slot.lowest = std::int32_t(lowest);
    slot.highest = std::uint32_t(highest);
    slot.bias = std::int16_t(number(item, setting("bias", "0")));
    slot.dwords = std::uint8_t(length);
    slot.preset = std::int32_t(number(item, setting("default", "0")));
    if (slot.kind == SlotKind::list) slot.preset &= std::int32_t(span - 1);
    if (settings.contains("names")) choose_table(settings["names"]);
    return length == field.length() ? field.place(item, (slot.preset - slot.bias) & (span - 1)) : Bits();
  }

  std::string initialiser() {
    const auto pieces = [](const Pieces& all) {
      const auto one = [](Field field) { return braces(field.position, field.length); };
      return braces(braces(one(all[0]), one(all[1]), one(all[2]), one(all[3])));
    };
    const auto [position, length] = slot.pieces[0];
    const CodeField code{std::uint8_t(position / 32 * 4), std::uint8_t((position - slot.scale) & 31),
                         std::uint16_t(((1ULL << length) - 1) << slot.scale)};
    return braces(slot.flags, as("SlotKind", slot.kind), as("SlotName", pools.slot_names.add(name)), slot.accepts,
                  slot.decodes, pieces(slot.pieces), slot.bias, slot.scale, slot.type, slot.dwords,
                  as("Width", slot.width), slot.neg, slot.abs, slot.sext, slot.half, slot.acc, slot.scalar,
                  pieces(slot.by), slot.table, pools.strings.add(name), slot.preset, slot.lowest, slot.highest,
                  braces(code.word, code.rotation, code.mask));
  }
};

}  // namespace

std::optional<BuiltSlot> build_slot(const Scope& scope, const Layout& layout, const Line& line, const std::string& word,
                                    bool modifier, Pools& pools) {
  Words attributes = split(word, ',');
  const Words head = split(attributes[0], ':');  // NAME:CLASS:TYPE, NAME:CLASS or ITEM
  attributes.erase(attributes.begin());
  Builder builder{scope, layout, line, pools, head[0]};
  if (modifier) builder.slot.flags = mask_of(SlotFlag::named);

  Bits presets;
  if (head.size() == 1) {
    presets = builder.build_item(scope.description.get(line, "item", head[0]), attributes);
  } else {
    const auto given = scope.operands.find(head[0]);
    if (given == scope.operands.end() && head.size() < 3) return std::nullopt;
    const Operand operand = given == scope.operands.end() ? Operand{head[2]} : given->second;
    if (const Statement* item = scope.description.find("item", operand.type)) {
      presets = builder.build_item(*item, {});
    } else {
      for (const std::string& attribute : attributes) builder.take_attribute(attribute);
      builder.build_value(head[1], operand);
    }
  }
  builder.used.reset(nowhere);
  presets.reset(nowhere);
  return BuiltSlot{head[0], pools.slots.add(builder.initialiser()), builder.used, presets, builder.slot};
}

}  // namespace isagen
