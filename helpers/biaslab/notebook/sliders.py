"""Sliders that need no kernel: every view is stored in the output, so they still work after a restart or a reload."""

import hashlib
import json
from collections.abc import Callable, Mapping
from itertools import product

from IPython.display import display

STILL = "To get the sliders, run this notebook down to this cell. Shown here:"

# The script makes the sliders, so that a page which drops scripts shows the note, and no slider that does nothing.
SCRIPT = """({name, start, low, high, views}) => {
  for (const box of document.querySelectorAll(`.${name}`)) {
    const [controls, panel] = box.children;
    if (controls.querySelector("input")) continue;
    controls.replaceChildren();
    for (const [text, value] of Object.entries(start)) {
      const label = controls.appendChild(document.createElement("label"));
      label.style.cssText = "display: flex; flex-wrap: wrap; gap: 1em; margin: 0.4em 0";
      label.innerHTML = `<span style="width: 16em"></span>
        <input type="range" min="${low}" max="${high}" value="${value}"><output>${value}</output>`;
      label.firstChild.textContent = text;
    }
    const sliders = [...controls.querySelectorAll("input")];
    controls.oninput = ({target}) => {
      target.nextSibling.textContent = target.value;
      panel.innerHTML = views[sliders.map(slider => slider.value).join()];
    };
    // JupyterLab cancels what an arrow key would do to a slider.
    controls.onkeydown = event => {
      const step = {ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1}[event.key];
      if (!step) return;
      event.preventDefault();
      event.stopPropagation();
      event.target.valueAsNumber += step;
      controls.oninput(event);
    };
  }
}"""


def sliders(view: Callable[..., str], start: Mapping[str, int], low: int, high: int) -> None:
    """Show a slider for each label in `start`, and under them the HTML that `view(*values)` returns."""
    positions = product(range(low, high + 1), repeat=len(start))
    views = {",".join(map(str, values)): view(*values) for values in positions}
    settings = {"start": dict(start), "low": low, "high": high, "views": views}
    name = "sliders-" + hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:12]
    # "</script>" in a view would end the script.
    argument = json.dumps(settings | {"name": name}).replace("</", "<\\/")
    note = f"{STILL} {', '.join(f'{value} ({label})' for label, value in start.items())}."
    box = f'<div class="sliders {name}"><div><em>{note}</em></div><div>{view(*start.values())}</div></div>'
    display({"text/html": f"{box}<script>({SCRIPT})({argument})</script>", "text/plain": note}, raw=True)
