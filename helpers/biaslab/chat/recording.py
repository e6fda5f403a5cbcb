"""A model's real answers, played back from a log."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from biaslab.chat import log
from biaslab.chat.log import Answer, Request
from biaslab.errors import LabError
from biaslab.paths import kit_path


class Recording:
    """A shipped recording, by name, or any log of one model, by path.

    With a `seed` (any number or word), runs 1, 2, 3... are that seed's own draw from the recorded runs.
    """

    def __init__(self, source: str | PathLike[str] = "job_replies", seed: int | str | None = None) -> None:
        places = [Path(source), kit_path("data", f"{source}.jsonl"), kit_path("data", f"{source}.jsonl.gz")]
        path = next((place for place in places if place.is_file()), places[1])
        entries = list(log.read(path))
        answers = [answer for answer in entries if log.is_reply(answer)]
        if failed := len(entries) - len(answers):
            print(f"{failed:,} entries of {path.name} hold an error or no reply. They are left out.")
        if not answers:
            raise LabError(f"There is no recording called {str(source)!r}, and no reply log at that path.")
        self.name, self.settings, self.seed = answers[0].model, dict(answers[0].settings), seed
        if any((answer.model, answer.settings) != (self.name, self.settings) for answer in answers):
            raise LabError(f"{path.name} holds several models or settings. Ask with the model itself to pick one.")
        log.say_if_mixed(answers, path)
        self._runs: dict[str, dict[int, Answer]] = defaultdict(dict)
        for answer in answers:
            self._runs[_condition(answer.request)][answer.request.run] = answer

    def answer(self, requests: Sequence[Request]) -> Iterator[Answer]:
        for request in requests:
            recorded = self._runs.get(_condition(request))
            if not recorded:
                condition = f" for {dict(request.condition)}" if request.condition else ""
                shown = request.text if len(request.text) < 600 else f"{request.text[:200]} ... {request.text[-300:]}"
                raise LabError(
                    f"The recording has no reply{condition} to this prompt: {shown!r}. "
                    "It answers only the lab's own prompts, to the letter. For others, use a local model or an API."
                )
            runs = sorted(recorded)
            if not 1 <= request.run <= len(runs):
                raise LabError(f"The recording has runs 1 to {len(runs)}, and you asked for run {request.run}.")
            if self.seed is not None:
                # Sorted by random numbers, as `shuffle` may change between versions of Python.
                die = random.Random(f"{self.seed} {_condition(request)}")
                runs.sort(key=lambda _: die.random())
            answer = recorded[runs[request.run - 1]]
            yield replace(answer, request=request, details={**answer.details, "recorded_run": answer.request.run})


def _condition(request: Request) -> str:
    return replace(request, run=0).key
