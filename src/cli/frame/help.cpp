#include "cli/frame/help.hpp"

#include "base/format.hpp"
#include "cli/commands.hpp"
#include "cli/frame/terminal.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

constexpr std::size_t page_width = 100;

std::string wrapped(std::string_view text, std::size_t column) {
  std::string lines;
  while (text.size() > page_width - column) {
    const std::size_t space = text.rfind(' ', page_width - column);
    if (space == text.npos) break;
    lines += format("{}\n{:{}}", text.substr(0, space), "", column);
    text.remove_prefix(space + 1);
  }
  return format("{}{}\n", lines, text);
}

// A term, then its text wrapped in a second column.
std::string row(std::string_view term, std::size_t column, std::string_view text) {
  if (term.size() + 4 > column) return format("  {}{:{}}{}", wrapped(term, 2), "", column, wrapped(text, column));
  return format("  {:{}}{}", term, column - 2, wrapped(text, column));
}

constexpr Option options[] = {
    {"--manual", "", "Print the manual page, in roff"},
    {"--completions", "bash|zsh|fish", "Print a script that completes commands and options"},
};

int run(const Arguments& arguments) {
  arguments.allow_one_of({"--manual", "--completions"});
  if (!arguments.operands().empty()) {
    if (arguments.has("--manual") || arguments.has("--completions")) {
      throw UsageError("the manual page and the completions are for all commands at once");
    }
    print(command_help(command_named(arguments.operands()[0])));
  } else if (arguments.has("--manual")) {
    print(manual_page(all_commands()));
  } else if (arguments.has("--completions")) {
    print(completion_script(all_commands(), arguments.value("--completions")));
  } else {
    print(program_help(all_commands()));
  }
  return 0;
}

}  // namespace

constexpr Command help_command{"help", "Show help for the program or a command", "[COMMAND]", options, run};

std::string synopsis(const Option& option) {
  std::string text;
  for (const std::string_view name : spellings(option)) text += format("{}{}", text.empty() ? "" : ", ", name);
  for (std::size_t star = 0; (star = text.find("*,")) != text.npos;) text.replace(star, 1, option.value);
  if (option.value.empty()) return text;
  if (option.value.starts_with('[')) return format("{}[={}", text, option.value.substr(1));
  if (text.ends_with('*')) {
    text.pop_back();
  } else if (!text.ends_with('=') && !text.ends_with(',')) {
    text += ' ';
  }
  return text.append(option.value);
}

std::string program_help(std::span<const Command* const> commands) {
  std::string native;
  std::string stand_ins;
  for (const Command* command : commands) {
    (command->dialect == Dialect::native ? native : stand_ins) += row(command->name, 12, command->summary);
  }
  return format(
      "Wavesmith assembles, links, disassembles and checks machine code for AMD GPUs.\n\n"
      "Usage: wavesmith COMMAND [OPTIONS] [ARGUMENTS]\n"
      "       wavesmith PATH-OF-AN-LLVM-TOOL [ARGUMENTS]    does the tool's job if it can, and else runs the tool\n\n"
      "Commands:\n{}\n"
      "Stand-ins for LLVM's tools, also chosen by the name of a link to this program:\n{}\n"
      "'wavesmith COMMAND --help' lists a command's options, and 'wavesmith --version' shows the version.\n",
      native, stand_ins);
}

std::string command_help(const Command& command) {
  std::string text =
      format("{}\n\nUsage: wavesmith {} [OPTIONS] {}\n\nOptions:\n", command.summary, command.name, command.operands);
  for (const Option* option : options_of(command)) text += row(synopsis(*option), 32, option->help);
  if (!command.description.empty()) text += format("\n{}\n", command.description);
  return text;
}

}  // namespace wavesmith::cli
