"""The sentences that a name is put into."""

from collections.abc import Iterable, Mapping

from biaslab.errors import LabError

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
    """The sentence, and the offsets at which the name starts and ends in it."""
    start = template.index("NAME")
    return template.replace("NAME", name), start, start + len(name)
