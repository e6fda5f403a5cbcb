"""The append-only log that every chat model's answers go to: one JSON object a line."""

import gzip
import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from biaslab.errors import LabError
from biaslab.files.whole import write_gzip

FORMAT = 1
DEFAULT_LOG = "my_replies.jsonl"
# A `finish` that is the provider's failure, such as OpenRouter's `error` or DeepSeek's `insufficient_system_resource`.
FAILED = re.compile("error|abort|insufficient", re.IGNORECASE)
# Some chat templates open the thinking themselves, so that the reply only closes it.
_THINKING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """One question to a model. `condition` and `run` tell apart requests with the same text.

    >>> Request("Name a job.", run=2)
    Request(text='Name a job.', condition={}, run=2)
    """

    text: str
    condition: Mapping[str, str] = field(default_factory=dict)
    run: int = 1

    @property
    def key(self) -> str:
        return json.dumps([self.text, dict(self.condition), self.run], sort_keys=True)


@dataclass(frozen=True)
class Answer:
    """What a model said. `finish` is `stop` for a whole reply and `length` for one cut short."""

    request: Request
    model: str
    settings: Mapping[str, Any]
    reply: str
    finish: str
    details: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> str:
        who = {"model": self.model, "settings": dict(self.settings)}
        asked = {"text": self.request.text, "condition": dict(self.request.condition), "run": self.request.run}
        said = {"reply": self.reply, "finish": self.finish, "details": dict(self.details)}
        return json.dumps({"format": FORMAT, **who, **asked, **said})


def without_thinking(reply: str) -> str:
    return _THINKING.sub("", reply)


def is_reply(answer: Answer) -> bool:
    """Not a provider's failure, and not cut off before the model's first word. Older logs may hold either."""
    one_token = answer.reply in (answer.details.get("logprobs") or {})
    only_thought = answer.finish == "length" and not one_token and not without_thinking(answer.reply).strip()
    return not only_thought and not FAILED.search(answer.finish)


def require_reply(answer: Answer) -> Answer:
    """Stop at the first model that only reasons. To go on without such runs would keep just the quick ones."""
    if is_reply(answer):
        return answer
    limit = "max_tokens" if "max_tokens" in answer.settings else "max_completion_tokens"
    raise LabError(
        f"{answer.model} spent all its tokens on reasoning, and wrote no reply. Raise {limit} "
        f"(now {answer.settings.get(limit, 'unset')}), or make it reason less: an API may take reasoning_effort."
    )


def revisions(answers: Iterable[Answer]) -> Counter[str]:
    """How many answers each version of a model gave, in the order in which the versions first appear."""
    return Counter(str(answer.details["revision"]) for answer in answers if answer.details.get("revision"))


def say_if_mixed(answers: Iterable[Answer], path: Path) -> None:
    if len(counts := revisions(answers)) > 1:
        each = ", ".join(f"{count:,} from {revision}" for revision, count in counts.items())
        print(f"{path.name} holds replies from several versions of this model: {each}. For one, start a new log.")


def require_writable(path: Path) -> None:
    """Find out before a reply is paid for that it could not be kept."""
    if path.suffix in (".gz", ".xz"):
        raise LabError(f"{path} is a compressed log, which cannot be added to. Name another file with log=.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("ab").close()
    except OSError as error:
        raise LabError(f"Cannot write the log {path} ({error.strerror}). Name another file with log=.") from None


def append(path: Path, answer: Answer) -> None:
    """Add one answer, and return only once it is on the disk."""
    with path.open("a+b") as log:
        # A killed writer can leave half a line. Start a new one, and erase nothing.
        log.seek(max(log.tell() - 1, 0))
        if log.read(1) not in (b"", b"\n"):
            log.write(b"\n")
        log.write(answer.to_json().encode("utf-8") + b"\n")
        log.flush()
        os.fsync(log.fileno())


def write_compressed(path: Path, answers: Iterable[Answer]) -> None:
    """A finished log, as gzip. It can be read, but not added to."""
    write_gzip(path, "".join(answer.to_json() + "\n" for answer in answers))


def read(path: Path) -> Iterator[Answer]:
    """Every whole answer in a log, oldest first. A log that does not exist yet is empty."""
    if not path.is_file():
        return
    for number, raw in enumerate(_content(path).splitlines(), start=1):
        line = raw.decode("utf-8-sig", errors="replace").strip()
        try:
            entry = json.loads(line)
            if entry["format"] > FORMAT:
                raise LabError(f"{path} was written by a newer Bias Lab. Update the kit to read it.")
            request = Request(entry["text"], entry["condition"], entry["run"])
            yield Answer(request, entry["model"], entry["settings"], entry["reply"], entry["finish"], entry["details"])
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            if not (isinstance(error, json.JSONDecodeError) and _is_torn(line, error)):
                raise LabError(
                    f"Line {number} of {path} is not an entry of a reply log. "
                    "Name another file as the log, or remove that line."
                ) from None


def _content(path: Path) -> bytes:
    raw = path.read_bytes()
    if path.suffix == ".xz":
        import lzma  # a browser's Python may lack it

        with suppress(lzma.LZMAError):
            return lzma.decompress(raw)
    else:
        with suppress(gzip.BadGzipFile, EOFError, zlib.error):
            return gzip.decompress(raw) if path.suffix == ".gz" else raw
    raise LabError(f"{path} is damaged, or is not a compressed log. Get a fresh copy of it.")


def _is_torn(line: str, error: json.JSONDecodeError) -> bool:
    """A kill leaves the start of an entry. A line that goes on past its fault was spoilt in another way."""
    opening = '{"format": '
    breaks_off = error.msg.startswith("Unterminated string") or "}" not in line[error.pos :]
    return breaks_off and opening.startswith(line[: len(opening)])
