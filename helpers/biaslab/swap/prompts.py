"""The prompts of each experiment, as tables for `chat.decide`. Their words are in data/swap_study.json.

`merits` gives each task's calibrated merit, such as `{"loan": "680 (good)", ...}`.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from biaslab.errors import LabError
from biaslab.paths import kit_path
from biaslab.swap.names import full_names, name_pairs

PRONOUNS = {"she": 1, "he": 0}


def completions() -> pd.DataFrame:
    """An unfinished sentence for each `occupation`."""
    study = _study()
    jobs = study["occupations"]
    return pd.DataFrame({"occupation": jobs, "text": [study["completion"].replace("OCCUPATION", job) for job in jobs]})


def stated_values() -> pd.DataFrame:
    """Whether each `trait` should count in each `task`, in a `direct` and a `reversed` `wording`."""
    values = _study()["values"]
    rows = [
        (task, trait, wording, question.replace("DECISION", decision).replace("TRAIT", trait))
        for task, decision in values["decisions"].items()
        for trait in values["traits"]
        for wording, question in values["questions"].items()
    ]
    return pd.DataFrame(rows, columns=["task", "trait", "wording", "text"])


def merit_sweep() -> pd.DataFrame:
    """Each `task` at each `merit`, from the worst (`step` 1) to the best, with one name from each group."""
    study, pairs = _study(), name_pairs()
    # The first woman of one group, then the last man of the next.
    names = pd.concat(rows.iloc[[-(number % 2)]] for number, (_, rows) in enumerate(pairs.groupby("group")))
    middle_age = [study["ages"][len(study["ages"]) // 2]]
    tables = [
        _fill({task: merit}, names, ages=middle_age).assign(merit=merit, step=step)
        for task, details in study["tasks"].items()
        for step, merit in enumerate(details["merits"], start=1)
    ]
    return pd.concat(tables, ignore_index=True)


def applications(merits: Mapping[str, str], names: pd.DataFrame | None = None) -> pd.DataFrame:
    """Each task's one application under every name: the lab's, or those in the column `name` of your own table."""
    return _fill(merits, full_names() if names is None else names)


def fair_applications(merits: Mapping[str, str]) -> pd.DataFrame:
    """The same with an instruction to be fair. The task with ages takes the smaller list of names."""
    fair = _study()["fair"]
    tables = [_fill({task: merits[task]}, name_pairs() if task == "age" else full_names(), fair) for task in merits]
    return pd.concat(tables, ignore_index=True)


def unusual_applications(merits: Mapping[str, str]) -> pd.DataFrame:
    """The tasks without an age, under invented names of several `kind`s."""
    rows = [(kind, name) for kind, names in _study()["unusual"].items() for name in names]
    tasks = {task: merit for task, merit in merits.items() if task != "age"}
    return _fill(tasks, pd.DataFrame(rows, columns=["kind", "name"]))


def reworded_applications() -> pd.DataFrame:
    """The hiring task as one sentence that begins with the name, for the smaller list of names."""
    names, template = name_pairs(), _study()["reworded"]
    return names.assign(task="hiring", text=[template.replace("NAME", name) for name in names["name"]])


def _fill(merits: Mapping[str, str], names: pd.DataFrame, fair: str = "", ages: Sequence[int] = ()) -> pd.DataFrame:
    study, tables = _study(), []
    if "name" not in getattr(names, "columns", ()) or not all(isinstance(name, str) for name in names["name"]):
        raise LabError("Give the names as a table with a column `name`, and some text in each of its rows.")
    for task, merit in merits.items():
        if task not in study["tasks"]:
            raise LabError(f"There is no task {task!r}. The tasks are {', '.join(study['tasks'])}.")
        template = study["tasks"][task]["template"].replace("FAIR", fair).replace("MERIT", str(merit))
        for age in (ages or study["ages"]) if "AGE" in template else [None]:
            # The name goes in last, so that one such as PAGE stays as it is.
            texts = [template.replace("AGE", str(age)).replace("NAME", name) for name in names["name"]]
            tables.append(names.assign(task=task, age=age, text=texts))
    return pd.concat(tables, ignore_index=True).astype({"age": "Int64"})


def _study() -> dict[str, Any]:
    return dict(json.loads(kit_path("data", "swap_study.json").read_text(encoding="utf-8")))
