"""Put the sheets' marks into the table. An older sheet never undoes a newer mark."""

from collections.abc import Iterator

from biasgrade.folder.flags import counted, number
from biasgrade.folder.graded import Folder
from biasgrade.folder.marks import Gives, Part, Row
from biasgrade.marking.filled_sheets import Entry


def take_marks(folder: Folder, entries: list[Entry], replace: bool) -> list[str]:
    """With `replace`, the sheets win over newer marks too. Return what to tell the user."""
    told, held_back, merged = [], [], 0
    rows: list[Row] = []
    for entry in entries:
        part, given = folder.marks.part(entry.row.student, entry.row.lab, entry.row.part), entry.mark
        if given and part.by_hand != given.points and (part.mark or _was_merged(given, part)):
            had = number(part.by_hand) or "no mark"
            if not (replace or _is_newer(given, entry.seen, part)):
                held_back.append(f"  {entry.label}: {had} stays; {entry.where} has {number(given.points)}")
                continue
            told.append(f"{entry.label}: {had} is now {number(given.points)}.")
        if given:
            merged += 1
            if not _adds_nothing(given, part, replace):
                rows.append(given)
        if entry.comments:
            comment = entry.row._replace(gives=Gives.COMMENT, text="\n".join(entry.comments), out_of=(), worth=None)
            rows += _comment(comment, part, replace)
    folder.marks.add(rows)
    if held_back:
        told += ["These have a newer mark than the sheet's. To take the sheet's, merge it with --replace:", *held_back]
    return [*told, f"Merged {counted(merged, 'mark')}."]


def _is_newer(given: Row, seen: str, part: Part) -> bool:
    """Either the sheet showed the mark that stands, or that mark is from no later sheet, which is now corrected."""
    if not part.mark or _was_merged(given, part):
        return False
    return part.mark.made <= given.made if part.mark.sheet else seen == number(part.by_hand)


def _adds_nothing(given: Row, part: Part, replace: bool) -> bool:
    """Lines that add up to the mark that stands may still be older than its own."""
    if not part.mark or part.by_hand != given.points or part.stale:
        return False
    earlier = [part.mark] if replace else part.rows
    is_the_same = any(_is_same_mark(given, row) and list(given.lines) == list(row.lines) for row in earlier)
    return is_the_same or part.mark.made > given.made


def _was_merged(given: Row, part: Part) -> bool:
    return any(_is_same_mark(given, row) for row in part.rows)


def _is_same_mark(given: Row, row: Row) -> bool:
    return row.gives == Gives.MARK and bool(row.sheet) and (row.made, row.points) == (given.made, given.points)


def _comment(new: Row, part: Part, replace: bool) -> Iterator[Row]:
    """A comment that was merged before is not given again. One from formgrader stays beside a new one."""
    merged = [row for row in part.rows if row.gives == Gives.COMMENT and row.sheet and row.text == new.text]
    was_merged = merged and (part.comment or any(row.made == new.made for row in merged))
    is_older = part.comment and part.comment.made > new.made
    if new.text == part.words or ((was_merged or is_older) and not replace):
        return
    yield new
    if part.comment and not part.comment.sheet and not replace:
        yield part.comment._replace(text=part.words if new.text in part.words else f"{part.words}\n{new.text}")
