// Text to an instruction.
#pragma once

#include <string>
#include <string_view>

#include "codec/instruction.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

struct SyntaxError {
  std::string_view where;  // the part of the source to mark
  std::string message;
};

/// What an expression came to.
struct ExpressionValue {
  std::int64_t constant = 0;
  std::uint32_t deferred = 0;  // the reader's handle for an expression whose value is not known yet, or 0
};

/// Expressions can name symbols, which only the assembler knows. Plain numbers never reach it.
class ExpressionReader {
 public:
  virtual ~ExpressionReader() = default;

  /// Reads an expression and moves `at` past it, or fills `error` and returns false. With `primary`, it stops
  /// before any binary operator, as between the bars of `|x|`.
  /// The parser tries several forms and drops what fails, so reading must leave no trace in the output.
  virtual bool read(const char*& at, bool primary, ExpressionValue& value, SyntaxError& error) = 0;
};

/// A place in an instruction that waits for the value of an expression.
struct OperandFixup {
  enum class Kind : std::uint8_t {
    branch,  // 16 bits: words from the end of the instruction
    literal32,
    literal64,
    inline_integer,  // the byte that names an inline constant
  };
  /// What a 64-bit operand makes of the literal, where the value must be exact.
  enum class Widening : std::uint8_t { none, zeros, sign, high_dword };
  std::uint32_t deferred = 0;  // 0 if nothing waits
  Kind kind = Kind::branch;
  std::uint8_t offset = 0;  // in the instruction
  Widening widening = Widening::none;
  std::string_view where;
};

struct ParsedInstruction {
  Instruction instruction;
  OperandFixup fixup;
  /// One past the highest register of each file that the text names, or 0.
  std::uint16_t sgpr_end = 0, vgpr_end = 0, agpr_end = 0;
  /// Part of a value was dropped, as LLVM drops it.
  const char* warning = nullptr;
  std::string_view warning_place;
};

struct ParseOptions {
  /// An error also suggests another spelling or processor. Searching for one takes a thousand times as long as a line.
  bool advice = true;
};

/// Parses the operands at `at`, which follow `mnemonic` (in any case) in text as cursor.hpp describes it.
/// On success `at` is at the end of the statement. It allocates only for an error.
/// Without a `reader`, numbers are the only expressions.
bool parse_instruction(std::string_view mnemonic, const char*& at, const Target& target, ParseOptions options,
                       ExpressionReader* reader, ParsedInstruction& parsed, SyntaxError& error);

/// The same for text without symbols, where the reason for a failure is of no interest.
bool try_parse_instruction(std::string_view mnemonic, const char*& at, const Target& target, ParsedInstruction& parsed);

}  // namespace wavesmith::core
