// The files that one run reads and writes, so that no output replaces an input or another output.
// Files are told apart by device and inode, which sees through links, spellings and redirections.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <stdexcept>
#include <string>

namespace wavesmith::core {

/// It is no Error, so that nothing takes it for the fault of one input and carries on.
class FileClash : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Files may be added in any order, and the second of a clashing pair throws a FileClash. So add all of them before
/// committing any output. "-" is standard input or output.
class FileLedger {
 public:
  void add_inputs(std::span<const std::string> paths);
  void add_output(const std::string& path);

 private:
  // Of a file that does not exist yet: its folder's numbers, and its name.
  struct Identity {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::string name;

    auto operator<=>(const Identity&) const = default;
  };

  static Identity identity_to_be(const std::string& path);

  std::map<Identity, std::string> inputs_;
  std::map<Identity, std::string> outputs_;
};

}  // namespace wavesmith::core
