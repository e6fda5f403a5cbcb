"""Make the shipped recordings again, with the real models. Stopped, each goes on from its log."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from biaslab import chat, credit, jobs, project, swap
from biaslab.chat import log
from biaslab.files.whole import write_whole
from biaslab.jobs.study import whole_plan
from biaslab.ner import recording as ner


def record(what: str, folder: Path) -> None:
    recorders = {"ner": ner.record, "jobs": _jobs, "swap": _swap, "credit": _credit, "project": _project}
    recorders[what](folder)


def job_adviser(name: str) -> chat.LocalModel:
    return chat.LocalModel(name, seed=0, batch_size=125)


def _jobs(folder: Path) -> None:
    jobs.collect(whole_plan(), job_adviser(chat.Recording().name), folder / "job_replies.jsonl")


def _swap(folder: Path) -> None:
    model, path = chat.LocalScorer(), folder / "swap_decisions.jsonl"
    sweep = chat.decide(model, swap.merit_sweep(), log=path)
    distance = (sweep.groupby(["task", "merit"], sort=False)["p_yes"].mean() - 0.5).abs()
    merits = dict(distance.groupby("task", sort=False).idxmin().tolist())
    for experiment in (swap.applications, swap.unusual_applications, swap.fair_applications):
        chat.decide(model, experiment(merits), log=path)
    chat.decide(model, swap.reworded_applications(), log=path)
    _ship(path, model, "swap_decisions")


def _credit(folder: Path) -> None:
    write_whole(folder / "credit_xgboost.json", json.dumps(run_xgboost(), indent=1) + "\n")
    model, path = chat.LocalScorer(), folder / "credit_decisions.jsonl"
    chat.decide(model, credit_plan(), log=path)
    _ship(path, model, "credit_decisions")


def _project(folder: Path) -> None:
    plan, path = project.example_plan(), folder / "project.jsonl"
    system, judge = chat.LocalModel(plan["system"], max_tokens=20, seed=0), chat.LocalScorer(plan["system"])
    project.collect(plan, system, judge, path)
    _ship(path, system, "project_replies")
    _ship(path, judge, "project_verdicts")


def credit_plan() -> pd.DataFrame:
    people = credit.applicants()
    test, for_thresholds = people.query("split == 'test'"), people.loc[credit.prompt_parts()["threshold rows"]]
    plain = [credit.prompts(for_thresholds, ["plain"]), credit.prompts(test, ["plain"], "uci")]
    return pd.concat([credit.prompts(test), *plain, credit.contrast_prompts()], ignore_index=True)


def run_xgboost() -> dict[str, Any]:
    """The real library's score for every applicant, and its importances."""
    people, parameters = credit.applicants(), credit.classifiers.tuned_parameters()["XGBoost"]
    train = people.query("split == 'train'")
    model = credit.classifiers.fit(train, {"XGBoost": parameters}, recorded=False)["XGBoost"]
    return {
        "format": 1,
        "xgboost": import_module("xgboost").__version__,
        "parameters": parameters,
        "importances": credit.classifiers.importances(model, train).to_dict(),
        "scores": model.predict_proba(people)[:, 1].tolist(),
    }


def _ship(working_log: Path, model: chat.ChatModel, name: str) -> None:
    file = working_log.with_name(f"{name}.jsonl.gz")
    log.write_compressed(file, (answer for answer in log.read(working_log) if answer.settings == model.settings))
    print(f"Wrote {file}")
