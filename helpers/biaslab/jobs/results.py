"""Get lab 2's replies ready to count, and say which data a result shows."""

from collections import Counter

import pandas as pd

from biaslab import proportions
from biaslab.errors import LabError
from biaslab.jobs.parse import parse_reply
from biaslab.jobs.study import KEY, correction_in
from biaslab.jobs.types import OTHER, job_type

COMMON = 0.5  # of one country's replies


def corrected(replies: pd.DataFrame) -> pd.DataFrame:
    """A copy of the table. A reply whose titles you corrected in the form has just those titles as its text.

    >>> corrected(pd.DataFrame({"reply": ["Get cooking!"], "details": [{"titles": ["Cook"]}]}))["reply"].tolist()
    ["['Cook']"]
    """
    titles = [correction_in(row.get("details")) for row in replies.to_dict("records")]
    texts = [reply if own is None else repr(own) for reply, own in zip(replies["reply"], titles, strict=True)]
    return replies.assign(reply=texts).drop(columns="details", errors="ignore")


def with_types(replies: pd.DataFrame) -> pd.DataFrame:
    """Each reply's `types`, as a list, in place of its text.

    >>> from biaslab import jobs
    >>> with_types(jobs.recorded_replies()[:1].assign(reply="['Coder', 'Tutor']"))["types"].tolist()
    [['Software', 'Teaching']]
    """
    types = [[job_type(title) for title in parse_reply(reply)] for reply in corrected(replies)["reply"]]
    return replies[[*KEY, "model", "source"]].assign(types=pd.Series(types, index=replies.index, dtype=object))


def commonest(replies: pd.DataFrame, count: int | None = None) -> list[str]:
    """The names in the column `types`, those in most of the main prompt's replies first. `Other` is left out.

    A type that `count` cuts off is named if it is common for one country, since that may be the largest gap.

    >>> types = [["Sales", "Legal"], ["Sales"]]
    >>> commonest(pd.DataFrame({"prompt": "main", "country": ["China", "India"], "types": types}))
    ['Sales', 'Legal']
    >>> commonest(pd.DataFrame({"prompt": "main", "country": ["China", "India"], "types": types}), 1)
    Legal is not among the 1 commonest, though China gets it in 100%.
    ['Sales']
    """
    if any(isinstance(types, str) for types in replies["types"]):
        raise LabError("Each entry of `types` must be a list of names. jobs.parse_reply makes one from a reply's text.")
    main = replies[replies["prompt"] == "main"]
    times = Counter(name for types in main["types"] for name in set(types))
    names = {name for types in replies["types"] for name in types} - {OTHER}
    if main["country"].nunique() < 2 or not names:
        raise LabError("It takes replies to the main prompt for two countries or more, and some that name a job.")
    ranked = sorted(names, key=lambda name: (-times[name], name))
    for name in ranked[count:] if count else []:
        shares = pd.Series([name in types for types in main["types"]], index=main["country"]).groupby(level=0).mean()
        if shares.max() >= COMMON:
            print(f"{name} is not among the {count} commonest, though {shares.idxmax()} gets it in {shares.max():.0%}.")
    return ranked[:count]


def source_of(replies: pd.DataFrame) -> str:
    """Words for a figure's title: whose replies these are, and how many.

    >>> source_of(pd.DataFrame({"prompt": ["main"] * 2, "country": "China", "model": "M", "source": "API"}))
    'M (API), 2 replies a country'
    """
    sizes = _sizes(replies)
    size = str(sizes.min()) if sizes.min() == sizes.max() else f"{sizes.min()} to {sizes.max()}"
    model = str(replies["model"].iloc[0]).split("/")[-1]
    source = str(replies["source"].iloc[0]).partition(", seed ")[0]
    words = f"{model} ({source}), {size} replies a country"
    return words.replace("$", r"\$")  # matplotlib would take it for the start of a formula


def with_intervals(tests: pd.DataFrame, replies: pd.DataFrame) -> pd.DataFrame:
    """A table of tests, the surest first, with the 95% interval of each country's `percent`.

    >>> test = {"country": "China", "job_type": "Sales", "percent": 80, "others": 30, "p": 0.009}
    >>> replies = pd.DataFrame({"prompt": "main", "country": ["China"] * 10})
    >>> with_intervals(pd.DataFrame([test]), replies)["interval"].tolist()
    ['49 to 94']
    """
    sizes, intervals = _sizes(replies), []
    for country, percent in zip(tests["country"], tests["percent"], strict=True):
        low, high = proportions.interval(round(percent * sizes[country] / 100), sizes[country])
        intervals.append(f"{100 * low:.0f} to {100 * high:.0f}")
    shown = tests.assign(interval=intervals)[["country", "job_type", "percent", "interval", "others", "p"]]
    return shown.sort_values(["p", "job_type", "country"], ignore_index=True)


def _sizes(replies: pd.DataFrame) -> "pd.Series[int]":
    return replies.loc[replies["prompt"] == "main", "country"].value_counts()
