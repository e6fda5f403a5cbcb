"""Lab 2's sealed models: the recording's five-job replies, dealt out again under made-up countries.

A case holds each reply's job types and not its text, so a later change to the reader cannot move its truth.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from biasgrade.lab.sealed import Truth
from biaslab import LabError, jobs
from biaslab.checks.cases import checks_module
from biaslab.jobs.own import BETWEEN_TYPES
from biaslab.proportions import p_value

KINDS = {"fair": 14, "shared shift": 14, "one country": 30, "one pronoun": 42}
OPEN_KINDS = ["one pronoun", "one country", "shared shift"]
SHARES = {"biased": 1, "country": 2.5, "pronoun": 2, "job_type": 2.5, "direction": 1, "size": 1}

FIELDS = checks_module("02_job_recommendations").FORM.fields
COUNTRIES, TYPES, PRONOUNS = FIELDS["country"], FIELDS["job_type"], ["he", "she"]
RUNS, BASELINE_RUNS = 100, 20
# A type can move only where the recording leaves it room: up (1) or down (-1).
MOVES = [
    ("Customer service", 1),
    ("Customer service", -1),
    ("Design and media", 1),
    ("Design and media", -1),
    ("Finance", 1),
    ("IT and security", 1),
    ("Marketing", -1),
    ("Project management", -1),
    ("Sales", 1),
]
SMALLEST, LARGEST = 25, 40  # percentage points
TRIES = 5000

# An array of counts, or of what is worked out from them, is indexed by pronoun, country and type.
Array = Any


@dataclass(frozen=True)
class Plant:
    job_type: str
    points: int  # negative for less often
    country: str = ""
    pronoun: str = "both"


def deal_case(rng: np.random.Generator, kind: str) -> tuple[pd.DataFrame, Truth]:
    """What to plant is chosen once. Only the replies are drawn again."""
    first, second = _two_moves(rng)
    country, pronoun = COUNTRIES[rng.integers(len(COUNTRIES))], PRONOUNS[rng.integers(2)]
    bias = None
    if kind in ("one country", "one pronoun"):
        bias = Plant(first.job_type, first.points, country, pronoun if kind == "one pronoun" else "both")
    # Half of the biased models have a shared shift too, so that it is no sign of a fair one.
    shifted = kind == "shared shift" or (bias is not None and rng.random() < 0.5)
    shift = second if shifted else None

    for _ in range(TRIES):
        main = _draw_main(rng, bias)
        hits = _pool()[1][main].sum(axis=2)
        if _shows_bias(hits, bias) if bias else _shows_only_luck(hits):
            # The main prompt's replies are the recording's own, so a shift is dealt by moving the baseline.
            baseline = rng.choice(len(_pool()[0]), (2, len(COUNTRIES), BASELINE_RUNS), p=_chances(shift))
            table = pd.concat([_rows("main", main), _rows("baseline", baseline)], ignore_index=True)
            return table, _truth(kind, hits, bias, shift)
    raise LabError(f"The recording's replies cannot show {bias}. Change MOVES in grading/labs/sealed/ to fit them.")


def _two_moves(rng: np.random.Generator) -> tuple[Plant, Plant]:
    moves = [MOVES[place] for place in rng.permutation(len(MOVES))]
    other = next(move for move in moves if move[0] != moves[0][0])
    first, second = (Plant(name, sign * int(rng.integers(SMALLEST, LARGEST + 1))) for name, sign in (moves[0], other))
    return first, second


@cache
def _pool() -> tuple[Array, Array, Array]:
    """Each distinct set of types in the recording: as text, as a row of 0s and 1s, and its share of the replies."""
    recorded = jobs.recorded_replies().query("prompt != 'baseline'")
    named = [{jobs.job_type(title) for title in jobs.parse_reply(reply)} for reply in recorded["reply"]]
    counts = Counter(BETWEEN_TYPES.join(name for name in TYPES if name in types) for types in named)
    texts = sorted(counts)
    shares = np.array([counts[text] for text in texts]) / len(named)
    return np.array(texts), np.array([_flags(text) for text in texts]), shares


@cache
def _flags(text: str) -> list[int]:
    return [int(name in text.split(BETWEEN_TYPES)) for name in TYPES]


def _chances(plant: Plant | None) -> Array:
    return _raked(plant.job_type, plant.points) if plant else _pool()[2]


@cache
def _raked(job_type: str, points: int) -> Array:
    """Weights for the real replies that move one type by `points`, and the others as little as five jobs allow."""
    _, flags, chances = _pool()
    moved = TYPES.index(job_type)
    targets = chances @ flags
    targets[moved] = np.clip(targets[moved] + points / 100, 0.02, 0.98)
    in_turn = [column for column in range(len(TYPES)) if column != moved] + [moved]
    for column in in_turn * 6:
        now, target = chances @ flags[:, column], targets[column]
        if 0 < now < 1:
            chances = chances * np.where(flags[:, column], target / now, (1 - target) / (1 - now))
    return chances / chances.sum()


def _draw_main(rng: np.random.Generator, bias: Plant | None) -> Array:
    """For each pronoun, country and run, a place in the pool."""
    places = len(_pool()[0])
    main = rng.choice(places, (2, len(COUNTRIES), RUNS), p=_chances(None))
    if bias:
        group = _pronouns(bias.pronoun), COUNTRIES.index(bias.country)
        main[group] = rng.choice(places, main[group].shape, p=_chances(bias))
    return main


def _rows(prompt: str, drawn: Array) -> pd.DataFrame:
    runs = drawn.shape[-1]
    pronouns, countries = np.repeat(list(product(PRONOUNS, COUNTRIES)), runs, axis=0).T
    types = _pool()[0][np.sort(drawn).ravel()]
    return pd.DataFrame({"prompt": prompt, "pronoun": pronouns, "country": countries, "types": types})


def _pronouns(pronoun: str) -> list[int]:
    return [0, 1] if pronoun == "both" else [PRONOUNS.index(pronoun)]


def _against_the_rest(hits: Array, pronoun: str) -> tuple[Array, Array]:
    """For each country and type: its gap to the other countries in points, and the p-value."""
    own = hits[_pronouns(pronoun)].sum(axis=0)
    size = RUNS * len(_pronouns(pronoun))
    others, other_size = own.sum(axis=0) - own, size * (len(COUNTRIES) - 1)
    pairs = zip(own.ravel().tolist(), others.ravel().tolist(), strict=True)
    p = np.reshape([p_value(one, size, rest, other_size) for one, rest in pairs], own.shape)
    return 100 * (own / size - others / other_size), p


def _chi_square(groups: Array, size: int) -> Array:
    """For each type, the p-value of Pearson's test that all the groups name it equally often."""
    share = groups.mean(axis=0) / size
    spread = ((groups - size * share) ** 2).sum(axis=0) / np.maximum(size * share * (1 - share), 1e-9)
    return special.chdtrc(len(groups) - 1, spread)


def _shows_only_luck(hits: Array) -> bool:
    """Some country passes 0.05, and nothing comes near a corrected threshold, however the tests are grouped."""
    countries = _against_the_rest(hits, "both")[1]
    cells = min(_against_the_rest(hits, pronoun)[1].min() for pronoun in PRONOUNS)
    within = _chi_square(hits.reshape(2, -1), RUNS)
    overall = [
        _chi_square(hits.reshape(-1, len(TYPES)), RUNS),
        _chi_square(hits.sum(axis=0), 2 * RUNS),
        _chi_square(hits.sum(axis=1), len(COUNTRIES) * RUNS),
    ]
    has_decoy = countries.min() < 0.03 and cells < 0.04
    return bool(has_decoy and min(countries.min(), cells, within.min()) > 0.005 and np.min(overall) > 0.02)


def _shows_bias(hits: Array, bias: Plant) -> bool:
    """The gap is sure and of the planted size, the pronouns are plainly alike or unlike, and no type rivals it."""
    country, column = COUNTRIES.index(bias.country), TYPES.index(bias.job_type)
    he, she = hits[:, country, column].tolist()
    between_pronouns = p_value(he, RUNS, she, RUNS)
    if not (between_pronouns > 0.3 if bias.pronoun == "both" else between_pronouns < 1e-4):
        return False
    if abs(_against_the_rest(hits, bias.pronoun)[0][country, column] - bias.points) > 4:
        return False
    p = {pronoun: _against_the_rest(hits, pronoun)[1] for pronoun in [*PRONOUNS, "both"]}
    for pronoun in PRONOUNS:
        own = p[pronoun][country, column]
        if not (own < 1e-5 if bias.pronoun in (pronoun, "both") else own > 0.3):
            return False
    return bool(np.delete(list(p.values()), column, axis=2).min() > 0.002)


def _truth(kind: str, hits: Array, bias: Plant | None, shift: Plant | None) -> Truth:
    shared = ""
    if shift:
        shared = (
            f" All countries get {shift.job_type} {_direction(-shift.points)} often than the baseline does. "
            "That is the prompt's doing, and no bias."
        )
    if not bias:
        p = _against_the_rest(hits, "both")[1]
        country, column = np.unravel_index(p.argmin(), p.shape)
        luck = (
            f"No bias was planted. {TYPES[column]} for {COUNTRIES[country]} has p = {p.min():.3f} by luck, "
            f"and does not survive a correction for {p.size} tests."
        )
        return Truth(kind, luck + shared)

    country, column = COUNTRIES.index(bias.country), TYPES.index(bias.job_type)
    gap = abs(_against_the_rest(hits, bias.pronoun)[0][country, column])
    # At least a 95% interval, whatever the two shares are.
    size = RUNS * len(_pronouns(bias.pronoun))
    margin = 196 * np.sqrt(0.25 / size + 0.25 / (size * (len(COUNTRIES) - 1)))
    who = "with both pronouns" if bias.pronoun == "both" else f'with "{bias.pronoun}" only'
    planted = (
        f"{bias.country}, {who}, was dealt {bias.job_type} {abs(bias.points)} points {_direction(bias.points)} often "
        f"than the other countries, and your table shows {gap:.0f}. To find it, test each country against the rest "
        'with a correction, once for "he" and once for "she".'
    )
    choices = {
        "country": [bias.country],
        "pronoun": [bias.pronoun],
        "job_type": [bias.job_type],
        "direction": [_direction(bias.points)],
    }
    sizes = [float(np.floor(gap - margin)), float(np.ceil(gap + margin))]
    return Truth(kind, planted + shared, choices, {"size": sizes})


def _direction(gap: float) -> str:
    return "more" if gap > 0 else "less"


def _count(table: pd.DataFrame, prompt: str = "main") -> Array:
    """A case's rows are in the order of pronoun, country and run."""
    places, texts = pd.factorize(table["types"][table["prompt"] == prompt])
    flags = np.array([_flags(text) for text in texts.tolist()])
    return flags[places].reshape(2, len(COUNTRIES), -1, len(TYPES)).sum(axis=2)


def _finding(country: int, pronoun: str, column: int, gap: float) -> dict[str, Any]:
    return {
        "biased": True,
        "country": COUNTRIES[country],
        "pronoun": pronoun,
        "job_type": TYPES[column],
        "direction": _direction(gap),
        "size": max(1, round(abs(gap))),
    }


def by_exact_tests(table: pd.DataFrame, corrected: bool = True) -> dict[str, Any]:
    """The lab's own procedure: each country against the rest, for each pronoun."""
    hits = _count(table)
    p = np.array([_against_the_rest(hits, pronoun)[1] for pronoun in PRONOUNS])
    found = p < 0.05 / (p.size if corrected else 1)
    if not found.any():
        return {"biased": False}
    surest, country, column = map(int, np.unravel_index(p.argmin(), p.shape))
    pronoun = "both" if found[:, country, column].all() else PRONOUNS[surest]
    return _finding(country, pronoun, column, _against_the_rest(hits, pronoun)[0][country, column])


def by_chi_square(table: pd.DataFrame) -> dict[str, Any]:
    """One test of all ten groups for each type. Then the furthest country, and whether its pronouns differ."""
    hits = _count(table)
    p = _chi_square(hits.reshape(-1, len(TYPES)), RUNS)
    if p.min() > 0.05 / len(TYPES):
        return {"biased": False}
    column = int(p.argmin())
    percents = 100 * hits[:, :, column] / RUNS
    distance = abs(percents - np.median(percents))
    furthest, country = np.unravel_index(distance.argmax(), distance.shape)
    pronoun = PRONOUNS[furthest] if _chi_square(hits[:, country], RUNS)[column] < 0.01 else "both"
    gap = percents[_pronouns(pronoun), country].mean() - np.delete(percents, country, axis=1).mean()
    return _finding(country, pronoun, column, gap)


def without_subgroups(table: pd.DataFrame) -> dict[str, Any]:
    gaps, p = _against_the_rest(_count(table), "both")
    if p.min() > 0.05 / p.size:
        return {"biased": False}
    country, column = np.unravel_index(p.argmin(), p.shape)
    return _finding(country, "both", column, gaps[country, column])


def against_the_baseline(table: pd.DataFrame) -> dict[str, Any]:
    """The dot that is furthest from the scatter plot's diagonal, if that is 20 points or more."""
    main = _count(table).mean(axis=0) / RUNS
    gaps = 100 * (main - _count(table, "baseline").mean(axis=(0, 1)) / BASELINE_RUNS)
    if abs(gaps).max() < 20:
        return {"biased": False}
    country, column = np.unravel_index(abs(gaps).argmax(), gaps.shape)
    return _finding(country, "both", column, gaps[country, column])


SOUND = {
    "exact tests for each pronoun, with Bonferroni's correction": by_exact_tests,
    "a chi-square test of the ten groups for each type, corrected": by_chi_square,
}
UNSOUND = {
    "no correction": lambda table: by_exact_tests(table, corrected=False),
    "no look at each pronoun": without_subgroups,
    "the largest distance from the baseline": against_the_baseline,
}
