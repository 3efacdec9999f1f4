// The routines of a code object: where execution can start, and what the file declares about each.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "object/kernels.hpp"
#include "object/metadata.hpp"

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
  bool paired_units = false;  // WGP mode
  unsigned vgprs = 0;
  unsigned accum_offset = 0;  // 0 unless AGPRs share the VGPRs' file
  unsigned sgprs = 0;         // 0 if every wave gets them all
  unsigned initial_sgprs = 0;
  std::optional<unsigned> kernarg_pointer;  // its first SGPR
  std::uint64_t lds_size = 0;
  std::uint64_t kernarg_size = 0;
};

struct Routine {
  enum class Origin : std::uint8_t { kernel, function, fragment };  // a fragment is code before any such symbol

  std::string_view name;
  Origin origin = Origin::fragment;
  Site entry;
  Target target;
  std::uint64_t size = 0;  // a symbol within it does not end it
  std::optional<Allocation> allocation;
  const KernelMetadata* metadata = nullptr;

  bool among_waiting_functions = false;  // some function here starts with a wait, as the calling convention has it

  // Only a source says exactly how many registers it wants, and which wave size its text was read for.
  std::optional<unsigned> declared_vgprs, declared_sgprs;
  std::optional<bool> assembled_wave32;
};

struct CodeSection {
  Bytes bytes;
  std::uint64_t address = 0;
  std::vector<std::uint32_t> boundaries;  // where routines and their headers start, in order
  std::vector<std::uint32_t> relocated;   // in order
};

/// It views the file.
struct ObjectCode {
  std::vector<CodeSection> sections;  // by the file's indices; those without code are empty
  std::vector<Routine> routines;      // in the order of their code
  std::vector<KernelSymbol> kernels;  // also those whose code is not here
  std::vector<Symbol> symbols;
  std::vector<KernelMetadata> metadata;
  bool linked = false;
};

ObjectCode read_routines(const ElfFile& file, const Target& target);

}  // namespace wavesmith::core
