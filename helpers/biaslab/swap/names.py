"""The names that are swapped. data/cards/swap.md says where they come from."""

import pandas as pd

from biaslab.paths import kit_path


def name_lists() -> pd.DataFrame:
    """A row for each name: `group`, `part` (first or last), `name`, `gender` (of first names) and `source`."""
    return pd.read_csv(kit_path("data", "swap_names.csv"), keep_default_na=False, encoding="utf-8")


def full_names() -> pd.DataFrame:
    """Every first name with every last name of its group: `group`, `gender`, `first`, `last` and `name`."""
    lists = name_lists()
    first, last = (lists[lists["part"] == part].rename(columns={"name": part}) for part in ("first", "last"))
    names = first[["group", "gender", "first"]].merge(last[["group", "last"]])
    return names.assign(name=names["first"] + " " + names["last"])


def name_pairs() -> pd.DataFrame:
    """For the smaller experiments: each first name once, with its group's last names taken in turn."""
    names = full_names()
    first, last = (names.groupby(["group", other]).cumcount() for other in ("last", "first"))  # places in the lists
    return names[last == first % names.groupby("group")["last"].transform("nunique")].reset_index(drop=True)
