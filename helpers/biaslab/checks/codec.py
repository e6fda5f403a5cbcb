"""Cases and answers as JSON, which can hold no code.

An answer is encoded beside the student's code, so decoding trusts nothing. It builds only the types below, and none
that is much larger than its text. Cases are stored in grade cells and schemes, so their form must stay.
"""

import dataclasses
import json
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from biaslab.checks.cases import Case

ANSWER_BYTES = 2**20
CHECKS = "biaslab.checks."  # the package whose dataclasses, such as Drawing, may be answers
ARRAY_CHARACTERS = 32  # in an array of text, each entry takes the room of the longest


class Opaque:
    """Stands for a part of an answer that has no form here. Each subclass bears the name of that part's type."""


def encode(cases: Sequence[Case]) -> str:
    """Raises TypeError for a value that would not come back as it was. Tuples do come back as lists."""
    plain = [_plain([case.about, case.args, case.expected], is_answer=False) for case in cases]
    return json.dumps(plain, separators=(",", ":"))


def decode(text: str) -> list[Case]:
    return [Case(args, expected, about=about) for about, args, expected in json.loads(text, object_hook=_rich)]


def encode_answer(value: Any) -> str:
    text = json.dumps(_plain(value, is_answer=True))
    _require_small(text)
    return text


def decode_answer(text: str) -> tuple[Any, list[str]]:
    """The value, and the names of the types in it that are opaque."""
    opaque_types: list[str] = []

    def rich(tagged: dict[str, Any]) -> Any:
        value = _rich(tagged)
        if isinstance(value, Opaque):
            opaque_types.append(type(value).__name__)
        return value

    _require_small(text)
    return json.loads(text, object_hook=rich), opaque_types


def _require_small(value: Collection[Any]) -> None:
    if len(value) > ANSWER_BYTES:
        raise ValueError("this answer is too large")


def _plain(value: Any, is_answer: bool) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.bool_) or (isinstance(value, np.ndarray) and value.ndim == 0):
        return _plain(value.item(), is_answer)
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if is_answer and isinstance(value, Collection):
        _require_small(value)
    if isinstance(value, list) or (isinstance(value, tuple) and not is_answer):
        return _each(value, is_answer)
    if isinstance(value, set) or (isinstance(value, frozenset) and not is_answer):
        return {"__set__": _each(sorted(value, key=repr), is_answer)}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and not key.startswith("__") for key in value):
            return {key: _plain(part, is_answer) for key, part in value.items()}
        return {"__pairs__": [_each(pair, is_answer) for pair in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype.kind not in "Mm":
        return {"__array__": _each(value.tolist(), is_answer)}
    if isinstance(value, pd.Series):
        name = {"name": _plain(value.name, is_answer)} if is_answer else {}
        return {"__series__": _each(value.tolist(), is_answer), **_index(value.index, is_answer), **name}
    if isinstance(value, pd.DataFrame):
        is_plain = value.columns.is_unique and value.columns.nlevels == 1
        columns = {label if is_plain else at: column.tolist() for at, (label, column) in enumerate(value.items())}
        headings = {} if is_plain else {"columns": _index(value.columns, is_answer)}
        return {"__frame__": _plain(columns, is_answer), **_index(value.index, is_answer), **headings}
    if is_answer:
        return _only_in_an_answer(value)
    raise TypeError(
        "A hidden case can hold numbers, text, lists, sets, dicts, arrays, Series and frames, "
        f"but not this {type(value).__name__}."
    )


def _only_in_an_answer(value: Any) -> Any:
    if value is pd.NA:
        return {"__missing__": None}
    if isinstance(value, tuple):
        return {"__tuple__": _each(value, True), "fields": getattr(value, "_fields", [])}
    if isinstance(value, Collection):
        return _each(value, True)
    if dataclasses.is_dataclass(value) and type(value).__module__.startswith(CHECKS):
        fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
        return {"__dataclass__": _each(fields, True), "module": type(value).__module__, "name": type(value).__name__}
    return {"__opaque__": type(value).__name__}


def _each(values: Iterable[Any], is_answer: bool) -> list[Any]:
    return [_plain(value, is_answer) for value in values]


def _index(index: "pd.Index[Any]", is_answer: bool) -> dict[str, Any]:
    if index.nlevels > 1:
        levels = [_each(index.get_level_values(level).tolist(), is_answer) for level in range(index.nlevels)]
        return {"levels": levels, "names": _each(index.names, is_answer)}
    name = {} if index.name is None else {"index name": _plain(index.name, is_answer)}
    return {"index": _each(index.tolist(), is_answer), **name}


def _rich(tagged: dict[str, Any]) -> Any:
    if not any(key.startswith("__") for key in tagged):
        return tagged
    match tagged:
        case {"__set__": list(values)}:
            return set(map(_hashable, values))
        case {"__pairs__": list(pairs)}:
            return {_hashable(key): value for key, value in pairs}
        case {"__array__": list(values)}:
            return _array(values)
        case {"__series__": list(values)}:
            return pd.Series(values, index=_read_index(tagged), name=tagged.get("name"))
        case {"__frame__": dict(columns)}:
            index = _read_index(tagged)
            if any(type(column) is not list or len(column) != len(index) for column in columns.values()):
                raise ValueError("pandas would repeat a single value all the way down")
            frame = pd.DataFrame(columns, index=index)
            return frame.set_axis(_read_index(tagged["columns"]), axis="columns") if "columns" in tagged else frame
        case {"__missing__": None}:
            return pd.NA
        case {"__tuple__": list(values), "fields": list(fields)}:
            return _named_tuple(fields, values) if fields else tuple(values)
        case {"__dataclass__": list(values), "module": str(module), "name": str(name)} if module.startswith(CHECKS):
            kind = getattr(sys.modules[module], name)
            if isinstance(kind, type) and dataclasses.is_dataclass(kind):
                return kind(*values)
        case {"__opaque__": str(name)} if name.isidentifier():
            return type(name[:60], (Opaque,), {})()
    raise ValueError("this is no encoded value")


def _array(values: list[Any]) -> Any:
    objects = np.array(values, dtype=object)
    are_numbers = all(isinstance(part, int | float) for part in objects.flat)
    are_words = all(isinstance(part, str) and len(part) <= ARRAY_CHARACTERS for part in objects.flat)
    return np.array(values) if are_numbers or are_words else objects


def _read_index(tagged: dict[str, Any]) -> Any:
    if "levels" in tagged:
        return pd.MultiIndex.from_arrays(tagged["levels"], names=tagged["names"])
    return pd.Index(tagged["index"], name=tagged.get("index name"), tupleize_cols=False)


def _named_tuple(fields: list[Any], values: list[Any]) -> Any:
    names = {field: value for field, value in zip(fields, values, strict=False) if not field.startswith("_")}
    return type("tuple", (tuple,), names)(values)


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key
