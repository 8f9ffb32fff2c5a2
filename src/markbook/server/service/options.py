"""Each route's options, named as the Python verb's keywords are. None names a file, a model or an address."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from markbook.api.analyze import Model as IrtModel
from markbook.errors import InputError
from markbook.formats.frames import JsonNumber
from markbook.measurement.attempts import Attempt
from markbook.tables.cells import shorten

_Whole = Annotated[int, Field(ge=0, le=2**32 - 1)]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    columns: dict[str, str] = Field(
        {},
        max_length=100,
        description='Which of your keys in `rows` is which column: `{"answer": "My key"}`.',
    )


class GradeOptions(Options):
    max_error: float = Field(
        0.05,
        ge=0,
        le=1,
        description="The share of automatic marks that may be off by more than a fifth of the maximum.",
    )
    seed: _Whole = Field(0, description="Draws another random sample to put forward. It changes no mark.")


class AnalyzeOptions(Options):
    attempt: Attempt = Field("first", description="Which of a student's attempts at a question count.")
    irt: IrtModel | None = Field(None, description="Also fit an item response model; `gpcm` uses part marks.")
    min_responses: _Whole = Field(10, description="Flag questions with fewer marks.")
    include_review: bool = Field(False, description="Also use the suggested marks that are still in review.")


class PredictOptions(Options):
    seed: _Whole = Field(0, description="The seed of every random choice in fitting.")


def read_options(given: object, kind: type[Options]) -> dict[str, Any]:
    """The verb's keywords. An option that is null is left to its default."""
    if not isinstance(given, dict | None):
        raise InputError('`options` must be an object, such as {"columns": {"answer": "My key"}}.')
    for name in given or {}:
        if name not in kind.model_fields:
            known = ", ".join(kind.model_fields)
            raise InputError(f"There is no option '{shorten(name)}' here. The options are: {known}.")
    values = {name: _plain(value) for name, value in (given or {}).items() if value is not None}
    try:
        return kind.model_validate(values).model_dump(exclude_unset=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"options.{first['loc'][0]}: {first['msg']}.") from None


def _plain(value: object) -> object:
    if not isinstance(value, JsonNumber):
        return value
    number = float(value)
    return int(number) if number.is_integer() else number
