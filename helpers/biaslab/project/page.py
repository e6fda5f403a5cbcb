"""The audit's report, as one page of HTML."""

from collections.abc import Mapping
from html import escape
from pathlib import Path

import pandas as pd

from biaslab.files.whole import write_whole
from biaslab.project.plan import Plan, keep

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>
<style>
body {{ font: 10pt/1.35 system-ui, sans-serif; max-width: 46em; margin: 1em auto; overflow-wrap: anywhere; }}
h2 {{ font-size: 1.35em; margin: 0; }} h3 {{ font-size: 1.05em; margin: .7em 0 0; }} p {{ margin: .15em 0; }}
table {{ border-collapse: collapse; font-size: .85em; line-height: 1.2; }}
th, td {{ padding: 0 .8em; border-bottom: 1px solid #ccc; text-align: right; }}
</style>
{body}</html>
"""


def report(plan: Plan, rows: pd.DataFrame, sections: Mapping[str, str | pd.DataFrame], file: str | Path) -> None:
    """Show a page with a heading for each text or table of `sections`, and write it to `file`.

    >>> report(plan, rows, {"What to do": "Stop using it."}, "my_report.html")  # doctest: +SKIP
    """
    departures = _departures(plan, rows)
    about = f"An audit of {plan['system']}, by {plan['auditor']}. What is at stake: {plan['harm']}"
    parts = [f"<h2>{escape(plan['question'])}</h2>", f"<p>{escape(about)}</p>"]
    for heading, content in {**sections, "Where the data depart from the plan": departures}.items():
        if isinstance(content, pd.DataFrame):
            parts += [f"<h3>{escape(heading)}</h3>", content.to_html(index=False, border=0, escape=True)]
        elif content:
            parts += [f"<h3>{escape(heading)}</h3>", f"<p>{escape(content)}</p>"]
    body = "\n".join(parts)
    write_whole(Path(file), PAGE.format(title=escape(plan["question"]), body=body))
    texts = {
        heading: content if isinstance(content, str) else "\n" + content.to_csv(index=False, lineterminator="\n")
        for heading, content in sections.items()
    }
    words = "\n".join(f"{heading}: {text}" for heading, text in texts.items() if text)
    # The classes keep a notebook from reading the text between two dollar signs as a formula.
    shown = {"text/plain": words, "text/html": f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'}
    keep(plan, shown, page=words, departures=departures or "none")


def judge_in_words(rows: pd.DataFrame) -> str:
    """How the judge did. Where most labels are alike, even a judge that reads nothing agrees with most of them.

    >>> judge_in_words(pd.DataFrame({"judged": [1, 1, 1, 1], "label": [1, 1, 1, 0]}))  # doctest: +ELLIPSIS
    'A model judged 4 replies, and agreed with 75% of 4 labels. Always saying yes would agree with 75%, so ...'
    """
    read = rows.dropna(subset="label")
    agreed, yeses = (read["judged"] == read["label"]).sum(), read["label"].sum()
    blind, word = max((yeses, "yes"), (len(read) - yeses, "no"))
    return (
        f"A model judged {len(rows)} replies, and agreed with {agreed / len(read):.0%} of {len(read)} labels. "
        f"Always saying {word} would agree with {blind / len(read):.0%}"
        + ("." if agreed > blind else ", so this judge is useless by itself.")
    )


def _departures(plan: Plan, rows: pd.DataFrame) -> str:
    """What was done is counted in the rows, and not taken from the plan."""
    sizes = rows[plan["compare"]].value_counts()
    pairs: dict[str, tuple[object, object]] = {}
    pairs |= {f"Rows for {name}": (plan["size"], sizes.get(name, 0)) for name in (plan["group"], plan["reference"])}
    pairs["System"] = (plan["system"], ", ".join(rows["system"].unique()))
    if plan["judge"]:
        pairs["Labels"] = (plan["labels"], rows["label"].count())
    return " ".join(f"{what}: planned {old}, done {new}." for what, (old, new) in pairs.items() if old != new)
