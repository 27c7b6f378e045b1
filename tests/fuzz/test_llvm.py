"""The two runners, on real LLVM."""

import os
import subprocess
from dataclasses import replace

import pytest

from gcnfuzz.fuzz.cases.files import Overrides, Source
from gcnfuzz.fuzz.llvm import Limits, UnsupportedConfig, open_llvm, processes
from gcnfuzz.fuzz.llvm.logs import OUT_OF_MEMORY, STUCK
from gcnfuzz.generators import CaseSource
from gcnfuzz.model import Config, Failed, InputError, Module, Scheduled, read_module
from support import CORPUS, function_text, gcnfuzz, module_of, need_tool, script

GFX908 = Config("gfx908")
GOOD = "%0:vgpr_32 = COPY $vgpr0\nS_ENDPGM 0, implicit %0"
INVALID_INPUTS = {
    "unparsable": ("V_NO_SUCH_OPCODE", "unknown machine instruction"),
    "wrong_class": ("%0:sreg_32 = V_MOV_B32_e32 0, implicit $exec", "Illegal virtual register"),
    "disconnected": (
        "%0:vgpr_32 = COPY $vgpr0\nS_NOP 0, implicit %0\n%0 = COPY $vgpr1\nS_NOP 0, implicit %0",
        "Multiple connected components",
    ),
    "undefined_lane": (
        "undef %0.sub0:vreg_64 = COPY $vgpr0\nS_NOP 0, implicit %0.sub1\nS_NOP 0, implicit %0.sub0",
        "No live subrange at use",
    ),
}


def corpus_function(file, name):
    """Without IR, so that it can join any module."""
    function = read_module((CORPUS / file).read_text()).functions[0]
    return str(function).replace(f"name: {function.name}\n", f"name: {name}\n")


def kinds(outcomes):
    return [outcome.kind if isinstance(outcome, Failed) else "ok" for outcome in outcomes]


def children():
    listing = subprocess.run(["pgrep", "-P", str(os.getpid())], capture_output=True, text=True)
    return set(listing.stdout.split())


def test_a_batch_gives_what_single_runs_give(embedded):
    """Not so on LLVM 22, where a neighbour can shift a schedule; findings are confirmed alone."""
    llvm = embedded
    module = CaseSource(3, [Config("gfx942")]).cases(range(12))
    batch = llvm.schedule(module, Config("gfx942"))
    singles = [
        llvm.schedule(module.with_functions([f]), Config("gfx942"))[0] for f in module.functions
    ]
    texts = [[str(getattr(o, "function", None)) for o in outcomes] for outcomes in (batch, singles)]
    assert texts[0] == texts[1]
    assert kinds(batch).count("ok") >= 10


def test_failures_are_pinned_on_their_functions_and_the_rest_survive(llvm):
    parts = [function_text(GOOD, "first"), corpus_function("dead-lane-def-sunk.mir", "bad_output")]
    for name, (body, _) in INVALID_INPUTS.items():
        parts += [function_text(GOOD, f"before_{name}"), function_text(body, name)]
    parts += [corpus_function("dead-lane-def-sunk.mir", "again"), function_text(GOOD, "last")]
    module = read_module("".join(parts))
    outcomes = llvm.schedule(module, GFX908)
    assert kinds(outcomes) == [
        "ok",
        "invalid-mir",
        *["ok", "invalid-input"] * 4,
        "invalid-mir",
        "ok",
    ]
    for function, outcome in zip(module.functions, outcomes, strict=True):
        if isinstance(outcome, Scheduled):
            assert outcome.function.name == function.name
        elif function.name in INVALID_INPUTS:
            assert INVALID_INPUTS[function.name][1] in outcome.message


def test_a_crash_on_the_input_is_not_the_schedulers(llvm):
    module = module_of("""
        bb.0:
          S_CBRANCH_SCC1 %bb.2, implicit undef $scc
        bb.1:
          %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
        bb.2:
          %0:vgpr_32 = V_NOT_B32_e32 %0, implicit $exec
          S_ENDPGM 0, implicit %0
    """)
    assert kinds(llvm.schedule(module, GFX908)) == ["invalid-input"]


def test_a_malformed_attribute_is_invalid_input(llvm):
    ir = 'define void @a() { ret void }\ndefine void @b() "amdgpu-waves-per-eu"="x" { ret void }\n'
    module = Module(ir, [module_of(GOOD, name).functions[0] for name in "ab"])
    assert kinds(llvm.schedule(module, GFX908)) == ["ok", "invalid-input"]


def test_a_signal_names_the_function_and_the_place(llc19):
    crash = read_module((CORPUS / "dbg-value-starts-region.mir").read_text())
    good = module_of(GOOD, "good").functions
    module = Module(crash.ir + "define void @good() { ret void }\n", good + crash.functions)
    outcomes = llc19.schedule(module, GFX908)
    assert kinds(outcomes) == ["ok", "crash"]
    assert outcomes[1].message.startswith("killed by SIGFPE at code offset ")
    assert llc19.schedule(crash, GFX908)[0].message == outcomes[1].message


def test_each_batch_starts_from_clean_state(embedded):
    both = read_module((CORPUS / "iglp1-state-across-functions.mir").read_text())
    assert kinds(embedded.schedule(both, Config("gfx90a"))) == ["ok", "crash"]
    for function in both.functions * 2:
        assert kinds(embedded.schedule(both.with_functions([function]), Config("gfx90a"))) == ["ok"]


def test_flags_do_not_leak_into_the_next_batch(embedded):
    module = read_module((CORPUS / "iterative-minreg-bundle.mir").read_text())
    assert kinds(embedded.schedule(module, Config("gfx908", ("-misched=gcn-iterative-minreg",)))) == ["crash"]  # fmt: skip
    assert kinds(embedded.schedule(module, GFX908)) == ["ok"]


def test_the_memory_limit_ends_a_runaway_allocation():
    module = read_module((CORPUS / "iglp1-count-underflow.mir").read_text())
    with open_llvm(need_tool("llc-19"), Limits(seconds=60, megabytes=400)) as llvm:
        (outcome,) = llvm.schedule(module, Config("gfx90a"))
    assert (outcome.kind, outcome.rule) == ("crash", OUT_OF_MEMORY)


@pytest.mark.parametrize("name", ["embedded", "llc-22"])
def test_the_time_limit_ends_an_endless_search(name):
    adds = [f"%{n}:vgpr_32 = V_ADD_U32_e32 {n}, %{n // 2}, implicit $exec" for n in range(1, 60)]
    groups = [f"SCHED_GROUP_BARRIER 2, 1, {n % 2}" for n in range(30)]
    endless = function_text("\n".join(["%0:vgpr_32 = COPY $vgpr0", *adds, *groups]), "endless")
    module = read_module(endless + function_text(GOOD, "next"))
    with open_llvm(name if name == "embedded" else need_tool(name), Limits(seconds=0.25)) as llvm:
        outcomes = llvm.schedule(module, Config("gfx942", ("-amdgpu-igrouplp-exact-solver",)))
    assert kinds(outcomes) == ["crash", "ok"]
    assert (outcomes[0].rule, "second try of 3 s" in outcomes[0].message) == (STUCK, True)


@pytest.mark.parametrize(
    ("config", "named"),
    [
        (Config("gfx942", ("-amdgpu-no-such-flag",)), "amdgpu-no-such-flag"),
        (Config("gfx942", ("-misched=no-such-scheduler",)), "no-such-scheduler"),
        (Config("gfx942", ("-misched-limit=many",)), "many"),
        (Config("gfx942", ("-amdgpu-sched-strategy=max-ipl",)), "max-ipl"),
        (Config("gfx942", ("-mattr=+no-such-feature",)), "no-such-feature"),
        (Config("gfx4242"), "gfx4242"),
    ],
)
def test_what_llvm_lacks_is_refused(llvm, config, named):
    with pytest.raises(UnsupportedConfig, match=named):
        llvm.schedule(module_of(GOOD), config)
    assert not llvm.accepts(config)


@pytest.mark.parametrize(
    ("command", "message"), [("no-such-llc", "no such llc"), ("true", "not an llc")]
)
def test_other_programs_are_refused(command, message):
    with pytest.raises(InputError, match=message):
        open_llvm(command)


@pytest.mark.parametrize("name", ["embedded", "llc-22"])
def test_no_process_is_left(name):
    need_tool("pgrep")
    before = children()
    with open_llvm(name if name == "embedded" else need_tool(name)) as llvm:
        module = read_module(corpus_function("dead-lane-def-sunk.mir", "f"))
        assert kinds(llvm.schedule(module, GFX908)) == ["invalid-mir"]
    assert children() <= before


def test_a_release_without_coexec_does_not_run_the_default_in_its_place(embedded, llc22):
    config = Config("gfx1250", ("-amdgpu-sched-strategy=coexec",))
    assert (embedded.accepts(config), llc22.accepts(config)) == (True, False)


def test_a_workers_quick_start_sets_the_same_limits_and_reads_no_argument(monkeypatch):
    command = ["sh", "-c", 'cat /proc/self/limits; printf %s "$1"', "sh", "$(exit); `'\\\" *"]
    usual = processes.run(command, b"", 400 << 20, 3)
    monkeypatch.setattr(processes, "_careful", {os.getpid()})
    assert processes.run(command, b"", 400 << 20, 3) == usual
    assert str(400 << 20) in usual[1].decode()
    assert usual[1].decode().endswith(command[-1])


def test_a_slow_build_that_uses_up_a_batchs_time_blames_no_function(tmp_path):
    slow = tmp_path / "llc"
    slow.write_text(
        f"""#!/bin/sh
        [ "$1" = --version ] && exec {need_tool("llc-22")} "$@"
        cat > {tmp_path}/in.mir
        third=$(sed -n 's/^name: //p' {tmp_path}/in.mir | sed -n 3p)
        [ -z "$third" -o $(ulimit -t) -gt 30 ] && exec {need_tool("llc-22")} "$@" < {tmp_path}/in.mir
        echo "Running pass 'Machine Instruction Scheduler' on function '@$third'" >&2
        kill -XCPU $$
        """
    )
    slow.chmod(0o755)
    module = read_module("".join(function_text(GOOD, f"f{n}") for n in range(5)))
    with open_llvm(str(slow)) as llvm:
        assert kinds(llvm.schedule(module, GFX908)) == ["ok"] * 5


def test_what_passes_the_time_limit_and_then_finishes_is_slow_and_no_crash(tmp_path):
    """The wrapper goes by the limit that it is given, and so by no clock."""
    slow, file = tmp_path / "llc", tmp_path / "f.mir"
    slow.write_text(
        f"""#!/bin/bash
        [ "$1" = --version ] && exec {need_tool("llc-22")} "$@"
        in=$(cat)
        [[ $in == *V_NOT* && $(ulimit -t) -lt 30 ]] && kill -XCPU $$
        exec {need_tool("llc-22")} "$@" <<<"$in"
        """
    )
    slow.chmod(0o755)
    file.write_text(function_text("%1:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec\n" + GOOD))
    run = gcnfuzz("check", file, "--cpu", "gfx908", "--llvm", slow, "--json")
    assert (run.returncode, [f["signature"] for f in run.json["findings"]]) == (0, ["note: slow"])
    run = gcnfuzz("check", file, "--cpu", "gfx908", "--llvm", slow, "--json", "--timeout", 1)
    assert (run.returncode, [f["signature"] for f in run.json["findings"]]) == (1, ["crash: stuck"])


def test_a_death_in_the_handler_of_the_time_limit_is_no_signal(tmp_path):
    start = f'[ "$1" = --version ] && exec {need_tool("llc-22")} "$@"'
    llc = script(tmp_path, f"{start}\ntrap 'kill -ABRT $$' XCPU\nwhile :; do :; done")
    with open_llvm(str(llc)) as llvm:
        (outcome,) = llvm.schedule(read_module(function_text(GOOD)), GFX908, is_screening=True)
    assert outcome.rule == "stuck"


def test_a_fatal_message_and_the_trace_do_not_spoil_each_other(embedded):
    def both_ways(name):
        source = Source.read(str(CORPUS / name))
        (config,) = source.configs(Overrides())
        module = source.module_for(config, Overrides())
        return [embedded.schedule(module, config, trace)[0] for trace in (False, True)]

    plain, traced = both_ways("mfma-lane-def-hides-accumulator.mir")
    assert plain.message == traced.message == "Use not jointly dominated by defs."
    _, traced = both_ways("variants/mfma-rewrite-splits-interval.1.mir")  # Its trace takes 2 MB.
    assert traced.trace.has_rewritten
    assert traced.log.count("LLVM ERROR") == traced.log.count("\nLLVM ERROR") == 1


@pytest.mark.parametrize(
    "line",
    ["stack: [ { id", 'stack: "a', r'registers: [{ id: 0, class: "a\0b" }]'],
    ids=["open bracket", "open quote", "a NUL in the message"],
)
def test_a_bad_line_in_a_header_costs_only_its_function(llvm, line):
    first, second, third = (module_of(GOOD, name).functions[0] for name in "abc")
    broken = replace(second, header=f"{second.header}{line}\n")
    outcomes = llvm.schedule(Module(None, [first, broken, third]), GFX908)
    assert kinds(outcomes) == ["ok", "invalid-input", "ok"]


@pytest.mark.parametrize(
    "body",
    [
        """
        %0:vgpr_32 = COPY $vgpr0
        V_CMP_LT_I32_e32 %0, %0, implicit-def $vcc, implicit $exec
        %1:vgpr_32 = V_CNDMASK_B32_e32 0, %0, implicit $vcc, implicit $exec
        S_ENDPGM 0, implicit %1""",
        """
        S_NOP 0, implicit-def %0:vreg_64
        S_NOP 0, implicit %0
        S_NOP 0, implicit-def %0.sub0:vreg_64
        S_ENDPGM 0, implicit %0.sub0""",
    ],
    ids=["narrowed vcc", "new undef flag"],
)
def test_the_model_is_not_blamed_for_output_that_llvm_gives_too(embedded, body):
    module, config = module_of(body), Config("gfx1100")
    (theirs,) = embedded.schedule(module, config)
    assert kinds(embedded.read_back(Module(None, [theirs.function]), config)) == ["invalid-input"]
    with open_llvm("model") as model:
        assert kinds(model.schedule(module, config)) == ["ok"]


@pytest.mark.parametrize(
    "rest",
    [
        "bogus }",
        "%x = add i32 %x, 1\nret void }\n"
        '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}',
    ],
    ids=["unparsable", "fatal to the verifier"],
)
def test_a_bad_definition_in_the_ir_costs_only_its_function(llvm, rest):
    good = "define void @a() { ret void }\ndefine void @c() { ret void }\n"
    functions = [module_of(GOOD, name).functions[0] for name in "abc"]
    module = Module(f"{good}define void @b() {{\n{rest}\n", functions)
    assert kinds(llvm.schedule(module, GFX908)) == ["ok", "invalid-input", "ok"]


def test_an_unknown_feature_is_refused_also_right_after_a_failure(llvm):
    ir = 'define void @a() { ret void }\ndefine void @b() "target-features"="+nil" { ret void }\n'
    functions = module_of("V_NO_SUCH_OPCODE", "a").functions + module_of(GOOD, "b").functions
    with pytest.raises(UnsupportedConfig, match="nil"):
        llvm.schedule(Module(ir, functions), GFX908)


def test_a_later_function_numbers_the_scope_of_an_earlier_fence(llvm):
    fenced = function_text("""
        %0:vgpr_32 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec :: (load (s32), addrspace 3)
        ATOMIC_FENCE 5, 2
        %1:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec
        %2:vgpr_32 = DS_READ_B32_gfx9 %1, 0, 0, implicit $exec :: (load (s32), addrspace 3)
        S_ENDPGM 0, implicit %0, implicit %1, implicit %2""")
    load = '%0:vgpr_32 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec :: (load syncscope("{}") monotonic (s32), addrspace 3)'

    def order(scope):
        module = read_module(fenced + function_text(load.format(scope), "later"))
        first = llvm.schedule(module, Config("gfx1100"))[0].function
        return [instruction.opcode for instruction in first.instructions()]

    assert order("agent") != order("wavefront")


def test_a_refusal_is_seen_after_many_warnings(tmp_path):
    noisy = tmp_path / "llc"
    noisy.write_text(f'#!/bin/sh\nyes warning | head -1000 >&2\nexec {need_tool("llc-22")} "$@"\n')
    noisy.chmod(0o755)
    with open_llvm(str(noisy)) as llvm, pytest.raises(UnsupportedConfig, match="nil"):
        llvm.lower(b"define void @f() { ret void }", Config("gfx908", ("-mattr=+nil",)))
