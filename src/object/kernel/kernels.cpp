#include "object/kernel/kernels.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernel_code.hpp"
#include "object/kernel/pal_stages.hpp"

namespace wavesmith::core {
namespace {

using Place = std::pair<SectionIndex, std::uint64_t>;

Place place_of(const Symbol& symbol) { return {symbol.section, symbol.value}; }

// In a relocatable object, the distance from a descriptor to its code is still a relocation.
class EntryRelocations {
 public:
  EntryRelocations(const ElfFile& file, std::span<const Symbol> symbols) : file_(file), symbols_(symbols) {
    for (const ElfSection& table : file.sections()) {
      if (!file.is_linked() && holds_relocations(table)) unread_[table.info] = &table;
    }
  }

  std::optional<Place> entry_of(const Symbol& descriptor) {
    if (const auto table = unread_.extract(descriptor.section)) {
      for (const Relocation& relocation : file_.relocations(*table.mapped())) {
        if (relocation.type != RelocationType::rel64 || relocation.symbol >= symbols_.size()) continue;
        const Symbol& code = symbols_[relocation.symbol];
        entries_[{descriptor.section, relocation.offset - descriptor_entry_offset}] = {
            code.section, code.value + relocation.addend - descriptor_entry_offset};
      }
    }
    const auto found = entries_.find(place_of(descriptor));
    return found == entries_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  const ElfFile& file_;
  std::span<const Symbol> symbols_;
  std::map<SectionIndex, const ElfSection*> unread_;
  std::map<Place, Place> entries_;
};

Place entry_of(const ElfFile& file, const Symbol& symbol, Bytes descriptor, EntryRelocations& relocations) {
  const std::uint64_t address = symbol.value + descriptor_entry(descriptor);
  if (!file.is_linked()) return relocations.entry_of(symbol).value_or(Place(symbol.section, address));
  const ElfSection* home = file.section_at(address);
  return {home == nullptr ? undefined_section : SectionIndex(home - file.sections().data()), address};
}

// `functions` are in order of place, and of those at one place the largest is first.
std::uint64_t size_of(const ElfFile& file, const KernelSymbol& kernel, std::span<const Symbol* const> functions) {
  if (kernel.section >= file.sections().size()) return 0;
  const ElfSection& home = file.sections()[kernel.section];
  const std::uint64_t start = kernel.entry - (kernel.kind == KernelSymbol::Kind::kernel_code ? kernel_code_size : 0);
  const auto from = [&](std::uint64_t value) {
    const auto found = std::partition_point(functions.begin(), functions.end(), [&](const Symbol* symbol) {
      return place_of(*symbol) < Place(kernel.section, value);
    });
    return found != functions.end() && (*found)->section == kernel.section ? *found : nullptr;
  };
  std::uint64_t end = (file.is_linked() ? home.address : 0) + home.size;
  if (const Symbol* own = from(start); own != nullptr && own->value == start && own->size != 0) {
    end = std::min(end, start + own->size);
  } else if (const Symbol* next = from(kernel.entry + 1)) {
    end = std::min(end, next->value);
  }
  return end - std::min(end, kernel.entry);
}

}  // namespace

std::vector<KernelSymbol> find_kernels(const ElfFile& file, std::span<const Symbol> symbols) {
  using enum KernelSymbol::Kind;
  std::vector<KernelSymbol> kernels;
  std::vector<const Symbol*> functions;
  EntryRelocations relocations(file, symbols);
  const bool is_pal = file.identity().osabi == osabi_amdpal;
  const EntryPoints entry_points = is_pal ? pal_entry_points(file) : EntryPoints();
  for (const Symbol& symbol : symbols) {
    if (symbol.section >= file.sections().size()) continue;
    const bool in_code = (file.sections()[symbol.section].flags & SHF_EXECINSTR) != 0;
    if (symbol.type == STT_OBJECT && symbol.name.ends_with(".kd")) {
      const Bytes bytes = file.contents(symbol, descriptor_size);
      const auto [section, entry] = entry_of(file, symbol, bytes, relocations);
      kernels.push_back({symbol.name.substr(0, symbol.name.size() - 3), descriptor, bytes, section, entry});
    } else if (symbol.type == symbol_type_hsa_kernel) {
      kernels.push_back({symbol.name, kernel_code, file.contents(symbol, kernel_code_size), symbol.section,
                         symbol.value + kernel_code_size});
    } else if (is_pal && symbol.type == STT_FUNC &&
               (symbol.binding != STB_LOCAL || entry_points.contains(symbol.name))) {
      kernels.push_back({symbol.name, function, {}, symbol.section, symbol.value});
    }
    if (in_code && (symbol.type != STT_NOTYPE || symbol.binding != STB_LOCAL)) functions.push_back(&symbol);
  }
  std::sort(functions.begin(), functions.end(), [](const Symbol* a, const Symbol* b) {
    return std::tie(a->section, a->value, b->size) < std::tie(b->section, b->value, a->size);
  });
  for (KernelSymbol& kernel : kernels) kernel.size = size_of(file, kernel, functions);
  if (is_pal) find_pal_wave_sizes(file, kernels);
  std::sort(kernels.begin(), kernels.end(), [](const KernelSymbol& a, const KernelSymbol& b) {
    return std::tie(a.section, a.entry, a.name) < std::tie(b.section, b.entry, b.name);
  });
  return kernels;
}

bool is_metadata(const ElfNote& note) {
  if (note.name == "AMDGPU") return note.type == note_amdgpu_metadata;
  return note.name == "AMD" && (note.type == note_hsa_metadata || note.type == note_pal_metadata);
}

std::vector<KernelMetadata> read_metadata_notes(const ElfFile& file, bool with_arguments) {
  std::vector<KernelMetadata> kernels;
  for (const ElfNote& note : file.notes()) {
    if (!is_metadata(note) || note.type == note_pal_metadata) continue;
    auto more = note.type == note_hsa_metadata ? read_v2_kernel_metadata(note.data, with_arguments)
                                               : read_kernel_metadata(note.data, with_arguments);
    kernels.insert(kernels.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
  }
  return kernels;
}

std::string_view code_name(const KernelMetadata& metadata) {
  const std::string_view symbol = metadata.symbol;
  if (symbol.ends_with(".kd") || symbol.ends_with("@kd")) return symbol.substr(0, symbol.size() - 3);
  return symbol.empty() ? metadata.name : symbol;
}

}  // namespace wavesmith::core
