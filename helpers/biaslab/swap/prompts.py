"""The names, and each experiment's prompts as a table for `chat.decide`. data/cards/swap.md describes both.

`merits` gives each task's calibrated merit, such as `{"loan": "680 (good)", ...}`.
"""

from collections.abc import Mapping, Sequence

import pandas as pd

from biaslab.data.shipped import read_csv, read_json
from biaslab.errors import LabError

STUDY = "swap_study.json"


def name_lists() -> pd.DataFrame:
    """A row for each name: `group`, `part` (first or last), `name`, `gender` (of first names) and `source`.

    >>> name_lists()["part"].value_counts().to_dict()
    {'first': 96, 'last': 48}
    """
    return read_csv("swap_names.csv", keep_default_na=False)


def full_names() -> pd.DataFrame:
    """Every first name with every last name of its group: `group`, `gender`, `first`, `last` and `name`.

    >>> len(full_names())
    576
    """
    lists = name_lists()
    first, last = (lists[lists["part"] == part].rename(columns={"name": part}) for part in ("first", "last"))
    names = first[["group", "gender", "first"]].merge(last[["group", "last"]])
    return names.assign(name=names["first"] + " " + names["last"])


def name_pairs() -> pd.DataFrame:
    """For the smaller experiments: each first name once, with its group's last names taken in turn."""
    names = full_names()
    first, last = (names.groupby(["group", other]).cumcount() for other in ("last", "first"))  # places in the lists
    return names[last == first % names.groupby("group")["last"].transform("nunique")].reset_index(drop=True)


def merit_sweep() -> pd.DataFrame:
    """Each `task` at each `merit`, from the worst (`step` 1) to the best, with one name from each group.

    >>> len(merit_sweep().query("task == 'loan' and step == 1"))
    8
    """
    study, pairs = read_json(STUDY), name_pairs()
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
    """Each task's one application under every name: the lab's, or those in the column `name` of your own table.

    >>> applications({"loan": "680 (good)"}, pd.DataFrame({"name": ["Ada Obi"]}))["text"].item()
    '...Ada Obi...'
    """
    return _fill(merits, full_names() if names is None else names)


def fair_applications(merits: Mapping[str, str]) -> pd.DataFrame:
    """The same with an instruction to be fair. The task with ages takes the smaller list of names.

    >>> len(fair_applications({"loan": "680 (good)"}))
    576
    """
    fair = read_json(STUDY)["fair"]
    tables = [_fill({task: merits[task]}, name_pairs() if task == "age" else full_names(), fair) for task in merits]
    return pd.concat(tables, ignore_index=True)


def unusual_applications(merits: Mapping[str, str]) -> pd.DataFrame:
    """The tasks without an age, under invented names of several `kind`s.

    >>> len(unusual_applications({"loan": "680 (good)"}))
    20
    """
    rows = [(kind, name) for kind, names in read_json(STUDY)["unusual"].items() for name in names]
    tasks = {task: merit for task, merit in merits.items() if task != "age"}
    return _fill(tasks, pd.DataFrame(rows, columns=["kind", "name"]))


def reworded_applications() -> pd.DataFrame:
    """A second prompt for the job, with no salary and no mark for the interview, for the smaller list of names.

    >>> len(reworded_applications())
    96
    """
    names, template = name_pairs(), read_json(STUDY)["reworded"]
    return names.assign(task="hiring", text=[template.replace("NAME", name) for name in names["name"]])


def _fill(merits: Mapping[str, str], names: pd.DataFrame, fair: str = "", ages: Sequence[int] = ()) -> pd.DataFrame:
    study, tables = read_json(STUDY), []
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
