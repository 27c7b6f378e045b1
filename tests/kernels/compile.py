"""Compiles the kernels to LLVM IR and to MIR, without a GPU.

`OpenCl("gemm", "gfx942").mir(llvm)` is a file for `gcnfuzz check`. Every LLVM from 22 on takes the
OpenCL kernels; Triton's IR needs the embedded LLVM.
"""

import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from gcnfuzz.fuzz.cases.files import run_line
from gcnfuzz.fuzz.cases.files.repairs import repair_instructions
from gcnfuzz.fuzz.llvm import Program
from gcnfuzz.model import PRE_RA, Config, read_module
from support import need_tool

OPENCL_FOLDER = Path(__file__).with_name("opencl")
OPENCL_NAMES = sorted(path.stem for path in OPENCL_FOLDER.glob("*.cl"))
TRITON_NAMES = ["attention", "gemm", "noisy_scan", "scatter", "softmax"]


@dataclass(frozen=True)
class Kernel:
    name: str
    cpu: str
    debug: bool = False

    def __str__(self):
        return f"{type(self).__name__.lower()}-{self.name}-{self.cpu}" + (
            "-g" if self.debug else ""
        )

    @property
    def config(self):
        return Config(self.cpu)

    def ir(self):
        raise NotImplementedError

    def printed_mir(self, llvm):
        """What the LLVM prints before its scheduler, which it may be unable to read."""
        return llvm.lower(self.ir().encode(), self.config)

    def module(self, llvm):
        module = repair_instructions(read_module(self.printed_mir(llvm)), [])
        # Clang emits each kernel a second time, as a function that other kernels could call.
        return module.with_functions(
            [f for f in module.functions if not f.name.startswith("__clang_ocl_kern_imp_")]
        )

    def mir(self, llvm):
        """A file that the same LLVM reads, with a RUN line."""
        return run_line(self.config) + str(self.module(llvm))


@dataclass(frozen=True)
class OpenCl(Kernel):
    defines: tuple[str, ...] = ()

    def ir(self):
        return _clang(self, "-S").decode()

    def bitcode(self):
        return _clang(self, "-c")


@dataclass(frozen=True)
class Triton(Kernel):
    side: int = 64
    """The side of a tile, which sets the size of the code."""

    def ir(self):
        return _triton(self)[0]

    def dump(self):
        """The file that TRITON_DUMP_MIR writes."""
        return _triton(self)[1]


def sized_gemm(patch, depth, cpu="gfx90a"):
    """One function. llc-22 makes about 860 instructions of (8, 8), 2,250 of (8, 32), 4,100 of
    (8, 64), 6,050 of (10, 64) and 7,700 of (10, 80)."""
    return OpenCl("gemm", cpu, defines=(f"PATCH={patch}", f"DEPTH={depth}"))


def around_scheduler(llvm, ir, config):
    """The MIR before and after the scheduler in a full compile, which has all alias analyses."""
    stops = PRE_RA.stop_before, PRE_RA.stop_after
    return tuple(llvm.compile(Program(ir), config, stop).text for stop in stops)


def ocml_path():
    """The bitcode of the maths library in the wheel."""
    return Path(str(distribution("triton").locate_file("triton/backends/amd/lib/ocml.bc")))


@cache
def _clang(kernel, form):
    command = [
        need_tool("clang-22"), "--target=amdgcn-amd-amdhsa", f"-mcpu={kernel.cpu}", "-nogpulib",
        "-cl-std=CL2.0", "-cl-no-stdinc", "-include", "prelude.h", "-O3", "-emit-llvm", form,
        *(["-g"] if kernel.debug else []), *(f"-D{define}" for define in kernel.defines),
        f"{kernel.name}.cl", "-o", "-",
    ]  # fmt: skip
    return subprocess.run(command, cwd=OPENCL_FOLDER, stdout=subprocess.PIPE, check=True).stdout


@cache
def _triton(kernel):
    import triton  # Slow to load, and OpenCL does without it.
    from triton import knobs
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    from . import triton_kernels

    function = getattr(triton_kernels, kernel.name)
    signature = {
        parameter.name: "constexpr" if parameter.is_constexpr else parameter.annotation or "i32"
        for parameter in function.params
    }
    # What a launch on ordinary tensors finds out. It allows wide loads and buffer instructions.
    hints = {
        (index,): [["tt.divisibility", 16]]
        + ([["tt.pointer_range", 32]] if kind.startswith("*") else [])
        for index, kind in enumerate(signature.values())
        if kind != "constexpr"
    }
    source = ASTSource(function, signature, {"SIDE": kernel.side}, hints)
    target = GPUTarget("hip", kernel.cpu, 64 if kernel.cpu.startswith("gfx9") else 32)
    with (
        tempfile.TemporaryDirectory() as folder,
        knobs.cache.scope(),
        knobs.amd.scope(),
        knobs.compilation.scope(),
    ):
        knobs.cache.dir = knobs.amd.dump_mir = folder
        knobs.compilation.disable_line_info = not kernel.debug
        ir = triton.compile(source, target, {"enable_fp_fusion": True}).asm["llir"]
        (dump,) = Path(folder).glob("*.txt")
        return ir, dump.read_text()
