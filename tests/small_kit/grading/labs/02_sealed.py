from biasgrade.lab.hidden import KnownAnswers
from biaslab.checks import Case
from biaslab.notebook.own import draw

SEED = 1
KNOWN = KnownAnswers()


def cases(rng):
    counts = rng.sample(range(1, 97), 3)
    return {"rate": [Case({"outcomes": [1] * ones + [0] * (97 - ones)}, ones / 97, about="a rate") for ones in counts]}


def slice_figures(student):
    return {"own_slice": f"The right year is {draw(student, 'year', range(1900, 2000))[0]}."}
