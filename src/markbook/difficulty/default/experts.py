"""The small models that are blended. All predict within a course, in standard deviations of the labels."""

from dataclasses import dataclass, replace

import numpy as np

from markbook.difficulty.bank import QuestionBank, centred, rows_by
from markbook.difficulty.default.features import CLOSENESS, DesignMatrix
from markbook.difficulty.default.learners import BoostedTrees, ridge
from markbook.difficulty.levels import SIMILAR_SHARE

# The first seven need no label in the course that they predict. The last two learn from that course alone.
EXPERTS: tuple[str, ...] = (
    "trees",
    "load",
    "closeness",
    "wording",
    "topic",
    "like courses",
    "like questions",
)
SHARED = len(EXPERTS)
EXPERTS += ("own, strong penalty", "own, weak penalty")
LIKE_COURSES, LIKE_QUESTIONS = EXPERTS.index("like courses"), EXPERTS.index("like questions")


@dataclass(frozen=True)
class BlendConfig:
    line: str = "load"  # The counted feature that has a line of its own, and is averaged over like questions.
    tree_depth: int = 4
    wording_penalty: float = 10
    topic_penalty: float = 10
    # A source course counts e times less for each 1 / sharpness by which its vocabulary is less similar.
    sharpness: float = 5
    like_questions_penalty: float | None = 20  # None leaves that expert out.
    own_penalty: float = 15
    similar_share: float = SIMILAR_SHARE
    # The experts' weights where there is no evidence, in the order of EXPERTS.
    usual: tuple[float, ...] = (0.15, 0.3, 0.6, 0.05, 0.1, 0.5, 0.5, 0.9, 0.0)

    def for_any_course(self) -> "BlendConfig":
        """Without what needs a course's text at fitting. A question's own length then counts for more."""
        usual = list(self.usual)
        usual[EXPERTS.index("load")] += usual[LIKE_QUESTIONS] / 2
        usual[LIKE_QUESTIONS] = 0
        return replace(self, sharpness=0, like_questions_penalty=None, usual=tuple(usual))


# A smaller course has no coefficients of its own, and with fewer labels a course teaches none.
MIN_QUESTIONS = 8
# What a course borrows is shrunk as if this many more courses, of middling similarity, had coefficients of 0.
_SILENT_COURSES = 1.0


@dataclass(frozen=True)
class CourseSimilarity:
    """`lines` holds, for each course, coefficients that give the usual length of questions like a given one.

    A topic whose questions run long tends to be hard, even where one of them is short. That needs no label,
    so it tells a new course's topics apart. `values` is that usual length for each row of the bank.
    """

    closeness: np.ndarray
    lines: dict[int, np.ndarray]
    values: np.ndarray

    @classmethod
    def fit(
        cls, design: DesignMatrix, bank: QuestionBank, similarity: np.ndarray, config: BlendConfig
    ) -> "CourseSimilarity":
        lines, values = {}, np.zeros(len(bank))
        for course, rows in rows_by(bank.courses):
            if len(rows) < MIN_QUESTIONS:
                continue
            part, cells = design.take(rows), bank.cells[rows]
            lines[course] = np.zeros(sum(design.widths), dtype=np.float32)
            if (penalty := config.like_questions_penalty) is not None:
                lines[course] += ridge(
                    part, part.feature(config.line), cells, penalty=penalty, emphasis=(0, 1, 1)
                )
            values[rows] = part.times(lines[course])
        return cls(np.exp(config.sharpness * (similarity - 1)), lines, centred(values, bank.cells))

    def shares(self, course: int | None, sources: np.ndarray, reliability: np.ndarray) -> np.ndarray:
        """How much `course` borrows from each of `sources`. It borrows nothing from itself."""
        closeness = np.ones(len(sources))
        if course is not None:
            closeness = np.where(sources == course, 0, self.closeness[course, sources])
        if not closeness.any():
            return np.zeros(len(sources), dtype=np.float32)
        votes = reliability * closeness / closeness[closeness > 0].mean()
        return (votes / (votes.sum() + _SILENT_COURSES * reliability.mean())).astype(np.float32)


# More to read, and distractors closer to the key, are presumed a little harder until labels say otherwise.
_LOAD_SLOPE, _CLOSENESS_SLOPE, _USUAL_LABELS = 0.15, 0.08, 30
_COURSE_EMPHASIS, _WEAKER = (0.2, 1.0, 1.0), 6
# What one large course has in common with no other must not drown the rest.
_ENOUGH_LABELS = 300


@dataclass(frozen=True)
class Experts:
    """Each linear expert is a row of coefficients: `pooled` serve every course, and the rest differ by it.

    `source_coefficients` has a row for each of `sources`, the courses with labels. Their `reliability` rises
    to 1 with the number of labels.
    """

    trees: BoostedTrees
    pooled: np.ndarray
    similar: CourseSimilarity
    sources: np.ndarray
    source_coefficients: np.ndarray
    reliability: np.ndarray
    like_slope: float
    own: dict[int, np.ndarray]

    @classmethod
    def fit(
        cls,
        design: DesignMatrix,
        bank: QuestionBank,
        similar: CourseSimilarity,
        config: BlendConfig,
        spread: float,
        seed: int,
        *,
        own: bool,
    ) -> "Experts":
        rows = bank.labelled
        design, cells, labels = design.take(rows), bank.cells[rows], bank.deviations[rows] / spread
        sizes = np.bincount(cells)
        precision = bank.weights[rows]
        weights = precision * np.minimum(1, max(_ENOUGH_LABELS, np.median(sizes[sizes > 0])) / sizes[cells])
        pooled, rest = [], labels
        for feature, usual in ((config.line, _LOAD_SLOPE), (CLOSENESS, _CLOSENESS_SLOPE)):
            slope = _slope(design.feature(feature), rest, weights, usual)
            pooled.append(slope * design.picking(feature))
            rest = rest - slope * design.feature(feature)
        for penalty, emphasis in ((config.wording_penalty, (0, 0, 1)), (config.topic_penalty, (0, 1, 0))):
            pooled.append(ridge(design, labels, cells, penalty=penalty, emphasis=emphasis, weights=weights))

        def within(places: np.ndarray, values: np.ndarray, penalty: float) -> np.ndarray:
            part = design.take(places)
            return ridge(
                part,
                values[places],
                cells[places],
                penalty=penalty,
                emphasis=_COURSE_EMPHASIS,
                weights=precision[places],
            )

        by_course = {course: at for course, at in rows_by(bank.courses[rows]) if len(at) >= MIN_QUESTIONS}
        source_coefficients = [within(at, labels, config.own_penalty) for at in by_course.values()]
        penalties = config.own_penalty, config.own_penalty / _WEAKER
        return cls(
            # Trees heed only the weights' proportions, so noisy labels are shrunk for them.
            BoostedTrees.fit(design.counted, labels * precision.mean(), weights, seed, config.tree_depth),
            np.array(pooled, dtype=np.float32),
            similar,
            np.array(list(by_course), dtype=np.intp),
            np.array(source_coefficients, dtype=np.float32).reshape(-1, sum(design.widths)),
            np.minimum(1, np.array([precision[at].sum() for at in by_course.values()]) / _ENOUGH_LABELS),
            _slope(similar.values[rows], labels, weights, _LOAD_SLOPE),
            {
                course: np.array([within(at, rest, penalty) for penalty in penalties], dtype=np.float32)
                for course, at in by_course.items()
                if own
            },
        )

    def linear(self, course: int | None) -> np.ndarray:
        """A row of coefficients for each of EXPERTS but the trees. None is a course that was not there."""
        rows = np.zeros((len(EXPERTS), self.pooled.shape[1]), dtype=np.float32)
        rows[1 : len(self.pooled) + 1] = self.pooled
        course = course if course in self.similar.lines else None
        rows[LIKE_COURSES] = (
            self.similar.shares(course, self.sources, self.reliability) @ self.source_coefficients
        )
        if course is not None:
            rows[LIKE_QUESTIONS] = self.like_slope * self.similar.lines[course]
            rows[SHARED:] = self.own.get(course, 0)
        return rows[1:]

    def outputs(self, design: DesignMatrix, courses: np.ndarray) -> np.ndarray:
        """A column for each of EXPERTS."""
        outputs = np.zeros((len(courses), len(EXPERTS)))
        outputs[:, 0] = self.trees.contributions(design.counted).sum(axis=1)
        for course, rows in rows_by(courses):
            part = design.take(rows)
            outputs[rows, 1:] = np.column_stack([part.times(expert) for expert in self.linear(course)])
        return outputs


def _slope(values: np.ndarray, labels: np.ndarray, weights: np.ndarray, usual: float) -> float:
    return float(
        (weights @ (values * labels) + _USUAL_LABELS * usual) / (weights @ values**2 + _USUAL_LABELS)
    )
