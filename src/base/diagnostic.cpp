// Diagnostics as text. Names and lines come from the input, so nothing in them may act on a terminal.
#include "wavesmith/diagnostic.hpp"

#include <algorithm>
#include <array>

#include "base/characters.hpp"
#include "base/format.hpp"

namespace wavesmith {
namespace {

using core::format;

constexpr std::size_t widest_excerpt = 200;
constexpr std::size_t longest_message = 2000;

struct Style {
  std::string_view word;
  std::string_view colour;
};
constexpr std::array<Style, 3> styles = {{{"error", "\033[1;31m"}, {"warning", "\033[1;35m"}, {"note", "\033[1;36m"}}};

// The length of the UTF-8 character that starts the text, or 0 if it is malformed or a control.
std::size_t printable_length(std::string_view text) {
  const auto [bytes, code, valid] = core::first_character(text);
  const bool control = code < ' ' || (code >= 0x7f && code < 0xa0);
  const bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return !valid || control || reorders_text ? 0 : bytes.size();
}

// Appends text, and returns the columns that it takes.
std::size_t append_printable(std::string& out, std::string_view text) {
  std::size_t columns = 0;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length != 0) {
      out += text.substr(0, length);
    } else {
      out += text[0] == '\t' ? "    " : format("\\x{:02x}", std::uint8_t(text[0]));
    }
    columns += length != 0 ? 1 : 4;
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return columns;
}

void append_heading(std::string& out, const Location& location, Severity severity, std::string_view message,
                    bool colour) {
  const Style& style = styles[std::size_t(severity)];
  if (colour) out += "\033[1m";
  append_printable(out, location.file.empty() ? std::string_view("wavesmith") : location.file);
  if (location.line != 0) out += format(":{}", location.line);
  if (location.line != 0 && location.column != 0) out += format(":{}", location.column);
  out += colour ? format(": {}{}:\033[0m ", style.colour, style.word) : format(": {}: ", style.word);
  append_printable(out, message.substr(0, longest_message));
  out += message.size() > longest_message ? "...\n" : "\n";
}

void append_excerpt(std::string& out, const Location& location, bool colour) {
  if (location.text.empty() || location.line == 0) return;
  std::string_view text = location.text;
  std::size_t start = std::min<std::size_t>(std::max(location.column, 1U) - 1, text.size());
  const std::size_t dropped = text.size() > widest_excerpt ? start - std::min(start, widest_excerpt / 2) : 0;
  const bool goes_on = text.size() > dropped + widest_excerpt;
  text = text.substr(dropped, widest_excerpt);
  start -= dropped;
  const std::string_view marked = text.substr(start, location.length);

  const std::string number = format("{:5}", location.line);
  out += number + " | ";
  std::size_t indent = append_printable(out, dropped != 0 ? "..." : "");
  indent += append_printable(out, text.substr(0, start));
  const std::size_t width = append_printable(out, marked);
  append_printable(out, text.substr(start + marked.size()));
  out += goes_on ? "...\n" : "\n";
  if (location.column == 0) return;
  const std::string marker = "^" + std::string(std::max<std::size_t>(width, 1) - 1, '~');
  out +=
      format("{:{}} | {:{}}{}\n", "", number.size(), "", indent, colour ? "\033[1;32m" + marker + "\033[0m" : marker);
}

}  // namespace

std::string render(const Diagnostic& diagnostic, bool colour) {
  std::string out;
  append_heading(out, diagnostic.location, diagnostic.severity, diagnostic.message, colour);
  append_excerpt(out, diagnostic.location, colour);
  for (const Note& note : diagnostic.notes) append_heading(out, note.location, Severity::note, note.message, colour);
  return out;
}

}  // namespace wavesmith
