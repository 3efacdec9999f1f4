// What the shared library exports. A name may leave exports.txt only with an upgrade step in the changelog.
#include <gmock/gmock.h>

#include "support/scratch.hpp"

namespace wavesmith::test {
namespace {

class Exports : public testing::Test, protected Scratch {
 protected:
  void SetUp() override {
    ASSERT_EQ(status_of("$PROJECT/scripts/exports '" WAVESMITH_BUILD_DIR "/libwavesmith.so' >now"), 0);
  }
};

TEST_F(Exports, NoneDisappears) {
  const Outcome missing = run("LC_ALL=C comm -23 $PROJECT/tests/api/exports.txt now");
  EXPECT_EQ(missing.status, 0) << missing.err;
  EXPECT_EQ(missing.out, "");
}

TEST_F(Exports, NoneIsInternal) {
  EXPECT_THAT(read("now"), testing::HasSubstr("wavesmith::assemble\n"));
  EXPECT_EQ(run("grep -E '::(core|c|cli)::|Access::|objdump' now").out, "");
}

}  // namespace
}  // namespace wavesmith::test
