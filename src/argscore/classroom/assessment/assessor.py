"""From plain or already split essays to rated elements, and what each essay seems to lack."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
import pandas as pd

from argscore.classroom.assessment.essay import Finding, RatedEssay
from argscore.classroom.assessment.filler import longest_part, without_filler
from argscore.classroom.assessment.notices import Notices, filler_notices, notices_about
from argscore.classroom.assessment.result import Assessment
from argscore.core.console import log
from argscore.core.errors import InputError
from argscore.documents.text import Document, check_essay
from argscore.essays.data.batch import EssayBatch
from argscore.essays.data.preparation import Prepared, prepare
from argscore.essays.data.selection import chance_selected, in_a_classroom
from argscore.essays.data.table import MAX_ELEMENTS, Essays
from argscore.essays.network.overall.score import OverallScore
from argscore.essays.network.segmentation.calibration import GIVEN, Calibration, Tally
from argscore.essays.network.segmentation.clauses import Element
from argscore.essays.network.segmentation.confidence import Segmentation
from argscore.essays.network.segmentation.gaps import find_gaps
from argscore.essays.network.segmentation.scoring import true_elements
from argscore.essays.schema import KAGGLE, LABELS, TYPES
from argscore.essays.task import SCORER, SEGMENTER, EssayTask
from argscore.runs.names import SELECTED
from argscore.runs.predictor import FoldModels, Predictor
from argscore.training.hardware import using_hardware

if TYPE_CHECKING:
    from argscore.essays.network.overall.scorer import EssayReading, StoredScorer
    from argscore.essays.network.segmentation.segmenter import Segmenter

# The id of an essay that is given as a string.
SINGLE_ID = "essay"
ESSAYS_AT_ONCE = 500
OVERSIZED = "Split it."


class Ratings(NamedTuple):
    """One essay's. `like_training` is the chance that it could be a training essay, where those are a selection."""

    probabilities: np.ndarray
    like_training: float = 1.0


NO_RATINGS = Ratings(np.empty((0, len(LABELS))))


def split_essays(found: Mapping[str, Segmentation]) -> EssayBatch:
    rows = [
        {"essay_id": id_, "discourse_type": TYPES[kind], "discourse_text": essay.text[start:end]}
        for id_, essay in found.items()
        for start, end, kind in essay.elements
    ]
    spans = np.array([element[:2] for essay in found.values() for element in essay.elements])
    return EssayBatch(Essays(pd.DataFrame(rows), {id_: essay.text for id_, essay in found.items()}), spans)


class Assessor:
    def __init__(self, run: Predictor) -> None:
        if run.task.config.task != "essays":
            raise InputError(f"{run.folder.path} is a debate run. Essays need one trained on essays.")
        if run.task.config.corpus != KAGGLE:
            raise InputError(f"{run.folder.path} has types or labels of its own, for which there are no pages.")
        self._run = run

    def _holding(self, component: str) -> tuple[FoldModels, list[Path]] | None:
        """Return the first of the run's members that has this component, and its folder in each fold."""
        for member in self._run.members.values():
            for group in (member.folds, self._run.folds):
                if folds := [fold for fold in group if member.folder.has_model(fold, component)]:
                    return member, [member.folder.model_folder(fold, component) for fold in folds]
        return None

    @cached_property
    def _segmenting(self) -> tuple[FoldModels, list[Path]]:
        self._run.folder.refuse_outside("which exist only for submitted ids, not for plain essays")
        if found := self._holding(SEGMENTER):
            return found
        if self._run.task.config.segmenter.kind == "none":
            remedy = "its segmenter.kind is none, so train a new run with --set segmenter.kind=light"
        else:
            remedy = "add one by running its training command again with --set"
        raise InputError(
            f"{self._run.folder.path} has no segmenter to split plain essays: {remedy} segmenter.when=always. "
            "That needs the essays' files beside train.csv. A table that is already split needs no segmenter."
        )

    @cached_property
    def segmenters(self) -> list["Segmenter"]:
        member, folders = self._segmenting
        return cast(EssayTask, member.task).segmenters(member.shared, folders)

    @cached_property
    def _scorer(self) -> "StoredScorer | None":
        if not (found := self._holding(SCORER)):
            return None
        from argscore.essays.network.overall.scorer import StoredScorer

        member, folders = found
        return StoredScorer(member.task.config, member.shared, folders, member.folder.component_scores(SCORER))

    @property
    def gives_scores(self) -> bool:
        return self._holding(SCORER) is not None

    @cached_property
    def calibration(self) -> Calibration:
        folder = self._segmenting[0].folder
        tally = Tally.of_folds(folder.component_scores(SEGMENTER))
        if not tally.essays:
            log.warning(
                "%s has no record of how often its segmenter is right, so pages only ask and state nothing. Delete "
                "its folds/*/segmenter, and run its training command again with --set segmenter.when=always.",
                folder.path,
            )
        return Calibration(tally)

    def assess(self, text: str, prompt: str | None = None) -> Assessment:
        """Assess one essay as each of a class is, but refuse what would get only a message there."""
        for name, given in {"The essay": text, "The prompt": "none" if prompt is None else prompt}.items():
            if not isinstance(given, str):
                raise InputError(f"{name} must be a string, not {type(given).__name__}. Read its file first.")
            check_essay(given, name)
        (assessment,) = self.assess_plain({SINGLE_ID: Document(text, [])}, prompt)
        if assessment.notices[:1] and assessment.notices[0].endswith(OVERSIZED):
            raise InputError(assessment.notices[0])
        return assessment

    def assess_plain(self, documents: Mapping[str, Document], prompt: str | None = None) -> Iterator[Assessment]:
        """Split and rate essays. With the `prompt`, one that copies it or strays from it gets a notice."""
        for essay in self.rate_plain({id_: document.text for id_, document in documents.items()}, prompt):
            yield Assessment(essay.with_notices(documents[essay.id].notices))

    def rate_plain(self, texts: Mapping[str, str], prompt: str | None = None) -> Iterator[RatedEssay]:
        waiting = iter(texts.items())
        while batch := dict(islice(waiting, ESSAYS_AT_ONCE)):
            yield from self._rate_texts(batch, prompt)

    def assess_split(self, batch: EssayBatch, prompt: str | None = None) -> Iterator[Assessment]:
        """Rate essays that are already split. Their spans and types are taken as true."""
        ratings = self._ratings(batch)
        essays = list(self._rate_split(batch, ratings, prompt))
        # Without its file, an essay is only its elements, which is not what the raters scored.
        whole = [essay for essay in compress(essays, batch.has_file) if not essay.notices.is_withheld]
        readings = self._readings({essay.id: prepare(essay.text) for essay in whole})
        for essay, rated in zip(essays, ratings, strict=True):
            reading = readings.get(essay.id)
            notices = filler_notices(reading.filler if reading else {}, essay.words)
            yield Assessment(replace(essay, score=self._score(reading, rated)).with_notices(notices))

    def _rate_split(self, batch: EssayBatch, ratings: list[Ratings], prompt: str | None) -> Iterator[RatedEssay]:
        for essay, rows in enumerate(batch.rows):
            text, elements = batch.essay_texts[essay], true_elements(batch, essay)
            yield RatedEssay(
                id=batch.essay_ids[essay],
                text=text,
                body=(0, len(text)),
                words=len(text.split()),
                notices=notices_about(text, prompt, is_split=True),
                elements=elements,
                texts=[batch.element_texts[row] for row in rows],
                probabilities=ratings[essay].probabilities,
                type_beliefs=[GIVEN] * len(elements),
                findings=[Finding(gap, GIVEN) for gap in find_gaps(text, elements)],
            )

    def _rate_texts(self, texts: Mapping[str, str], prompt: str | None) -> Iterator[RatedEssay]:
        from argscore.essays.network.segmentation.segmenter import segment

        segmenters, prepared = self.segmenters, {id_: prepare(text) for id_, text in texts.items()}
        essays = {id_: _unrated(id_, texts[id_], essay, prompt) for id_, essay in prepared.items()}
        own = {id_: essay for id_, essay in prepared.items() if not essays[id_].notices.is_withheld}
        readings = self._readings(own)
        for id_ in own:
            filler = readings[id_].filler if readings else {}
            own[id_], cuts = without_filler(own[id_], filler)
            essays[id_] = replace(essays[id_], cuts=cuts).with_notices(filler_notices(filler, essays[id_].words))
        with using_hardware(self._run.hardware):
            found = dict(zip(own, segment(segmenters, [essay.text for essay in own.values()]), strict=True))
        fitting = {id_: each for id_, each in found.items() if 0 < len(each.elements) <= MAX_ELEMENTS}
        ratings = dict(zip(fitting, self._ratings(split_essays(fitting)) if fitting else [], strict=True))
        readings |= self._readings({id_: own[id_] for id_ in own if essays[id_].cuts})
        for id_, essay in essays.items():
            if id_ not in found:
                yield essay
            elif (count := len(found[id_].elements)) > MAX_ELEMENTS:
                notice = f"Not assessed: {count:,} elements; the limit is {MAX_ELEMENTS}. {OVERSIZED}"
                yield replace(essay, notices=Notices([notice], is_withheld=True))
            else:
                rated = ratings.get(id_, NO_RATINGS)
                scored = replace(essay, score=self._score(readings.get(id_), rated), probabilities=rated.probabilities)
                yield self._with_elements(scored, own[id_], found[id_])

    def _readings(self, essays: Mapping[str, Prepared]) -> dict[str, "EssayReading"]:
        """Return what the scorer sees in each essay, if the run has one."""
        if not (essays and self._scorer):
            return {}
        with using_hardware(self._run.hardware):
            return dict(zip(essays, self._scorer.reader.read([essay.text for essay in essays.values()]), strict=True))

    def _score(self, reading: "EssayReading | None", ratings: Ratings) -> OverallScore | None:
        return self._scorer.score(reading, ratings.like_training) if self._scorer and reading else None

    def _ratings(self, batch: EssayBatch) -> list[Ratings]:
        """Return each essay's probabilities, as they are in an ordinary class."""
        probabilities = self._run.probabilities(batch)
        by_essay = [probabilities[rows] for rows in batch.rows]
        if all(member.folder.header.get(SELECTED) for member in self._run.members.values()):
            return [Ratings(in_a_classroom(each), chance_selected(each)) for each in by_essay]
        return list(map(Ratings, by_essay))

    def _with_elements(self, essay: RatedEssay, prepared: Prepared, found: Segmentation) -> RatedEssay:
        """Weigh what was found, and move it from the prepared text to the user's."""
        belief, findings = self.calibration.belief, []

        def moved(start: int, end: int) -> tuple[int, int]:
            return longest_part(essay.text, *prepared.original_span(start, end), list(essay.cuts))

        for gap in found.gaps:
            place = found.likeliest_place(gap.kind) if gap.element is None else None
            findings.append(Finding(gap, belief(gap.name, found.gap_score(gap)), place and moved(*place)))
        elements = [Element(*moved(start, end), kind) for start, end, kind in found.elements]
        return replace(
            essay,
            elements=elements,
            texts=[essay.text[start:end] for start, end, _ in elements],
            type_beliefs=[belief(TYPES[each.kind], found.type_score(number)) for number, each in enumerate(elements)],
            findings=findings,
        )


def _unrated(id_: str, text: str, prepared: Prepared, prompt: str | None) -> RatedEssay:
    body, notices = prepared.original_span(0, len(prepared.text)), notices_about(prepared.text, prompt)
    return RatedEssay(id_, text, body, len(prepared.text.split()), notices, [], [], NO_RATINGS.probabilities, [], [])
