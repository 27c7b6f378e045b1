"""The import directions of docs/architecture.md."""

import ast
import re

import pytest

from support import ROOT

MAY_IMPORT = {
    "model": set(),
    "generators": {"model"},
    "properties": {"model"},
    "corpus": {"model", "properties"},
    "fuzz": {"model", "generators", "properties", "corpus"},
}


def imports_of(relative_path, source):
    """Each imported name in full, without the leading `gcnfuzz`."""
    package = list(relative_path.parent.parts)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.removeprefix("gcnfuzz.") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            for alias in node.names:
                name = ".".join(filter(None, [*base, node.module, alias.name]))
                yield name.removeprefix("gcnfuzz.")


def all_imports(package):
    for file in sorted((ROOT / package).rglob("*.py")):
        relative = file.relative_to(ROOT)
        for name in imports_of(relative, file.read_text()):
            yield relative, name


def test_relative_imports_are_resolved():
    source = "from ...fuzz.llvm import x\nfrom . import y\nimport gcnfuzz.generators"
    found = set(imports_of(ROOT.joinpath("model/mir/a.py").relative_to(ROOT), source))
    assert found == {"fuzz.llvm.x", "model.mir.y", "generators"}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_packages_import_only_downwards(package):
    forbidden = {*MAY_IMPORT} - MAY_IMPORT[package] - {package}
    assert [(f, n) for f, n in all_imports(package) if n.split(".")[0] in forbidden] == []


def test_the_judge_does_not_know_the_modelled_scheduler():
    users = {file for file, name in all_imports("properties") if name.startswith("model.scheduler")}
    assert {file for file in users if "lemmas" not in str(file)} == set()


def test_one_module_holds_the_private_abi():
    files = [file for package in MAY_IMPORT for file in (ROOT / package).rglob("*.py")]
    assert [file.name for file in files if "_ZN4llvm" in file.read_text()] == ["wheel.py"]
    assert [n for p in MAY_IMPORT for _, n in all_imports(p) if n.startswith("triton")] == []


def test_each_part_of_fuzz_imports_only_those_that_the_manual_lists_before_it():
    section = (ROOT / "docs/architecture.md").read_text().partition("## `fuzz/`")[2]
    cells = " ".join(re.findall(r"(?m)^\| (`[^|]*)", section))
    parts = re.findall(r"`(\w+)", cells)
    for file, name in all_imports("fuzz"):
        if name.startswith("fuzz.") and file.parts[1] != "__init__.py":
            own = file.parts[1].removesuffix(".py")
            assert parts.index(name.split(".")[1]) <= parts.index(own), (file, name)
