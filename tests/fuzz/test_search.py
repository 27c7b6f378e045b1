"""Feedback, the reach table, mutants and Atheris."""

import json
from dataclasses import asdict, replace

from checking import RUN

from gcnfuzz.fuzz.campaign import Budget, run_campaign
from gcnfuzz.fuzz.campaign.screening import run_batch
from gcnfuzz.fuzz.campaign.tools import Rules
from gcnfuzz.fuzz.cases.search import Experience, Feedback, Job, Reach, load_kernels
from gcnfuzz.fuzz.cases.search.generated import Generated
from gcnfuzz.fuzz.cases.search.reach import trace_features
from gcnfuzz.fuzz.causes import BUILT_IN, Known, read_known
from gcnfuzz.fuzz.findings import Setup
from gcnfuzz.fuzz.store.folder import read_state
from gcnfuzz.fuzz.store.settings import Engine, Settings
from gcnfuzz.generators import CPUS, ByteChoices, CaseSource, Feature, campaign_configs
from gcnfuzz.model import Config, read_module
from support import function_text, gcnfuzz

IGNORES_MASKS = Config("gfx942", ("-amdgpu-sched-strategy=max-memory-clause",))


def after_two_epochs(feedback, job):
    for _ in range(20):
        feedback.learn(Experience(), job)
    return feedback.steering(feedback.batches)


def share_with(source, feature):
    cases = [
        case for start in range(0, 600, 100) for case in source.drawn(range(start, start + 100))
    ]
    return sum(feature in case.options.features for case in cases) / len(cases)


def test_a_shape_that_keeps_hitting_a_bug_is_drawn_less_but_never_switched_off(embedded):
    source, feedback = CaseSource(1, [IGNORES_MASKS]), Feedback()
    for start in range(0, 300, 100):
        job = Job(Generated(source, range(start, start + 100)), False, range(100), ends_batch=True)
        result = run_batch(Rules(Setup(), (embedded.identity,), Known()), job.batch, False)
        feedback.learn(result.experience, job)
    assert feedback.steering(feedback.batches).avoided == ()
    steering = after_two_epochs(Feedback(**json.loads(json.dumps(asdict(feedback)))), job)
    assert Feature.BARRIER_MASKS in {shape.dropped for shape in steering.avoided}
    steered, elsewhere = (
        CaseSource(2, [c], steering=steering) for c in (IGNORES_MASKS, Config("gfx942"))
    )
    usual = share_with(elsewhere, Feature.BARRIER_MASKS)
    assert usual > 0.1
    assert 0 < share_with(steered, Feature.BARRIER_MASKS) < usual * 0.7


def test_a_plan_is_not_given_before_the_batches_that_decide_it_are_in():
    assert Feedback().steering(19) is not None
    assert Feedback().steering(20) is None


def test_the_corpus_is_minimal_and_its_rare_options_are_favoured(embedded, tmp_path):
    settings = Settings(seed=1, cpu="gfx908", flags=(), deep=1)
    state = run_campaign(settings, tmp_path, Budget(cases=40, jobs=1), read_known([BUILT_IN]))
    features = {}
    for file in (tmp_path / "corpus").iterdir():
        module = read_module(file.read_text())
        (outcome,) = embedded.schedule(module, Config("gfx908"), trace=True)
        features[module.functions[0].name] = trace_features(outcome.trace, "max-occupancy")
    owners = {owner for _, owner in state.feedback.coverage.values()}
    assert owners == features.keys()
    assert 3 < len(owners) < 30
    assert all(
        feature in features[owner] for feature, (_, owner) in state.feedback.coverage.items()
    )
    assert any("picks by REG-" in feature for feature in state.feedback.coverage)
    steering = after_two_epochs(state.feedback, Job(None, False, range(100), ends_batch=True))
    blind = CaseSource(2, [Config("gfx908")])
    pairs = zip(
        *(s.drawn(range(100)) for s in (blind, replace(blind, steering=steering))), strict=True
    )
    assert 5 < sum(one.options != other.options for one, other in pairs) < 60


def test_cases_reach_every_stage_and_event(embedded):
    configs = [config for cpu in CPUS for config in campaign_configs(cpu)]
    reach = Reach()
    for index, config in enumerate(configs[:: len(configs) // 40]):
        module = CaseSource(index, [config]).cases(range(10))
        for outcome in embedded.schedule(module, config, trace=True):
            if outcome.trace:
                reach.add(outcome.trace, config.strategy({}), config.rewrites_mfma)
    shares = {row: seen / possible for row, (seen, possible) in reach.added_to({}).items()}
    assert len(shares) == 11
    assert [row for row, share in shares.items() if share < (0.02 if " " in row else 0.1)] == []


def test_bytes_give_the_simplest_answer_when_they_run_out():
    choices = ByteChoices(b"\xff\xff\xff\x80")
    assert [choices.below(limit) for limit in (10, 1000, 1, 2, 50)] == [9, 999, 0, 1, 0]


def test_atheris_alone_sends_what_it_finds_to_llvm_and_resumes(tmp_path):
    settings = Settings(seed=1, cpu="gfx942", flags=(), engine=Engine.ATHERIS)
    first = run_campaign(settings, tmp_path, Budget(cases=4, jobs=1), read_known([BUILT_IN]))
    assert (first.cases, first.deep_cases, first.next_case) == (4, 4, 0)
    assert first.reach["OccInitialSchedule"][0] > 0
    second = run_campaign(settings, tmp_path, Budget(cases=6, jobs=1), read_known([BUILT_IN]))
    assert (second.cases, len(set(second.explored))) == (6, 6)
    assert set(second.explored) <= {file.name for file in (tmp_path / "atheris").iterdir()}


KERNEL = RUN + function_text("""
    %0:vgpr_32 = COPY $vgpr0
    %1:vreg_64_align2 = COPY $vgpr2_vgpr3
    %2:vgpr_32 = V_SUBREV_U32_e32 4242, %0, implicit $exec
    %3:vgpr_32 = GLOBAL_LOAD_DWORD %1, 0, 0, implicit $exec :: (load (s32), addrspace 1)
    %4:vgpr_32 = V_ADD_U32_e32 %2, %3, implicit $exec
    GLOBAL_STORE_DWORD %1, %4, 0, 0, implicit $exec :: (store (s32), addrspace 1)
    S_ENDPGM 0""")


def test_a_campaign_fuzzes_around_the_users_kernels(tmp_path):
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/mine.mir").write_text(KERNEL)
    arguments = ["run", "--corpus", "kernels", "--cases", "20", "--deep", "1", "--out", "out"]
    run = gcnfuzz(*arguments, "--seed", "1", "--flags", "", cwd=tmp_path)
    assert "UnclusteredHighRPReschedule" in run.stdout
    state = read_state(tmp_path / "out")
    assert (state.cases, state.oddities) == (20, [])
    texts = {file.read_text() for file in (tmp_path / "out/corpus").iterdir()}
    assert len(texts) > 2
    assert all("4242" in text for text in texts)
    (tmp_path / "kernels/mine.mir").write_text(KERNEL.replace("4242", "4243"))
    assert "whose kernels is" in gcnfuzz(*arguments, "--flags", "", cwd=tmp_path).stderr


def test_a_folder_of_kernels_may_hold_ir(embedded, tmp_path):
    (tmp_path / "k.ll").write_text("define amdgpu_kernel void @k() { ret void }")
    (kernel,) = load_kernels([str(tmp_path)], "gfx942", (), embedded).kernels
    assert "S_ENDPGM" in kernel.text


def test_a_kernel_that_llvm_rejects_starts_no_campaign(tmp_path):
    (tmp_path / "mine.mir").write_text(KERNEL.replace("%2, %3,", "%2, %9:vgpr_32,"))
    run = gcnfuzz("run", "--corpus", "mine.mir", "--cases", "1", cwd=tmp_path)
    assert (run.returncode, run.stderr.startswith("error: mine.mir:")) == (2, True)
    assert not (tmp_path / "gcnfuzz-out").exists()
