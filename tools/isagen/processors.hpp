// The statements `generation`, `group`, `feature` and `property`.
#pragma once

#include <map>
#include <optional>

#include "condition.hpp"

namespace isagen {

struct Processor {
  std::string name;
  std::string generation;
  long long elf_machine = 0;
  Words version;
  Words other_names;
  std::vector<long long> properties;
};

struct Processors {
  std::vector<Processor> list;
  std::map<std::string, ProcessorSet> sets;  // processors, generations, groups and features
  Words features;
  Words properties;

  [[nodiscard]] ProcessorSet all() const { return everywhere >> (64 - list.size()); }
};

Processors read_processors(const std::vector<Statement>& statements);

/// The processors that a name or a range `a..b` stands for, if it is one.
std::optional<ProcessorSet> find_set(const Processors& processors, const std::string& name);

/// Where a condition about processors alone holds.
ProcessorSet processors_where(const Processors& processors, const Line& line, std::string_view condition);

void write_enum(std::ostream& out, const std::string& type, const std::string& count, const Words& names);
std::string features_header(const Processors& processors);
std::string processor_table(const Processors& processors);

}  // namespace isagen
