#include "dwarf/leb128.hpp"

#include <gmock/gmock.h>

#include <vector>

namespace wavesmith::core {
namespace {

using testing::ElementsAre;

std::vector<std::uint8_t> encoded(std::int64_t value, bool is_signed, unsigned padding = 0) {
  std::vector<std::uint8_t> bytes(leb128_size(value, is_signed) + padding);
  put_leb128(bytes.data(), value, is_signed, bytes.size());
  return bytes;
}

TEST(Leb128, TakesAsFewBytesAsItCan) {
  EXPECT_THAT(encoded(0, false), ElementsAre(0));
  EXPECT_THAT(encoded(127, false), ElementsAre(0x7f));
  EXPECT_THAT(encoded(300, false), ElementsAre(0xac, 0x02));
  EXPECT_THAT(encoded(64, true), ElementsAre(0xc0, 0x00));
  EXPECT_THAT(encoded(-64, true), ElementsAre(0x40));
  EXPECT_EQ(encoded(-1, false).size(), longest_leb128);
}

TEST(Leb128, ReadsBackAtEveryLengthAndRefusesACutNumber) {
  for (unsigned bit = 0; bit < 64; ++bit) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    for (const std::uint64_t value : {power, power - 1, 0 - power, ~power}) {
      for (const bool is_signed : {false, true}) {
        const std::vector<std::uint8_t> bytes = encoded(std::int64_t(value), is_signed, bit % 2);
        ByteCursor whole{bytes}, cut{Bytes(bytes).first(bytes.size() - 1)};
        EXPECT_EQ(read_leb128(whole, is_signed), value);
        EXPECT_EQ(whole.at, bytes.size());
        EXPECT_THROW(read_leb128(cut, is_signed), Error);
      }
    }
  }
}

}  // namespace
}  // namespace wavesmith::core
