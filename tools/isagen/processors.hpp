// The family tree of processors: the statements `generation`, `series`, `features` and `properties`.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "language/condition.hpp"

namespace isagen {

/// What a processor is like. Each generation, series and processor starts from its parent's.
struct Abilities {
  std::set<std::string> features;
  std::map<std::string, long long> properties;
};

/// A node of the tree. A series belongs to the nearest generation above it.
struct Generation {
  std::string name;
  std::optional<std::size_t> parent;
  bool series = false;
  Abilities abilities;
};

struct Processor {
  std::string name;
  std::size_t generation = 0;  // or series
  long long elf_machine = 0;
  Words version;
  Words other_names;
  Abilities abilities;
};

struct Feature {
  std::string name;
  const Line* line = nullptr;
  bool in_code = false;    // C++ sees it as Feature::NAME
  bool is_public = false;  // users do too
};

/// One truth value for each processor.
using ProcessorSet = std::vector<bool>;

struct Processors {
  std::vector<Generation> generations;  // parents first
  std::vector<Processor> list;
  std::vector<Feature> features;  // public ones first
  Words properties;
};

Processors read_processors(const std::vector<Statement>& statements);

std::optional<std::size_t> find_generation(const Processors& processors, std::string_view name);

/// Whether `generation` is `ancestor` or comes from it.
bool descends(const Processors& processors, std::size_t generation, std::size_t ancestor);

/// The processors that a feature, a generation, a series or a range `a..b` stands for, if the name is one of those.
std::optional<ProcessorSet> find_set(const Processors& processors, const std::string& name);

/// Explains why a condition cannot have this name. `what` lists the kinds of name that it can have.
[[noreturn]] void refuse_name(const Processors& processors, const Line& line, const std::string& name,
                              const std::string& what);

/// Where a condition about processors alone holds, among those of `within` if that is given.
ProcessorSet processors_where(const Processors& processors, const Line& line, std::string_view condition,
                              const ProcessorSet& within = {});

/// Where each lone `@condition` of a line holds, likewise.
ProcessorSet processors_of_line(const Processors& processors, const Line& line, const ProcessorSet& within = {});

/// Of the run time's ProcessorSet.
std::string initialiser(const ProcessorSet& set);

std::string features_header(const Processors& processors);
std::string processor_table(const Processors& processors);

}  // namespace isagen
