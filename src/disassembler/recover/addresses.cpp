// program/pc_flow.hpp looks at one function at a time. This puts its answers together:
//
// - What code loads from, and no path runs, is a *pool* of constants. It becomes data, up to the next instruction that
//   is reached, and then the code is scanned again, so that a constant with the bits of a branch is none.
// - A jump table's extent is proven if its entries fill all that lies before the next thing that is named, referred to
//   or run. Its entries become differences of labels. If it is not proven, the function is pinned as well.
#include "disassembler/recover/addresses.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "base/format.hpp"
#include "disassembler/recover/pins.hpp"

namespace wavesmith::core {
namespace {

std::uint64_t relocated_value(const AddressMap& map, const RecoveredObject& object, const MappedSection& section,
                              const Relocation& relocation) {
  using enum RelocationType;
  const RelocationType type = relocation.type;
  const bool absolute = type == abs32 || type == abs64 || type == abs32_lo || type == abs32_hi;
  const bool through_got = type == gotpcrel || type == gotpcrel32_lo || type == gotpcrel32_hi;
  std::uint64_t address = made_up_address(undefined_section) + (1ULL << 32);
  if (relocation.symbol < object.symbols.size() && !through_got) {
    const Symbol& symbol = object.symbols[relocation.symbol];
    if (symbol.section < map.sections.size()) address = map.sections[symbol.section].address + symbol.value;
  }
  return address + relocation.addend - (absolute ? 0 : section.address + relocation.offset);
}

void add_relocated_values(AddressMap& map, const RecoveredObject& object) {
  for (const ElfSection& table : object.input->elf.sections()) {
    if (!holds_relocations(table) || table.info >= map.sections.size() || !object.sections[table.info].kept) continue;
    MappedSection& section = map.sections[table.info];
    for (const Relocation& each : relocations_in(object, table)) {
      if (each.type != RelocationType::none)
        section.relocated.push_back({each.offset, relocated_value(map, object, section, each)});
    }
    std::ranges::stable_sort(section.relocated, {}, &RelocatedValue::offset);
  }
}

/// A function with something to follow.
struct Routine {
  std::span<const Span> spans;
  FunctionCode code;
  Effort effort;
  PcFacts facts;

  [[nodiscard]] bool reaches(std::uint64_t offset) const { return facts.reached[(offset - code.begin) / 4]; }
};

class Follower {
 public:
  Follower(RecoveredObject& object, Pipeline& pipeline, FollowedAddresses& result)
      : object_(object), pipeline_(pipeline), result_(result), map_(result.map), pins_(object, map_) {}

  void follow() {
    const bool quick = object_.style == Style::listing;
    for (const RecoveredSection& section : object_.sections) functions_.push_back(split_functions(object_, section));
    for (SectionIndex i = 0; i < object_.sections.size(); ++i) {
      const Findings& findings = result_.findings[i];
      for (const std::uint64_t reader : findings.readers)
        want(i, reader, quick ? Effort::first_sums : Effort::as_needed);
      for (const Branch& branch : findings.far_branches) {
        if (!quick && branch.to > map_.sections[i].size) want(i, branch.from, Effort::from_entry);
      }
    }
    run_wanted();
    if (!quick) settle();
    for (const auto& [start, routine] : routines_) {
      for (const Distance& distance : routine.facts.distances) {
        if (pool_end(distance.field) == 0) result_.distances.push_back(distance);
      }
    }
    if (!pools_.empty()) cut_pools();
  }

 private:
  [[nodiscard]] std::span<const Span> function_at(SectionIndex section, std::uint64_t offset) const {
    const auto& all = functions_[section];
    const auto found =
        std::ranges::partition_point(all, [&](std::span<const Span> spans) { return spans.back().end <= offset; });
    return found == all.end() ? std::span<const Span>() : *found;
  }

  // Null if there is no code.
  Routine* want(SectionIndex index, std::uint64_t offset, Effort effort) {
    const std::span<const Span> spans = function_at(index, offset);
    if (spans.empty()) return nullptr;
    const MappedSection& section = map_.sections[index];
    auto found = routines_.find(section.address + spans[0].begin);
    if (found == routines_.end()) {
      const auto first = std::ranges::find(spans, Span::Kind::code, &Span::kind);
      if (first == spans.end()) return nullptr;
      const std::vector<std::uint64_t>& readers = result_.findings[index].readers;
      FunctionCode code{
          section,
          first->begin,
          spans.back().end,
          object_.target,
          {std::ranges::lower_bound(readers, first->begin), std::ranges::lower_bound(readers, spans.back().end)}};
      code.target.wave32 = first->wave32;
      found = routines_.emplace(section.address + spans[0].begin, Routine{spans, code, effort}).first;
    } else if (effort <= found->second.effort || !found->second.facts.reached.empty()) {
      return &found->second;
    }
    found->second.effort = effort;
    wanted_.insert(&found->second);
    return &found->second;
  }

  void run_wanted() {
    const std::vector<Routine*> all(wanted_.begin(), wanted_.end());
    wanted_.clear();
    const std::size_t batch = object_.style == Style::listing ? 64 : 1;
    try {
      for (std::size_t i = 0; i < all.size(); i += batch) {
        pipeline_.add_task([this, some = std::span(all).subspan(i, std::min(batch, all.size() - i))](Caches&) {
          for (Routine* each : some) each->facts = follow_program_counter(map_, each->code, each->effort);
        });
      }
    } catch (...) {
      if (!pipeline_.has_failed()) pipeline_.finish_tasks();  // they use this
      throw;
    }
    pipeline_.finish_tasks();
  }

  // The function in whose code an address lies, followed from its entry.
  Routine* owner_of(std::uint64_t address) {
    const MappedSection* home = map_.find(address);
    const Span* span =
        home != nullptr && home->is_code ? span_at(object_.sections[home->index], address - home->address) : nullptr;
    if (span == nullptr || span->kind != Span::Kind::code) return nullptr;
    return want(home->index, address - home->address, Effort::from_entry);
  }

  void pin_function(std::uint64_t address, std::uint64_t site, std::string_view why) {
    const MappedSection* home = map_.find(address);
    if (home == nullptr || !home->is_code) return;
    const std::span<const Span> spans = function_at(home->index, address - home->address);
    if (!spans.empty()) pins_.pin_function(object_.sections[home->index], spans, site, why);
  }

  void pin_between(std::uint64_t site, Origin origin, std::uint64_t target, std::string_view why) {
    const auto distance = std::int64_t(target - origin.address);
    pins_.pin_distance({site, origin, target, distance, distance, why});
  }

  // An unknown distance from code may lead to any function. No code jumps into another kernel, so those stay free.
  void pin_to_functions(std::uint64_t near, std::uint64_t site, std::string_view why) {
    const MappedSection& home = *map_.find(near);
    const auto [anchor, is_first] = code_anchors_.try_emplace(home.index, near);
    pin_between(site, {near}, anchor->second, why);
    for (const std::span<const Span> spans :
         is_first ? std::span(functions_[home.index]) : std::span<std::span<const Span>>()) {
      if (starts_function(object_, spans[0]) && object_.symbols[spans[0].owner].kernel != no_kernel) continue;
      for (const Span& span : spans) {
        if (span.kind != Span::Kind::padding) pin_between(site, {near}, home.address + span.begin, why);
      }
      pins_.pin_function(object_.sections[home.index], spans, site, why);
    }
  }

  // Only a linked file can have a distance to another section in a plain number.
  void pin_to_data(std::uint64_t near, std::uint64_t site, std::string_view why) {
    if (!object_.linked) return;
    if (data_anchor_ != 0) return pin_between(site, {near}, data_anchor_, why);
    for (const SectionIndex index : map_.loaded) {
      const RecoveredSection& section = object_.sections[index];
      if (section.is_code() || section.header.type == SHT_NOTE || section.header.name == ".eh_frame") continue;
      for (const Span& span : section.spans) {
        if (span.kind != Span::Kind::data) continue;
        pin_between(site, {near}, map_.sections[index].address + span.begin, why);
        data_anchor_ = near;
      }
    }
  }

  // If the known address is in data, then the code must also keep its distance from that.
  void pin_lost(const LostAddress& lost) {
    pin_function(lost.site, lost.site, lost.why);
    pin_function(lost.near, lost.site, lost.why);
    const MappedSection* home = map_.find(lost.near);
    const bool in_code = home != nullptr && home->is_code;
    if (home != nullptr && !in_code && object_.linked) pin_between(lost.site, {lost.near}, lost.site, lost.why);
    pin_to_functions(in_code ? lost.near : lost.site, lost.site, lost.why);
  }

  void settle() {
    std::vector<CodeRead> reads;
    for (const auto& [start, routine] : routines_)
      reads.insert(reads.end(), routine.facts.reads.begin(), routine.facts.reads.end());
    for (const CodeRead& read : reads) owner_of(read.address);
    run_wanted();
    std::ranges::sort(reads, {}, &CodeRead::address);
    for (const CodeRead& read : reads) add_pool(read);
    for (const auto& [start, routine] : routines_) {
      for (const Distance& distance : routine.facts.distances) referred_.insert(distance.target);
      for (const CodeRead& read : routine.facts.reads) referred_.insert(read.address);
      for (const JumpTable& table : routine.facts.tables) tables_.insert(table.address);
    }
    for (const auto& [start, routine] : routines_) {
      for (const LostAddress& lost : routine.facts.lost) {
        if (pool_end(lost.site) == 0) pin_lost(lost);
      }
      for (const JumpTable& table : routine.facts.tables) add_table(routine, table);
      for (const FixedDistance& fixed : routine.facts.fixed) {
        const std::uint64_t pool = pool_end(fixed.target);
        if (pool_end(fixed.site) == 0 && (pool == 0 || fixed.origin.is_pc || pool != pool_end(fixed.origin.address)))
          pins_.pin_distance(fixed);
      }
    }
    for (const MappedSection& section : map_.sections) {
      for (const Branch& branch : result_.findings[section.index].far_branches) pin_branch(section, branch);
    }
  }

  void pin_branch(const MappedSection& section, const Branch& branch) {
    const std::uint64_t site = section.address + branch.from, target = section.address + branch.to;
    if (pool_end(site) != 0) return;
    if (branch.to > section.size) {
      const Routine* routine = owner_of(site);
      if (routine->reaches(branch.from)) pin_between(site, {site}, target, "branches out of its section");
    }
  }

  // 0 outside the pools.
  [[nodiscard]] std::uint64_t pool_end(std::uint64_t address) const {
    const auto after = pools_.upper_bound(address);
    return after != pools_.begin() && address < std::prev(after)->second ? std::prev(after)->second : 0;
  }

  // Other code may enter at a symbol that is not local, or by a branch.
  [[nodiscard]] std::uint64_t next_entrance(const Routine& routine, std::uint64_t offset) const {
    std::uint64_t end = routine.code.end;
    const auto later = std::ranges::upper_bound(routine.spans, offset, {}, &Span::begin);
    for (const Span& span : std::span(later, routine.spans.end())) {
      const bool is_named = span.owner != no_symbol && object_.symbols[span.owner].value == span.begin &&
                            object_.symbols[span.owner].binding != STB_LOCAL;
      if (span.kind != Span::Kind::code || is_named || routine.reaches(span.begin)) {
        end = span.begin;
        break;
      }
    }
    for (const Branch& branch : result_.findings[routine.code.section.index].far_branches) {
      if (branch.to > offset && (branch.from < routine.code.begin || branch.from >= routine.code.end))
        end = std::min(end, branch.to);
    }
    return end;
  }

  void add_pool(const CodeRead& read) {
    const Routine* owner = owner_of(read.address);
    if (owner == nullptr || pool_end(read.address) != 0) return;
    const std::uint64_t base = owner->code.section.address, offset = (read.address - base) / 4 * 4;
    if (owner->reaches(offset)) {
      if (!read.indexed) return;
      constexpr std::string_view why = "loads from an unknown distance beyond an instruction";
      pin_lost({read.site, read.address, why});
      pin_to_data(read.address, read.site, why);
    } else if (owner->facts.lost.empty()) {  // or else any of it may be code, and all of it is pinned
      const std::uint64_t limit = next_entrance(*owner, offset);
      std::uint64_t end = offset + 4;
      while (end < limit && !owner->reaches(end)) end += 4;
      pools_[base + offset] = base + std::min(end, limit);
    }
  }

  // Where the next thing starts. A symbol with a size says so outright.
  [[nodiscard]] std::pair<std::uint64_t, bool> table_limit(const JumpTable& table, const MappedSection& home) const {
    const Span* span = span_at(object_.sections[home.index], table.address - home.address);
    if (span == nullptr) return {table.address, false};
    const RecoveredSymbol* owner = span->owner == no_symbol ? nullptr : &object_.symbols[span->owner];
    const bool sized = owner != nullptr && owner->size != 0 && span->kind == Span::Kind::data;
    std::uint64_t limit = home.address + (sized ? std::min(owner->value + owner->size, home.size) : span->end);
    if (const std::uint64_t pool = pool_end(table.address)) limit = std::min(limit, pool);
    const std::set<std::uint64_t>& starts = sized ? tables_ : referred_;
    if (const auto next = starts.upper_bound(table.address); next != starts.end()) limit = std::min(limit, *next);
    if (const auto next = tables_.upper_bound(table.address); next != tables_.end()) limit = std::min(limit, *next);
    return {limit, sized};
  }

  void add_table(const Routine& routine, const JumpTable& table) {
    const MappedSection* home = map_.find(table.address);
    const MappedSection* base = map_.find(table.origin.address);
    const auto [limit, sized] = home != nullptr ? table_limit(table, *home) : std::pair(table.address, false);
    const std::uint64_t end = table.indexed ? limit : std::min(limit, table.address + table.width);
    // An entry is a difference within one section, or else it counts from its own.
    const bool can_be_written = base != nullptr && (base == home || base == &routine.code.section);
    std::uint64_t entry = table.address;
    for (; can_be_written && entry + table.width <= end; entry += table.width) {
      const auto target = case_address(map_, routine.code, table, entry);
      if (!target) break;
      result_.entries.push_back({{entry, Distance::Part::whole, table.origin, *target}, table.width});
      if (table.is_unsigned && table.width == 4 && base->is_code && *target >= table.origin.address) {
        pins_.pin_distance({table.site, table.origin, *target, 0, std::numeric_limits<std::int32_t>::max(),
                            "takes its table's entries to have no sign"});
      }
    }
    const auto is_filler = [&] {
      const Bytes rest = home->bytes.subspan(entry - home->address, end - entry);
      for (std::size_t at = 0; at < rest.size(); at += home->is_code ? 4 : 1) {
        if (home->is_code ? at + 4 > rest.size() || !is_padding(load<std::uint32_t>(&rest[at]), object_.target)
                          : rest[at] != 0)
          return false;
      }
      return true;
    };
    const bool may_go_on =
        table.indexed && !sized && !tables_.contains(entry) && entry == end &&
        case_address(map_, routine.code, table, entry).value_or(table.origin.address) != table.origin.address;
    if (entry != table.address && !may_go_on && is_filler()) return;
    constexpr std::string_view why = "jumps through a table whose end is not known";
    if (entry == table.address || may_go_on) pin_lost({table.site, table.origin.address, why});
    pin_function(table.site, table.site, why);
    if (base != nullptr && base->is_code) pin_function(table.origin.address, table.site, why);
  }

  void cut_pools() {
    for (const MappedSection& mapped : map_.sections) {
      if (!mapped.is_code) continue;
      std::vector<Span> spans;
      for (Span span : object_.sections[mapped.index].spans) {
        while (span.kind == Span::Kind::code && span.begin < span.end) {
          const std::uint64_t pool = pool_end(mapped.address + span.begin);
          const auto next = pools_.upper_bound(mapped.address + span.begin);
          const std::uint64_t stop = pool != 0              ? pool - mapped.address
                                     : next != pools_.end() ? next->first - mapped.address
                                                            : span.end;
          Span& part = spans.emplace_back(span);
          part.end = span.begin = std::min(stop, span.end);
          if (pool != 0) part.kind = Span::Kind::data;
        }
        if (span.kind != Span::Kind::code) spans.push_back(span);
      }
      object_.sections[mapped.index].spans = std::move(spans);
    }
    result_.findings = scan_code(object_, pipeline_);
  }

  RecoveredObject& object_;
  Pipeline& pipeline_;
  FollowedAddresses& result_;
  const AddressMap& map_;
  PinMaker pins_;
  std::vector<std::vector<std::span<const Span>>> functions_;  // by section
  std::map<std::uint64_t, Routine> routines_;                  // by address
  std::set<Routine*> wanted_;
  std::map<std::uint64_t, std::uint64_t> pools_;  // from their starts to their ends
  std::set<std::uint64_t> referred_, tables_;
  // The places to which all functions of a section, and all data, are pinned already.
  std::map<SectionIndex, std::uint64_t> code_anchors_;
  std::uint64_t data_anchor_ = 0;
};

}  // namespace

AddressMap map_addresses(const RecoveredObject& object) {
  AddressMap map;
  for (SectionIndex i = 0; i < object.sections.size(); ++i) {
    const RecoveredSection& section = object.sections[i];
    const ElfSection& header = section.header;
    const bool loaded = (header.flags & SHF_ALLOC) != 0 || section.is_code();
    MappedSection& mapped = map.sections.emplace_back(MappedSection{i, 0, header.size, header.data, section.is_code()});
    if (!loaded) continue;
    mapped.address = object.linked ? header.address : made_up_address(i);
    if (header.size != 0 || !object.linked) map.loaded.push_back(i);
    for (const std::span<const Span> spans : split_functions(object, section)) {
      if (starts_function(object, spans[0])) mapped.functions.push_back(spans[0].begin);
    }
  }
  const auto address = [&](SectionIndex i) { return map.sections[i].address; };
  std::ranges::stable_sort(map.loaded, {}, address);
  for (std::size_t i = 1; i < map.loaded.size(); ++i) {
    const MappedSection& before = map.sections[map.loaded[i - 1]];
    if (object.linked && before.is_code && address(map.loaded[i]) - before.address < before.size)
      throw_error("the section '{}' overlaps another", object.sections[before.index].header.name);
  }
  if (object.input && !object.linked) add_relocated_values(map, object);
  return map;
}

FollowedAddresses follow_addresses(RecoveredObject& object, Pipeline& pipeline) {
  FollowedAddresses result{scan_code(object, pipeline)};
  const auto has_work = [&](const Findings& each) {
    return !each.readers.empty() || (object.style != Style::listing && !each.far_branches.empty());
  };
  if (std::ranges::none_of(result.findings, has_work)) return result;
  result.map = map_addresses(object);
  Follower(object, pipeline, result).follow();
  return result;
}

}  // namespace wavesmith::core
