// The metadata notes: MessagePack in the file, and YAML in source.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "wavesmith/diagnostic.hpp"

namespace wavesmith::core {

enum class MetadataKind : std::uint8_t { hsa, pal };

/// LLVM sorts the keys of each map, and gives a PAL pipeline `.registers`. Other compilers do neither.
enum class MetadataStyle : std::uint8_t { llvm, as_written };

struct MetadataLimits {
  std::uint32_t depth = 64;
  std::uint64_t alias_growth = 1'000'000;  // values and bytes of text that aliases may copy; 0 refuses them
};

/// A fault in YAML. The place counts from 0 within the text that was given.
class MetadataError : public Error {
 public:
  MetadataError(const std::string& message, std::uint32_t at_line, std::uint32_t at_column)
      : Error(message), line(at_line), column(at_column) {}
  std::uint32_t line;
  std::uint32_t column;
};

/// The note's contents as llvm-mc writes them: keys sorted, and numbers in their shortest form. Throws a MetadataError.
std::vector<std::uint8_t> metadata_from_yaml(std::string_view yaml, MetadataKind kind,
                                             const MetadataLimits& limits = {},
                                             MetadataStyle style = MetadataStyle::llvm);

/// From `---` to `...`, in LLVM's layout. Any string is safe in a source or on a terminal. Throws an Error if the bytes
/// are not MessagePack, or use its binary or extension types.
std::string metadata_to_yaml(Bytes note, MetadataKind kind, const MetadataLimits& limits = {});

/// The same as llvm-readelf shows it: with sorted keys, all numbers in decimal, and no care for an assembler's
/// comments. It also throws if the note is one plain value.
std::string metadata_to_plain_yaml(Bytes note);

/// Whether the YAML assembles, as written, to this very note. It doesn't if the note has wide numbers, or lacks
/// what the assembler requires; a source must then hold the note as data.
bool yaml_gives_back(std::string_view yaml, Bytes note, MetadataKind kind);

/// PAL's older note: pairs of a register and its value, as the operands of `.amd_amdgpu_pal_metadata`.
std::string pal_pairs_to_text(Bytes note);

// What `ls` shows.

struct ArgumentMetadata {
  std::string name;
  std::string type_name;
  std::string value_kind;  // as code object v3 and later spell it, also for v2
  std::string address_space;
  std::string access;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct KernelMetadata {
  std::string name;
  std::string symbol;  // the descriptor's: "name.kd"
  std::uint64_t kernarg_segment_size = 0;
  std::uint64_t kernarg_segment_align = 0;
  std::uint64_t group_segment_fixed_size = 0;
  std::uint64_t private_segment_fixed_size = 0;
  std::uint64_t wavefront_size = 0;
  std::uint64_t sgpr_count = 0;
  std::uint64_t vgpr_count = 0;
  std::uint64_t agpr_count = 0;
  std::uint64_t sgpr_spill_count = 0;
  std::uint64_t vgpr_spill_count = 0;
  std::uint64_t max_flat_workgroup_size = 0;
  std::uint64_t required_workgroup_size = 0;  // in work-items, or 0
  bool uses_dynamic_stack = false;
  std::vector<ArgumentMetadata> arguments;
};

/// Reads a MessagePack note in one pass, building no tree. In PAL's, each hardware stage and function is a kernel.
/// Throws an Error for a malformed note; unknown keys and values of the wrong type are passed over.
std::vector<KernelMetadata> read_kernel_metadata(Bytes note, bool with_arguments);

/// The same from the YAML note of code object v2.
std::vector<KernelMetadata> read_v2_kernel_metadata(Bytes note, bool with_arguments);

}  // namespace wavesmith::core
