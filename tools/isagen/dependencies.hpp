// The statements `counter` and `hazard`.
#pragma once

#include "description.hpp"

namespace isagen {

struct DependencyFiles {
  std::string counters;  // their enumeration, and the tables' sizes
  std::string tables;    // what src/isa/dependencies.hpp declares
};

/// Adds a trait to the description for each condition on instructions, so this comes before the forms are made.
DependencyFiles generate_dependencies(Description& description);

}  // namespace isagen
