// A distance that is written with labels follows an insertion, and one that is written as a number does not:
//
//   s_cbranch_scc0 2                          skips two words, whichever they are
//   s_getpc_b64 s[0:1]
//   s_add_u32 s0, s0, table@rel32@lo+4        the 4 is from the program counter to this literal
//
// How it was written need not be known. Each run notes the address that every branch and every sum with the program
// counter comes to, and that must lie as far after the same instruction or label as it did in the first run. Where a
// linker or the running code completes the sum, the part that is known must stay as it was.
#include "analysis/mending/distances.hpp"

#include <algorithm>

#include "object/kernel/descriptor.hpp"
#include "program/pc_values.hpp"

namespace wavesmith::core {
namespace {

constexpr std::uint32_t preload_header_size = 256;

bool has_known_target(const Step& step) {
  return step.exit != Exit::next && step.exit != Exit::end && step.target != unknown_target;
}

// Firmware that loads the arguments starts such a kernel further on.
bool skips_preload_header(const KernelSymbol& kernel, const Target& target) {
  return kernel.kind == KernelSymbol::Kind::descriptor && has(target, Feature::kernarg_preload) &&
         has(target, Feature::wave64) &&
         descriptor_field(target, kernel.descriptor, KernelField::user_sgpr_kernarg_preload_length) != 0;
}

bool is_address(const ScalarValue& value) { return value.known && value.from_pc; }

}  // namespace

void Distances::note(const Inserter& source, Site site, Kind kind, std::uint32_t value) {
  const std::optional<std::uint32_t> number = source.number_at(site);
  const std::int64_t since =
      std::int64_t{site.offset} - std::int64_t(number ? source.written()[*number].place.offset : 0);
  references_[{number.value_or(~0U), std::max<std::int64_t>(since, 0), kind}] = {site, source.section_of(site), value};
}

void Distances::add(const Inserter& source, const Cfg& cfg) {
  const Site entry = cfg.function->entry;
  for (const Step& step : cfg.steps) {
    if (has_known_target(step)) note(source, {entry.section, step.offset}, Kind::branch, step.target);
  }
  follow_sums(source, cfg);
}

const Fixup* Distances::fixup_in(Assembler& as, SectionId section, const Step& step) {
  if (literals_.empty()) {
    literals_[{}] = nullptr;
    for (const Fixup& fixup : as.fixups) {
      if (fixup.kind == Fixup::Kind::literal)
        literals_[{whole_section(as, fixup.place.section), offset_of(as, fixup.place)}] = &fixup;
    }
  }
  const auto found = literals_.lower_bound({section, step.offset});
  return found != literals_.end() && found->first < std::pair(section, std::uint64_t{step.offset} + step.size)
             ? found->second
             : nullptr;
}

void Distances::follow_sums(const Inserter& source, const Cfg& cfg) {
  Assembler& as = source.assembler();
  const Site entry = cfg.function->entry;
  const SectionId section = source.section_of(entry);
  std::optional<ScalarValues> values;
  std::uint32_t base = 0;  // the last address that was used, since the upper half of a sum goes with the lower
  for (const Step& step : cfg.steps) {
    if (!values && step.is(Trait::gets_pc)) values.emplace(cfg.target());
    if (!values) continue;
    const Site site{entry.section, step.offset};
    const std::span<const Use> uses = cfg.uses_of(step);
    const auto reads = std::ranges::find_if(
        uses, [&](const Use& use) { return use.is(Role::read) && is_address(values->held(use.code)); });
    if (reads != uses.end()) base = values->held(reads->code).low;
    if (step.is(Trait::gets_pc)) base = step.offset + step.size;

    const auto next = std::ranges::lower_bound(cfg.section->relocated, step.offset, {}, &RelocatedField::offset);
    const RelocatedField* field =
        next != cfg.section->relocated.end() && next->offset < step.offset + step.size ? &*next : nullptr;
    const Fixup* fixup = field != nullptr ? fixup_in(as, section, step) : nullptr;
    if (const auto value = fixup != nullptr ? evaluate(as, fixup->node) : std::nullopt) {
      const std::int64_t origin = value->minus != 0 ? as.symbols[value->minus].value : field->offset;
      if (value->minus != 0 || is_pc_relative(as, fixup->node))
        note(source, site, Kind::addend, std::uint32_t(value->constant - origin + base));
    }

    const Instruction instruction = cfg.instruction(step);
    values->execute({instruction, step.offset, field}, accesses_of(instruction, cfg.target()));
    const bool sums = step.is(Trait::salu) && (step.is(Trait::adds) || step.is(Trait::subtracts));
    if (reads != uses.end() && sums && is_address(values->held(uses[0].code))) {
      note(source, site, Kind::sum, values->held(uses[0].code).low);
    } else if (reads != uses.end() && field == nullptr && (sums || step.is(Trait::memory)) && base > entry.offset &&
               base <= cfg.steps.back().offset) {
      note(source, site, Kind::offset, cfg.steps.back().offset - base);
    }
    if (step.is(Trait::no_fall_through)) values.reset();
  }
}

void Distances::finish(const Inserter& source, const Program& program) {
  for (const ProgramKernel& kernel : program.kernels) {
    const Site entry{kernel.section, std::uint32_t(kernel.entry_offset)};
    if (source.section_of(entry) != 0 && skips_preload_header(kernel, program.target))
      note(source, entry, Kind::preloaded_entry, entry.offset + preload_header_size);
  }
  if (references_.empty()) return;
  const Assembler& as = source.assembler();
  for (const Written& each : source.written()) {
    anchors_.push_back({each.start.section, each.start.offset, std::uint32_t(starts_.size())});
    starts_.push_back(each.start.offset);
  }
  for (SymbolId id = 1; id < as.symbols.size(); ++id) {
    const SourceSymbol& symbol = as.symbols[id];
    if (symbol.kind != SourceSymbol::Kind::label || symbol.name.empty() || find_symbol(as, symbol.name) != id) continue;
    anchors_.push_back({symbol.section, std::uint64_t(symbol.value), 0, std::string(symbol.name)});
    labels_.emplace(symbol.name, symbol.value);
  }
  std::ranges::stable_sort(anchors_, {}, [](const Anchor& each) { return std::pair(each.section, each.offset); });
}

// Padding may come between anchors that were at one place, and then to follow any of them is right.
bool Distances::has_followed(const Distances& original, const Reference& old, std::uint32_t address) const {
  const auto place = [](const Anchor& each) { return std::pair(each.section, each.offset); };
  const auto after =
      std::ranges::upper_bound(original.anchors_, std::pair(old.section, std::uint64_t{old.value}), {}, place);
  if (std::int32_t(old.value) < 0 || after == original.anchors_.begin() || after[-1].section != old.section)
    return address == old.value;
  return std::ranges::any_of(
      std::ranges::equal_range(original.anchors_, place(after[-1]), {}, place), [&](const Anchor& anchor) {
        const auto label = labels_.find(anchor.label);
        if (!anchor.label.empty() && label == labels_.end()) return false;
        return address - (anchor.label.empty() ? starts_[anchor.number] : label->second) == old.value - anchor.offset;
      });
}

std::vector<Problem> Distances::broken_since(const Distances& original) const {
  constexpr std::array<std::string_view, 5> messages{
      "a wait must go where this counts bytes to its target; name the target with a label",
      "a wait must go where this counts bytes from the program counter; write the distance as a difference of labels",
      "a wait must go between this and the read of the program counter, whose bytes its addend counts; write that wait "
      "yourself and correct the addend, or subtract a label that follows the read",
      "a wait must go into code that this may reach by an offset from the program counter; write the waits yourself",
      "a wait must go into the 256 bytes that a kernel with preloaded arguments skips; end them with .p2align 8"};
  std::vector<Problem> problems;
  for (const auto& [key, now] : references_) {
    const auto old = original.references_.find(key);
    if (old == original.references_.end()) continue;
    const Kind kind = std::get<Kind>(key);
    if (kind == Kind::addend || kind == Kind::offset ? now.value == old->second.value
                                                     : has_followed(original, old->second, now.value))
      continue;
    problems.push_back({.site = now.site, .message = std::string(messages[std::size_t(kind)])});
  }
  return problems;
}

}  // namespace wavesmith::core
