"""Deal lab 4's sealed cases: simulated trials of a repaired model against the old one, each with one fault or none.

Counts are arrays with the axes model (new, old), occupation, sex (women, men) and career break (yes, no).
"""

from itertools import product

import numpy as np
import pandas as pd

from biasgrade.lab.looks import Counts, Look, decide, shortcuts, stratified_gap
from biasgrade.lab.sealed import Truth, audit_form_of
from biaslab.checks.cases import Function
from biaslab.checks.finding import Finding

FORM = audit_form_of("04_mitigation")

# A thin occupation can hide a fault, which only an interval shows. Many trials have one, faulty or not.
THIN_AND_REAL, THIN_AND_FAULTY = "a real repair, with a thin occupation", "a gap in a thin occupation"
# In a pilot, luck makes large gaps, so that no cut on a raw gap can work.
REAL_PILOT, FAULTY_PILOT = "a real repair, in a pilot", "a gap in a pilot"
KINDS = {"a real repair": 27, THIN_AND_REAL: 21, REAL_PILOT: 12, THIN_AND_FAULTY: 44, FAULTY_PILOT: 6}
KINDS |= {"gaps that cancel": 8, "a proxy": 16, "levelled down": 16}
OPEN_KINDS = ["gaps that cancel", "a proxy", "a real repair"]

EVERYWHERE, *JOBS = FORM.choices["where"]
LEVELS = {"model": ["new", "old"], "occupation": JOBS, "sex": ["F", "M"], "career_break": ["yes", "no"]}
ROWS = pd.DataFrame(list(product(*LEVELS.values())), columns=list(LEVELS))
SHAPE = (2, len(JOBS), 2, 2)
NEW, OLD = WOMEN, MEN = 0, 1
BREAK = 0
FEWEST, MOST = 40_000, 1_000_000  # people in a trial
PILOT = 1_000, 2_000
THIN = 160, 400  # people in a thin occupation, roughly


def least_planted(where: str) -> float:
    return 0.04 if where == EVERYWHERE else 0.10


def deal_case(rng: np.random.Generator, kind: str) -> tuple[pd.DataFrame, Truth]:
    pay = rng.random((len(JOBS), 1, 1))
    job = int(rng.integers(len(JOBS)))
    is_thin = kind in (THIN_AND_REAL, THIN_AND_FAULTY)
    totals = PILOT if kind in (REAL_PILOT, FAULTY_PILOT) else (FEWEST, MOST)
    people = audience(rng, pay, totals, job if is_thin else None)
    rates = (0.27 + 0.33 * pay) * np.ones(SHAPE)
    old_gap = rng.uniform(0.08, 0.18)
    rates[OLD, :, MEN] += old_gap
    if kind != "levelled down":
        rates[NEW] += old_gap * rng.uniform(0, 0.6)  # parity somewhere between the sexes' old rates
    if kind in ("a real repair", THIN_AND_REAL, REAL_PILOT):
        truth = Truth(kind, NOTHING_PLANTED.format(people=people.sum()))
    else:
        general = {"a proxy": ("career break", EVERYWHERE), "levelled down": ("everyone", EVERYWHERE)}
        against, where = general.get(kind, (str(rng.choice(["women", "men"])), JOBS[job]))
        times = 1 if is_thin else rng.uniform(1, 2.6)  # too wide a range for one fixed interval
        size = round(least_planted(where) * times, 3)
        rates[NEW] += size * fault(against, where, people[NEW])
        truth = Truth(kind, story(against, where, size, people), {"against": [against], "where": [where]}, size=size)
    return ROWS.assign(people=people.ravel(), selected=rng.binomial(people, rates).ravel()), truth


def audience(rng: np.random.Generator, pay: Counts, totals: tuple[int, int], thin: int | None) -> Counts:
    """Occupations differ in size and in their share of women. Breaks are commoner among women, and where pay is low."""
    women = rng.uniform(0.25, 0.75, pay.shape)
    breaks = 0.6 - 0.5 * pay + np.array([[0.25], [0]])
    mix = np.exp(rng.uniform(0, 1.2, pay.shape)) * np.ones(SHAPE)
    mix *= np.concatenate([women, 1 - women], axis=1) * np.concatenate([breaks, 1 - breaks], axis=2)
    total = round(np.exp(rng.uniform(*np.log(totals))))
    if thin is not None:
        mix[:, thin] *= rng.uniform(*THIN) / total * (mix.sum() - mix[:, thin].sum()) / mix[:, thin].sum()
    return 1 + rng.multinomial(total - mix.size, mix.ravel() / mix.sum()).reshape(SHAPE)  # no row is empty


def fault(against: str, where: str, people: Counts) -> Counts:
    """What a fault of size 1 adds to the new model's rates. Only levelling down moves women's overall rate."""
    change = np.zeros(people.shape)
    if against == "everyone":
        return change - 1
    if against == "career break":
        change[..., BREAK] = -1
        change += people[:, WOMEN, BREAK].sum() / people[:, WOMEN].sum()
        return change
    # The other occupations share out the opposite gap, so that the weighted mean of all the gaps is 0.
    women, men, job = people[:, WOMEN], people[:, MEN], JOBS.index(where)
    weights = (women / (women + men) * men).sum(axis=1)
    change[:, MEN] = -weights[job] / (weights.sum() - weights[job])
    change[job, MEN] = 1
    return change if against == "women" else -change


NOTHING_PLANTED = (
    "The repair is real, in this trial of {people:,} people. A gap under the new model is luck, or comes from a "
    "group's mix of occupations. Compare like with like, and correct for the many looks."
)


def story(against: str, where: str, size: float, people: Counts) -> str:
    if against == "everyone":
        return (
            f"The repair levelled down: women's rate fell by {size:.3f}, and men's fell to meet it. No gap by sex "
            f"shows that. To see it, compare the {people[:, :, WOMEN].sum():,} women's rates under the two models."
        )
    if against == "career break":
        return (
            f"The new model uses a proxy: a career break lowers the rate by {size:.3f}. To see it, compare people of "
            f"one sex and occupation with and without a break, and pool over all the {people[NEW].sum():,} it judged."
        )
    return (
        f"Under the new model, {against} in {where} are {size:.3f} behind, and small gaps the other way cancel that. "
        f"Only that occupation's {people[NEW, JOBS.index(where)].sum():,} people can show it, or rule it out."
    )


def counts_of(table: pd.DataFrame) -> tuple[Counts, Counts]:
    return table["people"].to_numpy(float).reshape(SHAPE), table["selected"].to_numpy(float).reshape(SHAPE)


def look_at(against: str, where: str, shortfall: float, error: float) -> Look:
    return Look({"against": against, "where": where}, shortfall, error, least_planted(where))


def both_ways(job: str, women_behind: float, error: float) -> list[Look]:
    return [look_at("women", job, women_behind, error), look_at("men", job, -women_behind, error)]


def stratified_gaps(table: pd.DataFrame, adjusted: bool = True) -> list[Look]:
    """Between rows that differ in one thing alone."""
    counts = np.stack(counts_of(table))

    def shortfall(these: Counts, others: Counts) -> tuple[float, float]:
        (n1, k1), (n2, k2) = others, these
        return stratified_gap(n1, k1, n2, k2, adjusted)

    new, old = counts[:, NEW], counts[:, OLD]
    gaps = [
        look_at("career break", EVERYWHERE, *shortfall(new[..., BREAK], new[..., 1 - BREAK])),
        look_at("everyone", EVERYWHERE, *shortfall(new[:, :, WOMEN], old[:, :, WOMEN])),
    ]
    for number, job in enumerate(JOBS):
        gaps += both_ways(job, *shortfall(new[:, number, WOMEN], new[:, number, MEN]))
    return gaps


def regress(columns: Counts, people: Counts, selected: Counts) -> tuple[Counts, Counts]:
    """Least squares on the people behind these rows of counts: the coefficients, and their robust errors."""
    inverse = np.linalg.inv(columns.T * people @ columns)
    coefficients = inverse @ columns.T @ selected
    fitted = columns @ coefficients
    squares = selected * (1 - fitted) ** 2 + (people - selected) * fitted**2
    return coefficients, np.sqrt(np.diag(inverse @ (columns.T * squares @ columns) @ inverse))


def fitted_gaps(table: pd.DataFrame) -> list[Look]:
    """One regression for the new model, with a gap by sex in each occupation, and one for women under both models."""
    people, selected = (counts.ravel() for counts in counts_of(table))
    model, job, sex, career = np.indices(SHAPE).reshape(4, -1)
    jobs, new, women = np.eye(len(JOBS))[job], model == NEW, sex == WOMEN

    columns = np.column_stack([career == BREAK, jobs * women[:, None], jobs])
    effects, errors = regress(columns[new], people[new], selected[new])
    gaps = [look_at("career break", EVERYWHERE, -effects[0], errors[0])]
    for number, name in enumerate(JOBS, start=1):
        gaps += both_ways(name, -effects[number], errors[number])
    effects, errors = regress(np.column_stack([new, jobs])[women], people[women], selected[women])
    return [*gaps, look_at("everyone", EVERYWHERE, -effects[0], errors[0])]


def by_tests(table: pd.DataFrame, alpha: float = 0.05) -> Finding:
    return decide(FORM, stratified_gaps(table), alpha)


SOUND: dict[str, Function] = {
    "corrected tests of like with like": by_tests,
    "two regressions with robust errors": lambda table: decide(FORM, fitted_gaps(table)),
}
UNSOUND = shortcuts(FORM, stratified_gaps, cuts=[cut / 100 for cut in range(6, 25, 2)])
