// From a pointer into the text being read to a file, a line and a chain of calls.
#include "assembler/input/input.hpp"

#include <algorithm>

#include "assembler/state.hpp"
#include "base/format.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

constexpr std::size_t most_notes = 12;
constexpr std::size_t longest_shown_argument = 60;
constexpr std::size_t longest_shown_arguments = 240;
constexpr std::size_t longest_kept_line = 4096;

bool holds(const Frame& frame, const char* at) {
  return !frame.expansion.empty() &&
         std::uintptr_t(at) - std::uintptr_t(frame.expansion.data()) <= frame.expansion.size();
}

// The byte of the body that a byte of its expansion came from. For a byte of an argument, that is the first
// or `last` byte of the parameter's name.
const char* in_body(const Frame& frame, const char* at, bool last) {
  const auto offset = std::uint32_t(at - reinterpret_cast<const char*>(frame.expansion.data()));
  const std::vector<Piece>& pieces = *frame.pieces;
  const std::span starts(frame.piece_starts.data(), pieces.size());
  const auto index = std::size_t(std::ranges::upper_bound(starts, offset) - starts.begin()) - 1;
  const std::uint32_t within = offset - frame.piece_starts[index];
  const char* body = frame.body->text.data();
  if (within < pieces[index].length || index + 1 == pieces.size()) {
    return body + pieces[index].offset + std::min(within, pieces[index].length);
  }
  return body + (last ? pieces[index + 1].offset - 1 : pieces[index].offset + pieces[index].length);
}

// `depth` frames are on the stack below and including the one that reads `where`.
Position lasting_position(const Assembler& as, std::string_view where, std::uint32_t depth) {
  const char* first = where.data();
  const char* last = where.empty() ? first : end_of(where) - 1;
  for (; depth > 1; --depth) {
    const Frame& frame = *as.frames[depth - 1];
    if (holds(frame, first)) {
      last = in_body(frame, holds(frame, last) ? last : first, true);
      first = in_body(frame, first, false);
    }
    if (frame.kind != Call::Kind::repetition) break;
  }
  return {first, where.empty() ? 0 : std::uint32_t(last - first + 1)};
}

// The index of the frame whose argument brought in a byte, or 0. No parameter's name can hold that byte.
std::uint32_t substituting_frame(const Assembler& as, const char* at, std::uint32_t depth) {
  for (; depth > 1; --depth) {
    const Frame& frame = *as.frames[depth - 1];
    if (holds(frame, at)) {
      const char* written = in_body(frame, at, false);
      if (*written != *at) return depth - 1;
      at = written;
    }
    if (frame.kind != Call::Kind::repetition) break;
  }
  return 0;
}

std::string_view describe_arguments(Assembler& as, const Frame& frame) {
  if (frame.kind == Call::Kind::include) return {};
  char text[longest_shown_arguments + 2 * longest_shown_argument + 8 + put_slack];
  char* out = text;
  for (std::size_t i = 0; i < frame.body->parameters.size() && out < text + longest_shown_arguments; ++i) {
    const std::string_view value = frame.arguments[frame.kind == Call::Kind::macro ? i : frame.round];
    if (value.empty()) continue;
    out = put(out, out == text ? "" : ", ");
    out = put(out, frame.body->parameters[i].name.substr(0, longest_shown_argument));
    out = put(put(out, " = "), value.substr(0, longest_shown_argument));
  }
  return keep(as, between(text, out));
}

// Records the calls of the frames that have none yet, outermost first.
std::uint32_t current_call(Assembler& as) {
  std::uint32_t known = as.depth - 1;
  while (known > 0 && as.frames[known]->call == 0) --known;
  for (std::uint32_t i = known + 1; i < as.depth; ++i) {
    Frame& frame = *as.frames[i];
    Position site = lasting_position(as, frame.name, i);
    site.call = as.frames[i - 1]->call;
    frame.call = std::uint32_t(as.calls.size());
    as.calls.push_back({site, frame.kind, keep(as, frame.name), describe_arguments(as, frame)});
    as.expanded_bytes += sizeof(Call) + as.calls.back().arguments.size();
  }
  return as.frames[as.depth - 1]->call;
}

SourceText* source_of(Assembler& as, const char* at) {
  const auto after = as.source_starts.upper_bound(at);
  if (at == nullptr || after == as.source_starts.begin()) return nullptr;
  SourceText& source = as.sources[std::prev(after)->second];
  return at <= end_of(source.text) ? &source : nullptr;
}

// From 0.
std::size_t line_index(SourceText& source, const char* at) {
  if (source.line_starts.empty()) {
    for (const char* line = source.text.data(); line < end_of(source.text); line = next_line(line)) {
      source.line_starts.push_back(std::size_t(line - source.text.data()));
    }
  }
  const auto after = std::ranges::upper_bound(source.line_starts, std::size_t(at - source.text.data()));
  return std::size_t(after - source.line_starts.begin()) - 1;
}

}  // namespace

Position position_of(Assembler& as, std::string_view where) {
  if (as.depth <= 1 || where.data() == nullptr) return {where.data(), std::uint32_t(where.size())};
  if (reads_written_text(as)) return as.frames[as.depth - 1]->written_for;
  Position position = lasting_position(as, where, as.depth);
  position.call = current_call(as);
  return position;
}

bool is_from_argument(const Assembler& as, const char* at) { return substituting_frame(as, at, as.depth) != 0; }

Position origin_of(Assembler& as, std::string_view character) {
  Position position = position_of(as, character);
  for (std::uint32_t depth = as.depth; (depth = substituting_frame(as, character.data(), depth)) != 0;) {
    const char* call = as.frames[depth]->name.data();
    const std::size_t offset = between(call, statement_end(end_of(as.frames[depth]->name))).find(character);
    if (offset == std::string_view::npos) break;
    character = {call + offset, character.size()};
    position = lasting_position(as, character, depth);
    position.call = as.frames[depth - 1]->call;
  }
  return position;
}

bool is_transient(const Assembler& as, const char* at) {
  for (std::uint32_t depth = as.depth; depth > 1; --depth) {
    const Frame& frame = *as.frames[depth - 1];
    if (holds(frame, at)) return true;
    if (frame.kind != Call::Kind::repetition) break;
  }
  return false;
}

std::string_view keep_body(Assembler& as, std::string_view text) {
  if (text.empty()) return "";
  if (!is_transient(as, text.data())) return text;
  auto* copy = static_cast<char*>(as.arena.allocate(text.size() + text_padding, 1));
  std::memset(put(copy, text), 0, text_padding);
  as.source_starts[copy] = as.sources.size();
  as.sources.push_back({.text = {copy, text.size()}, .origin = lasting_position(as, text, as.depth).at});
  return as.sources.back().text;
}

void note_line_marker(Assembler& as, const char* at) {
  const char* next = skip_blanks(at + 1);
  NumberToken line;
  SyntaxError error;
  if (as.expansion_depth != 0 || !is_digit(*next) || !scan_number(next, line, error)) return;
  const std::string_view file = token_at(skip_blanks(next));
  SourceText* source = source_of(as, at);
  if (file.size() < 2 || !file.starts_with('"') || source == nullptr) return;
  if (source->markers.empty() || source->markers.back().at < at) {
    source->markers.push_back({at, std::uint32_t(line.value), file.substr(1, file.size() - 2)});
  }
}

Position outermost_call(const Assembler& as, Position position) {
  for (std::uint32_t call = position.call; call != 0; call = as.calls[call].site.call) {
    if (as.calls[call].kind != Call::Kind::include) position = as.calls[call].site;
  }
  return position;
}

const char* written_at(Assembler& as, Position position) {
  const char* at = position.at;
  for (SourceText* copy = source_of(as, at); copy != nullptr && copy->origin != nullptr; copy = source_of(as, at)) {
    // Arguments may have changed the columns, so only the start of a line is certain.
    const std::size_t line = line_index(*copy, at);
    SourceText* outer = source_of(as, copy->origin);
    if (outer == nullptr || skip_blanks(copy->text.data() + copy->line_starts[line]) != at) return nullptr;
    const std::size_t index = line_index(*outer, copy->origin) + line;
    if (index >= outer->line_starts.size()) return nullptr;
    at = skip_blanks(outer->text.data() + outer->line_starts[index]);
  }
  return at;
}

LineNumber line_of(Assembler& as, Position position) {
  std::size_t lines = 0;
  const char* at = position.at;
  SourceText* source = source_of(as, at);
  for (; source != nullptr && source->origin != nullptr; source = source_of(as, at)) {
    lines += line_index(*source, at);
    at = source->origin;
  }
  if (source == nullptr) return {as.sources.empty() ? std::string_view() : as.sources[0].name, 0};
  lines += line_index(*source, at);
  const auto after = std::ranges::lower_bound(source->markers, at, {}, &SourceText::Marker::at);
  if (after == source->markers.begin()) return {source->name, std::uint32_t(lines + 1)};
  const SourceText::Marker& marker = *std::prev(after);
  return {marker.file, std::uint32_t(marker.next_line + lines - line_index(*source, marker.at) - 1)};
}

Location location_of(Assembler& as, Position position) {
  const LineNumber number = line_of(as, position);
  Location location{std::string(number.file), number.line};
  if (SourceText* source = source_of(as, position.at)) {
    const std::size_t index = line_index(*source, position.at);
    const char* start = source->text.data() + source->line_starts[index];
    const std::string_view line = between(start, find_first<'\n', '\r'>(start));
    location.column = std::uint32_t(position.at - start + 1);
    location.length = position.length;
    if (location.column < longest_kept_line) location.text = line.substr(0, longest_kept_line);
  }
  return location;
}

std::vector<Note> call_notes(Assembler& as, Position position) {
  std::vector<const Call*> chain;
  for (std::uint32_t id = position.call; id != 0; id = as.calls[id].site.call) chain.push_back(&as.calls[id]);
  std::vector<Note> notes;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    const Call& call = *chain[i];
    std::string message =
        call.kind == Call::Kind::macro ? format("in macro '{}'", call.name) : format("in {}", call.name);
    if (call.kind == Call::Kind::include) message = "in the file included here";
    if (!call.arguments.empty()) message += format(", with {}", call.arguments);
    if (i == most_notes / 2 && chain.size() > most_notes) {
      message += format(" (and {} more calls, not shown)", chain.size() - most_notes);
      i += chain.size() - most_notes;
    }
    notes.push_back({location_of(as, call.site), std::move(message)});
  }
  return notes;
}

}  // namespace wavesmith::core
