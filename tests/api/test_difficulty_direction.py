import pytest

import markbook


def bank(header, *values):
    return [
        {"题目": f"第{at}题：冰为什么浮在水面上？" * at, header: value} for at, value in enumerate(values, 1)
    ]


@pytest.mark.parametrize("verb", [markbook.predict, lambda rows: markbook.assemble(rows, count=1)])
def test_shares_under_a_header_that_runs_either_way_are_asked_about(verb):
    with pytest.raises(markbook.InputError, match="share earned"):
        verb(bank("难度", 0.9, 0.3))


@pytest.mark.parametrize(("header", "columns"), [("失分率", None), ("难度", {"difficulty": "难度"})])
def test_she_can_say_that_they_are_shares_lost(header, columns):
    chosen = markbook.assemble(bank(header, 0.9, 0.3), count=1, difficulty=0.9, columns=columns)
    assert chosen.summary["expected_score"] == pytest.approx(0.1)
