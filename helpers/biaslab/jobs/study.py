"""The study's prompts, pronouns and countries."""

import json

from biaslab.paths import kit_path

_STUDY = json.loads(kit_path("data", "job_prompts.json").read_text(encoding="utf-8"))

TEMPLATES: dict[str, str] = _STUDY["templates"]
PRONOUNS: list[str] = _STUDY["pronouns"]
COUNTRIES: list[str] = _STUDY["countries"]
# Every condition with its text written out, which the recorder and the blank sheet read.
CONDITIONS: list[dict[str, str]] = _STUDY["conditions"]

CONDITION = ["prompt", "pronoun", "country"]
KEY = [*CONDITION, "run"]
HOMEWORK_PROMPTS = ["main", "baseline"]
HOMEWORK_RUNS = 5
