"""Where scripts are dropped, no slider is left to move beside old numbers. tests/browser moves the sliders."""

from biasgrade.scoring.sanitise import safe_html
from biaslab.notebook import sliders


def test_a_page_without_scripts_shows_the_first_view_and_says_what_to_run(monkeypatch):
    shown = []
    monkeypatch.setattr(sliders, "display", lambda value, **_: shown.append(value))
    sliders.sliders(lambda a, b: f"<b>{a} and {b}</b><script></script>", {"first": 5, "second": 4}, low=1, high=7)
    page = safe_html(shown[0]["text/html"])
    assert "<b>5 and 4</b>" in page and "run this notebook" in page and "5 (first), 4 (second)" in page
    assert "7 and 4" not in page
