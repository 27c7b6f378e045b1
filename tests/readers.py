"""What the MIR reader and the trace reader must do with any text. CI and Atheris share this."""

from contextlib import suppress
from unittest.mock import patch

from hypothesis import strategies as st

from gcnfuzz.fuzz.llvm import embedded_runner
from gcnfuzz.fuzz.llvm.traces import read_trace
from gcnfuzz.model import Config, InputError, read_module
from gcnfuzz.model.mir import (
    first_fault,
    narrow_vcc,
    parse_memory_operand,
    renumber,
    reverse_postorder,
)
from support import CORPUS

UNUSUAL = """\
# A comment before everything.
--- |
  @table = addrspace(4) constant [2 x i32] [i32 1, i32 2]
  declare void @callee()
  define void @"odd name"(ptr addrspace(1) %p) #0 {
  entry:
    %slot = alloca i32, addrspace(5)
    ret void
  }
  attributes #0 = { "amdgpu-waves-per-eu"="2,4" }
...
---
name: 'odd name'
tracksRegLiveness: true
registers:
  - { id: 9, class: vgpr_32 }
  - id: 4
    class: sreg_64
stack:
  - { id: 0, name: slot, size: 4, alignment: 4 }
body:             |
  ; A comment with = and , and {
  bb.7.entry (align 16):
    successors: %bb.3
    liveins: $vgpr0
    liveins: $vgpr2_vgpr3

    %9 = COPY $vgpr0 ; trailing
    %named:vreg_64_align2=COPY $vgpr2_vgpr3
    %4 = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @table + 4, target-flags(amdgpu-rel32-hi) @table + 12, implicit-def dead $scc
    INLINEASM &"; a, b = {c} :: d", 1 /* sideeffect attdialect */, 9, %9
    early-clobber %2:vgpr_32, dead %3:sreg_64 = V_ADD_CO_U32_e64 %9,%9, 0, implicit $exec,
    %5:vgpr_32 = GLOBAL_LOAD_DWORD %named, 0, 0, implicit $exec :: (volatile load (s32) from %ir.p + 4, addrspace 1), (load (s32) from `ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 4)`, addrspace 4)
    BUNDLE implicit %5 {
      S_NOP 0, implicit %5
      S_NOP 1
    }
  bb.3:
    %6:vgpr_32 = nsw nofpexcept V_MOV_B32_e32 %stack.0.slot, implicit $exec
    S_ENDPGM 0, implicit %2, implicit %4, implicit %6
frameInfo:
  maxAlignment: 8
...
"""

_DERIVED = (
    lambda function: function.classes,
    lambda function: function.predecessors,
    lambda function: function.occupancy,
    lambda function: function.table("stack"),
    lambda function: [block.livein_registers for block in function.blocks],
    lambda function: [parse_memory_operand(m) for i in function.instructions() for m in i.memory],
    lambda function: [o.immediate for i in function.instructions() for o in i.operands],
    first_fault,
    narrow_vcc,
    reverse_postorder,
)


def check_mir(text):
    """Only InputError may be raised, and what was read prints as text that reads the same."""
    try:
        module = read_module(text)
    except InputError as error:
        assert 1 <= error.line <= text.count("\n") + 1
        return
    assert _content(read_module(str(module))) == _content(module)
    module.with_functions(module.functions[:1])
    for function in module.functions:
        module.attributes(function)
        for derive in _DERIVED:
            with suppress(InputError):
                derive(function)
        with suppress(InputError):
            assert renumber(function).size == function.size


def _content(module):
    return module.ir, [(f.name, [*map(str, f.blocks)]) for f in module.functions]


def check_trace(text):
    """A crash can cut a trace short or garble it, so nothing may be raised."""
    trace = read_trace(text, rewrites=len(text) % 2 == 0)
    assert len(trace.attempts) <= text.count("Region: ")


@st.composite
def damaged(draw, texts):
    """One of the texts, with a few stretches cut out, repeated or overwritten."""
    text = texts[draw(st.integers(0, len(texts) - 1))]
    for _ in range(draw(st.integers(1, 4))):
        start, source = (draw(st.integers(0, len(text))) for _ in range(2))
        copies = st.integers(1, 200).map(lambda n, rest=text[source:]: rest[:n])
        inserted = draw(st.text('%$:=,.(){}[]"`\n\t -#;|/*0a', max_size=3) | copies)
        text = text[:start] + inserted + text[start + draw(st.integers(0, 30)) :]
    return text


def real_traces(embedded):
    """The text that LLVM prints for corpus files that reach each stage."""
    flags = ("-amdgpu-disable-rewrite-mfma-form-sched-stage=false",)
    names = "remat-rollback-loses-dead-def", "mfma-partial-redef-loses-result", "trackers-bundle"
    with patch.object(embedded_runner, "read_trace", wraps=read_trace) as reader:
        for name in (*names, "unclustered-revert-keeps-occupancy", "remat-kept-target-missed"):
            module = read_module((CORPUS / f"{name}.mir").read_text())
            embedded.schedule(module, Config("gfx942", flags), trace=True)
    return [call.args[0] for call in reader.call_args_list]
