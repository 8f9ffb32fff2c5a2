"""Finding a mark in a model folder of format 1, which hashed each answer without its capitals or layout.

A hash cannot be converted when the folder is loaded, since only an answer that turns up later shows what it stood for.
"""

import numpy as np

from markbook.grading.adaptation.training_set import Label, TrainingSet, digest
from markbook.grading.question import prepare
from markbook.grading.rules.settling import rule_on
from markbook.metrics import is_wrong
from markbook.tables.equality import shows_case
from markbook.tables.questions import Question
from markbook.text.cleaning import fold, plain


def saved_label(
    question: Question, training_set: TrainingSet, answer: str
) -> tuple[Label | None, float | None]:
    """The saved mark for an answer's key and, if it may have been another answer's, the share to suggest."""
    is_cased, prepared = shows_case(question), prepare(question)
    label = training_set.labels.get(digest(plain(answer) if is_cased else fold(answer)))
    if label is None or not label.is_coarse:
        return None, None
    equality = prepared.equality
    is_laid_out = equality.stop or equality.layout or equality.markup or plain(answer) != answer
    if not is_laid_out and (is_cased or not equality.counts_case_in(answer)):
        return label, None
    ruling = rule_on(question, prepared, answer)  # The saved mark may be that of `Bb`, and this `bb`.
    if not (ruling and ruling.is_sure):
        return label, label.share
    return (label, ruling.share) if is_wrong(np.array(ruling.share), np.array(label.share)) else (None, None)
