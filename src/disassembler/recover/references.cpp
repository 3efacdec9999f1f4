#include "disassembler/recover/references.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

#include "base/format.hpp"
#include "disassembler/recover/scan.hpp"
#include "object/elf/symbol_tables.hpp"
#include "object/kernel/descriptor.hpp"

namespace wavesmith::core {
namespace {

using Form = Reference::Form;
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

void sort_references(Part& part) {
  std::stable_sort(part.references.begin(), part.references.end(),
                   [](const Reference& a, const Reference& b) { return a.offset < b.offset; });
}

const Span* span_at(const Part& part, std::uint64_t offset) {
  const auto span =
      std::partition_point(part.spans.begin(), part.spans.end(), [&](const Span& each) { return each.end <= offset; });
  return span == part.spans.end() ? nullptr : &*span;
}

class Finder {
 public:
  explicit Finder(Program& program) : program_(program), labels_(program.parts.size()) {}

  void find(Pipeline& pipeline, const Warn& warn) {
    if (program_.subject) read_relocations(program_.subject->elf);
    for (Part& part : program_.parts) sort_references(part);
    scan(pipeline);
    for (const auto& [part, findings] : scans_) take_findings(*part, findings);
    for (Part& part : program_.parts) {
      for (const auto& [offset, reference] : found_[&part]) part.references.push_back(reference);
      sort_references(part);
      settle_forms(part);
      for (Reference& reference : part.references) name_target(part, reference);
    }
    for (Part& part : program_.parts) add_labels(part);
    stray_branches_.report(warn, "a branch out of its section stays a number, so an edit can break it");
    stray_pcs_.report(
        warn, "an address that comes from the program counter could not be made symbolic, so an edit can break it");
    dropped_.report(warn, "a relocation is left out, because a source can't express it");
    fixed_addends_.report(
        warn, "a reference into a function that can be overridden keeps its offset, so an edit can break it");
  }

 private:
  [[nodiscard]] SectionIndex index_of(const Part& part) const { return SectionIndex(&part - program_.parts.data()); }

  void lose(Losses& losses, const Part& part, std::uint64_t offset) {
    losses.add([&] { return "at " + describe_place(program_, part, offset); });
  }

  // An address may be that of a section's end.
  [[nodiscard]] SectionPlace place_of(std::uint64_t address) const {
    const ElfFile& file = program_.subject->elf;
    const ElfSection* home = file.section_at(address);
    if (home == nullptr) home = file.section_at(address - 1);
    if (home == nullptr) return {};
    const auto index = SectionIndex(home - file.sections().data());
    return program_.parts[index].kept ? SectionPlace{index, address - home->address} : SectionPlace{};
  }

  using Globals = std::map<std::string_view, SymbolIndex>;

  [[nodiscard]] Globals find_globals() const {
    Globals globals;
    for (const ProgramSymbol& symbol : program_.symbols) {
      if (symbol.binding != STB_LOCAL && !symbol.spelling.empty())
        globals.emplace(symbol.name, &symbol - program_.symbols.data());
    }
    return globals;
  }

  void read_relocations(const ElfFile& file) {
    SymbolTables symbol_tables(file);
    std::optional<Globals> globals;  // only dynamic relocations need them
    for (const ElfSection& table : file.sections()) {
      if (!holds_relocations(table)) continue;
      if (!program_.linked) {
        if (table.info < program_.parts.size() && program_.parts[table.info].kept) read_static(file, table);
      } else if ((table.flags & SHF_ALLOC) != 0) {
        if (!globals) globals = find_globals();
        read_dynamic(file, table, symbol_tables, *globals);
      }
    }
    if (!program_.linked) return;
    for (const ProgramKernel& kernel : program_.kernels) add_entry(kernel);
    for (Part& part : program_.parts) {
      if (part.kept && part.section.name == ".eh_frame") add_frames(part);
    }
  }

  void read_static(const ElfFile& file, const ElfSection& table) {
    Part& part = program_.parts[table.info];
    for (const Relocation& each : file.relocations(table)) {
      const ProgramSymbol* symbol =
          each.symbol < program_.symbols.size() && each.symbol != 0 ? &program_.symbols[each.symbol] : nullptr;
      const bool placed =
          symbol != nullptr && symbol->section < program_.parts.size() && program_.parts[symbol->section].kept;
      const std::uint64_t size = relocation_size(each.type);
      if (relocation_name(each.type).empty() || each.offset > part.section.data.size() ||
          size > part.section.data.size() - each.offset || (symbol != nullptr && symbol->spelling.empty() && !placed)) {
        lose(dropped_, part, each.offset);
        continue;
      }
      const Bytes field = part.section.data.subspan(each.offset, size);
      const bool blank =
          !has_addends(table) || std::all_of(field.begin(), field.end(), [](std::uint8_t byte) { return byte == 0; });
      const bool usual =
          each.type == Type::rel16 ? placed && part.is_code() : blank && size != 0 && each.type != Type::relative64;
      part.references.push_back({each.offset,
                                 each.type,
                                 usual && symbol != nullptr ? Form::specifier : Form::directive,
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
      Part& part = program_.parts[home - file.sections().data()];
      Reference reference{each.offset - home->address, Type::abs64};
      if (each.type == Type::relative64) {
        reference.place = place_of(each.addend);
      } else if (const auto global = each.symbol != 0 ? globals.find(symbols[each.symbol].name) : globals.end();
                 global != globals.end()) {
        reference = {reference.offset, each.type, Form::specifier, global->second, {}, each.addend};
      }
      const bool known = reference.symbol != no_symbol || is_real_section(reference.place.section);
      if (!known || reference.type != Type::abs64 || reference.offset + 8 > home->data.size()) {
        lose(dropped_, part, reference.offset);
      } else if (part.kept) {
        part.references.push_back(reference);
      } else {
        got_[each.offset] = reference;
      }
    }
  }

  void add_entry(const ProgramKernel& kernel) {
    if (kernel.descriptor_symbol == no_symbol) return;
    const ProgramSymbol& descriptor = program_.symbols[kernel.descriptor_symbol];
    Part& part = program_.parts[descriptor.section];
    const std::uint64_t field = descriptor.value + descriptor_entry_offset;
    const SectionPlace entry = place_of(kernel.entry);
    if (!is_real_section(entry.section)) return lose(stray_pcs_, part, field);
    found_[&part].try_emplace(
        field, Reference{field, Type::rel64, Form::specifier, no_symbol, entry, descriptor_entry_offset});
  }

  // A record is a length, an ID that is 0 in a CIE, and in an FDE the distance to its function.
  void add_frames(Part& part) {
    const Bytes data = part.section.data;
    for (std::uint64_t at = 0; at + 12 <= data.size(); at += 4ULL + load<std::uint32_t>(&data[at])) {
      const SectionPlace function = place_of(part.section.address + at + 8 + load<std::int32_t>(&data[at + 8]));
      if (load<std::uint32_t>(&data[at + 4]) == 0 || !is_real_section(function.section)) continue;
      part.references.push_back({at + 8, Type::rel32, Form::specifier, no_symbol, function});
    }
  }

  void scan(Pipeline& pipeline) {
    for (Part& part : program_.parts) {
      if (!part.is_code()) continue;
      for (std::span<const Span> rest = part.spans; !rest.empty();) {
        std::size_t count = 1;
        while (count < rest.size() && rest[count].begin < rest[0].begin + 4 * job_size) ++count;
        Findings& findings = scans_.emplace_back(&part, Findings{}).second;
        pipeline.add_task([&part, spans = rest.first(count), &findings, target = program_.target](Caches& caches) {
          for (const Span& span : spans) {
            if (span.kind == Span::Kind::code) scan_code(part, span, target, caches.sizes, findings);
          }
        });
        rest = rest.subspan(count);
      }
    }
    pipeline.finish_tasks();
  }

  void take_findings(Part& part, const Findings& findings) {
    Labels& labels = labels_[index_of(part)];
    labels.places.insert(labels.places.end(), findings.branch_targets.begin(), findings.branch_targets.end());
    labels.cuts.insert(labels.cuts.end(), findings.cuts.begin(), findings.cuts.end());
    for (const std::uint64_t offset : findings.stray_branches) lose(stray_branches_, part, offset);
    for (const std::uint64_t offset : findings.stray_pcs) lose(stray_pcs_, part, offset);
    for (const Distance& distance : findings.distances) {
      if (!take_distance(part, distance) && distance.bits != Type::rel32_hi) lose(stray_pcs_, part, distance.field);
    }
  }

  bool take_distance(Part& part, const Distance& distance) {
    const std::size_t index = first_from(part.references, distance.field) - part.references.data();
    if (index < part.references.size() && part.references[index].offset == distance.field) {
      Reference& relocation = part.references[index];
      const bool relative = is_relative(relocation.type) || goes_through_got(relocation.type);
      if (relative && relocation.form == Form::specifier && relocation.base == no_offset) {
        relocation.base = distance.base;
        relocation.addend = std::int64_t(relocation.addend - (distance.field - distance.base));
      }
      return true;
    }
    const std::uint64_t offset = distance.base + distance.value;
    Reference reference{distance.field,
                        distance.bits,
                        distance.negated ? Form::negated : Form::difference,
                        no_symbol,
                        {index_of(part), offset},
                        -distance.extra,
                        distance.base};
    if (program_.linked && !distance.negated && distance.extra == 0) {
      reference.form = Form::specifier;
      if (!aim(reference, part.section.address + offset)) return false;
    } else if (offset > part.section.size) {
      return false;
    }
    const Span* span = span_at(part, distance.field);
    if (span == nullptr || distance.field + reference.size() > span->end) return false;
    found_[&part].try_emplace(distance.field, reference);
    return true;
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
  static void settle_forms(Part& part) {
    std::uint64_t end = 0;
    for (Reference& reference : part.references) {
      const Span* span = span_at(part, reference.offset);
      if (span == nullptr || reference.offset < end || reference.offset + reference.size() > span->end) {
        if (reference.base != no_offset)
          reference.addend = std::int64_t(reference.addend + (reference.offset - reference.base));
        reference.base = no_offset;
        reference.form = Form::directive;
      }
      end = std::max(end, reference.offset + reference.size());
    }
  }

  // A relocation's addend is a distance within a section, which an edit would change.
  void make_place(const Part& part, Reference& reference) {
    const ProgramSymbol& symbol = program_.symbols[reference.symbol];
    if (symbol.section >= program_.parts.size()) return;
    const Part& home = program_.parts[symbol.section];
    const bool moves = reference.form == Form::specifier && !goes_through_got(reference.type);
    if (!symbol.spelling.empty()) {
      const bool is_entry =
          symbol.kernel != no_kernel && reference.type == Type::rel64 && reference.addend == descriptor_entry_offset;
      if (!moves || !home.is_code() || reference.addend == 0 || is_entry) return;
      if (can_be_overridden(symbol)) return lose(fixed_addends_, part, reference.offset);
    }
    const std::uint64_t whole = symbol.value + reference.addend;
    const Span* span = span_at(part, reference.offset);
    const bool in_descriptor = span != nullptr && span->owner != no_symbol &&
                               program_.symbols[span->owner].kernel != no_kernel && !part.is_code();
    const auto wanted = std::int64_t(!moves ? symbol.value : in_descriptor ? whole - descriptor_entry_offset : whole);
    reference.place = {symbol.section, std::min<std::uint64_t>(std::max<std::int64_t>(wanted, 0), home.section.size)};
    reference.addend = std::int64_t(whole - reference.place.offset);
    reference.symbol = no_symbol;
  }

  [[nodiscard]] bool may_name(const ProgramSymbol& symbol, const Reference& reference) const {
    if (reference.form == Form::difference || reference.form == Form::negated || reference.type == Type::rel16) {
      return is_local_label(symbol) || (program_.style != Style::source && !symbol.spelling.empty());
    }
    return !symbol.spelling.empty() && (program_.style != Style::source || !can_be_overridden(symbol));
  }

  bool name_by_symbol(Reference& reference) const {
    const Part& home = program_.parts[reference.place.section];
    const std::uint64_t offset = reference.place.offset;
    const Span* span = span_at(home, offset);
    if (span != nullptr && span->owner != no_symbol && may_name(program_.symbols[span->owner], reference)) {
      const std::uint64_t start = program_.symbols[span->owner].value;
      if (start == offset ||
          (!home.is_code() && reference.form == Form::specifier && !goes_through_got(reference.type))) {
        reference.symbol = span->owner;
        reference.addend = std::int64_t(reference.addend + (offset - start));
        return true;
      }
    }
    return false;
  }

  void name_target(const Part& part, Reference& reference) {
    if (reference.base != no_offset) labels_[index_of(part)].bases.push_back(reference.base);
    if (reference.symbol != no_symbol) make_place(part, reference);
    if (reference.symbol != no_symbol || !is_real_section(reference.place.section) || name_by_symbol(reference)) return;
    labels_[reference.place.section].places.push_back(reference.place.offset);
  }

  static void cut_spans(Part& part, std::span<const std::uint64_t> cuts) {
    std::vector<Span> spans;
    for (Span span : part.spans) {
      for (; !cuts.empty() && cuts[0] < span.end; cuts = cuts.subspan(1)) {
        const Reference* next = first_from(part.references, cuts[0] - 7);
        const auto straddles = [&](const Reference& each) { return each.offset + each.size() > cuts[0]; };
        if (std::any_of(next, first_from(part.references, cuts[0]), straddles)) continue;
        spans.push_back(span);
        spans.back().end = span.begin = cuts[0];
      }
      spans.push_back(span);
    }
    part.spans = std::move(spans);
  }

  void add_labels(Part& part) {
    Labels& labels = labels_[index_of(part)];
    cut_spans(part, labels.cuts);
    std::vector<Mark> added;
    for (const Mark::Kind kind : {Mark::Kind::label, Mark::Kind::pc_label}) {
      if (kind == Mark::Kind::pc_label && program_.style != Style::source) break;
      std::vector<std::uint64_t>& offsets = kind == Mark::Kind::label ? labels.places : labels.bases;
      std::sort(offsets.begin(), offsets.end());
      offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
      for (const std::uint64_t offset : offsets) {
        if (kind == Mark::Kind::pc_label || find_label(program_, part, offset) == nullptr)
          added.push_back({offset, kind});
      }
    }
    part.marks.insert(part.marks.end(), added.begin(), added.end());
    std::stable_sort(part.marks.begin(), part.marks.end(), [](const Mark& a, const Mark& b) {
      return std::tie(a.offset, a.kind) < std::tie(b.offset, b.kind);
    });
    number_labels(part);
  }

  void number_labels(Part& part) {
    std::uint32_t number = 0;
    for (Mark& mark : part.marks) {
      if (mark.kind == Mark::Kind::pc_label) {
        mark.index = pc_labels_++;
      } else if (mark.kind == Mark::Kind::label) {
        mark.index = part.is_code() ? number++ : data_labels_++;
        if (mark.index == 0 && part.is_code()) ++functions_;
        mark.function = functions_ - 1;
      } else if (mark.kind == Mark::Kind::symbol && program_.symbols[mark.index].type != STT_NOTYPE) {
        number = 0;
      }
    }
  }

  struct Labels {
    std::vector<std::uint64_t> places, bases, cuts;
  };

  Program& program_;
  std::vector<Labels> labels_;
  std::deque<std::pair<Part*, Findings>> scans_;
  std::map<const Part*, std::map<std::uint64_t, Reference>> found_;  // by field, where there is no relocation
  std::map<std::uint64_t, Reference> got_;                           // by the slot's address
  std::uint32_t functions_ = 0, pc_labels_ = 0, data_labels_ = 0;
  Losses stray_branches_, stray_pcs_, dropped_, fixed_addends_;
};

}  // namespace

void find_references(Program& program, Pipeline& pipeline, const Warn& warn) { Finder(program).find(pipeline, warn); }

}  // namespace wavesmith::core
