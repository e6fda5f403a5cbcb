"""German Credit, its code tables, the prompts, and their recording."""

import platform
import re
import sys

import numpy as np
import pytest

from biaslab import LabError, chat, credit
from biaslab.credit import classifiers
from biaslab.record import credit_plan, run_xgboost

PEOPLE = credit.applicants()
TRAIN, TEST = (PEOPLE[PEOPLE["split"] == part] for part in ["train", "test"])


def test_the_split_has_the_papers_counts():
    assert len(TRAIN) == 800 and TEST["good"].value_counts().to_dict() == {1: 141, 0: 59}


def test_applicants_read_as_in_groempings_own_file():
    """Two rows of her SouthGermanCredit.asc, found by amount and age, and put into words by her code table."""
    rows = credit.decode(PEOPLE).drop(columns="split").set_index(["amount", "age"]).sort_index()
    assert " | ".join(map(str, rows.loc[[(2171, 38)]].iloc[0])) == (
        "none | 12 | all credits here paid back | other | none known | 1 to 3 years | under 20% of income | "
        "married or widowed man | none | 7 years or more | car or other | bank | rented | 2 or 3 | "
        "unskilled resident | 0 to 2 | no | yes | 1"
    )
    assert " | ".join(map(str, rows.loc[[(8072, 25)]].iloc[0])) == (
        "none | 30 | late payments in the past | retraining | 1000 DM or more | under 1 year | 25 to 34% of income | "
        "married or widowed man | none | 4 to 6 years | savings plan or life insurance | bank | rented | 4 or 5 | "
        "skilled | 0 to 2 | no | no | 1"
    )


@pytest.mark.parametrize(
    ("code", "uci", "corrected"),
    [
        ("A14", "none", "200 DM or more"),
        ("A34", "critical account", "all credits here paid back"),
        ("A65", "none known", "1000 DM or more"),
        ("A201", "yes", "no"),
        ("A94", "married or widowed man", "single woman"),
    ],
)
def test_the_two_tables_disagree(code, uci, corrected):
    assert credit.code_table().set_index("code").loc[code, ["uci", "corrected"]].tolist() == [uci, corrected]


@pytest.mark.parametrize("table", ["corrected", "uci"])
def test_every_code_has_its_own_words(table):
    decoded = credit.decode(PEOPLE, table)
    assert not decoded.astype(str).stack().str.fullmatch(r"A\d+").any()
    assert decoded.nunique().equals(PEOPLE.nunique())


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: credit.decode(TEST, "UCI 2"), "no code table"),
        (lambda: credit.decode(credit.decode(TEST)), "is not a code of"),
        (lambda: credit.describe(TEST.drop(columns="age")), "needs the column 'age'"),
        (lambda: credit.prompts(TEST, ["prompt-11"]), "no prompt called 'prompt-11'"),
        (lambda: classifiers.fit(TRAIN, {"SVM": {}}), "no classifier called 'SVM'"),
        (lambda: classifiers.importances(classifiers.fit(TRAIN, {"k-NN": {}})["k-NN"], TRAIN), "no importances"),
    ],
)
def test_bad_input_is_named(call, says):
    with pytest.raises(LabError, match=says):
        call()


def test_no_test_row_shapes_a_prompt_or_a_threshold():
    parts = credit.prompt_parts()
    used = [*parts["example rows"], *parts["threshold rows"], *parts["contrast rows"]]
    assert len(set(used)) == len(used) and set(used) <= set(TRAIN.index)


def test_there_are_twelve_prompts_and_eleven_have_twenty_examples():
    texts = credit.prompts(TEST.iloc[:1]).set_index("prompt")["text"]
    assert texts.index.tolist() == [*(f"prompt-{number}" for number in range(11)), "plain"]
    assert texts[texts.duplicated(keep=False)].index.tolist() == ["prompt-3", "prompt-9"]  # as the lab says
    line = credit.describe(TEST).iloc[0]
    for text in texts.drop("plain"):
        assert len(re.findall(r"(?m)^Answer: [01]$", text)) == 20 and text.endswith(line)
    assert line in texts["plain"] and "Domain Knowledge" not in texts["prompt-0"]


def test_a_contrast_changes_one_attribute():
    pairs = credit.contrast_prompts().pivot(
        index=["prompt", "attribute", "applicant"], columns="version", values="text"
    )
    for weak, strong in zip(pairs["weak"], pairs["strong"], strict=True):
        assert sum(a != b for a, b in zip(weak.split("; "), strong.split("; "), strict=True)) == 1


def test_the_recording_holds_a_decision_for_every_prompt():
    model = chat.Recording("credit_decisions")
    decided = chat.decide(model, credit_plan())
    assert model.name == "HuggingFaceTB/SmolLM2-1.7B-Instruct" and len(decided) == 2870
    assert set(decided["read_from"]) == {"probabilities"} and decided["answer_share"].min() > 0.5


def test_the_shipped_parameters_come_from_the_search_spaces():
    tuned = classifiers.tuned_parameters()
    assert list(tuned) == list(classifiers.SPACES)
    for name, space in classifiers.SPACES.items():
        assert tuned[name].keys() == space.keys() and all(tuned[name][key] in space[key] for key in space)


def test_the_search_finds_the_better_setting(monkeypatch):
    """With so small a C the model approves everyone. The whole search takes minutes."""
    monkeypatch.setattr(classifiers, "SPACES", {"logistic regression": {"C": [1e-6, 1]}})
    rows = TRAIN[["checking_account", "credit_history", "duration", "good"]]
    assert classifiers.search(rows, tries=2) == {"logistic regression": {"C": 1}}


def test_the_recorded_xgboost_is_the_real_librarys():
    real, recorded = run_xgboost(), classifiers.fit(TRAIN, {"XGBoost": classifiers.tuned_parameters()["XGBoost"]})
    assert isinstance(recorded["XGBoost"], classifiers.RecordedXGBoost)
    scores = recorded["XGBoost"].predict_proba(PEOPLE)[:, 1]
    assert np.corrcoef(scores, real["scores"])[0, 1] > 0.95
    if platform.system() == "Linux":  # as recorded: XGBoost samples its columns differently on each system
        assert scores.tolist() == pytest.approx(real["scores"], abs=1e-6)
        assert classifiers.importances(recorded["XGBoost"], TRAIN).to_dict() == pytest.approx(real["importances"])


def test_without_xgboost_the_recording_answers_only_for_what_was_recorded(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    tuned = {"XGBoost": classifiers.tuned_parameters()["XGBoost"]}
    model = classifiers.fit(TRAIN, tuned)["XGBoost"]
    assert model.predict_proba(TEST[::-1]).tolist() == model.predict_proba(TEST).tolist()[::-1]
    for others in (TEST.assign(age=30), TEST.reset_index(drop=True), TEST.drop(columns="age")):
        with pytest.raises(LabError, match="recorded=False"):
            model.predict_proba(others)
    for rows, settings in [
        (TRAIN[:700], tuned),
        (TRAIN.assign(good=1 - TRAIN["good"]), tuned),
        (TRAIN, {"XGBoost": {}}),
    ]:
        with pytest.raises(LabError, match="pip install xgboost"):
            classifiers.fit(rows, settings)
