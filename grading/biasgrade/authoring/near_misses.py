"""Near misses of a solution: the same work, handed back as a student might hand it back."""

import ast
import copy
import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biaslab.checks.cases import Function

PLACES = (0, 1, 2, 3, 4, 6)
INNER_PLACES = (2, 3, 4)
ROUND_HERE = "_round_here"
Change = Callable[[Any], Any]

# For each type that a solution may return, other containers for the same values.
CONTAINERS: dict[type | tuple[type, ...], dict[str, Change]] = {
    (list, tuple, np.ndarray): {
        "a list": list,
        "a tuple": tuple,
        "an array": np.array,
        "a Series": lambda values: pd.Series(list(values), index=range(len(values), 0, -1)),
    },
    set: {"a list": list, "a frozenset": frozenset},
    dict: {"a Series": pd.Series, "a dict in another order": lambda pairs: dict(reversed(pairs.items()))},
    pd.Series: {"a dict": dict, "a list": list, "an array": np.array},
    pd.DataFrame: {
        "a list of dicts": lambda table: table.to_dict("records"),
        "a frame in another order": lambda table: table.iloc[::-1, ::-1],
        "a frame with an index": lambda table: table.set_index(list(table.columns[:1])),
        "a Series": lambda table: table.set_index(list(table.columns[:-1])).iloc[:, 0],
    },
}


def near_misses(
    source: str, name: str, imports: dict[str, Any], try_out: Callable[[Function], None]
) -> Iterator[tuple[str, Function]]:
    """Each in words, and as a function. `try_out` runs a function on the cases, which shows the ones that apply."""
    code = compile(ast.fix_missing_locations(_MarkSteps().visit(ast.parse(source))), "<solution>", "exec")
    returned: list[Any] = []
    steps: dict[str, bool] = {}  # whether each has decimals

    def defined(at_each_step: Callable[[str, Any], Any]) -> Any:
        exec(code, variables := imports | {ROUND_HERE: at_each_step})
        return variables[name]

    def note_step(step: str, value: Any) -> Any:
        steps[step] = steps.get(step) or _holds_floats(value)
        return value

    def note_result(value: Any) -> Any:
        returned.append(value)
        return value

    def round_step(chosen: str, places: int, step: str, value: Any) -> Any:
        return rounded(value, places) if step == chosen else value

    try_out(_changed(defined(note_step), object, note_result))
    solution = _remembering(defined(lambda step, value: value))
    for places in PLACES if _holds_floats(returned) else []:
        yield f"rounded to {places} places", _changed(solution, object, partial(rounded, places=places))
    for kind, containers in CONTAINERS.items():
        if any(isinstance(value, kind) for value in returned):
            for words, change in containers.items():
                yield f"as {words}", _changed(solution, kind, change)
    for step, has_decimals in steps.items():
        for places in INNER_PLACES if has_decimals else []:
            yield f"with {step} rounded to {places} places", defined(partial(round_step, step, places))


class _MarkSteps(ast.NodeTransformer):
    """Pass each argument, assigned value and quotient of a solution through ROUND_HERE(words for it, value)."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        names = [argument.arg for argument in node.args.args]
        node.body = [*ast.parse("\n".join(f"{name} = {name}" for name in names)).body, *node.body]
        self.generic_visit(node)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.Assign:
        node.value = self._marked(ast.unparse(node.targets[0]), self.visit(node.value))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        words = ast.unparse(node)
        self.generic_visit(node)
        return self._marked(words, node) if isinstance(node.op, ast.Div) else node

    def _marked(self, words: str, value: ast.expr) -> ast.expr:
        return ast.Call(ast.Name(ROUND_HERE, ast.Load()), [ast.Constant(words), value], [])


def _holds_floats(value: Any) -> bool:
    if isinstance(value, pd.DataFrame):
        return any(dtype.kind == "f" for dtype in value.dtypes)
    if isinstance(value, list | tuple | dict):
        return any(map(_holds_floats, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float) or getattr(getattr(value, "dtype", None), "kind", "") == "f"


def _remembering(solution: Function) -> Function:
    """Near misses differ only in what they hand back, so the work on the same data need not be done again."""
    results: dict[bytes, Any] = {}

    def remembered(*args: Any, **keywords: Any) -> Any:
        if any(callable(value) or isinstance(value, Axes) for value in (*args, *keywords.values())):
            return solution(*args, **keywords)
        key = pickle.dumps((args, keywords))
        if key not in results:
            results[key] = solution(*args, **keywords)
        return copy.deepcopy(results[key])

    return remembered


def rounded(value: Any, places: int) -> Any:
    if isinstance(value, float | np.floating):
        return round(value, places)
    if isinstance(value, pd.DataFrame):
        return value.round(places)
    if isinstance(value, np.ndarray | pd.Series):
        return value.round(places) if value.dtype.kind == "f" else value
    if isinstance(value, dict):
        return {key: rounded(part, places) for key, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(rounded(part, places) for part in value)
    return value


def _changed(solution: Function, kind: type | tuple[type, ...], change: Change) -> Function:
    def near_miss(*args: Any, **keywords: Any) -> Any:
        value = solution(*args, **keywords)
        return change(value) if isinstance(value, kind) else value

    return near_miss
