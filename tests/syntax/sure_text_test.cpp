// What `dis` prints without parsing it again must be what the parser would have passed.
#include "syntax/sure_text.hpp"

#include <gtest/gtest.h>

#include "codec/constants.hpp"
#include "codec/decode.hpp"
#include "support/samples.hpp"
#include "syntax/parse.hpp"
#include "syntax/print.hpp"
#include "syntax/scan.hpp"

namespace wavesmith::core {
namespace {

bool gives_back(const Instruction& instruction, const Target& target, std::string& text) {
  std::array<char, max_instruction_text + text_padding> room{};
  char* end = print_instruction(room.data(), instruction, target);
  text.assign(room.data(), end);
  *end = '\n';
  const std::string_view mnemonic = word_at(room.data());
  const char* at = room.data() + mnemonic.size();
  ParsedInstruction parsed;
  return try_parse_instruction(mnemonic, at, target, parsed) && parsed.instruction.size == instruction.size &&
         parsed.instruction.bytes == instruction.bytes;
}

// A valid line, and then its bytes with a bit or an operand's code changed. `--gtest_repeat` goes on with other draws.
TEST(SureText, AlwaysReadsBack) {
  static std::mt19937 random(24);
  std::size_t sure = 0, all = 0, failures = 0;
  for (const Target& set : distinct_targets()) {
    Target target = at_least_llvm(in_dialect(set, Dialect()), llvm_versions[random() % std::size(llvm_versions)]);
    target.true16 = has(target, Feature::true16);
    for (const unsigned form : leading_forms(set)) {
      const std::optional<Sample> sample = random() % 4 == 0 ? sample_form(form, set, random) : std::nullopt;
      for (unsigned round = 0; sample && round < 8; ++round) {
        Instruction changed = sample->instruction, decoded;
        const Pattern& pattern = pattern_of(form);
        const Slot* slot = pattern.operand_count == 0 ? nullptr : &slot_of(pattern, random() % pattern.operand_count);
        if (round % 2 != 0) changed.bytes[random() % changed.size] ^= 1U << random() % 8;
        if (round > 2 && slot != nullptr)
          write_field(changed, slot->pieces[0], random() % (random() % 2 != 0 ? 256 : 512));
        if (round > 5)
          store(&changed.bytes[pattern.size], std::uint32_t(inline_bits(128 + random() % 80, DataType::f32)));
        if (!decode(changed.bytes, target, decoded) || (++all, !has_sure_text(decoded, target))) continue;
        ++sure;
        if (std::string text; !gives_back(decoded, target, text)) {
          ADD_FAILURE() << processor_name(target) << ": " << text << ' ' << std::hex << leading_bits(decoded)[0];
          ASSERT_LT(++failures, 40);
        }
      }
    }
  }
  EXPECT_GT(sure, all / 8);
}

}  // namespace
}  // namespace wavesmith::core
