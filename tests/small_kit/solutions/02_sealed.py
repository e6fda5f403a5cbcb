# %% [markdown]
# # Lab 2: A small lab with a sealed case
#
# **Time:** about 2 hours. **You need:** nothing.

# %% setup=true reports=true
import numpy as np

from biaslab.notebook import begin, check, check_all
from biaslab.notebook.sealed import own_case

begin("02_sealed")

# %%
STUDENT = ""

# %% [markdown]
# ## 1. A rate


# %% exercise="rate" points=60
def rate(outcomes):
    """The share of 1s."""
    # BEGIN SOLUTION
    return float(np.mean(outcomes))
    # END SOLUTION


# %% [markdown] question="own_slice" points=30
# ### Question {number}: your slice
# *{points}.* Say what your results show about your slice, and quote the numbers that you lean on.

# %% [markdown] answer="own_slice"
# The model answer on your slice has enough words of its own for a copy of it to be told from an honest answer.

# %% [markdown] rubric="own_slice"
# - 10 points: says the first thing about your slice.
#   If missed: Look again at the first half of your slice.
# - 20 points: says the second thing about your slice.
#   If missed: Look again at the second half of your slice.

# %% [markdown]
# ## 2. Your sealed case
#
# It is simulated. One group may have a higher rate than the others.

# %% needs="student"
case = own_case(STUDENT)

# %% [markdown]
# ### Your finding
# *{points}.* Type in the values.

# %% finding="sealed_audit" points=10
FINDING = {
    "biased": False,
    "against": None,
    "size": None,
}

# %%
check_all()
