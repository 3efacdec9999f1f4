#include "base/io/file_ledger.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/format.hpp"
#include "base/io/files.hpp"

namespace wavesmith::core {
namespace {

bool look_up(const std::string& path, int stream, struct stat& status) {
  return (path == "-" ? ::fstat(stream, &status) : ::stat(path.c_str(), &status)) == 0;
}

std::string output_name(const std::string& path) {
  return path == "-" ? "standard output" : format("the output '{}'", path);
}

[[noreturn]] void refuse_replacing(const std::string& output, const std::string& input) {
  throw FileClash(format("{} would replace {}", output_name(output),
                         input == "-" ? "the file on standard input" : format("the input '{}'", input)));
}

}  // namespace

void FileLedger::add_inputs(std::span<const std::string> paths) {
  for (const std::string& path : paths) {
    // A terminal or a socket may be both read and written, and loses nothing by it.
    struct stat status{};
    if (!look_up(path, STDIN_FILENO, status) || !S_ISREG(status.st_mode)) continue;
    const Identity identity{status.st_dev, status.st_ino};
    if (const auto output = outputs_.find(identity); output != outputs_.end()) refuse_replacing(output->second, path);
    inputs_.try_emplace(identity, path);
  }
}

void FileLedger::add_output(const std::string& path) {
  struct stat status{};
  const bool exists = look_up(path, STDOUT_FILENO, status);
  if (exists ? S_ISCHR(status.st_mode) : errno != ENOENT) return;  // /dev/null, or what will fail with its own message
  const Identity identity = exists ? Identity{status.st_dev, status.st_ino} : identity_to_be(path);
  if (const auto input = inputs_.find(identity); input != inputs_.end()) refuse_replacing(path, input->second);
  if (const auto [other, is_new] = outputs_.try_emplace(identity, path); !is_new) {
    throw FileClash(other->second == path
                        ? format("{} would be written twice", output_name(path))
                        : format("{} and {} are one file", output_name(other->second), output_name(path)));
  }
}

// Some of the folders may have to be made too, so it starts from the nearest one that is there.
FileLedger::Identity FileLedger::identity_to_be(const std::string& path) {
  const std::filesystem::path whole = std::filesystem::path(".") / follow_links(path);
  std::filesystem::path folder = whole.parent_path();
  struct stat status{};
  while (::stat(folder.c_str(), &status) != 0 && folder.has_relative_path()) folder = folder.parent_path();
  return {status.st_dev, status.st_ino, whole.lexically_relative(folder).lexically_normal()};
}

}  // namespace wavesmith::core
