"""From a file's headers to the contract's names. Works on the names alone, without any cell."""

from collections.abc import Mapping, Sequence

from markbook.errors import InputError
from markbook.tables import columns as names
from markbook.tables.columns import Kind
from markbook.tables.spellings import header_key, meaning

# Picking the wrong one of two candidates for these would change marks without anyone noticing.
_NEVER_GUESSED = ("answer", "score", "max_score", "question_id", "question", "difficulty")


def recognise_headers(
    headers: Sequence[str],
    kind: Kind = "responses",
    columns: Mapping[str, str] | None = None,
    *,
    file: str | None = None,
    graded: bool = False,
) -> dict[str, str]:
    """Map each header that is recognised, or must make way, to its new name.

    `columns` is the user's own choice, from our name to her header; a header that `headers` lacks
    is skipped, since it may belong to another of her files. `graded` says that the cells showed
    the file to be `grade`'s output even if the headers do not.
    """
    ours = earlier_output(headers, graded=graded)
    chosen = chosen_headers(headers, columns, file=file)
    for header, name in chosen.items():
        if name == "score" and ours.get(header) in ("mark", "estimate"):
            raise InputError(
                "This column holds Markbook's marks, which cannot stand in for yours."
                " Put your own marks in 'score'.",
                file=file,
                column=header,
            )
    candidates: dict[str, list[tuple[int, str]]] = {}
    for header in headers:
        found = meaning(header, kind)
        if found and header not in chosen and header not in ours:
            candidates.setdefault(found[0], []).append((found[1], header))
    renamed = ours | chosen
    for name, ranked in candidates.items():
        if name not in renamed.values():
            renamed[_best(name, ranked, file)] = name
    for header in headers:
        if header not in renamed and header in renamed.values():
            renamed[header] = names.set_aside(header, [*headers, *renamed.values()])
    return renamed


def _best(name: str, ranked: list[tuple[int, str]], file: str | None) -> str:
    surest = min(rank for rank, _ in ranked)
    tied = [header for rank, header in ranked if rank == surest]
    if len(tied) > 1 and name in _NEVER_GUESSED:
        raise InputError(
            f"Both '{tied[0]}' and '{tied[1]}' could be the '{name}' column."
            f' Choose one with --column {name}="{tied[0]}".',
            file=file,
        )
    return tied[0]


def chosen_headers(
    headers: Sequence[str], columns: Mapping[str, str] | None, *, file: str | None = None
) -> dict[str, str]:
    """The user's `--column` choices that `headers` can satisfy, from her header to our name."""
    chosen: dict[str, str] = {}
    for name, wanted in (columns or {}).items():
        if not names.is_contract_column(name):
            known = ", ".join((*names.RESPONSE_COLUMNS, *names.QUESTION_COLUMNS))
            raise InputError(f"There is no column '{name}' to map to. Choose from: {known}.")
        alike = [header for header in headers if header_key(header) == (header_key(wanted) or None)]
        header = wanted if wanted in headers else alike[0] if len(alike) == 1 else None
        if header in chosen:
            raise InputError(f"'{header}' cannot be both {chosen[header]} and {name}.", file=file)
        if header is not None:
            chosen[header] = name
    return chosen


def earlier_output(headers: Sequence[str], *, graded: bool = False) -> dict[str, str]:
    """The headers that one of our commands wrote, each with our spelling of it.

    One name proves nothing, as a teacher may have her own `mark`, `status` or `rank`. It takes
    most of a command's columns together, among them one that people seldom use.
    """

    def present(group: Sequence[str]) -> dict[str, str]:
        spelt = {header.strip().lower(): header for header in headers}
        found = {name: name if name in headers else spelt.get(name) for name in group}
        return {header: name for name, header in found.items() if header is not None}

    ours: dict[str, str] = {}
    marks = present(names.GRADE_COLUMNS)
    unusual = {"estimate", "sampled"} & set(marks.values())
    if graded or (len(unusual) == 2 and len(marks) >= 3) or (unusual and len(marks) >= 5):
        ours |= marks
    predictions = present(names.PREDICT_COLUMNS)
    if "predicted" in predictions.values() and len(predictions) >= 3:
        ours |= predictions
    statistics = present(names.ANALYZE_COLUMNS)
    if "facility" in statistics.values() and len(statistics) >= 4:
        ours |= statistics | present(names.IRT_COLUMNS)
    places = {name: headers.index(header) for header, name in ours.items()}
    for name, leader in names.OCCASIONAL_COLUMNS.items():
        # Her own columns come before ours.
        if name in headers and headers.index(name) > places.get(leader, len(headers)):
            ours[name] = name
    return ours
