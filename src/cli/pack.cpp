// `wavesmith pack`: code objects into a new bundle, or back into their container.
#include "wavesmith/pack.hpp"

#include <unistd.h>

#include "base/io/files.hpp"
#include "cli/commands.hpp"
#include "cli/frame/binary_input.hpp"

namespace wavesmith::cli {
namespace {

int run(const Arguments& arguments) {
  const std::string output = arguments.value("-o");
  if (output.empty()) throw UsageError("pack needs a file to write: -o OUT");
  const std::string container = arguments.value("--into");
  core::FileLedger ledger = arguments.files();
  // A file may take the container's place once it is complete, but a stream would spoil it while it is being read.
  if (core::is_stream_name(output)) ledger.add_inputs({&container, 1});
  ledger.add_output(output);

  std::vector<CodeObject> objects;
  for (const std::string& path : arguments.operands()) {
    const Binary binary = open_binary(path, arguments, output);
    for (const std::size_t index : binary.find()) objects.push_back(binary.object(index));
  }
  PackOptions options{.compress = arguments.has("--compress")};
  if (arguments.has("--into")) options.into = Binary::open(container, limits_from(arguments));
  if (options.into) ledger.add_inputs(options.into->files());
  core::OutputFile file(output, options.into && ::access(container.c_str(), X_OK) == 0);
  pack(objects, options, [&](core::Bytes piece) { file.write(piece); });
  file.commit();
  return 0;
}

constexpr Option options[] = {
    {"-o --output", "OUT", "The file to write; it may be the container itself"},
    {"--into", "CONTAINER", "Copy this bundle, kpack, archive, program or library, with the new objects in it"},
    {"--compress", "", "Compress the bundle; with --into, each bundle that changes"},
    limit_option,
};

}  // namespace

constexpr Command pack_command{
    .name = "pack",
    .summary = "Make an offload bundle, or put code objects back into their container",
    .operands = "OBJECT...",
    .options = options,
    .run = run,
    .description =
        "With --into, each object replaces the one that has its target and kernels:\n"
        "  wavesmith pack patched.hsaco --into libfoo.so -o patched/libfoo.so",
};

}  // namespace wavesmith::cli
