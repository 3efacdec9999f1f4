// From a caller's inputs and options to runs of the assembler, and from those to output.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assembler/assembler.hpp"
#include "wavesmith/assemble.hpp"

namespace wavesmith::core {

/// For standing in for LLVM's tools.
struct LlvmOptions {
  /// Accept, refuse and emit exactly what LLVM does. The target then comes from the options alone.
  bool exact = false;
  bool show_encoding = false;  ///< In text output.
  bool no_initial_section = false;
  bool no_exec_stack = false;
  bool keep_temporary_labels = false;
  bool checking = false;  ///< Accept what the checker has a rule for.
};

/// Assembles an input's padded text for the target that it and the options name. The observer may be null.
Unit assemble_unit(const AssemblyInput& input, std::string_view text, const AssembleOptions& options,
                   InstructionObserver* observer = nullptr, TextBuffer* listing = nullptr,
                   const LlvmOptions& llvm = {});

/// As LLVM's tools choose it: from the options alone.
Target llvm_target(const TargetOptions& options, Dialect dialect = stand_in_dialect);

/// With the padding of a source.
InputFile open_source(const AssemblyInput& input);
std::string display_name(const AssemblyInput& input);

/// One input, on its way to a code object.
struct AssemblyPart {
  std::string name;
  InputFile file;
  Unit unit;  // for an object, there is no assembler
};

/// Adds a finished run's messages, files and printed lines to the result.
void collect(Assembler& as, Assembly& result);

/// Leaves the code object in the result, or else errors that point at the source lines to blame.
void link_parts(std::span<AssemblyPart> parts, const LinkerOptions& linker, Assembly& result);

/// Writes an object that is not linked, or fails the result if it has a pin that only a link could check.
void write_relocatable(Unit& unit, Sink& sink, Assembly& result);

/// Writes the bytes of `.text`, or fails the result if there is other code.
void write_raw(const Object& object, Sink& sink, Assembly& result);

/// Turns bytes that are written as text into instructions, as `llvm-mc -disassemble` does: `0x00 0x00 0x81 0xbf`,
/// or with `plain_hex` `000081bf`. No instruction crosses a bracket. Uses `target`, `write` and `show_encoding`.
Assembly disassemble_byte_text(const AssemblyInput& input, bool plain_hex, const AssembleOptions& options,
                               const LlvmOptions& llvm);

/// Sends output where the options say.
class AssemblySink final : public Sink {
 public:
  AssemblySink(const AssembleOptions& options, Assembly& result) : options_(options), memory_(result.bytes) {}

  void expect(std::size_t size) override {
    if (!options_.write) memory_.expect(size);
  }
  void write(Bytes bytes) override { options_.write ? options_.write(bytes) : memory_.write(bytes); }

 private:
  const AssembleOptions& options_;
  MemorySink<std::vector<std::uint8_t>> memory_;
};

}  // namespace wavesmith::core
