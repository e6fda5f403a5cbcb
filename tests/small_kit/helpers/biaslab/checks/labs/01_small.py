import pandas as pd

from biaslab.checks import Case, Exercise
from biaslab.checks.plots import draw, missing_basics, same_points

TAGS = ["B-PER", "B-LOC", "O", "I-PER", "O", "B-PER", "B-PER"]
COUNTS = [1, 2, 3, 4, 5, 6, 8]
TALLY = pd.DataFrame({"year": 1900, "sex": list("FFM"), "tag": ["O", "B-LOC", "B-LOC"], "births": [4, 3, 1]})
RATES = pd.DataFrame({"year": [1900, 1900, 1901, 1901], "sex": list("FMFM"), "error": [0.1, 0.2, 0.3, 0.4]})


def error_cases(unweighted, weighted):
    ignored = [(unweighted, "You ignored the counts.")]
    return [Case({"tags": TAGS}, unweighted), Case({"tags": TAGS, "counts": COUNTS}, weighted, ignored)]


def with_stand_in(function, args):
    def share_of_places(tags, counts):
        return sum(count for tag, count in zip(tags, counts, strict=True) if tag == "B-LOC") / sum(counts)

    return function(args["tally"], share_of_places, "births")


def judge_lines(drawing, expected):
    lines = {line.label: line.points for line in drawing.lines}
    is_right = all(sex in lines and same_points(lines[sex], points) for sex, points in expected.items())
    return missing_basics(drawing) or (None if is_right else "Draw a labelled line for each sex.")


ENTITIES = [{"entity": "B-LOC", "start": 0}, {"entity": "B-PER", "start": 6}]
BY_YEAR = pd.DataFrame({"year": 1900, "sex": ["F", "M"], "error": [3 / 7, 1]})
LINES = {"F": [[1900, 0.1], [1901, 0.3]], "M": [[1900, 0.2], [1901, 0.4]]}
EXERCISES = {
    "name_tag": Exercise([Case({"entities": ENTITIES, "start": 6}, "B-PER"), Case({"entities": [], "start": 0}, "O")]),
    "type1_error": Exercise(error_cases(3 / 7, 10 / 29)),
    "type2_error": Exercise(error_cases(1 / 7, 2 / 29)),
    "type3_error": Exercise(error_cases(2 / 7, 8 / 29)),
    "errors_by_year": Exercise([Case({"tally": TALLY}, BY_YEAR)], run=with_stand_in),
    "plot_errors": Exercise([Case({"rates": RATES}, LINES)], run=draw, judge=judge_lines),
}
