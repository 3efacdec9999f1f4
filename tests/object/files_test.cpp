// Files and buffers, and the ELF writer and reader.
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "base/text_buffer.hpp"
#include "object/elf/reader.hpp"
#include "object/elf/writer.hpp"
#include "object/workshop.hpp"

namespace wavesmith::core {
namespace {

using testing::HasSubstr;
using Files = Workshop;
using Elf = Workshop;

TEST_F(Files, SourceEndsWithNewlineAndPaddingAtAnySize) {
  for (const std::size_t size : {0, 1, 4096, 65535, 65536, 131071, 131072}) {
    for (const char letter : {'x', '\n'}) {
      const std::string text(size, letter);
      put("a.s", bytes_of(text));
      const InputFile file = InputFile::source(path("a.s"));
      const std::string want = text + (text.ends_with('\n') ? "" : "\n");
      ASSERT_EQ(file.text().size(), want.size());
      EXPECT_TRUE(std::string_view(file.text().data(), want.size() + InputFile::padding) ==
                  want + std::string(InputFile::padding, '\0'));
      EXPECT_TRUE(get_text("a.s") == text);
    }
  }
}

TEST_F(Files, PipesAndDevicesWork) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  const std::string text(300'000, 'x');
  const std::jthread writer([&] { put("pipe", bytes_of(text)); });
  EXPECT_TRUE(get_text("pipe") == text);
  write_file("/dev/null", bytes_of(text));
  EXPECT_THAT(error_of([] { InputFile::binary("/dev/zero", 1000); }), HasSubstr("limit of 1000 bytes"));
  EXPECT_THAT(error_of([&] { write_file("/dev/full", bytes_of(text)); }), HasSubstr("No space left"));
  EXPECT_THAT(error_of([&] { InputFile::source(path("")); }), HasSubstr("Is a directory"));
}

TEST_F(Files, AnUnfinishedOutputLeavesTheOlderFileAndNothingElse) {
  put("out", bytes_of("old"));
  OutputFile(path("out")).write(bytes_of("abandoned"));
  const auto interrupted = [&] {
    OutputFile file(path("out"));
    file.write(bytes_of("interrupted"));
    std::raise(SIGTERM);
  };
  EXPECT_EXIT(interrupted(), testing::KilledBySignal(SIGTERM), "");
  EXPECT_EQ(get_text("out"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path("")), {}), 1);
}

TEST_F(Files, OutputGoesThroughASymbolicLink) {
  put("real", bytes_of("old"));
  std::filesystem::create_symlink("real", path("link"));
  put("link", bytes_of("new"));
  EXPECT_EQ(get_text("real"), "new");
}

TEST(TextBuffer, StreamsAndGathersTheSameText) {
  std::string streamed;
  MemorySink sink(streamed);
  TextBuffer streaming(sink);
  TextBuffer gathering;
  std::string want;
  for (int i = 0; i < 100'000; ++i) {
    for (TextBuffer* buffer : {&streaming, &gathering}) buffer->commit(put_decimal(buffer->reserve(20), i));
    want += std::to_string(i);
    if (i % 30'000 != 1) continue;
    const std::string long_piece(std::size_t(4) * i, 'x');
    for (TextBuffer* buffer : {&streaming, &gathering}) buffer->append(long_piece);
    want += long_piece;
  }
  EXPECT_FALSE(streamed.empty());
  streaming.flush();
  EXPECT_TRUE(streamed == want);
  EXPECT_TRUE(gathering.text() == want);
}

constexpr std::string_view varied_source = R"(.file "x.c"
.globl f, outside
f: s_mov_b32 s0, outside@abs32@lo+4
.section .text.g,"axG",@progbits,g,comdat
.weak g
g: s_nop 0
.section .data.h,"awG",@progbits,only_a_signature,comdat
.quad g-8
.data
label: .quad label+3
.bss
.p2align 4
.zero 8
.section .about,"ao",@progbits,f
.byte 1
.comm common,8,3
.addrsig
.addrsig_sym f
)";

// From the target alone, so that the header's fields are worked out afresh.
File rewritten(const File& file) {
  Object object = read_object(file, "a.o");
  object.identity.reset();
  return write_object(object);
}

TEST_F(Elf, WriterGivesLlvmsBytesForEveryKindOfHeader) {
  for (const char* flags :
       {"amdhsa -mcpu=gfx90a", "amdhsa -mcpu=gfx90a -mattr=+xnack,-sramecc", "amdhsa -mcpu=gfx9-generic",
        "amdhsa -mcpu=gfx1100 --amdhsa-code-object-version=4", "amdhsa -mcpu=gfx942 --amdhsa-code-object-version=5",
        "amdpal -mcpu=gfx90a", "amdpal -mcpu=gfx90a -mattr=-xnack", "mesa3d -mcpu=gfx803", " -mcpu=gfx600"}) {
    const File file = llvm_mc(varied_source, format("-triple=amdgcn-amd-{}", flags));
    EXPECT_TRUE(rewritten(file) == file) << flags;
  }
}

TEST_F(Elf, ManySectionsTakeExtendedNumbers) {
  std::string source;
  for (int i = 0; i < 66'000; ++i) source += format(".section .s{0},\"a\"\nsymbol{0}: .byte 1\n", i);
  const File file = llvm_mc(source);
  EXPECT_TRUE(rewritten(file) == file);
  const ElfFile elf(file);
  EXPECT_EQ(elf.sections()[elf.symbols().back().section].name, ".s65999");
}

TEST_F(Elf, AddendsAreReadFromTheBytesWhereTablesHaveNone) {
  const File file = llvm_mc(".data\n.quad x-8\n.long x+5\n", "-triple=amdgcn-amd-amdpal -mcpu=gfx900");
  const ElfFile elf(file);
  const std::vector<Relocation> found = elf.relocations(*elf.find_section(".rel.data"));
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].addend, -8);
  EXPECT_EQ(found[1].addend, 5);
}

TEST_F(Elf, OldCodeObjectsNameTheirProcessorInANote) {
  File file = llvm_mc(".section .note,\"a\",@note\n.long 4,16,3\n.asciz \"AMD\"\n.short 0,0\n.long 9,0,7\n");
  file[EI_ABIVERSION] = 0;
  store(&file[offsetof(Elf64_Ehdr, e_flags)], std::uint32_t(0));
  const Target target = ElfFile(file).target();
  EXPECT_EQ(target_id(target), "gfx906:sramecc-:xnack+");
  EXPECT_EQ(target.code_object_version, 2);
}

TEST_F(Elf, SectionsAreFoundAgainWithoutTheirHeaders) {
  llvm_mc(kernel_source("k") + ".text\n.long x@gotpcrel\n.data\n.quad k\n.bss\n.zero 8\n");
  const File whole = lld("a.o");
  run("llvm-objcopy-22 --strip-sections a.hsaco bare.hsaco");
  const File bare = get("bare.hsaco");
  const ElfFile want(whole);
  const ElfFile got(bare);
  ASSERT_EQ(got.header().e_shnum, 0);
  for (const ElfSection& section : want.sections()) {
    if ((section.flags & SHF_ALLOC) == 0) continue;
    const ElfSection* found = got.find_section(section.name);
    ASSERT_NE(found, nullptr) << section.name;
    EXPECT_EQ(std::pair(found->address, found->size), std::pair(section.address, section.size)) << section.name;
  }
  for (const Symbol& symbol : got.symbols()) {
    if (symbol.name == "k.kd") {
      EXPECT_EQ(got.sections()[symbol.section].name, ".rodata");
    }
  }
  EXPECT_EQ(got.symbols().size(), 4);
}

TEST_F(Elf, DamageIsNamedAndPlaced) {
  const File good = llvm_mc(varied_source);
  const ElfFile elf(good);
  const auto message = [&](std::size_t at, std::uint32_t value) {
    File file = good;
    store(&file[at], value);
    return error_of([&] { read_object(file, "a.o"); });
  };
  const std::size_t text_header = elf.header().e_shoff + 2 * sizeof(Elf64_Shdr);
  EXPECT_THAT(message(text_header + offsetof(Elf64_Shdr, sh_size), 99999),
              HasSubstr("a.o: section 2 '.text' (99999 bytes at offset 0x40) runs past the end of the file"));
  EXPECT_THAT(message(text_header + offsetof(Elf64_Shdr, sh_addralign), 3), HasSubstr("no power of two"));
  EXPECT_THAT(message(text_header, 99999), HasSubstr("the name of section 2"));
  EXPECT_THAT(message(elf.find_section(".rela.text")->offset + 12, 77), HasSubstr("'.rela.text' refers to symbol 77"));
  EXPECT_THAT(message(offsetof(Elf64_Ehdr, e_flags), 0xfe), HasSubstr("unknown processor 0xfe"));
  for (std::size_t size = 0; size < good.size(); size += 7)
    EXPECT_THROW(read_object(Bytes(good).first(size), "a.o"), Error);
}

}  // namespace
}  // namespace wavesmith::core
