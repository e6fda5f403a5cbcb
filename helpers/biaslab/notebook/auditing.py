"""The check of `audit`: its scorecard on the open cases."""

import textwrap
import time
from typing import Any

from biaslab.checks.attempt import Verdict, try_case
from biaslab.checks.cases import AUDIT, Case, Exercise, Function, checks_module
from biaslab.checks.finding import AuditForm, Finding, differences
from biaslab.checks.scorecard import AUDIT_SECONDS, Scorecard, scorecard
from biaslab.checks.scoring import finding_on
from biaslab.kernel import current_lab
from biaslab.notebook.audit_advice import advice
from biaslab.notebook.sealed import open_cases, own_table
from biaslab.plots import BLUE, ORANGE, show

TRIED = 2  # cases, to see whether it runs
SPARE = 2  # the grader's machine may be this many times slower

_JUDGED: list[tuple[Function, Verdict]] = []


def runs(form: AuditForm, audit: Function | None) -> Verdict:
    """All that a waiting cell asks of it, so that Run All stays quick."""
    if not callable(audit):
        return Verdict("not started", f"There is no function named {AUDIT}. Run the cell that defines it.")
    for number in range(TRIED):
        if (verdict := _try(form, audit, number)).state != "passed":
            return verdict
    return Verdict("passed")


def judge(form: AuditForm, audit: Function) -> Verdict:
    """Run it on every open case, and show its scorecard."""
    _JUDGED[:] = [(audit, _show_scorecard(form, audit))]
    return _JUDGED[0][1]


def last_verdict(form: AuditForm, audit: Function) -> Verdict:
    """A slow audit is not run again for the last cell."""
    return next((verdict for judged, verdict in _JUDGED if judged is audit), None) or judge(form, audit)


def differs_on_own_case(form: AuditForm, audit: Function, student: object, typed: Any) -> bool:
    """The typed finding is not what this audit finds on the case that this id draws."""
    found = finding_on(form, audit, Case({"table": own_table(student)}, None))
    return bool(found and differences(typed, found))


def _show_scorecard(form: AuditForm, audit: Function) -> Verdict:
    cases, started = open_cases(), time.process_time()
    findings: list[Finding | None] = []
    for case in cases:
        findings.append(finding_on(form, audit, case))
        seconds = time.process_time() - started
        projected = seconds * len(cases) / len(findings)
        if seconds > AUDIT_SECONDS / 10 and projected > AUDIT_SECONDS:
            return Verdict("not yet", _too_slow(projected))
    card = scorecard(form, cases, findings)
    _draw(card, len(cases))
    print(f"On these cases it earns {card.share:.0%} of its points, and takes under {int(seconds / 5 + 1) * 5} s.")
    if None in findings:
        verdict = _try(form, audit, findings.index(None))
        unmarked = f"On {findings.count(None)} cases, such as this one, it gave nothing that can be marked."
        return Verdict("not yet", f"{unmarked} {verdict.advice}", verdict.evidence)
    if seconds > AUDIT_SECONDS / SPARE:
        return Verdict("not yet", _too_slow(seconds))
    if card.failed:
        return Verdict("not yet", advice(form, card, cases, [finding or {} for finding in findings]))
    for note in notes(current_lab(), form, audit, cases[0]):
        print(textwrap.fill(note, 100))
    return Verdict("passed")


def notes(lab: str, form: AuditForm, audit: Function, first: Case) -> list[str]:
    """On slips that cost nothing on the scorecard, but can spoil the finding on the student's own case."""
    found = []
    for plain in getattr(checks_module(lab), "PLAIN_CASES", []):
        finding = finding_on(form, audit, Case({"table": plain.make(first.args["table"])}, None))
        if not finding or finding["verdict"] != plain.verdict:
            found.append(
                f"Mend this before you type your finding: where {plain.about}, your audit should say "
                f"{plain.verdict!r}, and does not. {plain.advice}"
            )
    return found


def _try(form: AuditForm, audit: Function, number: int) -> Verdict:
    exercise = Exercise([], judge=lambda got, _: form.problem(got) or None)
    verdict = try_case(audit, exercise, Case(open_cases()[number].args, None))
    if verdict.state != "not yet":
        return verdict
    last_line = verdict.evidence.splitlines()[-1]  # the whole table would bury it
    shown = last_line if last_line.startswith(("line ", "got ")) else ""
    return Verdict("not yet", verdict.advice, f"audit(open_case({number}))\n{shown}".strip())


def _too_slow(seconds: float) -> str:
    return (
        f"All the cases take it about {seconds:.0f} s here. The grader allows {AUDIT_SECONDS} s, on a machine that may "
        "be slower. Draw fewer times, or work on numpy arrays inside your loops."
    )


def _draw(card: Scorecard, cases: int) -> None:
    import matplotlib.pyplot as plt

    figure, ax = plt.subplots(figsize=(9, 3.2))
    rows = list(card.rows.values())
    for place, row in enumerate(rows):
        bar = row.bar / row.out_of
        ax.barh(place, bar if row.is_limit else 1 - bar, 0.8, left=0 if row.is_limit else bar, color="#DDEBDD")
        ax.barh(place, len(row.cases) / row.out_of, 0.36, color=BLUE if row.credit == 1 else ORANGE)
        ax.text(1.02, place, f"{len(row.cases)} of {row.out_of}{'' if row.credit == 1 else '  ✗'}", va="center")
    ax.set_yticks(range(len(rows)), [row.label for row in rows])
    ax.set(xlim=(0, 1), xlabel="share of the cases: a bar that ends in the shaded band gets full marks")
    ax.invert_yaxis()
    ax.grid(axis="y")
    figure.suptitle(f"Your audit on {cases} open cases, all simulated")
    show(figure, alt="The audit's scorecard. " + "; ".join(map(str, rows)) + ".")
