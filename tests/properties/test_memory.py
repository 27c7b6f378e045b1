"""Each alias rule, on a swap that must be proved and on near twins that must be refuted."""

import pytest

from gcnfuzz.fuzz.jobs import verify
from gcnfuzz.model import Config, Module
from gcnfuzz.properties import Finding
from support import module_of

PROVED, REFUTED, UNDECIDED = "proved", "refuted", "undecided"

_START = """bb.0:
liveins: $vgpr0, $vgpr1, $vgpr2_vgpr3, $vgpr4_vgpr5, $vgpr6, $sgpr4_sgpr5, $sgpr8_sgpr9_sgpr10_sgpr11
%0:vgpr_32 = COPY $vgpr0
%1:vgpr_32 = COPY $vgpr1
%2:vreg_64_align2 = COPY $vgpr2_vgpr3
%3:vreg_64_align2 = COPY $vgpr4_vgpr5
%4:vgpr_32 = COPY $vgpr6
%5:sgpr_128 = COPY $sgpr8_sgpr9_sgpr10_sgpr11
%6:sreg_64 = COPY $sgpr4_sgpr5
"""
# A load's base register differs from a store's, so that the memory operands decide.
_FORMS = {
    0: ("FLAT_STORE_DWORD %2, %4, 0, 0", "FLAT_LOAD_DWORD %3, 0, 0"),
    1: ("GLOBAL_STORE_DWORD %2, %4, 0, 0", "GLOBAL_LOAD_DWORD %3, 0, 0"),
    3: ("DS_WRITE_B32_gfx9 %0, %4, 0, 0", "DS_READ_B32_gfx9 %1, 0, 0"),
    5: ("SCRATCH_STORE_DWORD %4, %0, 0, 0", "SCRATCH_LOAD_DWORD %1, 0, 0"),
}


def store(pointer="", space=1, extra="", size=32, quality=""):
    where = f" into {pointer}" if pointer else ""
    return f"{_FORMS[space][0]}, implicit $exec :: ({quality}store (s{size}){where}{extra}, addrspace {space})"


def load(pointer="", space=1, extra="", size=32, quality=""):
    where = f" from {pointer}" if pointer else ""
    return f"%9:vgpr_32 = {_FORMS[space][1]}, implicit $exec :: ({quality}load (s{size}){where}{extra}, addrspace {space})"


def swap(first, second, ir=None, header=""):
    """The verdict on exchanging the two instructions."""
    end = "S_ENDPGM 0, implicit %9" if "%9:" in first + second else "S_ENDPGM 0"
    before, after = (
        module_of(f"{_START}{one}\n{other}\n{end}", header=header).functions[0]
        for one, other in ((first, second), (second, first))
    )
    verdicts = verify(Module(ir, [before]), before, after, Config("gfx942"))
    if not verdicts:
        return PROVED
    (verdict,) = verdicts
    if not isinstance(verdict, Finding):
        return UNDECIDED
    assert verdict.kind == "wrong-code" and "changed places" in verdict.message
    return REFUTED


def define(parameters="", body="", outside="", convention="", attributes=""):
    lines = "".join(f"  {line.strip()}\n" for line in body.splitlines())
    return f"{outside}\ndefine {convention} void @f({parameters}) {attributes} {{\n{lines}  ret void\n}}\n"


@pytest.mark.parametrize("written", _FORMS)
@pytest.mark.parametrize("read", _FORMS)
def test_address_spaces_overlap_themselves_and_flat(written, read):
    expected = REFUTED if written == read or 0 in (written, read) else PROVED
    assert swap(store(space=written), load(space=read)) == expected


@pytest.mark.parametrize(
    "read",
    [
        "%9:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %6, 0, 0 :: (load (s32), addrspace 1)",
        "%9:vgpr_32 = IMAGE_LOAD_V1_V1 %1, undef %7:sgpr_256, 1, -1, 0, 0, 0, 0, 0, 0, implicit $exec :: (load (s32), addrspace 8)",
        load(),
    ],
)
@pytest.mark.parametrize(("space", "expected"), [(8, REFUTED), (5, PROVED)])
def test_a_buffer_is_global_memory_unless_it_is_the_stack(read, space, expected):
    write = f"BUFFER_STORE_DWORD_OFFSET %4, %5, 0, 0, 0, 0, implicit $exec :: (store (s32), addrspace {space})"
    assert swap(write, read) == expected


@pytest.mark.parametrize(
    ("base", "offset", "expected"),
    [("%2", 8, PROVED), ("%2", -4, PROVED), ("%2", 7, REFUTED), ("%2", -3, REFUTED), ("%3", 8, REFUTED)],
)  # fmt: skip
def test_offsets_from_one_base_register(base, offset, expected):
    write = "GLOBAL_STORE_DWORDX2 %2, %3, 0, 0, implicit $exec :: (store (s64), addrspace 1)"
    read = f"%9:vgpr_32 = GLOBAL_LOAD_DWORD {base}, {offset}, 0, implicit $exec :: (load (s32), addrspace 1)"
    assert swap(write, read) == expected


@pytest.mark.parametrize(
    ("opcode", "data", "touched", "untouched"),
    [
        ("DS_WRITE2_B32_gfx9", "%4, %4", [4, 12], [0, 8, 16]),
        ("DS_WRITE2_B64_gfx9", "%2, %3", [8, 12, 28], [4, 16, 32]),
        ("DS_WRITE2ST64_B32_gfx9", "%4, %4", [256, 768], [4, 12, 512]),
    ],
)
def test_two_address_forms_scale_their_offsets(opcode, data, touched, untouched):
    access = "(store (s32), addrspace 3)"
    write = f"{opcode} %0, {data}, 1, 3, 0, implicit $exec :: {access}, {access}"
    read = "%9:vgpr_32 = DS_READ_B32_gfx9 %0, {}, 0, implicit $exec :: (load (s32), addrspace 3)"
    verdicts = {offset: swap(write, read.format(offset)) for offset in touched + untouched}
    assert verdicts == dict.fromkeys(touched, REFUTED) | dict.fromkeys(untouched, PROVED)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (load(space=3), REFUTED),
        (load(space=5), PROVED),
        (load("%ir.tile + 252", 3), REFUTED),
        (load("%ir.tile + 256", 3), PROVED),
        (load("%ir.p"), PROVED),
        (store("%ir.p"), REFUTED),
    ],
)
@pytest.mark.parametrize("size", ["s32", "s2048"])
def test_a_load_into_lds_reads_anywhere_and_stores_a_whole_wave(size, other, expected):
    accesses = f"(load (s32) from `ptr addrspace(1) poison`, addrspace 1), (store ({size}) into %ir.tile, addrspace 3)"
    transfer = f"GLOBAL_LOAD_LDS_DWORD %2, 0, 0, implicit $m0, implicit $exec :: {accesses}"
    assert swap(transfer, other, define("ptr addrspace(1) %p, ptr addrspace(3) %tile")) == expected


def test_an_ordinary_access_to_poison_overlaps_nothing():
    ir = define("ptr addrspace(1) %p")
    assert swap(store("%ir.p"), load("`ptr addrspace(1) poison`"), ir) == PROVED


@pytest.mark.parametrize(
    ("quality", "expected"),
    [("invariant ", PROVED), ("dereferenceable ", REFUTED), ('"amdgpu-noclobber" ', REFUTED)],
)
def test_only_invariant_loads_ignore_stores(quality, expected):
    assert swap(load(quality=quality), store()) == expected


def test_volatile_accesses_keep_their_order_only_among_themselves():
    assert swap(store(quality="volatile "), load(space=3)) == PROVED
    assert swap(store(quality="volatile "), load(space=3, quality="volatile ")) == REFUTED


_SCOPES = """
!0 = distinct !{!0, !"one domain"}
!1 = distinct !{!1, !"another"}
!2 = distinct !{!2, !0}
!3 = distinct !{!3, !0}
!4 = distinct !{!4, !1}
!5 = !{!2}
!6 = !{!3}
!7 = !{!2, !3}
!8 = !{!2, !4}
"""


@pytest.mark.parametrize(
    ("scopes", "other", "expected"),
    [
        ("!5", "!noalias !5", PROVED),
        ("!5", "!noalias !7", PROVED),
        ("!8", "!noalias !5", PROVED),
        ("!5", "!noalias !6", REFUTED),
        ("!7", "!noalias !5", REFUTED),
        ("!5", "!alias.scope !6", REFUTED),
    ],
)
def test_all_scopes_of_one_domain_must_be_excluded(scopes, other, expected):
    write, read = store(extra=f", !alias.scope {scopes}"), load(extra=f", {other}")
    assert swap(write, read, _SCOPES) == swap(read, write, _SCOPES) == expected


_TYPES = """
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"Pair", !2, i64 0, !2, i64 4}
!5 = !{!"another language"}
!6 = !{!"its float", !5, i64 0}
!10 = !{!1, !1, i64 0}
!11 = !{!2, !2, i64 0}
!12 = !{!3, !3, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}
!15 = !{!6, !6, i64 0}
"""
_TAGS = {"char": 10, "int": 11, "float": 12, "first": 13, "second": 14, "foreign": 15}


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("int", "float", PROVED),
        ("first", "second", PROVED),
        ("second", "float", PROVED),
        ("int", "int", REFUTED),
        ("char", "float", REFUTED),
        ("char", "second", REFUTED),
        ("second", "int", REFUTED),
        ("second", "second", REFUTED),
        ("int", "foreign", REFUTED),
    ],
)
def test_type_based_alias_analysis(one, other, expected):
    tags = [f", !tbaa !{_TAGS[name]}" for name in (one, other)]
    assert swap(store(extra=tags[0]), load(extra=tags[1]), _TYPES) == expected
    assert swap(store(extra=tags[1]), load(extra=tags[0]), _TYPES) == expected


@pytest.mark.parametrize(
    ("attribute", "body", "expected"),
    [
        ("noalias", "%r = getelementptr i8, ptr %q, i64 %i", PROVED),
        ("noalias", "%r = load ptr, ptr %q", PROVED),
        ("readonly", "%r = getelementptr i8, ptr %q, i64 %i", REFUTED),
        ("noalias", "%r = getelementptr i8, ptr %p, i64 %i", REFUTED),
        ("noalias", "%r = select i1 %c, ptr %q, ptr %p", REFUTED),
        ("noalias", "store ptr %p, ptr %q\n%r = load ptr, ptr %q", REFUTED),
    ],
)
def test_noalias_arguments(attribute, body, expected):
    ir = define(f"ptr {attribute} %p, ptr %q, i64 %i, i1 %c", body)
    assert swap(store("%ir.p", 0), load("%ir.r", 0), ir) == expected


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("store i32 0, P %a", PROVED),
        ("%same = icmp eq P %a, %q", PROVED),
        ("call void @llvm.lifetime.start.p5(P %a)", PROVED),
        ("call void @unknown(P captures(none) %a)", PROVED),
        ("call void @forgets(P %a)", PROVED),
        ("switch i32 0, label %on [\ni32 1, label %on\n]", PROVED),
        ("call void @unknown(P %a)", REFUTED),
        ("store volatile P %a, P %q", REFUTED),
        ("%old = atomicrmw xchg P %q, P %a monotonic", REFUTED),
        ("%number = ptrtoint P %a to i32", REFUTED),
        ("%packed = insertvalue { P } poison, P %a, 0", REFUTED),
        ("%uniform = call P @llvm.amdgcn.readfirstlane.p5(P %a)", REFUTED),
        ('call void asm sideeffect "; keep $0", "v"(P %a)', REFUTED),
    ],
)
def test_a_loaded_pointer_reaches_only_allocas_that_escape(use, expected):
    body = f"%a = alloca i32, addrspace(5)\n{use}\n%r = load P, P %q"
    ir = define("P %q", body, "declare void @forgets(P nocapture)").replace(
        "P ", "ptr addrspace(5) "
    )
    assert swap(store("%ir.a", 5), load("%ir.r", 5), ir) == expected


@pytest.mark.parametrize(
    ("other", "read", "size", "expected"),
    [
        ("@b = addrspace(1) global i32 0", "@b", 32, PROVED),
        ("@b = alias i32, ptr addrspace(1) @a", "@b", 32, REFUTED),
        ("", "%ir.q", 64, PROVED),
        ("", "%ir.q", 32, REFUTED),
    ],
)
def test_globals(other, read, size, expected):
    ir = define("ptr addrspace(1) %q", outside=f"@a = addrspace(1) global i32 0\n{other}")
    assert swap(store("@a"), load(read, size=size), ir) == expected


@pytest.mark.parametrize(
    "variable", ["external addrspace(1) global i32", "addrspace(1) global i32 0, align 8"]
)
def test_a_global_may_be_larger_than_its_type(variable):
    ir = define("ptr addrspace(1) %q", outside=f"@a = {variable}")
    assert swap(store("@a"), load("%ir.q", size=64), ir) == REFUTED


@pytest.mark.parametrize(
    ("convention", "flat", "space", "expected"),
    [
        ("", "%ir.from_constant", 3, PROVED),
        ("", "%ir.from_global", 3, REFUTED),
        ("", "%ir.from_constant", 1, REFUTED),
        ("amdgpu_kernel", "%ir.argument", 3, PROVED),
        ("", "%ir.argument", 3, REFUTED),
    ],
)
def test_flat_pointers_from_the_host_miss_lds(convention, flat, space, expected):
    ir = define(
        "ptr %argument, ptr addrspace(4) %c, ptr addrspace(1) %g",
        "%from_constant = load ptr, ptr addrspace(4) %c\n%from_global = load ptr, ptr addrspace(1) %g",
        f"@a = addrspace({space}) global i32 poison",
        convention,
    )
    assert swap(store(flat, 0), load("@a", space), ir) == expected


@pytest.mark.parametrize(
    ("pointer", "space", "attributes", "expected"),
    [
        ("`ptr null`", 0, "", PROVED),
        ("`ptr null`", 0, "null_pointer_is_valid", REFUTED),
        ("`ptr addrspace(3) null`", 3, "", REFUTED),
        ("`ptr addrspacecast (ptr addrspace(3) null to ptr)`", 0, "", REFUTED),
    ],
)
def test_only_the_flat_null_is_no_address(pointer, space, attributes, expected):
    ir = define("ptr %q", attributes=attributes)
    assert swap(store(pointer, space), load("%ir.q", 0), ir) == expected


_FRAME = """fixedStack:
  - { id: 0, offset: 0, size: 8, isImmutable: true }
  - { id: 1, offset: 4, size: 4 }
  - { id: 2, offset: 8, size: 4, isAliased: true }
stack:
  - { id: 0, name: a, size: 8 }
  - { id: 1, name: '', size: 8 }
  - { id: 2, type: spill-slot, size: 4 }
"""
_FRAME_IR = define(
    "ptr addrspace(5) %q, ptr addrspace(5) byval(i32) %copy",
    "%a = alloca i64, addrspace(5)\n%1 = alloca i64, addrspace(5)",
)


@pytest.mark.parametrize(
    ("written", "read", "expected"),
    [
        ("%stack.0.a", "%stack.1", PROVED),
        ("%stack.0.a", "%ir.a + 4", PROVED),
        ("%stack.0.a + 4", "%ir.a + 4", REFUTED),
        ("%stack.1", "%stack.1 + 4", PROVED),
        ("%stack.1", "%stack.1 + 2", REFUTED),
        ("%stack.1", "%ir.q", PROVED),
        ("%stack.1", "%ir.1", REFUTED),
        ("%stack.2", "%ir.1", PROVED),
        ("%fixed-stack.1", "%fixed-stack.0", PROVED),
        ("%fixed-stack.1", "%fixed-stack.0 + 4", REFUTED),
        ("%fixed-stack.1", "%ir.copy", PROVED),
        ("%fixed-stack.2", "%ir.copy", REFUTED),
        ("", "%fixed-stack.0", PROVED),
        ("", "%fixed-stack.1", REFUTED),
    ],
)
def test_stack_objects(written, read, expected):
    assert swap(store(written, 5), load(read, 5), _FRAME_IR, _FRAME) == expected


@pytest.mark.parametrize(("has_tail_call", "expected"), [("false", PROVED), ("true", REFUTED)])
def test_stack_arguments_outlast_side_effects_but_not_a_tail_call(has_tail_call, expected):
    header = f"frameInfo:\n  hasTailCall: {has_tail_call}\n{_FRAME}"
    assert swap("S_BARRIER", load("%fixed-stack.0", 5), header=header) == expected


_ELEMENT = "%r = getelementptr inbounds i32, ptr %p, i64 %j"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"%j = add i64 %i, 1\n{_ELEMENT}", PROVED),
        (f"%j = add i64 %i, 0\n{_ELEMENT}", REFUTED),
        (f"%j = xor i64 %i, 8\n{_ELEMENT}", PROVED),
        (f"%j = or i64 %i, 8\n{_ELEMENT}", REFUTED),
        (f"%j = or disjoint i64 %i, 8\n{_ELEMENT}", PROVED),
        (f"%k = or i32 %n, 1\n%m = zext i32 %k to i64\n%j = add i64 %i, %m\n{_ELEMENT}", PROVED),
        (f"%m = zext i32 %n to i64\n%j = add i64 %i, %m\n{_ELEMENT}", REFUTED),
        ("%r = getelementptr { i16, i32 }, ptr %w, i64 0, i32 1", PROVED),
        ("%r = getelementptr <{ i16, i32 }>, ptr %w, i64 0, i32 1", REFUTED),
        ("%m = select i1 %c, i64 1, i64 2\n%r = getelementptr i32, ptr %w, i64 %m", PROVED),
        ("%m = select i1 %c, i64 1, i64 0\n%r = getelementptr i32, ptr %w, i64 %m", REFUTED),
        # The flag holds only if the select takes that arm, and the other arm is the hazard.
        (f"%m = or disjoint i64 %i, 8\n%k = or i64 %i, 8\n%j = select i1 %c, i64 %m, i64 %k\n{_ELEMENT}", REFUTED),
        ("%m = getelementptr i32, ptr %w, i64 1\n%r = select i1 %c, ptr %m, ptr %other", PROVED),
        ("%m = getelementptr i16, ptr %w, i64 1\n%r = select i1 %c, ptr %other, ptr %m", REFUTED),
        (f"%j = call i64 @llvm.umax.i64(i64 %i, i64 5)\n{_ELEMENT}", UNDECIDED),
    ],
)  # fmt: skip
def test_address_arithmetic_in_ir(body, expected):
    ir = define(
        "ptr %p, ptr noalias %other, i64 %i, i32 %n, i1 %c",
        f"%w = getelementptr inbounds i32, ptr %p, i64 %i\n{body}",
    )
    assert swap(store("%ir.w", 0), load("%ir.r", 0), ir) == expected


@pytest.mark.parametrize(("condition", "expected"), [("%c", PROVED), ("%d", REFUTED)])
def test_double_buffers_are_apart_under_one_condition(condition, expected):
    body = f"%w = select i1 %c, ptr %p, ptr %q\n%r = select i1 {condition}, ptr %q, ptr %p"
    ir = define("ptr noalias %p, ptr noalias %q, i1 %c, i1 %d", body)
    assert swap(store("%ir.w", 0), load("%ir.r", 0), ir) == expected
