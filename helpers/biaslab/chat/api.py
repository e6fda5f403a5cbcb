"""A chat model behind OpenAI's API, or behind any server that speaks it."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import date
from functools import partial
from getpass import getpass
from threading import Event
from typing import Any
from urllib.parse import urlsplit

from biaslab.chat.faults import Fault, fault_in
from biaslab.chat.log import Answer, Request, require_reply
from biaslab.errors import LabError
from biaslab.kernel import IN_BROWSER, NOT_IN_BROWSER

# Models are retired. A test fails once the `openai` package marks this one.
SUGGESTED_MODEL = "gpt-5.4-mini"
OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY = "OPENAI_API_KEY"
TYPICAL_REPLY_TOKENS = 400
TRIES = 6
FIRST_WAIT, LONGEST_WAIT = 0.5, 120  # seconds
PASSING = ("busy", "timeout", "connection")  # the faults that trying again can mend
ADVICE = {
    "busy": "The server is busy or failing ({detail}): run this again later, and it goes on from here.",
    "timeout": "{url} gave no answer in time: check the address, or raise timeout=, and run again.",
    "connection": "Cannot reach {url}: check the address, your connection, and that the server is up.",
    "no API": "{url} did not answer as a chat API does: check the address, which usually ends in /v1.",
    "key": "The server did not accept the API key: {give_a_key}.",
    "quota": "This account has no quota left: add credit, wait for a daily limit to end, or use the recording; "
    "the replies so far are saved.",
    "model": "{url} has no model {model!r} for you, which may be misspelt or retired: "
    "pick one from the provider's list, and check that the address ends in /v1.",
    "refused": "The server refused the request ({detail}): check the model, its settings, and that you may use it.",
    "setting": "The server refused the request ({detail}): leave out or change {setting}.",
}


def enter_key(variable: str = OPENAI_KEY) -> None:
    """Ask for an API key without showing it. It is kept in memory, never in the notebook or a file.

    For another provider than OpenAI, use `enter_key("MY_KEY")`, and give `ApiModel` `key_variable="MY_KEY"`.

    >>> enter_key()  # doctest: +SKIP
    """
    if IN_BROWSER:
        raise LabError(NOT_IN_BROWSER)
    os.environ[variable] = getpass("Paste your API key and press Enter: ").strip()


class ApiModel:
    """OpenAI's model of this name, or that of the server at `base_url`.

    `fields`, such as `temperature=0.7`, go to the server as they are, and nothing else does: models differ in
    what they accept. The key is read from the environment variable `key_variable`. OpenAI's key goes to
    another `base_url` only if you name it there.

    It prints a token estimate, and then sends one request for each run, `concurrency` at once. If the server is busy
    or the connection drops, it tries up to six times, waiting up to two minutes if told to, and logs no failure.
    A wrong key, model or setting, no quota, or a reply spent wholly on reasoning stops it at once, with the fix.
    A refusal, a filtered prompt, and an empty or cut-off reply are kept, and `finish` says which.
    A hosted model cannot be held to one revision, so you are told if its replies name several.

    >>> ApiModel("llama3.2", base_url="http://localhost:11434/v1", temperature=0.7).settings
    {'server': 'http://localhost:11434/v1', 'temperature': 0.7}
    """

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        key_variable: str | None = None,
        concurrency: int = 4,
        timeout: float = 300,
        **fields: Any,
    ) -> None:
        if IN_BROWSER:
            raise LabError(NOT_IN_BROWSER)
        if "api_key" in fields or not (key_variable or "unset").isidentifier():
            raise LabError("A key typed into a notebook is handed in with it. Remove it, and run chat.enter_key().")
        if clashing := sorted({"n", "stream", "messages", "model"} & fields.keys()):
            raise LabError(f"Leave out {', '.join(clashing)}: each run is sent as one request, and logged whole.")
        if concurrency < 1:
            raise LabError("concurrency is the number of requests under way at once. Make it 1 or more.")
        self.name, self.concurrency, self.timeout = name, concurrency, timeout
        self.fields = {field: value for field, value in fields.items() if value is not None}
        self.base_url = (base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")
        self.key_variable = key_variable or (OPENAI_KEY if base_url is None or self.base_url == OPENAI_URL else None)
        address = urlsplit(self.base_url)
        if address.scheme not in ("http", "https") or not address.hostname or address.query or "@" in address.netloc:
            raise LabError("base_url should look like http://localhost:11434/v1, with no key or password in it.")

    @property
    def settings(self) -> dict[str, Any]:
        return {"server": self.base_url, **self.fields}

    def answer(self, requests: Sequence[Request]) -> Iterator[Answer]:
        """Yield answers as they come."""
        import openai

        limits = openai.Timeout(self.timeout, connect=10)
        # The client's own retries can neither see an error under status 200 nor be cut short.
        client = openai.OpenAI(api_key=self._key() or "none", base_url=self.base_url, timeout=limits, max_retries=0)
        print(self._estimate(requests), flush=True)
        with client:
            # The first goes alone, so that a wrong key or model costs one request.
            for batch in (requests[:1], requests[1:]):
                yield from _side_by_side(partial(self._ask, client), batch, self.concurrency)

    def _estimate(self, requests: Sequence[Request]) -> str:
        sent = sum(len(request.text) // 4 + 8 for request in requests)
        limit = self.fields.get("max_completion_tokens") or self.fields.get("max_tokens")
        back = f"at most {limit * len(requests):,}" if limit else f"perhaps {TYPICAL_REPLY_TOKENS * len(requests):,}"
        return (
            f"Sending {len(requests)} requests to {self.name}: about {sent:,} tokens in, and {back} out. "
            f"If the server is busy, each is tried up to {TRIES} times."
        )

    def _key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip() if self.key_variable else ""
        if self.key_variable and not (key and key.isascii() and key.isprintable()):
            raise LabError(f"There is no usable API key: {self._how_to_give_a_key()}.")
        return key

    def _how_to_give_a_key(self) -> str:
        if self.key_variable is None:
            return 'run chat.enter_key("MY_KEY"), and pass key_variable="MY_KEY" to ApiModel'
        argument = "" if self.key_variable == OPENAI_KEY else f'"{self.key_variable}"'
        return f"run chat.enter_key({argument}) in a new cell, or set that key's environment variable"

    def _ask(self, client: Any, request: Request, stop: Event) -> Answer:
        tried = 0
        while True:
            tried += 1
            outcome = self._try(client, request)
            if isinstance(outcome, Answer):
                return require_reply(outcome)
            if outcome.kind == "filtered":
                return Answer(request, self.name, self.settings, "", "content_filter", {"date": str(date.today())})
            seconds = outcome.wait or FIRST_WAIT * 2 ** (tried - 1)
            is_hopeless = outcome.kind not in PASSING or tried == TRIES or seconds > LONGEST_WAIT
            if is_hopeless or stop.wait(seconds):
                raise LabError(self._explain(outcome))

    def _try(self, client: Any, request: Request) -> Answer | Fault:
        """A fault is returned and not raised, so that no traceback carries a response that might quote the key."""
        import openai

        send = client.chat.completions.with_raw_response.create
        messages = [{"role": "user", "content": request.text}]
        try:
            response = send(model=self.name, messages=messages, extra_body=self.fields).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            return Fault("timeout" if isinstance(error, openai.APITimeoutError) else "connection")
        return fault_in(response.status_code, response.headers, response.text) or self._read(request, response.json())

    def _read(self, request: Request, completion: dict[str, Any]) -> Answer:
        choice = completion["choices"][0]
        message, usage = choice.get("message") or {}, completion.get("usage") or {}
        reply = message.get("content") or message.get("refusal") or ""
        if isinstance(reply, list):
            reply = "".join(part.get("text", "") for part in reply if isinstance(part, dict))
        finish = "refusal" if message.get("refusal") else str(choice.get("finish_reason") or "stop")
        finish = finish.partition(":")[0]  # Gemini adds the cause, as in `content_filter: PROHIBITED_CONTENT`
        if finish == "stop" and not reply:
            finish = "empty"
        details = {"date": str(date.today()), "revision": completion.get("model")}
        details["tokens"] = usage.get("completion_tokens")
        if tokens := (choice.get("logprobs") or {}).get("content"):
            details["logprobs"] = {one["token"]: one["logprob"] for one in tokens[0].get("top_logprobs") or tokens[:1]}
        return Answer(request, self.name, self.settings, str(reply), finish, details)

    def _explain(self, fault: Fault) -> str:
        detail = fault.detail.replace(self._key(), "...") if self._key() else fault.detail
        return ADVICE["setting" if fault.kind == "refused" and fault.setting in self.fields else fault.kind].format(
            detail=" ".join(detail.split())[:200],
            url=self.base_url,
            model=self.name,
            setting=fault.setting,
            give_a_key=self._how_to_give_a_key(),
        )


def _side_by_side(
    ask: Callable[[Request, Event], Answer], requests: Sequence[Request], concurrency: int
) -> Iterator[Answer]:
    """After a fault or an interrupt no more are sent, and the answers already paid for are yielded first."""
    pool, stop = ThreadPoolExecutor(concurrency), Event()
    pending = {pool.submit(ask, request, stop) for request in requests}
    try:
        for future in as_completed(pending):
            pending.remove(future)
            yield future.result()
    except (Exception, KeyboardInterrupt):
        stop.set()
        if under_way := [future for future in pending if not future.cancel()]:
            print("Stopping, once the replies under way are saved.", flush=True)
        yield from (future.result() for future in as_completed(under_way) if not future.exception())
        raise
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
