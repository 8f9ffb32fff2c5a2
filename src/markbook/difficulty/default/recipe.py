"""The default predictor's constants that were set by trial. benchmarks/difficulty_choices.py varies them."""

from dataclasses import dataclass, replace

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
EXPERTS += ("own, cautious", "own, keen")
LIKE_COURSES, LIKE_QUESTIONS = EXPERTS.index("like courses"), EXPERTS.index("like questions")


@dataclass(frozen=True)
class Recipe:
    line: str = "load"  # The counted feature that has a line of its own, and is averaged over like questions.
    tree_depth: int = 4
    wording_penalty: float = 10
    topic_penalty: float = 10
    # A course's lessons count e times less for each 1 / sharpness by which its vocabulary is less similar.
    sharpness: float = 5
    like_questions_penalty: float | None = 20  # None leaves that expert out.
    own_penalty: float = 15
    similar_share: float = SIMILAR_SHARE
    # The experts' weights where there is no evidence, in the order of EXPERTS.
    usual: tuple[float, ...] = (0.15, 0.3, 0.6, 0.05, 0.1, 0.5, 0.5, 0.9, 0.0)

    def for_any_course(self) -> "Recipe":
        """Without what needs a course's text at fitting. A question's own length then counts for more."""
        usual = list(self.usual)
        usual[EXPERTS.index("load")] += usual[LIKE_QUESTIONS] / 2
        usual[LIKE_QUESTIONS] = 0
        return replace(self, sharpness=0, like_questions_penalty=None, usual=tuple(usual))
