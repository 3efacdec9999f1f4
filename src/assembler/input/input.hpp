// Where text comes from: a stack of frames, each reading a file or the expansion of a macro or a repetition.
// The text of an expansion is gone when its frame ends, so whatever must name a place later keeps a Position,
// which points into a file and remembers the calls that led there.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "wavesmith/diagnostic.hpp"

namespace wavesmith::core {

struct Assembler;

struct Position {
  const char* at = nullptr;  // in a SourceText, or null for no place
  std::uint32_t length = 0;
  std::uint32_t call = 0;  // index into Assembler::calls, or 0 outside any macro or include
};

/// A text that lives as long as the assembler, padded as cursor.hpp describes.
struct SourceText {
  std::string name;
  std::string_view text;
  const char* origin = nullptr;          // for a macro that an expansion defined: where its first line came from
  std::vector<std::size_t> line_starts;  // filled when first needed

  /// A line such as `# 12 "kernel.S"`, which a preprocessor leaves.
  struct Marker {
    const char* at;
    std::uint32_t next_line;
    std::string_view file;
  };
  std::vector<Marker> markers;
};

/// One link in the chain that leads to a position.
struct Call {
  enum class Kind : std::uint8_t { include, macro, repetition };
  Position site;
  Kind kind = Kind::include;
  std::string_view name;
  std::string_view arguments;  // "dst = 3, src = 4"
};

struct LineNumber {
  std::string_view file;
  std::uint32_t line = 0;
};

/// `where` lies in the text being read.
Position position_of(Assembler& as, std::string_view where);

/// Whether a byte of the text being read, which is not ASCII, was put there by substitution.
bool is_from_argument(const Assembler& as, const char* at);

/// Like position_of, but for a character that came with an argument it gives the place in the call.
Position origin_of(Assembler& as, std::string_view character);

/// The call of the outermost macro or repetition that led to a position, or else the position itself.
Position outermost_call(const Assembler& as, Position position);

/// Where a position lies in a file, even if it is in a macro that an expansion defined. Null if that can't be told.
const char* written_at(Assembler& as, Position position);

LineNumber line_of(Assembler& as, Position position);
Location location_of(Assembler& as, Position position);

/// A note for each call that led to a position, innermost first.
std::vector<Note> call_notes(Assembler& as, Position position);

}  // namespace wavesmith::core
