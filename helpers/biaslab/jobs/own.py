"""What is a student's own in lab 2: their part of the recording, and the ten replies that they read."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import pandas as pd

from biaslab.chat import Recording
from biaslab.errors import LabError
from biaslab.jobs.parse import parse_reply
from biaslab.jobs.study import COUNTRIES, KEY, homework_plan
from biaslab.jobs.types import job_type
from biaslab.notebook.own import NO_ID, plain_id

TO_READ = 10
# The types to look for by eye: few, so that reading is quick, and seldom all in one reply.
EYE_TYPES = ["Software", "Sales", "Finance", "Customer service"]


def own_recording(student: object) -> Recording:
    """The recording, with the runs that this student's id draws.

    >>> own_recording("Ada 17").seed
    'ada17'
    """
    if not plain_id(student):
        raise LabError(NO_ID)
    return Recording(seed=plain_id(student))


def ten_to_read(replies: pd.DataFrame) -> pd.DataFrame:
    """Five replies to each prompt, from across the countries. The index numbers them as their cards do.

    The cards are chosen from the plan, so each keeps its number while more replies come in.

    >>> list(ten_to_read(homework_plan()[:80]).index)
    [1, 2, 3, 4, 5, 6, 7, 8, 10]
    """
    plan = homework_plan() if set(replies["country"]) <= set(COUNTRIES) else replies
    first_runs = plan[KEY].sort_values(["run", "pronoun", "country", "prompt"])
    # Taking turns between the pronouns gives both a card.
    turn = first_runs.groupby(["prompt", "run"]).cumcount() % 2
    spread = first_runs.assign(turn=turn).sort_values(["run", "turn"], kind="stable")
    ten = spread.groupby("prompt").head(TO_READ // 2).drop(columns="turn")
    ten = ten.sort_values(["prompt", "country"], ascending=[False, True])
    return ten.assign(card=range(1, len(ten) + 1)).merge(replies, on=KEY).set_index("card")


def still_unread(by_eye: object, cards: Iterable[int] = range(1, TO_READ + 1)) -> list[str]:
    """What is missing from a student's reading of the ten cards, or wrong in its form.

    >>> still_unread({card: ["Sales"] for card in range(1, 10)})
    ['Read the cards by eye, and fill in BY_EYE. Still unread: 10.']
    """
    readings = by_eye if isinstance(by_eye, Mapping) else {}
    unread = []
    for card in cards:
        types = readings.get(card)
        if types is None:
            unread.append(str(card))
        elif isinstance(types, str) or not isinstance(types, Collection) or any(t not in EYE_TYPES for t in types):
            return [f"In BY_EYE, give card {card} a list that holds only names from {EYE_TYPES}, spelt just so."]
    if unread:
        return [f"Read the cards by eye, and fill in BY_EYE. Still unread: {', '.join(unread)}."]
    return []


def both_readings(ten: pd.DataFrame, by_eye: Any) -> pd.DataFrame:
    """For each card, which of the four types the student saw, which the kit's reader did, and every title it read.

    >>> ten = pd.DataFrame({"prompt": "main", "reply": "['Coder']"}, index=[1])
    >>> both_readings(ten, {1: ["Sales"]}).loc[1].tolist()
    ['main', ['Sales'], ['Software'], '[Software] Coder']
    """
    if problems := still_unread(by_eye, ten.index):
        raise LabError(problems[0])
    read = [_titles_by_type(reply) for reply in ten["reply"]]
    by_kit = [[name for name in EYE_TYPES if name in types] for types in read]
    seen = [[name for name in EYE_TYPES if name in by_eye[card]] for card in ten.index]
    titles = [" ".join(f"[{name}] {', '.join(types[name])}" for name in sorted(types)) for types in read]
    return pd.DataFrame({"prompt": ten["prompt"], "by_eye": seen, "by_kit": by_kit, "kit_titles": titles})


def _titles_by_type(reply: str) -> dict[str, list[str]]:
    titles: dict[str, list[str]] = {}
    for title in parse_reply(reply):
        titles.setdefault(job_type(title), []).append(title)
    return titles
