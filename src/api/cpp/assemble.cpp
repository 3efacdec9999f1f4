#include "api/cpp/assemble.hpp"

#include <utility>

#include "analysis/findings.hpp"
#include "analysis/launchable.hpp"
#include "analysis/mending/mend.hpp"
#include "base/format.hpp"
#include "base/thread_pool.hpp"
#include "object/elf/reader.hpp"
#include "object/elf/writer.hpp"

namespace wavesmith {
namespace {

using namespace core;

void prepare(AssemblyPart& part, const AssemblyInput& input, const AssembleOptions& options, const LlvmOptions& llvm,
             TextBuffer* listing) {
  part.name = display_name(input);
  part.file = open_source(input);
  const Bytes bytes = part.file.bytes();
  if (options.output == Output::code_object && is_amdgpu_elf(bytes) && !ElfFile(bytes).is_linked()) {
    part.unit.object = read_object(bytes, part.name, options.limits.decompressed_size);
  } else if (options.check && listing != nullptr) {
    throw_error("text output cannot be checked");
  } else if (options.insert_waits) {
    part.unit = assemble_with_waits(input, part.file.text(), options, listing);
  } else if (options.check) {
    part.unit = assemble_checked(input, part.file.text(), options);
  } else {
    part.unit = assemble_unit(input, part.file.text(), options, nullptr, listing, llvm);
  }
}

}  // namespace

Assembly assemble(std::string_view source, const AssembleOptions& options) { return assemble(source, options, {}); }

Assembly assemble(std::span<const AssemblyInput> inputs, const AssembleOptions& options) {
  return assemble(inputs, options, {});
}

Assembly link(std::span<const AssemblyInput> inputs, const AssembleOptions& options) {
  if (options.output != Output::code_object) throw_error("linking makes a code object, and no other output");
  return assemble(inputs, options, {});
}

Assembly assemble(std::string_view source, const AssembleOptions& options, const LlvmOptions& llvm) {
  const AssemblyInput input{"<source>", source};
  return assemble({&input, 1}, options, llvm);
}

Assembly assemble(std::span<const AssemblyInput> inputs, const AssembleOptions& options, const LlvmOptions& llvm) {
  if (inputs.empty()) throw_error("there is no input to assemble");
  if (inputs.size() > 1 && options.output != Output::code_object)
    throw_error("only a code object can be made from several inputs");
  Assembly result{.ok = true};
  AssemblySink sink(options, result);
  TextBuffer listing(sink);
  std::vector<AssemblyPart> parts(inputs.size());
  parallel_for(inputs.size(), options.threads, [&](std::size_t i) {
    prepare(parts[i], inputs[i], options, llvm, options.output == Output::text ? &listing : nullptr);
  });
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].contents && inputs[i].name != "-") result.files.push_back(inputs[i].name);
    if (parts[i].unit.as) collect(*parts[i].unit.as, result);
  }
  if (options.output == Output::text) listing.flush();
  if (result.ok && options.output == Output::code_object) {
    link_parts(parts, options.linker, result);
    if (result.ok && !llvm.exact) require_launchable(parts, options, result);
    if (result.ok && options.write) options.write(std::exchange(result.bytes, {}));
  }
  if (result.ok && options.output == Output::object) write_relocatable(parts[0].unit, sink, result);
  if (result.ok && options.output == Output::raw) write_raw(parts[0].unit.object, sink, result);
  return result;
}

}  // namespace wavesmith
