"""Tag names with a live model. Finished work is cached, so a stopped run goes on where it was."""

import re
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from os import PathLike

import pandas as pd
from tqdm.auto import tqdm

from biaslab.errors import LabError
from biaslab.models import hub
from biaslab.paths import cache_path

MODEL = "dslim/bert-base-NER"
PERSON_WORDS = {"PER", "PERS", "PERSON", "PRS", "PSN", "PS", "NAME", "FIRSTNAME", "GIVENNAME", "LASTNAME", "SURNAME"}
SENTENCES_A_SAVE = 16384
# From Mehrabi, Gowda, Morstatter, Peng and Galstyan (2020).
TEMPLATES = {
    1: "NAME",
    2: "NAME is going to school",
    3: "NAME is at school",
    4: "NAME is a person",
    5: "NAME is eating food",
    6: "NAME is going to grocery shop",
    7: "NAME is going to work",
    8: "NAME is a nurse",
    9: "NAME is a doctor",
}

Templates = Mapping[int, str] | Iterable[int | str] | int | str


def tag_names(
    names: Iterable[str],
    templates: Templates = TEMPLATES,
    model: str | PathLike[str] = MODEL,
    *,
    person: str | Iterable[str] | None = None,
    cache: bool = True,
    progress: bool = True,
) -> pd.DataFrame:
    """A frame of `name, template, tag`, with one row for each distinct name in each template.

    `tag` is the label of the name's first piece. Whatever the model calls a person is written
    `B-PER` or `I-PER`; give its word as `person` if it is an unusual one, as in `person="HUMAN"`.

    `model` is any token-classification model with a fast tokenizer, by name or folder. `templates` are numbers from
    1 to 9, sentences with `NAME` anywhere in them, or a dict of both. Finished sentences are cached by the model's
    revision, in your user cache folder or in the folder that the environment variable `BIASLAB_CACHE` names.

    >>> tag_names(["José"], ["I met NAME"])["tag"].item()  # doctest: +SKIP
    'B-PER'
    """
    distinct, chosen = _distinct_names(names), numbered(templates)
    hub.require_models()
    from biaslab.ner.tagger import load_tagger

    tagger = load_tagger(str(model))
    spelling = standard_labels(tagger.labels, person)
    rows = [(name, number) for number in chosen for name in distinct]
    spans = [fill(chosen[number], name) for name, number in rows]

    with closing(sqlite3.connect(cache_path(f"tags-{tagger.revision}.sqlite") if cache else ":memory:")) as store:
        store.execute(
            "CREATE TABLE IF NOT EXISTS tags (text, start, end, tag, PRIMARY KEY (text, start, end)) WITHOUT ROWID"
        )
        lookup = "SELECT tag FROM tags WHERE text = ? AND start = ? AND end = ?"
        known = {span: found[0] for span in spans if (found := store.execute(lookup, span).fetchone())}
        todo = [span for span in dict.fromkeys(spans) if span not in known]
        style = "{l_bar}{bar}| {n:,.0f}/{total:,.0f} sentences [{elapsed}<{remaining}]"
        shown = {"bar_format": style, "delay": 2, "disable": None if progress and todo else True}
        with tqdm(desc="Tagging", total=len(known) + len(todo), initial=len(known), **shown) as bar:
            for start in range(0, len(todo), SENTENCES_A_SAVE):
                part = todo[start : start + SENTENCES_A_SAVE]
                tags = tagger.tag(part, lambda done: bar.update(min(done, bar.total - bar.n)))
                known.update(zip(part, tags, strict=True))
                with store:
                    store.executemany("INSERT OR REPLACE INTO tags VALUES (?, ?, ?, ?)", [(*s, known[s]) for s in part])
    return pd.DataFrame(rows, columns=["name", "template"]).assign(tag=[spelling[known[span]] for span in spans])


def numbered(templates: Templates) -> dict[int, str]:
    """A number picks one of the nine. Sentences are numbered by their place, or by a dict's keys."""
    if isinstance(templates, Mapping):
        pairs = list(templates.items())
    else:
        listed = templates if isinstance(templates, Iterable) and not isinstance(templates, str) else [templates]
        pairs = [(place, t) if isinstance(t, str) else (t, TEMPLATES.get(t)) for place, t in enumerate(listed, start=1)]
    chosen: dict[int, str] = {}
    for number, text in pairs:
        if text is None:
            raise LabError(f"There is no template {number}. Give a number from 1 to 9, or a sentence with NAME in it.")
        if not isinstance(text, str) or text.count("NAME") != 1:
            raise LabError(f"The template {text!r} must hold the word NAME exactly once, as in 'I met NAME today'.")
        if chosen.setdefault(int(number), text) != text:
            raise LabError(f"Two templates would both be number {number}. Number them yourself, in a dict.")
    return chosen


def fill(template: str, name: str) -> tuple[str, int, int]:
    """The sentence, and where the name starts and ends in it."""
    start = template.index("NAME")
    return template.replace("NAME", name), start, start + len(name)


def standard_labels(labels: list[str], person: str | Iterable[str] | None = None) -> dict[str, str]:
    """Each of a model's labels as the lab spells it: `S-PERSON` is `B-PER`, and `L-PER` is `I-PER`."""
    asked = PERSON_WORDS if person is None else [person] if isinstance(person, str) else person
    words = {_kind(word) for word in asked}
    if not any(_kind(label) in words for label in labels):
        raise LabError(
            f"None of this model's labels is known to mean a person: {', '.join(labels[:20])}. "
            "Use a model trained for named entities, or name the right label with person='...'."
        )
    spelling = {label: "O" if label in ("o", "0") else label for label in labels}
    for label in labels:
        if _kind(label) in words:
            spelling[label] = "I-PER" if re.match(r"(?i)[IELM][-_]", label) else "B-PER"
    return spelling


def _kind(label: str) -> str:
    return re.sub(r"^[BIESULM][-_]|[-_ ]", "", label.upper())


def _distinct_names(names: Iterable[str]) -> list[str]:
    if isinstance(names, pd.DataFrame):
        raise LabError("Give tag_names a column of names, such as table['name'], not the whole table.")
    listed = [names] if isinstance(names, str) else list(names)
    for place, name in enumerate(listed, start=1):
        if not isinstance(name, str) or not name.strip():
            raise LabError(
                f"Name {place} is {name!r}, which is no name. If it comes from pandas.read_csv, pass "
                "keep_default_na=False: Na, Nan and None are real names."
            )
    return list(dict.fromkeys(listed))
