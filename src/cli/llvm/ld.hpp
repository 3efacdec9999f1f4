// What `cc` takes from `ld`, as clang passes its linker flags on to lld.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "base/io/files.hpp"
#include "cli/frame/options.hpp"
#include "object/link/selection.hpp"
#include "wavesmith/assemble.hpp"

namespace wavesmith::cli {

struct LinkLine {
  struct Input {
    std::string path;  ///< A library from `-l` has been looked up.
    bool whole_archive = false;
  };

  LinkerOptions options;
  std::vector<Input> inputs;
  bool usual_merging = true;  ///< Of equal strings and constants, which -O0 turns off and -O2 takes further.
};

/// From the arguments of `ld_command`.
LinkLine read_link_line(const Arguments& arguments);

/// The objects of one link. Adding throws an Error for a file that can't take part.
class LinkInputs {
 public:
  explicit LinkInputs(const LinkLine& line) : line_(line) {}

  void add_file(const LinkLine::Input& input);
  void add_assembled(std::string name, std::vector<std::uint8_t> object);
  /// Throws an Error, or hands the job on, if the objects that were chosen need something that only lld does.
  void check_supported(const Arguments& arguments) const;
  /// Throws an Error for a fault in them.
  [[nodiscard]] std::vector<std::uint8_t> link() const;

 private:
  core::Object read(core::Bytes bytes, std::string name);

  const LinkLine& line_;
  std::deque<core::InputFile> files_;
  std::deque<std::vector<std::uint8_t>> assembled_;
  std::deque<std::string> names_;
  core::ObjectSelection selection_;
};

}  // namespace wavesmith::cli
