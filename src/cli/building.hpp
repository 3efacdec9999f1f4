// Assembling into files, for `as`, `mc` and `cc`. Which files a source reads is known only once it has been assembled,
// so no output gets its name before then. A run that would replace one of them throws, and writes nothing.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "cli/frame/depfile.hpp"
#include "cli/frame/options.hpp"
#include "wavesmith/assemble.hpp"

namespace wavesmith::cli {

struct Job {
  std::span<const AssemblyInput> inputs;
  std::string output;
  std::optional<Depfile> depfile;
};

using Producer = std::function<Assembly(std::span<const AssemblyInput>, const AssembleOptions&)>;
Assembly assemble_plainly(std::span<const AssemblyInput> inputs, const AssembleOptions& options);

/// Shows the messages, and returns the exit status.
int build(const Arguments& arguments, const Job& job, AssembleOptions options,
          const Producer& produce = assemble_plainly);

/// Likewise. A job that fails does not stop the others. `folder` is made if need be.
int build_batch(const Arguments& arguments, std::span<const Job> jobs, const AssembleOptions& options,
                const std::string& folder, const Producer& produce = assemble_plainly);

}  // namespace wavesmith::cli
