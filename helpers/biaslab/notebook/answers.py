"""Find the written answers in a notebook. An answer is all the text under its question that is not the lab's own."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache
from typing import Any

from biaslab.notebook.parsing import CELL_CHARACTERS, CELL_MAGIC, UNREADABLE, parse

Cell = dict[str, Any]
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


def find_answers(cells: Sequence[Cell], prose: Mapping[str, str], code: Collection[str]) -> Writing:
    """`prose` and `code` are the lab's own cells. `prose` gives each the name of the question that it asks, or ''."""
    writing = Writing({name: Answer() for name in prose.values() if name}, stray=False)
    current = None
    for index, cell in enumerate(cells):
        source = cell["source"]
        if cell["cell_type"] == "code":
            if current and source.strip() and source not in code:
                if text := _as_writing(source):
                    _add(current, index, text)
                else:
                    writing.stray = True  # it may print the answer
            continue
        original = source if source in prose else _original(source, prose)
        added = "" if source == original else _added(source, original)
        hinted = writing.answers.get(cell.get("metadata", {}).get("hint", ""))
        if question := prose.get(original):
            current = writing.answers[question]
        elif original:
            current = None
        elif hinted and not hinted.cells:
            current = hinted  # its question was deleted
        if current:
            _add(current, index, added)
        elif STUB.sub("", added).strip():
            writing.stray = True
    return writing


def _add(answer: Answer, index: int, text: str) -> None:
    answer.cells.append(index)
    text = STUB.sub("", text).strip()
    if text not in answer.text:
        answer.text = f"{answer.text}\n\n{text}".strip()


def _as_writing(code: str) -> str:
    """The text of a code cell that holds only comments or strings, or that was a text cell until a key was hit."""
    if len(code) > CELL_CHARACTERS or CELL_MAGIC.match(code):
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


def _original(source: str, prose: Mapping[str, str]) -> str:
    """The lab's own cell that this one was, before it was reworded or typed in, or ''."""
    words, heading = words_of(source), words_of(source.strip().partition("\n")[0])
    vocabulary = set(words)

    def fit(own: str) -> float:
        own_heading, own_words, own_vocabulary = _own_words(own)
        # Questions keep their headings through rewording; any cell may have had an answer typed onto its end.
        if prose[own] and own_heading == heading:
            return 1
        typed = words[: len(own_words) + 10]
        most_in_common = min(len(typed), len(own_words) - len(own_vocabulary - vocabulary))
        if 2 * most_in_common < SAME_CELL * (len(own_words) + len(typed)):
            return 0  # the ratio is slow, and cannot be enough
        return SequenceMatcher(None, own_words, typed, autojunk=False).ratio()

    best = max(prose, key=fit, default="")
    return best if best and fit(best) >= SAME_CELL else ""


@lru_cache(maxsize=1024)
def _own_words(own: str) -> tuple[list[str], list[str], set[str]]:
    words = words_of(own)
    return words_of(own.partition("\n")[0]), words, set(words)


def _added(source: str, original: str) -> str:
    """The lines that are not the lab's own, even in an older wording."""
    own = [line.strip() for line in original.splitlines() if line.strip()]
    longest = 2 * max(map(len, own), default=0)

    def is_own(line: str) -> bool:
        return len(line) <= longest and bool(get_close_matches(line, own, n=1, cutoff=SAME_LINE))

    return "\n".join(line for line in source.splitlines() if not is_own(line.strip()))


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
