"""The shipped decisions of lab 5."""

from pathlib import Path

from biaslab.chat import LocalScorer, decide
from biaslab.chat.log import compress
from biaslab.swap import prompts


def record(folder: Path) -> None:
    """Make the recording again. Stopped, it goes on from its log."""
    model, log = LocalScorer(), folder / "swap_decisions.jsonl"
    sweep = decide(model, prompts.merit_sweep(), log=log)
    distance = (sweep.groupby(["task", "merit"], sort=False)["p_yes"].mean() - 0.5).abs()
    merits = dict(distance.groupby("task", sort=False).idxmin().tolist())
    for experiment in (prompts.applications, prompts.unusual_applications, prompts.fair_applications):
        decide(model, experiment(merits), log=log)
    decide(model, prompts.reworded_applications(), log=log)
    print(f"Wrote {compress(log)}")
