#include "syntax/scan.hpp"

#include <gtest/gtest.h>

#include <string>

namespace wavesmith::core {
namespace {

TEST(Scanning, StopsWhereThePortableCodeDoesForEveryByteAtEveryDistance) {
  for (const char filler : {' ', 'a'}) {
    for (std::size_t distance = 0; distance < 140; ++distance) {
      for (int byte = 0; byte < 256; ++byte) {
        const std::string text = std::string(distance, filler) + char(byte) + "\t_9;\n" + std::string(text_padding, 0);
        const auto ends = [&](auto... scans) { return std::array{(scans(text.data()) - text.data())...}; };
        ASSERT_EQ(
            ends(find_first<'\n', ';'>, find_newline, skip_blanks, word_end),
            ends(portable::find_first<'\n', ';'>, portable::find_newline, portable::skip_blanks, portable::word_end))
            << byte << " after " << distance;
      }
    }
  }
}

}  // namespace
}  // namespace wavesmith::core
