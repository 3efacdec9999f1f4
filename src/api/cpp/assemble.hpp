// The steps of `assemble`, for other parts of the library that read source.
#pragma once

#include "assembler/assembler.hpp"
#include "wavesmith/assemble.hpp"

namespace wavesmith {

/// Assembles an input's padded text for the target that it and the options name. The observer may be null.
core::Unit assemble_unit(const AssemblyInput& input, std::string_view text, const AssembleOptions& options,
                         core::InstructionObserver* observer = nullptr, core::TextBuffer* listing = nullptr);

/// As LLVM's tools choose it: from the options alone.
core::Target llvm_target(const TargetOptions& options);

/// With the padding of a source.
core::InputFile open_source(const AssemblyInput& input);
std::string display_name(const AssemblyInput& input);

/// One input, on its way to a code object.
struct AssemblyPart {
  std::string name;
  core::InputFile file;
  core::Unit unit;  // for an object, there is no assembler
};

/// Fails the result, and drops its bytes, if what was linked from the parts can't be launched.
void require_launchable(std::span<AssemblyPart> parts, const AssembleOptions& options, Assembly& result);

/// Sends output where the options say.
class AssemblySink final : public core::Sink {
 public:
  AssemblySink(const AssembleOptions& options, Assembly& result) : options_(options), memory_(result.bytes) {}

  void expect(std::size_t size) override {
    if (!options_.write) memory_.expect(size);
  }
  void write(core::Bytes bytes) override { options_.write ? options_.write(bytes) : memory_.write(bytes); }

 private:
  const AssembleOptions& options_;
  core::MemorySink<std::vector<std::uint8_t>> memory_;
};

}  // namespace wavesmith
