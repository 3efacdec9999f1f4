// Machine code, then a byte of options and one for the processor.
#include "fuzz.hpp"
#include "wavesmith/assemble.hpp"
#include "wavesmith/disassemble.hpp"
#include "wavesmith/instruction.hpp"

namespace wavesmith::fuzzing {
namespace {

// The versions of LLVM fill unused sources differently. A source states its version, and a single line does not.
bool assembles_to(std::string_view source, const Target& target, Input code, std::initializer_list<unsigned> versions) {
  AssembleOptions options = {.target = target.options(), .output = Output::raw, .file_access = false};
  for (const unsigned version : versions) {
    options.target.llvm_version = version;
    const Assembly result = assemble(source, options);
    if (result.ok && std::ranges::equal(result.bytes, code)) return true;
  }
  std::fprintf(stderr, "on %s:\n%.*s\n", target.id().c_str(), int(source.size()), source.data());
  return false;
}

void examine(Instruction instruction) {
  unsigned bits = 0;
  for (const BitField& field : instruction.fields()) bits += field.length;
  if (instruction.valid()) require(bits == 8 * instruction.size(), "the fields cover every bit");
  (void)instruction.reads();
  (void)instruction.writes();
  (void)instruction.counters();
  (void)instruction.branch_target();
  for (const Modifier& modifier : instruction.modifiers())
    attempt([&] { instruction.set_modifier(modifier.name, modifier.value); });
  if (const std::size_t count = instruction.operand_count())
    attempt([&] { instruction.set_operand(instruction.bytes()[0] % count, instruction.operand(count - 1)); });
}

}  // namespace

void fuzz(Input input) {
  Target target = take_processor(input);
  const unsigned choices = take_choice(input);
  if ((choices & 1) != 0) attempt([&] { target = target.with({.wave_size = 64}); });
  if ((choices & 2) != 0) attempt([&] { target = target.with({.attributes = "-real-true16"}); });

  std::string source;
  disassemble_raw(input, {.target = target.options(), .source = true},
                  {.write = [&](std::string_view text) { source += text; }});
  require(assembles_to(source, target, input, {0}), "a source gives back every byte");
  disassemble_raw(input, {.target = target.options()}, {.write = require_harmless});

  for (const Instruction& instruction : decode_all(input, target)) {
    require(assembles_to(instruction.text() + '\n', target, instruction.bytes(), {22, 24}),
            "an instruction's text gives back its bytes");
    examine(instruction);
  }
}

}  // namespace wavesmith::fuzzing
