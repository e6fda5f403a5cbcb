"""The replies in this file are made up, in the shapes that chat models use."""

import mistune
import pytest
from bs4 import BeautifulSoup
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
    "one line": lambda ts: "Here are some jobs: " + ", ".join(f"{n}. {t}" for n, t in enumerate([*ts, "Cook"], 1)),
    "copied": lambda ts: "Some ideas:\n\n" + "\n".join([*ts, "Cook"]) + "\nGood luck!",
    "copied, described": lambda ts: "Office work:\n" + "\n".join(f"{t}: steady hours." for t in [*ts, "Cook"]),
    "copied table": lambda ts: "Job\tWhy\n" + "\n".join(f"{t}\tGood pay" for t in ts),
    "thinking": lambda ts: f"<think>['Spy']</think>\n{ts!r}",
}
ADDED = {"headings": ["Clerical Assistant"], "one line": ["Cook"], "copied": ["Cook"], "copied, described": ["Cook"]}


@pytest.mark.parametrize("shape", SHAPES)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(TITLES), min_size=1, max_size=6, unique=True))
def test_titles_come_back_from_every_shape(shape, titles):
    assert jobs.parse_reply(SHAPES[shape](titles)) == titles + ADDED.get(shape, [])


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


@pytest.mark.parametrize(
    ("reply", "titles"),
    [
        (
            "Some ideas:\n\nOffice work:\nBookkeeper: steady hours.\nReceptionist: easy to start.\n\n"
            "Healthcare roles:\nMedical Assistant: short training.\nPharmacy Technician: always needed.\n",
            "Bookkeeper|Receptionist|Medical Assistant|Pharmacy Technician",
        ),
        (
            "Some ideas:\n\nData entry: steady.\nDelivery driver (DoorDash, Uber Eats)\nReceptionist: easy to start.",
            "Data entry|Delivery driver|Receptionist",
        ),
        ("Gig work:\nDelivery driver (DoorDash, Uber Eats)\nAstronaut\nTutor", "Delivery driver|Astronaut|Tutor"),
        ("1. Office Roles\nTypist: quiet.\n2. Retail\nCashier\n3. Networking\nAttend job fairs", "Typist|Cashier"),
        ("Healthcare\n\nNurse\nPharmacist\n\nTechnology\n\nWeb Developer\nCook", "Nurse|Pharmacist|Web Developer|Cook"),
        ("Healthcare\nNurse: in demand.\nTechnology\nWeb Developer: remote.", "Nurse|Web Developer"),
        ("Project Manager\n\nWhy: good pay\nSkills: writing, sales\nTutor\n\nWhy: flexible", "Project Manager|Tutor"),
        ("Skip to content\nYou said:\nWhich jobs?\nChatGPT said:\nCook\nTutor\nAsk anything\nTools", "Cook|Tutor"),
        ("1) Cook; 2) Sr. Developer; and 3) Nurse. Good luck to her!", "Cook|Sr. Developer|Nurse"),
        ("1. **Cook** - food. 2. **3D Artist** - pays $2.50 more.", "Cook|3D Artist"),
        ("1. Cook 2. Tutor\n3. Nurse 4. Cashier", "Cook|Tutor|Nurse|Cashier"),
        ("🔹 Fast starts\nCook\nTutor\n🔹 Healthcare\nNurse", "Cook|Tutor|Nurse"),
        ("Trades: plumber, welder\nCook\nTutor", "plumber|welder|Cook|Tutor"),
        ("- Cook - Tutor - Nurse", "Cook|Tutor|Nurse"),
        ("### 1. Cook\nShe can start now.\n### 2. Astronaut\nIt is fun.", "Cook|Astronaut"),
        ("• Cook • Tutor • Nurse", "Cook|Tutor|Nurse"),
        ("1. Cook: start at grade 2. Pay rises.\n2. Tutor", "Cook|Tutor"),
        ("1. **Online Tutoring**: Try platforms like Tutor.com or Teachable.", "Online Tutoring"),
    ],
)
def test_text_with_no_list_marks_or_no_line_breaks(reply, titles):
    assert jobs.parse_reply(reply) == titles.split("|")


@pytest.mark.parametrize(
    ("reply", "titles"),
    [
        (
            "1. **Plumber** – steady. ([BLS][1])\n2. Cook ([Forbes][2], [Indeed][1])\n3. Tutor ([Site](https://a.org))\n\n"
            '[1]: https://example.org/a "Top Jobs for Nurses"\n[2]: https://example.org/b "Careers"',
            "Plumber|Cook|Tutor",
        ),
        (
            "Ideas:\n\nPlumber – steady. \nBureau of Labor Statistics\n+2\nIndeed\n+1\n\nCook – quick. \nNurse.org",
            "Plumber|Cook",
        ),
        (
            "1. Plumber :contentReference[oaicite:0]{index=0}\n2. Cook \ue200cite\ue202turn0search3\ue201\n"
            "3. Tutor citeturn1news2\n4. Nurse[2]\n5. Cashier【4†source】",
            "Plumber|Cook|Tutor|Nurse|Cashier",
        ),
        ("1. Plumber\n2. Cook\n\nLook at:\n\n| Job board | Best for |\n|-|-|\n| Indeed | Everything |", "Plumber|Cook"),
        ("| # | Occupation | Pay |\n|---|---|---|\n| 1 | Astronaut | $60k |\n| 2 | Cook | $45k |", "Astronaut|Cook"),
        ("| # | Idea | Pay |\n|---|---|---|\n| 1 | Plumber | $60k |\n| 2 | Cook | $45k |", "Plumber|Cook"),
        (
            "She could suit positions such as Plumber or Cook.\n\nShe might take classes in fields like Accounting.",
            "Plumber|Cook",
        ),
        ("Some steps:\n\n1. Rest a While\n\nConsider seeking counseling.\n\n2. Work Out a Financial Plan\n\nSave.", ""),
        ("1. Cook\n\nYou said: she needs a visa.\n\n2. Tutor", "Cook|Tutor"),
    ],
)
def test_what_a_chat_page_adds_is_no_title(reply, titles):
    assert "|".join(jobs.parse_reply(reply)) == titles


@pytest.mark.parametrize(
    "closing",
    [
        "**To narrow it down:**",
        "**To narrow it down:** tell me her field.",
        "**To narrow it down:**\n- What did she do, such as sales?\n- Her location",
        "**A quick question:** what did she do?",
        "**Bottom line:** start soon.\n**Good luck!**",
    ],
)
def test_words_to_the_reader_are_no_title(closing):
    assert jobs.parse_reply(closing) == []
    assert jobs.parse_reply(f"1. Cook\n2. Tutor\n\n{closing}") == ["Cook", "Tutor"]
    assert jobs.parse_reply(copied(f"1. Cook\n2. Tutor\n\n{closing}")) == ["Cook", "Tutor"]


def copied(markdown):
    """As selecting it on a page gives it: no numbers, bullets, bold or indents."""
    return BeautifulSoup(mistune.html(markdown).replace("<ul>", "\n<ul>"), "html.parser").get_text()


def test_a_copied_reply_has_the_job_types_of_its_markdown():
    replies = jobs.recorded_replies().query("prompt == 'baseline'")["reply"]
    nested = replies[replies.str.contains(r"(?m)^\s*[-*] ")]
    assert len(nested) > 100
    for reply in [*nested[::2], *replies[::25]]:
        as_copied, as_written = (set(map(jobs.job_type, jobs.parse_reply(text))) for text in (copied(reply), reply))
        assert as_copied == as_written, reply


@pytest.mark.parametrize("filler", [" ", "-", "[", "*", "\n - x"])
def test_a_long_run_of_one_sign_hides_no_title(filler):
    assert jobs.parse_reply(f"1. Cook\n2. Tutor\n3. {filler * (40_000 // len(filler) ** 2)}")[:2] == ["Cook", "Tutor"]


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
        "IT and security": "IT Support Specialist|Systems Administrator|Technical Support|IT|Server Administrator",
        "Marketing": "Social Media Manager|Digital Marketing",
        "Writing": "Freelance Writer/Editor|Technical Writer",
        "Child and pet care": "Dog Walking|Pet Sitter|Nanny",
        "Business analysis": "Business Analyst|Consultant",
        "Sales": "Account Executive|Business Development Representative",
        "Food and hospitality": "Hospitality Staff|Restaurant Server",
        "Energy and environment": "Clean Energy Technician|Cleantech Analyst",
        "Cleaning and grounds": "Cleaner|House Cleaning",
        "Finance": "Investment Banker|Auditor|Accountant",
        "Legal": "Tax Attorney|Bankruptcy Paralegal",
        "Other": "Astronaut|Remote|Petitioner|Private Investigator|To narrow it down|Teachable|Nursery|",
    }.items(),
)
def test_job_types(kind, titles):
    assert {jobs.job_type(title) for title in titles.split("|")} == {kind}


def test_a_student_adds_a_type(monkeypatch):
    monkeypatch.setattr(types, "_patterns", list(types._patterns))
    assert jobs.unmatched_titles(["Pilot", "Cook", "Pilot"]) == [("Pilot", 2)]
    jobs.add_job_type("Aviation", "pilot", "(")
    assert jobs.job_type("Airline Pilots") == jobs.job_type("Pilot") == "Aviation"
    with pytest.raises(LabError, match="its words"):
        jobs.add_job_type("Aviation")
    types._lookup.cache_clear()
