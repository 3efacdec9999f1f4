// Chooses the objects, and hands each to the disassembler.
#include "api/cpp/disassemble.hpp"

#include <algorithm>
#include <map>

#include "api/cpp/binary.hpp"
#include "api/cpp/target.hpp"
#include "base/printable.hpp"
#include "disassembler/diff/diff.hpp"
#include "disassembler/objdump/objdump.hpp"
#include "disassembler/text.hpp"

namespace wavesmith {
namespace {

using core::format;
using SubjectHandle = std::shared_ptr<const core::Subject>;

// One call's output.
class Writer final : public core::Sink {
 public:
  explicit Writer(const TextOutput& output) : Writer(output, output.threads) {}
  Writer(const TextOutput& output, unsigned threads) : output_(output), pipeline_(*this, threads) {
    if (!output.write) throw Error("the output has no function to write with");
    pipeline_.progress = output.progress;
  }

  void write(core::Bytes bytes) override { output_.write(core::text_of(bytes)); }
  core::Pipeline& pipeline() { return pipeline_; }

  [[nodiscard]] core::Warn warner(std::string name) {
    return [this, name = std::move(name)](const std::string& message) {
      std::string named = name.empty() ? message : format("{}: {}", name, message);
      output_.message ? output_.message(Severity::warning, named) : warnings_.push_back(std::move(named));
    };
  }

  Disassembly result(bool ok = true) { return {ok, std::move(warnings_)}; }

  /// Works on each object, and passes over those that are damaged. Returns whether there was none.
  template <typename Work>
  bool for_each(const Binary& binary, std::span<const std::size_t> chosen, Work work) {
    const auto weight = [&](std::size_t index) {
      return double(BinaryAccess::state(binary).container->members()[index].size + 1);
    };
    double total = 0, done = 0;
    for (const std::size_t index : chosen) total += weight(index);
    bool clean = true;
    for (const std::size_t index : chosen) {
      if (output_.progress) {
        pipeline_.progress = [&tell = output_.progress, done, total, size = weight(index)](double part) {
          tell((done + part * size) / total);
        };
      }
      try {
        work(index);
      } catch (const Error& error) {
        if (pipeline_.has_failed() || !output_.message || chosen.size() == 1) throw;
        output_.message(Severity::error, error.what());
        clean = false;
      }
      done += weight(index);
    }
    pipeline_.finish();
    return clean;
  }

 private:
  const TextOutput& output_;
  std::vector<std::string> warnings_;
  core::Pipeline pipeline_;
};

SubjectHandle subject_of(const CodeObject& object, const TargetOptions& options) {
  const CodeObject::State& state = BinaryAccess::state(object);
  const core::Target target = overridden(state.target, options);
  const bool wave_size_given = options.wave_size != 0 || options.attributes.find("wavefrontsize") != std::string::npos;
  return std::make_shared<core::Subject>(core::Subject{state.name,
                                                       std::make_shared<CodeObject>(object),
                                                       state.elf,
                                                       target,
                                                       {.depth = state.limits.metadata_depth},
                                                       elf_identity(target) != elf_identity(state.target),
                                                       wave_size_given});
}

// In a container the processor has chosen the object, and is no reason to change what that says.
TargetOptions overrides_for(const Binary& binary, TargetOptions options) {
  if (!binary.is_code_object()) options.mcpu.clear();
  return options;
}

Selection selection_for(const Binary& binary, const std::string& mcpu, const std::string& kernel) {
  return {binary.is_code_object() ? "" : mcpu, kernel};
}

std::vector<std::string> kernels_named(const CodeObject& object, const std::string& name) {
  return name.empty() ? std::vector<std::string>() : object.find_kernels(name);
}

void write_program(core::RecoveredObject program, std::span<const std::string> kernels, bool colour,
                   core::Pipeline& pipeline, const core::Warn& warn) {
  const bool source = program.style == core::Style::source;
  program.colour = colour && !source;
  const auto shared = std::make_shared<const core::RecoveredObject>(std::move(program));
  source ? write_source(shared, pipeline, warn) : write_listing(shared, kernels, pipeline);
}

core::Style style_of(const DisassemblyOptions& options) {
  return options.source ? core::Style::source : core::Style::listing;
}

void write_object(const CodeObject& object, const DisassemblyOptions& options, bool colour, Writer& writer) {
  const SubjectHandle subject = subject_of(object, options.target);
  const core::Warn warn = writer.warner(object.name());
  const std::vector<std::string> kernels = kernels_named(object, options.kernel);
  if (!options.kernel.empty() && kernels.empty())
    core::throw_error("{} has no kernel '{}'", object.name(), options.kernel);
  if (const core::Target own = BinaryAccess::state(object).target; own.processor != subject->target.processor) {
    warn(format("its code is for {}, but is read as {}", processor_name(own), processor_name(subject->target)));
  }
  core::RecoveredObject program =
      naming_errors(object.name(), [&] { return recover_object(subject, style_of(options), writer.pipeline(), warn); });
  if (options.source && !kernels.empty() && kernels.size() < program.kernels.size()) {
    warn(format("a source is a whole code object, so it has all {} kernels", program.kernels.size()));
  }
  write_program(std::move(program), kernels, colour, writer.pipeline(), warn);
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
  if (!member.host_id.empty()) extract(member.host_id, {});
  extract(member.entry_id, binary.extract(index));
}

bool dumps_objects(const ObjdumpOptions& options) {
  return options.file_headers || options.section_headers || options.syms || options.dynamic_syms || options.reloc ||
         options.dynamic_reloc || options.full_contents || core::disassembles(options);
}

// Half of a plain listing's time goes on writing it, which one thread does. On a few megabytes, more threads then cost
// far more processor time than they save in waiting.
unsigned objdump_threads(const Binary& binary, std::span<const std::size_t> chosen, unsigned asked) {
  constexpr std::uint64_t most_for_one_thread = 8 << 20;
  std::uint64_t size = 0;
  for (const std::size_t index : chosen) size += BinaryAccess::state(binary).container->members()[index].size;
  return asked == 0 && size <= most_for_one_thread ? 1 : asked;
}

// The objects of two files are paired by target, in order.
std::vector<std::pair<std::size_t, std::size_t>> pair_objects(const Binary& before, const Binary& after,
                                                              const DiffOptions& options) {
  constexpr std::size_t none = ~std::size_t(0);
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
  if (olds.size() == 1 && news.size() == 1) return {{olds[0], news[0]}};
  std::multimap<std::string_view, std::size_t> unpaired;
  for (const std::size_t index : news) unpaired.emplace(after.target_id(index), index);
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (const std::size_t index : olds) {
    const auto partner = unpaired.lower_bound(before.target_id(index));
    const bool found = partner != unpaired.end() && partner->first == before.target_id(index);
    pairs.emplace_back(index, found ? unpaired.extract(partner).mapped() : none);
  }
  for (const auto& [id, index] : unpaired) pairs.emplace_back(none, index);
  // One object is compared with its counterpart in a library, not with all of that.
  const auto is_paired = [](const auto& pair) { return pair.first != none && pair.second != none; };
  if (before.is_code_object() || after.is_code_object()) {
    const Binary& bare = before.is_code_object() ? before : after;
    const Binary& library = before.is_code_object() ? after : before;
    const std::vector<std::size_t>& candidates = before.is_code_object() ? news : olds;
    const auto same = std::count_if(candidates.begin(), candidates.end(),
                                    [&](std::size_t index) { return library.target_id(index) == bare.target_id(0); });
    if (same != 1) (void)library.select({options.target.mcpu, options.kernel});  // says how to choose
    if (same == 1) std::erase_if(pairs, std::not_fn(is_paired));
  }
  return pairs;
}

std::string diff_objects(const CodeObject& before, const TargetOptions& old_target, const CodeObject& after,
                         const TargetOptions& new_target, const DiffOptions& options, bool colour, Writer& writer) {
  if (std::ranges::equal(before.bytes(), after.bytes())) return {};
  const auto read = [&](const CodeObject& object, const TargetOptions& target) {
    return naming_errors(object.name(), [&] {
      return recover_object(subject_of(object, target), core::Style::comparable, writer.pipeline(),
                            writer.warner(object.name()));
    });
  };
  return core::diff_programs({read(before, old_target), kernels_named(before, options.kernel)},
                             {read(after, new_target), kernels_named(after, options.kernel)},
                             {!options.kernel.empty(), options.context, colour});
}

}  // namespace

Disassembly disassemble(const Binary& binary, const DisassemblyOptions& options, const TextOutput& output) {
  const Selection selection = selection_for(binary, options.target.mcpu, options.kernel);
  const DisassemblyOptions rest{overrides_for(binary, options.target), options.kernel, options.source};
  if (options.source) return disassemble(binary.select(selection), rest, output);
  const std::vector<std::size_t> chosen = binary.find(selection);
  Writer writer(output);
  const bool clean = writer.for_each(binary, chosen, [&](std::size_t index) {
    const CodeObject object = binary.object(index);
    if (index != chosen[0]) writer.pipeline().add_text("\n");
    write_object(object, rest, output.colour, writer);
  });
  return writer.result(clean);
}

Disassembly disassemble(const CodeObject& object, const DisassemblyOptions& options, const TextOutput& output) {
  Writer writer(output);
  write_object(object, options, output.colour, writer);
  writer.pipeline().finish();
  return writer.result();
}

Disassembly disassemble_raw(std::span<const std::uint8_t> code, const DisassemblyOptions& options,
                            const TextOutput& output) {
  if (options.target.mcpu.empty()) throw Error("bare code does not say which processor it is for; name one");
  if (!options.kernel.empty()) throw Error("bare code has no kernels to choose from");
  Writer writer(output);
  const core::Warn warn = writer.warner("");
  write_program(recover_bare_code(code, to_core(Target(options.target)), style_of(options), writer.pipeline(), warn),
                {}, output.colour, writer.pipeline(), warn);
  writer.pipeline().finish();
  return writer.result();
}

std::vector<Function> functions(const CodeObject& object, const TargetOptions& options) {
  const TextOutput unused{[](std::string_view) {}};
  Writer writer(unused);
  const core::RecoveredObject program = naming_errors(object.name(), [&] {
    return recover_object(subject_of(object, options), core::Style::listing, writer.pipeline(), writer.warner(""));
  });
  std::vector<Function> all;
  for (const core::RecoveredSection& part : program.sections) {
    const core::Span* last = nullptr;
    for (const core::Span& span : part.spans) {
      if (span.kind != core::Span::Kind::code) continue;
      const core::Bytes code = part.header.data.subspan(span.begin, span.end - span.begin);
      if (last != nullptr && last->end == span.begin && last->owner == span.owner && last->wave32 == span.wave32) {
        all.back().code = {all.back().code.data(), all.back().code.size() + code.size()};
      } else {
        const core::RecoveredSymbol* owner = span.owner == core::no_symbol ? nullptr : &program.symbols[span.owner];
        core::Target target = program.subject->target;
        target.wave32 = span.wave32;
        all.push_back({owner != nullptr ? std::string(owner->name) : "",
                       owner != nullptr && owner->kernel != core::no_kernel,
                       (program.linked ? part.header.address : 0) + span.begin, code, to_public(target)});
      }
      last = &span;
    }
  }
  return all;
}

Disassembly objdump(const Binary& binary, const ObjdumpOptions& options, const TextOutput& output) {
  const Binary::State& state = BinaryAccess::state(binary);
  const std::vector<std::size_t> chosen = binary.find(selection_for(binary, options.mcpu, ""));
  const TargetOptions target = overrides_for(binary, {.mcpu = options.mcpu, .attributes = options.mattr});
  Writer writer(output, objdump_threads(binary, chosen, output.threads));
  core::FoundNames found;
  if (options.offloading && !(binary.is_code_object() && dumps_objects(options))) {
    if (const core::SharedBytes outline = state.container->outline(); core::is_elf(outline.bytes)) {
      writer.pipeline().add_text(format("\n{}:\tfile format {}\n", core::printable(state.name),
                                        core::format_name(core::ElfFile(outline.bytes))));
    }
  }
  const bool clean = writer.for_each(binary, chosen, [&](std::size_t index) {
    if (options.offloading) extract_entry(binary, index, options, writer.pipeline());
    if (!dumps_objects(options)) return;
    const SubjectHandle subject = subject_of(binary.object(index), target);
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
  Writer writer(output);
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
        text = diff_objects(before.object(first), overrides_for(before, options.target), after.object(second),
                            overrides_for(after, options.target), options, output.colour, writer);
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
