import json
import pickle

from markbook.errors import InputError
from markbook.notices import Notice, Remedy, on_page

NAME_IT = Remedy("Give --title {title}.", "Fill in Column title.")
NOTICE = Notice("untitled", "{title} cannot be a title.", NAME_IT, title="{x} --y")


def test_each_front_end_words_the_remedy_and_users_text_stays_text():
    assert json.loads(json.dumps(NOTICE)) == "{x} --y cannot be a title. Give --title {x} --y."
    assert on_page(NOTICE) == "{x} --y cannot be a title. Fill in Column title."
    assert on_page(Notice("outer", "Refused. {why}", why=NOTICE)) == f"Refused. {on_page(NOTICE)}"


def test_a_notice_reaches_another_process_whole():
    copy = pickle.loads(pickle.dumps(NOTICE))
    assert (copy, copy.code, copy.parameters, on_page(copy)) == (
        NOTICE,
        "untitled",
        {"title": "{x} --y"},
        on_page(NOTICE),
    )


def test_an_error_on_a_page_names_the_file_without_its_folder():
    error = InputError(NOTICE, file="uploads/0/class.csv", row=3)
    assert error.on_page() == f"class.csv, row 3: {on_page(NOTICE)}"
