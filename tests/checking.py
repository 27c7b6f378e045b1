"""Small files, and `check` without the command line."""

from gcnfuzz.fuzz.cases.files import Overrides
from gcnfuzz.fuzz.findings import Judge
from gcnfuzz.fuzz.jobs import check_file
from gcnfuzz.fuzz.store.results import Results
from gcnfuzz.properties import DEEP, QUICK
from support import CORPUS, function_text

BUG = (CORPUS / "dead-lane-def-sunk.mir").read_text()
RUN = "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=machine-scheduler -o - %s\n"
GOOD = function_text("%0:vgpr_32 = COPY $vgpr0\nS_ENDPGM 0, implicit %0")


def checked(llvm, path, **overrides):
    results = Results()
    check_file(Judge(llvm, QUICK + DEEP), str(path), Overrides(**overrides), results)
    return results
