#include "api/cpp/examined.hpp"

#include <algorithm>

#include "api/cpp/binary.hpp"
#include "api/cpp/target.hpp"
#include "object/elf/writer.hpp"
#include "object/kernel/descriptor.hpp"

namespace wavesmith {
namespace {

using namespace core;

std::pair<SectionId, std::uint64_t> order_of(const Place& place) { return {place.section, place.offset}; }

void choose(Examined& subject, const std::string& name) {
  if (name.empty()) return;
  std::vector<KernelSymbol> candidates = subject.program.kernels;
  for (const Routine& routine : subject.program.routines) {
    if (routine.origin == Routine::Origin::function) candidates.push_back({routine.name});
  }
  std::vector<std::string_view>& chosen = subject.chosen.emplace();
  for (const KernelSymbol& match : match_kernels(candidates, name)) chosen.push_back(match.name);
  std::ranges::sort(chosen);
  if (!chosen.empty()) return;
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const KernelSymbol& candidate : candidates) names.emplace_back(candidate.name);
  throw_error("{} has no kernel '{}'{}{}", subject.name, name,
              names.empty() ? "" : "; it has:", list_candidates(names));
}

void visit_file(const ElfFile& file, const core::Target& target, const std::string& name, SourceMap* map,
                const CheckOptions& options, const Examiner& visit) {
  Examined subject{name, file, target, naming_errors(name, [&] { return read_routines(file, target); }), map};
  if (map != nullptr) map->attach(file, subject.program);
  choose(subject, options.kernel);
  visit(subject);
}

}  // namespace

void SourceMap::instruction(Assembler& as, const core::Instruction& /*instruction*/, Place place, Position position) {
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

void SourceMap::attach(const ElfFile& file, ObjectCode& program) {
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
  for (Routine& routine : program.routines) {
    if (const auto found = kernels_.find(routine.name); found != kernels_.end()) {
      routine.declared_vgprs = found->second.vgprs;
      routine.declared_sgprs = found->second.sgprs;
    }
    const Line* first = line_at(routine.entry);
    if (first == nullptr || first->place.offset != routine.entry.offset) continue;
    routine.assembled_wave32 = first->wave32;
    if (!routine.allocation && !routine.has_stage) routine.target.wave32 = first->wave32;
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

Position SourceMap::position_of(const Problem& problem) const {
  if (problem.about == Problem::About::symbol) return first_reference(problem.routine);
  if (problem.about == Problem::About::metadata && metadata_.at != nullptr) return metadata_;
  const Position in_code = position_of(problem.site);
  const auto found = kernels_.find(problem.routine);
  if (problem.about == Problem::About::instruction && in_code.at != nullptr) return in_code;
  return found != kernels_.end() ? found->second.position : in_code;
}

bool Examined::is_chosen(std::string_view routine) const {
  return !chosen || std::ranges::binary_search(*chosen, routine);
}

void visit_object(const CodeObject& object, const CheckOptions& options, const Examiner& visit) {
  const CodeObject::State& state = BinaryAccess::state(object);
  visit_file(state.elf, overridden(state.target, options.input.target), state.name, nullptr, options, visit);
}

void visit_unit(const Unit& unit, const std::string& name, SourceMap& map, const CheckOptions& options,
                const Examiner& visit) {
  const std::vector<std::uint8_t> bytes = write_object(unit.object);
  visit_file(ElfFile(bytes), unit.object.target, name, &map, options, visit);
}

std::vector<Diagnostic> visit_input(const AssemblyInput& input, const CheckOptions& options, const Examiner& visit,
                                    std::vector<std::string>& files) {
  const std::string name = display_name(input);
  if (!input.contents && input.name != "-") files.push_back(input.name);
  const bool read_in_parts = !input.contents && names_binary(input.name);
  const InputFile file = read_in_parts ? InputFile() : open_source(input);
  if (read_in_parts || is_container(file.bytes())) {
    const Binary binary = read_in_parts
                              ? Binary::open(name, options.input.limits)
                              : Binary::view(file.bytes().first(file.original_size()), name, options.input.limits);
    for (const std::size_t index : binary.find({options.input.target.mcpu, binary.size() > 1 ? options.kernel : ""}))
      visit_object(binary.object(index), options, visit);
    return {};
  }
  SourceMap map;
  const Unit unit = assemble_unit(input, file.text(), options.input, &map);
  files.insert(files.end(), unit.as->dependencies.begin(), unit.as->dependencies.end());
  if (unit.as->error_count == 0) visit_unit(unit, name, map, options, visit);
  return std::move(unit.as->diagnostics);
}

bool has_error(std::span<const Diagnostic> diagnostics) {
  return std::ranges::any_of(diagnostics, [](const Diagnostic& each) { return each.severity == Severity::error; });
}

}  // namespace wavesmith
