// Help, written from the commands' declarations.
#pragma once

#include <span>
#include <string>

#include "cli/options.hpp"

namespace wavesmith::cli {

/// `-o, --output FILE`
std::string synopsis(const Option& option);

std::string program_help(std::span<const Command* const> commands);
std::string command_help(const Command& command);

}  // namespace wavesmith::cli
