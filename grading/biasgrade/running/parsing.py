"""Parse a cell so that a statement that cannot be parsed costs only itself."""

import ast
import re
from contextlib import suppress

from biaslab.notebook.parsing import UNREADABLE, as_python, parse, parse_python

# IPython takes these with no % in front.
BARE_MAGIC = re.compile(r"(pip|conda|mamba|micromamba|uv|cd|ls|cat|cp|mv|rm|mkdir|env|load_ext|matplotlib|time) +\S")
MOST_TRIES = 200


def parse_what_can_be(source: str) -> tuple[list[ast.stmt], list[str]]:
    """The cell less its faulty statements, and what Python says of each."""
    with suppress(*UNREADABLE):
        return parse(source), []
    lines, faults, tries = as_python(source).split("\n"), [], 0
    try:
        while fault := _fault(lines):
            line = min(fault.lineno or 1, len(lines))
            if not BARE_MAGIC.match(lines[line - 1]):
                faults.append(fault.msg[:80])
            for start in reversed(range(line)):
                if (tries := tries + 1) > MOST_TRIES:
                    return [], faults
                mended = _without_statement(lines, start)
                later = _fault(mended)
                if later is None or (later.lineno or 0) > line:
                    lines = mended
                    break
            else:
                return [], faults
        return parse_python("\n".join(lines)), faults
    except UNREADABLE:
        return [], [*faults, "it cannot be read"]


def _without_statement(lines: list[str], start: int) -> list[str]:
    """`pass` takes the place of this line, and of those under it that belong to it. All others keep their numbers."""
    depth, end = _depth(lines[start]), start + 1
    while end < len(lines) and (_depth(lines[end]) > depth or lines[end].lstrip()[:1] in ("", "#", ")", "]", "}")):
        end += 1
    return [*lines[:start], lines[start][:depth] + "pass", *[""] * (end - start - 1), *lines[end:]]


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _fault(lines: list[str]) -> SyntaxError | None:
    try:
        parse_python("\n".join(lines))
    except SyntaxError as error:
        return error
    return None
