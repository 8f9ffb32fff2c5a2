"""A baseline of the attention paper: the cosine of answer and reference, by mean word vector."""

from markbook.grading.scorers.trained.base import Fitted, TrainingJob, starting_vectors
from markbook.grading.scorers.trained.cosine import fit_line, restore

__all__ = ["fit", "restore"]


def fit(job: TrainingJob) -> Fitted:
    return fit_line(job, *starting_vectors(job.examples, job.options))
