// Depfiles, in Make's syntax. Ninja reads a subset of it, so a path is spelled within that subset wherever it can be.
// A path that Make has no spelling for throws an Error.
#pragma once

#include <span>
#include <string>

namespace wavesmith::cli {

struct Depfile {
  std::string path;
  std::string target;  ///< In Make's syntax.
  bool phony = false;  ///< Each included file gets an empty rule.
};

std::string make_target(const std::string& path);

std::string depfile_text(const Depfile& depfile, std::span<const std::string> files);

}  // namespace wavesmith::cli
