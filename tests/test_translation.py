import json
import pickle

import pytest
from jinja2 import DictLoader
from markupsafe import Markup

from markbook import translation
from markbook.errors import InputError
from markbook.notices import (
    Notice,
    Phrase,
    Plural,
    Remedy,
    as_data,
    from_data,
    on_command,
    on_page,
    sentences,
)
from markbook.reports.templating import environment
from markbook.translation import best_language, speaking

POLISH = """
msgid ""
msgstr ""
"Content-Type: text/plain; charset=utf-8\\n"
"Language: pl\\n"
"Plural-Forms: nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);\\n"

msgid "{number} row is in {name}."
msgid_plural "{number} rows are in {name}."
msgstr[0] "{name}: {number} wiersz."
msgstr[1] "{name}: {number} wiersze."
msgstr[2] "{name}: {number} wierszy."

msgid "{number} mark"
msgid_plural "{number} marks"
msgstr[0] ""
msgstr[1] ""
msgstr[2] ""

msgid "Press Undo."
msgstr "Cofnij."
"""
ROWS = Plural("{number} row is in {name}.", "{number} rows are in {name}.")


def rows(number):
    return Notice("rows", ROWS, Remedy("Give --undo.", "Press Undo."), number=number, name="{x}")


@pytest.fixture
def polish(tmp_path, monkeypatch):
    (tmp_path / "pl.po").write_text(POLISH, encoding="utf-8")
    monkeypatch.setenv("MARKBOOK_CATALOGUES", str(tmp_path))
    translation._catalogue_files.cache_clear()
    with speaking("pl"):
        yield
    translation._catalogue_files.cache_clear()


def test_one_file_adds_a_language_with_its_own_plurals(polish):
    assert best_language(None, "xx", "PL-pl", "en") == "pl"
    assert [on_page(rows(number)) for number in (1, 3, 5)] == [
        "{x}: 1 wiersz. Cofnij.",
        "{x}: 3 wiersze. Cofnij.",
        "{x}: 5 wierszy. Cofnij.",
    ]
    assert on_command(rows(1)) == "{x}: 1 wiersz. Give --undo."


def test_what_is_not_translated_keeps_its_english_plural(polish):
    assert on_page(Phrase(Plural("{number} mark", "{number} marks"), number=5)) == "5 marks"


def test_a_phrase_is_english_until_it_is_worded(polish):
    assert [rows(1), rows(0.5)] == ["1 row is in {x}. Give --undo.", "0.5 rows are in {x}. Give --undo."]
    assert on_page({"said": ["Press Undo.", Phrase("Press Undo.")]}) == {"said": ["Press Undo.", "Cofnij."]}


@pytest.mark.parametrize(
    "copied",
    [
        lambda one: pickle.loads(pickle.dumps(one)),
        lambda one: json.loads(json.dumps(as_data(one)), object_hook=from_data),
    ],
)
def test_a_stored_phrase_can_still_be_translated(polish, copied):
    copy = copied(sentences([rows(5), None, Phrase("Press Undo.")]))
    assert copy == "5 rows are in {x}. Give --undo. Press Undo."
    assert on_page(copy) == "{x}: 5 wierszy. Cofnij. Cofnij."


def test_a_template_escapes_users_text_and_keeps_its_own_markup(polish):
    page = environment(DictLoader({"page": "{{ tn(one, many, number=2, name=name) }}"})).get_template("page")
    forms = {"one": str(ROWS), "many": ROWS.many}
    assert page.render(forms, name="<b>") == "&lt;b&gt;: 2 wiersze."
    assert page.render(forms, name=Markup("<b>")) == "<b>: 2 wiersze."


def test_an_errors_place_is_translated():
    error = InputError("x", file="a/class.csv", row=3)
    with speaking(best_language("zh-CN")):
        assert (str(error), error.on_page()) == ("a/class.csv, row 3: x", "class.csv，第 3 行：x")
