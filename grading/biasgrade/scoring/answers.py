"""Find the written answers in a notebook. An answer is all the text under its question that is not the lab's own."""

import ast
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache

from nbformat import NotebookNode

from biasgrade.lab.scheme import Scheme
from biasgrade.running import limits
from biasgrade.running.parsing import UNREADABLE, parse
from biasgrade.running.statements import CELL_MAGIC
from biasgrade.scoring.pictures import Pictures, lift

STUB = re.compile(r"\*?YOUR ANSWER HERE\.?( Double-click this cell to edit it\.)?\*?")
SAME_CELL = 0.7  # an older release may word a cell a little differently
SAME_LINE = 0.85


@dataclass
class Answer:
    cells: list[int] = field(default_factory=list)  # the question's cell first, if it was found
    text: str = ""
    pictures: Pictures = field(default_factory=dict)
    surely_blank: bool = False  # so it gets 0 with no marker


@dataclass
class Writing:
    answers: dict[str, Answer]
    stray: bool  # the student wrote something else that could be an answer


def find_answers(notebook: NotebookNode, scheme: Scheme) -> Writing:
    writing = Writing({name: Answer() for name in scheme.questions}, stray=False)
    current = None
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "code":
            if current and cell.source.strip() and cell.source not in scheme.code:
                if text := _as_writing(cell.source):
                    _add(current, index, text, {})
                else:
                    writing.stray = True  # it may print the answer
            continue
        source, pictures = lift(cell.source, cell.get("attachments"))
        original = cell.source if cell.source in scheme.prose else _original(source, scheme)
        added = "" if cell.source == original else _added(source, original)
        hinted = writing.answers.get(cell.metadata.get("hint", ""))
        if question := scheme.prose.get(original):
            current = writing.answers[question]
        elif original:
            current = None
        elif hinted and not hinted.cells:
            current = hinted  # its question was deleted
        if current:
            _add(current, index, added, pictures)
        elif STUB.sub("", added).strip():
            writing.stray = True
    return writing


def likeness(text: str, other: str) -> float:
    """The share of `other`'s runs of four words that are also in `text`."""

    def runs(source: str) -> set[tuple[str, ...]]:
        words = _words(source)
        return {tuple(words[i : i + 4]) for i in range(len(words) - 3)}

    return len(runs(text) & runs(other)) / max(len(runs(other)), 1)


def _add(answer: Answer, index: int, text: str, pictures: Pictures) -> None:
    answer.cells.append(index)
    answer.pictures |= pictures
    text = STUB.sub("", text).strip()
    if text not in answer.text:
        answer.text = f"{answer.text}\n\n{text}".strip()


def _as_writing(code: str) -> str:
    """The text of a code cell that holds only comments or strings, or that was a text cell until a key was hit."""
    if len(code) > limits.CELL_CHARACTERS or CELL_MAGIC.match(code):
        return ""
    try:
        body = parse(code)
    except UNREADABLE:
        return code if re.search(r"\b(\w+,? ){5}", code) else ""
    values = [node.value.value for node in body if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)]
    if len(values) < len(body):
        return ""
    comments = [line.lstrip("# ") for line in code.splitlines() if line.lstrip().startswith("#") or not line.strip()]
    return "\n".join([*comments, *map(str, values)]).strip()


def _original(source: str, scheme: Scheme) -> str:
    """The lab's own cell that this one was, before it was reworded or typed in, or ''."""
    words, heading = _words(source), _words(source.strip().partition("\n")[0])

    def fit(own: str) -> float:
        own_heading, own_words = _own_words(own)
        # Questions keep their headings through rewording; any cell may have had an answer typed onto its end.
        if scheme.prose[own] and own_heading == heading:
            return 1
        matcher = SequenceMatcher(None, own_words, words[: len(own_words) + 10], autojunk=False)
        is_near = matcher.real_quick_ratio() >= SAME_CELL and matcher.quick_ratio() >= SAME_CELL
        return matcher.ratio() if is_near else 0

    best = max(scheme.prose, key=fit)
    return best if fit(best) >= SAME_CELL else ""


@lru_cache(maxsize=1024)
def _own_words(own: str) -> tuple[list[str], list[str]]:
    return _words(own.partition("\n")[0]), _words(own)


def _added(source: str, original: str) -> str:
    """The lines that are not the lab's own, even in an older wording."""
    own = [line.strip() for line in original.splitlines() if line.strip()]
    longest = 2 * max(map(len, own), default=0)

    def is_own(line: str) -> bool:
        return len(line) <= longest and bool(get_close_matches(line, own, n=1, cutoff=SAME_LINE))

    return "\n".join(line for line in source.splitlines() if not is_own(line.strip()))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
