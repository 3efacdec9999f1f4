"""Each ability is in C++, C and Python, under one name."""

import dataclasses
import re
from pathlib import Path

import wavesmith

HEADERS = Path(__file__).parents[2] / "include/wavesmith"
CLASSES = {"Target": "target", "Register": "register", "Instruction": "instruction", "Binary": "binary"}
CLASSES |= {"CodeObject": "object"}

# What a language does with its own means, and the name under which it does so.
IN_C = {
    "decode_all": "decode",
    "render": "rendered",
    "trait_name": "traits",
    "Binary.object": "binary_object",
    "Binary.size": "object_count",
    "Binary.view": "binary_from_bytes",
    "Instruction.operand": "instruction_operands",
    "Instruction.operand_count": "instruction_operands",
    "CodeObject.kernel": "kernels",
    "Register.named": "register_parse",
    "Target.with": "target_override",
    "Target.options": "target_override",
}
IN_PYTHON = {
    "decode_all": "decode",
    "render": "rendered",
    "trait_name": "traits",
    "version": "__version__",
    "Binary.object": "__getitem__",
    "Binary.size": "__len__",
    "Binary.view": "from_bytes",
    "Instruction.has": "traits",
    "Instruction.operand": "operands",
    "Instruction.operand_count": "operands",
    "Instruction.set_address": "address",
    "Register.named": "__init__",
    "Target.with": "__init__",
    "Target.options": "__reduce__",
}
ONLY_C = {"error_message", "integer", "real", "disassemble_alone", "target_parse", "target_set_llvm_version"}


def without_comments(text):
    return re.sub(r"//.*|/\*(?s:.*?)\*/", "", text)


def cpp_abilities():
    """Free functions by their names, and the members of the classes above as `Class.member`."""
    text = without_comments("".join(path.read_text() for path in sorted(HEADERS.glob("*.hpp"))))
    names = set(re.findall(r"^(?:constexpr )?(?:const )?[\w:<>*]+ (\w+)\(", text, re.M))
    for name in CLASSES:
        body = re.search(rf"^(?:class|struct) {name} {{(.*?)^(?: private:|}};)", text, re.M | re.S)[1]
        names |= {f"{name}.{member}" for member in re.findall(r"^  \S.*?[\w>&] ([a-z_]+)\(", body, re.M)}
    return names


C_TEXT = without_comments((HEADERS / "wavesmith.h").read_text())
C_FUNCTIONS = set(re.findall(r"\bwavesmith_(\w+)\(", C_TEXT))


def c_members(struct):
    return set(re.findall(r"\w+", re.search(rf"struct wavesmith_{struct} {{(.*?)}}", C_TEXT, re.S)[1]))


def c_spellings(ability):
    owner, _, name = ability.rpartition(".")
    prefixes = [CLASSES[owner]] if owner else CLASSES.values()
    return {IN_C.get(ability, name), *(f"{prefix}_{name}" for prefix in prefixes)}


def python_has(owner, name):
    if owner:
        return hasattr(getattr(wavesmith, owner), name)
    types = [each for each in vars(wavesmith).values() if isinstance(each, type)]
    fields = {field.name for each in types if dataclasses.is_dataclass(each) for field in dataclasses.fields(each)}
    return name in wavesmith.__all__ or name in fields or any(hasattr(getattr(wavesmith, c), name) for c in CLASSES)


def test_the_headers_are_understood():
    assert {"check", "analyze", "link", "vgpr", "version", "CodeObject.symbols", "Binary.open"} <= cpp_abilities()
    assert {*IN_C, *IN_PYTHON} <= cpp_abilities()
    assert ONLY_C <= C_FUNCTIONS


def test_c_has_all_of_cpp():
    def is_in_c(ability):
        owner = ability.rpartition(".")[0]
        members = c_members(CLASSES[owner]) if owner else {"rendered", "traits"}
        return c_spellings(ability) & (C_FUNCTIONS | members)

    assert [each for each in sorted(cpp_abilities()) if not is_in_c(each)] == []


def test_python_has_all_of_cpp():
    def is_in_python(ability):
        owner, _, name = ability.rpartition(".")
        return python_has(owner, IN_PYTHON.get(ability, name))

    assert [each for each in sorted(cpp_abilities()) if not is_in_python(each)] == []


def test_cpp_has_all_of_c():
    known = {spelling for each in cpp_abilities() for spelling in c_spellings(each)} | ONLY_C
    assert [name for name in sorted(C_FUNCTIONS - known) if not name.endswith("_free")] == []


def test_cpp_has_all_of_python():
    abilities = cpp_abilities()
    functions = [name for name in wavesmith.__all__ if name[0].islower()]
    members = [(owner, name) for owner in CLASSES for name in vars(getattr(wavesmith, owner)) if name[0] != "_"]
    data = {"Register.file", "Register.first", "Register.count", "Register.part"}
    assert [name for name in functions if name not in abilities] == []
    assert [each for each in members if not {each[1], ".".join(each)} & (abilities | data)] == []
