"""Assembles code in memory, looks at its instructions, and changes one."""

import wavesmith
from wavesmith import Instruction, sgpr, vgpr

SOURCE = """
  global_load_dword v1, v0, s[0:1] offset:OFFSET
  s_waitcnt vmcnt(0)
  v_mul_f32 v1, 2.0, v1
"""

code = wavesmith.assemble(SOURCE, mcpu="gfx942", output="raw", symbols={"OFFSET": 16})
load, wait, multiply = wavesmith.decode(code, "gfx942")
print(load.mnemonic, load.modifiers, "reads", *load.reads, "and counts in", *load.counters)

multiply.set_operand(1, 3.5)
store = Instruction.build("global_store_dword", vgpr(0), vgpr(1), sgpr(0, 2), mcpu="gfx942", offset=16, nt=True)
patched = b"".join(each.bytes for each in (load, wait, multiply, store))
for each in wavesmith.decode(patched, "gfx942"):
    print(f"{each.address:4}  {each}")

try:
    wavesmith.assemble("v_add_f32 v0, s0, s1", mcpu="gfx942")
except wavesmith.AssemblyError as error:
    print(f"line {error.diagnostics[0].line}: {error.diagnostics[0].message}")
