#include "analysis/counters.hpp"

#include "codec/facts.hpp"
#include "isa/dependencies.hpp"

namespace wavesmith::core {

std::vector<std::string_view> counters_of(const Instruction& instruction, const Target& target) {
  const unsigned qualities = qualities_of(instruction, accesses_of(instruction, target), target);
  std::vector<std::string_view> names;
  for (const CountRow& row : count_rows) {
    const std::string_view name = counter_rows[unsigned(row.counter)].name;
    if (available(row, target) && !counter_rows[unsigned(row.counter)].alu &&
        row.counted.holds(instruction.form, qualities) && (names.empty() || names.back() != name))
      names.push_back(name);
  }
  return names;
}

}  // namespace wavesmith::core
