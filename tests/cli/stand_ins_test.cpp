// The stand-ins and the launcher beside the LLVM tools that they replace, on the command lines that builds use.
#include <gmock/gmock.h>

#include <string>

#include "base/format.hpp"
#include "support/scratch.hpp"

namespace wavesmith::test {
namespace {

using core::format;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class StandIns : public testing::Test, protected Scratch {
 protected:
  void must(const std::string& command) const {
    const Outcome outcome = run(command);
    ASSERT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
  }

  void assemble(const std::string& name, std::string_view source,
                std::string_view flags = "-triple=amdgcn-amd-amdhsa -mcpu=gfx90a") const {
    write(name + ".s", source);
    must(format("llvm-mc-22 {0} -filetype=obj {1}.s -o {1}.o", flags, name));
  }

  // k.o and k.co: compiler output with DWARF, data and metadata.
  void compile(std::string_view flags = "") const {
    write("k.cl",
          "global int total;\nkernel void first(global int* p, int n) {\n\tfor (int i = 0; i < n; ++i)\n"
          "    p[i] = total; // \"all\"\r\n}\nkernel void second(global int* p) { *p = 2; }\n");
    must(
        format("clang-22 -cl-std=CL2.0 -O1 -g -nogpulib -target amdgcn-amd-amdhsa -mcpu=gfx942:xnack- -c k.cl {} && "
               "ld.lld-22 -shared --build-id k.o -o k.co",
               flags));
  }

  void expect_same_text(std::string_view tool, std::string_view arguments) const {
    const Outcome theirs = run(format("llvm-{}-22 {}", tool, arguments));
    const Outcome ours = run(format("wavesmith {} {}", tool, arguments));
    ASSERT_EQ(theirs.status, 0) << arguments << '\n' << theirs.err;
    EXPECT_EQ(ours.status, 0) << arguments << '\n' << ours.err;
    EXPECT_EQ(ours.out, theirs.out) << arguments;
  }

  // Both write `out`, whose code, data and symbols are then compared.
  void expect_same_object(std::string_view real, std::string_view stand_in, std::string_view arguments) const {
    const auto contents = [&](std::string_view tool) {
      must(format("rm -f out && {} {} -o out", tool, arguments));
      return run("llvm-objdump-22 -s -j .text -j .rodata -j .data -j .note -j .note.gnu.build-id out; "
                 "llvm-readelf-22 -h out | grep 'ABI\\|Flags\\|Type'; llvm-nm-22 out")
          .out;
    };
    const std::string theirs = contents(real);
    EXPECT_EQ(contents(format("wavesmith {}", stand_in)), theirs) << arguments;
  }

  void expect_refusal(const std::string& command, const std::string& cause) const {
    const Outcome outcome = run(format("rm -f out; wavesmith {}", command));
    EXPECT_NE(outcome.status, 0) << command;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << command;
    EXPECT_EQ(run("test -e out").status, 1) << command;
  }

  // main.o needs y and x, x.o needs z, and nothing needs w more than weakly.
  void make_archive() const {
    assemble("main", ".globl main\nmain: s_nop 0\n.data\n.weak w\n.quad y, x, w\n");
    assemble("x", ".globl x\nx: s_nop 1\n.data\n.quad z\n");
    assemble("y", ".globl y\ny: s_nop 2\n");
    assemble("z_with_a_long_name", ".globl z\nz: s_nop 3\n");
    assemble("w", ".globl w\nw: s_nop 4\n");
    assemble("again", ".globl x\nx: s_nop 5\n");
    must("llvm-ar-22 rc libk.a z_with_a_long_name.o w.o x.o y.o && llvm-ar-22 rc libagain.a again.o");
  }
};

constexpr std::string_view gfx90a = "-target amdgcn-amd-amdhsa -mcpu=gfx90a";

TEST_F(StandIns, VersionsHaveLlvmsForm) {
  const auto version = [&](const std::string& name, const std::string& before = "") {
    return run(format("ln -sf \"$(command -v wavesmith)\" {0} && {1} ./{0} --version", name, before)).out;
  };
  EXPECT_THAT(version("amdclang++"), ContainsRegex("^Wavesmith clang version 22\\.[0-9]+\\.[0-9]+ .*\nTarget: amdgcn"));
  EXPECT_THAT(version("ld.lld-22"), ContainsRegex("^Wavesmith LLD 22\\..*compatible with GNU linkers"));
  EXPECT_THAT(version("clang-offload-bundler"), HasSubstr("Wavesmith clang-offload-bundler version 22."));
  for (const char* name : {"llvm-mc", "llvm-objdump", "llvm-readelf"})
    EXPECT_THAT(version(name), HasSubstr("Wavesmith LLVM version 22.")) << name;
  EXPECT_THAT(version("llvm-mc-24"), HasSubstr("version 24.0.0"));
  EXPECT_THAT(version("clang", "WAVESMITH_LLVM_VERSION=24"), HasSubstr("version 24.0.0"));
  expect_refusal("cc -target x86_64-linux -dumpmachine", "x86_64");
  for (const char* question :
       {"-dumpversion | cut -d. -f1", "-target amdgcn-amdhsa -dumpmachine", "-target amdgcn -dumpmachine"})
    EXPECT_EQ(run(format("wavesmith cc {}", question)).out, run(format("clang-22 {}", question)).out) << question;
  EXPECT_THAT(run("wavesmith cc -v").err, HasSubstr("clang version"));
}

TEST_F(StandIns, CcTakesWhatBuildsPass) {
  write("k.s", ".globl f\nf: v_add_f16 v1.h, v2.l, v3.h\n");
  const std::string true16 =
      "--target=amdgcn-amd-amdhsa -mcpu=gfx1201 -Xclangas -target-feature -Xclangas +real-true16 ";
  for (const char* more : {"'' -c -mcode-object-version=4 -x assembler k.s",
                           "-std=c++17 -Wall -Werror=foo -Wp,-DA=1 -isystem . -isystem. --rocm-path=. -fuse-ld=lld -O3 "
                           "-fvisibility=hidden -fcolor-diagnostics -include absent.h --offload-arch=gfx942 k.s",
                           "-mllvm -amdgpu-function-calls=false -mllvm --amdhsa-code-object-version=5 k.s",
                           "-Xlinker --build-id=0x0123 -Wl,-z,defs,-O1 k.s"})
    expect_same_object("clang-22", "cc", true16 + more);
  for (const char* flag : {"-fno-integrated-as", "-gz", "-Xclangas -foo", "-Xclang -foo", "-mllvm -foo", "-fuse-ld=bfd",
                           "-Wp,-foo", "-Wl,--gc-sections"})
    expect_refusal(format("cc {} k.s {} -o out", true16, flag),
                   std::string(flag).substr(std::string(flag).find(',') + 1));
  expect_refusal("cc -c k.hip -o out", "needs a compiler");
  expect_refusal("cc -x assembler-with-cpp -include a.h k.s -o out", "preprocessor");
}

TEST_F(StandIns, AsInClangXclangDoesNotReachTheAssembler) {
  write("k.s", "v_cmp_eq_u32 s0, v0, v1\n");
  const std::string flags =
      "-target amdgcn-amd-amdhsa -mcpu=gfx1100 -c k.s -Xclang -target-feature -Xclang +wavefrontsize64";
  expect_same_object("clang-22", "cc", flags);
  EXPECT_THAT(run("wavesmith cc " + flags).err, HasSubstr("-Xclangas"));
  EXPECT_EQ(run("wavesmith cc -Qunused-arguments " + flags).err, "");
}

TEST_F(StandIns, CcAnswersProbesForWave64OnGfx1250) {
  const std::string flags = " -x assembler -target amdgcn-amdhsa -mcpu=gfx1250 -mwavefrontsize64 probe";
  for (const char* line : {"v_add_co_u32 v0, vcc, v0, 1", "v_cmp_eq_u32 vcc, v0, v1", "v_cmp_eq_u32 s1, v0, v1",
                           "v_cndmask_b32 v0, v1, v2, s[2:3]"}) {
    write("probe", line);
    expect_same_object("clang-22", "cc", flags);
  }
  for (const char* line : {"v_mac_f32 v1, v2, v3", "s_mov_b32 s[0:1], 0"}) {
    write("probe", line);
    EXPECT_EQ(run("wavesmith cc" + flags).status, 1) << line;
  }
  write("probe",
        "k: s_endpgm\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 40\n.amdhsa_next_free_sgpr "
        "8\n.end_amdhsa_kernel\n");
  must(format("wavesmith cc -c {0} -o asked && wavesmith cc -c {0} -mno-wavefrontsize64 -o usual && cmp asked usual",
              flags));
  EXPECT_NE(run("wavesmith as --mcpu gfx1250 --wave 64 -c probe").status, 0);
}

TEST_F(StandIns, ArchivesGiveTheMembersThatLldTakes) {
  make_archive();
  for (const char* inputs :
       {"main.o libk.a", "libk.a main.o", "libagain.a main.o libk.a", "main.o -L. -lk -l:libagain.a",
        "main.o again.o libk.a", "--whole-archive libk.a --no-whole-archive libagain.a main.o"})
    expect_same_object("ld.lld-22", "ld", format("-shared {}", inputs));
  for (const char* inputs : {"main.s libk.a", "-L. -lk main.o", "-x assembler main.s -x none libk.a",
                             "-Wl,--whole-archive libk.a -Wl,--no-whole-archive main.s"})
    expect_same_object("clang-22", "cc", format("{} {}", gfx90a, inputs));
  must("cp libk.a kept.a");
  EXPECT_EQ(run("wavesmith ld -shared main.o -L. -lk -o libk.a").status, 2);
  EXPECT_EQ(run(format("wavesmith cc {} main.s -L. -lk -o libk.a", gfx90a)).status, 2);
  must("cmp libk.a kept.a");
}

TEST_F(StandIns, LdTakesHipsLineAndRefusesWhatWouldChangeTheImage) {
  compile();
  expect_same_object("ld.lld-22", "ld",
                     "-flavor gnu -m elf64_amdgpu --no-undefined -shared -plugin-opt=-amdgpu-internalize-symbols "
                     "--lto-partitions=8 -plugin-opt=mcpu=gfx942 -plugin-opt=O3 --lto-CGO3 -save-temps --whole-archive "
                     "k.o --no-whole-archive");
  assemble("open", ".data\n.quad elsewhere\n.section .rodata.str,\"aMS\",@progbits,1\n.asciz \"ab\", \"b\"\n");
  expect_same_object("ld.lld-22", "ld", "--no-undefined -z undefs -shared open.o");
  must("llvm-as-22 /dev/null -o code.bc && llvm-ar-22 rcS bitcode.a code.bc && llvm-ar-22 rcT thin.a k.o");
  const std::pair<const char*, const char*> refusals[] = {{"-shared --no-undefined open.o", "elsewhere"},
                                                          {"-shared -O2 open.o", "-O"},
                                                          {"k.o", "-shared"},
                                                          {"-r k.o", "'-r'"},
                                                          {"-shared -h name k.o", "'-h'"},
                                                          {"-shared -m elf_x86_64 k.o", "elf_x86_64"},
                                                          {"-shared --plugin-opt=emit-asm k.o", "emit-asm"},
                                                          {"-shared k.o bitcode.a", "bitcode.a(code.bc)"},
                                                          {"-shared k.o thin.a", "thin"},
                                                          {"-shared k.cl", "no ELF"},
                                                          {"-shared k.o -lm", "libm.a"}};
  for (const auto& [arguments, cause] : refusals) expect_refusal(format("ld {} -o out", arguments), cause);
}

class Bundler : public StandIns {
 protected:
  void SetUp() override {
    write("a", "one");
    write("b", std::string(5000, 'b'));
  }

  // Returns whether LLVM could do it.
  bool expect_same(const std::string& arguments, const std::string& before = "") const {
    const bool done =
        run(format("{} clang-offload-bundler-22 -type=o {} -output=theirs", before, arguments)).status == 0;
    const Outcome ours = run(format("rm -f ours; {} wavesmith bundler -type=o {} -output=ours", before, arguments));
    EXPECT_EQ(ours.status == 0, done) << arguments << '\n' << ours.err;
    EXPECT_EQ(run(done ? "cmp theirs ours" : "test ! -e ours").status, 0) << arguments;
    return done;
  }

  const std::string host = "host-x86_64-unknown-linux-gnu", gpu = "hipv4-amdgcn-amd-amdhsa--";
};

TEST_F(Bundler, WritesLlvmsBytesAndRefusesWhatItRefuses) {
  const std::string three = format(
      "-targets={},hip-amdgcn-amd-amdhsa-unknown-gfx90a:xnack+,{}gfx9-4-generic "
      "-input=/dev/null -input=a -input=b ",
      host, gpu);
  for (const char* flags : {"", "-bundle-align=4096", "--compress", "-compress -compression-level=9"})
    EXPECT_TRUE(expect_same(three + flags));
  EXPECT_TRUE(expect_same(three, "OFFLOAD_BUNDLER_COMPRESS=1 COMPRESSED_BUNDLE_FORMAT_VERSION=2"));
  const auto pair = [&](const std::string& first, const std::string& second) {
    return expect_same(format("-targets={},{} -inputs=a,b", first, second));
  };
  EXPECT_TRUE(pair(gpu + "gfx90a:xnack+", gpu + "gfx90a:xnack-"));
  EXPECT_TRUE(pair("host-x86_64-unknown-linux-", "openmp-amdgcn-amd-amdhsa--gfx90a"));
  EXPECT_FALSE(pair(gpu + "gfx90a:xnack+", gpu + "gfx90a"));
  EXPECT_FALSE(pair(gpu + "gfx90a", gpu + "gfx90a"));
  EXPECT_FALSE(pair(gpu + "gfx90a", "openmp-amdgcn-amd-amdhsa--gfx942"));
  EXPECT_FALSE(pair("host-x86_64-unknown-linux", gpu + "gfx90a"));
  EXPECT_FALSE(pair(host, "cuda-amdgcn-amd-amdhsa--gfx90a"));
  EXPECT_FALSE(expect_same(format("-targets={},{}gfx90a -input=a", host, gpu)));
}

TEST_F(Bundler, MatchesTargetsAsLlvmDoes) {
  must(
      format("clang-offload-bundler-22 -type=o -compress -targets={0},{1}gfx90a,{1}gfx942:xnack+ -input=/dev/null "
             "-input=a -input=b -output=all",
             host, gpu));
  const auto unbundles = [&](const std::string& target) {
    return expect_same("-unbundle -input=all -targets=" + target);
  };
  for (const std::string& target :
       {host, gpu + "gfx90a:xnack+", gpu + "gfx942:xnack+:sramecc-", gpu + "gfx1100 -allow-missing-bundles",
        std::string("hip-amdgcn-amd-amdhsa--gfx90a"),
        std::string("openmp-amdgcn-amd-amdhsa--gfx90a -hip-openmp-compatible")})
    EXPECT_TRUE(unbundles(target));
  for (const std::string& target :
       {gpu + "gfx942", gpu + "gfx942:xnack-", std::string("openmp-amdgcn-amd-amdhsa--gfx90a")})
    EXPECT_FALSE(unbundles(target));
  EXPECT_EQ(run("wavesmith bundler -type=o -list -input=all | sort").out,
            run("clang-offload-bundler-22 -type=o -list -input=all | sort").out);
  expect_refusal(format("bundler -type=o -unbundle -input=all -targets={0}gfx90a,{0}gfx908 -outputs=out,more", gpu),
                 "gfx908");
  expect_refusal(format("bundler -type=o -unbundle -input=all -targets={}gfx90a -output=all", gpu), "would replace");
}

TEST_F(StandIns, ReadelfPrintsLlvmsText) {
  compile();
  // Old and foreign notes, a map with unsorted keys, and symbols and sections of the rarer kinds.
  assemble("odd", R"(.section .note.odd,"a",@note
.macro note name, type, contents:vararg
.long 2f - 1f, 4f - 3f, \type
1: .asciz "\name"
2: .p2align 2
3: .byte \contents
4: .p2align 2
.endm
note AMD, 1, 2,0,0,0, 1,0,0,0
note AMD, 3, 2,0,2,0, 8,0,0,0, 0,0,0,0, 3,0,0,0, 'A',0,'B',0
note AMD, 10, 'a', 10, 'b', 0
note AMD, 12, 1,2,3
note AMDGPU, 32, 0x82, 0xa1,'z', 0xa3,'a',';','b', 0xa1,'a', 5
note AMDGPU, 32, 0xc1
note other, 77, 1,2
.section .a_very_long_name_indeed,"axGR",@progbits,group,comdat
.comm common, 8, 4
.weak weak
.internal _Z1fv
_Z1fv: .quad weak - 4, .text + 3
.size _Z1fv, 1234567
)");
  assemble("pal", ".quad x + 4\n", "-triple=amdgcn-amd-amdpal -mcpu=gfx90a");
  assemble("generic", "", "-triple=amdgcn-amd-amdhsa -mcpu=gfx9-4-generic -mattr=+xnack");
  must("llvm-objcopy-22 --strip-sections k.co bare.co && llvm-ar-22 rc both.a pal.o generic.o");
  for (const char* arguments : {"-e -r -s -n k.o k.co odd.o bare.co both.a", "--notes k.co", "-sWC odd.o", "-SW k.o",
                                "--dyn-syms k.co", "-l k.co"})
    expect_same_text("readelf", arguments);
  expect_refusal("readelf -h k.cl", "k.cl: this is no ELF file");
  expect_refusal("readelf --unwind k.co", "'--unwind'");
}

TEST_F(StandIns, ObjdumpShowsSourcesAndHeaders) {
  for (const char* flags : {"-gembed-source", "-gdwarf-4"}) {
    compile(flags);
    for (const char* arguments :
         {"-S k.o k.co", "-x k.o k.co", "-p k.co", "-dw --print-imm-hex --show-all-symbols k.co"})
      expect_same_text("objdump", arguments);
  }
  assemble("lines", "f:\ng: s_nop 1\n\ns_branch g\n", "-triple=amdgcn-amd-amdhsa -mcpu=gfx90a -g -dwarf-version=3");
  for (const char* flags : {"-Sl", "-d --show-all-symbols", "--disassemble-symbols=f,g"})
    expect_same_text("objdump", format("{} lines.o", flags));
  must("rm lines.s && mkfifo lines.s");
  EXPECT_THAT(run("wavesmith objdump -S lines.o").err, HasSubstr("failed to find source"));
  assemble("v2", ".amdgpu_hsa_kernel k\nk:\nlast: .byte 0xab\n.fill 255\ns_endpgm\n",
           "-triple=amdgcn-mesa-mesa3d -mcpu=gfx803");
  expect_same_text("objdump", "-d v2.o");
}

TEST_F(StandIns, OffloadingWritesWhatIsAskedForOrNothing) {
  assemble("k", "s_endpgm\n");
  must(
      "wavesmith bundler -type=o -inputs=/dev/null,k.o,k.o -output=a -targets=host-x86_64-unknown-linux-gnu,"
      "hipv4-amdgcn-amd-amdhsa--gfx90a,hipv4-amdgcn-amd-amdhsa--gfx1100");
  const auto written = [&] { return run("ls | grep '^a\\.'").out; };
  must("cp a b && ln -s a b.0.hipv4-amdgcn-amd-amdhsa--gfx90a");
  expect_refusal("objdump --offloading a b", "would replace");
  expect_refusal("objdump --offloading a missing", "missing");
  EXPECT_EQ(written(), "");
  must("wavesmith objdump --offloading --arch-name=gfx90a a");
  EXPECT_EQ(written(), "a.0.hipv4-amdgcn-amd-amdhsa--gfx90a\n");
  expect_refusal("objdump -d --arch-name=gfx90a k.o", "architecture");
}

// Each tool is a script that shows its arguments and its standard input, and exits with 7.
class Launcher : public StandIns {
 protected:
  void SetUp() override {
    write("tool", "#!/bin/sh\nprintf '[%s]' \"$@\"\ncat\nexit 7\n");
    must(
        "chmod +x tool && for name in amdclang++ llvm-mc ld.lld clang-offload-bundler llvm-readelf llvm-objdump "
        "objdump "
        "hipcc; do ln -s tool $name; done");
    assemble("k", "s_endpgm\n");
  }
};

TEST_F(Launcher, DoesTheJobsThatItSupports) {
  write("plain.S", "s_endpgm\n");
  for (const std::string& line :
       {format("./amdclang++ {} -c k.s '' -o out", gfx90a), format("./amdclang++ {} plain.S k.o -o out", gfx90a),
        format("./amdclang++ {} -x assembler-with-cpp - -o out <k.s", gfx90a),
        std::string("./llvm-mc -triple=amdgcn -mcpu=gfx900 <k.s >out"), std::string("./ld.lld -shared k.o -o out"),
        std::string("./llvm-readelf -h k.o >out"), std::string("./llvm-objdump -d k.o >out"),
        std::string("./clang-offload-bundler -type=bc -targets=hip-amdgcn-amd-amdhsa--gfx90a -input=k.o -output=out")})
    must(format("rm -f out && WAVESMITH_LAUNCHER_LOG=log wavesmith {} && test -s out", line));
  EXPECT_EQ(run("test -e log").status, 1);
}

TEST_F(Launcher, ReportsAFaultAndDoesNotHandItOn) {
  write("bad.s", "buffer_load_dword v1, v0, s[0:3], 0 offen offset:5000\n");
  assemble("open", ".data\n.quad elsewhere\n");
  for (const std::string& line : {format("./amdclang++ {} -c bad.s", gfx90a), format("./amdclang++ {} open.o", gfx90a),
                                  std::string("./ld.lld -shared --no-undefined open.o")})
    EXPECT_EQ(run("wavesmith " + line).status, 1) << line;
  EXPECT_EQ(run(format("wavesmith ./amdclang++ {} -c k.s -o k.s", gfx90a)).status, 2);
}

TEST_F(Launcher, HandsOnTheRestWithStandardInputIntact) {
  write("macros.S", "#define END s_endpgm\nEND\n");
  write("code.bc", "BC\xc0\xde");
  must("llvm-mc-22 -triple=x86_64-linux -filetype=obj /dev/null -o host.o");
  const std::string clang = format("./amdclang++ {} ", gfx90a);
  const std::string lines[] = {clang + "-x hip -",
                               clang + "-x assembler-with-cpp -",
                               clang + "macros.S",
                               clang + "k.s code.bc",
                               clang + "host.o",
                               clang + "k.c",
                               clang + "-gz k.s",
                               clang + "-mcpu=gfx9999 -x assembler -",
                               clang + "-mcode-object-version=3 k.s",
                               clang + "-Wl,--gc-sections k.o",
                               clang + "--version",
                               clang + "@/dev/stdin",
                               "./amdclang++ -c k.s",
                               "./llvm-mc -mcpu=gfx900",
                               "./llvm-mc -triple=x86_64",
                               "./ld.lld -r k.o",
                               "./ld.lld -shared host.o",
                               "./ld.lld -shared -",
                               "./llvm-readelf -h k.o host.o",
                               "./llvm-objdump -d k.o host.o",
                               "./objdump -d k.o",
                               "./hipcc k.s",
                               "./clang-offload-bundler -type=ll -list -input=k.o"};
  for (const std::string& line : lines) {
    const Outcome outcome = run("printf '#define A' | WAVESMITH_LAUNCHER_LOG=log wavesmith " + line);
    EXPECT_EQ(outcome.status, 7) << line;
    EXPECT_EQ(outcome.out + outcome.err, run("printf '#define A' | " + line).out) << line;
  }
  EXPECT_EQ(run("wc -l <log").out, format("{}\n", std::size(lines)));
  EXPECT_THAT(read("log"), HasSubstr("unsupported option '-gz'"));
  EXPECT_THAT(read("log"), HasSubstr("macros.S:1 needs the C preprocessor\t./amdclang++ -target"));
  EXPECT_EQ(run("ls a.out").out, "");
  EXPECT_EQ(run("PATH=.:$PATH wavesmith amdclang++ '' 'a b'").out, "[][a b]");
}

TEST_F(Launcher, TheEnvironmentChoosesTheDialect) {
  const std::string line = "wavesmith ./llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx942 k.s";
  EXPECT_THAT(run(line).out, Not(HasSubstr("-unknown-gfx942")));
  EXPECT_THAT(run("WAVESMITH_LLVM_VERSION=24 " + line).out, HasSubstr("-unknown-gfx942"));
  EXPECT_THAT(run("WAVESMITH_LLVM_VERSION=23 " + line).err, HasSubstr("WAVESMITH_LLVM_VERSION"));
}

TEST_F(Launcher, AFileThatIsNoProgramIsNotRun) {
  must("chmod +x k.o");
  expect_refusal("./k.o", "is no command");
}

}  // namespace
}  // namespace wavesmith::test
