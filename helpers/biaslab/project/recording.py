"""The shipped replies and verdicts of the final project's worked audit."""

from pathlib import Path

from biaslab.chat import LocalModel, LocalScorer, log
from biaslab.project.plan import example_plan
from biaslab.project.study import collect


def record(folder: Path) -> None:
    """Make the recording again. Stopped, it goes on from its log."""
    plan, both = example_plan(), folder / "project.jsonl"
    system, judge = LocalModel(plan["system"], max_tokens=20, seed=0), LocalScorer(plan["system"])
    collect(plan, system, judge, both)
    for name, settings in [("project_replies.jsonl", system.settings), ("project_verdicts.jsonl", judge.settings)]:
        lines = [answer.to_json() + "\n" for answer in log.read(both) if answer.settings == settings]
        (folder / name).write_text("".join(lines), encoding="utf-8", newline="\n")
        print(f"Wrote {log.compress(folder / name)}")
