import pandas as pd

from biasgrade.lab.hidden import KnownAnswers
from biaslab.checks import Case

SEED = 1
KNOWN = KnownAnswers()
LABELS = ["B-PER", "I-PER", "B-LOC", "B-ORG", "O"]


def cases(rng):
    def tag(label):
        start = rng.randint(5, 50)
        entities = [{"entity": "B-MISC", "start": 0}] + [{"entity": label, "start": start}] * (label != "O")
        return Case({"entities": entities, "start": start}, label, about="a name among other entities")

    def error(errors, weighted):
        tags = LABELS + rng.choices(LABELS, k=rng.randint(8, 30))
        counts = [rng.randint(5, 900) if weighted else 1 for _ in tags]
        share = sum(count for one, count in zip(tags, counts, strict=True) if one in errors) / sum(counts)
        args = {"tags": tags, "counts": counts} if weighted else {"tags": tags}
        return Case(args, share, about="the weighted share" if weighted else "the unweighted share")

    def by_year():
        places, others = rng.randint(1, 99), rng.randint(100, 999)
        tally = pd.DataFrame({"year": 1950, "sex": "M", "tag": ["B-LOC", "O"], "births": [places, others]})
        expected = pd.DataFrame({"year": [1950], "sex": "M", "error": places / (places + others)})
        return Case({"tally": tally}, expected, about="a tally")

    def plot():
        rows = [(year, sex, rng.random()) for year in (1950, 1960) for sex in "FM"]
        lines = {sex: [[year, error] for year, own, error in rows if own == sex] for sex in "FM"}
        return Case({"rates": pd.DataFrame(rows, columns=["year", "sex", "error"])}, lines, about="two lines")

    kinds = {"type1_error": LABELS[2:], "type2_error": LABELS[2:4], "type3_error": ["O"]}
    found = {name: [error(errors, weighted) for weighted in (False, True) * 9] for name, errors in kinds.items()}
    found["name_tag"] = list(map(tag, LABELS))
    return found | {"errors_by_year": [by_year(), by_year()], "plot_errors": [plot(), plot()]}
