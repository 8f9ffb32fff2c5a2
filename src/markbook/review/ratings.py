"""The marks that markers gave unaided by each other, from a book or from files, ready to be compared."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from markbook.book.arrivals import parts_of, text_of
from markbook.book.layout import Layout
from markbook.book.schema import Answer
from markbook.book.standing import by_markers, standing_marks
from markbook.measurement.agreement import LEAD, MODEL, Rated, surely_out_of_line
from markbook.tables.responses import Responses


class _Names(dict[str, str]):
    """One spelling for each marker, and never that of the lead or the model."""

    def of(self, marker: str | None) -> str:
        name = marker or "a file"
        return self.setdefault(name.casefold(), f"{name} (file)" if name in (LEAD, MODEL) else name)


def rated_in(layout: Layout, answers: Iterable[Answer]) -> list[Rated]:
    """What the lead decided in sight of the others' marks is no opinion of her own. Her mark before that is."""
    names, rated = _Names(), []
    for answer in answers:
        written = layout.written.get(answer.id)
        if not (answer.marks and written and written.maximum and (written.key or written.has_attachment)):
            continue
        shares = {names.of(mark.marker): mark.score / written.maximum for mark in by_markers(answer.marks)}
        own = answer.marks[0].score / written.maximum if answer.source == "teacher" else None
        others = {LEAD: answer.notes.get("before_deciding", own), MODEL: answer.notes.get("suggested")}
        shares |= {name: share for name, share in others.items() if share is not None}
        rated.append(Rated(answer.id if written.has_attachment else (answer.question, written.key), shares))
    return rated


def rated_in_files(responses: Responses) -> list[Rated]:
    """Rows are of one answer if they have its student or, with none, its text. Repeats are paired in order."""
    names, met = _Names(), Counter[object]()
    shares: defaultdict[object, dict[str, float]] = defaultdict(dict)
    wordings: dict[object, object] = {}
    for row in (row for part in parts_of(responses) for row in part.arrivals):
        maximum = row.stated_maximum or responses.questions[row.question].max_score
        name = names.of(row.marker)
        which = row.question, row.student or text_of(row), row.cells.get("attempt")
        met[which, name] += 1
        if row.score is not None and maximum and row.source == "file":
            answer = which, met[which, name]
            shares[answer][name] = row.score / maximum
            wordings.setdefault(answer, (row.question, text_of(row)) if text_of(row) else answer)
    return [Rated(wordings[answer], given) for answer, given in shares.items()]


def not_learnt_from(layout: Layout, answers: Iterable[Answer]) -> set[int]:
    """The answers whose mark rests only on markers who are out of line. It stands, but does not teach the model."""
    theirs = [one for one in answers if one.marks and by_markers(one.marks)]
    shared = rated_in(layout, (one for one in theirs if len(one.marks) > 1))
    names = {name.casefold() for name in surely_out_of_line(shared)}
    return {
        one.id
        for one in (theirs if names else ())
        if one.score is not None and all(mark.giver[1] in names for mark in standing_marks(one.marks))
    }
