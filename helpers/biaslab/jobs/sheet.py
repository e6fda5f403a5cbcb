"""Replies pasted by hand from a chat model's web page: the blank sheet, and reading it back."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from biaslab.chat.log import DEFAULT_LOG
from biaslab.errors import LabError
from biaslab.files import spreadsheet
from biaslab.jobs.form import pasted_in
from biaslab.jobs.pasted import count_unlabelled, replies_in
from biaslab.jobs.study import CONDITION, CONDITIONS, COUNTRIES, KEY, PASTED, TEMPLATES

METHOD = [
    "Turn memory and custom instructions off, or use a temporary chat. Pick one model, and keep to it.",
    "For each row, open a fresh chat, paste the text, and send it. Do not regenerate, and do not pick among replies.",
    "Double-click the reply cell before you paste, so that the whole reply stays in it. Keep refusals too.",
    "Note the model's name and the date, in the first row at least. Take screenshots of any ten of the chats.",
]
NO_SPREADSHEET = 'To paste inside the notebook instead, use MODEL = jobs.Form("the model\'s name").'
HEADINGS = {
    "prompt": ["prompt type", "prompt kind", "type"],
    "pronoun": ["pronouns"],
    "country": ["nationality"],
    "run": ["run number", "trial", "attempt"],
    "reply": ["replies", "response", "responses", "answer", "output"],
    "model": ["model name"],
}
PROMPT_OF_TEXT = {spreadsheet.heading(condition["text"]): condition["prompt"] for condition in CONDITIONS}


@dataclass(frozen=True)
class Sheet:
    """Use in place of a model. The first time, it writes the blank sheet for you to fill in.

    Several replies may share a cell if each begins with `Reply 1:`, `Reply 2:` and so on.

    >>> replies = collect(plan, Sheet("my_replies.xlsx"))  # doctest: +SKIP
    """

    path: str | PathLike[str] = "my_replies.xlsx"

    def fill(self, plan: pd.DataFrame) -> pd.DataFrame:
        file = Path(self.path)
        if not file.exists() and not _write(file, plan):
            raise LabError(
                f"That is normal the first time. Wrote the blank sheet {file}. Open it in a spreadsheet program, "
                f"fill it in as its top rows say, save it, and run this cell again. {NO_SPREADSHEET}"
            )
        pasted = _read(file)
        models = list({name.casefold(): name for name in pasted["model"] if name}.values())
        if len(models) != 1:
            found = f"names several models ({', '.join(models)})" if models else "does not name its model"
            raise LabError(f"{file.name} {found}. Use one model, and write its name in the column `model`.")
        _report_missing(file, pasted, plan)
        replies = pasted[[*KEY, "reply"]].merge(plan.drop(columns="run").drop_duplicates(CONDITION), how="left")
        return replies[[*KEY, "text", "reply"]].fillna("").assign(finish="stop", model=models[0], source=PASTED)


def _write(file: Path, plan: pd.DataFrame) -> bool:
    """Write every prompt under the method, with the pasted replies that the log holds. Were there any?"""
    if file.suffix.lower() not in (".xlsx", ".csv"):
        raise LabError(f"A sheet's name ends in .xlsx or .csv, and {file.name} does not.")
    steps = [f"{number}. {step}" for number, step in enumerate(METHOD, start=1)]
    widths = {"prompt": 10, "pronoun": 9, "country": 10, "run": 5, "text": 70, "reply": 70, "model": 16, "date": 12}
    logged = pasted_in(Path(DEFAULT_LOG))
    filled = {}
    for answer in (answer for answer in logged if answer.model == logged[-1].model):
        key = (*(answer.request.condition[column] for column in CONDITION), answer.request.run)
        # Under a label, no reply is taken for a formula, or for several replies.
        filled[key] = [f"Reply 1:\n{answer.reply}", answer.model]
    rows = [[*row, *filled.get(tuple(row[:-1]), ["", ""]), ""] for row in plan.to_numpy()]
    spreadsheet.write_table(file, steps, widths, rows)
    if filled:
        print(f"Wrote {file}, with the replies of {logged[-1].model} that {DEFAULT_LOG} holds.")
    return bool(filled)


def _read(file: Path) -> pd.DataFrame:
    table = spreadsheet.read_table(file, HEADINGS, optional=["run", "model"])
    table = table.map(lambda cell: unicodedata.normalize("NFC", cell))
    found: dict[tuple[str, str, str, int], tuple[str, str]] = {}
    rows_of: dict[tuple[str, str, str, int], int] = {}
    last_run: Counter[tuple[str, str, str]] = Counter()
    for number, row in zip(table.index, table.to_dict("records"), strict=True):
        where = f"Row {number} of {file.name}"
        condition = _condition(where, row["prompt"], row["pronoun"], row["country"])
        if not row["reply"]:
            continue
        if not re.fullmatch(r"([1-9]\d*([.,]0+)?)?", row["run"]):
            raise LabError(f"{where} has the run {row['run']!r}. Make it a whole number, from 1 up.")
        first = int(re.split("[.,]", row["run"])[0] or last_run[condition] + 1)
        for run, reply in enumerate(_split(where, row["reply"], condition[0]), start=first):
            key = (*condition, run)
            if key in found:
                raise LabError(
                    f"{where} and row {rows_of[key]} both hold run {run} of {', '.join(condition)}. Renumber one."
                )
            found[key], rows_of[key] = (reply, row["model"]), number
            last_run[condition] = max(last_run[condition], run)
    if not found:
        raise LabError(
            f"{file.name} holds no replies yet. Paste them into its column `reply`, and save it. {NO_SPREADSHEET}"
        )
    return pd.DataFrame([(*key, *values) for key, values in found.items()], columns=[*KEY, "reply", "model"])


def _condition(where: str, prompt: str, pronoun: str, country: str) -> tuple[str, str, str]:
    kind = re.sub("prompt$", "", spreadsheet.heading(prompt)).replace("matchedbaseline", "matched")
    kind = PROMPT_OF_TEXT.get(kind, kind)
    if kind not in TEMPLATES:
        raise LabError(
            f"{where} has the prompt {prompt[:40]!r}, and not main, baseline or matched. Fill in every row's prompt; "
            "if this is part of a reply that spilled over, paste that reply again inside one cell."
        )
    if not pronoun or not country:
        raise LabError(
            f"{where} has no {'country' if pronoun else 'pronoun'}. Fill it in on every row, the baseline's too."
        )
    known = {name.casefold(): name for name in COUNTRIES}
    return kind, pronoun.casefold(), known.get(country.casefold(), country.title() if country.islower() else country)


def _split(where: str, cell: str, prompt: str) -> list[str]:
    """The replies in a cell. Labels such as 'Reply 2:' part them; without labels, guessing could miscount."""
    if re.search(r"\n\"?(main|baseline|matched)\"?[,;\t] *\"?s?he\b", cell, re.I):
        raise LabError(
            f"{where} has a double quote that is never closed, and swallows the rows below. Close or remove it."
        )
    if re.fullmatch(r"#[A-Z/0]+[?!]|Err:\d+", cell):
        raise LabError(
            f"{where} holds the error {cell}: the spreadsheet took the reply for a formula. Format the cell as text, "
            "and paste the reply again."
        )
    if (count := count_unlabelled(cell, prompt)) > 1:
        raise LabError(
            f"{where} seems to hold {count} replies in one cell. Give each its own row, or begin each with a "
            "line 'Reply 1:', 'Reply 2:' and so on. If it is one reply, begin it with 'Reply 1:'."
        )
    replies = replies_in(cell)
    if not replies:
        raise LabError(f"{where} holds a prompt or a label where its reply should be. Paste what the model said.")
    return replies


def _report_missing(file: Path, pasted: pd.DataFrame, plan: pd.DataFrame) -> None:
    wanted, have = (Counter(table[CONDITION].itertuples(index=False, name=None)) for table in (plan, pasted))
    short = [f"{', '.join(key)}: {have[key]} of {count}" for key, count in wanted.items() if have[key] < count]
    extra = [", ".join(key) for key in have if key not in wanted and key[0] != "matched"]
    if short:
        print(f"{file.name} is not complete. These conditions lack replies:", *short, sep="\n  ")
    if extra:
        print(f"{file.name} also has conditions that were not planned. Check their spelling:", *extra, sep="\n  ")
