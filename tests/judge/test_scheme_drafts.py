import pytest

from markbook.errors import InputError
from markbook.judge import judge_of
from markbook.judge.schemes import draft_by

SCHEME = "Wind or sun will do. Total: 2 marks"


def test_the_judges_reading_is_a_draft_checked_against_the_text(judge_server):
    rows = [{"kind": "criterion", "text": text, "value": 1, "wordings": [text]} for text in ("wind", "sun")]
    judge_server.reply = lambda request: {"rows": [*rows, {"kind": "limit", "criteria": [1, 2], "most": 1}]}
    rubric = draft_by(judge_of(judge_server.url, "a model"), SCHEME, 1, "Name a source of energy.")
    assert (rubric.numbers, rubric.total, rubric.is_confirmed) == ((1, 2), 1, False)
    assert "scheme_stated_total" in [doubt.code for doubt in rubric.doubts]


def test_a_reading_that_cannot_be_marked_by_is_refused(judge_server):
    judge_server.reply = lambda request: {"rows": [{"kind": "criterion", "text": "wind", "value": "many"}]}
    with pytest.raises(InputError, match="could not be used"):
        draft_by(judge_of(judge_server.url, "a model"), SCHEME, 2, "")
