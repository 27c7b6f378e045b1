"""The reducer of LLVM IR, with a real llc as its oracle."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from gcnfuzz.fuzz.llvm import processes
from gcnfuzz.fuzz.reduce.ir import instruction_count, llvm_reduce, reduce_ir
from support import need_tool

KERNEL = """; A comment with a { and a "
source_filename = "a;b.cl"
@0 = internal addrspace(3) global [64 x float] undef
@unused = addrspace(1) global i32 7

define internal float @"a helper"(float, i32) #0 {
  %3 = sitofp i32 %1 to float
  %4 = fadd float %0, %3
  ret float %4
}

define void @one_line() { ret void }

define amdgpu_kernel void @k(ptr addrspace(1) noundef %0, i32 %1, float %"x; y") #0 !dbg !3 {
  %3 = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !4
    #dbg_value(i32 %3, !5, !DIExpression(), !4)
  switch i32 %1, label %"the end" [
    i32 0, label %4
    i32 1, label %4
    i32 2, label %"the end"
  ]

4:                                                ; preds = %2, %2, %4
  %5 = phi i32 [ 0, %2 ], [ 0, %2 ], [ %12, %4 ]
  %6 = phi <2 x float> [ <float 1.0, float 2.0>, %2 ], [ <float 1.0, float 2.0>, %2 ], [ %11, %4 ]
  %7 = getelementptr inbounds float, ptr addrspace(3) @0, i32 %3
  %8 = load volatile float, ptr addrspace(3) %7, !nontemporal !7
  %9 = call float @llvm.fma.f32(float %8, float %"x; y", float %8)
  %10 = call float @"a helper"(float %9, i32 %5), !dbg !4
  %11 = insertelement <2 x float> %6, float %10, i32 0
  %12 = add nsw i32 %5, 1
  %13 = icmp slt i32 %12, %3
  br i1 %13, label %4, label %"the end"

"the end":
  %14 = phi <2 x float> [ zeroinitializer, %2 ], [ zeroinitializer, %2 ], [ %11, %4 ]
  store <2 x float> %14, ptr addrspace(1) %0
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare float @llvm.fma.f32(float, float, float)
attributes #0 = { noinline nounwind "no-trapping-math"="true" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.cl", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "k", file: !1, type: !8, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 1, scope: !3)
!5 = !DILocalVariable(name: "i", scope: !3, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !{i32 1}
!8 = !DISubroutineType(types: !{null})
"""

FOLDABLE = """define amdgpu_kernel void @k(ptr addrspace(3) %in, ptr addrspace(1) %out) {
  %x = load float, ptr addrspace(3) %in
  %v = insertelement <2 x float> zeroinitializer, float %x, i32 0
  %y = extractelement <2 x float> %v, i32 0
  store float %y, ptr addrspace(1) %out
  ret void
}
"""

INVOKING = """define i32 @f(i32 %n, ptr %p) personality ptr @personality {
  %a = add i32 %n, 1
  %r = invoke i32 @g(i32 %a)
          to label %ok unwind label %bad
ok:
  store i32 %r, ptr %p
  ret i32 %r
bad:
  %l = landingpad { ptr, i32 }
          cleanup
  resume { ptr, i32 } %l
}
declare i32 @g(i32)
declare i32 @personality(...)
"""


class Oracle:
    """The assembly has all of these words."""

    def __init__(self, *words, llc="llc-22", flags=("-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a")):
        self.words, self.llc, self.flags = words, need_tool(llc), flags
        self.asked, self.accepted, self.complaints = [], [], []

    def __call__(self, ir):
        self.asked.append(ir)
        done = subprocess.run([self.llc, *self.flags], input=ir, capture_output=True, text=True)
        self.complaints += [done.stderr] if done.returncode else []
        if done.returncode or not all(word in done.stdout for word in self.words):
            return False
        self.accepted.append(ir)
        return True

    def reduce(self, ir, most_tests=None):
        self.progress = []
        return reduce_ir(ir, self, self.llc, self.progress.append, most_tests)


@pytest.fixture
def alone(monkeypatch):
    monkeypatch.setattr(llvm_reduce, "find", lambda _: None)


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_instructions_are_counted_without_labels_debug_records_or_continued_lines():
    assert [*map(instruction_count, (KERNEL, INVOKING, ""))] == [19, 6, 0]


def test_our_own_passes_leave_only_what_matters_and_offer_only_valid_ir(alone):
    oracle = Oracle("ds_read", "v_fma")
    reduced = oracle.reduce(KERNEL)
    assert instruction_count(reduced) <= 4
    assert not re.search(r"poison|null|!|#|@unused|one_line|switch|phi|noundef", reduced)
    assert reduced in oracle.accepted and reduced == oracle.progress[-1]
    assert len({KERNEL, *oracle.asked}) == len(oracle.asked) + 1
    assert oracle.complaints == []


def test_a_loop_that_matters_keeps_its_exit(alone):
    oracle = Oracle("Loop Header", "v_cvt_f32_i32", "s_swappc")
    reduced = oracle.reduce(KERNEL)
    assert "br i1" in reduced and "ret void" in reduced and "switch" not in reduced
    assert oracle.complaints == []


def test_an_invoke_stays_whole(alone):
    oracle = Oracle("GCC_except_table", flags=["-mtriple=x86_64-linux"])
    reduced = oracle.reduce(INVOKING)
    assert "add" not in reduced and "store" not in reduced and "unwind label %bad" in reduced


@pytest.mark.parametrize("most_tests", [0, 1, 7])
def test_the_budget_bounds_the_calls_and_the_result_is_always_the_same(most_tests):
    first, second = Oracle("ds_read"), Oracle("ds_read")
    reduced = first.reduce(KERNEL, most_tests)
    assert reduced == second.reduce(KERNEL, most_tests) and reduced in [KERNEL, *first.accepted]
    assert first.asked == second.asked and len(first.asked) == most_tests


@pytest.mark.parametrize("version", [19, 22])
def test_llvm_reduce_folds_what_our_passes_cannot(version):
    need_tool(f"llvm-reduce-{version}")
    first, second = (Oracle("ds_read", llc=f"llc-{version}") for _ in range(2))
    reduced = first.reduce(FOLDABLE)
    assert instruction_count(reduced) == 3 and reduced == second.reduce(FOLDABLE)
    assert first.asked == second.asked and len(set(first.asked)) == len(first.asked)
    assert not any(re.search("poison|undef|null", ir) for ir in first.asked)


def test_llvm_reduce_spells_out_numbers_that_we_cannot_follow():
    need_tool("llvm-reduce-22")
    ir = FOLDABLE.replace("%x = ", "").replace("%x", "%1")
    assert instruction_count(Oracle("ds_read").reduce(ir)) == 3


@pytest.mark.parametrize("ending", ["exit 1", "kill -SEGV $$"])
def test_an_llvm_reduce_that_fails_costs_only_its_own_gain(tmp_path, monkeypatch, ending):
    tool = script(tmp_path / "llvm-reduce", f"echo functions; {ending}")
    monkeypatch.setattr(llvm_reduce, "find", lambda _: tool)
    assert instruction_count(Oracle("ds_read").reduce(FOLDABLE)) == 5


def test_an_interruption_leaves_no_process_and_no_file(tmp_path, monkeypatch):
    need_tool("llvm-reduce-22")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    oracle, before, started = Oracle("ds_read"), set(processes._running), []

    def interrupted(ir):
        if any(tmp_path.iterdir()):
            started.extend(set(processes._running) - before)
            raise KeyboardInterrupt
        return oracle(ir)

    with pytest.raises(KeyboardInterrupt):
        reduce_ir(FOLDABLE, interrupted, oracle.llc, lambda _: None)
    assert [process.returncode for process in started] == [-9]
    assert list(tmp_path.iterdir()) == []


def test_the_llvm_reduce_of_the_same_build_comes_before_the_newest(tmp_path, monkeypatch):
    on_path = tmp_path / "bin"
    old = script(on_path / "llvm-reduce-9", "echo LLVM version 9.0.1")
    new = script(on_path / "llvm-reduce-21", "echo LLVM version 21.1.0")
    own = script(tmp_path / "build" / "llvm-reduce", "")
    (on_path / "llc").symlink_to(script(tmp_path / "build" / "llc", ""))
    monkeypatch.setitem(os.environ, "PATH", str(on_path))
    assert llvm_reduce.find("llc") == own
    assert llvm_reduce.find(script(on_path / "llc-9", "")) == old
    assert llvm_reduce.find(script(on_path / "llc-10", "")) == llvm_reduce.find(None) == new
    for tool in (old, new):
        Path(tool).unlink()
    assert llvm_reduce.find(None) is None
