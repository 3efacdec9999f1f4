// The manual page and the completion scripts that get installed with the program.
#include "base/format.hpp"
#include "cli/frame/help.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

std::string replaced(std::string_view text, char byte, std::string_view by) {
  std::string result;
  for (const char& next : text) result += next == byte ? by : std::string_view(&next, 1);
  return result;
}

// A line of it never starts with a control character.
std::string roff(std::string_view text) {
  return replaced(replaced(replaced(text, '\\', "\\e"), '-', "\\-"), '\n', "\n\\&");
}

std::string_view typed(std::string_view spelling) { return spelling.substr(0, spelling.find('*')); }

// With spaces between them; empty if a file's name is the best guess.
std::string values_of(const Option& option) {
  std::vector<std::string_view> values = choices(option);
  if (option.names.find("-mcpu") != option.names.npos) {
    for (const Target& target : processors()) values.push_back(target.processor());
  }
  std::string words;
  for (const std::string_view value : values) words += format("{}{}", words.empty() ? "" : " ", value);
  return words;
}

std::string bash_script(std::span<const Command* const> commands) {
  std::string names;
  std::string cases;
  for (const Command* command : commands) {
    names += format("{} ", command->name);
    std::string flags;
    for (const Option* option : options_of(*command)) {
      const std::string values = values_of(*option);
      for (const std::string_view spelling : spellings(*option)) {
        flags += format("{} ", typed(spelling));
        if (values.empty()) continue;
        cases += format("    {}:{}:*) words='{}' ;;\n", command->name, spelling.substr(0, spelling.find_first_of("=*")),
                        values);
      }
    }
    cases += format("    {}:*:-*) words='{}' ;;\n", command->name, flags);
  }
  return format(R"(_wavesmith() {{
  local word=${{COMP_WORDS[COMP_CWORD]#=}} before=${{COMP_WORDS[COMP_CWORD-1]}} words=
  [[ $before == = ]] && before=${{COMP_WORDS[COMP_CWORD-2]}}
  case ${{COMP_WORDS[1]}}:$before:$word in
{}  esac
  ((COMP_CWORD == 1)) && words='{}--version'
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _wavesmith wavesmith
)",
                cases, names);
}

std::string fish_text(std::string_view text) { return replaced(replaced(text, '\\', "\\\\"), '\'', "\\'"); }

std::string fish_script(std::span<const Command* const> commands) {
  std::string script;
  for (const Command* command : commands) {
    script += format("complete -c wavesmith -n __fish_use_subcommand -f -a {} -d '{}'\n", command->name,
                     fish_text(command->summary));
    for (const Option* option : options_of(*command)) {
      script += format("complete -c wavesmith -n '__fish_seen_subcommand_from {}'", command->name);
      for (std::string_view name : spellings(*option)) {
        name = name.substr(0, name.find_first_of("=*"));
        const bool is_long = name.starts_with("--");
        script += format(" -{} {}", is_long ? 'l' : name.size() == 2 ? 's' : 'o', name.substr(is_long ? 2 : 1));
      }
      if (const std::string values = values_of(*option); !values.empty()) {
        script += format(" -x -a '{}'", values);
      } else if (!option->value.empty() && !option->value.starts_with('[')) {
        script += " -r";
      }
      script += format(" -d '{}'\n", fish_text(option->help));
    }
  }
  return script;
}

std::string zsh_text(std::string_view text) {
  return replaced(replaced(replaced(text, ']', "\\]"), ':', "\\:"), '\'', "'\\''");
}

std::string zsh_script(std::span<const Command* const> commands) {
  std::string names;
  std::string cases;
  for (const Command* command : commands) {
    names += format("    '{}:{}'\n", command->name, zsh_text(command->summary));
    cases += format("  {}) _arguments \\\n", command->name);
    for (const Option* option : options_of(*command)) {
      const std::string values = values_of(*option);
      const bool has_value = !option->value.empty();
      const std::string action = !has_value ? "" : values.empty() ? ":value:_files" : format(":value:({})", values);
      for (const std::string_view name : spellings(*option)) {
        const bool joined = name.find_first_of("=,*") != name.npos;
        const char* form = !has_value                       ? ""
                           : joined                         ? "-"
                           : option->value.starts_with('[') ? "=-"
                           : name.size() == 2               ? "+"
                                                            : "=";
        cases += format("    '*{}{}[{}]{}' \\\n", typed(name), form, zsh_text(option->help), action);
      }
    }
    cases += "    '*:file:_files' ;;\n";
  }
  return format(R"(#compdef wavesmith
if ((CURRENT == 2)); then
  local -a names=(
{}  )
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                names, cases);
}

}  // namespace

std::string manual_page(std::span<const Command* const> commands) {
  std::string page = ".TH WAVESMITH 1 \"\" \"wavesmith " WAVESMITH_VERSION R"("
.SH NAME
wavesmith \- assembler, linker, disassembler and checker for AMD GPU machine code
.SH SYNOPSIS
.B wavesmith
.I COMMAND
.RI [ OPTIONS "] [" ARGUMENTS ]
.SH DESCRIPTION
A file named \- is standard input or output, and @FILE stands for the arguments in that file.
The commands that stand in for LLVM's tools are also chosen by the name of a link to the program.
With the path of such a tool in place of a command, the program is a launcher:
it does the job if it supports every flag and input, and otherwise runs that tool.
.SH COMMANDS
)";
  for (const Command* command : commands) {
    page +=
        format(".SS wavesmith {} [OPTIONS] {}\n{}.\n", command->name, roff(command->operands), roff(command->summary));
    for (const Option* option : options_of(*command)) {
      page += format(".TP\n.B {}\n\\&{}\n", roff(synopsis(*option)), roff(option->help));
    }
    if (!command->description.empty()) page += format(".PP\n.nf\n\\&{}\n.fi\n", roff(command->description));
  }
  return page + R"(.SH EXIT STATUS
0 for success; 1 for bad input, an error from a check or a difference; 2 for bad usage.
.SH ENVIRONMENT
.TP
.B NO_COLOR
If set, nothing is coloured, even on a terminal.
.TP
.B WAVESMITH_LLVM_VERSION
The default of \-\-llvm\-version for the stand-ins and the launcher.
.TP
.B WAVESMITH_LAUNCHER_LOG
A file to which the launcher adds a line for each job that it hands on, with the reason.
)";
}

std::string completion_script(std::span<const Command* const> commands, std::string_view shell) {
  return shell == "bash" ? bash_script(commands) : shell == "zsh" ? zsh_script(commands) : fish_script(commands);
}

}  // namespace wavesmith::cli
