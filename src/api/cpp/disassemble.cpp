// Chooses the objects, and hands each to the disassembler.
#include "api/cpp/disassemble.hpp"

#include <algorithm>

#include "api/cpp/binary.hpp"
#include "api/cpp/target.hpp"
#include "base/printable.hpp"
#include "disassembler/diff/pairing.hpp"
#include "disassembler/disassembler.hpp"
#include "disassembler/objdump/objdump.hpp"

namespace wavesmith {
namespace {

using core::format;
using core::TextWriter;
using SubjectHandle = std::shared_ptr<const core::InputObject>;

SubjectHandle subject_of(const CodeObject& object, const TargetOptions& options, bool stands_in = false) {
  const CodeObject::State& state = BinaryAccess::state(object);
  // LLVM's tools do not ask which version wrote a file.
  const core::Dialect usual = standing_in(core::default_target(state.target.processor)).dialect;
  const core::Target target = overridden(stands_in ? in_dialect(state.target, usual) : state.target, options);
  const bool wave_size_given = options.wave_size != 0 || options.attributes.find("wavefrontsize") != std::string::npos;
  return std::make_shared<core::InputObject>(core::InputObject{state.name,
                                                               std::make_shared<CodeObject>(object),
                                                               state.elf,
                                                               target,
                                                               {.depth = state.limits.metadata_depth},
                                                               elf_identity(target) != elf_identity(state.target),
                                                               wave_size_given,
                                                               state.limits.decompressed_size});
}

std::span<const core::Member> members_of(const Binary& binary) {
  return BinaryAccess::state(binary).container->members();
}

// In a container the processor has chosen the object, and is no reason to change what that says.
TargetOptions overrides_for(const Binary& binary, TargetOptions options) {
  if (!binary.is_code_object()) options.mcpu.clear();
  return options;
}

Selection selection_for(const Binary& binary, const std::string& mcpu, const std::string& kernel) {
  return {binary.is_code_object() ? "" : mcpu, kernel};
}

void write_object(const CodeObject& object, const DisassemblyOptions& options, bool colour, TextWriter& writer) {
  write_disassembly(subject_of(object, options.target), BinaryAccess::state(object).target, options, colour, writer);
}

// Each member of an archive numbers its bundles from 0.
std::string offload_path(const std::string& file, const core::Member& member, std::string_view entry_id) {
  std::string name =
      core::printable(format("{}{}{}.{}", member.archive_member, member.archive_member.empty() ? "" : ".",
                             std::max(member.bundle, 0), entry_id));
  std::replace(name.begin(), name.end(), '/', '_');
  return format("{}.{}", file, name);
}

void extract_entry(const Binary& binary, std::size_t index, const ObjdumpOptions& options, core::Pipeline& pipeline) {
  const Binary::State& state = BinaryAccess::state(binary);
  const core::Member& member = state.container->members()[index];
  if (member.entry_id.empty()) return;
  const auto extract = [&](std::string_view entry_id, core::Bytes bytes) {
    const std::string path = offload_path(state.name, member, entry_id);
    options.offloading(path, bytes);
    pipeline.add_text(format("Extracting offload bundle: {}\n", core::printable(path)));
  };
  if (!member.host_id.empty() && options.host_entries) extract(member.host_id, {});
  extract(member.entry_id, binary.extract(index));
}

bool dumps_objects(const ObjdumpOptions& options) {
  return options.file_headers || options.private_headers || options.section_headers || options.syms ||
         options.dynamic_syms || options.reloc || options.dynamic_reloc || options.full_contents ||
         core::disassembles(options);
}

// Up to half of a listing's time goes on writing it, which one thread does. On a few megabytes, more threads then cost
// far more processor time than they save in waiting.
unsigned threads_for(std::uint64_t size, const TextOutput& output) {
  constexpr std::uint64_t most_for_one_thread = 8 << 20;
  return output.threads == 0 && size <= most_for_one_thread ? 1 : output.threads;
}

std::uint64_t size_of(const Binary& binary, std::span<const std::size_t> chosen) {
  std::uint64_t size = 0;
  for (const std::size_t index : chosen) size += members_of(binary)[index].size;
  return size;
}

std::vector<core::ObjectPair> pair_objects(const Binary& before, const Binary& after, const DiffOptions& options) {
  const auto find = [&](const Binary& binary, const std::string& kernel) {
    return binary.find(selection_for(binary, options.target.mcpu, kernel));
  };
  const auto find_kernel = [&](const Binary& binary, const Binary& other) {
    try {
      return find(binary, options.kernel);
    } catch (const Error&) {
      if (options.kernel.empty()) throw;
      (void)find(other, options.kernel);  // a kernel may be new or gone, but one side must have it
      return find(binary, "").size() == 1 ? find(binary, "") : std::vector<std::size_t>();
    }
  };
  const std::vector<std::size_t> olds = find_kernel(before, after), news = find_kernel(after, before);
  core::ObjectPairing pairing =
      core::pair_objects({*BinaryAccess::state(before).container, olds}, {*BinaryAccess::state(after).container, news});
  if (pairing.unclear)
    (void)(before.is_code_object() ? after : before)
        .select({options.target.mcpu, options.kernel});  // says how to choose
  return std::move(pairing.pairs);
}

std::string diff_objects(const CodeObject& before, const TargetOptions& old_target, const CodeObject& after,
                         const TargetOptions& new_target, const DiffOptions& options, bool colour, TextWriter& writer) {
  if (std::ranges::equal(before.bytes(), after.bytes())) return {};
  const auto subject = [](const CodeObject& object, const TargetOptions& target) {
    return naming_errors(object.name(), [&] { return subject_of(object, target); });
  };
  const SubjectHandle old_subject = subject(before, old_target);
  return core::diff_objects(old_subject, subject(after, new_target), options, colour, writer);
}

}  // namespace

Disassembly disassemble(const Binary& binary, const DisassemblyOptions& options, const TextOutput& output) {
  const Selection selection = selection_for(binary, options.target.mcpu, options.kernel);
  const DisassemblyOptions rest{overrides_for(binary, options.target), options.kernel, options.source, options.alone};
  const std::string& mcpu = options.target.mcpu;
  if (options.source) {
    const std::size_t index = select_object(*BinaryAccess::state(binary).container, selection.mcpu, selection.kernel);
    return disassemble(binary.object(index, mcpu), rest, output);
  }
  const std::vector<std::size_t> chosen = binary.find(selection);
  TextWriter writer(output, threads_for(size_of(binary, chosen), output));
  const bool clean = writer.for_each(members_of(binary), chosen, [&](std::size_t index) {
    const CodeObject object = binary.object(index, mcpu);
    if (index != chosen[0]) writer.pipeline().add_text("\n");
    write_object(object, rest, output.colour, writer);
  });
  return writer.result(clean);
}

Disassembly disassemble(const CodeObject& object, const DisassemblyOptions& options, const TextOutput& output) {
  TextWriter writer(output, threads_for(object.bytes().size(), output));
  write_object(object, options, output.colour, writer);
  writer.pipeline().finish();
  return writer.result();
}

Disassembly disassemble_raw(std::span<const std::uint8_t> code, const DisassemblyOptions& options,
                            const TextOutput& output) {
  if (options.target.mcpu.empty()) throw Error("bare code does not say which processor it is for; name one");
  if (!options.kernel.empty() || options.alone) throw Error("bare code has no kernels to choose from");
  TextWriter writer(output, threads_for(code.size(), output));
  write_bare_code(code, to_core(Target(options.target)), options, output.colour, writer);
  writer.pipeline().finish();
  return writer.result();
}

std::vector<Function> functions(const CodeObject& object, const TargetOptions& options) {
  std::vector<Function> all;
  for (core::CodeRun& run : find_code_runs(subject_of(object, options)))
    all.push_back({std::move(run.name), run.is_kernel, run.address, run.code, to_public(run.target)});
  return all;
}

Disassembly objdump(const Binary& binary, const ObjdumpOptions& options, const TextOutput& output) {
  const Binary::State& state = BinaryAccess::state(binary);
  const std::vector<std::size_t> chosen = binary.find(selection_for(binary, options.mcpu, ""));
  const TargetOptions target =
      overrides_for(binary, {.mcpu = options.mcpu, .attributes = options.mattr, .llvm_version = options.llvm_version});
  TextWriter writer(output, threads_for(size_of(binary, chosen), output));
  core::FoundNames found;
  if (options.offloading && !(binary.is_code_object() && dumps_objects(options))) {
    if (const core::SharedBytes outline = state.container->outline(); core::is_elf(outline.bytes)) {
      writer.pipeline().add_text(format("\n{}:\tfile format {}\n", core::printable(state.name),
                                        core::format_name(core::ElfFile(outline.bytes))));
    }
  }
  const bool clean = writer.for_each(members_of(binary), chosen, [&](std::size_t index) {
    if (options.offloading) extract_entry(binary, index, options, writer.pipeline());
    if (!dumps_objects(options)) return;
    // Tables can be shown whatever the processor is.
    const bool any_processor = options.mcpu.empty() && !core::disassembles(options);
    const SubjectHandle subject =
        subject_of(binary.object(index, any_processor ? "generic" : options.mcpu), target, true);
    naming_errors(subject->name,
                  [&] { core::objdump(subject, options, writer.pipeline(), found, writer.warner(subject->name)); });
  });
  const core::Warn warn = writer.warner(state.name);
  for (const std::string& name : options.disassemble_symbols) {
    if (!found.symbols.contains(name)) warn(format("failed to disassemble missing symbol {}", name));
  }
  for (const std::string& name : options.sections) {
    if (!found.sections.contains(name)) warn(format("there is no section '{}'", name));
  }
  return writer.result(clean);
}

bool diff(const Binary& before, const Binary& after, const DiffOptions& options, const TextOutput& output) {
  TextWriter writer(output);
  bool differs = false;
  const auto pairs = pair_objects(before, after, options);
  for (const auto& pair : pairs) {
    const auto [first, second] = pair;
    std::string text;
    try {
      if (first >= before.size() || second >= after.size()) {
        text = format("Only in {}\n",
                      core::printable((first < before.size() ? before.object(first) : after.object(second)).name()));
      } else {
        text = diff_objects(before.object(first, options.target.mcpu), overrides_for(before, options.target),
                            after.object(second, options.target.mcpu), overrides_for(after, options.target), options,
                            output.colour, writer);
      }
    } catch (const Error& error) {
      if (writer.pipeline().has_failed() || !output.message || pairs.size() == 1) throw;
      output.message(Severity::error, error.what());
      differs = true;
    }
    differs = differs || !text.empty();
    writer.pipeline().add_text(std::move(text));
    writer.pipeline().report(double(&pair - pairs.data() + 1) / double(pairs.size()));
  }
  writer.pipeline().finish();
  return differs;
}

}  // namespace wavesmith
