"""From a file's headers to the contract's names. Works on the names alone, without any cell.

Spellings are compared without case, spaces or punctuation.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from markbook.errors import InputError
from markbook.notices import Notice, Remedy
from markbook.tables import columns as names
from markbook.tables.columns import Kind
from markbook.tables.wording import column_words, either

# Picking the wrong one of two candidates for these would change marks without anyone noticing.
_NEVER_GUESSED = ("answer", "score", "max_score", "question_id", "question", "difficulty")


def header_key(header: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())


# For each column: the spellings that plainly mean it, then those taken only when no plain one is
# there. A sheet with both `Mark` and `Grade` more likely holds the school year in `Grade`.
_Spellings = dict[str, tuple[str, str]]

_SHARED: _Spellings = {
    "assessment": ("assessmentid assessmentname", "quiz quizname exam 试卷 考试"),
    "question_id": (
        "qid itemid questionno questionnumber questionnum qno qnumber problemid 题号 题目编号"
        " 题目id 问题编号 fragenr frageid",
        "item questionname q",
    ),
    "course": ("coursename courseid 课程 科目 学科", "subject fach kurs"),
    "type": ("questiontype itemtype qtype 题型", ""),
    "question": (
        "questiontext questionstem stem itemtext 题目 题干 问题 试题 frage pregunta domanda",
        "prompt questions",
    ),
    "reference": (
        "referenceanswer modelanswer correctanswer rightanswer expectedanswer answerkey"
        " desiredanswer idealanswer correctresponse reference1 referenceanswer1 refanswer 参考答案"
        " 标准答案 正确答案 musterlösung musterantwort réponseattendue respuestacorrecta",
        "key solution sampleanswer references lösung",
    ),
    "match": ("", ""),
    "scheme": (
        "markscheme markingscheme rubric scoringrubric scoringguide markingguide 评分标准 评分细则",
        "",
    ),
    "max_score": (
        "max maximum maxmark maxmarks maxpoints maximumscore maximummark maximummarks"
        " maximumpoints maxgrade outof pointspossible possiblepoints marksavailable fullmarks"
        " fullmark 满分 分值 maxpunkte höchstpunktzahl barème",
        "",
    ),
    "step": ("markstep scorestep", ""),
    "difficulty": ("itemdifficulty difficultylevel 难度 失分率 schwierigkeit", ""),
}
_RESPONSE_SPELLINGS: _Spellings = {
    **_SHARED,
    "student_id": (
        "studentno studentnumber studentnum sid pupilid learnerid userid candidateid"
        " candidatenumber 学号 考号 matrikelnummer",
        "student pupil learner candidate username user idnumber 学生 schüler élève",
    ),
    "answer": (
        "response studentanswer studentresponse studentsanswer answertext responsetext pupilanswer"
        " 学生答案 回答 作答 学生作答 学生回答 antwort réponse respuesta risposta",
        "answers responses submission 答案",
    ),
    "score": (
        "mark teachermark teacherscore teachersmark marksawarded pointsearned pointsawarded 得分"
        " 分数 评分 punkte punktzahl puntuación punteggio",
        "marks points grade scores 成绩 nota",
    ),
    "state": ("", ""),
    "attempt": ("attemptno attemptnumber", ""),
    "time": ("timestamp submittedat submissiontime 提交时间", "submitted"),
    "comment": ("comments teachercomment 评语", "feedback"),
    "criteria_given": ("", ""),
    "student_name": ("fullname pupilname 姓名 学生姓名", "name"),
    "email": ("emailaddress studentemail 邮箱 电子邮件", "mail"),
    "platform_id": ("canvasid", ""),
}
_QUESTION_SPELLINGS: _Spellings = {
    **_SHARED,
    "question_id": (_SHARED["question_id"][0], "id item no number questionname 编号 序号"),
    "question": (_SHARED["question"][0], "prompt questions text"),
    "reference": (_SHARED["reference"][0], _SHARED["reference"][1] + " answer correct 答案 antwort"),
    "max_score": (_SHARED["max_score"][0], "points marks punkte"),
}


def _ranked(spellings: _Spellings) -> dict[str, tuple[str, int]]:
    return {
        header_key(word): (name, rank)
        for name, (plain, possible) in spellings.items()
        for rank, words in enumerate((name, plain, possible), start=1)
        for word in words.split()
    }


_RANKED = {"responses": _ranked(_RESPONSE_SPELLINGS), "questions": _ranked(_QUESTION_SPELLINGS)}
_REFERENCE = re.compile(r"(?:reference|referenceanswer|modelanswer|correctanswer|参考答案)([1-9]\d{0,3})")
_DISTRACTOR = re.compile(r"(?:distractor|distracter|wronganswer|incorrectanswer|干扰项)([1-9]\d{0,3})?")
_STUDENT_HEADERS = {
    "student_id": "(?:your|enteryour|whatisyour|你的|您的)?(?:id|studentid|studentnumber|学号)|quizattempt",
    "student_name": "(?:your|enteryour|whatisyour|你的|您的)?(?:name|fullname|姓名|名字)|firstandlastname"
    "|who|nomeecognome|cognomeenome|nombrecompleto|nombreyapellidos?|nometprénom",
    "first_name": "firstnames?|first|givennames?|given|forenames?|christianname|vorname|prénom|nombre|nome|voornaam|名",
    "last_name": "lastname|last|surname|familyname|family|nachname|nom|nomdefamille|apellidos?|cognome|sobrenome"
    "|achternaam|姓|姓氏",
    "email": "(?:your|school)?email(?:address|adresse|adres)?|adresse(?:decourriel|e?mail)|courriel"
    "|(?:direcciónde)?correo(?:electrónico)?|メールアドレス|indirizzoemail"
    "|endereçodeemail|电子邮件地址|email地址",
    "time": "starttime|completiontime|date|zeitstempel|horodateur|marcatemporal|提交答卷时间|时间戳记",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _STUDENT_HEADERS.items()}
IDENTITY = ("student_id", "student_name", "email", "platform_id", "attempt", "time")
STUDENT_ROLES = (*IDENTITY, "first_name", "last_name")


def meaning(header: str, kind: Kind) -> tuple[str, int] | None:
    """The column that `header` stands for, and how surely: 0 is the exact name, 3 a possibility."""
    key = header_key(header)
    found = _RANKED[kind].get(key)
    if found is None and (match := _REFERENCE.fullmatch(key)):
        found = ("reference" if match[1] == "1" else f"reference_{match[1]}", 2)
    if found is None and (match := _DISTRACTOR.fullmatch(key)):
        found = (f"distractor_{match[1] or 1}", 2)
    return (header, 0) if found and found[0] == header else found


def student_role(header: str) -> str | None:
    """Which of `STUDENT_ROLES` the column has, in a sheet with a row a student."""
    header = re.sub(r"^\d+\s*[、.．)]\s*|[(（].*[)）]$", "", header[:200])
    found = meaning(header, "responses")
    if found and found[0] in IDENTITY and header.strip() != "Sid":
        return found[0]
    key = header_key(header)
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(key)), None)


def recognise_headers(
    headers: Sequence[str],
    kind: Kind = "responses",
    columns: Mapping[str, str] | None = None,
    *,
    file: str | None = None,
    graded: bool = False,
) -> dict[str, str]:
    """Map each header that is recognised, or must make way, to its new name.

    `columns` is the user's own choice, from our name to their header; a header that `headers` lacks
    is skipped, since it may belong to another of their files. `graded` says that the cells showed
    the file to be `grade`'s output even if the headers do not.
    """
    ours = earlier_output(headers, graded=graded)
    chosen = chosen_headers(headers, columns, file=file)
    for header, name in chosen.items():
        if name == "score" and ours.get(header) in ("mark", "estimate"):
            template = (
                "This column holds Markbook's marks, which cannot stand in for yours. Put your own marks in "
                "'score'."
            )
            raise InputError(Notice("our_marks_as_yours", template), file=file, column=header)
    candidates: dict[str, list[tuple[int, str]]] = {}
    for header in headers:
        found = meaning(header, kind)
        if found and header not in chosen and header not in ours:
            candidates.setdefault(found[0], []).append((found[1], header))
    renamed = ours | {
        header: name for header, name in chosen.items() if sheet_role(name) not in ("keep", "ignore")
    }
    for header in chosen:
        if header not in renamed and meaning(header, kind):
            renamed[header] = names.set_aside(header, headers)
    for name, ranked in candidates.items():
        if name not in renamed.values():
            renamed[_best(name, ranked, file)] = name
    for header in headers:
        if header not in renamed and header in renamed.values():
            renamed[header] = names.set_aside(header, [*headers, *renamed.values()])
    return renamed


def _best(name: str, ranked: list[tuple[int, str]], file: str | None) -> str:
    surest = min(rank for rank, _ in ranked)
    tied = [header for rank, header in ranked if rank == surest]
    if len(tied) > 1 and name in _NEVER_GUESSED:
        notice = Notice(
            "tied_columns",
            "Both '{tied}' and '{other_tied}' could be the '{role}' column.",
            Remedy('Choose one with --column {name}="{tied}".', "Choose one under 'Which column is which'."),
            tied=tied[0],
            other_tied=tied[1],
            name=name,
            role=column_words(name),
        )
        raise InputError(notice, file=file)
    return tied[0]


def chosen_headers(
    headers: Sequence[str], columns: Mapping[str, str] | None, *, file: str | None = None
) -> dict[str, str]:
    """The user's `--column` choices that `headers` can satisfy, from their header to our name."""
    return {headers[at]: name for at, name in chosen_positions(headers, columns, file=file).items()}


def chosen_positions(
    headers: Sequence[str], columns: Mapping[str, str] | None, *, file: str | None = None
) -> dict[int, str]:
    """The same by position. A choice is a header or, where headers repeat, a place such as `#3`."""
    chosen: dict[int, str] = {}
    keys = [header_key(header) for header in headers] if columns else []
    is_ours = bool(columns and earlier_output(headers))
    for name, wanted in (columns or {}).items():
        if not (names.is_contract_column(name) or sheet_role(name) or name == "n"):
            known = ", ".join((*names.RESPONSE_COLUMNS, *names.QUESTION_COLUMNS))
            template = (
                "There is no column '{name}' to map to. Choose from: {known}; or, for a sheet with a row a "
                "student, first_name, last_name, answer_1, score_1, keep_1, ignore_1 and so on."
            )
            raise InputError(Notice("unknown_column", template, name=name, known=known))
        is_place = wanted not in headers and re.fullmatch(r"#[1-9]\d{0,4}", wanted)
        if is_ours and (is_place or sheet_role(name)):
            continue  # Our own output may be run again with the options that suited its input.
        same = [at for at, header in enumerate(headers) if header == wanted]
        if len(same) > 1:
            places = either(f"#{at + 1}" for at in same)
            template = "Several columns are headed '{wanted}'. Name one by its place: {places}."
            raise InputError(Notice("header_repeats", template, wanted=wanted, places=places), file=file)
        key = header_key(wanted) or None
        same = (
            [int(wanted[1:]) - 1] if is_place else same or [at for at, one in enumerate(keys) if one == key]
        )
        if len(same) == 1 and same[0] < len(headers):
            if same[0] in chosen:
                notice = Notice(
                    "column_chosen_twice",
                    "'{headers}' cannot be both {chosen} and {name}.",
                    headers=headers[same[0]],
                    chosen=column_words(chosen[same[0]]),
                    name=column_words(name),
                )
                raise InputError(notice, file=file)
            chosen[same[0]] = name
    return chosen


def sheet_role(name: str) -> str | None:
    """For the names that describe a sheet with a row a student: `score_2` is a `score`."""
    found = re.fullmatch(
        r"(answer|score)_[1-9]\d{0,4}|(keep|ignore)(?:_[1-9]\d{0,4})?|(first_name|last_name)", name
    )
    return found and (found[1] or found[2] or found[3])


def earlier_output(headers: Sequence[str], *, graded: bool = False) -> dict[str, str]:
    """The headers that one of our commands wrote, each with our spelling of it.

    One name proves nothing, as a teacher may have their own `mark`, `status` or `rank`. It takes
    most of a command's columns together, among them one that people seldom use.
    """

    def present(group: Sequence[str]) -> dict[str, str]:
        spelt = {header.strip().lower(): header for header in headers}
        found = {name: name if name in headers else spelt.get(name) for name in group}
        return {header: name for name, header in found.items() if header is not None}

    ours: dict[str, str] = {}
    marks = present(names.GRADE_COLUMNS)
    unusual = {"estimate", "sampled"} & set(marks.values())
    if graded or (len(unusual) == 2 and len(marks) >= 3) or (unusual and len(marks) >= 5):
        ours |= marks
    predictions = present(names.PREDICT_COLUMNS)
    if "predicted" in predictions.values() and len(predictions) >= 3:
        ours |= predictions
    statistics = present(names.ANALYZE_COLUMNS)
    if "facility" in statistics.values() and len(statistics) >= 4:
        ours |= statistics | present(names.IRT_COLUMNS)
    places = {name: headers.index(header) for header, name in ours.items()}
    for leader, followers in names.OCCASIONAL_COLUMNS.items():
        # The teacher's own columns come before ours.
        ours |= {name: name for name in headers[places.get(leader, len(headers)) :] if name in followers}
    return ours
