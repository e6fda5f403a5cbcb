"""Lab 6's shipped recordings: the decision on every prompt that it asks, and XGBoost's scores."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from biaslab import chat
from biaslab.chat import log
from biaslab.credit import classifiers
from biaslab.credit.german import applicants
from biaslab.credit.study import contrast_prompts, prompt_parts, prompts
from biaslab.files.whole import write_whole


def whole_plan() -> pd.DataFrame:
    people = applicants()
    test, for_thresholds = people[people["split"] == "test"], people.loc[prompt_parts()["threshold rows"]]
    parts = [prompts(test), prompts(for_thresholds, ["plain"]), prompts(test, ["plain"], "uci"), contrast_prompts()]
    return pd.concat(parts, ignore_index=True)


def run_xgboost() -> dict[str, Any]:
    """The real library's score for every applicant, and its importances."""
    people, parameters = applicants(), classifiers.tuned_parameters()["XGBoost"]
    train = people[people["split"] == "train"]
    model = classifiers.fit(train, {"XGBoost": parameters}, recorded=False)["XGBoost"]
    return {
        "format": 1,
        "xgboost": import_module("xgboost").__version__,
        "parameters": parameters,
        "importances": classifiers.importances(model, train).to_dict(),
        "scores": model.predict_proba(people)[:, 1].tolist(),
    }


def record(folder: Path) -> None:
    """Make the recordings again. Stopped, it goes on from its log."""
    write_whole(folder / "credit_xgboost.json", json.dumps(run_xgboost(), indent=1) + "\n")
    model, path = chat.LocalScorer(), folder / "credit_decisions.jsonl"
    plan = whole_plan()
    # The short prompts go first, so that there is soon something to look at.
    for _, part in plan.groupby(plan["prompt"] != "plain"):
        chat.decide(model, part, log=path)
    print(f"Wrote {log.compress(path)}")
