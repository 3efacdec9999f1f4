// `wavesmith fix`: a source with its missing waits and wait states added.
#include "wavesmith/fix.hpp"

#include "base/io/files.hpp"
#include "cli/assembling.hpp"
#include "cli/commands.hpp"
#include "cli/examining.hpp"

namespace wavesmith::cli {
namespace {

constexpr std::uint32_t screenful_of_errors = 20;

int run(const Arguments& arguments) {
  const std::string output = arguments.value("-o");
  if (output.empty())
    throw UsageError("fix needs a file to write: -o OUT, which may be FILE itself, or - for standard output");
  const std::string& input = arguments.operands()[0];
  FixOptions options{source_options(arguments, screenful_of_errors), allowed_rules(arguments)};
  if (arguments.has("--fatal-warnings")) options.input.warnings = Warnings::as_errors;
  const FixedSource fixed = fix({input}, options);
  // The source itself may be replaced, but nothing else that was read.
  core::FileLedger ledger = arguments.other_files(fixed.files);
  if (core::is_stream_name(output)) ledger.add_inputs({&input, 1});
  ledger.add_output(output);
  show_messages({.diagnostics = fixed.diagnostics});
  if (!fixed.ok) return 1;
  core::write_file(output, core::bytes_of(fixed.source));
  return 0;
}

constexpr Option options[] = {
    {"-o --output", "OUT", "The file to write; it may be the source itself"},
    {"--allow", "RULE,...", "Neither mend nor report these rules"},
    {"--fatal-warnings", "", "Take warnings for errors"},
    include_option,
    defsym_option,
    altmacro_option,
    limit_option,
};

}  // namespace

constexpr Command fix_command{
    .name = "fix",
    .summary = "Add the missing waits and wait states to a source",
    .operands = "FILE",
    .options = options,
    .run = run,
    .takes_target = true,
    .description =
        "It adds what 'wavesmith check --pedantic' asks for, and leaves every other line as it is.\n"
        "If an error is left, it is reported and nothing is written.",
};

}  // namespace wavesmith::cli
