"""Tests side by side: students by tests and by topics, and class beside class.

Whoever was absent, did not finish or still waits for a mark has no figure, and is in no mean. A student's percentage
on a topic is their marks over the marks to be had on it. Every other mean is over students, each counted once.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import blake2b
from itertools import count

import polars as pl

from markbook.course.grid import grid
from markbook.course.people import KnownStudent, Likely, Register, Sitter
from markbook.course.tests import Test, percentage
from markbook.notices import Notice, Plural, Remedy
from markbook.tables.identifiers import wording_key
from markbook.text.collation import name_key

_RESULT = {"total": pl.Float64, "out_of": pl.Float64, "percent": pl.Float64, "grade": pl.String}
_TOTALS = {"student": pl.String, "test": pl.String, "place": pl.Int64, "key": pl.String, **_RESULT}
_MARKS = {
    **{"student": pl.String, "place": pl.Int64, "question": pl.Int64, "topic": pl.String},
    **{"mark": pl.Float64, "max_score": pl.Float64},
}
_MEAN = {"students": pl.len(), "percent": pl.col("percent").mean()}


class Term:
    """`student` in its frames is the same for one person in all the tests, and means nothing outside the term."""

    def __init__(self, tests: Sequence[Test], notices: Sequence[str] = ()) -> None:
        tests = (
            sorted(tests, key=lambda test: (test.date, test.begun))
            if all(test.date for test in tests)
            else tests
        )
        sources = {id(test.people): test for test in tests}
        self._source = {source: at for at, source in enumerate(sources)}
        self.books = [test.book for test in sources.values()]  # By a sitter's source.
        self.register = Register([test.people for test in sources.values()])
        self.sitters = {self._code(min(group)): sorted(group) for group in self.register.groups}
        self._students = {sitter: student for student, group in self.sitters.items() for sitter in group}
        self._classes = {student: _class_of(self.people(student)) for student in self.sitters}
        self.tests = list(map(self._with_classes, tests, self._names(tests)))
        self.names = list(dict.fromkeys(test.name for test in self.tests))
        self._notices = notices

    def student_of(self, test: Test, key: str) -> str:
        return self._students[self._source[id(test.people)], key]

    def people(self, student: str) -> list[KnownStudent]:
        """As each of their books knows them, the oldest first."""
        return [self.register.people[sitter] for sitter in self.sitters[student]]

    def part(self, tests: Sequence[Test]) -> "Term":
        """Some of one book's tests, with the classes that the whole course gives."""
        people = {
            key: replace(one, group=self._class_in(test, key))
            for test in tests[:1]
            for key, one in test.people.items()
        }
        return Term([replace(test, people=people) for test in tests])

    @cached_property
    def notices(self) -> list[str]:
        """Of the course as a whole. Each test has its own."""
        found = list(self._notices)
        first: dict[object, Test] = {}
        for test in self.tests:
            asked = {number: question.text or question.id for number, question, _ in test.questions}
            written = test.answers.drop_nulls("text").filter(pl.col("text") != "")
            work = frozenset(
                (who, asked[at], text) for who, at, text in written["student", "question", "text"].rows()
            )
            if work and (other := first.setdefault(work, test)) is not test:
                notice = Notice(
                    "test_twice",
                    "{test} has the same answers as {other}, and both are counted.",
                    test=test.name,
                    other=other.name,
                )
                found.append(notice)
        if number := len(self.likely_same()):
            template = Plural(
                "{number:,} name is in several tests, and is counted as different students.",
                "{number:,} names are in several tests, and are counted as different students.",
            )
            remedy = Remedy("Give the students ids, or say who is the same under Results in `markbook open`.")
            found.append(Notice("may_be_same_students", template, remedy, number=number))
        named = ([one for one in self.people(student) if not one.ids] for student in self.sitters)
        if any(sum(one.is_by_name for one in people) > 1 for people in named):
            found.append(
                Notice("matched_by_name", "Students without an id were matched across files by name.")
            )
        return found

    def likely_same(self) -> list[Likely]:
        found = self.register.likely_same()
        return [Likely([self._students[group[0]] for group in groups], why) for groups, why in found]

    def confirmed(self) -> list[str]:
        """The students whom the teacher's word has joined."""
        tokens = {
            one: Counter(token for own in self.people(one) for token in own.same) for one in self.sitters
        }
        return [student for student, held in tokens.items() if max(held.values(), default=0) > 1]

    def refused(self) -> list[list[str]]:
        """The groups that she has said are different students."""
        holders: dict[str, dict[str, None]] = {}
        for sitter, person in self.register.people.items():
            for token in sorted(person.different):
                holders.setdefault(token.partition(":")[0], {})[self._students[sitter]] = None
        return [list(students) for students in holders.values() if len(students) > 1]

    @cached_property
    def students(self) -> pl.DataFrame:
        """`student`, `student_id`, `name`, `class`, and the mean `percent` of the `tests` that have a total."""
        rows = []
        for student in self.sitters:
            people = self.people(student)[::-1]
            key = min(
                people, key=lambda one: (not one.has_id, "@" in one.key, -len(one.key) * one.has_id)
            ).key
            name = next((one.name for one in people if one.name != one.key), None)
            name = name or next((one.key for one in people if not one.has_id), key)
            rows.append((student, key, name, self._classes[student]))
        rows.sort(key=lambda row: (name_key(row[2]), row[1]))
        columns = dict.fromkeys(("student", "student_id", "name", "class"), pl.String)
        means = self.totals.group_by("student").agg(pl.col("percent").mean(), tests=pl.col("percent").count())
        return pl.DataFrame(rows, columns, orient="row").join(means, "student", "left", maintain_order="left")

    @cached_property
    def totals(self) -> pl.DataFrame:
        """A row for each student in each test's source: `place` is the test's in `tests`, and `key` theirs in it."""
        rows = [
            (self.student_of(test, key), test.name, place, key, *result)
            for place, test in enumerate(self.tests)
            for key, *result in test.students.select("student", *_RESULT, "state", "class").iter_rows()
        ]
        return pl.DataFrame(rows, _TOTALS | {"state": pl.String, "class": pl.String}, orient="row")

    @cached_property
    def topic_marks(self) -> pl.DataFrame:
        """The marks that count for topics. A student's marks on a topic in one test count once all are settled."""
        rows, spelt = [], dict[str, str]()
        for place, test in enumerate(self.tests):
            topics = {
                number: spelt.setdefault(topic.casefold(), topic)
                for number, _, topic in test.questions
                if topic
            }
            marks = (
                grid(test).select("student", "question", "mark", "max_score") if topics else pl.DataFrame()
            )
            rows += [
                (self.student_of(test, key), place, number, topics[number], mark, maximum)
                for key, number, mark, maximum in marks.iter_rows()
                if number in topics and maximum
            ]
        is_open = pl.col("mark").has_nulls().over("student", "place", "topic")
        return pl.DataFrame(rows, _MARKS, orient="row").filter(~is_open)

    @cached_property
    def topics(self) -> pl.DataFrame:
        """`student`, `topic`, `marks`, `out_of`, `percent` and `answers`."""
        marks, out_of = pl.col("mark").sum(), pl.col("max_score").sum()
        return self.topic_marks.group_by("student", "topic", maintain_order=True).agg(
            marks=marks, out_of=out_of, percent=percentage(marks, out_of), answers=pl.len()
        )

    @property
    def test_means(self) -> pl.DataFrame:
        return self._means(self.totals, "test")

    @property
    def topic_means(self) -> pl.DataFrame:
        return self.topics.group_by("topic", maintain_order=True).agg(pl.col("answers").sum(), **_MEAN)

    @property
    def class_means(self) -> pl.DataFrame:
        return self._means(self.students, "class")

    @property
    def class_tests(self) -> pl.DataFrame:
        return self._means(self.totals, "class", "test")

    @property
    def class_topics(self) -> pl.DataFrame:
        return self._means(
            self.topics.join(self.students["student", "class"], "student", maintain_order="left"),
            "class",
            "topic",
        )

    def table(self) -> pl.DataFrame:
        """A row a student: `student_id`, and then each test's total."""
        table = self.students.select("student", "student_id", "name")
        again = pl.col("student_id").cum_count().over("student_id")
        table = table.with_columns(
            student_id=pl.when(again == 1)
            .then("student_id")
            .otherwise(pl.format("{} ({})", "student_id", again))
        )
        totals = {
            (student, test): total for student, test, total in self.totals["student", "test", "total"].rows()
        }
        columns = (
            pl.Series(str(name), [totals.get((student, name)) for student in table["student"]], pl.Float64)
            for name in self.names
        )
        return pl.DataFrame([table["student_id"], *columns])

    def _means(self, rows: pl.DataFrame, *by: str) -> pl.DataFrame:
        return rows.drop_nulls("percent").group_by(by, maintain_order=True).agg(**_MEAN)

    def _code(self, sitter: Sitter) -> str:
        book = self.books[sitter[0]]
        text = f"{book or sitter[0]}\n{sitter[1]}"
        return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()

    def _class_in(self, test: Test, key: str) -> str | None:
        """The student's class at the time, or else the first that is known. A later move changes no earlier mean."""
        student = self.student_of(test, key)
        people, at = self.people(student), self.sitters[student].index((self._source[id(test.people)], key))
        return next(filter(None, (_class_of(people[: end + 1]) for end in range(at, len(people)))), None)

    def _with_classes(self, test: Test, name: str) -> Test:
        classes = [self._class_in(test, key) for key in test.students["student"]]
        return replace(
            test, name=name, students=test.students.with_columns(pl.Series("class", classes, pl.String))
        )

    def _names(self, tests: Sequence[Test]) -> list[str]:
        """Tests of one name stay one column if they are one paper, sat by different students."""
        columns: dict[str, tuple[object, set[str]]] = {"student_id": (None, set())}
        names = []
        for test in tests:
            paper = sorted(
                (wording_key(one.text) or one.id, one.max_score or 0.0) for _, one, _ in test.questions
            )
            sat = {self.student_of(test, key) for key in test.students["student"]}
            stem = test.book.stem if test.book and test.book.stem != test.name else None
            numbered = (f"{test.name} ({number})" for number in count(2))
            candidates = iter([test.name, *([f"{test.name} ({stem})"] if stem else [])])
            while (name := next(candidates, None) or next(numbered)) in columns:
                if columns[name][0] == paper and columns[name][1].isdisjoint(sat):
                    break
            columns.setdefault(name, (paper, set()))[1].update(sat)
            names.append(name)
        return names


def _class_of(people: Sequence[KnownStudent]) -> str | None:
    """The latest that the teacher gave in the app, or else the latest in her files."""
    said = [one for one in people if one.is_placed] or [one for one in people if one.group]
    return said[-1].group if said else None
