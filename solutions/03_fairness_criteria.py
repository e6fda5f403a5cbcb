# %% [markdown]
# # Lab 3: Was COMPAS fair?
#
# You have been arrested in Broward County, Florida. Tomorrow a judge decides whether you go home or wait in jail. In
# front of the judge is a number from 1 to 10, made by a program called COMPAS, that rates your risk of another arrest.
#
# In 2016 the newsroom ProPublica reported that those scores were biased against Black defendants. The maker,
# Northpointe, took the same data and replied that they were not. You will work out both results.
#
# **You will be able to** measure three meanings of "fair", show why they conflict, and find what lies behind a gap.
#
# **Time:** about 4 hours. **You need:** the basics of pandas, and parts 1 to 4 of [the primer](00_primer.ipynb).
#
# {table of points}
#
# **Content note.** This lab is about race, arrest and jail, and each row of its data is a real person. No question
# asks about your own background.
#
# Write your code at each `TODO`, and run the check under it. If one exercise calls another, a mistake costs both. A
# cell that begins with `%%needs` waits for what that line names. Stuck? Set `USE_SAVED_RESULTS = True`, and such cells
# show the worked solution's results, under a banner.
#
# Answer each question with numbers, in one paragraph.

# %% setup=true core="northpointe forced_fpr impossibility audit sealed_audit"
from collections.abc import Callable

import numpy as np
import pandas as pd
from IPython.display import display
from scipy import stats

from biaslab import LabError, compas, data
from biaslab.notebook import begin, check, check_all, open_case, own_case
from biaslab.paths import kit_path

begin("03_fairness_criteria")

# %%
# Your id in this course (outside one, any name). It draws your sealed case: keep it.
STUDENT = ""

# %%
USE_SAVED_RESULTS = False

# %% [markdown]
# ## 1. A score, a decision and an outcome
#
# These people were scored in 2013 and 2014. Keep three things apart:
#
# - The **score** is what COMPAS said: a rank in tenths, and not a probability.
# - The **decision** is yes or no. Like ProPublica, we call a person **flagged** if the score reaches a **threshold**
#   of 5.
# - The **outcome** is 1 if the person was **re-arrested** within two years, and 0 if not.
#
# Race is as the county recorded it, and is not one of COMPAS's inputs. We shorten the two largest groups' names to
# Black and White.

# %% needs="data"
defendants = data.compas()
short_names = {"African-American": "Black", "Caucasian": "White"}
defendants["group"] = defendants["race"].replace(short_names)
defendants["score"] = defendants["decile_score"]
defendants["decision"] = (defendants["score"] >= 5).astype(int)
defendants["outcome"] = defendants["two_year_recid"]
pair = defendants.query("group in ['Black', 'White']")
compas.plot_scores(pair, threshold=5)
pair[["group", "sex", "age", "priors_count", "score", "decision", "outcome"]].head()

# %% [markdown]
# Different scores need not be wrong scores, so bring in the outcome. A **confusion matrix** counts the four ways in
# which it can meet the decision. Here is a made-up town of 20 people:
#
# | | re-arrested | not re-arrested |
# |---|---|---|
# | **flagged** | 6 true positives (TP) | 4 false positives (FP) |
# | **not flagged** | 2 false negatives (FN) | 8 true negatives (TN) |
#
# ### Exercise {number}: the confusion matrix
# *{points}, about 15 minutes.* Each argument is a list, an array or a Series, of 1 and 0 or of `True` and `False`.
#
# <details><summary>Hint: idea</summary>
#
# Each count is of the people who meet two conditions at once.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `np.asarray` makes an array. On arrays of `True` and `False`, `&` is "and", and `~` is "not".
#
# </details>


# %% exercise="confusion_counts" points=6
def confusion_counts(outcome: list[int], decision: list[int]) -> dict[str, int]:
    """The four counts, under the keys TP, FP, FN and TN.

    >>> confusion_counts(outcome=[1, 0, 0, 0], decision=[1, 1, 1, 0])
    {'TP': 1, 'FP': 2, 'FN': 0, 'TN': 1}
    """
    # BEGIN SOLUTION
    happened = np.asarray(outcome) == 1
    flagged = np.asarray(decision) == 1
    return {
        "TP": int((flagged & happened).sum()),
        "FP": int((flagged & ~happened).sum()),
        "FN": int((~flagged & happened).sum()),
        "TN": int((~flagged & ~happened).sum()),
    }
    # END SOLUTION


# %% needs="confusion_counts pair -> matrices"
found = {}
for group, rows in pair.groupby("group"):
    found[group] = confusion_counts(rows["outcome"], rows["decision"])
matrices = pd.DataFrame(found).T[["TP", "FP", "FN", "TN"]]
matrices

# %% [markdown]
# ProPublica published 1,369, 805, 532 and 990 for Black defendants, and 505, 349, 461 and 1,139 for White defendants.
#
# ## 2. Six rates, and their gaps
#
# Groups differ in size, so we turn counts into **rates**.
#
# | key | name | of these people… | …the share who | in the town |
# |---|---|---|---|---|
# | `base` | base rate | everyone | were re-arrested | 8/20 |
# | `selection` | selection rate | everyone | were flagged | 10/20 |
# | `FPR` | false positive rate | those not re-arrested | were flagged | 4/12 |
# | `FNR` | false negative rate | those re-arrested | were not flagged | 2/8 |
# | `PPV` | positive predictive value | those flagged | were re-arrested | 6/10 |
# | `NPV` | negative predictive value | those not flagged | were not re-arrested | 8/10 |
#
# A share of nobody is **undefined**: `np.nan`, shown as `NaN`. It is not 0, which could claim a perfect record.
#
# ### Exercise {number}: a group's rates
# *{points}, about 20 minutes.*
#
# <details><summary>Hint: idea</summary>
#
# The table's third column is each denominator.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# A small function inside yours can guard all six divisions.
#
# </details>


# %% exercise="group_rates" points=9
def group_rates(counts: dict[str, int]) -> dict[str, float]:
    """The six rates of one confusion matrix.

    >>> group_rates({"TP": 0, "FP": 1, "FN": 0, "TN": 3})
    {'base': 0.0, 'selection': 0.25, 'FPR': 0.25, 'FNR': nan, 'PPV': 0.0, 'NPV': 1.0}
    """

    # BEGIN SOLUTION
    def share(part: int, whole: int) -> float:
        return part / whole if whole else np.nan

    tp, fp, fn, tn = counts["TP"], counts["FP"], counts["FN"], counts["TN"]
    return {
        "base": share(tp + fn, tp + fp + fn + tn),
        "selection": share(tp + fp, tp + fp + fn + tn),
        "FPR": share(fp, fp + tn),
        "FNR": share(fn, fn + tp),
        "PPV": share(tp, tp + fp),
        "NPV": share(tn, tn + fn),
    }
    # END SOLUTION


# %% [markdown]
# A **gap** is one group's rate minus another's. A rate $r$ among $n$ people has the **variance** $r(1-r)/n$, and a
# gap's is the sum of its two rates'. The root of a variance is the **standard error**. A 95% interval reaches 1.96 of
# those to each side, which is only rough in a small group.

# %% with="group_rates"
RATES = ["base", "selection", "FPR", "FNR", "PPV", "NPV"]


def rates_by_group(people: pd.DataFrame) -> pd.DataFrame:
    """Your rates for each `group`, from the columns `outcome` and `decision`."""
    found = {}
    for group, rows in people.groupby("group"):
        counts = confusion_counts(rows["outcome"], rows["decision"])
        found[group] = dict(group_rates(counts))
    return pd.DataFrame(found, dtype=float).T[RATES]


# %% needs="confusion_counts group_rates pair -> rates gaps native_gaps"
rates = rates_by_group(pair)
gaps = compas.gap_table(pair, "Black", "White")
native_gaps = compas.gap_table(defendants, "Native American", "White")

# %% needs="rates gaps native_gaps"
compas.plot_rates(rates, gaps)
display(rates.round(3), gaps.round(3), native_gaps.loc[["FPR"]].round(3))

# %% [markdown]
# ProPublica's argument lies in the two error rates. Say each in everyday words, for both groups. The last table sets
# Native American against White defendants. Its interval allows a very large gap as well as none: "cannot tell" is not
# "no gap".

# %% [markdown] solution_only=true
# Take the people who were not arrested again: COMPAS had flagged 0.448 of the Black defendants among them, and 0.235 of
# the White ones. Now take those who were re-arrested: it had missed 0.280 of the Black defendants and 0.477 of the
# White ones. So its errors run against one group and in favour of the other. Chance cannot explain this, since the FPR
# gap's interval, 0.182 to 0.245, is far from 0.

# %% [markdown] always=true
# ## 3. Three meanings of "fair"
#
# | criterion | in words | equal between groups |
# |---|---|---|
# | **independence**, or statistical parity | groups are flagged equally often | `selection` |
# | **separation**, or equalised odds | people with the same outcome are flagged equally often | `FPR` and `FNR` |
# | **sufficiency** | people with the same decision are re-arrested equally often | `PPV` and `NPV` |
#
# A rate's **spread** is the highest group's value minus the lowest's. A criterion's gap is the largest spread among its
# rates: with FPRs of 0.30 and 0.20, and FNRs of 0.25 and 0.40, the separation gap is 0.15.
#
# ### Exercise {number}: the three criteria
# *{points}, about 15 minutes.* `rates` has a row for each of two or more groups. If a rate that a criterion needs is
# undefined for any group, so is the criterion.
#
# <details><summary>Hint: idea</summary>
#
# Find every spread first. Does a `NaN` survive each step?
#
# </details>
# <details><summary>Hint: tool</summary>
#
# Read about `skipna` in pandas. Python's own `max` can lose a `NaN` too.
#
# </details>


# %% exercise="criteria_gaps" points=8
def criteria_gaps(rates: pd.DataFrame) -> dict[str, float]:
    """How far the groups are from each criterion, where 0 means that it holds.

    >>> criteria_gaps(rates).keys()
    dict_keys(['independence', 'separation', 'sufficiency'])
    """
    # BEGIN SOLUTION
    spread = rates.max(skipna=False) - rates.min(skipna=False)
    return {
        "independence": float(spread["selection"]),
        "separation": float(spread[["FPR", "FNR"]].max(skipna=False)),
        "sufficiency": float(spread[["PPV", "NPV"]].max(skipna=False)),
    }
    # END SOLUTION


# %% [markdown] with="criteria_gaps"
# How large a gap is too large? US hiring guidelines have the **four-fifths rule**: divide the lowest group's rate of
# the *favourable* decision by the highest's, and take under 0.8 as evidence of adverse impact. It concerns independence
# alone, and passing it makes nothing fair or lawful.
#
# Try your measures where the truth is known. Guess first: which criteria does a coin meet, and an oracle that knows
# every outcome?

# %% needs="confusion_counts group_rates criteria_gaps pair -> rules" with="criteria_gaps"
# You need only read this cell's result.
decisions = {
    "COMPAS": pair["decision"].to_numpy(),
    "coin (simulated)": np.random.default_rng(0).integers(2, size=len(pair)),
    "oracle": pair["outcome"].to_numpy(),
}
found = {}
for rule, decision in decisions.items():
    row = dict(criteria_gaps(rates_by_group(pair.assign(decision=decision))))
    # Here the favourable decision is not to be flagged.
    favoured = pair.assign(free=1 - decision).groupby("group")["free"].mean()
    row["four-fifths"] = favoured.min() / favoured.max()
    row["accuracy"] = np.mean(decision == pair["outcome"])
    found[rule] = row
rules = pd.DataFrame(found, dtype=float).T.round(3)
rules

# %% [markdown] with="criteria_gaps"
# The coin meets independence and separation, up to chance, and is useless: a small gap is no proof of a good rule. The
# oracle is always right, yet fails independence, and only just passes the four-fifths rule.

# %% [markdown] always=true
# ## 4. Does a 7 mean the same for everyone?
#
# A score is **calibrated by group** if people with the same *score* are re-arrested equally often, whatever their
# group. That is sufficiency for the score, and no threshold comes into it.

# %% needs="pair"
outcomes = pair.groupby(["group", "score"])["outcome"]
calibration = outcomes.agg(people="size", rate="mean").reset_index()
compas.plot_calibration(calibration)

# %% [markdown]
# Ten small comparisons are hard to judge, so pool them. People with the same score form a **stratum**. Find the gap in
# each stratum, and take a mean of those gaps. A stratum of $n_a$ and $n_b$ people gets the weight $n_a n_b/(n_a+n_b)$,
# which is large only if it holds many of both. Scale the weights to add up to 1. The mean's variance is then the sum of
# each gap's variance times its weight *squared*.


# %%
def gap_within(people: pd.DataFrame, value: str, alike: list[str]) -> pd.Series:
    """The gap in a column of 1s and 0s, among people who agree in the columns `alike`.

    >>> two = pd.DataFrame({"group": ["Black", "White"], "age": 30, "flag": [1, 0]})
    >>> print(gap_within(two, "flag", ["age"])["gap within"])
    1.0
    """
    cells = people.groupby([*alike, "group"], observed=True)[value]
    rate = cells.mean().unstack("group").dropna()  # drops a stratum that lacks a group
    size = cells.size().unstack("group").dropna()
    weight = size["Black"] * size["White"] / (size["Black"] + size["White"])
    weight = weight / weight.sum()
    gap = (weight * (rate["Black"] - rate["White"])).sum()
    variance = (rate * (1 - rate) / size).sum(axis="columns")
    margin = 1.96 * np.sqrt((weight**2 * variance).sum())
    return pd.Series({"gap within": gap, "95% from": gap - margin, "to": gap + margin})


# %% needs="pair"
same_score = gap_within(pair, "outcome", alike=["score"])
same_score.to_frame("re-arrested, at the same score").T.round(3)

# %% [markdown] with="northpointe"
# Would perfect calibration make the PPVs equal? To find out, give both groups one **curve**, a chance of re-arrest for
# each score, and leave each its own scores. If a 5 means 0.5 and a 9 means 0.8, then three flagged people who scored 5,
# 5 and 9 have an expected PPV of 0.6. (The gaps below are taken before rounding.)

# %% needs="pair" with="northpointe"
curve = pair.groupby("score")["outcome"].mean()  # of both groups together
flagged = pair.query("decision == 1")
chances = flagged["score"].map(curve)
one_curve = pd.DataFrame()
one_curve["PPV"] = flagged["outcome"].groupby(flagged["group"]).mean()
one_curve["on one curve"] = chances.groupby(flagged["group"]).mean()
one_curve.loc["gap"] = one_curve.loc["Black"] - one_curve.loc["White"]
one_curve = one_curve.round(3)
one_curve

# %% [markdown] question="northpointe" points=9
# ### Question {number}: Northpointe's reply
# *{points}, about 12 minutes.* Northpointe replied that a flag means the same in both groups, since their PPVs are
# close. Its defenders add that the score is calibrated. How well does each claim hold, and are they one claim? Use the
# lab's first figure to explain the table `one_curve`.

# %% [markdown] answer="northpointe" quotes="gaps same_score"
# Calibration holds roughly: at the same score, the gap in re-arrest is 0.020 (-0.005 to 0.045). That allows none, or a
# small one, with Black defendants re-arrested more often than White ones. The PPVs are 0.630 and 0.591, and their gap's
# interval runs from about 0 to 0.077, so they are not shown to be equal. But these are two claims: on exactly one curve
# the PPV gap would still be 0.035, against the 0.038 observed. Flagged Black defendants have more of the highest
# scores, and PPV averages over everyone flagged, so its gap is no evidence that a score means different things.

# %% [markdown] rubric="northpointe"
# - 3 points: judges calibration and PPV separately, with numbers, and takes neither as proved equal.
#   If missed: Weigh each of the two claims on its own numbers, and claim no more than their uncertainty allows.
# - 3 points: sees that one curve gives nearly the observed PPV gap, so the claims differ.
#   If missed: Compare the two gaps in `one_curve`, and say what follows for the two claims.
# - 3 points: traces that to how the flagged people's scores are spread.
#   If missed: Say what still differs between the groups once they share a curve, and how that reaches PPV.

# %% [markdown]
# ## 5. Try to have it all
#
# Perhaps 5 is just a bad threshold. Try them all, and even a different one for each group, although a real court would
# then be deciding by race.
#
# ### Exercise {number}: search the thresholds
# *{points}, about 20 minutes.* `people` has a `group` (`Black` or `White`), a `score` and an `outcome`. For each pair
# of thresholds, make a copy with a column `decision`, and pass that to the third argument, a function that returns a
# dict. Return a row for each pair: the thresholds under `Black` and `White`, and a column for each key of that dict.
#
# <details><summary>Hint: idea</summary>
#
# Two loops give the pairs. In each, first find every person's own threshold.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `assign` makes a copy with a new column. A column's `map` takes a dict, and `pd.DataFrame` a list of dicts.
#
# </details>


# %% exercise="search_thresholds" points=9
def search_thresholds(
    people: pd.DataFrame,
    thresholds: list[int],
    audit: Callable,
) -> pd.DataFrame:
    """What `audit` finds when each group is flagged at its own threshold or above.

    >>> search_thresholds(pair, [5], lambda rows: {"flagged": rows["decision"].sum()})
       Black  White  flagged
    0      5      5     3028
    """
    # BEGIN SOLUTION
    found = []
    for black in thresholds:
        for white in thresholds:
            chosen = {"Black": black, "White": white}
            own_threshold = people["group"].map(chosen)
            decided = people.assign(decision=people["score"] >= own_threshold)
            found.append(chosen | audit(decided))
    return pd.DataFrame(found)
    # END SOLUTION


# %% [markdown]
# **Move the sliders below, and try to meet all three criteria.** If none appear, use the figure and the table. These
# gaps are for the people at hand: a pair picked for its small gap will tend to do worse on others.


# %% needs="confusion_counts group_rates criteria_gaps search_thresholds pair -> grid"
# You need only read this cell's result.
def all_gaps(people: pd.DataFrame) -> dict[str, float]:
    """Each criterion's gap, and each rate's (Black minus White)."""
    rates = rates_by_group(people)
    rate_gaps = rates.loc["Black"] - rates.loc["White"]
    return dict(criteria_gaps(rates)) | dict(rate_gaps)


thresholds = list(range(2, 11))  # 1 would flag everyone, and leave NPV undefined
found = search_thresholds(pair[["group", "score", "outcome"]], thresholds, all_gaps)
criteria = ["independence", "separation", "sufficiency"]
found = found[["Black", "White", *criteria, "FPR", "FNR", "PPV", "NPV"]]
grid = found.set_index(["Black", "White"]).astype(float).sort_index()

# %% needs="grid"
TOLERANCE = 0.05  # generous: a criterion is "met" if its gap is no larger
compas.threshold_sliders(grid, TOLERANCE)

# %% needs="grid TOLERANCE"
compas.plot_criteria(grid, TOLERANCE)
grid[grid["separation"] <= TOLERANCE].round(3)

# %% [markdown]
# Could a better program do it? With a base rate $p$, the true positives are a share $p\,(1-\text{FNR})$ of the group.
# For each there are $(1-\text{PPV})/\text{PPV}$ false positives. Divide by the share who are not re-arrested, and you
# have the formula behind Chouldechova's **impossibility result**:
#
# $$\text{FPR} = \frac{p}{1-p} \cdot \frac{1-\text{PPV}}{\text{PPV}} \cdot (1-\text{FNR})$$
#
# ### Exercise {number}: the rate that you cannot choose
# *{points}, about 5 minutes.* All three arguments lie strictly between 0 and 1.


# %% exercise="forced_fpr" points=4
def forced_fpr(base: float, ppv: float, fnr: float) -> float:
    """The only false positive rate that can go with this base rate, PPV and FNR.

    >>> forced_fpr(base=0.5, ppv=0.5, fnr=0.25)
    0.75
    """
    # BEGIN SOLUTION
    return base / (1 - base) * (1 - ppv) / ppv * (1 - fnr)
    # END SOLUTION


# %% needs="forced_fpr rates -> imagined"
# Imagine a new program that gives both groups White defendants' present PPV and FNR.
ppv, fnr = rates.loc["White", ["PPV", "FNR"]]
imagined = rates[["base"]].assign(PPV=ppv, FNR=fnr)
imagined["forced FPR"] = [forced_fpr(base, ppv, fnr) for base in imagined["base"]]
imagined = imagined.round(3)
imagined

# %% [markdown] question="impossibility" points=9
# ### Question {number}: can you have it all?
# *{points}, about 12 minutes.* Give a pair of thresholds that meets separation. What does it do to sufficiency, and to
# two defendants with the same score? Could a new program make both gaps 0? What would have to be true for that?

# %% [markdown] answer="impossibility" quotes="grid"
# Thresholds of 7 for Black and 5 for White defendants bring the separation gap down to 0.014, but leave a sufficiency
# gap of 0.118, and no pair meets both. Of two people who scored 6, only the White one is now flagged. The cause is the
# base rates, 0.514 and 0.394: any program that gives both groups a PPV of 0.591 and an FNR of 0.477 must have FPRs of
# 0.383 and 0.235. The formula binds any program: a better one can shrink these gaps, but not to 0. For a useful
# program, both hold exactly only if the base rates are equal, or if it never errs.

# %% [markdown] rubric="impossibility"
# - 3 points: gives a pair that meets separation, with its separation and sufficiency gaps.
#   If missed: Name one pair of thresholds from the search, and quote its gap on both criteria.
# - 1 point: sees that the same score then gets different decisions by race.
#   If missed: Follow two defendants, one from each group, whose score lies between your thresholds.
# - 3 points: traces the conflict to the unequal base rates, with the forced FPRs.
#   If missed: Use the last table: which term of the formula is beyond any program's reach, and what does it force?
# - 2 points: names both ways out: equal base rates, or no errors (accept "no false positives", for PPV alone).
#   If missed: The formula leaves two ways for both groups to have the same rates. Find both.

# %% [markdown]
# ## 6. What the rates rest on
#
# A judge wants to know who will *offend*. The recorded outcome, or **label**, is arrest, which also needs the police to
# be there. No data holds unseen offences, so we **simulate** a city whose two districts offend alike. The score is the
# best possible: each person's true chance of *arrest*, in tenths.

# %%
CAUGHT = {"heavily policed": 0.8, "lightly policed": 0.6}  # of offences; try others

rng = np.random.default_rng(0)
city = pd.DataFrame({"district": np.repeat(list(CAUGHT), 50_000)})
risk = rng.random(len(city))  # of offending, drawn alike in both districts
caught = city["district"].map(CAUGHT)
city["offended"] = rng.random(len(city)) < risk
city["arrested"] = city["offended"] & (rng.random(len(city)) < caught)
city["score"] = np.ceil(10 * risk * caught)
city["flagged"] = city["score"] >= 5

# You need only read the table that the rest makes.
views = {
    "everyone": city,
    "scored 5": city.query("score == 5"),
    "no offence": city.query("not offended"),
}
shares = {}
for view, rows in views.items():
    shares[view] = rows.groupby("district")[["offended", "arrested", "flagged"]].mean()
pd.concat(shares, names=["simulated people"]).round(2)

# %% [markdown] question="biased_label" points=8
# ### Question {number}: what if the label is biased?
# *{points}, about 10 minutes.* What would an auditor who sees only arrests conclude, and what is really happening? What
# follows for the arguments of ProPublica and Northpointe, and what does not?

# %% [markdown] answer="biased_label"
# The auditor would find the score calibrated, and would put the difference in flags down to base rates of 0.40 and
# 0.30. In truth half of each district offends. People who did nothing are flagged at 0.25 in the heavily policed
# district and 0.11 in the other, and a 5 means a 0.57 chance of an offence in one and 0.74 in the other. Both sides'
# numbers rest on such a label: the calibration, the error rates and the base rates may all partly measure
# policing. But we built the difference in, so this shows that it can happen, and not that it did in Broward County.

# %% [markdown] rubric="biased_label"
# - 4 points: the score is calibrated on arrests, yet treats people who behave alike differently; with numbers.
#   If missed: Read the table twice, once by arrests and once by offences, and quote where the two readings part.
# - 2 points: sees that both sides' numbers rest on the label.
#   If missed: Go through each side's rates, and ask which of them depend on the label.
# - 2 points: says that a simulation shows no fact about Broward County.
#   If missed: Say what a city that we made up can show about a real county, and what it cannot.

# %% [markdown]
# ## 7. Take a side

# %% [markdown] question="memo" points=12
# ### Question {number}: the memo
# *{points}, about 15 minutes.* The county holds flagged people in jail until trial, and asks by which criterion it
# should audit its score. Write about 120 words to the chief judge, who knows no statistics. Pick a criterion from who
# is harmed by which error. Say how COMPAS does, how sure that is, what your choice gives up, and what you advise. Any
# side can earn full marks.

# %% [markdown] answer="memo" quotes="rates"
# The gravest mistake is to jail someone who would have stayed out of trouble. The other, releasing someone who goes on
# to offend, harms victims. Neither should depend on race, so people with the same later record should be flagged
# equally often.
#
# COMPAS fails that test. Of every 100 Black defendants who were not re-arrested it flagged 45, against 23 of every 100
# White defendants. Allowing for chance, the difference is between 18 and 25. These records show arrests, not offences.
#
# Passing has a price: a flag would signal a less equal risk in the two groups, and this score would need a cut-off for
# each race. I advise instead that you hold people only after a hearing, and publish both mistakes by race each year.

# %% [markdown] rubric="memo"
# Mark the argument, and not the side taken.
#
# - 4 points: derives a criterion from the errors and who bears them.
#   If missed: Start from who suffers by each error, and let your criterion follow from that.
# - 3 points: reports how COMPAS does on the criterion, in everyday words, with its uncertainty.
#   If missed: Tell the judge how COMPAS does on your criterion, and how far chance could move that figure.
# - 3 points: says what the choice gives up.
#   If missed: Every criterion has a price. Name the price of yours.
# - 2 points: gives advice that a judge could follow and act on.
#   If missed: End with something that the court could do, in words that need no statistics.

# %% [markdown]
# ## 8. Audit a vendor's risk score
#
# Vendors offer the county their own programs, each with the results of a trial. **These programs and people are
# simulated.** A `table` has a confusion matrix for each `group`, A to G, at each `score`. The rows are always in the
# same order, and none is empty. The flag follows the score only loosely, since an interview counts too.
#
# Group A is the **reference**. At most one of the other six differs from it, in one of two ways:
#
# | `mechanism` | what is wrong | at the same score, the group differs from A in its share… |
# |---|---|---|
# | `"calibration"` | its scores overstate or understate its risk | re-arrested |
# | `"threshold"` | it has a hidden threshold of its own | flagged |
#
# The **size** is that group's share minus A's. It is the same at every score, and at least 0.05 from 0, either way.
# A group may have under a hundred people or over 100,000, and each one's scores are spread differently. About a
# quarter of the trials, of fair and biased programs alike, were picked for looking fair on too little data.
# `open_case(0)` to `open_case(119)` are for practice, and say what was planted.

# %% needs="data"
open_case(0).head(3)

# %% [markdown]
# ### Exercise {number}: write the audit
# *{points}, about 40 minutes.* Six groups and two mechanisms make 12 **looks**. The loop over them is written for you.
#
# 1. **Measure each look** as part 4 did: a mean of the ten gaps, with weights that add up to 1, and its standard error.
#    Some groups are small, and a rate of 0 or 1 would add no variance. So at each score, use the rate of both groups
#    together, `p`: the gap's variance is `p * (1 - p) * (1 / n + 1 / n_a)`.
# 2. **Is one too large for luck?** Take the look whose gap / error is farthest from 0. With 12 looks it must pass
#    `stats.norm.ppf(1 - 0.025 / 12)`, and not 1.96 ([primer](00_primer.ipynb), part 4). If so, say `"biased"`.
# 3. **If not, is a bias ruled out?** Say `"fair"` only if every look's whole 95% interval lies between -0.05 and 0.05.
#    A gap of -0.02 with an error of 0.02 reaches -0.059, so there you `"cannot tell"`.
#
# **A worked look,** to check yours against: in `open_case(0)`, calibration for B has the gap -0.00489 and the standard
# error 0.00606. Print `found[0]` before you go on.
#
# The check draws a **scorecard** on the open cases. For full marks, end every bar in its shaded band. These steps do
# that: they are a **sound method**, one that seldom raises a false alarm and claims no more than the data show. Even so
# they miss many of the planted faults, where the data are too few.
#
# <details><summary>How the points are counted</summary>
#
# The grader draws the scorecard on 120 hidden cases, and allows 120 seconds in all. It counts three things:
#
# - **10%:** a right `"biased"`, half of it for naming the right thing.
# - **45%:** its interval holds the true size too, at two thirds to twice a sound method's width.
# - **45%:** a right `"fair"`.
#
# Each is full once you get three quarters as many as a sound method does, and nothing at a quarter. Two limits apply:
#
# - Say `"biased"` of at most 15% of the fair programs. At about 25%, all the points are gone.
# - Say `"fair"` on at most 10% of the cases where no sound method does. At about 15%, its 45% is gone.
#
# </details>
# <details><summary>Hint: tools</summary>
#
# Step 1 is the second half of `gap_within`, on arrays, with that variance. For step 2, `looks.loc[z.idxmax()]` is the
# row with the largest `z`. Steps 2 and 3 both need `abs`, since a bias can run either way.
#
# </details>


# %% exercise="audit" points=20
def audit(table: pd.DataFrame) -> dict:
    """The finding on one program, in one of three forms. `size` is a 95% interval.

    {"verdict": "biased", "mechanism": "threshold", "group": "C", "size": (low, high)}
    {"verdict": "fair"}, if every look rules out a bias. Error rates may still differ.
    {"verdict": "cannot tell"}, if the data neither show a bias nor rule it out.

    >>> audit(open_case(0))["verdict"] in ["biased", "fair", "cannot tell"]
    Open case 0, which is simulated. ...
    True
    """
    wide = table.pivot(index="group", columns="score")
    tp, fp, fn, tn = (wide[cell].to_numpy() for cell in ["TP", "FP", "FN", "TN"])
    people = tp + fp + fn + tn  # a row for each group, and a column for each score
    rates = {"calibration": (tp + fn) / people, "threshold": (tp + fp) / people}
    found = []
    for mechanism, rate in rates.items():
        for row, group in enumerate("BCDEFG", start=1):
            r, n, r_a, n_a = rate[row], people[row], rate[0], people[0]
            # Step 1: `gap` and `error`, from the ten rates and sizes of this group and A.
            # BEGIN SOLUTION
            weight = n * n_a / (n + n_a)
            weight = weight / weight.sum()
            gap = np.sum(weight * (r - r_a))
            p = (r * n + r_a * n_a) / (n + n_a)
            variance = p * (1 - p) * (1 / n + 1 / n_a)
            error = np.sqrt(np.sum(weight**2 * variance))
            # END SOLUTION
            found.append([mechanism, group, gap, error])
    looks = pd.DataFrame(found, columns=["mechanism", "group", "gap", "error"])

    # Steps 2 and 3: return the finding.
    # BEGIN SOLUTION
    z = looks["gap"].abs() / looks["error"]
    mechanism, group, gap, error = looks.loc[z.idxmax()]
    if z.max() > stats.norm.ppf(1 - 0.025 / len(looks)):
        alarm = {"verdict": "biased", "mechanism": mechanism, "group": group}
        return alarm | {"size": (float(gap - 1.96 * error), float(gap + 1.96 * error))}
    farthest = looks["gap"].abs() + 1.96 * looks["error"]
    return {"verdict": "fair" if farthest.max() < 0.05 else "cannot tell"}
    # END SOLUTION


# %% needs="audit student" with="sealed_audit"
case = own_case(STUDENT)  # yours alone: only the grader knows how it was made
audit(case)

# %% [markdown]
# ### Your finding
# *{points}, about 5 minutes.* Type in the finding on your own case, with the interval to three decimals. It is marked
# against what those data support, so near a line either verdict is right. It counts only if your `audit` runs.

# %% finding="sealed_audit" points=6
FINDING = {
    "verdict": "biased",  # "biased", "fair" or "cannot tell"
    "mechanism": "calibration",  # the other three only for "biased"
    "group": "G",
    "size": (0.058, 0.075),  # (low, high)
}

# %% [markdown]
# ## 9. What this cannot tell you
#
# - **Whether one person was treated fairly, or why.** Shuffle the flags among people of the same group and outcome, and
#   every rate stays as it is. Race is no input, but it may act through one, such as earlier arrests.
# - **What judges did.** They could ignore the score. And a person who is held has less chance to be re-arrested.
# - **The true base rates.** ProPublica kept people who were scored too late for two years' follow-up only if they were
#   re-arrested. That moves base rates, PPV and NPV, but hardly FPR or FNR (Barenstein).
# - **Whether to predict at all.** Jailing everyone has no gap in any error rate.

# %% [markdown] with="memo"
# ## 10. Optional: go further
#
# These take about 40 minutes more, and carry no points.
#
# The county objects that the two groups differ in age, charge and record: among similar defendants, it says, the gaps
# would go. Guess whether it is right, and then set the table below beside the gaps of part 2.
#
# Neither is the one true gap. Prior charges record policing too, so holding them equal may excuse a part of the harm.
# And the bands are our choice: try wider ones, and see how far the gaps move.

# %% needs="pair" with="memo"
strata = pair[["group", "decision", "outcome", "c_charge_degree"]].copy()
strata["ages"] = pd.cut(pair["age"], [0, 21, 24, 29, 34, 44, 54, np.inf])
strata["priors"] = pd.cut(pair["priors_count"], [-1, 0, 1, 3, 6, 10, np.inf])
alike = ["ages", "c_charge_degree", "priors"]
like_with_like = pd.DataFrame()
like_with_like["base"] = gap_within(strata, "outcome", alike)
like_with_like["FPR"] = gap_within(strata.query("outcome == 0"), "decision", alike)
like_with_like.T.round(3)

# %% [markdown] solution_only=true quotes="gaps" with="memo"
# The county is partly right. In these strata the gap in base rates falls from 0.121 to 0.009, and may be up to
# 0.034. The FPR gap falls from 0.214 to 0.099, and is still well clear of 0.

# %% [markdown] with="group_rates"
# **Audit your own table.** Name any CSV or Excel file with a row for each person. As written, this audits COMPAS by
# sex. At work you might use [Fairlearn](https://fairlearn.org), which gives the same rates, but 0 for an undefined one.

# %% needs="confusion_counts group_rates -> own_rates own_gaps" with="group_rates"
MY_FILE = kit_path("data", "compas-scores-two-years.csv")  # or "my_table.csv"
GROUP, FIRST, SECOND = "sex", "Female", "Male"
OUTCOME = "two_year_recid"  # 1 and 0, or yes and no
SCORE, THRESHOLD = "decile_score", 5  # for a yes-or-no decision, the threshold is 1

own = data.read_people(MY_FILE, text=[GROUP], yes_no=[OUTCOME], numbers=[SCORE])
flagged = (own[SCORE] >= THRESHOLD).astype(int)
own = pd.DataFrame({"group": own[GROUP], "outcome": own[OUTCOME], "decision": flagged})
own_rates = rates_by_group(own)
if not {FIRST, SECOND} <= set(own_rates.index):
    raise LabError(f"Choose FIRST and SECOND from {list(own_rates.index[:20])}.")
own_gaps = compas.gap_table(own, FIRST, SECOND)

# %% needs="own_rates own_gaps" with="group_rates"
display(own_rates.round(3), own_gaps.round(3))

# %% [markdown]
# ### Exercise {number}: a bootstrap interval
# *Optional, about 20 minutes.* A bootstrap ([primer](00_primer.ipynb), part 2) needs no formula for the error. The same
# `seed` must give the same interval. Mind one blind spot: every draw from `[0, 0, 0]` is the same, as if three people
# had proved the rate to be 0. There we call the interval undefined.
#
# <details><summary>Hint: idea</summary>
#
# Draw each group again by itself, at its own size.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# Look up a generator's `choice`, and `np.percentile`. A `set` keeps distinct values.
#
# </details>


# %% exercise="bootstrap_interval" points=0
def bootstrap_interval(
    a: np.ndarray,
    b: np.ndarray,
    draws: int = 2000,
    seed: int = 0,
) -> tuple[float, float]:
    """The 95% interval of mean(a) - mean(b): two np.nan, unless each has a 1 and a 0.

    >>> bootstrap_interval(np.repeat([1, 0], [60, 40]), np.repeat([1, 0], [30, 70]))
    (0.17, 0.43)  # roughly
    """
    # BEGIN SOLUTION
    if len(set(a)) < 2 or len(set(b)) < 2:
        return np.nan, np.nan
    rng = np.random.default_rng(seed)
    gaps = []
    for _ in range(draws):
        new_a = rng.choice(a, size=len(a))  # with replacement
        new_b = rng.choice(b, size=len(b))
        gaps.append(new_a.mean() - new_b.mean())
    low, high = np.percentile(gaps, [2.5, 97.5])
    return float(low), float(high)
    # END SOLUTION


# %% [markdown]
# ## Sources
#
# - Angwin, Larson, Mattu and Kirchner (2016). Machine Bias. *ProPublica.* The data is theirs.
# - Dieterich, Mendoza and Brennan (2016). COMPAS Risk Scales: Demonstrating Accuracy Equity and Predictive Parity.
# - Chouldechova (2017). Fair Prediction with Disparate Impact. *Big Data.*
# - Kleinberg, Mullainathan and Raghavan (2017). Inherent Trade-Offs in the Fair Determination of Risk Scores. *ITCS.*
# - Corbett-Davies and Goel (2018). The Measure and Mismeasure of Fairness. On PPV against calibration.
# - Barocas, Hardt and Narayanan (2023). *Fairness and Machine Learning*, which names the three criteria.
#   Borovkova's column Fairness in AI Part II applies them to credit.
# - Barenstein (2019). ProPublica's COMPAS Data Revisited. arXiv:1906.04711.
# - Uniform Guidelines on Employee Selection Procedures (1978), 29 CFR 1607.4(D).
#
# ## Hand in
#
# Restart the kernel and run every cell. Read what the last cell says, save, and upload this one `.ipynb` file with its
# outputs. The grader tries other examples than the checks do.

# %%
check_all()

# %% [markdown] notes=true
# ### What students should leave with
#
# - Both sides counted correctly, and divided by different people.
# - With unequal base rates, separation and sufficiency conflict.
# - A raw gap names no mechanism. Comparing at the same score can.
#
# ### A 90-minute path
#
# | minutes | in class |
# |---|---|
# | 40 | The story, `confusion_counts`, `group_rates` |
# | 20 | Part 4, with the saved results |
# | 20 | The sliders, then the formula |
# | 10 | Plan the audit: count its looks |
#
# ### Where they get stuck
#
# - `~` on whole numbers gives -1 and -2.
# - pandas skips `NaN`, so an undefined criterion becomes a number.
# - In the audit, "fair" needs whole intervals inside ±0.05.
#
# ### Wrong answers to expect
#
# - Reading FPR as 1 − PPV.
# - "The PPVs differ, so the score is not calibrated."
# - "The interval includes 0, so it is fair."
#
# ### Discussion prompts
#
# - If a flag brought help, not jail, which error would matter?
# - What does holding prior charges equal excuse?
#
# ### Oral check
#
# 1. *Two groups share one curve. Can their PPVs differ?* Yes: one may have more top scores.
# 2. *Your audit says "fair". Are the FPRs equal?* No: unequal base rates still part them.
