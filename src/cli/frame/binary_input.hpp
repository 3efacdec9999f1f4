// A binary that a command reads.
#pragma once

#include <string>

#include "cli/frame/options.hpp"
#include "wavesmith/binary.hpp"

namespace wavesmith::cli {

/// Applies `limit_option`, and warns of the entries that are skipped. Refuses an `output` that would replace one of
/// the files that the binary leads to.
Binary open_binary(const std::string& path, const Arguments& arguments, const std::string& output = "-");

}  // namespace wavesmith::cli
