"""A student's and an instructor's first day, on whichever system and Python runs this. Not part of CI.

python tests/trials/first_day.py [LAB...]     in a fresh clone
"""

import csv
import json
import runpy
import subprocess
import sys
from pathlib import Path

KIT = Path(__file__).resolve().parents[2]
RUN = [sys.executable, str(KIT / "run.py")]


def step(title, *command):
    print(f"\n== {title}", flush=True)
    done = subprocess.run(command, cwd=KIT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    said = done.stdout.decode("ascii", "ignore")
    print(said, flush=True)
    assert done.returncode == 0
    return said


UNCONFINED = ["--unconfined"] if sys.platform == "win32" else []  # Windows has no confinement


def student(labs):
    print("== Install, and open the start page", flush=True)
    runpy.run_path(str(KIT / "benchmarks/start.py"))["seconds_to_start_page"](RUN, KIT)

    python = runpy.run_path(RUN[1])["PYTHON"]
    for number in ["0", *labs]:
        for notebook in KIT.glob(f"my_work/0{number}_*.ipynb"):
            step(f"Run All in the untouched {notebook.name}", python, "-m", "jupyter", "execute", notebook)

    said = step("The solutions pass their checks", *RUN, "--no-models", "solve", *labs)
    assert said.count("done in") == len(labs)
    assert all("model packages" in line for line in said.splitlines() if "left out" in line)


def hand_in(name, folder, *code):
    (file,) = KIT.glob(f"{folder}/01_*.ipynb")
    notebook = json.loads(file.read_bytes())
    for source in code:
        cell = {"cell_type": "code", "id": "mine", "metadata": {}, "execution_count": None, "outputs": []}
        notebook["cells"].append(cell | {"source": source})
    (KIT / "hand-ins é" / f"{name}.ipynb").write_text(json.dumps(notebook), encoding="utf-8")


def grades(folder):
    with (KIT / folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"].split("_")[0]: row for row in csv.DictReader(file)}


def instructor():
    (KIT / "hand-ins é").mkdir(exist_ok=True)
    hand_in("zoé", "solutions")
    hand_in("untouched", "notebooks")
    hand_in("wrong", "solutions", "def type2_error(tags, counts=None): return 0.5")
    hand_in("endless", "solutions", "def type2_error(tags, counts=None):\n    while True: pass")
    hand_in("crash", "solutions", "def type2_error(tags, counts=None):\n    import os; os._exit(1)")
    step("Grade five notebooks", *RUN, "grade", "1", "hand-ins é", "--out", "graded é", *UNCONFINED)
    scores = {name: float(row["auto_score"]) for name, row in grades("graded é").items()}
    print(scores)
    assert scores["zoé"] > scores["wrong"] == scores["endless"] == scores["crash"] > scores["untouched"] == 0

    step("The demo", *RUN, "demo", "--out", "démo class")
    rows = grades("démo class")
    assert float(rows["allright"]["total"]) == 200 > float(rows["mistake"]["total"]) > 0


if __name__ == "__main__":
    student(sys.argv[1:] or ["1", "2", "3", "4", "5", "6"])
    instructor()
    print("\nAll of it worked.")
