// What a caller can choose about one run of the assembler.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "assembler/input/input.hpp"
#include "assembler/symbols.hpp"
#include "codec/instruction.hpp"
#include "isa/target.hpp"
#include "wavesmith/limits.hpp"

namespace wavesmith::core {

struct KernelSettings;

/// Sees each instruction as it is emitted.
class InstructionObserver {
 public:
  virtual ~InstructionObserver() = default;

  /// Asked before each instruction of the source. These are emitted in front of it, and shown with its position.
  virtual std::span<const Instruction> insertions() { return {}; }

  /// Assembler::target is the instruction's. A field that waits for a symbol is not filled in yet.
  virtual void instruction(Assembler& as, const Instruction& instruction, Place place, Position position) = 0;

  /// Each integer in a section of code, which may be an instruction.
  virtual void datum(Place /*place*/, Position /*position*/) {}

  /// Each `.amdhsa_kernel`, perhaps again once its last values are known, and each `.amdgpu_metadata`.
  virtual void kernel(std::string_view /*name*/, const KernelSettings& /*settings*/, Position /*position*/) {}
  virtual void metadata(Position /*position*/) {}

  /// After a run without errors, when the sections hold their final bytes and `offset_of` works. This is the last
  /// chance to call `location_of` and `call_notes`.
  virtual void finished(Assembler& as) = 0;

  /// The source is read again, for another wave size. What was seen so far is void.
  virtual void restarted() {}
};

struct DebugOptions {
  bool generate = false;  // -g: describe the assembly source itself
  std::uint8_t dwarf_version = 4;
  bool dwarf64 = false;
  std::string directory;       // the compilation's
  std::string main_file_name;  // in place of the source's name
  std::vector<std::pair<std::string, std::string>> prefix_map;
};

/// Whether a kernel's waves have 32 lanes, by the kernel's name.
using WaveSizes = std::map<std::string, bool, std::less<>>;

/// A run may only look for the directive that names the target.
enum class Seeking : std::uint8_t { no, until_code, everywhere };

struct AssemblerOptions {
  Target target;
  std::string triple = "amdgcn-amd-amdhsa-";  // with all four parts, as `.amdgcn_target` spells it
  bool wave_size_given = false;               // so that descriptors do not choose it
  bool llvm_version_given = false;            // so that the spelling of `.amdgcn_target` does not choose it
  bool true16_given = false;                  // so that it stays when the version changes
  bool no_initial_section = false;
  bool no_exec_stack = false;
  bool fatal_warnings = false;
  bool no_warnings = false;
  bool keep_temporaries = false;

  bool version_given = false;  // so that the source does not choose the code object's
  bool raw = false;            // no linker follows, so nothing may be left to one
  bool show_encoding = false;

  std::vector<std::pair<std::string, std::int64_t>> symbols;
  std::vector<std::string> include_directories;
  std::function<std::optional<std::string>(std::string_view name)> read_include;  // asked before the file system
  bool file_access = true;
  bool confined = true;  // to the include directories, as text from memory is

  Seeking seeking_target = Seeking::no;
  WaveSizes kernel_waves;  // from an earlier run, if the kernels differ

  DebugOptions debug;
  Limits limits;
  InstructionObserver* observer = nullptr;
};

}  // namespace wavesmith::core
