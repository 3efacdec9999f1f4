// Containers, through the public interface and through `ls` and `extract`.
#include "wavesmith/binary.hpp"

#include <random>

#include "object/containers.hpp"

namespace wavesmith::core {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST_F(Containers, KernelsAreDescribedInLinkedAndRelocatableObjects) {
  code_object(kernel_source("k"));
  run("llvm-objcopy-22 --strip-sections a.hsaco bare.hsaco");
  for (const char* name : {"a.o", "a.hsaco", "bare.hsaco"}) {
    SCOPED_TRACE(name);
    const CodeObject object = Binary::open(path(name)).select();
    const Kernel kernel = object.kernel("k.kd");
    EXPECT_EQ(std::tie(kernel.name, kernel.code_size, kernel.sgprs, kernel.vgprs, kernel.lds_size, kernel.wave_size),
              std::tuple("k", 8U, 11U, 7U, 512U, 64U));
    EXPECT_EQ(kernel.arguments.at(0).name, "out");
    EXPECT_EQ(text_of(object.code("k")), std::string_view("\0\0\x80\xbf\0\0\x81\xbf", 8));
    EXPECT_EQ(object.descriptor("k").at(0).value, 512);
    EXPECT_THAT(object.metadata(), HasSubstr("amdhsa.kernels:"));
  }
}

TEST_F(Containers, WithoutMetadataTheDescriptorSpeaks) {
  const Kernel kernel = Binary::from_bytes(code_object(kernel_source("k", false), "gfx1030")).select().kernel("k");
  EXPECT_EQ(std::tie(kernel.vgprs, kernel.lds_size, kernel.wave_size), std::tuple(8U, 512U, 32U));
}

TEST_F(Containers, MesaAndPalKernelsAreFound) {
  llvm_mc(".amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\nworkitem_vgpr_count = 9\n.end_amd_kernel_code_t\ns_endpgm\n",
          "-triple=amdgcn-mesa-mesa3d -mcpu=gfx803");
  const Kernel mesa = Binary::open(path("a.o")).select().kernel("k");
  EXPECT_EQ(std::tie(mesa.address, mesa.code_size, mesa.vgprs), std::tuple(256U, 4U, 9U));
  llvm_mc(
      ".globl k\n.type k,@function\nk: s_endpgm\n.amdgpu_pal_metadata\n"
      "amdpal.pipelines: [{.hardware_stages: {.cs: {.entry_point_symbol: k, .vgpr_count: "
      "5}}}]\n.end_amdgpu_pal_metadata\n",
      "-triple=amdgcn-amd-amdpal -mcpu=gfx1100");
  EXPECT_EQ(Binary::open(path("a.o")).select().kernel("k").vgprs, 5);
}

TEST_F(Containers, EveryKindOfBundleGivesItsObjectsBack) {
  std::vector<File> files = {bundle(mangled, "-compress"), bundle()};
  ASSERT_TRUE(text_of(files[0]).starts_with("CCOB"));
  for (const int version : {1, 2, 3}) {
    for (const int method : {0, 1}) files.push_back(compressed(files[1], version, method));
  }
  for (const File& file : files) {
    EXPECT_EQ(targets_of(Binary::view(file)), three_);
    EXPECT_TRUE(Binary::view(file).extract(2) == get("rdna.hsaco"));
    const Binary host = Binary::from_bytes(host_object(file, file));
    ASSERT_EQ(host.size(), 6);
    EXPECT_TRUE(host.extract(4) == get("off.hsaco"));
  }
}

TEST_F(Containers, ACompressedBundleMustHaveItsHash) {
  const File plain = bundle();
  for (const auto& [version, hash_offset] : {std::pair(1, 12), {2, 16}, {3, 24}}) {
    File file = compressed(plain, version, version % 2);
    file[hash_offset + 7] ^= 1;
    const Binary binary = Binary::from_bytes(file);
    for (std::size_t i = 0; i < 3; ++i) EXPECT_THAT(error_of([&] { (void)binary.extract(i); }), HasSubstr("the hash"));
  }
}

// Standard input from a pipe is read whole, and a large file in parts.
TEST_F(Containers, ReadingInPartsFindsTheSame) {
  const std::string filler = ".text\n.fill 300000, 4, 0xbf800000\n";
  code_object(kernel_source("a", false) + filler + kernel_source("b"), "gfx900", "large.hsaco");
  run("cp a.o large.o && llvm-objcopy-22 --strip-sections large.hsaco bare.hsaco");
  llvm_mc(filler + ".amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\nworkitem_vgpr_count = 9\n.end_amd_kernel_code_t\n",
          "-triple=amdgcn-mesa-mesa3d -mcpu=gfx803", "mesa.o");
  File first = compressed(bundle(), 1, 1);
  first.resize(first.size() + 100'000);
  append(first, File(10'000, 'x'));
  host_object(first, bundle());
  run("llvm-ar-22 rc all.a large.hsaco large.o bare.hsaco mesa.o a_long_name_for_a_member.o");
  ASSERT_GT(get("all.a").size(), 4U << 20);
  EXPECT_EQ(status_of(format("cat all.a | '{}' ls --json --args - >whole 2>err", WAVESMITH_PROGRAM)), 1);
  EXPECT_EQ(wavesmith("ls --json --args - <all.a"), 1);
  EXPECT_EQ(get_text("out"), get_text("whole"));
  EXPECT_THAT(targets_of(Binary::open(path("all.a"))), AllOf(testing::SizeIs(11), testing::Contains("bad").Times(1)));
}

TEST_F(Containers, OffloadingKeepsEveryEntryAndEveryInput) {
  host_object(bundle(), {});
  run("cp a_long_name_for_a_member.o b.o && llvm-ar-22 rc two.a a_long_name_for_a_member.o b.o");
  EXPECT_EQ(wavesmith("objdump --offloading two.a"), 0);
  EXPECT_EQ(status_of("test $(ls two.a.*.o.0.*gfx1030 | wc -l) = 2"), 0);
  run("cp on.hsaco bundle.0.hipv4-amdgcn-amd-amdhsa--gfx1030");
  EXPECT_EQ(wavesmith("objdump --offloading bundle bundle.0.*"), 2);
  EXPECT_EQ(status_of("cat bundle.0.* | cmp - on.hsaco"), 0);
}

TEST_F(Containers, ArchivesAreSearched) {
  const File plain = bundle();
  host_object(plain, {});
  put("notes.txt", bytes_of("odd"));
  run("llvm-ar-22 rc lib.a notes.txt a_long_name_for_a_member.o a.o");
  const Binary binary = Binary::from_bytes(get("lib.a"), "lib.a");
  ASSERT_EQ(binary.size(), 4);
  EXPECT_EQ(binary.object(1).name(), "lib.a(a_long_name_for_a_member.o)(0:gfx900:xnack-)");
  EXPECT_EQ(binary.object(3).name(), "lib.a(a.o)");
}

TEST_F(Containers, ChoicesNarrowAndAmbiguityListsTheCandidates) {
  const File other = bundle("other");
  const Binary binary = Binary::from_bytes(host_object(bundle(), other), "lib");
  EXPECT_THAT(binary.find({.mcpu = "gfx900"}), ElementsAre(0, 1, 3, 4));
  EXPECT_THAT(binary.find({.mcpu = "gfx900:xnack-"}), ElementsAre(1, 4));
  for (const char* name : {mangled.data(), "scale", "math::scale", "scale<float>", "void math::scale<float>(float*)"}) {
    EXPECT_EQ(binary.select({"gfx1030", name}).name(), "lib(0:gfx1030)") << name;
  }
  const auto message = [&](const Selection& selection) { return error_of([&] { (void)binary.select(selection); }); };
  EXPECT_THAT(message({"gfx900", "other"}), HasSubstr("--mcpu:\n  lib(1:gfx900:xnack+)\n  lib(1:gfx900:xnack-)"));
  EXPECT_THAT(message({"gfx1030"}), HasSubstr("--kernel"));
  EXPECT_THAT(message({"gfx942"}), HasSubstr("it has code for:\n  gfx1030\n"));
  EXPECT_THAT(message({"", "ohter"}), HasSubstr("did you mean 'other'?"));
  EXPECT_THAT(message({"", "cale"}), HasSubstr("no kernel 'cale'"));
}

TEST_F(Containers, DamageNeverHidesTheRest) {
  const File good = bundle();
  File bad_object = good;
  bad_object[text_of(good).find("\177ELF") + 47] = 0x7f;
  EXPECT_THAT(targets_of(Binary::view(bad_object)), ElementsAre("bad", three_[1], three_[2]));
  EXPECT_THAT(targets_of(Binary::view(Bytes(good).first(good.size() - 1))), ElementsAre(three_[0], three_[1], "bad"));

  File bad_table = good;
  bad_table[30] = 0x7f;
  File bad_stream = compressed(good, 3, 1);
  bad_stream[33] ^= 0xff;
  for (const File& bad : {bad_table, bad_stream}) {
    const Binary binary = Binary::from_bytes(host_object(bad, good));
    EXPECT_THAT(targets_of(binary), ElementsAre("bad", three_[0], three_[1], three_[2]));
    EXPECT_EQ(binary.select({.mcpu = "gfx1030"}).target().id(), "gfx1030");
  }
  const File packed = compressed(good, 2, 0);
  EXPECT_THAT(error_of([&] { (void)Binary::view(packed, "b", {.decompressed_size = 100}).select(); }),
              HasSubstr("more than 100 (the limit 'decompressed_size')"));
}

TEST_F(Containers, RandomDamageGivesOnlyErrors) {
  const File plain = bundle();
  run("llvm-objcopy-22 --strip-sections on.hsaco bare.hsaco && llvm-ar-22 rc lib.a a.o");
  std::mt19937 random(1);
  run("llvm-ar-22 rc --format=bsd bsd.a a.o");
  const File object = get("on.hsaco");
  for (const File& good :
       {plain, compressed(plain, 1, 0), compressed(plain, 3, 1), get("bare.hsaco"), get("lib.a"), get("bsd.a"),
        kpack({{"lib#0", "gfx900", object}}, true), offload_binary({{"gfx900", object}})}) {
    int damaged = 0;
    for (int round = 0; round < 1000; ++round) {
      File file = good;
      for (int i = 0; i < 4; ++i) file[random() % file.size()] = std::uint8_t(random());
      try {
        const std::vector<std::string> targets = targets_of(Binary::view(file, "b", {.decompressed_size = 1 << 20}));
        damaged += int(std::count(targets.begin(), targets.end(), "bad"));
      } catch (const Error&) {
        ++damaged;
      }
    }
    EXPECT_GT(damaged, 0);
  }
}

TEST(Binary, OtherFilesAreNamedForWhatTheyAre) {
  const auto message = [](std::string_view text) { return error_of([&] { Binary::view(bytes_of(text), "f"); }); };
  EXPECT_EQ(message(""), "f: the file is empty");
  EXPECT_THAT(message("\ts_endpgm\n"), HasSubstr("assembly source"));
  EXPECT_THAT(message("BC\xc0\xde"), HasSubstr("bitcode"));
  EXPECT_THAT(message("\177ELF\2\1"), HasSubstr("the ELF header"));
}

TEST(Binary, DemanglingGivesUpOnANameThatExplodes) {
  EXPECT_EQ(demangle("_Z1kPDF16_"), "k(_Float16*)");
  std::string name = "_Z1f1AI1BS0_E";
  for (const char previous : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    name += format("S_IS{0}_S{0}_E", previous);
  EXPECT_EQ(demangle(name.substr(0, 23)), "f(A<B, B>, A<A<B, B>, A<B, B> >)");
  EXPECT_EQ(demangle(name), name);
}

TEST_F(Containers, LsPrintsATableAndJson) {
  bundle();
  ASSERT_EQ(wavesmith("ls bundle --mcpu gfx900:xnack+ --args"), 0);
  EXPECT_THAT(get_text("out"),
              AllOf(HasSubstr("bundle(0:gfx900:xnack+): gfx900:xnack+, code object v4, linked"),
                    HasSubstr("       8    11     7     0     512        0    64  void math::scale<float>(float*)\n"),
                    HasSubstr("+0    8 bytes  global_buffer  out\n"), Not(HasSubstr("gfx1030"))));
  ASSERT_EQ(wavesmith("ls --json - <bundle"), 0);
  EXPECT_EQ(status_of(format("python3 -c \"import json; last = json.load(open('out'))['objects'][2]; "
                             "assert (last['target'], last['kernels'][0]['name']) == ('gfx1030', '{}')\"",
                             mangled)),
            0);
}

TEST_F(Containers, NamesFromTheFileStayText) {
  File file = bundle("evil_name");
  const auto replace = [&](std::string_view from, std::string_view to) {
    for (std::size_t at = 0; (at = text_of(file).find(from)) != std::string_view::npos;)
      std::copy(to.begin(), to.end(), &file[at]);
  };
  replace("evil_name", "\x1b[2J\xff\"\n\xc2\x9b");
  replace("gfx900:xnack+", "gfx/../../../");
  put("bundle", file);
  ASSERT_EQ(wavesmith("ls bundle"), 0);
  EXPECT_THAT(get_text("out"), AllOf(HasSubstr("\\x1b[2J"), Not(HasSubstr("\x1b")), Not(HasSubstr("\x9b"))));
  ASSERT_EQ(wavesmith("ls bundle --json"), 0);
  EXPECT_EQ(status_of("python3 -m json.tool out >/dev/null"), 0);
  ASSERT_EQ(wavesmith("extract bundle -o new/folder"), 0);
  EXPECT_EQ(get_text("out"),
            "new/folder/bundle-0-gfx__________.hsaco\nnew/folder/bundle-1-gfx900_xnack-.hsaco\nnew/folder/"
            "bundle-2-gfx1030.hsaco\n");
}

TEST_F(Containers, CommandsGoOnPastDamageAndThenFail) {
  File file = bundle();
  file.pop_back();
  put("cut", file);
  EXPECT_EQ(wavesmith("ls cut"), 1);
  EXPECT_THAT(get_text("out"), HasSubstr("gfx900:xnack-"));
  EXPECT_THAT(get_text("err"), HasSubstr("cut(0:gfx1030): its "));
  EXPECT_EQ(wavesmith("extract cut -o objects"), 1);
  EXPECT_TRUE(get("objects/cut-1-gfx900_xnack-.hsaco") == get("off.hsaco"));
  EXPECT_EQ(wavesmith("extract cut"), 2);
}

}  // namespace
}  // namespace wavesmith::core
