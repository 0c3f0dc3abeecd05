"""A teacher's first two questions: who needs help, and what to teach next."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from argscore.classroom.assessment.remarks import Remark
from argscore.classroom.assessment.result import Assessment

# In a smaller class, the table says it all.
FEWEST_ESSAYS = 4
SHARE_TO_HELP, MOST_TO_HELP, MOST_TOPICS = 0.2, 10, 3


class Topic(NamedTuple):
    """`cases` has each essay's id, with its remark."""

    name: str
    cases: list[tuple[str, Remark]]

    @property
    def example(self) -> Remark:
        """The shortest advice is that with no doubt about the passage's type."""
        return min((remark for _, remark in self.cases), key=lambda remark: len(remark.advice))


def needing_help(assessments: Sequence[Assessment]) -> list[Assessment]:
    """Return the weakest essays, by their scores if all have one, and else by their elements."""
    if len(assessments) < FEWEST_ESSAYS:
        return []
    has_scores = all(each.score for each in assessments)

    def standing(each: Assessment) -> float:
        return each.score if has_scores and each.score else each.essay.strengths.mean() if each.essay.elements else 0

    return sorted(assessments, key=standing)[: min(round(SHARE_TO_HELP * len(assessments)), MOST_TO_HELP)]


def to_teach(assessments: Sequence[Assessment]) -> list[Topic]:
    """Return the changes that the most students are asked for. One student's is no lesson for the class."""
    cases = defaultdict(list)
    for each in assessments:
        for remark in {remark.name: remark for remark in each.feedback.missing + each.feedback.changes}.values():
            cases[remark.name].append((each.essay.id, remark))
    topics = sorted(
        (Topic(name, own) for name, own in cases.items() if len(own) > 1), key=lambda each: -len(each.cases)
    )
    return topics[:MOST_TOPICS]
