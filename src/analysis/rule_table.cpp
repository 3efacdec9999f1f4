#include "analysis/rule_table.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "base/format.hpp"
#include "codec/controls.hpp"

namespace wavesmith::core {
namespace {

// Fields such as `vmcnt(1)` join an earlier line of the same instruction, where the lower count stands.
void add_line(std::vector<std::string>& lines, const std::string& line) {
  const std::string mnemonic = line.substr(0, line.find(' ') + 1);
  const auto earlier = std::ranges::find_if(
      lines, [&](const std::string& each) { return each.starts_with(mnemonic) && each.ends_with(')'); });
  if (earlier == lines.end() || !line.ends_with(')')) return lines.push_back(line);
  for (const auto word : std::views::split(line.substr(mnemonic.size()), ' ')) {
    const std::string field = ' ' + std::string(word.begin(), word.end());
    const std::size_t count = field.find('(') + 1, at = earlier->find(field.substr(0, count));
    if (at == std::string::npos) {
      *earlier += field;
    } else if (std::stoi(field.substr(count)) < std::stoi(earlier->substr(at + count))) {
      earlier->replace(at, earlier->find(')', at) + 1 - at, field);
    }
  }
}

}  // namespace

RuleTable::RuleTable(const Target& target) : target_(target), forms_(traits_table_size) {
  for (const HazardRow& row : hazard_rows) {
    if (available(row, target)) hazards_.push_back(&row);
  }
  for (const WaitRow& row : wait_rows) {
    if (!available(row, target) || row.drains) continue;
    const bool of_alu = row.field[0] != '\0';
    const NamedValue* fields = names_of(of_alu ? NameTable::dependency_counters : NameTable::wait_counters);
    const std::string_view name = of_alu ? row.field : counter_rows[unsigned(row.counter)].name;
    const unsigned mask = row.mask != 0 ? row.mask : find_name(fields, name, target)->value;
    wait_masks_[&row - wait_rows] = mask;
    WaitField& field = fields_[unsigned(row.counter)];
    if (field.row == nullptr) field = {&row, mask, gather_bits(mask, mask)};
  }
}

unsigned RuleTable::count_of(const WaitRow& row, std::uint32_t word) const {
  if (row.drains) return 0;
  const unsigned mask = wait_masks_[&row - wait_rows];
  return (word & mask) == mask ? no_wait : gather_bits(word, mask);
}

void Remedy::unite(const Remedy& other) {
  for (unsigned i = 0; i < counter_count; ++i) counts[i] = std::min(counts[i], other.counts[i]);
  wait_states = std::max(wait_states, other.wait_states);
  vector_slots = std::max(vector_slots, other.vector_slots);
  for (const std::string& line : other.lines) {
    if (std::ranges::find(lines, line) == lines.end()) lines.push_back(line);
  }
}

void RuleTable::add_waits(Counts counts, std::vector<std::string>& lines) const {
  // The rows of an instruction that waits for two counters at once.
  const auto serves = [&](const WaitRow& row) {
    const CounterRow& counter = counter_rows[unsigned(row.counter)];
    return row.mask != 0 && counts[unsigned(row.counter)] != no_wait && !counter.alu && !counter.replay &&
           available(row, target_);
  };
  const auto take = [&](const WaitRow& row) {
    return unsigned{std::exchange(counts[unsigned(row.counter)], no_wait)} << std::countr_zero(row.mask);
  };
  for (const WaitRow& one : wait_rows) {
    for (const WaitRow* other = wait_rows; other != &one && serves(one); ++other) {
      if (serves(*other) && std::string_view(one.mnemonic) == other->mnemonic)
        lines.push_back(format("{} {:#x}", one.mnemonic, take(one) | take(*other)));
    }
  }
  for (unsigned i = 0; i < counter_count; ++i) {
    if (counts[i] == no_wait) continue;
    const WaitRow& row = *fields_[i].row;
    add_line(lines, row.mask != 0 ? format("{} {:#x}", row.mnemonic, counts[i])
                                  : format("{} {}({})", row.mnemonic,
                                           row.field[0] != '\0' ? &row.field[0] : &counter_rows[i].name[0], counts[i]));
  }
}

// A line that names a register comes after the waits, which it may need itself.
std::string RuleTable::text_of(const Remedy& remedy) const {
  std::vector<std::string> lines;
  for (const std::string& line : remedy.lines) {
    if (line.ends_with(')')) add_line(lines, line);
  }
  add_waits(remedy.counts, lines);
  for (const std::string& line : remedy.lines) {
    if (!line.ends_with(')')) lines.push_back(line);
  }
  lines.insert(lines.end(), remedy.vector_slots, "v_nop");
  const unsigned longest = 1U << value_of(target_, Property::nop_bits);
  for (unsigned done = 0; done < remedy.wait_states; done += longest)
    lines.push_back(format("s_nop {}", std::min(remedy.wait_states - done, longest) - 1));
  std::string text;
  for (const std::string& line : lines) text += (text.empty() ? "" : "\n") + line;
  return text;
}

const FormRules& RuleTable::add_form(unsigned form) {
  FormRules& rules = *(forms_[form_table[form].traits] = std::make_unique<FormRules>());
  for (std::size_t i = 0; i < hazards_.size(); ++i) {
    rules.first_of[i] = hazards_[i]->first.admits(form);
    rules.second_of[i] = hazards_[i]->second.admits(form);
    if (rules.first_of[i]) rules.firsts.push_back(std::uint16_t(i));
  }
  for (const CountRow& row : count_rows) {
    if (available(row, target_) && row.counted.admits(form)) rules.counts.push_back(&row);
  }
  for (const WaitRow& row : wait_rows) {
    if (available(row, target_) && row.waiter.admits(form)) rules.waits.push_back(&row);
  }
  return rules;
}

}  // namespace wavesmith::core
