// The one model of a code object's code, under the disassembler and the analyses. It is read in stages, each dearer
// than the last, and a user stops at the one that it needs:
//
//   Program program = read_declarations(file, target);   // symbols, kernels and their wave sizes: enough for `dis`
//   add_functions(program, file);                        // where execution can start, and what each kernel is given
//   CfgBuilder builder(program);
//   for (const Function& function : program.functions) {
//     const Cfg& cfg = builder.build(function);          // instructions, the registers that they use, and blocks
//   }
//
// Nothing in an ELF file marks a function's wave size, or tells code from data. So a kernel has the wave size of its
// descriptor or its PAL stage, any other function that of the first kernel, and code is what can be reached from one.
//
// cfg.hpp has control flow, pc_values.hpp and pc_flow.hpp addresses that come from the program counter,
// bank_flow.hpp the VGPRs past v255, and source_map.hpp the source line of each instruction.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "object/kernel/kernel_code.hpp"
#include "object/kernel/kernels.hpp"
#include "object/metadata/metadata.hpp"

namespace wavesmith::core {

/// A place in the code. Offsets are the same before and after linking.
struct Site {
  SectionIndex section = undefined_section;
  std::uint32_t offset = 0;

  auto operator<=>(const Site&) const = default;
};

/// What a descriptor, or an amd_kernel_code_t, asks the hardware for.
struct Allocation {
  bool wave32 = false;
  bool paired_units = false;      // WGP mode
  bool split_workgroups = false;  // their waves may run on different compute units
  unsigned vgprs = 0;
  unsigned shared_vgprs = 0;                      // they follow the others
  unsigned accum_offset = 0;                      // 0 unless AGPRs share the VGPRs' file
  unsigned sgprs = 0;                             // 0 if every wave gets them all
  unsigned initial_sgprs = 0, initial_vgprs = 0;  // those that have a value at the start
  bool has_scratch = false;
  bool has_stack = false;                   // a private segment of some size, fixed or dynamic
  std::optional<unsigned> kernarg_pointer;  // its first SGPR
  std::uint64_t lds_size = 0;
  std::uint64_t kernarg_size = 0;
  std::uint64_t scratch_size = 0;  // the fixed part
};

struct ProgramKernel : KernelSymbol {
  std::uint64_t entry_offset = 0;  // in its section, if that is in the file
  bool wave32 = false;

  /// Where its symbol is: in front of its amd_kernel_code_t, if it has one.
  [[nodiscard]] std::uint64_t start_offset() const {
    return entry_offset - (kind == Kind::kernel_code ? kernel_code_size : 0);
  }
};

struct Function {
  enum class Origin : std::uint8_t { kernel, function, fragment };  // a fragment is code before any such symbol

  std::string_view name;
  Origin origin = Origin::fragment;
  Site entry;
  Target target;
  std::uint64_t size = 0;   // a symbol within it does not end it
  bool has_header = false;  // its symbol is at an amd_kernel_code_t, before the entry
  std::optional<Allocation> allocation;
  const KernelMetadata* metadata = nullptr;

  bool among_waiting_functions = false;  // some function here starts with a wait, as the calling convention has it

  // Only a source says exactly how many registers it wants, and which wave size its text was read for.
  std::optional<unsigned> declared_vgprs, declared_sgprs;
  std::optional<bool> assembled_wave32;
  bool has_stage = false;  // of a PAL pipeline, which gives its wave size
};

/// A field that a linker has yet to fill.
struct RelocatedField {
  std::uint32_t offset = 0;
  std::optional<std::uint32_t> destination;  // if it will hold the distance to this offset of its own section
};

struct CodeSection {
  Bytes bytes;
  std::uint64_t address = 0;
  std::vector<std::uint32_t> boundaries;  // where functions and their headers start, in order
  std::vector<RelocatedField> relocated;  // in order
};

/// It views the file.
struct Program {
  std::vector<CodeSection> sections;   // by the file's indices; those without code are empty
  std::vector<Function> functions;     // in the order of their code
  std::vector<ProgramKernel> kernels;  // also those whose code is not here
  std::vector<Symbol> symbols;
  std::vector<KernelMetadata> metadata;
  Target target;  // with the wave size of code outside the kernels
  bool linked = false;

  [[nodiscard]] std::uint64_t address_of(Site site) const { return sections[site.section].address + site.offset; }
};

/// The kernel must have a descriptor.
Allocation read_allocation(const KernelSymbol& kernel, const Target& target);

/// The symbols and kernels alone. Metadata comes next, if it is wanted, and then the sections and functions.
Program read_declarations(const ElfFile& file, const Target& target);
/// The same from symbols that the caller has read. With `fixed_wave_size`, all code has the target's.
Program read_declarations(const ElfFile& file, const Target& target, std::vector<Symbol> symbols, bool fixed_wave_size);
void add_functions(Program& program, const ElfFile& file);

/// All of that.
Program read_program(const ElfFile& file, const Target& target);

}  // namespace wavesmith::core
