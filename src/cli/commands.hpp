// The commands. To add one, define `constexpr Command x_command{...}` in x.cpp and name it in commands.def.
#pragma once

#include <span>

#include "cli/frame/options.hpp"

namespace wavesmith::cli {

#define COMMAND(name) extern const Command name##_command;
#include "cli/commands.def"
#undef COMMAND

std::span<const Command* const> all_commands();

/// Throws a UsageError with a suggestion.
const Command& command_named(std::string_view name);

}  // namespace wavesmith::cli
