from markbook.grading import decisions, scans
from markbook.notices import Notice
from markbook.server.app.card_reasons import in_a_team


def test_no_fixed_reason_says_you_in_a_team():
    reasons = [
        one for module in (decisions, scans) for one in vars(module).values() if isinstance(one, Notice)
    ]
    assert any("Your marks" in one for one in reasons)
    assert [one for one in map(in_a_team, reasons) if "you" in one.lower()] == []


def test_a_reason_keeps_its_code_and_figures_in_a_team():
    reason = in_a_team(Notice("second_look", "You gave {given}, not {suggested}.", given=4, suggested=0.5))
    assert reason.code == "second_look"
    assert reason.startswith("This same answer was given 4, where Markbook would give 0.5.")
