"""The quiz on paper: a sheet for each student, and the key."""

import math
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

from biasgrade.folder.files import digest
from biasgrade.folder.record import Record

# Whether each is true of a sound interval, whatever its ends.
OF_ANY_INTERVAL = {
    "The true size is certain to lie between {low} and {high}.": False,
    "The interval says that 95% of the values in the data lie between {low} and {high}.": False,
    "Fresh data of the same amount would give exactly the same interval.": False,
    "The true size may still lie outside the interval.": True,
    "With four times as much data, the interval would be about half as wide.": True,
    "A 99% interval from the same data would be wider.": True,
}


@dataclass
class Page:
    record: Record
    asked: dict[str, Any]  # what `scoring.quiz.questions` gives

    @cached_property
    def code(self) -> str:
        """On both the page and the key, so that a key made after the hand-in changed is not used by mistake."""
        return digest(repr([self.record.id, self.asked]))[:4].upper()

    @cached_property
    def interval(self) -> tuple[float, float, int]:
        """Its ends and their decimals. A student whose audit gives no interval gets a made-up one."""
        rng = Random(self.code)
        start = rng.uniform(0.02, 0.12)
        made_up = (start, start + rng.uniform(0.03, 0.08))
        low, high = self.asked["audit"]["finding"]["size"] if self.asked["audit"] else made_up
        decimals = max(1 - math.floor(math.log10(high - low)), 0)
        return round(low, decimals), round(high, decimals), decimals

    def written(self, size: float) -> str:
        return f"{size:z.{self.interval[2]}f}"

    @cached_property
    def claims(self) -> list[tuple[str, bool]]:
        """Each with whether the interval allows it. Their numbers lie well inside it, or well outside."""
        rng, (low, high, _) = Random(f"claims {self.code}"), self.interval

        def size(*zones: int) -> float:
            return low + (high - low) * (rng.choice(zones) + rng.uniform(0.25, 0.75))

        below, inside, above = -1, 0, 1
        exact, floor, ceiling = size(inside, above), size(below, inside), size(inside, above)
        floor = max(floor, 0) if low > 0 else floor  # most sizes cannot be negative
        claims = [
            (f"The data rule out a true size of {self.written(exact)}.", exact > high),
            (f"The data show that the true size is above {self.written(floor)}.", floor < low),
            (f"The data show that the true size is below {self.written(ceiling)}.", ceiling > high),
        ]
        words, holds = rng.choice(list(OF_ANY_INTERVAL.items()))
        return [*rng.sample(claims, 3), (words.format(low=self.written(low), high=self.written(high)), holds)]
