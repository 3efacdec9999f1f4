// `wavesmith readelf`: stands in for llvm-readelf on GPU objects.
#include "cli/llvm/readelf.hpp"

#include <utility>

#include "base/printable.hpp"
#include "cli/commands.hpp"
#include "cli/frame/terminal.hpp"
#include "cli/llvm/launcher.hpp"
#include "cli/llvm/versions.hpp"
#include "object/container/archive.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

constexpr Option option_list[] = {
    {"-h --file-header --file-headers", "", "Show the file's header"},
    {"-S --section-headers --sections", "", "Show the sections"},
    {"-l --program-headers --segments", "", "Show the segments"},
    {"-e --headers", "", "Show all three"},
    {"-r --relocations --relocs", "", "Show the relocations"},
    {"-s --symbols --syms", "", "Show the symbols"},
    {"--dyn-syms --dyn-symbols --dt", "", "Show the dynamic symbols"},
    {"-n --notes", "", "Show the notes, which hold the kernels' metadata"},
    {"-C --demangle", "", "Demangle C++ names"},
    {"--no-demangle", "", "Do not demangle them"},
    {"-W --wide", "", "Changes nothing: as in LLVM, no line is cut short"},
};

std::string describe(core::Bytes bytes, const std::string& name, const Arguments& arguments) try {
  if (!core::is_amdgpu_elf(bytes))
    throw Error("this is no ELF file for an AMD GPU; 'wavesmith extract' takes those out of a bundle or a library");
  const core::ElfFile file(bytes);
  if (arguments.has_fallback()) static_cast<void>(file.target());  // the real tool may know a newer processor
  const bool headers = arguments.has("-e");
  const bool demangle = arguments.choice("-C", "--no-demangle").value_or(false);
  std::string text;
  if (headers || arguments.has("-h")) text += readelf::file_header(file);
  if (headers || arguments.has("-S")) text += readelf::section_headers(file);
  if (headers || arguments.has("-l")) text += readelf::program_headers(file);
  if (arguments.has("-r")) text += readelf::relocations(file, demangle);
  if (arguments.has("-s") || arguments.has("--dyn-syms"))
    text += readelf::symbols(file, !arguments.has("-s"), demangle);
  if (arguments.has("-n")) text += readelf::notes(file);
  return text;
} catch (const Error& error) {
  core::throw_error("{}: {}", name, error.what());
}

std::string describe_file(const std::string& path, const Arguments& arguments) {
  const auto heading = [](const std::string& name) { return format("\nFile: {}\n", core::printable(name)); };
  const core::InputFile file = core::InputFile::binary(path);
  if (!core::is_archive(file.bytes()))
    return (arguments.operands().size() > 1 ? heading(path) : "") + describe(file.bytes(), path, arguments);
  std::string text;
  for (const core::ArchiveMember& member : core::read_archive(file.bytes(), path)) {
    const std::string name = format("{}({})", path, member.name);
    text +=
        heading(name) + describe(file.bytes().subspan(member.contents.offset, member.contents.size), name, arguments);
  }
  return text;
}

int run(const Arguments& arguments) {
  bool has_work = false;
  for (const char* name : {"-h", "-S", "-l", "-e", "-r", "-s", "--dyn-syms", "-n"})
    has_work = has_work || arguments.has(name);
  if (!has_work) {
    hand_on_if_possible(arguments, "nothing is asked for");
    throw UsageError("say what to show, such as -h, -S, -s or --notes");
  }
  arguments.files().add_output("-");
  // The launcher can hand a job on only before any of it is printed.
  std::string held;
  int status = 0;
  for (const std::string& path : arguments.operands()) {
    hand_on_if_stream(arguments, path);
    try {
      held += describe_file(path, arguments);
      if (!arguments.has_fallback()) print(std::exchange(held, {}));
    } catch (const Error& error) {
      hand_on_if_possible(arguments, error.what());
      print_error(error.what());
      status = 1;
    }
  }
  print(held);
  return status;
}

std::string version_text(const Arguments& /*arguments*/) { return vendor_line("LLVM version"); }

}  // namespace

constexpr Command readelf_command{
    .name = "readelf",
    .summary = "Show a GPU object's tables and notes as llvm-readelf does",
    .operands = "FILE...",
    .options = option_list,
    .run = run,
    .dialect = Dialect::llvm,
    .version = version_text,
};

}  // namespace wavesmith::cli
