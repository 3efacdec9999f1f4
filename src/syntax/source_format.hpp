// The stored format of the sources that `dis --source` writes. docs/disassembling.md describes its versions.
#pragma once

#include <string_view>

namespace wavesmith::core {

inline constexpr unsigned current_source_format = 2;

/// The version follows. It is a comment, so that llvm-mc takes the source too.
inline constexpr std::string_view source_format_comment = "// wavesmith source format ";

struct SourceFormat {
  unsigned version = 0;        // 0 if the text is no recovered source, or if its statement names no number
  std::string_view statement;  // the comment that gives the version, if there is one
};

/// Looks at the comments that open a text. Version 1 states none, and is known by its first two lines.
SourceFormat read_source_format(std::string_view text);

}  // namespace wavesmith::core
