"""The page's types come from the routes' response models."""

import runpy
from pathlib import Path

from markbook.notices import Notice, Remedy
from markbook.server.app.replies import View

SCRIPT = Path(__file__).parents[3] / "scripts" / "app_types.py"


def test_each_reply_is_declared_field_by_field():
    declared = runpy.run_path(str(SCRIPT))["declarations"]()
    assert "type DoubtfulMark = {\n  text: string;\n  size: number;\n  score: number;\n" in declared
    for line in (
        "  card: Card | null;",
        '  stage: "marking" | "enough" | "done";',
        "  other_marks: Array<[string, number]>;",
        "  seen: Record<string, number>;",
        "  highlight?: string;",
        "  said: Array<string>;",
    ):
        assert line in declared.splitlines()


class Warned(View):
    warnings: list[str]


def test_a_reply_words_a_notice_with_its_control_and_no_flag():
    notice = Notice("sample", "It is off.", Remedy("Give --on.", "Press On."))
    assert Warned(warnings=[notice]).model_dump() == {"warnings": ["It is off. Press On."]}
