#include "cli/llvm/launcher.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "base/format.hpp"
#include "base/printable.hpp"
#include "cli/llvm/versions.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

// `cc`, `ld`, `objdump` and `readelf` are GNU's names too, and its tools have other flags and text.
bool is_from_llvm(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.find("llvm-") != name.npos || name.find("clang") != name.npos || name.find("lld") != name.npos;
}

bool is_stream(const std::string& path) {
  struct stat status{};
  return path == "-" || (path != "/dev/null" && stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
}

Arguments arguments_for(const Command* stand_in, std::span<const std::string> words) try {
  if (stand_in == nullptr || !is_from_llvm(words[0])) throw HandOn("nothing stands in for this tool");
  for (const std::string& word : words) {
    if (word.starts_with('@') && is_stream(word.substr(1))) throw HandOn(format("'{}' can be read only once", word));
  }
  Arguments arguments(*stand_in, with_llvm_version(*stand_in, words), true);
  if (arguments.has("--help") || arguments.has("--version")) hand_on_if_possible(arguments, about_the_tool);
  return arguments;
} catch (const UsageError& refusal) {
  throw HandOn(refusal.what());
}

// One write, so that the lines of parallel jobs stay whole.
void log(std::span<const std::string> words, const std::string& reason) {
  const char* path = std::getenv("WAVESMITH_LAUNCHER_LOG");
  if (path == nullptr || *path == '\0') return;
  std::string line = core::printable(reason);
  for (const std::string& word : words) line += (&word == words.data() ? '\t' : ' ') + core::printable(word);
  line += '\n';
  const int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0 || write(file, line.data(), line.size()) < 0 || close(file) != 0)
    core::throw_error("cannot write '{}', which WAVESMITH_LAUNCHER_LOG names: {}", path, std::strerror(errno));
}

[[noreturn]] void become(std::span<const std::string> words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  std::signal(SIGXFSZ, SIG_DFL);  // an ignored signal would stay ignored
  // execvp gives a file that is no program, such as a code object named by mistake, to the shell.
  (words[0].find('/') == std::string::npos ? execvp : execv)(pointers[0], pointers.data());
  throw UsageError(format("'{}' is no command, and cannot be run as a tool: {}", words[0], std::strerror(errno)));
}

}  // namespace

bool is_tool(std::string_view word) {
  return !word.starts_with('-') && (word.find('/') != word.npos || is_from_llvm(word));
}

int launch(const Command* stand_in, std::span<const std::string> words) {
  try {
    const Arguments arguments = arguments_for(stand_in, words);
    return stand_in->run(arguments);
  } catch (const HandOn& reason) {
    log(words, reason.what());
  }
  become(words);
}

void hand_on_if_possible(const Arguments& arguments, std::string_view reason) {
  if (arguments.has_fallback()) throw HandOn(std::string(reason));
}

void hand_on_if_stream(const Arguments& arguments, const std::string& path) {
  if (arguments.has_fallback() && is_stream(path)) throw HandOn(format("'{}' can be read only once", path));
}

void refill_standard_input(core::Bytes bytes) {
  const auto check = [](auto result) {
    if (result < 0) core::throw_error("cannot keep a copy of standard input: {}", std::strerror(errno));
    return result;
  };
  const int copy = check(memfd_create("stdin", MFD_CLOEXEC));
  for (std::size_t done = 0; done < bytes.size();)
    done += check(pwrite(copy, &bytes[done], bytes.size() - done, off_t(done)));
  check(dup2(copy, STDIN_FILENO));
  close(copy);
}

}  // namespace wavesmith::cli
