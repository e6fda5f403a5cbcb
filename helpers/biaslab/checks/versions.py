"""The grader has newer libraries than Colab. On older ones, a check must stop what would not work under the grader."""

import ast
import linecache
import re
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partialmethod
from types import FunctionType
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from pandas.core.groupby import DataFrameGroupBy

GRADER = {"numpy": (2, 4), "pandas": (3, 0)}  # the last releases, up to the pins, that may remove things
OLDER = [
    library.__name__
    for library in (np, pd)
    if tuple(map(int, library.__version__.split(".")[:2])) < GRADER[library.__name__]
]
NEW_DEFAULTS: list[tuple[type, str, dict[str, bool]]] = [
    (DataFrameGroupBy, "apply", {"include_groups": False}),
    (pd.DataFrame, "groupby", {"observed": True}),
    (pd.Series, "groupby", {"observed": True}),
    (pd.DataFrame, "pivot_table", {"observed": True}),
    (pd.DataFrame, "stack", {"future_stack": True}),
]
# What to say of a function that fails with those defaults, by the warning that it gave without them.
NEW_WAYS = {
    "grouping columns": "groupby(...).apply leaves out the columns that you group by. Loop over the groups instead.",
    "observed=False": "a category with no rows gets no group. Pass observed=False.",
    "chained assignment|copy of a slice": "table[a][b] = value changes only a copy. Write table.loc[rows, column].",
    "stack": "stack() keeps the missing values. Add .dropna().",
    "Downcasting": "replace and fillna keep a column's type. Convert it with .astype().",
    "": "a part of a table is a copy, and .values is read-only. Change a table through .loc, or take a .copy().",
}
# These announce a change that leaves the values as they are.
HARMLESS = re.compile(r"empty or all-NA entries|empty entries|Downcasting|provided callable (?!<function (std|var) )")
# NumPy 2 removed these, and NumPy 1 gives no warning that points to the caller.
REMOVED = {
    **dict.fromkeys(["NaN", "NAN"], "nan"),
    **dict.fromkeys(["Inf", "Infinity", "infty", "PINF", "NINF"], "inf"),
    **{"float_": "float64", "unicode_": "str_", "asfarray": "asarray", "mat": "asmatrix", "round_": "round"},
    **{"product": "prod", "cumproduct": "cumprod", "alltrue": "all", "sometrue": "any"},
}


@contextmanager
def as_pandas_3() -> Iterator[None]:
    """As far as pandas 2 can behave like it."""
    with ExitStack() as stack:
        if "pandas" in OLDER:
            stack.enter_context(pd.option_context("mode.copy_on_write", True, "future.no_silent_downcasting", True))
            for owner, name, defaults in NEW_DEFAULTS:
                stack.enter_context(patch.object(owner, name, partialmethod(getattr(owner, name), **defaults)))
        yield


def noting_warnings(function: Any, noted: list[str]) -> Any:
    """The function, which now adds to `noted` what the older libraries say of its own lines."""
    files = _files_of(function)

    def note(message: Any, category: type, filename: str, *_: Any, **__: Any) -> None:
        packages = (frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in traceback.walk_stack(None))
        issuer = next(package for package in packages if package not in ("biaslab", "warnings", "_py_warnings"))
        if issuer == function.__module__:  # NumPy's compiled code has no frame
            issuer = "numpy"
        is_of_a_change = category in (FutureWarning, DeprecationWarning) or "SettingWithCopy" in category.__name__
        if is_of_a_change and issuer in OLDER and filename in files:
            noted.append(" ".join(str(message).split()))

    def noting(*args: Any) -> Any:
        with warnings.catch_warnings(action="always"):
            warnings.showwarning = note
            return function(*args)

    return noting


def removed_from_numpy(function: Any) -> Iterator[str]:
    for file in _files_of(function) if np.__version__.startswith("1.") else ():
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
                match node:
                    case ast.Attribute(ast.Name("np" | "numpy"), name):
                        if name in REMOVED:
                            yield f"np.{name} is gone from NumPy 2. Use np.{REMOVED[name]}."
                    case ast.Attribute(attr="ptp"):
                        yield "The method .ptp() is gone from NumPy 2. Use np.ptp(values)."


def _files_of(function: Any) -> set[str]:
    """Its cell, and those of the helpers that it names."""
    if not isinstance(function, FunctionType):
        return set()
    named = [function, *map(function.__globals__.get, function.__code__.co_names)]
    own = [one for one in named if isinstance(one, FunctionType) and one.__globals__ is function.__globals__]
    return {one.__code__.co_filename for one in own}
