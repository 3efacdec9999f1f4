// The generator refuses a faulty description, and says where the fault is.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/scratch.hpp"

namespace wavesmith::test {
namespace {

using testing::HasSubstr;

// Runs the generator on the project's description and one more file.
Outcome generate(const Scratch& scratch, const std::string& text) {
  scratch.write("small.isa", text);
  return scratch.run("cp -r $PROJECT/isa . && mv small.isa isa/z.isa && '" WAVESMITH_ISAGEN "' isa out");
}

// A description of its own, which is quick to refuse. The rows start at line 18.
std::string complaint(const std::string& rows) {
  const Scratch scratch;
  // The generator asks for these itself.
  scratch.write("asked.isa", "features\n  high_vgprs code\n  inverse_two_pi code\n  wide_literals code\n");
  scratch.write("small.isa",
                "features\n"
                "  wave64 code\n"
                "  aligned_vgprs code\n"
                "properties\n"
                "  sgprs\n"
                "  trap_registers\n"
                "generation old\n"
                "  +wave64 sgprs=104 trap_registers=12\n"
                "  chip 1 1.0.0\n"
                "layout word 32  src0=0:7 op=8:15 16:31=1\n"
                "syntax plain\n"
                "  operands src0:sgpr\n"
                "family small\n"
                "  sources src0 src1\n"
                "  form plain word\n"
                "table small\n"
                "  first =b32 old:1\n" +
                    rows);
  const Outcome outcome = scratch.run("'" WAVESMITH_ISAGEN "' . out");
  EXPECT_EQ(outcome.status, 1);
  return outcome.err;
}

TEST(Generator, NamesTheLineOfEachFault) {
  const std::string newer = "generation new from old\n  later 2 2.0.0\n";
  const std::string quirk = "versions 1 2\nlayers\n  native\nform_quirks\n  odd ";
  const std::pair<std::string, std::string> faults[] = {
      {"  second =b32 old:1\n", "18: error: an encoding of second overlaps one of first"},
      {"  second =b32 old:256\n", "18: error: 256 does not fit in 8 bits"},
      {"  second =b32,b32 old:2\n", "has no place for the operand 'src1'"},
      {"  second =b32 old:2 fast\n", "18: error: 'fast' is no declared tag"},
      {"  second =b32\n", "18: error: this row needs an opcode"},
      {"  second old:2\n", "18: error: this row needs a signature"},
      {"  second =b32 old:2 @older\n", "18: error: 'older' is no feature"},
      {"  second =b32 old:2 @chip\n", "18: error: 'chip' is one chip"},
      {"  second =b32 old:2 @old..chip\n", "18: error: 'chip' is one chip"},
      {"  second =b32 chip:2\n", "18: error: 'chip' is one chip"},
      {"  second =b32 old:2 new:2\n" + newer, "18: error: 'new:2' repeats what the row inherits"},
      {"  second =b32 new:2 old:3\n" + newer, "18: error: 'old:3' is out of the order"},
      {"generation new from old\n  +wave64\n", "19: error: '+wave64' changes nothing"},
      {"generation new from old\n  other 1 2.0.0\n", "19: error: chip has this ELF number"},
      {"generation new\n  later 2 2.0.0\n", "19: error: later has no value for sgprs"},
      {"features\n  idle\n", "19: error: nothing tests the feature 'idle'"},
      {quirk + "no yes .\n", "22: error: nothing tests the quirk 'odd'"},
      {quirk + "no . yes\n", "22: error: only a layer can have '.'"},
      {quirk + "no yes\n", "22: error: a quirk needs a cell for each version"},
      {quirk + "no yes . other=no\n", "22: error: 'other=no' is not LAYER=CELL"},
      {"counter lost\n  wait third\n", "19: error: 'third' is no trait"},
      {"layout spare 32 0:31=0\n", "18: error: nothing uses layout spare"},
      {"layout holed 32 op=0:30\nfamily odd\n  form plain holed\ntable odd\n  third = old:0\n",
       "18: error: bit 31 is unassigned"},
  };
  for (const auto& [rows, message] : faults) EXPECT_THAT(complaint(rows), HasSubstr(message)) << rows;
}

// The blocks of the manual that are marked as whole statements, and far more chips than one word has bits.
TEST(Generator, TakesTheManualsExamplesAndAnyNumberOfChips) {
  const Scratch scratch;
  std::string text = scratch.run("sed -n '/^```isa/,/^```/{/^```/!p}' $PROJECT/docs/isa-format.md").out;
  text += "series many from gfx20\n";
  for (int i = 0; i < 300; ++i) text += "  many" + std::to_string(i) + " 0 20.1.0\n";
  const Outcome outcome = generate(scratch, text);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(scratch.read("out/processors.inc"), HasSubstr(R"({"many299","gfx20")"));
  EXPECT_EQ(scratch.run("tr -d '\"\\n' <out/tables.inc | grep -o 'v_hypot_f32_e64_dpp\\|s_sense_b64' | sort -u").out,
            "s_sense_b64\nv_hypot_f32_e64_dpp\n");
}

}  // namespace
}  // namespace wavesmith::test
