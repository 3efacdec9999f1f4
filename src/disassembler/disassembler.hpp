// The jobs that the disassembler does on one object, from its bytes to the end.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "disassembler/text_writer.hpp"

namespace wavesmith::core {

/// A listing or a source. `own` is the target that the object's header names.
void write_disassembly(const std::shared_ptr<const InputObject>& input, const Target& own,
                       const DisassemblyOptions& options, bool colour, TextWriter& writer);
void write_bare_code(Bytes code, const Target& target, const DisassemblyOptions& options, bool colour,
                     TextWriter& writer);

/// Empty if there is no difference.
std::string diff_objects(const std::shared_ptr<const InputObject>& before,
                         const std::shared_ptr<const InputObject>& after, const DiffOptions& options, bool colour,
                         TextWriter& writer);

/// Instructions without a gap, which have one owner and one wave size.
struct CodeRun {
  std::string name;
  bool is_kernel = false;
  std::uint64_t address = 0;
  Bytes code;
  Target target;
};

std::vector<CodeRun> find_code_runs(const std::shared_ptr<const InputObject>& input);

}  // namespace wavesmith::core
