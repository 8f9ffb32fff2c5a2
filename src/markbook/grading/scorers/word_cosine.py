"""A baseline of the attention paper: the cosine of answer and reference, by mean word vector."""

from markbook.grading.trained.base import Fitted, TrainingJob
from markbook.grading.trained.cosine import fit_line, restore
from markbook.grading.trained.vocabulary import starting_vectors

__all__ = ["fit", "restore"]


def fit(job: TrainingJob) -> Fitted:
    return fit_line(job, *starting_vectors(job.examples, job.options))
