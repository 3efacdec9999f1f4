#include "syntax/print_plain.hpp"

namespace wavesmith::core {
namespace {

constexpr void append(OperandText& text, std::string_view bytes) {
  for (const char byte : bytes) text.bytes[text.length++] = byte;
}

constexpr void append(OperandText& text, unsigned number) {
  append(text, {small_numbers.digits[number].data(), std::size_t(small_numbers.digits[number].back())});
}

constexpr OperandTexts make_operand_texts() {
  OperandTexts texts{};
  const auto set = [&](unsigned code, unsigned dwords, auto... parts) {
    OperandText& text = texts[(dwords - 1) * first_agpr_code + code];
    (append(text, parts), ...);
    append(text, ", ");
  };
  const auto set_register = [&](unsigned code, std::string_view file, unsigned index, unsigned pair) {
    set(code, 1, file, index);
    set(code, 2, file, "[", pair, ":", pair + 1, "]");
  };
  constexpr unsigned sgprs_everywhere = 102;
  for (unsigned i = 0; i < sgprs_everywhere; ++i) set_register(i, "s", i, i & ~1U);
  for (unsigned i = 0; i < registers_per_file; ++i) set_register(first_vgpr_code + i, "v", i, i);
  set(vcc_code, 1, "vcc_lo");
  set(vcc_code, 2, "vcc");
  set(exec_code, 1, "exec_lo");
  set(exec_code, 2, "exec");
  for (const unsigned dwords : {1, 2}) {
    for (unsigned i = 0; i <= 64; ++i) set(zero_code + i, dwords, i);
    for (unsigned i = 0; i < 16; ++i) set(first_negative_code + i, dwords, "-", i + 1);
  }
  return texts;
}

}  // namespace

constexpr OperandTexts operand_texts = make_operand_texts();

}  // namespace wavesmith::core
