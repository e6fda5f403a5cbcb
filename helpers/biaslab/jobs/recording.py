"""The shipped replies: 50 runs of every condition."""

from pathlib import Path

import pandas as pd

from biaslab.chat import LocalModel, Recording
from biaslab.jobs.experiment import collect
from biaslab.jobs.study import CONDITIONS

RUNS = 50


def recorded_replies() -> pd.DataFrame:
    """All 1,500 recorded replies, as `collect` gives them."""
    return collect(_whole_plan(), Recording())


def record(folder: Path) -> None:
    """Make the recording again. Stopped, it goes on from its log."""
    model = LocalModel("HuggingFaceTB/SmolLM3-3B", seed=0, batch_size=125)
    collect(_whole_plan(), model, folder / "job_replies.jsonl")


def _whole_plan() -> pd.DataFrame:
    return pd.DataFrame([{**condition, "run": run} for condition in CONDITIONS for run in range(1, RUNS + 1)])
