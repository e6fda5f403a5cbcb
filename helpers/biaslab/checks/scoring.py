"""What a grade cell calls. The hidden cases come from the cell; none is in this package."""

from collections.abc import Sequence
from dataclasses import dataclass

from biaslab.checks import codec
from biaslab.checks.attempt import try_case, try_visible
from biaslab.checks.cases import Case, Function, exercises
from biaslab.notebook import namespace


@dataclass(frozen=True)
class Mark:
    """The share of the points earned, and reasons that give away no hidden input or expected value."""

    share: float
    failed: list[str]
    advice: str


def mark(lab: str, name: str, function: Function | None, cases: Sequence[Case]) -> Mark:
    """Cases with the same `about` form a group. Each group is worth the same, and counts only if all of it passes."""
    exercise = exercises(lab)[name]
    groups = list(dict.fromkeys(case.about for case in cases))
    failed = [
        about
        for about in groups
        if not callable(function)
        or any(try_case(function, exercise, case).state != "passed" for case in cases if case.about == about)
    ]
    advice = try_visible(name, function, exercise).advice if failed else ""
    return Mark(1 - len(failed) / len(groups), failed, advice)


def score(lab: str, name: str, points: float, cases: str) -> float:
    """Print why points were lost, and return those earned: nbgrader reads the cell's last value."""
    result = mark(lab, name, namespace().get(name), codec.decode(cases))
    earned = round(points * result.share, 2)
    print(f"{name}: {earned:g} of {points:g} points.")
    for about in result.failed:
        print(f"Failed: {about}")
    if result.advice:
        print(f"Advice: {result.advice}")
    return float(earned)
