// `wavesmith dis`: machine code as a listing, or as a source.
#include "cli/commands.hpp"
#include "cli/dis_json.hpp"
#include "cli/frame/binary_input.hpp"
#include "cli/frame/text_output.hpp"

namespace wavesmith::cli {
namespace {

int run(const Arguments& arguments) {
  const DisassemblyOptions options{arguments.target_options(), arguments.value("--kernel"), arguments.has("--source"),
                                   arguments.has("--alone")};
  const std::string& input = arguments.operands()[0];
  arguments.allow_one_of({"--raw", "--kernel"});
  arguments.allow_one_of({"--raw", "--limit"});
  arguments.allow_one_of({"--source", "--json"});
  if (options.alone && (!options.source || options.kernel.empty()))
    throw UsageError("--alone needs --source and --kernel");
  const bool json = arguments.has("--json");
  if (arguments.has("--raw") && options.target.mcpu.empty())
    throw UsageError("bare code names no processor; give one with --mcpu");
  TextDestination destination(arguments.value("-o", "-"), arguments);
  if (arguments.has("--raw")) {
    const core::InputFile code = core::InputFile::binary(input);
    json ? write_raw_json(code.bytes(), options, destination.output())
         : void(disassemble_raw(code.bytes(), options, destination.output()));
  } else {
    const Binary binary = open_binary(input, arguments, arguments.value("-o", "-"));
    if (!(json ? write_json(binary, options, destination.output())
               : disassemble(binary, options, destination.output()).ok))
      return 1;
  }
  destination.commit();
  return 0;
}

constexpr Option options[] = {
    {"-o --output", "OUT", "Write to this file instead of standard output"},
    {"--kernel", "NAME", "List only this kernel; with --source, choose the object that has it"},
    {"--source", "", "Write a whole source, which 'wavesmith as' turns into the same code"},
    {"--alone", "", "With --source and --kernel, write only that kernel and what it needs"},
    {"--json", "", "Write each instruction with its operands and facts, as JSON"},
    {"--raw", "", "Read bare code instead of a code object; needs --mcpu"},
    {"-j --threads", threads_option.value, threads_option.help},
    limit_option,
};

}  // namespace

constexpr Command dis_command{
    .name = "dis",
    .summary = "Disassemble a binary into a listing, or into a source to edit",
    .operands = "FILE",
    .options = options,
    .run = run,
    .takes_target = true,
    .description =
        "To patch a kernel:\n"
        "  wavesmith dis --source kernel.hsaco -o kernel.s\n"
        "  wavesmith as kernel.s -o patched.hsaco",
};

}  // namespace wavesmith::cli
