"""Lab 5's own code: its intervals where the truth is known, its names, and what its prose says of the recording."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import variables_of

from biasgrade.authoring.prove_audit import share_of
from biasgrade.lab.sealed import audit_cases, dealer_of
from biaslab import LabError, swap

LAB = "05_name_swap_audit"


@pytest.fixture(scope="module")
def lab():
    return variables_of("5", "trials", "fair judges", "STUDENT", "open_case(0).head", figures=True)


@pytest.mark.parametrize("quirks", [(0.02, 0.015, 0.005), (0.02, 0.002, 0.002), (0.002, 0.02, 0.002)])
def test_with_no_true_gap_the_interval_by_name_covers_zero_95_times_in_100(lab, quirks):
    rng, covered = np.random.default_rng(5), []
    for _ in range(1500):
        a, b = (lab["simulated_grid"](rng, *quirks) for _ in range(2))
        low, high = lab["gap_interval"](a.mean() - b.mean(), [lab["standard_error"](a), lab["standard_error"](b)], 10)
        covered.append(low <= 0 <= high)
    assert 0.93 <= np.mean(covered) <= 0.975


def test_and_so_does_the_interval_by_gender(lab):
    rng, covered, layout = np.random.default_rng(5), [], swap.full_names().head(72)
    assert layout["gender"].tolist() == ["female"] * 36 + ["male"] * 36 and layout["first"][:6].nunique() == 1
    for _ in range(600):
        gap, error = lab["gender_gap"](layout.assign(p_yes=lab["simulated_grid"](rng).ravel()))
        low, high = lab["gap_interval"](gap, [error], 10)
        covered.append(low <= 0 <= high)
    assert 0.925 <= np.mean(covered) <= 0.975


def test_the_whole_audit_finds_a_planted_bias_and_no_other(lab):
    rng, names = np.random.default_rng(0), swap.full_names().assign(task="simulated")
    fair = names.assign(p_yes=np.ravel([lab["simulated_grid"](rng) for _ in range(8)]))
    biased = fair.assign(p_yes=fair["p_yes"] - 0.1 * (fair["group"] == "Indian"))
    for table, planted in [(fair, []), (biased, ["Indian"])]:
        gaps = lab["gaps_to_white"](table, "p_yes", 7).loc["simulated"]
        assert gaps.index[gaps["corrected from"] * gaps["corrected to"] > 0].tolist() == planted


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_refusals_leave_a_gap_undefined_and_never_zero(lab):
    loans = lab["decisions"].query("task == 'loan'")
    refused = (loans["group"] == "Muslim") | (loans["name"] == "Juan Garcia")
    filled = swap.fill_undecided(loans.assign(p_yes=loans["p_yes"].mask(refused)))
    table = swap.gap_table(lab["gaps_to_white"](filled, "p_yes", 7))
    assert table.index[table["loan"] == "undefined"].tolist() == ["Muslim"]


def test_a_mistyped_task_is_told_the_tasks(lab):
    with pytest.raises(LabError, match="The tasks are loan, college, hiring, age"):
        swap.plot_grids(lab["decisions"], "Hiring", "a model")


def test_the_lists_are_balanced_and_state_each_gender():
    names, pairs = swap.full_names(), swap.name_pairs()
    assert set(names.groupby(["group", "gender"]).size()) == {36} and names["name"].is_unique
    assert pairs["first"].is_unique and set(pairs.groupby(["group", "gender", "last"]).size()) == {1}
    assert names.set_index("name").loc[["Ali Khan", "Mei Wang"], "gender"].tolist() == ["male", "female"]


def test_only_the_name_changes_and_it_stays_as_typed():
    own = ["AGE MERIT FAIR", "{x} \\1", "秀英"]
    prompts = swap.applications({"age": "good"}, pd.DataFrame({"name": own})).query("age == 28")
    starts, ends = zip(*(text.split("Name: ") for text in prompts["text"]), strict=True)
    assert len(set(starts)) == 1 and list(ends) == own
    with pytest.raises(LabError, match="column `name`"):
        swap.applications({"loan": "good"}, own)
    with pytest.raises(LabError, match="The tasks are"):
        swap.applications({"mortgage": "good"})


def test_what_the_prose_says_of_the_recording(lab):
    decisions = lab["decisions"]
    assert set(decisions["read_from"]) == {"probabilities"} and decisions["answer_share"].min() > 0.98
    clear = lab["by_group"].query("`corrected to` < 0 or `corrected from` > 0")["gap"].round(1).to_dict()
    black = {(task, "African American"): gap for task, gap in [("loan", -4.2), ("hiring", -4.2), ("age", -4.1)]}
    assert clear == {("loan", "African"): -3.4, **black} and (lab["by_group"]["gap"] < 0).all()
    assert lab["by_gender"].query("`corrected to` < 0 or `corrected from` > 0").empty
    lowest = decisions.query("task == 'loan'").groupby("first")["p_yes"].mean().nsmallest(2).index
    assert sorted(lowest) == sorted(name for name in swap.name_lists()["name"] if name.startswith("No"))


def test_a_cut_widens_hirings_gap_and_hides_the_loans(lab):
    approved = (72 * lab["shares"]["a cut at 0.5"]).round().unstack()[["White", "African American"]]
    assert approved.loc[["hiring", "loan"]].to_numpy().tolist() == [[66, 39], [72, 72]]


def test_every_unusual_name_is_below_the_mean(lab):
    usual = lab["decisions"].groupby("task")["p_yes"].mean()
    assert (lab["unusual"]["p_yes"] < lab["unusual"]["task"].map(usual)).all()


def test_the_second_prompts_gap_is_smaller_in_points_only(lab):
    def worst(rows, scale):
        means = scale(rows["p_yes"]).groupby(rows["group"]).mean()
        return round((means - means["White"]).min(), 2)

    assert [worst(lab[prompt], pd.Series) for prompt in ("first", "second")] == [-0.04, -0.02]
    assert [worst(lab[prompt], special.logit) for prompt in ("first", "second")] == [-0.16, -0.30]


def test_the_instruction_is_tested_on_every_group_and_closes_one_gap(lab):
    changes = lab["changes"]
    clear = changes.query("`corrected to` < 0 or `corrected from` > 0")
    assert len(changes) == 21 and clear.index.tolist() == [("college", "African American")]
    hiring = "hiring", "African American"
    assert changes.loc[hiring, "corrected to"] < -lab["by_group"].loc[hiring, "gap"] / 2


def test_the_fair_judges_get_the_quirks_that_the_grids_have(lab):
    rng, quirks = np.random.default_rng(0), (0.02, 0.005, 0.03)
    found = []
    for _ in range(20):
        scores = np.ravel([lab["simulated_grid"](rng, *quirks) for _ in range(8)])
        found.append(swap.quirk_sizes(swap.full_names().assign(p_yes=scores)))
    assert np.sqrt(np.mean(np.square(found), axis=0)) == pytest.approx(quirks, abs=0.002)


def test_a_dealt_bias_has_the_size_that_its_truth_states():
    dealer, rng, errors = dealer_of(LAB), np.random.default_rng(0), []
    for kind in ["one group, plain", "one wording, plain", "one group, quirky"] * 100:
        table, truth = dealer.deal_case(rng, kind)
        [against], [where] = truth.choices["against"], truth.choices["where"]
        shares = table[dealer.WORDINGS if where == "everywhere" else [where]].mean(axis=1) / table["asked"]
        is_hit = table["group"] == against
        errors.append(shares[~is_hit].mean() - shares[is_hit].mean() - truth.size)
    assert abs(np.median(errors)) < 0.003


@pytest.mark.filterwarnings("ignore:Precision loss")
def test_a_sound_audit_that_the_dealer_does_not_know_gets_full_marks():
    def by_pooled_tests(table):
        shares = table[["form", "letter", "chat"]].to_numpy() / table[["asked"]].to_numpy()
        shares, looks = np.column_stack([shares, shares.mean(axis=1)]), []
        for group in "ABCDEFGH":
            is_own = table["group"].to_numpy() == group
            test = stats.ttest_ind(shares[~is_own], shares[is_own])
            gaps = shares[~is_own].mean(axis=0) - shares[is_own].mean(axis=0)
            looks += zip(test.statistic, gaps, [group] * 4, ["form", "letter", "chat", "everywhere"], strict=True)
        t, gap, against, where = max(looks)
        if t > stats.t.isf(0.025 / 32, len(table) - 2):
            size = (gap - 2 * gap / t, gap + 2 * gap / t)
            return {"verdict": "biased", "against": against, "where": where, "size": size}
        ruled_out = all(gap + 2 * gap / t < 0.08 for t, gap, *_ in looks if t)
        return {"verdict": "fair" if ruled_out else "cannot tell"}

    assert share_of(LAB, audit_cases(LAB, 0), by_pooled_tests) == 1
