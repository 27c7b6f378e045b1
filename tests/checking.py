"""Small files, and `check` without the command line."""

from gcnfuzz.fuzz.cases.files import Overrides
from gcnfuzz.fuzz.causes import Known
from gcnfuzz.fuzz.findings import Judge, Setup
from gcnfuzz.fuzz.jobs import Gate
from gcnfuzz.properties import DEEP, QUICK
from support import CORPUS, function_text

BUG = (CORPUS / "dead-lane-def-sunk.mir").read_text()
RUN = "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=machine-scheduler -o - %s\n"
GOOD = function_text("%0:vgpr_32 = COPY $vgpr0\nS_ENDPGM 0, implicit %0")


def judged(judge, path, known=None, **overrides):
    return Gate(Setup(), judge, known or Known()).check(str(path), Overrides(**overrides))


def checked(llvm, path, known=None, **overrides):
    return judged(Judge(llvm, QUICK + DEEP), path, known, **overrides)
