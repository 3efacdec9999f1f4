// The generator refuses a faulty description, and says where the fault is.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/scratch.hpp"

namespace wavesmith::test {
namespace {

std::string complaint(const std::string& rows) {
  const Scratch scratch;
  scratch.write("small.isa",
                "layout word 32  src0=0:7 op=8:15 16:31=1\n"
                "syntax plain\n"
                "  operands src0:sgpr\n"
                "family small\n"
                "  sources src0 src1\n"
                "  form plain word\n"
                "table small gfx6\n"
                "  first =b32 1\n" +
                    rows);
  const Outcome outcome = scratch.run("cp $PROJECT/isa/processors.isa . && '" WAVESMITH_ISAGEN "' . out");
  EXPECT_EQ(outcome.status, 1);
  return outcome.err;
}

TEST(Generator, NamesTheLineOfEachFault) {
  using testing::HasSubstr;
  EXPECT_THAT(complaint("  second =b32 1\n"),
              HasSubstr("small.isa:9: error: an encoding of second overlaps one of first"));
  EXPECT_THAT(complaint("  second =b32 256\n"), HasSubstr("small.isa:9: error: 256 does not fit in 8 bits"));
  EXPECT_THAT(complaint("  second =b32,b32 2\n"), HasSubstr("has no place for the operand 'src1'"));
  EXPECT_THAT(complaint("  second =b32 2 fast\n"), HasSubstr("small.isa:9: error: 'fast' is no declared tag"));
  EXPECT_THAT(complaint("  second =b32 2 @gfx5\n"), HasSubstr("small.isa:9: error: 'gfx5' is no processor"));
  EXPECT_THAT(complaint("layout spare 32 0:31=0\n"), HasSubstr("small.isa:9: error: nothing uses layout spare"));
  EXPECT_THAT(complaint("layout holed 32 op=0:30\nfamily odd\n  form plain holed\ntable odd gfx6\n  third = 0\n"),
              HasSubstr("small.isa:9: error: bit 31 is unassigned"));
}

}  // namespace
}  // namespace wavesmith::test
