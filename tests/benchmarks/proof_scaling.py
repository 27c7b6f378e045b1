"""CPU time and memory to verify large functions, beside llc-22's time to schedule them.

Usage: python tests/benchmarks/proof_scaling.py

llc-22 schedules a function of 7,500 instructions. The pair of ten times that size is ten copies of
its input and output in a row. Each pair goes through `gcnfuzz verify` in a fresh process, whose start is not
timed. The paths are the quick proof, the full proof after rematerialization, and the full proof
when no register has kept its name.
"""

import re
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from random import Random

from gcnfuzz.fuzz import cli, jobs  # noqa: F401 - loading it belongs to the start
from gcnfuzz.model import read_function

SIZE = 7_500
MOST_TIMES_LLC = 5
MOST_GROWTH = 15
CPU = "gfx942"
EXEC = "implicit $exec"
START = """bb.0:
liveins: $vgpr0, $sgpr4, $vgpr2_vgpr3
%0:vgpr_32 = COPY $vgpr0
%1:sreg_32 = COPY $sgpr4
%2:vreg_64_align2 = COPY $vgpr2_vgpr3
SCHED_BARRIER 0"""
ARGUMENTS = 3
CONSTANT = f"V_MOV_B32_e32 42, {EXEC}"
REGISTER = re.compile(r"%(\d+)\b")


class Writer:
    def __init__(self):
        self.random = Random(0)
        self.lines, self.values = [], ["%0"]
        self.registers, self.blocks = ARGUMENTS, 0

    def define(self, kind, code):
        self.registers += 1
        self.lines.append(f"%{self.registers - 1}:{kind} = {code}")
        return f"%{self.registers - 1}"

    def value(self):
        return self.random.choice(self.values[-12:])

    def work(self):
        """Loads, arithmetic and a store, in the proportions of an unrolled kernel."""
        offset, lds = 4 * self.random.randrange(512), "(s32), addrspace 3)"
        step = self.define("sreg_32", f"S_ADD_I32 %1, {offset}, implicit-def dead $scc")
        for code in (
            f"GLOBAL_LOAD_DWORD %2, {offset}, 0, {EXEC} :: (load (s32), addrspace 1)",
            f"DS_READ_B32_gfx9 %0, {offset}, 0, {EXEC} :: (load {lds}",
            f"V_ADD_U32_e32 {step}, {self.value()}, {EXEC}",
        ):
            self.values.append(self.define("vgpr_32", code))
        for back in range(1, 11, 2):
            operands = self.values[-1], self.values[-min(back + 1, len(self.values))], self.value()
            code = "V_ADD3_U32_e64 {}, {}, {}, ".format(*operands) + EXEC
            self.values.append(self.define("vgpr_32", code))
        data = self.values[-1]
        self.lines.append(f"DS_WRITE_B32_gfx9 %0, {data}, {offset}, 0, {EXEC} :: (store {lds}")

    def start_block(self):
        self.blocks += 1
        self.lines.append(f"bb.{self.blocks}:")

    def masked_work(self):
        mask = self.define("sreg_64", f"V_CMP_GT_U32_e64 8, {self.value()}, {EXEC}")
        saved = self.define("sreg_64", "COPY $exec, implicit-def $exec")
        active = self.define("sreg_64", f"S_AND_B64 {saved}, {mask}, implicit-def dead $scc")
        self.lines.append(f"$exec = S_MOV_B64_term {active}")
        self.lines.append(f"S_CBRANCH_EXECZ %bb.{self.blocks + 2}, {EXEC}")
        self.start_block()
        visible = len(self.values)
        self.work()
        del self.values[visible:]
        self.start_block()
        self.lines.append(f"$exec = S_OR_B64 $exec, {saved}, implicit-def dead $scc")


def large_function(has_blocks):
    writer = Writer()
    while len(writer.lines) - writer.blocks < SIZE:
        constant = writer.define("vgpr_32", CONSTANT)
        writer.work()
        if has_blocks:
            writer.masked_work()
        code = f"V_XOR_B32_e32 {constant}, {writer.value()}, {EXEC}"
        writer.values.append(writer.define("vgpr_32", code))
    return writer.lines


def document(lines):
    body = "".join(f"  {line}\n" for line in [*START.split("\n"), *lines, "S_ENDPGM 0"])
    registers = sorted({*re.findall(r"%(\d+):(\w+)", body)}, key=lambda row: int(row[0]))
    table = "".join(f"  - {{ id: {number}, class: {kind} }}\n" for number, kind in registers)
    return f"---\nname: f\ntracksRegLiveness: true\nregisters:\n{table}body: |\n{body}...\n"


def scheduled_by_llc(lines):
    """The scheduled lines, and the CPU time that it took."""
    command = ["llc-22", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={CPU}", "-x=mir"]
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output(
        [*command, "-run-pass=machine-scheduler"], input=document(lines), text=True
    )
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
    result = []
    for block in read_function(output).blocks:
        result += [f"bb.{block.number}:", *map(str, block.instructions)]
    return result[result.index("SCHED_BARRIER 0") + 1 : -1], seconds


def renumbered(line, change):
    return REGISTER.sub(lambda m: f"%{change(int(m[1]))}" if int(m[1]) >= ARGUMENTS else m[0], line)


def repeated(lines, copies):
    registers = sum(line.lstrip("dea ").startswith("%") for line in lines)
    blocks = sum(line.startswith("bb.") for line in lines)
    return [
        re.sub(
            r"bb\.(\d+)",
            lambda match, copy=copy: f"bb.{int(match[1]) + copy * blocks}",
            renumbered(line, lambda number, copy=copy: number + copy * registers),
        )
        for copy in range(copies)
        for line in lines
    ]


def rematerialized(lines):
    """Each constant is computed again at its reader."""
    constants = {line.split(":")[0]: line for line in lines if line.endswith(CONSTANT)}
    result = []
    for line in lines:
        if found := re.search(r"V_XOR_B32_e32 (%\d+)", line):
            result.append(constants[found[1]])
        result.append(line)
    return result


def renamed(lines):
    last = max(int(number) for line in lines for number in REGISTER.findall(line))
    return [renumbered(line, lambda number: last + ARGUMENTS - number) for line in lines]


def measure(before_path, after_path):
    idle, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    sys.argv[1:] = ["verify", before_path, after_path, "--cpu", CPU]
    with suppress(SystemExit):
        cli.main()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(time.process_time() - start, (peak - idle) / 1024)


def verified(before, after):
    """Seconds and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "before.mir"), Path(folder, "after.mir")
        for path, lines in zip(paths, (before, after), strict=True):
            path.write_text(document(lines))
        # Through a shell, as a direct child would inherit this process's peak memory.
        command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, __file__, *paths]
        *report, figures = subprocess.check_output(command, text=True).splitlines()
    assert report[-1].endswith("no findings."), report
    return [*map(float, figures.split())]


def main():
    paths = {"quick": list, "rematerialized": rematerialized, "renamed": renamed}
    is_met = True
    for shape, has_blocks in (("one block", False), ("many blocks", True)):
        before = large_function(has_blocks)
        after, llc_seconds = scheduled_by_llc(before)
        print(f"{shape}: llc-22 takes {llc_seconds:.2f} s")
        for path, change in paths.items():
            small, large = (
                verified(repeated(before, n), change(repeated(after, n))) for n in (1, 10)
            )
            ratio, growth = small[0] / llc_seconds, (large[0] / small[0], large[1] / small[1])
            print(
                f"  {path:15} {small[0]:5.2f} s ({ratio:.1f} times llc), {small[1]:3.0f} MB; ten "
                f"times the size: {large[0]:5.1f} s (x{growth[0]:.1f}), "
                f"{large[1]:4.0f} MB (x{growth[1]:.1f})",
                flush=True,
            )
            is_met &= ratio < MOST_TIMES_LLC and max(growth) < MOST_GROWTH
    return not is_met


if __name__ == "__main__":
    sys.exit(measure(*sys.argv[1:]) if sys.argv[1:] else main())
