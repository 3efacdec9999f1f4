#include "assembler/one_line.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "assembler/assembler.hpp"
#include "base/format.hpp"
#include "syntax/cursor.hpp"
#include "syntax/forms.hpp"
#include "syntax/parse.hpp"

namespace wavesmith::core {
namespace {

// What the assembler makes of a line, which may have expressions and symbols.
struct Trial final : InstructionObserver {
  std::vector<Instruction> seen;
  std::string text;
  Unit unit;

  Trial(std::string_view line, const Target& target) : text(padded(line)) {
    AssemblerOptions options{.target = target, .wave_size_given = true, .raw = true};
    options.file_access = false;
    options.observer = this;
    unit = assemble_source("<line>", {text.data(), line.size() + 1}, std::move(options));
  }

  void instruction(Assembler&, const Instruction& code, Place, Position) override { seen.push_back(code); }
  void finished(Assembler&) override {}
};

std::string_view only_line(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  return text.find_first_of(std::string_view("\r\n\0", 3)) == std::string_view::npos ? text : "";
}

bool parse_plain_line(std::string_view line, const Target& target, ParsedInstruction& parsed) {
  const std::string text = padded(line);
  const std::string_view word = word_at(skip_space(text.data()));
  const char* at = word.data() + word.size();
  return try_parse_instruction(word, at, target, parsed);
}

}  // namespace

bool is_one_instruction(std::string_view line, const Target& target) {
  ParsedInstruction parsed;
  line = only_line(line);
  return parse_plain_line(line, target, parsed) || Trial(line, target).seen.size() == 1;
}

Instruction assemble_line(std::string_view line, const Target& target) {
  ParsedInstruction parsed;
  line = only_line(line);
  if (!parse_plain_line(line, target, parsed)) {
    const Trial trial(line, target);
    if (!trial.unit.as->diagnostics.empty()) throw Error(trial.unit.as->diagnostics[0].message);
    if (trial.seen.size() != 1) throw_error("expected one line with an instruction");
    // A label on the line is filled in only at the end.
    parsed.instruction = trial.seen[0];
    for (const Section& section : trial.unit.object.sections) {
      if (section.name == ".text")
        std::copy_n(section.data.begin(), parsed.instruction.size, parsed.instruction.bytes.begin());
    }
  }
  return parsed.instruction;
}

}  // namespace wavesmith::core
