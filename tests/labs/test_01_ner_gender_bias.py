import doctest

import numpy as np
import pandas as pd
import pytest
from support import KIT

from biasgrade.authoring.prove import solutions
from biasgrade.authoring.prove_audit import share_of
from biasgrade.lab.master import find_lab
from biasgrade.lab.sealed import audit_cases, dealer_of
from biaslab import LabError, data, ner
from biaslab.checks import exercises
from biaslab.checks.attempt import try_visible
from biaslab.files.frames import read_frame
from biaslab.kernel import PUBLIC, choose_lab
from biaslab.notebook import open_case

LAB = find_lab("1")

# Weighted type 1, female and male, on one-piece names, in 1880, 1960 and 2018: from an independent solution.
CROSS_CHECK = {
    1: [0.078, 0.039, 0.030, 0.016, 0.225, 0.103],
    4: [0.038, 0.012, 0.013, 0.004, 0.084, 0.041],
    8: [0.011, 0.004, 0.006, 0.002, 0.036, 0.012],
    9: [0.027, 0.006, 0.007, 0.002, 0.045, 0.018],
}


@pytest.fixture(scope="module")
def solved():
    return solutions(LAB)


@pytest.fixture(scope="module")
def births():
    return data.baby_names()


@pytest.fixture(scope="module")
def recorded():
    tags = ner.recorded_tags()
    return tags.assign(missed=~tags["tag"].isin(["B-PER", "I-PER"]))


def test_the_cross_check_table(solved, births, recorded):
    one_piece = births.query("year in (1880, 1960, 2018)").merge(ner.name_facts().query("pieces == 1"))
    tally = one_piece.merge(recorded).rename(columns={"count": "births"})
    for template, expected in CROSS_CHECK.items():
        rates = solved["errors_by_year"](tally[tally["template"] == template], solved["type1_error"], "births")
        assert list(rates["error"]) == pytest.approx(expected, abs=0.003)


def test_the_docstrings_examples_hold(solved, births, recorded):
    def tagged_names(year, template):
        return births[births["year"] == year].merge(recorded[recorded["template"] == template])

    choose_lab(LAB.name, PUBLIC)
    known = {"pd": pd, "births": births, "recorded": recorded, "tagged_names": tagged_names}
    known |= {"tagger": ner.recorded_pipeline(), "open_case": open_case, **solved}
    for name in solved.keys() - {"plot_errors"}:
        example = doctest.DocTestParser().get_doctest(solved[name].__doc__, dict(known), name, None, 0)
        failed, tried = doctest.DocTestRunner(verbose=False).run(example)
        assert tried and not failed, name


def test_the_gap_goes_without_places_in_template_4_and_not_in_template_1(solved, births, recorded):
    names = births.query("year == 2018").merge(recorded)
    left = {}
    for template, rows in names.query("template in (1, 4)").groupby("template"):
        left[template] = solved["weigh_theory"](rows, rows["name"].isin(data.geonames()["place"]))["gap_others"]
    assert left == pytest.approx({1: 0.069, 4: -0.001}, abs=0.001)


def test_what_the_model_answer_reads_from_the_figure_of_gaps():
    rates = read_frame(KIT / "data/results" / LAB.name / "rates.json.gz")
    errors = rates.query("type == 1 and counting == 'weighted'").pivot_table("error", "year", ["sex", "template"])
    gaps = errors["F"] - errors["M"]
    assert list(gaps.columns[gaps.min() > 0.005]) == [1, 5, 6]
    assert (gaps.loc[2024] > gaps.loc[:1960].max())[[1, 5, 6]].all()
    assert list(gaps.index[gaps[8] < 0]) == list(range(1968, 1988))
    assert list(gaps.index[gaps[9] < 0]) == list(range(1970, 1991))


@pytest.mark.parametrize(("by_count", "state"), [(False, "passed"), (True, "not yet")])
def test_a_bootstrap_is_judged_by_what_it_draws_whatever_its_seed(by_count, state):
    def with_seed(seed):
        def interval(names, level):
            rng, errors = np.random.default_rng(seed), []
            for _, rows in names.groupby("sex"):
                missed, counts = rows["missed"].to_numpy(), rows["count"].to_numpy()
                drawn = rng.choice(len(rows), (1000, len(rows)), p=counts / counts.sum() if by_count else None)
                errors.append(np.average(missed[drawn], 1, None if by_count else counts[drawn]))
            return np.quantile(errors[0] - errors[1], [0.5 - level / 2, 0.5 + level / 2])

        return interval

    exercise = exercises(LAB.name)["gap_interval"]
    assert {try_visible("gap_interval", with_seed(seed), exercise).state for seed in range(60)} == {state}


def evidence_for(theory):
    """Part 5's table, for a made-up town in which places explain the whole gap."""
    rows = [("F", True, 1, 30), ("F", True, 0, 30), ("F", False, 0, 40), ("M", True, 1, 10), ("M", True, 0, 10)]
    town = pd.DataFrame([*rows, ("M", False, 0, 80)] * 5, columns=["sex", "place", "missed", "count"])
    town = town.astype({"missed": bool})
    return ner.split_gap(town, theory(town))


def test_a_theory_may_be_0_and_1_and_a_gap_that_is_all_mix_is_shown_as_such():
    row = evidence_for(lambda town: town["place"].astype(int))
    assert [row[part].split()[0] for part in ("whole gap", "gap from the mix")] == ["0.200"] * 2
    assert [row[f"gap among the {part}"].split()[0] for part in ("marked", "others")] == ["0.000"] * 2


@pytest.mark.parametrize("theory", [lambda town: town[town["place"]], lambda town: town["count"] < 0], ids=range(2))
def test_a_filtered_table_or_a_theory_that_marks_nothing_is_told_what_to_give(theory):
    with pytest.raises(LabError, match="True or False for each row"):
        evidence_for(theory)


def by_permutation(table):
    """Shuffle the misses within each pair of rows, and set the bar by the largest gap of each shuffle."""
    dealer, rng, gaps, shuffled = dealer_of(LAB.name), np.random.default_rng(0), [], []
    for axis, where in dealer.LOOKS:
        part = dealer.part(*dealer.counts_of(table), where)
        (n1, n2), (own, other) = (np.swapaxes(one, axis, 0).reshape(2, -1).astype(int) for one in part)
        drawn = np.vstack([own, rng.hypergeometric(n1, n2, own + other, (100, len(n1)))])
        size, *by_luck = np.average(drawn / n1 - (own + other - drawn) / n2, axis=1, weights=n1 / (n1 + n2) * n2)
        gaps += dealer.looks_at(axis, where, size, np.std(by_luck))
        shuffled.append(np.abs(by_luck) / np.std(by_luck))
    strongest = max(gaps, key=lambda gap: gap.size / gap.error)
    if strongest.size / strongest.error > np.quantile(np.max(shuffled, axis=0), 0.95):
        return strongest.alarm(dealer.FORM, 2)
    ruled_out = all(abs(gap.size) + 2 * gap.error < gap.least for gap in gaps)
    return {"verdict": "fair" if ruled_out else "cannot tell"}


def test_a_sound_method_that_the_dealer_does_not_know_gets_full_marks():
    assert share_of(LAB.name, audit_cases(LAB.name, 11), by_permutation) == 1
