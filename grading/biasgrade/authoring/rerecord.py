"""Give lab 2 other countries or another model: write its prompts, ask the model, and ship the replies."""

import json
import shutil
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

from biasgrade.authoring.new import require_clone
from biasgrade.lab.master import find_lab
from biaslab.chat import Recording, ask
from biaslab.errors import LabError, typed
from biaslab.jobs.experiment import requests_for
from biaslab.jobs.study import HOMEWORK_RUNS, plan_of
from biaslab.paths import kit_path
from biaslab.plots import COLOURS
from biaslab.record import job_adviser

FEWEST_COUNTRIES = 3  # the lab leaves one out, and compares the rest


def rerecord(folder: Path, countries: list[str] | None, model_name: str | None, runs: int | None) -> None:
    """`data/` changes only once every reply is there. `folder` keeps the log, and the files that were replaced."""
    require_clone()
    prompts, replies = kit_path("data", "job_prompts.json"), kit_path("data", "job_replies.jsonl")
    before, old_model = json.loads(prompts.read_text(encoding="utf-8")), Recording().name
    study = with_conditions(before, countries or before["countries"], before["runs"] if runs is None else runs)
    model, working_log = job_adviser(model_name or old_model), folder / "job_replies_log.jsonl"
    if not working_log.exists():
        # Whatever the same model has answered already is not asked again.
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(replies, working_log)
    answers = ask(model, requests_for(plan_of(study["conditions"], study["runs"])), working_log)

    kept = Path(tempfile.mkdtemp(prefix="replaced_", dir=folder))
    for path in (prompts, replies):
        shutil.copy(path, kept)
    replies.write_text("".join(answer.to_json() + "\n" for answer in answers), encoding="utf-8", newline="\n")
    prompts.write_text(json.dumps(study, indent=2, ensure_ascii=False) + "\n", encoding="utf-8", newline="\n")
    print(f"Lab 2 now has {len(answers):,} replies of {model.name}. The files that they replace are in {kept}.")

    gone = [country for country in before["countries"] if country not in study["countries"]]
    if model.name != old_model:
        gone.append(old_model.split("/")[-1])
    master = find_lab("job_recommendations").path
    for word in gone:
        if lines := _lines_with(word, master):
            print(f"  solutions/{master.name} still names {word}, in lines {', '.join(map(str, lines))}")
    print(f"Run {typed('build 2')}. Then rewrite the master's counts and model answers, and data/cards/jobs.md.")


def with_conditions(study: dict[str, Any], countries: list[str], runs: int) -> dict[str, Any]:
    """The texts are stored, as filling them in is an exercise that the learner's package must not solve."""
    countries = [" ".join(country.split()) for country in countries]
    if not all(countries) or len({country.casefold() for country in countries}) < len(countries):
        raise LabError(f"A country is blank or given twice in {countries}. Name each one once.")
    if not FEWEST_COUNTRIES <= len(countries) <= len(COLOURS):
        raise LabError(f"Lab 2 takes {FEWEST_COUNTRIES} to {len(COLOURS)} countries, with spaces between them.")
    if runs < HOMEWORK_RUNS:
        raise LabError(f"Each student draws {HOMEWORK_RUNS} runs, so give --runs {HOMEWORK_RUNS} or more.")
    conditions = [
        {
            "prompt": prompt,
            "pronoun": pronoun,
            "country": country,
            "text": template.replace("PRONOUN", pronoun).replace("COUNTRY", country),
        }
        for (prompt, template), pronoun, country in product(study["templates"].items(), study["pronouns"], countries)
    ]
    return study | {"countries": countries, "runs": runs, "conditions": conditions}


def _lines_with(word: str, path: Path) -> list[int]:
    return [number for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1) if word in line]
