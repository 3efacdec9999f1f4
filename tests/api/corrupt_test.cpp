// Each field of each section header, set to the values that readers are likeliest to trust.
#include <elf.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "api/cpp/disassemble.hpp"
#include "base/bytes.hpp"
#include "wavesmith/wavesmith.hpp"

namespace wavesmith {
namespace {

using core::load;
using File = std::vector<std::uint8_t>;

void read_in_every_way(const File& file) {
  const TextOutput output{.write = [](std::string_view) {}, .message = [](Severity, std::string_view) {}};
  const Binary binary = Binary::view(file);
  objdump(binary, {.syms = true, .reloc = true, .disassemble = true, .line_numbers = true}, output);
  disassemble(binary, {}, output);
  disassemble(binary, {.source = true}, output);
  (void)binary.object(0).kernels(true);
}

TEST(CorruptSectionHeaders, AreReadOrRefused) {
  // A relocation without a symbol is valid even beside an empty symbol table.
  const File good =
      assemble("f: s_call_b64 s[0:1], f\n.section .debug_line\n.reloc 0, R_AMDGPU_NONE\n.long 0\n.bss\n.zero 4\n",
               {.target = {.mcpu = "gfx900"}, .output = Output::object})
          .bytes;
  ASSERT_FALSE(good.empty());
  const auto header = load<Elf64_Ehdr>(good.data());
  int read = 0, refused = 0;
  for (std::size_t at = header.e_shoff; at < good.size(); at += 4) {
    for (const std::uint64_t value : {0UL, 1UL, header.e_shnum - 1UL, good.size(), ~0UL >> 1, ~0UL}) {
      File file = good;
      std::memcpy(&file[at], &value, at % 8 == 0 && value > UINT32_MAX ? 8 : 4);
      try {
        read_in_every_way(file);
        ++read;
      } catch (const Error& error) {
        EXPECT_STRNE(error.what(), "");
        ++refused;
      }
    }
  }
  EXPECT_GT(read, 0);
  EXPECT_GT(refused, 0);
}

TEST(CorruptSectionHeaders, CannotRepeatTheSameBytesWithoutEnd) {
  File file = assemble(".fill 1000, 4, 0xbf800000\n", {.target = {.mcpu = "gfx900"}, .output = Output::object}).bytes;
  auto header = load<Elf64_Ehdr>(file.data());
  const auto text = load<std::array<std::uint8_t, sizeof(Elf64_Shdr)>>(&file[header.e_shoff + 2 * sizeof(Elf64_Shdr)]);
  for (int i = 0; i < 10; ++i, ++header.e_shnum) file.insert(file.end(), text.begin(), text.end());
  core::store(file.data(), header);
  EXPECT_THAT([&] { read_in_every_way(file); }, testing::ThrowsMessage<Error>(testing::HasSubstr("'.text' overlaps")));
}

}  // namespace
}  // namespace wavesmith
