"""Tell whether a file has changed in a way that could change a result."""

import ast
import hashlib
import io
import tokenize
from functools import cache
from pathlib import Path


def digest_of(path: Path) -> str:
    if not path.is_file():
        return ""
    is_code = path.suffix == ".py"
    content = bare_code(path.read_text(encoding="utf-8-sig")).encode("utf-8") if is_code else path.read_bytes()
    return hashlib.sha256(content).hexdigest()[:12]


@cache
def bare_code(source: str) -> str:
    """A module's text, less comments, docstrings and blank lines. Its syntax tree would differ between Pythons."""
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column].rstrip()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            for row in range(node.lineno - 1, node.end_lineno or node.lineno):
                lines[row] = ""
    return "\n".join(filter(None, lines))
