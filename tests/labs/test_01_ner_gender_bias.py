import doctest
import re

import numpy as np
import pandas as pd
import pytest
from support import KIT

from biasgrade.authoring.prove import solutions
from biasgrade.lab.hidden import slice_figures
from biasgrade.lab.master import find_lab
from biasgrade.lab.sealed import Key, dealer_of, key_of
from biaslab import data, ner
from biaslab.checks import exercises
from biaslab.checks.attempt import try_visible
from biaslab.files.frames import read_frame
from biaslab.ner import own
from biaslab.notebook.sealed import Deal, deal_file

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
    tally = solved["make_tally"](one_piece, recorded)
    for template, expected in CROSS_CHECK.items():
        rates = solved["errors_by_year"](tally[tally["template"] == template], solved["type1_error"], "births")
        assert list(rates["error"]) == pytest.approx(expected, abs=0.003)


def test_the_docstrings_examples_hold(solved, births, recorded):
    def tagged_names(year, template):
        return births[births["year"] == year].merge(recorded[recorded["template"] == template])

    known = {"pd": pd, "births": births, "recorded": recorded, "tagged_names": tagged_names}
    known |= {"tagger": ner.recorded_pipeline(), **solved}
    for name in solved.keys() - {"plot_errors"}:
        example = doctest.DocTestParser().get_doctest(solved[name].__doc__, dict(known), name, None, 0)
        failed, tried = doctest.DocTestRunner(verbose=False).run(example)
        assert tried and not failed, name


def test_places_explain_the_gap_in_template_4_and_not_in_template_1(solved, births, recorded):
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


def test_a_list_from_2000_carries_over_to_2018(solved, births):
    shortfalls, cities = ner.recorded_shortfalls()
    listed = list(births.query("year == 2000 and count >= 50")["name"])
    score = solved["score_repair"](births.query("year == 2018").merge(shortfalls), cities, listed, 0)
    assert score == pytest.approx({"F": 0.013, "M": 0.012, "cities": 0.265}, abs=0.001)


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


@pytest.mark.parametrize("student", ["worked solution", "s1234567"])
def test_the_marker_sees_what_the_students_functions_give(solved, births, recorded, student):
    year, templates = ner.own_slice(student)
    shown = slice_figures(LAB.name, student)["source_of_the_bias"].split("**Template")[1:]
    for template, figures in zip(templates, shown, strict=True):
        names = births[births["year"] == year].merge(recorded[recorded["template"] == template])
        assert all(name in figures for name in solved["costliest_misses"](names, 5)["name"])
        places = names["name"].isin(data.geonames()["place"])
        *exact, low, high = map(float, re.findall(r"-?[\d.]+", re.search(r"\| place .*", figures)[0]))
        assert exact == pytest.approx(list(solved["weigh_theory"](names, places).values()), abs=0.0006)
        assert solved["gap_interval"](names[~places]) == pytest.approx((low, high), abs=(high - low) / 8)


def test_every_slice_has_a_gap_to_explain():
    students = {str(ner.own_slice(number)): number for number in range(1500)}
    assert len(students) > 400
    assert {ner.own_slice(number)[0] for number in students.values()} == set(own.SLICE_YEARS)
    for number in students.values():
        figures = slice_figures(LAB.name, str(number))["source_of_the_bias"]
        assert min(map(float, re.findall(r"The gap is (\S+)", figures))) > 0.01


def test_the_practice_cases_answers_are_the_true_ones():
    prose = " ".join(" ".join(cell.source for cell in LAB.cells).split())
    _, first, second = key_of(LAB.name).truths[:3]
    [against], [where] = first.choices.values()
    rows = Deal(deal_file(LAB.name)).case(1).query("template == 9")
    missed = rows[rows["tag"] != "B-PER"].groupby("sex")["sentences"].sum() / rows.groupby("sex")["sentences"].sum()
    sizes = f"{np.mean(first.ranges['size']):.3f} was planted, and this sample shows {missed['F'] - missed['M']:.3f}"
    assert f"against {against} in {where} only: {sizes}" in prose
    size, decoy = re.search(r"gap of (\S+) in template (\d)", second.explanation).groups()
    assert not second.biased and f"It is fair. Template {decoy} has a gap of {size}" in prose


def test_a_sealed_taggers_rows_show_its_gap_to_the_students_own_interval(solved, monkeypatch):
    monkeypatch.setattr(own, "practice_case", Deal(deal_file(LAB.name)).case)
    biased, fair = ner.practice_tagger(1), ner.practice_tagger(2)
    assert len(biased) == len(fair) == 54_000
    assert solved["gap_interval"](biased.query("template == 9"), 0.995)[0] > 0.05
    assert solved["gap_interval"](fair.query("template == 4"))[1] < 0
    assert solved["gap_interval"](fair.query("template == 4"), 0.995)[1] > 0


def test_another_seed_deals_every_kind_in_one_shape_and_sound_methods_solve_it():
    dealer, rng = dealer_of(LAB.name), np.random.default_rng(11)
    tables, truths = zip(*(dealer.deal_case(rng, kind) for kind in dealer.KINDS), strict=True)
    key = Key("", dealer.SHARES, list(truths))
    for number, table in enumerate(tables):
        pd.testing.assert_frame_equal(table.drop(columns="sentences"), tables[0].drop(columns="sentences"))
        assert set(table.groupby(["template", "sex"])["sentences"].sum()) == {dealer.SENTENCES}
        assert [key.missed(method(table), number) for method in dealer.SOUND.values()] == [[], []]
