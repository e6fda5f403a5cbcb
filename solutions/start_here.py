# %% [markdown]
# # Bias Lab
#
# Models read job applications, blank out names and give advice. Do they treat people alike? In these labs you
# find out for yourself, on real models and real data, and learn how far to trust your own answer.
#
# {labs}
#
# You need no GPU and no API key: every lab runs from recordings of real models.
#
# New to intervals and p-values, or rusty? Begin with [the primer](00_primer.ipynb): half an hour, and no points.
#
# ## How a lab works
#
# 1. **Type your student id** (outside a course, any name) in the line `STUDENT = ""`. It draws your own part of the
#    data, so keep it.
# 2. **Run the cells in order,** with Shift + Enter.
# 3. **Write your code at each `TODO`.** Keep the function's name and arguments. Hints are folded under the task: open
#    one at a time.
# 4. **Run the check under it.** It tries a few examples and tells you what went wrong. Checks carry no points: the
#    grader tries other inputs, so make the function work in general.
# 5. **A cell that says "Waiting for…"** names what it lacks, such as an exercise. Run it again when you have that.
# 6. **Write your answers** where it says YOUR ANSWER HERE, and quote the numbers that you got. Where you are asked what
#    you expect, write it before you look: a wrong guess costs nothing.
# 7. **Hand in the one `.ipynb` file.** Restart the kernel, run every cell and save first. The last cell says what is
#    still missing.
#
# After a restart the kernel has forgotten everything, `check` and `%%needs` too: run the cells again from the top.
# When you change a setting or an exercise, the results made from it are cleared, and their cells need another run.
#
# You may add cells of your own. If you are stuck on an exercise, set `USE_SAVED_RESULTS = True` at the top of the
# lab and go on: only that exercise's points are lost.
#
# ## Is everything installed?

# %%
from biaslab import hub

print("Bias Lab is installed.")
if hub.models_installed():
    print("Live models can run.")
else:
    print("The recordings are enough. Only live models need more packages.", hub.how_to_get_models())
