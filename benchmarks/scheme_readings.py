"""How many mark schemes are drafted rightly, how many are wrong but flagged, and how many are silently wrong.

    python benchmarks/scheme_readings.py [FILE.toml...]

The default file, classes/readings.toml, was written beside the parser, so it shows only that those forms are read.
A file has a `[[scheme]]` table for each scheme, with `id`, `question`, `maximum`, `text` and its right reading:

    criteria = [["denatured", 1], ["shape", 1]]  # In order: words that the criterion holds, and its value.
    levels = [[5, 6], [3, 4], [1, 2]]            # In order: the bands, leaving out one worth only 0.
    limits = [[2, 1, 2, 3]]                      # How many count, and then the criteria's places from 1.
    conditions = [[2, 1]]                        # A criterion, and one that it needs.
    allow = [["no longer fits", 2]]              # Words that earn a criterion, by an alternative or by guidance.
    reject = ["killed"]                          # Words of each answer that is not accepted.
    ignore = ["air"]                             # Words of each answer that earns nothing.
    needs_person = true                          # It has an instruction such as "allow ecf", so must be flagged.

What is left out must be absent from the draft, except for `allow` and `ignore`.
"""

import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from markbook.schemes.parser import parse_scheme
from markbook.schemes.rubric import Rubric

DEVELOPMENT = Path(__file__).with_name("classes") / "readings.toml"


def differences(rubric: Rubric, right: dict[str, Any]) -> list[str]:
    """The parts of the right reading that the draft does not have."""
    criteria = [one for one in rubric.criteria if one.lowest is None]
    place = {one.number: at for at, one in enumerate(criteria, 1)}
    wanted = right.get("criteria", [])
    limits = [row for row in rubric.reading.rows_of("limit") if row.most < len(row.criteria)]

    def holds(texts: list[str], words: str) -> bool:
        return any(words.lower() in text.lower() for text in texts)

    def guidance(kind: str, at: int | None = None) -> list[str]:
        rows = [
            row for row in rubric.reading.rows_of(kind) if at is None or at in map(place.get, row.criteria)
        ]
        return [text for row in rows for text in (row.text, *row.wordings)]

    def earning(at: int) -> list[str]:
        return [*guidance("allow", at), *(text for one in criteria[at - 1 : at] for text in one.phrases)]

    rejected = right.get("reject", [])
    agrees = {
        "criteria": len(criteria) == len(wanted)
        and all(
            holds([one.text, *one.phrases], words) and abs(one.value - value) < 0.011
            for one, (words, value) in zip(criteria, wanted, strict=True)
        ),
        "levels": [[one.lowest, one.value] for one in rubric.criteria if one.lowest is not None]
        == right.get("levels", []),
        "limits": [[row.most, *map(place.get, row.criteria)] for row in limits] == right.get("limits", []),
        "conditions": [[place[one.number], place.get(need)] for one in criteria for need in one.needs]
        == right.get("conditions", []),
        "allow": all(holds(earning(at), words) for words, at in right.get("allow", [])),
        "reject": all(holds(guidance("reject"), words) for words in rejected)
        and (bool(rejected) or not guidance("reject")),
        "ignore": all(holds(guidance("ignore"), words) for words in right.get("ignore", [])),
        "total": abs(rubric.points(rubric.numbers) - right["maximum"]) < 0.011,
        "needs_person": bool(rubric.doubts) or not right.get("needs_person"),
    }
    return [name for name, is_right in agrees.items() if not is_right]


def outcome_of(right: dict[str, Any]) -> tuple[str, list[str]]:
    """The outcome, and what differs or is in doubt."""
    rubric = parse_scheme(right["text"], right["maximum"], right.get("question", ""))
    wrong, is_flagged = differences(rubric, right), bool(rubric.doubts) or not rubric.criteria
    if wrong:
        return "wrong, and flagged" if is_flagged else "silently wrong", [*wrong, *rubric.doubts]
    is_needless = is_flagged and not right.get("needs_person")
    return ("right, but flagged needlessly", list(rubric.doubts)) if is_needless else ("right", [])


def schemes_in(path: Path) -> list[dict[str, Any]]:
    return tomllib.loads(path.read_text(encoding="utf-8"))["scheme"]


def main() -> None:
    for path in [*map(Path, sys.argv[1:])] or [DEVELOPMENT]:
        counts = Counter(
            {"right": 0, "right, but flagged needlessly": 0, "wrong, and flagged": 0, "silently wrong": 0}
        )
        for right in schemes_in(path):
            outcome, details = outcome_of(right)
            counts[outcome] += 1
            if details:
                print(f"{right['id']}: {outcome}: {' | '.join(details)}")
        print(f"{path.name}: " + "; ".join(f"{number} {outcome}" for outcome, number in counts.items()))


if __name__ == "__main__":
    main()
