#include "disassembler/disassembler.hpp"

#include "base/naming_errors.hpp"
#include "disassembler/diff/diff.hpp"
#include "disassembler/recover/dialect.hpp"
#include "disassembler/text.hpp"
#include "object/elf/compressed_sections.hpp"
#include "object/kernel/lookup.hpp"

namespace wavesmith::core {

namespace {

std::vector<std::string> kernels_named(const InputObject& input, const std::string& name) {
  std::vector<std::string> names;
  if (name.empty()) return names;
  const std::vector<KernelSymbol> all =
      naming_errors(input.name, [&] { return find_kernels(input.elf, input.elf.symbols()); });
  for (const KernelSymbol& kernel : match_kernels(all, name)) names.emplace_back(kernel.name);
  return names;
}

void write_program(RecoveredObject program, const DisassemblyOptions& options, std::span<const std::string> kernels,
                   bool colour, Pipeline& pipeline, const Warn& warn) {
  const bool source = program.style == Style::source;
  if (source && options.target.llvm_version == 0) adopt_dialect_of_code(program);
  program.colour = colour && !source;
  const auto shared = std::make_shared<const RecoveredObject>(std::move(program));
  source ? write_source(shared, pipeline, warn) : write_listing(shared, kernels, pipeline);
}

std::shared_ptr<const InputObject> with_plain_sections(const std::shared_ptr<const InputObject>& input) {
  const auto plain =
      std::make_shared<const std::vector<std::uint8_t>>(decompress_sections(input->elf, input->decompressed_limit));
  if (plain->empty()) return input;
  InputObject copy = *input;
  copy.owner = plain;
  copy.elf = ElfFile(*plain);
  return std::make_shared<const InputObject>(std::move(copy));
}

Style style_of(const DisassemblyOptions& options) { return options.source ? Style::source : Style::listing; }

}  // namespace

void write_disassembly(const std::shared_ptr<const InputObject>& input, const Target& own,
                       const DisassemblyOptions& options, bool colour, TextWriter& writer) {
  const Warn warn = writer.warner(input->name);
  if (options.alone && (!options.source || options.kernel.empty()))
    throw Error("only the source of a named kernel can stand alone");
  const std::vector<std::string> kernels = kernels_named(*input, options.kernel);
  if (!options.kernel.empty() && kernels.empty()) throw_error("{} has no kernel '{}'", input->name, options.kernel);
  if (own.processor != input->target.processor) {
    warn(format("its code is for {}, but is read as {}", processor_name(own), processor_name(input->target)));
  }
  RecoveredObject program = naming_errors(input->name, [&] {
    return recover_object(options.source ? with_plain_sections(input) : input, style_of(options), writer.pipeline(),
                          warn, options.alone ? kernels : std::span<const std::string>());
  });
  if (options.source && !options.alone && !kernels.empty() && kernels.size() < program.kernels.size()) {
    warn(format("a source is a whole code object, so it has all {} kernels; --alone leaves the others out",
                program.kernels.size()));
  }
  write_program(std::move(program), options, kernels, colour, writer.pipeline(), warn);
}

void write_bare_code(Bytes code, const Target& target, const DisassemblyOptions& options, bool colour,
                     TextWriter& writer) {
  const Warn warn = writer.warner("");
  write_program(recover_bare_code(code, target, style_of(options), writer.pipeline(), warn), options, {}, colour,
                writer.pipeline(), warn);
}

std::string diff_objects(const std::shared_ptr<const InputObject>& before,
                         const std::shared_ptr<const InputObject>& after, const DiffOptions& options, bool colour,
                         TextWriter& writer) {
  const auto read = [&](const std::shared_ptr<const InputObject>& input) {
    return naming_errors(input->name, [&] {
      RecoveredObject object = recover_object(input, Style::comparable, writer.pipeline(), writer.warner(input->name));
      // Both sides are spelled alike, whichever version wrote their headers.
      if (options.target.llvm_version == 0) object.target.dialect = default_target(object.target.processor).dialect;
      return object;
    });
  };
  return diff_programs({read(before), kernels_named(*before, options.kernel)},
                       {read(after), kernels_named(*after, options.kernel)},
                       {!options.kernel.empty(), options.context, colour});
}

std::vector<CodeRun> find_code_runs(const std::shared_ptr<const InputObject>& input) {
  const TextOutput unused{[](std::string_view) {}};
  TextWriter writer(unused);
  const RecoveredObject program = naming_errors(
      input->name, [&] { return recover_object(input, Style::listing, writer.pipeline(), writer.warner("")); });
  std::vector<CodeRun> all;
  for (const RecoveredSection& part : program.sections) {
    const Span* last = nullptr;
    for (const Span& span : part.spans) {
      if (span.kind != Span::Kind::code) continue;
      const Bytes code = part.header.data.subspan(span.begin, span.end - span.begin);
      if (last != nullptr && last->end == span.begin && last->owner == span.owner && last->wave32 == span.wave32) {
        all.back().code = {all.back().code.data(), all.back().code.size() + code.size()};
      } else {
        const RecoveredSymbol* owner = span.owner == no_symbol ? nullptr : &program.symbols[span.owner];
        Target target = program.input->target;
        target.wave32 = span.wave32;
        all.push_back({owner != nullptr ? std::string(owner->name) : "", owner != nullptr && owner->kernel != no_kernel,
                       (program.linked ? part.header.address : 0) + span.begin, code, target});
      }
      last = &span;
    }
  }
  return all;
}

}  // namespace wavesmith::core
