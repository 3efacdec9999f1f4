#include "cli/frame/terminal.hpp"

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "base/format.hpp"

namespace wavesmith::cli {
namespace {

void print_message(std::string_view kind, int colour, std::string_view message) {
  std::string text = wants_colour(stderr) ? core::format("wavesmith: \x1b[1;{}m{}:\x1b[0m ", colour, kind)
                                          : core::format("wavesmith: {}: ", kind);
  for (const char byte : message) {
    const bool control = (static_cast<unsigned char>(byte) < ' ' && byte != '\n') || byte == '\x7f';
    text += control ? core::format("\\x{:02x}", int(byte)) : std::string(1, byte);
  }
  std::fflush(stdout);
  std::fputs((text + '\n').c_str(), stderr);
}

}  // namespace

bool wants_colour(std::FILE* stream) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  if (no_colour != nullptr && *no_colour != '\0') return false;
  return (terminal == nullptr || std::string_view(terminal) != "dumb") && isatty(fileno(stream)) != 0;
}

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }
void print_error(std::string_view message) { print_message("error", 31, message); }
void print_warning(std::string_view message) { print_message("warning", 35, message); }

}  // namespace wavesmith::cli
