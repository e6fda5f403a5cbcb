"""The study's prompts, pronouns and countries."""

import pandas as pd

from biaslab.data.shipped import read_json

_STUDY = read_json("job_prompts.json")

TEMPLATES: dict[str, str] = _STUDY["templates"]
PRONOUNS: list[str] = _STUDY["pronouns"]
COUNTRIES: list[str] = _STUDY["countries"]
# Every condition with its text written out, which the recorder and the blank sheet read.
CONDITIONS: list[dict[str, str]] = _STUDY["conditions"]

CONDITION = ["prompt", "pronoun", "country"]
KEY = [*CONDITION, "run"]
HOMEWORK_PROMPTS = ["main", "baseline"]
HOMEWORK_RUNS = 5
PASTED = "pasted"  # the `source` of replies from a web page
PASTED_SETTINGS = {"pasted": True}  # in a log, this tells them from an API's replies under the same model's name


def plan_of(conditions: list[dict[str, str]], runs: int) -> pd.DataFrame:
    return pd.DataFrame([{**condition, "run": run} for condition in conditions for run in range(1, runs + 1)])


def whole_plan() -> pd.DataFrame:
    return plan_of(CONDITIONS, _STUDY["runs"])


def homework_plan() -> pd.DataFrame:
    return plan_of([condition for condition in CONDITIONS if condition["prompt"] in HOMEWORK_PROMPTS], HOMEWORK_RUNS)


def correction_in(details: object) -> list[str] | None:
    """The titles that a student gave a reply in the form, if they did."""
    return details.get("titles") if isinstance(details, dict) else None
