#include "api/cpp/assemble.hpp"

#include <algorithm>

#include "api/cpp/examined.hpp"
#include "api/cpp/target.hpp"
#include "base/format.hpp"
#include "base/jobs.hpp"
#include "object/elf/reader.hpp"
#include "object/elf/writer.hpp"
#include "object/link/linker.hpp"

namespace wavesmith {
namespace {

using namespace core;

// All four parts, with LLVM's word for those that are left out in the middle.
std::string full_triple(std::string_view triple) {
  std::vector<std::string> parts(1);
  for (const char character : triple) character == '-' ? void(parts.emplace_back()) : parts.back().push_back(character);
  if (parts.size() == 2 && parse_triple(format("{}--{}", parts[0], parts[1])) != Os::none)
    parts.emplace(parts.begin() + 1);
  std::ranges::replace(parts, "", "unknown");
  parts.resize(4);
  return format("{}-{}-{}-{}", parts[0], parts[1], parts[2], parts[3]);
}

AssemblerOptions core_options(const AssembleOptions& options) {
  const DebugInfoOptions& debug = options.debug_info;
  if (debug.dwarf_version < 2 || debug.dwarf_version > 5) throw_error("the DWARF version must be from 2 to 5");
  return {
      .native = !options.llvm.exact,
      .wave_size_given =
          options.target.wave_size != 0 || options.target.attributes.find("wavefrontsize") != std::string::npos,
      .old_altmacro = options.llvm.old_altmacro,
      .no_initial_section = options.llvm.no_initial_section,
      .no_exec_stack = options.llvm.no_exec_stack,
      .fatal_warnings = options.warnings == Warnings::as_errors,
      .no_warnings = options.warnings == Warnings::ignore,
      .keep_temporaries = options.llvm.keep_temporary_labels,
      .version_given = options.target.code_object_version != 0,
      .raw = options.output == Output::raw,
      .show_encoding = options.llvm.show_encoding,
      .symbols = options.symbols,
      .include_directories = options.include_directories,
      .read_include = options.read_include,
      .file_access = options.file_access,
      .debug = {debug.generate, std::uint8_t(debug.dwarf_version), debug.dwarf64, debug.directory, debug.main_file_name,
                debug.prefix_map},
      .limits = options.limits,
  };
}

// Without a target the search reads on through errors, so only one that ended it says why there is no target.
Unit without_target(Unit search, const std::string& name) {
  Assembler& as = *search.as;
  const bool ended_early = as.stopped || as.at < as.end || as.depth != 1;
  if (as.error_count != 0 && as.error_count <= as.options.limits.errors && ended_early) {
    as.diagnostics.erase(as.diagnostics.begin(), as.diagnostics.end() - 1);
  } else if (as.first_stray) {
    as.diagnostics = {*as.first_stray};
  } else {
    as.diagnostics = {{.location = {name},
                       .message = "no processor is named: pass --mcpu, or start the source with a line "
                                  "such as .amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\""}};
  }
  as.error_count = 1;
  return search;
}

void prepare(AssemblyPart& part, const AssemblyInput& input, const AssembleOptions& options, TextBuffer* listing) {
  part.name = display_name(input);
  part.file = open_source(input);
  const Bytes bytes = part.file.bytes();
  if (options.output == Output::code_object && is_amdgpu_elf(bytes) && !ElfFile(bytes).is_linked()) {
    part.unit.object = read_object(bytes, part.name);
  } else if (options.check) {
    if (listing != nullptr) throw_error("text output cannot be checked");
    part.unit = assemble_checked(input, part.file.text(), options);
  } else {
    part.unit = assemble_unit(input, part.file.text(), options, nullptr, listing);
  }
}

void collect(Assembler& as, Assembly& result) {
  result.ok &= as.error_count == 0;
  std::ranges::move(as.diagnostics, std::back_inserter(result.diagnostics));
  std::ranges::move(as.dependencies, std::back_inserter(result.files));
  result.printed += as.printed;
}

// Points at the line that made the relocation, if there is one.
Diagnostic explain(const LinkProblem& problem, AssemblyPart& part) {
  if (Assembler* as = part.unit.as.get(); as != nullptr && is_real_section(problem.section)) {
    const std::string_view section = part.unit.object.sections[problem.section].name;
    for (const Fixup& fixup : as->fixups) {
      if (as->sections[fixup.place.section].name.data() == section.data() &&
          offset_of(*as, fixup.place) == problem.offset) {
        return {Severity::error, location_of(*as, fixup.position), problem.message, call_notes(*as, fixup.position)};
      }
    }
  }
  return {.location = {problem.place}, .message = problem.message};
}

void link_parts(std::vector<AssemblyPart>& parts, const AssembleOptions& options, Assembly& result) {
  const LinkerOptions& linker = options.linker;
  std::vector<Object> objects;
  objects.reserve(parts.size());
  for (AssemblyPart& part : parts) objects.push_back(std::move(part.unit.object));
  std::vector<LinkProblem> problems;
  try {
    result.bytes =
        link(objects, {parse_build_id(linker.build_id), linker.no_undefined, linker.strip_debug, linker.strip_all});
  } catch (const LinkError& error) {
    result.ok = false;
    problems = error.problems;
  }
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i].unit.object = std::move(objects[i]);
  for (const LinkProblem& problem : problems) result.diagnostics.push_back(explain(problem, parts[problem.object]));
  if (result.ok && !options.llvm.exact) require_launchable(parts, options, result);
  if (result.ok && options.write) options.write(std::exchange(result.bytes, {}));
}

void write_raw(const Object& object, Sink& sink, Assembly& result) {
  for (const Section& section : object.sections) {
    if (section.name != ".text" && (section.flags & SHF_EXECINSTR) != 0 && !section.data.empty()) {
      result.ok = false;
      result.diagnostics.push_back(
          {.location = {std::string(object.name)},
           .message = format("raw output is the section .text, but there is code in '{}'", section.name)});
    }
  }
  for (const Section& section : object.sections) {
    if (section.name == ".text" && result.ok) sink.write(section.data);
  }
}

}  // namespace

core::Target llvm_target(const TargetOptions& options) {
  const bool hsa = options.triple.empty() || parse_triple(options.triple) == Os::amdhsa;
  return overridden(parse_target_id(hsa ? "generic-hsa" : "generic"), options);
}

InputFile open_source(const AssemblyInput& input) {
  return input.contents ? InputFile::source_from(*input.contents) : InputFile::source(input.name);
}

std::string display_name(const AssemblyInput& input) { return input.name == "-" ? "<stdin>" : input.name; }

Unit assemble_unit(const AssemblyInput& input, std::string_view text, const AssembleOptions& options,
                   InstructionObserver* observer, TextBuffer* listing) {
  const std::string name = display_name(input);
  AssemblerOptions chosen = core_options(options);
  chosen.confined = input.contents && !input.from_file;
  chosen.target = llvm_target(options.target);
  chosen.observer = observer;
  if (chosen.native) {
    const bool needed = options.target.mcpu.empty();
    Unit search = seek_target(name, text, chosen, needed ? Seeking::everywhere : Seeking::until_code);
    if (const std::string& named = search.as->named_target; !named.empty()) {
      chosen.target = overridden(search.as->target, options.target);
      chosen.triple = split_target(named).first;
    } else if (needed) {
      return without_target(std::move(search), name);
    }
  }
  if (!options.target.triple.empty()) chosen.triple = full_triple(options.target.triple);
  return assemble_source(name, text, std::move(chosen), listing);
}

Assembly assemble(std::string_view source, const AssembleOptions& options) {
  const AssemblyInput input{"<source>", source};
  return assemble({&input, 1}, options);
}

Assembly assemble(std::span<const AssemblyInput> inputs, const AssembleOptions& options) {
  if (inputs.empty()) throw_error("there is no input to assemble");
  if (inputs.size() > 1 && options.output != Output::code_object)
    throw_error("only a code object can be made from several inputs");
  Assembly result{.ok = true};
  AssemblySink sink(options, result);
  TextBuffer listing(sink);
  std::vector<AssemblyPart> parts(inputs.size());
  run_jobs(inputs.size(), options.threads, [&](std::size_t i) {
    prepare(parts[i], inputs[i], options, options.output == Output::text ? &listing : nullptr);
  });
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].contents && inputs[i].name != "-") result.files.push_back(inputs[i].name);
    if (parts[i].unit.as) collect(*parts[i].unit.as, result);
  }
  if (options.output == Output::text) listing.flush();
  if (result.ok && options.output == Output::code_object) link_parts(parts, options, result);
  if (result.ok && options.output == Output::object) write_object(parts[0].unit.object, sink);
  if (result.ok && options.output == Output::raw) write_raw(parts[0].unit.object, sink, result);
  return result;
}

}  // namespace wavesmith
