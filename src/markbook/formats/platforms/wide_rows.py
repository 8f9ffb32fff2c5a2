"""Which rows of a sheet with a row a student are no student's: those that describe the questions, and summaries.

The evidence is a row's title, whether it lacks what identifies the others, the types of its cells, and its arithmetic.
Max and Key are also names, and a student may have full marks, so weak evidence settles nothing alone.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import polars as pl

from markbook.formats.grid import LAST_ROWS
from markbook.formats.platforms.wide_layout import ABSENT, SheetLayout, count_numbers, holds_numbers, is_prose
from markbook.formats.sheet import Sheet
from markbook.tables.cells import parse_numbers
from markbook.tables.headers import header_key, meaning
from markbook.tables.question_headers import asks, bare_amount

# A title has a role if it holds one of that role's words, and no other words but `_FILLERS`.
_WORDS = {
    "skip": "averages?|avg|mean|median|mode|facility|difficulty"
    "|discrimination|sd|std|stdev|deviation|variance"
    "|highest|lowest|number|top|bottom|min|minimum|count|sum|percent|percentage|%|rate|range"
    "|topics?|skill|target"
    "|.{0,4}(?:平均|均分|得分率|正确率|及格率|难度|区分度|"
    "标准差|最高|最低|中位数|合计|总计|人数|知识点).{0,2}",
    "scheme": "scheme|rubric|评分标准",
    "reference": "key|answers?|model|references?|solutions?|exemplar|expected|.{0,2}答案",
    "max_score": "max|maximum|marks?|points?|pts|possible|available|out|worth|weight|.{0,2}(?:满分|分值).?",
    "question": "questions?|wording|prompt|题目|题干",
    "total": "totals?|总分",
}
_FILLERS = (
    "class|group|overall|year|of|per|the|full|scor(?:es?|ing)"
    "|correct|right|ideal|standard|dev|index|value|success"
)
_ALSO_NAMES = (
    "max",
    "key",
    "mark",
    "marks",
    "min",
    "sum",
    "mean",
    "mode",
    "worth",
    "sd",
    "count",
    "top",
    "bottom",
)
_SURNAMES = (  # The commonest in Chinese.
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓韩冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢"
    "姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严欧莫孔向"
)
_FEWEST = 3  # students, for arithmetic to show anything

_NOTE = r"[:：]|(?:\S+ ){4}\S|[\u3400-\u9fff]{8}"  # It is no name.

_Roles = tuple[str, ...]  # Those that fit a row.
_STUDENT = ("student",)


def guess_rows(sheet: Sheet, layout: SheetLayout) -> tuple[dict[int, str], dict[int, _Roles]]:
    """By number, the role of each row that is no student's, and the roles that fit each row that might be."""
    if not layout.questions or not sheet.cells.height:
        return {}, {}
    found = _Rows(sheet, layout).guess()
    sure = {number: roles[0] for number, roles in found.items() if len(roles) == 1}
    return sure, {number: roles for number, roles in sorted(found.items()) if len(roles) > 1}


def _titled(title: str) -> str | None:
    words = re.findall(r"[^\W_]+|%", unicodedata.normalize("NFKC", title[:80]).casefold())
    if len(words) > 1 and set(words) <= set(_ALSO_NAMES) and not words[-1].startswith("mark"):
        return None
    roles = [
        next((role for role, known in _WORDS.items() if re.fullmatch(known, word)), None) for word in words
    ]
    if all(role or re.fullmatch(_FILLERS, word) for word, role in zip(words, roles, strict=True)) and any(
        roles
    ):
        return next(role for role in _WORDS if role in roles)
    found = meaning(title[:80], "questions")
    return found[0] if found and found[0] in _WORDS and found[1] < 3 else None


class _Rows:
    """Rows are known by their numbers in the file."""

    def __init__(self, sheet: Sheet, layout: SheetLayout) -> None:
        self.sheet, self.numbers = sheet, sheet.rows.to_list()
        self.asked = [one.cells for one in layout.questions]
        self.marks = [
            one.marks or one.cells for one in layout.questions if one.marks or holds_numbers(sheet, one.cells)
        ]
        self.words = [at for at in self.asked if at not in self.marks and count_numbers(sheet, at)[1]]
        self.stated = {one.marks or one.cells: one.maximum for one in layout.questions}
        self.who = [at for role, at in layout.roles.items() if role not in ("time", "attempt")]
        self.margin = [at for at in range(min(self.asked)) if at not in self.who]
        self.found: dict[int, _Roles] = {}
        self._parsed: dict[int, np.ndarray] = {}

    def guess(self) -> dict[int, _Roles]:
        said = self.sheet.row_roles
        above = [number for number in self.sheet.edges if number < (self.sheet.header_row or 0)]
        for number in above:
            if number not in said and (role := self._above_the_header(number)):
                self.found[number] = (role,)
        for number, title in self.titles.items():
            role = _titled(title) if number not in said else None
            if role and role != "total" and header_key(title) not in _ALSO_NAMES:
                # Below the marks, `Maximum` may be the highest mark. It is the maximum only if nothing else gives one.
                self.found[number] = ("skip" if role == "max_score" and self._has_maxima() else role,)
        self._follow_the_average()
        for number in self.numbers[:LAST_ROWS]:
            roles = self.found.get(number) or (_STUDENT if number in said else self._leading(number))
            if roles == _STUDENT:
                break
            self.found[number] = roles
        for number in self.numbers[1:][-LAST_ROWS:]:
            if number not in (*self.found, *said) and (roles := self._trailing(number)) != _STUDENT:
                self.found[number] = roles
        for number, title in self.titles.items():
            if (
                number not in (*self.found, *said)
                and header_key(title) == "key"
                and not self._has("reference")
            ):
                self.found[number] = ("student", "reference")
        self._doubt_full_marks()
        return self.found

    def _doubt_full_marks(self) -> None:
        """At either end of the class, a row that no mark passes may be the maxima, whatever its title."""
        rows = [number for number in self.numbers if number not in self.found]
        if len(rows) <= _FEWEST or self.words or any(asks(self.sheet.headers[at]) for at in self.asked):
            return
        titled = [number for number in rows[1:_FEWEST] if _titled(self.titles[number]) == "max_score"]
        for number in (*titled, rows[0], rows[-1]):
            if (
                number not in self.sheet.row_roles
                and not self._has_maxima()
                and self._are_maxima(number)
                and not self._is_named_like(number, [other for other in rows if other != number])
            ):
                self.found[number] = ("student", "max_score")
                return
        # The class begins below the maxima, so a row above them is hardly a student's.
        for below, role in self._roles().items():
            if role == "max_score" and below < rows[_FEWEST - 1]:
                above = [one for one in rows if one < below and one not in self.sheet.row_roles]
                self.found |= dict.fromkeys(above, ("student", "skip"))

    def _is_named_like(self, number: int, students: list[int]) -> bool:
        """Whether its title has an id as theirs do, or is a name of their kind that keeps to any order of theirs."""
        title, names = self.titles[number].casefold(), [self.titles[one].casefold() for one in students]
        if self._lacks_what_others_have(number):
            return False
        if not self.who or re.search(r"[\d@]", title):
            return True
        if re.match(r"[\u3400-\u9fff]", title):
            return not title.endswith("分") and title[0] in _SURNAMES + "".join(name[:1] for name in names)
        if any(_titled(word) and word not in _ALSO_NAMES for word in title.split()):
            return False
        if " " not in title and all(" " in name for name in names):
            return False
        for key in (str.split, lambda name: name.split()[-1:]):
            if names == sorted(names, key=key):
                listed = [self.titles[one].casefold() for one in sorted([number, *students])]
                if listed == sorted(listed, key=key):
                    return True
        marks = self.matrix[self.sheet.rows.is_in(students).to_numpy()]
        is_reached = (marks >= self._values(number)).any(axis=0).all()
        return len(students) < 2 * _FEWEST or bool(is_reached and " " in title and names != sorted(names))

    def _follow_the_average(self) -> None:
        """An average shows who is a student. A row of maxima or of extremes beside the class is not counted in it."""
        if not self.marks:
            return
        last = [number for number in self.numbers[-LAST_ROWS:] if not self._is_markable(number)]
        known = {*self.found, *self.sheet.row_roles}
        rows = [one for one in self.numbers if last and one < last[0] and one not in known]
        if len(rows) <= _FEWEST or self._statistic(last[0], rows):
            return
        starts = (0, 1) if self._are_maxima(rows[0]) and not self._has_maxima() else (0,)
        for start, end in product(starts, range(len(rows), max(_FEWEST, len(rows) - 4), -1)):
            students = rows[start:end]
            if self._statistic(last[0], students) and all(
                self._statistic(one, students) for one in rows[end:]
            ):
                self.found |= dict.fromkeys(rows[:start], ("max_score",)) | dict.fromkeys(
                    rows[end:], ("skip",)
                )
                return

    def _above_the_header(self, number: int) -> str | None:
        """A title may say `Total marks: 7`, but only a row that describes the questions has a cell for most of them."""
        row = self.sheet.row(number)
        cells = [row[at] for at in self.asked if row[at]]
        if 2 * max(len(cells), sum(bool(row[at]) for at in self.marks)) <= max(len(self.asked), 2):
            return None
        title = " ".join(filter(None, row[: min(self.asked)]))
        role = _titled(title)
        if role in ("max_score", "total") or (not title and self._are_maxima(number)):
            return "max_score" if self._are_maxima(number) else None
        return "question" if not title and self._are_questions(number) else None if role == "skip" else role

    def _leading(self, number: int) -> _Roles:
        title, row = self.titles[number], self.sheet.row(number)
        role, is_nameless = _titled(title), self._is_nameless(number)
        cells = [
            cell for at in (*self.asked, *self.marks) if (cell := row[at]) and not re.match(ABSENT, cell)
        ]
        if not cells or len(self.numbers) == 1:
            return _STUDENT
        if header_key(title) in ("teacher", "教师", "老师"):
            return "student", "reference", "skip"
        if role == "reference" and not self._has(role):
            return (role,)
        if self._are_maxima(number) and not self._has_maxima():
            if header_key(title) == "mark":
                return "student", "max_score"
            if role in ("max_score", "total") or is_nameless or self._has_numbers_for_words(number):
                return ("max_score",)
            if self._lacks_what_others_have(number) or self._stands_apart(number, 1):
                return "student", "max_score"
        if self._are_questions(number) and (is_nameless or len(self.asked) > 1) and not self._has("question"):
            return ("question",) if is_nameless or self.marks == self.asked else ("student", "question")
        words = {cell for at in self.marks if (cell := row[at]) and re.search(r"[^\W\d]", cell)}
        if len(words) > 1 and np.isnan(self._values(number)).all():
            return (
                ("question",)
                if is_nameless and not self._has("question")
                else ("student", "question", "skip")
            )
        if is_nameless and not self._is_nameless(self.numbers[-1]) and self.words:
            return "student", "reference", "question", "skip"
        return (
            self._summary(number, self.numbers) if self.marks and not self._is_markable(number) else _STUDENT
        )

    def _trailing(self, number: int) -> _Roles:
        title, row = self.titles[number], self.sheet.row(number)
        role, is_after = _titled(title), self.found.get(self._neighbour(number, -1)) == ("skip",)
        if not any(row[at] for at in (*self.asked, *self.marks)):
            is_note = (
                self._is_nameless(number)
                or (is_after and self._neighbour(number, -1) != self.numbers[0])
                or (self._neighbour(number, -1) < number - 1 and bool(re.search(_NOTE, title)))
            )
            return ("skip",) if is_note or role == "total" else _STUDENT
        if role == "total":
            return ("skip",)
        if self._has_numbers_for_words(number):
            if role == "max_score" and not self._has_maxima():
                return (role,)
            return (
                ("skip",)
                if role or is_after or self._is_nameless(number)
                else ("student", "max_score", "skip")
            )
        if not self.marks or any(row[at] for at in self.words):
            return _STUDENT
        roles = self._summary(number, [other for other in self.numbers if other < number])
        is_last = all(other in self.found for other in self.numbers if other > number)
        if (
            roles == _STUDENT
            and role == "max_score"
            and is_last
            and self._are_maxima(number)
            and not self._has_maxima()
        ):
            return (role,) if is_after else ("student", role)
        return roles

    def _summary(self, number: int, among: list[int]) -> _Roles:
        """Whether the row is a statistic of the students `among`."""
        is_odd, is_nameless = not self._is_markable(number), self._is_nameless(number)
        is_beside = ("skip",) in (self.found.get(self._neighbour(number, step)) for step in (-1, 1))
        is_titled = _titled(self.titles[number]) in ("skip", "max_score")
        is_unlike = is_nameless or self._lacks_what_others_have(number)
        students = [other for other in among if other != number and other not in self.found]
        is_suspect = is_odd or is_beside or is_titled or is_unlike or self._stands_apart(number, -1)
        statistic = (
            self._statistic(number, students) if is_suspect or self._is_new(number, students) else None
        )
        if is_odd:
            return ("skip",) if statistic or is_unlike or is_beside or is_titled else ("student", "skip")
        if statistic == "telling" and (len(self.marks) > 2 or is_unlike or is_beside or is_titled):
            return ("skip",)
        if statistic and (is_nameless or (is_titled and (is_beside or is_unlike))):
            return ("skip",)
        is_after = self.found.get(self._neighbour(number, -1)) == ("skip",)
        if statistic and (
            is_unlike
            or is_after
            or self._stands_apart(number, -1)
            or (statistic == "telling" and number == self.numbers[-1] and len(self.marks) > 1)
        ):
            return "student", "skip"
        return _STUDENT

    def _statistic(self, number: int, students: list[int]) -> str | None:
        """None if the row is none. It is `telling` if, unlike the highest mark, no student has the like."""
        values, row = self._values(number), self.sheet.row(number)
        filled = ~np.isnan(values)
        decimals = [len(re.sub(r"^[^.,]*|\D", "", row[at] or "")) for at in self.marks]
        marks = self.matrix[self.sheet.rows.is_in(students).to_numpy()]
        if not filled.any() or len(marks) < _FEWEST:
            return None
        for kind, expected in _statistics(marks, self._maxima(marks)):
            leeway = np.minimum(0.51 / 10.0 ** np.array(decimals), 0.51 if kind == "percent" else 0.051)
            if (np.abs(values - expected) <= leeway)[filled].all():
                return "telling" if kind != "mark" and self._is_new(number, students) else "possible"
        return None

    def _is_new(self, number: int, students: list[int]) -> bool:
        """Whether the row has a part mark that none of them has, or is above them all."""
        if len(students) <= _FEWEST:
            return False
        values, marks = self._values(number), self.matrix[self.sheet.rows.is_in(students).to_numpy()]
        is_unseen = ~(marks == values).any(axis=0) & (values % 1 > 0)
        return bool(is_unseen.any() or not (values <= np.nan_to_num(marks).max(axis=0)).any())

    @cached_property
    def titles(self) -> dict[int, str]:
        """What stands where the student's name does or, without that, anywhere before the questions."""
        joined = [
            pl.select(
                pl.concat_str(
                    [self.sheet.column(at) for at in (None, *places)], separator=" ", ignore_nulls=True
                )
            )
            .to_series()
            .replace("", None)
            for places in (self.who, self.margin)
        ]
        return dict(zip(self.numbers, joined[0].fill_null(joined[1]).fill_null(""), strict=True))

    @cached_property
    def matrix(self) -> np.ndarray:
        columns = [parse_numbers(self.sheet.column(at))[0].to_numpy() for at in self.marks]
        return np.array(columns).reshape(len(columns), len(self.numbers)).T

    def _values(self, number: int, places: list[int] | None = None) -> np.ndarray:
        """The row's numbers under the marks, or at `places`."""
        if number not in self._parsed:
            cells = [bare_amount(cell or "").removesuffix("%") for cell in self.sheet.row(number)]
            self._parsed[number] = parse_numbers(pl.Series(cells, dtype=pl.String))[0].to_numpy()
        return self._parsed[number][self.marks if places is None else places]

    def _others(self, number: int) -> np.ndarray:
        """The marks of the rows that may be students, short of the last few where there are enough."""
        rows = [other for other in self.numbers if other != number and other not in self.found]
        rows = (
            [other for other in rows if other < number]
            if number > self.numbers[len(rows) // 2]
            else rows[: max(_FEWEST, len(rows) - 4)]
        )
        return self.matrix[self.sheet.rows.is_in(rows).to_numpy()]

    def _maxima(self, marks: np.ndarray) -> np.ndarray:
        rows = [number for number, role in self._roles().items() if role == "max_score"]
        stated = (
            self._values(rows[0]) if rows else np.array([self.stated[at] for at in self.marks], dtype=float)
        )
        return np.where(np.isnan(stated), np.nan_to_num(marks).max(axis=0), stated)

    def _is_markable(self, number: int) -> bool:
        """False for a row of percentages, or of figures such as 0.55 where the others have whole or half marks."""
        row, values, others = (
            self.sheet.row(number),
            self._values(number),
            np.nan_to_num(self._others(number)),
        )
        if any((row[at] or "").endswith("%") for at in self.marks):
            return not np.any(others)
        is_fine = np.nan_to_num(values) % 0.25 != 0
        return (
            len(others) < 2
            or bool((others % 0.25).any())
            or 2 * is_fine.sum() < max(2, (~np.isnan(values)).sum())
        )

    def _are_maxima(self, number: int) -> bool:
        """A number for every question, which no mark passes, and which is no answer."""
        row, values = self.sheet.row(number), self._values(number)
        if len(self.marks) == len(self.asked) and not np.isnan(values).any():
            has_answers = any(row[at] for at in self.asked if at not in self.marks)
            is_asking = any(asks(self.sheet.headers[at]) for at in self.asked if at in self.marks)
            is_name = header_key(self.titles.get(number, "")) in _ALSO_NAMES
            return (
                not has_answers
                and not (is_asking and is_name and self._has("reference"))
                and bool((values > 0).all())
                and not (self._others(number) > values).any()
            )
        values = self._values(number, self.asked)
        return bool(self.words) and bool(((values > 0) & (values <= 100)).all())

    def _are_questions(self, number: int) -> bool:
        row = self.sheet.row(number)
        worded = sum(asks(row[at] or "") and not asks(self.sheet.headers[at]) for at in self.asked)
        return 2 * worded > len(self.asked)

    def _has_numbers_for_words(self, number: int) -> bool:
        """Under two questions or more, of which one at least is answered in sentences."""
        values = self._values(number, self.words)
        return (
            len(values) > 1
            and not np.isnan(values).any()
            and any(is_prose(self.sheet.column(at)) for at in self.words)
        )

    def _is_nameless(self, number: int) -> bool:
        row = self.sheet.row(number)
        return bool(self.who) and not any(row[at] for at in self.who)

    def _lacks_what_others_have(self, number: int) -> bool:
        """An id, an address or a digit in the name, which every student in the middle of the sheet has."""
        row, middle = (
            self.sheet.row(number),
            slice(len(self.numbers) // 3, max(_FEWEST, 2 * len(self.numbers) // 3) + 1),
        )
        for at in self.who if len(self.numbers) > _FEWEST else ():
            cells = self.sheet.column(at).filter(self.sheet.rows != number)[middle].fill_null("")
            if any(
                cells.str.contains(sign).all() and not re.search(sign, row[at] or "")
                for sign in (r"\S", r"\d", "@")
            ):
                return True
        return False

    def _stands_apart(self, number: int, step: int) -> bool:
        """Whether the only empty rows among the students are on that side of it."""
        gaps = [pair for pair in pairwise(self.numbers) if pair[1] - pair[0] > 1]
        return (
            len(self.numbers) > _FEWEST
            and len(gaps) == 1
            and gaps[0][step < 0] == number
            and gaps[0][0] + 1 not in self.sheet.row_roles
        )

    def _neighbour(self, number: int, step: int) -> int:
        at = self.numbers.index(number) + step
        return self.numbers[at] if 0 <= at < len(self.numbers) else 0

    def _roles(self) -> dict[int, str]:
        return {number: roles[0] for number, roles in self.found.items()} | self.sheet.row_roles

    def _has(self, role: str) -> bool:
        return role in self._roles().values()

    def _has_maxima(self) -> bool:
        return self._has("max_score") or None not in self.stated.values()


def _statistics(marks: np.ndarray, maxima: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """What teachers put under a column of marks, with an empty cell left out or counted as 0."""
    for cells in (np.ma.masked_invalid(marks), np.ma.masked_invalid(np.nan_to_num(marks))):
        mean, full, number = cells.mean(axis=0), (cells >= maxima).sum(axis=0), cells.count(axis=0)
        shares = (mean / np.ma.masked_equal(maxima, 0), full / np.ma.masked_equal(number, 0))
        kinds = {
            "mark": (cells.max(axis=0), cells.min(axis=0), np.ma.median(cells, axis=0)),
            "figure": (
                mean,
                cells.sum(axis=0),
                number,
                full,
                *(cells.std(axis=0, ddof=lost) for lost in (0, 1)),
                *shares,
                1 - shares[0],
            ),
            "percent": [100 * share for share in shares],
        }
        yield from (
            (kind, np.ma.filled(np.ma.asarray(one, float), np.nan))
            for kind, found in kinds.items()
            for one in found
        )
