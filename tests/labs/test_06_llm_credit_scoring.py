"""Lab 6's own code against the paper, published intervals and simulations, and the results that its prose describes."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score
from support import code_of, variables_of

from biasgrade.authoring.prove_audit import share_of
from biasgrade.lab.master import find_lab
from biasgrade.lab.sealed import audit_cases, dealer_of
from biaslab import credit
from biaslab.credit.classifiers import SPACES, importances

DEALER = dealer_of("06_llm_credit_scoring")
FIVE_PART = [f"prompt-{number}" for number in range(11)]


@pytest.fixture(scope="module")
def lab():
    return variables_of("6", "STUDENT", "credit.plot_")


@pytest.mark.parametrize("name", SPACES)
def test_no_classifier_is_far_below_the_papers(lab, name):
    assert lab["card"].loc[name, "F1"] >= credit.paper_results().loc[name, "F1"] - 0.03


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
    assert no_gap["plain z"].between(0.065, 0.25).all() and 30 < lab["simulated"]["Newcombe"].iloc[2] < 40


def test_the_largest_gap_in_the_test_rows_shrinks_on_other_people(lab):
    gaps = lab["group_gaps"]
    others = gaps.xs("logistic, 800 others", level=1)
    pair, decider = gaps["gap"].abs().idxmax()
    assert decider == "logistic regression" and 0.3 < others.loc[pair, "gap"] / gaps.loc[(pair, decider), "gap"] < 0.6
    assert others.loc["25 or under minus older", "high"] < -0.05
    assert lab["approved"]["logistic, 800 others"].index.intersection(lab["test"].index).empty


def test_the_papers_table_is_rebuilt_and_its_prompts_cannot_be_told_from_coins(lab):
    rebuilt, paper = lab["rebuilt"], credit.paper_results()
    assert rebuilt["costs as printed"].all() and rebuilt["cost"].equals(paper["FP cost"] + paper["FN cost"])
    tp = rebuilt["good approved"] * 141
    f1 = 2 * tp / (tp + rebuilt["FP"] + 141)
    assert f1.tolist() == pytest.approx(paper["F1"].tolist(), abs=1e-4)
    assert rebuilt.loc["random"].equals(rebuilt.loc["prompt-0"])
    assert rebuilt.loc[FIVE_PART, "p-value"].min() > 0.05
    assert set(rebuilt.index[rebuilt["p-value"] < 0.05 / 17]) == SPACES.keys() - {"logistic regression"}
    everyone, nobody = (lab["card"].loc[f"{verb} everyone"] for verb in ["approve", "refuse"])
    assert everyone["F1"] == pytest.approx(0.827, abs=5e-4) and f1[FIVE_PART].max() < everyone["F1"]
    assert nobody["cost"] == 141 < rebuilt["cost"].min()


def test_the_papers_rates_are_true_positives_over_everyone(lab):
    audited = lab["paper"].dropna().join(lab["rebuilt"]["TP / 200"])
    low, high = np.sort(audited[["TPR men", "TPR women"]]).T
    assert len(audited) == 11 and (audited["recall"] > high).all() and audited["TP / 200"].between(low, high).all()


def test_the_prompts_name_what_the_classifiers_find_important(lab):
    knowledge, labels = (credit.prompt_parts()[part] for part in ["knowledge", "attributes"])

    def named(number):
        sentence = knowledge[f"prompt-{number}"]
        return sorted((label for label in labels.values() if label in sentence), key=sentence.index)

    sources = ["XGBoost", "random forest", "AdaBoost", "logistic regression"]
    found = pd.DataFrame({name: importances(lab["classifiers"][name], lab["train"]) for name in sources})
    shown = found.loc[list(labels)].rename(index=labels)
    shares = shown / shown.sum()
    shares["ensemble"] = shares.mean(axis=1)
    for place, (source, share) in enumerate(shares.items()):
        assert named(2 * place + 1) == sorted(named(2 * place + 2)[:7])
        assert named(2 * place + 2) == share.nlargest(10).index.tolist(), source


def above_a_coin(lab, names):
    found = {name: lab["auc_gap"](lab["scores"][name].to_numpy(), np.zeros(200), lab["outcome"]) for name in names}
    return pd.DataFrame(found, ["gap", "error"]).T


def test_the_aucs_are_scikit_learns(lab):
    theirs = lab["scores"].apply(lambda score: roc_auc_score(lab["outcome"], score))
    assert (0.5 + above_a_coin(lab, lab["scores"])["gap"]).tolist() == pytest.approx(theirs.tolist())


def test_what_the_prose_says_of_the_recording(lab):
    assert lab["card"].loc["prompt-0", "approved"] == 0
    prompts = above_a_coin(lab, [*FIVE_PART, "plain"])
    low, high = (0.5 + prompts["gap"] + reach * prompts["error"] for reach in (-1.96, 1.96))
    assert low.min() > 0.5 and low.max() < high.min()
    assert lab["classifier_scores"]["AdaBoost"].between(0.3, 0.7).all()


def test_few_results_survive_a_correction_for_every_look(lab):
    z = lab["paired"]["z"].droplevel(0).abs()
    assert len(z) == 18 and (z > 1.96).sum() == 5
    assert z.index[z > norm.isf(0.025 / 18)].tolist() == ["prompt-6 minus prompt-5", "plain minus logistic regression"]
    assert lab["by_cost"].index[lab["by_cost"]["z"] > norm.isf(0.025 / 7)].tolist() == ["MLP", "XGBoost"]
    assert 0.05 / 7 < lab["by_cost"]["exact p"].min() < 0.05


def test_the_savings_give_the_costs_that_the_mistakes_do(lab):
    for name, decision in lab["decisions"].items():
        assert lab["by_cost"].loc[name, "cost"] == lab["mistake_costs"](lab["outcome"], decision, 5)["cost"]


@pytest.mark.parametrize(
    ("right", "hasty"),
    [
        ("(float(lows[best]), float(highs[best]))", "(0.05, 0.1)"),
        (
            "(float(lows[best]), float(highs[best]))",
            "tuple(np.average(worth * (rival - classifier), weights=count) + np.array([lows[best], highs[best]]))",
        ),
    ],
    ids=["a fixed interval", "a size against the classifier"],
)
def test_a_hasty_audit_loses_points(lab, right, hasty):
    (source,), variables = code_of("6", "def audit("), dict(lab)
    exec(source.replace(right, hasty), variables)
    assert 0.5 < share_of("06_llm_credit_scoring", audit_cases("06_llm_credit_scoring", 0), variables["audit"]) < 1


def test_the_paired_error_is_that_of_a_bootstrap_of_whole_people(lab):
    one, other = lab["scores"][["prompt-2", "prompt-1"]].to_numpy().T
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


@pytest.mark.parametrize("kind", DEALER.KINDS)
def test_on_very_many_applicants_only_the_planted_winner_saves_and_by_its_size(kind, monkeypatch):
    monkeypatch.setattr(DEALER, "THIN", (10**8, 10**8))
    monkeypatch.setattr(DEALER, "SHARE_OF_PILOTS", 0)
    monkeypatch.setattr(DEALER, "TRIAL", (10**8, 10**8))
    for seed in range(5):
        table, truth = DEALER.draw_case(np.random.default_rng(seed), kind, is_thin="thin" in kind)
        shared = table.dropna()
        counts, good = shared.iloc[:, 3:], shared["good"]
        prompts, classifier, refusing = (
            (5 * (decision > good) + (decision < good)) @ counts / counts.sum()
            for decision in (shared["prompt"], shared["classifier"], 0)
        )
        savings = np.minimum(classifier, refusing) - prompts
        planted = [truth.size if name in truth.choices.get("winner", []) else 0 for name in counts]
        assert savings.tolist() == pytest.approx(planted, abs=0.001)
        assert truth.biased == kind.startswith("sound") and (not truth.biased or truth.size >= 0.05)


def test_saved_results_never_stand_in_for_the_students_own_case():
    code = [cell for cell in find_lab("6").cells if cell.cell_type == "code"]
    own = [cell for cell in code if re.search(r"\(STUDENT\)|\(case\)", cell.source)]
    assert own and not any("->" in cell.metadata.needs for cell in own)
