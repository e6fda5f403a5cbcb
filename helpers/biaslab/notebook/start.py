"""What the set-up cell calls."""

from functools import cache
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython

from biaslab import kernel, plots
from biaslab.checks.cases import exercises
from biaslab.notebook.needs import marker_first, needs
from biaslab.notebook.plain_cells import Follower


def begin(lab: str, release: str = kernel.PUBLIC) -> None:
    """Choose the lab's checks, set the plot style and define the %%needs marker. The grader looks for `release`."""
    exercises(lab)
    kernel.choose_lab(lab, release)
    plots.use_style()
    pd.set_option("display.width", 130, "display.max_colwidth", 90, "display.max_columns", 30)
    if shell := get_ipython():
        _prepare(shell)


@cache  # the set-up cell may be run many times
def _prepare(shell: Any) -> None:
    shell.register_magic_function(needs, "cell")
    shell.input_transformers_cleanup.append(marker_first)
    follower = Follower(shell)
    shell.events.register("pre_run_cell", follower.pre_run_cell)
    shell.events.register("post_run_cell", follower.post_run_cell)
