// `wavesmith ld`: what builds pass to ld.lld to make a code object.
#include "cli/llvm/ld.hpp"

#include <algorithm>
#include <filesystem>

#include "base/format.hpp"
#include "cli/commands.hpp"
#include "cli/frame/terminal.hpp"
#include "cli/llvm/launcher.hpp"
#include "cli/llvm/versions.hpp"
#include "object/container/archive.hpp"
#include "object/container/scanner.hpp"
#include "object/elf/reader.hpp"
#include "object/link/linker.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

constexpr Option option_list[] = {
    {"-o --output", "FILE", "Where to write; by default a.out"},
    {"-shared -Bshareable", "", "Make a code object, which is the only kind of output"},
    {"-flavor", "gnu", "The only one"},
    {"-m", "elf64_amdgpu", "The only emulation"},
    {"--no-undefined", "", "Refuse references to symbols that no input defines"},
    {"-z", "defs|undefs|noexecstack|relro", "The first two turn that on and off, and the others are the defaults"},
    {"--build-id", "[STYLE]", "Add a build ID: sha1, md5, fast, uuid, 0xHEX or none"},
    {"-l --library", "NAME", "Link libNAME.a, or for :NAME that very file"},
    {"-L --library-path", "DIR", "Look for libraries here"},
    {"--whole-archive", "", "Link every member of the archives that follow"},
    {"--no-whole-archive", "", "Link only those that define a symbol which is needed"},
    {"-s --strip-all", "", "Leave out the symbol table and the debug sections"},
    {"-S --strip-debug", "", "Leave out the debug sections"},
    {"-O", "0|1|2|3", "Any but 1 is refused if a loaded section has mergeable contents"},
    {"-v -V", "", "Show the version, and link if there are inputs"},
    {"--start-group --end-group --as-needed --no-as-needed --no-gc-sections --fatal-warnings --no-fatal-warnings "
     "--no-undefined-version",
     "", "As in lld, these change nothing in a code object"},
    {"--threads --color-diagnostics", "[VALUE]", "Nor do these"},
    {"-plugin-opt", "OPTION", "For bitcode, which is refused; those that would change more are refused too"},
    {"-mllvm --lto-partitions --thinlto-jobs --thinlto-cache-dir --lto-O* --lto-CGO*", "VALUE", "For bitcode"},
    {"--save-temps", "", "For bitcode"},
};

void require_value(const Arguments& arguments, std::string_view name, std::string_view only) {
  for (const std::string& value : arguments.values(name)) {
    if (value != only) throw UsageError(format("{} takes {}, not '{}'", name, only, value));
  }
}

// Others, such as emit-asm, replace the link by something else.
bool only_concerns_bitcode(std::string_view plugin_option) {
  constexpr std::string_view starts[] = {"-", "O", "mcpu=", "jobs=", "lto-partitions=", "save-temps"};
  return plugin_option == "thinlto" ||
         std::ranges::any_of(starts, [&](std::string_view start) { return plugin_option.starts_with(start); });
}

// As in lld, a shared library comes first, and is then refused as an input.
std::string find_library(std::string_view name, const std::vector<std::string>& folders) {
  const std::vector<std::string> files = name.starts_with(':')
                                             ? std::vector{std::string(name.substr(1))}
                                             : std::vector{format("lib{}.so", name), format("lib{}.a", name)};
  for (const std::string& folder : folders) {
    for (const std::string& file : files) {
      const std::filesystem::path path = std::filesystem::path(folder) / file;
      if (std::error_code unused; std::filesystem::exists(path, unused)) return path;
    }
  }
  core::throw_error("-l{}: no folder from -L has {}", name, files.back());
}

std::string version_text(const Arguments& /*arguments*/) {
  std::string line = vendor_line("LLD");
  return line.insert(line.size() - 1, " (compatible with GNU linkers)");
}

int run(const Arguments& arguments) {
  if (arguments.has("-v")) {
    hand_on_if_possible(arguments, about_the_tool);
    print(version_text(arguments));
    if (arguments.operands().empty() && !arguments.has("-l")) return 0;
  }
  const LinkLine line = or_hand_on(arguments, [&] { return read_link_line(arguments); });
  const std::string path = arguments.value("-o", "a.out");
  core::FileLedger ledger = arguments.files();
  LinkInputs inputs(line);
  or_hand_on(arguments, [&] {
    for (const LinkLine::Input& input : line.inputs) {
      hand_on_if_stream(arguments, input.path);
      inputs.add_file(input);
      ledger.add_inputs({&input.path, 1});
    }
    inputs.check_supported(arguments);
  });
  ledger.add_output(path);
  core::OutputFile output(path, true);
  if (output.is_terminal()) throw UsageError("the output is binary, so name a file for it with -o");
  output.write(inputs.link());
  output.commit();
  return 0;
}

}  // namespace

LinkLine read_link_line(const Arguments& arguments) {
  require_value(arguments, "-flavor", "gnu");
  require_value(arguments, "-m", "elf64_amdgpu");
  if (!arguments.has("-shared")) throw UsageError("-shared is missing: a code object is the only kind of output");
  LinkLine line{.options = {.build_id = arguments.value("--build-id", "none"),
                            .strip_debug = arguments.has("-S"),
                            .strip_all = arguments.has("-s")},
                .usual_merging = arguments.value("-O", "1") == "1"};
  static_cast<void>(core::parse_build_id(line.options.build_id));
  const std::vector<std::string> folders = arguments.values("-L");
  bool whole_archive = false;
  for (const auto& [name, value] : arguments.in_order()) {
    if (name.empty() || name == "-l") {
      line.inputs.push_back({name.empty() ? std::string(value) : find_library(value, folders), whole_archive});
    } else if (name.ends_with("-whole-archive")) {
      whole_archive = name == "--whole-archive";
    } else if (name == "--no-undefined" || (name == "-z" && value.ends_with("defs"))) {
      line.options.no_undefined = value != "undefs";
    } else if (name == "-plugin-opt" && !only_concerns_bitcode(value)) {
      throw UsageError(format("unsupported option '-plugin-opt={}'", value));
    }
  }
  if (line.inputs.empty()) throw UsageError("FILE is missing");
  return line;
}

core::Object LinkInputs::read(core::Bytes bytes, std::string name) {
  if (core::is_bitcode(bytes)) core::throw_error("{}: this is LLVM bitcode, which only lld can compile", name);
  if (!core::is_elf(bytes)) core::throw_error("{}: this is no ELF object or archive", name);
  return core::read_object(bytes, names_.emplace_back(std::move(name)));
}

void LinkInputs::add_file(const LinkLine::Input& input) {
  const core::Bytes bytes = files_.emplace_back(core::InputFile::binary(input.path)).bytes();
  if (!core::is_archive(bytes)) return selection_.add(read(bytes, input.path));
  for (const core::ArchiveMember& member : core::read_archive(bytes, input.path)) {
    core::Object object =
        read(bytes.subspan(member.contents.offset, member.contents.size), format("{}({})", input.path, member.name));
    input.whole_archive ? selection_.add(std::move(object)) : selection_.offer(std::move(object));
  }
}

void LinkInputs::add_assembled(std::string name, std::vector<std::uint8_t> object) {
  selection_.add(read(assembled_.emplace_back(std::move(object)), std::move(name)));
}

void LinkInputs::check_supported(const Arguments& arguments) const {
  if (selection_.chosen().empty()) core::throw_error("there is nothing to link: no member of an archive is needed");
  for (const core::Object& object : selection_.chosen()) {
    for (const core::Section& section : object.sections) {
      if ((section.flags & SHF_TLS) != 0)
        hand_on_if_possible(arguments, format("{}: '{}' is thread-local", object.name, section.name));
      if (!line_.usual_merging && (section.flags & SHF_MERGE) != 0 && (section.flags & SHF_ALLOC) != 0)
        core::throw_error("{}: section '{}' is mergeable, so -O must be 1", object.name, section.name);
    }
  }
}

std::vector<std::uint8_t> LinkInputs::link() const {
  const LinkerOptions& options = line_.options;
  return core::link(selection_.chosen(), {core::parse_build_id(options.build_id), options.no_undefined,
                                          options.strip_debug, options.strip_all});
}

constexpr Command ld_command{
    .name = "ld",
    .summary = "Link as ld.lld does",
    .operands = "[FILE...]",
    .options = option_list,
    .run = run,
    .dialect = Dialect::lld,
    .version = version_text,
};

}  // namespace wavesmith::cli
