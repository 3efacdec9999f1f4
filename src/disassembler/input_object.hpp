// An ELF file to be shown, with all that keeps it alive while jobs read it.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "isa/target.hpp"
#include "object/elf/reader.hpp"
#include "object/metadata/metadata.hpp"
#include "wavesmith/limits.hpp"

namespace wavesmith::core {

struct InputObject {
  std::string name;
  std::shared_ptr<const void> owner;
  ElfFile elf;
  Target target;
  MetadataLimits metadata_limits;
  bool target_given = false;     // it is not the one that the header names
  bool wave_size_given = false;  // so that descriptors do not choose it
  std::uint64_t decompressed_limit = Limits().decompressed_size;
};

using Warn = std::function<void(const std::string&)>;

}  // namespace wavesmith::core
