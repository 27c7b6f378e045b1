"""Passes that make the IR a stub, and then drop it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ....model import Function, Instruction, Module
from ....model.mir import (
    IrFunction,
    parse_instruction,
    parse_memory_operand,
    split_outside_brackets,
)
from ..draft import NO_EDITS, Draft, Edits
from ..places import without_spans
from .simplifying import without_pointer

_GLOBAL = re.compile(r'@(?:"[^"]*"|[\w$.-]+)')
_IR_NAME = re.compile(
    r"(%(?:bb|stack)\.\d+)\.[\w$.-]+|, debug-info-\w+: \'[^\']*\'|(?<=, name: )[^,]*"
)
_CONVENTION = re.compile(r"\bamdgpu_\w+ ")


def stub_ir(case: Draft) -> Edits:
    """Puts an empty definition with the same attributes for the IR.

    Memory operands lose their pointers, or each pointer becomes a `noalias` parameter: the first
    forbids reorderings that the IR allowed, and the second allows more.
    """
    module = case.module

    def apply(chosen: Sequence[bool]) -> Draft | None:
        stubs = [
            _stubbed(module, function, keeps_pointers=not chosen[-1])
            for function in module.functions
        ]
        functions = [function for function, _ in stubs]
        used = {
            name for f in functions for i in f.instructions() for name in _GLOBAL.findall(i.text)
        }
        defined = {f"@{definition.spelling}" for definition in _definitions(module)}
        declarations = [_declaration(module.ir or "", name) for name in sorted(used - defined)]
        ir = "".join([*declarations, *(definition for _, definition in stubs)])
        return replace(case, module=Module(ir, functions))

    return Edits([False, True] if module.ir and not is_stub(module) else (), apply)


def is_stub(module: Module) -> bool:
    """Whether each function's IR is one line that can be repeated under another name."""
    definitions = module.ir_functions.values()
    return module.ir is None or (
        len(definitions) == len(module.functions)
        and all(definition.body == " ret void " for definition in definitions)
        and "!" not in module.ir
        and "attributes #" not in module.ir
    )


def _definitions(module: Module) -> list[IrFunction]:
    return [module.ir_functions[f.name] for f in module.functions if f.name in module.ir_functions]


def _stubbed(module: Module, function: Function, keeps_pointers: bool) -> tuple[Function, str]:
    parameters: dict[tuple[str, int], str] = {}

    def memory(text: str) -> str:
        access, plain = parse_memory_operand(text), without_pointer(text)
        if not keeps_pointers or not access or not access.pointer.startswith(("%ir.", "`", "@")):
            return plain
        name = parameters.setdefault((access.pointer, access.address_space), f"p{len(parameters)}")
        word = (
            "on"
            if {"load", "store"} <= access.words
            else "from"
            if "load" in access.words
            else "into"
        )
        first, *rest = split_outside_brackets(plain[1:-1], ",")
        offset = f" + {access.offset}" if access.offset > 0 else ""
        return "(" + ",".join([f"{first} {word} %ir.{name}{offset}", *rest]) + ")"

    def change(instruction: Instruction) -> Instruction:
        members = [change(member) for member in instruction.members]
        if instruction.memory or instruction.attachments:
            instruction = instruction.replace(
                memory=[*map(memory, instruction.memory)], attachments=()
            )
        plain = parse_instruction(_without_ir_names(instruction.text))
        return plain.bundled_with(members) if members else plain

    blocks = [
        replace(
            block, suffix="", successors=block.successors and _without_ir_names(block.successors)
        )
        for block in function.map_instructions(change).blocks
    ]
    definition = module.ir_functions.get(function.name)
    head = (
        (module.ir or "")[definition.start : definition.end].partition("@")[0] if definition else ""
    )
    convention = _CONVENTION.search(head)
    declared = ", ".join(
        f"ptr addrspace({space}) noalias %{name}" for (_, space), name in parameters.items()
    )
    attributes = "".join(
        f' "{name}"="{value}"' if value else f' "{name}"'
        for name, value in module.attributes(function).items()
        if not _CONVENTION.fullmatch(name + " ")
    )
    spelling = definition.spelling if definition else function.name
    ir = f"define {convention[0] if convention else ''}void @{spelling}({declared})"
    ir += f"{attributes} {{ ret void }}\n"
    return Function(function.name, _without_ir_names(function.header), blocks), ir


def _without_ir_names(text: str) -> str:
    return _IR_NAME.sub(lambda match: match[1] or ("" if match[0].startswith(",") else "''"), text)


def _declaration(ir: str, name: str) -> str:
    variable = re.search(
        rf"^{re.escape(name)} = [^\n]*?(addrspace\(\d+\) )?(?:global|constant)\b", ir, re.M
    )
    return (
        f"{name} = external {variable[1] or ''}global i8\n"
        if variable
        else f"declare void {name}()\n"
    )


def drop_ir_words(case: Draft) -> Edits:
    """Attributes, the calling convention, and parameters and declarations that nothing names."""
    module = case.module
    if not module.ir or not is_stub(module):
        return NO_EDITS
    ir, code = module.ir, "".join(map(str, module.functions))
    spans = [m.span() for m in re.finditer(r'(?<!@) "[^"]*"(?:="[^"]*")?|amdgpu_\w+ (?=void)', ir)]
    unused = re.finditer(
        r"ptr addrspace\(\d+\) noalias %(\w+)(?:, )?|^(?:declare void )?(@\S+?)[ (].*\n", ir, re.M
    )
    spans += [
        m.span()
        for m in unused
        if not re.search(re.escape(m[2] or f"%ir.{m[1]}") + r"(?![\w.])", code)
    ]

    def apply(chosen: Sequence[tuple[int, int]]) -> Draft:
        return replace(
            case, module=Module(without_spans(ir, chosen).replace(", )", ")"), module.functions)
        )

    return Edits(sorted(spans), apply)


def drop_target(case: Draft) -> Edits:
    """The RUN line names the CPU."""
    ir = case.module.ir or ""
    spans = [match.span() for match in re.finditer(r' "target-(?:cpu|features)"="[^"]*"', ir)]
    return Edits(
        spans,
        lambda chosen: replace(
            case, module=Module(without_spans(ir, chosen), case.module.functions)
        ),
    )


def drop_ir(case: Draft) -> Edits:
    """LLVM then makes up a plain function for each."""
    needs_ir = any(
        "@" in i.text or "%ir" in i.text for f in case.module.functions for i in f.instructions()
    )
    return Edits(
        () if needs_ir else [None],
        lambda _: replace(case, module=Module(None, case.module.functions)),
    )


def plain_name(case: Draft) -> Edits:
    can_rename = len(case.module.functions) == 1 and is_stub(case.module)
    return Edits(
        [None] if can_rename else (), lambda _: replace(case, module=renamed(case.module, "f"))
    )


def renamed(module: Module, name: str) -> Module:
    """For a module of one function."""
    (function,) = module.functions
    header = re.sub(r"(?m)^name:.*", f"name: {name}", function.header, count=1)
    definition = module.ir_functions.get(function.name)
    ir = (
        module.ir.replace(f"@{definition.spelling}(", f"@{name}(")
        if module.ir and definition
        else module.ir
    )
    return Module(ir, [Function(name, header, function.blocks)])
