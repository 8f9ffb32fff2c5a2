"""A baseline of the attention paper: the cosine of answer and reference, by latent semantic analysis."""

from markbook.encoders.word_vectors import WordVectors, vocabulary
from markbook.grading.scorers.trained.base import Fitted, TrainingJob, corpus
from markbook.grading.scorers.trained.cosine import fit_line, restore, word_counts
from markbook.grading.scorers.trained.examples import Examples

__all__ = ["fit", "restore"]

LSA_RANK = 100


def fit(job: TrainingJob) -> Fitted:
    return fit_line(job, latent_semantic_vectors(job.examples, job.options.seed), [])


def latent_semantic_vectors(examples: Examples, seed: int) -> WordVectors:
    """The SVD of the tf-idf matrix, with each word's idf folded into its vector."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.utils.extmath import randomized_svd

    texts = corpus(examples)
    words = {word: column for column, word in enumerate(vocabulary(texts, min_count=2))}
    counts = word_counts([[words[word] for word in text if word in words] for text in texts], len(words))
    weighting = TfidfTransformer()
    weighted = weighting.fit_transform(counts)
    _, _, topics = randomized_svd(weighted, min(LSA_RANK, *counts.shape), random_state=seed)
    return WordVectors.of(list(words), topics.T * weighting.idf_[:, None])
