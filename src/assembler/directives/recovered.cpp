#include "assembler/directives/recovered.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/printable.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "object/elf/build_id.hpp"

namespace wavesmith::core {
namespace {

struct Pin {
  std::string_view name;
  Expression distance;
  std::int64_t least = 0, most = 0;
  Position position;
};

struct Pins final : Extension {
  std::vector<Pin> pins;
  std::vector<std::pair<Pin, Relocatable>> between_sections;
  std::map<std::string_view, std::string> reasons;
  std::map<std::string_view, Position> released;
  std::set<std::string_view> broken;  // one error is enough for all the places of a name

  // Empty if the pin holds.
  std::string complaint(const Pin& pin, std::optional<std::int64_t> distance) {
    if ((distance && *distance >= pin.least && *distance <= pin.most) || !broken.insert(pin.name).second) return {};
    const std::string wanted =
        pin.least == pin.most ? format("at {}", pin.least) : format("from {} to {}", pin.least, pin.most);
    const std::string now =
        distance ? format("is now {}", *distance) : "only a link that starts with this source can check that";
    const std::string& why = reasons[pin.name];
    return format(
        "this distance is pinned {} bytes, but {}{}{}; keep the distance, or correct what depends on it and release it "
        "with "
        "'.wavesmith_unpin {}'",
        wanted, now, why.empty() ? "" : ": ", why, pin.name);
  }

  void after_layout(Assembler& as) override {
    for (const auto& [name, position] : released) {
      if (!reasons.contains(name)) report(as, Severity::error, position, format("no pin has the name '{}'", name));
    }
    for (const Pin& pin : pins) {
      if (released.contains(pin.name)) continue;
      const auto value = evaluate(as, node_of(as, pin.distance));
      const auto is_label = [&](SymbolId id) { return as.symbols[id].kind == SourceSymbol::Kind::label; };
      if (value && is_label(value->plus) && is_label(value->minus) && !as.options.raw) {
        between_sections.emplace_back(pin, *value);
      } else if (const auto distance = required_value(as, pin.distance, pin.position)) {
        if (std::string text = complaint(pin, distance); !text.empty())
          report(as, Severity::error, pin.position, std::move(text));
      }
    }
  }
};

struct PcLabels final : Extension {
  Place last;
};

bool ends_with_pc_reader(Bytes code, const Target& target) {
  Instruction instruction;
  for (std::size_t size = 4; size <= std::min<std::size_t>(code.size(), 12); size += 4) {
    if (decode(code.last(size), target, instruction) && instruction.size == size &&
        (has_trait(instruction.form, Trait::gets_pc) || has_trait(instruction.form, Trait::adds_to_pc)))
      return true;
  }
  return false;
}

}  // namespace

void pin_directive(Assembler& as) {
  require_quirk(as, Quirk::own_directives);
  auto& state = extension<Pins>(as);
  const std::string_view name = keep(as, read_name(as));
  expect(as, ',');
  const Operand distance = read_expression(as);
  expect(as, ',');
  Pin pin{name, distance.value, read_number(as).value};
  pin.most = pin.least;
  pin.position = position_of(as, distance.where);
  bool has_more = accept(as, ',');
  if (has_more && peek(as) != '"') {
    pin.most = read_number(as).value;
    has_more = accept(as, ',');
  }
  std::string& reason = state.reasons[name];
  if (has_more) reason = printable(read_string(as));
  state.pins.push_back(pin);
}

void unpin_directive(Assembler& as) {
  require_quirk(as, Quirk::own_directives);
  const std::string_view name = read_name(as);
  extension<Pins>(as).released.emplace(keep(as, name), position_of(as, name));
}

// Each reader has such a label, so the one that is meant is the only one since the label before.
void bind_pc_label(Assembler& as, std::string_view name) {
  SourceSymbol& label = as.symbols[find_symbol(as, name)];
  const OpenSection& section = as.sections[as.section];
  const Bytes code(section.bytes.data(), section.bytes.size());
  const Place last = std::exchange(extension<PcLabels>(as).last, here(as));
  if (ends_with_pc_reader(code, as.target)) return;
  std::optional<std::uint64_t> found;
  for (std::uint64_t end = code.size(); end >= (last.section == as.section ? last.offset : 0) + 4; end -= 4) {
    if (ends_with_pc_reader(code.first(end), as.target) && std::exchange(found, end)) {
      fail(as, name,
           format("{} stands for what one instruction reads from the program counter, and several come before it; "
                  "put it right after the one that is meant",
                  name));
    }
  }
  if (!found) return;
  label.value = std::int64_t(*found);
  const auto later = std::ranges::lower_bound(section.fragments, *found, {}, &Fragment::offset);
  if (later != section.fragments.end()) label.link = later->index;
}

std::vector<Diagnostic> check_linked_pins(Assembler& as, Bytes image) {
  std::vector<Diagnostic> errors;
  auto& state = extension<Pins>(as);
  for (const auto& [pin, value] : state.between_sections) {
    std::optional<std::int64_t> distance;
    if (!image.empty()) {
      const ElfFile file(image);
      const SourceSymbol &to = as.symbols[value.plus], &from = as.symbols[value.minus];
      const ElfSection* to_section = file.find_section(as.sections[to.section].name);
      const ElfSection* from_section = file.find_section(as.sections[from.section].name);
      if (to_section != nullptr && from_section != nullptr)
        distance = std::int64_t(to_section->address + to.value - from_section->address - from.value + value.constant);
    }
    if (std::string text = state.complaint(pin, distance); !text.empty())
      errors.push_back({Severity::error, location_of(as, pin.position), std::move(text), call_notes(as, pin.position)});
  }
  return errors;
}

std::optional<std::uint64_t> stated_digest(const Assembler& as) {
  const SourceSymbol& symbol = as.symbols[find_symbol(as, digest_symbol)];
  return symbol.kind == SourceSymbol::Kind::constant ? std::optional<std::uint64_t>(symbol.value) : std::nullopt;
}

}  // namespace wavesmith::core
