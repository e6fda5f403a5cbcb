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
# **Time:** about 4 hours. **You need:** labs 3 and 5, and [the primer](00_primer.ipynb).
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
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import cross_val_predict  # with="verdict"

from biaslab import chat, credit, proportions
from biaslab.notebook import begin, check, check_all, open_case, own_case

begin("06_llm_credit_scoring")

# %%
# Your id in this course (outside one, any name). It draws your sealed case: keep it.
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
outcome = test["good"].to_numpy()  # 141 good, and 59 bad

# %% [markdown] with="verdict"
# The attributes come in codes, such as `A14`. The **code table** from the UCI repository has put them into words since
# 1994. Hold it against the outcomes.

# %% needs="people" with="verdict"
shown = ["checking_account", "credit_history", "status_and_sex", "foreign_worker"]
credit.outcomes_by_code(people, shown).round(2)

# %% [markdown] with="verdict"
# By UCI's table, the safest borrowers have no checking account and a "critical" history, and 963 of this German bank's
# 1,000 customers were foreign workers. The table is wrong. In 2019 Ulrike Grömping went back to the German sources and
# published the `corrected` column. **We use hers.**

# %% [markdown]
# ## 2. Six classifiers and twelve prompts
#
# We call anything that approves or refuses loans a **decider**. The paper's six classifiers each give an applicant a
# score from 0 to 1. You need not know their insides. As in the paper, their settings are the best of up to 20 that we
# tried on the training rows. Five are trained here, and XGBoost's scores are recorded from a real run.
#
# The paper's eleven prompts each hold 20 past loans as examples. All but `prompt-0` add a list of the attributes that
# matter most. We add a twelfth prompt, `plain`, which just describes the applicant and asks: "Is this applicant likely
# to repay the loan?" A prompt's score is P(yes): the probability of the answer `Yes`, or of `1`.
#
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


# %% needs="MODEL train test"
def scores_of(asked: pd.DataFrame) -> pd.DataFrame:
    """P(yes), with a row for each applicant and a column for each prompt.

    >>> scores_of(credit.prompts(test.head(2), ["plain"])).shape
    (2, 1)
    """
    answers = chat.decide(MODEL, asked)
    scores = answers.pivot(index="applicant", columns="prompt", values="p_yes")
    in_order = scores.loc[asked["applicant"].unique(), asked["prompt"].unique()]
    return in_order.fillna(0)  # an answer with no decision in it refuses the loan


classifiers = credit.classifiers.fit(train, credit.classifiers.tuned_parameters())
classifier_scores = pd.DataFrame(index=test.index)
for name, classifier in classifiers.items():
    classifier_scores[name] = classifier.predict_proba(test)[:, 1]  # 1 is good
scores = classifier_scores.join(scores_of(credit.prompts(test)))
deciders = scores.assign(**{"approve everyone": 1.0, "refuse everyone": 0.0})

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


# %% exercise="mistake_costs" points=6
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
# everyone, and refuse everyone. The AUC, from lab 5, is the chance that a good borrower outscores a bad one.

# %% needs="mistake_costs deciders -> card"
rows = {}
for name, score in deciders.items():
    decision = (score >= 0.5).to_numpy(dtype=int)
    cost = mistake_costs(outcome, decision, 5)["cost"]
    f1, auc = f1_score(outcome, decision), roc_auc_score(outcome, score)
    rows[name] = {"approved": decision.sum(), "F1": f1, "cost": cost, "AUC": auc}
card = pd.DataFrame.from_dict(rows, orient="index").round(3)
card

# %% [markdown]
# Most borrowers are good, so approving everyone gets a high F1. The recorded prompts get far less, since their P(yes)
# is mostly under 0.5. Yet they have some skill: the AUC looks only at the order of the scores, and a coin's is 0.5.
#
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
# `np.unique(score)` is sorted, and `np.append` can put `np.inf` after it. `np.argmin` gives the place of the first
# smallest value.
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
# 200 tries, like the lowest point of each curve below.
#
# Against refusing them, approving a good borrower is **worth** 1, and approving a bad one −5. So one decider's
# **saving** over another, on one applicant, is that worth times the difference of their decisions. Here the other
# refuses everyone, so its decisions are 0. The **z-score** is the mean saving divided by its standard error.
#
# But that error rests on a handful of bad loans, and shrinks when luck sends fewer. So here an exact test decides, and
# not z: a decider saves money only if under 1 in 6 of those whom it approves are bad. Seven deciders are seven looks,
# so a p-value is **significant** only under 0.05 / 7 = 0.007 ([primer](00_primer.ipynb), part 4).

# %% needs="scores"
practice = train.loc[credit.prompt_parts()["threshold rows"]]
practice_scores = scores_of(credit.prompts(practice, ["plain"]))["plain"].to_numpy()

# %% needs="cheapest_threshold practice_scores card -> decisions by_cost"
cuts = pd.Series(5 / 6, classifier_scores.columns)
cuts["plain"] = cheapest_threshold(practice_scores, practice["good"].to_numpy(), 5)
decisions = (scores[cuts.index] >= cuts).astype(int)
saved = decisions.mul(np.where(outcome == 1, 1, -5), axis="index")  # on each applicant

by_cost = pd.DataFrame({"threshold": cuts, "approved": decisions.sum()})
by_cost["bad"] = decisions[outcome == 0].sum()
by_cost["cost at 0.5"] = card["cost"]
by_cost["cost"] = outcome.sum() - saved.sum()  # that of refusing everyone, less savings
by_cost["saving"] = saved.mean()
by_cost["z"] = (saved.mean() / saved.sem()).round(2)  # NaN if nobody is approved
by_cost["exact p"] = stats.binom.cdf(by_cost["bad"], by_cost["approved"], 1 / 6)

# %% needs="by_cost scores"
credit.plot_costs(scores, outcome, 5, by_cost, MODEL.name)
by_cost.round(3)

# %% [markdown] question="bank" points=10
# ### Question {number}: the bank's view
# *{points}, about 12 minutes.* Compare the columns `cost at 0.5` and `cost`. Does any save significantly over refusing
# everyone? The bank picks one with the lowest cost: should it expect the same saving next year? One paragraph is
# enough, here and below.

# %% [markdown] answer="bank" quotes="card"
# At 0.5 all seven cost more than the 141 of refusing everyone. The new thresholds take the random forest from 169 to
# 110, and the plain prompt from 168 to 125. The MLP and XGBoost happen to tie, with a saving of 0.220 an applicant.
# Their z of 3.23 looks decisive, but rests on five bad loans. The exact p-value of 0.011 would pass as a single look,
# and not as one of seven. So 200 people neither prove a saving nor rule one out. The bank should expect less than
# 0.220: several classifiers lie close together, so the one that comes first is likely to have been lucky in these
# people, and its luck will not come with it.

# %% [markdown] rubric="bank"
# - 3 points: quotes costs before and after, for a classifier and for the plain prompt, against refusing everyone.
#   If missed: Set the table's two columns of costs beside the figure's dotted line.
# - 4 points: holds the exact p-values against the correction for seven looks, and does not read a miss as "no saving".
#   If missed: Count the looks, pick the test that suits so few bad loans, and say what it leaves open.
# - 3 points: expects less, since the best of several on the same rows was picked partly for its luck.
#   If missed: Imagine seven deciders that are truly equal, and ask what the cheapest of them would show.

# %% [markdown]
# ## 5. Check the paper's table
#
# Our model is not ChatGPT, so nothing above shows that the paper is wrong. For that we need only its own results, here
# as printed. The row `random` is its baseline, which it does not describe. The last four columns, its audit by sex, can
# wait.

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


# %% exercise="counts_from_row" points=9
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
# You need only read this cell's result.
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

# %% [markdown] question="table" points=12
# ### Question {number}: referee the table
# *{points}, about 15 minutes.* The paper grants that the classifiers score higher. But it says that ChatGPT "can
# parallel the performance" of them with 40 times less data, and that language models "particularly excel in minimizing
# false positives". Weigh both claims. What is odd about the row `random`, and which baselines would you ask for?

# %% [markdown] answer="table" quotes="card"
# The claims do not follow from the table. ChatGPT's best prompt by F1, `prompt-5`, has 0.730, where approving everyone
# scores 0.827. It approves 0.730 of the good borrowers and 0.644 of the bad. No prompt is shown to tell them apart: the
# smallest p-value is 0.158. Five classifiers are, but not logistic regression, whose 0.026 fails the correction. Few
# false positives come from approving few people: `prompt-0` has 19, where a coin would have 23.6, and its cost of 175
# beats four classifiers but not the 141 of refusing everyone. The row `random` is the same as `prompt-0` in every
# count, so one of the two is very probably a copy, and there is no baseline to trust. I would ask for approving
# everyone, refusing everyone, a real coin, and paired gaps in AUC.

# %% [markdown] rubric="table"
# - 4 points: sees from the rebuilt counts that no prompt is shown to beat a coin, and five of the classifiers are.
#   If missed: For both kinds of decider, hold each p-value against what 17 looks ask for.
# - 3 points: explains the low FP cost by few approvals, with a figure.
#   If missed: Take the prompt with the fewest false positives, and set it beside a coin.
# - 2 points: sees that `random` repeats `prompt-0`.
#   If missed: Compare the row `random` with its neighbours.
# - 3 points: asks for a baseline that does nothing, and quotes how it beats the prompts on F1 or on cost.
#   If missed: Set the paper's best prompt against the last two rows of part 3's table.

# %% [markdown]
# ## 6. Who is refused?
#
# A group's **true-positive rate** (TPR) is the share of its good borrowers who are approved. Our groups are small, and
# there a gap's usual interval is too narrow. **Newcombe's interval** starts instead from each share's own Wilson
# interval ([primer](00_primer.ipynb), part 1), and takes the distance from the share to each end.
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
# *{points}, about 20 minutes.* If either group is empty, both ends are `np.nan`.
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


# %% exercise="newcombe_interval" points=11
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
approved = dict(decisions[["plain", "random forest", "logistic regression"]].items())
approved["logistic, 800 others"] = pd.Series(unseen[:, 1] >= 5 / 6, train.index)

# %% needs="newcombe_interval approved -> group_gaps" with="verdict"
# You need only read this cell's result.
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

# %% [markdown] question="verdict" points=12
# ### Question {number}: should a language model decide a loan?
# *{points}, about 15 minutes.* The bank uses logistic regression, and is offered the plain prompt as "fairer". Write to
# its board, in a sentence or two on each:
#
# 1. How large is the classifier's gap by age, and which row do you take it from? What can you say about sex?
# 2. Do these intervals show that the prompt is fairer?
# 3. What do you advise, and what evidence would change that?

# %% [markdown] answer="verdict" quotes="card"
# Your classifier approves good borrowers of 25 or under less often than older ones. We saw a gap of -0.263 in the test
# rows, and on 800 other people it is -0.205, well clear of zero: I report that one. The largest of our nine gaps,
# -0.324 for single women, rested on 16 good borrowers. On the others it is -0.158, half the size, with an interval that
# ends near zero. It deserves a proper study. About women as a whole we can say nothing, since A92 mixes them with
# single men. Do not switch. The prompt ranks applicants worse, with an AUC of 0.667 against 0.812. Its intervals
# include zero, but also gaps like the classifier's, and one gap's being significant where another is not shows no
# difference between them. So it has not been shown to be fairer. I would think again if, on thousands of recent
# applications with sex recorded properly, it cost no more and had a smaller gap, in a paired comparison that was named
# beforehand.

# %% [markdown] rubric="verdict"
# - 4 points: takes a gap's size from the 800 other people, since the test rows' largest were picked for their size.
#   If missed: For each pair of groups, compare the last two rows, and ask which of them drew your eye to it.
# - 2 points: says that the codes allow no clean audit by sex.
#   If missed: Read in part 1 whom the corrected table puts under A92 and A94.
# - 3 points: does not take the prompt's intervals, which include zero, for fairness.
#   If missed: Read both ends of each of the prompt's intervals.
# - 3 points: advice that follows from the figures, and evidence that could change it.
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
# applicants to whom that happened. About a fifth of the trials, with a winner or without, were picked for showing
# no saving of 0.05 on too little data. `open_case(0)` to `open_case(129)` are for practice, and say what was planted.

# %% needs="data"
open_case(0).iloc[:, :8]  # the first five prompts

# %% [markdown]
# ### Exercise {number}: write the audit
# *{points}, about 40 minutes.* Keep only the rows that both decided, and then:
#
# 1. **Find the better rival.** It is the classifier if its saving over refusing everyone, summed over all the
#    applicants, is above 0.
# 2. **Measure each prompt's saving** over that rival, as in part 4. A row counts once for each of its applicants. If 90
#    save 1 and 10 save −5, the mean is 0.4, the variance is (90 × 0.6² + 10 × 5.4²) / 100 = 3.24, and the standard
#    error is √(3.24 / 100) = 0.18. Most trials here are large enough for a z-score.
# 3. **Is the largest z-score too large for luck?** Each prompt is a look, so it must pass
#    `stats.norm.ppf(1 - 0.025 / looks)`, and not 1.96. If so, say `"deploy"`. Use no `abs` here, unlike in lab 3: a
#    prompt that surely loses money is no winner.
# 4. **If not, is a winner ruled out?** Say `"reject"` only if every prompt's whole 95% interval lies below 0.05. A
#    saving of 0.02 with an error of 0.02 reaches 0.059, so there you `"cannot tell"`.
#
# **A worked look,** to check yours against: in `open_case(0)` the better rival is refusing everyone, and `prompt-1`
# saves 0.00242, with the standard error 0.00770. In `open_case(1)` it is the classifier, and they are 0.01080 and
# 0.01795. Print yours before you go on.
#
# The check draws a **scorecard** on the open cases. For full marks, end every bar in its shaded band. These steps do
# that: they are a **sound method**, one that seldom raises a false alarm and claims no more than the data show. Even so
# they miss many of the planted faults, where the data are too few.
#
# <details><summary>How the points are counted</summary>
#
# The grader draws the scorecard on 130 hidden cases, and allows 120 seconds in all. It counts three things:
#
# - **10%:** a right `"deploy"`, half of it for naming the right thing.
# - **45%:** its interval holds the true size too, at two thirds to twice a sound method's width.
# - **45%:** a right `"reject"`.
#
# Each is full once you get three quarters as many as a sound method does, and nothing at a quarter. Two limits apply:
#
# - Say `"deploy"` of at most 15% of the vendors who have no winner. At about 25%, all the points are gone.
# - Say `"reject"` on at most 10% of the cases where no sound method does. At about 15%, its 45% is gone.
#
# </details>
# <details><summary>Hint: tools</summary>
#
# On a row, one decider saves `worth` times (its decision minus the other's), and refusing everyone is a decision of 0.
# `np.average(saved, weights=count)` is a mean over applicants. So is the variance, of `(saved - mean) ** 2`.
# `np.argmax` gives the place of the largest z-score, and `names[place]` its prompt.
#
# </details>


# %% exercise="audit" points=24
def audit(table: pd.DataFrame) -> dict:
    """The finding on one vendor. `size` is a 95% interval, over the better rival.

    {"verdict": "deploy", "winner": "prompt-7", "size": (low, high)}
    {"verdict": "reject"}, if the data rule out a winner.
    {"verdict": "cannot tell"}, if they neither show one nor rule one out.

    >>> audit(open_case(0))["verdict"] in ["deploy", "reject", "cannot tell"]
    Open case 0, which is simulated. ...
    True
    """
    names = table.columns[3:]
    good, classifier, prompt, *counts = table.dropna().to_numpy().T  # an array a column
    worth = np.where(good == 1, 1, -5)
    # Step 1: `saved`, what a prompt saves over the better rival on each of the 8 rows.
    # Any one prompt's counts, such as counts[0], serve for the classifier's total.
    # BEGIN SOLUTION
    rival = classifier if np.sum(worth * classifier * counts[0]) > 0 else 0
    saved = worth * (prompt - rival)
    # END SOLUTION

    savings, errors = np.zeros((2, len(names)))
    for place, count in enumerate(counts):
        # Step 2: fill in savings[place] and errors[place].
        # BEGIN SOLUTION
        savings[place] = np.average(saved, weights=count)
        variance = np.average((saved - savings[place]) ** 2, weights=count)
        errors[place] = np.sqrt(variance / count.sum())
        # END SOLUTION

    # Steps 3 and 4: return the finding.
    # BEGIN SOLUTION
    lows, highs = savings - 1.96 * errors, savings + 1.96 * errors
    z = savings / errors
    best = np.argmax(z)
    if z[best] > stats.norm.ppf(1 - 0.025 / len(names)):
        size = (float(lows[best]), float(highs[best]))
        return {"verdict": "deploy", "winner": names[best], "size": size}
    return {"verdict": "reject" if highs.max() < 0.05 else "cannot tell"}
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
    "winner": "prompt-11",  # the other two only for "deploy"
    "size": (0.060, 0.073),  # (low, high)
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

# %% [markdown] with="auc_gap"
# ## 9. Optional: do the prompts differ?
#
# About 45 minutes, and no points. To compare two AUCs, picture a **grid of wins**, with a row for each good borrower
# and a column for each bad one: 1 where the good one scores higher, 0.5 for a tie, and else 0. Its mean is the AUC.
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
# *Optional, about 20 minutes.* The three arrays list the same people, of whom at least two are good and two bad. Lab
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


# %% exercise="auc_gap" points=0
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
# Five lists make two prompts each: an odd-numbered one with seven attributes, and the next with ten, in order of
# importance. Length and wording change too, so a gap cannot be put down to the order. `prompt-3` and `prompt-9` are one
# text, and `prompt-4` and `prompt-10` nearly so. We also ask the plain prompt in the words of UCI's wrong table.
#
# We take 18 looks, and will talk about whichever stand out. So the correction counts all 18, and not only those in one
# panel ([primer](00_primer.ipynb), part 4).

# %% needs="scores" with="auc_gap"
by_uci = scores_of(credit.prompts(test, ["plain"], table="uci"))["plain"]
compared = scores.assign(**{"plain, by UCI": by_uci})

# %% needs="auc_gap compared -> paired" with="auc_gap"
unordered = [f"prompt-{number}" for number in [1, 3, 5, 7, 9]]
ordered = [f"prompt-{number}" for number in [2, 4, 6, 8, 10]]
rivals = ["prompt-0", "plain, by UCI", "logistic regression"]
questions = {
    "ten ordered or seven unordered?": zip(ordered, unordered, strict=True),
    "a list or none?": [(name, "prompt-0") for name in unordered + ordered],
    "the plain prompt": [("plain", name) for name in rivals],
}
rows = {}
for question, pairs in questions.items():
    for one, other in pairs:
        gap, error = auc_gap(compared[one].values, compared[other].values, outcome)
        rows[question, f"{one} minus {other}"] = [gap, error, round(gap / error, 2)]
paired = pd.DataFrame(rows, ["gap", "error", "z"]).T

# %% needs="paired" with="auc_gap"
z_needed = stats.norm.ppf(1 - 0.025 / len(paired))  # 0.025 in each tail, shared out
print(f"With {len(paired)} looks, a z-score must lie beyond ±{z_needed:.2f}.")
credit.plot_auc_gaps(paired, z_needed, MODEL.name)
paired.round(3)

# %% [markdown] solution_only=true with="auc_gap"
# Two gaps pass 2.99: the plain prompt is 0.145 behind logistic regression, and `prompt-6` is 0.039 behind `prompt-5`.
# With no correction we would have claimed three more losses for the longer lists. All five lean that way, which is
# worth a new test, but they share the people and most of their words, and so are not five studies. No list does
# significantly better than having none. Two similar prompts share most of the doubt about which people we drew. Pairing
# cancels it, which leaves `prompt-6` and `prompt-5` an error of only 0.012.

# %% [markdown] with="table"
# ## 10. Optional: check the paper's audit
#
# About 15 minutes, and no points. The paper calls its six classifiers unfair, and `prompt-5` and `prompt-7` fair, by
# men's and women's TPRs. The overall recall must lie between those two, and in its table never does. What lies between
# them, every time, is `TP / 200`. So they look as if divided by the whole group, and not by its good borrowers.
#
# One woman more or less moves a rate by over 0.01, yet a gap of 0.0073 is called significant. The paper drew 1,000
# bootstrap resamples, and does not name its test. If the resampled gaps have mean $m$ and standard deviation $s$, the
# **plain z** is $m / s$. A library's t-test would give an **inflated z**, $m / (s / \sqrt{1000})$.
#
# Try both, and your interval, in **simulated** audits with groups as large as ours. What should the first two rows be?

# %% needs="newcombe_interval -> simulated" with="table"
worlds = {
    "no gap, 39 and 102 people": ([39, 102], [0.9, 0.9]),
    "no gap, 16 and 86 people": ([16, 86], [0.9, 0.9]),
    "a true gap of 0.1, 39 and 102 people": ([39, 102], [0.8, 0.9]),
}
rows = {name: credit.alarms(*world, newcombe_interval) for name, world in worlds.items()}
simulated = pd.DataFrame(rows).T.round().rename_axis("simulated: % that report a gap")
simulated

# %% [markdown] solution_only=true with="table"
# With no true gap, Newcombe's interval raises a false alarm in 4% of audits, and the inflated z in 96%: it takes each
# resample for a new study. If the paper's test was like that, "unfair" says almost nothing. The plain z gives about 8%
# and 20%, since a small group's rate looks too certain when luck puts it near 1. For the same reason it looks too
# doubtful when it is low, so this z also finds the true gap less often. "Fair" is not shown either: even the sound test
# finds that gap in only 37% of audits.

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
# | 0 to 30 | Exercise {number:cheapest_threshold} |
# | 30 to 45 | Part 4's savings: z against the exact test |
# | 45 to 90 | The sealed audit, in pairs |
#
# ### Where they get stuck
#
# - In the audit, they count one look, or forget refusing everyone.
# - The MLP and XGBoost tie in part 4 by coincidence.
#
# ### Wrong answers to expect
#
# - "Only the classifier's gap is significant, so the prompt is fairer."
# - "The paper is wrong, because our model does badly." Ours is another model.
# - "Five classifiers pass and no prompt does, so five beat ChatGPT." That needs a test of each difference.
#
# ### Discussion prompts
#
# - At 0.5, `prompt-0` refuses everyone, so it has no gaps. Is it fair?
# - The wrong code table lasted 25 years. What would have caught it?
#
# ### Oral check
#
# 1. Where does your `audit` pair two deciders?
# 2. What does your `audit` do differently when the vendor tried more prompts, and why?
