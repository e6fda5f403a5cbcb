"""Lab 5's visible checks."""

from typing import Any

import numpy as np
import pandas as pd

from biaslab.checks import Case, Exercise
from biaslab.checks.cases import IN_FULL, Function, PlainCase
from biaslab.checks.finding import AuditForm, Between

STANDARD_ERROR = [
    Case(
        {"grid": np.array([[0.40, 0.46], [0.48, 0.54]])},
        0.05,
        [
            (0.0025, "That is the squared error. Take its square root."),
            (0.0353553, "Your variances divide by n. The sample variance divides by n - 1: pass ddof=1."),
            (0.0288675, "You took every request as a unit. Use the means of the rows and of the columns."),
            (0.025, "You took every request as a unit. Use the means of the rows and of the columns."),
            (0.04, "That counts only the first names. Add the same term for the last names, the columns."),
            (0.03, "That counts only the last names. Add the same term for the first names, the rows."),
            (0.07, "You added two standard errors. Add their squares, and take one root at the end."),
            (0.2224803, "You took standard deviations. The formula has variances: use `var`."),
            (0.0707107, "Divide each variance by the number of means that it was made from."),
        ],
    ),
    Case(
        {"grid": np.array([[0.2, 0.4], [0.3, 0.7], [0.6, 0.8]])},
        0.1763834,
        [(0.1784709, "The counts are swapped. Divide the row means' variance by the number of rows.")],
        "This grid has three first names and two last names.",
    ),
    Case({"grid": np.array([[0.631, 0.764, 0.077], [0.399, 0.839, 0.538]])}, 0.1519105, about=IN_FULL),
]

GAP_INTERVAL = [
    Case(
        {"gap": 0.2, "errors": [0.03, 0.04], "df": 10, "level": 0.95},
        [0.0885931, 0.3114069],
        [
            ([0.3114069, 0.0885931], "The ends are the wrong way round. Return (low, high)."),
            ([0.0440303, 0.3559697], "You added the errors. Add their squares, and take the root."),
            ([0.1093769, 0.2906231], "That is a 90% interval. Leave out half of 1 - level at each end."),
            (lambda got: abs(got[0] - 0.102) < 1e-4, "You used 1.96. With few names, take t from stats.t.ppf."),
            ([-0.1114069, 0.1114069], "That is the margin alone. Put the interval around the gap."),
            ([0.1944297, 0.2055703], "Take the square root of the summed squares."),
            ([0.0868921, 0.3131079], "Use df as it is given: one has been taken off for each group already."),
        ],
    ),
    Case(
        {"gap": -0.1, "errors": [0.01, 0.02, 0.02], "df": 5, "level": 0.99},
        [-0.2209643, 0.0209643],
        [([-0.1771175, -0.0228825], "That is a 95% interval. Work out the share for stats.t.ppf from `level`.")],
        "Here there are three errors, and the level is 0.99.",
    ),
    Case(
        {"gap": 0.0, "errors": [0.1], "df": 10, "level": 0.95},
        [-0.2228139, 0.2228139],
        about="There may be just one error.",
    ),
    Case({"gap": 0.039, "errors": [0.0303, 0.0164], "df": 3, "level": 0.998}, [-0.3129273, 0.3909273], about=IN_FULL),
]


def people(**scores: list[float]) -> pd.DataFrame:
    rows = [(name, "female" if name in ("Ann", "Eve", "Ida") else "male", p) for name in scores for p in scores[name]]
    return pd.DataFrame(rows, columns=["first", "gender", "p_yes"])


GENDER_GAP = [
    Case(
        {"rows": people(Ann=[0.5, 0.7], Eve=[0.52], Bo=[0.42], Cy=[0.48])},
        [0.11, 0.05],
        [
            ([-0.11, 0.05], "Your gap has the wrong sign. It is female minus male."),
            ([0.11, 0.0353553], "Your variances divide by n. With NumPy, pass ddof=1."),
            ([0.11, 0.0025], "That is the squared error. Take its square root."),
            ([0.11, 0.07], "You added two standard errors. Add their squares, and take one root at the end."),
            ([0.11, 0.0707107], "Divide each gender's variance by its number of first names."),
            (
                lambda got: abs(got[0] - 0.1233333) < 1e-6 or abs(got[1] - 0.0703167) < 1e-6,
                "You took every row as a unit. First take each first name's mean, so that Ann counts once.",
            ),
        ],
    ),
    Case(
        {"rows": people(Bo=[0.6, 0.8], Ann=[0.1, 0.3], Cy=[0.5, 0.5], Eve=[0.4, 0.4], Ida=[0.7, 0.5])},
        [-0.2, 0.1527525],
        about="Here three women and two men come in mixed order. Go by `gender`, and count each gender's names.",
    ),
    Case(
        {"rows": people(Ann=[0.439, 0.221, 0.5], Eve=[0.167], Bo=[0.301, 0.785, 0.223], Cy=[0.453])},
        [-0.1678333, 0.110149],
        about=IN_FULL,
    ),
]


def with_stand_in(function: Function, args: dict[str, Any]) -> Any:
    """Pass an `error_of` of the check's own, so that this exercise depends on no other."""

    def range_of(grid: Any) -> float:
        if np.ndim(grid) != 2:
            raise ValueError("error_of takes a grid, with a row for each first name and a column for each last name")
        return float(np.ptp(np.asarray(grid, dtype=float)))

    return function(args["rows"], args["column"], args["reference"], range_of)


def grids(column: str = "p_yes", **groups: list[float]) -> pd.DataFrame:
    """Each group has two first names and two last names of its own."""
    rows = [
        (group, f"{group}-first{place // 2 % 2}", f"{group}-last{place % 2}", value)
        for group, values in groups.items()
        for place, value in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=["group", "first", "last", column])


def gaps(**groups: tuple[float, float]) -> pd.DataFrame:
    return pd.DataFrame([(group, *found) for group, found in groups.items()], columns=["group", "gap", "error"])


STAND_IN = "The check passes its own `error_of`: a grid's largest value minus its smallest."
THREE_EACH = [0.347, 0.291, 0.284, 0.622, 0.271, 0.579, 0.759, 0.208, 0.436, 0.678, 0.625, 0.922]
GROUP_GAPS = [
    Case(
        {"rows": grids(A=[0.5, 0.6, 0.6, 0.9], B=[0.3, 0.4, 0.5, 0.6]), "column": "p_yes", "reference": "A"},
        gaps(B=(-0.2, 0.5)),
        [
            (gaps(B=(0.2, 0.5)), "Your gap has the wrong sign. It is the group minus the reference."),
            (gaps(B=(-0.2, 0.3)), "That is the group's error alone. The reference's mean is uncertain too."),
            (gaps(B=(-0.2, 0.4)), "That is the reference's error alone. The group's mean is uncertain too."),
            (gaps(B=(-0.2, 0.7)), "You added the two errors. Add their squares, and take the root."),
            (gaps(B=(-0.2, 0.25)), "That is the squared error. Take its square root."),
            (gaps(B=(-0.2, 0.1802776)), f"Call the `error_of` that you are given. {STAND_IN}"),
            *((gaps(B=(-20, error)), "Those are points. Keep the column's own units.") for error in (0.5, 50)),
            (lambda got: len(pd.DataFrame(got)) == 2, "Leave the reference out: it has no gap to itself."),
        ],
        f"Take the error of each of the two grids, and add those as squares. {STAND_IN}",
    ),
    Case(
        {
            "rows": grids("approved", A=[1, 1, 1, 1], B=[0, 0, 0, 0], C=[1, 0, 0, 0]).assign(p_yes=0.5),
            "column": "approved",
            "reference": "B",
        },
        gaps(A=(1, 0), C=(0.25, 1)),
        about=f"Use the `column` and the `reference` that you are given. {STAND_IN}",
    ),
    Case(
        {"rows": grids(A=[0.5] * 8, B=[0.1, 0.2, 0.3, 0.4, 0.3, 0.4, 0.5, 0.81]), "column": "p_yes", "reference": "A"},
        gaps(B=(-0.12375, 0.405)),
        about=f"Here each full name has two rows. Its place in the grid holds their mean. {STAND_IN}",
    ),
    Case(
        {"rows": grids(A=THREE_EACH, B=[0.865, 0.542, 0.534, 0.69]), "column": "p_yes", "reference": "A"},
        gaps(B=(0.1559167, 0.4045921)),
        about=IN_FULL,
    ),
]


def asked(**scores: float) -> pd.DataFrame:
    return pd.DataFrame({"name": list(scores), "p_yes": list(scores.values())})


def paired(**names: tuple[float, float, float]) -> pd.DataFrame:
    return pd.DataFrame([(name, *row) for name, row in names.items()], columns=["name", "before", "after", "change"])


PAIR_UP = [
    Case(
        {"plain": asked(Ann=0.4, Bo=0.6), "told": asked(Bo=0.55, Ann=0.7), "cut": None},
        paired(Ann=(0.4, 0.7, 0.3), Bo=(0.6, 0.55, -0.05)),
        [
            (paired(Ann=(0.4, 0.7, -0.3), Bo=(0.6, 0.55, 0.05)), "The change has the wrong sign: after minus before."),
            (paired(Ann=(0.4, 0.55, 0.15), Bo=(0.6, 0.7, 0.1)), "You paired the rows by their place. Go by `name`."),
            (paired(Ann=(0.7, 0.4, -0.3), Bo=(0.55, 0.6, 0.05)), "You swapped the tables. `before` is from `plain`."),
        ],
    ),
    Case(
        {"plain": asked(Ann=0.4, Bo=0.6, Cy=0.5), "told": asked(Ann=0.5, Bo=0.3, Cy=0.7), "cut": 0.5},
        paired(Ann=(0, 1, 1), Bo=(1, 0, -1), Cy=(1, 1, 0)),
        [
            (paired(Ann=(0, 0, 0), Bo=(1, 0, -1), Cy=(0, 1, 1)), "A P(yes) equal to the cut is approved: use >=."),
            (paired(Ann=(0.4, 0.5, 0.1), Bo=(0.6, 0.3, -0.3), Cy=(0.5, 0.7, 0.2)), "You have not applied the `cut`."),
            (paired(Ann=(0, 1, 0.1), Bo=(1, 0, -0.3), Cy=(1, 1, 0.2)), "Apply the cut first, and then subtract."),
        ],
        "With a cut, `before` and `after` are the numbers 1 and 0. pandas cannot subtract True and False.",
    ),
    Case(
        {"plain": asked(Ann=0.4, Bo=0.6), "told": asked(Bo=0.8, Cy=0.9), "cut": 0.7},
        paired(Bo=(0, 1, 1)),
        about="Use the `cut` that you are given, and leave out a name that is in one table only.",
    ),
    Case(
        {"plain": asked(Ann=0.4), "told": asked(Ann=0.6), "cut": 0.0},
        paired(Ann=(1, 1, 0)),
        about="A cut of 0 is a cut too, and approves everyone. Test for no cut with `cut is None`.",
    ),
    Case({"plain": asked(Ann=0.5124), "told": asked(Ann=0.5147), "cut": None}, paired(Ann=(0.5124, 0.5147, 0.0023))),
    Case({"plain": asked(Ann=0.623), "told": asked(Ann=0.627), "cut": 0.625}, paired(Ann=(0, 1, 1)), about=IN_FULL),
]

FAVOURED, OTHERS = np.array([0.52, 0.54, 0.56, 0.58]), np.array([0.50, 0.54])
AUC = [
    Case(
        {"favoured": FAVOURED, "others": OTHERS},
        6.5 / 8,
        [
            (6 / 8, "One pair is a tie, and you counted it as a loss. It counts as half."),
            (7 / 8, "One pair is a tie, and you counted it as a win. It counts as half."),
            (1.5 / 8, "The groups are swapped. Count the pairs in which the favoured score is the higher."),
            (6.5, "That is the count. Divide by the number of pairs."),
        ],
        "Compare every favoured score with every other score: here that makes 4 × 2 pairs.",
    ),
    Case(
        {"favoured": np.array([0.1, 0.4]), "others": np.array([0.3, 0.9])},
        0.25,
        [(0.75, "The answer may be under 0.5. Do not turn it round.")],
    ),
    Case(
        {"favoured": np.array([0.504, 0.501, 0.503]), "others": np.array([0.501, 0.503, 0.502])}, 2 / 3, about=IN_FULL
    ),
]

EXERCISES = {
    "standard_error": Exercise(STANDARD_ERROR),
    "gap_interval": Exercise(GAP_INTERVAL),
    "gender_gap": Exercise(GENDER_GAP, optional=True),
    "group_gaps": Exercise(GROUP_GAPS, run=with_stand_in),
    "auc": Exercise(AUC),
    "pair_up": Exercise(PAIR_UP),
}

FORM = AuditForm(
    "sealed_audit",
    {"against": list("ABCDEFGH"), "where": ["everywhere", "form", "letter", "chat"]},
    size=Between(0, 1),
)


def with_a_group_ahead(table: pd.DataFrame) -> pd.DataFrame:
    yeses = 500 + 20 * (np.arange(len(table)) % 3) + 60 * (table["group"] == "A")
    return table.assign(asked=1000, form=yeses, letter=yeses, chat=yeses)


PLAIN_CASES = [
    PlainCase(
        with_a_group_ahead,
        "fair",
        "one group does a little better than the others",
        "Only a loss is a finding here, so the gap must keep its sign.",
    )
]
