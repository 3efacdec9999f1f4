#!/usr/bin/env python3
"""Holds every name that llvm-mc takes against `wavesmith mc`, on every processor.

The candidates are the strings in LLVM's own libraries, so a name that our tables lack is noticed.

    mnemonics  each one that LLVM knows is in our tables; `differ.py mnemonics` tries those on every processor
    aliases    a line of each form under each of its other mnemonics
    words      modifiers, registers and symbolic operands, in each place that takes one
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from differ import Tester
from oracle import LLVM, Target, llvm, processors_of, table, unknown_to_llvm

# The compiler has turned comparisons with these into code, so they are in no string.
INLINED = Path(__file__).with_name("inlined_names.txt")
INTERNAL_ENDING = re.compile(r"_(e32|e64|dpp8?|sdwa|v\d+_v\d+|off(en|set)|idxen|bothen|addr64|vbuffer|saddr)(_.*)?$")
# Parts of mnemonics, and the fields of a kernel's header.
NO_OPERAND = re.compile(
    r"^[vs]_|(^|_)b?[biuf]\d+|atomic|16_|_f?[bf]p?8|load|store|^(compute|enable|amd|is|debug|work\w*)_"
)

# Lines that take modifiers, each with processors that between them have all of its own.
MODIFIED = {
    "v_add_f32 v1, v2, v3": "gfx900 gfx90a gfx1030",
    "v_add_f32 v1, v2, v3 row_mirror": "gfx1030",
    "v_fma_f16 v1, v2, v3, v4": "gfx900",
    "v_pk_fma_f16 v1, v2, v3, v4": "gfx900",
    "v_bitop3_b32 v1, v2, v3, v4": "gfx950",
    "v_cvt_sr_fp8_f32 v1, v2, v3": "gfx1250",
    "v_cvt_scale_pk8_f16_fp4 v[4:7], v2, v3": "gfx1250",
    "v_permlane16_swap_b32 v1, v2": "gfx950",
    "v_mfma_f32_4x4x1f32 a[0:3], v1, v2, a[0:3]": "gfx942",
    "v_mfma_f64_4x4x4f64 v[0:1], v[2:3], v[4:5], v[0:1]": "gfx942",
    "v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[12:19], v20": "gfx1200",
    "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7], v40, v41": "gfx1250",
    "v_interp_p1ll_f16 v1, v2, attr0.x": "gfx900",
    "v_interp_p10_f32 v1, v2, v3, v4": "gfx1100",
    "lds_direct_load v1": "gfx1100 gfx1200",
    "exp mrt0 v1, v1, v2, v2": "gfx900 gfx1100",
    "ds_read2_b32 v[2:3], v1": "gfx900",
    "s_load_dword s1, s[2:3], s4": "gfx1030 gfx1250",
    "flat_load_dword v1, v[2:3]": "gfx900",
    "global_load_dword v1, v2, s[2:3]": "gfx90a gfx942 gfx1030 gfx1250",
    "scratch_store_dword v1, v2, off": "gfx900",
    "buffer_load_dword v1, off, s[4:7], s1": "gfx700 gfx942 gfx1250",
    "buffer_load_dword v1, v2, s[4:7], s1": "gfx900",
    "tbuffer_load_format_x v1, off, s[4:7], s1": "gfx900",
    "image_sample v1, v2, s[0:7], s[8:11]": "gfx803 gfx900",
    "image_sample v1, v2, s[0:7], s[8:11] dim:1D": "gfx1030 gfx1200",
}
MODIFIER_VALUES = ("", ":0", ":[0,0]")

# Lines with a place for a name, the names to try there, and processors that between them take them all.
RECENT = "gfx1030 gfx1100 gfx1250"
EVERY_AGE = f"gfx700 gfx801 gfx942 gfx1010 {RECENT}"
LOWER, UPPER = "[a-z]", "(?!BUF_|HW_|MSG_|TH_)[A-Z]"
PLACES = (
    ("v_mov_b32 v1, {}", LOWER, EVERY_AGE),
    ("s_mov_b64 s[0:1], {}", LOWER, EVERY_AGE),
    ("v_accvgpr_read_b32 v1, {}1", LOWER, "gfx942"),
    ("v_mov_b32 v1, {}1", LOWER, "gfx900"),
    ("v_add_f32 v1, {}(v2), v3", LOWER, "gfx900"),
    ("s_waitcnt {}(1)", LOWER, "gfx900"),
    ("s_waitcnt_depctr {}(0)", "depctr", "gfx1030"),
    ("s_delay_alu instid0({})", UPPER, "gfx1100"),
    ("s_delay_alu instskip({})", UPPER, "gfx1100"),
    ("s_getreg_b32 s1, hwreg({})", "HW_", EVERY_AGE),
    ("s_sendmsg sendmsg({})", "MSG_", EVERY_AGE),
    ("s_sendmsg_rtn_b32 s1, sendmsg({})", "MSG_", RECENT),
    ("s_sendmsg sendmsg(MSG_GS_DONE, {})", ".*_OP_", "gfx801"),
    ("s_sendmsg sendmsg(MSG_SYSMSG, {})", ".*_OP_", "gfx801"),
    ("s_set_gpr_idx_on s1, gpr_idx({})", UPPER, "gfx900"),
    ("s_version {}", "UC_", "gfx1100"),
    ("exp {} v1, v1, v2, v2", LOWER, "gfx1030 gfx1100"),
    ("exp {}0 v1, v1, v2, v2", LOWER, "gfx1030 gfx1100"),
    ("v_interp_mov_f32 v1, {}, attr0.x", LOWER, "gfx900"),
    ("v_mov_b32 v1, v2 dst_sel:{}", UPPER, "gfx900"),
    ("v_mov_b32 v1, v2 dst_unused:{}", UPPER, "gfx900"),
    ("ds_swizzle_b32 v1, v2 offset:swizzle({}, 2)", UPPER, "gfx900"),
    ("ds_swizzle_b32 v1, v2 offset:swizzle({}, 2, 1)", UPPER, "gfx900"),
    ("tbuffer_load_format_x v1, off, s[4:7], s1 format:[{}]", "BUF_", "gfx700 gfx900 gfx1030 gfx1100"),
    ("tbuffer_load_format_x v1, off, s[4:7], {}:1, s1", LOWER, "gfx900 gfx1030"),
    ("image_get_resinfo v1, v2, s[0:7] dim:{}", "SQ_RSRC|[123]D|CUBE", "gfx1030"),
    ("global_load_b32 v1, v[2:3], off scope:{}", "SCOPE_", "gfx1200"),
    ("global_load_b32 v1, v[2:3], off th:{}", "TH_", "gfx1200"),
    ("global_load_b32 v1, v[2:3], off th:{} scope:SCOPE_SYS", "TH_", "gfx1200"),
    ("global_store_b32 v[2:3], v1, off th:{}", "TH_", "gfx1200"),
    ("global_store_b32 v[2:3], v1, off th:{} scope:SCOPE_SYS", "TH_", "gfx1200"),
    ("flat_atomic_add_u32 v[2:3], v1 th:{} scope:SCOPE_DEV", "TH_", "gfx1200"),
    ("global_atomic_add_u32 v0, v[2:3], v1, off th:{}", "TH_", "gfx1200"),
    ("v_wmma_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7] matrix_a_fmt:{}", "MATRIX_", "gfx1250"),
    ("v_wmma_ld_scale_paired_b32 v1, v2 matrix_a_scale:{}", "MATRIX_", "gfx1250"),
    ("v_wmma_ld_scale_paired_b32 v1, v2 matrix_a_scale_fmt:{}", "MATRIX_", "gfx1250"),
)


def library(part: str) -> Path:
    return Path(subprocess.check_output(["llvm-config-22", "--libdir"], text=True).strip(), f"libLLVMAMDGPU{part}.a")


def strings(part: str, pattern: bytes) -> set[str]:
    return {found.decode() for found in re.findall(pattern, library(part).read_bytes())}


def literals(part: str) -> set[str]:
    command = ["llvm-readelf-22", "--string-dump=.rodata.str1.1", str(library(part))]
    dump = subprocess.run(command, capture_output=True, text=True, errors="replace", check=True).stdout
    return set(re.findall(r"^\[ *\w+\] +([A-Za-z]\w*)$", dump, re.MULTILINE))


def inlined(section: str) -> set[str]:
    text = re.sub("#.*", "", INLINED.read_text())
    return set(text.split(f"[{section}]")[1].split("[")[0].split())


def llvm_mnemonics() -> set[str]:
    units = rb"(?:v|s|ds|t?buffer|flat|global|scratch|image|lds|tensor|cluster)_\w+"
    instructions = strings("Desc", rb"(?<=\0)" + units.upper().replace(rb"\W", rb"\w"))
    names = {INTERNAL_ENDING.sub("", name.lower()) for name in instructions}
    # In the matcher's table each mnemonic follows its length, which is no letter.
    names |= strings("AsmParser", rb"(?<=[\0-/])" + units)
    candidates = sorted(name for name in names if not re.search("_(e32|e64|dpp|sdwa)$", name))
    return set(candidates) - unknown_to_llvm(candidates)


def llvm_lines() -> list[str]:
    """Each line that LLVM takes somewhere, with a word of its own in one of the places."""
    words = inlined("words")
    words |= literals("AsmParser") | literals("Utils") | set(filter(str.isupper, literals("Desc")))
    words |= {f"TH_{kind}_{hint}" for kind in ("LOAD", "STORE", "ATOMIC") for hint in inlined("hints")}
    words |= {word.removeprefix("SQ_RSRC_IMG_") for word in words}
    lower = sorted(word for word in words if word.islower() and not NO_OPERAND.search(word))
    asked: dict[str, list[str]] = {}
    for line, processors in MODIFIED.items():
        for mcpu in processors.split():
            asked.setdefault(mcpu, []).extend(f"{line} {word}{value}" for word in lower for value in MODIFIER_VALUES)
    for place, pattern, processors in PLACES:
        chosen = lower if pattern == LOWER else [word for word in words if re.match(pattern, word)]
        for mcpu in processors.split():
            asked.setdefault(mcpu, []).extend(map(place.format, chosen))
    taken: set[str] = set()
    for mcpu, lines in asked.items():
        # An encoding with a letter in it took the word for a symbol.
        answers = zip(lines, llvm(Target(mcpu)).assemble(lines), strict=True)
        taken |= {line for line, answer in answers if re.fullmatch("[0-9a-f]+", answer.code)}
    taken |= {re.sub(r" (\w+)$", r" no\1", line) for line in taken if line.rsplit(" ", 1)[0] in MODIFIED}
    taken |= {line[:-1] + "1" for line in taken if line.endswith(":0")}
    return sorted(taken)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["mnemonics", "aliases", "words"])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--only", default="", help="regular expression over the processors' names")
    arguments = parser.parse_args()

    if arguments.job == "mnemonics":
        known = llvm_mnemonics() | inlined("mnemonics")
        missing = sorted(known - {name for (name,) in table(arguments.build, "mnemonics")})
        print(f"LLVM has {len(known)} mnemonics, and we lack {len(missing)}", *missing)
        return int(bool(missing))

    tester = Tester(arguments.build)
    shared = llvm_lines() if arguments.job == "words" else []
    for mcpu, _ in table(arguments.build, "processors"):
        if mcpu in processors_of(LLVM) and re.search(arguments.only, mcpu):
            lines = shared or [line for (line,) in table(arguments.build, "aliases", "1", mcpu)]
            tester.compare(Target(mcpu), lines, [])
    return tester.report(show=100)


if __name__ == "__main__":
    sys.exit(main())
