"""Cases as JSON, so that a grade cell can hold inputs and expected values, and no code."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from biaslab.checks.cases import Case


def encode(cases: Sequence[Case]) -> str:
    return json.dumps([[case.about, case.args, case.expected] for case in cases], default=_plain, separators=(",", ":"))


def decode(text: str) -> list[Case]:
    return [Case(args, expected, about=about) for about, args, expected in json.loads(text, object_hook=_rich)]


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return {"__frame__": value.to_dict("list"), "index": value.index.tolist()}
    if isinstance(value, pd.Series):
        return {"__series__": value.tolist(), "index": value.index.tolist()}
    if isinstance(value, np.ndarray):
        return {"__array__": value.tolist()}
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"A hidden case can hold numbers, text, lists, dicts, arrays and frames, but not {value!r}.")


def _rich(value: dict[str, Any]) -> Any:
    if "__frame__" in value:
        return pd.DataFrame(value["__frame__"], index=value["index"])
    if "__series__" in value:
        return pd.Series(value["__series__"], index=value["index"])
    return np.array(value["__array__"]) if "__array__" in value else value
