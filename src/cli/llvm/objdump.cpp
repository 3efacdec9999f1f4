// `wavesmith objdump`: stands in for llvm-objdump.
#include <algorithm>
#include <filesystem>

#include "api/cpp/disassemble.hpp"
#include "base/format.hpp"
#include "cli/commands.hpp"
#include "cli/frame/binary_input.hpp"
#include "cli/frame/terminal.hpp"
#include "cli/frame/text_output.hpp"
#include "cli/llvm/launcher.hpp"
#include "cli/llvm/versions.hpp"
#include "isa/target_options.hpp"
#include "object/elf/outline.hpp"
#include "object/elf/reader.hpp"

namespace wavesmith::cli {
namespace {

std::string joined(const std::vector<std::string>& values) {
  std::string text;
  for (const std::string& value : values) text += (text.empty() ? "" : ",") + value;
  return text;
}

// The object names the path, so it may be anything, and only a plain file is read.
std::optional<std::string> read_source(const std::string& path) {
  try {
    if (std::error_code unused; path == "-" || !std::filesystem::is_regular_file(path, unused)) return std::nullopt;
    const core::OpenFile file(path);
    return file.size() == 0 ? "" : std::string(core::InputFile::binary(file).text());
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool names_architecture(std::string_view text) { return text.starts_with("amdgcn") || text.starts_with("amdgpu"); }

// With --offloading, --arch-name may name a processor.
void apply_architecture(const Arguments& arguments, ObjdumpOptions& options) {
  const std::string name = arguments.value("--arch-name", "amdgcn");
  if (!names_architecture(arguments.value("--triple", "amdgcn")) || (!names_architecture(name) && !options.offloading))
    throw UsageError("the only architecture is amdgcn, or amdgpu");
  options.host_entries = !arguments.has("--arch-name");
  if (names_architecture(name)) return;
  arguments.allow_one_of({"--arch-name", "--mcpu"});
  options.mcpu = name;
}

ObjdumpOptions read_options(const Arguments& arguments) {
  constexpr std::string_view tasks[] = {"-d",          "-D", "-l", "-S", "-f", "-p", "-h",
                                        "-x",          "-t", "-T", "-r", "-R", "-s", "--disassemble-symbols",
                                        "--offloading"};
  if (std::ranges::none_of(tasks, [&](std::string_view name) { return arguments.has(name); }))
    throw UsageError("say what to show, such as -d, -h, -r or -t");
  const bool all_headers = arguments.has("-x");
  ObjdumpOptions options{
      .mcpu = arguments.value("--mcpu"),
      .mattr = joined(arguments.values("--mattr")),
      .llvm_version = unsigned(
          arguments.number("--llvm-version").value_or(arguments.value("--triple").starts_with("amdgpu") ? 24 : 0)),
      .file_headers = all_headers || arguments.has("-f"),
      .private_headers = all_headers || arguments.has("-p"),
      .section_headers = all_headers || arguments.has("-h"),
      .syms = all_headers || arguments.has("-t"),
      .dynamic_syms = arguments.has("-T"),
      .reloc = all_headers || arguments.has("-r"),
      .dynamic_reloc = arguments.has("-R"),
      .full_contents = arguments.has("-s"),
      .disassemble = arguments.has("-d"),
      .disassemble_all = arguments.has("-D"),
      .disassemble_zeroes = arguments.has("-z"),
      .line_numbers = arguments.has("-l"),
      .show_all_symbols = arguments.has("--show-all-symbols"),
      .symbolize_operands = arguments.has("--symbolize-operands"),
      .no_leading_addr = arguments.has("--no-leading-addr"),
      .demangle = arguments.choice("-C", "--no-demangle").value_or(false),
      .start_address = arguments.number("--start-address").value_or(0),
      .stop_address = arguments.number("--stop-address").value_or(~std::uint64_t(0)),
      .sections = arguments.values("-j"),
      .disassemble_symbols = arguments.list("--disassemble-symbols"),
  };
  if (arguments.has("--offloading")) options.offloading = core::write_file;
  if (arguments.has("-S")) options.read_source = read_source;
  apply_architecture(arguments, options);
  if (options.start_address >= options.stop_address)
    throw UsageError("the start address must be below the stop address");
  return options;
}

// For any other file, the real tool shows the host's code where this one shows the GPU's.
void require_code_objects(const Arguments& arguments, const ObjdumpOptions& options) {
  for (const std::string& path : arguments.operands()) {
    hand_on_if_stream(arguments, path);
    const core::RangeReader file = core::RangeReader::open(path);
    if (!core::is_amdgpu_elf(file.read(file.whole().part(0, sizeof(Elf64_Ehdr))).bytes))
      throw HandOn(core::format("'{}' is no GPU object", path));
    const core::SharedBytes outline = read_outline(file, file.whole(), core::Detail::target);
    static_cast<void>(overridden(core::ElfFile(outline.bytes).target(),
                                 TargetOptions{.mcpu = options.mcpu, .attributes = options.mattr}));
  }
}

// A rehearsal learns the names of all files' entries before any is written. Messages are left to the real run.
std::vector<Binary> open_for_extraction(const Arguments& arguments, const ObjdumpOptions& options) {
  core::FileLedger ledger = arguments.files();
  const auto claim = [&](const std::string& path, core::Bytes) { ledger.add_output(path); };
  std::vector<Binary> binaries;
  for (const std::string& path : arguments.operands()) {
    const Binary& binary = binaries.emplace_back(open_binary(path, arguments));
    ledger.add_inputs(binary.files());
    objdump(binary, {.mcpu = options.mcpu, .offloading = claim, .host_entries = options.host_entries},
            {.write = [](std::string_view) {}, .message = [](Severity, std::string_view) {}});
  }
  return binaries;
}

int run(const Arguments& arguments) {
  const ObjdumpOptions options = or_hand_on(arguments, [&] { return read_options(arguments); });
  if (arguments.has_fallback()) or_hand_on(arguments, [&] { require_code_objects(arguments, options); });
  TextDestination destination("-", arguments);
  const std::vector<Binary> opened =
      options.offloading ? open_for_extraction(arguments, options) : std::vector<Binary>();
  bool clean = true;
  for (std::size_t i = 0; i < arguments.operands().size(); ++i) {
    const Binary binary = opened.empty() ? open_binary(arguments.operands()[i], arguments) : opened[i];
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
    {"-S --source", "", "Disassemble, and show the source's text"},
    {"--show-all-symbols", "", "Show every symbol at an address, not only the last"},
    {"--start-address", "N", "Start at this address"},
    {"--stop-address", "N", "Stop at this address"},
    {"--symbolize-operands", "", "Give each branch target a label"},
    {"--no-leading-addr --no-addresses", "", "Leave out the addresses of symbols and relocations"},
    {"--no-show-raw-insn", "", "Changes nothing: as in LLVM, GPU encodings are part of each line's comment"},
    {"-w --wide --print-imm-hex --no-print-imm-hex", "", "As in LLVM, these change nothing for AMD GPUs"},
    {"-f --file-headers", "", "Show the file's header"},
    {"-p --private-headers", "", "Show the segments and the dynamic table"},
    {"-x --all-headers", "", "The same as -f -p -h -t -r"},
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
    {"--arch-name", "NAME", "amdgcn or amdgpu; with --offloading, also the processor whose objects to write"},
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
    .version = llvm_version_text,
};

}  // namespace wavesmith::cli
