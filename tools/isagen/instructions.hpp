// The generated files about instructions.
#pragma once

#include "description.hpp"
#include "pool.hpp"

namespace isagen {

struct InstructionFiles {
  std::string vocabulary;  // enumerations of traits, slots and tables of names
  std::string tables;      // what src/isa/tables.hpp declares
};

InstructionFiles generate_instructions(const Description& description);

}  // namespace isagen
