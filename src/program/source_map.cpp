#include "program/source_map.hpp"

#include <algorithm>

#include "object/kernel/descriptor.hpp"

namespace wavesmith::core {
namespace {

std::pair<SectionId, std::uint64_t> order_of(const Place& place) { return {place.section, place.offset}; }

}  // namespace

void SourceMap::instruction(Assembler& as, const Instruction& /*instruction*/, Place place, Position position) {
  lines_.push_back({place, position, as.target.wave32});
}

void SourceMap::kernel(std::string_view name, const KernelSettings& settings, Position position) {
  kernels_[std::string(name)] = {unsigned(settings[KernelField::next_free_vgpr]),
                                 unsigned(settings[KernelField::next_free_sgpr]), position};
}

void SourceMap::finished(Assembler& as) {
  as_ = &as;
  for (Line& line : lines_) line.place = {whole_section(as, line.place.section), laid_out, offset_of(as, line.place)};
  const auto order = [](const Line& line) { return order_of(line.place); };
  if (!std::ranges::is_sorted(lines_, {}, order)) std::ranges::sort(lines_, {}, order);
}

void SourceMap::attach(const ElfFile& file, Program& program) {
  // The writer adds sections of its own, but keeps those with code in order.
  SectionId id = 0;
  for (const ElfSection& section : file.sections()) {
    const bool has_code = (section.flags & SHF_EXECINSTR) != 0;
    const auto is_next = [&] {
      return as_->sections[id].parent == 0 && (as_->sections[id].flags & SHF_EXECINSTR) != 0;
    };
    while (has_code && ++id < as_->sections.size() && !is_next()) continue;
    section_ids_.push_back(has_code ? id : 0);
  }
  for (Function& function : program.functions) {
    if (const auto found = kernels_.find(function.name); found != kernels_.end()) {
      function.declared_vgprs = found->second.vgprs;
      function.declared_sgprs = found->second.sgprs;
    }
    const Line* first = line_at(function.entry);
    if (first == nullptr || !first->wave32 || first->place.offset != function.entry.offset) continue;
    function.assembled_wave32 = first->wave32;
    if (!function.allocation && !function.has_stage) function.target.wave32 = *first->wave32;
  }
}

const SourceMap::Line* SourceMap::line_at(Site site) const {
  return site.section < section_ids_.size() ? line_at(section_ids_[site.section], site.offset) : nullptr;
}

const SourceMap::Line* SourceMap::line_at(SectionId section, std::uint64_t offset) const {
  const auto after = std::ranges::upper_bound(lines_, order_of({section, laid_out, offset}), {},
                                              [](const Line& line) { return order_of(line.place); });
  return after == lines_.begin() || std::prev(after)->place.section != section ? nullptr : &*std::prev(after);
}

Position SourceMap::position_of(Site site) const {
  const Line* line = line_at(site);
  return line == nullptr ? Position{} : line->position;
}

Position SourceMap::position_after(std::string_view label, std::uint32_t distance) const {
  const SourceSymbol& symbol = as_->symbols[find_symbol(*as_, label)];
  if (symbol.kind != SourceSymbol::Kind::label) return {};
  const std::uint64_t offset = symbol.value + std::int32_t(distance);
  const Line* line = line_at(symbol.section, offset);
  return line != nullptr && line->place.offset == offset ? line->position : Position{};
}

Position SourceMap::first_reference(std::string_view symbol) const {
  if (!references_) {
    references_.emplace();
    for (const Fixup& fixup : as_->fixups) {
      if (fixup.kind == Fixup::Kind::branch || (as_->sections[fixup.place.section].flags & SHF_ALLOC) == 0) continue;
      if (const auto value = evaluate(*as_, fixup.node))
        references_->emplace(as_->symbols[value->alias != 0 ? value->alias : value->plus].name, fixup.position);
    }
  }
  const auto found = references_->find(symbol);
  return found != references_->end() ? found->second : Position{};
}

std::optional<Position> SourceMap::descriptor_position(std::string_view kernel) const {
  const auto found = kernels_.find(kernel);
  return found != kernels_.end() ? std::optional(found->second.position) : std::nullopt;
}

std::uint32_t SourceMap::main_line(Site site) const {
  Position position = position_of(site);
  while (position.call != 0) position = as_->calls[position.call].site;
  return position.at == nullptr ? 0 : line_of(*as_, position).line;
}

}  // namespace wavesmith::core
