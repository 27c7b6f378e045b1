"""JUnit XML: a suite for each file, and a test case for each of its functions."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...model import InputError
from ..printable import printable
from ..storage import is_there
from ..store.results import Results
from .remarks import Remark, by_function

_TAGS = {"failed": "failure", "error": "error"}
"""Any other ending but a pass is `skipped`."""
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def require_replaceable(file: Path) -> None:
    """`--junit *.mir` must not cost a test."""
    if not is_there(file):
        return
    is_xml = False
    with suppress(OSError):
        is_xml = file.is_file() and file.read_bytes().lstrip()[:1] in (b"", b"<")
    if not is_xml:
        raise InputError("not a JUnit report: choose another --junit", path=str(file))


def junit_xml(files: Mapping[str, Results]) -> str:
    """What concerns no one file comes under the empty path."""
    root = Element("testsuites", name="gcnfuzz")
    for path, results in files.items():
        cases, name = by_function(path, results), printable(path, keeps="") or "gcnfuzz"
        if not cases and not results.notices:
            continue
        suite = SubElement(root, "testsuite", name=name)
        for function, remarks in cases.items():
            case = SubElement(suite, "testcase", classname=name)
            case.set("name", printable(function, keeps="") or "(input)")
            case.attrib |= {"file": name} if path else {}
            _add_remarks(case, remarks)
        left_out = [f"left out: {what}" for what in results.left_out]
        if lines := results.notices + left_out:
            SubElement(suite, "system-out").text = printable("\n".join(lines))
    for parent in (root, *root):
        for attribute, tag in _COUNTS.items():
            parent.set(attribute, str(len(list(parent.iter(tag)))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def _add_remarks(case: Element, remarks: Sequence[Remark]) -> None:
    if not remarks:
        return
    gravest = remarks[0]
    case.attrib |= {"line": str(gravest.line)} if gravest.line else {}
    if gravest.ending == "passed":
        element = SubElement(case, "system-out")
    else:
        element = SubElement(case, _TAGS.get(gravest.ending, "skipped"), type=gravest.title)
        element.set("message", printable(str(gravest), keeps=""))
    element.text = printable("\n".join("\n    ".join([str(r), *r.context]) for r in remarks))
