// The statements `names` and `registers`.
#pragma once

#include <array>

#include "description.hpp"
#include "pool.hpp"

namespace isagen {

/// Fills the pools' named values, and returns the tables' names in order.
Words read_names(const Description& description, Pools& pools);

struct SpecialRegister {
  std::string name;
  unsigned code = 0;
  unsigned dwords = 0;
  unsigned value_class = 0;
  ProcessorSet processors;  // that take the name
  ProcessorSet decoded;     // that print it
};

std::vector<SpecialRegister> read_registers(const Description& description);
Table register_table(const std::vector<SpecialRegister>& registers, Pools& pools);

/// What each scalar code means in a variant.
struct ScalarCodes {
  std::array<unsigned, 256> classes{};
  std::array<std::array<unsigned, 256>, 2> special{};
  unsigned sgpr_count = 0;
  unsigned first_trap = 0;
};

ScalarCodes scalar_codes(const Description& description, Variant variant,
                         const std::vector<SpecialRegister>& registers);

/// As members of an InstructionSet.
std::string initialiser(const ScalarCodes& codes);

}  // namespace isagen
