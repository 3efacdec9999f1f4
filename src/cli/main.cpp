// Chooses a command, runs it, and turns what it throws into a message and an exit status.
#include <cerrno>
#include <csignal>
#include <cstring>
#include <new>

#include "base/format.hpp"
#include "base/spelling.hpp"
#include "cli/commands.hpp"
#include "cli/frame/help.hpp"
#include "cli/frame/terminal.hpp"
#include "cli/llvm/launcher.hpp"
#include "cli/llvm/versions.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

constexpr int bad_input = 1;
constexpr int bad_usage = 2;
constexpr std::string_view version_line = "wavesmith " WAVESMITH_VERSION "\n";

#define COMMAND(name) &name##_command,
constexpr const Command* command_table[] = {
#include "cli/commands.def"
};
#undef COMMAND

// A link may be called mc, llvm-mc-22, wavesmith-objdump, clang, amdclang++, ld.lld and so on.
const Command* command_of_link(std::string_view path) {
  std::string_view name = path.substr(path.rfind('/') + 1);
  name = name.substr(0, name.find_last_not_of("0123456789.-+") + 1);
  name = name.ends_with("clang") ? "cc" : name.ends_with("lld") ? "ld" : name.substr(name.rfind('-') + 1);
  for (const Command* command : all_commands()) {
    if (command->dialect != Dialect::native && command->name == name) return command;
  }
  return nullptr;
}

// `words` starts with the name that the command was called by.
int execute(const Command& command, std::span<const std::string> words) {
  try {
    const Arguments arguments(command, with_llvm_version(command, words));
    if (arguments.has("--help")) {
      print(command_help(command));
    } else if (arguments.has("--version")) {
      print(command.version != nullptr ? command.version(arguments) : std::string(version_line));
    } else {
      return command.run(arguments);
    }
    return 0;
  } catch (const UsageError& error) {
    print_error(format("{}\nSee 'wavesmith {} --help'.", error.what(), command.name));
    return bad_usage;
  }
}

int run(std::span<const std::string> words) {
  if (const Command* linked = words.empty() ? nullptr : command_of_link(words[0])) {
    return execute(*linked, words);
  }
  if (words.size() < 2) {
    std::fputs(program_help(all_commands()).c_str(), stderr);
    return bad_usage;
  }
  if (words[1] == "--version") {
    print(version_line);
    return 0;
  }
  if (is_tool(words[1])) return launch(command_of_link(words[1]), words.subspan(1));
  return execute(words[1] == "--help" || words[1] == "-h" ? help_command : command_named(words[1]), words.subspan(1));
}

}  // namespace

std::span<const Command* const> all_commands() { return command_table; }

const Command& command_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command* command : all_commands()) {
    if (command->name == name) return *command;
    names.push_back(command->name);
  }
  throw UsageError(format("unknown command '{}'{}", name, core::suggestion(name, names)));
}

}  // namespace wavesmith::cli

int main(int argc, char** argv) {
  using namespace wavesmith::cli;
  // `wavesmith dis | head` ends quietly even under a parent that ignores the signal; a file that grows past the
  // user's limit is an ordinary write error.
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = run(std::vector<std::string>(argv, argv + argc));
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    print_error(format("cannot write to standard output: {}", std::strerror(errno)));
  } catch (const UsageError& error) {
    print_error(format("{}\nSee 'wavesmith --help'.", error.what()));
    return bad_usage;
  } catch (const wavesmith::core::FileClash& clash) {
    print_error(clash.what());
    return bad_usage;
  } catch (const std::bad_alloc&) {
    std::fputs("wavesmith: error: out of memory\n", stderr);
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return bad_input;
}
