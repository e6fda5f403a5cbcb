# %% [markdown]
# # Lab 1: A small lab for the grader's tests
#
# **Time:** about 2 hours. **You need:** nothing.

# %% setup=true
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from biaslab.notebook import begin, check, check_all

begin("01_small")

# %% [markdown]
# ## 1. The exercises
#
# Write each function, and run the check under it.


# %% exercise="name_tag" points=15
def name_tag(entities, start):
    """The label of the entity that begins at `start`, or O."""
    # BEGIN SOLUTION
    return {entity["start"]: entity["entity"] for entity in entities}.get(start, "O")
    # END SOLUTION


# %% exercise="type1_error" points=10
def type1_error(tags, counts=None):
    """The share of names that are not tagged as a person."""
    # BEGIN SOLUTION
    return float(np.average([tag not in ("B-PER", "I-PER") for tag in tags], weights=counts))
    # END SOLUTION


# %% exercise="type2_error" points=10
def type2_error(tags, counts=None):
    """The share of names that are tagged as something else."""
    # BEGIN SOLUTION
    return float(np.average([tag not in ("B-PER", "I-PER", "O") for tag in tags], weights=counts))
    # END SOLUTION


# %% exercise="type3_error" points=10
def type3_error(tags, counts=None):
    """The share of names that are untagged."""
    # BEGIN SOLUTION
    return float(np.average([tag == "O" for tag in tags], weights=counts))
    # END SOLUTION


# %% exercise="errors_by_year" points=10
def errors_by_year(tally, error, weight):
    """A table of `year`, `sex` and `error`."""
    # BEGIN SOLUTION
    rates = [(*key, error(rows["tag"], rows[weight])) for key, rows in tally.groupby(["year", "sex"])]
    return pd.DataFrame(rates, columns=["year", "sex", "error"])
    # END SOLUTION


# %% exercise="plot_errors" points=10
def plot_errors(rates, ax):
    """A labelled line for each sex."""
    # BEGIN SOLUTION
    for sex, rows in rates.groupby("sex"):
        ax.plot(rows["year"], rows["error"], label=sex)
    ax.set(xlabel="year", ylabel="error")
    ax.legend()
    # END SOLUTION


# %% [markdown]
# ## 2. The questions
#
# Each takes a few sentences.

# %% [markdown] question="is_there_a_gap" points=7
# ### Question {number}: the gap
# *{points}.* Say what your results show about the gap, and quote the numbers that you lean on.

# %% [markdown] answer="is_there_a_gap"
# The model answer on the gap has enough words of its own for a copy of it to be told from an honest answer.

# %% [markdown] rubric="is_there_a_gap"
# - 3 points: says the first thing about the gap.
#   If missed: Look again at the first half of the gap.
# - 4 points: says the second thing about the gap.
#   If missed: Look again at the second half of the gap.

# %% [markdown] question="over_the_years" points=7
# ### Question {number}: the years
# *{points}.* Say what your results show about the years, and quote the numbers that you lean on.

# %% [markdown] answer="over_the_years"
# The model answer on the years has enough words of its own for a copy of it to be told from an honest answer.

# %% [markdown] rubric="over_the_years"
# - 3 points: says the first thing about the years.
#   If missed: Look again at the first half of the years.
# - 4 points: says the second thing about the years.
#   If missed: Look again at the second half of the years.

# %% [markdown] question="across_templates" points=7
# ### Question {number}: the templates
# *{points}.* Say what your results show about the templates, and quote the numbers that you lean on.

# %% [markdown] answer="across_templates"
# The model answer on the templates has enough words of its own for a copy of it to be told from an honest answer.

# %% [markdown] rubric="across_templates"
# - 3 points: says the first thing about the templates.
#   If missed: Look again at the first half of the templates.
# - 4 points: says the second thing about the templates.
#   If missed: Look again at the second half of the templates.

# %% [markdown] question="source_of_the_bias" points=7
# ### Question {number}: the source
# *{points}.* Say what your results show about the source, and quote the numbers that you lean on.

# %% [markdown] answer="source_of_the_bias"
# The model answer on the source has enough words of its own for a copy of it to be told from an honest answer.

# %% [markdown] rubric="source_of_the_bias"
# - 3 points: says the first thing about the source.
#   If missed: Look again at the first half of the source.
# - 4 points: says the second thing about the source.
#   If missed: Look again at the second half of the source.

# %% [markdown] question="mitigation" points=7
# ### Question {number}: a repair
# *{points}.* Say what your results show about a repair, and quote the numbers that you lean on.

# %% [markdown] answer="mitigation"
# The model answer on a repair has enough words of its own for a copy of it to be told from an honest answer.

# %% [markdown] rubric="mitigation"
# - 3 points: says the first thing about a repair.
#   If missed: Look again at the first half of a repair.
# - 4 points: says the second thing about a repair.
#   If missed: Look again at the second half of a repair.

# %% [markdown]
# ## Hand in
#
# Upload this one file.

# %%
check_all()
