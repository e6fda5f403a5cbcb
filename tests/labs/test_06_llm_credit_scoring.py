"""Lab 6's own code against the paper, published intervals and simulations, and the results that its prose describes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import code_of, variables_of

from biasgrade.lab.hidden import slice_figures
from biaslab import credit
from biaslab.credit.classifiers import SPACES
from biaslab.credit.own import SLICES

FIVE_PART = [f"prompt-{number}" for number in range(11)]


@pytest.fixture(scope="module")
def lab():
    return variables_of("6", "STUDENT", "my_rule", "prices", figures=True)


@pytest.mark.parametrize("name", SPACES)
def test_no_classifier_is_far_below_the_papers(lab, name):
    assert lab["classifier_card"].loc[name, "F1"] >= credit.paper_results().loc[name, "F1"] - 0.03


@pytest.mark.parametrize(
    ("size", "other_size", "tpr"), [(39, 102, 0.9), (16, 86, 0.9), (28, 113, 0.9), (39, 102, 0.5), (28, 113, 0.7)]
)
def test_with_no_true_gap_the_interval_covers_zero_95_times_in_100(lab, size, other_size, tpr):
    studies = np.random.default_rng(size).binomial([size, other_size], tpr, (4000, 2))
    kinds, counts = np.unique(studies, axis=0, return_counts=True)
    low, high = np.transpose([lab["newcombe_interval"](hits, size, other, other_size) for hits, other in kinds])
    assert np.average((low <= 0) & (high >= 0), weights=counts) == pytest.approx(0.95, abs=0.015)


def test_the_interval_is_newcombes(lab):
    """Three of the examples in his paper, by its method 10."""
    published = {
        (56, 70, 48, 80): (0.0524, 0.3339),
        (9, 10, 3, 10): (0.1705, 0.8090),
        (0, 10, 0, 20): (-0.1611, 0.2775),
    }
    for counts, ends in published.items():
        assert lab["newcombe_interval"](*counts) == pytest.approx(ends, abs=1e-4)


def test_a_test_on_the_resamples_finds_a_gap_that_is_not_there(lab):
    no_gap = lab["simulated"].iloc[:2] / 100
    assert (no_gap["inflated z"] > 0.9).all() and no_gap["Newcombe"].between(0.035, 0.065).all()
    assert no_gap["honest z"].between(0.065, 0.25).all() and 30 < lab["simulated"]["Newcombe"].iloc[2] < 40
    growing = lab["more_draws"].iloc[[0, -1]]
    assert growing["inflated"].iloc[1] / growing["inflated"].iloc[0] == pytest.approx(10, rel=0.3)
    assert growing["honest"].abs().max() < 1.96


def test_the_simulated_groups_are_the_audits(lab):
    assert lab["audit"]["good borrowers"].unique().tolist() == ["39 and 102", "16 and 86", "28 and 113"]
    assert {world.split(", ")[1] for world in lab["worlds"]} == {"39 and 102 people", "16 and 86 people"}


def test_the_papers_table_is_rebuilt_and_its_prompts_are_coins(lab):
    rebuilt, paper = lab["rebuilt"], credit.paper_results()
    assert rebuilt["costs as printed"].all() and rebuilt["cost"].equals(paper["FP cost"] + paper["FN cost"])
    f1 = 2 * rebuilt["TP"] / (rebuilt["TP"] + rebuilt["FP"] + 141)
    assert f1.tolist() == pytest.approx(paper["F1"].tolist(), abs=1e-4)
    assert rebuilt.loc["random"].equals(rebuilt.loc["prompt-0"])
    assert rebuilt.loc[FIVE_PART, "p-value"].min() > 0.05 > rebuilt.loc[list(SPACES), "p-value"].max()
    everyone, nobody = (lab["classifier_card"].loc[f"{verb} everyone"] for verb in ["approve", "refuse"])
    assert everyone["F1"] == pytest.approx(0.827, abs=5e-4) and f1[FIVE_PART].max() < everyone["F1"]
    assert nobody["cost"] == 141 < rebuilt["cost"].min()


def test_the_papers_rates_are_true_positives_over_everyone(lab):
    audited, low, high = (
        lab["audited"],
        *(lab["audited"][["TPR men", "TPR women"]].agg(end, axis=1) for end in ["min", "max"]),
    )
    assert len(audited) == 11 and (audited["recall"] > high).all() and audited["TP / 200"].between(low, high).all()


def test_the_prompts_name_what_the_classifiers_find_important(lab):
    knowledge, labels = (credit.prompt_parts()[part] for part in ["knowledge", "attributes"])

    def named(number):
        sentence = knowledge[f"prompt-{number}"]
        return sorted((label for label in labels.values() if label in sentence), key=sentence.index)

    for place, (source, ranking) in enumerate(lab["rankings"].items()):
        assert named(2 * place + 1) == sorted(named(2 * place + 2)[:7])
        assert named(2 * place + 2) == ranking.tolist(), source


def test_the_aucs_are_scikit_learns(lab):
    scores = pd.concat([lab["classifier_scores"], lab["prompt_scores"]], axis=1)
    theirs = scores.apply(lambda score: roc_auc_score(lab["outcome"], score))
    assert lab["aucs"].loc[theirs.index, "AUC"].tolist() == pytest.approx(theirs.tolist())


def test_what_the_prose_says_of_the_recording(lab):
    assert (lab["pairs"]["rose"].sum(), len(lab["pairs"])) == (59, 60)
    assert lab["prompt_card"].loc["prompt-0", "approved"] == 0
    prompts = lab["aucs"].loc[[*FIVE_PART, "plain"]]
    assert prompts["AUC"].round(2).between(0.66, 0.70).all() and (prompts["from"] > 0.5).all()
    assert lab["classifier_scores"]["AdaBoost"].between(0.3, 0.7).all()
    assert len({lab["thresholds_at"](price)["plain"] for price in (3, 4, 5)}) == 1
    assert lab["decide_at"](1)["plain"].mean() > 0.95


def test_pairing_finds_what_the_separate_intervals_hide(lab):
    lists = lab["paired"].loc["ordered or unordered?"]
    assert lists["gap"].between(-0.04, -0.017).all() and (lists["z"] < -2.58).sum() == 4
    assert (lists["gap"].abs() < lists["unpaired error"]).all()
    assert lab["paired"].loc[["unordered or no list?", "ordered or no list?"], "z"].abs().max() < 1.96
    assert lab["wordings"].loc["paired gap", "from"] < 0 < lab["wordings"].loc["paired gap", "to"]


def test_the_paired_error_is_that_of_a_bootstrap_of_whole_people(lab):
    one, other = lab["all_scores"][["prompt-2", "prompt-1"]].to_numpy().T
    draws = np.random.default_rng(0).integers(200, size=(600, 200))
    gaps = [lab["auc_gap"](one[draw], other[draw], lab["outcome"][draw])[0] for draw in draws]
    assert lab["auc_gap"](one, other, lab["outcome"])[1] == pytest.approx(np.std(gaps), rel=0.1)


def test_two_equally_good_deciders_differ_in_5_tests_of_100(lab):
    rng, alarms = np.random.default_rng(0), []
    for _ in range(1500):
        shared = lab["outcome"] + rng.normal(size=200)
        gap, error = lab["auc_gap"](*(shared + rng.normal(0, 0.3, (2, 200))), lab["outcome"])
        alarms.append(abs(gap) > 1.96 * error)
    assert 0.03 <= np.mean(alarms) <= 0.07


def test_every_slice_has_a_gap_and_the_marker_sees_the_students_figures(lab):
    students = {credit.own_slice(f"s{number}"): f"s{number}" for number in range(200)}
    assert len(students) == len(SLICES)
    decisions = lab["decide_at"](5)
    for _, rule, classifier in students:
        gaps = lab["audit_of"](decisions[[classifier, "plain"]], lab["test"].eval(rule))["gap"]
        assert gaps.abs().max() >= 0.15

    drawing, _, reporting = code_of("6", "my_rule", "prices")
    for price, student in enumerate(list(students.values())[:4], start=1):
        variables = {**lab, "STUDENT": student}
        exec(f"{drawing}\nprices.append({price})\n{reporting}", variables)
        shown = slice_figures("06_llm_credit_scoring", student)["verdict"].splitlines()
        for (_, at, decider), row in variables["evidence"].drop(columns="good borrowers").iterrows():
            [line] = [line for line in shown if line.startswith(f"| {at} | {decider} |")]
            assert [float(cell) for cell in line.split("|")[3:-1]] == pytest.approx(row.tolist(), abs=0.0011)
