"""Show that an audit's marks tell a sound method from a shortcut."""

from collections.abc import Sequence
from typing import Any

from biasgrade.lab.sealed import audit_form_of, dealer_of
from biaslab.checks import Case
from biaslab.checks.cases import Function
from biaslab.checks.scorecard import scorecard

SHORTCUT_EARNS_UNDER = 0.6


def share_of(lab: str, cases: Sequence[Case], method: Function) -> float:
    """Of the audit's points."""
    return _share(lab, cases, [method(case.args["table"].copy()) for case in cases])


def sound_shares(lab: str, cases: Sequence[Case]) -> dict[str, float]:
    names = dealer_of(lab).SOUND
    return {name: _share(lab, cases, [case.expected["sound"][n] for case in cases]) for n, name in enumerate(names)}


def shortcut_shares(lab: str, cases: Sequence[Case]) -> dict[str, float]:
    """The dealer's, each at its best setting, and those that apply to every lab."""
    form, shares = audit_form_of(lab), {}
    for name, methods in dealer_of(lab).UNSOUND.items():
        shares[name] = max(share_of(lab, cases, one) for one in (methods if isinstance(methods, list) else [methods]))
    for verdict in (form.clear, form.undecided):
        shares[f"always {verdict!r}"] = _share(lab, cases, [{"verdict": verdict}] * len(cases))
    widest = [case.expected["sound"][0] | {"size": [form.size.low, form.size.high]} for case in cases]
    return shares | {"a sound audit with the widest interval": _share(lab, cases, widest)}


def overconfident_share(lab: str, cases: Sequence[Case]) -> float:
    """Of a sound audit that gives the all-clear wherever it cannot tell."""
    form, sound = audit_form_of(lab), [case.expected["sound"][0] for case in cases]
    return _share(lab, cases, [{"verdict": form.clear} if one["verdict"] == form.undecided else one for one in sound])


def _share(lab: str, cases: Sequence[Case], findings: Sequence[Any]) -> float:
    form = audit_form_of(lab)
    return scorecard(form, cases, [form.read(finding) for finding in findings]).share
