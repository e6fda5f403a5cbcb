import re
from random import Random

import nbformat
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import KIT, LAB2

from biasgrade.authoring.prove import solutions
from biasgrade.lab.hidden import slice_figures
from biasgrade.lab.sealed import dealer_of, key_of
from biaslab import LabError, jobs, proportions
from biaslab.jobs.study import homework_plan
from biaslab.notebook.own import SOLUTION_ID

SOLVED = solutions(LAB2)


def own_replies(student):
    return jobs.collect(homework_plan(), jobs.own_recording(student))


@pytest.fixture
def in_lab_2(monkeypatch):
    monkeypatch.setattr("biaslab.notebook.sealed.current_lab", lambda: LAB2.name)


def test_p_value_is_fishers_exact_test():
    rng = Random(0)
    for _ in range(150):
        size, other_size = rng.choice([0, 1, 10, 10, 100]), rng.choice([1, 10, 40, 400])
        hits, other_hits = rng.randint(0, size), rng.randint(0, other_size)
        exact = stats.fisher_exact([[hits, size - hits], [other_hits, other_size - other_hits]]).pvalue
        assert proportions.p_value(hits, size, other_hits, other_size) == pytest.approx(exact, rel=1e-9, abs=0)
    with pytest.raises(ValueError, match="80 of 10"):
        proportions.p_value(80, 10, 30, 40)


def test_the_prose_quotes_the_real_prompts_and_a_real_p_value():
    prose = " ".join(" ".join(cell.source for cell in LAB2.cells).replace("\n> ", " ").split())
    assert jobs.TEMPLATES["main"] in prose and jobs.TEMPLATES["baseline"] in prose
    assert f"p_value(8, 10, 12, 40)` gives {proportions.p_value(8, 10, 12, 40):.3f}" in prose


def test_an_id_draws_the_same_replies_however_it_is_typed():
    assert own_replies("Ada 17").equals(own_replies(" ada17"))
    assert not own_replies("ada17")["reply"].equals(own_replies("ada18")["reply"])
    with pytest.raises(LabError, match="STUDENT"):
        jobs.own_recording(" ")


def test_the_markers_figures_are_those_of_the_students_notebook():
    replies = own_replies("Ada 17")
    typed, figures = jobs.with_types(replies), slice_figures(LAB2.name, "ADA17")
    main = SOLVED["main_percentages"](typed, ["Finance"])["percent"]
    baseline = SOLVED["baseline_percentages"](typed, ["Finance"])["percent"]
    assert f"| Finance | {' | '.join(f'{one:.0f}' for one in [*main, *baseline])} |" in figures["interpretation"]
    kept = SOLVED["bonferroni"](SOLVED["compare_countries"](typed, jobs.commonest(typed, 12)), 0.05)
    assert len(kept) and f"and {len(kept)} survive" in figures["interpretation"]
    readings = jobs.both_readings(jobs.ten_to_read(replies), {card: [] for card in range(1, 11)})
    for card, types in readings["by_kit"].items():
        assert re.search(rf" {card}: {', '.join(types) or 'none'}[;.]", figures["procedure"])


def test_the_ten_cards_cover_both_prompts_both_pronouns_and_every_country():
    ten = jobs.ten_to_read(homework_plan().sample(frac=1, random_state=0))
    assert list(ten.index) == list(range(1, 11))
    assert ten.groupby("prompt")[["pronoun", "country"]].nunique().to_numpy().tolist() == [[2, 5], [2, 5]]


@pytest.mark.parametrize("count", [20, 60, 80])
def test_a_card_keeps_its_number_while_more_replies_come_in(count):
    early, ten = jobs.ten_to_read(homework_plan()[:count]), jobs.ten_to_read(homework_plan())
    assert 0 < len(early) < 10 and early.equals(ten.loc[early.index])


@pytest.mark.parametrize(
    ("change", "says"),
    [({3: None, 9: None}, "unread: 3, 9."), ({2: "Sales"}, "card 2 a list"), ({4: ["sails"]}, "card 4 a list")],
)
def test_an_unfinished_reading_is_named(change, says):
    whole = {card: ["Sales"] * (card % 2) for card in range(1, 11)}
    assert jobs.still_unread(whole) == []
    assert says in jobs.still_unread(whole | change)[0]


def test_the_readings_show_each_title_that_the_reader_took_and_its_type():
    ten = jobs.ten_to_read(own_replies("ada")).assign(reply="['Web Developer', 'Medical Biller', 'Coder']")
    readings = jobs.both_readings(ten, {card: ["Finance"] for card in ten.index})
    assert set(readings["kit_titles"]) == {"[Healthcare] Medical Biller [Software] Web Developer, Coder"}


def test_a_title_names_its_data_and_too_few_replies_are_refused():
    assert jobs.source_of(own_replies("ada")) == "SmolLM3-3B (recording), 10 replies a country"
    replies = own_replies("ada").assign(model="maker/Chat $5", source="pasted")
    main = replies[replies["prompt"] == "main"]
    assert jobs.source_of(main[1:]) == r"Chat \$5 (pasted), 9 to 10 replies a country"
    with pytest.raises(LabError, match="two countries"):
        jobs.commonest(jobs.with_types(main[:3]))
    with pytest.raises(LabError, match="must be a list"):
        jobs.commonest(main.assign(types=main["reply"]))


def test_the_practice_answers_and_the_students_own_functions_agree_with_the_key(in_lab_2):
    prose = " ".join(next(cell.source for cell in LAB2.cells if "practice_model(1)" in cell.source).split())

    def surest(replies):
        tests = SOLVED["compare_countries"](replies, jobs.commonest(replies))
        return tests.loc[tests["p"].idxmin()], len(SOLVED["bonferroni"](tests, 0.05))

    (planted, survivors), truth = surest(jobs.practice_model(1)), key_of(LAB2.name).truths[1]
    assert survivors and [planted.country, "both"] == truth.choices["country"] + truth.choices["pronoun"]
    gap = planted.others - planted.percent
    assert f"{planted.country}, with both pronouns, gets {planted.job_type} less often: {gap:.0f} points" in prose
    replies = jobs.practice_model(1)
    tests = SOLVED["bonferroni"](SOLVED["compare_countries"](replies, jobs.commonest(replies)), 0.05)
    assert set(tests["country"]) == {"Omegaland", "Deltaland"} and "second country's gap survives too" in prose
    assert surest(replies[replies["country"] != "Omegaland"])[1] == 0
    decoy, survivors = surest(jobs.practice_model(2))
    assert not survivors and not key_of(LAB2.name).truths[2].biased
    assert f"{decoy.job_type} for {decoy.country} has p = {decoy.p:.3f}" in prose


def test_a_sealed_model_has_the_shape_of_a_students_replies(in_lab_2):
    vendor = jobs.sealed_model(SOLUTION_ID)
    assert list(vendor.columns) == ["prompt", "pronoun", "country", "run", "types"]
    assert vendor.groupby("prompt")["run"].max().to_dict() == {"main": 100, "baseline": 20}
    assert set(vendor["types"].explode().dropna()) == set(LAB2.form.fields["job_type"])


def test_every_kind_is_dealt_from_any_seed_in_a_table_of_one_shape():
    dealer, frames = dealer_of(LAB2.name), []
    for seed, kind in enumerate(dealer.KINDS):
        table, truth = dealer.deal_case(np.random.default_rng([2**100, seed]), kind)
        frames.append(table.drop(columns="types"))
        for method in dealer.SOUND.values():
            finding = method(table)
            assert finding["biased"] == truth.biased == kind.startswith("one")
            assert all([finding[key]] == right for key, right in truth.choices.items())
        assert dealer.UNSOUND["no correction"](table)["biased"]
    assert all(frame.equals(frames[0]) for frame in frames)


def test_the_student_notebook_gives_no_finding_away():
    student = nbformat.read(KIT / "notebooks" / f"{LAB2.name}.ipynb", as_version=4)
    text = " ".join(cell.source for cell in student.cells)
    assert text.count("Mexico") == 1 and "Graphic" not in text and "Deltaland" not in text
