"""The little that we need from the LLVM IR at the top of a MIR file."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

_GLOBAL = re.compile(r'@("[^"]*"|[\w$.-]+)')
_DEFINE = re.compile(
    rf"^[ \t]*+define\b(?:[^@\n]++|\n(?![ \t]*+define\b))*+{_GLOBAL.pattern}\s*\(", re.MULTILINE
)
_BRACKET = re.compile(r'"[^"]*"|;.*|([({])|([)}])')
_ATTRIBUTE_GROUP = re.compile(r'attributes\s+(#\d+)\s*=\s*\{((?:"[^"]*"|[^{}"])*+)\}')
_GROUP_REFERENCE = re.compile(r"#\d+")
_STRING_ATTRIBUTE = re.compile(r'"([^"]*)"(?:\s*=\s*"([^"]*)")?')

_LINKAGE = re.compile(
    r"define\s+(?:(?:private|internal|external|available_externally|(?:linkonce|weak)(?:_odr)?)\s+)?"
)
_COMDAT = re.compile(r" comdat(?:\([^()]*\))?(?= )")
_FUNCTION_ALIAS = re.compile(
    r'^[ \t]*+(@(?:"[^"\n]*"|[\w$.-]+)) = (?>[\w ]*?\balias )(?>(.*?) \()(.*)\), ptr .*', re.M
)
_KEYWORDS = re.compile(r"(?<=[\s{)])(optnone|null_pointer_is_valid|amdgpu_kernel)(?=[\s{]|$)")


@dataclass(frozen=True, slots=True)
class IrFunction:
    spelling: str
    """The name as IR writes it, which may be quoted."""
    start: int
    end: int
    parameters: str
    body: str
    attributes: dict[str, str]
    """The string attributes, and with empty values the keywords that matter to us."""


def unescape(name: str) -> str:
    """An IR name without its quotes and hexadecimal escapes."""
    if not name.startswith('"'):
        return name
    raw = re.sub(rb"\\([0-9a-fA-F]{2})", lambda m: bytes.fromhex(m[1].decode()), name.encode())
    return raw[1:-1].decode(errors="replace")


def ir_functions(ir: str) -> dict[str, IrFunction]:
    groups = dict(_ATTRIBUTE_GROUP.findall(ir))
    found: dict[str, IrFunction] = {}
    end = 0
    while define := _DEFINE.search(ir, end):
        parameters_end = _closing(ir, define.end())
        body_start = ir.find("{", parameters_end) + 1 or len(ir)
        end = _closing(ir, body_start)
        declared = ir[parameters_end:body_start]
        for group in dict.fromkeys(_GROUP_REFERENCE.findall(declared)):
            declared += " " + groups.get(group, "")
        found[unescape(define[1])] = IrFunction(
            define[1],
            define.start(),
            end + ir.startswith("\n", end),
            ir[define.end() : parameters_end - 1],
            ir[body_start : end - 1],
            dict(_STRING_ATTRIBUTE.findall(declared))
            | dict.fromkeys(_KEYWORDS.findall(define[0] + declared), ""),
        )
    return found


def _closing(text: str, start: int) -> int:
    """The position after the bracket that closes the one just before `start`."""
    depth = 1
    for token in _BRACKET.finditer(text, start):
        if token.lastindex:
            depth += 1 if token[1] else -1
        if depth == 0:
            return token.end()
    return len(text)


def drop_definitions(ir: str, functions: Sequence[IrFunction]) -> str:
    """Remove these definitions. Any that the rest of the IR refers to stays, but gets no code."""
    mentions = Counter(_GLOBAL.findall(ir))
    parts, position = [], 0
    for function in sorted(functions, key=lambda function: function.start):
        parts.append(ir[position : function.start])
        position = function.end
        if mentions[function.spelling] > 1:
            parts.append(_without_code(ir[function.start : function.end]))
    # An alias must lead to code, and a declaration serves its users as well.
    return _FUNCTION_ALIAS.sub(r"declare \2 \1(\3)", "".join(parts) + ir[position:])


def _without_code(definition: str) -> str:
    """llc crashes on a definition that has no machine function, unless its code is elsewhere."""
    head, brace, body = definition.partition("{\n")
    head = _COMDAT.sub("", _LINKAGE.sub("define available_externally ", head, count=1))
    return head + brace + body


def without_unneeded(ir: str, names: Collection[str]) -> str:
    """Without those of these definitions that nothing which stays refers to."""
    functions = ir_functions(ir)
    dropped = {f.spelling: f for name, f in functions.items() if name in names}
    pending = [_without(ir, dropped.values())]
    while pending:
        needed = [dropped.pop(s) for s in set(_GLOBAL.findall(pending.pop())) if s in dropped]
        pending += [function.body for function in needed]
    return _without(ir, dropped.values())


def _without(ir: str, functions: Iterable[IrFunction]) -> str:
    spans = sorted((function.start, function.end) for function in functions)
    starts, ends = (0, *(end for _, end in spans)), (*(start for start, _ in spans), len(ir))
    return "".join(ir[start:end] for start, end in zip(starts, ends, strict=True))


def with_declaration(ir: str, name: str) -> str:
    """In place of that function's definition, if there is one."""
    if not (function := ir_functions(ir).get(name)):
        return ir
    start = ir.index(f"@{function.spelling}", function.start)
    head = _LINKAGE.sub("declare ", ir[function.start : start], count=1)
    declaration = f"{head}@{function.spelling}({function.parameters})\n"
    return _FUNCTION_ALIAS.sub(
        r"declare \2 \1(\3)", ir[: function.start] + declaration + ir[function.end :]
    )
