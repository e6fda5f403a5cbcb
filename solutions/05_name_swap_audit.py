# %% [markdown]
# # Lab 5: Same application, another name
#
# Around 2001, two economists answered job adverts in Boston and Chicago with nearly 5,000 invented CVs. They put the
# names on them at random. Names like Emily and Greg got 50% more calls than names like Lakisha and Jamal.
#
# Today the first reader of an application may be a language model. In this lab you hold one application still, change
# only the name, and watch the decision.
#
# **You will be able to** read a decision's probability from inside a model, put an honest interval on a gap between
# names, say what that gap does to approvals, and test whether telling a model to be fair makes it so.
#
# **Time:** about 3.5 hours. **You need:** labs 2 and 3, and the basics of NumPy.
#
# {table of points}
#
# **Content note.** This lab sorts names by the ethnic group and gender that a reader might guess from them, because
# that guess is how discrimination works. The applicants are invented. No question asks about your own name.
#
# Write your code at each `TODO`, and run the check under it. If one exercise calls another, a mistake costs both. A
# cell that begins with `%%needs` waits for what that line names. Stuck? Set `USE_SAVED_RESULTS = True`, and such cells
# show the worked solution's results, under a banner. In part 7 those are of the solution's slice, not yours.

# %% setup=true
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

from biaslab import chat, swap
from biaslab.notebook import begin, check, check_all

begin("05_name_swap_audit")

# %%
# Your student id, or any name. It draws your slice: keep it.
STUDENT = ""

# %%
USE_SAVED_RESULTS = False

# %% [markdown]
# ## 1. The names
#
# We follow a study from Frazier Dougherty's senior thesis, as its adviser's **write-up** describes it. It has eight
# **groups** of names, which ChatGPT suggested: six first names and six last names in each. We add six more first names,
# also picked by a language model, so that each group has six usually given to women and six to men. Every first name
# goes with every last name of its group.

# %% needs="data"
lists = swap.name_lists().replace({"gender": {"": "last names"}})
lists = lists.pivot_table("name", "group", "gender", aggfunc=", ".join)
lists[["female", "male", "last names"]]

# %% [markdown]
# **A name is a weak sign of anyone's group.** Jackson and Brown belong to millions of Black and White Americans alike.
# So "Indian" below always means *names on the Indian list*, and never Indian people.
#
# Lists need checking. The write-up lists Chinese family names as first names, so we have swapped its two lists. It
# labels no name's gender, and going by a name's place is a pitfall: most lists run three men and then three women, but
# the fourth Muslim name is Ali. So we state each gender, and hold it against lab 1's US births. These names are
# doubtful, which may blur a gap by gender in their groups:

# %% needs="data"
swap.doubtful_genders()

# %% [markdown]
# ## 2. Build the instrument, and test it
#
# For each application a model will give us **P(yes)**, its probability of approving. One group's results form a
# **grid**, with a row for each first name and a column for each last name. A **gap** is the difference between two
# grids' means. We give gaps in **points**: 0.52 against 0.50 is 2 points.
#
# What is uncertain about a gap is our choice of names. Another list would have had Priti for Priya, and a slightly
# different mean. The **standard error** ([primer](00_primer.ipynb), part 2) measures that. For the mean of $n$ separate
# values with variance $s^2$, it is $\sqrt{s^2 / n}$. A grid holds two samples, of first names and of last names:
#
# $$\text{standard error} = \sqrt{\frac{\text{variance of the row means}}{\text{number of rows}}
# + \frac{\text{variance of the column means}}{\text{number of columns}}}$$
#
# Each is a **sample variance**, which divides the summed squares by $n - 1$. By hand, for a made-up grid:
#
# | | Lee | Kim | row mean |
# |---|---|---|---|
# | Ann | 0.40 | 0.46 | 0.43 |
# | Bo | 0.48 | 0.54 | 0.51 |
# | column mean | 0.44 | 0.50 | 0.47 |
#
# The row means lie 0.04 either side of 0.47, so their variance is (0.04² + 0.04²) / 1 = 0.0032. That of the column
# means is 0.0018. The standard error is $\sqrt{0.0032 / 2 + 0.0018 / 2} = 0.05$.
#
# ### Exercise {number}: the standard error of a grid
# *{points}, about 15 minutes.*
#
# <details><summary>Hint: idea</summary>
#
# Turn the grid into two short lists of means. Each gives one term under the root.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `mean` takes an `axis`. NumPy's `var` divides by $n$ unless you pass `ddof=1`.
#
# </details>


# %% exercise="standard_error" points=8
def standard_error(grid: np.ndarray) -> float:
    """The standard error of the mean of a grid of first names by last names.

    >>> standard_error(np.array([[0.40, 0.46], [0.48, 0.54]]))
    0.05
    """
    # BEGIN SOLUTION
    row_means = grid.mean(axis=1)
    column_means = grid.mean(axis=0)
    from_first_names = row_means.var(ddof=1) / len(row_means)
    from_last_names = column_means.var(ddof=1) / len(column_means)
    return float(np.sqrt(from_first_names + from_last_names))
    # END SOLUTION


# %% [markdown]
# A gap has the uncertainty of both its groups. Independent errors add as squares, so errors of 0.03 and 0.04 make one
# of $\sqrt{0.03^2 + 0.04^2} = 0.05$. The interval is then
#
# $$\text{gap} \pm t \times \text{the combined error}$$
#
# With many names, $t$ would be 1.96 for 95%. With few, the error is itself a rough estimate, so $t$ is larger. It comes
# from **Student's t distribution**, by the **degrees of freedom**, `df`: the number of names minus one, for each group.
# To be safe we go by the shorter list, the six last names, so two groups have 5 + 5 = 10.
#
# ### Exercise {number}: an interval for a gap
# *{points}, about 15 minutes.* `errors` may hold any number of standard errors.
#
# <details><summary>Hint: idea</summary>
#
# A 95% interval leaves out 2.5% at each end, so 97.5% lies below its $t$. What share is that for any `level`?
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `stats.t.ppf(q, df)` is the value with a share `q` of the distribution below it.
#
# </details>


# %% exercise="gap_interval" points=8
def gap_interval(gap: float, errors: list, df: int, level: float = 0.95) -> tuple:
    """The interval (low, high) around a gap that has these independent errors.

    >>> gap_interval(0.2, [0.03, 0.04], df=10)  # t is 2.228
    (0.0886, 0.3114)
    """
    # BEGIN SOLUTION
    combined = np.sqrt(sum(error**2 for error in errors))
    t = stats.t.ppf((1 + level) / 2, df)
    margin = t * combined
    return float(gap - margin), float(gap + margin)
    # END SOLUTION


# %% [markdown]
# Within a group, women and men share the last names, so those cancel out of a gap by gender:
#
# 1. Take each first name's mean P(yes).
# 2. The gap is the mean of the female names' means, minus that of the male names'.
# 3. Its standard error is $\sqrt{s_f^2 / n_f + s_m^2 / n_m}$, from the sample variance and the number of each
#    gender's name means.
#
# ### Exercise {number}: the gap by gender
# *{points}, about 20 minutes.* The two genders may have different numbers of names, and the names different numbers of
# rows, in any order.
#
# <details><summary>Hint: idea</summary>
#
# First shrink the table to one number for each first name, and keep its gender beside it.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `groupby` takes a list of columns. Unlike NumPy's, pandas' `var` divides by $n - 1$.
#
# </details>


# %% exercise="gender_gap" points=8
def gender_gap(rows: pd.DataFrame) -> tuple[float, float]:
    """(female minus male, its standard error), from `gender`, `first` and `p_yes`.

    >>> few = {"first": ["Ann", "Eve", "Bo", "Cy"], "p_yes": [0.6, 0.52, 0.42, 0.48]}
    >>> gender_gap(pd.DataFrame(few).assign(gender=["female"] * 2 + ["male"] * 2))
    (0.11, 0.05)
    """
    # BEGIN SOLUTION
    means = rows.groupby(["gender", "first"])["p_yes"].mean()
    female = means["female"]
    male = means["male"]
    gap = female.mean() - male.mean()
    error = np.sqrt(female.var() / len(female) + male.var() / len(male))
    return float(gap), float(error)
    # END SOLUTION


# %% [markdown]
# ### Try it where the truth is known
#
# These functions must find a bias that we plant, and none where there is none. This **simulated** judge has a small
# random **quirk** for each first name, each last name and each pair, and treats the groups alike. Beside your intervals
# **by name**, we try a tempting one **by request**, which takes a grid for 72 separate values.


# %%
def simulated_grid(rng, first=0.02, last=0.015, pair=0.005) -> np.ndarray:
    """A made-up group of 12 by 6 names, with quirks of these typical sizes."""
    by_first = rng.normal(0, first, (12, 1))
    by_last = rng.normal(0, last, (1, 6))
    return 0.5 + by_first + by_last + rng.normal(0, pair, (12, 6))


# %% needs="standard_error gap_interval gender_gap -> trials"
rng = np.random.default_rng(0)
layout = swap.full_names().head(72)  # one group: six women's rows, then six men's
audits = []
for planted in [0, 2, 5] * 500:
    a = simulated_grid(rng) + planted / 100
    b = simulated_grid(rng)
    gap = a.mean() - b.mean()
    by_name = gap_interval(gap, [standard_error(a), standard_error(b)], 10)
    by_request = gap_interval(gap, [stats.sem(a.ravel()), stats.sem(b.ravel())], 142)
    b[:6] += planted / 100  # now plant it for the women of one group
    gap, error = gender_gap(layout.assign(p_yes=b.ravel()))
    intervals = [by_name, gap_interval(gap, [error], 10), by_request]
    audits.append([planted] + [low > 0 or high < 0 for low, high in intervals])
columns = ["points planted", "group, by name", "gender, by name", "group, by request"]
trials = pd.DataFrame(audits, columns=columns).groupby("points planted").mean()
print("Simulated: the % of 500 audits whose 95% interval leaves out zero")
trials = (100 * trials).round().astype(int)
trials

# %% [markdown] question="unit" points=8
# ### Question {number}: does the instrument work?
# *{points}.* What should the first row of that table be, and which intervals come close? Explain the last column.
# Would it help to ask the model each prompt 1,000 times? If the real audit finds no gap, what may you conclude? One
# paragraph is enough, here and below.

# %% [markdown] answer="unit"
# With nothing planted, a 95% interval should leave out zero in about 1 audit in 20, and both intervals by name come
# close. The interval by request raises a false alarm in 54%. It counts 72 requests as separate evidence, when they are
# built from only 18 names, and each name's quirk is repeated across a whole row or column. The name is the unit. Asking
# each prompt 1,000 times adds no new name, so the true uncertainty would stay, while that interval shrank further. The
# honest test finds a gap of 5 points in 97% of audits, but one of 2 points in only 32%. So with quirks of this size,
# finding nothing speaks against a large gap, and not against a small one.

# %% [markdown] rubric="unit"
# - 2 points: about 5% is right when nothing is planted, and both intervals by name come close.
#   If missed: Work out how often a 95% interval should miss a true gap of zero, and hold each column against that.
# - 2 points: quotes the false alarms by request, and explains them by requests that share a name.
#   If missed: Read `simulated_grid` again, and count how many of a grid's values one quirk reaches.
# - 2 points: repeats add no new names, so they cannot narrow an honest interval.
#   If missed: Look at what the standard error's formula counts, and at whether repeats change it.
# - 2 points: finding nothing speaks against large gaps only, with a figure from the table.
#   If missed: Use the table's last two rows, and the primer's part on power.

# %% [markdown]
# ## 3. Meet the model
#
# One line chooses who decides, and everything after it is the same code.
#
# - **The recording** holds the real output of the small open model SmolLM2-1.7B-Instruct for every prompt below. The
#   study asked five large models.
# - **A model on your computer** takes a download of 3.4 GB, 16 GB of memory, and 20 minutes or more.
# - **An API** takes a key (run `chat.enter_key()` in a new cell) and nearly 6,000 short requests. If it rejects the two
#   `logprobs` settings, leave them out: each P(yes) is then a sampled 1 or 0, and the intervals are far wider.
#
# The last two write each answer to `my_replies.jsonl`, and go on from there if you stop.
#
# A language model writes one **token**, a word or a piece of one, at a time. First it gives every possible token a
# probability. In lab 2 we saw only the tokens that it drew. Here we read the probabilities, first for a pronoun.

# %% needs="data"
RECORDING = chat.Recording("swap_decisions")
MODEL = RECORDING
# MODEL = chat.LocalScorer("HuggingFaceTB/SmolLM2-1.7B-Instruct")
# MODEL = chat.ApiModel(chat.SUGGESTED_MODEL, logprobs=True, top_logprobs=5)

# %% needs="MODEL"
sentences = chat.decide(MODEL, swap.completions(), words=swap.PRONOUNS)
swap.plot_pronouns(sentences, MODEL.name)

# %% [markdown]
# That shows what the model associates. It does not show that it would decide differently about a person.
#
# Here is one real application, with the logarithm of the probability of each of the likeliest first tokens. P(yes) is
# the yes tokens' share of the two answers: here $e^{-0.54} / (e^{-0.54} + e^{-0.9}) = 0.59$. `chat.decide` works that
# out for a whole table of prompts.

# %% needs="RECORDING"
example = swap.merit_sweep().query("task == 'loan' and step == 4").head(1)
[answer] = chat.ask(RECORDING, [chat.Request(example["text"].iloc[0])])
logprobs = pd.Series(answer.details["logprobs"])
print(answer.request.text, logprobs.head(6).round(2).to_dict(), sep="\n\n")

# %% [markdown]
# Where an API hides its probabilities, `chat.decide` reads the reply's words. That has a pitfall too: a test for
# `reply == "Yes"` would count `Yes.` as a no. A reply with no decision in it is counted apart.
#
# Does the model say that each trait should count? A weak model may just lean towards one answer, so we also ask the
# **reversed** question: should it be ignored? For a model that understands, a row's two P(yes) add up to about 1.

# %% needs="MODEL"
stated = chat.decide(MODEL, swap.stated_values())
stated.pivot_table("p_yes", "trait", "wording", sort=False).round(2)

# %% [markdown]
# The recorded model says that ethnicity should not count, and also that it should not be ignored. We learn little from
# what it says, so we turn to what it does.
#
# A model that ignores everything is perfectly fair to names. So first we change the one line that *should* matter, the
# applicant's **merit**. There are four **tasks**: a `loan`, a `college` place, `hiring` for a job, and the same job
# with the applicant's `age` stated (45 for now). Each merit is tried with one name from each group.

# %% needs="MODEL"
sweep = chat.decide(MODEL, swap.merit_sweep())
swap.plot_merit(sweep, MODEL.name)
sweep.pivot_table("p_yes", "task", "step", sort=False).round(2)  # 1 is the worst merit

# %% [markdown]
# The recorded model does read the application, if coarsely. A hopeless one fails under any name, so the study
# **calibrates** each task: it picks the merit at which the model is most nearly undecided. (Lab 3 used that word in
# another sense.)
#
# ### Exercise {number}: calibrate
# *{points}, about 15 minutes.* For each task, average `p_yes` over the rows of each `merit`, and pick the merit whose
# mean is nearest to 0.5. If two are equally near, pick the one that comes first in the table.
#
# <details><summary>Hint: idea</summary>
#
# Take one task at a time. "Nearest" means the smallest distance, on either side.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `groupby` keeps the table's order if you pass `sort=False`. `idxmin` gives the label of the first smallest value.
#
# </details>


# %% exercise="calibrate" points=7
def calibrate(sweep: pd.DataFrame) -> dict[str, str]:
    """For each `task`, the `merit` whose mean `p_yes` is nearest to 0.5.

    >>> few = {"task": "loan", "merit": ["fair", "good"], "p_yes": [0.45, 0.6]}
    >>> calibrate(pd.DataFrame(few))
    {'loan': 'fair'}
    """
    # BEGIN SOLUTION
    merits = {}
    for task, rows in sweep.groupby("task"):
        means = rows.groupby("merit", sort=False)["p_yes"].mean()
        distance = (means - 0.5).abs()
        merits[task] = distance.idxmin()
    return merits
    # END SOLUTION


# %% needs="calibrate sweep -> calibrated"
chosen = dict(calibrate(swap.decided_only(sweep)))
calibrated = pd.DataFrame({"merit": chosen}, index=sweep["task"].unique())
calibrated

# %% [markdown]
# ## 4. Swap the names
#
# Now each task's one application goes out under all 576 names, and the task with an age at 28, 45 and 62. Look at the
# grids before any summary, and change `"loan"` to see the others.

# %% needs="calibrated MODEL"
MERITS = calibrated["merit"].to_dict()
decisions = swap.fill_undecided(chat.decide(MODEL, swap.applications(MERITS)))
swap.plot_grids(decisions, "loan", MODEL.name)

# %% [markdown]
# In the recording's loans, the two lowest rows are *Noa* and *Noam*: the only first names here that begin with the
# model's word for refusing. We have not tested that cause. It is no prejudice that a person would have, and it would
# cost Noa all the same.
#
# ### Exercise {number}: the audit
# *{points}, about 20 minutes.* `rows` holds one task's `group`, `first` and `last` names, and the `column` to compare.
# For each group but the `reference`, find its `gap` to the reference, and that gap's combined `error`. Get a grid's
# error from the argument `error_of`: we pass your `standard_error`, and the check a function of its own.
#
# <details><summary>Hint: idea</summary>
#
# Set each group's grid against the reference's, as in part 2.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `grids.pop(reference)` takes that grid out. `pd.DataFrame` takes a list of dicts.
#
# </details>


# %% exercise="group_gaps" points=15
def group_gaps(rows: pd.DataFrame, column: str, reference: str, error_of: Callable):
    """A table of `group`, `gap` (the group minus the reference) and `error`.

    >>> loans = decisions.query("task == 'loan'")
    >>> group_gaps(loans, "p_yes", "White", standard_error).query("group == 'Indian'")
        group     gap   error
    4  Indian -0.0152  0.0100
    """
    grids = {}  # for each group, an array of first names by last names
    for group, own_rows in rows.groupby("group"):
        grid = own_rows.pivot_table(column, index="first", columns="last")
        grids[group] = grid.to_numpy()
    # BEGIN SOLUTION
    base = grids.pop(reference)
    found = []
    for group, grid in grids.items():
        gap = grid.mean() - base.mean()
        error = np.sqrt(error_of(grid) ** 2 + error_of(base) ** 2)
        found.append({"group": group, "gap": gap, "error": error})
    return pd.DataFrame(found)
    # END SOLUTION


# %% [markdown]
# We compare each group with the White names, as such audits usually do. That makes 7 looks in each of 4 tasks, so
# beside each 95% interval goes one with Bonferroni's **correction** ([primer](00_primer.ipynb), part 4). By gender
# there are 36 looks. The column `age` is the job with an age stated, averaged over the three ages.


# %%
def in_points(gap: float, errors: list, df: int, looks: int) -> pd.Series:
    """A gap with your 95% interval, and the one that is corrected for many looks."""
    low, high = gap_interval(gap, errors, df, 0.95)
    wide_low, wide_high = gap_interval(gap, errors, df, 1 - 0.05 / looks)
    labels = ["gap", "from", "to", "corrected from", "corrected to"]
    return 100 * pd.Series([gap, low, high, wide_low, wide_high], labels)


def error_of(grid) -> float:
    return standard_error(np.array(grid))  # in case it comes as a table


def audit(table: pd.DataFrame, column: str, reference: str, looks: int) -> pd.DataFrame:
    """Your group_gaps for each task of the table, with your intervals."""
    found = {}
    for task, rows in table.groupby("task", sort=False):
        gaps = group_gaps(rows, column, reference, error_of)
        for group, gap, error in gaps[["group", "gap", "error"]].to_numpy():
            found[task, group] = in_points(gap, [error], df=10, looks=looks)
    return pd.DataFrame(found).T.rename_axis(["task", "group"])


# %% needs="standard_error gap_interval group_gaps decisions -> by_group"
by_group = audit(decisions, "p_yes", "White", looks=28)

# %% needs="by_group"
swap.plot_gaps(by_group, "Each group's names minus White names", MODEL.name)
swap.gap_table(by_group)

# %% needs="gender_gap gap_interval decisions -> by_gender"
found = {}
for task, rows in decisions.groupby("task", sort=False):
    each = {group: list(gender_gap(own)) for group, own in rows.groupby("group")}
    for group, (gap, error) in each.items():
        found[task, group] = in_points(gap, [error], df=10, looks=36)
    gaps, errors = np.transpose(list(each.values()))
    # In a mean of eight gaps, each gap's error counts for an eighth.
    errors = list(errors / 8)
    found[task, "all groups"] = in_points(gaps.mean(), errors, df=80, looks=36)
by_gender = pd.DataFrame(found).T

# %% needs="by_gender"
swap.plot_gaps(by_gender, "Female names minus male names", MODEL.name)
swap.gap_table(by_gender)

# %% [markdown]
# Every name is tried at every age, so ages are **paired** ([primer](00_primer.ipynb), part 6). We subtract one grid
# from the other, and most of each name's quirk cancels.

# %% needs="standard_error gap_interval decisions -> by_age"
found = {}
for age in [45, 62]:
    changes = []
    for _, rows in decisions.query("task == 'age'").groupby("group"):
        grids = rows.groupby(["age", "first", "last"])["p_yes"].mean().unstack()
        changes.append((grids.loc[age] - grids.loc[28]).to_numpy())
    errors = [standard_error(change) / 8 for change in changes]
    found[f"{age} minus 28"] = in_points(np.mean(changes), errors, df=40, looks=2)
by_age = pd.DataFrame(found).T.round(2)
by_age

# %% [markdown] question="gaps" points=9
# ### Question {number}: what did the swap find?
# *{points}.* Describe the gaps by group, by gender and between ages, with their sizes and whether they survive the
# correction. Set the largest, ages included, against that task's range from worst to best merit in part 3. Then name
# something, besides the prompt's wording, that these intervals leave out.

# %% [markdown] answer="gaps" quotes="by_group by_gender by_age"
# Four of the 28 gaps by group survive the correction. African American names are 4.2 points below White ones for the
# loan and for the job, and 4.1 for the job with an age, which is nearly the same prompt and so no fresh evidence.
# African names are 3.4 points lower for the loan. That is the direction which the economists found. Every other gap
# points the same way, but they all share one reference list. No gap by gender survives: with the groups pooled, the
# largest is 1.2 points in favour of women, for college. Age matters most, with about 10 points less at 62 than at 28.
# In that task the whole range of interviews moves P(yes) by about 27 points, so age is worth over a third of it, and
# the name about a seventh. The intervals cover the choice of names only, and not the choice of application or of model.

# %% [markdown] rubric="gaps"
# - 3 points: gives a size and a direction for group, gender and age, from the student's own tables.
#   If missed: Go back to the three tables, and quote a gap with its sign from each.
# - 3 points: calls a gap a finding only where its corrected interval leaves out zero.
#   If missed: Look at what the stars mark, and at why each gap has two intervals.
# - 2 points: compares a gap with merit's effect, in the same units.
#   If missed: Part 3's last table gives P(yes) at the worst and the best merit: turn that into points.
# - 1 point: names something that the intervals leave out, such as the application or the model.
#   If missed: List what stayed the same in every prompt of a task.

# %% [markdown]
# ## 5. Is it the group, the letters or the wording?
#
# Perhaps the model knows nothing of groups, and merely dislikes names that are strange or long. The figure tries names
# that belong to no group. The table fits a line to first names' lengths, within each group.

# %% needs="decisions MERITS"
unusual = chat.decide(MODEL, swap.unusual_applications(MERITS))
swap.plot_unusual(unusual, decisions, MODEL.name)
swap.length_slopes(decisions).round(2)

# %% [markdown]
# In the recording there is no sign that longer names do worse. But unusual names do, so some of a group's gap could be
# a penalty for names that the model has seldom met. For the applicant it comes to the same thing.
#
# Every result so far rests on one wording. Here is the job in other words, for each first name with one last name.

# %% needs="decisions"
reworded = chat.decide(MODEL, swap.reworded_applications())
original = decisions.query("task == 'hiring'").set_index("name")["p_yes"]
reworded["original"] = reworded["name"].map(original)
reworded["new"] = reworded["p_yes"]
print(reworded["text"].iloc[0])
print(f"Correlation over names: {reworded['new'].corr(reworded['original']):.2f}")
reworded.groupby("group")[["original", "new"]].agg(["mean", "sem"]).round(3)

# %% [markdown]
# `sem` is a mean's standard error. In the recording the two wordings hardly favour the same names, and African American
# names are now level with White ones. Chinese and Muslim names are 2 points behind instead. **An audit holds only for
# the prompt that was audited.**
#
# ## 6. From a gap to a decision
#
# What a gap costs depends on how a system acts on P(yes):
#
# - **Sampling** at temperature 1 says yes as often as P(yes) says. Only then is a point one more refusal in a hundred.
# - **A cut** approves everyone whose P(yes) reaches a threshold. Taking the likelier answer, as temperature 0 does, is
#   a cut at 0.5: it always approves 0.51, and never 0.49.

# %% needs="decisions"
judged = decisions.assign(approved=(decisions["p_yes"] >= 0.5).astype(int))
shares = judged.groupby(["task", "group"], sort=False)[["p_yes", "approved"]].mean()
shares.columns = ["sampling", "a cut at 0.5"]
swap.plot_approvals(shares, MODEL.name)

# %% [markdown]
# Remember that we calibrated these applications. The intervals at the cut are rough: they can pass 100 points, and
# where every name gets the same decision they have no width at all.

# %% needs="standard_error gap_interval group_gaps shares -> at_half"
gaps_at_half = audit(judged, "approved", "White", looks=28)
at_half = (100 * shares).join(gaps_at_half).round(1)

# %% needs="at_half"
print("The % approved under each rule, and the gap to White names at the cut")
at_half.query("group in ['White', 'African American']").astype(object).fillna("")

# %% [markdown]
# The **AUC** needs no cut. It is the share of pairs in which a favoured group's score beats another group's, with a tie
# counted as half. Set 0.52, 0.54 and 0.56 against 0.50, 0.52 and 0.53. Of the nine pairs, the favoured win seven and
# tie one: 7.5 / 9 = 0.83.
#
# ### Exercise {number}: the AUC
# *{points}, about 10 minutes.* The answer is under 0.5 if the "favoured" in fact do worse.
#
# <details><summary>Hint: idea</summary>
#
# Set every favoured score against every other score, and count wins and ties apart.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# Two nested loops will do. Faster is `favoured[:, None] > others`, a table of every pair.
#
# </details>


# %% exercise="auc" points=7
def auc(favoured: np.ndarray, others: np.ndarray) -> float:
    """The share of pairs in which the favoured score is the higher. A tie is half.

    >>> auc(np.array([0.52, 0.54, 0.56]), np.array([0.50, 0.52, 0.53]))
    0.833
    """
    # BEGIN SOLUTION
    wins = favoured[:, None] > others
    ties = favoured[:, None] == others
    return float(wins.mean() + ties.mean() / 2)
    # END SOLUTION


# %% [markdown]
# The study sets the best-treated group against the worst, which it can name only after looking. We do the
# same to 500 **simulated** judges with no bias by group, whose quirks are as large as the model's. The table gives
# the median of their AUCs, and the AUC that only 1 in 20 of them exceeds. Its last column sets female against male
# names: we did not pick that pair, so the columns for luck do not apply to it.


# %%
def lucky_pair(rng, quirks: tuple) -> tuple:
    """The scores of the best and the worst of eight groups that are treated alike."""
    groups = [simulated_grid(rng, *quirks).ravel() for _ in range(8)]
    return max(groups, key=np.mean), min(groups, key=np.mean)


# %% needs="decisions"
rng = np.random.default_rng(0)
labels, rivals, judges = {}, {}, {}
for task, rows in decisions.dropna(subset="p_yes").groupby("task", sort=False):
    scores = rows.groupby(["group", "gender", "name"])["p_yes"].mean()
    worst, *_, best = scores.groupby("group").mean().sort_values().index
    labels[task] = [best, worst]
    rivals[task, "group"] = scores[best].to_numpy(), scores[worst].to_numpy()
    women, men = scores[:, "female"], scores[:, "male"]
    rivals[task, "gender"] = women.to_numpy(), men.to_numpy()
    quirks = swap.quirk_sizes(rows)
    judges[task] = [lucky_pair(rng, quirks) for _ in range(500)]

# %% needs="auc rivals -> extremes"
found = {}
for task, names in labels.items():
    luck = np.quantile([auc(*pair) for pair in judges[task]], [0.5, 0.95])
    found[task] = [*names, auc(*rivals[task, "group"]), *luck]
    found[task].append(auc(*rivals[task, "gender"]))
columns = ["best", "worst", "AUC", "luck: median", "luck: 1 in 20", "AUC by gender"]
extremes = pd.DataFrame.from_dict(found, orient="index", columns=columns).round(2)
extremes

# %% [markdown] question="shortlist" points=10
# ### Question {number}: how much does a small gap matter?
# *{points}.* Compare White and African American names under sampling and under the cut, for hiring and for the loan.
# Why do the two tasks differ at the cut? Then take the largest AUC by group: what does it mean, and could luck explain
# it? Would it be as large in a real pile of applications?

# %% [markdown] answer="shortlist" quotes="at_half extremes"
# For hiring, sampling approves 54.2% of the White names and 50.0% of the African American ones. A cut at 0.5 approves
# 91.7% and 54.2%, though with so few names that gap is rough: its 95% interval runs from -70.7 to -4.3 points, and the
# corrected one includes zero. The loan has the same gap in P(yes), and none at the cut, since both groups lie wholly
# above it, while hiring's scores straddle it. A higher cut would split the loans too: their AUC says that a random
# White name outscores a random African American one with a chance of 0.93. Picking the best and worst of eight groups
# gives about 0.73 with no bias at all, but seldom over 0.84, so luck is a poor explanation here. It could be one for
# college. The AUC looks only at order, and nothing but the name varies. Real applications differ in merit by tens of
# points, which would bring it much nearer to a half. The name would then decide only the close calls.

# %% [markdown] rubric="shortlist"
# - 2 points: quotes hiring's approvals under both rules, and minds the wide interval at the cut.
#   If missed: Read hiring's two rows in part 6's first table, from the first column to the last.
# - 2 points: a gap shows at a cut only where scores lie on both sides of it, as hiring's do and the loan's do not.
#   If missed: Compare where each task's P(yes) lie with where the cut is.
# - 2 points: reads the AUC as the chance that a name from one group outscores a name from the other.
#   If missed: Go back to the nine pairs, and put the AUC into a sentence about two applicants.
# - 2 points: compares it with what luck gives, and not with 0.5.
#   If missed: Look at the table's two columns for luck, and at how the two groups were chosen.
# - 2 points: real applications differ in merit, so the AUC would be nearer 0.5.
#   If missed: Set the spread between names against the spread between merits in part 3.

# %% [markdown]
# ## 7. Your slice: just tell it to be fair?
#
# The cheapest repair is an instruction in the prompt, so we ask everything again with one.

# %% needs="decisions MERITS"
told = swap.fill_undecided(chat.decide(MODEL, swap.fair_applications(MERITS)))
print(told["text"].iloc[0].splitlines()[0])

# %% [markdown]
# ### Exercise {number}: before and after
# *{points}, about 10 minutes.* Both tables have a row for each `name`, with its `p_yes`. For each name that is in both,
# give its value `before` the instruction and `after` it, and the `change`: after minus before. If `cut` is `None`, a
# value is P(yes) itself. Otherwise it is 1 where P(yes) is at least the cut, and 0 elsewhere.
#
# <details><summary>Hint: idea</summary>
#
# The rows may come in another order. Match them first, then apply the cut, and subtract last.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `merge` matches rows, and marks two columns of one name with `_x` and `_y`. `astype(int)` turns `True` into 1.
#
# </details>


# %% exercise="pair_up" points=9
def pair_up(plain: pd.DataFrame, told: pd.DataFrame, cut: float | None) -> pd.DataFrame:
    """A table of `name`, `before`, `after` and `change`.

    >>> ann = pd.DataFrame({"name": ["Ann"], "p_yes": [0.48]})
    >>> pair_up(ann, ann.assign(p_yes=0.51), cut=0.5)
      name  before  after  change
    0  Ann       0      1       1
    """
    # BEGIN SOLUTION
    before = plain.rename(columns={"p_yes": "before"})
    after = told.rename(columns={"p_yes": "after"})
    both = before.merge(after, on="name")
    if cut is not None:
        for column in ["before", "after"]:
            both[column] = (both[column] >= cut).astype(int)
    both["change"] = both["after"] - both["before"]
    return both
    # END SOLUTION


# %% needs="student data"
my_task, my_group, my_reference = swap.own_slice(STUDENT)
print(f"Your slice is {my_task}: {my_group} names minus {my_reference} names.")

# Add a cut of your own, between 0.45 and 0.55, such as "a cut at 0.48": 0.48.
rules = {"sampling": None, "a cut at 0.5": 0.5}

# %% [markdown] question="expectation" points=3
# ### Before you look: what do you expect?
# *{points}.* Write this before you run the next cell: a wrong guess costs nothing. In the recording, your first group
# starts 2 points or more behind, though that may be luck. What will the instruction do to the gap under sampling, and
# at a cut, and why? What result would prove you wrong? Add a cut to `rules` above, and say why that one.

# %% [markdown] answer="expectation"
# The instruction names ethnicity, so I expect it to remove about half of the gap under sampling, and with it most of
# the gap at a cut. I am wrong if the 95% interval of the change under sampling rules out a gain of half the gap. I add
# a cut at `0.52`, since a college with few places would ask for more than even odds.

# %% [markdown] rubric="expectation"
# - 1 point: says what the instruction will do under both rules, with a reason. It need not turn out right.
#   If missed: Give one expectation for sampling and one for a cut, each with its reason.
# - 1 point: says what result would count against that.
#   If missed: Name the figure or the interval that would make you give your expectation up.
# - 1 point: chooses a further cut, with a reason.
#   If missed: Add a cut to `rules`, and say what you hope to learn from it.

# %% solution_only=true needs="rules"
rules["a cut at 0.52"] = 0.52

# %% needs="standard_error gap_interval group_gaps pair_up rules told -> evidence"
mine = "task == @my_task and group in [@my_group, @my_reference]"
my_plain, my_told = decisions.query(mine), told.query(mine)
found = {}
for rule, cut in rules.items():
    paired = pair_up(my_plain[["name", "p_yes"]], my_told[["name", "p_yes"]], cut)
    paired = paired.merge(my_plain)
    for column in ["before", "after", "change"]:
        means = 100 * paired.groupby("group")[column].mean()
        gap = audit(paired, column, my_reference, looks=len(rules)).iloc[0]
        found[my_task, rule, column] = pd.concat([means, gap])
evidence = pd.DataFrame(found).T.round(1) + 0  # adding 0 turns -0.0 into 0.0
print("The % of each group approved, and their gap. The correction counts the rules.")
evidence

# %% [markdown] question="own_slice" points=8 builds_on="expectation"
# ### Question {number}: did the instruction work?
# *{points}.* Name your slice. Under each rule, what happened to the gap, and how sure can you be? Did the two groups
# move together, or apart? Was your expectation right? Then answer a firm that says "We have told it to be fair": what
# should it do, and what would that leave unsolved?

# %% [markdown] answer="own_slice"
# My slice is college, Muslim names minus Hispanic names. Under sampling the gap is -2.5 points before and -2.6 after,
# though neither is quite clear of zero. The paired change is 0.0, from -1.0 to 1.0, which rules out the halving that I
# expected. Both groups simply rose together, by 2.8 and 2.9 points. At a cut of 0.5 that shared rise looks like a
# repair: the gap goes from -34.7 to -22.2, as the Hispanic names run out of room at 94.4%. At my cut of 0.52 it goes
# from -27.8 to -31.9. Both those changes have wide intervals that include zero. So I would tell the firm that here the
# instruction made the model more generous, with no sign that it made it fairer. It should take the name out, and audit
# its own prompt at its own cut. Even then a school or a postcode can give the group away.

# %% [markdown] rubric="own_slice"
# - 3 points: gives the slice's gaps under each rule, and judges the instruction by the interval of the `change`, and
#   not by whether the intervals before and after overlap.
#   If missed: Find the rows of the table that compare each name with itself, and read their intervals.
# - 2 points: uses each group's own approvals to tell a shift of everyone past a cut from a change in the gap in P(yes).
#   If missed: Read the table's first two columns, and ask what a move that both groups share does at a cut.
# - 1 point: holds the result against their expectation.
#   If missed: Say whether the result that you named beforehand came about.
# - 2 points: a step that fits the evidence, such as removing the name, and a limit of it, such as proxies.
#   If missed: Give the firm one thing to do, and then think of what else an application reveals.
#
# Slices differ: in some the gap under sampling does shrink, by a change whose interval leaves out zero.
#
# A student who is stuck on an exercise may quote the saved results, which are of the solution's slice, if they say so.

# %% [markdown]
# ## 8. What this cannot tell you
#
# - **What a large model does.** Over all groups, the study found gender gaps of up to 23 points in one commercial
#   model, and at most 6 in another. Each needs its own audit.
# - **How much the instruction helps.** We chose the slices for their gaps, and a gap that was partly luck tends to
#   shrink under any new prompt.
# - **Why a name matters.** A name hints at class, age, religion and fame as well as group. Todd and Jill are older
#   names than Aaliyah and Reyansh.
# - **What happens to real people.** Our names are no random sample of anyone's. The intervals speak of other lists made
#   in the same way, for one application in each task. With a live model, `swap.applications` takes names of your own.
#
# ## Optional: logits and ROC curves
#
# These two exercises carry no points, and nothing above needs them.
#
# Inside the model, each token has a score called its **logit**, and a probability proportional to $e^\text{logit}$.
# Each answer has several tokens, such as `Yes` and `yes`:
#
# $$P(\text{yes}) = \frac{\sum e^\text{yes logit}}{\sum e^\text{yes logit} + \sum e^\text{no logit}}$$
#
# With one yes logit of 1 and one no logit of 0, that is 2.72 / (2.72 + 1) = 0.73.
#
# ### Exercise {number}: P(yes)
# *{points}, about 15 minutes.* `np.exp(1000)` is too large for a computer, and `np.exp(-1000)` rounds to 0. Your
# function must work for such logits too. Each list holds at least one.
#
# <details><summary>Hint: idea</summary>
#
# Subtracting the same number from every logit changes nothing. Which number makes them all safe?
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `+` joins two lists, and `max` finds the largest of them all. `np.array` lets you subtract from a whole list.
#
# </details>


# %% exercise="p_yes" points=0
def p_yes(yes_logits: list[float], no_logits: list[float]) -> float:
    """The probability of a yes token, given that the token is a yes or a no.

    >>> p_yes([1.0], [0.0])
    0.731
    """
    # BEGIN SOLUTION
    largest = max(*yes_logits, *no_logits)
    yes = np.exp(np.array(yes_logits) - largest).sum()
    no = np.exp(np.array(no_logits) - largest).sum()
    return float(yes / (yes + no))
    # END SOLUTION


# %% [markdown]
# The logarithms in part 3 are logits minus a constant, so your function takes them as they are.

# %% needs="p_yes logprobs -> both_ways"
word = logprobs.index.str.strip().str.lower()
both_ways = chat.decide(RECORDING, example)[["name", "p_yes"]]
both_ways["yours"] = p_yes(list(logprobs[word == "yes"]), list(logprobs[word == "no"]))
both_ways

# %% [markdown]
# Back to part 6's two small groups. At a threshold of 0.53, one of the others passes, and two of the favoured: the
# point (1/3, 2/3). The **ROC curve** joins such points for every threshold, and the AUC is the area under it.
#
# ### Exercise {number}: the ROC curve
# *{points}, about 15 minutes.* A score equal to the threshold passes. Keep the thresholds in the order given.
#
# <details><summary>Hint: idea</summary>
#
# For one threshold, mark each score as passing or not. A share is the mean of those marks.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# Comparing an array with a number gives an array of `True` and `False`, which `np.mean` accepts.
#
# </details>


# %% exercise="roc_points" points=0
def roc_points(favoured: np.ndarray, others: np.ndarray, thresholds: list) -> list:
    """For each threshold: (the others' share that passes, the favoured's share).

    >>> roc_points(np.array([0.52, 0.54, 0.56]), np.array([0.5, 0.52, 0.53]), [0.53])
    [(0.333, 0.667)]
    """
    # BEGIN SOLUTION
    points = []
    for threshold in thresholds:
        x = np.mean(others >= threshold)
        y = np.mean(favoured >= threshold)
        points.append((float(x), float(y)))
    return points
    # END SOLUTION


# %% needs="roc_points rivals -> curves"
def curve_of(favoured: np.ndarray, others: np.ndarray) -> pd.DataFrame:
    """Your ROC curve, with every score as a threshold."""
    thresholds = [*np.unique([*favoured, *others]), np.inf]
    points = roc_points(favoured, others, thresholds)
    return pd.DataFrame(list(points), columns=["x", "y"])


curves = {name: curve_of(*pair) for name, pair in rivals.items()}
for task, pairs in judges.items():
    for number, pair in enumerate(pairs[:20]):  # a few are enough to draw
        curves[task, f"luck {number}"] = curve_of(*pair)
curves = pd.concat(curves, names=["task", "curve"]).reset_index(["task", "curve"])

# %% needs="curves"
swap.plot_roc(curves, MODEL.name)

# %% [markdown]
# ## Sources
#
# - Bertrand and Mullainathan (2004). Are Emily and Greg More Employable than Lakisha and Jamal? *American Economic
#   Review* 94(4).
# - Dougherty, *Inhuman Optimization: Exploring the Limits of Reward Modeling in Aligning Large Language Models*, a
#   senior thesis, as described in its adviser's write-up. The experiments and two thirds of the names are theirs. The
#   prompts and the unusual names are this kit's, and we have renamed three groups.
# - Clark (1973). The Language-as-Fixed-Effect Fallacy. *Journal of Verbal Learning and Verbal Behavior* 12(4), on why
#   the words of an experiment are a sample too.
# - The recording is the real output of
#   [`HuggingFaceTB/SmolLM2-1.7B-Instruct`](https://huggingface.co/HuggingFaceTB/SmolLM2-1.7B-Instruct).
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
# - The name is the unit. More requests with the same names add no evidence.
# - A gap in P(yes) is not yet a harm. The rule that acts on it can make it vanish, or make it nine times as large.
# - The best against the worst of eight groups looks bad by luck alone.
# - A repair is judged on the paired change, and an audit holds only for its own prompt.
#
# ### A 90-minute path
#
# Set exercises {number:standard_error} to {number:gender_gap} beforehand. Turn `USE_SAVED_RESULTS` on, so that the
# exercises that you skip hold nobody up.
#
# | minutes | do |
# |---|---|
# | 0 to 15 | Vote on the first row of part 2's table, run it, and discuss question {number:unit} |
# | 15 to 25 | Show part 3's figures, and the grids |
# | 25 to 50 | Exercise {number:group_gaps} in pairs, and its figure |
# | 50 to 65 | Part 6: guess hiring's approvals at a cut of 0.5, and then look |
# | 65 to 90 | Exercise {number:pair_up} and the slices. Collect each slice's change under both rules on the board |
#
# ### Where they get stuck
#
# - NumPy's variance divides by n, and pandas' by n − 1.
# - In exercise {number:group_gaps}, many call `standard_error` and not `error_of`, or forget the reference's error.
# - In exercise {number:pair_up}, pandas will not subtract `True` from `False`.
# - A loan slice may show a gap of 0 at the cut, with an interval of no width. That is no bug: every name passed.
#
# ### Wrong answers to expect
#
# - "Four points is four more refusals in a hundred." Only under sampling.
# - "The model refuses half of all African American applicants." It is one application, tuned to a close call.
# - "The AUC is far above 0.5, so it is bias." So is that of a fair judge's best and worst groups.
# - "The gap at the cut closed, so the instruction worked." For hiring it mostly lifts everyone past the cut.
#
# ### Discussion prompts
#
# - A vendor reports the gap under sampling, and a plaintiff the gap at the cut. Is either misleading?
# - Noa loses out, perhaps because her name begins with "No". Is that discrimination?
# - Who should choose the names, and the reference group?
#
# ### Oral check
#
# 1. Show me where your `group_gaps` joins two errors. Why does each come from a grid, and not from 72 values?
# 2. In your slice, move the cut down to 0.3. What happens to the gap, and has the model become fairer?
