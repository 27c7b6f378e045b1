import os
import shutil
import subprocess
import sys
import zipfile

from gcnfuzz.fuzz.cli import main
from support import ROOT

PACKAGES = ("corpus", "fuzz", "generators", "model", "properties")


def test_the_wheel_is_whole_and_runs_outside_the_checkout(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    for package in PACKAGES:
        shutil.copytree(
            ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {f"gcnfuzz/{f.relative_to(source)}" for f in source.glob("*/**/*") if f.is_file()}
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected
        wheel.extractall(installed)
    script = f"import {main.__module__} as app; assert app.__file__.startswith({str(installed)!r}); app.main()"
    run = subprocess.run(
        [sys.executable, "-c", script, "run", "--cases", "20", "--seed", "1", "--known", installed / "gcnfuzz/corpus/dead-lane-def-sunk.mir"],
        env={**os.environ, "PYTHONPATH": str(installed)}, cwd=tmp_path, capture_output=True, text=True,
    )  # fmt: skip
    assert run.returncode in (0, 1), run.stderr
    assert "20 cases" in run.stdout
