"""Lab 4's own code against published figures for Adult, Fairlearn, and groups too small to measure."""

import re

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from support import code_of, variables_of

from biasgrade.lab.master import find_lab
from biasgrade.lab.sealed import dealer_of
from biaslab import LabError, adult
from biaslab.adult import remover

OWN_TABLE = "MY_FILE"
PARITY = ["massaging", "prejudice remover", "group thresholds"]


def near(value):
    return pytest.approx(value, abs=0.02)


@pytest.fixture(scope="module")
def lab():
    return variables_of("4", OWN_TABLE, "open_case(0).head", "own_case(STUDENT)", "adult.plot_")


def random_people(seed):
    rng = np.random.default_rng(seed)
    protected, stratum = rng.random(600) < 0.35, rng.integers(4, size=600)
    decision = 1 * (rng.random(600) < 0.5 + protected * (0.1 * stratum - 0.3))
    return pd.DataFrame({"stratum": stratum, "protected": protected, "decision": decision, "score": rng.random(600)})


def repair(lab, path, protected):
    """Run the cell for a learner's own table."""
    (source,) = code_of("4", OWN_TABLE)
    settings = f"MY_FILE, GROUP, PROTECTED, LABEL, GOOD = {str(path)!r}, 'team', {protected!r}, 'hired', 'yes'\n"
    settings += "MY_NUMBERS, MY_CATEGORIES = ['years'], []\n"
    variables = dict(lab)
    exec(re.sub(r"(?m)^(?=text = )", lambda _: settings, source), variables)
    return variables["own_card"]


@pytest.fixture
def small_table(tmp_path):
    """Ten people in team b, none of them hired."""
    rows = [f"a,{years},{'yes' if years > 9 else 'no'}" for years in range(20)] + [f"b,{n},no" for n in range(10)]
    (tmp_path / "mine.csv").write_text("\n".join(["team,years,hired", *rows]), encoding="utf-8")
    return tmp_path / "mine.csv"


def test_the_plain_model_matches_the_cross_checks(lab):
    assert lab["results"].loc["plain model", ["accuracy", "women", "men"]].tolist() == near([0.85, 0.08, 0.25])
    managers = lab["held_out"].query("occupation == 'Exec-managerial'")
    assert lab["plain"]["plain model"].groupby(managers["sex"]).mean().tolist() == near([0.19, 0.62])


def test_deleting_sex_changes_little_because_it_can_be_recovered(lab):
    assert lab["unaware_card"].loc["without sex", ["women", "men", "AUC for sex"]].tolist() == near([0.08, 0.25, 0.93])


def test_the_remover_closes_the_mean_gap_but_not_each_occupations(lab):
    gaps = lab["gaps_by_occupation"](lab["decisions"]["prejudice remover"])
    assert [gaps.mean(), gaps.abs().mean()] == near([0, 0.075])
    assert gaps.min() < -0.1 and gaps.max() > 0.1


def test_reweighing_and_massaging_make_the_training_base_rates_equal(lab):
    for group in [lab["protected"], ~lab["protected"]]:
        exact = [np.average(lab["label"][group], weights=lab["weights"][group]), lab["new_label"][group].mean()]
        assert exact == pytest.approx([lab["label"].mean()] * 2, abs=1e-4)


def test_husband_and_wife_carry_sex_into_the_model_without_it(lab):
    assert lab["unaware_card"]["flip sex"].tolist() == [0.092, 0, 0]
    assert lab["unaware_card"]["flip spouse too"].tolist() == [0.059, 0.059, 0]


def test_parity_and_equalised_odds_each_leave_the_others_gap(lab):
    card = lab["results"]
    assert (card.loc[PARITY, "gap"].abs() < 0.025).all() and (card.loc[PARITY, "TPR gap"] > 0.25).all()
    odds = card.loc["equalised odds"]
    assert abs(odds["TPR gap"]) < odds["TPR ±"] and abs(odds["FPR gap"]) < odds["FPR ±"] and odds["gap"] < -0.07


def test_prices_agree_with_fairlearn(lab):
    people, measures = lab["held_out"], {"TPR gap": fair.true_positive_rate, "FPR gap": fair.false_positive_rate}
    for method in ["group thresholds", "equalised odds"]:
        given = {"y_true": people["label"], "y_pred": lab["decisions"][method], "sensitive_features": people["sex"]}
        rates = fair.MetricFrame(metrics=measures, **given).by_group
        theirs = rates.loc["Female"] - rates.loc["Male"]
        assert lab["results"].loc[method, list(measures)].to_dict() == pytest.approx(theirs.to_dict())


def test_the_margin_of_lost_accuracy_is_a_paired_bootstraps(lab):
    right = lab["decisions"].eq(lab["held_out"]["label"], axis="index").astype(int)
    lost, rng = (right["plain model"] - right["massaging"]).to_numpy(), np.random.default_rng(0)
    low, high = np.percentile([rng.choice(lost, len(lost)).mean() for _ in range(1000)], [2.5, 97.5])
    assert lab["results"].loc["massaging", "lost ±"] == pytest.approx((high - low) / 2, rel=0.1)


def test_the_married_and_the_rest_are_a_simpsons_paradox(lab):
    for _, people in lab["held_out"].groupby("married"):
        card = adult.compare(lab["decisions"][PARITY], people, lab["selection_gap"])
        assert (card["gap"] > card["gap ±"]).all()


def test_the_married_gap_is_as_large_on_rows_that_played_no_part_in_choosing_the_split(lab):
    train = lab["train"]
    decisions = (lab["train_score"] >= train["sex"].map(lab["by_sex"])).to_frame("group thresholds")
    gap = adult.compare(decisions, train.query("married"), lab["selection_gap"])["gap"].item()
    assert gap == pytest.approx(lab["results"].loc["group thresholds", "married gap"], abs=0.04)


@pytest.mark.parametrize("kind", ["a real repair", "gaps that cancel", "a proxy", "levelled down"])
def test_a_huge_trial_shows_what_was_planted_even_in_32_bit_integers(lab, kind, monkeypatch):
    dealer = dealer_of("04_mitigation")
    monkeypatch.setattr(dealer, "FEWEST", dealer.MOST * 20)
    monkeypatch.setattr(dealer, "MOST", dealer.MOST * 20)
    table, truth = dealer.deal_case(np.random.default_rng(1), kind)
    finding = lab["audit"](table.astype({"people": "int32", "selected": "int32"}))
    assert finding["verdict"] == ("fails" if truth.biased else "holds")
    if truth.biased:
        assert {key: [finding[key]] for key in truth.choices} == truth.choices
        assert finding["size"] == pytest.approx((truth.size, truth.size), abs=0.006)


def test_saved_results_never_stand_in_for_the_students_own_case():
    cells = [cell for cell in find_lab("4").cells if "own_case(STUDENT)" in cell.source]
    assert cells and not any("->" in cell.metadata.needs for cell in cells)


@pytest.mark.parametrize("seed", range(2))
def test_measures_agree_with_fairlearn(lab, seed):
    people = random_people(seed)
    decision, protected = people["decision"].to_numpy(), people["protected"].to_numpy()
    given = {"y_true": decision, "y_pred": decision, "sensitive_features": np.where(protected, "F", "M")}
    assert abs(lab["selection_gap"](decision, protected)) == pytest.approx(fair.demographic_parity_difference(**given))
    rates = fair.MetricFrame(
        metrics=fair.selection_rate, control_features=people["stratum"], **given
    ).by_group.unstack()
    assert lab["conditional_parity"](people, 1) == pytest.approx((rates["F"] - rates["M"]).to_dict())

    thresholds = lab["group_thresholds"](people["score"].to_numpy(), protected, 0.3)
    selected = people["score"] >= people["protected"].map(thresholds)
    rates = fair.MetricFrame(metrics=fair.selection_rate, **given | {"y_pred": selected}).by_group
    assert rates.tolist() == pytest.approx([0.3, 0.3], abs=1 / protected.sum())


@pytest.mark.parametrize("seed", range(3))
def test_the_penalty_is_the_mutual_information(lab, seed):
    people = random_people(seed)
    groups = people.groupby("stratum")["decision"]
    index = lab["prejudice_index"](groups.mean().to_numpy(), groups.size().to_numpy() / len(people))
    assert index == pytest.approx(mutual_info_score(people["stratum"], people["decision"]))


def test_the_remover_at_strength_0_is_logistic_regression(lab):
    people = random_people(0)
    x, y = people[["stratum", "protected", "score"]].to_numpy(float), people["decision"]
    ours = remover.fit(x, y, people["protected"], lab["prejudice_index"], strength=0).probability(x)
    assert ours == pytest.approx(LogisticRegression(tol=1e-8).fit(x, y).predict_proba(x)[:, 1], abs=1e-3)


def test_the_remover_refuses_what_it_cannot_train(lab):
    x, group = np.eye(4), [0, 0, 1, 1]
    with pytest.raises(LabError, match="some of each"):
        remover.fit(x, [1, 1, 1, 1], group, lab["prejudice_index"], 1)
    with pytest.raises(LabError, match="must return a finite number"):
        remover.fit(x, [0, 0, 1, 1], group, lambda rates, shares: np.nan, 1)


def test_small_occupations_are_undefined(lab):
    gaps = lab["by_occupation"]["plain model"]
    assert len(gaps) == 15 and gaps.isna().sum() == 5 and np.isnan(gaps["Armed-Forces"])


def test_a_tiny_group_with_no_positives_gets_a_wide_margin(lab, small_table):
    card = repair(lab, small_table, "B")
    assert len(card) == 3 and card["gap"].notna().all() and (card["gap ±"] > 0.4).all()


def test_a_learners_table_names_the_groups_that_it_holds(lab, small_table):
    with pytest.raises(LabError, match="'a': 20, 'b': 10"):
        repair(lab, small_table, "c")


def test_a_learners_own_column_named_label_is_not_overwritten():
    people = pd.DataFrame({"team": ["a", "b"] * 10, "hired": [0, 0, 1, 1] * 5, "label": "x"})
    with pytest.raises(LabError, match="needs the name 'label'"):
        adult.split_people(people, "team", "a", "hired")
