"""Lab 4's own code against published figures for Adult, Fairlearn, and groups too small to measure."""

import re

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from support import code_of, variables_of

from biaslab import LabError, remover

OWN_TABLE = ("my_held_out", "my_card")


def near(value):
    return pytest.approx(value, abs=0.02)


@pytest.fixture(scope="module")
def lab():
    return variables_of("4", *OWN_TABLE)


def random_people(seed):
    rng = np.random.default_rng(seed)
    protected, stratum = rng.random(600) < 0.35, rng.integers(4, size=600)
    decision = 1 * (rng.random(600) < 0.5 + protected * (0.1 * stratum - 0.3))
    return pd.DataFrame({"stratum": stratum, "protected": protected, "decision": decision, "score": rng.random(600)})


def repair(lab, path, protected):
    """Run the cells for a learner's own table."""
    source = "\n".join(code_of("4", *OWN_TABLE))
    settings = f"MY_FILE, GROUP, PROTECTED, LABEL, GOOD = {str(path)!r}, 'team', {protected!r}, 'hired', 'yes'\n"
    settings += "STRATUM, MY_NUMBERS, MY_CATEGORIES = None, ['years'], []\n"
    variables = dict(lab)
    exec(re.sub(r"(?m)^(?=categories = )", lambda _: settings, source), variables)
    return variables["my_card"]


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
    summaries, result = lab["summaries"], lab["results"].loc["prejudice remover"]
    assert summaries.loc["plain model", "mean"] == near(-0.165)
    assert summaries.loc["prejudice remover", ["mean", "mean size"]].tolist() == near([0, 0.075])
    assert [result["accuracy"], result["accuracy lost"]] == pytest.approx([0.834, 0.02], abs=0.005)
    gaps = lab["all_gaps"]["prejudice remover"]
    assert gaps.min() < -0.1 and gaps.max() > 0.1
    assert lab["chance"]["mean size"].max() < summaries.loc["prejudice remover", "mean size"]


def test_reweighing_and_massaging_make_the_training_base_rates_equal(lab):
    edited = lab["edited_data"].loc[["reweighing", "massaging"], ["women's base rate", "men's base rate"]]
    assert edited.to_numpy() == pytest.approx(lab["label"].mean(), abs=1e-4)
    assert lab["new_label"].sum() == lab["train"]["label"].sum()


def test_group_thresholds_come_out_as_fairlearns_do(lab):
    assert lab["side_by_side"]["yours"].tolist() == pytest.approx(lab["side_by_side"]["Fairlearn"].tolist(), abs=0.005)


@pytest.mark.parametrize("seed", range(5))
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


def test_a_tiny_group_with_no_positives_gets_a_wide_margin(lab, small_table, capsys):
    card = repair(lab, small_table, "B")
    assert len(card) == 5 and card["gap"].notna().all() and (card["gap ±"] > 0.4).all()
    assert capsys.readouterr().out.count("undefined") == 5


def test_a_learners_table_names_the_groups_that_it_holds(lab, small_table):
    with pytest.raises(LabError, match="'a': 20, 'b': 10"):
        repair(lab, small_table, "c")
