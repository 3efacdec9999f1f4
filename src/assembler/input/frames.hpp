// The stack of texts being read. A body is split once into pieces of plain text with a substitution after each, so
// that expanding it is a row of copies. A body with nothing to substitute is read where it lies.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "assembler/input/input.hpp"
#include "base/byte_buffer.hpp"

namespace wavesmith::core {

struct Parameter {
  std::string_view name;
  std::string_view fallback;
  bool required = false;
  bool vararg = false;
};

struct Piece {
  /// What can follow the text, besides the argument with that index.
  static constexpr std::uint32_t nothing = ~0U, call_count = ~1U, own_count = ~2U;

  std::uint32_t offset = 0;  // in the body
  std::uint32_t length = 0;
  std::uint32_t substitution = nothing;
};

struct Body {
  std::string_view text;  // whole lines
  std::uint32_t statements = 0;
  std::vector<Parameter> parameters;
  std::array<std::vector<Piece>, 2> pieces;  // without and with `.altmacro`; empty until needed
};

struct Macro {
  std::string_view name;
  Body body;
  std::uint64_t calls = 0;
  bool defined = true;
};

/// The arguments of a call, end to end.
struct ArgumentList {
  struct Span {
    std::uint32_t offset = 0, length = 0;
    bool given = false;
  };
  ByteBuffer text;
  std::vector<Span> spans;

  void clear();
  void append(std::string_view more);
  /// What was appended since `text` had that size.
  [[nodiscard]] Span since(std::size_t start) const {
    return {std::uint32_t(start), std::uint32_t(text.size() - start), true};
  }
  [[nodiscard]] std::string_view operator[](std::size_t index) const {
    return {reinterpret_cast<const char*>(text.data()) + spans[index].offset, spans[index].length};
  }
};

struct Frame {
  Call::Kind kind = Call::Kind::include;
  std::string_view name;  // of the macro or the directive, in the outer text
  const char* resume = nullptr;
  const char* resume_end = nullptr;
  std::uint32_t call = 0;        // index into Assembler::calls, once a Position has needed it
  std::size_t conditionals = 0;  // how many were open at its start
  Position written_for;          // of the directive, if the assembler wrote this text

  Body* body = nullptr;
  Body repeated;            // the body of a repetition
  ArgumentList arguments;   // a repetition has one for each round
  std::uint64_t round = 0;  // for a macro, how often it was called before
  std::uint64_t rounds = 0;
  std::uint64_t call_count = 0;  // of all macros, before this frame

  const std::vector<Piece>* pieces = nullptr;
  ByteBuffer expansion;                     // empty if the text is read where it lies
  std::vector<std::uint32_t> piece_starts;  // in the expansion
};

/// The frame that `enter_body` will enter, to be filled before that.
Frame& next_frame(Assembler& as);

/// Starts to read `next_frame`'s body. The outer text goes on at Assembler::at.
void enter_body(Assembler& as, Call::Kind kind, std::string_view name);

/// Registers a padded text as a source, or refuses it at `where` if it is no text. Returns its index.
std::size_t add_source(Assembler& as, std::string name, std::string_view text, std::string_view where);
void enter_source(Assembler& as, const SourceText& source, std::string_view where);

/// Starts to read lines that the assembler wrote for a directive. They have its position, and call no macros.
void enter_written_text(Assembler& as, std::string_view text, Position position);
bool reads_written_text(const Assembler& as);

/// At the end of a text: starts the next round, or returns to the outer text. False when the main file ends.
bool continue_after_text(Assembler& as);

/// Leaves the innermost macro or repetition, as `.exitm` does.
void leave_expansion(Assembler& as);

/// Counts text against the limits on expansion.
void charge_expansion(Assembler& as, std::uint64_t statements, std::uint64_t bytes, std::string_view where);

/// Whether the text being read will be gone when its frame ends.
bool is_transient(const Assembler& as, const char* at);

/// A lasting, padded copy of a body that an expansion holds.
std::string_view keep_body(Assembler& as, std::string_view text);

/// Records a line such as `# 12 "kernel.S"`, if the comment at `at` is one.
void note_line_marker(Assembler& as, const char* at);

/// Reads the arguments of a call into `arguments`, one for each parameter.
void read_arguments(Assembler& as, const Macro& macro, std::string_view name, ArgumentList& arguments);

/// Reads as many as there are.
void read_arguments(Assembler& as, ArgumentList& arguments);

/// Reads one argument and appends it. It is not `given` if nothing stands there.
ArgumentList::Span read_argument(Assembler& as, ArgumentList& arguments);

bool is_macro(Assembler& as, std::string_view name);

/// Calls the macro of that name, if there is one.
bool call_macro(Assembler& as, std::string_view name);

/// While a conditional is false: passes over statements until it no longer is, or the text ends.
void skip_false_branch(Assembler& as);

}  // namespace wavesmith::core
