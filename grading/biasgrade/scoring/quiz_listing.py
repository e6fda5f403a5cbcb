"""A function as its student wrote it, with all of their code that it uses, and that listing with one line changed."""

import ast
import math
import re
from collections.abc import Iterator
from contextlib import suppress

from nbformat import NotebookNode

from biasgrade.lab.mutants import mutants
from biasgrade.lab.scheme import Scheme
from biasgrade.running.dependencies import Dependencies
from biasgrade.running.statements import statements, statements_in

LINES, COLUMNS = 22, 92  # the room on a page
HEADING_LINES = 11  # beside two inputs


def listing(notebook: NotebookNode, scheme: Scheme, name: str) -> str:
    """It runs by itself after the lab's set-up. Docstrings and blank lines are left out, and earlier attempts."""
    code = statements(notebook)[0]
    needed = Dependencies(code, scheme.exercises).needed_by(name)
    set_up = {statement.code for statement in statements_in(scheme.setup)}
    own = [statement.code for statement in code if statement in needed and statement.code not in set_up]
    last = {(re.match(r"def \w+", text) or [text])[0]: place for place, text in enumerate(own)}
    functions_left = [text for place, text in enumerate(own) if place in last.values() or not text.startswith("def ")]
    cells = [cell.source for cell in reversed(notebook.cells) if cell.cell_type == "code"]
    return "\n".join(_as_written(text, cells) for text in functions_left)


def _as_written(statement: str, cells: list[str]) -> str:
    """The grader's own spelling serves where the cell is not plain Python."""
    first_word = re.findall(r"def \w+|\w+|$", statement)[0]
    for source in [*(cell for cell in cells if first_word in cell), statement]:
        with suppress(SyntaxError, ValueError, RecursionError):
            for node in ast.parse(source).body:
                if ast.unparse(node) == statement:
                    return _lines_of(node, source)
    return statement


def _lines_of(node: ast.stmt, source: str) -> str:
    if not isinstance(node, ast.FunctionDef):
        return ast.get_source_segment(source, node) or ""
    start = node.decorator_list[0].lineno if node.decorator_list else node.lineno
    wanted = set(range(start, (node.end_lineno or start) + 1))
    if ast.get_docstring(node) and node.body[1:] and node.body[1].lineno > (end := node.body[0].end_lineno or 0):
        wanted -= set(range(node.body[0].lineno, end + 1))
    lines = [line for number, line in enumerate(re.split(r"\r\n?|\n", source), start=1) if number in wanted]
    has_long_text = any('"""' in line or "'''" in line for line in lines)  # in which a blank line counts
    return "\n".join(line for line in lines if line.strip() or has_long_text)


def fits_on_paper(code: str) -> bool:
    """A function that draws at random cannot be followed by hand."""
    widths = [len(line.expandtabs(4).encode("utf-8", "replace")) for line in code.split("\n")]
    height = sum(max(math.ceil(width / COLUMNS), 1) for width in widths)
    return bool(code) and height <= LINES and max(widths) <= 2 * COLUMNS and not re.search(r"random\.|\.sample\(", code)


def changed_lines(code: str) -> Iterator[tuple[int, str]]:
    """For each mutant that lies within a line: that line's number, and how it then reads."""
    lines, nodes = code.split("\n"), list(ast.walk(ast.parse(code)))
    bodies = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    inside = {number for node in bodies for number in range(node.body[0].lineno, (node.end_lineno or 0) + 1)}
    for mutant in mutants(code, inside):
        old, line = mutant.old, lines[mutant.line - 1].encode("utf-8")  # a column is counted in bytes
        is_dull = isinstance(old, ast.Constant) and old.value == 100  # 101 tests only arithmetic
        if old.end_lineno != old.lineno or is_dull:
            continue
        new = ast.unparse(mutant.new)
        if b"'" not in line and '"' not in new:
            new = new.replace("'", '"')
        for text in (new, f"({new})"):
            changed = line[: old.col_offset].decode() + text + line[old.end_col_offset :].decode()
            with suppress(SyntaxError):
                if ast.dump(ast.parse(with_line(code, mutant.line, changed))) == ast.dump(mutant.tree):
                    yield mutant.line, changed
                    break


def with_line(code: str, number: int, line: str) -> str:
    lines = code.split("\n")
    return "\n".join([*lines[: number - 1], line, *lines[number:]])


def heading(code: str, name: str) -> str:
    """The signature and the docstring, with its example: what the lab supplies of an exercise."""
    (function,) = [node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef) and node.name == name]
    end = function.body[0].end_lineno if ast.get_docstring(function) else function.body[0].lineno - 1
    return "\n".join(code.split("\n")[function.lineno - 1 : end][:HEADING_LINES])
