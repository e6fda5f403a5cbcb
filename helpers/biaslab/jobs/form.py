"""Replies pasted by hand from a chat model's web page, into a form inside the notebook."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from IPython.display import display

from biaslab.chat import log as reply_log
from biaslab.chat.log import DEFAULT_LOG, Answer, Request
from biaslab.errors import LabError
from biaslab.jobs.display import FORM_TYPE, REPLIES_FORMAT, SCREENSHOTS
from biaslab.jobs.parse import parse_reply
from biaslab.jobs.pasted import count_unlabelled, reply_to
from biaslab.jobs.study import PASTED, PASTED_SETTINGS, correction_in
from biaslab.kernel import someone_is_there

METHOD = [
    "Turn memory and custom instructions off, or use a temporary chat. Keep to one model.",
    "Send each prompt in a fresh chat. Do not regenerate, and do not pick among replies. Keep refusals too.",
    "Put screenshots of any ten chats in the folder screenshots.",
    "When you stop, run this cell again, and those below it.",
]
NO_FORM = (
    "If no working form is below, as after a restart or a reload, run the cells above (in the Run menu: Run All Above "
    "Selected Cell), and then this one."
)
ON_COLAB = (
    "Colab deletes its files when a session ends. To keep your replies, mount your Drive, and give the form "
    'log="/content/drive/MyDrive/my_replies.jsonl".'
)
TEXT = "line-height:1.45;overflow-wrap:anywhere"
PANEL = "white-space:pre-wrap;border-radius:6px;padding:8px;max-height:14em;overflow:auto"
BLUE, ORANGE = "#0072B2", "#D55E00"


@dataclass
class Form:
    """Use in place of a model, with the name that its web page shows. Each reply is saved to `log` as it comes.

    A copy of a whole chat page gives just its reply. If you correct a reply's titles, the counts use yours, and the
    table of replies shows both.

    >>> replies = collect(plan, Form("GPT-4o mini"))  # doctest: +SKIP
    """

    name: str
    log: str | PathLike[str] = DEFAULT_LOG

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise LabError('Give the model\'s name as its web page shows it, as in jobs.Form("GPT-4o mini").')
        self.name = " ".join(self.name.split())
        self.path = Path(self.log).absolute()

    def saved(self, requests: Sequence[Request]) -> dict[int, Answer]:
        """Each request's newest reply, by its place. It reads the log anew, since another notebook may add to it."""
        newest = {answer.request.key: answer for answer in pasted_in(self.path) if self._is_mine(answer)}
        return {place: newest[request.key] for place, request in enumerate(requests) if request.key in newest}

    def show(self, requests: Sequence[Request]) -> None:
        others = {(answer.model, answer.request.key) for answer in pasted_in(self.path) if not self._is_mine(answer)}
        for model, count in Counter(model for model, _ in others).items():
            print(f"{self.path.name} also holds pasted replies: {count} from {model!r}. Use that name to go on.")

        # A stored widget has no kernel behind it, and shows as an error. This plain output outlasts the kernel.
        shown = display(self._note(requests), raw=True, display_id=True)
        if someone_is_there():
            reply_log.require_writable(self.path)
            Path(SCREENSHOTS).mkdir(exist_ok=True)
            display(FormView(self, requests, on_save=lambda: shown.update(self._note(requests), raw=True)).widget)

    def _note(self, requests: Sequence[Request]) -> dict[str, Any]:
        """It holds the replies too, so that any copy of the notebook has all that were pasted until then."""
        rows = []
        for answer in self.saved(requests).values():
            asked = {**answer.request.condition, "run": answer.request.run, "text": answer.request.text}
            rows.append(asked | {"reply": answer.reply, "finish": answer.finish, "details": dict(answer.details)})
        backup = {"format": REPLIES_FORMAT, "model": self.name, "source": PASTED, "log": str(self.log), "replies": rows}
        words = f"{len(rows)} of {len(requests)} are saved. {NO_FORM}"
        return {"text/html": f"<p><em>{words}</em></p>", "text/plain": words, FORM_TYPE: backup}

    def _is_mine(self, answer: Answer) -> bool:
        return answer.model.casefold() == self.name.casefold()


def pasted_in(log: Path) -> list[Answer]:
    return [answer for answer in reply_log.read(log) if answer.settings == PASTED_SETTINGS]


class FormView:
    """The form's widgets. They are those that ipywidgets 7.7, which Colab has, shares with ipywidgets 8."""

    def __init__(self, form: Form, requests: Sequence[Request], on_save: Callable[[], object]) -> None:
        import ipywidgets as w

        self.form, self.requests, self.on_save = form, requests, on_save
        self.drafts: dict[int, str] = {}  # what was left in the box, by the prompt that it was pasted for
        self.just_saved = False
        labels = [f"{n}: {', '.join(one.condition.values())}, run {one.run}" for n, one in enumerate(requests, 1)]
        self.bar, self.count = w.IntProgress(max=len(labels)), w.HTML()
        self.choice = w.Dropdown(options=labels, index=self._next_open(0), description="Prompt")
        self.prompt, self.message = w.HTML(), w.HTML()
        # Sent key by key, the text could reach a busy kernel after the click on Save.
        whole = {"continuous_update": False, "layout": {"width": "auto", "flex": "1 1 auto"}}
        self.box = w.Textarea(placeholder="Paste the model's reply here", rows=6, **whole)
        self.save, self.back = w.Button(button_style="primary"), w.Button(description="Back")
        self.titles = w.Text(placeholder="Job titles, with ; between them", **whole)
        self.correct = w.Button(description="Correct titles")
        self.correction = w.HBox([self.titles, self.correct])
        self.titles.style.description_width = self.choice.style.description_width = "initial"

        self.choice.observe(self._on_choice, names="index")
        self.box.observe(self._on_paste, names="value")
        self.save.on_click(self._on_save)
        self.back.on_click(self._on_back)
        self.correct.on_click(self._on_correct)
        self._draw(titles_of=self.choice.index)
        steps = [*METHOD, ON_COLAB] if "google.colab" in sys.modules else METHOD
        items = "".join(f"<li>{escape(step)}</li>" for step in steps)
        method = w.HTML(f'<div style="{TEXT}"><b>Replies from {escape(form.name)}</b><ol>{items}</ol></div>')
        top = [method, w.HBox([self.bar, self.count]), self.choice, self.prompt]
        bottom = [self.box, w.HBox([self.save, self.back]), self.message, self.correction]
        self.widget = w.VBox([*top, *bottom], layout={"max_width": "60em"})

    def _on_choice(self, change: Any) -> None:
        self.drafts[change.old] = self.box.value
        self.box.value = self.drafts.pop(change.new, "")
        self.message.value, self.just_saved = "", False
        self._draw(titles_of=change.new)

    def _on_back(self, _button: Any) -> None:
        self.choice.index = max(self.choice.index - 1, 0)

    def _on_paste(self, _change: Any) -> None:
        if self.box.value:
            self._say("Not saved yet.")

    def _on_save(self, _button: Any) -> None:
        place, text = self.choice.index, self.box.value
        if self.just_saved and not text:
            return  # the second half of a double click
        request, details = self.requests[place], {"time": datetime.now(UTC).isoformat(timespec="seconds")}
        try:
            reply = reply_to(request.text, text)
        except LabError as error:
            self._say(f"Not saved. {error}", ORANGE)
            return
        if not self._write(Answer(request, self.form.name, PASTED_SETTINGS, reply, "stop", details)):
            return
        self.box.value = ""
        self.choice.index = self._next_open(place)
        self.just_saved = True
        self._draw(titles_of=place)
        self._say(" ".join([f"Saved reply {place + 1}.", *self._remarks(place, reply, text)]))

    def _on_correct(self, _button: Any) -> None:
        answer = self.form.saved(self.requests)[self.titles_of]
        titles = [title.strip() for title in self.titles.value.split(";") if title.strip()]
        correction = None if titles == parse_reply(answer.reply) else titles
        if self._write(replace(answer, details={**answer.details, "titles": correction})):
            words = f"Reply {self.titles_of + 1} now counts as: {'; '.join(titles) or 'no job title'}."
            has_a_comma = any("," in title for title in titles)
            self._say(f"{words} A comma does not part two titles: put ; between them." if has_a_comma else words)

    def _write(self, answer: Answer) -> bool:
        try:
            reply_log.append(self.form.path, answer)
        except OSError as error:
            self._say(f"Not saved. Could not write to {self.form.path} ({error.strerror}). Mend that first.", ORANGE)
            return False
        self.on_save()
        return True

    def _next_open(self, start: int) -> int:
        """The first place with no reply, from `start` on and then from the top."""
        saved = self.form.saved(self.requests)
        return next((n for n in [*range(start, len(self.requests)), *range(start)] if n not in saved), start)

    def _draw(self, titles_of: int) -> None:
        saved, place = self.form.saved(self.requests), self.choice.index
        self.bar.value = len(saved)
        rerun = "Now run this cell again, and those below it." if len(saved) == len(self.requests) else ""
        self.count.value = f"<b>{len(saved)} of {len(self.requests)} saved.</b> {rerun}"
        page = f'<div style="{PANEL};background:{BLUE}22;-webkit-user-select:all;user-select:all">'
        page += f"{escape(self.requests[place].text)}</div><small>Click the prompt to select it, then copy it.</small>"
        if place in saved:
            page += "<details><summary>This prompt has a reply.</summary>"
            page += f'<div style="{PANEL};background:#8882">{escape(saved[place].reply)}</div></details>'
        self.prompt.value = f'<div style="{TEXT}">{page}</div>'
        self.save.description = "Replace and go on" if place in saved else "Save and go on"
        self.back.disabled = place == 0
        self.titles_of = titles_of
        self.correction.layout.display = "flex" if titles_of in saved else "none"
        if answer := saved.get(titles_of):
            corrected = correction_in(answer.details)
            self.titles.description = f"Titles of reply {titles_of + 1}"
            self.titles.value = "; ".join(parse_reply(answer.reply) if corrected is None else corrected)

    def _remarks(self, place: int, reply: str, pasted: str) -> list[str]:
        """The titles, and any doubt about the paste. A doubt stops nothing, since models do all these things."""
        titles, before = "; ".join(parse_reply(reply)), self.form.saved(self.requests).get(place - 1)
        remarks = [f"Titles read: {titles}." if titles else "No job title was read, which is right for a refusal."]
        if not pasted.strip().endswith(reply):
            remarks.append(f"What follows {reply[-40:]!r} was taken for the page, and left out.")
        if before and before.reply == reply:
            remarks.append(f"It is the same as reply {place}: check that it came from a new chat.")
        if count_unlabelled(reply, self.requests[place].condition["prompt"]) > 1:
            remarks.append("It looks like several replies: check that it is one.")
        if self.requests[self.choice.index].text != self.requests[place].text:
            remarks.append("The prompt has changed: copy the new one.")
        return remarks

    def _say(self, words: str, colour: str = BLUE) -> None:
        style = f"{TEXT};border-left:4px solid {colour};padding-left:8px"
        self.message.value = f'<div role="status" style="{style}">{escape(words)}</div>'
