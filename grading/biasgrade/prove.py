"""Show that the marks are right: try each lab's known answers on its checks and hidden cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from biasgrade.hidden import hidden_cases, known_answers
from biasgrade.master import Lab, marked
from biaslab.checks import Exercise, exercises
from biaslab.checks.attempt import try_visible
from biaslab.checks.cases import Function
from biaslab.checks.scoring import earned, failed_groups, groups


@dataclass(frozen=True)
class Trial:
    exercise: str
    answer: str
    right: bool
    fault: str  # what the check or the hidden cases got wrong about this answer, or ''


def solutions(lab: Lab) -> dict[str, Function]:
    """The master's own answers, each defined with the set-up alone: no exercise may lean on another."""
    found = {}
    for name, cell in marked(lab.cells, "exercise").items():
        variables: dict[str, Any] = {}
        exec(f"{lab.setup}\n{cell.source}", variables)
        found[name] = variables[name]
    return found


def prove(lab: Lab) -> Iterator[Trial]:
    checks, known, solved = exercises(lab.name), known_answers(lab.name), solutions(lab)

    def share(name: str, function: Function) -> float | None:
        if name not in lab.exercises:
            return None
        cases = hidden_cases(lab.name, name)
        return earned(1, failed_groups(lab.name, name, function, cases), groups(cases))

    for name, function in [*solved.items(), *known.rights]:
        verdict = try_visible(name, function, checks[name])
        fault = "loses points" if share(name, function) not in (1, None) else ""
        yield Trial(name, function.__name__, True, f"fails its check: {verdict.advice}" if verdict.advice else fault)
    for name, function, says in known.wrongs:
        advice = try_visible(name, function, checks[name]).advice
        fault = "" if says in advice else f"is told {advice!r}, which lacks {says!r}"
        yield Trial(name, function.__name__, False, "gets full marks" if share(name, function) == 1 else fault)
    for name in lab.exercises:
        cheats = [_memoriser(solved[name], checks[name])]
        cheats += [_constant(solved[name], list(case.args.values())) for case in hidden_cases(lab.name, name)]
        best = max(share(name, cheat) or 0 for cheat in cheats)
        yield Trial(name, "a constant, or the visible cases memorised", False, f"earns {best:.0%}" if best else "")


def _constant(solution: Function, fixed: list[Any]) -> Function:
    # Whatever follows the case's own arguments, such as the axes to draw on, is passed through.
    return lambda *args: solution(*fixed, *args[len(fixed) :])


def _memoriser(solution: Function, exercise: Exercise) -> Function:
    seen = [list(case.args.values()) for case in exercise.cases]
    return lambda *args: solution(*args) if any(repr(list(args[: len(one)])) == repr(one) for one in seen) else None
