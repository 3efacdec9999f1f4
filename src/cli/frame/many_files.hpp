// Operands that are files or folders.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace wavesmith::cli {

struct NamedFile {
  std::string path;
  bool is_optional = false;  ///< It was found in a folder, and so need not have what is asked for.
  std::string problem;       ///< It is a folder that can't be read, or has nothing to offer.
};

/// In order, with the binaries below each folder sorted by path. With `sources`, its `.s` and `.asm` files too. Hidden
/// files and links are passed over, since a library has several.
std::vector<NamedFile> find_files(std::span<const std::string> operands, bool sources);

enum class FileOutcome : std::uint8_t { done, passed_over, failed };

/// An Error of `work` becomes the `message`.
FileOutcome attempt(const NamedFile& file, const std::function<void()>& work, std::string& message);

/// Prints each file's error, and goes on. Returns whether there was none, and some file had what was asked for.
bool for_each_file(std::span<const NamedFile> files, const std::function<void(const std::string& path)>& work);

inline constexpr std::string_view nothing_found = "no file has any of the code that is asked for";

}  // namespace wavesmith::cli
