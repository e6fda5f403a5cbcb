"""The values on a quiz: new inputs in the shape of a visible case, and how a value reads on paper."""

import math
from fractions import Fraction
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from biaslab.checks import Case, codec
from biaslab.checks.finding import is_number

Shown = str | list[list[str]]  # a line, or a table: its headings come first, and each row begins with its label
INPUT_VALUES, ANSWER_VALUES = 36, 12  # at most
ROWS, CHARACTERS = 11, 190
INPUT_LINES, INPUT_COLUMNS = 15, 60
DENOMINATOR = 100  # the largest in an answer that is worked out by hand


def varied(args: dict[str, Any], rng: Random) -> dict[str, Any]:
    """Other values in the same shape. A lone number, such as a limit, changes only where there is nothing else."""
    if not all(map(is_number, args.values())):
        return {name: _varied(value, rng) for name, value in args.items()}
    new = {name: _between([value / 2, 1.5 * value], [value], rng) for name, value in args.items()}
    keeps_order = sorted(new, key=new.__getitem__) == sorted(args, key=args.__getitem__)  # hits stay under their size
    keeps_shares = all(0 < new[name] < 1 for name, value in args.items() if 0 < value < 1)
    return new if keeps_order and keeps_shares else args


def _varied(value: Any, rng: Random) -> Any:
    if isinstance(value, pd.DataFrame):
        return pd.DataFrame({name: _varied(column, rng) for name, column in value.items()})
    if isinstance(value, pd.Series):
        return pd.Series(_redrawn(value.tolist(), rng), value.index)
    if isinstance(value, np.ndarray):
        return np.array(_redrawn(value.ravel().tolist(), rng)).reshape(value.shape)
    if isinstance(value, dict) and all(map(is_number, value.values())):
        return dict(zip(value, _redrawn(list(value.values()), rng), strict=True))
    return _redrawn(value, rng) if isinstance(value, list) else value


def _redrawn(values: list[Any], rng: Random) -> list[Any]:
    are_numbers = all(is_number(value) and math.isfinite(value) for value in values)
    are_shares = are_numbers and math.isclose(sum(values), 1)
    if are_numbers and not are_shares:
        return [_between(values, values, rng) for _ in values]
    are_names = len(set(map(repr, values))) == len(values)
    return rng.sample(values, len(values)) if are_shares or are_names else rng.choices(values, k=len(values))


def _between(ends: list[Any], like: list[Any], rng: Random) -> Any:
    if all(isinstance(value, int) for value in like):
        return rng.randint(int(min(ends)), math.ceil(max(ends)))
    decimals = 1 if all(round(value, 1) == value for value in like) else 2
    return round(rng.uniform(min(ends), max(ends)), decimals)


def leaves(value: Any) -> list[Any]:
    """All the single values in it."""
    if isinstance(value, pd.DataFrame | pd.Series | np.ndarray):
        value = np.asarray(value, dtype=object).tolist()
    if isinstance(value, dict):
        value = list(value.values())
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, list | tuple | set) else [value]


def fits(value: Any, most: int) -> bool:
    """Whether it is plain, and small enough for a page."""
    single = leaves(value)
    if len(single) > most or not all(isinstance(one, str | int | float | np.generic | None) for one in single):
        return False
    text = shown(value)
    if isinstance(text, str):
        return len(text) <= CHARACTERS and "\n" not in text
    return len(text) <= ROWS + 1 and all(len("   ".join(row)) <= CHARACTERS / 2 for row in text)


def is_small(args: dict[str, Any]) -> bool:
    """Whether these arguments can be sent to a worker, and printed together."""
    try:
        codec.encode([Case(args, None)])
    except TypeError:
        return False
    texts = [shown(value, is_input=True) for value in args.values()]
    lines = sum(1 + (len(text) // INPUT_COLUMNS if isinstance(text, str) else len(text)) for text in texts)
    each_fits = all(fits(value, INPUT_VALUES) for value in args.values())
    return each_fits and len(leaves(args)) <= INPUT_VALUES and lines <= INPUT_LINES


def is_neat(answer: Any) -> bool:
    """It takes no root or logarithm, and is not the 0, 1 or nan that a guess would give."""
    numbers = [one for one in leaves(answer) if is_number(one)]
    if answer is None or not fits(answer, ANSWER_VALUES) or any(_fraction(one) is None for one in numbers):
        return False
    return len(numbers) != 1 or numbers[0] not in (0, 1)


def _fraction(number: float) -> Fraction | None:
    if not abs(number) < 10**6:
        return None
    near = Fraction(float(number)).limit_denominator(DENOMINATOR)
    return near if math.isclose(near, number, abs_tol=1e-9) else None


def shown(value: Any, is_input: bool = False) -> Shown:
    """An input is exact, and says what type it is. An answer is as a student would write it."""
    if isinstance(value, pd.Series):
        value = value.to_frame("(a Series)") if is_input else value.to_dict()
    if isinstance(value, pd.DataFrame):
        rows = [[str(label), *(_line(cell, is_input) for cell in row)] for label, *row in value.itertuples(name=None)]
        return [["", *map(str, value.columns)], *rows]
    return _line(value, is_input)


def _line(value: Any, is_input: bool) -> str:
    if isinstance(value, np.ndarray | np.generic):
        inside = _line(value.tolist(), is_input)
        return f"np.array({inside})" if is_input and value.ndim else inside
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_line(key, True)}: {_line(part, is_input)}" for key, part in value.items()) + "}"
    if isinstance(value, list | tuple | set):
        parts = [_line(part, is_input) for part in value]
        if isinstance(value, set):
            return "{" + ", ".join(sorted(parts)) + "}"
        return f"[{', '.join(parts)}]" if isinstance(value, list) else f"({', '.join(parts)})"
    if is_input or not isinstance(value, float):
        return repr(value)
    fraction = _fraction(value)
    if fraction is not None and 100 % fraction.denominator:
        return f"{fraction} ≈ {value:.3f}"
    return f"{round(value, 4) + 0.0:.10g}"  # adding 0.0 takes the sign from -0.0
