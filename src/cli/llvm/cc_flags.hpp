// Clang's flags, and what they mean for the assembler and the linker.
#pragma once

#include <string>
#include <vector>

#include "api/cpp/assemble.hpp"
#include "cli/frame/options.hpp"

namespace wavesmith::cli::cc {

inline constexpr Option option_list[] = {
    {"-o", "FILE", "Where to write"},
    {"-c", "", "Write relocatable objects, and do not link"},
    {"-x", "assembler|assembler-with-cpp|none", "The language of the inputs that follow; a .S file is with cpp"},
    {"-target --target", "TRIPLE", "By default amdgcn-amd-amdhsa"},
    {"-mcpu= -march=", "ID", "The processor or target ID"},
    {"--offload-arch=", "ID", "The same, if -mcpu is not given"},
    {"-mcode-object-version=", "4|5|6", "Unless the source names one"},
    llvm_version_option,
    {"-mwavefrontsize64", "", "Waves have 64 lanes"},
    {"-mno-wavefrontsize64", "", "Waves have the processor's usual size"},
    {"-mcumode", "", "A workgroup stays in one compute unit"},
    {"-mno-cumode", "", "A workgroup may span a workgroup processor"},
    {"-mtgsplit", "", "A workgroup may be split between compute units"},
    {"-mno-tgsplit", "", "It may not"},
    {"-mxnack", "", "The same as :xnack+ in the target ID"},
    {"-mno-xnack", "", "The same as :xnack-"},
    {"-msram-ecc", "", "The same as :sramecc+"},
    {"-mno-sram-ecc", "", "The same as :sramecc-"},
    {"-Xclangas", "WORD", "-target-feature, and in the next one an attribute such as +real-true16"},
    {"-Xclang", "WORD", "The same for the compiler; as in clang, it does not reach the assembler"},
    {"-mllvm", "OPTION", "--amdhsa-code-object-version=N, or one of hipcc's two for inlining"},
    {"-I", "DIR", "Look for included files here too"},
    {"-Wa,", "LIST",
     "For the assembler: -defsym, -I, --fatal-warnings, --no-warn, --noexecstack, --old-altmacro, --llvm-version"},
    {"-Xassembler", "WORD", "One word of that list"},
    {"-Wl,", "LIST", "For the linker; see 'wavesmith ld --help'"},
    {"-Xlinker", "WORD", "One word of that list"},
    {"-l", "NAME", "Link libNAME.a"},
    {"-L", "DIR", "Look for libraries here"},
    {"-s", "", "Strip the symbol table"},
    {"-g -g1 -g2 -g3 -ggdb -ggdb1 -ggdb2 -ggdb3 -gdwarf -gline-tables-only", "",
     "Describe the source's lines in DWARF"},
    {"-gdwarf-*", "2|3|4|5", "The same in this version of DWARF; by default 5"},
    {"-g0 -ggdb0", "", "Do not"},
    {"-fdebug-compilation-dir= -ffile-compilation-dir=", "DIR", "The folder that DWARF names"},
    {"-fdebug-prefix-map= -ffile-prefix-map=", "OLD=NEW", "Replace the start of paths in DWARF"},
    {"-MD -MMD", "", "Write a depfile beside the output"},
    {"-MF", "FILE", "Write it here"},
    {"-MT", "TARGET", "The target of its rule"},
    {"-MQ", "TARGET", "The same, quoted for Make"},
    {"-MP", "", "Add an empty rule for each included file"},
    {"-w", "", "Show no warnings"},
    {"-Qunused-arguments -Wno-unused-command-line-argument", "", "Show none about -Xclang"},
    {"-v", "", "Show the version on standard error, and go on if there are inputs"},
    {"-dumpversion", "", "Show the version of LLVM that is followed"},
    {"-dumpmachine -print-target-triple", "", "Show the triple"},
    {"-D", "NAME[=VALUE]", "No preprocessor is run, so a .S file that uses NAME is refused; see -Wa,-defsym"},
    {"-U", "NAME", "Changes nothing, since a .S file that uses any macro is refused"},
    {"-Wp,", "LIST", "Of -D and -U"},
    {"-include -imacros", "FILE", "Refused for a .S file; as in clang, it changes nothing for others"},
    {"-fuse-ld=", "lld", "The only one"},
    {"-fPIC -fpic -fPIE -fpie -fno-pic -fno-pie -shared -nogpulib -nogpuinc -nostdlib -nostdinc -nostdinc++ -pthread "
     "--no-offloadlib -pipe -integrated-as -fintegrated-as -pedantic -pedantic-errors -fcolor-diagnostics "
     "-fno-color-diagnostics -fansi-escape-codes -fexceptions -fno-exceptions -frtti -fno-rtti -ffunction-sections "
     "-fdata-sections -fomit-frame-pointer -fno-omit-frame-pointer -fstrict-aliasing -fno-strict-aliasing -ffast-math "
     "-fno-fast-math -fno-math-errno -fcommon -fno-common -ffreestanding -fwrapv -fno-plt -fno-semantic-interposition "
     "-fasynchronous-unwind-tables -fstack-clash-protection -fgpu-rdc -fno-gpu-rdc -fgpu-flush-denormals-to-zero "
     "-munsafe-fp-atomics -frtlib-add-rpath -gcolumn-info --offload-compress",
     "", "As in clang, these change nothing for assembly"},
    {"-O* -W* -std= -stdlib= -fvisibility* -fdiagnostics-* -fmessage-length= -ferror-limit= -ffp-contract= "
     "-fno-builtin* -fstack-protector* -fno-stack-protector* -fmacro-prefix-map= -ftemplate-depth= --rocm-path= "
     "--hip-path= --rocm-device-lib-path= --hip-device-lib-path= --gcc-toolchain= --gcc-install-dir=",
     "VALUE", "Nor do these"},
    {"-isystem -iquote -idirafter -isysroot --sysroot -isystem* -iquote* -idirafter*", "DIR", "Nor these"},
};

struct Settings {
  AssembleOptions options;
  LlvmOptions llvm;
};

/// Without the linker's. Throws for a flag or a target that is not supported.
Settings settings_from(const Arguments& arguments);

/// The linker's command line, in which an empty word stands for each operand.
std::vector<std::string> linker_words(const Arguments& arguments);

/// The names that -D defines.
std::vector<std::string> macro_names(const Arguments& arguments);

}  // namespace wavesmith::cli::cc
