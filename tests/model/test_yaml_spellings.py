"""However a MIR file spells its YAML, it is read as llc reads it, or is refused."""

import subprocess
import textwrap
from functools import cache

import pytest
from checking import RUN, checked

from gcnfuzz.model import InputError, read_module
from support import function_text, need_tool

IR = "--- |\n  define void @g() { ret void }\n  define void @f() { ret void }\n...\n"
FIRST = function_text("bb.0:\n\n  S_ENDPGM 0", "g")
HEADER = """\
name: f
tracksRegLiveness: true
registers:
  - { id: 0, class: vgpr_32 }
machineFunctionInfo:
  occupancy: 4
"""
BODY = "body: |\n  bb.0:\n    %0 = IMPLICIT_DEF\n\n    S_ENDPGM 0, implicit %0\n"
LIVEINS = "liveins:\n  - { reg: '$vgpr0' }\n"
PLAIN = f"{IR}{FIRST}---\n{HEADER}{BODY}...\n"
FLOW = '{ name: f, body: "bb.0:\\n S_ENDPGM 0\\n" }'


def spelt(old, new):
    before, found, after = PLAIN.rpartition(old)
    assert found
    return before + new + after


READ = {
    "space before the colon": spelt("body:", "body :"),
    "tab before the colon": spelt("body:", "body\t:"),
    "spaces before all colons": PLAIN.replace(": ", "  : ").replace("s:\n", "s :\n"),
    "single quotes": spelt("body:", "'body':"),
    "double quotes": spelt("body:", '"body" :'),
    "quoted name key": spelt("name:", '"name":'),
    "quoted inner keys": spelt("class:", "'class':").replace("occupancy", '"occupancy"'),
    "strip": spelt("body: |", "body: |-"),
    "keep": spelt("body: |", "body: |+ # comment"),
    "indentation indicator": spelt("body: |", "body: |2"),
    "anchor on the body": spelt("body: |", "body: &code |"),
    "tag on the body": spelt("body: |", "body: !!str |"),
    "tag on a document": spelt("---", "--- !mir # comment"),
    "tag on the IR": spelt("--- |", "--- !ir |-"),
    "directive": "%YAML 1.2\n" + PLAIN,
    "no start": f"{HEADER}{BODY}...\n{FIRST}",
    "no ends": PLAIN.replace("...\n", ""),
    "only ends": spelt("---\n", ""),
    "empty documents": spelt("---\n", "---\n...\n---\n# comment\n---\n"),
    "indented document": spelt(HEADER + BODY, textwrap.indent(HEADER + BODY, "   ")),
    "body first": spelt(HEADER + BODY, BODY + HEADER),
    "odd key after the body": spelt(HEADER + BODY, BODY + HEADER.replace("name:", "'name' :")),
    "live-ins after the body": spelt(BODY, BODY + LIVEINS),
    "flow live-ins after the body": spelt(BODY, BODY + "liveins: [ { reg: '$vgpr0' } ]\n"),
    "list over lines": spelt("\n  - { id: 0, class: vgpr_32 }", " [\n  { id: 0, class: vgpr_32 }\n]"),
}  # fmt: skip
REFUSED = {
    "flow mapping": (spelt(HEADER + BODY, FLOW + "\n"), 14),
    "flow mapping after the marker": (spelt(f"---\n{HEADER}{BODY}", f"--- {FLOW}\n"), 13),
    "flow mapping after the end": (spelt(f"...\n---\n{HEADER}{BODY}", f"... {FLOW}\n"), 12),
    "explicit key": (spelt("body: |", "? body\n: |"), 20),
    "anchor on a key": (spelt("body:", "&key body:"), 20),
    "tag on a key": (spelt("body:", "!!str body:"), 20),
    "folded body": (spelt("body: |", "body: >"), 20),
    "quoted body": (spelt(BODY, 'body: "bb.0:\\n S_ENDPGM 0"\n'), 20),
    "scalar on the next line": (spelt("body: |", "body:\n |"), 21),
    "anchor on the name": (spelt("name: f", "name: &name f"), 14),
    "name as a block": (spelt("name: f", "name: |-\n  f"), 14),
    "name on the next line": (spelt("name: f", "name: # comment\n  f"), 14),
    "name over two lines": (f"{FIRST}---\n{HEADER}{BODY}".replace("name: f", "name: f\n  h"), 10),
    "tag on a value": (spelt("occupancy: 4", "occupancy: !!int 4"), 19),
    "explicit inner key": (spelt("occupancy: 4", "? occupancy\n  : 4"), 19),
    "folded IR": (spelt("--- |", "--- >"), 1),
    "no marker after the IR": (PLAIN.replace("...\n---\n", "", 1), 4),
    "comment over lines": (spelt("IMPLICIT_DEF\n", "IMPLICIT_DEF /*\n    S_NOP 0 */\n"), 22),
}


@cache
def as_llc_reads(text):
    command = [need_tool("llc-22"), "-mtriple=amdgcn", "-mcpu=gfx942", "-x=mir", "-run-pass=none"]
    done = subprocess.run(command, input=text, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("text", READ.values(), ids=READ)
def test_it_is_read_as_llc_reads_it(text):
    module = read_module(text)
    assert as_llc_reads(str(module)) == as_llc_reads(text)
    functions = {function.name: function for function in module.functions}
    assert {name: function.size for name, function in functions.items()} == {"g": 1, "f": 2}
    assert (functions["f"].occupancy, functions["f"].classes["%0"].name) == (4, "vgpr_32")


@pytest.mark.parametrize(("text", "line"), REFUSED.values(), ids=REFUSED)
def test_what_only_llc_reads_is_refused_at_its_line(text, line):
    assert all(function.blocks for function in read_module(as_llc_reads(text)).functions)
    with pytest.raises(InputError) as raised:
        read_module(text)
    assert raised.value.line == line, raised.value


@pytest.mark.parametrize("key", ['"b\\x6fdy": |', "Body: |", "body\xa0: |", "body:|"])
def test_no_other_key_makes_a_function_look_empty(embedded, tmp_path, key):
    (tmp_path / "f.mir").write_text(RUN + spelt("body: |", key))
    results = checked(embedded, tmp_path / "f.mir")
    assert results.errors or results.cases == 2
