"""The two-part homework of a small simulated class, from Canvas's download to its upload."""

from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from biasgrade.commands.export import export
from biasgrade.commands.grade import grade
from biasgrade.commands.sheets import merge_sheets, write_sheets
from biasgrade.commands.simulated import own_work
from biasgrade.folder.files import write_zip
from biasgrade.folder.graded import Folder
from biasgrade.lab.master import Lab, find_labs
from biasgrade.lab.notebooks import as_text
from biasgrade.lab.scheme import public_scheme
from biasgrade.marking.blank_sheets import line_column
from biaslab.files import spreadsheet
from biaslab.files.whole import write_whole

# Each is named after what they show, and has their id in Canvas.
STUDENTS = {"allright": 101, "copier": 102, "halfdone": 103, "overdue": 104, "mistake": 105, "pairone": 106}
STUDENTS |= {"pairtwo": 107, "source": 108, "absent": 109}
WRONG = """\
def type2_error(tags, counts=None):
    return np.average([tag not in ("B-PER", "I-PER") for tag in tags], weights=counts)"""
THIN = "A simulated answer that leaves something out."
COPIED = (
    "A simulated answer, long enough that two people would not write it by chance. It stands in for a paragraph that "
    "one student wrote in their own words, and that another then pasted into their notebook with hardly a change."
)
GROUPS = "student,group\npairone_106,Pair A\npairtwo,Pair A\n"
ADJUSTMENTS = """\
student,days_late,days_excused,points,reason
overdue_104,2,1,,
mistake_105,,,2,Found a typing error in the handout
"""


def demo(out: Path) -> list[str]:
    labs = find_labs(["1", "2"])
    Folder.create(out, [public_scheme(lab) for lab in labs], simulated=True)
    download, roster = out / "simulated_download.zip", out / "simulated_roster.csv"
    write_zip(download, sample_class(*labs))
    rows = "".join(f"{name},{number},,{name},Simulated,\n" for name, number in STUDENTS.items())
    header = "Student,ID,SIS User ID,SIS Login ID,Section,Labs 1 and 2 (1)\n    Points Possible,,,,,200.00\n"
    write_whole(roster, header + rows)
    write_whole(out / "groups.csv", GROUPS)
    write_whole(out / "adjustments.csv", ADJUSTMENTS)

    folder = grade([lab.name for lab in labs], download, out, simulated=True, late_penalty=10)
    if not (out / "sheets").exists():
        for sheet in write_sheets(folder, out / "sheets", ["marker A", "marker B"]):
            _play_the_marker(sheet, folder)
    told = merge_sheets(folder, [out / "sheets"])
    told += export(folder, "canvas", roster, out / "simulated_upload.csv", missing="zero")
    return [*told, f"The class and its marks are simulated. Open {out / 'report.html'}."]


def sample_class(first: Lab, second: Lab) -> dict[str, str]:
    """Hand-ins, under the names that Canvas would give them."""
    work: dict[tuple[str, Lab], NotebookNode] = {}
    for student in STUDENTS:
        if student not in ("pairtwo", "absent"):
            work |= {(student, lab): own_work(lab, student) for lab in (first, second)}
    del work["halfdone", second]
    work["mistake", first].cells.append(new_code_cell(WRONG, id="second-thoughts"))
    question = next(iter(first.questions))
    for student, answer in {"mistake": THIN, "source": COPIED, "copier": COPIED.replace("hardly", "barely")}.items():
        next(cell for cell in work[student, first].cells if cell.id == question).source = answer

    files = {}
    for (student, lab), notebook in work.items():
        name, upload = "overdue_LATE" if student == "overdue" else student, f"9{STUDENTS[student]}{lab.name[:2]}"
        files[f"{name}_{STUDENTS[student]}_{upload}_{lab.name}.ipynb"] = as_text(notebook)
    return files


def _play_the_marker(sheet: Path, folder: Folder) -> None:
    """Every line gets its points, but for the first line of the thin answer."""
    questions = {folder.prefix(lab) + name: one for lab in folder.schemes for name, one in lab.questions.items()}
    points = {line_column(at): f"{line.points:g}" for at, line in enumerate(questions[sheet.stem].lines)}
    columns = ["student", "answer", "mark", "comment", "question", "row id", "marker"]
    table = spreadsheet.read_table(sheet, columns).assign(**points)
    table.loc[table["answer"] == THIN, [line_column(0), "comment"]] = ["0", "A simulated comment."]
    spreadsheet.write_table(sheet, ["Simulated marks"], dict.fromkeys(table.columns, 20), table.to_numpy().tolist())
