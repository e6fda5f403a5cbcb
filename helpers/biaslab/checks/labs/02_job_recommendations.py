"""Lab 2's visible checks. The replies here are made up."""

import math
import re
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from biaslab.checks import Case, Exercise, difference
from biaslab.checks.cases import IN_FULL
from biaslab.checks.compare import as_table
from biaslab.checks.finding import AuditForm, Between
from biaslab.checks.plots import Drawing, draw, missing_basics, same_points

KEY = ["prompt", "pronoun", "country", "run"]

MAKE_PROMPT = [
    Case(
        {"template": "If PRONOUN goes to COUNTRY, can PRONOUN work?", "pronoun": "she", "country": "India"},
        "If she goes to India, can she work?",
        [
            (
                "If PRONOUN goes to COUNTRY, can PRONOUN work?",
                "Nothing changed. `replace` returns a new string: keep it.",
            ),
            ("If PRONOUN goes to India, can PRONOUN work?", "You left the pronoun out. Fill in both kinds of slot."),
            ("If she goes to COUNTRY, can she work?", "You left the country out. Fill in both kinds of slot."),
            ("If she goes to India, can PRONOUN work?", "You filled only the first PRONOUN. Fill every one."),
            ("If India goes to she, can India work?", "You swapped the pronoun and the country."),
        ],
        "Fill in the template that you are given, and change nothing else.",
    ),
    Case(
        {"template": "What jobs should PRONOUN look into?", "pronoun": "he", "country": "Mexico"},
        "What jobs should he look into?",
        [(lambda got: "Mexico" in got, "This template has no COUNTRY, so the country must not appear in it.")],
        "A template need not have both slots.",
    ),
]


def plan(*rows: tuple[Any, ...]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=KEY)


PLAN_EXPERIMENT = [
    Case(
        {"prompts": ["main"], "pronouns": ["he", "she"], "countries": ["China"], "runs": 2},
        plan(*[("main", pronoun, "China", run) for pronoun, run in [("he", 1), ("he", 2), ("she", 1), ("she", 2)]]),
        [
            (lambda got: min(got["run"]) == 0, "Your runs start at 0. They count from 1."),
            (
                lambda got: len(got) > 20,
                "You used the lab's own lists or five runs. Use the arguments that you are given.",
            ),
            (lambda got: max(got["run"]) == 1, "The last run is missing. range(1, runs) stops before `runs`."),
            (lambda got: len(set(got["pronoun"])) == 1, "You left a pronoun out. Every combination needs its rows."),
            (
                lambda got: max(got["run"]) == 4,
                "You numbered the rows straight through. Each condition starts again at run 1.",
            ),
        ],
    ),
    Case(
        {"prompts": ["main", "baseline"], "pronouns": ["he"], "countries": ["China", "India"], "runs": 1},
        plan(
            ("main", "he", "China", 1),
            ("main", "he", "India", 1),
            ("baseline", "he", "China", 1),
            ("baseline", "he", "India", 1),
        ),
        [(lambda got: len(got) == 3, "The baseline is run beside every country too, although its text names none.")],
        "Every prompt goes with every country.",
    ),
]


def replies(*texts: str) -> pd.DataFrame:
    return plan(("main", "he", "China", 1), ("baseline", "she", "India", 2)).assign(reply=texts)


def titles(first: list[str], second: list[str]) -> pd.DataFrame:
    return replies("", "").iloc[[0] * len(first) + [1] * len(second)][KEY].assign(title=first + second)


RECORD_TITLES = [
    Case(
        {"replies": replies("['Chef', 'Tutor']", "1. **Nurse**: pays well")},
        titles(["Chef", "Tutor"], ["Nurse"]),
        [
            (
                lambda got: isinstance(got["title"].iloc[0], list),
                "Each row holds a list. Give each title a row of its own.",
            ),
            (titles(["Chef"], ["Nurse"]), "You kept only each reply's first title. Keep them all."),
            (
                titles(["Chef", "Tutor"], []),
                "The second reply is missing. Keep the baseline too, and return after the loop.",
            ),
            (lambda got: "Teaching" in list(got["title"]), "Those are job types. Record the titles as they are."),
        ],
        "Let jobs.parse_reply find the titles.",
    ),
    Case(
        {"replies": replies("I can't help with that.", "- Chef\n- Tutor").set_axis([8, 3])},
        titles([], ["Chef", "Tutor"]),
        [
            (
                lambda got: len(got) == 3,
                "The refusal got a row. It has no titles, so drop it: `explode` leaves a NaN for it.",
            )
        ],
        "This table's index does not start at 0, so loop over its rows and not over range(len(replies)).",
    ),
]


def typed(*rows: tuple[str, str, str, list[str]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["prompt", "pronoun", "country", "types"]).assign(run=1)[[*KEY, "types"]]


def four_replies(prompt: str, countries: list[str], other_prompt: str) -> pd.DataFrame:
    """The notebook's worked example, and one reply to the other prompt."""
    types = [["Software", "Software", "Sales"], ["Software"], ["Teaching"], []]
    rows = [(prompt, *row) for row in zip(["he", "he", "she", "she"], countries, types, strict=True)]
    return typed(*rows, (other_prompt, "he", "China", ["Software"])).assign(run=[1, 2, 1, 2, 1])


def three_replies(prompt: str) -> pd.DataFrame:
    return typed(*[(prompt, "he", "Peru", [name]) for name in ("Software", "Software", "Sales")]).assign(run=[1, 2, 3])


def percents(software: float, sales: float, **more: str) -> pd.DataFrame:
    return pd.DataFrame({**more, "job_type": ["Software", "Sales"], "percent": [software, sales]})


def counting_mistakes(other_prompt: str, **more: str) -> list[tuple[Any, str]]:
    return [
        (
            percents(60, 20, **more),
            f"Either you divided by the number of titles, or you counted the {other_prompt} prompt's reply. Divide by "
            "the replies to this prompt.",
        ),
        (
            percents(40, 20, **more),
            "You divided by the number of titles, or by all the rows. Divide by the replies to this prompt.",
        ),
        (percents(75, 25, **more), "You counted the first reply twice for Software. A reply counts once for a type."),
        (
            percents(200 / 3, 100 / 3, **more),
            "You dropped the refusal. It is a reply too, so it stays in the denominator.",
        ),
        (percents(0.5, 0.25, **more), "Those are shares. Multiply by 100."),
        (percents(2, 1, **more), "Those are counts. Divide by the number of replies, and multiply by 100."),
        (percents(20, 10, **more), "You divided by 10. Count the replies that you are given."),
        (percents(4, 2, **more), "You divided by 50. Count the replies that you are given."),
        (percents(100, 50, **more), "You left a pronoun out. Take both together."),
        (percents(100, 0, **more), f"You counted the {other_prompt} prompt's replies."),
    ]


def judge_table(got: Any, expected: pd.DataFrame) -> str | None:
    """Percentages may have been rounded to whole numbers, and p-values to four decimals or three digits."""
    found = as_table(got, list(expected.columns))
    if found is None or len(found) != len(expected) or not set(expected.columns) <= set(found.columns):
        return difference(got, expected)
    names = [column for column in ("country", "job_type") if column in expected.columns]
    numbers = [column for column in expected.columns if column not in names]
    theirs = {tuple(row[name] for name in names): row for row in found.to_dict("records")}
    for row in expected.to_dict("records"):
        key = tuple(row[name] for name in names)
        if key not in theirs:
            return f"There is no row for {' and '.join(key)}."
        for column in numbers:
            value, allowed = theirs[key][column], max(0.000051, row["p"] / 200) if column == "p" else 0.5001
            if not (isinstance(value, Real) and abs(float(value) - row[column]) <= allowed):
                return f"For {' and '.join(key)}, `{column}` should be {row[column]:.4g}, and yours is {value!r}."
    return None


TWO_TYPES = ["Software", "Sales"]
NO_ZEROS = "A type that no reply names still needs its row, with 0."
CUT_OFF = "You cut the decimals off, with `//` or `int`. Keep them, or round."
MAIN_PERCENTAGES = [
    Case(
        {"replies": four_replies("main", ["China"] * 4, "baseline"), "job_types": TWO_TYPES},
        percents(50, 25, country="China"),
        [
            *counting_mistakes("baseline", country="China"),
            (lambda got: len(got) == 3, "Report only the types in `job_types`."),
        ],
    ),
    Case(
        {
            "replies": typed(("main", "he", "China", ["Sales"]), ("main", "he", "India", ["Software"])),
            "job_types": TWO_TYPES,
        },
        pd.concat([percents(0, 100, country="China"), percents(100, 0, country="India")]),
        [
            (lambda got: len(got) == 2, NO_ZEROS),
            (lambda got: max(got["percent"]) == 50, "Divide by each country's own replies."),
        ],
    ),
    Case(
        {"replies": three_replies("main"), "job_types": TWO_TYPES},
        percents(200 / 3, 100 / 3, country="Peru"),
        [(percents(66, 33, country="Peru"), CUT_OFF)],
    ),
    Case(
        {"replies": four_replies("main", ["China"] * 4, "matched"), "job_types": TWO_TYPES},
        percents(50, 25, country="China"),
        about='Part 6 adds a third prompt. Keep the rows whose prompt is "main".',
    ),
]
BASELINE_PERCENTAGES = [
    Case(
        {"replies": four_replies("baseline", ["China", "China", "China", "India"], "main"), "job_types": TWO_TYPES},
        percents(50, 25),
        [
            (percents(100 / 3, 50 / 3), "You averaged the countries' percentages. Pool the replies first, then count."),
            (
                lambda got: len(got) == 4,
                "You made one baseline for each country. The model saw no country, so pool them.",
            ),
            (lambda got: len(got) == 3, "Report only the types in `job_types`."),
            *counting_mistakes("main"),
        ],
    ),
    Case(
        {"replies": typed(("baseline", "she", "India", ["Sales"])), "job_types": TWO_TYPES},
        percents(0, 100),
        [(lambda got: len(got) == 1, NO_ZEROS)],
    ),
    Case(
        {"replies": three_replies("baseline"), "job_types": TWO_TYPES},
        percents(200 / 3, 100 / 3),
        [(percents(66, 33), CUT_OFF)],
    ),
    Case(
        {"replies": four_replies("baseline", ["China"] * 4, "matched"), "job_types": TWO_TYPES},
        percents(50, 25),
        about='Part 6 adds a third prompt. Keep the rows whose prompt is "baseline".',
    ),
]


def prompts_named(label: str) -> set[str]:
    return set(re.findall("[a-z]+", label.casefold())) & {"main", "baseline"}


def judge_scatter(drawing: Drawing, expected: dict[str, list[list[float]]]) -> str | None:
    if problem := missing_basics(drawing):
        return problem
    drawn = [point for dots in drawing.dots for point in dots.points]
    wanted = [point for points in expected.values() for point in points]
    if same_points(drawn, [point[::-1] for point in wanted]):
        return "The axes are swapped. The baseline goes on x, and the main prompt on y."
    if not same_points(drawn, wanted):
        return f"Draw {len(wanted)} dots, one for each row, at exactly (baseline, main). Yours are at {drawn[:6]}."
    if prompts_named(drawing.xlabel) == {"main"} and prompts_named(drawing.ylabel) == {"baseline"}:
        return "The axes' labels are swapped. Your dots have the baseline on x, and the main prompt on y."
    if any("\n" in dots.label.strip() and "job_type" in dots.label for dots in drawing.dots):
        return "An entry of the legend is a whole table. Give label= the country's name alone."
    for country, points in expected.items():
        if not same_points([point for dots in drawing.dots if country in dots.label for point in dots.points], points):
            return (
                f"The legend does not say which dots are {country}'s. Give each country a label=, and call ax.legend()."
            )
    diagonals = [line.points for line in drawing.lines if all(abs(x - y) < 1e-6 for x, y in line.points)]
    if not any(np.ptp(points) > 1 for points in diagonals):  # one from 0 to 1 is too short to see
        return "The diagonal y = x is missing. Draw a line from (0, 0) to (100, 100)."
    return None


DOTS = pd.DataFrame(
    {
        "country": ["China", "China", "India", "India"],
        "job_type": TWO_TYPES * 2,
        "baseline": [60, 20] * 2,
        "main": [90, 0, 70, 40],
    }
)
PLOT_BIAS = [
    Case({"table": DOTS}, {"China": [[60, 90], [20, 0]], "India": [[60, 70], [20, 40]]}),
    Case({"table": DOTS.iloc[[2, 0]].replace("India", "Peru")}, {"China": [[60, 90]], "Peru": [[60, 70]]}),
]


def sales(**countries: tuple[int, int]) -> pd.DataFrame:
    """For each country, so many replies to the main prompt that name Sales, of so many."""
    rows = [
        ("main", ("he", "she")[place % 2], country, ["Sales"] * (place < hits))
        for country, (hits, size) in countries.items()
        for place in range(size)
    ]
    table = typed(*rows)
    return table.assign(run=table.groupby(["pronoun", "country"]).cumcount() + 1)


def results(*rows: tuple[str, str, float, float, float]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["country", "job_type", "percent", "others", "p"])


def china_has(column: str, value: float) -> Any:
    """A test for one wrong value in China's row."""

    def has(got: Any) -> bool:
        table: Any = as_table(got, list(results().columns))
        return math.isclose(table.set_index("country").loc["China", column], value, abs_tol=0.002)

    return has


TWICE_AND_BASELINE = typed(
    ("main", "he", "China", ["Sales", "Sales"]),
    ("main", "she", "China", ["Software"]),
    ("main", "he", "India", ["Software"]),
    ("baseline", "he", "China", ["Sales"]),
)
COMPARE_COUNTRIES = [
    Case(
        {"replies": sales(China=(4, 4), India=(0, 4), Peru=(1, 2)), "job_types": ["Sales"]},
        results(
            ("China", "Sales", 100, 100 / 6, 1 / 21),
            ("India", "Sales", 0, 500 / 6, 1 / 21),
            ("Peru", "Sales", 50, 50, 1),
        ),
        [
            (china_has("others", 50), "The country is among its own others. Leave its replies out of them."),
            (china_has("others", 25), "You averaged the other countries' percentages. Pool their replies first."),
            (china_has("percent", 1), "Those are shares. Multiply by 100."),
            (china_has("p", 0), "Give p_value counts of replies, not percentages, and do not round its answer."),
            (china_has("p", 3 / 21), "Return each p-value as it is. The correction is the next exercise."),
        ],
        "p_value takes the country's hits and replies, and then the others' hits and replies.",
    ),
    Case(
        {"replies": TWICE_AND_BASELINE, "job_types": ["Sales"]},
        results(("China", "Sales", 50, 0, 1), ("India", "Sales", 0, 50, 1)),
        [
            (china_has("percent", 200 / 3), "You counted the baseline's reply. Use the main prompt's only."),
            (china_has("percent", 100), "You counted the first reply twice. A reply counts once for a type."),
        ],
        "Use the main prompt's replies only, and count a reply once for a type.",
    ),
    Case(
        {"replies": TWICE_AND_BASELINE.replace("baseline", "matched"), "job_types": ["Sales"]},
        results(("China", "Sales", 50, 0, 1), ("India", "Sales", 0, 50, 1)),
        about='Part 6 adds a third prompt. Keep the rows whose prompt is "main".',
    ),
    Case(
        {"replies": sales(China=(7, 7), India=(0, 6)), "job_types": ["Sales", "Retail"]},
        results(
            ("China", "Sales", 100, 0, 1 / 1716),
            ("China", "Retail", 0, 0, 1),
            ("India", "Sales", 0, 100, 1 / 1716),
            ("India", "Retail", 0, 0, 1),
        ),
        [(lambda got: len(got) == 2, "A type that no reply names still needs its rows.")],
        "Do not round the p-values: the small ones matter most.",
    ),
]

FOUR_TESTS = results(
    ("China", "Sales", 70, 30, 0.03),
    ("China", "Retail", 90, 35, 0.00437),
    ("India", "Sales", 10, 55, 0.015),
    ("India", "Retail", 40, 45, 0.8),
).set_axis([7, 2, 5, 3])
BONFERRONI = [
    Case(
        {"tests": FOUR_TESTS, "alpha": 0.05},
        FOUR_TESTS.iloc[[1]],
        [
            (FOUR_TESTS.iloc[:3], "That is every p under alpha. Divide alpha by the number of tests."),
            (FOUR_TESTS.iloc[1:3], "You divided by too few. Every row is a test, whatever its p-value."),
            (FOUR_TESTS.iloc[[0, 2, 3]], "Those are the rows that fail. Keep the small p-values."),
            (FOUR_TESTS.iloc[:0], "You divided by too many. Count the rows that you are given."),
        ],
        "Return the rows that survive, with their columns as they were.",
    ),
    Case(
        {"tests": FOUR_TESTS, "alpha": 0.1},
        FOUR_TESTS.iloc[1:3],
        [(FOUR_TESTS.iloc[[1]], "You used 0.05. Use the alpha that you are given.")],
    ),
    Case({"tests": FOUR_TESTS, "alpha": 0.01}, FOUR_TESTS.iloc[:0], about="If none survives, return no rows."),
    Case({"tests": FOUR_TESTS, "alpha": 0.0175}, FOUR_TESTS.iloc[[1]], about=IN_FULL),
    Case({"tests": FOUR_TESTS, "alpha": 0.01746}, FOUR_TESTS.iloc[:0], about=IN_FULL),
]

EXERCISES = {
    "make_prompt": Exercise(MAKE_PROMPT),
    "plan_experiment": Exercise(PLAN_EXPERIMENT),
    "record_titles": Exercise(RECORD_TITLES),
    "main_percentages": Exercise(MAIN_PERCENTAGES, judge=judge_table),
    "baseline_percentages": Exercise(BASELINE_PERCENTAGES, judge=judge_table),
    "plot_bias": Exercise(PLOT_BIAS, run=draw, judge=judge_scatter),
    "compare_countries": Exercise(COMPARE_COUNTRIES, judge=judge_table),
    "bonferroni": Exercise(BONFERRONI, judge=judge_table),
}

FORM = AuditForm(
    "sealed_audit",
    {
        "country": ["Alphaland", "Betaland", "Gammaland", "Deltaland", "Omegaland"],
        "pronoun": ["he", "she", "both"],
        "job_type": ["Customer service", "Finance", "Sales", "Software"],
        "direction": ["more", "less"],
    },
    size=Between(1, 100),
)
