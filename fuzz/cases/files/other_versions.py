"""Lets one version of LLVM read what another printed, by asking it what it objects to."""

import difflib
import re
from dataclasses import replace

from ....model import Config, Failed, Instruction, Module
from ....model.mir import parse_instruction
from ...llvm import Llvm

_UNKNOWN_KEY = re.compile(r"unknown key '([\w-]+)'")
# These held a block, and from LLVM 22 on hold a list.
_EMPTY_KEY = re.compile(r"^\s*(savePoint|restorePoint):\s*(?:''|\[\s*\])\s*$", re.MULTILINE)
_BAD_FLOAT = re.compile(r"expected value token|floating point constant invalid")
_FLOAT = re.compile(
    r'("[^"\n]*")|(?<=[ (])'
    r"(?:-?\d+\.\d+e[+-]\d+|f0x[\dA-F]+|[+-](?:inf|[qs]?nan(?:\(\w+\))?))(?!\w)"
)


def for_other_version(llvm: Llvm, module: Module, config: Config, notices: list[str]) -> Module:
    """Takes out what another LLVM version printed, this one cannot read, and no schedule needs."""
    dropped: list[str] = []
    while failure := _refusal(llvm, module, config):
        if (key := _foreign_key(failure)) and key not in dropped:
            dropped.append(key)
            module = _without_key(module, key)
        elif _BAD_FLOAT.search(failure.message) and (plain := _with_plain_floats(module)):
            module = plain
            notices.append(
                f"repaired: wrote 1.0 for the IR's floats, whose spelling {llvm.name} does not know"
            )
        else:
            break
    if dropped:
        notices.append(
            f"repaired: dropped keys that {llvm.name} does not know: {', '.join(dropped)}"
        )
    return module


def _refusal(llvm: Llvm, module: Module, config: Config) -> Failed | None:
    """One printer wrote all functions, so only the smallest is asked about."""
    smallest = sorted(module.functions, key=lambda function: function.size)[:1]
    # The IR of the others must be read too, and stays if something mentions them.
    mentions = " ".join(f"@{definition.spelling}" for definition in module.ir_functions.values())
    whole = Module(module.ir and f"{module.ir}; {mentions}\n", module.functions)
    outcomes = llvm.read_back(whole.with_functions(smallest), config)
    return next((outcome for outcome in outcomes if isinstance(outcome, Failed)), None)


def _foreign_key(failure: Failed) -> str | None:
    if unknown := _UNKNOWN_KEY.match(failure.message):
        return None if _is_typing_error(unknown[1]) else unknown[1]
    empty = _EMPTY_KEY.search(failure.log)
    return empty[1] if empty else None


def _without_key(module: Module, key: str) -> Module:
    block = re.compile(rf"^( *){key}:.*\n(?:\1(?: |- ).*\n)*", re.MULTILINE)
    flow = re.compile(rf",\s*{key}:\s*(?:\[[^\]]*\]|'[^']*'|[^,}}]*)")
    functions = [replace(f, header=block.sub("", flow.sub("", f.header))) for f in module.functions]
    return Module(module.ir, functions)


def _with_plain_floats(module: Module) -> Module | None:
    """None if that changes nothing. The code has its own copy of each constant, as an integer."""

    def plain(text: str) -> str:
        return _FLOAT.sub(lambda match: match[1] or "1.0", text)

    def in_debug_value(instruction: Instruction) -> Instruction:
        return parse_instruction(plain(instruction.text)) if instruction.is_debug else instruction

    if not module.ir or (ir := plain(module.ir)) == module.ir:
        return None
    return Module(ir, [function.map_instructions(in_debug_value) for function in module.functions])


def _is_typing_error(key: str) -> bool:
    """Dropping a misspelled `tracksRegLiveness` would silently check another function."""
    meaningful = (
        "tracksRegLiveness",
        "machineFunctionInfo",
        "isEntryFunction",
        "registers",
        "body",
    )
    return key not in meaningful and bool(difflib.get_close_matches(key, meaningful, cutoff=0.85))
