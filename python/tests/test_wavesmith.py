import ast
import copy
import pickle
import threading
from pathlib import Path

import pytest
import wavesmith
from wavesmith import Instruction, Operand, Register, Target, vgpr

EXAMPLES = Path(__file__).parents[2] / "examples"
END = bytes.fromhex("000081bf")


def test_outputs():
    assert wavesmith.assemble("s_endpgm", mcpu="gfx942", output="raw") == END
    assert wavesmith.Binary.from_bytes(wavesmith.assemble("s_endpgm", "gfx942"))[0].is_linked
    assert not wavesmith.Binary.from_bytes(wavesmith.assemble(b"s_endpgm", "gfx942", "object"))[0].is_linked
    assert b".amdhsa_kernel k\n" in wavesmith.assemble(".kernel k\ns_endpgm\n.end_kernel", "gfx942", "text")
    with pytest.raises(ValueError, match="output"):
        wavesmith.assemble("", "gfx942", "elf")
    with pytest.raises(wavesmith.Error, match="gfx9420"):
        wavesmith.assemble("", "gfx9420")


def test_errors_carry_diagnostics_and_survive_pickling():
    with pytest.raises(wavesmith.AssemblyError) as caught:
        wavesmith.assemble("s_nop 0\n  v_nope\nv_mov_b32 v0", "gfx942", name="k.s")
    first, second = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert (first.severity, first.file, first.line, first.column, second.line) == ("error", "k.s", 2, 3, 3)
    assert "k.s:2:3: error: unknown instruction" in str(caught.value)
    with pytest.warns(wavesmith.AssemblyWarning, match="careful"):
        wavesmith.assemble('.warning "careful"', "gfx942")


def test_symbols_includes_and_limits(tmp_path):
    source = '.include "a.inc"'
    code = wavesmith.assemble(source, "gfx942", "raw", includes={"a.inc": ".quad N"}, symbols={"N": 2**64 - 1})
    assert code == b"\xff" * 8
    (tmp_path / "a.inc").write_text("s_endpgm")
    assert wavesmith.assemble(source, "gfx942", "raw", include_directories=[tmp_path]) == END
    with pytest.raises(wavesmith.AssemblyError):
        wavesmith.assemble(source, "gfx942", include_directories=[tmp_path], file_access=False)
    with pytest.raises(ZeroDivisionError):
        wavesmith.assemble(source, "gfx942", includes=lambda name: 1 / 0)
    with pytest.raises(wavesmith.AssemblyError):
        wavesmith.assemble(".fill 1000", "gfx942", limits={"section_size": 100})


def test_text_reaches_only_what_it_is_offered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "offered").mkdir()
    (tmp_path / "secret").write_bytes(END)
    for name in ("secret", "../secret", tmp_path / "secret"):
        with pytest.raises(wavesmith.AssemblyError, match="reaches only"):
            wavesmith.assemble(f'.incbin "{name}"', "gfx942", include_directories=["offered"])
    assert wavesmith.assemble('.incbin "secret"', "gfx942", "raw", include_directories=["."]) == END


def test_warnings_about_a_source_name_the_caller():
    (only,) = wavesmith.Binary.from_bytes(wavesmith.assemble('.section .eh_frame,"a"\n.long 9', "gfx942", "object"))
    with pytest.warns(wavesmith.DisassemblyWarning, match="kept as data") as caught:
        only.disassemble(source=True)
    assert caught[0].filename == __file__


def test_one_kernel_can_stand_alone():
    kernel = (
        ".text\n.p2align 8\n.globl {0}\n.type {0},@function\n{0}: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel {0}\n"
        ".amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel\n"
    )
    (only,) = wavesmith.Binary.from_bytes(wavesmith.assemble(kernel.format("one") + kernel.format("two"), "gfx900"))
    source = only.disassemble("two", source=True, alone=True)
    assert ".amdhsa_kernel two" in source
    assert ".amdhsa_kernel one" not in source


def test_other_threads_run_while_it_assembles():
    started, ticks = threading.Event(), 0

    def include(name):
        started.set()
        return ".rept 3000000\n.set n, n + 1\n.endr"

    options = {"mcpu": "gfx942", "includes": include, "symbols": {"n": 0}}
    worker = threading.Thread(target=wavesmith.assemble, args=['.include "long"'], kwargs=options)
    worker.start()
    started.wait()
    while worker.is_alive():
        ticks += 1
        worker.join(0.001)
    assert ticks > 2


def test_llvm_version():
    line, newer = "v_sqrt_f32_e64 v7, -v9", Target("gfx1100", llvm_version=24)
    assert (Target("gfx1100").llvm_version, newer.llvm_version) == (22, 24)
    assert wavesmith.assemble(line, "gfx1100", "raw").hex() == "0700b3d509010020"
    assert wavesmith.assemble(line, newer, "raw").hex() == "0700b3d509010122"
    assert wavesmith.assemble(line, "gfx1100", "raw", llvm_version=24).hex() == "0700b3d509010122"


def test_instructions():
    target = Target("gfx1100", wave_size=64)
    built = Instruction.build("v_fma_f32", "v0", Operand(vgpr(1), neg=True), 3.5, Register("s2"), mcpu=target, clamp=1)
    assert built.text == "v_fma_f32 v0, -v1, 0x40600000, s2 clamp"
    assert [each.value for each in built.operands] == ["v0", "v1", 3.5, "s2"]
    assert {"v1", "s2", "exec"} <= set(built.reads) and "commutable" in built.traits
    changed = copy.copy(built)
    changed.set_operand(2, built.operands[1])
    assert (changed.size, built.size, changed.modifiers) == (8, 12, {"clamp": 1})
    with pytest.raises(wavesmith.Error, match="VGPR"):
        changed.set_operand(0, "s0")
    with pytest.raises(TypeError):
        changed.set_operand(1, 2**64)
    branch, rest = wavesmith.decode(bytearray(bytes(Instruction.parse("s_branch 2", target)) + b"\1"), target, 16)
    assert (branch.branch_target, rest.valid, rest.text) == (28, False, ".byte 0x01")
    assert target.forms("v_add_f32")[0].operands[0].written


def test_binaries(tmp_path):
    (tmp_path / "k.hsaco").write_bytes(wavesmith.assemble((EXAMPLES / "saxpy-gfx1100.s").read_text()))
    (only,) = wavesmith.Binary.open(tmp_path / "k.hsaco")
    assert [argument.name for argument in only.kernel("saxpy").arguments] == ["x", "y", "a", "n"]
    assert only.descriptor("saxpy")["kernarg_size"] == 24
    assert "saxpy.kd" in only.metadata()
    assert only.functions()[0].code == only.code("saxpy")
    again = wavesmith.Binary.from_bytes(wavesmith.assemble(only.disassemble(source=True))).select(kernel="saxpy")
    assert again.code("saxpy") == only.code("saxpy")
    with pytest.raises(wavesmith.Error):
        wavesmith.Binary.from_bytes(b"not an object")


def test_check_takes_sources_and_binaries():
    source = "ds_read_b32 v2, v0\nv_add_f32 v3, v2, v2\ns_endpgm\n"
    report = wavesmith.check(source, "gfx942")
    (finding,) = report.findings
    assert (report.ok, report.checked, finding.rule) == (False, 3, "missing-wait")
    assert (finding.fix, finding.fix_place.line, finding.cause.line) == ("s_waitcnt lgkmcnt(0)", 2, 1)
    assert '"ruleId":"missing-wait"' in report.sarif
    assert finding.rule in wavesmith.check_rules()
    built = wavesmith.assemble(source, "gfx942", "object")
    assert wavesmith.check(built).findings[0].place.address == 8
    assert wavesmith.check(wavesmith.Binary.from_bytes(built)[0], baseline=built).known == 1
    assert wavesmith.check(source, "gfx942", allowed_rules=["missing-wait"]).ok
    with pytest.raises(wavesmith.AssemblyError):
        wavesmith.check("v_nope", "gfx942")


def test_pack():
    source = (EXAMPLES / "saxpy-gfx1100.s").read_text()
    old, other = wavesmith.assemble(source), wavesmith.assemble("s_endpgm", "gfx942")
    new = wavesmith.assemble(source.replace("s_endpgm", "s_nop 7\ns_endpgm"))
    packed = wavesmith.pack([old, wavesmith.Binary.from_bytes(other)[0]], compress=True)
    bundle = wavesmith.Binary.from_bytes(packed)
    assert packed.startswith(b"CCOB") and bundle.skipped == () and bundle.files == ()
    assert [each.bytes for each in wavesmith.Binary.from_bytes(wavesmith.pack([new], into=bundle))] == [new, other]
    with pytest.raises(wavesmith.Error, match="has the kernel 'saxpy'"):
        wavesmith.pack([wavesmith.assemble("s_endpgm", "gfx1100")], into=bundle)


def test_fix_and_insert_waits_agree():
    source = "ds_read_b32 v2, v0\nv_add_f32 v3, v2, v2\ns_endpgm\n"
    fixed = wavesmith.fix(source, "gfx942")
    assert fixed.insertions == (wavesmith.Insertion(2, "s_waitcnt lgkmcnt(0)"),)
    inserted = wavesmith.assemble(source, "gfx942", "raw", insert_waits=True)
    assert inserted == wavesmith.assemble(fixed.source, "gfx942", "raw") != wavesmith.assemble(source, "gfx942", "raw")
    assert wavesmith.fix(source, "gfx942", allowed_rules=["missing-wait"]).source == source
    with pytest.raises(wavesmith.AssemblyError, match="runs off"):
        wavesmith.fix(".kernel k\ns_nop 0\n.end_kernel", "gfx942")


def test_the_stubs_name_what_the_module_has():
    def declared(body):
        nodes = (node.target.id if isinstance(node, ast.AnnAssign) else getattr(node, "name", "_") for node in body)
        return {name for name in nodes if not name.startswith("_")}

    def present(thing):
        return {name for name in dir(thing) if not name.startswith("_")}

    stubs = ast.parse((Path(wavesmith.__file__).parent / "_core.pyi").read_text())
    assert declared(stubs.body) == present(wavesmith._core)
    for node in stubs.body:
        if isinstance(node, ast.ClassDef):
            assert declared(node.body) == present(getattr(wavesmith, node.name))
