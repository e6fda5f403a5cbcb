"""Parse a cell as IPython does."""

import ast
import re
import warnings
from contextlib import suppress
from threading import Lock

from IPython.core.inputtransformer2 import TransformerManager

UNREADABLE = (SyntaxError, ValueError, RuntimeError, MemoryError)
CELL_MAGIC = re.compile(r"(?:\s*#.*\n)*\s*%%(\w+)(.*)\n?")
CELL_CHARACTERS = 1_000_000  # of code. Parsing takes some hundred times that in memory
_PARSING = Lock()  # the warning filters are shared by all threads


def parse(source: str) -> list[ast.stmt]:
    """Raises one of UNREADABLE."""
    if "In [" not in source:  # a pasted prompt, such as `In [1]: x = 2`, can pass for Python
        with suppress(*UNREADABLE):
            return parse_python(source)  # most cells need no change, and IPython is slow to find that out
    return parse_python(as_python(source))


def as_python(source: str) -> str:
    with suppress(*UNREADABLE), _PARSING, warnings.catch_warnings(action="ignore"):
        return str(TransformerManager().transform_cell(source))
    return source


def parse_python(source: str) -> list[ast.stmt]:
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(source).body
