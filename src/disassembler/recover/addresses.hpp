// Follows every address that code makes from the program counter, and pins the distances that can't be followed.
#pragma once

#include "disassembler/recover/scan.hpp"
#include "program/pc_flow.hpp"

namespace wavesmith::core {

/// The object's sections and functions, and the values of its relocations.
AddressMap map_addresses(const RecoveredObject& object);

/// An entry of a jump table.
struct TableEntry {
  Distance distance;
  unsigned width = 4;
};

struct FollowedAddresses {
  std::vector<Findings> findings;  // by section
  AddressMap map;                  // empty if nothing needs it
  std::vector<Distance> distances;
  std::vector<TableEntry> entries;
};

/// Needs the spans and the relocations' references. Turns constants among the code into spans of data, and for a source
/// adds the object's pins.
FollowedAddresses follow_addresses(RecoveredObject& object, Pipeline& pipeline);

}  // namespace wavesmith::core
