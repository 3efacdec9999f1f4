// The statements of isa/operations/: `natives`, `functions` and `operations`.
#pragma once

#include <map>
#include <set>

#include "operations/expression.hpp"

namespace isagen {

/// Work with real structure, which C++ does under this name.
struct Native {
  const Line* line = nullptr;
  unsigned unit = 0;  // in Catalogue::units
  unsigned code = 0;  // among the unit's natives
  Words parameters;
  std::string prose;
};

/// A function of src/emulator/alu/functions.hpp.
struct Function {
  const Line* line = nullptr;
  Words parameters;  // their types
  std::string result;
  std::string prose;
};

/// One line of `operations`.
struct Definition {
  const Line* line = nullptr;
  Words types;  // of the first argument
  Expression body;
};

struct Unit {
  std::string name;
  Words natives;
};

struct Catalogue {
  std::vector<Unit> units;
  std::map<std::string, Native> natives;
  std::map<std::string, Function> functions;
  std::map<std::string, std::vector<Definition>> operations;  // the first whose types match counts
  mutable std::set<const Line*> used;
};

Catalogue read_catalogue(const std::vector<Statement>& statements);

/// Throws for a definition that no row has led to.
void refuse_unused(const Catalogue& catalogue);

}  // namespace isagen
