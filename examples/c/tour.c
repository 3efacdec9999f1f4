/* Assembles code in memory, looks at its instructions, and changes one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wavesmith/wavesmith.h>

static const char source[] =
    "loop:\n"
    "  v_mul_u32_u24 v1, FACTOR, v1\n"
    "  s_sub_u32 s0, s0, 1\n"
    "  s_cbranch_scc0 loop\n";

static void fail(const wavesmith_error* error) {
  fputs(wavesmith_error_message(error), stderr);
  exit(1);
}

static void show(const wavesmith_instruction* instruction) {
  char text[WAVESMITH_TEXT_SIZE];
  wavesmith_register writes[8];
  const size_t count = wavesmith_instruction_writes(instruction, writes, 8);
  wavesmith_instruction_text(instruction, text, sizeof text);
  fputs(text, stdout);
  for (size_t i = 0; i < count && i < 8; ++i) {
    wavesmith_register_name(writes[i], text, sizeof text);
    printf("; writes %s", text);
  }
  if (instruction->has_branch_target) printf("; goes to %u", (unsigned)instruction->branch_target);
  putchar('\n');
}

int main(void) {
  wavesmith_error* error = NULL;
  wavesmith_target target;
  if (!wavesmith_target_parse(&target, "gfx942", &error)) fail(error);

  const wavesmith_named_value factor = {"FACTOR", 3};
  const wavesmith_assemble_options options = {
      .size = sizeof options, .target = &target, .output = WAVESMITH_OUTPUT_RAW, .symbols = &factor, .symbol_count = 1};
  wavesmith_assembly* assembly = wavesmith_assemble(source, strlen(source), &options, &error);
  if (assembly == NULL) fail(error);
  for (size_t i = 0; i < assembly->diagnostic_count; ++i) fputs(assembly->diagnostics[i]->rendered, stderr);
  if (!assembly->ok) return 1;

  wavesmith_instruction instruction;
  for (size_t at = 0; at < assembly->size; at += instruction.size) {
    wavesmith_decode(&instruction, assembly->bytes + at, assembly->size - at, &target, at);
    if (strcmp(instruction.mnemonic, "v_mul_u32_u24") == 0) {
      const wavesmith_operand five = wavesmith_integer(5);
      if (!wavesmith_instruction_set_operand(&instruction, 1, &five, &error)) fail(error);
    }
    show(&instruction);
  }
  wavesmith_assembly_free(assembly);

  const wavesmith_operand operands[] = {wavesmith_vgpr(0, 1), wavesmith_real(0.5), wavesmith_sgpr(2, 1)};
  if (!wavesmith_instruction_build(&instruction, &target, "v_add_f32", operands, 3, NULL, 0, &error)) fail(error);
  show(&instruction);
  return 0;
}
