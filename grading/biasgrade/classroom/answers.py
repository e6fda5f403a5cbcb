"""Find the written answers in a notebook. An answer is all the text under its question that is not the lab's own."""

import ast
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches
from functools import cache

from nbformat import NotebookNode

from biasgrade.classroom.statements import UNREADABLE, parse
from biasgrade.master import Lab
from biasgrade.notebooks import student_notebook

STUB = re.compile(r"\*?YOUR ANSWER HERE\.?( Double-click this cell to edit it\.)?\*?")
SAME_CELL = 0.7  # an older release may word a cell a little differently
SAME_LINE = 0.85


@dataclass
class Answer:
    cells: list[int] = field(default_factory=list)  # the question's cell first, if it was found
    text: str = ""


@dataclass
class Writing:
    answers: dict[str, Answer]
    stray: bool  # the student wrote something else that could be an answer


def find_answers(notebook: NotebookNode, lab: Lab) -> Writing:
    writing = Writing({name: Answer() for name in lab.questions}, stray=False)
    current = None
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "code":
            if current and cell.source.strip() and cell.source not in _code(lab):
                if text := _as_writing(cell.source):
                    _add(current, index, text)
                else:
                    writing.stray = True  # it may print the answer
            continue
        original, question = _original(cell.source, lab)
        added = "" if cell.source == original else _added(cell.source, original)
        hinted = writing.answers.get(cell.metadata.get("hint", ""))
        if question:
            current = writing.answers[question]
        elif original:
            current = None
        elif hinted and not hinted.cells:
            current = hinted  # its question was deleted
        if current:
            _add(current, index, added)
        else:
            writing.stray |= bool(STUB.sub("", added).strip())
    return writing


def likeness(text: str, other: str) -> float:
    """The share of `other`'s runs of four words that are also in `text`."""

    def runs(source: str) -> set[tuple[str, ...]]:
        words = _words(source)
        return {tuple(words[i : i + 4]) for i in range(len(words) - 3)}

    return len(runs(text) & runs(other)) / max(len(runs(other)), 1)


def _add(answer: Answer, index: int, text: str) -> None:
    answer.cells.append(index)
    text = STUB.sub("", text).strip()
    if text not in answer.text:
        answer.text = f"{answer.text}\n\n{text}".strip()


def _as_writing(code: str) -> str:
    """The text of a code cell that holds only comments or strings, or that was a text cell until a key was hit."""
    try:
        body = parse(code)
    except UNREADABLE:
        return code if re.search(r"(\w+,? ){5}", code) else ""
    values = [node.value.value for node in body if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)]
    if len(values) < len(body):
        return ""
    comments = [line.lstrip("# ") for line in code.splitlines() if line.lstrip().startswith("#") or not line.strip()]
    return "\n".join([*comments, *map(str, values)]).strip()


@cache
def _code(lab: Lab) -> set[str]:
    return {cell.source for cell in student_notebook(lab).cells if cell.cell_type == "code"}


@cache
def _prose(lab: Lab) -> dict[str, str]:
    """Each of the lab's own markdown cells, with the name of the question that it asks, if any."""
    cells = [
        cell for cell in student_notebook(lab).cells if cell.cell_type == "markdown" and cell.id not in lab.questions
    ]
    return {cell.source: cell.id.removesuffix("-question") * cell.id.endswith("-question") for cell in cells}


def _original(source: str, lab: Lab) -> tuple[str, str]:
    prose = _prose(lab)
    if source in prose:
        return source, prose[source]
    words = _words(source)

    def fit(own: str) -> float:
        own_words = _words(own)
        # Questions keep their headings through rewording; any cell may have had an answer typed onto its end.
        if prose[own] and _words(own.splitlines()[0]) == _words(source.strip().partition("\n")[0]):
            return 1
        return SequenceMatcher(None, own_words, words[: len(own_words) + 10], autojunk=False).ratio()

    best = max(prose, key=fit)
    return (best, prose[best]) if fit(best) >= SAME_CELL else ("", "")


def _added(source: str, original: str) -> str:
    """The lines that are not the lab's own, even in an older wording."""
    own = [line.strip() for line in original.splitlines() if line.strip()]
    lines = [line for line in source.splitlines() if not get_close_matches(line.strip(), own, n=1, cutoff=SAME_LINE)]
    return "\n".join(lines)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
