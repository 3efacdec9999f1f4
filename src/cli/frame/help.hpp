// Help, the manual page and shell completions, all written from the commands' declarations.
#pragma once

#include <span>
#include <string>

#include "cli/frame/options.hpp"

namespace wavesmith::cli {

/// `-o, --output FILE`
std::string synopsis(const Option& option);

std::string program_help(std::span<const Command* const> commands);
std::string command_help(const Command& command);

/// wavesmith(1), in roff.
std::string manual_page(std::span<const Command* const> commands);

/// For `bash`, `zsh` or `fish`.
std::string completion_script(std::span<const Command* const> commands, std::string_view shell);

}  // namespace wavesmith::cli
