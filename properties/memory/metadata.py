"""Alias scopes and type-based alias analysis, read from IR metadata."""

import re
from collections.abc import Iterator

from ...model.mir import MemoryOperand, split_outside_brackets

_NODE = re.compile(r"(![\w.]+) = (?:distinct )?!\{(.*)\}")


class Metadata:
    def __init__(self, text: str) -> None:
        self._nodes = dict(_NODE.findall(text))

    def separates(self, first: MemoryOperand, second: MemoryOperand) -> bool:
        return (
            self._out_of_scope(first, second)
            or self._out_of_scope(second, first)
            or self._types_differ(first.metadata.get("!tbaa"), second.metadata.get("!tbaa"))
        )

    def _items(self, node: str | None) -> list[str]:
        """The operands of a node, given by name or written in place."""
        node = node or ""
        content = node[2:-1] if node.startswith("!{") else self._nodes.get(node, "")
        return [item.strip() for item in split_outside_brackets(content, ",")] if content else []

    def _out_of_scope(self, first: MemoryOperand, second: MemoryOperand) -> bool:
        """Whether, in some domain, the second access excludes every scope of the first."""
        excluded = set(self._items(second.metadata.get("!noalias")))
        domains: dict[tuple[str, ...], set[str]] = {}
        for scope in self._items(first.metadata.get("!alias.scope")):
            domains.setdefault(tuple(self._items(scope)[1:2]), set()).add(scope)
        return any(domain and scopes <= excluded for domain, scopes in domains.items())

    def _types_differ(self, first: str | None, second: str | None) -> bool:
        tags = [self._tag(first), self._tag(second)]
        if tags[0] is None or tags[1] is None:
            return False
        chains = [[node for node, _ in self._path(tag[1], 0)] for tag in (tags[0], tags[1])]
        common = next((node for node in chains[0] if node in chains[1]), None)
        if common is None:
            return False
        for (base, accessed, offset), (inner, _, inner_offset) in (
            (tags[0], tags[1]),
            (
                tags[1],
                tags[0],
            ),
        ):
            if base == accessed == common:
                return False
            for node, remaining in self._path(base, offset):
                if node == inner:
                    return remaining != inner_offset
        return True

    def _tag(self, node: str | None) -> tuple[str, str, int] | None:
        """The outer type, the accessed type, and the offset of the one in the other."""
        items = self._items(node)
        if len(items) >= 3 and items[0] in self._nodes:
            return items[0], items[1], _integer(items[2])
        return (node, node, 0) if node and items else None

    def _path(self, node: str, offset: int) -> Iterator[tuple[str, int]]:
        """From a struct through the field at the offset, then through its ancestors."""
        seen: set[str] = set()
        while node in self._nodes and node not in seen:
            seen.add(node)
            yield node, offset
            items = [*self._items(node), "i64 0"]
            fields = zip(items[1::2], map(_integer, items[2::2]), strict=False)
            node, start = [("", 0), *(field for field in fields if field[1] <= offset)][-1]
            offset -= start


def _integer(item: str) -> int:
    number = re.fullmatch(r"i\d+ (\d{1,20})", item)
    return int(number[1]) if number else 0
