"""Follows the functions of a case through each pass that they meet."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from ...model import BACK_END, POST_RA, PRE_RA, Failed, Function, Module, Scheduled
from ...properties import DEATHS, DETERMINISM, SLOW, LeftOut, Verdict
from ...properties.comparing import AGREEMENT, COMPARISONS, NO_REGRESSION, Standing
from ...properties.comparing.differences import has_same_code
from ..cases import Case
from ..cases.files import as_mir
from ..cases.files.stack_registers import with_stack_registers
from ..runs import Compiler, Stops
from .confirming import narrowed
from .judge import Checks, Judge
from .records import Hit, Judgement


@dataclass(slots=True, eq=False)
class Course:
    """What became of one function."""

    function: Function
    parts: list[tuple[Case, Judgement]] = field(default_factory=list)
    is_repaired: bool = False
    """Whether it got registers for its stack, to go on to assembly."""

    @property
    def verdicts(self) -> list[Verdict]:
        return [*dict.fromkeys(v for _, judgement in self.parts for v in judgement.verdicts)]

    @property
    def rejection(self) -> Failed | None:
        """MIR need not be fit to go on to assembly."""
        needed = (j for case, j in self.parts if case.ir or not case.config.in_pipeline)
        return next(filter(None, (judgement.rejection for judgement in needed)), None)

    @property
    def passes(self) -> list[str]:
        """Those that ran and were judged."""
        ran = set[str]()
        for case, judgement in self.parts:
            outcome, name = judgement.outcome, case.config.scheduler.name
            if isinstance(outcome, Failed):
                ran.update([outcome.pass_name or name] if outcome.kind in DEATHS else [])
            elif name == BACK_END.name or case.config.schedules(
                case.module.attributes(self.function)
            ):
                ran.add(name)
        return [p.name for p in (PRE_RA, POST_RA, BACK_END) if p.name in ran]

    @property
    def compiled(self) -> Judgement | None:
        return next((j for case, j in self.parts if case.config.scheduler == BACK_END), None)

    @property
    def compared(self) -> Judgement | None:
        """The part that says how it fares beside the older build."""
        order = {Standing.BROKEN: 0, Standing.UNKNOWN: 2}
        parts = [j for j in (self.compiled, *(j for _, j in self.parts)) if j and j.standing]
        return min(parts, key=lambda j: order.get(j.standing or Standing.SAME, 1), default=None)

    def hits(self, judge: Judge) -> Iterator[tuple[Hit, Case]]:
        """Each on the least part of the pipeline that shows it, with the case that it came from."""
        is_slow = False
        for case, judgement in self.parts:
            for hit in judgement.hits(case):
                found = narrowed(judge, hit, case)
                is_repeat = is_slow and hit.finding.rule == SLOW
                if not is_repeat and not _is_of_other_passes(judge, found):
                    yield found, case
                is_slow |= hit.finding.rule == SLOW


def follow(
    judge: Judge, case: Case, extras: Checks | None = None,
    allocated: Collection[Function] | None = None,
) -> list[Course]:  # fmt: skip
    """With `allocated`, only those functions of MIR go on to assembly, and those that a patch
    schedules differently, whose real figures are needed."""
    extras = dict.fromkeys(case.module.functions, ()) if extras is None else extras
    way = _Way(judge, case, {function.name: Course(function) for function in extras})
    is_modelled = not judge.llvm.has_back_end or (case.ir and judge.other and not judge.is_patch)
    if case.config.scheduler != PRE_RA or is_modelled:
        way.alone(extras)
    elif case.ir:
        way.from_ir(extras)
    else:
        way.from_mir(extras, {f.name for f in (extras if allocated is None else allocated)})
    return [*way.courses.values()]


@dataclass(slots=True)
class _Way:
    judge: Judge
    case: Case
    courses: dict[str, Course]
    stops: Stops = field(default_factory=dict)

    def alone(self, extras: Checks) -> None:
        """The model schedules only MIR, and there is nothing to judge after the post-RA pass."""
        case = self.case
        if case.ir:
            case = as_mir(case.module, case.config, self.judge.builds)
        own = {case.module.by_name[function.name]: more for function, more in extras.items()}
        for course, judged in zip(self.courses.values(), self.judge.judge(case, own), strict=True):
            course.parts.append((case, judged))

    def from_ir(self, extras: Checks) -> None:
        """The verifier runs only in the compile to assembly, which so comes first."""
        Compiler(self.judge.llvm, False, self.stops).remember(self.case)
        compiled = self._add(self.judge, self.case.through(BACK_END), [*extras])
        reached = [
            j.function for j in compiled if j.function.blocks and not _fails_in_first_pass(j)
        ]
        if self.case.config.schedules({}):
            judge = self.judge.without(NO_REGRESSION)
            for first in self._add(judge, self.case, reached, extras):
                if _differs(first) and (later := self.courses[first.function.name].compiled):
                    later.verdicts = [v for v in later.verdicts if v.property != AGREEMENT]
        self._post_ra(self.case, compiled)

    def from_mir(self, extras: Checks, allocated: set[str]) -> None:
        firsts = self.judge.judge(self.case, extras)
        for first in firsts:
            self.courses[first.function.name].parts.append((self.case, first))
        going = [
            first.function
            for first in firsts
            if _is_sound(first) and (first.function.name in allocated or _is_changed(first))
        ]
        if going and (unfit := self._to_assembly(self.case.with_functions(going), allocated, True)):
            module = Module(self.case.module.with_functions(unfit).ir, unfit)
            self._to_assembly(replace(self.case, module=module), allocated, may_repair=False)

    def _to_assembly(self, case: Case, allocated: set[str], may_repair: bool) -> list[Function]:
        """Returns those that are to get a second try, as repaired."""
        judge, unfit = self.judge if self.judge.is_patch else self.judge.alone(), list[Function]()
        compiled = self._add(judge, case.through(BACK_END), case.module.functions)
        for judged in [*compiled]:
            function, course = judged.function, self.courses[judged.function.name]
            course.is_repaired = not may_repair
            if may_repair and any(
                isinstance(o, Failed) for o in (judged.outcome, judged.old_outcome)
            ):
                if (
                    repaired := with_stack_registers(case.module, function, case.config)
                ) is not function:
                    unfit.append(repaired)
                    course.parts.pop()
                    compiled.remove(judged)
                    continue
            _keep_one_comparison(course.parts[0][1], judged)
            if rejection := judged.rejection:
                reason = f"LLVM cannot take this MIR there: {rejection.rule or 'rejected'}"
                judged.verdicts.append(LeftOut(reason, "post-RA and assembly"))
        self._post_ra(case, [judged for judged in compiled if judged.function.name in allocated])
        return unfit

    def _post_ra(self, case: Case, compiled: list[Judgement]) -> None:
        case = case.through(POST_RA)
        judge = self.judge.without(*COMPARISONS) if self.judge.is_patch else self.judge.alone()
        if case.config.schedules({}):
            assembled = [
                judged.function
                for judged in compiled
                if isinstance(judged.outcome, Scheduled)
                # The input and the output come from two compiles, which must agree up to there.
                if not any(
                    v.property == DETERMINISM for v in self.courses[judged.function.name].verdicts
                )
            ]
            self._add(judge, case, assembled)

    def _add(
        self, judge: Judge, case: Case, functions: list[Function], extras: Checks | None = None
    ) -> list[Judgement]:
        if not functions:
            return []
        part = case if functions == case.module.functions else case.with_functions(functions)
        checks = {function: extras[function] if extras else () for function in functions}
        judgements = judge.judge(part, checks, self.stops)
        for judgement in judgements:
            self.courses[judgement.function.name].parts.append((part, judgement))
        return judgements


def _is_of_other_passes(judge: Judge, hit: Hit) -> bool:
    """Two releases allocate the same MIR differently, which changes no schedule."""
    is_late = hit.finding.property == AGREEMENT and hit.finding.pass_name == BACK_END.name
    return is_late and not hit.case.ir and len({llvm.release for llvm in judge.builds}) > 1


def _fails_in_first_pass(judged: Judgement) -> bool:
    return isinstance(judged.outcome, Failed) and judged.outcome.pass_name == PRE_RA.name


def _is_sound(first: Judgement) -> bool:
    """What follows from wrong code would only be the same finding again."""
    is_wrong = any(finding.kind == "wrong-code" for finding in first.own_findings or first.findings)
    return isinstance(first.outcome, Scheduled) and not is_wrong


def _is_changed(first: Judgement) -> bool:
    old = first.old_outcome
    return (
        isinstance(old, Scheduled) and not _differs(first) and not has_same_code(first.outcome, old)
    )


def _differs(judged: Judgement) -> bool:
    return any(f.property == AGREEMENT and f.kind != "note" for f in judged.findings)


def _keep_one_comparison(first: Judgement, compiled: Judgement) -> None:
    """Real figures take the place of the estimate. The first difference is the one to show."""
    if compiled.standing in (None, Standing.UNKNOWN):
        compiled.verdicts = [v for v in compiled.verdicts if v.property not in COMPARISONS]
        return
    first.verdicts = [v for v in first.verdicts if v.property != NO_REGRESSION]
    if _differs(first):
        compiled.verdicts = [v for v in compiled.verdicts if v.property != AGREEMENT]
