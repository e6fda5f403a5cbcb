"""Show that an audit's marks tell a sound method from a shortcut."""

from collections.abc import Sequence
from typing import Any

from biasgrade.lab.sealed import audit_form_of, dealer_of
from biaslab.checks import Case
from biaslab.checks.cases import Function
from biaslab.checks.finding import Finding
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
    sound = [case.expected["sound"][0] for case in cases]
    changed = {
        "the widest interval": [one | {"size": [form.size.low, form.size.high]} for one in sound],
        "a quarter of the right width": [_narrowed(one, 0.25) for one in sound],
        "a point for an interval": [_narrowed(one, 0) for one in sound],
        "an all-clear wherever it cannot tell": [one if "size" in one else {"verdict": form.clear} for one in sound],
    }
    return shares | {f"a sound audit with {name}": _share(lab, cases, findings) for name, findings in changed.items()}


def _narrowed(finding: Finding, share: float) -> Finding:
    low, high = finding.get("size", (0, 0))
    middle, margin = (low + high) / 2, share * (high - low) / 2
    return finding | {"size": (middle - margin, middle + margin)}


def _share(lab: str, cases: Sequence[Case], findings: Sequence[Any]) -> float:
    form = audit_form_of(lab)
    return scorecard(form, cases, [form.read(finding) for finding in findings]).share
