// Messages about input, as data.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace wavesmith {

enum class Severity : std::uint8_t { error, warning, note };

/// A place in a source. Lines and columns count from 1; 0 means that there is none.
struct Location {
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t length = 0;  ///< Bytes to mark, from the column on.
  std::string text;          ///< The whole line, without its end.
};

/// A second place that explains a diagnostic, such as the call of a macro.
struct Note {
  Location location;
  std::string message;
};

struct Diagnostic {
  Severity severity = Severity::error;
  Location location;
  std::string message;
  std::vector<Note> notes;
};

/// `file:line:column: error: message`, then the marked line and the notes. Ends with a newline.
std::string render(const Diagnostic& diagnostic, bool colour = false);

/// Bad input or a failed file operation. `what()` names the place and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace wavesmith
#pragma GCC visibility pop
