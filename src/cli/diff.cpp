// `wavesmith diff`: what changed between two binaries.
#include <algorithm>

#include "cli/commands.hpp"
#include "cli/frame/binary_input.hpp"
#include "cli/frame/text_output.hpp"

namespace wavesmith::cli {
namespace {

int run(const Arguments& arguments) {
  const DiffOptions options{arguments.target_options(), arguments.value("--kernel"),
                            unsigned(std::min<std::uint64_t>(arguments.number("-U").value_or(3), 1U << 30))};
  const Binary before = open_binary(arguments.operands()[0], arguments);
  const Binary after = open_binary(arguments.operands()[1], arguments);
  TextDestination destination("-", arguments);
  const bool differs = diff(before, after, options, destination.output());
  destination.commit();
  return differs ? 1 : 0;
}

constexpr Option options[] = {
    {"--kernel", "NAME", "Compare only this kernel"},
    {"-U --unified", "N", "Show this many lines around each change, instead of 3"},
    threads_option,
    limit_option,
};

}  // namespace

constexpr Command diff_command{
    .name = "diff",
    .summary = "Compare two binaries by kernel, ignoring addresses",
    .operands = "A B",
    .options = options,
    .run = run,
    .takes_target = true,
    .description = "Code, data, descriptors and metadata are compared. The exit status is 1 if they differ.",
};

}  // namespace wavesmith::cli
