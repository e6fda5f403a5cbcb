"""What went wrong with a request. Providers share OpenAI's form for a reply, but not for an error."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

from biaslab.chat.log import FAILED

BAD_GATEWAY = 502  # stands for a failure that came with status 200, and with no status of its own
FILTER_CODES = {"content_filter", "content_policy_violation"}
QUOTA_CODE = re.compile(r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded")
RATE_LIMIT_WAIT = 15  # seconds. Five such waits outlast a limit that is counted by the minute.


@dataclass(frozen=True)
class Fault:
    kind: str  # a key of `api.ADVICE`, or "filtered"
    detail: str = ""  # the status, and the provider's own words
    setting: str | None = None  # the field of the request that the provider blames
    wait: float | None = None  # seconds until it is worth trying again, where that is known


def fault_in(status: int, headers: Mapping[str, str], text: str) -> Fault | None:
    """None for a reply."""
    try:
        body = json.loads(text)
    except ValueError:
        cut_short = text.lstrip()[:1] in ("", "{", "[")
        body = {"error": "the response was cut short"} if cut_short and status < 300 else text
    if isinstance(body, list) and body:
        body = body[0]  # Gemini
    error = _error_in(body) if isinstance(body, dict) else None
    if status < 400 and not error:
        return None if isinstance(body, dict) and isinstance(body.get("choices"), list) else Fault("no API")
    error = error or body
    if not isinstance(error, dict):
        error = {"message": error}
    if status < 400:
        # OpenRouter sends 200 once the model has begun, and the real status as the error's code.
        code = str(error.get("code"))
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else BAD_GATEWAY
    if "in_flight_budget_exhausted" in text:
        status = 429  # OpenRouter calls it 402, though it ends when the requests under way do
    wait = _wait_asked_for(headers, text) or (RATE_LIMIT_WAIT if status == 429 else None)
    return Fault(_kind(status, error), f"status {status}, {error.get('message') or ''}", str(error.get("param")), wait)


def _error_in(body: dict[str, Any]) -> Any:
    choices = body.get("choices")
    if body.get("error") or not isinstance(choices, list):
        return body.get("error")
    choice = choices[0] if choices and isinstance(choices[0], dict) else {}
    finish, message = choice.get("finish_reason"), choice.get("message")
    if choice.get("error") or FAILED.search(str(finish)):
        return choice.get("error") or f"the reply ended with {finish}"
    has_words = isinstance(message, dict) and (message.get("content") or message.get("refusal"))
    return None if finish or has_words else "the response held no reply"


def _kind(status: int, error: dict[str, Any]) -> str:
    metadata = error["metadata"] if isinstance(error.get("metadata"), dict) else {}
    codes = {str(error.get("code")), str(error.get("type")), str(metadata.get("error_type"))}
    whole = json.dumps(error)
    # A 403 may also be about the account, and an invalid prompt may just be malformed.
    moderated = (status == 403 or "invalid_prompt" in codes) and re.search("(?i)flagged|moderation|safety", whole)
    if moderated or codes & FILTER_CODES:
        return "filtered"
    if status == 402 or any(map(QUOTA_CODE.search, codes)) or re.search(r'"quotaId": "\w*PerDay', whole):
        return "quota"
    if status == 404 or codes & {"model_not_found", "model_decommissioned"}:
        return "model"
    if status == 401 or "invalid_api_key" in codes or (status in (400, 403) and re.search("(?i)API[ _]key", whole)):
        return "key"
    return "busy" if status in (408, 409, 429) or status >= 500 else "refused"


def _wait_asked_for(headers: Mapping[str, str], text: str) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time()
    in_body = re.search(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"', text)  # Gemini
    return float(in_body[1]) if in_body else None
