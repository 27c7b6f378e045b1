"""Hand-written functions, each with a legal output and a nearly identical illegal one.

A line that starts with letters and a bar is only in some versions: `b` is the input, `l` the legal
output and `i` the illegal one. Any other line is in all three.
"""

import re

import pytest

from gcnfuzz.fuzz.jobs import verify, verify_files
from gcnfuzz.model import Config
from gcnfuzz.properties import Schedule
from gcnfuzz.properties.equivalence.proof import prove
from support import DATA, module_of

CONFIG = Config("gfx942")
ARGUMENTS = """
bb.0:
liveins: $vgpr0, $vgpr1, $vgpr2_vgpr3, $sgpr4_sgpr5, $sgpr6
%0:vgpr_32 = COPY $vgpr0
%1:vgpr_32 = COPY $vgpr1
%2:vreg_64_align2 = COPY $vgpr2_vgpr3
%3:sgpr_64 = COPY $sgpr4_sgpr5
%4:sreg_32 = COPY $sgpr6
"""
EXEC = "implicit $exec"
SCC = "implicit-def $scc"
FLOAT = f"implicit $mode, {EXEC}"
CALL = "dead $sgpr30_sgpr31 = SI_CALL %3, 0, csr_amdgpu"
EXPORT = f"EXP_DONE 0, %1, %1, %1, %1, 0, 0, 15, {EXEC}"


def changed(template, *fillings):
    """One line, filled in for the input, the legal output and the illegal one."""
    lines = (template.format(filling).replace("( ", "(") for filling in fillings)
    return "\n".join(f"{letter}| {line}" for letter, line in zip("bli", lines, strict=True))


def float_add(flags=""):
    return f"%5:vgpr_32 = {flags} V_ADD_F32_e32 %0, %1, {FLOAT}"


def add(result, left, right):
    return f"{result}:vgpr_32 = V_ADD_U32_e32 {left}, {right}, {EXEC}"


def move(result, value):
    return f"{result}:vgpr_32 = V_MOV_B32_e32 {value}, {EXEC}"


def read(result, address="%0", offset=0, kind=""):
    access = f"({kind} load (s32), addrspace 3)".replace("( ", "(")
    return f"{result}:vgpr_32 = DS_READ_B32_gfx9 {address}, {offset}, 0, {EXEC} :: {access}"


def write(value, address="%0", offset=0, kind=""):
    access = f"({kind} store (s32), addrspace 3)".replace("( ", "(")
    return f"DS_WRITE_B32_gfx9 {address}, {value}, {offset}, 0, {EXEC} :: {access}"


def load(result, kind="", address="%2"):
    access = f"({kind} load (s32), addrspace 1)".replace("( ", "(")
    return f"{result}:vgpr_32 = GLOBAL_LOAD_DWORD {address}, 0, 0, {EXEC} :: {access}"


def store(value, address="%2"):
    return f"GLOBAL_STORE_DWORD {address}, {value}, 0, 0, {EXEC} :: (store (s32), addrspace 1)"


def scalar_load(result, words, offset):
    access = f"(invariant load (s{32 * words}), align 4, addrspace 4)"
    return f"{result}:sgpr_{32 * words} = S_LOAD_DWORDX{words}_IMM %3, {offset}, 0 :: {access}"


def mfma(result, total, form="_vgprcd"):
    return f"{result} = V_MFMA_F32_4X4X1F32{form}_e64 %0, %1, {total}, 0, 0, 0, {FLOAT}"


def use(*registers):
    return "S_NOP 0" + "".join(f", implicit {register}" for register in registers)


def repeat(block):
    """Goes back to the block, or on, as a counter says."""
    return f"%4 = S_ADD_I32 %4, -1, {SCC}\nS_CBRANCH_SCC1 %bb.{block}, implicit $scc"


def mask_names(wave):
    return ("$exec", "B64", "sreg_64") if wave == 64 else ("$exec_lo", "B32", "sreg_32")


def narrow(skip_to, wave=64):
    """Saves $exec in %91, and leaves the lanes of %92 active."""
    mask, bits, kind = mask_names(wave)
    return f"""%90:{kind} = V_CMP_GT_U32_e64 8, %0, {EXEC}
        %91:{kind} = COPY {mask}, implicit-def {mask}
        %92:{kind} = S_AND_{bits} %91, %90, {SCC}
        {mask} = S_MOV_{bits}_term %92
        S_CBRANCH_EXECZ %bb.{skip_to}, {EXEC}"""


def restore(wave=64):
    mask, bits, _ = mask_names(wave)
    return f"{mask} = S_OR_{bits} {mask}, %91, {SCC}"


def sunk_into_mask(wave):
    return f"""
        b| {add("%5", 1, "%1")}
        {narrow(2, wave)}
        bb.1:
        i| {add("%5", 1, "%1")}
        l| {add("%6", 1, "%1")}
        bi| {use("%5")}
        l| {use("%6")}
        bb.2:
        {restore(wave)}
        l| {add("%5", 1, "%1")}
        {use("%5")}"""


def kept_in_order(first, second, free):
    """`second` may rise above `free`, but not above `first`. It defines %5."""
    return f"i| {second}\n{first}\nl| {second}\n{free}\nb| {second}\n{use('%5')}"


FREE = add("%8", 1, "%1")
ATOMIC = (
    f"%7:vgpr_32 = DS_ADD_RTN_U32_gfx9 %0, %1, 8, 0, {EXEC} :: (load store {{}} (s32), addrspace 3)"
)
ASM = '%7:vgpr_32 = COPY %1\nINLINEASM &"v_nop", {}, 9, %7'

PAIRS = {
    "renaming": f"""
        b| {add("%5", "%0", "%1")}
        l| {add("%77", "%0", "%1")}
        i| {add("%77", "%0", "%0")}
        b| {use("%5")}
        li| {use("%77")}""",
    "two registers trade names": f"""
        b| {move("%5", 1)}
        b| {move("%6", 2)}
        li| {move("%5", 2)}
        li| {move("%6", 1)}
        {repeat(2)}
        bb.1:
        bb.2:
        bi| {use("%5", "%6")}
        l| {use("%6", "%5")}""",
    "rematerialization needs the old input": f"""
        b| {add("%5", 1, "%1")}
        l| %6:vgpr_32 = COPY %1
        bb.1:
        {add("%1", 2, "%1")}
        l| {add("%5", 1, "%6")}
        i| {add("%5", 1, "%1")}
        {use("%5", "%1")}""",
    "a def sunk into a loop that changes its input": f"""
        bi| {add("%5", 1, "%0")}
        bl| {add("%6", 1, "%1")}
        bb.1:
        l| {add("%5", 1, "%0")}
        i| {add("%6", 1, "%1")}
        {use("%5", "%6")}
        {add("%1", 2, "%1")}
        {repeat(1)}
        bb.2:""",
    "a difference that takes seven iterations to show": "\n".join([
        *(move(f"%{n}", 0) for n in range(10, 17)),
        "bb.1:",
        use("%10"),
        *(f"%{n} = COPY %{n + 1}" for n in range(10, 16)),
        f"b| {add('%16', 1, '%16')}",
        f"l| {add('%20', 1, '%16')}",
        f"i| {add('%20', 2, '%16')}",
        "li| %16 = COPY %20",
        repeat(1),
        "bb.2:",
    ]),
    "nested loops": f"""
        b| {add("%5", 1, "%1")}
        i| {add("%5", 1, "%1")}
        bb.1:
        b| {add("%5", 1, "%1")}
        bb.2:
        l| {add("%5", 1, "%1")}
        {use("%5")}
        {repeat(2)}
        bb.3:
        {add("%1", 2, "%1")}
        {repeat(1)}
        bb.4:""",
    "the result of the previous iteration's side effect": f"""
        {move("%5", 0)}
        bb.1:
        bl| %6:vgpr_32 = COPY %5
        S_NOP 0, implicit-def %5
        i| %6:vgpr_32 = COPY %5
        l| %7:vgpr_32 = COPY %6
        {repeat(1)}
        bb.2:
        bi| {use("%6")}
        l| {use("%7")}""",
    "a def sunk out of a divergent loop": f"""
        %10:sreg_64 = S_MOV_B64 0
        bb.1:
        %4 = S_ADD_I32 %4, 1, {SCC}
        {add("%1", 1, "%1")}
        bl| {add("%5", "%4", "%0")}
        bi| {add("%6", 1, "%1")}
        %11:sreg_64 = V_CMP_GT_U32_e64 8, %1, {EXEC}
        %10 = S_OR_B64 %11, %10, {SCC}
        $exec = S_ANDN2_B64_term $exec, %10, {SCC}
        S_CBRANCH_EXECNZ %bb.1, {EXEC}
        bb.2:
        $exec = S_OR_B64 $exec, %10, {SCC}
        i| {add("%5", "%4", "%0")}
        l| {add("%6", 1, "%1")}
        {use("%5", "%6")}""",
    "wave64 mask": sunk_into_mask(64),
    "wave32 mask": sunk_into_mask(32),
    "if and else": f"""
        b| {add("%5", 1, "%1")}
        {narrow(2)}
        bb.1:
        i| {add("%5", 1, "%1")}
        bb.2:
        %93:sreg_64 = S_XOR_B64 %92, %91, {SCC}
        $exec = S_MOV_B64_term %93
        S_CBRANCH_EXECZ %bb.4, {EXEC}
        bb.3:
        l| {add("%5", 1, "%1")}
        {use("%5")}
        bb.4:
        {restore()}""",
    "constant masks": f"""
        $exec = S_MOV_B64 -1
        b| {move("%5", 1)}
        $exec = S_MOV_B64 255
        l| {move("%5", 1)}
        $exec = S_MOV_B64 223
        i| {move("%5", 1)}
        $exec = S_MOV_B64 48
        {use("%5")}""",
    "a mask that differs only in its high half": f"""
        $exec = S_MOV_B64 -1
        b| {move("%5", 1)}
        $exec = S_MOV_B64 -2
        l| {move("%5", 1)}
        $exec_hi = S_MOV_B32 0
        i| {move("%5", 1)}
        $exec = S_MOV_B64 -4
        {use("%5")}""",
    "the halves of a mask are different values": f"""
        %5:sreg_64 = S_AND_B64 $exec, -1, {SCC}
        l| %6:sreg_32 = COPY %5.sub1
        i| %6:sreg_32 = COPY %5.sub0
        b| {use("%5.sub1")}
        li| {use("%6")}""",
    "a compare may sink only if its result is masked": f"""
        bl| %5:sreg_64 = V_CMP_GT_U32_e64 3, %1, {EXEC}
        bi| %6:sreg_64 = V_CMP_GT_U32_e64 4, %1, {EXEC}
        {narrow(2)}
        bb.1:
        i| %5:sreg_64 = V_CMP_GT_U32_e64 3, %1, {EXEC}
        l| %6:sreg_64 = V_CMP_GT_U32_e64 4, %1, {EXEC}
        %7:sreg_64 = S_AND_B64 $exec, %6, {SCC}
        {use("%5", "%7")}
        bb.2:
        {restore()}""",
    "a side effect that reads vectors stays under its mask": f"""
        {narrow(2)}
        bb.1:
        bb.2:
        l| S_NOP 1, implicit %4
        i| S_NOP 1, implicit %4
        i| {use("%1")}
        {restore()}
        b| S_NOP 1, implicit %4
        bl| {use("%1")}""",
    "a store stays under its mask": f"""
        i| {write("%1")}
        l| %5:sreg_32 = S_MOV_B32 1
        $exec = S_MOV_B64 1
        bi| %5:sreg_32 = S_MOV_B32 1
        bl| {write("%1")}
        {use("%5")}""",
    "readfirstlane depends on the mask": f"""
        bl| %5:sreg_32 = V_READFIRSTLANE_B32 %1, {EXEC}
        bi| %6:sreg_32 = V_READLANE_B32 %1, 3
        $exec = S_AND_B64 $exec, %3, {SCC}
        i| %5:sreg_32 = V_READFIRSTLANE_B32 %1, {EXEC}
        l| %6:sreg_32 = V_READLANE_B32 %1, 3
        {use("%5", "%6")}""",
    "a scalar result that reads $exec": f"""
        bl| %5:sreg_32 = S_BCNT1_I32_B64 %3, {SCC}, {EXEC}
        bi| %6:sreg_32 = S_BCNT1_I32_B64 %3, {SCC}
        $exec = S_MOV_B64 1
        i| %5:sreg_32 = S_BCNT1_I32_B64 %3, {SCC}, {EXEC}
        l| %6:sreg_32 = S_BCNT1_I32_B64 %3, {SCC}
        {use("%5", "%6")}""",
    "a wrong value in an inactive lane is no disputed case": f"""
        $exec = S_MOV_B64 1
        b| {move("%5", 1)}
        l| {move("%6", 1)}
        i| {move("%6", 2)}
        li| %5:vgpr_32 = COPY %6
        $exec = S_MOV_B64 2
        %7:sreg_32 = V_READLANE_B32 %5, 0
        {use("%7")}""",
    "16-bit halves": f"""
        %5:vgpr_32 = COPY %0
        bi| %5.lo16 = COPY %1.hi16
        bl| %6:vgpr_16 = COPY %5.hi16
        l| %5.lo16 = COPY %1.hi16
        i| %6:vgpr_16 = COPY %5.lo16
        {use("%5", "%6")}""",
    "a 16-bit write keeps the other half": f"""
        bl| %5:vgpr_32 = COPY %0
        i| %5:vgpr_32 = COPY %1
        l| %6:vgpr_16 = COPY %1.lo16
        l| %5.hi16 = COPY %6
        bi| %5.hi16 = COPY %1.lo16
        {use("%5")}""",
    "narrowed scalar load": f"""
        b| {scalar_load("%5", 16, 64)}
        bb.1:
        l| {scalar_load("%6", 4, 80)}
        i| {scalar_load("%6", 4, 64)}
        b| {use("%5.sub4_sub5_sub6_sub7")}
        li| {use("%6")}""",
    "a narrower load is not the whole of a wider one": f"""
        b| {scalar_load("%5", 16, 0)}
        bb.1:
        l| {scalar_load("%5", 16, 0)}
        i| {scalar_load("%5", 8, 0)}
        {use("%5")}""",
    "AGPR form with bridge copies": f"""
        S_NOP 0, implicit-def %5:vreg_128_align2
        li| %6:areg_128_align2 = COPY %5
        bb.1:
        b| {mfma("%5", "%5")}
        li| {mfma("%6", "%6", "")}
        {repeat(1)}
        bb.2:
        l| %5 = COPY %6
        {use("%5")}""",
    "a bridge copy must carry a partial redefinition": f"""
        S_NOP 0, implicit-def %5:vreg_128_align2
        i| %6:areg_128_align2 = COPY %5
        %5.sub2 = COPY %1
        l| %6:areg_128_align2 = COPY %5
        b| {mfma("%7:vreg_128_align2", "%5")}
        li| {mfma("%7:areg_128_align2", "%6", "")}
        {use("%7")}""",
    "$mode": f"""
        bl| %5:vgpr_32 = V_ADD_F32_e32 %0, %1, {FLOAT}
        bi| {add("%6", 1, "%1")}
        S_SETREG_IMM32_B32 1, 2177, implicit-def $mode, implicit $mode
        i| %5:vgpr_32 = V_ADD_F32_e32 %0, %1, {FLOAT}
        l| {add("%6", 1, "%1")}
        {use("%5", "%6")}""",
    "$scc": f"""
        l| %6:sreg_32 = S_ADD_I32 %4, 1, implicit-def dead $scc
        S_CMP_EQ_U32 %4, 0, {SCC}
        i| %6:sreg_32 = S_ADD_I32 %4, 1, implicit-def dead $scc
        %5:sreg_32 = S_CSELECT_B32 1, 2, implicit $scc
        b| %6:sreg_32 = S_ADD_I32 %4, 1, implicit-def dead $scc
        {use("%5", "%6")}""",
    "$scc across blocks": f"""
        l| %6:sreg_32 = S_ADD_I32 %4, 1, implicit-def dead $scc
        S_CMP_EQ_U32 %4, 0, {SCC}
        i| %6:sreg_32 = S_ADD_I32 %4, 1, implicit-def dead $scc
        S_CBRANCH_EXECZ %bb.2, {EXEC}
        bb.1:
        %5:sreg_32 = S_CSELECT_B32 1, 2, implicit $scc
        {use("%5")}
        bb.2:
        b| %6:sreg_32 = S_ADD_I32 %4, 1, implicit-def dead $scc
        {use("%6")}""",
    "$vcc": kept_in_order(
        f"V_CMP_LT_I32_e32 %0, %1, implicit-def $vcc, {EXEC}",
        f"%5:vgpr_32 = V_CNDMASK_B32_e32 %0, %1, implicit $vcc, {EXEC}",
        FREE,
    ),
    "half of $vcc": kept_in_order("$vcc_hi = COPY %4", "%5:sreg_64 = COPY $vcc", "$m0 = COPY %4"),
    "$m0": kept_in_order("$m0 = COPY %4", add("%5", "$m0", "%1"), FREE),
    "a load and a call": kept_in_order(CALL, load("%5"), FREE),
    "a call overwrites registers": f"""
        l| {add("%5", 1, "%1")}
        i| $vgpr9 = COPY %1
        {CALL}
        bi| {add("%5", 1, "%1")}
        bl| $vgpr9 = COPY %1
        {use("%5", "$vgpr9")}""",
    "a call may keep registers": f"""
        l| %5:sreg_32 = S_MOV_B32 1
        l| $sgpr40 = COPY %5
        b| $sgpr40 = S_MOV_B32 1
        i| $sgpr40 = S_MOV_B32 2
        {CALL}
        {use("$sgpr40")}""",
    "a call runs under $exec": f"""
        i| {CALL}
        l| %5:sreg_32 = S_MOV_B32 1
        $exec = S_MOV_B64 1
        bi| %5:sreg_32 = S_MOV_B32 1
        bl| {CALL}
        {use("%5")}""",
    "bundle": f"""
        i| {add("%1", 1, "%1")}
        l| {read("%7", offset=4)}
        BUNDLE implicit-def %5, implicit %0, implicit %1, {EXEC} {{
        {add("%5", "%0", "%1")}
        }}
        bl| {add("%1", 1, "%1")}
        bi| {read("%7", offset=4)}
        {use("%1", "%5", "%7")}""",
    "a store in a bundle": kept_in_order(
        f"BUNDLE implicit %0, implicit %1, {EXEC} {{\n{write('%1')}\n}}", read("%5"), store("%1")
    ),
    "inline asm with side effects": kept_in_order(ASM.format(1), read("%5"), 'INLINEASM &"", 0'),
    "inline asm that stores": kept_in_order(ASM.format(16), read("%5"), FREE),
    "inline asm runs under $exec": f"""
        i| INLINEASM &"v_nop", 1
        l| {FREE}
        $exec = S_MOV_B64 1
        bl| INLINEASM &"v_nop", 1""",
    "fence": kept_in_order("ATOMIC_FENCE 4, 2", read("%5"), "SCHED_BARRIER 0"),
    "barrier": kept_in_order("S_BARRIER", read("%5"), FREE),
    "volatile": kept_in_order(
        load("%7", "volatile"), read("%5", kind="volatile"), read("%8", offset=8)
    ),
    "volatile is not dropped": f"""
        l| {FREE}
        bl| {write("%1", kind="volatile")}
        i| {write("%1")}""",
    "an unused volatile load is not dropped": f"""
        b| {read("%5")}
        bl| {read("%6", kind="volatile")}""",
    "acquire": kept_in_order(ATOMIC.format("acquire"), load("%5"), ATOMIC.format("monotonic")),
    "relaxed atomic": kept_in_order(ATOMIC.format("monotonic"), read("%5", offset=8), store("%1")),
    "offsets": kept_in_order(write("%1", offset=2), read("%5"), write("%1", offset=4)),
    "address spaces": kept_in_order(write("%1", "%1"), read("%5"), store("%1")),
    "a base that changes between the accesses": f"""
        %6:vgpr_32 = COPY %0
        l| {FREE}
        i| {add("%7", 4, "%6")}
        i| {read("%5", "%7", 0)}
        {write("%1", "%6", 4)}
        bl| {add("%6", 4, "%6")}
        bl| {read("%5", "%6", 0)}
        {use("%5")}""",
    "invariant load": f"""
        bl| {load("%5")}
        bi| {load("%6", "invariant")}
        {store("%1")}
        i| {load("%5")}
        l| {load("%6", "invariant")}
        {use("%5", "%6")}""",
    "a load sunk across a branch": f"""
        bl| {read("%5")}
        bi| {read("%6", offset=4)}
        S_CBRANCH_EXECZ %bb.2, {EXEC}
        bb.1:
        {write("%1")}
        bb.2:
        i| {read("%5")}
        l| {move("%7", 0)}
        l| {read("%6", offset=4)}
        {use("%5", "%6")}""",
    "a constant in place of a load that a store holds back": f"""
        li| {move("%5", 1)}
        {repeat(2)}
        bb.1:
        bb.2:
        {write("%1")}
        bl| {read("%5")}
        {use("%5")}""",
    "a load hoisted out of a loop": f"""
        l| {load("%6")}
        i| {read("%5")}
        bb.1:
        bl| {read("%5")}
        bi| {load("%6")}
        {add("%7", "%5", "%6")}
        {write("%7")}
        {repeat(1)}
        bb.2:""",
    "two stores to one address": f"""
        l| {write("%1", offset=4)}
        bl| {write("%0")}
        {write("%1")}
        i| {write("%0")}
        bi| {write("%1", offset=4)}""",
    "a store sunk into one arm": f"""
        bl| {write("%1")}
        l| {FREE}
        {repeat(2)}
        bb.1:
        i| {write("%1")}
        bb.2:""",
    "undefined may become defined": f"""
        bi| %5:vgpr_32 = IMPLICIT_DEF
        l| {move("%5", 1)}
        bl| {move("%6", 1)}
        i| %6:vgpr_32 = IMPLICIT_DEF
        {use("%5", "%6")}""",
    "mask algebra": f"""
        %5:sreg_64 = V_CMP_GT_U32_e64 3, %1, {EXEC}
        b| %6:sreg_64 = S_ANDN2_B64 %3, %5, {SCC}
        li| %7:sreg_64 = S_NOT_B64 %5, {SCC}
        l| %6:sreg_64 = S_AND_B64 %7, %3, {SCC}
        i| %6:sreg_64 = S_OR_B64 %7, %3, {SCC}
        {use("%6")}""",
    "an undefined value does not cancel out": f"""
        bl| %5:sreg_32 = S_MOV_B32 59
        i| %5:sreg_32 = IMPLICIT_DEF
        {repeat(2)}
        bb.1:
        bb.2:
        bi| %6:sreg_32 = S_XOR_B32 %5, %5, {SCC}
        l| %6:sreg_32 = S_MOV_B32 0
        {use("%6")}""",
    "an undefined subregister lane": f"""
        b| undef %5.sub0:vreg_64 = COPY %1
        l| %5:vreg_64 = COPY %2
        l| %5.sub0 = COPY %1
        i| undef %5.sub1:vreg_64 = COPY %1
        {use("%5")}""",
    "added addresses": f"""
        {add("%6", 4, "%0")}
        {add("%7", 3, "%0")}
        {kept_in_order(write("%1", "%7"), read("%5"), write("%1", "%6"))}""",
    "shifted addresses": f"""
        %6:vgpr_32 = V_LSHLREV_B32_e32 3, %0, {EXEC}
        %7:vgpr_32 = V_LSHLREV_B32_e32 3, %1, {EXEC}
        {kept_in_order(write("%1", "%7", 8), read("%5", "%6"), write("%1", "%7", 4))}""",
    "addresses from scalar masks": f"""
        %10:sreg_32 = S_AND_B32 %4, 248, {SCC}
        %11:sreg_32 = S_OR_B32 %10, 4, {SCC}
        %12:sreg_32 = S_OR_B32 %10, 8, {SCC}
        {move("%6", "%10")}
        {move("%7", "%11")}
        {move("%9", "%12")}
        {kept_in_order(write("%1", "%9"), read("%5", "%6"), write("%1", "%7"))}""",
    "code below a branch": f"""
        b| {add("%5", 1, "%1")}
        {repeat(2)}
        i| {add("%5", 1, "%1")}
        bb.1:
        bb.2:
        l| {add("%5", 1, "%1")}
        {use("%5")}""",
    "dead flag": f"""
        b| {add("%5", 1, "%1")}
        l| {add("%5", 1, "%1")}
        i| dead {add("%5", 1, "%1")}
        b| {add("%6", 2, "%1")}
        li| dead {add("%6", 2, "%1")}
        {use("%5")}""",
    "an old dead flag with a new reader": f"""
        dead {move("%5", 1)}
        {move("%6", 1)}
        l| {move("%7", 1)}
        b| {use("%6")}
        l| {use("%7")}
        i| {use("%5")}""",
    "new killed flag": f"""
        bl| {add("%5", 1, "%1")}
        i| {add("%5", 1, "killed %1")}
        bi| {add("%6", 2, "%1")}
        l| {add("%6", 2, "killed %1")}
        {use("%5", "%6")}""",
    "a reader moved below an old killed flag": f"""
        b| {add("%5", 1, "%1")}
        bi| {add("%6", 2, "killed %1")}
        l| {add("%6", 2, "%1")}
        li| {add("%5", 1, "%1")}
        {use("%5", "%6")}""",
    "undef flag on the second def": f"""
        b| undef %5.sub0:vreg_64 = COPY %0
        bi| %5.sub1:vreg_64 = COPY %1
        l| undef %5.sub1:vreg_64 = COPY %1
        l| %5.sub0 = COPY %0
        i| undef %5.sub0:vreg_64 = COPY %0
        {use("%5")}""",
    "a load hoisted above a branch": f"""
        bi| {read("%5")}
        i| {load("%6")}
        S_CMP_EQ_U32 %4, 0, {SCC}
        S_CBRANCH_SCC1 %bb.2, implicit $scc
        bb.1:
        l| {read("%5")}
        bl| {load("%6")}
        {use("%5", "%6")}
        bb.2:""",
    "a load hoisted out of a mask": f"""
        b| {read("%6")}
        i| {read("%6")}
        i| {load("%5")}
        {narrow(2)}
        bb.1:
        l| {read("%6")}
        bl| {load("%5")}
        {use("%5", "%6")}
        bb.2:
        {restore()}""",
    "a load sunk past the end of a mask": f"""
        {narrow(2)}
        bb.1:
        b| {load("dead %5")}
        bb.2:
        {restore()}
        i| {load("dead %5")}""",
    "an unused load from another address": f"""
        {read("dead %5")}
        l| {read("dead %6")}
        i| {read("dead %6", "%1")}""",
    "a widened scalar load": f"""
        b| {scalar_load("%5", 4, 0)}
        l| {scalar_load("%5", 2, 0)}
        i| {scalar_load("%5", 8, 0)}
        {use("%5.sub0")}""",
    "a load that only the output calls dereferenceable": f"""
        i| {load("dead %5", "dereferenceable")}""",
    "sync scope": changed(
        load("%5", "{} acquire"), 'syncscope("agent")', 'syncscope("agent")', 'syncscope("wavefront")'
    ),
    "the default sync scope": changed(load("%5", "{} acquire"), 'syncscope("")', "", "volatile"),
    "options of inline asm": changed('INLINEASM &"s_sleep 1", {}', 1, "sideeffect attdialect", 0),
    "fast-math flags": changed(float_add("{} nofpexcept"), "nnan nsz", "nsz", "nnan ninf")
    + f"\n{use('%5')}",
    "a flag on a mask operation": changed(f"%5:sreg_32 = {{}} S_OR_B32 %4, 1, {SCC}", "", "", "disjoint")
    + f"\n{use('%5')}",
    "a gained nofpexcept": changed(float_add("{}"), "", "", "nofpexcept") + f"\n{use('%5')}",
    "early-clobber": f"""
        bl| early-clobber {add("%5", 1, "%1")}
        i| {add("%5", 1, "%1")}
        bi| {add("%6", 2, "%1")}
        l| early-clobber {add("%6", 2, "%1")}
        {use("%5", "%6")}""",
    **{
        f"an exception and {name}": f"""
            b| {float_add()}
            {write("%1")}
            l| {float_add()}
            {barrier}
            i| {float_add()}
            {use("%5")}"""
        for name, barrier in [
            ("a side effect", "%6:sreg_32 = S_GETREG_B32 16387, implicit $mode"),
            ("inline asm", 'INLINEASM &"s_nop 0", 1'),
            ("a call", CALL),
        ]
    },
    "an export may sink past a barrier, but not rise": f"""
        i| {EXPORT}
        S_TRAP 2
        b| {EXPORT}
        S_SLEEP 1
        l| {EXPORT}""",
    "an export and a call": f"bl| {EXPORT}\n{CALL}\ni| {EXPORT}",
    **{
        source: f"""
            bl| {writer}
            %5:sreg_32 = S_MOV_B32 {source}
            i| {writer}
            {use("%5")}"""
        for source, writer in [
            ("$src_scc", f"S_CMP_EQ_U32 %4, 0, {SCC}"),
            ("$src_vccz", "$vcc = S_MOV_B64 %3"),
            ("$src_execz", "$exec = S_MOV_B64 %3"),
        ]
    },
}  # fmt: skip


def version(text, letter):
    lines = [re.fullmatch(r"\s*(?:([bli]+)\| )?(.*)", line) for line in text.split("\n")]
    body = "\n".join(line[2] for line in lines if letter in (line[1] or "bli"))
    return module_of(f"{ARGUMENTS}{body}\nS_ENDPGM 0")


def verdicts(text, letter):
    before, after = version(text, "b"), version(text, letter)
    return verify(before, before.functions[0], after.functions[0], CONFIG)


def kinds(text, letter):
    return {getattr(verdict, "kind", "undecided") for verdict in verdicts(text, letter)}


@pytest.mark.parametrize("name", PAIRS)
def test_the_legal_output_is_proved(name):
    assert verdicts(PAIRS[name], "l") == []


@pytest.mark.parametrize("name", PAIRS)
def test_the_illegal_output_is_refuted(name):
    assert kinds(PAIRS[name], "i") == {"wrong-code"}


@pytest.mark.parametrize("name", PAIRS)
def test_the_full_proof_accepts_what_the_quick_one_does(name):
    before, after = version(PAIRS[name], "b"), version(PAIRS[name], "l")
    assert prove(Schedule(before, before.functions[0], after.functions[0], CONFIG)) == []


@pytest.mark.parametrize(
    "reader",
    [
        "%6:sreg_32 = V_READLANE_B32 %5, 40",
        f"%6:vgpr_32 = DS_BPERMUTE_B32 %0, %5, 0, {EXEC}",
        f"%6:vgpr_32 = V_MOV_B32_dpp undef %6, %5, 273, 15, 15, 0, {EXEC}",
        f"%6:vreg_128 = V_MFMA_F32_4X4X1F32_vgprcd_e64 %5, %1, 0, 0, 0, 0, {FLOAT}",
    ],
)
def test_a_def_sunk_under_a_mask_is_a_note_if_its_reader_is_cross_lane(reader):
    text = f"""
        b| {add("%5", 1, "%1")}
        {narrow(2)}
        bb.1:
        li| {add("%5", 1, "%1")}
        i| {add("%5", 1, "%5")}
        {reader}
        {use("%6")}
        bb.2:
        {restore()}"""
    assert kinds(text, "l") == {"note"}
    assert kinds(text, "i") == {"wrong-code"}


def test_a_load_hoisted_past_a_diamond_is_undecided_unless_it_is_dereferenceable():
    text = f"""
        l| {load("%5", "KIND")}
        S_CMP_EQ_U32 %4, 0, {SCC}
        S_CBRANCH_SCC1 %bb.2, implicit $scc
        bb.1:
        {FREE}
        bb.2:
        b| {load("%5", "KIND")}
        {use("%5")}"""
    assert kinds(text.replace("KIND", "invariant"), "l") == {"undecided"}
    assert verdicts(text.replace("KIND", "dereferenceable invariant"), "l") == []


UNKNOWN = f"%7:vgpr_32 = V_OF_THE_FUTURE %1, {EXEC}"


def test_an_unknown_opcode_is_undecided_only_if_it_matters():
    text = kept_in_order(UNKNOWN, read("%5"), FREE) + f"\n{use('%7')}"
    assert verdicts(text, "l") == []
    (undecided,) = verdicts(text, "i")
    assert "V_OF_THE_FUTURE" in undecided.reason


def test_an_unknown_opcode_that_gets_another_input_is_refuted():
    text = f"l| {FREE}\nbl| {add('%1', 1, '%1')}\n{UNKNOWN}\ni| {add('%1', 1, '%1')}\n{use('%7')}"
    assert verdicts(text, "l") == []
    assert kinds(text, "i") == {"wrong-code"}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("offsets", ["DS_WRITE_B32_gfx9 %0, %1, 2", "DS_READ_B32_gfx9 %0, 0", "offset 2"]),
        ("barrier", ["S_BARRIER", "DS_READ_B32_gfx9"]),
        ("shifted addresses", ["DS_WRITE_B32_gfx9", "DS_READ_B32_gfx9", "they overlap when"]),
        ("$scc", ["S_CSELECT_B32", "S_CMP_EQ_U32", "S_ADD_I32"]),
        ("a def sunk into a loop that changes its input", ["V_ADD_U32_e32 1", "V_ADD_U32_e32 2"]),
        ("narrowed scalar load", ["offset 80", "S_LOAD_DWORDX16", "offset 64", "S_LOAD_DWORDX4"]),
        ("constant masks", ["V_MOV_B32_e32 1", "S_NOP", "lane 5"]),
    ],
)
def test_a_refutation_names_the_instructions_and_what_differs(name, words):
    finding = verdicts(PAIRS[name], "i")[0]
    assert [word for word in words if word not in finding.message] == [], finding.message


def test_a_value_from_another_load_is_not_reported_as_a_moved_load():
    text = f"""
        {read("%5")}
        {write("%1")}
        {read("%6")}
        {add("%7", 1, "%5")}
        {add("%8", 1, "%6")}
        b| {use("%8")}
        i| {use("%7")}"""
    (finding,) = verdicts(text, "i")
    assert f"reads `{add('%8', 1, '%6')}` in the input, but `%7" in finding.message


@pytest.mark.parametrize(("folder", "expected"), [("legal", set()), ("illegal", {"wrong-code"})])
def test_the_reference_pairs(folder, expected):
    paths = sorted((DATA / folder).glob("*.before.mir"))
    assert paths
    for path in paths:
        results = verify_files(str(path), str(path).replace(".before.", ".after."))
        assert (results.cases, results.errors, results.undecided) == (1, [], []), path.name
        assert {finding.kind for finding in results.findings} == expected, path.name
