"""The attention paper's ablation: its model with every sentence weighed alike. `fit` reads the job's method."""

from markbook.grading.scorers.attention import fit, restore

__all__ = ["fit", "restore"]
