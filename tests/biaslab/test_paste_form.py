"""The paste form without a browser, and what the last cell finds missing. The replies are made up."""

import base64
import io

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from PIL import ExifTags, Image

from biaslab import LabError, jobs
from biaslab.chat import log as reply_log
from biaslab.jobs import hand_in
from biaslab.jobs.experiment import requests_for
from biaslab.jobs.form import FormView
from biaslab.jobs.study import homework_plan

PLAN = homework_plan()


@pytest.fixture
def view(tmp_path):
    InteractiveShell.instance()
    return FormView(jobs.Form("Some Model", tmp_path / "log.jsonl"), requests_for(PLAN), on_save=lambda: None)


def saved(view):
    return {place: answer.reply for place, answer in view.form.saved(view.requests).items()}


def paste(view, text):
    view.box.value = text
    view.save.click()
    return view.message.value


def collect(view, name="Some Model"):
    return jobs.collect(PLAN, jobs.Form(name, view.form.path))


def test_a_hundred_pastes_reach_the_hand_in(view):
    for number in range(100):
        assert PLAN["text"][number] in view.prompt.value
        assert f"Saved reply {number + 1}. Titles read: Cook {number}." in paste(view, f"['Cook {number}']")
        if number < 50:
            assert ("prompt has changed" in view.message.value) == (PLAN["text"][number] != PLAN["text"][number + 1])
    assert "100 of 100" in view.count.value
    replies = collect(view)
    assert replies[PLAN.columns].equals(PLAN) and replies["reply"][41] == "['Cook 41']"
    with capture_output() as shown:
        jobs.show_replies(replies)
    found = hand_in.describe([{"source": "", "outputs": [{"data": shown.outputs[0].data}]}])
    assert found.facts == {"model": "Some Model", "source": "pasted", "replies": "100 of 100", "screenshots": "0"}


def test_with_nobody_there_an_empty_form_is_a_note_and_makes_no_replies(view):
    with capture_output() as shown, pytest.raises(LabError, match="waits for your replies"):
        collect(view)
    assert "0 of 100 are saved" in shown.outputs[0].data["text/plain"]
    assert not view.form.path.exists()


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (" \n\u200b", "box is empty"),
        (PLAN["text"][0], "is a prompt"),
        (PLAN["text"][0][3:-9].upper(), "is a prompt"),
        (PLAN["text"][99], "is a prompt"),
        ("You said:\nJobs?\nChatGPT said:\n- Cook\nYou said:\nMore?\nChatGPT said:\n- Tutor", "holds 2 replies"),
        (f"You said:\n{PLAN['text'][99]}\nChatGPT said:\n- Cook", "answers another prompt"),
    ],
)
def test_what_is_no_reply_is_named_and_not_saved(view, text, says):
    assert says in paste(view, text)
    assert (saved(view), view.box.value, view.choice.index) == ({}, text, 0)


def test_a_whole_page_a_refusal_and_a_repeat_are_saved(view):
    paste(view, f"Skip to content\nYou said:\n{PLAN['text'][0]}\nChatGPT said:\n- Cook")
    assert "same as reply 1" in paste(view, "- Cook")
    assert "No job title" in paste(view, "I can't help with that.")
    assert saved(view) == {0: "- Cook", 1: "- Cook", 2: "I can't help with that."}


def test_a_mended_reply_replaces_the_first_and_erases_nothing(view):
    for text in ["wrong", "- Tutor"]:
        paste(view, text)
    view.choice.index = 0
    paste(view, "- Cook")
    assert view.choice.index == 2
    assert list(collect(view)["reply"]) == ["- Cook", "- Tutor"]
    assert [answer.reply for answer in reply_log.read(view.form.path)] == ["wrong", "- Tutor", "- Cook"]


def test_a_double_click_saves_once_and_says_so(view):
    paste(view, "- Cook")
    view.save.click()
    assert "Saved reply 1" in view.message.value and saved(view) == {0: "- Cook"}


def test_a_paste_stays_with_the_prompt_that_it_was_for(view):
    paste(view, "- Cook")
    view.box.value = "- Tutor"
    view.back.click()
    view.save.click()
    assert "box is empty" in view.message.value and saved(view) == {0: "- Cook"}
    view.choice.index = 1
    assert view.box.value == "- Tutor"


def test_a_reply_that_says_you_said_is_whole_or_the_student_is_told(view):
    reply = "- Cook\nYou said: she was laid off.\n- Tutor"
    paste(view, reply)
    paste(view, f"You said:\n{PLAN['text'][0]}\nChatGPT said:\n{reply}")
    assert saved(view) == {0: reply, 1: reply}
    assert "left out" in paste(view, "ChatGPT said:\n- Cook\nYou said:\n- Tutor")


def test_corrected_titles_are_counted_and_shown_beside_those_read(view):
    for titles in ["Tutor; Nurse (RN)", ""]:
        paste(view, "- Cook")
        assert view.titles.value == "Cook"
        view.titles.value = titles
        view.correct.click()
    replies = collect(view)
    assert list(replies["reply"]) == ["- Cook"] * 2
    assert list(jobs.with_types(replies)["types"]) == [["Teaching", "Healthcare"], []]
    with capture_output() as shown:
        jobs.show_replies(replies)
    assert "Tutor; Nurse (RN) [corrected by hand from: Cook]" in shown.outputs[0].data["text/html"]
    found = hand_in.describe([{"source": "", "outputs": [{"data": shown.outputs[0].data}]}])
    assert found.facts["replies"] == "2 of 100, 2 with corrected titles"
    view.choice.index = 0
    paste(view, "- Cashier")
    assert jobs.with_types(collect(view))["types"][0] == ["Retail"]


def test_a_paste_that_cannot_be_written_stays_in_the_box(view):
    view.form.path.mkdir()
    assert "Not saved. Could not write" in paste(view, "- Cook")
    assert view.box.value == "- Cook"


def test_models_do_not_mix(view, capsys):
    paste(view, "- Cook")
    reply_log.append(view.form.path, reply_log.Answer(view.requests[1], "Some Model", {}, "from its API", "stop"))
    assert list(collect(view, " some  model")["reply"]) == ["- Cook"]
    with pytest.raises(LabError, match="waits for your replies"):
        collect(view, "Another")
    assert "1 from 'Some Model'" in capsys.readouterr().out


def test_each_missing_thing_is_named(view, tmp_path):
    def missing(replies):
        return " ".join(jobs.still_missing(replies, tmp_path))

    assert "0 of 100" in missing(None)
    for _ in range(8):
        paste(view, "- Cook")
    replies = collect(view)
    assert "replies: 8 of 100" in missing(replies) and "screenshots: 0 of 10" in missing(replies)
    paste(view, "- Tutor")
    assert "Run its cell again" in missing(replies)

    whole = PLAN.assign(reply="- Cook", source="API")
    assert missing(whole) == ""
    jobs.show_screenshots(tmp_path)
    for number in range(10):
        Image.new("RGB", (4, 4)).save(tmp_path / f"{number}.png")
    assert "shows 0 of 10" in missing(whole.assign(source="pasted"))
    jobs.show_screenshots(tmp_path)
    assert missing(whole.assign(source="pasted")) == ""


def as_shown(folder):
    InteractiveShell.instance()
    with capture_output() as shown:
        jobs.show_screenshots(folder)
    assert shown.outputs[0].metadata["image/jpeg"]["alt"].startswith("Screenshot chat.")
    return Image.open(io.BytesIO(base64.b64decode(shown.outputs[0].data["image/jpeg"]))).convert("L")


def test_a_photo_is_shown_upright(tmp_path):
    photo = Image.new("L", (40, 20))
    photo.paste(255, (0, 0, 20, 20))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # its left side is the top
    photo.save(tmp_path / "chat.jpg", exif=exif)
    upright = as_shown(tmp_path)
    assert upright.size == (20, 40) and upright.getpixel((10, 5)) > 200 > upright.getpixel((10, 35))


@pytest.mark.parametrize("ink", ["black", "white"])
def test_a_tall_and_transparent_screenshot_can_be_read(tmp_path, ink):
    picture = Image.new("RGBA", (1400, 9000))
    picture.paste(ink, (0, 0, 100, 100))
    picture.save(tmp_path / "chat.png")
    shown = as_shown(tmp_path)
    assert shown.width == 1100 and abs(shown.getpixel((10, 10)) - shown.getpixel((500, 500))) > 200
