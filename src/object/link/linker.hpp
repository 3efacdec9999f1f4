// Links objects into a code object whose loaded image is the one that `ld.lld -shared` makes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "object/object.hpp"
#include "wavesmith/diagnostic.hpp"

namespace wavesmith::core {

struct BuildId {
  enum class Style : std::uint8_t { none, fast, md5, sha1, uuid, given };
  Style style = Style::none;
  std::vector<std::uint8_t> bytes;  // for Style::given
};

/// The value of `--build-id=`: none, fast, md5, sha1, tree, uuid or 0xHEX. Empty means sha1. Throws for anything else.
BuildId parse_build_id(std::string_view style);

struct LinkOptions {
  BuildId build_id;
  /// Refuse references to undefined symbols that are not weak, instead of leaving them to the loader.
  bool no_undefined = false;
  bool strip_debug = false;
  bool strip_all = false;
  std::uint64_t max_size = std::uint64_t(1) << 30;  // of the file
};

/// One reason why a link failed. The place lets a caller who has the source point at a line.
struct LinkProblem {
  std::string message;  // without the place
  std::string place;    // "a.o:(.text+0x14)", or just the object's name
  std::uint32_t object = 0;
  SectionIndex section = undefined_section;  // if a relocation is at fault
  std::uint64_t offset = 0;
};

/// `what()` has a line for each problem.
class LinkError : public Error {
 public:
  explicit LinkError(std::vector<LinkProblem> found);
  std::vector<LinkProblem> problems;
};

std::vector<std::uint8_t> link(std::span<const Object> objects, const LinkOptions& options = {});

}  // namespace wavesmith::core
