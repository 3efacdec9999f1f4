#include "emulator/operation.hpp"

#include "isa/tables.hpp"

namespace wavesmith::core {
namespace {

// A form that means something else in one instruction set than in the first that has it.
struct Exception {
  std::uint16_t form, set, operation;
};

#include "isa/operations.inc"

}  // namespace

const Operation& operation_of(const Target& target, unsigned form) {
  const auto set = &instruction_set(target) - instruction_sets;
  for (const Exception& exception : exceptions) {
    if (exception.form == form && exception.set == set) return operation_table[exception.operation];
  }
  return operation_table[operations_of_forms[form]];
}

std::string_view describe(const Operation& operation) { return operation_texts[operation.text]; }

}  // namespace wavesmith::core
