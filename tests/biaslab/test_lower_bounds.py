"""The labs run with the oldest libraries that pyproject.toml allows, and there too the check agrees with the grader."""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import nbformat
import pytest
from PIL import Image

from biasgrade.lab.hidden import hidden_cases
from biasgrade.lab.master import all_labs, find_lab
from biaslab.checks import versions
from biaslab.checks.scoring import failed_groups

pytestmark = pytest.mark.skipif(sys.version_info >= (3, 13), reason="the oldest libraries have no wheels for it")

KIT = Path(__file__).parents[2]
UV_VARIABLES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "cert": "SSL_CERT_FILE",
    "proxy": "HTTPS_PROXY",
}


def run_old(notebooks, folder):
    """What each cell prints at the lower bounds. uv keeps that environment in its cache."""
    project = tomllib.loads((KIT / "pyproject.toml").read_text(encoding="utf-8"))
    left_out = (*project["tool"]["biasgrade"]["instructor-only"], "jupyterlab")
    wanted = [f"--with={line}" for line in project["project"]["dependencies"] if not line.startswith(left_out)]
    listed = subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True)
    settings = {name: ast.literal_eval(value) for name, value in re.findall(r"(?m)^\S*?\.([\w-]+)=(.*)", listed)}
    environment = os.environ | {UV_VARIABLES[name]: value for name, value in settings.items() if name in UV_VARIABLES}
    environment |= {"PYTHONPATH": str(KIT / "helpers"), "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-m", "uv", "run", "--isolated", "--no-project", "--python", sys.executable, *wanted]
    command += ["--resolution", "lowest-direct", "--no-build", "--index-strategy", "unsafe-best-match"]
    command.append(str(Path(__file__).with_name("at_lower_bounds.py")))
    done = subprocess.run(
        command, input=json.dumps(notebooks), cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def code_of(lab):
    """From the set-up on, and with no live model."""
    cells = nbformat.read(lab.path.with_suffix(".ipynb"), 4).cells
    code = [cell.source for cell in cells if cell.cell_type == "code" and not cell.source.startswith("%%needs model")]
    return code[next(at for at, source in enumerate(code) if "begin(" in source) :]


LOST = "lost = names[names['missed']].sort_values('count', ascending=False)"
TOP = "lost.groupby('sex').head(k)"
# Each body of costliest_misses is right under pandas 2 and NumPy 1, and has words of the advice that it must get.
ANSWERS = {
    "return lost.groupby('sex').apply(lambda g: g.nlargest(k, 'count')).reset_index(drop=True)": "you group by",
    "return lost.groupby('sex').apply(lambda g: g.nlargest(k, 'count'))": "passed",
    "return lost.loc[lost.groupby('sex', group_keys=False).apply(lambda g: g.head(k)).index]": "passed",
    f"lost['keep'] = False\n    lost['keep'][{TOP}.index] = True\n    return lost[lost['keep']]": ".loc[rows",
    f"lost = lost[lost['missed']]\n    lost['mine'] = 1\n    return {TOP}": "passed",
    f"return {TOP}.applymap(lambda value: value)": "DataFrame.map",
    f"return {TOP}.fillna(method='ffill')": "ffill()",
    f"lost.set_index('name')['count'][0]\n    return {TOP}": "iloc",
    f"lost['count'].values[0] += 0\n    return {TOP}": "read-only",
    f"lost.groupby('sex')['count'].agg(np.sum)\n    return {TOP}": "passed",
    f"return pd.concat([pd.DataFrame(columns=['count']), {TOP}])": "passed",
    f"return {TOP}.assign(more=np.NaN)": "np.nan",
    f"return {TOP}.assign(more=np.product([1]))": "prod",
    f"return {TOP}.assign(more=np.ones(2).ptp())": "np.ptp",
}


LAB, NAME = find_lab("1"), "costliest_misses"
SOURCES = [f"def {NAME}(names, k):\n    {LOST}\n    {body}\n" for body in ANSWERS]


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """By the screenshot's cell, by the checks of ANSWERS, and by each solution."""
    (screenshots := tmp_path_factory.mktemp("old") / "screenshots").mkdir()
    Image.new("RGB", (40, 30)).save(screenshots / "chat.png")
    screenshot = ["from biaslab import jobs\njobs.show_screenshots()"]
    checks = [f"{LAB.setup}\nfrom biaslab.notebook.checking import verdict"]
    checks += [f"{source}print(verdict({NAME!r}))" for source in SOURCES]
    return run_old([screenshot, checks, *map(code_of, all_labs())], screenshots.parent)


def test_a_screenshot_is_shown(said):
    assert "chat.png" in said[0][0]


def test_the_solutions_run(said):
    for *_, last in said[2:]:
        assert "Every graded exercise passes" in last and "from before a change" not in last


def test_the_check_stops_just_those_answers_that_the_grader_would_fail(said):
    for source, words, advice in zip(SOURCES, ANSWERS.values(), said[1][1:], strict=True):
        assert words in " ".join(advice.split()), source
        exec(LAB.setup + "\n" + source, variables := {})
        lost = failed_groups(LAB.name, NAME, variables[NAME], hidden_cases(LAB.name, NAME))
        assert (lost == []) == (words == "passed"), source


def test_the_check_knows_the_graders_versions():
    pins = (KIT / "constraints.txt").read_text(encoding="utf-8")
    assert "numpy=={}.{}.".format(*versions.GRADER["numpy"]) in pins
    assert f"pandas=={versions.GRADER['pandas'][0]}." in pins
