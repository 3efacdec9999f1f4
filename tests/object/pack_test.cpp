// `pack`, judged by LLVM's tools, the linker and the loader.
#include "wavesmith/pack.hpp"

#include <random>

#include "base/format.hpp"
#include "object/containers.hpp"
#include "wavesmith/wavesmith.h"

namespace wavesmith::core {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::vector<File> contents_of(const File& file) {
  const Binary binary = Binary::view(file);
  std::vector<File> objects;
  for (const std::size_t index : binary.find()) objects.push_back(binary.extract(index));
  return objects;
}

File packed_into(const File& container, const std::vector<File>& files, bool compress = false) {
  std::vector<CodeObject> objects;
  objects.reserve(files.size());
  for (const File& file : files) objects.push_back(Binary::view(file, "new").select());
  return pack(objects, {compress, Binary::view(container, "old")});
}

class Pack : public Containers {
 protected:
  // Takes the place of object `index`, which leaves the others as they were.
  static File expect_replaced(const File& container, std::size_t index, const File& object) {
    std::vector<File> expected = contents_of(container);
    expected[index] = object;
    File result = packed_into(container, {object});
    EXPECT_TRUE(contents_of(result) == expected);
    return result;
  }

  // Two bundles with the kernels `one` and `two`, as clang lays them out, and a function that prints what the
  // wrappers point to.
  void hip_sources() {
    put("one", bundle("one", "-bundle-align=4096"));
    put("two", bundle("two", "-bundle-align=4096"));
    put("fat.s", bytes_of(R"(.section .hip_fatbin,"a"
      .p2align 12
      .Lone: .incbin "one"
      .byte 0
      .p2align 12
      .globl fatbin
      fatbin: .incbin "two"
      .size fatbin, . - fatbin
      .section .hipFatBinSegment,"aw"
      .p2align 3
      .globl wrappers
      .hidden wrappers
      wrappers: .quad 0x148495046, .Lone, 0, 0x148495046, fatbin, 0
      .section .note.GNU-stack
    )"));
    put("show.c", bytes_of(R"(#include <stdio.h>
      #include <string.h>
      extern const char* wrappers[];
      static char zeros[100000];
      int show(void) {
        for (int i = 1; i < 6; i += 3) {
          unsigned long count, entry[3];
          const char* at = wrappers[i] + 32;
          for (memcpy(&count, wrappers[i] + 24, 8); count--; at += 24 + entry[2]) {
            memcpy(entry, at, 24);
            fwrite(wrappers[i] + entry[0], 1, entry[1], stdout);
          }
        }
        return zeros[99999]++;
      }
    )"));
    put("main.c", bytes_of("int show(void);\nint main(void) { return show(); }\n"));
    run("clang-22 -g -fPIC -c fat.s show.c main.c");
  }

  void expect_shown(std::string_view command, const File& container) {
    File all;
    for (const File& object : contents_of(container)) append(all, object);
    EXPECT_EQ(status_of(format("{} >shown", command)), 0);
    EXPECT_TRUE(get("shown") == all) << command;
  }
};

TEST_F(Pack, MakesTheBundlesThatClangMakes) {
  for (const std::string flag : {"", "--compress"}) {
    const File expected = bundle("k", "-bundle-align=4096 " + flag);
    ASSERT_EQ(wavesmith("pack on.hsaco off.hsaco rdna.hsaco -o ours " + flag), 0);
    EXPECT_TRUE(get("ours") == expected) << flag;
  }
  code_object(kernel_source("k"));
  EXPECT_EQ(wavesmith("pack on.hsaco a.hsaco -o ours"), 1);
  EXPECT_THAT(get_text("err"), HasSubstr("on.hsaco is for gfx900:xnack+ and a.hsaco for gfx900"));
  EXPECT_EQ(wavesmith("pack on.hsaco -o on.hsaco"), 2);
  EXPECT_EQ(status_of("wavesmith pack on.hsaco --into bundle -o - >>bundle 2>err"), 2);
}

TEST_F(Pack, TheCInterfacePacksToo) {
  const File old = bundle("k"), fresh = grown("k", "gfx1030", 100, "new.co");
  run("echo text >notes && printf '\\1' >odd && llvm-ar-22 rcT thin.a notes odd new.co");
  wavesmith_binary* thin = wavesmith_binary_open(path("thin.a").c_str(), nullptr, 0, nullptr);
  wavesmith_binary* into = wavesmith_binary_from_bytes(old.data(), old.size(), nullptr, 0, nullptr);
  ASSERT_EQ(std::tie(thin->file_count, thin->skipped_count), std::tuple(3U, 1U));
  EXPECT_THAT(thin->files[2], testing::EndsWith("/new.co"));
  EXPECT_THAT(thin->skipped[0], HasSubstr("(odd)"));
  wavesmith_object* object = wavesmith_binary_object(thin, 0, nullptr);
  wavesmith_packed* packed = wavesmith_pack(&object, 1, into, false, nullptr);
  EXPECT_TRUE(File(packed->bytes, packed->bytes + packed->size) == packed_into(old, {fresh}));
  wavesmith_error* error = nullptr;
  EXPECT_EQ(wavesmith_pack(&object, 0, nullptr, true, &error), nullptr);
  EXPECT_THAT(wavesmith_error_message(error), HasSubstr("no objects"));
  wavesmith_error_free(error);
  wavesmith_packed_free(packed);
  wavesmith_object_free(object);
  wavesmith_binary_free(into);
  wavesmith_binary_free(thin);
}

TEST_F(Pack, BundlesKeepTheirKind) {
  const File plain = bundle("k", "-bundle-align=4096");
  const File larger = grown("k", "gfx900 -mattr=-xnack", 5000, "new.hsaco");
  const File result = expect_replaced(plain, 1, larger);
  run("wavesmith pack on.hsaco new.hsaco rdna.hsaco -o anew");
  EXPECT_TRUE(result == get("anew"));
  EXPECT_TRUE(packed_into(plain, {get("off.hsaco")}) == plain);
  expect_replaced(result, 1, get("off.hsaco"));
  for (const int version : {1, 2, 3}) {
    for (const int method : {0, 1}) {
      const File old = compressed(plain, version, method), fresh = expect_replaced(old, 1, larger);
      EXPECT_TRUE(std::equal(old.begin(), old.begin() + 8, fresh.begin()));
    }
  }
  const File squeezed = packed_into(plain, {larger}, true);
  EXPECT_TRUE(text_of(squeezed).starts_with("CCOB") && contents_of(squeezed) == contents_of(result));
}

TEST_F(Pack, KpacksAndOffloadBinariesTakeAnySize) {
  const File a = grown("a", "gfx900", 100, "a.co"), b = grown("b", "gfx900", 100, "b.co");
  run("llvm-offload-binary-22 -o one --image=file=a.co,triple=amdgcn-amd-amdhsa,arch=gfx900 "
      "--image=file=b.co,triple=amdgcn-amd-amdhsa,arch=gfx900");
  const std::vector<KpackInput> inputs = {{"x#0", "gfx900", a}, {"y#0", "gfx900", b}};
  for (const unsigned extra : {0, 40000}) {
    const File fresh = grown("a", "gfx900", extra, "new.co");
    for (const File& old : {kpack(inputs, false), kpack(inputs, true), offload_binary({{"gfx900", a}, {"gfx900", b}})})
      expect_replaced(old, 0, fresh);
    put("patched", expect_replaced(get("one"), 0, fresh));
    EXPECT_EQ(status_of("clang-22 -x c -c /dev/null -o host.o -Xclang -fembed-offload-object=patched && "
                        "test $(llvm-objdump-22 --offloading host.o | grep -c gfx900) = 2"),
              0);
  }
}

TEST_F(Pack, NoMatchAndSeveralListTheCandidates) {
  const File same = bundle("k");
  const File twice = host_object(same, same);
  const auto message = [&](const File& container, const std::vector<File>& objects) {
    return error_of([&] { packed_into(container, objects); });
  };
  const File rdna = get("rdna.hsaco");
  EXPECT_THAT(message(twice, {rdna}), HasSubstr("2 objects of old have its target and its kernels:\n"
                                                "  old(0:gfx1030)\n  old(1:gfx1030)"));
  EXPECT_THAT(message(same, {rdna, rdna}), HasSubstr("would both replace old(0:gfx1030)"));
  EXPECT_THAT(message(same, {grown("j", "gfx1030", 0, "j")}), HasSubstr("old(0:gfx1030) has the kernel 'k'"));
  EXPECT_THAT(message(same, {grown("k", "gfx900", 0, "k")}),
              AllOf(HasSubstr("is for gfx900:xnack+"), HasSubstr("is for gfx900:xnack-")));
  EXPECT_THAT(message(same, {grown("k", "gfx1100", 0, "k")}), HasSubstr("it has code for:\n  gfx1030"));
  const File more = code_object(kernel_source("k", false) + kernel_source("j", false), "gfx1030");
  EXPECT_THAT(message(same, {get("a.o")}), HasSubstr("is linked, and the new one is not"));
  expect_replaced(same, 2, more);

  run("llvm-ar-22 rcT thin.a rdna.hsaco && echo old >kept");
  EXPECT_EQ(wavesmith("pack rdna.hsaco --into thin.a -o kept"), 1);
  EXPECT_THAT(get_text("err"), HasSubstr("rdna.hsaco' instead"));
  EXPECT_EQ(get_text("kept"), "old\n");
}

TEST_F(Pack, HostFilesStillRun) {
  hip_sources();
  const File first = grown("one", "gfx900 -mattr=+xnack", 20000, "first.co");
  const File second = grown("two", "gfx1030", 9000, "second.co");
  const File smaller = grown("one", "gfx900 -mattr=+xnack", 0, "smaller.co");
  for (const std::string linker : {"--ld-path=ld.bfd", "--ld-path=ld.lld-22 -Wl,-z,pack-relative-relocs"}) {
    for (const std::string kind : {"-shared", "main.o -pie", "main.o -no-pie"}) {
      const std::string command = core::format("clang-22 fat.o show.o -o host {} {}", linker, kind);
      SCOPED_TRACE(command);
      run(command);
      const std::string start = kind == "-shared" ? "./main" : "./host";
      if (kind == "-shared") run("clang-22 main.o ./host -o main");
      const std::size_t size = get("host").size();
      // The section moves, then grows where it is, and then has room.
      for (const auto& [index, object] : {std::pair(0, &first), {5, &second}, {0, &smaller}}) {
        const File result = expect_replaced(get("host"), index, *object);
        put("host", result);
        expect_shown(start, result);
      }
      if (kind == "-shared") {
        EXPECT_LT(get("host").size(), size + first.size() + second.size() + 12'000);
      }
      const File result = get("host");
      EXPECT_EQ(status_of("llvm-readelf-22 -a host 2>&1 >/dev/null | grep ."), 1);
      for (const std::string strip : {"llvm-strip-22", "strip"}) {
        put("host", result);
        expect_shown(format("{} host 2>err && {}", strip, start), result);
      }
    }
  }
}

TEST_F(Pack, ArchivesStillLink) {
  hip_sources();
  const File larger = grown("one", "gfx1030", 5001, "new.co");
  for (const std::string flags : {"--format=gnu", "--format=bsd"}) {
    run("rm -f lib.a && llvm-ar-22 rcs " + flags + " lib.a fat.o show.o");
    const File result = expect_replaced(get("lib.a"), 2, larger);
    put("lib.a", result);
    EXPECT_EQ(status_of("llvm-nm-22 --print-armap lib.a | grep -q '^show in show.o'"), 0);
    expect_shown("clang-22 --ld-path=ld.lld-22 main.o lib.a -o main && ./main", result);
  }
}

// As OpenMP's wrapper does, the program has the start and the end of each image.
TEST_F(Pack, PointersToImagesFollow) {
  grown("a", "gfx900", 300, "a.co");
  grown("b", "gfx1030", 0, "b.co");
  put("main.c", bytes_of(R"(#include <stdio.h>
    struct images { int count; struct { char *start, *end, *entries[2]; }* image; };
    void __tgt_register_lib(struct images* all) {
      for (int i = 0; i < all->count; ++i) fwrite(all->image[i].start, 1, all->image[i].end - all->image[i].start, stdout);
    }
    void __tgt_unregister_lib(void) {}
    int main(void) {}
  )"));
  run("llvm-offload-binary-22 -o a.bin --image=file=a.co,triple=amdgcn-amd-amdhsa,arch=gfx900,kind=openmp && "
      "llvm-offload-binary-22 -o b.bin --image=file=b.co,triple=amdgcn-amd-amdhsa,arch=gfx1030,kind=openmp && "
      "llvm-offload-wrapper-22 --kind=openmp --triple=$(clang-22 -dumpmachine) a.bin b.bin -o wrapper.bc && "
      "clang-22 -w -fPIC wrapper.bc main.c -o host");
  const File old = get("host");
  for (const unsigned extra : {0, 9000}) {
    const File result = expect_replaced(old, 0, grown("a", "gfx900", extra, "new.co"));
    put("host", result);
    expect_shown("./host", result);
  }
}

TEST_F(Pack, ABundleThatCodeRefersToDoesNotMove) {
  bundle("k");
  llvm_mc("lea bundle(%rip), %rax\n.section .hip_fatbin,\"a\"\nbundle: .incbin \"bundle\"\n.data\n.byte 1\n",
          "-triple=x86_64-linux-gnu", "host.o");
  const File host = lld("host.o", "host.so");
  expect_replaced(host, 1, grown("k", "gfx900 -mattr=-xnack", 0, "new.co"));
  EXPECT_THAT(error_of([&] { packed_into(host, {grown("k", "gfx1030", 9000, "new.co")}); }),
              HasSubstr("no pointer to it can be found"));
}

TEST_F(Pack, AWindowsLibraryGetsRoomAtItsEnd) {
  const File one = bundle("one");
  windows_library(one, bundle("two"), "w.dll");
  put("new.dll", expect_replaced(get("w.dll"), 2, grown("one", "gfx1030", 9000, "new.co")));
  put("check.py", bytes_of(R"py(import re, struct, subprocess
text = subprocess.check_output("llvm-readobj-22 -h -S new.dll", shell=True, text=True)
numbers = lambda key: [int(n, 0) for n in re.findall(key + r": (\w+)", text)]
names, file, image = re.findall(r"Name: (\S+)", text), open("new.dll", "rb").read(), bytearray(0x1000)
for address, size, offset, stored in zip(*map(numbers, ["VirtualAddress", "VirtualSize", "PointerToRawData", "RawDataSize"])):
    assert address == len(image)
    image += file[offset:][:min(size, stored)].ljust(-size % 0x1000 + size, b"\0")
assert len(image) == numbers("SizeOfImage")[0]
for pointer in struct.unpack_from("<6Q", image, numbers("VirtualAddress")[names.index(".hipFatB")])[1::3]:
    assert image[pointer - numbers("ImageBase")[0]:].startswith(b"__CLANG_OFFLOAD_BUNDLE__")
)py"));
  EXPECT_EQ(status_of("python3 check.py"), 0);
}

TEST_F(Pack, RandomDamageGivesOnlyErrors) {
  hip_sources();
  windows_library(get("one"), {}, "w.dll");
  run("ld.lld-22 -shared fat.o -o host.so && llvm-ar-22 rcs lib.a fat.o");
  const File old = grown("one", "gfx1030", 0, "old.co"), fresh = grown("one", "gfx1030", 2000, "new.co");
  std::mt19937 random(1);
  for (const File& good : {get("host.so"), get("lib.a"), get("w.dll"), kpack({{"x#0", "gfx1030", old}}, false),
                           offload_binary({{"gfx1030", old}})}) {
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
      File file = good;
      for (int i = 0; i < 3; ++i) {  // the tables lie at either end
        const std::size_t distance = random() % 1400;
        file[i == 0 ? distance : file.size() - 1 - distance] = std::uint8_t(random());
      }
      const auto discard = [](Bytes) {};
      refused += int(error_of([&] { pack({Binary::view(fresh).select()}, {.into = Binary::view(file)}, discard); }) !=
                     "no error");
    }
    EXPECT_THAT(refused, AllOf(testing::Gt(0), testing::Lt(300)));
  }
}

}  // namespace
}  // namespace wavesmith::core
