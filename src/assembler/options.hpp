// What a caller can choose about one run of the assembler.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "assembler/input.hpp"
#include "assembler/symbols.hpp"
#include "codec/instruction.hpp"
#include "isa/target.hpp"
#include "wavesmith/limits.hpp"

namespace wavesmith::core {

/// Sees each instruction as it is emitted.
class InstructionObserver {
 public:
  virtual ~InstructionObserver() = default;

  /// Assembler::target is the instruction's. A field that waits for a symbol is not filled in yet.
  virtual void instruction(Assembler& as, const Instruction& instruction, Place place, Position position) = 0;

  /// After a run without errors, when the sections hold their final bytes and `offset_of` works. This is the last
  /// chance to call `location_of` and `call_notes`.
  virtual void finished(Assembler& as) = 0;
};

struct DebugOptions {
  bool generate = false;  // -g: describe the assembly source itself
  std::uint8_t dwarf_version = 4;
  bool dwarf64 = false;
  std::string directory;       // the compilation's
  std::string main_file_name;  // in place of the source's name
  std::vector<std::pair<std::string, std::string>> prefix_map;
};

struct AssemblerOptions {
  Target target;
  std::string triple = "amdgcn-amd-amdhsa-";  // with all four parts, as `.amdgcn_target` spells it
  bool native = false;                        // be exact and helpful, where LLVM's way is the alternative
  bool wave_size_given = false;               // so that descriptors do not choose it
  bool old_altmacro = false;
  bool no_initial_section = false;
  bool no_exec_stack = false;
  bool fatal_warnings = false;
  bool no_warnings = false;
  bool keep_temporaries = false;

  /// Which undefined symbols are errors at the line that uses them.
  enum class Undefined : std::uint8_t { none, undeclared };
  Undefined refuse_undefined = Undefined::none;

  std::vector<std::pair<std::string, std::int64_t>> symbols;
  std::vector<std::string> include_directories;
  std::function<std::optional<std::string>(std::string_view name)> read_include;  // asked before the file system
  bool file_access = true;

  DebugOptions debug;
  Limits limits;
  InstructionObserver* observer = nullptr;
};

}  // namespace wavesmith::core
