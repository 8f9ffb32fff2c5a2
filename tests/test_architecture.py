"""The promises of docs/architecture.md."""

import ast
import sys
from collections import Counter
from pathlib import Path

import polars as pl

import markbook
from markbook.grading import scorers

SOURCE = Path(markbook.__file__).parent
PAGE = Path(__file__).parents[1] / "docs" / "architecture.md"


def example(heading):
    """The first Python block under a heading of the architecture page."""
    return PAGE.read_text(encoding="utf-8").split(heading)[1].split("```python\n")[1].split("```")[0]


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_bytes()) for path in SOURCE.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1] == []


def test_a_scorer_is_one_new_file(tmp_path, monkeypatch, request):
    (tmp_path / "word_share.py").write_text(example("## Adding a scorer"), encoding="utf-8")
    monkeypatch.setattr(scorers, "__path__", [*scorers.__path__, str(tmp_path)])
    request.addfinalizer(lambda: sys.modules.pop(f"{scorers.__name__}.word_share", None))
    rows = pl.DataFrame(
        {
            "question": "Why does ice float?",
            "reference": "It is less dense than water",
            "answer": ["cold", "ice is less dense than water", "because of the wind"],
            "score": [0, None, None],
        }
    )
    markbook.Grader(method="word-share").fit(rows).save(tmp_path / "model")
    result = markbook.grade(rows, model=tmp_path / "model")
    assert result.summary["method"] == "word-share" and result.table["mark"].to_list() == [0, 1, 0]
