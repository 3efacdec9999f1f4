// Finds a code object's kernels from its symbols, and the note that describes them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "object/elf/reader.hpp"
#include "object/metadata/metadata.hpp"

namespace wavesmith::core {

struct KernelSymbol {
  enum class Kind : std::uint8_t {
    descriptor,   // code object v3 and later: a symbol NAME.kd
    kernel_code,  // code object v2 and Mesa: an amd_kernel_code_t in front of the code
    function,     // PAL: an entry point that only the metadata describes
  };

  std::string_view name;
  Kind kind = Kind::descriptor;
  Bytes descriptor;                          // 64 bytes, 256 bytes or none
  SectionIndex section = undefined_section;  // of the code; undefined if this object lacks it
  std::uint64_t entry = 0;                   // an address, or in a relocatable object an offset in the section
  std::uint64_t size = 0;                    // as its symbol says, or else up to the next function
  unsigned wave_size = 0;                    // of a PAL shader, if its metadata says
};

/// In the order of their code. `symbols` are the file's.
std::vector<KernelSymbol> find_kernels(const ElfFile& file, std::span<const Symbol> symbols);

/// Whether a note is metadata: MessagePack, code object v2's YAML, or PAL's register pairs.
bool is_metadata(const ElfNote& note);

/// What all of a file's notes say of its kernels.
std::vector<KernelMetadata> read_metadata_notes(const ElfFile& file, bool with_arguments);

/// The name of the code's symbol: "scale" for "scale.kd", and for code object v2's "scale@kd".
std::string_view code_name(const KernelMetadata& metadata);

}  // namespace wavesmith::core
