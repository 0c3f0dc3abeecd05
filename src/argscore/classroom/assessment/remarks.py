"""What to tell a student: one thing done well, what to change first, and what is surely or perhaps missing."""

import textwrap
from typing import NamedTuple

from argscore.classroom.assessment.advice import ADVICE, CUTS, GAPS, SEEN
from argscore.classroom.assessment.essay import Finding, RatedEssay, Span
from argscore.classroom.assessment.signs import BRIEF, signs_in, what_it_gives
from argscore.core.sentences import cut_sentences
from argscore.essays.data.selection import ADEQUATE, EFFECTIVE, INEFFECTIVE
from argscore.essays.network.segmentation.calibration import LEAST_PRECISION
from argscore.essays.network.segmentation.confidence import is_fragment
from argscore.essays.schema import LABELS, TYPES, Kind

MOST_CHANGES, MOST_CHECKS = 3, 2
# Something less likely than this is not worth a question.
LEAST_CHANCE = 0.15
QUOTED_CHARACTERS = 90
# Their full stops end no sentence.
TITLES = ("Mr.", "Mrs.", "Ms.", "Dr.")
STRONG, SOUND, PRESENT, UNSURE = "Strong", "Sound", "Present", "Unsure"


class Remark(NamedTuple):
    """`name` says which statement it makes. It is about an `element`, or points at a `place`, or neither."""

    name: str
    title: str
    advice: str
    element: int | None = None
    place: Span | None = None
    is_fact: bool = True
    urgency: float = 0.0
    quote: str = ""

    @property
    def anchor(self) -> str:
        """Where its passage is on the essay's page."""
        return f"e{self.element + 1}" if self.element is not None else f"p{self.place[0]}" if self.place else "changes"

    @property
    def text(self) -> str:
        title = self.title and self.title + (":" if self.quote else ".")
        return " ".join(filter(None, (title, self.quote and f"“{self.quote}”", self.advice)))


class Feedback(NamedTuple):
    """`changes` and `missing` hold only facts, and `checks` only questions."""

    praise: Remark | None
    changes: list[Remark]
    checks: list[Remark]
    missing: list[Remark]


def feedback_on(essay: RatedEssay) -> Feedback:
    if essay.notices.is_withheld:
        return Feedback(None, [], [], [])
    found = filter(None, (_about_gap(essay, finding) for finding in essay.reportable))
    gaps = sorted((_quoting(essay, gap) for gap in found), key=lambda remark: -remark.urgency)
    chosen = [_quoting(essay, remark) for remark in (_about_cuts(essay), _about_the_weakest(essay)) if remark]
    for gap in sorted(gaps, key=lambda remark: not remark.is_fact):
        if all(gap.name != other.name for other in chosen):
            chosen.append(gap)
    changes = [remark for remark in chosen if remark.is_fact][:MOST_CHANGES]
    checks = [remark for remark in chosen if not remark.is_fact][:MOST_CHECKS]
    missing = [remark for remark in gaps if remark.is_fact]
    praise = _praise(essay, criticised={remark.element for remark in changes + checks + missing})
    return Feedback(_quoting(essay, praise), changes, checks, missing)


def quoted_words(text: str) -> str:
    return textwrap.wrap(
        " ".join(text.split()), QUOTED_CHARACTERS, max_lines=1, placeholder="…", break_on_hyphens=False
    )[0]


def _quoting(essay: RatedEssay, remark: Remark) -> Remark:
    return remark if remark.element is None else remark._replace(quote=quoted_words(essay.texts[remark.element]))


def _about_cuts(essay: RatedEssay) -> Remark | None:
    if not essay.cuts:
        return None
    start, end, is_repeat = max(essay.cuts, key=lambda cut: cut.end - cut.start)
    name, title, advice = CUTS[is_repeat]
    others = " The same goes for the other passages that are struck through." * (len(essay.cuts) > 1)
    passage = essay.text[start:end]
    if not is_repeat:
        # The scorer is least sure of filler's ends.
        openings = [at for at, _ in cut_sentences(passage) if not passage[:at].rstrip().endswith(TITLES)]
        passage = passage[openings[len(openings) // 2] :]
    return Remark(name, title, advice + others, place=(start, end), quote=quoted_words(passage))


def _about_the_weakest(essay: RatedEssay) -> Remark | None:
    """The raters differ by prompt in how strict they are, so only the order within the essay counts."""
    whole = [number for number, text in enumerate(essay.texts) if not is_fragment(text)]
    if not whole:
        return None
    beliefs = essay.type_beliefs
    number = min(whole, key=lambda number: (bool(_around(essay, number)[0]), essay.strengths[number]))
    text, kind = essay.texts[number], Kind(essay.elements[number].kind)
    positions = (essay.texts[at] for at in whole if essay.elements[at].kind == Kind.POSITION and beliefs[at].is_fact)
    # What a part of a sentence lacks may stand in the rest of it.
    before, after = _around(essay, number)
    # An essay has one opening and one ending, even where they were found in parts.
    alike = [essay.texts[at] for at in whole if at != number and essay.elements[at].kind == kind]
    parts = alike if kind in (Kind.LEAD, Kind.CONCLUDING_STATEMENT) else []
    signs = signs_in(" ".join([before, text, after, *parts]), kind, " ".join(positions))
    sign = next((sign for sign in signs if sign != BRIEF or not (before or after or parts)), None)
    (seen, topic), advice, subject = SEEN[sign], ADVICE[kind][sign], TYPES[kind]
    if not beliefs[number].is_fact:
        subject, advice = "passage", f"If it is your {TYPES[kind]}: {advice}"
    title = f"This {subject} {seen.format(words=len(text.split()))}"
    return Remark(f"{TYPES[kind]} {topic}", title, advice, number)


def _around(essay: RatedEssay, number: int) -> tuple[str, str]:
    """Return the words of an element's first sentence that come before it, and those of its last that come after."""
    start, end, _ = essay.elements[number]
    sentences = [(first, last) for first, last in essay.sentences if first < end and start < last] or [(start, end)]
    parts = essay.text[sentences[0][0] : start], essay.text[end : sentences[-1][1]]
    return parts[0] * any(map(str.isalpha, parts[0])), parts[1] * any(map(str.isalpha, parts[1]))


def _about_gap(essay: RatedEssay, finding: Finding) -> Remark | None:
    gap, (chance, is_fact), place = finding
    urgency, remedy, question = GAPS[gap.name]
    if is_fact:
        return Remark(gap.name, gap.name + " found" * (gap.element is None), remedy, gap.element, urgency=urgency)
    return (
        Remark(gap.name, "", question, gap.element, place, False, urgency * chance) if chance >= LEAST_CHANCE else None
    )


def _praise(essay: RatedEssay, criticised: set[int | None]) -> Remark:
    """Say the most that is sure about an element that no other remark finds fault with."""
    whole = [number for number, text in enumerate(essay.texts) if not is_fragment(text)]
    rows = essay.probabilities
    candidates = sorted(set(whole) - criticised, key=lambda number: -essay.strengths[number])
    good = [number for number in candidates if rows[number].argmax() != INEFFECTIVE]
    for name, least, title in ((STRONG, EFFECTIVE, "This {} is effective"), (SOUND, ADEQUATE, "This {} does its job")):
        for number in good:
            if _is_sure(essay, number, rows[number, least:].sum()):
                kind = Kind(essay.elements[number].kind)
                return Remark(name, title.format(TYPES[kind]) + what_it_gives(essay.texts[number], kind), "", number)
    for number in good:
        if _is_sure(essay, number, rating_chance=1):
            return Remark(PRESENT, f"Your {TYPES[essay.elements[number].kind]} is easy to find", "", number)
    if good:
        return Remark(UNSURE, f"The model rates this passage {LABELS[rows[good[0]].argmax()]}", "", good[0])
    words = essay.words - sum(len(essay.text[start:end].split()) for start, end, _ in essay.cuts)
    return Remark(UNSURE, f"You have {words:,} words to build on", "")


def _is_sure(essay: RatedEssay, number: int, rating_chance: float) -> bool:
    """A remark on an element is true only if both its type and its rating are."""
    chance, is_fact = essay.type_beliefs[number]
    return is_fact and chance * rating_chance >= LEAST_PRECISION
