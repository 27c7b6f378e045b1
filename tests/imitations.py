"""Bad builds: `llc-22` with a known bug made wider. Run as `imitations.py NAME LLC-ARGUMENTS`.

A death is the real one: the corpus's own file is compiled under the name of the user's function.
"""

import os
import re
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

CORPUS = Path(__file__).parents[1] / "corpus"
LOAD = r" *%\d+:\w+ = (?:GLOBAL|FLAT|DS)_(?:LOAD|READ)\w+ .*\n"

Imitation = namedtuple("Imitation", "flags dies_on edit adds death", defaults=[None] * 5)
"""The flags of its campaign, and one of: a pattern that kills it, an edit of its output, and a
pattern with a flag that it then adds. `death` names another file to die by."""

IMITATIONS = {
    "dead-lane-def-sunk": Imitation(dies_on=r"%\d+\.sub\w+(:\w+)? = "),
    "dead-flag-before-a-use": Imitation(dies_on=r"undef %\d+\.sub"),
    "physreg-copy-undef-flag": Imitation(dies_on=r"\$vgpr\w+ = COPY"),
    "iterative-ilp-undef-flags": Imitation("-misched=gcn-iterative-ilp", dies_on="DS_READ"),
    "iterative-minreg-bundle": Imitation("-misched=gcn-iterative-minreg", dies_on="DS_WRITE"),
    "iterative-dbg-value-ends-region": Imitation("-misched=gcn-iterative-ilp", dies_on="DBG_VALUE"),
    "trackers-dbg-value-in-tiny-region": Imitation("-amdgpu-use-amdgpu-trackers", "DBG_VALUE"),
    "iglp-groups-of-two-sync-ids": Imitation(
        dies_on="SCHED_GROUP_BARRIER", death="trackers-dbg-value-in-tiny-region"
    ),
    "exports-lose-barrier-chain": Imitation(
        edit=(rf"(?m)^( *(?:S_BARRIER|ATOMIC_FENCE)\b.*\n)({LOAD})", r"\2\1")
    ),
    "image-load-over-buffer-store": Imitation(
        edit=(rf"(?m)^( *(?:GLOBAL|FLAT|DS)_(?:STORE|WRITE)\w+ .*\n)({LOAD})", r"\2\1")
    ),
    "physreg-killed-flag": Imitation(edit=(r"(= V_\w+ )(%\d+,)", r"\1killed \2")),
    "remat-kept-target-missed": Imitation(edit=(r"occupancy: +\d+", "occupancy: 8")),
    "debug-value-changes-code": Imitation(adds=("DBG_VALUE", "-misched-prera-direction=topdown")),
}


def die(bug, name):
    text = (CORPUS / f"{bug}.mir").read_text()
    arguments = re.search(r"RUN: llc (.*?) -o ", text)[1].split()
    own = re.search(r"(?m)^name: *(\S+)", text)[1]
    text = re.sub(rf"(@|name: +){own}\b", rf"\g<1>{name}", text)
    command = ["llc-22", *arguments, "-x", "mir", "-o", os.devnull]
    end(subprocess.run(command, input=text, text=True).returncode)


def end(status):
    if status < 0:
        os.kill(os.getpid(), -status)
    sys.exit(status)


def main(bug, *arguments):
    imitation, arguments = IMITATIONS[bug], list(arguments)
    if "--version" in arguments or any("enable-misched=false" in word for word in arguments):
        os.execvp("llc-22", ["llc-22", *arguments])
    text = sys.stdin.read()
    for name, function in re.findall(r"(?ms)^name: *(\S+)$(.*?)^\.\.\.", text):
        if imitation.dies_on and re.search(imitation.dies_on, function):
            die(imitation.death or bug, name)
    if imitation.adds and imitation.adds[0] in text:
        arguments.append(imitation.adds[1])
    done = subprocess.run(["llc-22", *arguments], input=text, stdout=subprocess.PIPE, text=True)
    print(re.sub(*imitation.edit, done.stdout) if imitation.edit else done.stdout, flush=True)
    end(done.returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
