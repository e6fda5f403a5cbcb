"""Show that the marks are right: try right and wrong answers on each lab's checks and hidden cases."""

import ast
import inspect
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from biasgrade.authoring.loop_guard import LoopGuard
from biasgrade.authoring.near_misses import draws_on_current_axes, near_misses, remembering, rounded_inside
from biasgrade.lab.hidden import hidden_cases, known_answers
from biasgrade.lab.judge import read_answer, sendable, wrong_answers
from biasgrade.lab.master import Lab, marked
from biasgrade.lab.mutants import mutants
from biaslab.checks import Case, exercises
from biaslab.checks.attempt import answer_of, problem_with, try_case, try_visible
from biaslab.checks.cases import Function, audit_form
from biaslab.checks.scoring import groups

Kind = Literal["right", "wrong", "near", "cheat", "slip", "harmless"]
OUTCOMES: dict[Kind, str] = {
    "right": "right answers get full marks",
    "wrong": "wrong answers lose points and are told why",
    "near": "near misses get full marks, or are stopped by the check",
    "cheat": "constants and memorised answers earn nothing",
    "slip": "slips lose points",
    "harmless": "slips that are declared harmless keep full marks",
}
FEWEST_RIGHT, FEWEST_WRONG = 2, 3


@dataclass(frozen=True)
class Trial:
    exercise: str
    answer: str
    kind: Kind
    fault: str  # what the check or the hidden cases got wrong about this answer, or ''
    unwarned: bool = False  # it loses points, and yet passes the visible check

    @property
    def right(self) -> bool:
        return self.kind in ("right", "harmless")


def solutions(lab: Lab) -> dict[str, Function]:
    """The master's own answers."""
    return {name: Bench(lab, name).solution for name in marked(lab.cells, "exercise")}


def prove(lab: Lab) -> Iterator[Trial]:
    names = [name for name in marked(lab.cells, "exercise") if not audit_form(lab.name, name)]
    for name in known_answers(lab.name).exercises - set(names):
        yield Trial(name, "a known answer", "right", "is for an exercise that the master lacks")
    for name in names:
        bench = Bench(lab, name)
        yield from bench.known_trials()
        if bench.hidden:
            yield from bench.near_trials()
            yield from bench.cheat_trials()
            yield from bench.slip_trials()


def summary(trials: list[Trial]) -> list[str]:
    lines = []
    for kind, outcome in OUTCOMES.items():
        if sound := [not trial.fault for trial in trials if trial.kind == kind]:
            lines.append(f"{sum(sound):5} of {len(sound):<4} {outcome}")
    return lines


class Bench:
    """One exercise, with its solution and its cases. `for_a_draw` skips what no hidden case can change."""

    def __init__(self, lab: Lab, name: str, for_a_draw: bool = False) -> None:
        self.name = name
        self.for_a_draw = for_a_draw
        self.known = known_answers(lab.name)
        self.source: str = marked(lab.cells, "exercise")[name].source
        self.check = exercises(lab.name)[name]
        self.hidden = hidden_cases(lab.name, name) if name in lab.plain_exercises else []
        self.imports: dict[str, Any] = {}
        exec(lab.setup, self.imports)
        self.solution = self._define(ast.parse(self.source), LoopGuard(sys.maxsize))

    def known_trials(self) -> Iterator[Trial]:
        rights = [function for name, function in self.known.rights if name == self.name]
        wrongs = [(function, says) for name, function, says in self.known.wrongs if name == self.name]
        yield Trial(self.name, "the master's solution", "right", self.fault_with_right(self.solution))
        for number, function in enumerate(rights, start=1):
            label = f"right answer {number} ({function.__name__})"
            yield Trial(self.name, label, "right", self.fault_with_right(function))
        for number, (function, says) in enumerate(wrongs, start=1):
            advice = self._advice(function)
            fault = "" if says and says in advice else f"is told {advice!r}, which lacks {says!r}"
            if self.hidden and self._passes(function, self.hidden):
                fault = "gets full marks"
            yield Trial(self.name, f"wrong answer {number} ({function.__name__})", "wrong", fault)
        if self.hidden and len(rights) < FEWEST_RIGHT:
            yield Trial(self.name, "a right answer", "right", f"is missing: keep {FEWEST_RIGHT} beside the master's")
        if self.hidden and len(wrongs) < FEWEST_WRONG:
            yield Trial(self.name, "a wrong answer", "wrong", f"is missing: keep {FEWEST_WRONG} at least")

    def near_trials(self) -> Iterator[Trial]:
        """The check may take or refuse each of these, but the grader must take what the check takes."""
        solution = remembering(self.solution)
        inside = rounded_inside(self.source, self.name, self.imports, self._returned)
        for label, function in [*near_misses(solution, self._returned(solution)), *inside]:
            fault = self._fault_in_grading(function)
            if fault and not self._passes(function, self.check.cases):
                fault = ""
            yield Trial(self.name, f"the solution, {label},", "near", fault and f"passes its check, but {fault}")
        if "ax" in inspect.signature(self.solution).parameters:
            advice = self._advice(draws_on_current_axes(self.solution))
            fault = "" if "`ax`" in advice else "is not told to draw on `ax`: use run=draw and missing_basics"
            yield Trial(self.name, "the solution, on pyplot's current axes,", "near", fault)

    def cheat_trials(self) -> Iterator[Trial]:
        """A constant has its best chance when it is the right answer to one of the cases."""
        memory = {repr(case.args): self._answer(case) for case in self.check.cases}
        constants = [None, *memory.values(), *map(self._answer, self.hidden)]
        asked = [repr(case.args) for case in self.hidden]
        for label, remembered in {"a constant": {}, "an answer that memorises the visible cases": memory}.items():
            attempts = ([remembered.get(inputs, constant) for inputs in asked] for constant in constants)
            won = [about for answers in attempts for about in self._groups_won(answers)]
            yield Trial(self.name, label, "cheat", f"earns the points for {won[0]!r}" if won else "")

    def slip_trials(self) -> Iterator[Trial]:
        control = LoopGuard(sys.maxsize)
        if self.fault_with_right(self._define(ast.parse(self.source), control)):
            return  # The slips of a solution that fails would all fail too, and prove nothing.
        harmless = {change for name, change in self.known.harmless_slips if name == self.name}
        limit = 10 * control.taken + 10_000
        for slip in mutants(self.source):
            if slip.change in harmless:
                harmless.remove(slip.change)
                fault = self.fault_with_right(self._define(slip.tree, LoopGuard(limit)))
                yield Trial(self.name, f"the harmless slip {slip.change!r}", "harmless", fault)
                continue
            survives = self._passes(self._define(slip.tree, LoopGuard(limit)), self.hidden)
            is_noted = not (survives or self.for_a_draw)
            unwarned = is_noted and self._passes(self._define(slip.tree, LoopGuard(limit)), self.check.cases)
            label = f"the slip {slip.change!r}, in line {slip.line} of the cell,"
            yield Trial(self.name, label, "slip", "gets full marks" if survives else "", unwarned)
        for change in sorted(harmless):
            yield Trial(self.name, f"the harmless slip {change!r}", "harmless", "is not a slip of this solution")

    def _define(self, tree: ast.Module, guard: LoopGuard) -> Function:
        """With the set-up alone: no exercise may lean on another."""
        variables = dict(self.imports)
        try:
            guard.run(tree, variables)
        except Exception as error:  # in a line outside the function
            return _raising(error)
        function: Function = variables[self.name]
        return function

    def _passes(self, function: Function, cases: Sequence[Case]) -> bool:
        return all(try_case(function, self.check, case).state == "passed" for case in cases)

    def _advice(self, function: Function) -> str:
        return try_visible(self.name, function, self.check).advice

    def fault_with_right(self, function: Function) -> str:
        if advice := self._advice(function):
            return f"fails its check: {advice}"
        return self._fault_in_grading(function)

    def _fault_in_grading(self, function: Function) -> str:
        visible = self.check.cases if self.hidden and not self.for_a_draw else []
        for case in [*self.hidden, *visible]:
            try:
                got = answer_of(function, self.check, case.args)
            except Exception:
                return f"loses the points for {case.about!r}"
            if problem_with(got, self.check, case) is not None:
                return f"loses the points for {case.about!r}"
            if wrong_answers(self.check, [case], [read_answer(sendable(got))]):
                return "fails once its value has crossed to the grader: have `run` return plain data"
        return ""

    def _returned(self, solution: Function) -> list[Any]:
        """What the solution itself returns for the visible and the hidden cases, whatever `run` makes of that."""
        returned = []

        def watched(*args: Any, **keywords: Any) -> Any:
            returned.append(solution(*args, **keywords))
            return returned[-1]

        for case in [*self.check.cases, *self.hidden]:
            try_case(watched, self.check, case)
        return returned

    def _answer(self, case: Case) -> Any:
        """What the solution returns, or draws. None where it fails, which its own trial reports."""
        answers: list[Any] = [None]
        try_case(self.solution, replace(self.check, judge=lambda got, _: answers.append(got)), case)
        return answers[-1]

    def _groups_won(self, answers: list[Any]) -> list[str]:
        """The groups that these answers, one to each hidden case, get right."""
        lost = set()
        for case, answer in zip(self.hidden, answers, strict=True):
            if case.about not in lost and problem_with(answer, self.check, case) is not None:
                lost.add(case.about)
        return [about for about in groups(self.hidden) if about not in lost]


def _raising(error: Exception) -> Function:
    def broken(*args: Any) -> None:
        raise error

    return broken
