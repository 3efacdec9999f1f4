#include "analysis/rule_table.hpp"

#include "base/format.hpp"
#include "codec/controls.hpp"

namespace wavesmith::core {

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

// One `s_waitcnt` has a field for each of several counters; any other counter gets an instruction of its own.
std::string RuleTable::wait_text(const Counts& counts) const {
  std::string joined;
  std::string text;
  for (unsigned i = 0; i < counter_count; ++i) {
    if (counts[i] == no_wait) continue;
    const WaitRow& row = *fields_[i].row;
    if (row.mask != 0) {
      text += format("\n{} {:#x}", row.mnemonic, counts[i]);
    } else if (row.field[0] != '\0') {
      text += format("\n{} {}({})", row.mnemonic, row.field, counts[i]);
    } else {
      joined += format("{} {}({})", joined.empty() ? row.mnemonic : "", counter_rows[i].name, counts[i]);
    }
  }
  return joined.empty() ? text.substr(1) : joined + text;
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
