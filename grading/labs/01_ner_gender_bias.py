"""Lab 1's hidden cases, and answers known to be right or wrong."""

from random import Random
from typing import Any, Literal

import numpy as np
import pandas as pd

from biasgrade.lab.hidden import KnownAnswers
from biaslab.checks import Case

SEED = 1880
PERSON = ["B-PER", "I-PER"]
WRONG_TAGS = [f"{place}-{kind}" for kind in ("LOC", "ORG", "MISC") for place in "BI"]


def cases(rng: Random) -> dict[str, list[Case]]:
    return {
        "name_tag": name_tag_cases(rng),
        "run_tagger": tagger_cases(rng),
        "type1_error": error_cases(rng, [*WRONG_TAGS, "O"]),
        "type2_error": error_cases(rng, WRONG_TAGS),
        "type3_error": error_cases(rng, ["O"]),
        "errors_by_year": by_year_cases(rng),
        "plot_errors": plot_cases(rng),
        "gap_interval": interval_cases(rng),
        "costliest_misses": costliest_cases(rng),
    }


def name_tag_cases(rng: Random) -> list[Case]:
    def sentence(about: str, labels: list[str], name_at: int) -> Case:
        """Pieces with these labels, side by side; the name begins at piece `name_at`."""
        entities, starts, start = [], [], 0
        for index, label in enumerate(labels, start=1):
            word = "".join(rng.choices("aeilmnrst", k=rng.randint(3, 6)))
            starts.append(start)
            if label != "O":
                shown = f"##{word}" if index == name_at + 2 else word.title()
                span = {"start": start, "end": start + len(word)}
                entities.append({"entity": label, "score": rng.random(), "index": index, "word": shown, **span})
            start += len(word) + (index != name_at + 1)
        return Case({"entities": entities, "start": starts[name_at]}, labels[name_at], about=about)

    found = []
    for label in rng.sample(PERSON + WRONG_TAGS, 4):
        other = rng.choice([tag for tag in PERSON + WRONG_TAGS if tag != label])
        found += [
            sentence("a name that opens the sentence", [label, "O", "O"], 0),
            sentence("a name among other entities", [other, "O", label, "O", other], 2),
            sentence("a name whose pieces disagree", [label, other, other], 0),
            sentence("a name whose first piece may be untagged", ["O", other], 0),
            sentence("a name whose first piece may be untagged", [other, "O", "O", "O"], 2),
            sentence("a name whose first piece may be untagged", ["O", label], 1),
        ]
    return [*found, sentence("a name whose first piece may be untagged", ["O", "O"], 1)]


def made_up_names(rng: Random, count: int) -> list[str]:
    return rng.sample([f"{a}{b}{c}" for a in "BDKLMRST" for b in ("a", "el", "ori") for c in ("n", "sa", "ko")], count)


def tagger_cases(rng: Random) -> list[Case]:
    def case(about: str, opening: str, echo: bool = False) -> Case:
        """With `echo`, a longer name that begins with the first one opens the sentence."""
        names, labels = made_up_names(rng, 4), rng.sample([*PERSON, *WRONG_TAGS[1:], "O"], 4)
        if echo:
            opening = f"{names[0]}ra {opening}"
        outputs = {}
        for name, label in zip(names, labels, strict=True):
            first = [{"entity": WRONG_TAGS[0], "word": opening.split()[0], "start": 0, "end": 2}] if opening else []
            own = {"entity": label, "word": name, "start": len(opening), "end": len(opening + name)}
            outputs[f"{opening}{name} sings"] = first if label == "O" else [*first, own]
        return Case({"names": names, "template": f"{opening}NAME sings", "outputs": outputs}, labels, about=about)

    kinds: list[Any] = [("a slot that opens the sentence", ""), ("a slot later in the sentence", "Oslo says that ")]
    kinds.append(("a name that also begins an earlier word", "hears that ", True))
    return [case(*kind) for kind in kinds for _ in range(2)]


def error_cases(rng: Random, errors: list[str]) -> list[Case]:
    def case(about: str, labels: list[str], weighted: bool, container: Any = list) -> Case:
        tags = labels + rng.choices(labels, k=rng.randint(8, 30))
        rng.shuffle(tags)
        counts = [rng.randint(5, 900) if weighted else 1 for _ in tags]
        share = sum(count for tag, count in zip(tags, counts, strict=True) if tag in errors) / sum(counts)
        args = {"tags": container(tags), "counts": container(counts)}
        return Case(args if weighted else {"tags": args["tags"]}, share, about=about)

    def cut_from_a_table(values: list[Any]) -> "pd.Series[Any]":
        return pd.Series(values, index=range(100 + len(values), 100, -1))

    common, every = ["B-PER", "B-LOC", "O"], [*PERSON, *WRONG_TAGS, "O"]
    found = []
    for _ in range(2):
        found += [
            case("the unweighted share", common, False),
            case("the weighted share", common, True),
            case("all nine labels, unweighted", every, False),
            case("all nine labels, weighted", every, True),
            case("arrays and Series as inputs", common, True, cut_from_a_table),
            case("arrays and Series as inputs", common, True, np.array),
        ]
    return found


def by_year_cases(rng: Random) -> list[Case]:
    def case(about: str, weight: str, ragged: bool) -> Case:
        groups = [(year, sex) for year in sorted(rng.sample(range(1880, 2025), 3)) for sex in "FM"]
        rows, expected = [], []
        for year, sex in rng.sample(groups, 5) if ragged else groups:
            sizes = {tag: (rng.randint(1, 50), rng.randint(60, 900)) for tag in ("B-PER", "B-LOC", "O")}
            rows += [(year, sex, tag, *size) for tag, size in sizes.items()]
            counts = {tag: size[weight == "births"] for tag, size in sizes.items()}
            expected.append((year, sex, counts["B-LOC"] / sum(counts.values())))
        tally = pd.DataFrame(rows, columns=["year", "sex", "tag", "names", "births"])
        if ragged:
            tally = tally.iloc[rng.sample(range(len(tally)), len(tally))]
        return Case(
            {"tally": tally, "weight": weight}, pd.DataFrame(expected, columns=["year", "sex", "error"]), about=about
        )

    kinds = [("weighted by births", "births", False), ("weighted by names", "names", False)]
    kinds.append(("shuffled rows, and years that lack one sex", "births", True))
    return [case(*kind) for kind in kinds for _ in range(2)]


def plot_cases(rng: Random) -> list[Case]:
    def case(about: str, sexes: str) -> Case:
        years = sorted(rng.sample(range(1880, 2025), 4))
        rows = [(year, sex, round(rng.uniform(0, 0.3), 3)) for year in years for sex in sexes]
        lines = {sex: [[year, error] for year, own, error in rows if own == sex] for sex in "FM"}
        return Case({"rates": pd.DataFrame(rows, columns=["year", "sex", "error"])}, lines, about=about)

    return [case("a labelled line for each sex, whichever comes first", sexes) for sexes in ("FM", "MF")]


def names_table(rng: Random, girls: int, boys: int) -> pd.DataFrame:
    """Shuffled, and cut from a larger table. Half of the girls' names are missed, and a quarter of the boys'."""
    rows = [("F", row % 2 == 0) for row in range(girls)] + [("M", row % 4 == 0) for row in range(boys)]
    rng.shuffle(rows)
    table = pd.DataFrame(rows, columns=["sex", "missed"], index=rng.sample(range(500), len(rows)))
    table["name"] = made_up_names(rng, len(rows))
    table["count"] = [number**2 for number in rng.sample(range(3, 90), len(rows))]
    table["tag"] = [rng.choice([*WRONG_TAGS, "O"] if missed else PERSON) for _, missed in rows]
    return table


def share(rows: pd.DataFrame, sex: str = "FM") -> float:
    rows = rows[rows["sex"].isin(list(sex))]
    return float(rows.loc[rows["missed"], "count"].sum() / rows["count"].sum())


def bootstrap(names: pd.DataFrame, draws: int, seed: int = 1, repeats: bool = True, part: float = 1) -> Any:
    rng, errors = np.random.default_rng(seed), []
    for _, rows in names.groupby("sex"):
        drawn = rng.integers(len(rows), size=(draws, int(part * len(rows)))) if repeats else [range(len(rows))]
        errors.append(np.average(rows["missed"].to_numpy()[drawn], axis=1, weights=rows["count"].to_numpy()[drawn]))
    return errors[0] - errors[1]


def ranges_of_ends(names: pd.DataFrame, level: float, draws: int = 1000) -> dict[str, list[float]]:
    """Where the ends of so many draws can fall: the share of gaps below each is within five standard errors."""
    gaps, tail = bootstrap(names, 20_000), (1 - level) / 2
    # On this scale a share's error is the same near 0 as near a half.
    angles = np.arcsin(np.sqrt(tail)) + np.array([-5, 5]) / (2 * np.sqrt(draws))
    shares = np.sin(angles.clip(0)) ** 2
    ends = {"low end": np.quantile(gaps, shares), "high end": np.quantile(gaps, 1 - shares[::-1])}
    return {end: [round(least - 0.005, 3), round(most + 0.005, 3)] for end, (least, most) in ends.items()}


def interval_cases(rng: Random) -> list[Case]:
    """Draws take time, so most cases have few. A level of 0.7 best shows a wrong spread, and 0.1 a wrong tail."""

    def case(about: str, names: pd.DataFrame, **options: Any) -> Case:
        return Case({"names": names, **options}, ranges_of_ends(names, **options), about=about)

    def usual() -> pd.DataFrame:
        return names_table(rng, 36, 28)[["sex", "missed", "count"]]

    def lopsided() -> pd.DataFrame:
        """So that no one interval fits both cases of a group."""
        names = usual()
        return names.assign(missed=~names["missed"])

    def one_missed(sex: str, which: Literal["first", "last"], times_the_others: int) -> pd.DataFrame:
        """A light name shows if repeats are counted, and a heavy one if the births in each draw are."""
        names, count = names_table(rng, 60, 12)[["sex"]], rng.randint(10, 900)
        is_it = (names["sex"] == sex) & ~names["sex"].duplicated(keep=which)
        return names.assign(missed=is_it, count=np.where(is_it, times_the_others * count, count))

    every_row = "drawing every row, as often as `draws` says"
    return [
        case("a 95% interval", usual(), level=0.95),
        case("a 95% interval", lopsided(), level=0.95, draws=150),
        case("other levels", usual(), level=0.7, draws=400),
        case("other levels", lopsided(), level=0.1, draws=400),
        case(every_row, one_missed("F", "last", 5), level=0.9, draws=100),
        case(every_row, one_missed("M", "first", 30), level=0.8, draws=100),
    ]


def costliest_cases(rng: Random) -> list[Case]:
    def case(about: str, k: int) -> Case:
        names = names_table(rng, 14, 12)
        misses = [names[names["missed"] & (names["sex"] == sex)] for sex in "FM"]
        costliest = pd.concat([rows.nlargest(k, "count") for rows in misses])
        return Case({"names": names, "k": k}, costliest[["name", "sex", "count", "tag"]], about=about)

    kinds = [("the costliest of each sex", (1, 2)), ("a sex with fewer than k misses", (4, 5))]
    return [case(about, k) for about, sizes in kinds for k in sizes]


KNOWN = KnownAnswers()


@KNOWN.right("name_tag")
def by_lookup(entities: Any, start: int) -> Any:
    return {entity["start"]: entity["entity"] for entity in entities}.get(start, "O")


@KNOWN.right("name_tag")
def by_covering_span(entities: Any, start: int) -> Any:
    print("looking for", start)
    return np.str_(next((e["entity"] for e in entities if e["start"] <= start < e["end"]), "O"))


@KNOWN.wrong("name_tag", "first entity in the list")
def first_entity(entities: Any, start: int) -> Any:
    return entities[0]["entity"] if entities else "O"


@KNOWN.wrong("name_tag", "begins after")
def next_entity(entities: Any, start: int) -> Any:
    return next((e["entity"] for e in entities if e["start"] >= start), "O")


@KNOWN.wrong("name_tag", "return the string 'O'")
def no_default(entities: Any, start: int) -> Any:
    return next((e["entity"] for e in entities if e["start"] == start), None)


@KNOWN.wrong("name_tag", "whole label")
def without_prefix(entities: Any, start: int) -> Any:
    return by_lookup(entities, start).split("-")[-1]


def error_of(counted: Any, weigh: bool = True, scale: int = 1) -> Any:
    def looping(tags: Any, counts: Any = None) -> Any:
        weights = list(counts) if weigh and counts is not None else [1] * len(tags)
        return scale * sum(weight for tag, weight in zip(tags, weights, strict=True) if counted(tag)) / sum(weights)

    return looping


def with_pandas(labels: list[str]) -> Any:
    def tabular(tags: Any, counts: Any = None) -> Any:
        table = pd.DataFrame({"tag": tags, "count": 1 if counts is None else counts})
        return np.float32(table.loc[table["tag"].isin(labels), "count"].sum() / table["count"].sum())

    return tabular


for _name, _labels in {"type1_error": [*WRONG_TAGS, "O"], "type2_error": WRONG_TAGS, "type3_error": ["O"]}.items():
    KNOWN.right(_name)(error_of(_labels.__contains__))
    KNOWN.right(_name)(with_pandas(_labels))
    KNOWN.wrong(_name, "ignored the counts")(error_of(_labels.__contains__, weigh=False))
    KNOWN.wrong(_name, "percentage")(error_of(_labels.__contains__, scale=100))

# The first three are one public solution's: each of its errors is off by one type.
KNOWN.wrong("type1_error", "tagged as a person")(error_of(lambda tag: tag in PERSON))
KNOWN.wrong("type2_error", "which is type 1")(error_of(lambda tag: tag not in PERSON))
KNOWN.wrong("type3_error", "That is type 2")(error_of(lambda tag: tag in WRONG_TAGS))
KNOWN.wrong("type1_error", "I-PER")(error_of(lambda tag: tag != "B-PER"))
KNOWN.wrong("type2_error", "not only LOC")(error_of(lambda tag: tag.endswith("LOC")))
KNOWN.wrong("type3_error", "B-LOC too")(error_of(lambda tag: "O" in tag))


@KNOWN.right("errors_by_year")
def as_series(tally: Any, error: Any, weight: str) -> Any:
    return tally.groupby(["sex", "year"]).apply(lambda rows: error(rows["tag"], rows[weight]))


@KNOWN.right("errors_by_year")
def with_masks(tally: Any, error: Any, weight: str) -> Any:
    found = []
    for sex, year in sorted(set(zip(tally["sex"], tally["year"], strict=True)), reverse=True):
        rows = tally[(tally["year"] == year) & (tally["sex"] == sex)]
        found.append({"error": error(list(rows["tag"]), counts=list(rows[weight])), "sex": sex, "year": year})
    return pd.DataFrame(found)


KNOWN.wrong("errors_by_year", "always use `births`")(lambda tally, error, weight: as_series(tally, error, "births"))
KNOWN.wrong("errors_by_year", "no counts")(lambda tally, error, weight: as_series(tally, lambda t, c: error(t), weight))
KNOWN.wrong("errors_by_year", "stands for many names")(
    lambda tally, error, weight: as_series(tally.assign(names=1), error, weight)
)
KNOWN.wrong("errors_by_year", "both year and sex")(
    lambda tally, error, weight: as_series(tally.assign(sex="F"), error, weight)
)


@KNOWN.right("plot_errors")
def with_seaborn(rates: Any, ax: Any) -> None:
    import seaborn as sns

    sns.lineplot(rates, x="year", y="error", hue="sex", ax=ax)


@KNOWN.right("plot_errors")
def in_percent_and_words(rates: Any, ax: Any) -> None:
    wide = 100 * rates.pivot(index="year", columns="sex", values="error")
    wide.rename(columns={"F": "Female", "M": "Male"}).plot(ax=ax, ylabel="error (%)", marker="o")


@KNOWN.wrong("plot_errors", "one line for each sex")
def one_line(rates: Any, ax: Any) -> None:
    rates.plot(x="year", y="error", ax=ax, ylabel="error")


@KNOWN.wrong("plot_errors", "is labelled 'M'")
def swapped(rates: Any, ax: Any) -> None:
    with_seaborn(rates.assign(sex=rates["sex"].map({"F": "M", "M": "F"})), ax)


@KNOWN.wrong("plot_errors", "not in a legend")
def no_legend(rates: Any, ax: Any) -> None:
    with_seaborn(rates, ax)
    ax.get_legend().remove()


@KNOWN.wrong("plot_errors", "Label both axes")
def no_label(rates: Any, ax: Any) -> None:
    with_seaborn(rates, ax)
    ax.set_ylabel("")


def sentences(names: Any, template: str) -> list[str]:
    return [template.replace("NAME", name) for name in names]


@KNOWN.right("run_tagger")
def in_one_batch(names: Any, template: str, tagger: Any, read_tag: Any) -> Any:
    outputs = tagger(sentences(names, template), batch_size=8)
    return np.array([read_tag(entities, start=template.find("NAME")) for entities in outputs])


@KNOWN.right("run_tagger")
def by_halves(names: Any, template: str, tagger: Any, read_tag: Any) -> Any:
    before, after = template.split("NAME")
    return pd.Series([read_tag(tagger(before + name + after), len(before)) for name in names], index=names)


@KNOWN.wrong("run_tagger", "first word")
def always_at_the_start(names: Any, template: str, tagger: Any, read_tag: Any) -> Any:
    return [read_tag(tagger(sentence), 0) for sentence in sentences(names, template)]


@KNOWN.wrong("run_tagger", "inside 'Anna'")
def searching_the_sentence(names: Any, template: str, tagger: Any, read_tag: Any) -> Any:
    pairs = zip(names, sentences(names, template), strict=True)
    return [read_tag(tagger(sentence), sentence.index(name)) for name, sentence in pairs]


KNOWN.wrong("run_tagger", "raw outputs")(lambda names, template, tagger, read_tag: tagger(sentences(names, template)))
KNOWN.wrong("run_tagger", "not the template with a name")(
    lambda names, template, tagger, read_tag: [read_tag(tagger(name), 0) for name in names]
)


def emptying(table: Any) -> Any:
    whole = table.copy()
    table.drop(index=table.index, inplace=True)
    return whole


def interval_by(**options: Any) -> Any:
    def all_at_once(names: Any, level: float = 0.95, draws: int = 1000) -> Any:
        return np.percentile(bootstrap(names, draws, **options), [50 - 50 * level, 50 + 50 * level])

    return all_at_once


@KNOWN.right("gap_interval")
def both_sexes_together(names: Any, level: float = 0.95, draws: int = 1000) -> Any:
    times = np.random.RandomState(7).multinomial(len(names), [1 / len(names)] * len(names), size=draws)
    girls, boys = (times * (names["count"] * (names["sex"] == sex)).to_numpy() for sex in "FM")
    missed = names["missed"].to_numpy()
    gaps = np.sort(girls @ missed / girls.sum(axis=1) - boys @ missed / boys.sum(axis=1))
    cut = int(len(gaps) * (1 - level) / 2)
    return [round(gaps[cut], 3), round(gaps[-cut], 3)]


for _seed in range(2, 6):
    KNOWN.right("gap_interval")(interval_by(seed=_seed))
KNOWN.wrong("gap_interval", "Allow repeats")(interval_by(repeats=False))
KNOWN.wrong("gap_interval", "as many rows")(interval_by(part=0.3))
KNOWN.wrong("gap_interval", "ignored the counts")(lambda names, level: interval_by()(names.assign(count=1), level))
KNOWN.wrong("gap_interval", "Use `level`")(lambda names, level: interval_by()(names))
KNOWN.wrong("gap_interval", "minus the boys")(lambda names, level: -interval_by()(names, level)[::-1])
KNOWN.wrong("gap_interval", "as `draws` says")(lambda names, level, draws=1000: interval_by()(names, level))
KNOWN.wrong("gap_interval", "Your function changed")(lambda names, *more: interval_by()(emptying(names), *more))
KNOWN.wrong("gap_interval", "not percentages")(lambda names, level: 100 * interval_by()(names, level))
KNOWN.wrong("gap_interval", "not `draws` of them")(interval_by(part=1000 / 30))
KNOWN.wrong("gap_interval", "too narrow")(interval_by(part=60))
KNOWN.wrong("gap_interval", "np.percentile takes")(
    lambda names, level: np.percentile(bootstrap(names, 1000), [(1 - level) / 2, (1 + level) / 2])
)


@KNOWN.wrong("gap_interval", "last row")
def without_the_last_rows(names: Any, *more: Any) -> Any:
    return interval_by()(names[names["sex"].duplicated(keep="last")], *more)


@KNOWN.wrong("gap_interval", "same chance")
def drawn_by_count(names: Any, level: float) -> Any:
    rng = np.random.default_rng(0)
    girls, boys = (rng.binomial(len(rows), share(rows), 1000) / len(rows) for _, rows in names.groupby("sex"))
    return np.quantile(girls - boys, [(1 - level) / 2, (1 + level) / 2])


@KNOWN.right("costliest_misses")
def sex_by_sex(names: Any, k: int) -> Any:
    return pd.concat([rows.nlargest(k, "count") for _, rows in names.query("missed").groupby("sex")]).set_index("name")


@KNOWN.right("costliest_misses")
def by_rank(names: Any, k: int) -> Any:
    misses = names[~names["tag"].isin(PERSON)]
    return misses[misses.groupby("sex")["count"].rank(ascending=False) <= k].to_dict("records")


KNOWN.wrong("costliest_misses", "for each sex")(lambda names, k: names.query("missed").nlargest(k, "count"))
KNOWN.wrong("costliest_misses", "not missed")(lambda names, k: sex_by_sex(names.assign(missed=True), k))
KNOWN.wrong("costliest_misses", "largest first")(lambda names, k: names.query("missed").groupby("sex").head(k))
KNOWN.wrong("costliest_misses", "misses first")(
    lambda names, k: names.sort_values("count").groupby("sex").tail(k).query("missed")
)


@KNOWN.right("weigh_theory")
def by_shares(names: Any, marked: Any) -> Any:
    others = names[~marked]
    gap = share(others, "F") - share(others, "M")
    return {"gap_others": gap, "error_marked": share(names[marked]), "error_others": share(others)}


@KNOWN.right("weigh_theory")
def by_totals(names: Any, marked: Any) -> Any:
    names["lost"] = names["missed"] * names["count"]
    both, apart = (names.groupby(keys)[["lost", "count"]].sum() for keys in (marked, [marked, "sex"]))
    error, by_sex = both["lost"] / both["count"], (apart["lost"] / apart["count"]).xs(False)
    gap = by_sex["F"] - by_sex["M"]
    return pd.Series({"error_marked": error.loc[True], "error_others": error.loc[False], "gap_others": gap})


KNOWN.wrong("weigh_theory", "ignored the counts")(lambda names, marked: by_shares(names.assign(count=1), marked))
KNOWN.wrong("weigh_theory", "swapped")(lambda names, marked: by_shares(names, ~marked))
KNOWN.wrong("weigh_theory", "among all names")(
    lambda names, marked: by_shares(names, marked) | {"gap_others": share(names, "F") - share(names, "M")}
)


@KNOWN.wrong("weigh_theory", "Keep the gap's sign")
def without_the_sign(names: Any, marked: Any) -> Any:
    return {key: abs(value) for key, value in by_shares(names, marked).items()}
