"""A lab's sealed cases, on the instructor's side: their dealer, their truth, and how a finding is marked."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from biasgrade.lab.hidden import load_module
from biaslab.checks.finding import VERDICT, is_number, plain
from biaslab.errors import LabError, typed
from biaslab.paths import kit_path


@dataclass(frozen=True)
class Truth:
    """With no `choices` and no `ranges`, the case has no bias."""

    kind: str
    explanation: str  # for the student: what was planted, and how it could have been found
    choices: dict[str, list[str]] = field(default_factory=dict)  # for each field, the answers that are right
    ranges: dict[str, list[float]] = field(default_factory=dict)  # for each number, the lowest and highest right one

    @property
    def biased(self) -> bool:
        return bool(self.choices or self.ranges)

    @property
    def in_words(self) -> dict[str, str]:
        """The right answer to each field."""
        choices = {key: " or ".join(map(repr, right)) for key, right in self.choices.items()}
        ranges = {key: f"from {low:g} to {high:g}" for key, (low, high) in self.ranges.items()}
        return {VERDICT: str(self.biased)} | choices | ranges


@dataclass(frozen=True)
class Key:
    """All that is needed to mark the findings of one deal."""

    deal: str
    shares: dict[str, float]  # of the points, for `biased` and for each field, where there is a bias
    truths: list[Truth]

    def missed(self, finding: dict[Any, Any], number: int) -> list[str]:
        """The fields that a finding on this case gets wrong. A wrong verdict loses them all."""
        truth = self.truths[number]
        if finding.get(VERDICT) is not truth.biased:
            return list(self.shares)
        wrong = [key for key, right in truth.choices.items() if plain(finding.get(key)) not in map(plain, right)]
        for key, (low, high) in truth.ranges.items():
            if not (is_number(finding.get(key)) and low <= finding[key] <= high):
                wrong.append(key)
        return wrong

    def share_earned(self, finding: dict[Any, Any], number: int) -> float:
        return 1 - sum(self.shares[key] for key in self.missed(finding, number)) / sum(self.shares.values())


def read_key(stored: dict[str, Any]) -> Key:
    return Key(stored["deal"], stored["shares"], [Truth(**truth) for truth in stored["truths"]])


def key_text(key: Key, made_by: str) -> str:
    """One case a line. `made_by` is a digest of the dealer's code."""
    truths = ",\n".join(json.dumps(asdict(truth)) for truth in key.truths)
    opening = json.dumps({"made_by": made_by, "deal": key.deal, "shares": key.shares}).removesuffix("}")
    return f'{opening}, "truths": [\n{truths}\n]}}\n'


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
