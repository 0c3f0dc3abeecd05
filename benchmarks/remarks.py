"""Each remark's precision and recall against the raters, with models and thresholds that never saw the essay's fold.

python benchmarks/remarks.py DATA RUN [FOLD...]    # DATA holds feedback-prize-effectiveness and persuade
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
from persuade import KAGGLE, classes, persuade_essays, report_agreement, scores_of, with_cached_states

from argscore.api.runs import predictor
from argscore.classroom.assessment.assessor import Assessor
from argscore.classroom.assessment.essay import RatedEssay
from argscore.classroom.assessment.remarks import PRESENT, SOUND, STRONG, Remark, feedback_on
from argscore.classroom.assessment.result import Assessment
from argscore.classroom.pages.priorities import to_teach
from argscore.core.console import silenced
from argscore.essays.data.preparation import prepare
from argscore.essays.network.segmentation.calibration import Calibration, Tally, as_the_raters_see_it, main_element
from argscore.essays.network.segmentation.clauses import Element
from argscore.essays.network.segmentation.gaps import Gap, find_gaps
from argscore.essays.network.segmentation.scoring import count_matches, f1_scores, moved_into, true_elements
from argscore.essays.task import SEGMENTER

# The raters' labels under which a remark on an element is true.
TRUE_UNDER = {STRONG: (2,), SOUND: (1, 2), PRESENT: (0, 1, 2)}


class Truth:
    def __init__(self, essay: RatedEssay, elements: list[Element], labels: np.ndarray) -> None:
        prepared = prepare(essay.text)
        self.essay, self.elements, self.labels = essay, elements, labels
        self.gaps = find_gaps(prepared.text, moved_into(prepared, elements))

    def has(self, gap: Gap) -> bool:
        return as_the_raters_see_it(gap, self.essay.elements, self.elements) in self.gaps

    def is_weakest(self, number: int) -> bool:
        """Whether half of this passage is text that the raters rated lowest in its essay."""
        start, end, _ = self.essay.elements[number]
        lowest = compress(self.elements, self.labels == self.labels.min())
        return 2 * sum(max(0, min(end, true.end) - max(start, true.start)) for true in lowest) >= end - start

    @property
    def chance(self) -> float:
        """Of hitting the weakest text with a passage at random."""
        return float(np.mean(list(map(self.is_weakest, range(len(self.essay.elements)))) or [0]))

    def confirms(self, remark: Remark) -> bool:
        if remark.name in TRUE_UNDER:
            number = main_element(self.essay.elements[remark.element], self.elements)
            return number is not None and self.labels[number] in TRUE_UNDER[remark.name]
        gaps = (finding.gap for finding in self.essay.findings)
        return self.has(next(gap for gap in gaps if (gap.name, gap.element) == (remark.name, remark.element)))


def held_out_essays(data: Path, path: str, folds: list[int]) -> Iterator[Truth]:
    run = predictor(path)
    training, tallies = run.task.read_training(data), run.folder.component_scores(SEGMENTER)
    batch = training.content
    for fold in folds or run.folds:
        grader = Assessor(with_cached_states(path, [fold]))
        grader.calibration = Calibration(Tally.of_folds(tallies[:fold] + tallies[fold + 1 :]))
        essays = np.unique(batch.essay[run.folder.folds.split(fold)[1]])
        rated = grader.rate_plain({batch.essay_ids[essay]: batch.essay_texts[essay] for essay in essays})
        for essay, each in zip(essays, rated, strict=True):
            yield Truth(each, true_elements(batch, essay), training.labels[batch.rows[essay]])


def shown(results: list[bool]) -> str:
    return f"{len(results):,} | {np.mean(results):.0%}" if results else "0 | "


def report_first_changes(truths: list[Truth]) -> None:
    pages, hits, chance = [feedback_on(truth.essay) for truth in truths], [], []
    for truth, page in zip(truths, pages, strict=True):
        if np.ptp(truth.labels):
            first = page.changes[0].element if page.changes else None
            hits.append(first is not None and truth.is_weakest(first))
            chance.append(truth.chance)
    print(f"Ask for a change: {np.mean([bool(page.changes) for page in pages]):.1%} of pages")
    print(f"Have something to cut: {np.mean([bool(truth.essay.cuts) for truth in truths]):.1%}")
    print(
        f"The first change is in the weakest text: {np.mean(hits):.1%} of {len(hits):,}; chance {np.mean(chance):.1%}"
    )
    remarks = ([remark for remark in (page.praise, *page.changes, *page.checks) if remark] for page in pages)
    wordings = Counter(part for own in remarks for part in {part for each in own for part in (each.title, each.advice)})
    del wordings[""]
    print(
        "Commonest wordings:",
        *(f"{count / len(pages):.0%} {part}" for part, count in wordings.most_common(5)),
        sep="\n  ",
    )


def report_topics(truths: dict[str, Truth], prompts: pd.Series) -> None:
    """Of the passages under "What to teach next", how many the raters rated lowest in their essay."""
    assessed, hits, chance = {id_: Assessment(truth.essay) for id_, truth in truths.items()}, [], []
    for ids in classes(prompts):
        for id_, remark in (case for topic in to_teach([assessed[id_] for id_ in ids]) for case in topic.cases):
            if remark.element is not None and np.ptp((truth := truths[id_]).labels):
                hits.append(truth.is_weakest(remark.element))
                chance.append(truth.chance)
    print(f"What to teach next is in the weakest text: {np.mean(hits):.1%}; chance {np.mean(chance):.1%}")


def by_chance(name: str, truths: list[Truth]) -> str:
    """How often the remark would hold of an essay, or of a found passage, at random."""
    if name in TRUE_UNDER:
        holds = [each.confirms(Remark(name, "", "", at)) for each in truths for at in range(len(each.essay.elements))]
    else:
        holds = [any(gap.name == name for gap in each.gaps) for each in truths]
    return f"{np.mean(holds):.1%}" if any(holds) else ""


if __name__ == "__main__":
    data = Path(sys.argv[1])
    with silenced():
        truths = list(held_out_essays(data / KAGGLE, sys.argv[2], list(map(int, sys.argv[3:]))))
    essays = scores_of(truth.essay for truth in truths).join(persuade_essays(data))
    if essays["score"].count():
        report_agreement(essays)
    counts = sum(count_matches(truth.essay.text, truth.essay.elements, truth.elements) for truth in truths)
    print(f"F1 of the spans: {f1_scores(counts)}")
    report_first_changes(truths)
    report_topics({truth.essay.id: truth for truth in truths}, essays["prompt_name"])
    facts, questions, cases = defaultdict(list), defaultdict(list), Counter()
    for truth in truths:
        essay = truth.essay
        praise, changes, checks, missing = feedback_on(essay)
        cases.update(gap.name for gap in truth.gaps)
        cases.update(name for name, labels in TRUE_UNDER.items() if np.isin(truth.labels, labels).any())
        for remark in missing + [praise] * bool(praise and praise.name in TRUE_UNDER):
            facts[remark.name].append((essay.id, truth.confirms(remark)))
        for remark in checks:
            questions[remark.name].append(truth.confirms(remark))
        for element, belief in zip(essay.elements, essay.type_beliefs, strict=True):
            is_right = main_element(element, truth.elements) is not None
            facts["A type"] += [(essay.id, is_right)] * belief.is_fact
            questions["A type"] += [is_right] * (not belief.is_fact)
    print(f"{len(truths):,} essays")
    print("| Remark | Stated | Precision | Recall | Essays told falsely | Asked | True | Chance |")
    for name in sorted({*facts, *questions}):
        right = [id_ for id_, holds in facts[name] if holds]
        # Only a few remarks on elements are shown, so their recall counts essays.
        recall = f"{len(set(right) if name in TRUE_UNDER else right) / cases[name]:.0%}" if cases[name] else ""
        misled = len({id_ for id_, holds in facts[name] if not holds}) / len(truths)
        stated = shown([holds for _, holds in facts[name]])
        print(f"| {name} | {stated} | {recall} | {misled:.1%} | {shown(questions[name])} | {by_chance(name, truths)} |")
