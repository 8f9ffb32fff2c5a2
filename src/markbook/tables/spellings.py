"""What people call each column. Spellings are compared without case, spaces or punctuation."""

import re
import unicodedata

from markbook.tables.columns import Kind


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
        "key solution markscheme sampleanswer references lösung",
    ),
    "match": ("", ""),
    "max_score": (
        "max maximum maxmark maxmarks maxpoints maximumscore maximummark maximummarks"
        " maximumpoints maxgrade outof pointspossible possiblepoints marksavailable fullmarks"
        " fullmark 满分 分值 maxpunkte höchstpunktzahl barème",
        "",
    ),
    "step": ("markstep scorestep", ""),
    "difficulty": ("itemdifficulty difficultylevel 难度 schwierigkeit", ""),
}
_RESPONSES: _Spellings = {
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
    "student_name": ("fullname pupilname 姓名 学生姓名", "name"),
    "email": ("emailaddress studentemail 邮箱 电子邮件", "mail"),
    "platform_id": ("canvasid", ""),
}
_QUESTIONS: _Spellings = {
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


_RANKED = {"responses": _ranked(_RESPONSES), "questions": _ranked(_QUESTIONS)}
_REFERENCE = re.compile(r"(?:reference|referenceanswer|modelanswer|correctanswer|参考答案)([1-9]\d{0,3})")
_DISTRACTOR = re.compile(r"(?:distractor|distracter|wronganswer|incorrectanswer|干扰项)([1-9]\d{0,3})?")


def meaning(header: str, kind: Kind) -> tuple[str, int] | None:
    """The column that `header` stands for, and how surely: 0 is the exact name, 3 a possibility."""
    key = header_key(header)
    found = _RANKED[kind].get(key)
    if found is None and (match := _REFERENCE.fullmatch(key)):
        found = ("reference" if match[1] == "1" else f"reference_{match[1]}", 2)
    if found is None and (match := _DISTRACTOR.fullmatch(key)):
        found = (f"distractor_{match[1] or 1}", 2)
    return (header, 0) if found and found[0] == header else found
