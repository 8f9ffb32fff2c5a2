"""What an import cannot tell from the files, and the teacher's decisions on it."""

from collections.abc import Mapping
from typing import NamedTuple

from markbook.errors import InputError
from markbook.notices import Notice, Phrase, Plural, Remedy, sentences
from markbook.tables.wording import either

# Each kind of doubt with its choices. The first loses nothing, and is what a preview supposes.
CHOICES = {
    "quiz": ("new", "same"),
    "question": ("new", "same"),
    "student": ("new", "same"),
    "marks": ("keep", "discard"),
}
_MOST_SAID = 5


class Doubt(NamedTuple):
    kind: str
    key: str  # The kind and the doubt's number among those of its kind, such as "student2".
    text: str
    choices: dict[str, str]  # What each choice would do.
    chosen: str | None


class Undecided(InputError):
    """Nothing was changed, as the teacher has to decide first."""

    def __init__(self, doubts: list[Doubt]) -> None:
        self.doubts = doubts
        said: list[str] = []
        for doubt in doubts[:_MOST_SAID]:
            is_alone = {other.key for other in doubts if other.kind == doubt.kind} == {f"{doubt.kind}1"}
            name = doubt.kind if is_alone else doubt.key
            ways = either(
                Phrase("{option} ({effect})", option=f"--decide {name}={choice}", effect=words)
                for choice, words in doubt.choices.items()
            )
            said.append(Notice("doubt", "{doubt}", Remedy("Give {ways}."), doubt=doubt.text, ways=ways))
        if len(doubts) > _MOST_SAID:
            template = Plural("There is {number} more.", "There are {number} more.")
            said.append(Notice("more_doubts", template, number=len(doubts) - _MOST_SAID))
        if len(doubts) > 1:
            said.append(
                Notice(
                    "doubts_of_a_kind",
                    "",
                    Remedy("Without its number, a decision holds for all of its kind."),
                )
            )
        super().__init__(Notice("undecided", "{doubts} Nothing was changed.", doubts=sentences(said)))


class Decisions:
    def __init__(self, given: Mapping[str, str] | None = None) -> None:
        self._given = dict(given or {})
        self.doubts: list[Doubt] = []
        for key, choice in self._given.items():
            if choice not in CHOICES.get(key.rstrip("0123456789"), ()):
                known = ", ".join(f"{kind}={'|'.join(choices)}" for kind, choices in CHOICES.items())
                raise InputError(
                    Notice(
                        "no_such_decision",
                        "'{key}={choice}' decides nothing. The decisions are {known}.",
                        key=key,
                        choice=choice,
                        known=known,
                    )
                )

    def ask(self, kind: str, text: str, **choices: str) -> str:
        key = f"{kind}{sum(doubt.kind == kind for doubt in self.doubts) + 1}"
        chosen = self._given.get(key, self._given.get(kind))
        self.doubts.append(Doubt(kind, key, text, choices, chosen))
        return chosen or CHOICES[kind][0]

    def is_same(self, kind: str, text: str, *, same: str, new: str) -> bool:
        return self.ask(kind, text, new=new, same=same) == "same"

    def require_all(self) -> None:
        if undecided := [doubt for doubt in self.doubts if doubt.chosen is None]:
            raise Undecided(undecided)
