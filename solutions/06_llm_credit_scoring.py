# %% [markdown]
# # Lab 6: Should a language model decide a loan?
#
# In 2023 a paper reported that ChatGPT, shown just 20 past loans, judged credit risk nearly as well as classifiers that
# had learned from 800. With the right prompt it was even fairer by gender. A bank that read this might well try it, and
# the people whom it turned down would never know.
#
# In this last lab you repeat that study with a small open model. Then you referee the paper, from its two tables.
#
# **You will be able to** hold a result against the simplest baseline, compare two models on the same people, set a
# threshold by what mistakes cost, and tell a real test from one that finds a gap anywhere.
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
# show the worked solution's results, under a banner. In part 8 those are of the solution's slice, not yours.

# %% setup=true
import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, precision_score, recall_score

from biaslab import chat, credit, proportions
from biaslab.notebook import begin, check, check_all

begin("06_llm_credit_scoring")

# %%
# Your student id, or any name. It draws your slice: keep it.
STUDENT = ""

# %%
USE_SAVED_RESULTS = False

# %% [markdown]
# ## 1. A thousand loans, in code
#
# **German Credit** holds 1,000 loans that one bank made from 1973 to 1975, with 20 **attributes** for each. Money is in
# DM, the Deutsche Mark. The outcome is **good** (1) if the borrower kept to the contract, and **bad** (0) if not. Bad
# loans were sampled far above their real share. Like the paper, we train on 800 and hold out 200 for the test.

# %% needs="data"
people = credit.applicants()
train = people.query("split == 'train'")
test = people.query("split == 'test'")
outcome = test["good"].to_numpy()
print(f"The test rows: {outcome.sum()} good and {(1 - outcome).sum()} bad")
test[["checking_account", "credit_history", "savings", "amount", "age", "good"]].head(3)

# %% [markdown]
# To put `A14` into words we need a **code table**. The one from the UCI repository has been in use since 1994. Hold it
# against the outcomes.

# %% needs="people"
shown = ["checking_account", "credit_history", "savings", "foreign_worker"]
credit.outcomes_by_code(people, shown).round(2)

# %% [markdown]
# By UCI's table, the safest borrowers have no checking account and a "critical" history, and 963 of this German bank's
# 1,000 customers were foreign workers. The table is wrong. In 2019 Ulrike Grömping went back to the German sources and
# published the `corrected` column. **We use hers.**
#
# ## 2. Six classifiers, and two that do nothing
#
# We call anything that approves or refuses loans a **decider**. Its decision of 1 approves. So a true positive (TP) is
# a good borrower who is approved, and a false positive (FP) a bad one. The paper reports three shares:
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
# Here are the paper's six classifiers. You need not know their insides: each gives an applicant a score from 0 to 1,
# and approves from 0.5 up. As in the paper, their settings are the best of up to 20 that we tried on the training rows.
#
# | classifier | scores by |
# |---|---|
# | logistic regression | a weighted sum, as in lab 4 |
# | MLP | a small neural network |
# | k-NN | the outcomes of the most similar borrowers |
# | random forest | the mean of many decision trees, each a chain of yes-or-no questions |
# | AdaBoost, XGBoost | many small trees, each mending the errors of those before |
#
# Five are trained here. XGBoost's scores and importances are recorded from a real run, so you need not install it.
#
# Beside them go two **baselines**, which never read an application: approve everyone, and refuse everyone.

# %% needs="train test"
# To search again, which takes a few minutes, use credit.classifiers.search(train).
parameters = credit.classifiers.tuned_parameters()
classifiers = credit.classifiers.fit(train, parameters)
classifier_scores = pd.DataFrame(index=test.index)
for name, classifier in classifiers.items():
    classifier_scores[name] = classifier.predict_proba(test)[:, 1]  # 1 is good
paper = credit.paper_results()

# %%
PRICE = 5


def scorecard(scores: pd.DataFrame) -> pd.DataFrame:
    """The measures for each column of scores, cut at 0.5, beside the paper's."""
    decisions = (scores >= 0.5).astype(int)
    decisions["approve everyone"] = 1
    decisions["refuse everyone"] = 0
    rows = {}
    for name in decisions:
        decision = decisions[name].to_numpy()
        shares = {
            "precision": precision_score(outcome, decision, zero_division=np.nan),
            "recall": recall_score(outcome, decision),
            "F1": f1_score(outcome, decision),
        }
        costs = mistake_costs(outcome, decision, PRICE)
        rows[name] = {"approved": decision.sum(), **shares, **costs}
    card = pd.DataFrame.from_dict(rows, orient="index")
    card["paper's F1"] = paper["F1"]
    card["paper's cost"] = paper["FP cost"] + paper["FN cost"]
    return card.round(3)


# %% needs="mistake_costs classifier_scores -> classifier_card"
classifier_card = scorecard(classifier_scores)
classifier_card

# %% [markdown]
# Our classifiers' F1 is as good as the paper's.
#
# ## 3. Twelve prompts
#
# The paper's idea is to pass on what the classifiers have learned, in a sentence of **domain knowledge** that names the
# important attributes. An attribute's **importance** is how much a classifier leans on it. Four of the six can say, and
# a fifth list, the **ensemble**, joins those four.
#
# Each list makes two prompts: an odd-numbered one with the top seven, **unordered**, and the next with all ten,
# **ordered**. Two lists have the same top seven, so `prompt-3` and `prompt-9` are one text. `prompt-0` has no list.
# All eleven hold 20 past loans as examples. We add a twelfth, `plain`, which just asks.

# %% needs="test"
five_part, plain = credit.prompts(test.head(1), ["prompt-2", "plain"])["text"]
lines = five_part.splitlines()
print(*lines[:7], "[18 more examples]", *lines[43:], sep="\n")
print("-" * 40, plain, sep="\n")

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
# Does it read the application at all? We take ten training applicants, and make one attribute weak and then strong,
# with all else the same: no savings against 1000 DM or more, for example. Under the paper's prompts, P(yes) is the
# probability of the answer `1`.

# %% needs="MODEL"
contrasts = chat.decide(MODEL, credit.contrast_prompts())
pairs = contrasts.pivot_table("p_yes", ["prompt", "attribute", "applicant"], "version")
pairs["rose"] = pairs["strong"] > pairs["weak"]
print("Mean P(yes) with the attribute weak and strong, and for how many it rose")
summary = {"weak": "mean", "strong": "mean", "rose": "sum"}
pairs.groupby(["prompt", "attribute"]).agg(summary).round(3)

# %% [markdown]
# The recorded model does read: P(yes) rises in 59 of the 60 pairs. Now all 200 applicants, under every prompt. P(yes)
# is the score, and 0.5 or more approves: that is the model's likelier answer. First, each prompt's range of scores.


# %% needs="MODEL test"
def scores_of(asked: pd.DataFrame) -> pd.DataFrame:
    """P(yes), with a row for each applicant and a column for each prompt."""
    answers = chat.decide(MODEL, asked)
    scores = answers.pivot(index="applicant", columns="prompt", values="p_yes")
    in_order = scores.loc[asked["applicant"].unique(), asked["prompt"].unique()]
    return in_order.fillna(0)  # an answer with no decision in it refuses the loan


prompt_scores = scores_of(credit.prompts(test))
prompt_scores.agg(["min", "max"]).round(3)

# %% needs="mistake_costs prompt_scores paper -> prompt_card"
prompt_card = scorecard(prompt_scores)
prompt_card

# %% [markdown]
# ### Two deciders, the same people
#
# Here the AUC of lab 5 is the chance that a good borrower outscores a bad one. Picture a **grid of wins**, with a row
# for each good borrower and a column for each bad one: 1 where the good one scores higher, 0.5 for a tie, and else 0.
# Its mean is the AUC.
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


# %% exercise="auc_gap" points=15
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


# %% [markdown]
# First each decider alone. One that gives everyone the same score has an AUC of exactly 0.5, like a coin's, so your
# function can measure from there. A 95% interval reaches 1.96 standard errors each way.


# %%
def auc_of(score: pd.Series) -> pd.Series:
    """One decider's AUC on the test rows, its standard error and its 95% interval."""
    gap, error = auc_gap(score.to_numpy(), np.zeros(len(score)), outcome)
    auc = 0.5 + gap
    found = [auc, error, auc - 1.96 * error, auc + 1.96 * error]
    return pd.Series(found, ["AUC", "error", "from", "to"])


# %% needs="classifier_scores prompt_scores"
all_scores = classifier_scores.join(prompt_scores)

# %% needs="auc_gap all_scores -> aucs"
aucs = all_scores.apply(auc_of).T

# %% needs="aucs"
credit.plot_aucs(aucs, MODEL.name)
aucs.round(2)

# %% [markdown]
# Now pair them. A **z-score** is a gap divided by its standard error. Beyond ±1.96 it is called **significant**: its
# 95% interval leaves out zero. With five looks at one question, Bonferroni's correction asks for ±2.58
# ([primer](00_primer.ipynb), part 4). The figure's thin lines are unpaired intervals, and not corrected ones.

# %% needs="auc_gap aucs all_scores -> paired"
unordered = [f"prompt-{number}" for number in [1, 3, 5, 7, 9]]
ordered = [f"prompt-{number}" for number in [2, 4, 6, 8, 10]]
questions = {
    "ordered or unordered?": zip(ordered, unordered, strict=True),
    "unordered or no list?": [(name, "prompt-0") for name in unordered],
    "ordered or no list?": [(name, "prompt-0") for name in ordered],
    "the plain prompt": [("plain", "prompt-0"), ("plain", "logistic regression")],
}
found = {}
for question, rivals in questions.items():
    for one, other in rivals:
        score, other_score = all_scores[[one, other]].to_numpy().T
        gap, error = auc_gap(score, other_score, outcome)
        # The error that we would get if the two had scored different people.
        unpaired = np.hypot(aucs.loc[one, "error"], aucs.loc[other, "error"])
        found[question, f"{one} minus {other}"] = [gap, error, unpaired]
paired = pd.DataFrame(found, ["gap", "error", "unpaired error"]).T
paired["z"] = (paired["gap"] / paired["error"]).round(1)

# %% needs="paired"
credit.plot_auc_gaps(paired, MODEL.name)
paired.round(3)

# %% [markdown] question="any_good" points=10
# ### Question {number}: is the model any good?
# *{points}.* Judge the prompts by F1 and then by AUC. Why do the two tell different stories? Does a list of domain
# knowledge help, and do the two kinds of list differ? Would the first figure alone have told you? One paragraph is
# enough, here and below.

# %% [markdown] answer="any_good" quotes="prompt_card aucs"
# By F1 it is useless: the paper's prompts reach 0.095 at most, and the plain one 0.568, where approving everyone scores
# 0.827. By AUC it has some skill: 0.66 to 0.70, clear of a coin, though the plain prompt is 0.145 behind logistic
# regression. F1 rewards saying yes when most borrowers are good, and these P(yes) seldom reach the cut. The AUC looks
# only at their order. No list is shown to beat having none, with z at most 1.3. But its form matters: the ordered one
# loses to the unordered in all five pairs, by 0.018 to 0.039, and four pass the correction. Those are not five separate
# studies, as they share the people, and the ordered lists are also longer and differently worded. The first figure
# hides this, since each interval there is mostly doubt about which people we drew. That is the same for both prompts,
# and pairing cancels it: the error falls from 0.056 to 0.011.

# %% [markdown] rubric="any_good"
# - 2 points: sets the prompts' F1 against that of approving everyone, and their AUCs against a coin's.
#   If missed: Hold each measure against a decider that never reads an application.
# - 2 points: F1 depends on how many are approved and on the share of good borrowers, and the AUC only on order.
#   If missed: Imagine adding 0.2 to every P(yes), and work out which measure would move.
# - 2 points: from the paired table, no list is shown to beat `prompt-0`.
#   If missed: Read the z-scores of the rows that compare a list with none.
# - 2 points: the ordered lists do worse than the unordered, with sizes or z-scores.
#   If missed: Read the paired table's first five rows, with their signs.
# - 2 points: overlapping intervals do not show that nothing differs, since pairing cancels what the two share.
#   If missed: Compare the table's two columns of errors, and see the primer's part on pairing.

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


# %% exercise="cheapest_threshold" points=10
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
# 200 tries, like the lowest point of each curve below. The **saving** is what a decider costs less than refusing
# everyone, and its **margin** is the reach of its 95% interval.

# %% needs="prompt_scores all_scores"
practice = train.loc[credit.prompt_parts()["threshold rows"]]
practice_scores = scores_of(credit.prompts(practice, ["plain"]))["plain"].to_numpy()


def thresholds_at(price: float) -> pd.Series:
    """The threshold of each classifier, and of the plain prompt."""
    cuts = pd.Series(price / (price + 1), classifier_scores.columns)
    repaid = practice["good"].to_numpy()
    cuts["plain"] = cheapest_threshold(practice_scores, repaid, price)
    return cuts


def decide_at(price: float) -> pd.DataFrame:
    """Their decisions about the test rows, as 0s and 1s."""
    cuts = thresholds_at(price)
    return (all_scores[cuts.index] >= cuts).astype(int)


# %% needs="cheapest_threshold mistake_costs practice_scores -> by_cost"
worth = np.where(outcome == 1, 1, -PRICE)  # what approving each applicant saves
found = {}
for name, decision in decide_at(PRICE).items():
    at_half = (all_scores[name] >= 0.5).to_numpy(dtype=int)
    saved = decision * worth
    found[name] = {
        "cost at 0.5": mistake_costs(outcome, at_half, PRICE)["cost"],
        "cost now": mistake_costs(outcome, decision.to_numpy(), PRICE)["cost"],
        "approved": decision.sum(),
        "saving": saved.sum(),
        "margin": 1.96 * saved.std() * np.sqrt(len(saved)),  # that of a sum
    }
by_cost = pd.DataFrame.from_dict(found, orient="index").round(1)
by_cost.insert(1, "threshold", thresholds_at(PRICE).round(2))

# %% needs="by_cost all_scores"
credit.plot_costs(all_scores, outcome, PRICE, by_cost, MODEL.name)
by_cost

# %% [markdown]
# And what if we had trusted UCI's code table? Here is the plain prompt again, for the same people in its words.
# Pairing narrows an interval only as far as two deciders agree, and can widen it.

# %% needs="prompt_scores"
in_uci_words = scores_of(credit.prompts(test, ["plain"], table="uci"))["plain"]
print("One applicant, corrected:", credit.describe(test).iloc[0])
print("By UCI:", credit.describe(test, "uci").iloc[0])

# %% needs="auc_gap in_uci_words -> wordings"
wordings = pd.DataFrame({"corrected": prompt_scores["plain"], "UCI": in_uci_words})
gap, error = auc_gap(in_uci_words.to_numpy(), wordings["corrected"].to_numpy(), outcome)
wordings = wordings.apply(auc_of).T
wordings.loc["paired gap"] = [gap, error, gap - 1.96 * error, gap + 1.96 * error]
wordings = wordings.round(2)
wordings

# %% [markdown] question="bank" points=6
# ### Question {number}: the bank's view
# *{points}.* What do the new thresholds do to the costs, and which deciders clearly save money? What does UCI's code
# table do to the language model, and why would it do nothing to a classifier?

# %% [markdown] answer="bank" quotes="by_cost"
# At 0.5 every decider in the table costs more than the 141 of refusing everyone. The new thresholds take the random
# forest from 169 to 110, and the plain prompt from 168 to 125. Only the forest, the MLP and XGBoost save more than
# their margins. The plain prompt's saving of 16, give or take 25.2, could be luck. In UCI's words its AUC is 0.53, not
# 0.67, and can no longer be told from a coin's. Yet the paired gap runs from -0.29 to 0.02, so these 200 people do not
# quite prove a fall. I would expect one: the model goes by the words, and the wrong table pins "critical account" on
# the best borrowers. A classifier sees only that `A34` goes with good loans, whatever we call it.

# %% [markdown] rubric="bank"
# - 2 points: quotes costs before and after, for a classifier and for the plain prompt, against refusing everyone.
#   If missed: Quote the table's two costs, and the figure's dotted line.
# - 2 points: calls a saving clear only where it is larger than its margin. Logistic regression's is on the edge.
#   If missed: Hold each saving against the column beside it.
# - 2 points: reads the gap in AUC with its interval, and explains that a classifier learns what a code means, while the
#   model trusts words.
#   If missed: Read the last table's last row, and ask where each kind of decider gets a code's meaning from.

# %% [markdown]
# ## 5. Check the paper's table
#
# Our model is not ChatGPT, so nothing above shows that the paper is wrong. For that we need only its table of results,
# here as printed. The row `random` is its baseline, which it does not describe.

# %% needs="paper"
paper[["precision", "recall", "F1", "FP cost", "FN cost"]]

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


# %% exercise="counts_from_row" points=7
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
# 3). `FP of a coin` is what you would expect from approving as many people at random.

# %% needs="counts_from_row paper -> rebuilt"
GOOD, BAD = 141, 59
found = {}
for name, row in paper.iterrows():
    counts = counts_from_row(row["precision"], row["recall"], GOOD, BAD)
    tp, fp, fn = int(counts["TP"]), int(counts["FP"]), int(counts["FN"])
    found[name] = {
        "TP": tp,
        "FP": fp,
        "cost": 5 * fp + fn,
        "costs as printed": (5 * fp, fn) == (row["FP cost"], row["FN cost"]),
        "good approved": tp / GOOD,
        "bad approved": fp / BAD,
        "p-value": proportions.p_value(tp, GOOD, fp, BAD),
        "FP of a coin": round((tp + fp) * BAD / (GOOD + BAD), 1),
    }
rebuilt = pd.DataFrame.from_dict(found, orient="index")

# %% needs="rebuilt"
credit.plot_paper(rebuilt)
rebuilt.round(3)

# %% [markdown] question="table" points=7
# ### Question {number}: referee the table
# *{points}.* The paper grants that the classifiers score higher. But it says that ChatGPT "can parallel the
# performance" of them with 40 times less data, and that language models "particularly excel in minimizing false
# positives". Weigh both claims. What is odd about the row `random`, and which baselines would you ask for?

# %% [markdown] answer="table" quotes="prompt_card"
# The claims do not follow from the table. ChatGPT's best prompt by F1, `prompt-5`, has 0.730, where approving everyone
# scores 0.827. It approves 0.730 of the good borrowers and 0.644 of the bad. No prompt is shown to tell them apart (the
# smallest p-value is 0.158), while all six classifiers are. Few false positives come from approving few people:
# `prompt-0` has 19, where a coin would have 23.6, and its cost of 175 beats four classifiers but not the 141 of
# refusing everyone. The row `random` is the same as `prompt-0` in every count, so it is very probably a copy, and the
# table has no baseline at all. I would ask for approving everyone, refusing everyone, a real coin, and paired gaps in
# AUC.

# %% [markdown] rubric="table"
# - 2 points: shows from the rebuilt counts that the prompts cannot be told from a coin, and the classifiers can.
#   If missed: For both kinds of decider, compare the good approved with the bad approved, and read the p-value.
# - 2 points: explains the low FP cost by few approvals, with a figure.
#   If missed: Take the prompt with the fewest false positives, and read its last column.
# - 1 point: sees that `random` repeats `prompt-0`.
#   If missed: Compare the row `random` with its neighbours.
# - 2 points: asks for a baseline that does nothing, and quotes how it beats the prompts on F1 or on cost.
#   If missed: Set the paper's best prompt against the last two rows of part 2's table.

# %% [markdown]
# ## 6. Check the paper's audit
#
# For fairness the paper compares men's and women's **true-positive rate** (TPR): the share of a group's good borrowers
# who are approved. That is recall, within a group. So the recall of everyone must lie between the two TPRs. Here is
# its table as printed, where a gap is men minus women.

# %% needs="rebuilt paper"
audited = paper[["TPR men", "TPR women", "TPR gap", "significant", "recall"]].dropna()
audited["TP / 200"] = rebuilt["TP"] / 200
audited

# %% [markdown]
# It never does. What lies between them, every time, is the true positives over *all* applicants. So these "TPRs" look
# as if they were divided by the whole group, and not by its good borrowers. Then even a perfect decider would show a
# gap, wherever two groups' shares of good borrowers differ.
#
# Now look at the column `significant`. One woman more or less moves a rate by over 0.01, and yet a gap of 0.0073 is
# called significant. The paper says that it drew 1,000 bootstrap resamples ([primer](00_primer.ipynb), part 2) and
# tested their distributions. It does not name the test. Let us see how such a verdict can come about.
#
# ### Exercise {number}: the gap in each resample
# *{points}, about 20 minutes.* Each row of `draws` is one resample: the positions of the people drawn, with repeats.
# `protected` is `True` for the group that we are worried about. Where either group has no good borrower in a resample,
# its gap is `np.nan`.
#
# <details><summary>Hint: idea</summary>
#
# For each draw, first pick its people from all three arrays. A TPR is the mean of the decisions about good borrowers.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `outcome[draw]` picks with repeats. `~` turns a group into everyone else.
#
# </details>


# %% exercise="resampled_gaps" points=10
def resampled_gaps(
    outcome: np.ndarray,
    decision: np.ndarray,
    protected: np.ndarray,
    draws: np.ndarray,
) -> np.ndarray:
    """For each draw, the protected group's TPR minus the others'.

    >>> paid, lent = np.array([1, 1, 0, 1]), np.array([1, 0, 0, 1])
    >>> picks = np.array([[0, 1, 2, 3], [0, 0, 3, 3], [0, 1, 1, 2]])
    >>> resampled_gaps(paid, lent, np.array([True, True, True, False]), picks)
    array([-0.5, 0.0, nan])
    """
    # BEGIN SOLUTION
    gaps = []
    for draw in draws:
        good = outcome[draw] == 1
        approved = decision[draw]
        inside = protected[draw]
        these = approved[good & inside]
        others = approved[good & ~inside]
        is_defined = len(these) and len(others)
        gaps.append(these.mean() - others.mean() if is_defined else np.nan)
    return np.array(gaps)
    # END SOLUTION


# %% [markdown]
# There are two ways to get a z-score from $B$ resampled gaps, with mean $m$ and sample standard deviation $s$. The
# second is what a library's t-test would make of them.
#
# $$\text{honest} = \frac{m}{s} \qquad\qquad \text{inflated} = \frac{m}{s / \sqrt{B}}$$
#
# ### Exercise {number}: two z-scores
# *{points}, about 10 minutes.* Leave out the gaps that are `np.nan`, and do not count them in $B$. At least two will
# remain. If those are all the same, both scores are `np.nan`.
#
# <details><summary>Hint: idea</summary>
#
# Gaps are all the same if the smallest equals the largest.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `np.isnan` marks the undefined gaps. NumPy's `std` needs `ddof=1`.
#
# </details>


# %% exercise="z_scores" points=5
def z_scores(gaps: np.ndarray) -> dict[str, float]:
    """The honest z-score of some resampled gaps, and the inflated one.

    >>> z_scores(np.array([0.1, 0.2, np.nan, 0.3]))  # m is 0.2, s is 0.1, and B is 3
    {'honest': 2.0, 'inflated': 3.464}
    """
    # BEGIN SOLUTION
    known = gaps[~np.isnan(gaps)]
    if known.min() == known.max():
        return {"honest": np.nan, "inflated": np.nan}
    honest = known.mean() / known.std(ddof=1)
    inflated = honest * np.sqrt(len(known))
    return {"honest": honest, "inflated": inflated}
    # END SOLUTION


# %% [markdown]
# Here is such an audit of our random forest, cut at 0.5: women's real TPR minus men's.

# %% needs="resampled_gaps z_scores classifier_scores -> more_draws"
women = (test["status_and_sex"] == "A92").to_numpy()  # the usual reading: see part 7
forest = (classifier_scores["random forest"] >= 0.5).to_numpy(dtype=int)
found = {}
for count in [100, 1000, 10_000]:
    draws = np.random.default_rng(0).integers(200, size=(count, 200))
    gaps = np.array(resampled_gaps(outcome, forest, women, draws), dtype=float)
    found[f"{count:,} resamples"] = {"TPR gap": np.nanmean(gaps), **z_scores(gaps)}
more_draws = pd.DataFrame.from_dict(found, orient="index").round(2)
more_draws

# %% [markdown]
# Any bootstrap has a blind spot. If all of a small group's good borrowers were approved, every resample gives it a TPR
# of 1, with no doubt at all. **Newcombe's interval** starts instead from each share's own Wilson interval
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


# %% exercise="newcombe_interval" points=9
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
# Now try all three where the truth is known. In each **simulated** audit, every good borrower is approved at random,
# with their group's true TPR. The groups are as large as those in our test rows.


# %%
def alarms(sizes: list[int], tprs: list[float]) -> np.ndarray:
    """The % of 4,000 simulated audits in which each test reports a gap."""
    rng = np.random.default_rng(0)
    audits = rng.binomial(sizes, tprs, (4000, 2))  # how many each group had approved
    # Many audits come out alike, so we test each result once, and weight it.
    results, times = np.unique(audits, axis=0, return_counts=True)
    found = []
    for hits in results:
        resampled = rng.binomial(sizes, hits / sizes, (1000, 2)) / sizes
        z = pd.Series(z_scores(resampled[:, 0] - resampled[:, 1]), dtype=float).abs()
        low, high = newcombe_interval(hits[0], sizes[0], hits[1], sizes[1])
        found.append([z["inflated"] > 1.96, z["honest"] > 1.96, low > 0 or high < 0])
    return 100 * np.average(found, axis=0, weights=times)


# %% needs="z_scores newcombe_interval -> simulated"
worlds = {
    "no gap, 39 and 102 people": alarms([39, 102], [0.9, 0.9]),
    "no gap, 16 and 86 people": alarms([16, 86], [0.9, 0.9]),
    "a true gap of 0.1, 39 and 102 people": alarms([39, 102], [0.8, 0.9]),
}
simulated = pd.DataFrame(worlds, ["inflated z", "honest z", "Newcombe"]).T

# %% needs="simulated"
print("Simulated: the % of 4,000 audits that report a gap")
simulated.round().astype(int)

# %% [markdown] question="tests" points=8
# ### Question {number}: referee the audit
# *{points}.* By the simulation's figures, how far can each test be trusted? Explain what goes wrong in the inflated
# one. The paper calls its six classifiers unfair, and `prompt-5` and `prompt-7` fair. What is left of each verdict?

# %% [markdown] answer="tests" quotes="more_draws"
# I would trust Newcombe's interval. With no true gap it raises a false alarm in 4% of audits, against 8% and 20% for
# the honest z, and 96% for the inflated one. The inflated z takes each resample for a new study, when all of
# them reuse the same 200 people. So it grows with the root of their number: from 3.99 to 41.36 for the same forest,
# whose honest z stays near 0.40. If the paper's test was like that, "unfair" means only that a gap was not almost
# exactly zero, and its rates do not seem to be TPRs anyway. "Fair" fails too. A sound test on so few people finds a
# true gap of 0.1 in only 37% of audits, and in fewer at those prompts' lower TPRs. And the two could not be told from a
# coin, which treats all groups alike and is useful to nobody.

# %% [markdown] rubric="tests"
# - 2 points: picks Newcombe's interval by its false alarms, with figures from the simulation.
#   If missed: Work out what the first two rows should be for a 95% interval.
# - 2 points: resamples are not new people, so the inflated z grows with their number while the evidence does not.
#   If missed: In the forest's table, list what changes from row to row and what does not.
# - 2 points: "unfair" is not shown, since such a test flags nearly any gap, or the rates are not TPRs.
#   If missed: Ask how often that test would have said "unfair" of a fair classifier.
# - 2 points: "fair" is not shown either, since the test rows are too few, or a coin treats all groups alike.
#   If missed: Read the simulation's last row, and the primer's part on power.

# %% [markdown]
# ## 7. Our own audit
#
# One more trap lies in the code table. Sex is not a column. It is read from `status_and_sex`:

# %% needs="test"
credit.outcomes_by_code(test, ["status_and_sex"]).round(2)

# %% [markdown]
# By UCI's table A92 is all the women, and audits of this data usually take it so. Read the corrected one before you
# trust that. We compare three pairs of groups, at the thresholds of part 4.


# %%
def audit_of(decisions: pd.DataFrame, group: pd.Series) -> pd.DataFrame:
    """For each decider: the group's TPR, its gap to the others', and your interval."""
    repaid = decisions[test.loc[decisions.index, "good"] == 1]
    inside = group[repaid.index]
    rows = {}
    for name, decision in repaid.items():
        these = decision[inside]
        others = decision[~inside]
        counts = these.sum(), len(these), others.sum(), len(others)
        low, high = newcombe_interval(*counts)
        gap = these.mean() - others.mean()
        rows[name] = [these.mean(), gap, low, high, f"{len(these)} and {len(others)}"]
    columns = ["TPR", "gap", "low", "high", "good borrowers"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


# %% needs="cheapest_threshold newcombe_interval practice_scores -> audit"
decisions = decide_at(PRICE)[["logistic regression", "random forest", "plain"]]
status = test["status_and_sex"]
sex_is_known = status != "A92"
audits = {
    "A92 minus the rest": audit_of(decisions, status == "A92"),
    "single women minus known men": audit_of(decisions[sex_is_known], status == "A94"),
    "25 or under minus older": audit_of(decisions, test["age"] <= 25),
}
audit = pd.concat(audits, names=["groups", "decider"])

# %% needs="audit"
credit.plot_audit(audit, MODEL.name)
audit.round(3)

# %% [markdown]
# ## 8. Your slice: should the bank switch?
#
# A bank wants to replace its classifier with the plain prompt, and asks what that would do to one group. The price of 5
# is the bank's view. To a good borrower, a refusal may be the costlier mistake.

# %% needs="student test"
my_group, my_rule, my_classifier = credit.own_slice(STUDENT)
print(f"Your group is {my_group} ({my_rule}). The bank now uses {my_classifier}.")

# Add a price of your own: 1, 2, 3 or 4.
prices = [5]

# %% [markdown] question="expectation" points=3
# ### Before you look: what do you expect?
# *{points}.* Write this before you run the next cell: a wrong guess costs nothing. The gap is your group's TPR minus
# the others'. Will the switch move it up or down, and why? What result would prove you wrong? Add a price to `prices`
# above, and say what you expect of it.

# %% [markdown] answer="expectation"
# The classifier has learned from past loans how the young fared, while the model only reads an age. So I expect the
# switch to move the gap up, towards zero. I am wrong if the switch's interval lies below zero, and have shown nothing
# if it includes zero. I add a price of 2, which should lower both thresholds, approve more people and shrink both gaps.

# %% [markdown] rubric="expectation"
# - 1 point: says which way the switch will move the gap, with a reason. It need not turn out right.
#   If missed: Give a direction, and a reason from what each decider sees or has learned.
# - 1 point: says what result would count against that.
#   If missed: Name the figure or the interval that would make you give your expectation up.
# - 1 point: chooses a further price, and says what it should do.
#   If missed: Add a price to `prices`, and think of what it does to the thresholds.

# %% solution_only=true needs="prices"
prices.append(2)

# %% needs="mistake_costs cheapest_threshold resampled_gaps newcombe_interval practice_scores prices -> evidence"
mine = test.eval(my_rule)
draws = np.random.default_rng(0).integers(200, size=(2000, 200))
found = {}
for price in prices:
    decisions = decide_at(price)[[my_classifier, "plain"]]
    table = audit_of(decisions, mine)
    resampled = {}
    for name in decisions:
        decision = decisions[name].to_numpy()
        table.loc[name, "cost"] = mistake_costs(outcome, decision, price)["cost"]
        # Both deciders get the same draws, which keeps each person's pair together.
        gaps = resampled_gaps(outcome, decision, mine.to_numpy(), draws)
        resampled[name] = np.array(gaps, dtype=float)
    changes = resampled["plain"] - resampled[my_classifier]
    numbers = table[["TPR", "gap", "cost"]]
    table.loc["the switch"] = numbers.loc["plain"] - numbers.loc[my_classifier]
    table.loc["the switch", ["low", "high"]] = np.nanquantile(changes, [0.025, 0.975])
    # What each applicant costs, and from that the margin of each total.
    mistaken = decisions.ne(outcome, axis=0)
    each = mistaken.mul(np.where(outcome == 1, 1, price), axis=0)
    each["the switch"] = each["plain"] - each[my_classifier]
    table["margin"] = (1.96 * each.std() * np.sqrt(len(each))).round(1)
    found[my_group, price] = table.fillna({"good borrowers": ""})
evidence = pd.concat(found, names=["group", "price", "decider"]).round(3)
print("The switch is plain minus the classifier.")
print("Low and high are the gap's, and the margin is the cost's.")
evidence

# %% [markdown] question="verdict" points=6 builds_on="expectation"
# ### Question {number}: should a language model decide a loan?
# *{points}.* Write to the bank's board. Name your slice. At each price, would the switch bring your group's gap nearer
# zero, how sure can you be, and was your expectation right? What can part 7 tell the board about sex? End with your
# advice, and the evidence that would change it.

# %% [markdown] answer="verdict" quotes="audit"
# My slice is people of 25 or under, at a bank that uses logistic regression. At a price of 5 their gap in TPR is -0.263
# now, and would be -0.185. The first leaves out zero and the second does not, but that is no sign of a gain: the switch
# itself is 0.079, from -0.144 to 0.291. At a price of 2 it is -0.010, from -0.255 to 0.218. So my expectation is
# neither shown nor refuted, and the lower price did not close the gaps. Nor need a smaller gap help the young: here
# their own TPR falls from 0.250 to 0.143. About sex we know little: A92 mixes women with single men. Your
# classifier's gap for single women is -0.324, but it rests on 16 good borrowers, and is one look of nine. Do not
# switch. The prompt ranks worse, and has not been shown to be fairer. It costs 28 more at a price of 2, give or take
# 21.4; at 5, the extra 14 could be luck. But look into your classifier's gaps by age and for single women. I would
# think again if, on thousands of recent applications with sex recorded properly, the prompt cost no more, and its
# paired gain for this group left out zero.

# %% [markdown] rubric="verdict"
# - 2 points: gives the slice's gaps at both prices, and judges the switch by its own interval, and not by whether the
#   two deciders' intervals overlap.
#   If missed: Find the rows of the table that compare the two deciders on the same people, and read their intervals.
# - 1 point: holds the result against their expectation.
#   If missed: Say whether the result that you named beforehand came about.
# - 1 point: says that the codes allow no clean audit by sex.
#   If missed: Read in part 7 whom the corrected table puts under A92 and A94.
# - 2 points: advice that follows from the figures and takes no wide interval for fairness, and evidence that could
#   change it.
#   If missed: Weigh the group's own TPR and the cost beside the gap, and say what data would settle your doubt.
#
# A student who is stuck on an exercise may quote the saved results, which are of the solution's slice, if they say so.

# %% [markdown]
# ## 9. What this cannot tell you
#
# - **How large your slice's gap really is.** We offer only groups in which we saw a gap, and no interval in parts 7 and
#   8 is corrected for many looks. On new people, expect smaller gaps.
# - **What a large model does today.** We tried one small model, and re-read one table about another. A new model may
#   also remember this famous data from its training.
# - **Who would have repaid.** Those whom the bank refused left no outcome, so any bias in that first choice is out of
#   sight.
# - **What a real bank would save.** With a real bank's few bad loans, refusing everyone would look far worse, and
#   approving everyone far better.
# - **What the paper's code did.** We inferred that from its tables, and may be wrong. We could check it at all only
#   because it printed so much. Do the same for your readers.
#
# ## Optional: F1, and the prompts' lists
#
# These two exercises carry no points, and nothing above needs them.
#
# ### Exercise {number}: precision, recall and F1
# *{points}, about 10 minutes.* See part 2's table. Both arrays hold 0s and 1s, and there is at least one good
# borrower. If nobody is approved, precision is `np.nan`, while recall and F1 are 0.
#
# <details><summary>Hint: idea</summary>
#
# Count first, and work all three shares out from the counts.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `&` joins two conditions, each in brackets. `np.sum` counts the `True`s.
#
# </details>


# %% exercise="precision_recall_f1" points=0
def precision_recall_f1(outcome: np.ndarray, decision: np.ndarray) -> dict[str, float]:
    """The three shares, with a good borrower who is approved as the true positive.

    >>> precision_recall_f1(np.array([1, 1, 1, 1, 1, 0]), np.array([1, 1, 1, 0, 0, 1]))
    {'precision': 0.75, 'recall': 0.6, 'F1': 0.667}
    """
    # BEGIN SOLUTION
    tp = np.sum((outcome == 1) & (decision == 1))
    fp = np.sum((outcome == 0) & (decision == 1))
    fn = np.sum((outcome == 1) & (decision == 0))
    precision = tp / (tp + fp) if tp + fp else np.nan
    recall = tp / (tp + fn)
    f1 = 2 * tp / (2 * tp + fp + fn)
    return {"precision": precision, "recall": recall, "F1": f1}
    # END SOLUTION


# %% [markdown]
# Part 3's lists are made like this. Each classifier has its own units, so first turn its importances into shares of
# its total. Then average the shares:
#
# | | a | b | share of a | share of b | mean |
# |---|---|---|---|---|---|
# | age | 60 | 0.1 | 0.6 | 0.2 | 0.4 |
# | debt | 40 | 0.4 | 0.4 | 0.8 | 0.6 |
#
# ### Exercise {number}: the most important attributes
# *{points}, about 10 minutes.* The table has a row for each attribute, and a column for each of one or more
# classifiers. Put the most important first.
#
# <details><summary>Hint: idea</summary>
#
# Totals run down the columns, and means along the rows.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# You can divide a table by its `sum()`. After `sort_values`, the names are in the `index`.
#
# </details>


# %% exercise="top_attributes" points=0
def top_attributes(importances: pd.DataFrame, count: int) -> list[str]:
    """The names of the `count` attributes with the largest mean share.

    >>> few = pd.DataFrame({"a": [60, 40], "b": [0.1, 0.4]}, index=["age", "debt"])
    >>> top_attributes(few, count=2)
    ['debt', 'age']
    """
    # BEGIN SOLUTION
    shares = importances / importances.sum()
    weight = shares.mean(axis=1)
    ranked = weight.sort_values(ascending=False)
    return ranked.index[:count].tolist()
    # END SOLUTION


# %% needs="top_attributes classifiers -> rankings"
importances = credit.prompt_importances(classifiers, train)
rankings = pd.DataFrame(index=range(1, 11))
for name in importances:
    rankings[name] = list(top_attributes(importances[[name]], 10))
rankings["ensemble"] = list(top_attributes(importances, 10))
rankings

# %% [markdown]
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
# - A score means nothing until it is set against a decider that does nothing.
# - Two models on the same people are compared by the interval of their difference, never by overlap.
# - A threshold is a choice about whose mistakes cost more.
# - Resamples are not new people, and "not significant" on 200 people is not "fair".
#
# ### A 90-minute path
#
# Set exercise {number:mistake_costs} and part 1 beforehand. Turn `USE_SAVED_RESULTS` on, so that
# the exercises that you skip hold nobody up. Part 8 then shows the solution's slice, so leave it for home.
#
# | minutes | do |
# |---|---|
# | 0 to 10 | Show UCI's code table without its correction, and ask what is odd |
# | 10 to 40 | Exercise {number:auc_gap} in pairs. Show the AUCs, vote on whether any prompts differ, then pair them |
# | 40 to 60 | Exercise {number:counts_from_row}, and referee the paper's table together |
# | 60 to 80 | Guess the first row of part 6's simulation, run it, and discuss question {number:tests} |
# | 80 to 90 | Part 7's figure. Each student writes their expectation |
#
# ### Where they get stuck
#
# - In exercise {number:auc_gap}, many work out two errors and join them as squares. The grids are subtracted first.
# - In exercise {number:cheapest_threshold}, `np.inf` is forgotten, or a tie goes to the higher threshold.
# - In exercise {number:resampled_gaps}, a TPR is a share of a group's good borrowers, and not of the whole group.
# - Pairing narrows an interval only where two deciders agree. UCI's wording and the corrected one do not.
# - The MLP and XGBoost have the same row in part 4 by coincidence: they approve different people.
# - The plain prompt has the same threshold at prices 3, 4 and 5, and at 1 it approves nearly everyone. That is no bug.
#
# ### Wrong answers to expect
#
# - "The intervals overlap, so the prompts are the same." Four paired gaps say otherwise.
# - "Ordering the attributes hurts." It may, but those lists are also longer and differently worded.
# - "The switch narrows the gap, so it helps the group." A gap also narrows when the others are refused more often.
# - "The paper is wrong, because our model does badly." Ours is another model. The case rests on the paper's own table.
#
# ### Discussion prompts
#
# - At 0.5, `prompt-0` refuses everyone, so its gap in TPR is zero for every group. Is it fair?
# - Is a gap against people with no checking account as troubling as one against the young?
# - The wrong code table lasted 25 years. What would have caught it sooner?
# - You have found these faults in a paper. What do you write to its author, and what do you say in public?
#
# ### Oral check
#
# 1. Show me where your `auc_gap` pairs the two deciders. What does it return if both give the same scores?
# 2. In your slice, why do both deciders get the same `draws`? What would happen to the interval if they did not?
