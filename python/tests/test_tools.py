"""What a tool needs beyond assembling: values, fields, symbols, analyses, linking and differences."""

import contextlib
import copy
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import wavesmith

SAXPY = Path(__file__).parents[2] / "examples/saxpy.s"


def code_object(source=SAXPY, mcpu="gfx942", **options):
    return wavesmith.Binary.from_bytes(wavesmith.assemble(source, mcpu, insert_waits=True, **options)).select()


def test_records_are_values():
    code = code_object()
    target = wavesmith.Target("gfx1100", wave_size=64, llvm_version=24)
    instruction = wavesmith.decode(wavesmith.assemble("v_mov_b32 v1, 2.5", target, "raw"), target, 0x40)[0]
    frozen = [
        target,
        code,
        code.kernels(),
        code.functions(),
        code.symbols(),
        instruction.operands,
        instruction.accesses,
    ]
    frozen += [wavesmith.analyze(code), wavesmith.check(SAXPY, "gfx942"), target.forms("v_add_f32")]
    for each in [*frozen, instruction]:
        assert pickle.loads(pickle.dumps(each)) == copy.deepcopy(each) == each
        assert " at 0x" not in repr(each).replace("peak_at", "")
    assert len({*frozen, *copy.deepcopy(frozen)}) == len(frozen)
    moved = copy.copy(instruction)
    moved.address = 0
    assert moved != instruction
    with pytest.raises(TypeError):
        hash(instruction)


@pytest.mark.parametrize(
    ("line", "mcpu", "fields"),
    [
        ("s_waitcnt vmcnt(3) lgkmcnt(1)", "gfx942", {"vmcnt": 3, "lgkmcnt": 1}),
        ("s_waitcnt vmcnt(35)", "gfx900", {"vmcnt": 35}),
        ("s_waitcnt expcnt(2)", "gfx1100", {"expcnt": 2}),
        ("s_wait_loadcnt_dscnt 0x201", "gfx1250", {"loadcnt": 2, "dscnt": 1}),
        ("s_wait_xcnt 1", "gfx1250", {"xcnt": 1}),
        ("s_wait_alu depctr_va_vdst(2)", "gfx1200", {"depctr_va_vdst": 2}),
        ("s_setreg_b32 hwreg(HW_REG_MODE, 4, 2), s0", "gfx900", {"id": "HW_REG_MODE", "offset": 4, "size": 2}),
        (
            "s_sendmsg sendmsg(MSG_GS, GS_OP_CUT, 1)",
            "gfx900",
            {"message": "MSG_GS", "operation": "GS_OP_CUT", "stream": 1},
        ),
        (
            "s_delay_alu instid0(VALU_DEP_2)",
            "gfx1100",
            {"instid0": "VALU_DEP_2", "instskip": "SAME", "instid1": "NO_DEP"},
        ),
        ("s_nop 3", "gfx900", {}),
    ],
)
def test_symbolic_operands_have_fields(line, mcpu, fields):
    found = wavesmith.Instruction.parse(line, mcpu).operand_fields(0)
    assert {each.name: each.symbol or each.value for each in found} == fields


def test_metadata_is_plain_data():
    (note,) = code_object().metadata_values()
    assert [each[".offset"] for each in note["amdhsa.kernels"][0][".args"]] == [0, 8, 16, 20]


def test_objects_link_through_their_relocations():
    user = wavesmith.assemble(".globl f\nf: s_add_u32 s0, s0, table@rel32@lo+4", "gfx900", "object")
    table = ".rodata\n.globl table\n.protected table\ntable: .long 1\n.size table, 4"
    (relocation,) = wavesmith.Binary.from_bytes(user)[0].relocations()
    assert relocation == wavesmith.ObjectRelocation(".text", 4, "R_AMDGPU_REL32_LO", "table", 4)
    linked = wavesmith.Binary.from_bytes(wavesmith.link([user, table], "gfx900"))[0]
    (symbol,) = [each for each in linked.symbols() if each.name == "table"]
    assert (symbol.section, symbol.size, symbol.binding, symbol.visibility) == (".rodata", 4, "global", "protected")
    assert linked.relocations() == ()
    with pytest.raises(wavesmith.Error, match="table"):
        wavesmith.link([user], no_undefined=True)


def test_an_analysis_has_the_graph_and_the_live_registers():
    loop = "s_mov_b32 s2, 4\nv_mov_b32 v1, 0\n1: v_add_f32 v1, v1, v1\ns_sub_u32 s2, s2, 1\ns_cbranch_scc0 1b\ns_endpgm"
    (kernel,) = wavesmith.analyze(loop, "gfx942").kernels
    assert [sorted(block.successors) for block in kernel.blocks] == [[1], [1, 2], []]
    assert kernel.instructions[2].live_registers == ("v1", "s2")
    assert dict(kernel.mix)["valu"] == 2
    assert "v_add_f32" in wavesmith.flow_dot([kernel])
    assert wavesmith.pressure_svg([kernel]).startswith("<svg")


def test_a_baseline_shows_regressions():
    old = code_object()
    new = code_object(SAXPY.read_text().replace("workgroup=256", "workgroup=256, scratch=16"))
    assert wavesmith.analyze(old, baseline=new).ok
    analysis = wavesmith.analyze(new, baseline=old)
    assert analysis.changes == (wavesmith.KernelChange("saxpy", "gfx942", "scratch_size", 0, 16, True),)
    assert not analysis.ok
    assert "| scratch_size | 0 | 16 | **regression** |" in wavesmith.changes_markdown(analysis.changes)
    assert wavesmith.analyze(old, lds=32768).kernels[0].occupancy == 2


def test_diff_and_raw_listings():
    old, new = code_object(), code_object(SAXPY.read_text().replace("v_fma_f32 v2, s8", "v_fma_f32 v2, -s8"))
    assert wavesmith.diff(old, old.bytes) == ""
    assert "v_fma_f32 v2, -s8, v1, v2" in wavesmith.diff(old, new)
    source = wavesmith.disassemble_raw(old.code("saxpy"), "gfx942", source=True)
    assert wavesmith.assemble(source, "gfx942", "raw") == old.code("saxpy")


def test_the_module_is_the_command():
    shown = subprocess.run([sys.executable, "-m", "wavesmith", "--version"], capture_output=True, text=True, env={})
    assert wavesmith.__version__ in shown.stdout


DEEP = [
    ".long " + "(" * 990 + "1" + ")" * 990,
    ".long " + "-" * 990 + "later\nlater = 1",
    ".long " + "(" * 5000,
    "".join(f"a{i} = a{i + 1} + 1\n" for i in range(1900)) + ".long a0\na1900 = 1",
    ".macro m n\n.if \\n\nm \\n-1\n.endif\n.endm\nm 900",
    "v_mov_b32 v0, " + "(" * 990 + "1" + ")" * 990,
    ".amdgpu_metadata\na: " + "[" * 60 + "]" * 60 + "\n.end_amdgpu_metadata",
]


def use_deep_inputs():
    for source in DEEP:
        for output in ("object", "text"):
            with contextlib.suppress(wavesmith.AssemblyError):
                wavesmith.assemble(source, "gfx942", output)
    for name in ("_Z1f" + "P" * 1000 + "i", "_Z1f" + "1aI" * 250 + "i" + "E" * 250, "_Z1f" + "P" * 100000 + "i"):
        assert wavesmith.demangle(name)
    matrix = ".kernel k\nv_mfma_scale_f32_32x32x64_f8f6f4 v[0:15], v[0:7], v[0:7], 0, v0, v0\ns_endpgm\n.end_kernel"
    assert wavesmith.run(matrix, mcpu="gfx950", grid=64, workgroup=64).ok
    print("done")


def test_deep_input_fits_a_small_stack():
    ended = subprocess.run([sys.executable, __file__], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "done\n"), ended.stderr


if __name__ == "__main__":
    threading.stack_size(128 * 1024)
    threading.Thread(target=use_deep_inputs).start()
