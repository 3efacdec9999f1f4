#include "disassembler/plain_lines.hpp"

#include <algorithm>

#include "codec/facts.hpp"
#include "codec/quick_decode.hpp"
#include "disassembler/columns.hpp"
#include "syntax/print_plain.hpp"
#include "syntax/sure_text.hpp"

namespace wavesmith::core {
namespace {

// Within an aligned block of code, addresses differ in their last two digits alone.
constexpr std::size_t block_size = 256;
using AddressComment = std::array<char, 16>;
constexpr unsigned most_digits = 12;

template <char ten>
constexpr auto last_digits = [] {
  std::array<std::uint16_t, block_size> digits{};
  for (unsigned i = 0; i < block_size; ++i) digits[i] = std::uint16_t(hex_digits(i, ten) >> 48);
  return digits;
}();

char* pad(char* out, std::size_t length) {
  std::memset(out, ' ', 64);
  return out + (std::max(length, comment_column) - length);
}

// `// `, the digits, and if there are `most_digits` the colon.
inline AddressComment address_comment(std::uint64_t address, unsigned digits, char ten) {
  const auto [low, high] = hex_words(address << 4 * (most_digits - digits), ten);
  return std::bit_cast<AddressComment>(
      std::array{0x202f2f | high >> 32 << 24 | low << 56, low >> 8 | std::uint64_t{':'} << 56});
}

// Null if the instruction is none for the tight loop.
template <Columns columns>
[[gnu::always_inline]] inline char* put_new_text(char* text, Bytes code, Instruction& instruction,
                                                 const Printer& printer) {
  if (!decode_quickly(code, printer.set, instruction) || branch_distance(instruction) ||
      has_trait(instruction.form, Trait::writes_mode) ||
      (columns != Columns::objdump && !has_sure_text(instruction, printer.target)))
    return nullptr;
  const Form& form = form_table[instruction.form];
  return is_plain(instruction, pattern_table[form.pattern]) ? put_plain_half(text, form, printer)
                                                            : print_instruction(text, instruction, printer.target);
}

template <Columns columns>
std::size_t print_lines(TextBuffer& out, Bytes code, std::size_t size, std::uint64_t address, const Target& target,
                        TextCache& cache, unsigned digits) {
  constexpr bool native = columns != Columns::objdump;
  constexpr char ten = native ? 'a' : 'A';
  const TextCache::Reader texts = cache.reader();
  Instruction instruction;
  const Printer printer{{instruction, target, false}, instruction_set(target)};
  const std::uint8_t* at = code.data();
  const std::uint8_t* const end = at + std::min(size, code.size() - max_instruction_size);
  for (const std::uint8_t* stop = at; at >= stop && at < end;) {
    const std::uint64_t first = address + (at - code.data());
    const AddressComment comment = address_comment(first, digits, ten);
    const std::uintptr_t block = std::uintptr_t(at) - first % block_size;
    stop = at + std::min<std::size_t>(end - at, block_size - first % block_size);
    char* line = out.reserve(block_size / 4 * (TextCache::longest_text + 64) + longest_code_line);
    while (at < stop) {
      const Bytes rest(at, max_instruction_size);
      if (!native && load<std::uint64_t>(at) == 0) break;
      char* const text = native ? put(line, "  ") : put(line, '\t');
      char* after = nullptr;
      std::size_t taken = 0;
      if (const TextCache::Entry* known = texts.find(rest)) {
        if (known->is_branch) break;
        taken = known->size;
        after = texts.put_text(text, *known);
      } else {
        after = put_new_text<columns>(text, rest, instruction, printer);
        taken = instruction.size;
        if (after == nullptr || !TextCache::has_room_for(taken, after - text)) break;
        cache.enter(instruction, text, after - text, std::nullopt);
      }
      if (native && at + taken > end) break;  // what the caller stops for lies within it
      if constexpr (columns != Columns::text_alone) {
        if (native) after = put(after, ' ');
        after = pad(after, after - line);
        store(after, comment);
        store(after + 1 + digits, last_digits<ten>[std::uintptr_t(at) - block]);
        after = put_encoding(put(after + 3 + digits, ':'), rest, taken, ten);
      }
      line = put(after, '\n');
      at += taken;
    }
    out.commit(line);
  }
  return at - code.data();
}

}  // namespace

char* put_address_comment(char* out, std::size_t length, std::uint64_t address) {
  out = pad(out, length);
  if (const unsigned digits = (unsigned(std::bit_width(address)) + 3) / 4; digits > most_digits) [[unlikely]]
    return put(put_hex_digits(put(out, "// "), address, digits, 'A'), ':');
  store(out, address_comment(address, most_digits, 'A'));
  return out + sizeof(AddressComment);
}

std::size_t print_plain_lines(TextBuffer& out, Bytes code, std::size_t size, std::uint64_t address,
                              const Target& target, TextCache& cache, LineStyle style) {
  if (code.size() <= max_instruction_size || (address | (address + size)) >> 4 * most_digits != 0 ||
      style.address_digits > most_digits)
    return 0;
  switch (style.columns) {
    case Columns::objdump: return print_lines<Columns::objdump>(out, code, size, address, target, cache, most_digits);
    case Columns::listing:
      return print_lines<Columns::listing>(out, code, size, address, target, cache, style.address_digits);
    default: return print_lines<Columns::text_alone>(out, code, size, address, target, cache, most_digits);
  }
}

}  // namespace wavesmith::core
