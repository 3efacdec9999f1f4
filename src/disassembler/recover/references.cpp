#include "disassembler/recover/references.hpp"

#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "disassembler/recover/addresses.hpp"
#include "disassembler/recover/pins.hpp"
#include "object/elf/symbol_tables.hpp"
#include "object/kernel/descriptor.hpp"

namespace wavesmith::core {
namespace {

using Type = RelocationType;

bool goes_through_got(Type type) {
  return type == Type::gotpcrel || type == Type::gotpcrel32_lo || type == Type::gotpcrel32_hi;
}

bool is_relative(Type type) {
  return type == Type::rel32 || type == Type::rel64 || type == Type::rel32_lo || type == Type::rel32_hi;
}

bool can_be_overridden(const Symbol& symbol) {
  return symbol.binding != STB_LOCAL && (symbol.other & 3) == STV_DEFAULT;
}

void sort_references(RecoveredSection& section) {
  std::stable_sort(section.references.begin(), section.references.end(),
                   [](const Reference& a, const Reference& b) { return a.offset < b.offset; });
}

class Finder {
 public:
  explicit Finder(RecoveredObject& object) : object_(object), labels_(object.sections.size()) {}

  std::vector<Findings> find(Pipeline& pipeline, const Warn& warn) {
    for (RecoveredSection& section : object_.sections) sort_references(section);
    if (object_.input) read_relocations(object_.input->elf);
    for (RecoveredSection& section : object_.sections) sort_references(section);
    FollowedAddresses followed = follow_addresses(object_, pipeline);
    take(followed);
    for (RecoveredSection& section : object_.sections) {
      for (const auto& [offset, reference] : found_[&section]) section.references.push_back(reference);
      sort_references(section);
      settle_forms(section);
      for (Reference& reference : section.references) name_target(section, reference);
    }
    mark_pins();
    for (RecoveredSection& section : object_.sections) add_labels(section);
    stray_entries_.report(warn, "a kernel's entry lies in no section, so its descriptor keeps a number");
    dropped_.report(warn, "a relocation is left out, because a source can't express it");
    return std::move(followed.findings);
  }

 private:
  [[nodiscard]] SectionIndex index_of(const RecoveredSection& section) const {
    return SectionIndex(&section - object_.sections.data());
  }

  void lose(Losses& losses, const RecoveredSection& section, std::uint64_t offset) {
    losses.add([&] { return "at " + describe_place(object_, section, offset); });
  }

  // An address may be that of a section's end.
  [[nodiscard]] SectionPlace place_of(std::uint64_t address) const {
    const ElfFile& file = object_.input->elf;
    const ElfSection* home = file.section_at(address);
    if (home == nullptr) home = file.section_at(address - 1);
    if (home == nullptr) return {};
    const auto index = SectionIndex(home - file.sections().data());
    return object_.sections[index].kept ? SectionPlace{index, address - home->address} : SectionPlace{};
  }

  using Globals = std::map<std::string_view, SymbolIndex>;

  [[nodiscard]] Globals find_globals() const {
    Globals globals;
    for (const RecoveredSymbol& symbol : object_.symbols) {
      if (symbol.binding != STB_LOCAL && !symbol.spelling.empty())
        globals.emplace(symbol.name, &symbol - object_.symbols.data());
    }
    return globals;
  }

  void read_relocations(const ElfFile& file) {
    SymbolTables symbol_tables(file);
    std::optional<Globals> globals;  // only dynamic relocations need them
    for (const ElfSection& table : file.sections()) {
      if (!holds_relocations(table)) continue;
      if (!object_.linked) {
        if (table.info < object_.sections.size() && object_.sections[table.info].kept) read_static(table);
      } else if ((table.flags & SHF_ALLOC) != 0) {
        if (!globals) globals = find_globals();
        read_dynamic(file, table, symbol_tables, *globals);
      }
    }
    if (!object_.linked) return;
    for (const RecoveredKernel& kernel : object_.kernels) add_entry(kernel);
    for (RecoveredSection& section : object_.sections) {
      if (section.kept && section.header.name == ".eh_frame") add_frames(section);
    }
  }

  void read_static(const ElfSection& table) {
    RecoveredSection& section = object_.sections[table.info];
    if (section.remade) return;
    std::vector<std::uint64_t> written;  // the fields of debug information that have their texts
    for (const Reference& each : section.references) {
      if (each.form == Reference::Form::text) written.push_back(each.offset);
    }
    for (const Relocation& each : relocations_in(object_, table)) {
      if (std::ranges::binary_search(written, each.offset)) continue;
      const RecoveredSymbol* symbol =
          each.symbol < object_.symbols.size() && each.symbol != 0 ? &object_.symbols[each.symbol] : nullptr;
      const bool placed =
          symbol != nullptr && symbol->section < object_.sections.size() && object_.sections[symbol->section].kept;
      const std::uint64_t size = relocation_size(each.type);
      if (relocation_name(each.type).empty() || each.offset > section.header.data.size() ||
          size > section.header.data.size() - each.offset ||
          (symbol != nullptr && symbol->spelling.empty() && !placed)) {
        lose(dropped_, section, each.offset);
        continue;
      }
      const Bytes field = section.header.data.subspan(each.offset, size);
      const bool blank =
          !has_addends(table) || std::all_of(field.begin(), field.end(), [](std::uint8_t byte) { return byte == 0; });
      const bool usual =
          each.type == Type::rel16 ? placed && section.is_code() : blank && size != 0 && each.type != Type::relative64;
      section.references.push_back(
          {each.offset,
           each.type,
           usual && symbol != nullptr ? Reference::Form::specifier : Reference::Form::directive,
           symbol != nullptr ? each.symbol : no_symbol,
           {},
           each.addend});
    }
  }

  void read_dynamic(const ElfFile& file, const ElfSection& table, SymbolTables& symbol_tables, const Globals& globals) {
    const std::vector<Relocation> relocations = file.relocations(table);
    const std::span<const Symbol> symbols = symbol_tables.linked_from(table);
    for (const Relocation& each : relocations) {
      const ElfSection* home = file.section_at(each.offset);
      if (each.type == Type::none || home == nullptr) continue;
      RecoveredSection& section = object_.sections[home - file.sections().data()];
      Reference reference{each.offset - home->address, Type::abs64};
      if (each.type == Type::relative64) {
        reference.place = place_of(each.addend);
      } else if (const auto global = each.symbol != 0 ? globals.find(symbols[each.symbol].name) : globals.end();
                 global != globals.end()) {
        reference = {reference.offset, each.type, Reference::Form::specifier, global->second, {}, each.addend};
      }
      const bool known = reference.symbol != no_symbol || is_real_section(reference.place.section);
      if (!known || reference.type != Type::abs64 || reference.offset + 8 > home->data.size()) {
        lose(dropped_, section, reference.offset);
      } else if (section.kept) {
        section.references.push_back(reference);
      } else {
        got_[each.offset] = reference;
      }
    }
  }

  void add_entry(const RecoveredKernel& kernel) {
    if (kernel.descriptor_symbol == no_symbol) return;
    const RecoveredSymbol& descriptor = object_.symbols[kernel.descriptor_symbol];
    RecoveredSection& section = object_.sections[descriptor.section];
    const std::uint64_t field = descriptor.value + descriptor_entry_offset;
    const SectionPlace entry = place_of(kernel.entry);
    if (!is_real_section(entry.section)) return lose(stray_entries_, section, field);
    found_[&section].try_emplace(
        field, Reference{field, Type::rel64, Reference::Form::specifier, no_symbol, entry, descriptor_entry_offset});
  }

  // A record is a length, an ID that is 0 in a CIE, and in an FDE the distance to its function.
  void add_frames(RecoveredSection& section) {
    const Bytes data = section.header.data;
    for (std::uint64_t at = 0; at + 12 <= data.size(); at += 4ULL + load<std::uint32_t>(&data[at])) {
      const SectionPlace function = place_of(section.header.address + at + 8 + load<std::int32_t>(&data[at + 8]));
      if (load<std::uint32_t>(&data[at + 4]) == 0 || !is_real_section(function.section)) continue;
      section.references.push_back({at + 8, Type::rel32, Reference::Form::specifier, no_symbol, function});
    }
  }

  void take(const FollowedAddresses& followed) {
    for (SectionIndex i = 0; i < labels_.size(); ++i) {
      labels_[i].places = followed.findings[i].branch_targets;
      labels_[i].cuts = followed.findings[i].cuts;
      labels_[i].bases = followed.findings[i].pc_values;
    }
    PinMaker pins(object_, followed.map);
    for (const Distance& distance : followed.distances) {
      const auto now = std::int64_t(distance.target - distance.origin.address);
      if (!take_distance(followed.map, distance))
        pins.pin_distance(
            {distance.field, distance.origin, distance.target, now, now, "makes an address that a source can't name"});
    }
    for (const TableEntry& entry : followed.entries) take_entry(followed.map, entry);
  }

  static Reference* relocation_at(RecoveredSection& section, std::uint64_t offset) {
    const std::size_t index = first_from(section.references, offset) - section.references.data();
    return index < section.references.size() && section.references[index].offset == offset ? &section.references[index]
                                                                                           : nullptr;
  }

  static SectionPlace place_in(const AddressMap& map, std::uint64_t address) {
    const MappedSection* home = map.find(address);
    return home == nullptr ? SectionPlace{} : SectionPlace{home->index, address - home->address};
  }

  // Returns false if the field stays a number, though it should not.
  bool take_distance(const AddressMap& map, const Distance& distance) {
    using enum Distance::Part;
    const auto [index, field] = place_in(map, distance.field);
    RecoveredSection& section = object_.sections[index];
    const std::uint64_t base = distance.origin.address - map.sections[index].address;
    if (Reference* relocation = relocation_at(section, field)) {
      const bool relative = is_relative(relocation->type) || goes_through_got(relocation->type);
      if (relative && relocation->form == Reference::Form::specifier && relocation->base == no_offset) {
        relocation->base = base;
        relocation->addend = std::int64_t(relocation->addend - (field - base));
      }
      return true;
    }
    Reference reference{.offset = field,
                        .type = distance.part == whole ? Type::rel64
                                : distance.part == low ? Type::rel32_lo
                                                       : Type::rel32_hi,
                        .form = distance.negated ? Reference::Form::negated : Reference::Form::difference,
                        .place = place_in(map, distance.target),
                        .addend = distance.addend,
                        .base = base,
                        .base_is_pc = distance.origin.is_pc,
                        .is_inline = distance.part == inline_high};
    const bool is_far = reference.place.section != index;
    // Sections keep their order, so the sign of a distance between two stays.
    if (reference.is_inline && (is_far || object_.style != Style::source)) return true;
    if (object_.linked && !distance.negated && !reference.is_inline && (distance.addend == 0 || is_far)) {
      reference.form = Reference::Form::specifier;
      if (!aim(reference, distance.target)) return false;
    } else if (is_far) {
      return false;
    }
    const Span* span = span_at(section, field);
    if (span == nullptr || field + reference.size() > span->end) return false;
    found_[&section].try_emplace(field, reference);
    return true;
  }

  // An entry's relocation would name a place that is as far beyond its case as the entry is beyond the table's start.
  void take_entry(const AddressMap& map, const TableEntry& entry) {
    const auto [index, field] = place_in(map, entry.distance.field);
    const SectionPlace base = place_in(map, entry.distance.origin.address);
    const Reference reference{.offset = field,
                              .type = Type::rel64,
                              .form = Reference::Form::difference,
                              .place = place_in(map, entry.distance.target),
                              .base = base.offset,
                              .base_section = base.section,
                              .base_is_pc = entry.distance.origin.is_pc,
                              .width = std::uint8_t(entry.width)};
    if (Reference* relocation = relocation_at(object_.sections[index], field)) {
      *relocation = reference;
    } else {
      found_[&object_.sections[index]].try_emplace(field, reference);
    }
  }

  bool aim(Reference& reference, std::uint64_t address) const {
    const auto slot = got_.find(address);
    if (slot == got_.end()) {
      reference.place = place_of(address);
      return is_real_section(reference.place.section);
    }
    reference.type = reference.type == Type::rel64      ? Type::gotpcrel
                     : reference.type == Type::rel32_lo ? Type::gotpcrel32_lo
                                                        : Type::gotpcrel32_hi;
    reference.symbol = slot->second.symbol;
    reference.place = slot->second.place;
    return slot->second.addend == 0;
  }

  // A field that a symbol or another field cuts into can't be one expression.
  static void settle_forms(RecoveredSection& section) {
    std::uint64_t end = 0;
    for (Reference& reference : section.references) {
      const Span* span = span_at(section, reference.offset);
      if (span == nullptr || reference.offset < end || reference.offset + reference.size() > span->end) {
        if (reference.form != Reference::Form::specifier && reference.form != Reference::Form::directive) {
          reference.offset = no_offset;
          continue;
        }
        if (reference.base != no_offset)
          reference.addend = std::int64_t(reference.addend + (reference.offset - reference.base));
        reference.base = no_offset;
        reference.form = Reference::Form::directive;
      }
      end = std::max(end, reference.offset + reference.size());
    }
    std::erase_if(section.references, [](const Reference& each) { return each.offset == no_offset; });
  }

  void pin_addend(const RecoveredSection& section, const Reference& reference, const RecoveredSymbol& symbol) {
    const std::uint64_t target = symbol.value + reference.addend;
    if (object_.style != Style::source || target > object_.sections[symbol.section].header.size) return;
    const SectionPlace start{symbol.section, symbol.value};
    std::string place = describe_place(object_, section, reference.offset);
    std::erase(place, '"');
    object_.pins.push_back(
        {next_pin_group(object_),
         start,
         start,
         false,
         {symbol.section, target},
         reference.addend,
         reference.addend,
         format("the relocation that was at {} counts from a function that can be overridden", place)});
  }

  // A relocation's addend is a distance within a section, which an edit would change.
  void make_place(const RecoveredSection& section, Reference& reference) {
    const RecoveredSymbol& symbol = object_.symbols[reference.symbol];
    if (symbol.section >= object_.sections.size()) return;
    const RecoveredSection& home = object_.sections[symbol.section];
    const bool moves = reference.form == Reference::Form::specifier && !goes_through_got(reference.type);
    if (!symbol.spelling.empty()) {
      const bool is_entry =
          symbol.kernel != no_kernel && reference.type == Type::rel64 && reference.addend == descriptor_entry_offset;
      if (!moves || !home.is_code() || reference.addend == 0 || is_entry) return;
      if (can_be_overridden(symbol)) return pin_addend(section, reference, symbol);
    }
    const std::uint64_t whole = symbol.value + reference.addend;
    const Span* span = span_at(section, reference.offset);
    const bool in_descriptor = span != nullptr && span->owner != no_symbol &&
                               object_.symbols[span->owner].kernel != no_kernel && !section.is_code();
    const auto wanted = std::int64_t(!moves ? symbol.value : in_descriptor ? whole - descriptor_entry_offset : whole);
    reference.place = {symbol.section, std::min<std::uint64_t>(std::max<std::int64_t>(wanted, 0), home.header.size)};
    reference.addend = std::int64_t(whole - reference.place.offset);
    reference.symbol = no_symbol;
  }

  [[nodiscard]] bool may_name(const RecoveredSymbol& symbol, const Reference& reference) const {
    if (reference.form == Reference::Form::difference || reference.form == Reference::Form::negated ||
        reference.type == Type::rel16) {
      return is_local_label(symbol) || (object_.style != Style::source && !symbol.spelling.empty());
    }
    return !symbol.spelling.empty() && (object_.style != Style::source || !can_be_overridden(symbol));
  }

  bool name_by_symbol(Reference& reference) const {
    const RecoveredSection& home = object_.sections[reference.place.section];
    const std::uint64_t offset = reference.place.offset;
    const Span* span = span_at(home, offset);
    if (span != nullptr && span->owner != no_symbol && may_name(object_.symbols[span->owner], reference)) {
      const std::uint64_t start = object_.symbols[span->owner].value;
      if (start == offset ||
          (!home.is_code() && reference.form == Reference::Form::specifier && !goes_through_got(reference.type))) {
        reference.symbol = span->owner;
        reference.addend = std::int64_t(reference.addend + (offset - start));
        return true;
      }
    }
    return false;
  }

  void label(SectionPlace place, bool is_pc = false) {
    if (is_real_section(place.section))
      (is_pc ? labels_[place.section].bases : labels_[place.section].places).push_back(place.offset);
  }

  void mark_pins() {
    for (std::uint32_t i = 0; i < object_.pins.size(); ++i) {
      const Pin& pin = object_.pins[i];
      label(pin.from, pin.from_pc);
      label(pin.to);
      labels_[pin.at.section].pins.push_back({pin.at.offset, Mark::Kind::pin, i});
    }
  }

  void name_target(const RecoveredSection& section, Reference& reference) {
    if (reference.base != no_offset)
      label({reference.base_section == undefined_section ? index_of(section) : reference.base_section, reference.base},
            reference.base_is_pc);
    if (reference.symbol != no_symbol) make_place(section, reference);
    if (reference.symbol != no_symbol || !is_real_section(reference.place.section) || name_by_symbol(reference)) return;
    labels_[reference.place.section].places.push_back(reference.place.offset);
  }

  static void cut_spans(RecoveredSection& section, std::span<const std::uint64_t> cuts) {
    std::vector<Span> spans;
    for (Span span : section.spans) {
      for (; !cuts.empty() && cuts[0] < span.end; cuts = cuts.subspan(1)) {
        const Reference* next = first_from(section.references, cuts[0] - 7);
        const auto straddles = [&](const Reference& each) { return each.offset + each.size() > cuts[0]; };
        if (std::any_of(next, first_from(section.references, cuts[0]), straddles)) continue;
        spans.push_back(span);
        spans.back().end = span.begin = cuts[0];
      }
      spans.push_back(span);
    }
    section.spans = std::move(spans);
  }

  void add_labels(RecoveredSection& section) {
    Labels& labels = labels_[index_of(section)];
    cut_spans(section, labels.cuts);
    std::vector<Mark> added = std::move(labels.pins);
    for (const Mark::Kind kind : {Mark::Kind::label, Mark::Kind::pc_label}) {
      if (kind == Mark::Kind::pc_label && object_.style != Style::source) break;
      std::vector<std::uint64_t>& offsets = kind == Mark::Kind::label ? labels.places : labels.bases;
      std::sort(offsets.begin(), offsets.end());
      offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
      for (const std::uint64_t offset : offsets) {
        if (kind == Mark::Kind::pc_label || find_label(object_, section, offset) == nullptr)
          added.push_back({offset, kind});
      }
    }
    section.marks.insert(section.marks.end(), added.begin(), added.end());
    sort_marks(section);
    number_labels(section);
  }

  void number_labels(RecoveredSection& section) {
    std::uint32_t number = 0;
    for (Mark& mark : section.marks) {
      if (mark.kind == Mark::Kind::pc_label) {
        mark.index = pc_labels_++;
      } else if (mark.kind == Mark::Kind::label) {
        mark.index = section.is_code() ? number++ : data_labels_++;
        if (mark.index == 0 && section.is_code()) ++functions_;
        mark.function = functions_ - 1;
      } else if (mark.kind == Mark::Kind::symbol && object_.symbols[mark.index].type != STT_NOTYPE) {
        number = 0;
      }
    }
  }

  struct Labels {
    std::vector<std::uint64_t> places, bases, cuts;
    std::vector<Mark> pins;
  };

  RecoveredObject& object_;
  std::vector<Labels> labels_;
  std::map<const RecoveredSection*, std::map<std::uint64_t, Reference>>
      found_;                               // by field, where there is no relocation
  std::map<std::uint64_t, Reference> got_;  // by the slot's address
  std::uint32_t functions_ = 0, pc_labels_ = 0, data_labels_ = 0;
  Losses stray_entries_, dropped_;
};

}  // namespace

std::vector<Findings> find_references(RecoveredObject& object, Pipeline& pipeline, const Warn& warn) {
  return Finder(object).find(pipeline, warn);
}

}  // namespace wavesmith::core
