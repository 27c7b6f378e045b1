"""What tests share: outside tools, the reference folder, the command line and small functions."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from gcnfuzz.model import read_module

ROOT = Path(__file__).parent.parent
CORPUS = ROOT / "corpus"
DATA = ROOT / "tests" / "data"
SHARED = ROOT.parent / "shared"
COMMAND = str(Path(sys.executable).with_name("gcnfuzz"))


def need_tool(name):
    if path := shutil.which(name):
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{name} is missing, and CI must have it")
    pytest.skip(f"{name} is missing")


def need_shared():
    """It holds LLVM's own text, which cannot come with the project, so CI may lack it too."""
    if not (SHARED / "llvm-tests").is_dir():
        pytest.skip("the reference folder ../shared, with LLVM's own tests, is missing")
    return SHARED


@dataclass
class Run:
    returncode: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def gcnfuzz(*arguments, cwd=None, stdin=""):
    done = subprocess.run(
        [COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, input=stdin
    )
    return Run(done.returncode, done.stdout, done.stderr)


def function_text(body, name="f", header=""):
    """A MIR document. A body with no label gets one block with some live-in registers."""
    body = textwrap.dedent(body).strip("\n")
    if not body.startswith("bb."):
        body = "bb.0:\nliveins: $vgpr0, $vgpr1, $vgpr2_vgpr3, $sgpr4_sgpr5, $sgpr6\n" + body
    indented = textwrap.indent(body, "  ")
    return f"---\nname: {name}\ntracksRegLiveness: true\n{header}body: |\n{indented}\n...\n"


def module_of(body, name="f", header=""):
    return read_module(function_text(body, name, header))


def script(folder, text, name="llc"):
    """A wrapper, which stands for a patched build."""
    (file := folder / name).write_text(f"#!/bin/bash\n{text}\n")
    file.chmod(0o755)
    return file
