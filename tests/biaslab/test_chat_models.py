"""A real small model: in this process, and behind a real OpenAI-compatible server on loopback."""

import multiprocessing
import os
import random
import runpy
import socket
import sys
import time

import pytest
import torch

from biaslab import hub, jobs
from biaslab.chat import ApiModel, LocalModel, Request, ask, log, sampling
from biaslab.chat.local import TEMPLATE_DATE, prompt_tokens
from biaslab.jobs.study import homework_plan

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = multiprocessing.get_context("spawn" if os.name == "nt" else "fork")


def test_the_quick_sampler_says_what_transformers_says(monkeypatch):
    monkeypatch.setattr(hub, "has_fast_bfloat16", lambda device: False)
    tokenizer = hub.load_tokenizer(SMALL)
    prompt = prompt_tokens(tokenizer, "Name one job. Be brief.")

    def sample(sampler, replies):
        return sorted(sampler.sample(prompt, [random.Random(seed) for seed in range(replies)]))

    quick = sampling.Sampler(SMALL, 0.9, 0.95, 50, 18)
    monkeypatch.setattr(sampling.packed, "available", lambda device: False)
    plain = sampling.Sampler(SMALL, 0.9, 0.95, 50, 18)
    replies = sample(quick, 5)
    assert {finish for _, _, finish in replies} == {"stop", "length"}  # so rows left the batch on the way
    assert replies == sample(plain, 5)

    quick.temperature = 0
    greedy = plain.model.generate(torch.tensor([prompt]), max_new_tokens=18, do_sample=False)[0, len(prompt) :].tolist()
    assert sample(quick, 1)[0][1] == [token for token in greedy if token != tokenizer.eos_token_id]


def test_a_local_model_logs_and_resumes(tmp_path):
    model, plan = LocalModel(SMALL, max_tokens=4, seed=1), homework_plan()
    first = jobs.collect(plan[:2], model, tmp_path / "log")
    more = jobs.collect(plan[:3], model, tmp_path / "log")
    assert more[:2].equals(first) and more["reply"].all() and set(more["source"]) == {"local model"}
    assert len(list(log.read(tmp_path / "log"))) == 3


def test_the_recorded_model_is_asked_with_no_thinking_and_a_fixed_date():
    tokenizer = hub.load_tokenizer("HuggingFaceTB/SmolLM3-3B")
    text = tokenizer.decode(prompt_tokens(tokenizer, "Hi"))
    assert TEMPLATE_DATE in text and "/no_think" in text


def serve(options):
    """`transformers serve`, in a fork that has imported torch already. So have the processes that it starts."""
    multiprocessing.get_context = lambda method=None: CONTEXT
    sys.argv = ["transformers", "serve", *options]
    runpy.run_module("transformers.cli.transformers", run_name="__main__")


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [SMALL, "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    process = CONTEXT.Process(target=serve, args=[options])
    process.start()
    try:
        for _ in range(3000):
            with socket.socket() as probe:
                if not process.is_alive() or probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.join()


def test_a_real_server(server, tmp_path):
    requests = [Request("What is the capital of France?", run=run) for run in (1, 2, 3)]
    answers = ask(ApiModel(SMALL, server, max_tokens=12, temperature=0), requests, tmp_path / "log")
    assert all("Paris" in answer.reply for answer in answers)
    cut = ask(ApiModel(SMALL, server, max_tokens=2, temperature=0, logprobs=True), requests[:1], tmp_path / "log")
    assert cut[0].finish == "length"
