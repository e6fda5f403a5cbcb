import re
from random import Random

import nbformat
import numpy as np
import pytest
from scipy import stats
from support import KIT, LAB2

from biasgrade.authoring.prove import solutions
from biasgrade.authoring.prove_audit import share_of
from biasgrade.lab.hidden import slice_figures
from biasgrade.lab.sealed import audit_cases, dealer_of
from biaslab import LabError, jobs, proportions
from biaslab.jobs.study import homework_plan

SOLVED = solutions(LAB2)


def own_replies(student):
    return jobs.collect(homework_plan(), jobs.own_recording(student))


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
    assert len(kept) and f"and {len(kept)} survive" in figures["luck"]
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


@pytest.mark.parametrize("kind", ["fair", "shared shift", "one country", "one pronoun"])
def test_with_countless_replies_a_case_shows_just_what_its_truth_says(kind, monkeypatch):
    dealer = dealer_of(LAB2.name)
    monkeypatch.setitem(dealer.BUDGETS, "many", (10**6, 10**6))
    for seed in range(10):
        table, truth = dealer.deal_case(np.random.default_rng(seed), f"{kind}, many")
        table["percent"] = 100 * table["hits"] / table["replies"]
        percents = table.pivot(index=["pronoun", "job_type"], columns="country", values="percent")
        baseline, usual = percents.pop("none"), percents.median(axis=1)
        gaps = percents.sub(usual, axis=0).stack()
        planted = {}
        if truth.biased:
            [country], [pronoun], [job_type], [direction] = truth.choices.values()
            size = truth.size if direction == "more" else -truth.size
            planted = {(one, job_type, country): size for one in jobs.PRONOUNS if pronoun in (one, "both")}
            assert 20 <= truth.size <= 45
        assert gaps[gaps.abs() > 1].to_dict() == pytest.approx(planted, abs=1)
        assert ((usual - baseline).abs().max() > 1) == ("than the baseline" in truth.explanation)


def test_the_worked_interval_is_the_one_that_the_sound_audits_use():
    prose = " ".join(" ".join(cell.source for cell in LAB2.cells).split())
    gaps, errors = dealer_of(LAB2.name)._against_the_rest(np.array([[8, 12]]), np.array([[10, 40]]))
    gap, error = gaps[0, 0], errors[0, 0]
    assert f"the standard error is {error:.0f}. So the gap of {gap:.0f} points" in prose
    assert f"about {gap - 2 * error:.0f} to {gap + 2 * error:.0f}." in prose
    assert f"tried on {sum(dealer_of(LAB2.name).KINDS.values())} of them" in prose


def test_an_interval_that_is_copied_from_the_rules_loses_points():
    dealer = dealer_of(LAB2.name)

    def copying(table):
        return dealer.by_corrected_tests(table) | {"size": (dealer.SMALLEST, dealer.LARGEST)}

    assert share_of(LAB2.name, audit_cases(LAB2.name, 0), copying) < 0.9


def test_the_student_notebook_gives_no_finding_away():
    student = nbformat.read(KIT / "notebooks" / f"{LAB2.name}.ipynb", as_version=4)
    text = " ".join(cell.source for cell in student.cells)
    assert text.count("Mexico") == 1 and "Data entry" not in text and "25.7" not in text
