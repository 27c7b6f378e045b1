"""Lemmas about the model's stage logic, which Z3 proves or refutes. See docs/lemmas.md."""

from collections.abc import Sequence

from ...model import InputError
from . import occupancy, policies, remat, reverts, rewrite
from .lemma import Counterexample, Lemma, LemmaResult, Outcome
from .prover import prove

LEMMAS: tuple[Lemma, ...] = (
    *occupancy.LEMMAS,
    *remat.LEMMAS,
    *reverts.LEMMAS,
    *rewrite.LEMMAS,
    *policies.LEMMAS,
)


def prove_lemmas(names: Sequence[str] = ()) -> list[LemmaResult]:
    """Without names, all of them."""
    by_name = {lemma.name: lemma for lemma in LEMMAS}
    for name in names:
        if name not in by_name:
            raise InputError(f"there is no lemma '{name}'; the lemmas are {', '.join(by_name)}")
    return [prove(by_name[name]) for name in dict.fromkeys(names or by_name)]


__all__ = ["LEMMAS", "Counterexample", "Lemma", "LemmaResult", "Outcome", "prove", "prove_lemmas"]
