#include "assembler/input/frames.hpp"

#include <algorithm>

#include "assembler/state.hpp"
#include "base/characters.hpp"
#include "base/format.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

// Repetitions may always nest this deep, since a low limit on macros is meant to stop recursion.
constexpr std::uint32_t least_repetition_depth = 1000;

std::string_view parameter_word(const char* at) {
  const std::string_view word = word_at(at);
  return word.substr(0, word.find('?'));
}

std::uint32_t find_parameter(const Body& body, std::string_view name) {
  for (std::uint32_t i = 0; i < body.parameters.size(); ++i) {
    if (same_name(body.parameters[i].name, name)) return i;
  }
  return Piece::nothing;
}

const char* find_backslash(const char* at, const char* end) {
  const void* found = std::memchr(at, '\\', std::size_t(end - at));
  return found != nullptr ? static_cast<const char*>(found) : end;
}

// With `bare_names`, a parameter needs no backslash, and `&` can end it.
void split(const Body& body, bool bare_names, bool counts_calls, std::vector<Piece>& pieces) {
  const char* const first = body.text.data();
  const char* const end = end_of(body.text);
  const char* plain = first;
  const auto cut = [&](const char* from, const char* to, std::uint32_t substitution) {
    pieces.push_back({std::uint32_t(plain - first), std::uint32_t(from - plain), substitution});
    plain = to;
    return to;
  };
  for (const char* at = first; (at = bare_names ? at : find_backslash(at, end)) < end;) {
    const bool escaped = *at == '\\';
    if (escaped && (at[1] == '+' || (at[1] == '@' && counts_calls))) {
      at = cut(at, at + 2, at[1] == '+' ? Piece::own_count : Piece::call_count);
    } else if (escaped && at[1] == '(' && at[2] == ')') {
      at = cut(at, at + 3, Piece::nothing);
    } else {
      const std::string_view word = parameter_word(escaped ? at + 1 : at);
      const char* after = std::max(end_of(word), at + 1);
      const std::uint32_t parameter = find_parameter(body, word);
      at = parameter == Piece::nothing ? after : cut(at, after + (bare_names && *after == '&' ? 1 : 0), parameter);
    }
  }
  cut(end, end, Piece::nothing);
}

// Both sides have slack, so short pieces take one fixed copy.
char* copy_piece(char* out, const char* from, std::size_t length) {
  if (length <= 32) {
    std::memcpy(out, from, 32);
  } else {
    std::memcpy(out, from, length);
  }
  return out + length;
}

void expand(Assembler& as, Frame& frame) {
  const std::span<const Piece> pieces = *frame.pieces;
  const char* const body = frame.body->text.data();
  const char* const arguments = reinterpret_cast<const char*>(frame.arguments.text.data());
  const ArgumentList::Span* const spans =
      frame.arguments.spans.data() +
      (frame.kind == Call::Kind::macro ? 0 : frame.round * frame.body->parameters.size());
  constexpr std::size_t longest_count = 20;
  constexpr std::size_t small_expansion = 1 << 16;

  std::uint64_t size = frame.body->text.size() + pieces.size() * std::max(frame.arguments.text.size(), longest_count);
  if (size > std::min<std::uint64_t>(small_expansion, as.options.limits.expanded_bytes / 4)) {
    size = frame.body->text.size();
    for (const Piece& piece : pieces)
      size += piece.substitution < Piece::own_count ? spans[piece.substitution].length : longest_count;
  }
  // One expansion is measured in 32 bits, and several are alive at once.
  if (size > std::min<std::uint64_t>(as.options.limits.expanded_bytes / 4, 1U << 31)) {
    fail_limit(as, position_of(as, frame.name), "one expansion is larger than a quarter of the allowed text",
               "expanded_bytes", as.options.limits.expanded_bytes);
  }
  frame.expansion.clear();
  char* const first = reinterpret_cast<char*>(frame.expansion.extend(size));
  if (frame.piece_starts.size() < pieces.size()) frame.piece_starts.resize(pieces.size());
  std::uint32_t* start = frame.piece_starts.data();
  char* out = first;
  for (const Piece piece : pieces) {
    *start++ = std::uint32_t(out - first);
    out = copy_piece(out, body + piece.offset, piece.length);
    if (piece.substitution < Piece::own_count) {
      const ArgumentList::Span argument = spans[piece.substitution];
      out = copy_piece(out, arguments + argument.offset, argument.length);
    } else if (piece.substitution != Piece::nothing) {
      out = put_decimal(out, std::int64_t(piece.substitution == Piece::own_count ? frame.round : frame.call_count));
    }
  }
  std::memset(out, 0, text_padding);
  as.at = first;
  as.end = out;
}

// The frame is not on the stack yet, or not any more, so that an error points at the call.
void start_round(Assembler& as, Frame& frame) {
  frame.call = 0;
  if (frame.pieces->size() == 1) {
    frame.expansion.clear();
    as.at = frame.body->text.data();
    as.end = end_of(frame.body->text);
  } else {
    expand(as, frame);
  }
  charge_expansion(as, frame.body->statements + 1, std::uint64_t(as.end - as.at), frame.name);
}

void start_frame(Assembler& as, Frame& frame, Call::Kind kind, std::string_view name) {
  frame.kind = kind;
  frame.name = name;
  frame.resume = as.at;
  frame.resume_end = as.end;
  frame.call = 0;
  frame.conditionals = as.conditionals.size();
  frame.written_for = {};
  as.statement = nullptr;
}

void leave_frame(Assembler& as) {
  Frame& frame = *as.frames[--as.depth];
  as.expansion_depth -= frame.kind == Call::Kind::include ? 0 : 1;
  as.at = frame.resume;
  as.end = frame.resume_end;
  as.statement = nullptr;
  constexpr std::size_t worth_keeping = 1 << 20;
  if (frame.expansion.size() > worth_keeping) frame.expansion = {};
}

// What kind of file this is, if it is no source.
std::string foreign_kind(std::string_view text) {
  const std::string_view head = text.substr(0, 256);
  if (head.starts_with("\177ELF")) return "is a binary (an ELF file), not assembly source; 'wavesmith dis' reads those";
  return head.find('\0') != std::string_view::npos ? format("is binary, or in another encoding: {}", encoding_rule)
                                                   : "";
}

}  // namespace

Frame& next_frame(Assembler& as) {
  if (as.depth == as.frames.size()) as.frames.push_back(std::make_unique<Frame>());
  return *as.frames[as.depth];
}

void charge_expansion(Assembler& as, std::uint64_t statements, std::uint64_t bytes, std::string_view where) {
  const Limits& limits = as.options.limits;
  as.expanded_statements += statements;
  as.expanded_bytes += bytes;
  if (as.expanded_statements > limits.expanded_statements) {
    fail_limit(as, position_of(as, where), "the source expands to too many statements", "expanded_statements",
               limits.expanded_statements);
  }
  // What a line leaves behind can be much larger than its text, and a table that grows needs twice its room.
  // A symbol stands in the object's tables too.
  const std::uint64_t tables = as.nodes.size() * sizeof(Node) + as.fixups.size() * sizeof(Fixup) +
                               3 * as.symbols.size() * sizeof(SourceSymbol) +
                               as.definitions.size() * sizeof(Definition);
  if (as.expanded_bytes + 2 * tables > limits.expanded_bytes) {
    fail_limit(as, position_of(as, where), "the source expands to too much text", "expanded_bytes",
               limits.expanded_bytes);
  }
}

void enter_body(Assembler& as, Call::Kind kind, std::string_view name) {
  const std::uint32_t limit = as.options.limits.macro_depth;
  if (as.expansion_depth >= (kind == Call::Kind::macro ? limit : std::max(limit, least_repetition_depth))) {
    fail_limit(as, position_of(as, name), "macros are nested too deeply", "macro_depth", limit);
  }
  Frame& frame = next_frame(as);
  Body& body = *frame.body;
  const bool bare_names = as.altmacro && has(as, Quirk::bare_macro_parameters) && !body.parameters.empty();
  std::vector<Piece>& pieces = body.pieces[bare_names ? 1 : 0];
  if (pieces.empty()) {
    split(body, bare_names, kind == Call::Kind::macro || !body.parameters.empty(), pieces);
    as.used_bare_names |= bare_names;
  }
  frame.pieces = &pieces;
  // Arguments are read a character at a time, which costs several times what copying text does.
  as.expanded_bytes += 8 * frame.arguments.text.size();
  frame.call_count = as.macro_calls;
  start_frame(as, frame, kind, name);
  start_round(as, frame);
  ++as.depth;
  ++as.expansion_depth;
}

std::size_t add_source(Assembler& as, std::string name, std::string_view text, std::string_view where) {
  if (const std::string kind = foreign_kind(text); !kind.empty()) {
    if (where.data() != nullptr) fail(as, where, format("'{}' {}", name, kind));
    as.diagnostics.push_back({.location = {.file = name}, .message = format("this file {}", kind)});
    ++as.error_count;
    throw AbandonAssembly();
  }
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  as.source_starts[text.data()] = as.sources.size();
  as.sources.push_back({std::move(name), text});
  return as.sources.size() - 1;
}

void enter_source(Assembler& as, const SourceText& source, std::string_view where) {
  if (as.depth - as.expansion_depth > as.options.limits.include_depth) {
    fail_limit(as, position_of(as, where), "includes are nested too deeply", "include_depth",
               as.options.limits.include_depth);
  }
  if (as.depth != 0)
    charge_expansion(as, std::uint64_t(std::ranges::count(source.text, '\n')), source.text.size(), where);
  Frame& frame = next_frame(as);
  frame.expansion.clear();
  start_frame(as, frame, Call::Kind::include, where);
  ++as.depth;
  as.at = source.text.data();
  as.end = end_of(source.text);
}

void enter_written_text(Assembler& as, std::string_view text, Position position) {
  as.expanded_bytes += text.size();
  Frame& frame = next_frame(as);
  frame.expansion.clear();
  start_frame(as, frame, Call::Kind::include, {});
  frame.written_for = position;
  ++as.depth;
  as.at = keep(as, std::string(text).append(text_padding, '\0')).data();
  as.end = as.at + text.size();
}

bool reads_written_text(const Assembler& as) { return as.frames[as.depth - 1]->written_for.at != nullptr; }

bool continue_after_text(Assembler& as) {
  Frame& frame = *as.frames[as.depth - 1];
  if (frame.kind == Call::Kind::repetition && ++frame.round < frame.rounds) {
    --as.depth;
    as.statement = nullptr;
    start_round(as, frame);
    ++as.depth;
    return true;
  }
  if (frame.kind == Call::Kind::include && as.statement != nullptr) {
    if (const char* comment = find_unclosed_comment(as.statement)) {
      report(as, Severity::error, position_of(as, {comment, 2}), "this comment has no closing '*/'");
    }
  }
  if (as.depth == 1) return false;
  leave_frame(as);
  return true;
}

void leave_expansion(Assembler& as) {
  while (as.frames[as.depth - 1]->kind == Call::Kind::include) leave_frame(as);
  const std::size_t open = as.frames[as.depth - 1]->conditionals;
  if (as.conditionals.size() > open) as.conditionals.resize(open);
  leave_frame(as);
}

}  // namespace wavesmith::core
