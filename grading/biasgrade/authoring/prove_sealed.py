"""Show that the sealed cases reward a sound audit, and nothing else."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from biasgrade.authoring.prove import Bench
from biasgrade.authoring.prove_audit import SHORTCUT_EARNS_UNDER, share_of, shortcut_shares, sound_shares
from biasgrade.lab.master import Lab
from biasgrade.lab.sealed import Key, audit_form_of, dealer_of, key_of, public_audit_cases
from biaslab.checks import codec
from biaslab.checks.cases import AUDIT
from biaslab.checks.finding import VERDICT
from biaslab.notebook.sealed import OPEN_CASES, Deal, deal_file

FEWEST_METHODS = 2
UNSOUND_FAIL_AT_LEAST = 0.2  # of the cases
FIXED_EARNS_UNDER = 0.4  # of the points
FEWEST_CLEAN = FEWEST_BIASED = 50


@dataclass(frozen=True)
class Outcome:
    says: str
    holds: bool


def prove_sealed(lab: Lab) -> Iterator[Outcome]:
    dealer = dealer_of(lab.name)
    if min(len(dealer.SOUND), len(dealer.UNSOUND)) < FEWEST_METHODS:
        yield Outcome(f"the dealer needs {FEWEST_METHODS} methods in SOUND, and as many in UNSOUND", False)
    yield from _prove_audit(lab) if lab.has_audit else _prove_typed(lab)
    yield Outcome("the solution's finding gets full marks", not key_of(lab.name).missed(lab.solution_finding, 0))


def _prove_audit(lab: Lab) -> Iterator[Outcome]:
    cases, key, form = codec.decode(public_audit_cases(lab.name)), key_of(lab.name), audit_form_of(lab.name)
    clean = sum(case.expected["truth"]["size"] is None for case in cases)
    if clean < FEWEST_CLEAN or len(cases) - clean < FEWEST_BIASED:
        yield Outcome(f"KINDS needs {FEWEST_CLEAN} clean cases, and {FEWEST_BIASED} others", False)
    solution = {"the master's solution": share_of(lab.name, cases, Bench(lab, AUDIT).solution)}
    for name, share in (sound_shares(lab.name, cases) | solution).items():
        yield Outcome(f"{share:.0%} of the audit's marks go to {name}", share == 1)
    for name, share in shortcut_shares(lab.name, cases).items():
        yield Outcome(f"{share:.0%} go to {name}", share < SHORTCUT_EARNS_UNDER)
    share = _mean_share(key, lab.solution_finding)
    yield Outcome(f"{share:.0%} of the finding's marks go to a copy of the solution", share < FIXED_EARNS_UNDER)
    share = max(_mean_share(key, {"verdict": verdict}) for verdict in (form.clear, form.undecided))
    yield Outcome(f"{share:.0%} go to the best fixed verdict", share < SHORTCUT_EARNS_UNDER)


def _prove_typed(lab: Lab) -> Iterator[Outcome]:
    dealer, key, form = dealer_of(lab.name), key_of(lab.name), lab.form
    deal = Deal(deal_file(lab.name))
    tables = {number: deal.case(number) for number in range(len(key.truths))}

    def full_marks(method: Callable[[pd.DataFrame], dict[str, Any]]) -> int:
        findings = {number: method(table.copy()) for number, table in tables.items()}
        return sum(not (form.problem(finding) or key.missed(finding, number)) for number, finding in findings.items())

    for name, method in dealer.SOUND.items():
        right = full_marks(method)
        yield Outcome(f"{right} of {len(tables)} sealed cases give full marks to {name}", right == len(tables))
    for name, method in dealer.UNSOUND.items():
        wrong = len(tables) - full_marks(method)
        yield Outcome(f"{wrong} of {len(tables)} cost points with {name}", wrong >= UNSOUND_FAIL_AT_LEAST * len(tables))
    best = max(_mean_share(key, finding) for finding in _best_fixed_findings(key))
    yield Outcome(f"{best:.0%} of the points go to the best fixed answer", best < FIXED_EARNS_UNDER)


def _mean_share(key: Key, finding: dict[str, Any]) -> float:
    return float(np.mean([key.share_earned(finding, number) for number in range(OPEN_CASES, len(key.truths))]))


def _best_fixed_findings(key: Key) -> list[dict[str, Any]]:
    """With no bias, and with one. Each field earns its own points, so the best value of each makes the best whole."""
    best: dict[str, Any] = {VERDICT: True}
    for field in key.shares.keys() - {VERDICT}:
        choices = [choice for truth in key.truths for choice in truth.choices.get(field, [])]
        ranges = np.array([truth.ranges[field] for truth in key.truths if field in truth.ranges])
        if choices:
            best[field] = max(set(choices), key=choices.count)
        else:
            best[field] = float(
                max(ranges[:, 0], key=lambda size: np.sum((ranges[:, 0] <= size) & (size <= ranges[:, 1])))
            )
    return [{VERDICT: False}, best]
