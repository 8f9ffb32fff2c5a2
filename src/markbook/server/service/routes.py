"""The routes: what each takes, and how it is described.

Options are named as the Python function's keywords are. None names a file, a model or an address.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from markbook.api.analyze import Model as IrtModel
from markbook.api.assemble import MOST_CHOSEN
from markbook.measurement.attempts import Attempt
from markbook.server.service import limits

_Whole = Annotated[int, Field(ge=0, le=2**32 - 1)]


class RouteOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    columns: dict[str, str] = Field(
        {},
        max_length=100,
        description='Which of your keys in `rows` is which column: `{"answer": "My key"}`.',
    )


_Judge = Annotated[
    bool | None,
    Field(
        description="Whether to ask the language model that the service was started with. If there is one, it is "
        "asked unless `opinion` is given."
    ),
]


class GradeOptions(RouteOptions):
    max_error: float = Field(
        0.05,
        ge=0,
        le=1,
        description="The share of automatic marks that may be off by more than a fifth of the maximum.",
    )
    seed: _Whole = Field(0, description="Draws another random sample to put forward. It changes no mark.")
    trust: Literal["bound", "estimate", "none"] = Field(
        "bound",
        description="What `max_error` limits: a 90% bound on the share wrong, or its expected value. "
        "With `none`, the model makes no mark automatic.",
    )
    opinion: str | None = Field(
        None, description="The key in `rows` that holds another source's mark, in points."
    )
    judge: _Judge = None


class AnalyzeOptions(RouteOptions):
    attempt: Attempt = Field("first", description="Which of a student's attempts at a question count.")
    irt: IrtModel | None = Field(None, description="Also fit an item response model; `gpcm` uses part marks.")
    min_responses: _Whole = Field(10, description="Flag questions with fewer marks.")
    include_review: bool = Field(False, description="Also use the suggested marks that are still in review.")
    by: str | None = Field(
        None, description="The key in `rows` that holds the groups of students to compare."
    )


class PredictOptions(RouteOptions):
    seed: _Whole = Field(0, description="The seed of every random choice in fitting.")
    opinion: str | None = Field(
        None, description="The key in `rows` that holds another source's guess at difficulty."
    )
    judge: _Judge = None
    students: str | None = Field(None, max_length=1000, description="Describes the students, for the judge.")


class AssembleOptions(RouteOptions):
    count: int = Field(ge=1, le=MOST_CHOSEN, description="How many questions to choose.")
    difficulty: float | None = Field(None, description="The test's difficulty, or 0.5 without a `pass_mark`.")
    pass_mark: float | None = Field(
        None, description="Tell most about a student who earns this share of the bank's marks."
    )
    marks: float | str | None = Field(
        None, description='The test\'s total: a number, or a range such as `"48-52"`.'
    )
    topics: dict[str, float | str] | None = Field(
        None, description='How many questions on each topic: `{"cells": 2, "*": "1-3"}`.'
    )
    max_similarity: float = Field(0.8, description="How alike two questions' wording may be.")


class ResultsOptions(RouteOptions):
    attempt: Literal["best", "first", "last", "average"] | None = Field(
        None, description="Which of a student's finished attempts gives the total."
    )


class FeedbackOptions(ResultsOptions):
    withhold_scheme: bool = Field(False, description="Leave out the mark scheme's wording.")
    judge_feedback: bool = Field(
        False, description="Also hand out a language model's sentences, from the key of that name."
    )


@dataclass(frozen=True)
class Route:
    verb: str
    summary: str
    description: str
    options: type[RouteOptions]
    most_rows: int
    example: dict[str, Any]
    takes_questions: bool = True
    row_for_row: bool = True  # whether the reply has the request's rows

    @property
    def needs_options(self) -> bool:
        return any(option.is_required() for option in self.options.model_fields.values())

    @property
    def path(self) -> str:
        return f"/v1/{self.verb}"


_ICE = {
    "question_id": "ice",
    "question": "Why does ice float?",
    "reference": "It is less dense than water.",
    "max_score": 2,
}

GRADE = Route(
    "grade",
    "Mark the unmarked answers",
    "A row is an answer, with `question_id`, `answer` and, if a teacher has marked it, `score`. Marked rows "
    "teach, so send them along each time. The reply has your rows, in order, with `mark`, `estimate`, "
    "`confidence`, `status`, `reason`, `priority` and `sampled`. While `status` is `review`, `mark` is only a "
    "suggestion. `summary.readings` says how each key was interpreted; send a `reading` back in the question's "
    "`key_reading` to confirm it.",
    GradeOptions,
    limits.ROWS,
    {
        "rows": [
            {"question_id": "ice", "student_id": "s01", "answer": "Its density is lower.", "score": 2},
            {"question_id": "ice", "student_id": "s02", "answer": "It is cold.", "score": 0},
            {"question_id": "ice", "student_id": "s03", "answer": "Water is denser than ice."},
        ],
        "questions": [_ICE],
        "options": {"max_error": 0.1},
    },
)
ANALYZE = Route(
    "analyze",
    "Measure how hard each question was",
    "A row is a response, with `question_id`, `score` and, for more than the difficulty, `student_id`. The "
    "rows that `/v1/grade` returned serve as they are. The reply has a row a question, with `n`, `facility`, "
    "`difficulty`, `discrimination`, `efficiency` and `flags`.",
    AnalyzeOptions,
    limits.ROWS_TO_ANALYZE,
    {
        "rows": [
            {"question_id": "ice", "student_id": "s01", "score": 2},
            {"question_id": "ice", "student_id": "s02", "score": 0},
            {"question_id": "ice", "student_id": "s03", "score": 1.5},
        ],
        "questions": [_ICE],
        "options": {"min_responses": 3},
    },
    row_for_row=False,
)
PREDICT = Route(
    "predict",
    "Predict how hard new questions will be",
    "A row is a question, with `question` and, if it is known, `difficulty`. Those that have one teach. The "
    "reply has your rows, in order, with `predicted`, `low` and `high` (an 80% interval), `rank` (1 is the "
    "hardest in its course) and `drivers`. `estimate`, `estimate_low` and `estimate_high` also use a row's own "
    "difficulty, and `n`, the number of responses behind it.",
    PredictOptions,
    limits.ROWS,
    {
        "rows": [
            {"course": "science", "question": "Which organ pumps blood?", "difficulty": 0.1},
            {"course": "science", "question": "Define osmosis.", "reference": "Diffusion of water."},
        ]
    },
    takes_questions=False,
)
ASSEMBLE = Route(
    "assemble",
    "Choose the questions of a test",
    "A row is a question with its difficulty. The rows that `/v1/analyze` or `/v1/predict` returned serve as they "
    "are. The reply has the chosen rows, with `expected_score`.",
    AssembleOptions,
    limits.ROWS_TO_ASSEMBLE,
    {
        "rows": [
            {"question": "Which organ pumps blood?", "difficulty": 0.1},
            {"question": "Define osmosis.", "difficulty": 0.6},
            {"question": "Why does ice float?", "difficulty": 0.4},
        ],
        "options": {"count": 2},
    },
    takes_questions=False,
    row_for_row=False,
)
_MARKED = [
    {
        "assessment": "Quiz 1",
        "question_id": "ice",
        "student_id": "s01",
        "answer": "Lower density.",
        "score": 2,
    },
    {"assessment": "Quiz 1", "question_id": "ice", "student_id": "s02", "answer": "It is cold.", "score": 0},
]
FEEDBACK = Route(
    "feedback",
    "Write each student's feedback",
    "A row is a marked answer. The rows that `/v1/grade` returned serve as they are. The reply has a row a student, "
    "with `student_id`, `student_name` and `student_feedback`, as plain text. A mark that is still in review is not "
    "shown, and nor is that student's total.",
    FeedbackOptions,
    limits.ROWS,
    {"rows": _MARKED, "questions": [_ICE], "options": {"withhold_scheme": True}},
    row_for_row=False,
)
RESULTS = Route(
    "results",
    "Give each student's total in each test",
    "A row is a marked answer, with `student_id` and, for several tests, `assessment`. The reply has a row a "
    "student, with `student_id` and a total under each test's name. It is null for a student who was absent, did not "
    "finish or has an answer in review. The best attempt counts unless `attempt` says otherwise. With `class` and "
    "`topic`, the summary has their means.",
    ResultsOptions,
    limits.ROWS,
    {"rows": _MARKED, "questions": [_ICE]},
    row_for_row=False,
)
ROUTES = (GRADE, FEEDBACK, RESULTS, ANALYZE, PREDICT, ASSEMBLE)
