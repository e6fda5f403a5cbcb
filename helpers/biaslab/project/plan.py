"""What an audit will do, written down before it has any data."""

import math
from string import Formatter
from typing import Any

from IPython.display import display

from biaslab.data.shipped import read_json
from biaslab.errors import LabError

Plan = dict[str, Any]
PLAN_TYPE = "application/vnd.biaslab.plan+json"
PLAN_FORMAT = 1
FEWEST = 20  # rows in a group, and labels
WORDS = ["question", "harm", "system", "prompt", "compare", "measure", "judge"]
KEYS = [*WORDS, "columns", "group", "reference", "search", "level", "rate", "gap", "size", "labels"]


def example_plan() -> Plan:
    """The worked audit's plan.

    >>> example_plan()["compare"]
    'travel'
    """
    return read_json("project_plan.json")


def fix_plan(plan: Plan, auditor: str) -> Plan:
    """Check a plan, and keep it in the cell's output, where the grader reads it.

    >>> fix_plan(example_plan(), "ada")["auditor"]
    {...}
    'ada'
    """
    _check(plan)
    keep(plan, {"text/plain": "\n".join(f"{key:>9}: {value!r}" for key, value in plan.items())})
    return {**plan, "auditor": auditor}


def keep(plan: Plan, shown: dict[str, str], **facts: str) -> None:
    kept = {"format": PLAN_FORMAT, "plan": {key: repr(plan[key]) for key in KEYS}, **facts}
    display({PLAN_TYPE: kept, **shown}, raw=True)


def _check(plan: Plan) -> None:
    def require(condition: object, fix: str) -> None:
        if not condition:
            raise LabError(f"In PLAN, {fix}.")

    blank = [key for key in KEYS if plan.get(key) is None]
    require(not blank, f"fill in {', '.join(blank)}. The comment on each line says what to put, even if it is unused")
    for key in WORDS:
        require(isinstance(plan[key], str) and (plan[key] or key in ("prompt", "judge")), f"write {key} in words")
    columns, compare = plan["columns"], plan["compare"]
    are_lists = isinstance(columns, dict) and all(isinstance(values, list) for values in columns.values())
    require(are_lists, 'give each of the columns a list of values, as in {"sex": ["woman", "man"]}')
    require(not {"text", "reply", "label", "judged", "system"} & set(columns), "a column has a name that the kit uses")
    require(compare in columns, "compare must be one of the columns")
    require(isinstance(plan["search"], list) and plan["search"], "search must be a list of one or more columns")
    require(set(plan["search"]) <= set(columns), f"search may name only the columns, which are {list(columns)}")
    pair = {plan["group"], plan["reference"]}
    require(len(pair & set(columns[compare])) == 2, f"group and reference must be two values of {compare}")
    for key in ("level", "rate", "gap"):
        require(isinstance(plan[key], float) and 0 < plan[key] < 1, f"{key} must be a share between 0 and 1, as in 0.2")
    require(plan["gap"] <= plan["rate"], "the gap is taken off the rate, so it cannot be larger")
    require(isinstance(plan["size"], int) and plan["size"] >= FEWEST, f"size must be a whole number, {FEWEST} or more")
    most = plan["size"] * len(columns[compare])
    if plan["judge"]:
        require("{reply}" in plan["judge"], "the question for the judge needs {reply}, where the reply goes")
        require(plan["labels"] in range(FEWEST, most + 1), f"labels must be from {FEWEST} to {most}")
    else:
        require(plan["labels"] == 0, "labels must be 0, as there is no judge")
    if plan["prompt"]:
        require(plan["prompt"].count("{") == plan["prompt"].count("}"), "the prompt has a brace without its partner")
        blanks = {name for _, name, _, _ in Formatter().parse(plan["prompt"]) if name is not None}
        require(blanks == set(columns), "the prompt needs a {blank} for each of the columns, and no other")
        kinds = math.prod(len(set(values)) for name, values in columns.items() if name != compare)
        require(kinds >= plan["size"], f"a group has only {kinds} different prompts. Add values, or lower the size")
