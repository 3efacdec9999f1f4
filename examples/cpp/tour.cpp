// Assembles a kernel in memory, looks at its instructions, and changes one.
#include <iostream>
#include <wavesmith/wavesmith.hpp>

namespace ws = wavesmith;

constexpr std::string_view source = R"(
.include "descriptor.inc"
.globl scale
.type scale,@function
.p2align 8
scale:
  s_load_dwordx2 s[0:1], s[0:1], 0
  v_lshlrev_b32 v0, 2, v0
  s_waitcnt lgkmcnt(0)
  global_load_dword v1, v0, s[0:1]
  s_waitcnt vmcnt(0)
  v_mul_u32_u24 v1, FACTOR, v1
  global_store_dword v0, v1, s[0:1]
  s_endpgm
.size scale, . - scale
descriptor scale
)";

constexpr std::string_view descriptor = R"(
.macro descriptor name
.rodata
.p2align 6
.amdhsa_kernel \name
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
  .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
  .amdhsa_accum_offset 4
.end_amdhsa_kernel
.endm
)";

int main() {
  const ws::Target target("gfx942");
  std::cout << target.id() << ": " << target.vgpr_count() << " VGPRs, "
            << (target.has_mnemonic("v_mfma_f32_16x16x16_f16") ? "with" : "without") << " MFMA\n";

  const ws::Assembly assembly = ws::assemble(
      source, {.target = target.options(), .symbols = {{"FACTOR", 3}}, .read_include = [](std::string_view name) {
                 return name == "descriptor.inc" ? std::optional<std::string>(descriptor) : std::nullopt;
               }});
  for (const ws::Diagnostic& diagnostic : assembly.diagnostics) std::cerr << ws::render(diagnostic);
  if (!assembly.ok) return 1;

  // assembly.bytes is what hipModuleLoadData takes.
  const ws::CodeObject object = ws::Binary::view(assembly.bytes).select();
  for (ws::Instruction& instruction : ws::decode_all(object.code("scale"), target)) {
    if (instruction.has(ws::Trait::load)) {
      std::cout << instruction.mnemonic() << " writes " << instruction.writes()[0].name() << " and counts in "
                << instruction.counters()[0] << '\n';
    }
    if (instruction.mnemonic() == "v_mul_u32_u24") {
      instruction.set_operand(1, 1000);
      std::cout << instruction.text() << " takes " << instruction.size() << " bytes\n";
    }
  }

  const auto sum = ws::Instruction::build(target, "v_add_f32", {ws::vgpr(0), 0.5, ws::sgpr(2)}, {{"clamp", 1}});
  std::cout << sum.text() << " reads";
  for (const ws::Register& each : sum.reads()) std::cout << ' ' << each.name();
  std::cout << '\n';
}
