// This is a linker's garbage collection. Each section is cut into *atoms*: functions, objects, and data without a name.
// An atom is kept if a kept one refers to it, branches or runs into it, or is pinned to it.
#include "disassembler/recover/alone.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "base/format.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "object/metadata/tree.hpp"

namespace wavesmith::core {
namespace {

struct Atom {
  std::span<const Span> spans;
  bool kept = false;

  [[nodiscard]] std::uint64_t begin() const { return spans.front().begin; }
  [[nodiscard]] std::uint64_t end() const { return spans.back().end; }
};

std::vector<Atom> atoms_of(const RecoveredObject& object, const RecoveredSection& section) {
  std::vector<Atom> atoms;
  if (section.is_code()) {
    for (const std::span<const Span> spans : split_functions(object, section)) atoms.push_back({spans});
    return atoms;
  }
  for (const Span& span : section.spans) {
    if (atoms.empty() || atoms.back().spans.back().owner != span.owner) {
      atoms.push_back({{&span, 1}});
    } else {
      atoms.back().spans = {atoms.back().spans.data(), &span + 1};
    }
  }
  return atoms;
}

class Collector {
 public:
  Collector(RecoveredObject& object, std::span<const Findings> findings)
      : object_(object), findings_(findings), named_(object.symbols.size()) {
    for (const RecoveredSection& section : object.sections) atoms_.push_back(atoms_of(object, section));
  }

  void mark(std::span<const std::string> kernels) {
    for (const RecoveredKernel& kernel : object_.kernels) {
      if (std::ranges::find(kernels, kernel.name) != kernels.end()) keep_kernel(kernel);
    }
    for (SectionIndex i = 0; i < atoms_.size(); ++i) {
      const ElfSection& header = object_.sections[i].header;
      if (header.type != SHT_NOTE && header.name != ".comment") continue;
      for (const Atom& atom : atoms_[i]) keep({i, atom.begin()});
    }
    while (!work_.empty()) {
      const auto [section, atom] = work_.back();
      work_.pop_back();
      visit(section, *atom);
    }
  }

  void sweep() {
    for (SymbolIndex i = 0; i < object_.symbols.size(); ++i) {
      RecoveredSymbol& symbol = object_.symbols[i];
      if (!(is_real_section(symbol.section) ? is_kept({symbol.section, symbol.value}) : named_[i]))
        symbol.spelling.clear();
    }
    for (RecoveredKernel& kernel : object_.kernels) kernel.kept = is_kept({kernel.section, kernel.entry_offset});
    for (SectionIndex i = 0; i < atoms_.size(); ++i) sweep_section(i);
  }

 private:
  // The section's end belongs to its last atom.
  Atom* atom_at(SectionPlace place) {
    if (place.section >= atoms_.size() || atoms_[place.section].empty()) return nullptr;
    std::vector<Atom>& atoms = atoms_[place.section];
    return &*std::partition_point(atoms.begin(), atoms.end() - 1,
                                  [&](const Atom& each) { return each.end() <= place.offset; });
  }

  bool is_kept(SectionPlace place) {
    const Atom* atom = atom_at(place);
    return atom != nullptr && atom->kept;
  }

  void keep(SectionPlace place) {
    Atom* atom = atom_at(place);
    if (atom != nullptr && !std::exchange(atom->kept, true)) work_.emplace_back(place.section, atom);
  }

  void keep_between(SectionIndex section, std::uint64_t first, std::uint64_t last) {
    for (const Atom* atom = atom_at({section, first}); atom != nullptr && atom <= atom_at({section, last}); ++atom)
      keep({section, atom->begin()});
  }

  void keep_kernel(const RecoveredKernel& kernel) {
    keep({kernel.section, kernel.entry_offset});
    if (kernel.descriptor_symbol == no_symbol) return;
    const RecoveredSymbol& descriptor = object_.symbols[kernel.descriptor_symbol];
    keep({descriptor.section, descriptor.value});
  }

  // A compiler folds the -1 of `table[i - 1]` into the address, which then lies at the end of whatever comes before.
  void keep_target(SectionPlace place) {
    keep(place);
    const Atom* atom = atom_at(place);
    if (atom == nullptr || object_.sections[place.section].is_code() || place.offset == atom->begin()) return;
    if (const Atom* next = atom_at({place.section, atom->end()}); next->spans[0].kind != Span::Kind::descriptor)
      keep({place.section, next->begin()});
  }

  [[nodiscard]] bool runs_on(const RecoveredSection& section, const Atom& atom) const {
    const Span& last = atom.spans.back();
    if (last.kind != Span::Kind::code || last.end == section.header.size) return false;
    const Span& next = *(&last + 1);
    if (next.owner != no_symbol && object_.symbols[next.owner].kernel != no_kernel) return false;
    const std::vector<std::uint64_t> starts = instruction_starts(section, last, object_.target);
    Instruction instruction;
    if (starts.empty() || !decode(section.header.data.subspan(starts.back()), object_.target, instruction)) return true;
    const auto is = [&](Trait trait) { return has_trait(instruction.form, trait); };
    return !is(Trait::no_fall_through) && !is(Trait::ends_program) && !is(Trait::padding);
  }

  void visit_references(SectionIndex index, const Atom& atom) {
    const std::vector<Reference>& references = object_.sections[index].references;
    for (const Reference& each : std::span(first_from(references, atom.begin()), first_from(references, atom.end()))) {
      if (each.base != no_offset) keep({each.base_section == undefined_section ? index : each.base_section, each.base});
      if (each.symbol == no_symbol) {
        keep_target(each.place);
        continue;
      }
      const RecoveredSymbol& symbol = object_.symbols[each.symbol];
      named_[each.symbol] = true;
      keep({symbol.section, symbol.value});
      if (object_.linked)
        keep_target(
            {symbol.section, symbol.value + std::max<std::int64_t>(each.addend, 0) * (symbol.kernel == no_kernel)});
    }
  }

  void visit(SectionIndex index, const Atom& atom) {
    const RecoveredSection& section = object_.sections[index];
    visit_references(index, atom);
    const std::vector<Branch>& branches = findings_[index].far_branches;
    for (auto each = std::ranges::lower_bound(branches, atom.begin(), {}, &Branch::from);
         each != branches.end() && each->from < atom.end(); ++each) {
      if (each->to <= section.header.size) keep({index, each->to});
    }
    if (runs_on(section, atom)) keep({index, atom.end()});
    for (const Mark& mark : std::span(first_from(section.marks, atom.begin()), first_from(section.marks, atom.end()))) {
      if (mark.kind == Mark::Kind::symbol) {
        const RecoveredSymbol& symbol = object_.symbols[mark.index];
        if (symbol.kernel != no_kernel) keep_kernel(object_.kernels[symbol.kernel]);
        if (symbol.size != 0) keep_between(index, symbol.value, symbol.value + symbol.size - 1);
      } else if (mark.kind == Mark::Kind::pin && is_real_section(object_.pins[mark.index].to.section)) {
        const Pin& pin = object_.pins[mark.index];
        if (pin.from.section != pin.to.section)
          throw_error("this kernel can't stand alone, since its sections would move, and {}", pin.why);
        keep_between(pin.to.section, std::min(pin.from.offset, pin.to.offset),
                     std::max(pin.from.offset, pin.to.offset));
      }
    }
  }

  void sweep_section(SectionIndex index) {
    RecoveredSection& section = object_.sections[index];
    std::erase_if(section.references, [&](const Reference& each) { return !is_kept({index, each.offset}); });
    std::erase_if(section.marks,
                  [&](const Mark& mark) { return !is_kept({index, mark.offset - (mark.ends() ? 1 : 0)}); });
    std::vector<Span> spans;
    for (const Atom& atom : atoms_[index]) {
      const bool is_last = &atom == &atoms_[index].back();
      const auto is_filler = [](const Span& span) { return span.kind == Span::Kind::padding; };
      const auto padding = std::find_if_not(atom.spans.rbegin(), atom.spans.rend(), is_filler).base();
      if (atom.kept) {
        const int power =
            std::countr_zero(atom.begin() | std::max<std::uint64_t>(section.header.alignment, 1) | kernel_alignment);
        if (!spans.empty() && spans.back().end != atom.begin() && power != 0)
          section.marks.push_back({atom.begin(), Mark::Kind::alignment, std::uint32_t(power)});
        spans.insert(spans.end(), atom.spans.begin(), atom.spans.end());
      } else if (is_last && !spans.empty()) {
        spans.insert(spans.end(), padding, atom.spans.end());  // the hardware fetches beyond the last instruction
      }
    }
    sort_marks(section);
    section.kept = section.kept && !spans.empty();
    section.spans = std::move(spans);
  }

  RecoveredObject& object_;
  std::span<const Findings> findings_;
  std::vector<std::vector<Atom>> atoms_;  // by section
  std::vector<bool> named_;               // by symbol
  std::vector<std::pair<SectionIndex, const Atom*>> work_;
};

std::string metadata_of_kept(const RecoveredObject& object, Bytes note) {
  std::set<std::string> symbols;
  for (const RecoveredKernel& kernel : object.kernels) {
    if (kernel.kept) symbols.insert(format("{}.kd", kernel.name));
  }
  MetadataTree tree = parse_msgpack(note, object.input->metadata_limits);
  const std::size_t list =
      tree.find(tree.root, "amdhsa.kernels") - tree.data.data();  // the assembler has checked the keys
  std::vector<Datum> kept;
  for (const Datum& kernel : tree.children(tree.data[list])) {
    if (symbols.contains(std::string(tree.text(*tree.find(kernel, ".symbol"))))) kept.push_back(kernel);
  }
  const Datum shorter = tree.add_container(Datum::Kind::sequence, kept);
  tree.data[list] = shorter;
  return print_yaml(tree, MetadataKind::hsa);
}

}  // namespace

void keep_only(RecoveredObject& object, std::span<const std::string> kernels, std::span<const Findings> findings,
               std::span<const ElfNote> notes) {
  Collector collector(object, findings);
  collector.mark(kernels);
  collector.sweep();
  if (std::ranges::all_of(object.kernels, &RecoveredKernel::kept)) return;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    if (!is_metadata(notes[i])) continue;
    if (object.target.os != Os::amdhsa || notes[i].type != note_amdgpu_metadata)
      throw_error("this kernel can't stand alone, since only the metadata of code object v3 and later can be divided");
    if (object.metadata[i].empty()) throw_error("this kernel can't stand alone, since no YAML gives back the metadata");
    object.metadata[i] = format(".amdgpu_metadata\n{}.end_amdgpu_metadata\n", metadata_of_kept(object, notes[i].data));
  }
}

}  // namespace wavesmith::core
