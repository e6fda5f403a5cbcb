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
# Shares of the cases: a row costs nothing up to the first, and all that it puts at stake from the second on.
FALSE_ALARMS = 0.15, 0.25  # a test at 5% passes the first, on 50 cases, less than once in a thousand times
HASTY_CLEARS = 0.10, 0.15  # sound methods differ only near the line
# Of what the weakest sound method reaches: a row earns nothing up to the first, and all from the second on.
POOR, ENOUGH = 0.25, 0.75
NARROWEST, WIDEST = 2 / 3, 2  # times the narrowest sound interval on the same case, and the widest
# These two weigh most, so that an audit with no honest intervals, or no honest all-clears, cannot pass.
WEIGHTS = {"found": 0.05, "named": 0.05, "sized": 0.45, "cleared": 0.45}

Widths = tuple[float, float]  # the least and the most that count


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
        """Of the points. False alarms put all of them at stake, and hasty all-clears those for clearing."""
        credit = {name: row.credit for name, row in self.rows.items()}
        credit["cleared"] *= credit["hasty"]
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
    uncleared = sum(not is_cleared(form, case.expected["sound"]) for case in cases)
    widths = _widths_allowed(cases)
    own = _counted(form, cases, findings, widths)
    methods = zip(*(case.expected["sound"] for case in cases), strict=True)
    sound = [_counted(form, cases, method, widths) for method in methods]

    def limit(name: str, label: str, out_of: int, shares: tuple[float, float]) -> Row:
        allowed, most = shares
        bar = math.ceil(allowed * out_of)
        credit = 1 - (len(own[name]) - bar) / ((most - allowed) * out_of) if out_of else 1
        return Row(label, own[name], out_of, bar, True, min(max(credit, 0), 1))

    def goal(name: str, label: str, out_of: int) -> Row:
        reached = min(len(method[name]) for method in sound)
        bar, poor = math.ceil(ENOUGH * reached), POOR * reached
        credit = (len(own[name]) - poor) / (bar - poor) if reached else 1
        return Row(label, own[name], out_of, bar, False, min(max(credit, 0), 1))

    rightly = " and ".join(f"'{key}'" for key in form.choices) or "verdict"
    return Scorecard(
        {
            "false alarms": limit("false alarms", f"false alarms, a wrong '{form.alarm}'", clean, FALSE_ALARMS),
            "found": goal("found", f"power, a right '{form.alarm}'", biased),
            "named": goal("named", f"with the right {rightly}", biased),
            "sized": goal("sized", "and an interval of sound width that holds the true size", biased),
            "hasty": limit(
                "hasty", f"hasty all-clears, a '{form.clear}' that the data do not bear", uncleared, HASTY_CLEARS
            ),
            "cleared": goal("cleared", f"all-clears, a right '{form.clear}'", clean),
        }
    )


def is_cleared(form: AuditForm, sound: Sequence[Finding]) -> bool:
    """The data bear an all-clear if any sound method gives it, whatever was planted."""
    return any(finding["verdict"] == form.clear for finding in sound)


def _counted(
    form: AuditForm, cases: Sequence[Case], findings: Sequence[Finding | None], widths: list[Widths]
) -> dict[str, list[int]]:
    counted: dict[str, list[int]] = {name: [] for name in ["false alarms", "hasty", *WEIGHTS]}
    for number, (case, finding) in enumerate(zip(cases, findings, strict=True)):
        if not finding:
            continue
        for name in outcomes(form, case.expected["truth"], finding, widths[number]):
            counted[name].append(number)
        if finding["verdict"] == form.clear and not is_cleared(form, case.expected["sound"]):
            counted["hasty"].append(number)
    return counted


def outcomes(form: AuditForm, truth: dict[str, Any], finding: Finding, widths: Widths = (0, math.inf)) -> list[str]:
    """The rows that one finding counts in, by the truth."""
    is_clean = truth["size"] is None
    if finding["verdict"] == form.clear and is_clean:
        return ["cleared"]
    if finding["verdict"] != form.alarm:
        return []
    if is_clean:
        return ["false alarms"]
    if any(plain(finding[key]) not in map(plain, right) for key, right in truth["choices"].items()):
        return ["found"]
    (low, high), (least, most) = finding["size"], widths
    is_sized = low <= truth["size"] <= high and least <= high - low <= most
    return ["found", "named", "sized"] if is_sized else ["found", "named"]


def _widths_allowed(cases: Sequence[Case]) -> list[Widths]:
    """Where no sound method gave an interval, those of all the cases stand in."""
    intervals = [[finding["size"] for finding in case.expected["sound"] if "size" in finding] for case in cases]
    widths = [[high - low for low, high in ends] for ends in intervals]
    every = [width for own in widths for width in own] or [0]
    return [(NARROWEST * min(own or every), WIDEST * max(own or every)) for own in widths]
