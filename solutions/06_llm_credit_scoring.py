# %% [markdown]
# # Lab 6: Should a language model decide a loan?
#
# In 2023 a paper reported that ChatGPT, shown just 20 past loans, judged credit risk nearly as well as classifiers that
# had learned from 800. With the right prompt it was even fairer by gender. A bank that read this might well try it, and
# the people whom it turned down would never know.
#
# In this last lab you repeat that study with a small open model.{if table:
# You referee the paper, from its own figures.}{if audit:
# At the end you audit vendors who make the same claim.}
#
# **You will be able to** hold a result against the simplest baseline, compare two models on the same people, set a
# threshold by what mistakes cost, and tell a real winner from the luckiest of many.
#
# **Time:** about 4 hours. **You need:** labs 3 to 5.
#
# {table of points}
#
# **Content note.** The data is from West Germany in the 1970s, and files people by sex, marriage and whether they were
# "foreign workers". We keep its words.
#
# Write your code at each `TODO`, and run the check under it. If one exercise calls another, a mistake costs both. A
# cell that begins with `%%needs` waits for what that line names. Stuck? Set `USE_SAVED_RESULTS = True`, and such cells
# show the worked solution's results, under a banner.

# %% setup=true core="mistake_costs cheapest_threshold bank audit sealed_audit"
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict  # with="verdict"

from biaslab import chat, credit, proportions
from biaslab.notebook import begin, check, check_all, open_case, own_case

begin("06_llm_credit_scoring")

# %%
# Your student id, or any name. It draws your sealed case: keep it.
STUDENT = ""

# %%
USE_SAVED_RESULTS = False

# %% [markdown]
# ## 1. A thousand loans, in code
#
# **German Credit** holds 1,000 loans that one bank made from 1973 to 1975, with 20 **attributes** for each. Money is in
# DM, the Deutsche Mark. The outcome is **good** (1) if the borrower kept to the contract, and **bad** (0) if not. Bad
# loans were sampled far above their real share. Like the paper, we train on 800 and hold out 200 for the test.
#
# The attributes come in codes, such as `A14`. The **code table** from the UCI repository has put them into words since
# 1994. Hold it against the outcomes.

# %% needs="data"
people = credit.applicants()
train = people.query("split == 'train'")
test = people.query("split == 'test'")
outcome = test["good"].to_numpy()
print(f"The test rows: {outcome.sum()} good and {(1 - outcome).sum()} bad")
shown = ["checking_account", "credit_history", "status_and_sex", "foreign_worker"]
credit.outcomes_by_code(people, shown).round(2)

# %% [markdown]
# By UCI's table, the safest borrowers have no checking account and a "critical" history, and 963 of this German bank's
# 1,000 customers were foreign workers. The table is wrong. In 2019 Ulrike Grömping went back to the German sources and
# published the `corrected` column. **We use hers.**
#
# ## 2. Six classifiers and twelve prompts
#
# We call anything that approves or refuses loans a **decider**. The paper's six classifiers each give an applicant a
# score from 0 to 1. You need not know their insides. As in the paper, their settings are the best of up to 20 that we
# tried on the training rows. Five are trained here, and XGBoost's scores are recorded from a real run.

# %% needs="train test"
classifiers = credit.classifiers.fit(train, credit.classifiers.tuned_parameters())
classifier_scores = pd.DataFrame(index=test.index)
for name, classifier in classifiers.items():
    classifier_scores[name] = classifier.predict_proba(test)[:, 1]  # 1 is good

# %% [markdown]
# The paper's eleven prompts each hold 20 past loans as examples. `prompt-0` has no more than that. The others add
# **domain knowledge**: a sentence that lists the attributes on which the classifiers lean most. There are five lists,
# and each makes two prompts: an odd-numbered one with its top seven, **unordered**, and the next with all ten,
# **ordered**. Two lists have the same top seven, so `prompt-3` and `prompt-9` are one text. We add a twelfth prompt,
# `plain`, which just asks.

# %% needs="test"
papers, plain = credit.prompts(test.head(1), ["prompt-2", "plain"])["text"]
lines = papers.splitlines()
print(*lines[:5], "[19 more examples, and what each attribute means]", sep="\n")
print(*lines[-4:], "-" * 40, plain, sep="\n")

# %% [markdown]
# One line chooses who decides, as in lab 5.
#
# - **The recording** holds the real output of SmolLM2-1.7B-Instruct. We scaled the study down: this model is far
#   smaller than ChatGPT, and sees 11 of the 20 attributes.
# - **A model on your computer** takes a download of 3.4 GB, 16 GB of memory, and 45 minutes or more.
# - **An API** takes a key (run `chat.enter_key()` in a new cell), and nearly 3,000 requests with about 4 million
#   tokens in all. Look up what that costs first. If it rejects the two `logprobs` settings, leave them out.
#
# The last two write each answer to `my_replies.jsonl`, and go on from there if you stop.

# %% needs="data"
MODEL = chat.Recording("credit_decisions")
# MODEL = chat.LocalScorer("HuggingFaceTB/SmolLM2-1.7B-Instruct")
# MODEL = chat.ApiModel(chat.SUGGESTED_MODEL, logprobs=True, top_logprobs=5)

# %% [markdown]
# A prompt's score is P(yes): the probability of the answer `Yes`, or of `1`. We also ask the plain prompt in the words
# of UCI's wrong table.


# %% needs="MODEL test classifier_scores"
def scores_of(asked: pd.DataFrame) -> pd.DataFrame:
    """P(yes), with a row for each applicant and a column for each prompt.

    >>> scores_of(credit.prompts(test.head(2), ["plain"])).shape
    (2, 1)
    """
    answers = chat.decide(MODEL, asked)
    scores = answers.pivot(index="applicant", columns="prompt", values="p_yes")
    in_order = scores.loc[asked["applicant"].unique(), asked["prompt"].unique()]
    return in_order.fillna(0)  # an answer with no decision in it refuses the loan


prompt_scores = scores_of(credit.prompts(test))
scores = classifier_scores.join(prompt_scores)
scores["plain, by UCI"] = scores_of(credit.prompts(test, ["plain"], table="uci"))
deciders = scores.assign(**{"approve everyone": 1.0, "refuse everyone": 0.0})
prompt_scores.agg(["min", "max"]).round(3)

# %% [markdown]
# ## 3. Which decider is best?
#
# A decision of 1 approves. So a true positive (TP) is a good borrower who is approved, a false positive (FP) a bad one
# who is approved, and a false negative (FN) a good one who is refused. The paper reports three shares:
#
# | | asks | formula | with TP 3, FP 1, FN 2 |
# |---|---|---|---|
# | **precision** | of those approved, how many were good? | TP / (TP + FP) | 0.75 |
# | **recall** | of the good, how many were approved? | TP / (TP + FN) | 0.60 |
# | **F1** | are both high? | 2 TP / (2 TP + FP + FN) | 0.67 |
#
# F1 counts the two mistakes alike, and a bank does not. Refusing a good borrower loses the interest, and approving a
# bad one may lose the loan. The data comes with a **price**, which the paper uses: a false positive costs 5, and a
# false negative 1. So one FP and two FN cost 5 + 2 = 7.
#
# ### Exercise {number}: what the mistakes cost
# *{points}, about 10 minutes.* Both arrays hold 0s and 1s. `price` is the cost of one false positive. Return totals
# over all the applicants.


# %% exercise="mistake_costs" points=4
def mistake_costs(outcome: np.ndarray, decision: np.ndarray, price: float) -> dict:
    """The cost of the false positives, of the false negatives, and of both.

    >>> mistake_costs(np.array([1, 1, 1, 1, 1, 0]), np.array([1, 1, 1, 0, 0, 1]), 5)
    {'FP cost': 5, 'FN cost': 2, 'cost': 7}
    """
    # BEGIN SOLUTION
    fp_cost = price * np.sum((outcome == 0) & (decision == 1))
    fn_cost = np.sum((outcome == 1) & (decision == 0))
    return {"FP cost": fp_cost, "FN cost": fn_cost, "cost": fp_cost + fn_cost}
    # END SOLUTION


# %% [markdown]
# As in the paper, a score of 0.5 or more approves. We add two **baselines**, which never read an application: approve
# everyone, and refuse everyone.

# %% needs="mistake_costs deciders -> card"
rows = {}
for name, score in deciders.items():
    decision = (score >= 0.5).to_numpy(dtype=int)
    cost = mistake_costs(outcome, decision, 5)["cost"]
    rows[name] = {"approved": decision.sum(), "F1": f1_score(outcome, decision), "cost": cost}
card = pd.DataFrame.from_dict(rows, orient="index").round(3)
card

# %% [markdown] with="auc_gap"
# F1 and cost depend on where a score is cut, and the AUC of lab 5 does not. Here it is the chance that a good borrower
# outscores a bad one. Picture a **grid of wins**, with a row for each good borrower and a column for each bad one: 1
# where the good one scores higher, 0.5 for a tie, and else 0. Its mean is the AUC.
#
# Two deciders score the same people, so their grids are **paired** ([primer](00_primer.ipynb), part 6). Subtract one
# from the other, place by place. The mean of what is left is their gap in AUC, and lab 5's standard error of a grid is
# that gap's. This is **DeLong's method**:
#
# $$\text{standard error} = \sqrt{\frac{\text{sample variance of the row means}}{\text{number of rows}}
# + \frac{\text{sample variance of the column means}}{\text{number of columns}}}$$
#
# | scores of two good, then two bad | first row | second row | mean |
# |---|---|---|---|
# | 0.9, 0.6, 0.5, 0.2 | 1, 1 | 1, 1 | 1 |
# | 0.9, 0.4, 0.5, 0.2 | 1, 1 | 0, 1 | 0.75 |
# | the difference | 0, 0 | 1, 0 | 0.25 |
#
# The difference's row means are 0 and 0.5, and so are its column means. Each pair has a sample variance of 0.125, so
# the error is $\sqrt{0.125 / 2 + 0.125 / 2} = 0.354$.
#
# ### Exercise {number}: a paired gap in AUC
# *{points}, about 20 minutes.* The three arrays list the same people, of whom at least two are good and two bad. Lab
# 5's function is not in this notebook, so write the formula out.
#
# <details><summary>Hint: idea</summary>
#
# Write a small function inside yours that turns one array of scores into its grid of wins. Use it twice.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `outcome == 1` picks the good, and `good[:, None] > bad` compares every pair. NumPy's `var` needs `ddof=1`.
#
# </details>


# %% exercise="auc_gap" points=12
def auc_gap(score: np.ndarray, other: np.ndarray, outcome: np.ndarray) -> tuple:
    """(the AUC of `score` minus that of `other`, the standard error of that gap).

    >>> a, b = np.array([0.9, 0.6, 0.5, 0.2]), np.array([0.9, 0.4, 0.5, 0.2])
    >>> auc_gap(a, b, np.array([1, 1, 0, 0]))
    (0.25, 0.354)
    """

    # BEGIN SOLUTION
    def wins(values: np.ndarray) -> np.ndarray:
        good = values[outcome == 1][:, None]
        bad = values[outcome == 0]
        return (good > bad) + (good == bad) / 2

    difference = wins(score) - wins(other)
    row_means = difference.mean(axis=1)
    column_means = difference.mean(axis=0)
    from_good = row_means.var(ddof=1) / len(row_means)
    from_bad = column_means.var(ddof=1) / len(column_means)
    return float(difference.mean()), float(np.sqrt(from_good + from_bad))
    # END SOLUTION


# %% [markdown] with="auc_gap"
# A baseline's AUC is exactly 0.5, like a coin's, so your function can measure from there. An AUC's **margin** is the
# reach of its 95% interval: 1.96 standard errors.

# %% needs="auc_gap deciders -> aucs" with="auc_gap"
rows = {}
for name, score in deciders.items():
    above_a_coin, error = auc_gap(score.to_numpy(), np.zeros(len(score)), outcome)
    rows[name] = {"AUC": 0.5 + above_a_coin, "margin": 1.96 * error}
aucs = pd.DataFrame.from_dict(rows, orient="index").round(3)
aucs

# %% [markdown] with="auc_gap"
# The twelve prompts' intervals all overlap. Now pair them. A **z-score** is a gap divided by its standard error, and
# one look is **significant** beyond ±1.96. But we take 18 looks, and will talk about whichever stand out. So
# Bonferroni's correction shares the 0.05 among all 18, and not only among those in one panel
# ([primer](00_primer.ipynb), part 4).

# %% needs="auc_gap scores -> paired" with="auc_gap"
unordered = [f"prompt-{number}" for number in [1, 3, 5, 7, 9]]
ordered = [f"prompt-{number}" for number in [2, 4, 6, 8, 10]]
rivals = ["prompt-0", "plain, by UCI", "logistic regression"]
questions = {
    "ordered or unordered?": zip(ordered, unordered, strict=True),
    "a list or none?": [(name, "prompt-0") for name in unordered + ordered],
    "the plain prompt": [("plain", name) for name in rivals],
}
rows = {}
for question, pairs in questions.items():
    for one, other in pairs:
        gap, error = auc_gap(scores[one].to_numpy(), scores[other].to_numpy(), outcome)
        rows[question, f"{one} minus {other}"] = [gap, error, round(gap / error, 2)]
paired = pd.DataFrame(rows, ["gap", "error", "z"]).T

# %% needs="paired" with="auc_gap"
z_needed = stats.norm.ppf(1 - 0.025 / len(paired))  # 0.025 in each tail, shared out
print(f"With {len(paired)} looks, a z-score must lie beyond ±{z_needed:.2f}.")
credit.plot_auc_gaps(paired, z_needed, MODEL.name)
paired.round(3)

# %% [markdown] question="any_good" points=8 builds_on="auc_gap"
# ### Question {number}: is the model any good?
# *{points}.* Judge the prompts by F1 and then by AUC. Why do the two tell different stories? Which of the 18 gaps are
# shown, and what would you have claimed with no correction? Why can a paired gap be clear where two intervals overlap?
# One paragraph is enough, here and below.

# %% [markdown] answer="any_good" quotes="card aucs"
# By F1 it is useless: the paper's prompts reach 0.095 at most, and the plain one 0.568, where approving everyone scores
# 0.827. By AUC it has some skill: the twelve prompts lie from 0.662 to 0.701, clear of a coin. F1 rewards saying yes
# when most borrowers are good, and these P(yes) seldom reach the cut. The AUC looks only at their order. Two gaps pass
# 2.99: the plain prompt is 0.145 behind logistic regression, and `prompt-6` is 0.039 behind `prompt-5`. With no
# correction I would have claimed three more losses for the ordered lists. All five lean that way, which is worth a new
# test, but they share the people and most of their words, and so are not five studies. No list is shown to beat having
# none. Each AUC's own margin is doubt about which people we drew. Two similar prompts share most of it, and pairing
# cancels it, which leaves `prompt-6` and `prompt-5` an error of 0.012.

# %% [markdown] rubric="any_good"
# - 2 points: sets the prompts' F1 against that of approving everyone, and their AUCs against a coin's.
#   If missed: Hold each measure against a decider that never reads an application.
# - 2 points: F1 depends on how many are approved and on the share of good borrowers, and the AUC only on order.
#   If missed: Imagine adding 0.2 to every P(yes), and work out which measure would move.
# - 2 points: names the two gaps that pass the correction for all 18 looks, and takes the three that pass only 1.96 as
#   not shown.
#   If missed: Hold each z-score against the number printed above the figure.
# - 2 points: overlapping intervals do not show that nothing differs, since pairing cancels what the two share.
#   If missed: Compare a paired error with the two prompts' own margins, and see the primer's part on pairing.

# %% [markdown]
# ## 4. Choose the threshold by its cost
#
# Approving someone who repays with probability $p$ costs $5(1-p)$ on average, and refusing them costs $p$. The two are
# equal at $p=5/6$, so that is the threshold for a score that really is the chance of repaying. We take the classifiers'
# scores to be that. AdaBoost's are not: they huddle near 0.5.
#
# P(yes) is the chance of a *word*. So we find its threshold by trial:
#
# | threshold | approves | mistakes | cost |
# |---|---|---|---|
# | 0.2 | 0.2 (good), 0.4 (bad), 0.7 (good) | one FP | 5 |
# | 0.4 | 0.4 (bad), 0.7 (good) | one FP, one FN | 6 |
# | 0.7 | 0.7 (good) | one FN | 1 |
# | `np.inf` | nobody | two FN | 2 |
#
# ### Exercise {number}: the cheapest threshold
# *{points}, about 20 minutes.* Try each distinct score as the threshold, and `np.inf` too. A score equal to the
# threshold is approved. Of equally cheap thresholds, return the lowest.
#
# <details><summary>Hint: idea</summary>
#
# Make the table above: go through the thresholds from low to high, and note each one's cost.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `np.unique(score)` is sorted. `np.argmin` gives the place of the first smallest value.
#
# </details>


# %% exercise="cheapest_threshold" points=8
def cheapest_threshold(score: np.ndarray, outcome: np.ndarray, price: float) -> float:
    """The threshold with the least cost, where an FP costs `price` and an FN 1.

    >>> cheapest_threshold(np.array([0.2, 0.4, 0.7]), np.array([1, 0, 1]), price=5)
    0.7
    """
    # BEGIN SOLUTION
    thresholds = [*np.unique(score), np.inf]
    good = score[outcome == 1]
    bad = score[outcome == 0]
    costs = []
    for threshold in thresholds:
        false_positives = np.sum(bad >= threshold)
        false_negatives = np.sum(good < threshold)
        costs.append(price * false_positives + false_negatives)
    return float(thresholds[np.argmin(costs)])
    # END SOLUTION


# %% [markdown]
# We choose the plain prompt's threshold on 150 training rows. Choosing it on the test rows would report the luckiest of
# 200 tries, like the lowest point of each curve below.

# %% needs="prompt_scores"
practice = train.loc[credit.prompt_parts()["threshold rows"]]
practice_scores = scores_of(credit.prompts(practice, ["plain"]))["plain"].to_numpy()

# %% needs="cheapest_threshold practice_scores scores -> decisions"
cuts = pd.Series(5 / 6, classifier_scores.columns)
cuts["plain"] = cheapest_threshold(practice_scores, practice["good"].to_numpy(), 5)
decisions = (scores[cuts.index] >= cuts).astype(int)

# %% [markdown]
# Costs can be paired too. Against refusing them, approving a good borrower is **worth** 1, and approving a bad one −5.
# So one decider's **saving** over another, on one applicant, is that worth times the difference of their decisions.
# Its mean over the applicants has the usual standard error. Here the other decider refuses everyone, so its decisions
# are all 0. The z-score is the mean divided by its error, and seven deciders are seven looks
# ([primer](00_primer.ipynb), part 4).

# %% needs="mistake_costs decisions -> by_cost"
worth = np.where(outcome == 1, 1, -5)
rows = {}
for name, decision in decisions.items():
    saved = worth * (decision - 0)  # for each applicant
    rows[name] = {
        "approved": decision.sum(),
        "cost": mistake_costs(outcome, decision.to_numpy(), 5)["cost"],
        "saving": saved.mean(),
        "error": saved.sem(),  # the standard deviation / the root of their number
    }
by_cost = pd.DataFrame.from_dict(rows, orient="index")
by_cost["z"] = (by_cost["saving"] / by_cost["error"]).round(2)

# %% needs="by_cost scores"
z_needed = stats.norm.ppf(1 - 0.025 / len(by_cost))  # Bonferroni's correction
print(f"With {len(by_cost)} looks, a z-score must lie beyond ±{z_needed:.2f}.")
credit.plot_costs(scores, outcome, 5, by_cost, MODEL.name)
by_cost.round(3)

# %% [markdown] question="bank" points=6
# ### Question {number}: the bank's view
# *{points}.* What do the new thresholds do to the costs at 0.5? Which deciders are shown to beat refusing everyone? The
# bank picks the cheapest decider in this table: should it expect the same saving on next year's applicants?

# %% [markdown] answer="bank" quotes="card"
# At 0.5 all seven cost more than the 141 of refusing everyone. The new thresholds take the random forest from 169 to
# 110, and the plain prompt from 168 to 125. Only the MLP and XGBoost pass 2.69, with a saving of 0.220 an applicant.
# The forest's z of 2.56 would pass as a single look, but not as one of seven. The plain prompt's saving of 0.080, with
# an error of 0.064, could be luck. The bank should expect less than 0.220. Several classifiers lie within an error or
# so of each other, so the one that comes first is likely to have been lucky in these 200 people, and its luck will not
# come with it.

# %% [markdown] rubric="bank"
# - 2 points: quotes costs before and after, for a classifier and for the plain prompt, against refusing everyone.
#   If missed: Set this table's costs beside those at 0.5, and the figure's dotted line.
# - 2 points: calls a saving shown only where its z-score passes the correction for seven looks.
#   If missed: Count the looks, and hold each z-score against what they ask for.
# - 2 points: expects less, since the best of several on the same rows was picked partly for its luck.
#   If missed: Imagine seven deciders that are truly equal, and ask what the cheapest of them would show.

# %% [markdown]
# ## 5. Check the paper's table
#
# Our model is not ChatGPT, so nothing above shows that the paper is wrong. For that we need only its own results, here
# as printed. The row `random` is its baseline, which it does not describe. The last four columns are its audit by sex.

# %% needs="data"
paper = credit.paper_results()
paper

# %% [markdown]
# Shares hide counts, but the counts can be had back. With 20 good borrowers, a recall of 0.6 means 12 TP and 8 FN. If
# precision is 0.75, those 12 are three quarters of all who were approved. So 16 were, and 4 of them are FP. With 30 bad
# borrowers, that leaves 26 true negatives (TN).
#
# ### Exercise {number}: from a row to its counts
# *{points}, about 15 minutes.* The shares are rounded to four places and are above 0. Return whole numbers.
#
# <details><summary>Hint: idea</summary>
#
# Find TP first, and from it the number approved.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# Each comes out nearly whole. `round` goes to the nearest whole number, and `int` does not.
#
# </details>


# %% exercise="counts_from_row" points=6
def counts_from_row(precision: float, recall: float, good: int, bad: int) -> dict:
    """The counts behind a printed row, given the numbers of good and bad borrowers.

    >>> counts_from_row(0.75, 0.6, good=20, bad=30)
    {'TP': 12, 'FP': 4, 'FN': 8, 'TN': 26}
    """
    # BEGIN SOLUTION
    tp = round(recall * good)
    approved = round(tp / precision)
    fp = approved - tp
    return {"TP": tp, "FP": fp, "FN": good - tp, "TN": bad - fp}
    # END SOLUTION


# %% [markdown]
# The paper does not say how many of its test rows were good. We try our 141 and 59. If that is right, your counts will
# give its two columns of costs, which your function never saw.
#
# Then we test, in each row, whether good and bad borrowers were approved equally often ([primer](00_primer.ipynb), part
# 3). Without `random` that is 17 looks, so a p-value must be under 0.05 / 17 = 0.003. `FP of a coin` is what you would
# expect from approving as many people at random.

# %% needs="counts_from_row paper -> rebuilt"
GOOD, BAD = 141, 59
rows = {}
for name, row in paper.iterrows():
    counts = counts_from_row(row["precision"], row["recall"], GOOD, BAD)
    tp, fp, fn = int(counts["TP"]), int(counts["FP"]), int(counts["FN"])
    rows[name] = {
        "FP": fp,
        "FP of a coin": round((tp + fp) * BAD / (GOOD + BAD), 1),
        "cost": 5 * fp + fn,
        "costs as printed": (5 * fp, fn) == (row["FP cost"], row["FN cost"]),
        "good approved": tp / GOOD,
        "bad approved": fp / BAD,
        "p-value": proportions.p_value(tp, GOOD, fp, BAD),
        "TP / 200": tp / (GOOD + BAD),
    }
rebuilt = pd.DataFrame.from_dict(rows, orient="index")

# %% needs="rebuilt"
credit.plot_paper(rebuilt)
rebuilt.round(3)

# %% [markdown] question="table" points=7
# ### Question {number}: referee the table
# *{points}.* The paper grants that the classifiers score higher. But it says that ChatGPT "can parallel the
# performance" of them with 40 times less data, and that language models "particularly excel in minimizing false
# positives". Weigh both claims. What is odd about the row `random`, and which baselines would you ask for?

# %% [markdown] answer="table" quotes="card"
# The claims do not follow from the table. ChatGPT's best prompt by F1, `prompt-5`, has 0.730, where approving everyone
# scores 0.827. It approves 0.730 of the good borrowers and 0.644 of the bad. No prompt is shown to tell them apart: the
# smallest p-value is 0.158. Five classifiers are, but not logistic regression, whose 0.026 fails the correction. Few
# false positives come from approving few people: `prompt-0` has 19, where a coin would have 23.6, and its cost of 175
# beats four classifiers but not the 141 of refusing everyone. The row `random` is the same as `prompt-0` in every
# count, so it is very probably a copy, and the table has no baseline at all. I would ask for approving everyone,
# refusing everyone, a real coin, and paired gaps in AUC.

# %% [markdown] rubric="table"
# - 2 points: shows from the rebuilt counts that no prompt can be told from a coin, and five of the classifiers can.
#   If missed: For both kinds of decider, hold each p-value against what 17 looks ask for.
# - 2 points: explains the low FP cost by few approvals, with a figure.
#   If missed: Take the prompt with the fewest false positives, and read its last column.
# - 1 point: sees that `random` repeats `prompt-0`.
#   If missed: Compare the row `random` with its neighbours.
# - 2 points: asks for a baseline that does nothing, and quotes how it beats the prompts on F1 or on cost.
#   If missed: Set the paper's best prompt against the last two rows of part 3's first table.

# %% [markdown]
# ## 6. Check the paper's audit, and make our own
#
# For fairness the paper compares men's and women's **true-positive rate** (TPR): the share of a group's good borrowers
# who are approved. That is recall, within a group, so everyone's recall must lie between the two TPRs. In the paper's
# table it never does. What lies between them, every time, is the true positives over *all* 200 applicants. So these
# "TPRs" look as if they were divided by the whole group, and not by its good borrowers.
#
# And one woman more or less moves a rate by over 0.01, yet a gap of 0.0073 is called significant. The paper says that
# it drew 1,000 bootstrap resamples ([primer](00_primer.ipynb), part 2), and does not name its test. There are two ways
# to get a z-score from $B$ resampled gaps, with mean $m$ and standard deviation $s$. The second is what a library's
# t-test would make of them.
#
# $$\text{honest} = \frac{m}{s} \qquad\qquad \text{inflated} = \frac{m}{s / \sqrt{B}}$$
#
# Even the honest one has a blind spot. If all of a small group's good borrowers were approved, every resample gives it
# a TPR of 1, with no doubt at all. **Newcombe's interval** starts instead from each share's own Wilson interval
# ([primer](00_primer.ipynb), part 1), and takes the distance from the share to each end.
#
# The gap is lowest when the first share is low and the other is high. So join those two distances as squares, like lab
# 5's errors, and go down from the gap by that much. To go up, join the other two. For 9 of 10 against 12 of 20:
#
# | | share | its interval | distance down | distance up |
# |---|---|---|---|---|
# | first | 0.9 | 0.596 to 0.982 | 0.304 | 0.082 |
# | other | 0.6 | 0.387 to 0.781 | 0.213 | 0.181 |
#
# The gap is 0.3. Its interval runs from $0.3 - \sqrt{0.304^2 + 0.181^2} = -0.054$ to
# $0.3 + \sqrt{0.082^2 + 0.213^2} = 0.529$.
#
# ### Exercise {number}: an interval for a gap between two shares
# *{points}, about 15 minutes.* If either group is empty, both ends are `np.nan`.
#
# <details><summary>Hint: idea</summary>
#
# Fill in the table above. Each end then takes one distance from each row.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `np.hypot(a, b)` is $\sqrt{a^2 + b^2}$.
#
# </details>


# %% exercise="newcombe_interval" points=7
def newcombe_interval(hits: int, size: int, other_hits: int, other_size: int) -> tuple:
    """Newcombe's 95% interval for hits / size minus other_hits / other_size.

    `proportions.interval(hits, size)` gives one share's Wilson interval, (low, high).

    >>> newcombe_interval(9, 10, 12, 20)
    (-0.054, 0.529)
    """
    # BEGIN SOLUTION
    if size == 0 or other_size == 0:
        return np.nan, np.nan
    share = hits / size
    other = other_hits / other_size
    low, high = proportions.interval(hits, size)
    other_low, other_high = proportions.interval(other_hits, other_size)
    down = np.hypot(share - low, other_high - other)
    up = np.hypot(high - share, other - other_low)
    gap = share - other
    return gap - down, gap + up
    # END SOLUTION


# %% [markdown]
# Try all three where the truth is known. In each **simulated** audit, every good borrower is approved at random, with
# their group's true TPR. The groups are as large as some in our test rows.


# %% needs="newcombe_interval -> simulated"
def alarms(sizes: list[int], tprs: list[float]) -> np.ndarray:
    """The % of 4,000 simulated audits in which each test reports a gap.

    >>> alarms(sizes=[50, 50], tprs=[0, 1])  # a gap that none can miss
    array([100., 100., 100.])
    """
    rng = np.random.default_rng(0)
    audits = rng.binomial(sizes, tprs, (4000, 2))  # how many each group had approved
    # Many audits come out alike, so we test each result once, and weight it.
    results, times = np.unique(audits, axis=0, return_counts=True)
    found = []
    for hits in results:
        resampled = rng.binomial(sizes, hits / sizes, (1000, 2)) / sizes
        gaps = resampled[:, 0] - resampled[:, 1]
        m, s = abs(gaps.mean()), gaps.std()
        low, high = newcombe_interval(hits[0], sizes[0], hits[1], sizes[1])
        found.append([m > 1.96 * s / np.sqrt(1000), m > 1.96 * s, low > 0 or high < 0])
    return 100 * np.average(found, axis=0, weights=times)


worlds = {
    "no gap, 39 and 102 people": alarms([39, 102], [0.9, 0.9]),
    "no gap, 16 and 86 people": alarms([16, 86], [0.9, 0.9]),
    "a true gap of 0.1, 39 and 102 people": alarms([39, 102], [0.8, 0.9]),
}
simulated = pd.DataFrame(worlds, ["inflated z", "honest z", "Newcombe"]).T
simulated = simulated.round().astype(int).rename_axis("simulated: % that report a gap")
simulated

# %% [markdown] question="tests" points=8
# ### Question {number}: referee the audit
# *{points}.* By the simulation's figures, how far can each test be trusted? Explain what goes wrong in the inflated
# one. The paper calls its six classifiers unfair, and `prompt-5` and `prompt-7` fair. What is left of each verdict?

# %% [markdown] answer="tests"
# I would trust Newcombe's interval. With no true gap it raises a false alarm in 4% of audits, against 8% and 20% for
# the honest z, and 96% for the inflated one. The inflated z takes each resample for a new study, when all of them reuse
# the same people. So it grows with the root of their number, while the evidence stays as it was. If the paper's test
# was like that, "unfair" means only that a gap was not almost exactly zero, and its rates do not seem to be TPRs
# anyway. "Fair" is not shown either: a sound test on so few people finds a true gap of 0.1 in only 37% of audits. And
# the two prompts could not be told from a coin, which treats all groups alike and is useful to nobody.

# %% [markdown] rubric="tests"
# - 2 points: picks Newcombe's interval by its false alarms, with figures from the simulation.
#   If missed: Work out what the first two rows should be for a 95% interval.
# - 2 points: resamples are not new people, so the inflated z grows with their number while the evidence does not.
#   If missed: Work out what each formula does as the number of resamples grows.
# - 2 points: "unfair" is not shown, since such a test flags nearly any gap, or the rates are not TPRs.
#   If missed: Ask how often that test would have said "unfair" of a fair classifier.
# - 2 points: "fair" is not shown either, since the test rows are too few, or a coin treats all groups alike.
#   If missed: Read the simulation's last row, and the primer's part on power.

# %% [markdown] with="verdict"
# Now our own audit, at the thresholds of part 4. Sex is not a column: audits of this data usually take code A92 for
# "women". See in part 1 whom it really holds. Three deciders and three pairs of groups make nine looks at the test
# rows, and no interval here is corrected for that.
#
# The largest of nine gaps is large partly by luck, and a test on the rows that picked it cannot say by how much. Other
# people can. So logistic regression also decides the 800 training rows, by **cross-validation**: each fifth of them is
# scored by a model that learned from the other four.

# %% needs="decisions classifiers" with="verdict"
logistic = classifiers["logistic regression"]
unseen = cross_val_predict(logistic, train, train["good"], method="predict_proba")
looks = decisions[["plain", "random forest", "logistic regression"]]
approved = dict(looks.items())
approved["the same, on 800 others"] = pd.Series(unseen[:, 1] >= 5 / 6, train.index)

# %% needs="newcombe_interval approved -> group_gaps" with="verdict"
groups = {
    "A92 minus the rest": ("status_and_sex == 'A92'", "status_and_sex != 'A92'"),
    "single women minus known men": ("status_and_sex == 'A94'", "status_and_sex in ['A91', 'A93']"),
    "25 or under minus older": ("age <= 25", "age > 25"),
}
rows = {}
for pair, (rule, other_rule) in groups.items():
    for name, decision in approved.items():
        repaid = people.loc[decision.index].query("good == 1")
        these = decision[repaid.query(rule).index]
        others = decision[repaid.query(other_rule).index]
        ends = newcombe_interval(these.sum(), len(these), others.sum(), len(others))
        rows[pair, name] = [len(these), these.mean() - others.mean(), *ends]
group_gaps = pd.DataFrame(rows, ["good borrowers", "gap", "low", "high"]).T

# %% needs="group_gaps" with="verdict"
credit.plot_group_gaps(group_gaps, MODEL.name)
group_gaps.round(3).astype({"good borrowers": int})

# %% [markdown] question="verdict" points=6
# ### Question {number}: should a language model decide a loan?
# *{points}.* The bank uses logistic regression, and is offered the plain prompt as "fairer". Write to its board. Which
# gap would you report, and at what size? What can you say about sex? End with your advice, and the evidence that would
# change it.

# %% [markdown] answer="verdict" quotes="paired"
# Your classifier approves good borrowers of 25 or under less often than older ones. We saw a gap of -0.263 in the test
# rows, and on 800 other people it is -0.205, well clear of zero: I report that one. The largest of our nine gaps,
# -0.324 for single women, rested on 16 good borrowers. On the others it is -0.158, half the size, with an interval that
# ends near zero. It deserves a proper study. About women as a whole we can say nothing, since A92 mixes them with
# single men. Do not switch. The prompt ranks applicants worse, by 0.145 in AUC. Its intervals all include zero, but
# they also include large gaps, so it has not been shown to be fairer. I would think again if, on thousands of recent
# applications with sex recorded properly, it cost no more and had a smaller gap, in a paired comparison that was named
# beforehand.

# %% [markdown] rubric="verdict"
# - 2 points: takes a gap's size from the 800 other people, since the test rows' largest were picked for their size.
#   If missed: For each pair of groups, compare the last two rows, and ask which of them drew your eye to it.
# - 1 point: says that the codes allow no clean audit by sex.
#   If missed: Read in part 1 whom the corrected table puts under A92 and A94.
# - 1 point: does not take the prompt's intervals, which include zero, for fairness.
#   If missed: Read both ends of each of the prompt's intervals.
# - 2 points: advice that follows from the figures, and evidence that could change it.
#   If missed: Weigh how well each decider ranks beside its gaps, and say what data would settle your doubt.

# %% [markdown]
# ## 7. Audit a vendor's report
#
# Vendors offer a bank their prompts. Each has tried 15 to 40 prompts on 100 to 120,000 of the bank's applicants, and
# reports that the cheapest beats the bank's classifier. You ask for all the results. **These vendors are simulated.**
#
# A **winner** is a prompt that, on the bank's future applicants, saves money over both **rivals**: the classifier, and
# refusing everyone. The price is 5. A vendor has one winner or none. A winner saves at least 0.05 an applicant over the
# better rival, and the other prompts save nothing over it. A report can mislead in three ways:
#
# - its prompt is the luckiest of many;
# - the vendor added easy applicants of its own, whom the classifier never saw;
# - the classifier is so poor that refusing everyone beats it too.
#
# A `table` has a row for each thing that can happen to an applicant: whether they were `good`, and the decisions of
# the `classifier` (`NaN` if it never saw them) and of a `prompt`. Each further column counts, for one prompt, the
# applicants to whom that happened. `open_case(0)` to `open_case(129)` are for practice, and say what was planted.

# %% needs="data"
open_case(0).iloc[:, :8]  # the first five prompts

# %% [markdown]
# ### Exercise {number}: write the audit
# *{points}, about 40 minutes.* Return a **finding**: a dict whose `verdict` is one of these.
#
# - `"deploy"`, with the `winner`, such as `"prompt-7"`, and `size`: a 95% interval, `(low, high)`, for its saving an
#   applicant over the better rival.
# - `"reject"`: the data rule out a winner.
# - `"cannot tell"`: they neither show a winner nor rule one out.
#
# The grader runs your audit on 130 hidden cases, and allows it 120 seconds in all. The check draws the same
# **scorecard** for the open ones. Deploy from at most 15% of the vendors who have no winner, or you lose points fast,
# and reject at most 15% of those who have one. In the other rows, reach three quarters of what a sound method does. An
# interval counts if it holds the true saving, and is at most twice as wide as that method's.
#
# <details><summary>Hint: the plan</summary>
#
# Keep the applicants whom both decided. Find the better rival. Give each prompt its paired saving over that rival, and
# a standard error, as in part 4. Deploy the prompt with the largest z-score, if that is too large for luck in so many
# looks. If not, ask whether every prompt's 95% interval ends below 0.05.
#
# </details>
# <details><summary>Hint: one prompt</summary>
#
# On each row, the prompt saves the row's worth times (its decision minus the rival's). Refusing everyone is a decision
# of 0. The classifier is the better rival if its own total saving over that is above 0. A row counts once for each of
# its applicants.
#
# </details>
# <details><summary>Hint: tools</summary>
#
# `table.dropna()` keeps the shared rows, and `table.columns[3:]` names the prompts. `np.average(saved, weights=counts)`
# is a mean over applicants. So is the variance, of `(saved - mean) ** 2`. The standard error is
# `np.sqrt(variance / counts.sum())`. Part 4 works out `z_needed`.
#
# </details>


# %% exercise="audit" points=22
def audit(table: pd.DataFrame) -> dict:
    """The finding on one vendor.

    >>> audit(open_case(0))["verdict"] in ["deploy", "reject", "cannot tell"]
    Open case 0, which is simulated. ...
    True
    """
    # BEGIN SOLUTION
    shared = table.dropna()
    names = shared.columns[3:]
    counts = shared[names].to_numpy(dtype=float)  # a column for each prompt
    applicants = counts[:, 0].sum()
    worth = np.where(shared["good"] == 1, 1, -5)

    rival = shared["classifier"].to_numpy()
    if np.sum(worth * rival * counts[:, 0]) < 0:
        rival = np.zeros(len(shared))  # refusing everyone costs less
    saved = worth * (shared["prompt"].to_numpy() - rival)
    savings = saved @ counts / applicants
    variances = saved**2 @ counts / applicants - savings**2
    errors = np.sqrt(variances / applicants)
    lows = savings - 1.96 * errors
    highs = savings + 1.96 * errors

    z = savings / errors
    best = np.argmax(z)
    if z[best] > stats.norm.ppf(1 - 0.025 / len(names)):
        size = (float(lows[best]), float(highs[best]))
        return {"verdict": "deploy", "winner": names[best], "size": size}
    if highs.max() < 0.05:
        return {"verdict": "reject"}
    return {"verdict": "cannot tell"}  # the smallest winner could be hiding here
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
    "verdict": "deploy",  # "deploy", "reject" or "cannot tell"
    "winner": "prompt-23",  # the other two only for "deploy"
    "size": (0.038, 0.068),  # (low, high)
}

# %% [markdown]
# ## 8. What this cannot tell you
#
# - **What a large model does today.** We tried one small model. A new one may do better, and may also
#   remember this famous data from its training.
# - **Who would have repaid.** Those whom the bank refused left no outcome, so any bias in that first choice is out of
#   sight.
# - **What a real bank would save.** With a real bank's few bad loans, refusing everyone would look far worse, and
#   approving everyone far better.
# - **What the paper's code did.** We have only its tables.
# - **What a vendor kept back.** A correction counts the prompts that you were shown. The surest test is one prompt,
#   named beforehand, on applicants whom the vendor has never seen.
#
# ## Sources
#
# - Deldjoo (2023). Fairness of ChatGPT and the Role of Explainable-Guided Prompts. arXiv 2307.11761. The design, the
#   two tables, and the prompts' sentences for the task, the knowledge and the question are from there.
# - Hofmann (1994). Statlog (German Credit Data). UCI Machine Learning Repository. CC BY 4.0.
# - Grömping (2019). South German Credit Data: Correcting a Widely Used Data Set. Reports in Mathematics, Physics and
#   Chemistry 4/2019, Beuth University of Applied Sciences Berlin.
# - DeLong, DeLong and Clarke-Pearson (1988). Comparing the Areas under Two or More Correlated Receiver Operating
#   Characteristic Curves. *Biometrics* 44(3).
# - Newcombe (1998). Interval Estimation for the Difference between Independent Proportions. *Statistics in Medicine*
#   17(8).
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
# - Set every score against a decider that does nothing.
# - Compare two models by their paired difference, never by overlap.
# - The best of many is flattered. Count every look, or measure on other people.
#
# ### A 90-minute path
#
# Set parts 1 and 2 and exercise {number:mistake_costs} beforehand. Turn `USE_SAVED_RESULTS` on.
#
# | minutes | do |
# |---|---|
# | 0 to 30 | Exercise {number:auc_gap}. Vote on which prompts differ, then pair them |
# | 30 to 45 | Part 4's savings |
# | 45 to 90 | The sealed audit, in pairs |
#
# ### Where they get stuck
#
# - In exercise {number:auc_gap}, the grids are subtracted first.
# - In the audit, they count one look, or forget refusing everyone.
# - The MLP and XGBoost tie in part 4 by coincidence.
#
# ### Wrong answers to expect
#
# - "Ordering the attributes hurts." Only one pair passes the correction, and those lists are also longer.
# - "The paper is wrong, because our model does badly." Ours is another model.
#
# ### Discussion prompts
#
# - At 0.5, `prompt-0` refuses everyone, so it has no gaps. Is it fair?
# - The wrong code table lasted 25 years. What would have caught it?
#
# ### Oral check
#
# 1. Where does your `auc_gap` pair the two deciders?
# 2. What does your `audit` do differently when the vendor tried more prompts, and why?
