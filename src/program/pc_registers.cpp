#include "program/pc_registers.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "codec/constants.hpp"
#include "isa/dependency_words.hpp"

namespace wavesmith::core {
namespace {

using Kind = Term::Kind;

constexpr unsigned most_leaves = 16;
constexpr std::size_t most_alternatives = 64;

std::span<const HeldTerm> held_in(const RegisterTerms& state, unsigned code, unsigned dwords = 1) {
  const auto first = std::ranges::lower_bound(state, code, {}, &HeldTerm::code);
  return {first, std::ranges::lower_bound(first, state.end(), code + dwords, {}, &HeldTerm::code)};
}

Terms terms_in(const RegisterTerms& state, unsigned code) {
  Terms terms;
  for (const HeldTerm& held : held_in(state, code)) terms.push_back(held.term);
  if (terms.empty()) terms.push_back(unknown_term);
  return terms;
}

void append(Terms& terms, const Terms& more) { terms.insert(terms.end(), more.begin(), more.end()); }

Value result_of(const Instruction& instruction, const Target& target) {
  return read_value(instruction, slot_of(pattern_of(instruction.form), 0), target);
}

bool is_address_operand(const Instruction& instruction, const Access& access) {
  return has_trait(instruction.form, Trait::memory) && (roles_of(access, instruction) & mask_of(Role::data)) == 0;
}

}  // namespace

void PcRegisters::assign(RegisterTerms& state, unsigned code, unsigned dwords, const Terms& terms) {
  const std::span<const HeldTerm> old = held_in(state, code, dwords);
  const auto first = state.begin() + (old.data() - state.data());
  auto at = state.erase(first, first + std::ssize(old));
  if (terms.empty()) return;
  Terms sorted = terms;
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  if (sorted.back() == unknown_term) return;
  for (const TermId term : sorted) at = state.insert(at, {std::uint16_t(code), term}) + 1;
}

bool PcRegisters::merge(RegisterTerms& into, const RegisterTerms& more, std::uint64_t at) {
  if (into == more) return false;
  RegisterTerms all, merged;
  std::ranges::set_union(into, more, std::back_inserter(all));
  for (std::size_t i = 0; i < all.size();) {
    const std::uint16_t code = all[i].code;
    const std::span<const HeldTerm> held = held_in(all, code);
    i += held.size();
    if (held.size() > most_alternatives || std::ranges::count(held, many_terms, &HeldTerm::term) != 0) {
      for (const HeldTerm& each : held) {
        if (is_inside_code(each.term)) lose(each.term, at, "has more addresses in one register than can be followed");
      }
      merged.push_back({code, many_terms});
      continue;
    }
    const bool on_one_path = held_in(into, code).empty() || held_in(more, code).empty();
    const bool computes = std::ranges::any_of(held, [&](const HeldTerm& each) {
      return trace.terms[each.term].is_number() || trace.terms[each.term].kind == Kind::entry;
    });
    if (on_one_path && computes && held[0].term != unknown_term) merged.push_back({code, unknown_term});
    merged.insert(merged.end(), held.begin(), held.end());
  }
  return std::exchange(into, merged) != merged;
}

TermId PcRegisters::intern(const Term& term) {
  const auto [entry, is_new] = known_.try_emplace(term, TermId(trace.terms.size()));
  if (is_new) trace.terms.push_back(term);
  return entry->second;
}

bool PcRegisters::passes(TermId id, std::uint64_t site) const {
  const Term& term = trace.terms[id];
  if (term.from == 0) return false;
  return term.site == site || passes(term.from, site) || passes(term.added, site);
}

bool PcRegisters::is_inside_code(TermId id) const {
  const Term& term = trace.terms[id];
  if (!term.is_address() && !term.is_near_address()) return false;
  const MappedSection* home = map_.find(term.value);
  if (home == nullptr || !home->is_code) return term.kind == Kind::table_case;
  return term.kind != Kind::address || !home->starts_function(term.value - home->address);
}

void PcRegisters::use(TermId address, std::int64_t offset, std::uint64_t at) {
  const Term& term = trace.terms[address];
  if (term.is_near_address()) address = term.from;
  trace.uses.insert({address, offset, at});
}

void PcRegisters::lose(TermId near, std::uint64_t at, std::string_view why) {
  needs_entry = true;
  if (!lost_.emplace(at, near).second) return;
  const std::uint64_t site = code_.section.address + at;
  const Term& term = trace.terms[near];
  const bool has_place = term.is_address() || term.is_near_address();
  if (has_place) use(near, 0, at);
  facts_.lost.push_back({site, has_place ? std::uint64_t(term.value) : site, why});
}

TermId PcRegisters::constant_operand(const Instruction& instruction, std::uint64_t at, unsigned code, unsigned dwords) {
  const unsigned value_class = class_of(code, instruction_set(code_.target));
  if (value_class == mask_of(ValueClass::constant) && code < first_real_code)
    return intern({.kind = Kind::constant, .value = inline_integer(code)});
  if ((value_class & literal_classes) == 0) return unknown_term;
  const std::uint64_t field = at + pattern_of(instruction.form).size;
  const auto size = std::uint8_t(literal_size(instruction));
  if (const auto value = code_.section.relocated_at(field))
    return intern(
        {.kind = Kind::literal, .site = field, .value = std::int64_t(*value), .size = size, .relocated = true});
  const std::int64_t value = sign_extend(read_literal(instruction), 8 * size);
  // A symbol in a 64-bit operand always gets a literal of 64 bits, so a shorter one can't be symbolic.
  if (size != 4 * dwords) return intern({.kind = Kind::constant, .value = value});
  return intern({.kind = Kind::literal, .site = field, .value = value, .size = size});
}

Terms PcRegisters::operand(const Instruction& instruction, std::uint64_t at, SlotName name, const RegisterTerms& state,
                           unsigned dword) {
  const Slot* slot = find_slot(pattern_of(instruction.form), name);
  if (slot == nullptr || slot->kind != SlotKind::value) return {unknown_term};
  const Value value = read_value(instruction, *slot, code_.target);
  if (value.code < first_constant_code) return terms_in(state, value.code + dword);
  return {dword == 0 ? constant_operand(instruction, at, value.code, value.dwords) : unknown_term};
}

TermId PcRegisters::add(TermId left, TermId right, bool subtract, std::uint64_t at) {
  const auto is_placed = [&](TermId id) {
    return trace.terms[id].is_address() || trace.terms[id].is_near_address() || id == link_term;
  };
  if (!subtract && !is_placed(left)) std::swap(left, right);
  if (left == link_term) lose(left, at, "adds to a return address");
  if (is_placed(right)) {
    // The distance between two places is right wherever they are.
    for (const TermId each : {left, right}) {
      if (trace.terms[each].is_address()) use(each, 0, at);
    }
    return unknown_term;
  }
  const Term a = trace.terms[left], b = trace.terms[right];
  if (a.is_near_address()) return intern({.kind = Kind::within, .from = a.from, .value = a.value});
  if (!a.is_address() && !a.is_number()) return unknown_term;
  if (b.is_number() && a.leaves + b.leaves <= most_leaves && !passes(left, at) && !passes(right, at)) {
    const std::uint64_t value = subtract ? std::uint64_t(a.value) - b.value : std::uint64_t(a.value) + b.value;
    return intern({.kind = a.is_address() ? Kind::address : Kind::sum,
                   .from = left,
                   .added = right,
                   .site = at,
                   .value = std::int64_t(value),
                   .leaves = std::uint8_t(a.leaves + b.leaves),
                   .negated = subtract,
                   .relocated = a.is_number() && (a.relocated || b.relocated)});
  }
  if (a.is_number()) return unknown_term;
  needs_entry |= is_inside_code(left);
  if (b.kind == Kind::entry && !subtract)
    return intern({.kind = Kind::table_case, .from = left, .added = right, .site = at, .value = a.value});
  return intern({.kind = Kind::within, .from = left, .value = a.value});
}

Terms PcRegisters::add_all(const Terms& left, const Terms& right, bool subtract, std::uint64_t at) {
  Terms sums;
  work_ += left.size() * right.size() / 4;
  for (const TermId a : left) {
    for (const TermId b : right) sums.push_back(add(a, b, subtract, at));
  }
  // Numbers multiply at each sum, and only a few are ever distances.
  const auto is_number = [&](TermId id) { return id == unknown_term || trace.terms[id].is_number(); };
  if (sums.size() > most_alternatives && std::ranges::all_of(sums, is_number)) return {unknown_term};
  return sums;
}

void PcRegisters::copy(const Instruction& instruction, std::uint64_t at, const RegisterTerms& state, Results& results) {
  const Value result = result_of(instruction, code_.target);
  const bool has_two = find_slot(pattern_of(instruction.form), SlotName::src1) != nullptr;
  for (unsigned dword = 0; dword < result.dwords; ++dword) {
    Terms terms = operand(instruction, at, SlotName::src0, state, dword);
    if (has_trait(instruction.form, Trait::reads_scc))
      append(terms,
             has_two ? operand(instruction, at, SlotName::src1, state, dword) : terms_in(state, result.code + dword));
    results.emplace_back(result.code + dword, std::move(terms));
  }
}

// Of the two operands, one is the high half of the program counter, which is not tracked.
void PcRegisters::note_high_half(const Instruction& instruction, std::uint64_t at, const RegisterTerms& state,
                                 std::uint64_t site, unsigned dword) {
  Terms terms = operand(instruction, at, SlotName::src1, state, dword);
  const Slot* last = find_slot(pattern_of(instruction.form), SlotName::src1);
  const bool is_inline = last != nullptr && terms[0] != unknown_term && literal_size(instruction) == 0 &&
                         read_value(instruction, *last, code_.target).code >= first_constant_code;
  if (terms == Terms{unknown_term}) terms = operand(instruction, at, SlotName::src0, state, dword);
  for (const TermId term : terms)
    trace.high_halves[site].insert({term, is_inline ? at + last->pieces[0].position / 8 : 0});
}

void PcRegisters::sum(const Instruction& instruction, std::uint64_t at, const RegisterTerms& state, Results& results) {
  const Value result = result_of(instruction, code_.target);
  Terms sums = add_all(operand(instruction, at, SlotName::src0, state), operand(instruction, at, SlotName::src1, state),
                       has_trait(instruction.form, Trait::subtracts), at);
  const auto is_address = [&](TermId id) {
    return trace.terms[id].kind == Kind::address || trace.terms[id].kind == Kind::table_case;
  };
  if (std::ranges::any_of(sums, is_address)) {
    if (result.dwords == 1) results.emplace_back(scc_code, Terms{intern({.kind = Kind::carry, .site = at})});
    if (result.dwords == 2 && literal_size(instruction) == 0) note_high_half(instruction, at, state, at, 1);
    if (effort_ == Effort::first_sums) return;
  }
  results.emplace_back(result.code, std::move(sums));
}

// After a comparison this is the path for negative numbers, even if the number is positive now.
Terms PcRegisters::magnitudes(const Terms& terms, std::uint64_t at) {
  Terms results;
  for (const TermId id : terms) {
    const Term term = trace.terms[id];
    if (is_inside_code(id)) lose(id, at, "takes the magnitude of an address");
    const bool negated = term.kind == Kind::tested || term.value < 0;
    results.push_back(!term.is_number() || term.leaves >= most_leaves || passes(id, at)
                          ? unknown_term
                          : intern({.kind = Kind::magnitude,
                                    .from = id,
                                    .site = at,
                                    .value = std::int64_t(negated ? 0 - std::uint64_t(term.value) : term.value),
                                    .leaves = std::uint8_t(term.leaves + 1),
                                    .negated = negated,
                                    .relocated = term.relocated}));
  }
  return results;
}

void PcRegisters::load(const Instruction& instruction, std::uint64_t at, TermId address, const RegisterTerms& state,
                       Results& results) {
  const Pattern& pattern = pattern_of(instruction.form);
  const bool scalar = has_trait(instruction.form, Trait::smem) && !has_trait(instruction.form, Trait::buffer);
  const Slot* immediate = scalar ? find_slot(pattern, SlotName::offset) : nullptr;
  const std::int64_t unit = has_trait(instruction.form, Trait::dword_offset) ? 4 : 1;
  const std::int64_t offset = immediate != nullptr ? read_number(instruction, *immediate) * unit : 0;
  const Slot* index = find_slot(pattern, SlotName::soffset);
  Terms addresses{address};
  if (!scalar) {
    addresses = add_all(addresses, {unknown_term}, false, at);
  } else if (index != nullptr && class_of(read_value(instruction, *index, code_.target).code,
                                          instruction_set(code_.target)) != mask_of(ValueClass::null)) {
    addresses = add_all(addresses, operand(instruction, at, SlotName::soffset, state), false, at);
    trace.high_halves[at].insert({unknown_term});
  }
  for (const TermId id : addresses) {
    const Term term = trace.terms[id];
    if (!term.is_address() && !term.is_near_address()) continue;
    const std::uint64_t place = std::uint64_t(term.value) + offset;
    use(id, offset, at);
    if (const MappedSection* home = map_.find(place); home != nullptr && home->is_code) {
      needs_entry = true;
      if (read_.emplace(at, id).second) facts_.reads.push_back({code_.section.address + at, place, !term.is_address()});
    }
    if (!scalar || effort_ != Effort::from_entry || !has_trait(instruction.form, Trait::load)) continue;
    const Value result = result_of(instruction, code_.target);
    for (unsigned dword = 0; dword < result.dwords; ++dword) {
      const Term entry{
          .kind = Kind::entry, .site = at, .value = std::int64_t(place + 4 * dword), .indexed = !term.is_address()};
      results.emplace_back(result.code + dword, Terms{intern(entry)});
    }
  }
}

// Whatever an instruction that is not understood makes of an address in code is taken to be near that address.
void PcRegisters::observe(const Instruction& instruction, std::uint64_t at, const Accesses& accesses,
                          const RegisterTerms& state, Results& results) {
  if (has_trait(instruction.form, Trait::prefetch)) return;  // a wrong address would cost only time
  const bool compares = has_trait(instruction.form, Trait::salu) && has_trait(instruction.form, Trait::writes_scc) &&
                        std::ranges::count(accesses, true, &Access::written) == 1;
  for (const Access& access : accesses) {
    if (!access.read) continue;
    for (const auto [code, id] : held_in(state, access.code, access.dwords)) {
      const Term term = trace.terms[id];
      if (compares) {
        const Term tested{
            .kind = Kind::tested, .from = id, .value = term.value, .leaves = term.leaves, .relocated = term.relocated};
        results.emplace_back(code, Terms{term.is_number() && term.kind != Kind::tested ? intern(tested) : id});
      }
      if (id == link_term && is_address_operand(instruction, access)) lose(id, at, "loads through a return address");
      if (!term.is_address() && !term.is_near_address()) continue;
      if (is_address_operand(instruction, access)) {
        load(instruction, at, id, state, results);
        continue;
      }
      use(id, 0, at);
      if (!is_inside_code(id)) continue;
      if (has_trait(instruction.form, Trait::memory) && term.is_near_address())
        lose(id, at, "stores an address that is at an unknown distance");
      const TermId near = add(id, unknown_term, false, at);
      for (const Access& written : accesses) {
        if (written.written && &written == accesses.begin() && written.code < scc_code)
          results.emplace_back(written.code, Terms{near});
      }
    }
  }
}

Terms PcRegisters::destinations(const Instruction& instruction, std::uint64_t at, const RegisterTerms& state) {
  Terms terms = operand(instruction, at, SlotName::src0, state);
  if (!has_trait(instruction.form, Trait::adds_to_pc)) return terms;
  if (literal_size(instruction) == 0) note_high_half(instruction, at, state, at, 1);
  const auto next = std::int64_t(code_.section.address + at + instruction.size);
  return add_all({intern({.kind = Kind::pc, .site = at, .value = next})}, terms, false, at);
}

std::size_t PcRegisters::execute(const Instruction& instruction, std::uint64_t at, RegisterTerms& state) {
  const auto is = [&](Trait trait) { return has_trait(instruction.form, trait); };
  const Accesses accesses = accesses_of(instruction, code_.target);
  Results results;
  work_ = 1;
  if (is(Trait::gets_pc)) {
    const auto next = std::int64_t(code_.section.address + at + instruction.size);
    results.emplace_back(result_of(instruction, code_.target).code,
                         Terms{intern({.kind = Kind::pc, .site = at, .value = next})});
  } else if (is(Trait::copies)) {
    copy(instruction, at, state, results);
  } else if (is(Trait::adds) || is(Trait::subtracts)) {
    sum(instruction, at, state, results);
  } else if (is(Trait::magnitude)) {
    results.emplace_back(result_of(instruction, code_.target).code,
                         magnitudes(operand(instruction, at, SlotName::src0, state), at));
  } else {
    if (is(Trait::adds_carry) || is(Trait::subtracts_borrow)) {
      for (const HeldTerm& carry : held_in(state, scc_code))
        note_high_half(instruction, at, state, trace.terms[carry.term].site, 0);
    }
    observe(instruction, at, accesses, state, results);
  }
  for (const Access& access : accesses) {
    if (access.written) assign(state, access.code, access.dwords, {});
  }
  std::ranges::sort(results, {}, &Results::value_type::first);
  for (std::size_t i = 0; i < results.size(); ++i) {
    auto& [code, terms] = results[i];
    if (i + 1 < results.size() && results[i + 1].first == code) {
      append(results[i + 1].second, terms);
    } else if (code >= first_constant_code ||
               class_of(code, instruction_set(code_.target)) != mask_of(ValueClass::null)) {
      assign(state, code, 1, terms);
    }
  }
  return work_;
}

}  // namespace wavesmith::core
