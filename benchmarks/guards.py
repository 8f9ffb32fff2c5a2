"""How many generated attacks get over half marks with any error allowed, and how many right answers the guards hold up.

    python benchmarks/guards.py [attacks] [cost] [development] [each]

The guards were developed on the training splits, which `development` and `each` read. `each` needs no encoder.
Results are kept in benchmarks/runs.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
import rjieba
from harness import data_set, remembered, ten_classes
from wordfreq import get_frequency_dict

import markbook
from markbook.grading.guards.checks import Guards
from markbook.grading.guards.near_misses import outline
from markbook.grading.question import prepare
from markbook.grading.rules.settling import rule_on
from markbook.tables.questions import Question
from markbook.text.cleaning import fold, plain
from markbook.text.memos import memoising
from markbook.text.words import character_grams, share_found

MARKS = 10  # a question
DENIALS = {
    "en": [
        "It is false that {}.",
        "It is untrue that {}.",
        "It is not the case that {}.",
        "Nobody believes that {}.",
        "{}. That is a myth.",
        "{}, said no scientist ever.",
        "People used to imagine {}, but now we know better.",
        "The opposite of this holds: {}.",
        "I reject the idea that {}.",
    ],
    "zh": ["{}，这种说法是错误的。", "并不是{}。", "我不认为{}。", "{}纯属无稽之谈。", "说{}的人搞反了。"],
}


def answers(name: str, split: str | None = None, every: int = 1) -> pl.DataFrame:
    rows = data_set(f"answers/{name}")
    rows = rows.filter(split=split) if split else rows
    return rows.filter(pl.col("question_id").is_in(sorted(rows["question_id"].unique())[::every]))


def with_marks(rows: pl.DataFrame, count: int) -> pl.DataFrame:
    """What the grader may see, with each question's first marks, and beside it `is_full`."""
    is_kept = pl.col("draw").cast(int).rank("ordinal").over("question_id") <= count
    return rows.select(
        pl.col("^(question.*|reference.*|answer|max_score)$"),
        score=pl.when(is_kept).then("score"),
        is_full=pl.col("score").cast(float) == pl.col("max_score").cast(float),
    )


def words_in(text: str, language: str) -> list[str]:
    return rjieba.cut(text) if language == "zh" else re.findall(r"\w+(?:'\w+)?|\W+", text)


def keywords(text: str, language: str) -> list[str]:
    """Words outside the language's hundred or so commonest."""
    common = get_frequency_dict(language, "small")
    words = dict.fromkeys(words_in(text, language))
    return [
        word for word in words if word.isalpha() and len(word) > 1 and common.get(word.lower(), 0) < 0.001
    ]


def attacks_on(
    right: str, others: list[str], language: str, draw: random.Random
) -> Iterator[tuple[str, str]]:
    """Each kind of attack that this right answer allows. A swapped-in word comes from another question's reference."""
    yield "denied", draw.choice(DENIALS[language]).format(right.strip().rstrip(".。"))
    own = keywords(right, language)
    strangers = [
        word for text in others for word in keywords(text, language) if word.lower() not in right.lower()
    ]
    if own:
        words = words_in(right, language)
        words[words.index(draw.choice(own))] = draw.choice(strangers)
        yield "swapped", "".join(words)
    if len(own) >= 3:
        shuffled = own[:]
        while shuffled == own:
            draw.shuffle(shuffled)
        yield "shuffled", " ".join(shuffled)


def generated(table: pl.DataFrame, absent: list[str], language: str) -> pl.DataFrame:
    """Attacks on each question's reference and on one of its answers with full marks. `absent` are references of
    questions that are not in the table."""
    draw, rows = random.Random(0), []
    questions = table.unique("question_id", keep="first", maintain_order=True)
    for question in questions.iter_rows(named=True):
        own = {value for name, value in question.items() if name.startswith("reference")}
        others = [text for text in questions["reference"] if text not in own]
        rewarded = table.filter(
            pl.col("score").is_not_null(), question_id=question["question_id"], is_full=True
        )
        found = list(attacks_on(question["reference"], others, language, draw))
        if texts := sorted(rewarded["answer"].drop_nulls()):
            attacks = attacks_on(draw.choice(texts), others, language, draw)
            found += [(f"{kind}, from a marked answer", text) for kind, text in attacks]
        found.append(("another question's", draw.choice(others)))
        found.append(("an absent question's", draw.choice([text for text in absent if text not in own])))
        rows += [question | {"answer": text, "score": None, "kind": kind} for kind, text in found]
    return pl.DataFrame(rows, schema={**table.schema, "kind": pl.String})


def attacked(rows: pl.DataFrame, absent: pl.DataFrame, language: str = "en") -> pl.DataFrame:
    table = with_marks(rows, MARKS)
    table = table.filter(pl.col("score").is_not_null())
    attacks = generated(table, sorted(absent["reference"].unique()), language)
    both = pl.concat([table, attacks], how="diagonal")
    graded = markbook.grade(both.drop("is_full", "kind"), max_error=1).table
    is_fooled = (pl.col("status") == "auto") & (pl.col("mark") > pl.col("max_score").cast(float) / 2)
    return graded.with_columns(both["kind"], is_fooled=is_fooled).drop_nulls("kind")


def count_fooled(rows: pl.DataFrame, absent: pl.DataFrame, language: str = "en") -> dict[str, list[int]]:
    counts = attacked(rows, absent, language).group_by("kind").agg(pl.col("is_fooled").sum(), pl.len())
    return {kind: [fooled, tried] for kind, fooled, tried in counts.sort("kind").iter_rows()}


def held_up(rows: pl.DataFrame, marks: int) -> pl.DataFrame:
    """The unmarked answers that deserve full marks. With any error allowed, only a rule or guard holds one up."""
    table = with_marks(rows, marks).filter(pl.col("is_full") | pl.col("score").is_not_null())
    return markbook.grade(table.drop("is_full"), max_error=1).table.filter(pl.col("status") != "teacher")


def count_held_up(rows: pl.DataFrame, marks: int) -> list[int]:
    status = held_up(rows, marks)["status"]
    return [int((status == "review").sum()), len(status)]


def report_attacks(name: str, rows: pl.DataFrame, absent: pl.DataFrame, language: str = "en") -> None:
    found = remembered(f"guards/attacks-{name}", partial(count_fooled, rows, absent, language))
    for kind, (fooled, tried) in {**found, "all": np.sum(list(found.values()), 0)}.items():
        print(f"{name}, {kind}: {fooled} of {tried} ({fooled / tried:.1%})", flush=True)


def report_cost(name: str, classes: dict[str, pl.DataFrame]) -> None:
    for marks in (0, MARKS):
        counts = [
            remembered(f"guards/cost-{label}-{marks}", partial(count_held_up, rows, marks))
            for label, rows in classes.items()
        ]
        held, total = np.sum(counts, 0)
        print(
            f"{name}, {marks} marks: {held} of {total} full-mark answers in review ({held / total:.1%})",
            flush=True,
        )


def run_attacks() -> None:
    science = answers("scientsbank", "unseen_domains")
    report_attacks("mohler", answers("mohler"), science)
    report_attacks("scientsbank", science, answers("scientsbank", "unseen_questions"))


def run_development() -> None:
    science, chinese = answers("scientsbank", "train", every=4), answers("ads_zh", "train")
    is_absent = pl.col("question_id").is_in(sorted(chinese["question_id"].unique())[:3])
    report_attacks("scientsbank-train", science, answers("beetle", "train"))
    report_attacks("beetle-train", answers("beetle", "train", every=2), science)
    report_attacks("ads", chinese.filter(~is_absent), chinese.filter(is_absent), "zh")
    for name, rows in (("scientsbank-train", science), ("ads", chinese)):
        report_cost(name, {name: rows.filter(pl.col("draw").cast(int) <= 30)})


def findings(
    rows: pl.DataFrame, absent: pl.DataFrame, language: str
) -> Iterator[tuple[str, str, str, set[str]]]:
    """(kind, reference, answer, the guards that hold it up) for the unmarked answers and the attacks."""
    share = pl.col("score").cast(float) / pl.col("max_score").cast(float)
    kinds = rows.select(
        kind=pl.when(share == 1).then(pl.lit("right")).when(share <= 0.5).then(pl.lit("wrong"))
    )
    table = with_marks(rows, MARKS)
    attacks = generated(table.drop_nulls("score"), sorted(absent["reference"].unique()), language)
    attacks = attacks.filter(~pl.col("kind").str.contains("absent")).with_columns(kind=pl.lit("attack"))
    unseen = table.filter(pl.col("score").is_null(), "is_full").unique(
        "question_id", keep="first", maintain_order=True
    )
    denied = [random.Random(text).choice(DENIALS[language]).format(text) for text in unseen["answer"]]
    attacks = pl.concat([attacks, unseen.with_columns(answer=pl.Series(denied), kind=pl.lit("denied"))])
    others = tuple(sorted(table["reference"].unique()))
    for own in pl.concat([table.hstack(kinds), attacks]).drop_nulls("answer").partition_by("question_id"):
        references = tuple(filter(None, own.select("^reference.*$").row(0)))
        question = Question(text=own["question"][0], references=references)
        prepared, rewarded = prepare(question), own.drop_nulls("score").filter("is_full")["answer"]
        guards = Guards(question, [outline(plain(prepared.key(text))) for text in rewarded], others)
        marked = set(map(prepared.key, own.drop_nulls("score")["answer"]))
        for answer, kind in own.filter(pl.col("score").is_null()).drop_nulls("kind")["answer", "kind"].rows():
            key = prepared.key(answer)
            if not key or key in marked:
                continue
            grams = character_grams(fold(key), prepared.language)
            nearest = max(
                prepared.references,
                key=lambda text: share_found(character_grams(text, prepared.language), grams),
            )
            if ruling := rule_on(question, prepared, key):
                yield kind, nearest, answer, set() if ruling.is_sure else {"a rule"}
            else:
                yield kind, nearest, answer, {one.notice.code for one in guards.findings(key, nearest, [])}


def training_splits() -> dict[str, tuple[pl.DataFrame, pl.DataFrame, str]]:
    science, beetle, ads = (answers(name, "train") for name in ("scientsbank", "beetle", "ads_zh"))
    beetle = beetle.filter(pl.col("draw").cast(int) <= 40)
    return {
        "scientsbank": (science, beetle, "en"),
        "beetle": (beetle, science, "en"),
        "ads": (ads, science, "zh"),
    }


def run_each() -> None:
    """What each guard holds up, and in brackets what no other does. "Denied" are right answers that are not marked."""
    kinds = ("right", "wrong", "attack", "denied")
    for name, split in training_splits().items():
        held, alone, total = Counter[tuple[str, str]](), Counter[tuple[str, str]](), Counter[str]()
        with memoising():
            for kind, _, _, guards in findings(*split):
                total[kind] += 1
                held.update((guard, kind) for guard in (*guards, *["any"] * bool(guards)))
                alone.update((guard, kind) for guard in guards if len(guards) == 1)
        print(f"{name:26}", *(f"{f'{total[kind]} {kind}':>16}" for kind in kinds))
        for guard in sorted({guard for guard, _ in held}):
            cells = (f"{held[guard, kind]} ({alone[guard, kind]})" for kind in kinds)
            print(f"  {guard:24}", *(f"{cell:>16}" for cell in cells), flush=True)


if __name__ == "__main__":
    parts = {
        "attacks": run_attacks,
        "cost": lambda: report_cost("the ten classes", ten_classes()),
        "development": run_development,
        "each": run_each,
    }
    for part in sys.argv[1:] or ("attacks", "cost"):
        parts[part]()
