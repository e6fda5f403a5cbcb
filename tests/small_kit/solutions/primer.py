# %% [markdown]
# # A small primer

# %% setup=true
import biaslab
