"""Store a DataFrame exactly, with nothing that Python in a browser lacks. The same frame gives the same bytes."""

import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biaslab.errors import LabError
from biaslab.files.whole import write_gzip

FORMAT = 1


def write_frame(path: Path, frame: pd.DataFrame) -> None:
    """As gzipped JSON. pandas' own `to_json` rounds floats, and loses dtypes and the levels of the columns."""
    stored = {
        "format": FORMAT,
        "index": _store_axis(frame.index),
        "columns": _store_axis(frame.columns),
        "data": [_store(column) for _, column in frame.items()],
    }
    write_gzip(path, json.dumps(stored, default=_plain))


def read_frame(path: Path) -> pd.DataFrame:
    stored = json.loads(gzip.decompress(path.read_bytes()))
    if stored["format"] > FORMAT:
        raise LabError(f"{path} was written by a newer Bias Lab. Update the kit to read it.")
    index = _load_axis(stored["index"])
    frame = pd.DataFrame(dict(enumerate(map(_load, stored["data"]))), index=range(len(index)))
    return frame.set_axis(index).set_axis(_load_axis(stored["columns"]), axis="columns")


def _store(values: pd.Series | pd.Index) -> dict[str, Any]:
    stored: dict[str, Any] = {"dtype": str(values.dtype), "values": values.tolist()}
    if isinstance(values.dtype, pd.CategoricalDtype):
        stored |= {"categories": values.dtype.categories.tolist(), "ordered": values.dtype.ordered}
    return stored


def _load(stored: dict[str, Any]) -> pd.Series:
    if stored["dtype"] == "category":
        return pd.Series(pd.Categorical(stored["values"], stored["categories"], stored["ordered"]))
    return pd.Series(stored["values"], dtype=stored["dtype"])


def _store_axis(axis: pd.Index) -> dict[str, Any]:
    if isinstance(axis, pd.RangeIndex):
        return {"names": axis.names, "range": [axis.start, axis.stop, axis.step]}
    return {"names": axis.names, "levels": [_store(axis.get_level_values(level)) for level in range(axis.nlevels)]}


def _load_axis(stored: dict[str, Any]) -> pd.Index:
    if "range" in stored:
        return pd.RangeIndex.from_range(range(*stored["range"]), name=stored["names"][0])
    axis = pd.MultiIndex.from_arrays([_load(level) for level in stored["levels"]], names=stored["names"])
    return axis if axis.nlevels > 1 else axis.get_level_values(0)


def _plain(value: object) -> object:
    """For what JSON has no form of its own. A set or an array comes back as a list."""
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, pd.Timestamp):
        return value.isoformat()
    raise LabError(f"A saved table cannot hold the {type(value).__name__} {value!r}. Make it text or a number.")
