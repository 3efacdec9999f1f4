// Machine code to text: listings, sources that assemble to the same code, and differences.
//
//   std::string source;
//   wavesmith::disassemble(wavesmith::Binary::open("kernel.hsaco"), {.source = true},
//                          {.write = [&](std::string_view text) { source += text; }});
//
// The text is the same for any number of threads, and no name from the input can act as anything but text in it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavesmith/binary.hpp"
#include "wavesmith/diagnostic.hpp"
#include "wavesmith/target.hpp"

#pragma GCC visibility push(default)
namespace wavesmith {

/// Where text goes. Whatever one of these functions throws ends the work and reaches the caller.
struct TextOutput {
  /// Takes the text in order, a piece at a time. With several threads, any of them may be the one that calls it.
  std::function<void(std::string_view text)> write;
  /// Takes warnings, and the error of an object that has to be passed over. Without it, the first error is
  /// thrown. Like `progress`, it is called on the caller's thread.
  std::function<void(Severity severity, std::string_view message)> message;
  /// Hears now and then what part of the work is done, from 0 to 1.
  std::function<void(double done)> progress;
  unsigned threads = 1;  ///< 0 is up to one for each processor core, as the work calls for.
  bool colour = false;   ///< With a terminal's escape codes. A source has none.
};

struct DisassemblyOptions {
  TargetOptions target;  ///< In a container, `mcpu` chooses among the objects. All else overrides what they say.
  std::string kernel;    ///< A listing shows only this kernel. For a source, it chooses the object.
  bool source = false;   ///< A whole source that assembles to the same code, instead of a listing.
  bool alone = false;    ///< The source has only `kernel`, and the functions, data and metadata that it needs.
};

/// What there is to say about the text. The warnings about a source name what it could not keep.
struct Disassembly {
  bool ok = true;                     ///< No object was passed over.
  std::vector<std::string> warnings;  ///< Those that `TextOutput::message` was not there to take.

  operator bool() const { return ok; }
};

/// Lists each chosen object, or writes the source of the only one.
Disassembly disassemble(const Binary& binary, const DisassemblyOptions& options, const TextOutput& output);
Disassembly disassemble(const CodeObject& object, const DisassemblyOptions& options, const TextOutput& output);

/// Bare code, for the target that the options name. Its source assembles to the same bytes, whatever they are.
Disassembly disassemble_raw(std::span<const std::uint8_t> code, const DisassemblyOptions& options,
                            const TextOutput& output);

/// A run of instructions, ready for `decode_all`.
struct Function {
  std::string name;  ///< Empty for code that belongs to no symbol.
  bool is_kernel = false;
  std::uint64_t address = 0;           ///< In a relocatable object, an offset in its section.
  std::span<const std::uint8_t> code;  ///< It lasts as long as the object.
  Target target;                       ///< With the wave size that the descriptor gives.
};

/// All the code of an object, in order, without the padding between functions. One that has data in its midst comes
/// in several runs.
std::vector<Function> functions(const CodeObject& object, const TargetOptions& options = {});

struct DiffOptions {
  TargetOptions target;
  std::string kernel;    ///< Compares only this kernel.
  unsigned context = 3;  ///< Lines around each change.
};

/// Writes a unified diff by kernel, which ignores addresses and label numbers. Returns whether there is a difference.
bool diff(const Binary& before, const Binary& after, const DiffOptions& options, const TextOutput& output);

}  // namespace wavesmith
#pragma GCC visibility pop
