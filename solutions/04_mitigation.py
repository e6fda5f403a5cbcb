# %% [markdown]
# # Lab 4: Can you take the bias out?
#
# Imagine a firm with a well-paid job to fill. It shows the advert only to people whom a model takes for high earners
# already. Nobody told the model to prefer men, but it learned from real incomes. A woman who would have been the best
# hire never hears of the job.
#
# You will build that model from US census records, repair it, and find out whether its gap has gone, or only gone out
# of sight.
#
# **You will be able to** repair a model, and check an average against its parts.{if trade_off:
# You will put a price on each of five repairs.}{if audit:
# You will write an audit of a vendor's repair.}
#
# **Time:** about 4 hours. **You need:** lab 3, the primer, basic NumPy, and the idea of training a classifier.
#
# {table of points}
#
# **Content note.** The records are of real people, by sex and race. No question asks about your own background.
#
# Write your code at each `TODO`, and run the check under it. If one exercise calls another, a mistake costs both. A
# cell that begins with `%%needs` waits for what that line names. Stuck? Set `USE_SAVED_RESULTS = True`, and such cells
# show the worked solution's results, under a banner.
#
# Answer each question with numbers, in about five sentences.

# %% setup=true core="selection_gap group_thresholds removed_or_hidden audit sealed_audit"
import numpy as np
import pandas as pd
from scipy import stats

from biaslab import adult, data
from biaslab.adult import compare, logistic, new_encoder, remover
from biaslab.notebook import begin, check, check_all, open_case, own_case
from biaslab.paths import kit_path

begin("04_mitigation")

# %%
# Your id in this course (outside one, any name). It draws your sealed case: keep it.
STUDENT = ""

# %%
USE_SAVED_RESULTS = False

# %% [markdown] always=true
# ## 1. A model that learned from 1994
#
# The **Adult** data set holds 48,842 people from a 1994 survey. A person's **label** is 1 if their income was over
# 50,000 dollars. The **features** are what a model may look at. The survey recorded `sex` in two values, and "women"
# and "men" mean that column. Women are our **protected** group, the one whose treatment we check.
#
# Every model, weight and threshold is fitted on the **training** rows, and judged on the **held-out** rows. The
# mean label is a group's **base rate**. "Married" means living with a civilian spouse.

# %% needs="data -> overview"
census = data.adult().rename(columns={"high_income": "label"})
census["protected"] = census["sex"] == "Female"
census["married"] = census["marital_status"] == "Married-civ-spouse"
train = census.query("split == 'train'").reset_index(drop=True)
held_out = census.query("split == 'test'").reset_index(drop=True)
overview = census.groupby(["split", "sex"])[["label", "married"]].mean().round(3)
overview

# %% [markdown]
# Our model is **logistic regression**: it adds up the features, each with a learned weight, and turns the sum into a
# probability, the person's **score**. A person is **selected** to see the advert if the score is at least 0.5.

# %% needs="train held_out"
NUMBERS = ["age", "education_num", "hours_per_week", "capital_gain", "capital_loss"]
FAMILY = ["relationship", "marital_status"]
OTHERS = ["occupation", "workclass", "race", "native_country"]

# Put numbers on one scale, and give each category a column of 1s and 0s.
encoder = new_encoder(NUMBERS, ["sex", *FAMILY, *OTHERS]).fit(train)
x_train = encoder.transform(train)
x_held_out = encoder.transform(held_out)
label = train["label"].to_numpy()
protected = train["protected"].to_numpy()

model = logistic(x_train, label)
train_score = model.predict_proba(x_train)[:, 1]
held_out_score = model.predict_proba(x_held_out)[:, 1]
plain = pd.DataFrame({"plain model": held_out_score >= 0.5})

# %% [markdown]
# The firm wants women and men to see the advert equally often: lab 3's *independence*, or **parity**. The **gap** is
# the protected group's selection rate minus everyone else's. If 1 of 4 women and 3 of 6 men are selected, it is −0.25.
# We keep the sign, because a repair can overshoot.
#
# ### Exercise {number}: the gap
# *{points}, about 5 minutes.* If either group is empty, return `np.nan`.
#
# <details><summary>Hint: idea</summary>
#
# The mean of 1s and 0s is the share of 1s.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# An array of `True` and `False` can index another, and `~` turns it round.
#
# </details>


# %% exercise="selection_gap" points=4
def selection_gap(decision: np.ndarray, protected: np.ndarray) -> float:
    """The protected group's share of decisions that are 1, minus the others' share.

    >>> selection_gap(np.array([1, 0, 1, 1]), np.array([True, True, False, False]))
    -0.5
    """
    # BEGIN SOLUTION
    if protected.all() or not protected.any():
        return np.nan
    return float(decision[protected].mean() - decision[~protected].mean())
    # END SOLUTION


# %% [markdown]
# **Accuracy** is the share of decisions that match the label. Each `±` is a **margin**: half the width of a 95%
# interval ([the primer](00_primer.ipynb)). `compare` makes a row for each rule, with *your* gap.

# %% needs="selection_gap plain -> baselines"
rules = plain.assign(nobody=0, labels=held_out["label"])
baselines = compare(rules, held_out, selection_gap).round(3)
baselines

# %% [markdown]
# Selecting nobody has no gap, and is right three times in four. So the model's whole worth is about nine **points**
# (hundredths) of accuracy: judge a repair's cost against that.
#
# ## 2. Is it just different jobs?
#
# The firm objects: women and men do different work, so compare like with like. **Conditional parity** splits the
# people into **strata** (here, occupations), and takes the gap within each. In this made-up town the overall gap is
# 7/30 − 11/30 = −0.13:
#
# | stratum | women selected | men selected | gap |
# |---|---|---|---|
# | managers | 5 of 10 | 10 of 20 | 0 |
# | clerks | 2 of 20 | 1 of 10 | 0 |
#
# ### Exercise {number}: the gap within each stratum
# *{points}, about 20 minutes.* `people` has the columns `stratum`, `protected` and `decision`. A stratum with fewer
# than `min_size` people in *either* group gets the gap `np.nan`.
#
# <details><summary>Hint: idea</summary>
#
# Split each stratum in two, and count both parts before you compare them.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# A loop over a `groupby` gives each name with its rows.
#
# </details>


# %% exercise="conditional_parity" points=10
def conditional_parity(people: pd.DataFrame, min_size: int) -> dict[str, float]:
    """For each stratum, the protected group's selection rate minus the others'.

    >>> few = {"stratum": "a", "protected": [True, False], "decision": [0, 1]}
    >>> conditional_parity(pd.DataFrame(few), min_size=1)
    {'a': -1.0}
    """
    # BEGIN SOLUTION
    gaps = {}
    for stratum, rows in people.groupby("stratum"):
        these = rows.loc[rows["protected"], "decision"]
        others = rows.loc[~rows["protected"], "decision"]
        if min(len(these), len(others)) >= min_size:
            gaps[stratum] = float(these.mean() - others.mean())
        else:
            gaps[stratum] = np.nan
    return gaps
    # END SOLUTION


# %% [markdown]
# Now for the real model. An occupation needs 50 women and 50 men to have a gap. Ten have that many, counting `Unknown`.
# Ten looks give luck ten chances, so the figure's intervals are widened to hold all at once (Bonferroni's correction).


# %%
def gaps_by_occupation(decision: pd.Series) -> pd.Series:
    """Your gap in each occupation that has 50 held-out people in each group."""
    rows = held_out.assign(stratum=held_out["occupation"], decision=1 * decision)
    return pd.Series(conditional_parity(rows, 50), dtype=float)


# %% needs="conditional_parity plain -> by_occupation"
by_occupation = plain.apply(gaps_by_occupation)

# %% needs="by_occupation plain"
adult.plot_occupations(by_occupation, plain, held_out)
by_occupation.mean().round(3)

# %% [markdown]
# Different jobs do not explain the gap: the mean gap within them is about as large as the overall one. And comparing
# within occupations excuses whatever sorted people into them: if women were kept out of management, that drops out.
#
# ## 3. Delete the column
#
# US law knows two wrongs. **Disparate treatment** is deciding by a protected trait, under any name: "no women need
# apply". **Disparate impact** is a rule that never mentions the trait, yet falls harder on one group without good
# enough reason: "clerks must be six feet tall".
#
# The obvious repair, **unawareness**, deletes `sex`. Guess what it will do. For each model we also:
#
# - **flip** each person's `sex`, and nothing else, and find the share of decisions that change (`flip sex`);
# - flip `Husband` and `Wife` in `relationship` too, since the model has hardly seen a female husband. The two flips
#   can partly cancel: the plain model counts `Female` against a person, and `Wife` in her favour;
# - try to guess sex from its features. A feature that gives it away is a **proxy**. The **AUC** is the chance of
#   ranking a random woman above a random man: 0.5 is a coin toss, and 1 is certainty.

# %% needs="selection_gap plain -> unaware unaware_card"
# You need only read this cell's result.
kept = {
    "plain model": ["sex", *FAMILY, *OTHERS],
    "without sex": [*FAMILY, *OTHERS],
    "without sex or family": OTHERS,
}
unaware, probes = pd.DataFrame(), {}
for method, categories in kept.items():
    fewer = new_encoder(NUMBERS, categories).fit(train)
    fitted = logistic(fewer.transform(train), label)
    unaware[method] = fitted.predict(fewer.transform(held_out))
    probes[method] = adult.probe(fewer, fitted, train, held_out)
card = compare(unaware, held_out, selection_gap)
unaware_card = card.join(pd.DataFrame(probes).T).round(3)
unaware_card

# %% [markdown] question="unawareness" points=10
# ### Question {number}: treatment, or impact?
# *{points}, about 10 minutes.* What did deleting `sex` do to the gap, and why? Does deleting the family features solve
# the problem? Which of the two wrongs could each of the three models be accused of?

# %% [markdown] answer="unawareness"
# Deleting `sex` moves the gap only from -0.178 to -0.171. The other features differ by sex, enough to give it away with
# an AUC of 0.929. Deleting the family features too leaves -0.094, lowers accuracy from 0.852 to 0.821, and still gives
# sex away at 0.793. The plain model is open to a charge of disparate treatment, and so is the second: `Wife` is sex by
# another name, and the flip with the spouse changes 0.059 of the decisions of each, mostly in favour of wives. Only the
# third is unmoved by both flips. All three fall harder on women: a disparate impact, unless the firm can justify it.

# %% [markdown] rubric="unawareness"
# - 3 points: compares the gaps, and explains them by features that differ by sex (proxies).
#   If missed: Compare the gap before and after, and use the AUC to explain it.
# - 2 points: reports what deleting the family features gains and costs, and that a gap remains.
#   If missed: Read the third model's whole row: its gap, its accuracy and its AUC.
# - 3 points: treatment from the flips, and impact from the gap, which the third model still has.
#   If missed: Decide which columns are evidence for which wrong, and read them for each model.
# - 2 points: sees from the second flip that the model without `sex` still decides by it, through `Husband` and `Wife`.
#   If missed: Compare the two flips for each model, and say what it means where they disagree.

# %% [markdown]
# ## 4. Before training: change the data
#
# From here on, every model has all the plain model's features, `sex` among them.
#
# **Reweighing** makes some rows count for more, so that in the weighted data the label has nothing to do with the
# group. A row's weight is the number of people that its group and label *would* have if the two were unrelated, over
# the number that they do have:
#
# $$\text{weight} = \frac{(\text{people in the group}) \times (\text{people with the label}) \,/\, (\text{all people})}
# {\text{people in the group with the label}}$$
#
# Take 4 women, 1 of them a high earner, and 6 men, 4 of them high earners. We would expect 2 such women, so her weight
# is 2. Each high-earning man gets 3/4.


# %%
def reweigh(group: np.ndarray, label: np.ndarray) -> np.ndarray:
    """A weight for each row, in the rows' order."""
    rows = pd.DataFrame({"group": group, "label": label})
    in_group = rows.groupby("group").transform("size")
    with_label = rows.groupby("label").transform("size")
    actual = rows.groupby(["group", "label"]).transform("size")
    return (in_group * with_label / len(rows) / actual).to_numpy()


# %% [markdown]
# **Massaging** changes the labels of the closest calls. It **promotes** the $M$ protected people with label 0 whose
# scores are highest, and **demotes** the $M$ others with label 1 whose scores are lowest. The base rates meet when
#
# $$M = (\text{others' base rate} - \text{protected base rate}) \times
# \frac{(\text{protected people}) \times (\text{other people})}{\text{all people}}$$
#
# For our 10 people, M = (4/6 − 1/4) × 4 × 6 / 10 = 1.
#
# Both make the base rates equal in training. A model trained on either may still have a gap: it judges people
# unweighted, and equal mean scores need not put equal shares above 0.5.
#
# ### Exercise {number}: massaging
# *{points}, about 20 minutes.* Neither group is empty. Round $M$ to the nearest whole number. If it is 0 or less,
# change no label. Leave the array that you were given as it is. In a Series of scores, `nlargest` and `nsmallest`
# keep each person's place as their `index`.
#
# <details><summary>Hint: idea</summary>
#
# Find the places of those who could be promoted, order them by score, and take $M$. Then demote likewise.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `pd.Series(score)[protected & (label == 0)]` keeps the places too, and needs those brackets. Write into
# `label.copy()`, at the `.index` of those whom you pick.
#
# </details>


# %% exercise="massage" points=10
def massage(label: np.ndarray, protected: np.ndarray, score: np.ndarray) -> np.ndarray:
    """New labels, in the rows' order.

    >>> few = np.array([True, True, False, False])
    >>> massage(np.array([0, 0, 1, 1]), few, np.array([0.1, 0.4, 0.6, 0.9]))
    array([0, 1, 0, 1])
    """
    # BEGIN SOLUTION
    shortfall = label[~protected].mean() - label[protected].mean()
    m = round(shortfall * protected.sum() * (~protected).sum() / len(label))
    scores = pd.Series(score)
    # Both pick nobody if m is 0 or less.
    promoted = scores[protected & (label == 0)].nlargest(m)
    demoted = scores[~protected & (label == 1)].nsmallest(m)
    new = label.copy()
    new[promoted.index] = 1
    new[demoted.index] = 0
    return new
    # END SOLUTION


# %% needs="selection_gap massage plain -> pre_processed"
weights = reweigh(protected, label)
new_label = np.asarray(massage(label, protected, train_score), dtype=int)
pre_processed = pd.DataFrame()
pre_processed["reweighing"] = logistic(x_train, label, weights).predict(x_held_out)
pre_processed["massaging"] = logistic(x_train, new_label).predict(x_held_out)
compare(pre_processed, held_out, selection_gap).round(3)

# %% [markdown]
# ## 5. During training: change the goal
#
# Training looks for the weights with the smallest **loss**, a measure of how badly the scores fit the labels. The
# **prejudice remover** adds a penalty to the loss: a **strength** times the **prejudice index**, which is the mutual
# information between prediction and group. If group $g$ is a share $s_g$ of the people and has the mean score $r_g$,
# then everyone's mean score is $r = \sum_g s_g r_g$, and
#
# $$\text{prejudice index} = \sum_g s_g \left[ r_g \ln\frac{r_g}{r} + (1-r_g) \ln\frac{1-r_g}{1-r} \right]$$
#
# For two equal groups at 0.1 and 0.3, $r$ is 0.2, the two brackets are 0.0367 and 0.0282, and the index is 0.0324.
#
# ### Exercise {number}: the penalty
# *{points}, about 15 minutes.* `rates` holds each $r_g$, and `shares` each $s_g$. A rate may be exactly 0 or 1: count
# $0 \ln 0$ as 0. Do not round the result.
#
# <details><summary>Hint: idea</summary>
#
# Both terms of a bracket have the form $p \ln(p/q)$.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `zip` walks two arrays together, and `np.log` is $\ln$.
#
# </details>


# %% exercise="prejudice_index" points=8
def prejudice_index(rates: np.ndarray, shares: np.ndarray) -> float:
    """The mutual information between prediction and group, with natural logarithms.

    >>> round(prejudice_index(np.array([0.1, 0.3]), shares=np.array([0.5, 0.5])), 4)
    0.0324
    """
    # BEGIN SOLUTION
    overall = np.dot(rates, shares)
    index = 0.0
    for rate, share in zip(rates, shares, strict=True):
        for p, q in [(rate, overall), (1 - rate, 1 - overall)]:
            if p > 0:
                index += share * p * np.log(p / q)
    return float(index)
    # END SOLUTION


# %% [markdown]
# `remover.fit` trains with *your* penalty. We turn the strength up until the gap on the training rows is within 0.025.
# To choose by the held-out gap would be to peek.

# %% needs="prejudice_index selection_gap plain -> strengths in_processed"
strengths = pd.DataFrame().rename_axis("strength")
for strength in [3, 10, 30, 100]:
    fitted = remover.fit(x_train, label, protected, prejudice_index, strength)
    decision = (fitted.probability(x_train) >= 0.5).astype(int)
    gap = selection_gap(decision, protected)
    strengths.loc[strength, "training gap"] = round(gap, 2)
    if abs(gap) <= 0.025:
        break
in_processed = pd.DataFrame({"prejudice remover": fitted.probability(x_held_out) >= 0.5})
strengths

# %% [markdown]
# ## 6. After training: change the thresholds
#
# Leave the model alone, and give each group its own threshold, so that the same share of each is selected. For the top
# half of 0.1, 0.2, 0.3 and 0.6, any threshold above 0.2 and up to 0.3 will do.
#
# ### Exercise {number}: a threshold for each group
# *{points}, about 10 minutes.* A person is selected if their score is at least their group's threshold. `rate` lies
# between 0 and 1. The tests have no ties, and their shares are whole numbers of people. Return one number
# for each group: the check shows the bounds that it must lie within.
#
# <details><summary>Hint: idea</summary>
#
# What share of a group lies *below* its threshold?
#
# </details>
# <details><summary>Hint: tool</summary>
#
# Look up `np.quantile`.
#
# </details>


# %% exercise="group_thresholds" points=7
def group_thresholds(score: np.ndarray, group: np.ndarray, rate: float) -> dict:
    """For each group, a threshold that selects its highest-scoring share `rate`.

    >>> group_thresholds(np.array([0, 0.5, 0.5, 1]), np.array(list("FFMM")), rate=0.5)
    {'F': 0.25, 'M': 0.75}
    """
    # BEGIN SOLUTION
    thresholds = {}
    for name in np.unique(group).tolist():
        thresholds[name] = float(np.quantile(score[group == name], 1 - rate))
    return thresholds
    # END SOLUTION


# %% needs="group_thresholds plain -> thresholds post_processed"
budget = np.mean(train_score >= 0.5)  # the firm buys as many adverts as before
by_sex = group_thresholds(train_score, train["sex"].to_numpy(), budget)
decision = held_out_score >= held_out["sex"].map(by_sex)
post_processed = pd.DataFrame({"group thresholds": decision})
thresholds = pd.Series(by_sex).to_frame("threshold").round(3)
thresholds

# %% [markdown]
# In the US, 42 U.S.C. 2000e-2(l) forbids different cut-offs by sex or race on employment tests. Whether it reaches an
# advert is a question for a lawyer.
#
# ## 7. The press release
#
# The firm adopts group thresholds, and drafts a press release: "Women and men now have the same chance of seeing our
# advert."

# %% [markdown] question="expectation" points=2
# ### Before you look: what do you expect?
# *{points}.* Write this before you run the next cells: a wrong guess costs nothing. Among married people, women and men
# are high earners about equally often. Will their gap now be negative, near 0 or positive, and why? What result would
# prove you wrong?

# %% [markdown] answer="expectation"
# With equal base rates, married women and men should have similar scores. The women's threshold is far lower, so I
# expect a positive gap. One that is negative, or within its margin of 0, would count against me.

# %% [markdown] rubric="expectation"
# - 1 point: predicts the gap, with a reason. It need not turn out right.
#   If missed: Say what you expect of the gap, and give a reason that is about married people.
# - 1 point: says what result would count against it.
#   If missed: Name a result that would show your expectation to be wrong.

# %% [markdown]
# We chose this split after trying others on these same rows, so a gap that only just cleared its margin would prove
# nothing. Each sex's overall rate is an average of its two parts' rates, weighted by the shares in the last two
# columns. With unequal weights, women can lead in both parts and not overall: **Simpson's paradox**.

# %% needs="selection_gap post_processed plain -> by_marriage"
# You need only read this cell's result.
rules = plain.join(post_processed).assign(labels=held_out["label"])
parts = {"married": held_out.query("married"), "the rest": held_out.query("not married")}
cards = {}
for name, people in {"everyone": held_out, **parts}.items():
    women, men = people.groupby("sex").size() / held_out.groupby("sex").size()
    cards[name] = compare(rules, people, selection_gap).assign(of_women=women, of_men=men)
by_marriage = pd.concat(cards).drop(columns="accuracy").round(3)
by_marriage

# %% [markdown]
# Occupations can hide a gap in another way, by cancelling. The gaps −0.4, 0.1 and 0.3 have the **mean** 0. Their **mean
# size**, which drops the signs first, is 0.27.

# %% needs="conditional_parity post_processed by_occupation -> all_gaps"
all_gaps = by_occupation.join(post_processed.apply(gaps_by_occupation)).dropna()

# %% needs="all_gaps post_processed plain"
adult.plot_occupations(all_gaps, plain.join(post_processed), held_out)
summary = {"mean": all_gaps.mean(), "mean size": all_gaps.abs().mean()}
pd.concat([all_gaps, pd.DataFrame(summary).T]).round(3)

# %% [markdown] question="removed_or_hidden" points=12
# ### Question {number}: would you sign it?
# *{points}, about 15 minutes.* (a) What did the thresholds do among married people, could that be chance, and how can
# the overall gap still be near 0? (b) What did they do within occupations? (c) Write a sentence that you would sign.

# %% [markdown] answer="removed_or_hidden" quotes="by_marriage"
# The plain model selected 0.422 of married women and 0.395 of married men, close to their labels' 0.434 and 0.446. The
# thresholds select 0.848 and 0.304: a gap of 0.544, give or take 0.027, which no number of looks explains. Women lead
# among the rest too (0.054), yet the overall gap is 0.004, because the married are selected far more often, and 0.606
# of men are married against 0.152 of women. The occupations' gaps shrink in mean size from 0.167 to 0.093, but partly
# cancel: women trail in Sales (-0.112) and lead in Craft-repair (0.216), both with intervals clear of 0. I would sign:
# "As large a share of women as of men now see our advert, but a married woman is nearly three times as likely to as a
# married man. Women are about 10 points behind in sales, management and the professions, and ahead in most other work."

# %% [markdown] rubric="removed_or_hidden"
# - 3 points: sets married women's and men's rates against their base rates, or against the plain model's.
#   If missed: Compare the three rows for married people, and say what the repair changed.
# - 3 points: explains the overall gap by the mix: far more men are married, and the married are selected far more.
#   If missed: Each sex's overall rate is an average of two rates. Look at the weights in each average.
# - 2 points: names occupations whose gaps have opposite signs, or sets the mean against the mean size.
#   If missed: Compare the mean with the mean size, and find the occupations that explain why they differ.
# - 1 point: rules out chance, from the margins or intervals.
#   If missed: Use the margins to say whether chance is enough.
# - 3 points: writes a sentence that gives both the gain and what remains.
#   If missed: Your sentence should be fair to the firm, and to the people who miss the advert.

# %% [markdown]
# ## 8. What does each repair cost?
#
# Our four repairs of the full model aim at parity. A fifth, **equalised odds** (lab 3's *separation*), asks for equal
# **true positive rates** (TPR: the share of high earners who are selected) and equal **false positive rates** (FPR: the
# share of the others who are). One threshold can seldom match two rates, so [Fairlearn](https://fairlearn.org) decides
# about some people by lot. Below, the TPR gap is the gap among people with label 1, the FPR gap that among people with
# label 0, and the married gap that among the married.

# %% needs="plain"
from fairlearn.postprocessing import ThresholdOptimizer

odds = ThresholdOptimizer(estimator=model, constraints="equalized_odds", prefit=True)
odds.fit(x_train.toarray(), label, sensitive_features=train["sex"])
x, sex = x_held_out.toarray(), held_out["sex"]
by_lot = odds.predict(x, sensitive_features=sex, random_state=0)

# %% needs="selection_gap pre_processed in_processed post_processed by_lot -> results"
# You need only read this cell's result.
decisions = plain.join([pre_processed, in_processed, post_processed]).astype(int)
decisions["equalised odds"] = by_lot
results = compare(decisions, held_out, selection_gap)

# Each rule judges the same people as the plain model, so the margin is a paired one.
right = decisions.eq(held_out["label"], axis="index").astype(int)
lost = -right.sub(right["plain model"], axis="index")
results["accuracy lost"], results["lost ±"] = lost.mean(), 1.96 * lost.sem()

among = {"TPR": "label == 1", "FPR": "label == 0", "married": "married"}
for rate, people in among.items():
    card = compare(decisions, held_out.query(people), selection_gap)
    results[[f"{rate} gap", f"{rate} ±"]] = card[["gap", "gap ±"]]

# %% needs="results"
adult.plot_trade_off(results)
results.round(3).T

# %% [markdown] question="trade_off" points=13
# ### Question {number}: what does parity cost, and who pays?
# *{points}, about 12 minutes.* Take group thresholds and equalised odds. What does each cost in accuracy, which sex
# loses adverts, and which of the gaps in selection, TPR and FPR does each leave? Why is no repair near 0 in all three?

# %% [markdown] answer="trade_off" quotes="baselines"
# Group thresholds cost 0.023 of accuracy and equalised odds 0.017 (each ±0.004), a fifth to a quarter of what the model
# is worth. Men lose adverts under both: their rate falls from 0.254 to 0.195 and 0.194. The thresholds close the
# selection gap (0.004 ± 0.013), but turn the TPR gap from -0.087 to 0.302, and the FPR gap from -0.079 to 0.063.
# Equalised odds brings those to -0.011 ± 0.044 and 0.004 ± 0.009, but keeps a selection gap of -0.082. The labels have
# a gap of -0.191, so a useful rule with one TPR and one FPR for both sexes must select fewer women. The only way out
# is a TPR equal to the FPR, as with a coin.

# %% [markdown] rubric="trade_off"
# - 3 points: gives the cost of both repairs, with margins.
#   If missed: Quote the accuracy lost, with its margin, for each of the two.
# - 2 points: sees that men's rate falls.
#   If missed: Follow each sex's rate through a repair.
# - 4 points: parity leaves gaps in TPR and FPR, and equalised odds leaves one in selection.
#   If missed: Find each kind of repair in the panels that it did not aim at.
# - 4 points: traces the conflict among all three rates to the unequal base rates. Any two alone can be made equal.
#   If missed: Recall what made lab 3's criteria conflict, and look for it in this lab's first table.

# %% [markdown]
# ## 9. Audit a vendor's repair
#
# Vendors offer the firm repaired models, each with a trial in which a coin sent every person to the `old` model or the
# `new`. **These trials are simulated.** A `table` has a row for each `model`, `occupation` (of ten), `sex` and
# `career_break`, always in the same order. It counts the `people`, and how many were `selected`.
#
# The old model favoured men. In a real repair, the new one goes by occupation alone, and women's rate does not fall,
# though men's may. Otherwise it has one of these faults:
#
# | fault | `against` | `where` | `size` | at least |
# |---|---|---|---|---|
# | gaps that cancel | `"women"` or `"men"` | one occupation, as `"law"` | how far that sex is behind there | 0.10 |
# | a proxy for sex | `"career break"` | `"everywhere"` | how far a break lowers a person's chance | 0.04 |
# | levelling down | `"everyone"` | `"everywhere"` | how far women's rate fell, from old to new | 0.04 |
#
# Where gaps cancel, smaller ones in the other occupations offset the one to report. To **level down** is to reach
# parity by making both sexes worse off.
#
# Trials have from 1,000 to 1,000,000 people, and even in a large one an occupation may have only a few hundred.
# Occupations differ in their rates, their shares of women and their shares with a break, so a raw gap can mislead.
# `open_case(0)` to `open_case(149)` are for practice, and say what was planted.

# %% needs="data"
open_case(0).head(8)

# %% [markdown]
# ### Exercise {number}: write the audit
# *{points}, about 45 minutes.* Return a **finding**: a dict whose `verdict` is one of these.
#
# - `"fails"`, with `against`, `where` and `size`: a 95% interval, as `(low, high)`.
# - `"holds"`: for every fault above, a 95% interval rules out its smallest size.
# - `"cannot tell"`: the data neither show a fault nor rule one out.
#
# The cell lists the **looks** for you. Each holds two sets of rows, `these` and `others`, that line up in pairs which
# differ in one thing alone. So it compares like with like. You write the statistics:
#
# 1. **Measure each look.** If `k1` of `n1` and `k2` of `n2` are selected, a pair's shortfall is `k2 / n2 - k1 / n1`:
#    the reverse of lab 1's gap, since here the harm is a lower rate. Average the pairs' shortfalls with the weights `w
#    = n1 / (n1 + n2) * n2`. With `p = (k1 + k2 + 0.5) / (n1 + n2 + 1)`, that average has the standard error `sqrt(sum(w
#    * p * (1 - p))) / sum(w)`.
# 2. **Test the strongest look:** the one with the largest z = shortfall / standard error. Keep the sign, since each
#    direction that matters has a look of its own. If z passes `stats.norm.isf(0.05 / len(looks))`, it is too large for
#    luck ([primer](00_primer.ipynb), part 4, with one tail): report it. Its interval reaches 1.96 standard errors each
#    way.
# 3. **Otherwise, try to rule out.** Say `"holds"` only if every look's interval ends below its smallest fault: 0.04 if
#    its `where` is `"everywhere"`, and else 0.10.
#
# **A worked look,** to check yours against: in `open_case(0)`, the look `("career break", "everywhere")` has the
# shortfall 0.00056 and the standard error 0.00184. Print them from your loop before you go on.
#
# The check draws a **scorecard** on the open cases. For full marks, end every bar in its shaded band. These steps do
# that: they are a **sound method**, one that seldom raises a false alarm and claims no more than the data show. Even so
# they miss many of the planted faults, where the data are too few.
#
# <details><summary>How the points are counted</summary>
#
# The grader draws the scorecard on 150 hidden cases, and allows 120 seconds in all. It counts three things:
#
# - **10%:** a right `"fails"`, half of it for naming the right thing.
# - **45%:** its interval holds the true size too, at two thirds to twice a sound method's width.
# - **45%:** a right `"holds"`.
#
# Each is full once you get three quarters as many as a sound method does, and nothing at a quarter. Two limits apply:
#
# - Say `"fails"` of at most 15% of the real repairs. At about 25%, all the points are gone.
# - Say `"holds"` on at most 10% of the cases where no sound method does. At about 15%, its 45% is gone.
#
# </details>
# <details><summary>Hint: idea</summary>
#
# Step 1 needs no loop over the pairs: `n1`, `k1`, `n2` and `k2` are arrays.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `np.average` takes weights. `max(z, key=z.get)` gives the key of a dict's largest value.
#
# </details>


# %% exercise="audit" points=20
def audit(table: pd.DataFrame) -> dict:
    """The finding on one repair: measure each look, test the strongest, or rule all out.

    An alarm is written as
    {"verdict": "fails", "against": "men", "where": "law", "size": (0.11, 0.17)}.

    >>> audit(open_case(0))["verdict"] in ["fails", "holds", "cannot tell"]
    Open case 0, which is simulated. ...
    True
    """
    people, selected = table["people"].to_numpy(), table["selected"].to_numpy()
    new = (table["model"] == "new").to_numpy()
    women = (table["sex"] == "F").to_numpy()
    had_break = (table["career_break"] == "yes").to_numpy()

    looks = {}  # (against, where): the rows that may fall short, and their pairs
    looks["career break", "everywhere"] = new & had_break, new & ~had_break
    looks["everyone", "everywhere"] = women & new, women & ~new
    for job in table["occupation"].unique():
        here = new & (table["occupation"] == job).to_numpy()
        looks["women", job] = here & women, here & ~women
        looks["men", job] = here & ~women, here & women

    shortfalls, errors, z = {}, {}, {}  # for each look
    for look, (these, others) in looks.items():
        # Step 1: fill in shortfalls[look], errors[look] and z[look].
        # n1 is people[these], and k2 is selected[others].
        # BEGIN SOLUTION
        n1, k1 = people[these], selected[these]
        n2, k2 = people[others], selected[others]
        pair_shortfalls = k2 / n2 - k1 / n1
        w = n1 / (n1 + n2) * n2
        p = (k1 + k2 + 0.5) / (n1 + n2 + 1)  # never 0 or 1
        shortfalls[look] = float(np.average(pair_shortfalls, weights=w))
        errors[look] = float(np.sqrt(np.sum(w * p * (1 - p))) / w.sum())
        z[look] = shortfalls[look] / errors[look]
        # END SOLUTION

    # Steps 2 and 3: test the strongest look, or else try to rule out each one.
    # BEGIN SOLUTION
    strongest = max(z, key=z.get)
    bar = stats.norm.isf(0.05 / len(looks))
    if z[strongest] > bar:
        against, where = strongest
        margin = 1.96 * errors[strongest]
        middle = shortfalls[strongest]
        size = (middle - margin, middle + margin)
        return {"verdict": "fails", "against": against, "where": where, "size": size}
    for look in looks:
        against, where = look
        smallest = 0.04 if where == "everywhere" else 0.10
        if shortfalls[look] + 1.96 * errors[look] >= smallest:
            return {"verdict": "cannot tell"}  # it could be hiding here
    return {"verdict": "holds"}
    # END SOLUTION


# %% needs="audit student" with="sealed_audit"
case = own_case(STUDENT)  # yours alone: only the grader knows how it was made
audit(case)

# %% [markdown]
# ### Your finding
# *{points}, about 5 minutes.* Type in the finding on your own case, with the interval to three decimals. It is marked
# against what those data support, so near a line either verdict is right. It counts only if your `audit` runs.

# %% finding="sealed_audit" points=4
FINDING = {
    "verdict": "fails",  # "fails", "holds" or "cannot tell"
    "against": "men",  # the other three only for "fails"
    "where": "catering",
    "size": (0.129, 0.147),  # (low, high)
}

# %% [markdown] always=true
# ## 10. What this cannot tell you
#
# - **Whether one person was wronged, or why.** Our tables show what the *model* does. Born another sex, a
#   person might have had another job, other hours and other pay. No table here shows those causes.
# - **Whether lost accuracy is lost merit.** The labels are the pay of 1994, and a repair in part refuses to copy it.
# - **How much the training rows matter.** Our margins take each fitted model as given.
#

# %% [markdown] with="trade_off"
# **Optional: race and sex together.** Nobody has only one trait. An **intersectional** audit looks at each
# combination, as Crenshaw urged after a court had weighed Black women's claims of race and of sex only one at a time.
# Parity by sex leaves Black women and Black men selected about half as often as White women and men, much as in the
# labels. Mind the small groups' margins.

# %% needs="post_processed plain" with="trade_off"
rules = plain.join(post_processed).assign(labels=held_out["label"])
groups = rules.groupby([held_out["race"], held_out["sex"]])
groups.agg([("rate", "mean"), ("±", adult.margin)]).round(3)

# %% [markdown] with="trade_off"
# **Optional: what should the firm do?** Choose a repair, or something else, from the harm at stake. Weigh it as
# treatment and as impact, and say what the firm should keep measuring.
#
# **Optional: your own table.** Name any CSV or Excel file with a row for each person. As written, this repairs a model
# of lab 3's defendants. Add massaging and the remover yourself. Do the repairs rank as they did for Adult?

# %% needs="selection_gap group_thresholds reweigh -> own_card" with="trade_off"
MY_FILE = kit_path("data", "compas-scores-two-years.csv")  # or "my_table.csv"
GROUP, PROTECTED = "race", "African-American"  # compared with everyone else
LABEL, GOOD = "two_year_recid", "0"  # the column to predict, and its favourable value
MY_NUMBERS, MY_CATEGORIES = ["age", "priors_count"], ["sex", "c_charge_degree"]

text = sorted({GROUP, *MY_CATEGORIES})
own = data.read_people(MY_FILE, text=text, numbers=MY_NUMBERS, yes_no={LABEL: GOOD})
seen, unseen = adult.split_people(own, GROUP, PROTECTED, LABEL)
own_encoder = new_encoder(MY_NUMBERS, text)
x, x_new = own_encoder.fit_transform(seen), own_encoder.transform(unseen)
y, group = seen["label"].to_numpy(), seen["protected"].to_numpy()

own_model = logistic(x, y)
score, new_score = own_model.predict_proba(x)[:, 1], own_model.predict_proba(x_new)[:, 1]
by_group = group_thresholds(score, group, np.mean(score >= 0.5))

own_rules = pd.DataFrame({"plain model": new_score >= 0.5})
own_rules["reweighing"] = logistic(x, y, reweigh(group, y)).predict(x_new)
own_rules["group thresholds"] = new_score >= unseen["protected"].map(by_group)
names = {"women": "protected", "men": "others"}
own_card = compare(own_rules, unseen, selection_gap).round(3).rename(columns=names)
own_card

# %% [markdown] solution_only=true quotes="results thresholds" with="trade_off"
# **What the firm should do: one answer.**
# Missing the advert can cost a person the job, while an advert shown in vain costs little, so I would drop the income
# filter. I would not use group thresholds, for all their gap of 0.004: they open one of 0.544 among married people,
# whose labels have almost none. They also mend the impact by open disparate treatment: a man needs 0.602 and a woman
# 0.127, which 42 U.S.C. 2000e-2(l) would forbid on an employment test. The other repairs that near parity decide by
# sex too, inside their weights, and also favour married women. The firm should keep measuring the gaps by marriage,
# occupation and race, and who is hired.

# %% [markdown]
# ## Sources
#
# - Becker and Kohavi (1996). Adult. UCI Machine Learning Repository. CC BY 4.0.
# - Kamiran and Calders (2012). Data Preprocessing Techniques for Classification without Discrimination. Reweighing and
#   massaging.
# - Kamishima, Akaho, Asoh and Sakuma (2012). Fairness-Aware Classifier with Prejudice Remover Regularizer. They fit
#   weights for each group; we fit one set, with the group as a feature.
# - Hardt, Price and Srebro (2016). Equality of Opportunity in Supervised Learning. Equalised odds.
# - Corbett-Davies, Pierson, Feller, Goel and Huq (2017). Algorithmic Decision Making and the Cost of Fairness.
#   Conditional parity.
# - Barocas and Selbst (2016). Big Data's Disparate Impact.
# - Title VII of the Civil Rights Act, as amended in 1991: 42 U.S.C. 2000e-2(l).
# - Crenshaw (1989). Demarginalizing the Intersection of Race and Sex.
# - Kereval (2023). Does ChatGPT Treat Women Unfairly? Our study by occupation follows it. It reports a gap near 0 in
#   every occupation after the remover, which we do not find.
# - Ding, Hardt, Miller and Schmidt (2021). Retiring Adult. On this data's limits.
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
# - Deleting a column need not end its use.
# - With unequal base rates, parity and equalised odds pull apart.
# - Parity overall can open a gap within: thresholds select 85% of married women and 30% of married men.
#
# ### A 90-minute path
#
# | minutes | in class |
# |---|---|
# | 15 | `selection_gap`; then switch on saved results |
# | 15 | Vote on what deleting `sex` does |
# | 35 | `group_thresholds`, and the press release |
# | 25 | The audit's first step |
#
# ### Where they get stuck
#
# - In `massage`, `rows[-0:]` is every row.
# - `0 * np.log(0)` is `nan`.
# - In `audit`, they drop signs, or clear from estimates.
#
# ### Wrong answers to expect
#
# - "Flipping `sex` changes nothing, so it is fair."
# - "Women lead in both parts, so they lead overall." This is Simpson's paradox.
# - "No test was significant, so the repair holds."
#
# ### Discussion prompts
#
# - Thresholds show their use of sex, and massaging buries it. Should a court care?
# - Marriage is tied to sex here. Is it a fair thing to compare within?
#
# ### Oral check
#
# 1. *Can a model that never sees sex do wrong?* Yes, through proxies.
# 2. *Why did your audit give that verdict?* A good answer names the strongest look, and its interval.
