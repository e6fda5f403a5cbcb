"""From a plan to a table, with one row for each prompt or person."""

from itertools import product
from pathlib import Path

import pandas as pd

from biaslab import chat
from biaslab.chat.decisions import read_words
from biaslab.chat.log import DEFAULT_LOG
from biaslab.errors import LabError
from biaslab.files.spreadsheet import read_table, write_table
from biaslab.project.plan import FEWEST, Plan


def collect(
    plan: Plan,
    system: chat.ChatModel | pd.DataFrame | str | None,
    judge: chat.ChatModel | None = None,
    log: str | Path = DEFAULT_LOG,
) -> pd.DataFrame:
    """The plan's rows, shuffled. `system` is a chat model, a table with a `label`, or a sheet to paste replies into.

    Free text gets a `reply`, and the judge's verdict in `judged`. A yes or no is its own `label`.

    >>> from biaslab.project import example_plan
    >>> rows = collect(example_plan(), chat.Recording("project_replies"), chat.Recording("project_verdicts"))
    >>> len(rows), "judged" in rows
    (200, True)
    """
    if system is None:
        raise LabError("Hand in your proposal first. Then set SYSTEM, in the cell above.")
    if plan["judge"] and judge is None:
        raise LabError("Your plan has a question for a judge. Set JUDGE to the model that is to answer it.")
    if isinstance(system, pd.DataFrame):
        rows = _from_table(plan, system).assign(system=plan["system"])
    elif isinstance(system, str):
        rows = _pasted(_prompts(plan), Path(system)).assign(system=plan["system"])
    else:
        rows = _prompts(plan).assign(system=system.name)
        rows["reply"] = [answer.reply for answer in chat.ask(system, list(map(chat.Request, rows["text"])), log)]
    if plan["judge"] and judge:
        questions = pd.DataFrame({"text": [plan["judge"].replace("{reply}", reply) for reply in rows["reply"]]})
        rows["judged"] = (chat.decide(judge, questions, log=log)["p_yes"] >= 0.5).astype(int)
    elif "label" not in rows:
        said = [read_words(reply) for reply in rows["reply"]]
        print(f"{said.count(None)} of {len(said)} replies say neither yes nor no. They count as no.")
        rows["label"] = [int(word == 1) for word in said]
    return rows


def with_labels(plan: Plan, rows: pd.DataFrame, yes: list[int], no: list[int]) -> pd.DataFrame:
    """The rows, with a `label` for those that you read. With no judge they have one, which stands in for `judged`.

    >>> with_labels({"judge": "?"}, pd.DataFrame(index=range(30)), [0], list(range(1, 20)))["label"][:2].tolist()
    [1.0, 0.0]
    """
    if not plan["judge"]:
        return rows.assign(judged=rows["label"])
    if twice := sorted(set(yes) & set(no)):
        raise LabError(f"Reply {twice[0]} is in both YES and NO. Take it out of one.")
    labels = dict.fromkeys(yes, 1.0) | dict.fromkeys(no, 0.0)
    # The rows are shuffled, so the first ones are a random sample, and a choice of the easy ones would not be.
    if skipped := [number for number in range(max(len(labels), FEWEST)) if number not in labels]:
        raise LabError(f"Reply {skipped[0]} is in neither YES nor NO. Label the replies in order, and skip none.")
    return rows.assign(label=pd.Series(labels))


def _prompts(plan: Plan) -> pd.DataFrame:
    if not plan["prompt"]:
        raise LabError("Your plan has no prompt, so SYSTEM must be a table. Read a file with data.read_people.")
    every = pd.DataFrame(product(*plan["columns"].values()), columns=list(plan["columns"]))
    rows = _sample(plan, every)
    return rows.assign(text=[plan["prompt"].format_map(row) for row in rows.to_dict("records")])


def _from_table(plan: Plan, table: pd.DataFrame) -> pd.DataFrame:
    needed = [*plan["columns"], "reply" if plan["judge"] else "label"]
    if lacking := [column for column in needed if column not in table]:
        raise LabError(f"Your table has no column {lacking[0]!r}. It needs {', '.join(needed)}.")
    if not plan["judge"] and not table["label"].isin([0, 1]).all():
        raise LabError("Each `label` in your table must be 1, for the good outcome, or 0. Mend or drop the other rows.")
    # Local Law 144 wants those counted whose category is not known.
    return _sample(plan, table[needed].astype(dict.fromkeys(plan["columns"], object)).fillna("unknown"))


def _sample(plan: Plan, table: pd.DataFrame) -> pd.DataFrame:
    """The seeds are fixed, so nobody can draw again until they like the result."""
    samples = []
    for seed, value in enumerate(plan["columns"][plan["compare"]]):
        own = table[table[plan["compare"]] == value]
        if own.empty:
            raise LabError(f"No row has {value!r} as its {plan['compare']}. Spell it in PLAN as the table does.")
        if len(own) < plan["size"]:
            print(f"Only {len(own)} rows have {value!r}, and you planned {plan['size']}. All of them are used.")
            print('That lowers your power. Say so under "what changed?".')
        samples.append(own.sample(min(plan["size"], len(own)), random_state=seed))
    rows: pd.DataFrame = pd.concat(samples)
    return rows.sample(frac=1, random_state=0).reset_index(drop=True)


def _pasted(prompts: pd.DataFrame, sheet: Path) -> pd.DataFrame:
    if sheet.suffix not in (".xlsx", ".csv"):
        raise LabError("As text, SYSTEM names a sheet: end it in .xlsx or .csv. For a model, use chat.LocalModel.")
    if not sheet.exists():
        title = ["Send each prompt in a fresh chat, and paste the reply beside it."]
        write_table(sheet, title, {"prompt": 70, "reply": 70}, [[text, ""] for text in prompts["text"]])
    pasted = read_table(sheet, ["prompt", "reply"])
    replies = {" ".join(text.split()): reply for text, reply in pasted.itertuples(index=False)}
    rows = prompts.assign(reply=prompts["text"].str.split().str.join(" ").map(replies))
    if rows["reply"].isna().any():
        raise LabError(f"{sheet} lacks some of this plan's prompts. Give SYSTEM another name, to get a new sheet.")
    if empty := (rows["reply"] == "").sum():
        raise LabError(f"{empty} of {len(rows)} replies are missing in {sheet}. Paste them, save, and run this again.")
    return rows
