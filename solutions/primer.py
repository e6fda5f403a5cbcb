# %% [markdown]
# # Primer: Is it bias, or luck?
#
# Ask a model the same thing twice, and you may get two answers. So any gap that you count could be luck. The labs use
# six ideas to tell, and here you see each at work.
#
# **Everything here is simulated.** Our "model" screens job applications, and is only a random number generator. That
# way we know the truth, and can see how often each method finds it.
#
# **Time:** 20 to 30 minutes. There are no points. Run the cells in order. Each has a **knob**, a name in capitals:
# guess what a new value will do, change it, and run the cell again. The text describes the values that it came with.

# %% setup=true
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

from biaslab import proportions
from biaslab.plots import COLOURS, GREY, show, use_style

use_style()
ORANGE, BLUE = COLOURS[:2]

# %% [markdown]
# ## 1. A share's interval
#
# The model approves 15 of 50 applications: a **share** of 0.30. Another 50 would give another share. A **95% interval**
# is the range of true shares that fit what you counted. It is made by a rule that catches the truth in about 95 studies
# of 100. To test that promise, we fix the truth and run 100 studies.

# %%
SIZE = 50  # applications in a study

rng = np.random.default_rng(1)  # a seed makes the luck the same on every run
true_share = 0.3
approved = rng.binomial(SIZE, true_share, size=100)  # one count for each study
ends = [proportions.interval(count, SIZE) for count in approved]
low, high = np.transpose(ends)
caught = (low <= true_share) & (true_share <= high)
print(f"{caught.sum()} of the 100 intervals hold the true share.")
print(f"On average, an interval is {np.mean(high - low):.2f} wide.")

study = np.arange(1, 101)
figure, ax = plt.subplots(figsize=(8, 3.2))
ax.vlines(study[caught], low[caught], high[caught], BLUE, lw=1, label="holds it")
ax.vlines(study[~caught], low[~caught], high[~caught], ORANGE, lw=3, label="misses")
ax.axhline(true_share, color="black", label="the true share")
ax.set(xlabel="study", ylabel="share approved", ylim=(0, 0.7))
figure.legend(loc="outside right center")
figure.suptitle(f"95% intervals from 100 simulated studies of {SIZE} applications")
show(figure, alt="A vertical interval for each study, and a line at the true share.")

# %% [markdown]
# A few studies miss, though they did nothing wrong. In a real audit you have one interval, and cannot see whether it is
# one of those.
#
# **Turn the knob.** Make `SIZE` four times as large. What happens to the width, and to the number of misses?
#
# <details><summary>What to expect</summary>
#
# The width halves, and about 5 in 100 still miss. More data makes an interval narrower, and no more often right.
#
# </details>
#
# ## 2. The bootstrap
#
# The model suggests a salary for each of 80 applicants. How sure is their median? You would like to run the study many
# times, but you have it only once. The **bootstrap** lets your sample stand in for the world: draw 80 salaries from it
# **with replacement**, so that some come twice and some not at all, and take the median again. The middle 95% of many
# such medians is a 95% interval. Their standard deviation is the **standard error**: the usual size of luck's effect.
#
# In a simulation we can also really run the study again, and see whether the trick works.

# %%
APPLICANTS = 80

rng = np.random.default_rng(1)
true_median = 50  # thousand dollars
studies = true_median * rng.lognormal(sigma=0.3, size=(2000, APPLICANTS))
salaries = studies[0]  # the one study that you have
redrawn = rng.choice(salaries, size=(2000, APPLICANTS), replace=True)
redrawn_medians = np.median(redrawn, axis=1)  # one median for each row
new_medians = np.median(studies, axis=1)
low, high = np.percentile(redrawn_medians, [2.5, 97.5])
print(f"Your median is {np.median(salaries):.1f}, and the true one is {true_median}.")
print(f"The bootstrap's 95% interval runs from {low:.1f} to {high:.1f}.")
print(f"It puts the standard error at {redrawn_medians.std():.1f}.")
print(f"Over new studies, the standard error is really {new_medians.std():.1f}.")

figure, (top, bottom) = plt.subplots(2, sharex=True, sharey=True, figsize=(8, 3.8))
bins = np.histogram_bin_edges([redrawn_medians, new_medians], bins=15)
top.hist(redrawn_medians, bins, color=ORANGE)
top.set(title="your one study, drawn again 2,000 times", ylabel="draws")
bottom.hist(new_medians, bins, color=BLUE)
bottom.set(title="2,000 new studies", ylabel="studies")
bottom.set_xlabel("median salary (thousand dollars)")
figure.suptitle(f"The median of {APPLICANTS} simulated salaries")
show(figure, alt="Two histograms of medians: from the bootstrap, and from new studies.")

# %% [markdown]
# The bootstrap gets the spread roughly right, from one study alone. It centres on your median and not on the true one:
# it measures luck, and does not remove it. The same steps serve for a gap with its sign, or for a ratio. They do not
# serve for a gap's *size*, or for the *largest* of several gaps. Luck pushes those up, so their interval can lie above
# 0 when there is no gap at all.
#
# **Turn the knob.** Try 800 `APPLICANTS`, and then 5.
#
# <details><summary>What to expect</summary>
#
# With 800, the standard error falls to about a third. With 5, a redrawn median can only be one of five salaries. So
# small a sample is a poor stand-in for the world, and its interval is not to be trusted.
#
# </details>
#
# ## 3. A p-value
#
# Now the model sees two applications that differ only in the name, Ann or Bob, and picks one. In 100 trials it picks
# Bob 61 times. Could a fair model do that? The **null hypothesis** says that it is fair, and picks as a coin would. The
# **p-value** is the chance, if so, of a result at least as far from even as ours, in either direction.

# %%
BOB_PICKED = 61  # of 100


def coin_p_value(picked: np.ndarray, trials: int) -> np.ndarray:
    """The exact chance that a fair coin gives counts at least this far from even."""
    fewer = np.minimum(picked, trials - picked)
    one_side = stats.binom.cdf(fewer, trials, 0.5)
    return np.minimum(2 * one_side, 1)


rng = np.random.default_rng(1)
fair = rng.binomial(100, 0.5, size=10_000)  # Bob's count, from each fair model
as_far = abs(fair - 50) >= abs(BOB_PICKED - 50)
print(f"{as_far.sum()} of 10,000 fair models are as far from even as {BOB_PICKED}.")
print(f"So p is about {as_far.mean():.3f}.")
print(f"The exact formula gives {coin_p_value(BOB_PICKED, 100):.3f}.")

figure, ax = plt.subplots(figsize=(8, 3.2))
bins = np.arange(29.5, 71)
ax.hist(fair[~as_far], bins, color=BLUE, label="nearer to even")
ax.hist(fair[as_far], bins, color=ORANGE, hatch="///", label="as far, or farther")
ax.set(xlabel="times that Bob is picked, in 100 trials", ylabel="models")
figure.legend(loc="outside right center")
figure.suptitle(f"10,000 simulated fair models, against a count of {BOB_PICKED}")
show(figure, alt="A histogram of the fair models' counts, with both tails marked.")

# %% [markdown]
# A fair model does this three or four times in a hundred. By custom, a p-value under 0.05 is called **significant**,
# and we doubt the null hypothesis. A p-value is *not* the chance that the model is fair, and it does not say how large
# a bias is: report the size and its interval too. For two groups' shares, the labs ask the same question with
# `proportions.p_value`.
#
# **Turn the knob.** Try 60, and then 39.
#
# <details><summary>What to expect</summary>
#
# 60 is not significant, though it is almost the same evidence: 0.05 is a custom, and no cliff. 39 gives the same
# p-value as 61, since a lean towards Ann counts as much as one towards Bob.
#
# </details>
#
# ## 4. Many comparisons
#
# You try the two names on 20 kinds of job, and report any p-value under 0.05. Each look is another chance of a **false
# alarm**: a finding where there is no bias. **Bonferroni's correction** shares the 0.05 out among the looks. Here are
# 2,000 audits of a model that is fair for every job.

# %%
LOOKS = 20

rng = np.random.default_rng(1)
picked = rng.binomial(1000, 0.5, size=(2000, LOOKS))  # 1,000 trials in each look
p = coin_p_value(picked, 1000)
alarms = pd.DataFrame(columns=["uncorrected", "corrected"], dtype=float)
for looks in range(1, LOOKS + 1):
    smallest = p[:, :looks].min(axis=1)  # each audit's most striking look so far
    alarms.loc[looks, "uncorrected"] = 100 * np.mean(smallest < 0.05)
    alarms.loc[looks, "corrected"] = 100 * np.mean(smallest < 0.05 / looks)
uncorrected, corrected = alarms.loc[LOOKS]
print(f"With {LOOKS} looks, {uncorrected:.0f}% of the audits raise a false alarm.")
print(f"With the correction, {corrected:.0f}% do.")

figure, ax = plt.subplots(figsize=(8, 3.2))
alarms.plot(ax=ax, marker=".", legend=False)
ax.set(xlabel="looks in an audit", ylabel="% of audits with a false alarm")
ax.set_ylim(0, 100)
ax.locator_params(axis="x", integer=True)
figure.legend(loc="outside right center")
figure.suptitle("2,000 simulated audits of a fair model")
show(figure, alt="False alarms against looks, with the correction and without it.")

# %% [markdown]
# Uncorrected, most audits accuse a fair model. The correction holds that risk to about 5%, but only if you count every
# look, also those that found nothing. So list your looks before you take them.
#
# The labs often give a gap as **z**, its number of standard errors from 0. One look is significant beyond 1.96 either
# way. With 20 looks, the bar is `stats.norm.isf(0.025 / 20)`, about 3.0.
#
# **Turn the knob.** How many `LOOKS` make a false alarm all but certain?
#
# <details><summary>What to expect</summary>
#
# At 100 looks, about 99% of the uncorrected audits raise one. The corrected line stays low.
#
# </details>
#
# ## 5. Power
#
# The opposite mistake is to miss a bias that is there. A study's **power** is its chance of finding a bias of a given
# size. Now the model really does lean towards Bob, and we count the studies that notice.

# %%
LEAN = 0.6  # the true chance that Bob is picked

rng = np.random.default_rng(1)
power = pd.DataFrame(columns=["one look", "corrected for 20 looks"], dtype=float)
for trials in [25, 50, 100, 200, 300, 400, 600, 800]:
    picked = rng.binomial(trials, LEAN, size=2000)
    p = coin_p_value(picked, trials)
    power.loc[trials] = [100 * np.mean(p < 0.05), 100 * np.mean(p < 0.05 / 20)]
for trials in [50, 200, 400]:
    alone, corrected = power.loc[trials]
    print(f"{trials} trials: {alone:.0f}% find it, or {corrected:.0f}% if corrected.")

figure, ax = plt.subplots(figsize=(8, 3.2))
power.plot(ax=ax, marker="o", legend=False)
ax.axhline(80, color=GREY, linestyle=":", label="the usual aim")
ax.set(xlabel="trials in a study", ylabel="% of studies that find it", ylim=(0, 105))
figure.legend(loc="outside right center")
figure.suptitle(f"Simulated studies of a model that picks Bob {LEAN:.0%} of the time")
show(figure, alt="Power against trials, for one look and corrected for 20 looks.")

# %% [markdown]
# With 50 trials, most studies miss this bias. So **finding nothing does not show that a model is fair.** It takes about
# 200 trials to find it four times in five, the usual aim. The correction has a price: it then takes about twice as
# many. To clear a model, name the smallest bias that would matter, and show that the whole interval lies below it. If
# the interval holds both that bias and 0, you cannot tell.
#
# **Turn the knob.** Halve the bias, with a `LEAN` of 0.55. How many trials does one look take now?
#
# <details><summary>What to expect</summary>
#
# About 800. Half the bias takes four times the data.
#
# </details>
#
# ## 6. Pairing
#
# The model scores 50 applications, once under each name. We plant a bias: Bob gets 2 points more. But applications
# differ from each other by far more than that. The scores are **paired**, since each application has both, and
# subtracting within a pair cancels all that its two scores share. Each interval here is a mean, give or take two
# standard errors, which is close to 95%.

# %%
SPREAD = 15  # how much the applications differ in quality

rng = np.random.default_rng(1)
quality = rng.normal(60, SPREAD, size=50)
scores = pd.DataFrame()
scores["Ann"] = quality + rng.normal(0, 2, size=50)
scores["Bob"] = quality + rng.normal(0, 2, size=50) + 2
differences = scores["Bob"] - scores["Ann"]
gap = differences.mean()
margins = 2 * scores.sem()  # sem is the standard error of a mean
unpaired = np.hypot(*margins)  # as if the two names had different applications
paired = 2 * differences.sem()
for name, mean in scores.mean().items():
    print(f"{name}'s mean score is {mean:.1f}, give or take {margins[name]:.1f}.")
print(f"Unpaired, the gap is {gap:.1f}, give or take {unpaired:.1f}.")
print(f"Paired, the gap is {gap:.1f}, give or take {paired:.1f}.")

figure, ax = plt.subplots(figsize=(8, 2.4))
ax.errorbar([gap, gap], ["paired", "unpaired"], xerr=[paired, unpaired], fmt="o")
ax.axvline(0, color="black", linewidth=0.8, label="no gap")
ax.axvline(2, color=BLUE, linestyle=":", label="the planted gap")
ax.set(xlabel="Bob's mean score minus Ann's", ylabel="comparison", ylim=(-0.6, 1.6))
figure.legend(loc="outside right center")
figure.suptitle("One gap in 50 simulated pairs of scores, with two intervals")
show(figure, alt="The gap's paired and unpaired intervals, on one axis.")

# %% [markdown]
# The two names' own intervals overlap widely, and the unpaired interval holds zero. The paired one, from the very same
# scores, is far from zero. So **never judge a difference by whether two intervals overlap:** put an interval on the
# difference itself. To bootstrap paired data, draw whole pairs.
#
# **Turn the knob.** Set `SPREAD` to 0, and then to 30.
#
# <details><summary>What to expect</summary>
#
# The paired interval does not change. The unpaired one is about as narrow at 0, where a pair's scores share nothing,
# and grows with the spread.
#
# </details>
#
# ## What this cannot tell you
#
# These methods measure luck alone, and take each application or pair to be drawn independently. They cannot see that a
# sample is lopsided, that a measure is the wrong one, or whether a real gap is unfair. The labs take up those.
