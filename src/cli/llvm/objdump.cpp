// `wavesmith objdump`: stands in for llvm-objdump.
#include "api/cpp/disassemble.hpp"
#include "cli/commands.hpp"
#include "cli/frame/binary_input.hpp"
#include "cli/frame/terminal.hpp"
#include "cli/frame/text_output.hpp"

namespace wavesmith::cli {
namespace {

std::string joined(const std::vector<std::string>& values) {
  std::string text;
  for (const std::string& value : values) text += (text.empty() ? "" : ",") + value;
  return text;
}

ObjdumpOptions read_options(const Arguments& arguments) {
  ObjdumpOptions options{
      .mcpu = arguments.value("--mcpu"),
      .mattr = joined(arguments.values("--mattr")),
      .llvm_version = unsigned(
          arguments.number("--llvm-version").value_or(arguments.value("--triple").starts_with("amdgpu") ? 24 : 0)),
      .file_headers = arguments.has("-f"),
      .section_headers = arguments.has("-h"),
      .syms = arguments.has("-t"),
      .dynamic_syms = arguments.has("-T"),
      .reloc = arguments.has("-r"),
      .dynamic_reloc = arguments.has("-R"),
      .full_contents = arguments.has("-s"),
      .disassemble = arguments.has("-d"),
      .disassemble_all = arguments.has("-D"),
      .disassemble_zeroes = arguments.has("-z"),
      .line_numbers = arguments.has("-l"),
      .symbolize_operands = arguments.has("--symbolize-operands"),
      .no_leading_addr = arguments.has("--no-leading-addr"),
      .demangle = arguments.choice("-C", "--no-demangle").value_or(false),
      .start_address = arguments.number("--start-address").value_or(0),
      .stop_address = arguments.number("--stop-address").value_or(~std::uint64_t(0)),
      .sections = arguments.values("-j"),
      .disassemble_symbols = arguments.list("--disassemble-symbols"),
  };
  if (arguments.has("--offloading")) options.offloading = core::write_file;
  if (options.start_address >= options.stop_address)
    throw UsageError("the start address must be below the stop address");
  return options;
}

// A rehearsal, which learns the names before anything is written. Messages are left to the real run.
void claim_entries(const Binary& binary, const std::string& mcpu, core::FileLedger& ledger) {
  const auto claim = [&](const std::string& path, core::Bytes) { ledger.add_output(path); };
  objdump(binary, {.mcpu = mcpu, .offloading = claim},
          {.write = [](std::string_view) {}, .message = [](Severity, std::string_view) {}});
}

int run(const Arguments& arguments) {
  const ObjdumpOptions options = read_options(arguments);
  bool has_work = false;
  for (const char* name :
       {"-d", "-D", "-l", "-f", "-h", "-t", "-T", "-r", "-R", "-s", "--disassemble-symbols", "--offloading"}) {
    has_work = has_work || arguments.has(name);
  }
  if (!has_work) throw UsageError("say what to show, such as -d, -h, -r or -t");
  for (const char* name : {"--triple", "--arch-name"}) {
    if (arguments.has(name) && !arguments.value(name).starts_with("amdgcn") &&
        !arguments.value(name).starts_with("amdgpu"))
      throw UsageError("the only architecture is amdgcn, or amdgpu");
  }
  TextDestination destination("-", arguments);
  bool clean = true;
  core::FileLedger ledger = options.offloading ? arguments.files() : core::FileLedger();
  for (const std::string& path : arguments.operands()) {
    const Binary binary = open_binary(path, arguments);
    ledger.add_inputs(binary.files());
    if (options.offloading) claim_entries(binary, options.mcpu, ledger);
    clean = objdump(binary, options, destination.output()).ok && clean;
  }
  destination.commit();
  return clean ? 0 : 1;
}

constexpr Option options[] = {
    {"-d --disassemble", "", "Disassemble the sections that hold code"},
    {"-D --disassemble-all", "", "Disassemble all sections"},
    {"--disassemble-symbols", "NAMES", "Disassemble only these symbols, with commas between them"},
    {"-z --disassemble-zeroes", "", "Do not skip runs of zeros"},
    {"-l --line-numbers", "", "Disassemble, and show source files and lines"},
    {"--start-address", "N", "Start at this address"},
    {"--stop-address", "N", "Stop at this address"},
    {"--symbolize-operands", "", "Give each branch target a label"},
    {"--no-leading-addr --no-addresses", "", "Leave out the addresses of symbols and relocations"},
    {"--no-show-raw-insn", "", "Changes nothing: as in LLVM, GPU encodings are part of each line's comment"},
    {"-f --file-headers", "", "Show the file's header"},
    {"-h --section-headers --headers", "", "Show the sections"},
    {"-t --syms", "", "Show the symbols"},
    {"-T --dynamic-syms", "", "Show the dynamic symbols"},
    {"-r --reloc", "", "Show the relocations"},
    {"-R --dynamic-reloc", "", "Show the dynamic relocations"},
    {"-s --full-contents", "", "Show the sections' bytes"},
    {"-j --section", "NAME", "Show only this section; may be repeated"},
    {"-C --demangle", "", "Demangle C++ names"},
    {"--no-demangle", "", "Do not demangle them"},
    {"--offloading", "", "Write each entry of the file's offload bundles to a file beside it"},
    {"--mcpu", "T", "Read the code as this processor's; in a container, choose its objects"},
    {"--mattr", "FEATURES", "Turn features on or off, as in +wavefrontsize64,-real-true16"},
    {"--triple", "TRIPLE", "Must be for amdgcn or amdgpu"},
    {"--arch-name", "NAME", "Must be amdgcn or amdgpu"},
    llvm_version_option,
    threads_option,
    limit_option,
};

}  // namespace

constexpr Command objdump_command{
    .name = "objdump",
    .summary = "Stand in for llvm-objdump",
    .operands = "FILE...",
    .options = options,
    .run = run,
    .dialect = Dialect::llvm,
};

}  // namespace wavesmith::cli
