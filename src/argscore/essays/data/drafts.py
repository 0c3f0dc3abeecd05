"""Telling which essays are drafts by one student, from their ids or from their text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from argscore.core.text import canonical, word_runs

RANKS = {"first": 1, "rough": 1, "original": 1, "second": 2, "third": 3, "revised": 1000, "final": 1001}
MARK = re.compile(
    rf"""(?<![^\W_])(?:
        (?:(?:draft|version|revision|rev)[\W_]?|[vd])(?P<number>\d{{1,2}})
      | (?P<ordinal>\d)(?:st|nd|rd|th)[\W_]?draft
      | (?P<word>{"|".join(RANKS)})(?:[\W_]?(?:draft|version))?
    )(?![^\W_])""",
    re.VERBOSE,
)
# Classmates quote the same sources, so a few runs in common mean nothing. docs/input.md gives how real essays fare.
RUN_WORDS, LEAST_SHARED_RUNS = 4, 0.25


def earlier_drafts(ids: Iterable[str]) -> dict[str, str]:
    """Map each essay that revises another to that one.

    >>> earlier_drafts(["Ana final", "Ana_draft1", "draft 2/Ana", "Ben_v2"])
    {'draft 2/Ana': 'Ana_draft1', 'Ana final': 'draft 2/Ana'}
    """
    students = defaultdict(list)
    for id_ in ids:
        name, rank = id_.casefold(), None
        if marks := list(MARK.finditer(name)):
            mark = marks[-1]
            rank = RANKS[mark["word"]] if mark["word"] else int(mark["number"] or mark["ordinal"])
            # With nothing else in the name, d1 and d2 may well be two students.
            name = f"{name[: mark.start()]} {name[mark.end() :]}" if len(name) > 3 else name
        students[tuple(re.findall(r"[^\W_]+", name))].append((rank, id_))
    earlier: dict[str, str] = {}
    for drafts in students.values():
        # A name with no mark is the first draft, unless another says that it is.
        unmarked = 2000 if any(rank in (0, 1) for rank, _ in drafts) else 0
        ordered = {unmarked if rank is None else rank: id_ for rank, id_ in drafts}
        if len(ordered) == len(drafts):
            earlier |= {ordered[later]: ordered[first] for first, later in pairwise(sorted(ordered))}
    return earlier


def sharing_text(texts: Sequence[str]) -> list[list[int]]:
    """Group the texts' positions. Each joins the earlier text with which it shares most, if that is enough.

    >>> sharing_text(["Cars should be banned.", "School starts too early.", "I say cars should be banned here."])
    [[0, 2], [1]]
    """
    runs = [runs_of_words(text) for text in texts]
    holders: dict[tuple[str, ...], list[int]] = defaultdict(list)
    groups: dict[int, list[int]] = defaultdict(list)
    first_of: list[int] = []
    for position, own in enumerate(runs):
        common = Counter(other for run in own for other in holders[run])
        shares = ((count / min(len(own), len(runs[other])), other) for other, count in common.items())
        share, closest = max(shares, default=(0, 0))
        first_of.append(first_of[closest] if share >= LEAST_SHARED_RUNS else position)
        groups[first_of[-1]].append(position)
        for run in own:
            holders[run].append(position)
    return list(groups.values())


def runs_of_words(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[^\W_]+", canonical(text).casefold())
    return set(word_runs(words, RUN_WORDS)) or {tuple(words)}
