"""The site's reference page. The docstrings are read from the source, so no model library is imported."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import biaslab
from biasgrade.lab import hidden, sealed

Definition = ast.FunctionDef | ast.ClassDef

INTRO = """\
# Reference

The functions and classes that the labs use, and those for [writing a lab](#biasgradelabhidden) of your own. In a
notebook, `help(jobs.collect)` shows the same text.
"""
FOR_AUTHORS = [(hidden, "KnownAnswers"), (sealed, "Truth")]
EXAMPLE = re.compile(r"(?m)^>>> .*(\n.+)*")


def reference_page() -> str:
    parts = [INTRO]
    for module, definitions in _shown().items():
        parts.append(f"## {module}\n\n```{{py:currentmodule}} {module}\n```")
        parts += [_entry(definition) for definition in sorted(definitions, key=lambda one: one.name.lower())]
    return "\n\n".join(parts) + "\n"


def _shown() -> dict[str, list[Definition]]:
    """What a package offers, and whatever else has an example, under the module that a user imports it from."""
    shown, root = defaultdict(list), Path(biaslab.__file__).parent
    for file in [*root.glob("*.py"), *root.glob("*/*.py")]:
        package = ".".join(file.parent.relative_to(root.parent).parts)
        offered = _offered_by(file.with_name("__init__.py"))
        for definition in _definitions(file):
            if (f"{package}.{file.stem}", definition.name) in offered:
                shown[package].append(definition)
            elif ">>>" in (ast.get_docstring(definition) or ""):
                shown[f"{package}.{file.stem}"].append(definition)
    for_authors = {
        module.__name__: [one for one in _definitions(Path(str(module.__file__))) if one.name == name]
        for module, name in FOR_AUTHORS
    }
    return dict(sorted(shown.items())) | for_authors


def _offered_by(init: Path) -> set[tuple[str | None, str]]:
    imports = [node for node in _statements(init) if isinstance(node, ast.ImportFrom)]
    return {(node.module, alias.name) for node in imports for alias in node.names}


def _definitions(file: Path) -> list[Definition]:
    return [node for node in _statements(file) if isinstance(node, Definition) and not node.name.startswith("_")]


def _statements(file: Path) -> list[ast.stmt]:
    return ast.parse(file.read_text(encoding="utf-8-sig")).body


def _entry(definition: Definition, kind: str = "function", fence: str = "`````") -> str:
    text = re.sub(r" +# doctest:.*", "", ast.get_docstring(definition) or "")
    text = EXAMPLE.sub(lambda example: f"```pycon\n{example[0]}\n```", text)
    returns = ""
    if isinstance(definition, ast.ClassDef):
        kind = "class"
        for method in definition.body:
            if isinstance(method, ast.FunctionDef) and not method.name.startswith("_") and not method.decorator_list:
                text += "\n\n" + _entry(method, "method", fence="````")
    elif definition.returns:
        returns = f" -> {ast.unparse(definition.returns)}"
    return f"{fence}{{py:{kind}}} {definition.name}({', '.join(_arguments(definition))}){returns}\n\n{text}\n{fence}"


def _arguments(definition: Definition) -> Iterator[str]:
    """A class takes those of its __init__, or its fields."""
    if isinstance(definition, ast.FunctionDef):
        yield re.sub(r"^self(, |$)", "", ast.unparse(definition.args))
        return
    inits = [node for node in definition.body if isinstance(node, ast.FunctionDef) and node.name == "__init__"]
    if inits:
        yield from _arguments(inits[0])
    else:
        yield from (ast.unparse(node) for node in definition.body if isinstance(node, ast.AnnAssign))
