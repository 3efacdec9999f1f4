#include "index.hpp"

#include <bit>
#include <cstring>

namespace isagen {
namespace {

using wavesmith::core::prefix_position;

constexpr std::uint32_t prefix_mask = ~0U << prefix_position;
constexpr int widest_window = 9;

using Candidates = std::vector<const Encoding*>;

std::uint32_t first_word(const Bits& bits) { return std::uint32_t((bits & Bits(0xffffffff)).to_ulong()); }

Candidates matching(const Candidates& all, std::uint32_t mask, std::uint32_t value) {
  Candidates found;
  for (const Encoding* encoding : all) {
    if (((first_word(encoding->bits) ^ value) & first_word(encoding->care) & mask) == 0) found.push_back(encoding);
  }
  return found;
}

bool is_special_case(const Encoding& narrow, const Encoding& broad) {
  const bool after_prefix = (narrow.opcode >> 64).any() && (broad.care >> 64).none();
  return after_prefix || (narrow.care != broad.care && (broad.care & ~narrow.care).none());
}

// Two forms may match the same bits only if one is a special case of the other, and then that one is tried first,
// or if they come from one row, and then they keep the family's order.
Candidates order_by_precedence(const Candidates& candidates) {
  Candidates ordered;
  for (const Encoding* next : candidates) {
    auto place = ordered.end();
    for (auto earlier = ordered.begin(); earlier != ordered.end(); ++earlier) {
      const Encoding& other = **earlier;
      if ((other.dialects & next->dialects) == 0) continue;
      if (((other.bits ^ next->bits) & other.care & next->care).any() || is_special_case(other, *next)) continue;
      // No operand takes a marker's code, so the common form can be tried first.
      if (next->marker.any() && (next->marker & ~other.used).none() && other.row == next->row) continue;
      if (is_special_case(*next, other)) {
        place = std::min(place, earlier);
      } else if (other.row != next->row || other.care == next->care) {
        throw Error(*next->row, "an encoding of " + next->row->words[0] + " overlaps one of " + other.row->words[0] +
                                    " at " + other.row->place);
      }
    }
    ordered.insert(place, next);
  }
  return ordered;
}

// The highest run of opcode bits, should the opcode be in pieces. It takes in the bits just below if they tell forms
// of one opcode apart, as a flat instruction's segment does, so that the first candidate is more often the right one.
std::uint32_t window_of(const Candidates& candidates) {
  std::uint32_t opcode = 0;
  for (const Encoding* encoding : candidates) opcode |= first_word(encoding->opcode) & ~prefix_mask;
  if (opcode == 0) return 0;
  const int end = int(std::bit_width(opcode));
  const auto bits_from = [&](int position) { return (1U << end) - (1U << position); };
  const std::uint32_t run = bits_from(end - std::countl_one(opcode << (32 - end)));

  std::map<std::uint32_t, std::array<std::uint32_t, 2>>
      wanted;  // by opcode: the bits that some form needs clear, and set
  std::uint32_t telling = 0;
  for (const Encoding* encoding : candidates) {
    auto& [clear, set] = wanted[first_word(encoding->bits) & run];
    clear |= first_word(encoding->care & ~encoding->bits);
    set |= first_word(encoding->care & encoding->bits);
    telling |= clear & set & bits_from(std::max(end - widest_window, 0));
  }
  return bits_from(std::countr_zero(run | telling));
}

struct SetBuilder {
  Table lists;
  Table index;

  std::string add_list(const std::vector<unsigned>& forms) {
    Words rows;
    for (const unsigned form : forms) rows.push_back(std::to_string(form));
    rows.emplace_back("0");
    return std::to_string(lists.add_run(rows));
  }

  std::string add_candidates(const Candidates& ordered) {
    std::vector<unsigned> forms;
    for (const Encoding* encoding : ordered) forms.push_back(encoding->form);
    return add_list(forms);
  }

  std::string entry_for(const Candidates& ordered, std::uint32_t window) {
    if (ordered.empty()) return braces(add_candidates(ordered), 0);
    const Encoding& first = *ordered[0];
    const bool whole_opcode = (first.opcode & first.care & ~Bits(window | prefix_mask)).none();
    return braces(add_candidates(ordered), whole_opcode ? first.quick : 0);
  }

  std::string add_window(const Candidates& candidates) {
    const std::uint32_t window = window_of(candidates);
    const unsigned position = window == 0 ? 0 : std::countr_zero(window);
    Words entries;
    for (std::uint32_t value = 0; value <= window >> position; ++value)
      entries.push_back(entry_for(order_by_precedence(matching(candidates, window, value << position)), window));
    return braces(index.add_run(entries), position, window >> position);
  }
};

// What a set's row needs, but for where its page lies.
struct IndexedSet {
  Words by_mnemonic;
  std::string halves, windows;
};

IndexedSet index_set(SetBuilder& builder, const Expansion& expansion, const Words& mnemonics) {
  Words by_mnemonic;
  for (const std::string& mnemonic : mnemonics) {
    const auto found = expansion.forms_by_mnemonic.find(mnemonic);
    by_mnemonic.push_back(
        builder.add_list(found == expansion.forms_by_mnemonic.end() ? std::vector<unsigned>() : found->second));
  }
  Candidates whole;
  Candidates second_halves;
  for (const Encoding& encoding : expansion.encodings)
    (encoding.second_half ? second_halves : whole).push_back(&encoding);
  std::string windows;
  for (std::uint32_t prefix = 0; prefix < 1U << (32 - prefix_position); ++prefix) {
    windows += builder.add_window(matching(whole, prefix_mask, prefix << prefix_position)) + ',';
  }
  return {by_mnemonic, builder.add_candidates(order_by_precedence(second_halves)), "{{" + windows + "}}"};
}

}  // namespace

// Neighbouring sets have most lists in common, so as many as 16-bit offsets allow share one page of them.
Indexes index_instruction_sets(const std::vector<Expansion>& expansions, const Words& mnemonics,
                               const Words& registers) {
  constexpr std::size_t page_limit = 0x10000 - 12'000;  // leaves room for one more set
  Indexes indexes;
  while (indexes.sets.rows.size() < expansions.size()) {
    SetBuilder page;
    std::vector<IndexedSet> sets;
    for (std::size_t i = indexes.sets.rows.size();
         i < expansions.size() && std::max(page.lists.rows.size(), page.index.rows.size()) < page_limit; ++i) {
      sets.push_back(index_set(page, expansions[i], mnemonics));
    }
    const unsigned by_opcode = indexes.opcode_entries.add_run(page.index.rows);
    const unsigned lists = indexes.form_lists.add_run(page.lists.rows);
    for (const IndexedSet& set : sets) {
      indexes.sets.rows.push_back(braces(indexes.form_index.add_run(set.by_mnemonic), by_opcode, lists, set.halves,
                                         registers[indexes.sets.rows.size()], set.windows));
    }
  }
  return indexes;
}

Table hash_mnemonics(const Words& mnemonics) {
  Table table{Words(1U << wavesmith::core::mnemonic_hash_bits, "0")};
  if (mnemonics.size() > table.rows.size() / 2) throw std::runtime_error("error: mnemonic_hash_bits is too small");
  for (std::size_t i = 1; i < mnemonics.size(); ++i) {
    const std::string& name = mnemonics[i];
    const auto letters = [&](std::size_t from) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, &name[from], std::min(name.size(), sizeof eight));
      return eight;
    };
    const std::size_t last = name.size() - std::min<std::size_t>(name.size(), 8);
    std::size_t at = wavesmith::core::hash_mnemonic(letters(0), letters(last / 2), letters(last), name.size());
    while (table.rows[at] != "0") at = (at + 1) % table.rows.size();
    table.rows[at] = std::to_string(i);
  }
  return table;
}

}  // namespace isagen
