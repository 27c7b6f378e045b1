"""The shipped workflow's own commands, on a pull request that tries to excuse itself."""

import os
import subprocess
from pathlib import Path

import yaml
from checking import BUG, GOOD, RUN

from support import COMMAND, ROOT, gcnfuzz, need_tool

WORKFLOW = yaml.safe_load((ROOT / "docs/workflows/pull-request.yml").read_text())


def test_a_pull_request_cannot_excuse_its_own_finding(tmp_path):
    checkout, known = tmp_path / "checkout", WORKFLOW["env"]["KNOWN"]
    (checkout / "tests").mkdir(parents=True)
    git = [need_tool("git"), "-C", checkout, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)

    def commit_and_accept(text):
        (checkout / "tests/f.mir").write_text(text)
        assert gcnfuzz("check", "--accept", known, "tests", cwd=checkout).returncode == 0
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", "change", "--no-gpg-sign"], check=True)

    def gate():
        steps = [step["run"] for step in WORKFLOW["jobs"]["check"]["steps"] if "run" in step]
        script = "\n".join(step for step in steps if not step.startswith("pip "))
        path = f"{Path(COMMAND).parent}:{os.environ['PATH']}"
        environment = os.environ | WORKFLOW["env"] | {"RUNNER_TEMP": str(tmp_path), "PATH": path}
        script += " --no-reduce"
        return subprocess.run(["bash", "-ec", script], cwd=checkout, env=environment).returncode

    commit_and_accept(RUN + GOOD)
    commit_and_accept(BUG)
    (checkout / "gcnfuzz.toml").write_text('cpu = "gfx9999"\nagainst = "embedded"\n')
    assert gate() == 1
    (checkout / "gcnfuzz.toml").unlink()
    commit_and_accept(BUG + "# The base branch now knows the finding.\n")
    assert gate() == 0
