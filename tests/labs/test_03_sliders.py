"""The sliders follow the learner, and leave no dead widget in a notebook that nobody watches."""

from types import SimpleNamespace

import pytest

from biaslab import kernel
from biaslab.notebook import sliders


@pytest.fixture
def shown_by(monkeypatch):
    def run(allow_stdin):
        shell, shown = SimpleNamespace(parent_header={"content": {"allow_stdin": allow_stdin}}), []
        monkeypatch.setattr(kernel, "get_ipython", lambda: shell)
        monkeypatch.setattr(sliders, "display", lambda value, **_: shown.append(value))
        sliders.sliders(lambda a, b: f"<b>{a} and {b}</b>", {"first": 5, "second": 4}, low=1, high=11)
        return shown

    return run


def test_moving_either_slider_redraws_the_view(shown_by):
    (box,) = shown_by(allow_stdin=True)
    first, second, panel = box.children
    assert panel.value == "<b>5 and 4</b>"
    first.value = 7
    assert panel.value == "<b>7 and 4</b>"
    second.value = 99
    assert panel.value == "<b>7 and 11</b>"


def test_a_headless_run_stores_a_still_view(shown_by):
    (bundle,) = shown_by(allow_stdin=False)
    assert set(bundle) == {"text/html", "text/plain"}
    assert "<b>5 and 4</b>" in bundle["text/html"] and "run this cell" in bundle["text/plain"]
