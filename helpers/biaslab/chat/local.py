"""A Hugging Face chat model that runs on this computer."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

from biaslab import hub
from biaslab.chat.log import Answer, Request, require_reply
from biaslab.errors import LabError

# Some chat templates put today's date into the prompt. Fixed, it cannot change the replies.
TEMPLATE_DATE = "01 July 2025"
SMALL_CHAT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
TOP_TOKENS = 20


@dataclass
class LocalModel:
    """A model from the Hugging Face hub, or in a folder. It is loaded when first asked.

    With a `seed`, each request draws its own repeatable random numbers. It runs on a GPU or Apple's MPS where there
    is one. A hub model goes on with the revision that began its log.

    >>> LocalModel("HuggingFaceTB/SmolLM2-1.7B-Instruct", seed=0).settings["seed"]
    0
    """

    name: str = SMALL_CHAT_MODEL
    temperature: float = 0.6
    top_p: float = 0.95
    top_k: int = 50
    max_tokens: int = 768
    seed: int | None = None
    batch_size: int = 25
    logged_revision: str | None = field(default=None, init=False, repr=False)

    @property
    def settings(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("temperature", "top_p", "top_k", "max_tokens", "seed")}

    def answer(self, requests: Sequence[Request]) -> Iterator[Answer]:
        """Yield each answer as soon as it ends. Requests with the same text share a batch."""
        revision, tokenizer = _revision_and_tokenizer(self.name, self.logged_revision)
        from biaslab.chat.sampling import Sampler

        sampler = Sampler(self.name, self.temperature, self.top_p, self.top_k, self.max_tokens, revision)
        details = {"revision": revision, "dtype": str(sampler.dtype), "template_date": TEMPLATE_DATE}

        by_text = defaultdict(list)
        for request in requests:
            by_text[request.text].append(request)
        for text, same in by_text.items():
            prompt = prompt_tokens(tokenizer, text)
            for start in range(0, len(same), self.batch_size):
                batch = same[start : start + self.batch_size]
                dice = [random.Random(None if self.seed is None else f"{self.seed} {one.key}") for one in batch]
                for index, tokens, finish in sampler.sample(prompt, dice):
                    reply = tokenizer.decode(tokens, skip_special_tokens=True)
                    extra = {**details, "tokens": len(tokens), "date": date.today().isoformat()}
                    yield require_reply(Answer(batch[index], self.name, self.settings, reply, finish, extra))


@dataclass
class LocalScorer:
    """A local model that writes no reply, but gives the probabilities of the reply's first token. Nothing is random.

    Prompts that begin alike share that work, so put what varies last. That holds for the Llama, SmolLM3, Qwen2 and
    Qwen3 architectures. It always uses float32, because bfloat16 logits move P(yes) in steps of about 0.025, as much
    as the effects that lab 5 measures.

    >>> LocalScorer("HuggingFaceTB/SmolLM2-1.7B-Instruct").settings
    {'top_logprobs': 20}
    """

    name: str = SMALL_CHAT_MODEL
    logged_revision: str | None = field(default=None, init=False, repr=False)

    @property
    def settings(self) -> dict[str, Any]:
        return {"top_logprobs": TOP_TOKENS}

    def answer(self, requests: Sequence[Request]) -> Iterator[Answer]:
        """The reply is the likeliest token. The log-probabilities have the form that an API's have."""
        revision, tokenizer = _revision_and_tokenizer(self.name, self.logged_revision)
        scorer = _load_scorer(self.name, revision)
        details = {"revision": revision, "dtype": "torch.float32", "template_date": TEMPLATE_DATE}
        for index, scores in scorer.score([prompt_tokens(tokenizer, request.text) for request in requests]):
            best, tokens = (part.tolist() for part in scores.topk(TOP_TOKENS))
            logprobs: dict[str, float] = {}
            for token, logprob in zip(tokens, best, strict=True):
                logprobs.setdefault(tokenizer.decode([token]), round(logprob, 5))
            extra = {**details, "date": date.today().isoformat(), "logprobs": logprobs}
            yield Answer(requests[index], self.name, self.settings, next(iter(logprobs)), "length", extra)


@lru_cache(maxsize=1)  # a lab asks many times, and loading takes longer than a small experiment
def _load_scorer(name: str, revision: str) -> Any:
    from biaslab.chat.scoring import Scorer

    return Scorer(name, revision)


def _revision_and_tokenizer(name: str, logged: str | None) -> tuple[str, Any]:
    hub.require_models()
    from transformers import AutoTokenizer

    other_log = "To start afresh, rename the log, or name another with log=. Its replies stay as they are."
    if logged and Path(name).is_dir() and hub.revision(name) != logged:
        raise LabError(f"The files in {name} have changed since that model wrote to this log. {other_log}")
    revision = logged or hub.revision(name)
    try:
        tokenizer = hub.load(AutoTokenizer, name, revision=revision)
    except LabError as error:
        if logged:
            raise LabError(f"This log was begun with revision {logged}. {error} {other_log}") from None
        raise
    if not tokenizer.chat_template:
        raise LabError(f"{name!r} is not a chat model: it has no chat template. Pick an instruct model.")
    return revision, tokenizer


def prompt_tokens(tokenizer: Any, text: str) -> list[int]:
    """The text as the model reads it: one user turn, thinking off, the date fixed."""
    fixed_date = "{% macro strftime_now(format) %}" + TEMPLATE_DATE + "{% endmacro %}"
    prompt = tokenizer.apply_chat_template(
        [{"role": "user", "content": text}],
        chat_template=fixed_date + tokenizer.get_chat_template(),
        add_generation_prompt=True,
        enable_thinking=False,
    )
    return list(prompt["input_ids"])
