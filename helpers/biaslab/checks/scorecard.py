"""Judge an audit by its findings on many cases. The notebook's check and the grader share this code.

A case's `expected` holds its `truth`, as the fields of a `Truth`, and under `sound` each sound method's finding.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from biaslab.checks.cases import Case
from biaslab.checks.finding import AuditForm, Finding, plain

AUDIT_SECONDS = 120  # of processor time, for all the cases
# A test at 5% passes this share of 50 cases less than once in a thousand times. Nothing counts from the second on.
WRONG_ALLOWED, WRONG_AT_MOST = 0.15, 0.25
# Of what the weakest sound method reaches: a row earns nothing up to the first, and all from the second on.
POOR, ENOUGH = 0.25, 0.75
WIDTH_ALLOWED = 2  # times the widest sound interval on the same case
# Intervals weigh most, so that no audit passes without them.
WEIGHTS = {"found": 0.15, "named": 0.15, "sized": 0.45, "cleared": 0.25}


@dataclass(frozen=True)
class Row:
    """
    >>> print(Row("false alarms", [4, 9], out_of=60, bar=9, is_limit=True, credit=1))
    false alarms: 2 of 60 (9 at most for full marks)
    """

    label: str
    cases: list[int]  # those that it counts
    out_of: int
    bar: int  # the count that full marks need
    is_limit: bool
    credit: float  # from 0 to 1

    def __str__(self) -> str:
        needed = f"{self.bar} at {'most' if self.is_limit else 'least'} for full marks"
        return f"{self.label}: {len(self.cases)} of {self.out_of} ({needed})"


@dataclass(frozen=True)
class Scorecard:
    rows: dict[str, Row]

    @property
    def share(self) -> float:
        """Of the points. False alarms put all of them at stake, and false all-clears those for clearing."""
        credit = {name: row.credit for name, row in self.rows.items()}
        credit["cleared"] *= credit["false all-clears"]
        return round(credit["false alarms"] * sum(WEIGHTS[name] * credit[name] for name in WEIGHTS), 4)

    @property
    def failed(self) -> list[str]:
        return [row.label for row in self.rows.values() if row.credit < 1]

    def __str__(self) -> str:
        return "\n".join(map(str, self.rows.values()))


def scorecard(form: AuditForm, cases: Sequence[Case], findings: Sequence[Finding | None]) -> Scorecard:
    """`findings` are as `form.read` gives them, with None where the audit gave none."""
    biased = sum(case.expected["truth"]["size"] is not None for case in cases)
    clean = len(cases) - biased
    widths = _widths_allowed(cases)
    own = _counted(form, cases, findings, widths)
    methods = zip(*(case.expected["sound"] for case in cases), strict=True)
    sound = [_counted(form, cases, method, widths) for method in methods]

    def limit(name: str, label: str, out_of: int) -> Row:
        bar = math.ceil(WRONG_ALLOWED * out_of)
        credit = 1 - (len(own[name]) - bar) / ((WRONG_AT_MOST - WRONG_ALLOWED) * out_of)
        return Row(label, own[name], out_of, bar, True, min(max(credit, 0), 1))

    def goal(name: str, label: str, out_of: int) -> Row:
        reached = min(len(method[name]) for method in sound)
        bar, poor = math.ceil(ENOUGH * reached), POOR * reached
        credit = (len(own[name]) - poor) / (bar - poor) if reached else 1
        return Row(label, own[name], out_of, bar, False, min(max(credit, 0), 1))

    rightly = " and ".join(f"'{key}'" for key in form.choices) or "verdict"
    return Scorecard(
        {
            "false alarms": limit("false alarms", f"false alarms, a wrong '{form.alarm}'", clean),
            "found": goal("found", f"power, a right '{form.alarm}'", biased),
            "named": goal("named", f"with the right {rightly}", biased),
            "sized": goal("sized", "and a tight interval that holds the true size", biased),
            "false all-clears": limit("false all-clears", f"false all-clears, a wrong '{form.clear}'", biased),
            "cleared": goal("cleared", f"all-clears, a right '{form.clear}'", clean),
        }
    )


def _counted(
    form: AuditForm, cases: Sequence[Case], findings: Sequence[Finding | None], widths: list[float]
) -> dict[str, list[int]]:
    counted: dict[str, list[int]] = {name: [] for name in ["false alarms", "false all-clears", *WEIGHTS]}
    for number, (case, finding) in enumerate(zip(cases, findings, strict=True)):
        for name in outcomes(form, case.expected["truth"], finding or {}, widths[number]):
            counted[name].append(number)
    return counted


def outcomes(form: AuditForm, truth: dict[str, Any], finding: Finding, width: float = math.inf) -> list[str]:
    """The rows that one finding counts in."""
    is_clean = truth["size"] is None
    if finding.get("verdict") == form.clear:
        return ["cleared" if is_clean else "false all-clears"]
    if finding.get("verdict") != form.alarm:
        return []
    if is_clean:
        return ["false alarms"]
    if any(plain(finding[key]) not in map(plain, right) for key, right in truth["choices"].items()):
        return ["found"]
    low, high = finding["size"]
    return ["found", "named", "sized"] if low <= truth["size"] <= high <= low + width else ["found", "named"]


def _widths_allowed(cases: Sequence[Case]) -> list[float]:
    """Where no sound method gave an interval, the widest of all stands in."""
    intervals = [[finding["size"] for finding in case.expected["sound"] if "size" in finding] for case in cases]
    widest = [max((high - low for low, high in ends), default=0) for ends in intervals]
    return [WIDTH_ALLOWED * (width or max(widest)) for width in widest]
