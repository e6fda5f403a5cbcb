"""A lab's sealed cases, on the instructor's side: their dealer, their truth, and how a finding is marked."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from biasgrade.lab.hidden import load_module
from biaslab.checks import Case, codec
from biaslab.checks.cases import AUDIT, Function, audit_form
from biaslab.checks.finding import VERDICT, AuditForm, Finding, differences, is_number, plain
from biaslab.errors import LabError, typed
from biaslab.paths import kit_path

PUBLISHED_SEED = 2026  # of the open cases, and of the deal that anyone can download


@dataclass(frozen=True)
class Truth:
    """With no `choices`, `ranges` or `size`, the case has no bias."""

    kind: str
    explanation: str  # for the student: what was planted, and how it could have been found
    choices: dict[str, list[str]] = field(default_factory=dict)  # for each field, the answers that are right
    ranges: dict[str, list[float]] = field(default_factory=dict)  # for each number, the lowest and highest right one
    size: float | None = None  # for an audit, in place of `ranges`: what its interval should hold
    supported: list[Finding] = field(default_factory=list)  # what sound audits find. The deal fills it in

    @property
    def biased(self) -> bool:
        return bool(self.choices or self.ranges) or self.size is not None

    @property
    def in_words(self) -> dict[str, str]:
        """The right answer to each field."""
        if self.supported:
            keys = dict.fromkeys(key for finding in self.supported for key in finding)
            answers = {key: [_worded(finding[key]) for finding in self.supported if key in finding] for key in keys}
            return {key: " or ".join(dict.fromkeys(words)) for key, words in answers.items()}
        choices = {key: " or ".join(map(repr, right)) for key, right in self.choices.items()}
        ranges = {key: f"from {low:g} to {high:g}" for key, (low, high) in self.ranges.items()}
        return {VERDICT: str(self.biased)} | choices | ranges


def _worded(answer: str | list[float]) -> str:
    return repr(answer) if isinstance(answer, str) else f"near ({answer[0]:.3g}, {answer[1]:.3g})"


@dataclass(frozen=True)
class Key:
    """All that is needed to mark the findings of one deal."""

    deal: str
    shares: dict[str, float]  # of the points, for the verdict and for each field, where there is a bias
    truths: list[Truth]

    def missed(self, finding: dict[Any, Any], number: int) -> list[str]:
        """The fields that a finding on this case gets wrong. A wrong verdict loses them all."""
        truth = self.truths[number]
        if truth.supported:
            return min((self._differences(finding, sound) for sound in truth.supported), key=self._worth)
        if finding.get(VERDICT) is not truth.biased:
            return list(self.shares)
        wrong = [key for key, right in truth.choices.items() if plain(finding.get(key)) not in map(plain, right)]
        for key, (low, high) in truth.ranges.items():
            if not (is_number(finding.get(key)) and low <= finding[key] <= high):
                wrong.append(key)
        return wrong

    def share_earned(self, finding: dict[Any, Any], number: int) -> float:
        return 1 - self._worth(self.missed(finding, number)) / sum(self.shares.values())

    def _worth(self, fields: list[str]) -> float:
        return sum(self.shares[key] for key in fields)

    def _differences(self, finding: dict[Any, Any], sound: Finding) -> list[str]:
        wrong = differences(finding, sound)
        return list(self.shares) if "verdict" in wrong else wrong


def read_key(stored: dict[str, Any]) -> Key:
    return Key(stored["deal"], stored["shares"], [Truth(**truth) for truth in stored["truths"]])


def key_text(key: Key, made_by: str) -> str:
    """One case a line. `made_by` is a digest of the dealer's code."""
    truths = ",\n".join(json.dumps(_filled(truth)) for truth in key.truths)
    opening = json.dumps({"made_by": made_by, "deal": key.deal, "shares": key.shares}).removesuffix("}")
    return f'{opening}, "truths": [\n{truths}\n]}}\n'


def _filled(truth: Truth) -> dict[str, Any]:
    return {key: value for key, value in asdict(truth).items() if value not in (None, {}, [])}


def dealer_file(lab: str) -> Path:
    return kit_path("grading", "labs", "sealed", f"{lab}.py")


def key_file(lab: str) -> Path:
    return dealer_file(lab).with_suffix(".json")


def key_of(lab: str) -> Key:
    if not key_file(lab).is_file():
        raise LabError(f"The sealed cases of {lab} have not been dealt. Run {typed(f'build {lab}')}.")
    return read_key(json.loads(key_file(lab).read_bytes()))


@cache
def dealer_of(lab: str) -> ModuleType:
    if not dealer_file(lab).is_file():
        raise LabError(f"{lab} asks for a finding, but has no dealer. Write it in grading/labs/sealed/{lab}.py.")
    return load_module(dealer_file(lab))


def audit_form_of(lab: str) -> AuditForm:
    form = audit_form(lab, AUDIT)
    assert form
    return form


def sound_finding(lab: str, method: Function, table: pd.DataFrame, **options: float) -> Finding:
    form, finding = audit_form_of(lab), method(table, **options)
    if not (read := form.read(finding)):
        raise LabError(f"A sound method in {dealer_file(lab).name} gave {finding!r}. {form.problem(finding)}")
    return read


def audit_cases(lab: str, seed: int) -> list[Case]:
    """What an audit is judged on: a fixed number of each kind, in an order that tells nothing."""
    dealer, rng = dealer_of(lab), np.random.default_rng([seed, 0, 1])
    cases = []
    for kind in rng.permutation([kind for kind, count in dealer.KINDS.items() for _ in range(count)]):
        table, truth = dealer.deal_case(rng, str(kind))
        sound = [sound_finding(lab, method, table) for method in dealer.SOUND.values()]
        cases.append(Case({"table": table.reset_index(drop=True)}, {"truth": asdict(truth), "sound": sound}))
    return cases


@cache
def public_audit_cases(lab: str) -> str:
    """The repository's own hidden ones, encoded. They are not the open ones."""
    return codec.encode(audit_cases(lab, PUBLISHED_SEED + 1))
