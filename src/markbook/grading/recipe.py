"""A method of grading with its settings, from which a grader is made."""

import os
from collections.abc import Mapping

from markbook.errors import InputError
from markbook.grading import saved, trained
from markbook.grading.evidence import Encoders, ModelName
from markbook.grading.examiner import Examiner
from markbook.grading.prior import shipped_prior
from markbook.grading.reader import DefaultReader, TrainedReader
from markbook.grading.trained.examples import marked_examples
from markbook.tables.responses import Responses
from markbook.tables.wording import listing
from markbook.training.settings import check_seed, parse_settings

METHODS = (saved.METHOD, *trained.METHODS)


class Recipe:
    """`untaught` is the grader before any `fit`. Only the default method has one."""

    def __init__(
        self,
        method: str = saved.METHOD,
        encoder: ModelName | None = None,
        nli: ModelName | None = None,
        seed: int = 0,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"There is no method '{method}'. The methods are: {listing(METHODS)}.")
        self.method, self.seed = method, check_seed(seed)
        self.untaught: Examiner | None = None
        if method == saved.METHOD:
            if settings:
                raise InputError(
                    "The default method has no settings. They are for a trained method, such as attention."
                )
            self.untaught = Examiner(DefaultReader(Encoders(encoder, nli), shipped_prior()))
        elif nli is not None:
            raise InputError("Only the default method uses an NLI model.")
        else:
            chosen = parse_settings(trained.Options, settings, apart=("seed", "encoder"))
            self._options = trained.Options(
                seed=self.seed, encoder=os.fspath(encoder) if encoder else None, **chosen
            )

    def fit(self, responses: Responses, label: str | None = None) -> Examiner:
        if self.untaught is None:
            return Examiner(
                TrainedReader(trained.train(marked_examples(responses, label), self.method, self._options))
            )
        if label is not None:
            raise InputError("Only the transformer method learns verdicts.")
        if not responses.rows["score"].count():
            raise responses.table.error("No row has a score to learn from.", column="score")
        return self.untaught.taught(responses)
