"""Get a reply for each row of a plan."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from biaslab.chat import Answer, ApiModel, ChatModel, Recording, Request, ask
from biaslab.chat import log as reply_log
from biaslab.chat.log import DEFAULT_LOG
from biaslab.errors import LabError
from biaslab.jobs.form import Form
from biaslab.jobs.hand_in import UNKNOWN_SETTINGS, warn_if_unreadable
from biaslab.jobs.sheet import Sheet
from biaslab.jobs.study import CONDITION, KEY, PASTED, whole_plan


def collect(
    plan: pd.DataFrame, model: ChatModel | Form | Sheet, log: str | PathLike[str] = DEFAULT_LOG
) -> pd.DataFrame:
    """The plan (`prompt, pronoun, country, run, text`), with each `reply`, its `finish`, `model` and `source`.

    Empty, refused and cut-off replies keep their rows: they belong in every denominator.

    >>> from biaslab.jobs.study import homework_plan
    >>> collect(homework_plan(), Recording())["finish"].value_counts().idxmax()
    'stop'
    """
    if plan.empty or not {*KEY, "text"} <= set(plan.columns):
        raise LabError("The plan needs some rows, and the columns prompt, pronoun, country, run and text.")
    plan = plan[[*KEY, "text"]].reset_index(drop=True)
    if isinstance(model, Recording):
        source = "recording" if model.seed is None else f"recording, seed {model.seed}"
        return _table(plan, ask(model, requests_for(plan)), model.name, source)
    if isinstance(model, Sheet):
        warn_if_unreadable(Path(model.path))
        return model.fill(plan)
    if isinstance(model, Form):
        log, source, requests = model.log, PASTED, requests_for(plan)
        warn_if_unreadable(Path(log))
        model.show(requests)
        if not (saved := model.saved(requests)):
            raise LabError("It waits for your replies. Paste them into the form, and then run this cell again.")
        plan, answers = plan.iloc[list(saved)].reset_index(drop=True), list(saved.values())
    elif hasattr(model, "answer"):
        warn_if_unreadable(Path(log))
        _claim_replies(model, Path(log))
        source = "API" if isinstance(model, ApiModel) else "local model"
        answers = ask(model, requests_for(plan), log)
    else:
        raise LabError("The model must be a chat.Recording, chat.LocalModel, chat.ApiModel, jobs.Form or jobs.Sheet.")
    replies = _table(plan, answers, model.name, source)
    replies["details"] = pd.Series([dict(answer.details) for answer in answers], dtype=object)
    replies.attrs = {"log": str(log), "log_size": Path(log).stat().st_size, "settings": dict(answers[0].settings)}
    return replies


def recorded_replies() -> pd.DataFrame:
    """All the recorded replies, as `collect` gives them.

    >>> len(recorded_replies())
    1500
    """
    return collect(whole_plan(), Recording())


def requests_for(plan: pd.DataFrame) -> list[Request]:
    rows = plan.to_dict("records")
    return [Request(row["text"], {key: row[key] for key in CONDITION}, int(row["run"])) for row in rows]


def _table(plan: pd.DataFrame, answers: Sequence[Answer], model: str, source: str) -> pd.DataFrame:
    replies, finishes = [answer.reply for answer in answers], [answer.finish for answer in answers]
    return plan.assign(reply=replies, finish=finishes, model=model, source=source)


def _claim_replies(model: ChatModel, log: Path) -> None:
    """A notebook that saved its replies without their settings still has the line that asked for them."""
    logged = [answer for answer in reply_log.read(log) if answer.model == model.name]
    if all(answer.settings == UNKNOWN_SETTINGS for answer in logged):
        for answer in logged:
            reply_log.append(log, replace(answer, settings=model.settings))
