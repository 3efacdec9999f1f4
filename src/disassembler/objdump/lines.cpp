#include "disassembler/objdump/lines.hpp"

#include <algorithm>

#include "codec/facts.hpp"
#include "codec/quick_decode.hpp"
#include "disassembler/columns.hpp"
#include "syntax/print_plain.hpp"

namespace wavesmith::core {
namespace {

constexpr std::size_t comment_column = 60;
constexpr std::size_t address_digits = 12;

// Within an aligned block of code, addresses differ in their last two digits alone.
constexpr std::size_t block_size = 256;
using AddressComment = std::array<char, 16>;

constexpr auto last_digits = [] {
  std::array<std::uint16_t, block_size> digits{};
  for (unsigned i = 0; i < block_size; ++i) digits[i] = std::uint16_t(hex_digits(i, 'A') >> 48);
  return digits;
}();

char* pad(char* out, std::size_t length) {
  std::memset(out, ' ', 64);
  return out + (std::max(length, comment_column) - length);
}

// For an address of `address_digits`.
inline AddressComment address_comment(std::uint64_t address) {
  const auto [low, high] = hex_words(address, 'A');
  return std::bit_cast<AddressComment>(
      std::array{0x202f2f | high >> 32 << 24 | low << 56, low >> 8 | std::uint64_t{':'} << 56});
}

}  // namespace

char* put_address_comment(char* out, std::size_t length, std::uint64_t address) {
  out = pad(out, length);
  if (const unsigned digits = (unsigned(std::bit_width(address)) + 3) / 4; digits > address_digits) [[unlikely]]
    return put(put_hex_digits(put(out, "// "), address, digits, 'A'), ':');
  store(out, address_comment(address));
  return out + sizeof(AddressComment);
}

std::size_t print_plain_lines(TextBuffer& out, Bytes code, std::size_t size, std::uint64_t address,
                              const Target& target, TextCache& cache) {
  if (code.size() <= max_instruction_size || (address | (address + size)) >> 4 * address_digits != 0) return 0;
  const TextCache::Reader texts = cache.reader();
  Instruction instruction;
  const Printer printer{{instruction, target, false}, instruction_set(target)};
  const std::uint8_t* at = code.data();
  const std::uint8_t* const end = at + std::min(size, code.size() - max_instruction_size);
  for (const std::uint8_t* stop = at; at >= stop && at < end;) {
    const std::uint64_t first = address + (at - code.data());
    const AddressComment comment = address_comment(first);
    const std::uintptr_t block = std::uintptr_t(at) - first % block_size;
    stop = at + std::min<std::size_t>(end - at, block_size - first % block_size);
    char* line = out.reserve(block_size / 4 * (TextCache::longest_text + 64) + longest_objdump_line);
    while (at < stop) {
      const Bytes rest(at, max_instruction_size);
      const auto words = load<std::uint64_t>(at);
      if (words == 0) break;
      char* const text = put(line, '\t');
      std::size_t length = 0, taken = 0;
      if (const TextCache::Entry* known = texts.find(rest)) {
        if (known->is_branch) break;
        taken = known->size;
        length = texts.put_text(text, *known) - text;
      } else {
        if (!decode_quickly(rest, printer.set, instruction) || branch_distance(instruction) ||
            has_trait(instruction.form, Trait::writes_mode))
          break;
        const Form& form = form_table[instruction.form];
        taken = instruction.size;
        length = (is_plain(instruction, pattern_table[form.pattern]) ? put_plain_half(text, form, printer)
                                                                     : print_instruction(text, instruction, target)) -
                 text;
        if (!TextCache::has_room_for(taken, length)) break;
        cache.enter(instruction, text, length, std::nullopt);
      }
      line = pad(text + length, length + 1);
      store(line, comment);
      store(line + sizeof comment - 3, last_digits[std::uintptr_t(at) - block]);
      line = put(put_encoding(line + sizeof comment, rest, taken, 'A'), '\n');
      at += taken;
    }
    out.commit(line);
  }
  return at - code.data();
}

}  // namespace wavesmith::core
