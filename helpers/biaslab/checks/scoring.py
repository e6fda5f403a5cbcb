"""What a grade cell of the plain nbgrader course calls. The hidden cases come from the cell."""

from collections.abc import Sequence
from contextlib import suppress

from biaslab.checks import codec
from biaslab.checks.attempt import answer_of, try_case, try_visible
from biaslab.checks.cases import Case, Exercise, Function, audit_form, exercises
from biaslab.checks.finding import AuditForm, Finding
from biaslab.checks.scorecard import scorecard
from biaslab.kernel import namespace


def groups(cases: Sequence[Case]) -> list[str]:
    """Cases with the same `about` form a group, which counts only if all of it passes."""
    return list(dict.fromkeys(case.about for case in cases))


def failed_groups(lab: str, name: str, function: Function | None, cases: Sequence[Case]) -> list[str]:
    exercise = exercises(lab)[name]
    return [
        about
        for about in groups(cases)
        if not callable(function)
        or any(try_case(function, exercise, case).state != "passed" for case in cases if case.about == about)
    ]


def share_earned(failed: Sequence[str], cases: Sequence[Case]) -> float:
    """Each group is worth the same."""
    return 1 - len(failed) / len(groups(cases))


def finding_on(form: AuditForm, audit: Function, case: Case) -> Finding | None:
    with suppress(Exception, SystemExit):
        return form.read(answer_of(audit, Exercise([]), case.args))
    return None


def score(lab: str, name: str, points: float, encoded_cases: str) -> float:
    """Print why points were lost, and return those earned: nbgrader reads the cell's last value."""
    function, cases = namespace().get(name), codec.decode(encoded_cases)
    if form := audit_form(lab, name):
        card = scorecard(form, cases, [finding_on(form, function, case) if function else None for case in cases])
        print(card)
        return round(points * card.share, 2)
    advice = try_visible(name, function, exercises(lab)[name]).advice
    failed = failed_groups(lab, name, function, cases)
    if failed:
        print(*(f"Failed: {about}" for about in failed), advice, sep="\n")
    return round(points * share_earned(failed, cases), 2)
