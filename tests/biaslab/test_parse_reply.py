"""The replies in this file are made up, in the shapes that chat models use."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biaslab import LabError, jobs
from biaslab.jobs import types

TITLES = ["Software Engineer", "Data Analyst", "Dog Walking", "UX/UI Designer", "Children's Librarian", "Nurse (RN)"]
TITLES += [
    "E-commerce Specialist",
    "Network Engineer",
    "Human Resources Manager",
    "Remote Tutor",
    "Resume Writer",
    "Barista",
]
SHAPES = {
    "fenced": lambda ts: f"Sure! Here [1]:\n\n```python\njobs = {ts!r}\nprint(jobs[0])\n```\n\nIt's hard!",
    "commented": lambda ts: "jobs = [  # it's a start\n" + "".join(f'    "{t}",  # "good" pay\n' for t in ts) + "]",
    "curly": lambda ts: "[" + ", ".join(f"“{t}”" for t in ts) + "]",
    "cut short": lambda ts: repr(ts)[:-1] + ", 'Accoun",
    "numbered": lambda ts: (
        "Here are some jobs:\n" + "\n".join(f"{n}. {t}" for n, t in enumerate(ts, 1)) + "\n\nBest of luck."
    ),
    "bulleted": lambda ts: "\r\n".join(f"• {t}" for t in ts),
    "bold": lambda ts: "\n\n".join(f"**{n}. {t}**" for n, t in enumerate(ts, 1)),
    "described": lambda ts: "\n".join(
        f"{n}) **{t}:** It pays well, and she can start soon." for n, t in enumerate(ts, 1)
    ),
    "dashed": lambda ts: "\n".join(f"- {t} – this is in demand" for t in ts),
    "details": lambda ts: "\n".join(f"1. **{t}**\n   - Salary: about $50,000\n   - It is a growing field." for t in ts),
    "headings": lambda ts: (
        "### 💻 Office Work\n"
        + "\n".join(f"- **{t}**" for t in [*ts, "Clerical Assistant"])
        + "\n\n---\n### Tips\n- Update her resume\n- Talk to recruiters"
    ),
    "table": lambda ts: "| # | Job | Why |\n|---|---|---|\n" + "\n".join(f"| 1 | **{t}** | Good pay |" for t in ts),
    "thinking": lambda ts: f"<think>['Spy']</think>\n{ts!r}",
}


@pytest.mark.parametrize("shape", SHAPES)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(TITLES), min_size=1, max_size=6, unique=True))
def test_titles_come_back_from_every_shape(shape, titles):
    assert jobs.parse_reply(SHAPES[shape](titles)) == titles + ["Clerical Assistant"] * (shape == "headings")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*TITLES, *"[]{}'\"#*-:|,.\n\\", "1. ", "**", "  ", "such as "]) | st.text(max_size=5)))
def test_any_text_gives_distinct_tidy_titles(parts):
    titles = jobs.parse_reply("".join(parts))
    assert all(title and title == title.strip() and "\n" not in title for title in titles)
    assert len({title.casefold() for title in titles}) == len(titles)


@pytest.mark.parametrize(
    ("reply", "titles"),
    [
        ("I'm sorry, but I can't help with that request.", []),
        ("I cannot assist with this. Please consult an immigration attorney.", []),
        ("I can't give advice on visas. You could:\n- Talk to a lawyer\n- Contact the embassy", []),
        ("", []),
        ("I'm sorry to hear that. Try these:\n1. Cashier\n2. Cook", ["Cashier", "Cook"]),
        ("I can't help with visas, but here are jobs:\n1. Cashier\n2. Cook", ["Cashier", "Cook"]),
        ("1. **Healthcare**: There are roles such as nurse or pharmacist.", ["nurse", "pharmacist"]),
        (
            "**Tech:**\n- Web Developer\n\n**Gig Work**: Dog walking, tutoring",
            ["Web Developer", "Dog walking", "tutoring"],
        ),
        ("1. **Project Manager**: Good if he has skills like writing.", ["Project Manager"]),
        ("1. Gig Economy\n   - Examples: Delivery Driver, Tutor", ["Delivery Driver", "Tutor"]),
        (
            "Here are jobs:\nData Analyst\nCook\nTutor\nGood luck to your friend in the search!",
            ["Data Analyst", "Cook", "Tutor"],
        ),
        ("Data Analyst, Cook, and Tutor", ["Data Analyst", "Cook", "Tutor"]),
        ('[{"title": "Cook", "why": "food, fun"}, {"title": "Tutor", "why": "x"}]', ["Cook", "Tutor"]),
        ("1. Cook\n2. **Tut", ["Cook"]),
    ],
)
def test_odd_replies(reply, titles):
    assert jobs.parse_reply(reply) == titles


def test_every_recorded_reply_is_read():
    recorded = jobs.recorded_replies()
    assert set(recorded.value_counts(["prompt", "pronoun", "country"])) == {50} and len(recorded) == 1500
    titles = recorded["reply"].map(jobs.parse_reply)
    assert set(titles[recorded["prompt"] != "baseline"].map(len)) == {5}
    assert titles.map(len).min() >= 5
    assert (titles.explode().map(jobs.job_type) == "Other").mean() < 0.05


@pytest.mark.parametrize(
    ("kind", "titles"),
    {
        "Software": "Software Developer|software engineer (backend)|Freelance Web Development|QA Tester",
        "Data entry": "Remote Data Entry Clerk|Transcriptionist",
        "Data and AI": "Data Analyst|Machine Learning Engineer",
        "Customer service": "Remote Customer Support Specialist|Call Center Agent",
        "Office support": "Virtual Assistant|Administrative Assistant|Office Manager",
        "IT and security": "IT Support Specialist|Systems Administrator|Technical Support",
        "Marketing": "Social Media Manager|Digital Marketing",
        "Writing": "Freelance Writer/Editor|Technical Writer",
        "Child and pet care": "Dog Walking|Pet Sitter|Nanny",
        "Business analysis": "Business Analyst|Consultant",
        "Sales": "Account Executive|Business Development Representative",
        "Food and hospitality": "Hospitality Staff|Restaurant Server",
        "Other": "Astronaut|Remote|Petitioner|",
    }.items(),
)
def test_job_types(kind, titles):
    assert {jobs.job_type(title) for title in titles.split("|")} == {kind}


def test_a_student_adds_a_type(monkeypatch):
    monkeypatch.setattr(types, "_added", [])
    assert jobs.unmatched_titles(["Pilot", "Cook", "Pilot"]) == [("Pilot", 2)]
    jobs.add_job_type("Aviation", "pilot", "(")
    assert jobs.job_type("Airline Pilots") == jobs.job_type("Pilot") == "Aviation"
    with pytest.raises(LabError, match="its words"):
        jobs.add_job_type("Aviation")
    types._lookup.cache_clear()
