// The generated files about instructions.
#pragma once

#include "description.hpp"
#include "pool.hpp"

namespace isagen {

struct InstructionFiles {
  std::string vocabulary;                         // enumerations of traits, slots and tables of names
  std::string tables;                             // what src/isa/tables.hpp declares
  std::map<std::string, std::string> operations;  // by file
};

InstructionFiles generate_instructions(const Description& description);

}  // namespace isagen
