#include "analysis/rule_table.hpp"

#include "codec/controls.hpp"

namespace wavesmith::core {

RuleTable::RuleTable(const Target& target) : target_(target), forms_(traits_table_size) {
  for (const HazardRow& row : hazard_rows) {
    if (available(row, target)) hazards_.push_back(&row);
  }
  for (const WaitRow& row : wait_rows) {
    if (!available(row, target)) continue;
    const std::string_view name = counter_rows[unsigned(row.counter)].name;
    const unsigned mask = row.mask != 0 ? row.mask : find_name(names_of(NameTable::wait_counters), name, target)->value;
    wait_masks_[&row - wait_rows] = mask;
    WaitField& field = fields_[unsigned(row.counter)];
    if (field.row == nullptr) field = {&row, mask, gather_bits(mask, mask)};
  }
}

const FormRules& RuleTable::add_form(unsigned form) {
  FormRules& rules = *(forms_[form_table[form].traits] = std::make_unique<FormRules>());
  for (std::size_t i = 0; i < hazards_.size(); ++i) {
    rules.first_of[i] = hazards_[i]->first.admits(form);
    if (hazards_[i]->second.admits(form)) rules.second_of.push_back(std::uint16_t(i));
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
