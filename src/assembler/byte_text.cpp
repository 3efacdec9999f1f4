// Disassembling bytes that are written as text, the way llvm-mc takes them.
#include <algorithm>
#include <charconv>
#include <utility>

#include "assembler/driver.hpp"
#include "assembler/listing.hpp"
#include "codec/decode.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

class ByteText {
 public:
  ByteText(const AssemblyInput& input, const AssembleOptions& options, bool show_encoding, Assembly& result)
      : name_(display_name(input)),
        file_(open_source(input)),
        options_(options),
        show_encoding_(show_encoding),
        target_(llvm_target(options.target)),
        result_(result),
        sink_(options, result),
        out_(sink_),
        line_start_(file_.text().data()) {}

  void run(bool plain_hex) {
    for (const char* at = file_.text().data(); at < end_of(file_.text());) {
      if (*at == '#') {
        at = next_line(at);
      } else if (*at == '[' || *at == ']') {
        decode_group();
        if (std::exchange(bracketed_, *at == '[') == (*at == '[')) {
          report(Severity::error, {at, 1}, bracketed_ ? "brackets cannot be nested" : "this bracket closes nothing");
        }
        ++at;
      } else if (separates(*at)) {
        ++at;
      } else {
        at = read_byte(at, plain_hex);
      }
    }
    decode_group();
    if (bracketed_) report(Severity::error, file_.text().substr(file_.text().size() - 1, 0), "a bracket is still open");
    out_.flush();
  }

 private:
  static bool separates(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == ','; }

  const char* read_byte(const char* first, bool plain_hex) {
    const char* end = first + 1;
    while (!separates(*end) && *end != '#' && *end != '[' && *end != ']' && (!plain_hex || end < first + 2)) ++end;
    NumberToken number{256};
    if (plain_hex) {
      std::uint8_t value = 0;
      if (std::from_chars(first, end, value, 16).ptr == first + 2) number.value = value;
    } else if (SyntaxError error; is_digit(*first)) {
      const char* at = first;
      if (!scan_number(at, number, error) || at != end || number.real) number.value = 256;
    }
    if (number.value < 256) {
      bytes_.push_back(std::uint8_t(number.value));
      places_.push_back(between(first, end));
      return end;
    }
    decode_group();
    report(Severity::error, between(first, end),
           plain_hex ? "expected two hexadecimal digits" : "expected a number from 0 to 255");
    return next_line(first);
  }

  void decode_group() {
    for (std::size_t at = 0; at < bytes_.size();) {
      Instruction instruction;
      if (decode(Bytes(bytes_).subspan(at), target_, instruction)) {
        if (is_doubtful(instruction, target_))
          report(Severity::warning, places_[at], "potentially undefined instruction encoding");
        const Instruction encoded = canonical(instruction, target_);
        append_instruction(out_, instruction, target_, show_encoding_ ? &encoded : nullptr);
        at += instruction.size;
        continue;
      }
      report(Severity::warning, places_[at], "invalid instruction encoding");
      // Brackets promise whole instructions.
      result_.ok &= !bracketed_;
      at = bracketed_ ? bytes_.size() : at + 4;
    }
    bytes_.clear();
    places_.clear();
  }

  // Places come in order, so lines are counted once.
  void report(Severity severity, std::string_view where, std::string message) {
    result_.ok &= severity != Severity::error;
    if (result_.diagnostics.size() >= options_.limits.errors) return;
    while (line_end_ <= where.data()) {
      line_start_ = line_ == 0 ? line_start_ : line_end_;
      line_end_ = next_line(line_start_);
      ++line_;
    }
    constexpr std::size_t longest_kept_line = 4096;
    const std::string_view text = between(line_start_, line_end_ - 1);
    Location location{name_, line_, std::uint32_t(where.data() - line_start_ + 1), std::uint32_t(where.size()),
                      std::string(text.size() < longest_kept_line ? text : "")};
    result_.diagnostics.push_back({severity, std::move(location), std::move(message)});
  }

  std::string name_;
  InputFile file_;
  const AssembleOptions& options_;
  bool show_encoding_;
  Target target_;
  Assembly& result_;
  AssemblySink sink_;
  TextBuffer out_;
  std::vector<std::uint8_t> bytes_;
  std::vector<std::string_view> places_;
  bool bracketed_ = false;
  const char* line_start_;
  const char* line_end_ = line_start_;
  std::uint32_t line_ = 0;
};

}  // namespace

Assembly disassemble_byte_text(const AssemblyInput& input, bool plain_hex, const AssembleOptions& options,
                               const LlvmOptions& llvm) {
  Assembly result{.ok = true};
  ByteText(input, options, llvm.show_encoding, result).run(plain_hex);
  return result;
}

}  // namespace wavesmith::core
