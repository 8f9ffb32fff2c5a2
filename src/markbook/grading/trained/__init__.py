"""Graders trained on a platform's own marks. Importing this package imports no torch."""

from markbook.grading.trained.method import METHODS
from markbook.grading.trained.options import Options
from markbook.grading.trained.trained_scorer import TrainedScorer, load, restore
from markbook.grading.trained.training import MIN_MARKS, train

__all__ = ["METHODS", "MIN_MARKS", "Options", "TrainedScorer", "load", "restore", "train"]
