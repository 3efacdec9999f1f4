// ROCm's kpack archives, which hold the code objects that were taken out of host libraries, and the references to them
// that those libraries keep.
//
// An archive is a header, the objects, each plain or as a zstd frame behind its size, and a table in MessagePack:
//   {"toc": {"lib/libfoo.so#0": {"gfx1100": {"ordinal": 0, "original_size": 7472}}}, "compression_scheme": ...}
// The number after the host's name counts its bundles.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "object/container/draft.hpp"

namespace wavesmith::core {

bool is_kpack(Bytes head);

struct KpackEntry {
  std::string host;
  int bundle = 0;
  std::string arch;
  std::string type;
  Range contents;          // as they are stored
  std::uint64_t size = 0;  // of the object
  std::string problem;
};

struct Kpack {
  bool compressed = false;
  std::vector<KpackEntry> entries;
};

Kpack read_kpack(const RangeReader& file, Range archive);

/// The ranges are those of the stored contents, and the drafts are plain objects.
Draft replace_in_kpack(const RangeReader& archive, std::span<const Replacement> replacements);

struct KpackReference {
  std::string host;                // its name in the archives
  std::vector<std::string> paths;  // from its folder; "@GFXARCH@" stands for any target
};

KpackReference read_kpack_reference(Bytes section);

/// The files that one of those paths means, in order of name.
std::vector<std::string> find_kpacks(const std::string& host_path, const std::string& pattern);

}  // namespace wavesmith::core
