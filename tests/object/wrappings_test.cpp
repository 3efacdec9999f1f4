// The containers beside clang's bundles, the files that they lead to, and objects of older and newer kinds.
#include "isa/target.hpp"
#include "object/containers.hpp"
#include "object/elf/reader.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith::core {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

class Wrappings : public Containers {
 protected:
  File small(std::string_view kernel, std::string_view mcpu) { return grown(kernel, mcpu, 0, "small.hsaco"); }

  // A library that keeps only scraps of its bundles, and two archives, of which one serves another library too.
  void split_package() {
    File reference = {0x82};
    append_text(reference, "kpack_search_paths");
    reference.push_back(0x91);
    append_text(reference, "../.kpack/blas_@GFXARCH@.kpack");
    append_text(reference, "kernel_name");
    append_text(reference, "lib/libblas.so");
    put("reference", reference);
    run("mkdir lib .kpack");
    llvm_mc(".section .hip_fatbin,\"a\"\n.ascii \"scraps\"\n.section .rocm_kpack_ref\n.incbin \"reference\"\n",
            "-triple=x86_64-linux-gnu", "lib/libblas.so");
    put(".kpack/blas_gfx900.kpack", kpack({{"lib/libblas.so#0", "gfx900", small("a", "gfx900")},
                                           {"lib/libblas.so#1", "gfx900", small("b", "gfx900")},
                                           {"lib/libblas.so.old#0", "gfx900", small("c", "gfx900")}},
                                          true));
    put(".kpack/blas_gfx1030.kpack", kpack({{"lib/libblas.so#0", "gfx1030", small("a", "gfx1030")}}, false));
    put(".kpack/blas_lt_gfx900.kpack", bytes_of("of another package"));
  }
};

TEST_F(Wrappings, KpacksGiveTheirObjectsBack) {
  const File first = small("a", "gfx900"), second = small("b", "gfx1030");
  for (const bool zstd : {false, true}) {
    const File file =
        kpack({{"x.so#0", "gfx900", first}, {"x.so#0", "amdgcnspirv", first}, {"x.so#12", "gfx1030", second}}, zstd);
    const Binary binary = Binary::view(file);
    EXPECT_THAT(names_of(binary), ElementsAre("(x.so)(0:gfx900)", "(x.so)(12:gfx1030)"));
    EXPECT_TRUE(binary.extract(0) == first && binary.extract(1) == second);
    EXPECT_THAT(binary.skipped(), ElementsAre(HasSubstr("amdgcnspirv")));
  }
}

TEST_F(Wrappings, ADamagedKpackSaysWhatIsWrong) {
  const File object = small("a", "gfx900");
  const File good = kpack({{"x#0", "gfx900", object}, {"x#1", "gfx900", object}}, true);
  const auto message = [](const File& file, const Limits& limits = {}) {
    return error_of([&] { (void)Binary::view(file, "k", limits).object(0); });
  };
  EXPECT_THAT(message(good, {.decompressed_size = 100}), HasSubstr("the limit 'decompressed_size'"));
  EXPECT_THAT(message({good.begin(), good.end() - 3}), HasSubstr("table of contents is cut short"));
  EXPECT_THAT(message({good.begin(), good.begin() + 100}), HasSubstr("runs past the end"));
  File file = good;
  file[4] = 2;
  EXPECT_THAT(message(file), HasSubstr("version 2"));
  file = good;
  file[text_of(file).rfind("ordinal") + 11] = 9;
  EXPECT_THAT(targets_of(Binary::view(file)), ElementsAre("gfx900", "bad"));
}

TEST_F(Wrappings, ALibraryLeadsToItsKpacks) {
  split_package();
  run("ln -s lib/libblas.so link.so");
  for (const char* name : {"lib/libblas.so", "link.so"}) {
    const Binary binary = Binary::open(path(name));
    EXPECT_THAT(names_of(binary), ElementsAre("(0:gfx1030)", "(0:gfx900)", "(1:gfx900)"));
    EXPECT_THAT(binary.files(), ElementsAre(EndsWith("/blas_gfx1030.kpack"), EndsWith("/blas_gfx900.kpack")));
  }
  const auto where = AllOf(HasSubstr("'lib/libblas.so'"), HasSubstr("../.kpack/blas_@GFXARCH@.kpack"));
  EXPECT_THAT(error_of([&] { Binary::from_bytes(get("link.so"), path("link.so")); }),
              AllOf(where, HasSubstr("opened by its path")));
  EXPECT_THAT(error_of([&] { check({path("link.so")}, {.input = {.file_access = false}}); }), where);
  run("echo junk >.kpack/blas_gfx1030.kpack");
  EXPECT_THAT(targets_of(Binary::open(path("link.so"))), ElementsAre("bad", "gfx900", "gfx900"));
  run("rm -r .kpack");
  EXPECT_THAT(error_of([&] { Binary::open(path("link.so")); }), AllOf(where, HasSubstr("is not installed")));
}

TEST_F(Wrappings, FilesThatAreReachedCountAsRead) {
  split_package();
  run("llvm-ar-22 rcT thin.a small.hsaco && cat small.hsaco .kpack/* >before");
  for (const char* words : {"dis thin.a -o small.hsaco", "dis lib/libblas.so -o .kpack/blas_gfx900.kpack",
                            "analyze thin.a --svg small.hsaco", "pack thin.a -o small.hsaco"}) {
    EXPECT_EQ(wavesmith(words), 2) << words;
  }
  EXPECT_EQ(status_of("wavesmith ls thin.a >>small.hsaco 2>err"), 2);
  EXPECT_EQ(status_of("cat small.hsaco .kpack/* | cmp before"), 0);
}

TEST_F(Wrappings, OffloadBinariesOfBothVersionsAreRead) {
  const File first = grown("a", "gfx900", 0, "a.co"), second = grown("b", "gfx1030", 0, "b.co");
  run("llvm-offload-binary-22 -o one --image=file=a.co,triple=amdgcn-amd-amdhsa,arch=gfx900,kind=openmp "
      "--image=file=a.co,triple=nvptx64-nvidia-cuda,arch=sm_80,kind=openmp "
      "--image=file=b.co,triple=amdgcn-amd-amdhsa,arch=gfx1030,kind=openmp");
  put("two", offload_binary({{"gfx900", first}, {"", {}}, {"gfx1030", second}}));
  for (const std::string name : {"one", "two"}) {
    run("clang-22 -x c -c /dev/null -o host.o -Xclang -fembed-offload-object=" + name);
    for (const Binary& binary : {Binary::open(path(name)), Binary::open(path("host.o"))}) {
      ASSERT_EQ(binary.size(), 2) << name;
      EXPECT_EQ(binary.target_id(1), "gfx1030");
      EXPECT_TRUE(binary.extract(0) == first && binary.extract(1) == second);
      EXPECT_EQ(binary.skipped().size(), name == "one" ? 1 : 0);
    }
  }
}

TEST_F(Wrappings, ArchivesOfEveryFormatAreRead) {
  run("mkdir folder");
  grown("a", "gfx900", 0, "a.co");
  run("mv a.co 'folder/a name that is longer than sixteen'");
  host_object(bundle(), {});
  run("cp bundle b.o && llvm-ar-22 rc inner.a b.o");
  for (const std::string flags : {"--format=gnu", "--format=bsd", "--format=darwin", "--format=coff", "--thin"}) {
    run("rm -f all.a && llvm-ar-22 rc " + flags + " all.a folder/* a_long_name_for_a_member.o");
    EXPECT_THAT(names_of(Binary::open(path("all.a"))),
                ElementsAre(EndsWith("a name that is longer than sixteen)"),
                            "(a_long_name_for_a_member.o)(0:gfx900:xnack+)", testing::_, testing::_))
        << flags;
  }
  run("ar rc outer.a inner.a && ar rcT nested.a inner.a");
  for (const char* name : {"outer.a", "nested.a"})
    EXPECT_THAT(names_of(Binary::open(path(name)), {"gfx1030"}), ElementsAre("(inner.a)(b.o)(0:gfx1030)")) << name;
}

TEST_F(Wrappings, AThinArchiveIsFollowedOnlyFromItsPath) {
  bundle();
  run("llvm-ar-22 rcT thin.a on.hsaco off.hsaco rdna.hsaco");
  EXPECT_THAT(error_of([&] { (void)Binary::from_bytes(get("thin.a"), path("thin.a")).object(0); }),
              HasSubstr("opened by its path"));
  run("rm on.hsaco off.hsaco && mkfifo off.hsaco");
  const Binary binary = Binary::open(path("thin.a"));
  EXPECT_THAT(targets_of(binary), ElementsAre("bad", "bad", "gfx1030"));
  EXPECT_THAT(error_of([&] { (void)binary.object(0); }), HasSubstr("on.hsaco': No such file"));
  run("rm off.hsaco && ln -s thin.a off.hsaco");  // a member of itself
  EXPECT_THAT(targets_of(Binary::open(path("thin.a"))), testing::Contains("gfx1030").Times(1));
}

TEST_F(Wrappings, WindowsFilesAreRead) {
  const File plain = bundle();
  windows_library(plain, compressed(plain, 3, 1), "w.dll");
  run("llvm-lib-22 w.obj /out:w.lib");
  for (const char* name : {"w.dll", "w.obj", "w.lib"}) {
    const Binary binary = Binary::open(path(name));
    ASSERT_EQ(binary.size(), 6) << name;
    EXPECT_TRUE(binary.extract(4) == get("off.hsaco"));
  }
  put("label.s", bytes_of("MZ: s_nop 0\nKPAK: s_nop 0\ns_nop 0\ns_endpgm\n"));
  EXPECT_EQ(wavesmith("check label.s --mcpu gfx900"), 0);
}

TEST_F(Wrappings, NoEntryIsSkippedInSilence) {
  small("k", "gfx906");
  run("echo code >other && clang-offload-bundler-22 -type=o -output=b -input=/dev/null -input=small.hsaco -input=other "
      "-targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx906,hip-spirv64-amd-amdhsa--amdgcnspirv");
  File file = get("b");
  const std::string_view newer = "amdgpu9.06-amd-amdhsa-unk";  // as long as the old spelling, and with no processor
  std::ranges::copy(newer, &file[text_of(file).find("amdgcn-amd")]);
  put("b", file);
  EXPECT_EQ(Binary::view(file).target_id(0), "gfx906");
  for (const char* words : {"ls b", "dis b", "extract b -o d", "diff b b", "objdump -h b", "check b", "analyze b"}) {
    EXPECT_EQ(wavesmith(words), 0) << words;
    EXPECT_THAT(get_text("err"), HasSubstr("amdgcnspirv' is not AMD GPU machine code")) << words;
  }
  run("clang-22 -x c -c /dev/null -flto -o lto.o && llvm-ar-22 rc lto.a lto.o");
  EXPECT_THAT(error_of([&] { Binary::open(path("lto.a")); }), HasSubstr("(lto.o): it is LLVM bitcode"));
}

TEST_F(Wrappings, GenericCodeServesWhereNothingBetterDoes) {
  const auto generic = [&](std::string_view mcpu) { return code_object("s_endpgm\n", mcpu); };
  const Binary binary = Binary::from_bytes(kpack({{"x#0", "gfx11-generic", generic("gfx11-generic")},
                                                  {"x#0", "gfx1101", generic("gfx1101")},
                                                  {"x#1", "gfx11-generic", generic("gfx11-generic")},
                                                  {"x#1", "gfx9-generic:xnack-", generic("gfx9-generic")}},
                                                 false));
  EXPECT_THAT(binary.find({"gfx1101"}), ElementsAre(1, 2));
  EXPECT_THAT(binary.find({"gfx1151"}), ElementsAre(0, 2));
  EXPECT_THAT(binary.find({"gfx906:sramecc+"}), ElementsAre(3));
  for (const char* mcpu : {"gfx906:xnack+", "gfx908", "gfx90a", "gfx942", "gfx1170", "gfx1200"})
    EXPECT_THAT(error_of([&] { (void)binary.find({mcpu}); }), HasSubstr("has no code for")) << mcpu;
}

TEST(Processors, EachNamesAGenericTargetOfItsOwnVersion) {
  for (unsigned i = 0; i < processor_count; ++i) {
    const Target target = default_target(i);
    const int number = value_of(target, Property::generic_elf_number);
    if (has(target, Feature::generic_target)) {
      EXPECT_EQ(number, processor_of(target).elf_machine);
    }
    if (number == 0) continue;
    const Target generic = find_processor_by_elf_machine(number).value();
    EXPECT_TRUE(has(generic, Feature::generic_target) && processor_of(generic).major == processor_of(target).major)
        << processor_name(target);
  }
}

TEST_F(Wrappings, McpuStandsInForAnUnknownProcessor) {
  File file = small("k", "gfx1100");
  file[48] = 0xfe;
  put("new.co", file);
  EXPECT_EQ(wavesmith("dis new.co"), 1);
  EXPECT_THAT(get_text("err"), HasSubstr("unknown processor 0xfe"));
  for (const std::string words : {"ls", "dis", "dis --json", "dis --source", "check", "analyze", "objdump -d"})
    EXPECT_EQ(wavesmith(words + " new.co --mcpu gfx1100"), 0) << words;
  EXPECT_EQ(wavesmith("objdump -h -t new.co"), 0);
  // In an archive, --mcpu chooses, and must not pass another processor's code off as its own.
  run("llvm-ar-22 rc lib.a new.co small.hsaco");
  EXPECT_EQ(wavesmith("ls lib.a --mcpu gfx1100"), 1);
}

TEST_F(Wrappings, OldNotesAndLocalEntryPointsAreRead) {
  File old = llvm_mc(R"(s_endpgm
    .section .note,"",@note
    .p2align 3
    .long 4, 12, 2
    .asciz "AMD"
    .long 1, 0, 0x20101, 4, 28, 3
    .asciz "AMD"
    .long 0x70004, 8, 0, 3, 0, 0, 0, 4, 4, 9
    .asciz "AMD"
    .long 0
    .p2align 3
  )");
  old[8] = old[48] = old[49] = 0;
  EXPECT_EQ(Binary::view(old).target_id(0), "gfx803");

  const File pal = llvm_mc(R"(.irp name, _amdgpu_vs_main, shade, helper
    .type \name,@function
    \name: s_endpgm
    .endr
.amdgpu_pal_metadata
amdpal.pipelines: [{.hardware_stages: {.ps: {.entry_point: shade, .vgpr_count: 5}}}]
.end_amdgpu_pal_metadata
)",
                           "-triple=amdgcn-amd-amdpal -mcpu=gfx900");
  const std::vector<Kernel> kernels = Binary::view(pal).select().kernels();
  ASSERT_EQ(kernels.size(), 2);
  EXPECT_EQ(std::tie(kernels[0].name, kernels[1].name, kernels[1].vgprs), std::tuple("_amdgpu_vs_main", "shade", 5U));
}

TEST_F(Wrappings, RegisterPairsGiveAnOldShadersCounts) {
  const File pal = llvm_mc(
      ".type _amdgpu_ps_main,@function\n_amdgpu_ps_main: s_endpgm\n"
      ".amd_amdgpu_pal_metadata 0x10000026,9,0x10000027,1,0x1000002d,20,0x10000049,64\n",
      "-triple=amdgcn-amd-amdpal -mcpu=gfx900");
  const Kernel shader = Binary::view(pal).select().kernels().at(0);
  EXPECT_EQ(std::tie(shader.vgprs, shader.sgprs, shader.scratch_size), std::tuple(9U, 20U, 64U));
}

// AMD's finalizer left a pattern in the bytes to be relocated, which must not come back as an addend.
TEST_F(Wrappings, AVersion2ObjectKeepsItsAddends) {
  File old = llvm_mc(
      ".globl k\nk: .zero 256\n.reloc .+4, R_AMDGPU_ABS32_LO, table+8\ns_mov_b32 s0, 0x55555555\n"
      "s_endpgm\n");
  const ElfFile file(old);
  const std::size_t symbol = file.find_section(".symtab")->offset + sizeof(Elf64_Sym);
  old[symbol + offsetof(Elf64_Sym, st_info)] = ELF64_ST_INFO(STB_GLOBAL, symbol_type_hsa_kernel);
  old[EI_ABIVERSION] = 0;
  put("old.o", old);
  run("wavesmith dis --source old.o -o old.s && grep -q mesa3d old.s && wavesmith as -c old.s -o new.o");
  EXPECT_EQ(status_of("llvm-readelf-22 -r new.o | grep -q 'table + 8' && wavesmith diff old.o new.o"), 0);
}

TEST_F(Wrappings, CompressedDebugSectionsAreAsGoodAsPlainOnes) {
  std::string source = ".file 1 \"story.cl\"\n";
  for (int line = 1; line < 300; ++line) source += format(".loc 1 {}\ns_nop 0\n", line);
  llvm_mc(source + "s_endpgm\n", hsa, "k.o");
  run("wavesmith objdump -d -l k.o >plain.txt && wavesmith as k.o -o plain.co && grep -q story.cl:299 plain.txt");
  for (const std::string method : {"zlib", "zstd"}) {
    run("llvm-objcopy-22 --compress-debug-sections=" + method + " k.o && llvm-readelf-22 -S k.o | grep -q ' C '");
    EXPECT_EQ(wavesmith("objdump -d -l k.o"), 0);
    EXPECT_EQ(get_text("out"), get_text("plain.txt"));
    EXPECT_THAT(get_text("err"), IsEmpty());
    EXPECT_EQ(status_of("wavesmith as k.o -o linked.co && cmp linked.co plain.co"), 0);
    EXPECT_EQ(wavesmith("dis k.o --limit decompressed_size=10"), 0);
    EXPECT_THAT(get_text("err"), HasSubstr("the limit 'decompressed_size'"));
    run("llvm-objcopy-22 --decompress-debug-sections k.o");
  }
}

}  // namespace
}  // namespace wavesmith::core
