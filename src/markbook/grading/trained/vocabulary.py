"""The word vectors that the attention model and the word-vector baseline start from."""

import numpy as np

from markbook.encoders import word_vectors
from markbook.encoders.word_vectors import WordVectors
from markbook.grading.trained.base import right_answers
from markbook.grading.trained.examples import Examples
from markbook.grading.trained.options import TrainingOptions
from markbook.text.cleaning import clean
from markbook.text.tokens import tokens

DIMENSIONS = 300


def corpus(examples: Examples) -> list[list[str]]:
    """The words of each answer, question and reference."""
    texts = [clean(answer) for answer in examples.answers]
    for question in dict.fromkeys(examples.questions):
        texts += dict.fromkeys([clean(question.text), *right_answers(question)])
    return [tokens(text) for text in texts]


def starting_vectors(examples: Examples, options: TrainingOptions) -> tuple[WordVectors, list[str]]:
    """The vectors, and notes for the user."""
    texts, notes = corpus(examples), []
    if options.word_vectors is not None:
        found = word_vectors.from_file(options.word_vectors, texts)
        ids = np.array([row for text in texts for row in found.ids(text)])
        known = np.mean(ids != word_vectors.UNKNOWN) if len(ids) else 0.0
        notes.append(f"The word vectors cover {known:.0%} of the words in the training text.")
    elif word_vectors.has_skip_gram():
        found = word_vectors.skip_gram(texts, DIMENSIONS, seed=options.seed)
    else:
        from markbook.encoders.cooccurrence import factorised

        found = factorised(texts, DIMENSIONS, seed=options.seed)
        notes.append(
            "The word vectors come from co-occurrence counts, because skip-gram needs gensim. "
            f"For skip-gram, run: {word_vectors.INSTALL_GENSIM}"
        )
    # Vectors from different sources differ in offset and length; the network should meet one scale.
    words = found.matrix[2:]
    words -= words.mean(0)
    words *= np.sqrt(found.size) / np.linalg.norm(words, axis=1, keepdims=True).clip(min=1e-9) / 2
    return found, notes
