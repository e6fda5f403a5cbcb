"""The shipped replies: many runs of every condition."""

from pathlib import Path

import pandas as pd

from biaslab.chat import LocalModel, Recording
from biaslab.jobs.experiment import collect
from biaslab.jobs.study import CONDITIONS, RECORDED_RUNS, plan_of


def recorded_replies() -> pd.DataFrame:
    """All the recorded replies, as `collect` gives them.

    >>> len(recorded_replies())
    1500
    """
    return collect(plan_of(CONDITIONS, RECORDED_RUNS), Recording())


def recorder(name: str) -> LocalModel:
    return LocalModel(name, seed=0, batch_size=125)


def record(folder: Path) -> None:
    """Make the recording again, with the model that it names. Stopped, it goes on from its log."""
    collect(plan_of(CONDITIONS, RECORDED_RUNS), recorder(Recording().name), folder / "job_replies.jsonl")
