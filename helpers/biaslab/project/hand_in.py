"""The plan and the report that a notebook holds in its outputs, for the marker."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from biaslab.checks.hand_in import Description
from biaslab.project.plan import KEYS, PLAN_FORMAT, PLAN_TYPE

COLUMNS = ["plan_changes", "departures"]  # the grader fills in the first
LONGEST = 3000
LONGEST_PAGE = 10_000


def describe(cells: Sequence[Mapping[str, Any]]) -> Description:
    """The plan that counts is the one that the report was made with, where there is a report."""
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    found = Description({"plan": "none saved"}, lacking=["plan"])
    for kept in (output[PLAN_TYPE] for output in outputs if PLAN_TYPE in output):
        with suppress(KeyError, TypeError):
            if kept["format"] > PLAN_FORMAT:
                return Description({"plan": "saved by a newer Bias Lab"}, lacking=["plan"])
            plan = {key: str(kept["plan"][key])[:LONGEST] for key in KEYS}
            facts = {key: str(kept[key])[:LONGEST_PAGE] for key in ("departures", "page") if key in kept}
            if facts or not found.holds_work:
                facts["plan"] = ", ".join(f"{key} = {value}" for key, value in plan.items())
                found = Description(facts, holds_work="page" in facts, plan=plan)
    return found
