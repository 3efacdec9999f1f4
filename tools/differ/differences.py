"""The differences from LLVM that are meant. Each has the name of its entry in docs/differences.md.

A difference is a function that says whether it predicts both answers of a case. Where it can, it has LLVM give the
evidence. For example, we refuse `s_nop 0x10003` as out of range. That is excused only if LLVM gives the line the bytes
of `s_nop 3`, so a range of ours that is too narrow is still a failure.

The examples are `TARGET: LINE` or `TARGET: BYTES`. `differ.py differences` fails if one no longer shows its difference.
"""

import re
import struct
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from case import Case
from mutate import Line
from oracle import CRASHED, Answer

Prediction = Callable[[Case], bool]
INTEGER = r"-?(0x[0-9a-f]+|\d+)(?![\w.])"
REAL = r"-?\d+(\.\d*|e-?\d+)"
# Registers whose codes are 128 or more.
STATUS = r"\b(?:src_)?(scc|vccz|execz|(?:shared|private)_(?:base|limit)|pops_exiting_wave_id|flat_scratch_base_..)\b"


@dataclass(frozen=True)
class Difference:
    name: str
    examples: tuple[str, ...]
    predicts: Prediction


DIFFERENCES: list[Difference] = []


def difference(example: str, *more: str) -> Callable[[Prediction], Prediction]:
    def add(predicts: Prediction) -> Prediction:
        DIFFERENCES.append(Difference(predicts.__name__.replace("_", "-"), (example, *more), predicts))
        return predicts

    return add


# Lines that LLVM takes and we refuse.


@difference("gfx900: s_nop 0x10003", "gfx900: buffer_load_dword v1, off, s[4:7], s1 offset:4100")
def value_too_large(case: Case) -> bool:
    limits = re.search(r"must be (?:from (-?\d+) to )?(\d+)", case.ours.reason)
    if case.only_llvm_assembles("does not fit in this") and case.has("^s_setreg_imm32"):
        low, high = 0, 0xFFFFFFFF
    elif case.only_llvm_assembles() and limits:
        low, high = int(limits[1] or limits[2]), int(limits[2])
    else:
        return False
    if not (written := re.match(INTEGER, case.culprit)):
        return False
    value = int(written[0], 0)
    cut = (value - low) % (2 * -low) + low if low == -high - 1 else value % (1 << high.bit_length())
    # A field of one bit may also take any number but 0 for 1.
    return any(case.llvm_treats_as(case.with_culprit(INTEGER, str(each))) for each in {cut, 1 if high == 1 else cut})


@difference("gfx900: s_sleep 1.5", "gfx900: s_setprio lit(3)")
def not_an_integer(case: Case) -> bool:
    refused = case.only_llvm_assembles("must be from|needs a value that is known here")
    return refused and case.has("^s_") and bool(re.match(rf"{REAL}|lit\(", case.culprit))


@difference("gfx942: v_dot2c_f32_f16_e64 v1, v2, 1e-8")
def real_too_small(case: Case) -> bool:
    refused = case.only_llvm_assembles("does not fit in this") and bool(re.match(REAL, case.culprit))
    return refused and case.llvm_treats_as(case.with_culprit(r"[-\w.]+", "0"))


@difference(
    "gfx700: v_div_scale_f32 v2, vcc, v1, v2, v3 clamp",
    "gfx90a: flat_atomic_min_f64 v[2:3], v[4:5] scc",
    "gfx1030: buffer_atomic_add v1, off, s[4:7], s1 dlc",
)
def modifier_without_bit(case: Case) -> bool:
    return case.only_llvm_assembles("has no bit") and case.llvm_treats_as(case.with_culprit(r"\w+", ""))


@difference("gfx1250: v_pk_add_u16 v6, s20, v35 op_sel:[0,1,1]", "gfx950: v_pk_fmac_f16_e64 v1, v2, v3 op_sel:[0,1,0]")
def list_entry_without_bit(case: Case) -> bool:
    if not case.only_llvm_assembles("this list has a 1|no modifier 'op_sel'"):
        return False
    if not (entries := re.match(r"\w+:\[[01,]*\]", case.culprit)):
        return False
    before, line = case.source[: case.ours.column - 1], case.culprit
    cleared = (f"{before}{line[:at]}0{line[at + 1 :]}" for at in range(entries.end()) if line[at] == "1")
    return any(map(case.llvm_treats_as, (*cleared, before + line[entries.end() :])))


@difference("gfx900: s_waitcnt vmcnt(1) vmcnt(2)", "gfx900: s_waitcnt vmcnt_sat(-1)")
def counter_given_twice(case: Case) -> bool:
    return case.only_llvm_assembles() and case.has(r"^s_(wait|delay).*(\b(\w+)\(.*\b\3\(|_sat\(-)")


@difference("gfx900: exp mrt0 v1, v2, v3, v3 compr", "gfx900: exp mrt0 v1, off, v3, v3 compr")
def compressed_export(case: Case) -> bool:
    sources = re.findall(r"\b(?:v\d+|off)\b", case.source)
    if case.decoded or not case.theirs.text or not case.has(r"^exp.*\bcompr\b") or len(sources) != 4:
        return False
    pairs = (sources[:2], sources[2:])
    if any(second not in (first, "off") for first, second in pairs):
        return case.only_llvm_assembles()
    enabled = sum(1 << index for index, source in enumerate(sources) if source != "off")
    code = f"{case.theirs.code[0]}{enabled:x}{case.theirs.code[2:]}"
    printed = re.findall(r"\b(?:v\d+|off)\b", case.ours.text)
    return case.ours.code == code and printed == sources and case.texts_agree_without(r"\b(v\d+|off)\b")


@difference(
    "gfx700: s_mov_b32 scc, s1",
    "gfx900: s_load_dword s1, s[2:3], vccz",
    "gfx1010: s_load_dword s1, null, 0x10",
    "gfx1200: s_barrier_init null",
)
def register_without_code(case: Case) -> bool:
    registers = f"{STATUS}|\\bnull\\b"
    if not case.only_llvm_assembles() or not case.has(registers):
        return False
    if not case.llvm.target.disassembles:
        # There the narrow fields are the results, and the register that `s_setreg` reads.
        line = Line.of(case.source)
        carries = re.match("v_(add|sub|subrev)_i32|v_(addc|subb)|v_div_scale|v_mad_[iu]64|s_setreg", line.mnemonic)
        return any(re.fullmatch(STATUS, operand) for operand in line.operands[: 2 if carries else 1])
    return bool(Counter(re.findall(registers, case.source)) - Counter(re.findall(registers, case.read_back().text)))


@difference(
    "gfx900: v_add_f32_e64 v1, lit(1.0), v2",
    "gfx1250: v_mul_f64_e64 v[6:7], lit64(2.0), v[10:11]",
    "gfx1100: v_fma_mixhi_f16_e64_dpp v1, v2, v3, 255 row_mirror",
)
def literal_without_room(case: Case) -> bool:
    if not case.only_llvm_assembles():
        return False
    if re.search(r"(_e64_dpp|_sdwa).*[ (|]0x", case.theirs.text):
        return case.read_back().text != case.theirs.text or (case.has("_sdwa") and len(case.theirs.code) == 24)
    if case.has(r"lit64\("):
        return case.only_llvm_assembles("no room for a 64-bit literal") and len(case.theirs.code) == 32
    # The bytes have the code of a literal, but end without one.
    return case.has(r"^v_.*lit\(") and case.on("gfx[6-9]") and len(case.theirs.code) in (16, 32)


@difference("gfx900: s_add_u32 s1, 0x1234, lit(7)")
def second_literal(case: Case) -> bool:
    values = set(re.findall(r"(?<![\w:])0x[0-9a-f]+", case.theirs.text))
    return case.only_llvm_assembles("room for one literal") and case.has(r"lit\(") and len(values) > 1


@difference("gfx1250: s_mov_b64 s[6:7], lit(0x5500000077)")
def lit_too_large(case: Case) -> bool:
    written = re.search(r"lit\((0x[0-9a-f]{9,})\)", case.source)
    return case.only_llvm_assembles("32-bit literal") and case.on("gfx125") and written is not None


@difference(
    "gfx803: v_max_i32_e32 v1, sext(28), v2",
    "gfx908: v_pk_fmac_f16_sdwa v5, v1, sext(v2)",
    "gfx900: v_div_scale_f32 v1, vcc, v2, |v3|, v4",
)
def operand_modifier_dropped(case: Case) -> bool:
    plain = re.sub(r"^-\|([^|]*)\|", r"neg(abs(\1))", case.culprit)
    plain = re.sub(r"(?:sext|abs)\(([^()]*)\)|\|([^|]*)\|", r"\1\2", plain, count=1)
    line = case.source[: case.ours.column - 1] + plain
    return case.only_llvm_assembles("cannot take the neg, abs or sext") and case.llvm_treats_as(line)


@difference("gfx1200: flat_atomic_add_u32 v[2:3], v1 th:TH_ATOMIC_RETURN")
def return_without_result(case: Case) -> bool:
    if not case.only_llvm_assembles() or not case.has(r"^(flat|global)_atomic.*TH_ATOMIC_\w*RETURN"):
        return False
    # Only a line without a result is valid without the hint.
    return bool(case.assembled(re.sub(r"th:\w+", "", case.source)).text)


@difference("gfx1100: v_dot2_f32_f16 v0, v1, v2 clamp")
def modifier_for_operand(case: Case) -> bool:
    return case.only_llvm_assembles("too few operands") and "A" in case.theirs.code


@difference("gfx900: v_mov_b32_e32_e64 v1, v2")
def two_suffixes(case: Case) -> bool:
    return case.only_llvm_assembles("unknown instruction") and case.has(r"^\w+(_e32|_e64|_dpp|_sdwa){2} ")


@difference("gfx1100: s_sendmsg sendmsg(MSG_SYSMSG, SYSMSG_OP_REG_RD)")
def system_message(case: Case) -> bool:
    return case.only_llvm_assembles() and case.on("gfx1[12]") and case.has("MSG_SYSMSG, ")


@difference(
    "gfx1250: flat_atomic_add_u32 v1, v2, exec", "gfx900: 08a052dc78007e00", "gfx1250: 7ec007ec7300000072000000"
)
def exec_as_base(case: Case) -> bool:
    if not case.has(r"^(flat|global|cluster)_.*\bexec\b"):
        return False
    if case.only_we_decode():
        like = case.assembled(case.ours.text.replace("exec", "s[0:1]"))
        return (
            case.has("^flat")
            and bool(like.text)
            and like.code[2:] == case.ours.code[2:]
            and case.our_bytes_fit(like.code)
        )
    return case.only_llvm_assembles() or case.only_llvm_decodes()


@difference("gfx900: v_cvt_f64_f32_dpp v[2:3], v1 row_shl:1", "gfx803: fa4aa07f1624101f")
def dpp_on_doubles(case: Case) -> bool:
    refused = case.only_llvm_assembles() or case.only_llvm_decodes()
    return refused and case.on("gfx8|gfx90[0-9c]|gfx9-g") and bool(re.match(r"v_\w*f64\w*_dpp", case.theirs.text))


@difference("gfx1030: s_movrelsd_2_b32 s1, 44", "gfx1030: ac49acbe", "gfx1200: s_get_barrier_state 1.0, 4")
def constant_as_register(case: Case) -> bool:
    places = r"(s_movrelsd_2_b32 \w+,|v_movrels\w+_sdwa \w+,|s_get_barrier_state) (sext\()?(-?\d|lit)"
    return (case.only_llvm_assembles() or case.only_llvm_decodes()) and bool(re.match(places, case.theirs.text))


@difference(
    "gfx1200,+wavefrontsize64: v_wmma_f16_16x16x16_f16 v[0:1], v[2:3], v[4:5], null",
    "gfx1250,+real-true16: v_cndmask_b16_e64_dpp v1.l, v2.h, v3.l, exec_lo row_mirror",
)
def register_outside_class(case: Case) -> bool:
    refused = case.only_llvm_assembles() or case.only_llvm_decodes()
    return refused and bool(re.match(r"v_wmma.*\], null|v_cndmask_b16_e64_dpp (\S+, ){3}(exec|m0)", case.theirs.text))


@difference("gfx1250: v_dual_sub_f32 v0, v1, v2 :: v_dual_mul_f32 v3, neg(0x1234), v5")
def modifier_on_dual_literal(case: Case) -> bool:
    refused = case.only_llvm_assembles() and case.on("gfx125") and case.has(r"^v_dual.*neg\(")
    return refused and "neg(" not in case.theirs.text and "0x" in case.theirs.text


@difference(
    "gfx1030: image_sample_c_cd_cl_o v[0:1], [v2, v4, v6, v8, v10, v12, v14, v16, v18, v20, v22, v24], s[0:7], s[8:11]"
    " dim:SQ_RSRC_IMG_3D tfe d16 tfe"
)
def modifier_out_of_place(case: Case) -> bool:
    refused = case.only_llvm_assembles() and case.has(r"^image_.*\[(v\d+, ){11}")
    return refused and case.llvm_treats_as(case.source[: case.ours.column - 1])


@difference(
    "gfx1200: image_sample_c_b_o v1, [v2, v3, v4, v[5:7]], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_1D",
)
def address_too_long(case: Case) -> bool:
    refused = case.only_llvm_assembles("this operand must be") and case.has(r"^image_.*\]\]")
    return refused and case.read_back().text != case.theirs.text


@difference("gfx1030: image_sample off, v1, s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_1D")
def sample_without_result(case: Case) -> bool:
    return case.only_llvm_assembles("'off' cannot stand here") and case.has(r"^image_sample\w* off,")


# Lines that LLVM refuses and we take. Each is held against a line of the same meaning that LLVM takes.


def means(case: Case, line: str) -> bool:
    return case.only_we_assemble() and case.assembled(line).same(case.ours)


@difference("gfx900: v_madak_f32 v1, |-4.0|, v2, 0x1234")
def modifier_on_constant(case: Case) -> bool:
    if not case.has(r"^v_(mad|fma)[am]k\w+ [^,]+, (-?\||neg\(|abs\()"):
        return False
    return means(case, case.ours.text) and case.ours.text.split()[0] in case.source


@difference("gfx900: s_movrels_b32 s1, src_shared_base", "gfx700: s_load_dword s1, s[2:3], scc")
def status_as_source(case: Case) -> bool:
    if not case.only_we_assemble() or not case.has(f"^s_(movrels_b32|cbranch_join|(buffer_)?load).*{STATUS}"):
        return False
    if case.llvm.target.disassembles:
        return case.llvm.disassemble([case.ours.code])[0].same(case.ours)
    return means(case, case.source.replace("scc", "src_scc"))


@difference("gfx1200: v_ldexp_f16_e64_dpp v1, v2, 0.15915494 quad_perm:[1,2,0,0]")
def inverse_two_pi_as_exponent(case: Case) -> bool:
    if not case.only_we_assemble() or not case.has(r"^v_ldexp_f16\w* .*0\.15915494"):
        return False
    return case.llvm.disassemble([case.ours.code])[0].same(case.ours)


@difference("gfx1200: s_wait_kmcnt -0.0")
def negative_zero(case: Case) -> bool:
    return case.has(r"^s_.* -0\.0\b") and means(case, case.source.replace("-0.0", "0"))


@difference("gfx900: v_readlane_b32_e64 s1, v2, 3", "gfx900: v_readlane_b32_e32 s1, v2, 3")
def lane_suffix(case: Case) -> bool:
    if case.has("^v_(read|write)lane_b32_e64 "):
        return means(case, case.source.replace("_e64", ""))
    return case.has("^v_(read|write)lane_b32_e32 ") and case.only_llvm_assembles() and not case.on("gfx[67]")


@difference("gfx1250: v_dual_dot2acc_f32_f16 v20, -4.0, -v60 :: v_dual_bitop2_b32 v99, v32, v62 bitop3:0x7e")
def dual_table_as_register(case: Case) -> bool:
    taken = case.only_we_assemble() and case.has("v_dual_bitop2") and case.theirs.reason.startswith("src2 operands")
    return taken and case.llvm.disassemble([case.ours.code])[0].same(case.ours)


@difference(
    "gfx1250: v_dual_min_num_f32 v80, v54, v95 :: v_dual_dot2acc_f32_bf16 v110, -v127, v220",
    "gfx1250: v_dual_min_num_f32 v80, v54, v95 :: v_dual_dot2acc_f32_bf16 v113, -v125, v223",
)
def dual_bf16_banks(case: Case) -> bool:
    if case.decoded or not case.on("gfx125") or not case.has("v_dual_dot2acc_f32_bf16"):
        return False
    # LLVM has the right rule for the f16 instruction.
    twin = case.assembled(case.source.replace("dot2acc_f32_bf16", "dot2acc_f32_f16"))
    if case.only_llvm_assembles("bank"):
        return "banks" in twin.reason
    return case.only_we_assemble() and bool(twin.text) and case.llvm.disassemble([case.ours.code])[0].same(case.ours)


# Other text or other bytes.


@difference("gfx1250: v_fract_f64_e32 v[0:1], lit(1.0)")
def lit_in_64_bits(case: Case) -> bool:
    if case.decoded or not case.on("gfx125") or not case.has(r"lit\(") or case.theirs.text != case.ours.text:
        return False
    # The code of a 64-bit literal is one less than that of a 32-bit literal.
    theirs, ours = (int.from_bytes(bytes.fromhex(code), "little") for code in (case.theirs.code[:-8], case.ours.code))
    places = [at for at in (0, 8, 32, 41, 50) if theirs >> at & 0xFF == 0xFE]
    return len(case.theirs.code) == len(case.ours.code) + 8 and any(ours == theirs + (1 << at) for at in places)


@difference("gfx1100: v_dot4_i32_i8 v1, v2, v3, v4")
def signed_dot(case: Case) -> bool:
    if not case.on("gfx1[12]") or not case.has("^v_dot[48]_i32_i[48]") or not case.theirs.text:
        return False
    if case.has(r"neg_lo:(?!\[1,1(,0)?\])"):
        return case.only_llvm_assembles()
    signed = re.sub(r"( neg_lo:\S+)?( clamp)?$", r" neg_lo:[1,1,0]\2", case.theirs.text, count=1)
    return case.assembled(signed).same(case.ours)


@difference("gfx900: s_setreg_imm32_b32 hwreg(1), 1.5")
def real_in_setreg(case: Case) -> bool:
    written = re.search(rf"^s_setreg_imm32.*, (?:lit\()?({REAL})\)?$", case.source)
    if not written or not case.theirs.text:
        return False
    try:
        bits = struct.pack(">f", float(written[1])).hex()
    except OverflowError:
        return case.only_llvm_assembles()
    right = case.assembled(f"{case.source.rsplit(',', 1)[0]}, 0x{bits}")
    text = re.sub(r"lit\(.*", "", case.ours.text)
    return (bool(text) and right.code == case.ours.code and right.text.startswith(text)) or case.only_llvm_assembles(
        "does not fit"
    )


@difference(
    "gfx942: buffer_wbl2 nt",
    "gfx942: 0000a2e000000000",
    "gfx942: global_atomic_max_f64 a[0:1], v1, a[2:3], s[2:3] sc0 sc1",
    "gfx942: 008845dfbb068654",
)
def cache_bit_dropped(case: Case) -> bool:
    if case.has("^buffer_(wbl2|inv)") and " nt" in case.ours.text:
        bit = "0000020000000000"
    elif case.has(r"^(global|flat)_atomic_\w+ a") and " sc1" in case.ours.text:
        bit = "0000000200000000"
    else:
        return False
    without = case.assembled(case.ours.text)
    same = case.our_bytes_fit(without.code) if case.decoded else without.same(case.theirs)
    return same and without.text == case.ours.text and without.code != case.ours.code == union(without.code, bit)


@difference("gfx1200: 6c8015c43300c00000000000", "gfx1200: 6c8015c43300d80000000000")
def unnamed_hint(case: Case) -> bool:
    number = re.search(r"th:0x([4-7])", case.ours.text)
    if not number or not case.has("_atomic") or not case.texts_agree_without(r" th:\w+| scale_offset"):
        return False
    if int(case.ours.code[12], 16) & 7 != int(number[1]):
        return False
    return case.our_bytes_fit(case.theirs.code, untyped(case)) if case.decoded else case.ours.code == case.theirs.code


@difference("gfx1250: v_cvt_f32_bf16_e64 v1, |-32768|", "gfx1100: v_fma_mix_f32 v1, v2, |lit(0x1234)|, v3")
def literal_text(case: Case) -> bool:
    if not case.both_answer() or case.theirs.code != case.ours.code:
        return False
    if "lit(" in case.ours.text:
        texts = (re.sub(r"-(lit\(\w+\))", r"neg(\1)", each.text) for each in (case.theirs, case.ours))
        return len({re.sub(r"lit\((\w+)\)", r"\1", text) for text in texts}) == 1
    return (
        case.has("bf16") and re.sub(r"\b0x[0-9a-f]{1,4}([0-9a-f]{4})\b", low_half, case.theirs.text) == case.ours.text
    )


def union(code: str, bits: str) -> str:
    return f"{int(code, 16) | int(bits, 16):0{len(code)}x}"


def untyped(case: Case) -> str:
    """LLVM's bytes, with the bit that its assembler sets in the format of gfx12's untyped buffer instructions."""
    return union(case.theirs.code, "000000000000800000000000") if case.on("gfx12") and case.has("^buffer") else ""


@difference("gfx1200,+real-true16: fa1004035a01a0ff")
def misplaced_bar(case: Case) -> bool:
    moved = re.sub(r"(, vcc(_lo)?)\|", r"|\1", case.theirs.text)
    return case.has("^v_cndmask") and bool(moved) and Answer(moved, case.theirs.code).same(case.ours)


def low_half(number: re.Match[str]) -> str:
    return hex(int(number[1], 16))


# Bytes.

# The instructions in which LLVM passes over some bits that we want clear.
RESERVING = (
    r"dst_unused:UNUSED_PAD|row_mask|^v_interp_|^v_accvgpr_|^v_permlane|byte_sel|^buffer_store_lds|^image_bvh"
    r"|^v_cvt_pk_[fb][pf]8|^s_(atc_probe|dcache_|mem(real)?time|gl1_inv|prefetch_|get_waveid)"
)
# Why LLVM's assembler refuses what its disassembler printed, where we take the bytes for no instruction.
IMPOSSIBLE = re.compile(
    "not (available|supported) (on|for) this|invalid (exp target|interpolation slot|register class|operand for)"
    "|out of range|size does not match|lds_direct|TFE modifier has no meaning|src1 immediate|must set modifier r128"
    "|must be even aligned"
)


@difference("gfx950: f9120e0203060706", "gfx900: 070001d103ff0100db0f4940")
def llvm_crashes(case: Case) -> bool:
    return case.theirs == CRASHED and not case.ours.text


@difference("gfx1250: fe44447e3f07100f")
def wide_literal_in_32_bits(case: Case) -> bool:
    if not case.only_llvm_decodes() or not case.on("gfx125") or not case.has(r"lit64\("):
        return False
    # A 64-bit operand would take a number of 33 bits.
    return not case.assembled(re.sub(r"-?lit64\(\w+\)", "lit64(0x100000001)", case.theirs.text)).text


@difference("gfx803: ec1898be", "gfx803: 1f0100c4a133368f", "gfx803: 00005edc960000ff", "gfx1100: fe16c9c89e5b3a4d")
def impossible_operand(case: Case) -> bool:
    if case.has("v_dual.*lds_direct"):
        return case.only_llvm_decodes() or case.only_llvm_assembles("has no register")
    line = re.sub(r"th:TH_ATOMIC_0x\d", "", case.theirs.text)
    return case.only_llvm_decodes() and bool(IMPOSSIBLE.search(case.assembled(line).reason))


@difference("gfx1250,+real-true16: da5074d7e966020040010000")
def half_of_whole_register(case: Case) -> bool:
    return case.only_llvm_decodes() and case.has(r"^v_cvt_sr_[fb][pf]8_f16.* op_sel:\[.,1")


@difference("gfx1010: 030aa0d33e94b501")
def older_encoding(case: Case) -> bool:
    return case.only_llvm_decodes() and case.on("gfx10") and case.has("^v_(fma_mix|dot)") and case.source[6:8] == "d3"


@difference(
    "gfx803: f998007ed73e0000", "gfx803: 510071d2030e4340", "gfx1030: 00007df400000000", "gfx950: fa307073960280af"
)
def reserved_bits(case: Case) -> bool:
    if not case.only_llvm_decodes():
        return False
    # LLVM's text says less than the bytes do.
    again = case.assembled(case.theirs.text)
    return (
        bool(again.text) and not case.source.ljust(len(again.code), "0").startswith(again.code) and case.has(RESERVING)
    )


@difference("gfx810: 3647f8e00081062c", "gfx1100,+real-true16: 18ac22cdb1af5307")
def ignored_bits(case: Case) -> bool:
    ignoring = r"^buffer_(wb|inv|gl\d_inv)|^image_bvh|^v_interp_|^v_nop$|^ds_b?permute|_ld_scale"
    if not case.decoded or not re.search(ignoring, case.ours.text) or len(case.theirs.code) not in (0, 32):
        return False
    return case.assembled(case.ours.text).same(case.ours) and case.our_bytes_fit(
        "0040" if "mfma" in case.ours.text else "00"
    )


@difference("gfx1200: 5dc003c44c30801000820000", "gfx803: 804158f0d7020300")
def shown_encoding(case: Case) -> bool:
    if case.decoded and case.has("_sdwa.* 0x") and case.theirs.text == case.ours.text:
        return case.ours.code == case.theirs.code[:16]
    if not case.decoded or case.theirs.text != case.ours.text or len(case.theirs.code) != len(case.ours.code):
        return False
    # Before gfx10, LLVM shows a spare bit in the first byte of an image instruction, where its assembler writes 0.
    spare = "00" + case.theirs.code[2:] if case.on("gfx[89]") and case.has("^image") else ""
    return case.our_bytes_fit(case.assembled(case.ours.text).code, case.theirs.code, untyped(case), spare)


@difference("gfx1010: e9b26a7f758f0000", "gfx906: 0000804998000000", "gfx1150,+real-true16: 439836d5fa0a0120527504ff")
def constant_misread(case: Case) -> bool:
    if not case.decoded or not case.ours.text:
        return False
    if case.has("_e64_dpp") and case.llvm_confirms_our_text():
        return case.assembled(case.ours.text).text == case.ours.text
    if lanes := re.search(r"dpp8:\[(.*?)\]", case.ours.text):
        bits = sum(int(lane) << 3 * index for index, lane in enumerate(lanes[1].split(",")))
        shown = case.ours.code.endswith(bits.to_bytes(3, "little").hex())
        return shown and case.texts_agree_without(r"dpp8:\S+") and case.our_bytes_fit(case.theirs.code)
    literal = int.from_bytes(bytes.fromhex(case.ours.code[8:]), "little")
    shown = case.has("^v_(mad|fma)[am]k") and f" {literal:#x}" in case.ours.text and 128 <= literal < 256
    return shown and case.texts_agree_without(r" (0x\w+|-?[\d.]+)") and case.our_bytes_fit()


@difference("gfx900: 000465f145cf1381", "gfx1030: 220154f04d12134020000000")
def image_sizes(case: Case) -> bool:
    if not case.decoded or not case.both_answer() or not case.has("^image_"):
        return False
    theirs, ours = (Line.of(re.sub(r" th:\w+", "", each.text)) for each in (case.theirs, case.ours))
    starts = [[re.findall(r"\d+", operand)[:1] for operand in line.operands] for line in (theirs, ours)]
    if (theirs.mnemonic, theirs.modifiers, starts[0]) != (ours.mnemonic, ours.modifiers, starts[1]):
        return False
    # LLVM's assembler must accept each size that we changed. It has no gather of three registers either.
    complaint = case.assembled(case.ours.text).reason
    data = theirs.operands[0] == ours.operands[0] or "data size" not in complaint or case.has("gather4.* tfe.* d16")
    sized = data and "address size" not in complaint
    return sized and case.ours.code[4:8] == case.theirs.code[4:8] and case.theirs.text != case.ours.text


@difference("gfx1200: 7c4004eca300010044540000")
def absent_scale_offset(case: Case) -> bool:
    if not case.decoded or not case.on("gfx120|gfx12-g") or not case.both_answer():
        return False
    bit = 0x0000_0000_0000_0100_0000_0000
    cleared = int(case.ours.code, 16) == int(case.theirs.code, 16) & ~bit
    return case.ours.text == case.theirs.text.replace(" scale_offset", "") and cleared


@difference("gfx1100,+real-true16: b45036d51c0b0220")
def tied_op_sel(case: Case) -> bool:
    if case.has(r"^v_fmac_f16\w* v\d+\.h.* op_sel:\[.,.,0,1") and means(case, case.ours.text):
        return case.ours.text.startswith("v_fmac_f16")
    if not case.has("^v_fmac_f16_e64") or not case.texts_agree_without(r" op_sel:\S+"):
        return False
    return case.ours.code == case.theirs.code and case.assembled(case.ours.text).text == case.ours.text
