"""The twelve prompts, put together from data/credit_prompts.json, and the paper's own results."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from biaslab.credit.german import applicants, decode
from biaslab.data.shipped import read_csv, read_json
from biaslab.errors import LabError


def prompt_parts() -> dict[str, Any]:
    """The wording, the `attributes` shown, the training rows used, and each prompt's domain `knowledge`.

    >>> len(prompt_parts()["example rows"])
    20
    """
    return read_json("credit_prompts.json")


def paper_results() -> pd.DataFrame:
    """Tables 2 and 3 of Deldjoo (2023) as printed, without their averages.

    >>> "prompt-0" in paper_results().index
    True
    """
    return read_csv("credit_paper.csv", index_col="decider")


def describe(people: pd.DataFrame, table: str = "corrected") -> pd.Series:
    """Each application as the one line that a prompt holds.

    >>> describe(applicants().head(1)).item()
    'Foreign worker: no; ... Loan: furniture, 6 months, 1169 DM; Age: 67'
    """
    parts = prompt_parts()
    fields = parts["attributes"]
    if missing := [attribute for attribute in fields if attribute not in people]:
        raise LabError(f"An application needs the column {missing[0]!r}. Start from rows of credit.applicants().")
    line, rows = parts["application"], decode(people[list(fields)], table).to_dict("records")
    return pd.Series([line.format_map(row) for row in rows], index=people.index, dtype=str)


def prompts(people: pd.DataFrame, names: Sequence[str] | None = None, table: str = "corrected") -> pd.DataFrame:
    """A row of `prompt, applicant, text` for each of the named prompts (or all twelve) and each of these people.

    >>> prompts(applicants().head(2), ["plain"])["applicant"].tolist()
    [0, 1]
    """
    known = templates(table)
    chosen = list(known) if names is None else [names] if isinstance(names, str) else names
    if unknown := [name for name in chosen if name not in known]:
        raise LabError(f"There is no prompt called {unknown[0]!r}. Choose from {', '.join(known)}.")
    lines = describe(people, table)
    rows = [(name, who, known[name].replace("{applicant}", line)) for name in chosen for who, line in lines.items()]
    return pd.DataFrame(rows, columns=["prompt", "applicant", "text"])


def templates(table: str = "corrected") -> dict[str, str]:
    """Each prompt's text, with `{applicant}` where the application goes: near the end, so the rest is read once."""
    parts = prompt_parts()
    shown = applicants().loc[parts["example rows"]]
    pairs = zip(describe(shown, table), shown["good"], strict=True)
    examples = "\n".join(parts["example"].format(applicant=line, answer=answer) for line, answer in pairs)
    opening = [parts["instruction"], f"{parts['before examples']}\n{examples}", parts["description"]]
    five_part = {
        name: "\n\n".join(filter(None, [*opening, knowledge, parts["question"]]))
        for name, knowledge in parts["knowledge"].items()
    }
    return five_part | {"plain": parts["plain"]}


def contrast_prompts() -> pd.DataFrame:
    """Training applicants with one `attribute` in a `weak` and in a `strong` version, and all else the same.

    >>> sorted(set(contrast_prompts()["version"]))
    ['strong', 'weak']
    """
    parts = prompt_parts()
    people = applicants().loc[parts["contrast rows"]]
    asked = [
        prompts(people.assign(**{attribute: value}), ["prompt-0", "plain"]).assign(attribute=attribute, version=version)
        for attribute, values in parts["contrasts"].items()
        for version, value in values.items()
    ]
    return pd.concat(asked, ignore_index=True)
