// Properties of every form and of any bytes, on every instruction set.
#include <gtest/gtest.h>

#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "support/samples.hpp"
#include "syntax/print.hpp"

namespace wavesmith::core {
namespace {

std::string exact_text(const Instruction& instruction, const Target& target) {
  std::array<char, max_instruction_text> text{};
  const char* end = print_exactly(text.data(), instruction, target);
  return end == nullptr ? "" : std::string(std::as_const(text).data(), end);
}

void expect_round_trip(unsigned form, const Target& target, std::mt19937& random) {
  const auto sample = sample_form(form, target, random);
  if (!sample) FAIL() << "no line assembles to the form " << view(form_table[form].spelling);
  Instruction decoded;
  ASSERT_TRUE(decode(sample->instruction.encoding(), target, decoded)) << sample->text;
  EXPECT_EQ(decoded.size, sample->instruction.size) << sample->text;
  EXPECT_NE(exact_text(decoded, target), "") << sample->text;
  EXPECT_FALSE(decode(sample->instruction.encoding().first(decoded.size - 1U), target, decoded) && decoded.form == form)
      << sample->text;
}

TEST(Forms, EachGoesThroughEncodingDecodingPrintingAndParsing) {
  std::mt19937 random(1);
  for (const Target& target : distinct_targets()) {
    SCOPED_TRACE(processor_name(target));
    const std::vector<unsigned> forms = leading_forms(target);
    EXPECT_GT(forms.size(), 1000U);
    for (const unsigned form : forms) expect_round_trip(form, target, random);
  }
}

TEST(Forms, SoDoThoseThatOnlyAStandInHas) {
  std::mt19937 random(1);
  unsigned count = 0;
  for (const Target& native : distinct_targets()) {
    SCOPED_TRACE(processor_name(native));
    for (const unsigned version : llvm_versions) {
      Target target = native;
      target.dialect = stand_in_dialect.with_version(version);
      for (const unsigned form : leading_forms(target)) {
        if (available(pattern_of(form), native)) continue;
        expect_round_trip(form, target, random);
        ++count;
      }
    }
  }
  EXPECT_GT(count, 100U);
}

TEST(Forms, DamagedCodeDecodesAndPrintsWithinItsBounds) {
  std::mt19937 random(2);
  for (const Target& target : distinct_targets()) {
    const std::vector<unsigned> forms = leading_forms(target);
    unsigned decoded_count = 0;
    for (int round = 0; round < 3000; ++round) {
      Instruction damaged = sample_form(forms[random() % forms.size()], target, random).value_or(Sample{}).instruction;
      for (unsigned flips = 1 + random() % 4; flips > 0; --flips)
        damaged.bytes[random() % damaged.size] ^= 1U << random() % 8;
      Instruction decoded;
      Instruction slowly;
      const bool valid = decode(damaged.bytes, target, decoded);
      ASSERT_EQ(valid, decode_slowly(damaged.bytes, target, slowly));
      if (!valid) continue;
      ASSERT_EQ(std::tie(decoded.form, decoded.size, decoded.bytes), std::tie(slowly.form, slowly.size, slowly.bytes));
      ++decoded_count;
      std::array<char, 2 * max_instruction_text> text{};
      ASSERT_LT(print_instruction(text.data(), decoded, target) - text.data(), max_instruction_text - 64)
          << text.data();
      ASSERT_LE(canonical(decoded, target).size, max_instruction_size) << text.data();
      for (const Access& access : accesses_of(decoded, target))
        ASSERT_LE(access.code + access.dwords, register_code_count) << text.data();
    }
    EXPECT_GT(decoded_count, 1000U) << processor_name(target);
  }
}

}  // namespace
}  // namespace wavesmith::core
