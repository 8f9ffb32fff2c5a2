"""A forecast for a teacher's next test, from the questions that she has set before."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from markbook.difficulty.bank import QuestionBank
from markbook.difficulty.default.surface import ANSWER
from markbook.difficulty.levels import BETWEEN_COURSES
from markbook.difficulty.model import DifficultyModel, Forecast
from markbook.difficulty.opinion import with_opinion
from markbook.difficulty.validation import COVERAGE

# A rule of thumb is heeded half as much as a colleague's guess that agrees as well with the labels.
_HEED = 0.5


def for_next_test(model: DifficultyModel, bank: QuestionBank, forecast: Forecast) -> Forecast:
    """The forecast of every row of the bank, as what one class will lose on one day.

    An open question with more to say is presumed harder, so its reference's length is weighed as an opinion. The
    interval also takes in a new test's level, and the chance in a class of her usual size.
    """
    if model.scale != (0, 1) or not len(bank.labelled):
        return forecast
    lengths = [np.log1p(len(item.key)) if item.key and item.type == "open" else np.nan for item in bank.items]
    heeded, _ = with_opinion(model, bank, forecast, forecast.predicted, np.array(lengths))
    shift = _HEED * (heeded.predicted - forecast.predicted)
    predicted = forecast.predicted + shift
    chance = bank.sampling_variance[bank.labelled].mean()
    sd = np.sqrt(forecast.sd**2 * (1 + BETWEEN_COURSES**2) + chance)
    low, high = (np.clip(predicted + side * ndtri(0.5 + COVERAGE / 2) * sd, 0, 1) for side in (-1, 1))
    drivers = forecast.drivers | {ANSWER: forecast.drivers.get(ANSWER, 0) + shift}
    return replace(forecast, predicted=predicted, low=low, high=high, sd=sd, drivers=drivers)
