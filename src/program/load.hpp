// What `check` and `analyze` work on. A source is assembled and then read like any other object, so that both kinds
// of input get the same answers; only the names of places differ.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "program/program.hpp"

namespace wavesmith::core {

class SourceMap;

struct LoadedProgram {
  std::string name;
  const ElfFile& file;
  Target target;  // as it was given
  Program program;
  const SourceMap* source = nullptr;                    // null for a binary
  std::optional<std::vector<std::string_view>> chosen;  // sorted

  [[nodiscard]] bool is_chosen(std::string_view function) const;
};

using ProgramVisitor = std::function<void(const LoadedProgram&)>;

/// Is told how many code objects an input has, and loads each by its index, on any thread.
using ProgramLoader = std::function<void(std::size_t index, const ProgramVisitor&)>;
using InputVisitor = std::function<void(std::size_t count, const ProgramLoader&)>;

/// The program lasts as long as the visit. `name` is the input's, for messages. `kernel` chooses functions as
/// `--kernel` does, or is empty for all; it is an error if nothing matches.
void visit_file(const ElfFile& file, const Target& target, const std::string& name, const std::string& kernel,
                const ProgramVisitor& visit);
void visit_assembled(const Object& object, SourceMap& source, const std::string& name, const std::string& kernel,
                     const ProgramVisitor& visit);

}  // namespace wavesmith::core
