"""Lab 3's own code against ProPublica's tables, Fairlearn, and groups too small to measure."""

import re
from math import isnan

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from sklearn.metrics import confusion_matrix, precision_score
from support import code_of, variables_of

from biasgrade.authoring.prove_audit import share_of
from biasgrade.lab.sealed import audit_cases, dealer_of
from biaslab import LabError
from biaslab.checks.attempt import try_visible
from biaslab.checks.cases import exercises
from biaslab.compas import CRITERIA, gap_table, ones_and_zeros, scoreboard

OWN_TABLE = ("MY_FILE", "own_gaps")
ALL_AT_ONCE = "rng.choice(a, (draws, len(a))).mean() - rng.choice(b, (draws, len(b))).mean()"


@pytest.fixture(scope="module")
def lab():
    return variables_of("3", "TOLERANCE", "open_case(0).head", "own_case(STUDENT)", *OWN_TABLE)


def random_people(seed):
    rng = np.random.default_rng(seed)
    group = rng.integers(2 + seed % 3, size=400)
    outcome = 1 * (rng.random(400) < 0.3 + 0.1 * group)
    decision = 1 * (rng.random(400) < 0.2 + 0.3 * outcome + 0.08 * group)
    return pd.DataFrame({"group": group.astype(str), "outcome": outcome, "decision": decision})


def audit(lab, path):
    """Run the cell for a learner's own table."""
    (source,) = code_of("3", "MY_FILE")
    settings = f"MY_FILE, GROUP, FIRST, SECOND = {str(path)!r}, 'team', 'B', 'A'\n"
    settings += "OUTCOME, SCORE, THRESHOLD = 'late', 'flag', 1\n"
    variables = dict(lab)
    exec(re.sub(r"(?m)^(?=own = data)", lambda _: settings, source), variables)
    return variables["own_gaps"]


def test_propublicas_matrices_come_out_exactly(lab):
    assert lab["matrices"].to_dict("index") == {
        "Black": {"TP": 1369, "FP": 805, "FN": 532, "TN": 990},
        "White": {"TP": 505, "FP": 349, "FN": 461, "TN": 1139},
    }
    assert lab["rates"][["FPR", "FNR"]].round(4).to_numpy().tolist() == [[0.4485, 0.2799], [0.2345, 0.4772]]


def test_no_pair_of_thresholds_meets_sufficiency_and_another_criterion(lab):
    met = lab["grid"][CRITERIA] <= 0.05
    assert met.any().all()
    assert not (met["sufficiency"] & (met["independence"] | met["separation"])).any()


def test_one_curve_for_both_groups_leaves_nearly_the_whole_ppv_gap(lab):
    assert lab["one_curve"].loc["gap"].tolist() == [0.038, 0.035]


def test_the_sign_of_the_ppv_intervals_lower_end_is_luck(lab):
    flagged = lab["pair"].query("decision == 1").groupby("group")["outcome"]
    black, white = (outcomes.to_numpy() for _, outcomes in flagged)
    lows = [lab["bootstrap_interval"](black, white, seed=seed)[0] for seed in range(8)]
    assert -0.005 < min(lows) < 0 < max(lows) < 0.005


def test_the_sliders_view_reports_each_state(lab):
    assert scoreboard(lab["grid"], 0.05, 5, 5).count("not met") == 3
    assert "0.014 ✓" in scoreboard(lab["grid"], 0.05, 7, 5)
    undefined = scoreboard(lab["grid"] * np.nan, 0.05, 5, 5)
    assert "undefined" in undefined and "nan" not in undefined.lower()


def test_the_gap_within_strata_is_a_regressions_with_a_term_for_each_stratum(lab):
    people = lab["strata"].query("outcome == 0")
    terms = pd.get_dummies(people.groupby(["ages", "c_charge_degree", "priors"], observed=True).ngroup())
    x = np.column_stack([people["group"] == "Black", terms]).astype(float)
    weights, *_ = np.linalg.lstsq(x, people["decision"].to_numpy(float))
    found = lab["like_with_like"].T
    assert found.loc["FPR", "gap within"] == pytest.approx(weights[0])
    assert found.loc["FPR", ["95% from", "to"]].round(2).tolist() == [0.07, 0.13]
    assert found.loc["base", "95% from"] < 0 < found.loc["base", "to"]


@pytest.mark.parametrize("seed", range(6))
def test_measures_agree_with_fairlearn(lab, seed):
    people = random_people(seed)
    given = {"y_true": people["outcome"], "y_pred": people["decision"], "sensitive_features": people["group"]}
    measures = {
        "base": lambda truth, _: np.mean(truth),
        "selection": fair.selection_rate,
        "FPR": fair.false_positive_rate,
        "FNR": fair.false_negative_rate,
        "PPV": precision_score,
        "NPV": lambda truth, decision: precision_score(truth, decision, pos_label=0),
    }
    theirs, rates = fair.MetricFrame(metrics=measures, **given), lab["rates_by_group"](people)
    counts = lab["confusion_counts"](people["outcome"], people["decision"])
    matrix = confusion_matrix(people["outcome"], people["decision"])
    assert [[counts["TN"], counts["FP"]], [counts["FN"], counts["TP"]]] == matrix.tolist()
    assert rates.to_numpy() == pytest.approx(theirs.by_group.to_numpy())
    assert lab["criteria_gaps"](rates) == pytest.approx(
        {
            "independence": fair.demographic_parity_difference(**given),
            "separation": fair.equalized_odds_difference(**given),
            "sufficiency": theirs.difference()[["PPV", "NPV"]].max(),
        }
    )
    for row in rates.itertuples():
        assert lab["forced_fpr"](row.base, row.PPV, row.FNR) == pytest.approx(row.FPR)
        for rate in measures:
            own = people[people["group"] == row.Index]
            assert ones_and_zeros(own)[rate].mean() == pytest.approx(getattr(row, rate))


def test_the_four_fifths_ratio_is_fairlearns(lab):
    free, group = 1 - lab["pair"]["decision"], lab["pair"]["group"]
    theirs = fair.demographic_parity_ratio(free, free, sensitive_features=group)
    assert lab["rules"].loc["COMPAS", "four-fifths"] == round(theirs, 3)


def test_the_interval_covers_a_planted_gap_about_95_times_in_100(lab):
    rng = np.random.default_rng(1)
    samples = ((rng.random(100) < 0.4, rng.random(150) < 0.3) for _ in range(200))
    intervals = [lab["bootstrap_interval"](a, b, draws=200, seed=seed) for seed, (a, b) in enumerate(samples)]
    assert 0.9 <= np.mean([low <= 0.1 <= high for low, high in intervals]) <= 0.99


def test_the_supplied_interval_is_nearly_the_bootstraps(lab):
    black, white = (ones_and_zeros(rows)["FPR"].to_numpy() for _, rows in lab["pair"].groupby("group"))
    ends = lab["gaps"].loc["FPR", ["95% from", "to"]].tolist()
    assert ends == pytest.approx(lab["bootstrap_interval"](black, white), abs=0.005)


def test_wider_strata_leave_larger_gaps(lab):
    pair = lab["pair"]
    wide = pair.assign(priors=pd.cut(pair["priors_count"], [-1, 0, 3, np.inf]))
    alike, narrow = ["age_cat", "c_charge_degree", "priors"], lab["like_with_like"]
    assert lab["gap_within"](wide, "outcome", alike)["95% from"] > 0
    assert lab["gap_within"](wide.query("outcome == 0"), "decision", alike)["gap within"] > narrow["FPR"].iloc[0]


@pytest.mark.parametrize("hasty", ['looks["gap"].abs()', 'looks["gap"] + 1.96 * looks["error"]'])
def test_an_all_clear_without_whole_intervals_loses_points(lab, hasty):
    (source,), variables = code_of("3", "def audit("), dict(lab)
    exec(re.sub(r"farthest = .*", f"farthest = {hasty}", source), variables)
    assert share_of("03_fairness_criteria", audit_cases("03_fairness_criteria", 0), variables["audit"]) < 0.85


def test_a_small_real_group_gets_a_wide_interval(lab):
    row = lab["native_gaps"].loc["FPR"]
    assert row["95% from"] < -0.1 and row["to"] > 0.4


def test_a_group_with_no_positives_is_undefined(lab):
    people = pd.DataFrame({"group": list("aaaabb"), "outcome": [1, 1, 0, 0, 0, 0], "decision": [1, 0, 1, 0, 1, 0]})
    rates = lab["rates_by_group"](people)
    gaps = lab["criteria_gaps"](rates)
    assert isnan(rates.loc["b", "FNR"]) and isnan(gaps["separation"])
    assert fair.false_negative_rate([0, 0], [0, 1]) == 0  # as the lab warns
    assert gaps["independence"] == 0 and gaps["sufficiency"] == 0.5
    assert gap_table(people, "a", "b").loc["FNR", ["gap", "95% from", "to"]].isna().all()


@pytest.mark.filterwarnings("error")
def test_a_learners_table_leaves_undefined_what_it_cannot_tell(lab, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("Team;Late;Flag\nA;yes;yes\nA;no;yes\na;yes;no\nA;no;no\nB;no;no\n", encoding="utf-8")
    gaps = audit(lab, path)
    assert gaps.loc["selection", "gap"] == -0.5
    assert gaps.loc[["FNR", "PPV"], "gap"].isna().all() and gaps["to"].isna().all()


def test_a_learners_table_needs_two_groups(lab, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("team,late,flag\nA,1,1\nA,0,0\n", encoding="utf-8")
    with pytest.raises(LabError, match=r"FIRST and SECOND from \['A'\]"):
        audit(lab, path)


@pytest.mark.parametrize(
    ("name", "right", "slip", "advice"),
    [
        ("bootstrap_interval", r", size=len\(.\)", "", "Give rng.choice a size"),
        ("bootstrap_interval", r"(?s)gaps = \[\].*?b.mean\(\)\)", f"gaps = {ALL_AT_ONCE}", ".mean(axis=1)"),
        ("bootstrap_interval", r"rng.choice\(a, size=len\(a\)\)", "a[rng.integers(len(a) - 1, size=len(a))]", "last"),
        ("bootstrap_interval", r"default_rng\(seed\)", "default_rng(0)", "`seed`"),
        ("bootstrap_interval", r"range\(draws\)", "range(2000)", "`draws`"),
        ("confusion_counts", r"flagged & happened", "happened == 1 & flagged == 1", "with brackets"),
    ],
)
def test_a_common_slip_gets_advice_that_fits(lab, name, right, slip, advice):
    (source,) = code_of("3", f"def {name}(")
    variables = dict(lab)
    exec(re.sub(right, slip, source), variables)
    assert advice in try_visible(name, variables[name], exercises("03_fairness_criteria")[name]).advice


@pytest.mark.parametrize("kind", ["fair", "calibration", "threshold"])
def test_a_sealed_case_differs_from_the_reference_only_by_what_its_truth_says(kind, monkeypatch):
    dealer = dealer_of("03_fairness_criteria")
    population = dealer.population
    monkeypatch.setattr(dealer, "population", lambda *args: 10**6 + 1000 * population(*args))
    table, truth = dealer.deal_case(np.random.default_rng(0), kind)
    for gap in dealer.fitted_gaps(table):
        is_planted = truth.choices == {key: [choice] for key, choice in gap.named.items()}
        assert gap.size == pytest.approx(truth.size if is_planted else 0, abs=0.001)
