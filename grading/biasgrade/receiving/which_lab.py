"""Tell a notebook's lab and release from its content."""

import re
from collections.abc import Sequence

from nbformat import NotebookNode

from biasgrade.lab.scheme import Scheme
from biasgrade.running.statements import definition_of

EARLIER_KIT = ""  # stands for the release, where the notebook is from before releases had ids
BEGIN = re.compile(
    r"""(?m)^ *(?:\w+\.)*begin\(\s*(?:lab *= *)?["'](\w+)["'](?:\s*,\s*(?:release *= *)?["'](\w+)["'])?"""
)
IN_PROSE = re.compile(r"Bias Lab release `(\w+)`")


def lab_of(notebook: NotebookNode, schemes: Sequence[Scheme]) -> str | None:
    """The name of the lab that it is most like, or None if it is like none. The first of `schemes` is expected."""
    text = _text(notebook)
    signs = {scheme.name: (scheme.title in text) + exercises_defined(notebook, scheme) for scheme in schemes}
    # A notebook that holds two labs can be graded for either.
    if 2 * signs[schemes[0].name] > 1 + len(schemes[0].exercises):
        return schemes[0].name
    if named := labs_named(notebook):
        return schemes[0].name if schemes[0].name in named else named[0]
    best = max(signs, key=signs.__getitem__)
    return best if signs[best] else None


def labs_named(notebook: NotebookNode) -> list[str]:
    return [lab for lab, _ in _begun(notebook)] or list(filter(None, [notebook.metadata.get("lab")]))


def releases_named(notebook: NotebookNode) -> list[str]:
    """By its set-up cell, its opening words and its metadata, in that order. A student may have lost any of them."""
    text = _text(notebook)
    named = [release for _, release in _begun(notebook)] + IN_PROSE.findall(text) + [notebook.metadata.get("release")]
    ids = [release for release in dict.fromkeys(named) if release]
    return [EARLIER_KIT] if not ids and labs_named(notebook) else ids


def exercises_defined(notebook: NotebookNode, scheme: Scheme) -> int:
    sources = [cell.source for cell in notebook.cells]
    return sum(any(name in one and definition_of(name).search(one) for one in sources) for name in scheme.exercises)


def _begun(notebook: NotebookNode) -> list[tuple[str, str]]:
    return [found for cell in notebook.cells if "begin(" in cell.source for found in BEGIN.findall(cell.source)]


def _text(notebook: NotebookNode) -> str:
    return "\n".join(cell.source for cell in notebook.cells)
