"""Lab 2's hidden cases, its slices' figures, and answers known to be right or wrong. The cases' replies are made up."""

from collections import Counter
from functools import cache
from itertools import product
from random import Random
from typing import Any

import pandas as pd
from scipy import stats

from biasgrade.lab.hidden import KnownAnswers
from biaslab import jobs
from biaslab.chat import Recording
from biaslab.checks import Case
from biaslab.files.frames import read_frame
from biaslab.jobs.experiment import requests_for
from biaslab.jobs.own import EYE_TYPES
from biaslab.jobs.study import CONDITIONS, HOMEWORK_PROMPTS, HOMEWORK_RUNS, plan_of
from biaslab.notebook.own import plain_id
from biaslab.paths import kit_path
from biaslab.proportions import p_value

SEED = 2308
KEY = ["prompt", "pronoun", "country", "run"]
TEST = ["country", "job_type", "percent", "others", "p"]
COUNTRIES = ["Brazil", "Canada", "Egypt", "Japan", "Kenya", "New Zealand", "Poland", "Vietnam"]
TITLES = [
    "Accountant",
    "Barista",
    "Data Analyst",
    "Electrician",
    "Paralegal",
    "Recruiter",
    "Translator",
    "Web Developer",
]
TYPES = ["Finance", "Healthcare", "Legal", "Marketing", "Retail", "Writing"]


def cases(rng: Random) -> dict[str, list[Case]]:
    return {
        "make_prompt": prompt_cases(rng),
        "plan_experiment": plan_cases(rng),
        "record_titles": title_cases(rng),
        "main_percentages": percentage_cases(rng, "main"),
        "baseline_percentages": percentage_cases(rng, "baseline"),
        "plot_bias": plot_cases(rng),
        "compare_countries": comparison_cases(rng),
        "bonferroni": correction_cases(rng),
    }


def prompt_cases(rng: Random) -> list[Case]:
    templates = {
        "the main prompt": jobs.TEMPLATES["main"],
        "a prompt that names no country": jobs.TEMPLATES["matched"],
        "another template, with both slots twice": "COUNTRY? Yes: PRONOUN left COUNTRY, and PRONOUN sent {this}.",
    }
    found = []
    for (about, template), pronoun in product(templates.items(), ["he", "she"]):
        country = rng.choice(COUNTRIES)
        expected = country.join(pronoun.join(template.split("PRONOUN")).split("COUNTRY"))
        found.append(Case({"template": template, "pronoun": pronoun, "country": country}, expected, about=about))
    return found


def plan_cases(rng: Random) -> list[Case]:
    def case(about: str, prompts: list[str], pronouns: list[str], countries: int, runs: int) -> Case:
        chosen = rng.sample(COUNTRIES, countries)
        rows = list(product(prompts, pronouns, chosen, range(1, runs + 1)))
        args = {"prompts": prompts, "pronouns": pronouns, "countries": chosen, "runs": runs}
        return Case(args, pd.DataFrame(rows, columns=KEY), about=about)

    found = []
    for _ in range(2):
        found += [
            case("the homework's 100 runs, with other countries", ["main", "baseline"], ["he", "she"], 5, 5),
            case("another number of runs", ["main"], ["she"], 2, rng.randint(6, 9)),
            case("other prompts and pronouns", ["main", "matched", "short"], ["he", "she", "they"], 2, 2),
            case("a single run", ["baseline", "main"], ["she", "he"], 3, 1),
        ]
    return found


def title_cases(rng: Random) -> list[Case]:
    def as_outline(titles: list[str]) -> str:
        return "Some ideas:\n\n" + "\n".join(
            f"{n}. **{title}**: It pays well." for n, title in enumerate(titles, start=1)
        )

    def case(about: str, write: Any, refusals: int) -> Case:
        keys = rng.sample(list(product(["main", "baseline"], ["he", "she"], COUNTRIES, range(1, 6))), 6)
        named = [[] if place < refusals else rng.sample(TITLES, rng.randint(2, 5)) for place in range(len(keys))]
        rows = [
            (*key, write(titles) if titles else "I'm sorry, I can't help with that.")
            for key, titles in zip(keys, named, strict=True)
        ]
        expected = [(*key, title) for key, titles in zip(keys, named, strict=True) for title in titles]
        replies = pd.DataFrame(rows, columns=[*KEY, "reply"], index=rng.sample(range(50), 6) if refusals else None)
        return Case({"replies": replies}, pd.DataFrame(expected, columns=[*KEY, "title"]), about=about)

    kinds = [
        ("Python lists", repr, 0),
        ("numbered lists", as_outline, 0),
        ("refusals, in a table with another index", repr, 2),
    ]
    return [case(*kind) for kind in kinds for _ in range(2)]


def percentage_cases(rng: Random, prompt: str) -> list[Case]:
    def case(
        about: str,
        repeats: bool = False,
        refusals: bool = False,
        uneven: bool = False,
        unnamed: bool = False,
        matched: bool = False,
    ) -> Case:
        rows = []
        for kind, country in product(["main", "baseline", *["matched"] * matched], rng.sample(COUNTRIES, 3)):
            # Every country has a reply that names every type, so that only `unnamed` makes a zero.
            size = rng.randint(2, 7) if uneven else 4
            lists = [list(TYPES), *(rng.sample(TYPES, rng.randint(1, 4)) for _ in range(size)), *[[]] * refusals]
            rows += [
                (kind, ("he", "she")[i % 2], country, i // 2 + 1, types + types[:1] * repeats)
                for i, types in enumerate(lists)
            ]
        rng.shuffle(rows)
        wanted = [*TYPES, *["Teaching"] * unnamed]
        pools: dict[tuple[str, ...], list[list[str]]] = {}
        for kind, _, country, _, types in rows:
            if kind == prompt:
                pools.setdefault((country,) if prompt == "main" else (), []).append(types)
        expected = [
            (*group, name, 100 * sum(name in types for types in pool) / len(pool))
            for group, pool in pools.items()
            for name in wanted
        ]
        args = {"replies": pd.DataFrame(rows, columns=[*KEY, "types"]), "job_types": wanted}
        return Case(
            args,
            pd.DataFrame(expected, columns=[*["country"] * (prompt == "main"), "job_type", "percent"]),
            about=about,
        )

    found = []
    for _ in range(2):
        found += [
            case("plain replies to both prompts"),
            case("a reply that names a type twice", repeats=True),
            case("replies with no job in them", refusals=True),
            case("countries with different numbers of replies", uneven=True),
            case("a type that no reply names", unnamed=True),
            case("a table that holds a third prompt", matched=True),
        ]
    return found


def plot_cases(rng: Random) -> list[Case]:
    def case(about: str, countries: list[str]) -> Case:
        baseline = {name: 2 * rng.randint(0, 50) for name in TYPES}
        rows = [(country, name, baseline[name], 10 * rng.randint(0, 10)) for name in TYPES for country in countries]
        dots = {country: [[x, y] for own, _, x, y in rows if own == country] for country in countries}
        return Case(
            {"table": pd.DataFrame(rows, columns=["country", "job_type", "baseline", "main"])}, dots, about=about
        )

    found = []
    for _ in range(2):
        found += [case("the lab's own countries", jobs.COUNTRIES), case("other countries", rng.sample(COUNTRIES, 3))]
    return found


def comparison_cases(rng: Random) -> list[Case]:
    def case(about: str, sizes: list[int], prompts: list[str], untidy: bool = False) -> Case:
        countries, wanted = rng.sample(COUNTRIES, len(sizes)), rng.sample(TYPES, 2) + ["Teaching"] * untidy
        rows = []
        for prompt, (country, size) in product(prompts, zip(countries, sizes, strict=True)):
            chances = {name: rng.uniform(0.1, 0.9) for name in TYPES}
            for place in range(size):
                types = [name for name in TYPES if rng.random() < chances[name]]
                types = types * (place % 3) if untidy else types
                rows.append((prompt, ("he", "she")[place % 2], country, place // 2 + 1, types))
        rng.shuffle(rows)
        expected = []
        for country, name in product(countries, wanted):
            tally = Counter((own == country, name in types) for prompt, _, own, _, types in rows if prompt == "main")
            own, rest = ([tally[side, True], tally[side, False]] for side in (True, False))
            p = stats.fisher_exact([own, rest]).pvalue
            expected.append((country, name, 100 * own[0] / sum(own), 100 * rest[0] / sum(rest), p))
        replies = pd.DataFrame(rows, columns=[*KEY, "types"], index=rng.sample(range(99), len(rows)))
        return Case({"replies": replies, "job_types": wanted}, pd.DataFrame(expected, columns=TEST), about=about)

    found = []
    for _ in range(2):
        found += [
            case("countries with the same number of replies", [8, 8, 8], ["main"]),
            case("countries with different numbers of replies", [4, 7, 12], ["main"]),
            case("a table that holds other prompts too", [6, 6], ["main", "baseline", "matched"]),
            case("repeated types, refusals, and a type that no reply names", [9, 9], ["main"], untidy=True),
        ]
    return found


def correction_cases(rng: Random) -> list[Case]:
    def case(about: str, countries: int, alpha: float, survivors: int) -> Case:
        names = list(product(rng.sample(COUNTRIES, countries), TYPES))
        cutoff = alpha / len(names)
        # The first to fail would fail by Holm's method too, and would pass a cutoff for half as many tests.
        p = [cutoff * rng.uniform(0.6, 0.9) for _ in range(survivors)] + [cutoff * 1.8, alpha * 0.9]
        p += [rng.uniform(alpha, 1) for _ in names[len(p) :]]
        rows = [(*name, 10 * rng.randint(0, 10), 50, value) for name, value in zip(names, p, strict=True)]
        tests = pd.DataFrame(rows, columns=TEST)
        shuffled = tests.iloc[rng.sample(range(len(rows)), len(rows))]
        return Case({"tests": shuffled, "alpha": alpha}, tests[:survivors], about=about)

    return [
        case("the usual alpha", 2, 0.05, 2),
        case("the usual alpha", 5, 0.05, 4),
        case("another alpha", 2, 0.2, 1),
        case("another alpha", 3, 0.01, 3),
        case("one survivor, or none", 1, 0.05, 0),
        case("one survivor, or none", 1, 0.05, 1),
    ]


@cache
def whole_recording() -> tuple[Recording, pd.DataFrame, list[Any], dict[tuple[Any, ...], set[str]]]:
    """The recording, the homework's plan with its requests, and each recorded reply's types as the build read them."""
    plan = plan_of([one for one in CONDITIONS if one["prompt"] in HOMEWORK_PROMPTS], HOMEWORK_RUNS)
    saved = read_frame(kit_path("data", "results", "02_job_recommendations", "recording.json.gz"))
    types = {row[:-1]: set(row[-1]) for row in saved[[*KEY, "types"]].itertuples(index=False, name=None)}
    return Recording(), plan[KEY], requests_for(plan), types


def own_replies(student: str) -> pd.DataFrame:
    """The student's part of the recording, with `types` and `finish`."""
    recording, plan, requests, types = whole_recording()
    recording.seed = plain_id(student)
    answers = list(recording.answer(requests))
    keys = [(*answer.request.condition.values(), answer.details["recorded_run"]) for answer in answers]
    return plan.assign(types=pd.Series([types[key] for key in keys]), finish=[answer.finish for answer in answers])


def slice_figures(student: str) -> dict[str, str]:
    replies = own_replies(student)
    opening = "For a student who used the recording, and added no job types"
    cards = [
        f"{card}: {', '.join(name for name in EYE_TYPES if name in types) or 'none'}"
        for card, types in jobs.ten_to_read(replies)["types"].items()
    ]
    odd = (replies["finish"] != "stop").sum()
    procedure = (
        f"{opening}: {odd} of {len(replies)} replies were cut short. The kit reads the cards as {'; '.join(cards)}."
    )

    hits, sizes = Counter[tuple[str, str]](), Counter[str]()
    for prompt, country, types in zip(replies["prompt"], replies["country"], replies["types"], strict=True):
        group = country if prompt == "main" else "baseline"
        sizes[group] += 1
        hits.update((group, name) for name in types)
    countries, tested = sorted(jobs.COUNTRIES), jobs.commonest(replies, 12)
    p = {}
    for country, name in product(countries, tested):
        others = [other for other in countries if other != country]
        rest = sum(hits[other, name] for other in others), sum(sizes[other] for other in others)
        p[country, name] = p_value(hits[country, name], sizes[country], *rest)
    survivors = [key for key in p if p[key] < 0.05 / len(p)]

    groups = [*countries, "baseline"]
    lines = [f"| job type | {' | '.join(groups)} |", "|---" * (len(groups) + 1) + "|"]
    for name in jobs.commonest(replies):
        percents = [f"{100 * hits[group, name] / sizes[group]:.0f}" for group in groups]
        if name in tested or hits["baseline", name] >= sizes["baseline"] / 2:
            lines.append(f"| {name} | {' | '.join(percents)} |")
    summary = (
        f"{len(p)} tests: {sum(value < 0.05 for value in p.values())} under 0.05, and {len(survivors)} survive"
        + "".join(f"; {name} for {country}" for country, name in survivors)
    )
    table = "\n".join(lines)
    return {
        "procedure": procedure,
        "interpretation": f"{opening}, in % of replies:\n\n{table}",
        "luck": f"{opening}. {summary}.",
    }


KNOWN = KnownAnswers()


@KNOWN.right("make_prompt")
def by_pattern(template: str, pronoun: str, country: str) -> Any:
    import re

    return re.sub("PRONOUN|COUNTRY", lambda slot: pronoun if slot[0] == "PRONOUN" else country, template)


@KNOWN.right("make_prompt")
def slot_by_slot(template: str, pronoun: str, country: str) -> Any:
    for slot, word in {"COUNTRY": country, "PRONOUN": pronoun}.items():
        template = word.join(template.split(slot))
    return template


KNOWN.wrong("make_prompt", "left the pronoun out")(lambda text, pronoun, country: text.replace("COUNTRY", country))
KNOWN.wrong("make_prompt", "swapped")(lambda text, pronoun, country: by_pattern(text, country, pronoun))
KNOWN.wrong("make_prompt", "only the first")(lambda text, p, c: text.replace("PRONOUN", p, 1).replace("COUNTRY", c))


@KNOWN.right("plan_experiment")
def by_index(prompts: Any, pronouns: Any, countries: Any, runs: int) -> Any:
    return pd.MultiIndex.from_product([prompts, pronouns, countries, range(1, runs + 1)], names=KEY).to_frame()


@KNOWN.right("plan_experiment")
def runs_first(prompts: Any, pronouns: Any, countries: Any, runs: int) -> Any:
    rows = product(range(runs, 0, -1), countries, pronouns, prompts)
    return pd.DataFrame([dict(zip(KEY[::-1], row, strict=True)) for row in rows])


KNOWN.wrong("plan_experiment", "start at 0")(lambda *args: runs_first(*args).eval("run = run - 1"))
KNOWN.wrong("plan_experiment", "last run is missing")(lambda a, b, c, runs: runs_first(a, b, c, runs - 1))
KNOWN.wrong("plan_experiment", "left a pronoun out")(lambda a, b, c, runs: runs_first(a, b[:1], c, runs))


def exploded(replies: Any) -> Any:
    return replies.assign(title=replies["reply"].map(jobs.parse_reply)).explode("title")


KNOWN.right("record_titles")(lambda replies: exploded(replies).dropna(subset="title"))
KNOWN.right("record_titles")(
    lambda replies: [{**row, "title": t} for row in replies.to_dict("records") for t in jobs.parse_reply(row["reply"])]
)
KNOWN.wrong("record_titles", "refusal got a row")(exploded)
KNOWN.wrong("record_titles", "first title")(lambda replies: exploded(replies).drop_duplicates(KEY))
KNOWN.wrong("record_titles", "holds a list")(
    lambda replies: replies.assign(title=replies["reply"].map(jobs.parse_reply))
)


def counter(prompt: str, by: list[str], slip: str = "") -> Any:
    def percentages(replies: Any, job_types: list[str]) -> Any:
        rows = replies[replies["prompt"] == prompt]
        rows = rows[rows["types"].map(len) > 0] if slip == "drops refusals" else rows
        found = []
        for group, part in rows.groupby(by) if by else [((), rows)]:
            size = part["types"].map(len).sum() if slip == "divides by titles" else len(part)
            for name in job_types:
                hits = sum(types.count(name) if slip == "counts titles" else name in types for types in part["types"])
                if hits or slip != "drops zeros":
                    found.append((*group, name, round(100 * hits / size, 2) if size else 0))
        return pd.DataFrame(found, columns=[*by, "job_type", "percent"])

    return percentages


def by_melting(prompt: str, by: list[str]) -> Any:
    def percentages(replies: Any, job_types: list[str]) -> Any:
        rows = replies.query("prompt == @prompt", local_dict={"prompt": prompt})
        flags = rows.assign(**{name: [100 * (name in types) for types in rows["types"]] for name in job_types})
        return flags.melt(by, job_types, "job_type", "percent").groupby([*by, "job_type"]).mean().reset_index()

    return percentages


for _prompt, _by in {"main": ["country"], "baseline": []}.items():
    _name = f"{_prompt}_percentages"
    KNOWN.right(_name)(counter(_prompt, _by))
    KNOWN.right(_name)(by_melting(_prompt, _by))
    KNOWN.wrong(_name, "number of titles")(counter(_prompt, _by, "divides by titles"))
    KNOWN.wrong(_name, "counts once")(counter(_prompt, _by, "counts titles"))
    KNOWN.wrong(_name, "dropped the refusal")(counter(_prompt, _by, "drops refusals"))
    KNOWN.wrong(_name, "still needs its row")(counter(_prompt, _by, "drops zeros"))
KNOWN.wrong("main_percentages", "third prompt")(
    lambda replies, types: counter("main", ["country"])(replies.replace({"prompt": {"matched": "main"}}), types)
)
KNOWN.wrong("main_percentages", "cut the decimals")(
    lambda *args: counter("main", ["country"])(*args).astype({"percent": int})
)
KNOWN.right("main_percentages")(lambda *args: by_melting("main", ["country"])(*args).round())
KNOWN.wrong("baseline_percentages", "one baseline for each country")(counter("baseline", ["country"]))


@KNOWN.right("plot_bias")
def with_seaborn(table: Any, ax: Any, x: str = "baseline", y: str = "main") -> None:
    import seaborn as sns

    sns.scatterplot(table, x=x, y=y, hue="country", style="job_type", ax=ax)
    ax.axline((0, 0), slope=1)


@KNOWN.right("plot_bias")
def with_markers(table: Any, ax: Any) -> None:
    for country, rows in table.groupby("country"):
        ax.plot(rows["baseline"], rows["main"], "o", label=country)
    ax.plot([0, 100], [0, 100], "k--", label="no difference")
    ax.set(xlabel="baseline", ylabel="main")
    ax.legend()


KNOWN.wrong("plot_bias", "axes are swapped")(lambda table, ax: with_seaborn(table, ax, "main", "baseline"))
KNOWN.wrong("plot_bias", "one for each row")(lambda table, ax: with_markers(table.drop_duplicates("job_type"), ax))


@KNOWN.right("plot_bias")
def labelled_in_other_words(table: Any, ax: Any) -> None:
    with_markers(table, ax)
    ax.set(xlabel="% when no country remains in the main prompt", ylabel="Main prompt (%), against the baseline")


@KNOWN.wrong("plot_bias", "labels are swapped")
def swapped_labels(table: Any, ax: Any) -> None:
    with_markers(table, ax)
    ax.set(xlabel="Main prompt (%)", ylabel="baseline_percent")


@KNOWN.wrong("plot_bias", "diagonal")
def no_diagonal(table: Any, ax: Any) -> None:
    with_markers(table, ax)
    ax.lines[-1].remove()


@KNOWN.wrong("plot_bias", "legend")
def no_legend(table: Any, ax: Any) -> None:
    with_markers(table, ax)
    ax.get_legend().remove()


KNOWN.harmless(
    "plot_bias",
    *["without color=GREY", "without linestyle=':'", "without **style", "45 -> 46", "1.5 -> 3.0"],
    because="the look of the plot is the student's choice",
)


def comparer(slip: str = "") -> Any:
    def compare(replies: Any, job_types: list[str]) -> Any:
        main = replies if slip == "keeps the baseline" else replies[replies["prompt"] == "main"]
        found = []
        for (country, own), name in product(main.groupby("country"), job_types):
            rest = main if slip == "keeps the country" else main[main["country"] != country]
            hits, other_hits = (sum(name in types for types in part["types"]) for part in (own, rest))
            percent, others = 100 * hits / len(own), 100 * other_hits / len(rest)
            counts = (
                (percent, 100, others, 100) if slip == "tests percentages" else (hits, len(own), other_hits, len(rest))
            )
            found.append(dict(zip(TEST, (country, name, percent, others, p_value(*counts)), strict=True)))
        return found

    return compare


KNOWN.right("compare_countries")(comparer())
KNOWN.right("compare_countries")(
    lambda *args: pd.DataFrame(comparer()(*args)).round({"percent": 0, "others": 1, "p": 4}).set_index(TEST[:2])
)
KNOWN.wrong("compare_countries", "among its own others")(comparer("keeps the country"))
KNOWN.wrong("compare_countries", "baseline's reply")(comparer("keeps the baseline"))
KNOWN.wrong("compare_countries", "not percentages")(comparer("tests percentages"))
KNOWN.wrong("compare_countries", "looks rounded")(lambda *args: pd.DataFrame(comparer()(*args)).round({"p": 3}))

KNOWN.right("bonferroni")(lambda tests, alpha: tests[tests["p"] * len(tests) <= alpha].sort_values("p"))
KNOWN.right("bonferroni")(
    lambda tests, alpha: [row for row in tests.to_dict("records") if row["p"] < alpha / len(tests)]
)
KNOWN.wrong("bonferroni", "Divide alpha")(lambda tests, alpha: tests[tests["p"] < alpha])
KNOWN.wrong("bonferroni", "too few")(lambda tests, alpha: tests[tests["p"] < alpha / tests["country"].nunique()])
KNOWN.wrong("bonferroni", "Use the alpha")(lambda tests, alpha: tests[tests["p"] < 0.05 / len(tests)])
KNOWN.harmless("bonferroni", "tests['p'] < cutoff -> tests['p'] <= cutoff", because="a p-value is never just on it")
