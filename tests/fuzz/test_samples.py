"""What becomes of a hit that is confirmed."""

from dataclasses import replace

from gcnfuzz.fuzz.campaign import State
from gcnfuzz.fuzz.campaign.ledger import Ledger, Sample
from gcnfuzz.fuzz.campaign.work import BatchResult, Confirmed, Hit
from gcnfuzz.fuzz.cases.search import Job
from gcnfuzz.fuzz.findings import Judge, Reproducer, Triage
from gcnfuzz.fuzz.store.folder import Store
from gcnfuzz.fuzz.store.results import Reported
from gcnfuzz.model import Config
from gcnfuzz.properties import Finding
from support import module_of

CONFIG = Config("gfx942")
FAILURE = Finding("invariant", "broken", "broken", "mine")


def test_a_note_does_not_stand_in_for_a_failure_that_stays_away(embedded):
    def mine(schedule):
        yield Finding("note", "disputed", "disputed")

    module, triage = module_of("S_ENDPGM 0"), Triage(Judge(embedded, (mine,)))
    assert triage.confirm(module, module.functions[0], CONFIG, FAILURE) is None
    note = replace(FAILURE, kind="note")
    assert triage.confirm(module, module.functions[0], CONFIG, note).finding.cause == "disputed"


def test_a_known_finding_becomes_realistic_after_a_wild_repeat_was_shrunk(tmp_path):
    def sample(body, is_shrunk):
        found = Reproducer(FAILURE, module_of(body), CONFIG)
        confirmed = Confirmed(replace(Reported.of(found, ""), known=True), {".mir": body}, found)
        hit = Hit(body, CONFIG, "f", FAILURE, body)
        return Sample(hit, 1, confirmed, confirmed if is_shrunk else None)

    samples = [sample("%0:vgpr_32 = IMPLICIT_DEF\nS_ENDPGM 0", True), sample("S_ENDPGM 0", False)]
    with Store(tmp_path) as store:
        ledger = Ledger(State({}), store)
        ledger.add(Job(None, False), BatchResult(hits=[s.hit for s in samples]), samples)
    (finding,) = ledger.state.findings
    assert (finding.realistic, finding.hits) == (True, 2)
    assert (tmp_path / finding.path).read_text() == "S_ENDPGM 0"
