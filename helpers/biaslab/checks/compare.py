"""Whether an answer is right, whatever container, number type or row order it comes in, and if finely rounded."""

import math
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from biaslab.errors import LabError

TOLERANCE = 1e-6
PLACES = 4  # rounding to this many places changes nothing that a lab prints


def difference(got: Any, expected: Any, places: int = PLACES) -> str | None:
    """None if `got` is right. Else what is wrong, or '' where seeing both values says it all.

    A number may have been rounded to `places` decimal places, or to more.

    >>> difference(pd.Series([0.3333, 1]), [1 / 3, 1]) is None
    True
    >>> difference([0.5], [0.5, 1])
    'There should be 2 values, and yours has 1.'
    """
    if type(got) in (str, int, float) and type(expected) is type(got) and got == expected:
        return None  # the commonest case, and the tests below are slow
    if isinstance(got, np.ndarray | np.generic) and got.ndim == 0:
        got = got.item()
    if isinstance(expected, pd.DataFrame):
        return _table_difference(got, expected, places)
    if isinstance(expected, Mapping | pd.Series):
        return _mapping_difference(got, dict(expected), places)
    if isinstance(expected, set | frozenset):
        if isinstance(got, str | Mapping | pd.DataFrame) or not isinstance(got, Collection):
            return f"Return a set, not {_kind(got)}."
        return difference(sorted(got, key=_order), sorted(expected, key=_order), places)
    if isinstance(expected, list | tuple | np.ndarray):
        if isinstance(got, str | Mapping | pd.DataFrame | set) or not isinstance(got, Collection):
            return f"Return a list, an array or a Series, not {_kind(got)}."
        if len(got) != len(expected):
            return f"There should be {len(expected)} values, and yours has {len(got)}."
        return None if all(difference(a, b, places) is None for a, b in zip(got, expected, strict=True)) else ""
    if isinstance(expected, Real | np.bool_):
        if math.isnan(expected) and (got is None or got is pd.NA):
            return None
        if not isinstance(got, Real):
            return f"Return one number, not {_kind(got)}."
        both_undefined = math.isnan(got) and math.isnan(expected)
        return None if both_undefined or _is_right_number(float(got), float(expected), places) else ""
    if isinstance(expected, str):
        if not isinstance(got, str):
            return f"Return a string, not {_kind(got)}."
        return None if expected.__eq__(got) else ""  # `==` would let the answer judge itself
    return None if got is expected else ""


def difference_to_two_places(got: Any, expected: Any) -> str | None:
    """A judge for an exercise whose numbers still serve when they are rounded to two places."""
    return difference(got, expected, places=2)


def as_table(got: Any, columns: Collection[str]) -> pd.DataFrame | None:
    """An answer as a frame with plain columns, if it is any kind of table."""
    if isinstance(got, list) and all(isinstance(row, Mapping) for row in got):
        got = pd.DataFrame([dict(row) for row in got])
    if isinstance(got, Mapping | pd.Series) and len(columns) == 2 and np.ndim(next(iter(dict(got).values()), 0)) == 0:
        got = pd.DataFrame(list(got.items()), columns=list(columns))
    if isinstance(got, pd.Series):
        unnamed = [column for column in columns if column not in got.index.names]
        got = got.to_frame(unnamed[0]) if len(unnamed) == 1 else got.to_frame()
    if not isinstance(got, pd.DataFrame):
        return None
    levels = [name for name in got.index.names if name is not None and name not in got.columns]
    return got.reset_index(levels) if levels else got


def plain_table(answer: Any, *columns: str) -> pd.DataFrame:
    """An answer that passed its check as a plain frame, so that a notebook can go on with any form of it.

    >>> plain_table({"F": 0.25}, "sex", "error")
      sex  error
    0   F   0.25
    """
    found = as_table(answer, columns)
    if found is None:
        raise LabError(f"Your function should return a table with the columns {', '.join(columns)}.")
    return found.reindex(columns=list(columns)).reset_index(drop=True)


def _is_right_number(got: float, expected: float, places: int) -> bool:
    if math.isclose(got, expected, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
        return True
    for kept in range(places, 6):
        # Both neighbours of a value that ends in 5 are right, since libraries round it differently.
        is_nearest = abs(got - expected) <= 0.5 * 10**-kept + 1e-12
        if is_nearest and math.isclose(got, round(got, kept), rel_tol=1e-7, abs_tol=1e-12):
            return True
    return False


def _mapping_difference(got: Any, expected: dict[Any, Any], places: int) -> str | None:
    if not isinstance(got, Mapping | pd.Series):
        return f"Return a dict or a Series, not {_kind(got)}."
    found = dict(got.items())
    if found.keys() != expected.keys():
        return f"The keys should be {list(expected)}, and yours are {list(found)}."
    wrong = [key for key in expected if difference(found[key], expected[key], places) is not None]
    return f"The value for {wrong[0]!r} is not right." if wrong else None


def _table_difference(got: Any, expected: pd.DataFrame, places: int) -> str | None:
    columns = list(expected.columns)
    found = as_table(got, columns)
    if found is None:
        return f"Return a DataFrame with the columns {columns}, not {_kind(got)}."
    if found.empty and expected.empty:
        return None
    if missing := [column for column in columns if column not in found.columns]:
        return f"The table needs the columns {columns}. Yours lacks {missing}."
    if len(found) != len(expected):
        return f"The table should have {len(expected)} rows, and yours has {len(found)}."
    unmatched = _sorted_rows(found, columns)
    for ours in _sorted_rows(expected, columns):
        # It is most often the first, but rounding can change the order of rows.
        match = next((place for place, row in enumerate(unmatched) if difference(row, ours, places) is None), None)
        if match is None:
            return f"Expected the row {ours}, and found {unmatched[0]} in its place."
        del unmatched[match]
    return None


def _sorted_rows(table: pd.DataFrame, columns: list[Any]) -> list[tuple[Any, ...]]:
    rows = zip(*(table[column].tolist() for column in columns), strict=True)
    return sorted(rows, key=lambda row: [_order(value) for value in row])


def _order(value: Any) -> tuple[int, float, str]:
    """Numbers come first, then all else by its text, then what is missing."""
    if isinstance(value, Real) and not math.isnan(value):
        return 0, round(float(value), 5), ""
    if value is None or value is pd.NA or isinstance(value, float):
        return 2, 0, ""
    if isinstance(value, tuple):
        return 1, 0, str([_order(part) for part in value])
    return 1, 0, str(value)


def _kind(value: Any) -> str:
    name = type(value).__name__
    return "None" if value is None else f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
