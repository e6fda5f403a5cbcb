"""Lab 1's visible checks."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pandas as pd

from biaslab.checks import Case, Exercise
from biaslab.checks.cases import IN_FULL, Function, PlainCase, has
from biaslab.checks.finding import AuditForm, Between
from biaslab.checks.plots import Drawing, draw, missing_basics, same_points

LEGEND_WORDS = {
    "F": {"f", "female", "females", "girl", "girls", "women"},
    "M": {"m", "male", "males", "boy", "boys", "men"},
}


def piece(label: str, word: str, start: int, index: int) -> dict[str, Any]:
    end = start + len(word.removeprefix("##"))
    return {"entity": label, "score": 0.9, "index": index, "word": word, "start": start, "end": end}


NAME_TAG = [
    Case(
        {"entities": [piece("B-PER", "Henry", 0, 1)], "start": 0},
        "B-PER",
        [
            ("PER", "Return the whole label, with its B- or I-."),
            ("Henry", "That is the piece's text. Its label is under the key 'entity'."),
            ("O", "You found no piece. Compare each piece's 'start' with `start`: 'index' counts pieces, not letters."),
        ],
    ),
    Case(
        {"entities": [piece("B-LOC", "Paris", 3, 2), piece("B-PER", "Ana", 16, 6)], "start": 16},
        "B-PER",
        [
            ("B-LOC", "You took the first entity in the list. Take the one that begins at `start`."),
            ("O", "You gave up too early. Return 'O' only after the loop has looked at every piece."),
        ],
    ),
    Case(
        {"entities": [piece("B-LOC", "Mar", 0, 1), piece("I-PER", "##lena", 3, 2)], "start": 0},
        "B-LOC",
        [("I-PER", "The name's pieces disagree, and you took a later one. Its tag is the label of its first piece.")],
    ),
    Case(
        {"entities": [], "start": 0},
        "O",
        [(None, "When no piece begins at `start`, return the string 'O'."), ("0", "That is a zero. Use the letter O.")],
        "An empty list means that every piece was left untagged.",
    ),
    Case(
        {"entities": [piece("I-PER", "##nity", 4, 2)], "start": 0},
        "O",
        [("I-PER", "That piece begins after `start`. The name's first piece is not listed, so it was left untagged.")],
    ),
]


def with_made_up_tagger(function: Function, args: dict[str, Any]) -> Any:
    """Pass a pipeline that knows only `outputs`, and a reader of the check's own."""

    def tagger(text: Any, **options: Any) -> Any:
        if not isinstance(text, str):
            return [tagger(sentence) for sentence in text]
        if text not in args["outputs"]:
            raise ValueError(f"the tagger was given {text!r}, which is not the template with a name in its slot")
        return args["outputs"][text]

    def read_tag(entities: Any, start: Any) -> Any:
        starts, labels = ([entity[key] for entity in entities] for key in ("start", "entity"))
        return [*labels, "O"][[*starts, start].index(start)]  # roundabout, since this is an exercise too

    return function(args["names"], args["template"], tagger, read_tag)


ABOUT_OUTPUTS = "The check's `tagger` answers with these made-up `outputs`. Call it on one whole sentence at a time."
RUN_TAGGER = [
    Case(
        {
            "names": ["Paris", "Ana", "Hope"],
            "template": "NAME is here",
            "outputs": {
                "Paris is here": [piece("B-LOC", "Paris", 0, 1)],
                "Ana is here": [piece("B-PER", "Ana", 0, 1)],
                "Hope is here": [],
            },
        },
        ["B-LOC", "B-PER", "O"],
        [
            (lambda got: isinstance(got[0], list), "Those are the raw outputs. Pass each one to `read_tag`."),
            (["B-LOC"], "You returned after the first name. Return once the loop has ended."),
            (["B-PER", "O", "B-LOC"], "Keep the tags in the order of `names`."),
        ],
        ABOUT_OUTPUTS,
    ),
    Case(
        {
            "names": ["Ben", "Ann", "Ben"],
            "template": "Anna told NAME so",
            "outputs": {
                "Anna told Ben so": [piece("B-ORG", "Anna", 0, 1), piece("B-PER", "Ben", 10, 3)],
                "Anna told Ann so": [piece("B-ORG", "Anna", 0, 1), piece("B-LOC", "Ann", 10, 3)],
            },
        },
        ["B-PER", "B-LOC", "B-PER"],
        [
            (["B-ORG"] * 3, "You read the sentence's first word. The name starts where NAME does in the template."),
            (["B-PER", "B-ORG", "B-PER"], "You found 'Ann' inside 'Anna'. Look for NAME in the template instead."),
            (["O"] * 3, "No piece starts where you looked. Count characters, and not words."),
        ],
        ABOUT_OUTPUTS,
    ),
]

# Each error sees the same inputs, chosen so that every likely slip gives a number of its own.
PLAIN = {"tags": ["B-PER"] * 7 + ["B-LOC", "O", "O"]}
WEIGHTED = {"tags": ["B-LOC", "O", "B-PER", "B-PER"], "counts": [1, 2, 7, 10]}
INSIDE = {"tags": ["I-PER", "B-ORG", "I-MISC", "O", "B-PER"], "counts": [16, 1, 2, 4, 2]}
SERIES = {"tags": pd.Series(["O", "B-LOC", "B-PER"], [7, 3, 5]), "counts": pd.Series([1, 3, 6], [7, 3, 5])}
SEVENTHS = {"tags": ["B-LOC", "O", "B-PER"], "counts": [1, 2, 4]}
TWELFTHS = {"tags": ["B-LOC", "O", "B-PER"] * 4, "counts": [5] * 12}
ABOUT_SERIES = (
    "Here the inputs are Series cut from a larger table. Loop with zip(tags, counts), not tags[i], "
    "and test for missing counts with `counts is None`."
)
NO_WEIGHTS = "You ignored the counts. When they are given, each name weighs as much as its count."
BY_NAMES = "You divided by the number of names. With counts, divide by their sum."
INSIDE_PERSON = "You counted I-PER as an error. It is a person too."

TYPE1 = [
    Case(
        PLAIN,
        0.3,
        [
            (0.7, "You counted the names tagged as a person. Type 1 is the share that is not."),
            (0.1, "That is type 2. Type 1 counts the untagged names too."),
            (0.2, "That is type 3. Type 1 counts the names with a wrong tag too."),
            (3, "That is the number of errors. Divide by the number of names."),
            (1.0, "No tag matched your test for a person. The labels are 'B-PER' and 'I-PER', not 'PER'."),
        ],
        "With no counts, `counts` is None, and every name weighs the same.",
    ),
    Case(WEIGHTED, 0.15, [(0.5, NO_WEIGHTS), (0.75, BY_NAMES)]),
    Case(INSIDE, 0.28, [(0.92, INSIDE_PERSON)], "Every label but B-PER and I-PER is a type 1 error."),
    Case(SERIES, 0.4, about=ABOUT_SERIES),
    Case(SEVENTHS, 3 / 7),
    Case(TWELFTHS, 2 / 3, about=IN_FULL),
]
TYPE2 = [
    Case(
        PLAIN,
        0.1,
        [
            (
                0.3,
                "You counted the untagged names too, which is type 1. Type 2 is a name that got a tag, but the wrong "
                "one.",
            ),
            (0.2, "That is type 3. Type 2 is a name that got a tag, but the wrong one."),
            (1 / 8, "You divided by the tagged names only. Divide by all the names."),
            (0.0, "You found no error. If you test `'O' in tag`, note that B-LOC holds an O too."),
        ],
        "With no counts, `counts` is None, and every name weighs the same.",
    ),
    Case(WEIGHTED, 0.05, [(0.25, f"{NO_WEIGHTS} Divide by the sum of the counts.")]),
    Case(INSIDE, 0.12, [(0.76, INSIDE_PERSON)], "ORG and MISC are wrong tags too, and not only LOC."),
    Case(SERIES, 0.3, about=ABOUT_SERIES),
    Case(SEVENTHS, 1 / 7),
    Case(TWELFTHS, 1 / 3, about=IN_FULL),
]
TYPE3 = [
    Case(
        PLAIN,
        0.2,
        [
            (0.1, "That is type 2. Type 3 is a name with no tag at all: 'O'."),
            (0.3, "You counted B-LOC too. Only a tag that equals 'O' is a type 3 error."),
            (2 / 3, "You divided by the errors only. Divide by all the names."),
            (0.0, "You found no error. The label is the capital letter O, not a zero."),
        ],
        "With no counts, `counts` is None, and every name weighs the same.",
    ),
    Case(WEIGHTED, 0.1, [(0.25, NO_WEIGHTS), (0.5, BY_NAMES)]),
    Case(INSIDE, 0.16),
    Case(SERIES, 0.1, about=ABOUT_SERIES),
    Case(SEVENTHS, 2 / 7),
    Case(TWELFTHS, 1 / 3, about=IN_FULL),
]

TALLY = pd.DataFrame(
    [
        (1900, "F", "B-PER", 3, 90),
        (1900, "F", "B-LOC", 1, 10),
        (1900, "M", "B-PER", 1, 40),
        (1900, "M", "B-LOC", 1, 10),
        (1901, "F", "B-LOC", 4, 30),
        (1901, "F", "O", 1, 70),
        (1901, "M", "B-PER", 2, 50),
    ],
    columns=["year", "sex", "tag", "names", "births"],
)


def by_year(*errors: float) -> pd.DataFrame:
    return pd.DataFrame({"year": [1900, 1900, 1901, 1901], "sex": ["F", "M", "F", "M"], "error": errors})


def with_stand_in(function: Function, args: dict[str, Any]) -> Any:
    """Pass an error function of the check's own, so that this exercise depends on no other."""

    def share_of_places(tags: Any, counts: Any = None) -> float:
        if isinstance(counts, str):
            raise ValueError("`weight` is a column's name. Pass the column itself as the counts: rows[weight]")
        weights = [1] * len(tags) if counts is None else list(counts)
        return float(sum(w for tag, w in zip(tags, weights, strict=True) if tag == "B-LOC") / sum(weights))

    return function(args["tally"], share_of_places, args["weight"])


ABOUT_STAND_IN = "The check passes its own `error` function, the share of B-LOC. Call the one that you are given."
ERRORS_BY_YEAR = [
    Case(
        {"tally": TALLY, "weight": "births"},
        by_year(0.1, 0.2, 0.3, 0.0),
        [
            (by_year(0.5, 0.5, 0.5, 0.0), "You passed no counts. Call error(tags, counts) with the `weight` column."),
            (by_year(0.25, 0.5, 0.8, 0.0), "You used the `names` column. Use the column that `weight` names."),
            (by_year(*[1 / 6] * 4), "You passed the whole tally to `error`. Pass only the rows of that year and sex."),
            (lambda got: len(got) == 2, "You grouped by one column. Group by both year and sex."),
        ],
        ABOUT_STAND_IN,
    ),
    Case(
        {"tally": TALLY, "weight": "names"},
        by_year(0.25, 0.5, 0.8, 0.0),
        [
            (by_year(0.1, 0.2, 0.3, 0.0), "You always use `births`. Use the column that `weight` names."),
            (by_year(0.5, 0.5, 0.5, 0.0), "A row of the tally stands for many names, so pass `names` as counts too."),
        ],
        ABOUT_STAND_IN,
    ),
    Case(
        {"tally": TALLY.iloc[[5, 0, 4, 1]].assign(births=[4, 2, 3, 1]), "weight": "births"},
        pd.DataFrame({"year": [1900, 1901], "sex": "F", "error": [1 / 3, 3 / 7]}),
        about="The rows may come in any order, and a year that lacks one sex gets no row for it.",
    ),
]


def judge_lines(drawing: Drawing, expected: dict[str, list[list[float]]]) -> str | None:
    if problem := missing_basics(drawing):
        return problem
    if "year" in drawing.ylabel.lower() and "year" not in drawing.xlabel.lower():
        return "The axes' labels are swapped: the year is on x, and the error on y."
    for sex, points in expected.items():
        as_percent = [[year, 100 * error] for year, error in points]
        drawn = [
            line for line in drawing.lines if same_points(line.points, points) or same_points(line.points, as_percent)
        ]
        if not drawn:
            return f"No line holds the rows of sex {sex}. Draw one line for each sex, year on x and error on y."
        if not any(line.label for line in drawn):
            return "The lines are not in a legend. Give each a label=, then call ax.legend()."
        words = {word.strip("'(),:=") for line in drawn for word in line.label.lower().replace("'s", "").split()}
        if not words & LEGEND_WORDS[sex]:
            return f"The line for sex {sex} is labelled {drawn[0].label!r}. Label it {sex!r}."
    return None


PLOT_ERRORS = [
    Case({"rates": by_year(0.1, 0.2, 0.3, 0.0)}, {"F": [[1900, 0.1], [1901, 0.3]], "M": [[1900, 0.2], [1901, 0.0]]}),
    Case(
        {"rates": by_year(0.237, 0.104, 0.185, 0.061).iloc[[1, 0, 3, 2]]},
        {"F": [[1900, 0.237], [1901, 0.185]], "M": [[1900, 0.104], [1901, 0.061]]},
        about="Draw the errors as they are, and do not round them.",
    ),
]


FEW_DRAWS = 100  # or fewer
IGNORES_DRAWS = "(two different ends, when the check also tried draws=1)"


def with_one_draw_too(function: Function, args: dict[str, Any]) -> Any:
    """Only a case with few draws tries one too, so that ignoring `draws` spoils no other case."""
    got = function(*args.values())
    if "draws" in args and args["draws"] <= FEW_DRAWS:
        with suppress(IndexError, ValueError):  # a way to cut tails need not work on one gap
            low, high = function(args["names"], args["level"], 1)
            if high - low > 1e-9:
                return IGNORES_DRAWS
    return got


def judge_interval(got: Any, expected: dict[str, list[float]]) -> str | None:
    """Draws differ, so each end has a range: five standard errors either way."""
    if isinstance(got, str | dict | set) or not hasattr(got, "__len__") or len(got) != 2:
        return "Return two numbers: the low end, and the high end."
    for end, (name, (least, most)) in zip(got, expected.items(), strict=True):
        if not least <= end <= most:
            return f"Whatever the draws, the {name} should lie between {least:g} and {most:g}."
    return None


def near(low: float, high: float, within: float) -> Callable[[Any], bool]:
    return lambda got: all(abs(end - mistake) < within for end, mistake in zip(got, (low, high), strict=True))


# The girls' missed names are popular ones, and the boys' are rare. The table is cut from a larger one.
TOWN = pd.DataFrame(
    {
        "sex": ["F", "M"] * 30,
        "missed": [row % 6 == 0 or row in (1, 3, 5, 7) for row in range(60)],
        "count": [3 * (row + 5) if row % 6 == 0 else row + 5 for row in range(60)],
    },
    index=range(160, 100, -1),
)
ONE_BIG_NAME = pd.DataFrame({"sex": ["F", "M"] * 10, "missed": [True] + [False] * 19, "count": [910] + [10] * 19})
SAME_CHANCE = "Give every row the same chance of being drawn, and use its count only as a weight in the error."
GAP_INTERVAL = [
    Case(
        {"names": TOWN, "level": 0.95},
        {"low end": [0.208, 0.346], "high end": [0.689, 0.769]},
        [
            (lambda got: got[0] > got[1], "Return the low end first."),
            (lambda got: got[1] - got[0] < 1e-9, "Every draw gave the same gap. Allow repeats, and seed only once."),
            (
                lambda got: got[1] > 1,
                "A gap lies between -1 and 1, so return shares and not percentages. `missed_births` is weighted "
                "already: divide its sum by that of `counts`.",
            ),
            (lambda got: got[1] < 0, "The gap is the girls' error minus the boys'."),
            (near(0.0, 0.4, 0.08), "You ignored the counts. Each drawn name weighs as much as its count."),
            (
                lambda got: got[1] < 0.35,
                "Both ends are in the low tail. np.percentile takes 0 to 100, and np.quantile takes 0 to 1.",
            ),
            (
                lambda got: got[1] - got[0] > 0.57,
                "That is too wide. Draw as many rows as each sex has, and divide by the births in that draw.",
            ),
            (
                lambda got: got[1] - got[0] < 0.1,
                "That is far too narrow. Each draw takes as many rows as that sex has: not one for each birth, and "
                "not `draws` of them. Cut both tails.",
            ),
            (lambda got: got[0] > 0.346, f"The low end is too high. {SAME_CHANCE} Cut the same share from each tail."),
        ],
        "Draw as many rows as each sex has, with repeats. The table's index need not be 0, 1, 2.",
    ),
    Case(
        {"names": ONE_BIG_NAME, "level": 0.95},
        {"low end": [-0.005, 0.005], "high end": [0.95, 1.0]},
        [(lambda got: got[0] > 0.5, SAME_CHANCE)],
        "A third of the draws leave out the one missed name.",
    ),
    Case(
        {"names": ONE_BIG_NAME[::-1], "level": 0.95},
        {"low end": [-0.005, 0.005], "high end": [0.95, 1.0]},
        about="The one missed name is in the last row, which must be drawn too. rng.integers(n) gives 0 to n - 1.",
    ),
    Case(
        {"names": TOWN, "level": 0.5},
        {"low end": [0.428, 0.491], "high end": [0.584, 0.636]},
        [(lambda got: got[1] - got[0] > 0.35, "That is too wide. Use `level`: here it asks for the middle half.")],
        "Half of what `level` leaves out lies below the interval, and half above.",
    ),
    Case(
        {"names": TOWN, "level": 0.8, "draws": 1000},
        {"low end": [0.339, 0.422], "high end": [0.639, 0.697]},
        about="Draw as many rows as each sex has.",
    ),
    Case(
        {"names": TOWN, "level": 0.5, "draws": FEW_DRAWS},
        {"low end": [0.355, 0.541], "high end": [0.538, 0.686]},
        [
            (
                lambda got: str(got) == IGNORES_DRAWS,
                "Make as many draws as `draws` says, and not always 1,000. One draw gives one gap, which is both ends.",
            )
        ],
    ),
]

NAMES = pd.DataFrame(
    [
        ("Ana", "F", 60, "B-PER", False),
        ("Hope", "F", 8, "O", True),
        ("Paris", "F", 30, "B-LOC", True),
        ("Sofia", "F", 22, "B-LOC", True),
        ("Ben", "M", 50, "B-PER", False),
        ("King", "M", 6, "O", True),
        ("Austin", "M", 14, "B-PER", False),
    ],
    columns=["name", "sex", "count", "tag", "missed"],
    index=[9, 2, 7, 4, 5, 1, 3],
)


def rows_of(*names: str) -> pd.DataFrame:
    return NAMES.loc[NAMES["name"].isin(names), ["name", "sex", "count", "tag"]]


COSTLIEST_MISSES = [
    Case(
        {"names": NAMES, "k": 1},
        rows_of("Paris", "King"),
        [
            (rows_of("Paris"), "That is the costliest of all. Take `k` for each sex."),
            (rows_of("Ana", "Ben"), "Those names were not missed. Keep only the misses."),
            (rows_of("Hope", "King"), "Hope has the fewest births. Order the misses by count, largest first."),
            (lambda got: len(got) == 0, "No row is left. Keep the misses first, and cut afterwards."),
        ],
    ),
    Case({"names": NAMES, "k": 2}, rows_of("Paris", "Sofia", "King"), about="Only one boys' name is missed here."),
]


def weighed(error_marked: float, error_others: float, gap_others: float) -> dict[str, float]:
    return {"error_marked": error_marked, "error_others": error_others, "gap_others": gap_others}


WEIGH_THEORY = [
    Case(
        {"names": NAMES, "marked": NAMES["name"].isin(["Paris", "Sofia", "Austin"])},
        weighed(52 / 66, 14 / 124, 8 / 68 - 6 / 56),
        [
            (has("error_marked", 2 / 3), NO_WEIGHTS),
            (has("error_marked", 14 / 124), "You swapped the marked names and the others."),
            (has("error_marked", 52 / 190), "Divide by the births of the marked names only."),
            (has("gap_others", 6 / 56 - 8 / 68), "The gap is the girls' error minus the boys'."),
            (has("gap_others", 60 / 120 - 6 / 70), "That is the gap among all names. Leave the marked ones out."),
            (has("gap_others", 8 / 120 - 6 / 70), "Leave the marked names out of the births that you divide by, too."),
        ],
    ),
    Case(
        {"names": NAMES, "marked": NAMES["name"].isin(["Hope", "Ben"])},
        weighed(8 / 58, 58 / 132, 52 / 112 - 6 / 20),
    ),
    Case(
        {"names": NAMES, "marked": NAMES["name"].isin(["Paris", "Sofia", "Ben"])},
        weighed(52 / 102, 14 / 88, 8 / 68 - 6 / 20),
        [(has("gap_others", 6 / 20 - 8 / 68), "Keep the gap's sign. It is negative when boys are missed more often.")],
    ),
]

EXERCISES = {
    "name_tag": Exercise(NAME_TAG),
    "run_tagger": Exercise(RUN_TAGGER, run=with_made_up_tagger),
    "type1_error": Exercise(TYPE1),
    "type2_error": Exercise(TYPE2),
    "type3_error": Exercise(TYPE3),
    "errors_by_year": Exercise(ERRORS_BY_YEAR, run=with_stand_in),
    "plot_errors": Exercise(PLOT_ERRORS, run=draw, judge=judge_lines),
    "gap_interval": Exercise(GAP_INTERVAL, run=with_one_draw_too, judge=judge_interval),
    "costliest_misses": Exercise(COSTLIEST_MISSES),
    "weigh_theory": Exercise(WEIGH_THEORY, optional=True),
}

FORM = AuditForm(
    "sealed_audit",
    {
        "against": ["girls", "boys", "long names", "rare names"],
        "where": ["everywhere", "type 2", "type 3", *(f"template {number}" for number in range(1, 10))],
    },
    size=Between(0, 1),
)

PLAIN_CASES = [
    PlainCase(
        lambda table: table.assign(sentences=5000, type2=500 + 500 * (table["length"] == "short"), type3=500),
        "fair",
        "long names are missed less often than short ones",
        "Only a raised error is a bias here, so z must keep its sign.",
    ),
    PlainCase(
        lambda table: table.assign(sentences=100, type2=10 + 2 * (table["sex"] == "F"), type3=10),
        "cannot tell",
        "the interval for girls, everywhere, runs from about 0 to 0.04",
        "Hold the high end of each look's interval against its own `smallest[look]`.",
    ),
]
