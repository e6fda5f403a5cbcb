"""Faults, from a scripted server on loopback. Its replies are made up."""

import json
import os
import random
import re
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import get_args

import pytest
from openai.types.shared import chat_model
from support import KIT

from biaslab import LabError
from biaslab.chat import SUGGESTED_MODEL, Answer, ApiModel, Recording, Request, ask, log

KEY = "sk-made-up-123"


def reply(content="fine", finish="stop", **message):
    return 200, {"model": "m-1", "choices": [{"finish_reason": finish, "message": {"content": content, **message}}]}, {}


def error(status, code=None, headers=None, **more):
    return status, {"error": {"message": f"Something about {KEY}", "code": code, **more}}, headers or {}


def gemini(status, message, *details):
    return status, [{"error": {"code": status, "message": message, "details": list(details)}}], {}


MODERATED = {"reasons": ["harassment"], "flagged_input": "question", "provider_name": "p", "model_slug": "m"}
BAD_KEY = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}
DAILY_LIMIT = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}
HANG_UP = (None, "", {})


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])) or "null")
        with server.lock:
            server.seen.append((body, self.headers["Authorization"], time.monotonic()))
            status, content, headers = server.script.pop(0) if server.script else reply()
            server.busy += 1
            server.busiest = max(server.busiest, server.busy)
        time.sleep(server.delay)
        with server.lock:
            server.busy -= 1
        if status is None:
            return
        raw = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(raw), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(raw)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as made:
        made.seen, made.script, made.lock, made.delay, made.busy, made.busiest = [], [], threading.Lock(), 0, 0, 0
        made.url, made.handle_error = f"http://127.0.0.1:{made.server_port}/v1", lambda *args: None
        monkeypatch.setenv("OPENAI_BASE_URL", made.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setattr("biaslab.chat.api.FIRST_WAIT", 0)
        threading.Thread(target=made.serve_forever, args=[0.02], daemon=True).start()
        yield made
        made.shutdown()


def requests(count):
    return [Request(f"question {run}", run=run) for run in range(1, count + 1)]


def test_it_estimates_first_sends_only_what_was_set_and_never_pays_twice(server, tmp_path, capsys):
    server.delay = 0.05
    for _ in range(2):
        ask(ApiModel("m", concurrency=3, max_tokens=None), requests(12), tmp_path / "log")
    assert capsys.readouterr().out.count("Sending 12 requests to m: about 120 tokens in") == 1
    assert len(server.seen) == 12 and 1 < server.busiest <= 3
    assert {frozenset(body) for body, _, _ in server.seen} == {frozenset(["model", "messages"])}
    assert server.seen[0][1] == f"Bearer {KEY}" and KEY not in (tmp_path / "log").read_text(encoding="utf-8")


def test_another_model_or_setting_is_never_answered_from_the_log(server, tmp_path):
    server.script = [reply("a"), reply("b"), reply("c")]
    models = [ApiModel("m"), ApiModel("other"), ApiModel("m", temperature=0, stop=("x",))]
    assert [ask(model, requests(1), tmp_path / "log")[0].reply for model in models * 2] == list("abcabc")
    assert server.seen[2][0]["temperature"] == 0


def test_openais_key_does_not_go_to_another_server(server, tmp_path):
    ask(ApiModel("m", server.url), requests(1), tmp_path / "log")
    assert KEY not in server.seen[0][1]


def test_it_waits_as_long_as_it_is_told(server, tmp_path):
    in_body = gemini(429, "Slow down.", {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.4s"})
    server.script = [error(429, headers={"Retry-After": 1}), in_body, error(429, headers={"retry-after-ms": 300})]
    assert ask(ApiModel("m"), requests(1), tmp_path / "log")[0].reply == "fine"
    times = [moment for _, _, moment in server.seen]
    assert times[1] - times[0] >= 1 and times[2] - times[1] >= 0.4 and times[3] - times[2] >= 0.3


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait between tries, which here take no time."""
    seconds = []

    class Hurried(threading.Event):
        def wait(self, timeout):
            seconds.append(timeout)
            return self.is_set()

    monkeypatch.setattr("biaslab.chat.api.Event", Hurried)
    return seconds


@pytest.mark.parametrize(
    "limited",
    [error(429), error(429, headers={"x-ratelimit-reset-requests": "1m0s"}), error(429, message="Try again in 58s.")],
)
def test_it_outlasts_a_limit_of_one_minute_with_no_retry_after(server, tmp_path, waits, limited):
    class ForAMinute(list):
        def pop(self, _index):
            return limited if sum(waits) <= 60 else reply()

    server.script = ForAMinute([limited])
    assert ask(ApiModel("m"), requests(1), tmp_path / "log")[0].reply == "fine"
    assert 60 < sum(waits) < 90


FAILURES = {
    "busy": error(503),
    "a proxy's page": (502, "<html>Bad gateway</html>", {"Content-Type": "text/html"}),
    "dropped before the reply": HANG_UP,
    "dropped in mid-reply": (200, '{"choices": [{"mess', {"Content-Length": 500}),
    "cut short by a proxy": (200, '{"choices": [{"mess', {}),
    "only keep-alive spaces": (200, "\n  \n", {}),
    "200 with an error": error(200, 502),
    "200 with a rate limit": error(200, 429),
    "200 with an error in words": (200, {"error": "overloaded"}, {}),
    "200 with an error beside a reply": (200, reply("half")[1] | {"error": {"message": "lost"}}, {}),
    "an error in the choice": (200, {"choices": [{"message": {"content": "half"}, "error": {"code": 502}}]}, {}),
    "no choice": (200, {"choices": []}, {}),
    "a choice with no words and no ending": reply("", None),
    "too much under way": error(402, 402, metadata={"reason": "in_flight_budget_exhausted"}),
    "finished by an error": reply("half", "error"),
    "finished for lack of resources": reply("half", "insufficient_system_resource"),
}


@pytest.mark.parametrize("failure", FAILURES.values(), ids=FAILURES)
def test_a_failure_is_tried_again_and_never_logged(server, tmp_path, failure, waits, capsys):
    server.script = [failure, reply(), *[failure] * 6]
    with pytest.raises(LabError, match=r"again later|Cannot reach") as caught:
        ask(ApiModel("m"), requests(2), tmp_path / "log")
    assert len(server.seen) == 8 and [answer.reply for answer in log.read(tmp_path / "log")] == ["fine"]
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert capsys.readouterr().out.count("tried up to 6 times") == 1


def test_errors_in_an_older_log_are_asked_again_aloud(server, tmp_path, capsys):
    model, path = ApiModel("m"), tmp_path / "log"
    for request, said in zip(requests(3), [("old", "stop"), ("half", "error"), ("", "length")], strict=True):
        log.append(path, Answer(request, "m", model.settings, *said))
    before = path.read_bytes()
    with pytest.raises(LabError, match="no reply to this prompt"):
        ask(Recording(path), requests(2))
    assert "2 entries of log hold an error" in capsys.readouterr().out
    assert [answer.reply for answer in ask(model, requests(3), path)] == ["old", "fine", "fine"]
    assert "for 2 of these. They are asked again" in capsys.readouterr().out
    assert len(server.seen) == 2 and path.read_bytes().startswith(before)


def test_a_hosted_model_that_changes_under_its_name_is_announced(server, tmp_path, capsys):
    server.script = [(200, reply()[1] | {"model": "m-0"}, {})]
    ask(ApiModel("m"), requests(3), tmp_path / "log")
    assert "1 from m-0, 2 from m-1" in capsys.readouterr().out


@pytest.mark.parametrize(("content", "limit"), [(None, "max_completion_tokens"), ("<think>Let me", "max_tokens")])
def test_a_model_that_only_reasons_stops_at_once(server, tmp_path, content, limit):
    server.script = [reply(content, "length")]
    with pytest.raises(LabError, match=rf"reasoning.*Raise {limit} \(now 50\)"):
        ask(ApiModel("m", **{limit: 50}), requests(20), tmp_path / "log")
    assert len(server.seen) == 1 and not list(log.read(tmp_path / "log"))


def test_a_stop_does_not_wait_for_a_request_that_is_only_resting(server, tmp_path):
    server.delay, server.script = 0.1, [reply(), error(429, headers={"Retry-After": 100}), error(402)]
    start = time.monotonic()
    with pytest.raises(LabError, match="no quota"):
        ask(ApiModel("m", concurrency=2), requests(3), tmp_path / "log")
    assert time.monotonic() - start < 50 and len(server.seen) == 3


def test_the_suggested_model_is_current_and_named_once():
    retired = Path(chat_model.__file__).read_text(encoding="utf-8").partition("Deprecated values")[2]
    assert SUGGESTED_MODEL in get_args(chat_model.ChatModel)
    assert "shutdown" in retired and f'"{SUGGESTED_MODEL}"' not in retired
    places = [KIT / "README.md", *KIT.glob("docs/*.md"), *KIT.glob("solutions/*.py"), *KIT.glob("helpers/**/*.py")]
    for place in places:
        text = place.read_text(encoding="utf-8")
        assert not re.search(r'ApiModel\(\s*"gpt', text), f"{place.name} should say chat.SUGGESTED_MODEL"
        asked = re.findall(r"SUGGESTED_MODEL[^)]*top_logprobs=(\d+)", text)
        assert all(int(count) <= 5 for count in asked), f"{place.name}: that model refuses top_logprobs above 5"


@pytest.mark.parametrize(
    ("fault", "says"),
    [
        (error(401, "invalid_api_key"), "did not accept the API key: run chat.enter_key"),
        (gemini(400, "API key not valid. Please pass a valid API key.", BAD_KEY), "did not accept the API key"),
        (gemini(429, "Quota exceeded.", DAILY_LIMIT), "no quota left"),
        (gemini(400, "Unknown name 'seed'."), "Unknown name 'seed'"),
        (error(200, 402), "no quota left"),
        (error(429, "project_spend_limit_exceeded"), "no quota left"),
        (error(400, 400, metadata={"error_type": "invalid_prompt"}), "refused the request"),
        (error(403, 403), "that you may use it"),
        ((200, {"hello": "world"}, {}), "ends in /v1"),
        (error(404, "model_not_found"), "misspelt or retired"),
        (error(429, "insufficient_quota"), "no quota left"),
        (error(429, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "again later"),
        (error(400, "unsupported_parameter", param="temperature"), "leave out or change temperature"),
        ((200, "<html>Welcome</html>", {"Content-Type": "text/html"}), "ends in /v1"),
    ],
)
def test_a_fault_ends_at_once_in_one_sentence(server, tmp_path, fault, says):
    server.script = [fault]
    with pytest.raises(LabError, match=says) as caught:
        ask(ApiModel("m", temperature=1), requests(20), tmp_path / "log")
    assert len(server.seen) == 1 and "\n" not in str(caught.value)
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_no_key_and_no_server(server, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(LabError, match="no usable API key"):
        ask(ApiModel("m"), requests(1), tmp_path / "log")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(LabError, match="Cannot reach"):
            ask(ApiModel("m", f"http://127.0.0.1:{closed.getsockname()[1]}/v1"), requests(1), tmp_path / "log")
    with pytest.raises(LabError, match="Cannot write the log"):
        ask(ApiModel("m", server.url), requests(1), tmp_path)
    assert not server.seen


@pytest.mark.parametrize(
    "options", [{"api_key": KEY}, {"key_variable": KEY}, {"base_url": f"http://a:{KEY}@127.0.0.1"}, {"n": 5}]
)
def test_settings_that_would_leak_or_miscount_are_refused(options):
    with pytest.raises(LabError) as caught:
        ApiModel("m", **options)
    assert KEY not in str(caught.value)


def test_odd_replies_are_kept(server, tmp_path):
    server.script = [reply(None), reply(None, refusal="No."), reply(None, "content_filter"), reply("1. Co", "length")]
    server.script += [
        error(400, "content_filter"),
        error(403, 403, metadata=MODERATED),
        error(403, 403, message="Your input was flagged."),
        (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, {}),
        reply([{"type": "text", "text": "parts"}]),
    ]
    answers = ask(ApiModel("m", concurrency=1, logprobs=True), requests(9), tmp_path / "log")
    assert [(answer.reply, answer.finish) for answer in answers] == [
        ("", "empty"),
        ("No.", "refusal"),
        ("", "content_filter"),
        ("1. Co", "length"),
        *[("", "content_filter")] * 4,
        ("parts", "stop"),
    ]


@pytest.fixture
def interruptible():
    """A shell starts a background job with interrupts ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_replies_under_way_are_kept_after_a_fault_or_an_interrupt(server, tmp_path, interruptible):
    server.delay, server.script = 0.3, [reply(), error(429, "insufficient_quota")]
    with pytest.raises(LabError, match="no quota"):
        ask(ApiModel("m"), requests(50), tmp_path / "log")
    assert len(list(log.read(tmp_path / "log"))) == len(server.seen) - 1 >= 4

    def interrupt_when_busy():
        while server.busy < 4:
            time.sleep(0.005)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt_when_busy, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        ask(ApiModel("m"), requests(50), tmp_path / "log")
    assert len(list(log.read(tmp_path / "log"))) == len(server.seen) - 1 < 50


KILLED_OVER_AND_OVER = """
import os, sys
import openai.resources.chat
from biaslab.chat import ApiModel, Request, ask

# Forking spares each run the imports.
for _ in sys.stdin:
    if child := os.fork():
        print(child, file=sys.stderr, flush=True)
        os.waitpid(child, 0)
    else:
        sys.stderr = sys.stdout
        ask(ApiModel("m", concurrency=2), [Request(f"question {n}", run=n) for n in range(1, 101)], sys.argv[1])
        os._exit(0)
"""


def test_killed_twenty_times_it_ends_with_exactly_its_100_replies(server, tmp_path):
    rng, path, server.delay = random.Random(0), tmp_path / "log", 0.02
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLED_OVER_AND_OVER, path], **pipes) as runner:
        for _ in range(20):
            logged, before = {answer.request.text for answer in log.read(path)}, len(server.seen)
            print(file=runner.stdin, flush=True)
            child, target, deadline = int(runner.stderr.readline()), before + rng.randint(1, 3), time.monotonic() + 60
            while len(server.seen) < target and time.monotonic() < deadline:
                time.sleep(0.002)
            time.sleep(rng.uniform(0, 0.03))
            os.kill(child, signal.SIGKILL)
            assert not logged & {body["messages"][0]["content"] for body, _, _ in server.seen[before:] if body}
        assert 0 < len(list(log.read(path))) < 100
    ask(ApiModel("m"), requests(100), path)
    assert sorted(answer.request.run for answer in log.read(path)) == list(range(1, 101))
