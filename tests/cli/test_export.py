"""From a platform's download, through `grade` and the teacher, to the file that she uploads."""

import csv
import random

import pytest

ESSAY, REFERENCE = "Why does ice float?", "Ice is less dense than water."
# Every student has the same name. For each: the essay, her mark for it, and the option picked.
CLASS = {
    1: (REFERENCE, None, "neon"),
    2: ("", None, "neon"),
    3: ("Its molecules sit further apart.", "1.5", "iron"),
    4: ("It is not less dense than water.", None, "neon"),
    5: ("Because of the moon.", "0", "neon"),
}
TOTALS = {1: 3, 2: 1, 3: 1.5, 5: 1}


def write(path, header, rows, seed):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([header, *random.Random(seed).sample(rows, len(rows))])
    return path


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def moodle_files(folder):
    header = [
        "Surname",
        "First name",
        "Email address",
        "State",
        "Started on",
        "Completed",
        "Time taken",
        "Grade/3.00",
    ]
    start = "2 March 2026 9:00 AM"
    responses, grades = [], []
    for number, (essay, _, option) in CLASS.items():
        who = ["A", "Student", f"s{number}@example.org", "Finished", start, start, "9 secs", "Not yet graded"]
        options = "; ".join(random.Random(number).sample(["neon", "iron", "salt"], 3))
        responses.append([*who, ESSAY, essay or "-", "-", f"Pick the gas: {options}", option, "neon"])
        grades.append([*who, "Requires grading" if essay else "-", "1.00" if option == "neon" else "0.00"])
    asked = [f"{part} {number}" for number in (1, 2) for part in ("Question", "Response", "Right answer")]
    return [
        write(folder / "quiz-responses.csv", header + asked, responses, 1),
        write(folder / "quiz-grades.csv", [*header, "Q. 1 /2.00", "Q. 2 /1.00"], grades, 2),
    ]


def canvas_files(folder):
    header = ["name", "id", "sis_id", "section", "section_id", "submitted", "attempt"]
    header += [f"7: {ESSAY}", "2.0", "8: Pick the gas", "1.0", "n correct", "n incorrect", "score"]
    rows = [
        [
            "Student A",
            10 + n,
            f"00{n}",
            "A",
            1,
            "2026-03-02 09:00:00 UTC",
            1,
            essay,
            0,
            option,
            int(option == "neon"),
            0,
            0,
            0,
        ]
        for n, (essay, _, option) in CLASS.items()
    ]
    return [write(folder / "quiz.csv", header, rows, 3)]


def marked_by_the_teacher(cli, folder, files):
    bank = write(
        folder / "questions.csv",
        ["question", "reference", "distractor_1", "distractor_2"],
        [[ESSAY, REFERENCE, "", ""], ["Pick the gas", "neon", "iron", "salt"]],
        0,
    )
    run = cli("grade", *files, "--questions", bank, "-o", folder / "marks.csv")
    assert run.code == 0, run.err
    rows = read(folder / "marks.csv")
    hers = {essay: mark for essay, mark, _ in CLASS.values() if mark}
    for row in rows:
        row["score"] = hers.get(row["answer"], row["score"])
    return write(folder / "marked.csv", list(rows[0]), [list(row.values()) for row in rows], 4)


def test_moodle_from_download_to_upload(cli, tmp_path):
    marks = marked_by_the_teacher(cli, tmp_path, moodle_files(tmp_path))
    run = cli("export", marks, "--to", "moodle", "-o", tmp_path / "upload.csv")
    uploaded = {row["Email address"]: float(row["quiz"]) for row in read(tmp_path / "upload.csv")}
    assert uploaded == {f"s{number}@example.org": total for number, total in TOTALS.items()}
    assert "s4@example.org" in run.err and "overrides" in run.err


def test_canvas_from_download_to_upload(cli, tmp_path):
    marks = marked_by_the_teacher(cli, tmp_path, canvas_files(tmp_path))
    run = cli("export", marks, "--to", "canvas", "--title", "Quiz (47)", "-o", tmp_path / "upload.csv")
    points, *students = read(tmp_path / "upload.csv")
    assert list(points) == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (47)"]
    assert (points["Student"], points["Quiz (47)"]) == ("Points Possible", "3")
    uploaded = {(row["ID"], row["SIS User ID"]): float(row["Quiz (47)"]) for row in students}
    assert uploaded == {(f"1{number}", f"00{number}"): total for number, total in TOTALS.items()}
    assert "Student A (004)" in run.err


@pytest.mark.parametrize(("name", "message"), [("upload.xlsx", "CSV file"), ("quiz.csv", "would replace")])
def test_a_gradebook_is_a_new_csv_file(cli, tmp_path, name, message):
    run = cli("export", *canvas_files(tmp_path), "--to", "canvas", "-o", tmp_path / name)
    assert run.code == 2 and message in run.err
