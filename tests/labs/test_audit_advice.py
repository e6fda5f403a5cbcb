"""What the check says of an audit that goes wrong in a known way, on the open cases of labs 1 and 4."""

import math

import pytest

from biasgrade.lab.sealed import audit_form_of, dealer_of
from biaslab.checks.finding import AuditForm, Between
from biaslab.checks.scorecard import scorecard
from biaslab.notebook.audit_advice import advice
from biaslab.notebook.sealed import Deal, deal_file

LABS = ["01_ner_gender_bias", "04_mitigation"]


def told(lab, audit):
    """`audit` gets a case's table, and a sound finding on it."""
    form, cases = audit_form_of(lab), Deal(deal_file(lab)).open_cases()
    findings = [form.read(audit(case.args["table"], case.expected["sound"][0])) for case in cases]
    card = scorecard(form, cases, findings)
    assert card.share < 1
    return advice(form, card, cases, findings)


@pytest.mark.parametrize("lab", LABS)
def test_false_alarms_from_many_looks_and_from_a_confounder_are_told_apart(lab):
    shortcuts = dealer_of(lab).UNSOUND
    assert "number of looks" in told(lab, lambda table, _: shortcuts["many looks at 5% each"](table))
    assert "confounder" in told(lab, lambda table, _: shortcuts["no adjustment"](table))


@pytest.mark.parametrize("lab", LABS)
def test_an_all_clear_from_estimates_alone_loses_points_where_the_data_are_thin(lab):
    said = told(lab, lambda table, _: dealer_of(lab).UNSOUND["an all-clear from estimates alone"](table))
    assert "hasty all-clears" in said and " thin " in said and "whole interval" in said


@pytest.mark.parametrize("lab", LABS)
def test_an_interval_copied_from_the_rules_loses_points(lab):
    def copied(_, sound):
        least = dealer_of(lab).least_planted(sound.get("where"))
        return sound | {"size": (least, 2 * least)}

    assert "interval of sound width" in told(lab, copied)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda low, high: (low - 2 * (high - low), high + 2 * (high - low)), "5.0 times as wide"),
        (lambda low, high: (low, low), "too narrow"),
        (lambda low, high: (0.75 * low + 0.25 * high, 0.25 * low + 0.75 * high), "0.5 times as wide"),
        (lambda low, high: (low + 0.3, high + 0.3), "wrong place"),
    ],
)
def test_a_poor_interval_is_told_how(change, words):
    assert words in told(LABS[0], lambda _, sound: sound | {"size": change(*sound.get("size", (0, 0)))})


def test_a_reversed_sign_is_named_once():
    other = {"girls": "boys", "boys": "girls"}
    said = told(LABS[0], lambda _, sound: sound | {"against": other.get(sound.get("against"), sound.get("against"))})
    assert "mix-up is in 'against'" in said and "sign" in said and len(said.splitlines()) == 1


def test_a_missing_look_is_traced_to_its_kind():
    said = told(LABS[1], lambda _, sound: {"verdict": "cannot tell"} if sound.get("where") == "everywhere" else sound)
    assert "'a proxy'" in said and "'levelled down'" in said


@pytest.mark.parametrize(
    ("size", "words"),
    [
        (None, "has no 'size'"),
        (0.2, "a single number"),
        ((0.3, 0.1), "high end first"),
        ((math.nan, 0.1), "nan or infinite"),
        (("0.1", "0.3"), "not a plain number"),
        ((0.1, 0.2, 0.3), "not a pair"),
        ((-0.3, -0.1), "is negative"),
        ((0.1, 0.3), "too small"),
        ((200, 300), "too large"),
    ],
)
def test_a_refused_size_is_told_why_and_never_quoted(size, words):
    said = AuditForm("sealed_audit", {}, Between(1, 100)).problem({"verdict": "biased", "size": size})
    assert words in said and "0.3" not in said
