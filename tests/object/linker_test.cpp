// The linker, held against ld.lld and read by AMD's comgr.
#include "object/link/linker.hpp"

#include <amd_comgr.h>

#include <random>

#include "object/elf/reader.hpp"
#include "object/workshop.hpp"

namespace wavesmith::core {
namespace {

using testing::HasSubstr;

class Linker : public Workshop {
 protected:
  void add(std::string_view source, std::string_view flags = hsa) {
    names_.push_back(format("{}.o", names_.size()));
    files_.push_back(llvm_mc(source, flags, names_.back()));
  }
  void start_again() {
    names_.clear();
    files_.clear();
  }

  [[nodiscard]] File linked(const LinkOptions& options = {}) const {
    std::vector<Object> objects;
    objects.reserve(files_.size());
    for (std::size_t i = 0; i < files_.size(); ++i) objects.push_back(read_object(files_[i], names_[i]));
    return link(objects, options);
  }

  std::string refusal(std::initializer_list<std::string_view> sources, const LinkOptions& options = {}) {
    start_again();
    for (const std::string_view source : sources) add(source);
    return error_of([&] { (void)linked(options); });
  }

  // Every loaded byte after the ELF header, and the other sections but those with the linker's name or names' order.
  void expect_as_lld(std::string flags = "", const LinkOptions& options = {}) {
    for (const std::string& name : names_) flags += " " + name;
    const File theirs = lld(flags);
    const File ours = linked(options);
    const ElfFile want(theirs);
    const ElfFile got(ours);
    EXPECT_TRUE(got.identity() == want.identity());
    EXPECT_EQ(got.header().e_entry, want.header().e_entry);
    EXPECT_EQ(got.symbols().size(), want.symbols().size());
    std::size_t end = 0;
    for (const Elf64_Phdr& segment : want.segments()) end = std::max(end, segment.p_offset + segment.p_filesz);
    ASSERT_GE(ours.size(), end);
    EXPECT_EQ(std::mismatch(&theirs[sizeof(Elf64_Ehdr)], &theirs[end], &ours[sizeof(Elf64_Ehdr)]).first - theirs.data(),
              end);
    for (const ElfSection& section : want.sections()) {
      if (section.name == ".comment" || section.type == SHT_SYMTAB || section.type == SHT_STRTAB) continue;
      const ElfSection* own = got.find_section(section.name);
      ASSERT_NE(own, nullptr) << section.name;
      const auto shape = [](const ElfSection& s) {
        return std::tuple(s.type, s.flags, s.address, s.size, s.alignment, s.entry_size, s.link);
      };
      EXPECT_EQ(shape(*own), shape(section)) << section.name;
      EXPECT_TRUE(text_of(own->data) == text_of(section.data)) << section.name;
    }
  }

  std::vector<std::string> names_;
  std::vector<File> files_;
};

// Sources with a random choice of sections, symbols and references, all of which can be linked.
class SourceMaker {
 public:
  explicit SourceMaker(unsigned seed) : random_(seed) {}

  std::string make(int file) {
    text_ = ".cfi_sections .eh_frame\n.weak missing, hidden_missing\n.hidden hidden_missing\n";
    targets_ = {"outside", "missing", "hidden_missing", "common", "__init_array_end", "_end"};
    fixed_.clear();
    if (below(2) == 0) text_ += format(".comm common,{},{}\n", 1 + below(40), below(6));
    for (int i = 0, count = 3 + below(9); i < count; ++i) {
      const std::string_view section =
          pick({R"(.text,"ax")", R"(.text.a,"ax")", R"(.code,"ax")", R"(.wx,"awx")", R"(.rodata.x,"a")",
                R"(.data,"aw")", R"(.data.rel.ro.x,"aw")", R"(.bss,"aw",@nobits)", R"(.zeros,"a",@nobits)",
                R"(.init_array.200,"aw",@init_array)", R"(.init_array,"aw",@init_array)",
                R"(.init_array.7,"aw",@init_array)", R"(.ctors.5,"aw")", R"(.debug_x,"")", R"(.debug_ranges,"")",
                R"(.rodata.str1.1,"aMS",@progbits,1)", R"(.rodata.cst8,"aM",@progbits,8)",
                R"(.debug_str,"MS",@progbits,1)", R"(.note.a,"a",@note)"});
      add_section(section, format("{}_{}", file, i));
    }
    text_ += format(
        ".section .text.once,\"axG\",@progbits,once,comdat\n.weak once\nonce: .cfi_startproc\n.long {}\n.cfi_endproc\n",
        file);
    return text_ + ".section .debug_ranges,\"\"\n.quad .text.once+4\n";
  }

 private:
  int below(std::size_t bound) { return int(random_() % bound); }
  std::string_view pick(std::initializer_list<std::string_view> choices) {
    return choices.begin()[below(choices.size())];
  }

  void add_section(std::string_view section, const std::string& id) {
    const std::string_view flags = section.substr(section.find('"'), section.rfind('"') - section.find('"'));
    const auto is = [&](char flag) { return flags.find(flag) != std::string_view::npos; };
    const std::string_view visibility = pick({".globl", ".weak", ".hidden", ".protected"});
    text_ += format(".section {}\n", section);
    if (!is('M')) text_ += format(".p2align {}\n", pick({"0", "2", "3", "8", "13"}));
    text_ += format("{1} g{0}\n{2}g{0}:\nl{0}:\n", id, visibility, visibility == ".weak" ? "" : ".globl g" + id + "\n");
    if (is('a')) {
      targets_.insert(targets_.end(), {"g" + id, "l" + id});
      fixed_.push_back((visibility == ".hidden" || visibility == ".protected" ? "g" : "l") + id);
    }
    for (int i = below(4) + int(is('M')); i > 0; --i) {
      const std::string& target = targets_[below(targets_.size())];
      if (is('M')) {
        text_ += is('S') ? format(".asciz \"{}\"\n", pick({"a", "", "hello", "lo"})) : format(".quad {}\n", below(5));
      } else if (section.ends_with("nobits") || section.ends_with("note")) {
        text_ += format(".zero {}\n", pick({"12", "4800"}));
      } else if (!is('a') || (is('w') && below(2) == 0)) {
        text_ += format(".quad {}+{}\n", target, below(2));
      } else if (below(2) == 0) {
        text_ += format(".long {}@{}+4\n", target, pick({"gotpcrel", "gotpcrel32@lo", "gotpcrel32@hi"}));
      } else {
        text_ += format(".reloc .,R_AMDGPU_{},{}\n.quad -1\n",
                        pick({"REL16", "REL32", "REL64", "REL32_LO", "REL32_HI"}), fixed_[below(fixed_.size())]);
      }
    }
  }

  std::mt19937 random_;
  std::string text_;
  std::vector<std::string> targets_;
  std::vector<std::string> fixed_;  // which nothing can override
};

TEST_F(Linker, RandomObjectsLoadAsLldsDo) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    start_again();
    SourceMaker maker(seed);
    for (int file = 0; file <= int(seed % 3); ++file) add(maker.make(file));
    expect_as_lld();
  }
}

TEST_F(Linker, CompilerOutputWithDebugInformationLoadsAsLldsDoes) {
  put("a.cpp", bytes_of(R"(
    template <int N> __attribute__((noinline)) int twice(int x) { return N * x; }
    inline int counter = 1;
    extern int table[] __attribute__((visibility("default")));
    static const char* names[] = {"zero", "one", "two"};
    __attribute__((constructor)) static void start() { counter = table[1]; }
    int NAME(int i) { return twice<2>(i) + names[i][counter] + table[i]; })"));
  for (const std::string name : {"first", "second"}) {
    run(format("clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O1 -g -fPIC -DNAME={0} -c a.cpp -o {0}.o",
               name));
    names_.push_back(name + ".o");
    files_.push_back(get(names_.back()));
  }
  expect_as_lld();
  put("ours.hsaco", linked());
  EXPECT_EQ(status_of("llvm-dwarfdump-22 --verify --quiet ours.hsaco"), 0);
  expect_as_lld("--strip-debug", {.strip_debug = true});
  expect_as_lld("--strip-all", {.strip_all = true});
}

TEST_F(Linker, RarerFeaturesLoadAsLldsDo) {
  add(R"(.globl _start, _init, _fini
    .hidden constant
    .section .text.a,"ax"
    _start: _init: .long constant, constant@gotpcrel, __start_mine@gotpcrel, __bss_start@gotpcrel, edata@gotpcrel
    .section .text.b,"ax"
    _fini: .long 0
    .section .about,"ao",@progbits,_fini
    .byte 2
    .section .about,"ao",@progbits,_start
    .byte 1
    .section mine,"aw"
    .quad __stop_mine, __ehdr_start, _DYNAMIC, _etext, constant, both
    .section .wide,"aMS",@progbits,2
    .short 256, 1, 0, 256, 1, 0, 7, 0
    .section .debug_x,""
    .quad constant+1, outside+1
    .weak both
    .comm small,4,2)");
  add(".globl constant, both\nconstant = 0x1234\n.data\nboth: .long 1\n.comm small,32,1\n",
      format("{} -mattr=+xnack", hsa));
  expect_as_lld();
  expect_as_lld("--build-id=0x0102030405", {.build_id = parse_build_id("0x0102030405")});
}

TEST_F(Linker, UnusedDeclarationsAndEmptyTablesAreAsLlds) {
  add(".hidden a\n.protected b\n.globl c\n.weak d\n.long _GLOBAL_OFFSET_TABLE_@rel32@lo\n");
  expect_as_lld();
}

TEST_F(Linker, BuildIdsHaveLldsLengthsAndFollowTheContents) {
  const auto id = [&](std::string_view style) {
    const File image = linked({.build_id = parse_build_id(style)});
    return std::string(text_of(ElfFile(image).notes().at(0).data));
  };
  add("s_nop 0");
  for (const auto& [style, size] : {std::pair("fast", 8), {"md5", 16}, {"sha1", 20}, {"", 20}, {"uuid", 16}}) {
    EXPECT_EQ(id(style).size(), size);
  }
  const std::string first = id("sha1");
  EXPECT_EQ(id("sha1"), first);
  EXPECT_NE(id("uuid"), id("uuid"));
  add("s_nop 1");
  EXPECT_NE(id("sha1"), first);
  for (const char* bad : {"sha2", "0x", "0x123", "0xzz"}) EXPECT_THROW(parse_build_id(bad), Error);
}

TEST_F(Linker, HalvesOfAConstantAreFilledIn) {
  add(".hidden c\n.long c@abs32@lo, c@abs32@hi\n.reloc .,R_AMDGPU_NONE,c\n");
  add(".globl c\nc = 0x1122334455667788\n");
  const File image = linked();
  EXPECT_EQ(load<std::uint64_t>(ElfFile(image).find_section(".text")->data.data()), 0x1122334455667788);
}

TEST_F(Linker, RefusalsNameThePlaceAndTheCause) {
  EXPECT_EQ(refusal({".long 0, x@gotpcrel, x@gotpcrel"}, {.no_undefined = true}),
            "0.o:(.text+0x4): undefined symbol 'x'");
  EXPECT_EQ(refusal({".weak x\n.long x@gotpcrel"}, {.no_undefined = true}), "no error");
  EXPECT_EQ(refusal({".globl x\nx:", ".globl x\nx:"}), "1.o: 'x' is already defined in 0.o");
  EXPECT_THAT(refusal({".hidden x\n.long x@rel32@lo"}), HasSubstr("undefined hidden symbol 'x'"));
  EXPECT_THAT(refusal({".globl x\nx: .long x@rel32@lo"}), HasSubstr("declare it .protected"));
  EXPECT_THAT(refusal({"x: .quad x"}), HasSubstr("read-only section"));
  EXPECT_THAT(refusal({".data\nx: .long x"}), HasSubstr("R_AMDGPU_ABS32 cannot hold the address"));
  EXPECT_THAT(refusal({".reloc .,R_AMDGPU_REL16,x\n.zero 200000\nx:"}), HasSubstr("49999 words away"));
  EXPECT_THAT(refusal({".section .tdata,\"awT\"\n.long 0"}), HasSubstr("thread-local"));
  EXPECT_THAT(refusal({".zero 5000"}, {.max_size = 4096}), HasSubstr("limit of 4096 bytes"));
  add("s_nop 0", "-triple=amdgcn-amd-amdhsa -mcpu=gfx1030");
  EXPECT_THAT(error_of([&] { (void)linked(); }), HasSubstr("(gfx1030, code object v6) does not match that of 0.o"));
}

TEST_F(Linker, CorruptObjectsAreLinkedOrRefused) {
  add(SourceMaker(5).make(0));
  const File good = files_[0];
  const std::size_t tables = ElfFile(good).find_section(".eh_frame")->offset;
  std::mt19937 random(1);
  int refused = 0;
  constexpr int rounds = 5000;
  for (int round = 0; round < rounds; ++round) {
    files_[0] = good;
    for (int i = 0; i < 3; ++i)
      files_[0][tables + random() % (good.size() - tables)] = std::uint8_t(random() >> (24 + random() % 8));
    try {
      EXPECT_TRUE(is_amdgpu_elf(linked({.max_size = 1 << 20})));
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(0), testing::Lt(rounds)));
}

// As a loader does it. Both return the symbol's number, or 0.
std::uint32_t look_up_sysv(Bytes table, std::span<const Symbol> symbols, std::string_view name) {
  std::uint32_t hash = 0;
  for (const char letter : name) {
    hash = (hash << 4) + letter;
    hash = (hash ^ (hash & 0xf0000000) >> 24) & 0x0fffffff;
  }
  const auto word = [&](std::size_t index) { return load<std::uint32_t>(&table[4 * index]); };
  std::uint32_t number = word(2 + hash % word(0));
  while (number != 0 && symbols[number].name != name) number = word(2 + word(0) + number);
  return number;
}

std::uint32_t look_up_gnu(Bytes table, std::span<const Symbol> symbols, std::string_view name) {
  std::uint32_t hash = 5381;
  for (const char letter : name) hash += (hash << 5) + letter;
  const auto word = [&](std::size_t index) { return load<std::uint32_t>(&table[4 * index]); };
  const auto filter = load<std::uint64_t>(&table[16 + 8 * (hash / 64 % word(2))]);
  if ((filter >> hash % 64 & filter >> (hash >> word(3)) % 64 & 1) == 0) return 0;
  const std::size_t buckets = 4 + 2 * word(2);
  for (std::uint32_t number = word(buckets + hash % word(0)); number != 0; ++number) {
    const std::uint32_t entry = word(buckets + word(0) + number - word(1));
    if ((entry | 1) == (hash | 1) && symbols[number].name == name) return number;
    if ((entry & 1) != 0) break;
  }
  return 0;
}

TEST_F(Linker, BothHashTablesFindEverySymbol) {
  std::string source = ".data\n.quad outside\n";
  for (int i = 0; i < 500; ++i) source += format(".globl a_rather_long_name_{0}\na_rather_long_name_{0}: .byte 0\n", i);
  add(source);
  const File image = linked();
  const ElfFile elf(image);
  const std::vector<Symbol> symbols = elf.symbols(*elf.find_section(".dynsym"));
  ASSERT_EQ(symbols.size(), 502);
  for (const auto& [look_up, name] : {std::pair(&look_up_sysv, ".hash"), {&look_up_gnu, ".gnu.hash"}}) {
    const Bytes table = elf.find_section(name)->data;
    for (std::uint32_t i = 2; i < symbols.size(); ++i) EXPECT_EQ(look_up(table, symbols, symbols[i].name), i);
    EXPECT_EQ(look_up(table, symbols, "absent"), 0);
  }
}

TEST_F(Linker, ComgrReadsTheTargetSymbolsAndMetadata) {
  add(kernel_source("scale"));
  const File image = linked({.build_id = parse_build_id("sha1")});
  constexpr auto success = AMD_COMGR_STATUS_SUCCESS;
  amd_comgr_data_t data{};
  ASSERT_EQ(amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data), success);
  ASSERT_EQ(amd_comgr_set_data(data, image.size(), text_of(image).data()), success);

  std::size_t size = 0;
  ASSERT_EQ(amd_comgr_get_data_isa_name(data, &size, nullptr), success);
  std::string isa(size, '\0');
  ASSERT_EQ(amd_comgr_get_data_isa_name(data, &size, isa.data()), success);
  EXPECT_STREQ(isa.c_str(), "amdgcn-amd-amdhsa--gfx900");

  amd_comgr_symbol_t symbol{};
  std::uint64_t address = 0;
  ASSERT_EQ(amd_comgr_symbol_lookup(data, "scale.kd", &symbol), success);
  ASSERT_EQ(amd_comgr_symbol_get_info(symbol, AMD_COMGR_SYMBOL_INFO_VALUE, &address), success);
  EXPECT_EQ(address, ElfFile(image).find_section(".rodata")->address);

  amd_comgr_metadata_node_t root{};
  amd_comgr_metadata_node_t kernels{};
  ASSERT_EQ(amd_comgr_get_data_metadata(data, &root), success);
  ASSERT_EQ(amd_comgr_metadata_lookup(root, "amdhsa.kernels", &kernels), success);
  ASSERT_EQ(amd_comgr_get_metadata_list_size(kernels, &size), success);
  EXPECT_EQ(size, 1);
  amd_comgr_destroy_metadata(kernels);
  amd_comgr_destroy_metadata(root);
  amd_comgr_release_data(data);
}

}  // namespace
}  // namespace wavesmith::core
