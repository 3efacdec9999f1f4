// Static archives: GNU's, BSD's, Microsoft's, and thin ones, which only name the files that are their members.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "object/container/draft.hpp"

namespace wavesmith::core {

inline constexpr std::string_view archive_magic = "!<arch>\n", thin_archive_magic = "!<thin>\n";

inline bool is_archive(Bytes head) {
  return text_of(head).starts_with(archive_magic) || text_of(head).starts_with(thin_archive_magic);
}

struct ArchiveMember {
  std::string name;
  bool is_table = false;  // the index of symbols, or the list of long names
  std::uint64_t header = 0;
  Range contents;  // of no use for a member of a thin archive
};

class ArchiveReader {
 public:
  ArchiveReader(const RangeReader& file, Range archive);

  [[nodiscard]] bool is_thin() const { return thin_; }
  [[nodiscard]] bool at_end() const { return at_ >= archive_.size; }
  /// Damage throws, and ends the archive. By then the entry has its name, if that could be read.
  void next(ArchiveMember& entry);

 private:
  const RangeReader& file_;
  Window window_;
  Range archive_;
  bool thin_;
  std::uint64_t at_ = archive_magic.size();
  SharedBytes long_names_;
};

/// The members of an archive that is not thin, without its tables. Messages start with `name`.
std::vector<ArchiveMember> read_archive(Bytes file, std::string_view name);

/// The index of symbols follows the members to their new places.
Draft replace_in_archive(const RangeReader& archive, std::span<const Replacement> replacements);

}  // namespace wavesmith::core
