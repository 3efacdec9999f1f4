// The statements `kind`, `counter` and `hazard`. docs/check.md is their manual.
#pragma once

#include "instructions.hpp"

namespace isagen {

struct DependencyFiles {
  std::string kinds;   // enumerations of kinds and counters
  std::string tables;  // what src/isa/dependencies.hpp declares
};

DependencyFiles generate_dependencies(const Description& description, const std::vector<FormSummary>& forms);

}  // namespace isagen
