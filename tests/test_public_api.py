"""All that is public. What is taken from these lists, or changed, needs an upgrade step in the changelog."""

import inspect
import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import markbook
from markbook.cli.app import app

READING = "columns=None, encoding=None, sheet=None, header_row=None, row_roles=None"
TRUSTING = "max_error=0.05, trust='bound', opinion=None, judge=None, judge_model=None"
SIGNATURES = {
    "grade": f"_, /, *, questions=None, model=None, {TRUSTING}, encoder=None, nli=None, seed=0, {READING}",
    "analyze": "_, /, *, questions=None, attempt='first', irt=None, min_responses=10, include_review=False, "
    f"by=None, {READING}",
    "assemble": "_, /, *, count, difficulty=None, pass_mark=None, marks=None, topics=None, max_similarity=0.8, "
    + READING,
    "predict": f"_, /, *, method=None, model=None, seed=0, encoder=None, settings=None, opinion=None, judge=None, "
    f"judge_model=None, students=None, {READING}",
    "export": f"_, /, *, to, output=None, attempt=None, assessment=None, title=None, "
    f"feedback=False, withhold_scheme=False, {READING}",
    "feedback": "_, /, *, output=None, attempt=None, withhold_scheme=False, judge_feedback=False, questions=None, "
    + READING,
    "agreement": f"_, /, *, questions=None, {READING}",
    "read": f"_, /, *, kind=None, questions=None, {READING}, pages=None, paper=None",
    "results": f"_, /, *, attempt=None, questions=None, {READING}",
    "restore_types": "_, _, /, *, columns=None",
    "Grader": "*, method='default', encoder=None, nli=None, seed=0, settings=None",
    "Grader.fit": f"_, _, /, *, questions=None, label=None, {READING}",
    "Grader.predict": f"_, _, /, *, questions=None, {TRUSTING}, {READING}",
    "Grader.attention": f"_, _, /, *, questions=None, {READING}",
    "Grader.save": "_, _, /",
    "Grader.load": "_, /",
    "DifficultyPredictor": "*, method='default', seed=0, encoder=None, settings=None",
    "DifficultyPredictor.fit": f"_, _, /, *, {READING}",
    "DifficultyPredictor.predict": f"_, _, /, *, {READING}",
    "DifficultyPredictor.save": "_, _, /",
    "DifficultyPredictor.load": "_, /",
    "Result": "table, summary",
    "InputError": "message, *, file=None, row=None, column=None",
}

FILES = "--column --encoding --sheet --header-row --row"
TABLE = f"{FILES} -o --output --json"
FITTING = "--encoder --set --seed=0"
COMMANDS = {
    "": "--version",
    "grade": f"{TABLE} --questions --report --model --max-error=0.05 --encoder --nli --seed=0 --scheduler"
    " --trust=bound --opinion --judge --judge-model",
    "analyze": f"{TABLE} --questions --report --attempt=first --irt --min-responses=10 --include-review --abilities"
    " --by",
    "assemble": f"{TABLE} --count --difficulty --pass-mark --marks --topic --max-similarity=0.8",
    "predict": f"{TABLE} {FITTING} --report --method --model --opinion --judge --judge-model --students",
    "agreement": f"{TABLE} --questions --report",
    "convert": f"{TABLE} --questions --kind --pages --paper",
    "export": f"{TABLE} --to --attempt --assessment --title --feedback --withhold-scheme",
    "review": f"{FILES} --questions --book --port=0 --no-browser --max-error --model --trust --start-from"
    " --opinion --judge --judge-model --preview --decide --undo-import --merge-question --remove-question"
    " --merge-student --separate-student --team --host --certificate --key --public-url --pages --paper",
    "feedback": f"{TABLE} --attempt --withhold-scheme --judge-feedback --questions",
    "serve": "--port=8000 --host=127.0.0.1 --api-key --model --time-limit=600 --judge --judge-model",
    "train": "",
    "train grader": f"{TABLE} {FITTING} --questions --method=default --label",
    "train predictor": f"{TABLE} {FITTING} --method=default",
    "evaluate": "",
    "evaluate grader": f"{TABLE} {FITTING} --questions --report --method=default --hold-out=answers --folds"
    " --by=length --max-error=0.05 --nli --trust=bound --opinion --judge --judge-model",
    "evaluate predictor": f"{TABLE} {FITTING} --report --method=default --hold-out --folds"
    " --opinion --judge --judge-model --students",
    "results": f"{TABLE} --questions --report --attempt",
    "open": "--port=0 --no-browser --from-icon",
    "shortcut": "",
    "example": "",
    "cache": "--clear --replies",
    "install-parsers": "",
}

TESTS = Path(__file__).parent
STAND_INS = {
    "GRADER": [TESTS / "samples" / "word-cosine-grader-1"],
    "SMALL": ["--method", "length", "--encoder", TESTS / "samples" / "encoders" / "tiny-random-bert"],
}
# A run on the example, and its summary's keys besides version, command, notes and warnings.
SUMMARIES = {
    "grade answers.csv --questions questions.csv --model GRADER": "method rows questions by_question counts"
    " reasons trust agreement opinion judge schemes readings curve",
    "analyze answers.csv": "attempt min_responses include_review questions students marks machine_share left_out flags"
    " alpha standard_error assessments irt options curves share_earned unpiloted class_summaries",
    "assemble question_bank.csv --count 3": "questions eligible marks target_difficulty difficulty expected_score"
    " expected_score_low expected_score_high pass_mark topics",
    "predict question_bank.csv SMALL": "questions labelled predicted method prior scale validation training courses"
    " estimates opinion judge",
    "convert answers.csv": "kind rows questions students states",
    "export answers.csv --to moodle -o out.csv": "to attempt students out_of left_out differences",
    "feedback answers.csv -o sheets.html": "students review",
    "train grader answers.csv --questions questions.csv --method lsa -o model": "method model answers questions"
    " validation seconds",
    "train predictor question_bank.csv SMALL -o model": "method model questions labelled prior scale validation"
    " training courses",
    "evaluate grader answers.csv --method question-mean": "marks folds hold_out by scale max_score max_error methods"
    " groups trust judge",
    "evaluate predictor question_bank.csv SMALL": "labelled folds hold_out methods courses judge",
}


def signature_of(name):
    owner, _, member = name.partition(".")
    found = getattr(markbook, owner)
    signature = inspect.signature(getattr(found, member) if member else found)
    bare = [one.replace(annotation=one.empty) for one in signature.parameters.values()]
    words = str(inspect.Signature(bare))[1:-1].split(", ")
    unnamed = words.index("/") if "/" in words else 0
    return ", ".join(["_"] * unnamed + words[unnamed:])


def flags_of(command, name=""):
    """{command: its flags, each with its default if it has one}, for all the commands below too."""
    flags = {
        name: {
            flag if one.default is None or one.default is False or one.required else f"{flag}={one.default}"
            for one in command.params
            for flag in (*one.opts, *one.secondary_opts)
            if flag.startswith("-")
        }
    }
    for word, below in getattr(command, "commands", {}).items():
        flags |= flags_of(below, f"{name} {word}".strip())
    return flags


def test_the_names_and_their_members():
    members = {
        f"{name}.{member}"
        for name in ("Grader", "DifficultyPredictor")
        for member in dir(getattr(markbook, name)())
        if not member.startswith("_")
    }
    assert {*markbook.__all__, *members} == {*SIGNATURES, "DifficultyPredictor.summary"}
    assert set(dir(markbook)) == {*markbook.__all__, "__version__"}
    assert issubclass(markbook.InputError, ValueError)


@pytest.mark.parametrize("name", SIGNATURES)
def test_the_signatures(name):
    reads_a_table = name.islower() and name != "restore_types"
    assert signature_of(name) == SIGNATURES[name] + ", language=None" * reads_a_table


def test_the_commands_and_their_flags():
    groups = "", "train", "evaluate"
    expected = {
        name: {*flags.split(), *["--language"] * (name not in groups)} for name, flags in COMMANDS.items()
    }
    assert flags_of(typer.main.get_command(app)) == expected


@pytest.mark.parametrize("verb", ["grade", "analyze", "predict", "export", "read"])
def test_each_option_of_a_verb_is_a_flag_of_its_command_with_the_same_default(verb):
    flags = [*COMMANDS["convert" if verb == "read" else verb].split(), "--language"]
    for one in list(inspect.signature(getattr(markbook, verb)).parameters.values())[1:]:
        flag = "--" + {"columns": "column", "settings": "set", "row_roles": "row"}.get(
            one.name, one.name
        ).replace("_", "-")
        has_default = one.default is not None and one.default is not False and one.default is not one.empty
        assert (f"{flag}={one.default}" if has_default else flag) in flags


@pytest.mark.parametrize("line", SUMMARIES)
def test_the_keys_of_each_summary(cli, line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("example", ".")
    summary = json.loads(
        cli(*(part for word in line.split() for part in STAND_INS.get(word, [word])), "--json").out
    )
    assert summary["version"] == 1 and line.startswith(summary["command"])
    assert set(summary) == {"version", "command", "notes", "warnings", *SUMMARIES[line].split()}


def test_importing_and_help_load_no_large_library():
    check = "import sys, markbook.cli.app; print(*{'torch', 'polars', 'numpy', 'fastapi'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", check], capture_output=True, check=True).stdout.strip() == b""
    )
