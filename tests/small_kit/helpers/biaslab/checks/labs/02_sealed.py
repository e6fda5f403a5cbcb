from biaslab.checks import Case, Exercise
from biaslab.checks.finding import Between, Form

EXERCISES = {"rate": Exercise([Case({"outcomes": [1, 0, 0]}, 1 / 3), Case({"outcomes": [1, 1, 0]}, 2 / 3)])}
FORM = Form("sealed_audit", {"against": ["north", "south", "east"], "size": Between(0, 1)})
