// A code object for the loader, or bare code for the interpreter; then a byte of options and one for the processor.
#include <string>

#include "fuzz.hpp"
#include "wavesmith/run.hpp"

namespace wavesmith::fuzzing {
namespace {

// s[0:1] points to the arguments. The other registers start with values that reach the buffer, LDS and scratch.
std::vector<std::uint8_t> kernel_around(Input code, const Target& target) {
  std::string source = ".globl k\n.type k,@function\n.p2align 8\nk:\n";
  const auto add = [&](const std::string& line) {
    if (target.accepts(line)) source += line + '\n';
  };
  for (const char* line :
       {"s_load_dwordx2 s[4:5], s[0:1], 0", "s_mov_b32 s6, 4096", "s_mov_b32 s7, 0x27000", "s_mov_b32 m0, 64",
        "v_lshlrev_b32 v1, 2, v0", "s_waitcnt lgkmcnt(0)", "s_wait_kmcnt 0", "v_mov_b32 v2, s4", "v_mov_b32 v3, s5"})
    add(line);
  for (const std::uint8_t byte : code.first(code.size() / 4 * 4)) source += ".byte " + std::to_string(byte) + '\n';
  source +=
      "s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_kernarg_size 8\n.amdhsa_user_sgpr_kernarg_segment_ptr "
      "1\n"
      ".amdhsa_group_segment_fixed_size 1024\n.amdhsa_private_segment_fixed_size 64\n.amdhsa_next_free_vgpr "
      "256\n.amdhsa_next_free_sgpr 64\n";
  if (target.has("unified_vgprs")) source += ".amdhsa_accum_offset 128\n";
  source += ".end_amdhsa_kernel\n";
  return assemble(source, {.target = target.options(), .output = Output::object, .file_access = false}).bytes;
}

void launch(const CodeObject& object, const Kernel& kernel, unsigned choices) {
  std::vector<std::uint8_t> memory(4096, 1);
  const std::vector<std::byte> value(64, std::byte{choices % 2 == 0 ? std::uint8_t{0} : std::uint8_t{1}});
  std::vector<RunArgument> arguments;
  for (const KernelArgument& each : kernel.arguments) {
    if (each.kind.starts_with("hidden_")) continue;
    arguments.push_back(each.kind == "global_buffer"            ? RunArgument(memory)
                        : each.kind == "dynamic_shared_pointer" ? RunArgument::local(256)
                                                                : RunArgument::of_bytes(std::span(value).first(
                                                                      std::min<std::size_t>(each.size, value.size()))));
  }
  if (kernel.arguments.empty()) arguments.emplace_back(memory);
  const unsigned size = (choices & 4) != 0 && kernel.max_workgroup_size != 0 ? kernel.max_workgroup_size : 70;
  RunOptions options{.input = {.limits = limits},
                     .kernel = kernel.name,
                     .grid = {size + size / 2},
                     .workgroup = {size},
                     .unchecked = (choices & 8) != 0,
                     .threads = 1};
  options.input.limits.instructions = 2'000;
  for (const RunFinding& finding : run(object, arguments, options).findings)
    require_harmless(render(finding.diagnostic));
}

}  // namespace

void fuzz(Input input) {
  Target target = take_processor(input);
  const unsigned choices = take_choice(input);
  if ((choices & 2) != 0) attempt([&] { target = target.with({.wave_size = 64}); });
  const bool is_object = as_text(input).starts_with("\177ELF");
  const std::vector<std::uint8_t> built = is_object ? std::vector<std::uint8_t>() : kernel_around(input, target);
  require(is_object || !built.empty(), "the kernel around the code assembles");
  attempt([&] {
    const CodeObject object = Binary::view(is_object ? input : built, "<fuzz>", limits).object(0);
    const std::vector<Kernel> kernels = object.kernels(true);
    if (!kernels.empty()) launch(object, kernels[choices / 16 % kernels.size()], choices);
  });
}

}  // namespace wavesmith::fuzzing
