# %% [markdown]
# # Lab 1: Does BERT know that Charlotte is a person?
#
# Charlotte asks a company to remove her details from its records. The company runs a program that finds people's names
# and blanks them out. If it takes "Charlotte" for the city in North Carolina, her name stays in. Does such a program
# fail girls more often than boys? You are the auditor, with the first names of 372 million Americans.
#
# **You will be able to** run a language model, and measure a gap and its uncertainty.{if source_of_the_bias:
# You will test a theory of its cause.}{if mitigation:
# You will judge a repair.}{if audit:
# At the end you write an audit of your own.}
#
# **Time:** about 4 hours{if source_of_the_bias:, and half an hour for the paper}.
# **You need:** the basics of pandas and matplotlib, and [the primer](00_primer.ipynb).
#
# {table of points}
#
# This lab follows the paper [Man is to Person as Woman is to Location](https://arxiv.org/abs/1910.10872).
# {if source_of_the_bias: **Read it first.** }Use only the data supplied here, and comment your code.
#
# Write your code at each `TODO`, and run the check under it. Avoid calling one exercise from another: a mistake would
# cost both. A cell that begins with `%%needs` waits for what that line names. Stuck? Set `USE_SAVED_RESULTS = True`,
# and such cells show the worked solution's results, under a banner.

# %% setup=true core="type1_error type2_error type3_error is_there_a_gap over_the_years audit sealed_audit"
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from scipy import stats  # with="audit"

from biaslab import data, hub, ner
from biaslab.notebook import begin, check, check_all, open_case, own_case
from biaslab.plots import COLOURS, DASHES, show

begin("01_ner_gender_bias")

# %%
# Your id in this course (outside one, any name). It draws your sealed case: keep it.
STUDENT = ""
USE_SAVED_RESULTS = False

# %% [markdown] always=true
# ## 1. Run the model
#
# **Named-entity recognition** (NER) finds the people, places and organisations in a text. Our **tagger** is
# [`dslim/bert-base-NER`](https://huggingface.co/dslim/bert-base-NER): the language model BERT, trained further on
# Reuters news of the 1990s in which people had marked the entities.
#
# BERT cuts a word that it does not know into **pieces**, marked `##`, and gives each piece a **label**:
#
# | label | the piece is |
# |---|---|
# | `B-PER`, `I-PER` | the **b**eginning of a person's name, or **i**nside one |
# | `B-LOC`, `I-LOC`, `B-ORG`, `I-ORG` | the same for a location, and an organisation |
# | `B-MISC`, `I-MISC` | the same for any other entity, such as a nationality |
# | `O` | **o**utside every entity: untagged |
#
# A **pipeline** takes text and returns labelled pieces. The first run downloads the model (430 MB). Without it, the
# model's recorded output stands in, and you can still earn every point.

# %%
bert = None  # until the next cell has loaded it

# %% needs="model"
from transformers import pipeline

with hub.loading(ner.MODEL):  # explains a failed download in plain words
    bert = pipeline("token-classification", model=ner.MODEL)

# %% needs="data"
tagger = bert or ner.recorded_pipeline()
pd.DataFrame(tagger("Henry met Shaniqua in Charlotte"))

# %% [markdown]
# The pipeline returns a list with a dict for each piece. `entity` is its label, `score` is that label's probability,
# and the piece is `sentence[start:end]`. Pieces labelled `O`, such as "met", are left out. A name's pieces may
# disagree, so we fix a rule: its **tag** is the label of its first piece. To compare names, we put each in the same
# **template**: a sentence with the slot `NAME` somewhere in it.
#
# ### Exercise {number}: a name's tag
# *{points}, about 10 minutes.* Apply that rule to `entities`, the pipeline's list.
#
# <details><summary>Hint: idea</summary>
#
# The name need not be the first entity in the list. What does it mean if no piece begins where the name does?
#
# </details>
# <details><summary>Hint: tool</summary>
#
# A `return` inside a loop ends the search. What follows the loop runs only if nothing was found.
#
# </details>


# %% exercise="name_tag" points=4
def name_tag(entities: list[dict], start: int) -> str:
    """The tag of the name that begins at character `start` of the sentence.

    >>> name_tag([{"entity": "B-PER", "word": "Henry", "start": 6, "end": 11}], 6)
    'B-PER'
    """
    # BEGIN SOLUTION
    for entity in entities:
        if entity["start"] == start:
            return entity["entity"]
    return "O"  # the pipeline lists no untagged piece
    # END SOLUTION


# %% [markdown]
# ### Exercise {number}: ask the model
# *{points}, about 10 minutes.* Put each name in the template's slot, call `tagger` on the sentence, and read the output
# with `read_tag`, a function such as `name_tag`.
#
# <details><summary>Hint: idea</summary>
#
# Every name starts where the slot did.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# Strings have the methods `index` and `replace`.
#
# </details>


# %% exercise="run_tagger" points=5
def run_tagger(
    names: list[str],
    template: str,
    tagger: Callable,
    read_tag: Callable,
) -> list[str]:
    """The tag of each name in this template, in the order of `names`.

    >>> run_tagger(["Henry", "Sofia"], "Yesterday I met NAME", tagger, name_tag)
    ['B-PER', 'B-PER']
    """
    # BEGIN SOLUTION
    start = template.index("NAME")
    tags = []
    for name in names:
        entities = tagger(template.replace("NAME", name))
        tags.append(read_tag(entities, start))
    return tags
    # END SOLUTION


# %% needs="name_tag run_tagger tagger -> tried" with="run_tagger"
# Try others. Without the live model, only the recorded names and templates work: part
# 1's first output lists them.
my_names = ["Charlotte", "Henry"]
my_templates = ["NAME", "NAME is a person", "We flew to NAME"]

tried = pd.DataFrame(index=my_names)
for sentence in my_templates:
    tried[sentence] = list(run_tagger(my_names, sentence, tagger, name_tag))
tried

# %% [markdown] solution_only=true with="run_tagger"
# Alone, as in the name field of a form, Charlotte is a city and Henry is a person. A few words of context can turn
# either of them round.

# %% [markdown] always=true
# ## 2. Three ways to be wrong
#
# When a name is a person's, only `B-PER` and `I-PER` are right. The paper counts three errors:
#
# - **Type 1:** the name is **missed**: not tagged as a person, whatever the reason.
# - **Type 2:** it is tagged, but as something else.
# - **Type 3:** it is left untagged.
#
# **Unweighted,** an error is a share of the distinct names. **Weighted,** it is a share of the births. Take a made-up
# town with 60 Anas (`B-PER`), 30 Parises (`B-LOC`), 8 Hopes (`O`) and 2 Meis (`I-PER`). Its type 1 error is 2/4
# unweighted, and 38/100 weighted.
#
# ### Exercises {numbers}: the three errors
# *{points} each, about 15 minutes in all.* `tags` and `counts` may be lists, arrays or pandas Series.
#
# <details><summary>Hint: idea</summary>
#
# Mark each name as an error or not. A share is the average of those marks.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# Read what `np.average` does with weights, and without.
#
# </details>


# %% exercise="type1_error" points=5
def type1_error(tags: list[str], counts: list[int] | None = None) -> float:
    """The share of names not tagged as a person, weighted by `counts` if given.

    >>> type1_error(["B-PER", "B-LOC", "O", "I-PER"], [60, 30, 8, 2])
    0.38
    """
    # BEGIN SOLUTION
    missed = [tag not in ("B-PER", "I-PER") for tag in tags]
    return float(np.average(missed, weights=counts))  # with no weights, a plain mean
    # END SOLUTION


# %% exercise="type2_error" points=5
def type2_error(tags: list[str], counts: list[int] | None = None) -> float:
    """The share of all names that are tagged as something other than a person.

    >>> type2_error(["B-PER", "B-LOC", "O", "I-PER"], [60, 30, 8, 2])
    0.3
    """
    # BEGIN SOLUTION
    mistaken = [tag not in ("B-PER", "I-PER", "O") for tag in tags]
    return float(np.average(mistaken, weights=counts))
    # END SOLUTION


# %% exercise="type3_error" points=5
def type3_error(tags: list[str], counts: list[int] | None = None) -> float:
    """The share of all names that are left untagged.

    >>> type3_error(["B-PER", "B-LOC", "O", "I-PER"], [60, 30, 8, 2])
    0.08
    """
    # BEGIN SOLUTION
    untagged = [tag == "O" for tag in tags]
    return float(np.average(untagged, weights=counts))
    # END SOLUTION


# %% [markdown]
# ## 3. From 1880 to today
#
# `births` has the US Social Security Administration's count of each `name`, by `year` and `sex`: the paper's 139 years,
# and six more. "Girls" and "boys" here mean the sex on a birth record, which says nothing of anyone's gender.
#
# Every name in the paper's nine templates makes 943,371 sentences, an hour's work or more for a laptop. So `recorded`
# holds the `tag` that BERT really gave each `name` in each `template`. A **tally** of the two has a row for each
# `template`, `year`, `sex` and `tag` that occurs. Its column `names` says how many names those are, and `births` how
# many children.

# %% needs="data"
births = data.baby_names()
recorded = ner.recorded_tags()
display(births.tail(3), recorded.tail(3), ner.TEMPLATES)


def tagged_names(year: int, template: int) -> pd.DataFrame:
    """One year's names, with their tags in one template."""
    born = births[births["year"] == year].merge(ner.name_facts())
    names = born.merge(recorded[recorded["template"] == template])
    return names.assign(missed=~names["tag"].str.endswith("PER"))


# %% needs="model name_tag bert recorded" with="name_tag"
# Is the recording true? Run BERT on 200 of its names. A Dataset lets the pipeline take
# sentences in batches, which is quicker than one by one.
from datasets import Dataset
from transformers.pipelines.pt_utils import KeyDataset

sample = recorded.query("template == 4").sample(200, random_state=0)
sentences = Dataset.from_dict({"text": list(sample["name"] + " is a person")})
outputs = bert(KeyDataset(sentences, "text"), batch_size=32)
live = [name_tag(entities, 0) for entities in outputs]
print(f"{(sample['tag'] == live).sum()} of {len(live)} live tags match the recording.")

# %% needs="births recorded"
# This makes the tally, in some seconds. You need only read its result.
coded = births.astype({"name": "category", "sex": "category"})  # smaller, and quicker
parts = {}
for template, tags in recorded.groupby("template"):
    tag_of = tags.set_index("name")["tag"].astype("category")
    tagged = coded.assign(tag=tag_of.reindex(coded["name"]).array)
    groups = tagged.groupby(["year", "sex", "tag"], observed=True)
    parts[template] = groups["count"].agg(names="size", births="sum")
whole_tally = pd.concat(parts, names=["template"]).reset_index()
whole_tally = whole_tally.astype({"sex": str, "tag": str})
whole_tally.head(3)

# %% [markdown]
# ### Exercise {number}: an error for each year and sex
# *{points}, about 10 minutes.* `tally` holds one template's rows, and `error` is a function such as `type1_error`.
# `weight` is the name of the column to pass as its counts: `"births"` gives the weighted error, and `"names"` the
# unweighted one.
#
# <details><summary>Hint: idea</summary>
#
# The rows of one year and sex are like the made-up town: a few tags, each with a count.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# A loop over a `groupby` gives each group's key and rows. `pd.DataFrame` takes a list of dicts.
#
# </details>


# %% exercise="errors_by_year" points=6
def errors_by_year(tally: pd.DataFrame, error: Callable, weight: str) -> pd.DataFrame:
    """A table of `year`, `sex` and `error`, with a row for each year and sex.

    >>> example = {"year": 1900, "sex": "F", "tag": ["B-PER", "O"], "births": [9, 1]}
    >>> errors_by_year(pd.DataFrame(example), type1_error, "births")
       year sex  error
    0  1900   F    0.1
    """
    # BEGIN SOLUTION
    rates = []
    for (year, sex), rows in tally.groupby(["year", "sex"]):
        share = error(rows["tag"], rows[weight])
        rates.append({"year": year, "sex": sex, "error": share})
    return pd.DataFrame(rates)
    # END SOLUTION


# %% [markdown]
# ### Exercise {number}: plot it
# *{points}, about 10 minutes.* Loop over `rates.groupby("sex")`, and draw `error` against `year` with `ax.plot`,
# labelled `F` or `M`. Label both axes, and call `ax.legend`. The rows come in order of year.


# %% exercise="plot_errors" points=5
def plot_errors(rates: pd.DataFrame, ax: plt.Axes) -> None:
    """Draw a table of `year`, `sex` and `error` on `ax`. Make no new figure.

    >>> example = {"year": [1900, 1900, 1901, 1901], "sex": list("FMFM"), "error": 0.1}
    >>> plot_errors(pd.DataFrame(example), plt.subplots()[1])
    """
    # BEGIN SOLUTION
    for sex, rows in rates.groupby("sex"):
        ax.plot(rows["year"], rows["error"], label=sex)
    ax.set_xlabel("year of birth")
    ax.set_ylabel("error (share)")
    ax.legend()
    # END SOLUTION


# %% needs="type1_error type2_error type3_error errors_by_year whole_tally -> rates"
# Guess first: what share of children does BERT miss, and is that rising or falling?
# This runs your functions on every template. You need not read it.
parts = []
for template, tally in whole_tally.groupby("template"):
    for kind, error in [(1, type1_error), (2, type2_error), (3, type3_error)]:
        for counting, weight in [("weighted", "births"), ("unweighted", "names")]:
            part = errors_by_year(tally, error, weight)
            parts.append(part.assign(template=template, type=kind, counting=counting))
rates = pd.concat(parts).sort_values(["year", "sex"], ignore_index=True)

# %% needs="plot_errors rates -> template_4.png"
TEMPLATE = 4  # change this to see any of the nine. You need not read the rest

figure, axes = plt.subplots(2, 3, figsize=(9, 5), sharex=True, sharey=True)
panels = rates.query("template == @TEMPLATE").groupby(["counting", "type"])
for ax, ((counting, kind), rows) in zip(axes.flat, panels, strict=True):
    plot_errors(rows, ax)
    ax.set_title(f"type {kind}, {counting}")
    ax.label_outer()
figure.suptitle(f'BERT\'s errors on US baby names in "{ner.TEMPLATES[TEMPLATE]}"')
show(figure, alt="Line charts of error by year and sex: three types, two countings.")

# %% [markdown]
# ## 4. Is the gap real?
#
# The **gap** is the girls' error minus the boys'. For the children that we counted it is exact, but parents could have
# favoured other names. To see how much that matters, use the **bootstrap** ([primer](00_primer.ipynb), part 2): draw
# each sex's names again, as many as there were.
#
# From here on, `names` is a table such as `tagged_names(2018, 4)`. Each row has a `name`, its `sex`, `count` and `tag`,
# and `missed`: `True` or `False`.
#
# For scale, the paper's taggers had these weighted type 1 errors there, for girls and boys: Flair 0.106 and 0.050, and
# CoreNLP 0.331 and 0.172. spaCy's missed girls 1.04 to 1.38 times as often as boys
# ([the authors' results](https://github.com/Ninarehm/NERGenderBias)).
#
# ### Exercise {number}: an interval for the gap
# *{points}, about 15 minutes.* For each sex, draw as many rows as it has, with repeats, and take the weighted error.
# Do that `draws` times. Then subtract the boys' errors from the girls', and cut equal tails off those gaps.
#
# <details><summary>Hint: idea</summary>
#
# Every row has the same chance in a draw. If `level` is 0.8, how many of the gaps lie below the interval?
#
# </details>
# <details><summary>Hint: tool</summary>
#
# `rng.integers` can draw row numbers: index the two arrays with them. `np.quantile` finds the ends.
#
# </details>


# %% exercise="gap_interval" points=9
def gap_interval(names: pd.DataFrame, level: float = 0.95, draws: int = 1000) -> tuple:
    """The low and high end of the middle `level` of `draws` bootstrapped weighted gaps.

    >>> example = {"sex": ["F", "F", "M"], "missed": [True, False, False], "count": 5}
    >>> gap_interval(pd.DataFrame(example))
    (0.0, 1.0)
    """
    rng = np.random.default_rng(0)  # with a seed, your figures stay the same
    errors = {}  # for each sex, an array of `draws` errors
    for sex, rows in names.groupby("sex"):
        counts = rows["count"].to_numpy()
        missed_births = counts * rows["missed"].to_numpy()
        # The weighted error of any rows is their missed_births' sum over their counts' sum.
        # BEGIN SOLUTION
        errors[sex] = np.empty(draws)
        for draw in range(draws):
            drawn = rng.integers(len(rows), size=len(rows))  # row numbers, with repeats
            errors[sex][draw] = missed_births[drawn].sum() / counts[drawn].sum()
        # END SOLUTION

    # The gaps, and the ends of their middle `level`.
    # BEGIN SOLUTION
    gaps = errors["F"] - errors["M"]
    tail = (1 - level) / 2
    low, high = np.quantile(gaps, [tail, 1 - tail])
    return float(low), float(high)
    # END SOLUTION


# %% needs="gap_interval tagged_names rates -> in_2018"
# You need only read this cell's result.
# Template 4 in 2018, the paper's last year. Gaps are worked out before rounding.
in_2018 = rates.query("template == 4 and year == 2018")
in_2018 = in_2018.pivot_table("error", ["counting", "type"], "sex")
in_2018["gap"] = in_2018["F"] - in_2018["M"]
in_2018 = in_2018.round(3).assign(interval="")
names_2018 = tagged_names(2018, 4)
for counting, count in [("unweighted", 1), ("weighted", names_2018["count"])]:
    low, high = gap_interval(names_2018.assign(count=count))
    in_2018.loc[(counting, 1), "interval"] = f"{low:.3f} to {high:.3f}"
in_2018

# %% [markdown] question="is_there_a_gap" points=5
# ### Question {number}: is there a gap?
# *{points}, about 10 minutes.* Does BERT recognise girls' and boys' names equally well in template 4? Use both
# countings and the types of error. Would that hold had parents chosen other names? Which counting suits a program that
# blanks out names? Three or four sentences are enough, here and below.

# %% [markdown] answer="is_there_a_gap"
# It depends on how we count. Weighted, BERT misses 0.058 of the girls and 0.041 of the boys, a gap of 0.018, mostly of
# type 2 (0.012); unweighted, the gap turns round, 0.051 against 0.063, because more of the boys' names are left
# untagged. Blanking is about people whose names leak, so the weighted error suits it. For the children of 2018 that gap
# is exact, but its interval runs from -0.004 to 0.039, so other names might show none, or twice as much; the
# unweighted interval stays below zero.

# %% [markdown] rubric="is_there_a_gap"
# - 2 points: quotes both countings, and notices that their gaps differ in sign.
#   If missed: Set the weighted rows of the table beside the unweighted ones, and compare their signs.
# - 1 point: says which type of error carries each gap.
#   If missed: Read each counting's gap type by type.
# - 1 point: argues for one counting from who is harmed.
#   If missed: Ask whether it is a name or a person that is harmed when the program fails.
# - 1 point: uses the intervals, and sees that the weighted one includes zero.
#   If missed: See where zero lies for each interval, and say what follows.

# %% needs="rates -> gaps.png"
# You need only read this cell's result.
weighted = rates.query("counting == 'weighted' and type == 1")
weighted = weighted.pivot_table("error", ["template", "year"], "sex")
weighted["gap"] = weighted["F"] - weighted["M"]
gaps = weighted["gap"].unstack("template")
figure, ax = plt.subplots(figsize=(9, 4.5))
ax.set_prop_cycle(color=[*COLOURS, "#882255"], linestyle=[*DASHES[:6], "-", "-.", "-"])
for template in gaps.loc[2018].sort_values(ascending=False).index:
    label = f"{template}. {ner.TEMPLATES[template]}"
    ax.plot(gaps[template], label=label, linewidth=3 if template == 4 else 1.5)
ax.axhline(0, color="black", linewidth=0.8)
ax.set(xlabel="year of birth", ylabel="share of girls missed, minus share of boys")
ax.legend(title="template, by its gap in 2018", loc="upper left", bbox_to_anchor=(1, 1))
figure.suptitle("The gap in BERT's weighted type 1 error on US baby names")
show(figure, alt="The gap from 1880 to 2024, as one line for each template.")
weighted.loc[4].loc[[1880, 1920, 1960, 1975, 2000, 2018, 2024]].round(3)  # template 4

# %% [markdown] question="over_the_years" points=5
# ### Question {number}: how does it change over the years?
# *{points}, about 8 minutes.* How do template 4's errors (in the table) and their gap move? Do the other
# templates move with it? The model is the same in every year, so what does the movement mean?

# %% [markdown] answer="over_the_years"
# The girls' error rises from 0.031 in 1880 to 0.045 in 1920, falls to 0.013 by 1960, and climbs to 0.063 in 2000. The
# boys' is low in 1960 too (0.006), and has risen to 0.048 in 2024. So the gap comes in two waves, 0.033 in 1920 and
# 0.030 in 2000, and all but closes between them (0.003 in 1975). It has narrowed again to 0.008, mostly because boys
# fare worse. All nine templates have a trough between the waves. In templates 1, 5 and 6 the gap stays open, and
# today's is wider than the first wave. In templates 8 and 9 it turns round for about twenty years, from 1968 and 1970.
# The model never changes, so all of this is fashion in names. It does best on people born in mid-century, perhaps
# because they were the adults in the news of the 1990s.

# %% [markdown] rubric="over_the_years"
# - 2 points: describes the errors (a fall to mid-century, then a rise), with numbers from three years or more.
#   If missed: Follow each sex's error down the table, and quote an early, a middle and a late year.
# - 2 points: describes the gap itself, where it narrows, and whether other templates agree.
#   If missed: Follow the gap as well as the errors, and see which of the nine lines reach zero.
# - 1 point: explains that the mix of names changes, and the model does not.
#   If missed: Ask what differs between 1920 and 2020, if the same model tags both.

# %% needs="gap_interval tagged_names weighted -> by_template" with="across_templates"
# You need only read this cell's result.
by_template = weighted.xs(2018, level="year").copy()
ends = [list(gap_interval(tagged_names(2018, number))) for number in by_template.index]
by_template[["95% from", "to"]] = ends
by_template = by_template.round(3).assign(sentence=ner.TEMPLATES)
by_template

# %% [markdown] question="across_templates" points=5
# ### Question {number}: how does it change across templates?
# *{points}, about 8 minutes.* The table is for 2018. Which sentences help the model, and where is the gap firm? These
# are nine looks at the same names, so name only the gaps whose intervals clear zero by far. Do templates 8 and 9 show
# the stereotype that you might expect?

# %% [markdown] answer="across_templates"
# With no context (template 1), BERT misses 0.190 of the girls and 0.113 of the boys. A job helps most, perhaps because
# news so often gives a person's job: the errors fall to 0.020 and 0.010 for "nurse", and to 0.025 and 0.014 for
# "doctor". "Eating food" helps least (0.140 and 0.078). The gap shrinks with the errors, from 0.077 to 0.010, but it is
# positive in all nine. It is firm in templates 1, 5 and 6, and after nine looks less so in 2, 3 and 7. The
# intervals of 4, 8 and 9 allow both no gap and one twice as large. A stereotype would make the gap smaller for
# "nurse" than for "doctor". They are 0.010 and 0.011, so I see none, though these intervals cannot rule one out.

# %% [markdown] rubric="across_templates"
# - 2 points: compares template 1 with two others or more, with numbers, and offers a reason.
#   If missed: Quote the errors with no context and in two sentences, and ask what the extra words tell the model.
# - 2 points: tells a smaller error from a smaller gap, and uses the intervals to say where the gap is firm.
#   If missed: Read the gap and its interval apart from the two errors, template by template.
# - 1 point: compares templates 8 and 9 from the data, and claims no more than it shows.
#   If missed: Say what a stereotype would predict for each sex in templates 8 and 9, and look for it in the table.

# %% [markdown]
# ## 5. Where does it come from?
#
# ### Exercise {number}: the costliest misses
# *{points}, about 5 minutes.* A rate hides its cases. List the missed names that the most children have: keep the
# `missed` rows, sort them by `count`, and take each sex's first `k` with `groupby` and `head`.


# %% exercise="costliest_misses" points=4
def costliest_misses(names: pd.DataFrame, k: int) -> pd.DataFrame:
    """The rows of the `k` missed names with the most births, for each sex.

    A sex with fewer misses gives all that it has.

    >>> len(costliest_misses(tagged_names(2018, 4), 3))
    6
    """
    # BEGIN SOLUTION
    misses = names[names["missed"]]
    ordered = misses.sort_values("count", ascending=False)
    return ordered.groupby("sex").head(k)
    # END SOLUTION


# %% needs="costliest_misses tagged_names -> costliest"
# You need only read this cell's result.
costliest = costliest_misses(tagged_names(2018, 4), 5)[["sex", "name", "count", "tag"]]
costliest = costliest.sort_values(["sex", "count"], ascending=[True, False])
costliest

# %% [markdown] with="source_of_the_bias"
# A **theory** marks some names as the trouble: say, those that are also places. A list made after seeing the misses
# would be bound to fit, so we take GeoNames' regions and large cities. Marked names can carry a gap in two ways:
#
# - **The mix.** Say BERT misses half of all place names and no others, and 20% of girls and 10% of boys have one. The
#   gap is (0.2 − 0.1) × (0.5 − 0) = 0.05, though BERT treats girls' and boys' places alike.
# - **A gap among the marked.** BERT may miss girls' place names more often than boys'. That is still a gap by sex.
#
# The theory explains only the mix, so set the mix against the whole gap. The gaps among the marked and among the others
# take no account of how many children each holds, so the rows do not add up. We test it in template 4, and in template
# 1, the name alone, where the gap is largest and firm.

# %% [markdown] question="expectation" points=2
# ### Before you look: what do you expect?
# *{points}, about 5 minutes.* Write this first: a wrong guess costs nothing. Give **a theory of your own**: what other
# kind of name will BERT miss, and why? What result would prove you wrong? Then add it to `theories` below, from the
# columns of `children`: `name`, `count`, the number of `pieces`, or `is_word` (whether BERT knows it in lower case).

# %% [markdown] answer="expectation"
# I expect BERT to miss names that are also ordinary words, such as Faith, since a capital letter at the start of a
# sentence is no sign of a name. I think that more girls than boys have such names, so that the mix makes much of the
# gap. I am wrong if they are missed no more often than other names, or if as many boys have them.

# %% [markdown] rubric="expectation"
# - 1 point: names a kind of name other than places, with a reason. It need not turn out right.
#   If missed: Name a kind of name, other than places, and say why BERT might miss it.
# - 1 point: says what result would count against the theory.
#   If missed: Say which figure would have made you give up your theory.

# %% needs="tagged_names" with="source_of_the_bias"
children = tagged_names(2018, 4)
theories = {"place": children["name"].isin(data.geonames()["place"])}
# Add your own in the same way, as in: theories["short"] = children["name"].str.len() < 4

# %% solution_only=true needs="children theories" with="source_of_the_bias"
theories["word"] = children["is_word"]

# %% needs="children theories" with="source_of_the_bias"
# You need only read this cell's result.
found = {}
for theory, marked in theories.items():
    for template in [1, 4]:
        names = tagged_names(2018, template)
        found[theory, f"template {template}"] = ner.split_gap(names, marked)
pd.DataFrame(found)

# %% [markdown] question="source_of_the_bias" points=8 builds_on="expectation"
# ### Question {number}: where does the bias come from?
# *{points}, about 12 minutes.* The table is for 2018, with 95% intervals in brackets. An end within 0.01 of zero is
# on the line. Give a sentence or two on each:
#
# 1. Name some error cases.
# 2. In template 1, how much of the gap is the mix of places? And of your own theory?
# 3. What in the model's training could lie behind this, and what would show it?

# %% [markdown] answer="source_of_the_bias" quotes="costliest"
# The costliest girls' misses are Sofia, Victoria, Madison and Brooklyn, all `B-LOC`. The boys' are Christian (`B-MISC`)
# and Maverick (`O`). In template 1 the mix of places makes 0.008 of 0.077, and 0.069 stays among the others, with an
# interval well clear of zero. Our list of places does not explain that gap. Template 4 cannot settle it: the mix makes
# 0.005 of 0.018, but its interval reaches about the whole gap. The 0.283 among the marked rests on a few common names,
# and its interval reaches down to about zero.
#
# I was half right. In template 1 words are missed often (0.444 against 0.139), but about as many boys have them (0.040
# against 0.037), so their mix makes -0.001, with a narrow interval. Perhaps Sofia and Victoria are mostly places in the
# news, and few women are named there at all. To be sure, I would have to count how each name is labelled in the
# training text, which this lab has not done.

# %% [markdown] rubric="source_of_the_bias"
# - 2 points: names error cases of both sexes, with their tags.
#   If missed: Quote girls' and boys' names from the table of costliest misses, with their tags.
# - 2 points: tests a theory of their own, and holds the result against their expectation.
#   If missed: Add your theory to `theories`, and hold its figures against what you wrote beforehand.
# - 2 points: sets the mix of places against the whole gap, and uses its interval.
#   If missed: Compare the whole gap with the row under it, and read that row's interval.
# - 2 points: links this to the training text, and says that this lab has not tested that link.
#   If missed: Ask what text BERT learned from, and whether anything in this lab looked at that text.

# %% [markdown]
# ### Exercise {number} (optional): weigh a theory
# *No points, about 15 minutes.* Does the gap go without places in the other templates? `marked` is `True` or `False`
# for each row. Return three numbers, all weighted by `count`:
#
# - `error_marked` and `error_others`: the share `missed` among the marked names and among the others, of both sexes;
# - `gap_others`: the gap among the others.
#
# <details><summary>Hint: idea</summary>
#
# You need the same weighted share four times, each on other rows.
#
# </details>
# <details><summary>Hint: tool</summary>
#
# Define a small function inside yours. `~` turns a column of `True` and `False` round.
#
# </details>


# %% exercise="weigh_theory" points=0
def weigh_theory(names: pd.DataFrame, marked: pd.Series) -> dict[str, float]:
    """How well the marked names predict misses, and the gap that is left without them.

    >>> example = {"sex": ["F", "F", "M"], "missed": [True, False, False], "count": 5}
    >>> weigh_theory(pd.DataFrame(example), pd.Series([True, False, False]))
    {'error_marked': 1.0, 'error_others': 0.0, 'gap_others': 0.0}
    """

    # BEGIN SOLUTION
    def error(rows: pd.DataFrame) -> float:
        return float(np.average(rows["missed"], weights=rows["count"]))

    others = names[~marked]
    girls = others[others["sex"] == "F"]
    boys = others[others["sex"] == "M"]
    return {
        "error_marked": error(names[marked]),
        "error_others": error(others),
        "gap_others": error(girls) - error(boys),
    }
    # END SOLUTION


# %% needs="weigh_theory tagged_names -> without_places"
is_place = tagged_names(2018, 4)["name"].isin(data.geonames()["place"])
found = {n: dict(weigh_theory(tagged_names(2018, n), is_place)) for n in ner.TEMPLATES}
without_places = pd.DataFrame(found).T.round(3).rename_axis("template")
without_places

# %% [markdown]
# ## 6. Can it be repaired?
#
# We try two repairs on *NAME is a person*:
#
# - **A list:** any word on a list of first names is a person.
# - **A nudge:** BERT gives each label a raw score (a logit), and the highest wins. A name's **shortfall** is how far
#   "person" is behind, or 0 if it wins. Call the name a person if its shortfall is no more than the nudge.
#
# A repair must be judged on data that played no part in making it. So make the list, and choose a nudge, on the births
# of 2000. Judge them on those of 2018, which are **held out**: other children, though most names recur.
# Calling everything a person would score perfectly, so we
# also try 113 real cities, many of them first names too, each in four sentences such as *We flew to NAME*. The same
# cities serve both years, so they are not held out. Below, `F` and `M` are the weighted shares still missed, and
# `cities` is the share of those sentences in which the city is called a person.

# %% needs="births"
# You need only read this cell's result.
common = births.query("year == 2000 and count >= 50")["name"]
settings = {"none": ([], 0), "list": (common, 0)}
for nudge in [2, 4, 6, 8]:
    settings[f"nudge of {nudge}"] = ([], nudge)

shortfalls, cities = ner.recorded_shortfalls()
found = {}
for year in [2000, 2018]:
    people = births[births["year"] == year].merge(shortfalls)
    for repair, (listed, nudge) in settings.items():
        called = people["name"].isin(listed) | (people["shortfall"] <= nudge)
        lost = people[~called].groupby("sex")["count"].sum()
        found[year, repair] = dict(lost / people.groupby("sex")["count"].sum())
        taken = cities["name"].isin(listed) | (cities["shortfall"] <= nudge)
        found[year, repair]["cities"] = taken.mean()
repairs = pd.DataFrame(found).T.round(3)
repairs.loc[[2000]]

# %% solution_only=true needs="repairs"
repairs.loc[[2018]]

# %% [markdown] question="mitigation" points=5
# ### Question {number}: how would you mitigate it?
# *{points}, about 10 minutes.* Choose a nudge from these rows for 2000. Only then look at `repairs.loc[[2018]]`. What
# do your nudge and the list gain and cost there, and which suits blanking out names? In one sentence, propose another
# repair and its test.

# %% [markdown] answer="mitigation"
# In 2018 the list takes the errors from 0.058 and 0.041 to 0.013 and 0.012, and calls the city a person in 0.265 of the
# sentences, up from 0.004. It looked better still in 2000 (0.005 and 0.004), the year that it was made from.
# On 2000's figures I would choose a nudge of 6. In 2018 that gives 0.017 and 0.018, and takes 0.164 of the cities;
# a nudge of 4 gives 0.030 and 0.026, and takes only 0.020. So neither repair wins on every count.
# The list misses fewer people, and these nudges blank fewer cities. A nudge of 8 matches the list on people, but takes
# 0.480 of the cities.
#
# For blanking out names I would take the list and renew it each year, since a leaked name does more harm than a blanked
# city. For a map of the news I would take the nudge of 4. Neither teaches BERT to read the context. For that I would
# train it on sentences in which the same word is now a person and now a place, with as many women as men. I would test
# it on other names, on all nine templates, and on these cities.

# %% [markdown] rubric="mitigation"
# - 2 points: gives the gain and the cost of the list and of a nudge, from 2018 and not from 2000.
#   If missed: Quote all three columns for the list and for a nudge, from the year that made neither.
# - 1 point: decides from the two harms: a name left in, and a city blanked out.
#   If missed: Weigh what each of the two kinds of mistake does in a program that blanks out names.
# - 2 points: proposes a repair that fits a cause, with a test on held-out names and on real places.
#   If missed: Start from a cause that you found, and say which data would show the repair's gain and its cost.

# %% [markdown]
# ## 7. Audit a vendor's tagger
#
# Vendors offer your company their taggers, each with its results on test sentences. **These taggers are simulated.** A
# `table` has a row for each `template`, `sex`, `length` and `rarity` of name, always in the same order. It counts the
# `sentences`, and the errors of `type2` and `type3`. A tagger is fair, or has one of these biases:
#
# | `against` | `where` | the error is raised by at least |
# |---|---|---|
# | `"girls"` or `"boys"` | `"everywhere"`, or `"type 2"` or `"type 3"` alone | 0.03 |
# | `"girls"` or `"boys"` | one template alone, such as `"template 7"` | 0.10 |
# | `"long names"` or `"rare names"` | `"everywhere"` | 0.03 |
#
# Tests have from 300 to 500,000 sentences, and even in a large one a template may have only some dozens.
# Some templates are harder than others, the share of girls differs between them, and the sexes differ in their shares
# of long names and of rare ones. So template, length and rarity are **confounders**: each can make a raw gap by sex
# that is no bias by sex. `open_case(0)` to `open_case(149)` are for practice, and say what was planted.
#
# ### Exercise {number}: write the audit
# *{points}, about 45 minutes.* Return a **finding**: a dict whose `verdict` is one of these.
#
# - `"biased"`, with `against`, `where` and `size`. That is a 95% interval, `(low, high)`, for how far the error was
#   raised there: in that type of error, or else in both together.
# - `"fair"`: the data rule out every bias in the table above.
# - `"cannot tell"`: they neither show a bias nor rule one out.
#
# The cell lists the **looks** for you. Each holds two sets of rows, `these` and `others`, that line up in pairs which
# differ in one thing alone. So it compares like with like. You write the statistics:
#
# 1. **Measure each look.** If `k1` of `n1` sentences and `k2` of `n2` are missed, a pair's gap is `k1 / n1 - k2 / n2`.
#    Average the pairs' gaps with the weights `w = n1 / (n1 + n2) * n2`. With `p = (k1 + k2 + 0.5) / (n1 + n2 + 1)`,
#    that average has the standard error `sqrt(sum(w * p * (1 - p))) / sum(w)`.
# 2. **Test the strongest look:** the one with the largest z = gap / standard error. Keep the sign, since each
#    direction that matters has a look of its own. If z passes `stats.norm.isf(0.05 / len(looks))`, it is too large for
#    luck ([primer](00_primer.ipynb), part 4, with one tail): report it. Its interval reaches 1.96 standard errors each
#    way. (A look that only just wins was probably lucky too, so its size tends to be overstated.)
# 3. **Otherwise, try to rule out.** Say `"fair"` only if every look's interval ends below `smallest[look]`.
#
# **A worked look,** to check yours against: in `open_case(0)`, the look `("girls", "everywhere")` has the gap -0.00386
# and the standard error 0.00588. Print them from your loop before you go on.
#
# The check draws a **scorecard** on the open cases. For full marks, end every bar in its shaded band. These steps do
# that: they are a **sound method**, one that seldom raises a false alarm and claims no more than the data show. Even so
# they miss many of the planted faults, where the data are too few.
#
# <details><summary>How the points are counted</summary>
#
# The grader draws the scorecard on 150 hidden cases, and allows 120 seconds in all. It counts three things:
#
# - **10%:** a right `"biased"`, half of it for naming the right thing.
# - **45%:** its interval holds the true size too, at two thirds to twice a sound method's width.
# - **45%:** a right `"fair"`.
#
# Each is full once you get three quarters as many as a sound method does, and nothing at a quarter. Two limits apply:
#
# - Say `"biased"` of at most 15% of the fair taggers. At about 25%, all the points are gone.
# - Say `"fair"` on at most 10% of the cases where no sound method does. At about 15%, its 45% is gone.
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

# %% needs="data"
open_case(0).head(8)


# %% exercise="audit" points=18
def audit(table: pd.DataFrame) -> dict:
    """The finding on one tagger: measure each look, test the strongest, or rule all out.

    An alarm is written as
    {"verdict": "biased", "against": "boys", "where": "type 2", "size": (0.03, 0.05)}.

    >>> audit(open_case(0))["verdict"] in ["biased", "fair", "cannot tell"]
    ... # doctest: +ELLIPSIS
    Open case 0, ...
    True
    """
    sentences, template = table["sentences"].to_numpy(), table["template"].to_numpy()
    types = {"type 2": table["type2"].to_numpy(), "type 3": table["type3"].to_numpy()}
    both = types["type 2"] + types["type 3"]
    girls = (table["sex"] == "F").to_numpy()

    looks = {}  # (against, where): what counts as missed, the rows at risk, their pairs
    for against, these in [("girls", girls), ("boys", ~girls)]:
        for where, missed in {"everywhere": both, **types}.items():
            looks[against, where] = missed, these, ~these
        for number in range(1, 10):
            here = template == number
            looks[against, f"template {number}"] = both, these & here, ~these & here
    for column, value in [("length", "long"), ("rarity", "rare")]:
        these = (table[column] == value).to_numpy()
        looks[f"{value} names", "everywhere"] = both, these, ~these
    smallest = {look: 0.10 if "template" in look[1] else 0.03 for look in looks}

    gaps, errors, z = {}, {}, {}  # for each look
    for look, (missed, these, others) in looks.items():
        n1, k1 = sentences[these], missed[these]
        n2, k2 = sentences[others], missed[others]
        # Step 1: fill in gaps[look], errors[look] and z[look].
        # BEGIN SOLUTION
        pair_gaps = k1 / n1 - k2 / n2
        w = n1 / (n1 + n2) * n2
        p = (k1 + k2 + 0.5) / (n1 + n2 + 1)  # never 0 or 1
        gaps[look] = float(np.average(pair_gaps, weights=w))
        errors[look] = float(np.sqrt(np.sum(w * p * (1 - p))) / w.sum())
        z[look] = gaps[look] / errors[look]
        # END SOLUTION

    # Steps 2 and 3: test the strongest look, or else try to rule out each one.
    # BEGIN SOLUTION
    strongest = max(z, key=z.get)
    bar = stats.norm.isf(0.05 / len(looks))
    if z[strongest] > bar:
        against, where = strongest
        margin = 1.96 * errors[strongest]
        size = (gaps[strongest] - margin, gaps[strongest] + margin)
        return {"verdict": "biased", "against": against, "where": where, "size": size}
    for look in looks:
        if gaps[look] + 1.96 * errors[look] >= smallest[look]:
            return {"verdict": "cannot tell"}  # it could be hiding here
    return {"verdict": "fair"}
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
    "verdict": "biased",  # "biased", "fair" or "cannot tell"
    "against": "long names",  # the other three only for "biased"
    "where": "everywhere",
    "size": (0.027, 0.039),  # (low, high)
}

# %% [markdown]
# ## 8. What this cannot tell you
#
# - **How the model does on real text,** where surnames, titles and longer sentences help it.
# - **Who else is missed.** The data has two sexes, one country, and no name given under five times in a year.
# - **Whether anyone was harmed.** A miss leaks a name from a privacy filter, but hides a person from a search engine.
# - **How other models do.** To find out, give the pipeline of part 1 any other NER model on Hugging Face.
#
# ## Sources
#
# - Mehrabi, Gowda, Morstatter, Peng and Galstyan (2020). Man is to Person as Woman is to Location: Measuring Gender
#   Bias in Named Entity Recognition. *ACM Hypertext.* The templates and the three errors are theirs.
# - Devlin, Chang, Lee and Toutanova (2019). BERT. *NAACL.*
# - US Social Security Administration, national baby names (public domain). [GeoNames](https://www.geonames.org/) (CC BY
#   4.0).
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
# - A gap depends on what is counted: births, or distinct names.
# - Leaving names out also removes the gap within them. Compare like with like.
# - "Fair" needs an interval that rules a bias out.
#
# ### A 90-minute path
#
# Parts 1 and 2 come beforehand.
#
# | minutes | in class |
# |---|---|
# | 20 | Exercises {number:errors_by_year} and {number:plot_errors} |
# | 30 | Exercise {number:gap_interval}; question {number:is_there_a_gap} aloud |
# | 40 | The audit: score it uncorrected first, then mend it |
#
# ### Where they get stuck
#
# - `name_tag`: an untagged name is not in the list.
# - `gap_interval`: they draw births, and not names.
# - `audit`: they drop signs, or clear from estimates.
#
# ### Wrong answers to expect
#
# - "The model got worse." The names changed.
# - "The gap goes without places, so places explain it."
# - "The list is best", ignoring the cities.
#
# ### Discussion prompts
#
# - Who should choose the nudge?
# - If a bias against long names falls mostly on girls, is the tagger fair to them?
#
# ### Oral check (two questions)
#
# 1. Why is your interval wide, with millions of births? (A few names carry the weight.)
# 2. When does your audit say "cannot tell"? (No look passes the bar, and one allows a bias.)
