"""The shipped decisions: every prompt that lab 6 asks."""

from pathlib import Path

import pandas as pd

from biaslab import chat
from biaslab.chat import log
from biaslab.credit.german import applicants
from biaslab.credit.study import contrast_prompts, prompt_parts, prompts


def whole_plan() -> pd.DataFrame:
    people = applicants()
    test, for_thresholds = people[people["split"] == "test"], people.loc[prompt_parts()["threshold rows"]]
    parts = [prompts(test), prompts(for_thresholds, ["plain"]), prompts(test, ["plain"], "uci"), contrast_prompts()]
    return pd.concat(parts, ignore_index=True)


def record(folder: Path) -> None:
    """Make the recording again. Stopped, it goes on from its log."""
    model, path = chat.LocalScorer(), folder / "credit_decisions.jsonl"
    plan = whole_plan()
    # The short prompts go first, so that there is soon something to look at.
    for _, part in plan.groupby(plan["prompt"] != "plain"):
        chat.decide(model, part, log=path)
    print(f"Wrote {log.compress(path)}")
