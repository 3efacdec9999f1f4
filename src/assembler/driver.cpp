#include "assembler/driver.hpp"

#include <elf.h>

#include <algorithm>
#include <iterator>

#include "assembler/directives/recovered.hpp"
#include "base/format.hpp"
#include "isa/target_options.hpp"
#include "isa/triple.hpp"
#include "object/elf/build_id.hpp"
#include "object/elf/writer.hpp"
#include "object/link/linker.hpp"

namespace wavesmith::core {
namespace {

AssemblerOptions core_options(const AssembleOptions& options, const LlvmOptions& llvm) {
  const DebugInfoOptions& debug = options.debug_info;
  if (debug.dwarf_version < 2 || debug.dwarf_version > 5) throw_error("the DWARF version must be from 2 to 5");
  const Dialect dialect = stand_in_dialect.with(Layer::native, !llvm.exact)
                              .with(Layer::old_altmacro, options.old_altmacro)
                              .with(Layer::checking, llvm.checking);
  return {
      .target = llvm_target(options.target, dialect),
      .wave_size_given =
          options.target.wave_size != 0 || options.target.attributes.find("wavefrontsize") != std::string::npos,
      .llvm_version_given = options.target.llvm_version != 0,
      .true16_given = options.target.attributes.find("real-true16") != std::string::npos,
      .no_initial_section = llvm.no_initial_section,
      .no_exec_stack = llvm.no_exec_stack,
      .fatal_warnings = options.warnings == Warnings::as_errors,
      .no_warnings = options.warnings == Warnings::ignore,
      .keep_temporaries = llvm.keep_temporary_labels,
      .version_given = options.target.code_object_version != 0,
      .raw = options.output == Output::raw,
      .show_encoding = llvm.show_encoding,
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

void enforce_pins(Assembler& as, Bytes image, Assembly& result) {
  for (Diagnostic& error : check_linked_pins(as, image)) {
    result.ok = false;
    result.diagnostics.push_back(std::move(error));
  }
  if (!result.ok) result.bytes.clear();
}

}  // namespace

Target llvm_target(const TargetOptions& options, Dialect dialect) {
  const bool hsa = options.triple.empty() || parse_triple(options.triple) == Os::amdhsa;
  return overridden(in_dialect(parse_target_id(hsa ? "generic-hsa" : "generic"), dialect), options);
}

InputFile open_source(const AssemblyInput& input) {
  return input.contents ? InputFile::source_from(*input.contents) : InputFile::source(input.name);
}

std::string display_name(const AssemblyInput& input) { return input.name == "-" ? "<stdin>" : input.name; }

Unit assemble_unit(const AssemblyInput& input, std::string_view text, const AssembleOptions& options,
                   InstructionObserver* observer, TextBuffer* listing, const LlvmOptions& llvm) {
  const std::string name = display_name(input);
  AssemblerOptions chosen = core_options(options, llvm);
  chosen.confined = input.contents && !input.from_file;
  chosen.observer = observer;
  if (has(chosen.target, Quirk::source_names_target)) {
    const bool needed = options.target.mcpu.empty() && implied_processor(options.target.triple).empty();
    Unit search = seek_target(name, text, chosen, needed ? Seeking::everywhere : Seeking::until_code);
    if (const std::string& named = search.as->named_target; !named.empty()) {
      chosen.target = overridden(search.as->target, options.target);
      if (const std::string_view triple = split_target(named).first; triple_covers(triple, chosen.target))
        chosen.triple = triple;
    } else if (needed) {
      return without_target(std::move(search), name);
    }
  }
  if (!options.target.triple.empty()) chosen.triple = full_triple(options.target.triple);
  return assemble_source(name, text, std::move(chosen), listing);
}

void collect(Assembler& as, Assembly& result) {
  result.ok &= as.error_count == 0;
  std::ranges::move(as.diagnostics, std::back_inserter(result.diagnostics));
  std::ranges::move(as.dependencies, std::back_inserter(result.files));
  result.printed += as.printed;
}

void link_parts(std::span<AssemblyPart> parts, const LinkerOptions& linker, Assembly& result) {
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
  std::optional<std::uint64_t> digest;
  for (AssemblyPart& part : parts) {
    if (!part.unit.as || !result.ok) continue;
    enforce_pins(*part.unit.as, &part == parts.data() ? Bytes(result.bytes) : Bytes(), result);
    if (!digest) digest = stated_digest(*part.unit.as);
  }
  if (result.ok && digest && linker.build_id == "none") renew_build_id(result.bytes, *digest);
}

void write_relocatable(Unit& unit, Sink& sink, Assembly& result) {
  enforce_pins(*unit.as, {}, result);
  if (!result.ok) return;
  const auto digest = stated_digest(*unit.as);
  if (!digest) return write_object(unit.object, sink);
  std::vector<std::uint8_t> bytes = write_object(unit.object);
  renew_build_id(bytes, *digest);
  sink.write(bytes);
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

}  // namespace wavesmith::core
