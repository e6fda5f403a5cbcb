"""Show that the marks are right: try right and wrong answers on each lab's checks and hidden cases."""

import ast
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from biasgrade.authoring.near_misses import near_misses
from biasgrade.lab.hidden import hidden_cases, known_answers
from biasgrade.lab.judge import read_answer, sendable, wrong_answers
from biasgrade.lab.master import Lab, marked
from biasgrade.lab.mutants import LoopGuard, mutants
from biaslab.checks import Case, exercises
from biaslab.checks.attempt import answer_of, problem_with, try_visible
from biaslab.checks.cases import Function, audit_form
from biaslab.checks.scoring import groups

Kind = Literal["right", "wrong", "near", "cheat", "mutant", "harmless"]
OUTCOMES: dict[Kind, str] = {
    "right": "right answers get full marks",
    "wrong": "wrong answers lose points and are told why",
    "near": "near misses get full marks, or are stopped by the check",
    "cheat": "constants and memorised answers earn nothing",
    "mutant": "mutants lose points",
    "harmless": "mutants that are declared harmless keep full marks",
}
FEWEST: dict[Kind, int] = {"right": 2, "wrong": 3}  # known answers, beside the master's
RAISED = object()


@dataclass(frozen=True)
class Answer:
    label: str
    kind: Kind
    function: Function
    says: str = ""  # words of the advice that a wrong one must get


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
        yield from Bench(lab, name).trials()


def summary(trials: list[Trial]) -> list[str]:
    lines = []
    for kind, outcome in OUTCOMES.items():
        if sound := [not trial.fault for trial in trials if trial.kind == kind]:
            lines.append(f"{sum(sound):5} of {len(sound):<4} {outcome}")
    return lines


class Bench:
    """One exercise, with its solution, the other answers to try, and the repository's cases."""

    def __init__(self, lab: Lab, name: str) -> None:
        self.name = name
        self.known = known_answers(lab.name)
        self.source: str = marked(lab.cells, "exercise")[name].source
        self.check = exercises(lab.name)[name]
        self.hidden = hidden_cases(lab.name, name) if name in lab.plain_exercises else []
        self.imports: dict[str, Any] = {}  # the set-up alone: no exercise may lean on another
        exec(lab.setup, self.imports)
        exec(self.source, variables := dict(self.imports))
        self.solution: Function = variables[name]

    @cached_property
    def answers(self) -> list[Answer]:
        rights = [function for name, function in self.known.rights if name == self.name]
        wrongs = [(function, says) for name, function, says in self.known.wrongs if name == self.name]
        answers = [Answer("the master's solution", "right", self.solution)]
        for number, function in enumerate(rights, start=1):
            answers.append(Answer(f"right answer {number} ({function.__name__})", "right", function))
        for number, (function, says) in enumerate(wrongs, start=1):
            answers.append(Answer(f"wrong answer {number} ({function.__name__})", "wrong", function, says))
        return [*answers, *self._variants()] if self.hidden else answers

    def _variants(self) -> Iterator[Answer]:
        def try_out(function: Function) -> None:
            for case in [*self.check.cases, *self.hidden]:
                self._got(function, case)

        for words, function in near_misses(self.source, self.name, self.imports, try_out):
            yield Answer(f"the solution, {words},", "near", function)
        control = LoopGuard(math.inf)
        if not self._passes(self._define(ast.parse(self.source), control), self.hidden):
            return  # The mutants of a solution that fails would all fail too, and prove nothing.
        for mutant in mutants(self.source):
            kind: Kind = "harmless" if (self.name, mutant.change) in self.known.harmless_mutants else "mutant"
            function = self._define(mutant.tree, LoopGuard(10 * control.turns + 10_000))
            yield Answer(f"the mutant {mutant.change!r}, in line {mutant.line} of the cell,", kind, function)

    def _define(self, tree: ast.Module, guard: LoopGuard) -> Any:
        variables = dict(self.imports)
        with suppress(Exception):  # in a line outside the function
            guard.run(tree, variables)
        return variables.get(self.name)

    def trials(self) -> Iterator[Trial]:
        yield from map(self._trial, self.answers)
        if not self.hidden:
            return
        for label, fault in self.faults_with_cheats(self.hidden).items():
            yield Trial(self.name, label, "cheat", fault)
        for kind, fewest in FEWEST.items():
            if sum(answer.kind == kind for answer in self.answers[1:]) < fewest:
                yield Trial(self.name, f"a {kind} answer", kind, f"is missing: keep {fewest} at least")
        changes = {mutant.change for mutant in mutants(self.source)}
        for name, change in self.known.harmless_mutants:
            if name == self.name and change not in changes:
                yield Trial(self.name, f"the mutant {change!r}", "harmless", "is no mutant of this solution")

    def _trial(self, answer: Answer) -> Trial:
        """On the hidden cases, and on the visible check."""
        fault, visible = self.fault_in_marks(answer, self.hidden), self.check.cases
        if answer.kind in ("near", "mutant"):
            unwarned = answer.kind == "mutant" and not fault and self._passes(answer.function, visible)
            return Trial(self.name, answer.label, answer.kind, fault, unwarned)
        advice = try_visible(self.name, answer.function, self.check).advice
        if answer.kind == "wrong":
            if not (answer.says and answer.says in advice):
                fault = fault or f"is told {advice!r}, which lacks {answer.says!r}"
        elif advice:
            fault = f"fails its check: {advice}"
        elif self.hidden:
            fault = fault or self.points_lost(answer.function, visible)  # the grader's advice rests on these
        return Trial(self.name, answer.label, answer.kind, fault)

    def fault_in_marks(self, answer: Answer, hidden: Sequence[Case]) -> str:
        if answer.kind in ("wrong", "mutant"):
            return "gets full marks" if hidden and self._passes(answer.function, hidden) else ""
        lost = self.points_lost(answer.function, hidden)
        if lost and answer.kind == "near":  # the check may refuse it, but the grader must take what the check takes
            return f"passes its check, but {lost}" if self._passes(answer.function, self.check.cases) else ""
        return lost

    def points_lost(self, function: Function, cases: Sequence[Case]) -> str:
        for case in cases:
            got = self._got(function, case)
            if not self._is_right(got, case):
                return f"loses the points for {case.about!r}"
            if wrong_answers(self.check, [case], [read_answer(sendable(got))]):
                return "fails once its value has crossed to the grader: have `run` return plain data"
        return ""

    def faults_with_cheats(self, hidden: Sequence[Case]) -> dict[str, str]:
        """A constant has its best chance when it is the right answer to one of the cases."""
        memory = {repr(case.args): self._got(self.solution, case) for case in self.check.cases}
        constants = [None, *memory.values(), *(self._got(self.solution, case) for case in hidden)]
        faults = {}
        for label, remembered in {"a constant": {}, "an answer that memorises the visible cases": memory}.items():
            won = []
            for about in groups(hidden):
                group = [(repr(case.args), case) for case in hidden if case.about == about]
                for constant in constants:
                    if all(self._is_right(remembered.get(inputs, constant), case) for inputs, case in group):
                        won.append(about)
            faults[label] = f"earns the points for {won[0]!r}" if won else ""
        return faults

    def _passes(self, function: Function, cases: Sequence[Case]) -> bool:
        return all(self._is_right(self._got(function, case), case) for case in cases)

    def _got(self, function: Function, case: Case) -> Any:
        """What the function returns, or draws."""
        try:
            return answer_of(function, self.check, case.args)
        except Exception:
            return RAISED

    def _is_right(self, got: Any, case: Case) -> bool:
        return got is not RAISED and problem_with(got, self.check, case) is None
