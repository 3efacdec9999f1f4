// Windows programs, DLLs and objects: PE and COFF.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "object/container/draft.hpp"

namespace wavesmith::core {

bool is_windows_file(Bytes head);

/// Of a host file of any format.
struct HostSection {
  std::string name;
  Range contents;
};

/// A linked file cuts their names to eight bytes.
std::vector<HostSection> read_windows_sections(const RangeReader& file, Range host);

/// A section that outgrows its place moves to the end of the image.
Draft replace_in_windows_host(const RangeReader& host, std::span<const Replacement> replacements);

}  // namespace wavesmith::core
