"""Ask a model whatever its log does not hold yet."""

import copy
import json
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from tqdm.auto import tqdm

from biaslab.chat import log as reply_log
from biaslab.chat.local import LocalModel, LocalScorer
from biaslab.chat.log import DEFAULT_LOG, Answer, Request
from biaslab.chat.recording import Recording
from biaslab.errors import LabError
from biaslab.kernel import under_grader


class ChatModel(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def settings(self) -> dict[str, Any]:
        """All that changes the replies. It is written to the log, so it never holds a key."""

    def answer(self, requests: Sequence[Request]) -> Iterator[Answer]:
        """One answer for each request, in any order, each as soon as it is known."""


def ask(model: ChatModel, requests: Sequence[Request], log: str | PathLike[str] = DEFAULT_LOG) -> list[Answer]:
    """The answer to each request, in order. Each new one is logged at once, so asking again resumes.

    >>> [answer] = ask(LocalModel(), [Request("Name a job.")])  # doctest: +SKIP
    """
    if isinstance(model, Recording):
        return list(model.answer(requests))
    path, settings = Path(log), json.loads(json.dumps(model.settings))  # as they read back from a log
    logged = [a for a in reply_log.read(path) if a.model == model.name and a.settings == settings]
    known = {answer.request.key: answer for answer in logged if reply_log.is_reply(answer)}
    todo = list({request.key: request for request in requests if request.key not in known}.values())
    if todo and under_grader():
        raise LabError("A live model is never asked under the grader.")
    if todo:
        reply_log.require_writable(path)
        if failed := {answer.request.key for answer in logged} & {request.key for request in todo}:
            print(f"{path.name} holds an error or no reply for {len(failed):,} of these. They are asked again.")
        if isinstance(model, LocalModel | LocalScorer) and (revisions := list(reply_log.revisions(logged))):
            model = copy.copy(model)
            model.logged_revision = revisions[-1]  # whatever its name stands for now
        done = len(requests) - len(todo)
        for answer in tqdm(model.answer(todo), "Replies", len(requests), initial=done, unit="reply", disable=None):
            reply_log.append(path, answer)
            known[answer.request.key] = answer
    reply_log.say_if_mixed(known.values(), path)
    return [known[request.key] for request in requests]
