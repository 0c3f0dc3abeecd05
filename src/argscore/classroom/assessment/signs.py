"""What can be seen in a passage. Each sign is kept only for the types that the raters rate lower when it is there."""

import re
from collections.abc import Iterator

from argscore.core.copies import bare_words
from argscore.core.sentences import cut_sentences
from argscore.essays.schema import Kind

BRIEF, NO_REASON, ADRIFT, NOTHING_CONCRETE = "brief", "no reason", "adrift", "nothing concrete"
# For each type, the sign that goes with the lowest ratings comes first. benchmarks/signs.py measures them.
SIGNS = {
    Kind.LEAD: (BRIEF, NOTHING_CONCRETE),
    Kind.POSITION: (BRIEF, NO_REASON),
    Kind.CLAIM: (BRIEF, NO_REASON),
    Kind.COUNTERCLAIM: (BRIEF, NO_REASON),
    Kind.REBUTTAL: (BRIEF, NO_REASON),
    Kind.EVIDENCE: (BRIEF, NO_REASON, ADRIFT, NOTHING_CONCRETE),
    Kind.CONCLUDING_STATEMENT: (BRIEF, ADRIFT, NO_REASON),
}
# A brief passage has at most so many sentences and words.
BRIEF_SIZE = dict(zip(Kind, ((2, 45), (1, 15), (1, 15), (1, 15), (1, 35), (2, 45), (2, 45)), strict=True))
REASON = re.compile(r"\b(because|cause|since|so|which|as|due|therefore|thus|why|means|shows|proves)\b", re.IGNORECASE)
CONCRETE = re.compile(
    r'\d|["“]|(?-i:[a-z,] [A-Z][a-z])|such as|according to|\b(two|three|four|five|six|seven|eight|nine|ten|twenty|'
    r"hundred|thousand|million|percent|examples?|instance|imagine|article|author|text|passage|paragraph|story|study|"
    r"studies|research\w*|says?|said|states?|stated|I|my)\b",
    re.IGNORECASE,
)
GIVES = {
    "a quotation": re.compile(r'["“]\w+(?: [^\s"“”]+){3,}[^"“”]*["”]'),
    "an example": re.compile(r"\bfor (example|instance)\b", re.IGNORECASE),
    "a reason": re.compile(r"\bbecause\b", re.IGNORECASE),
}
# So few that “bus” and “buses” are one word. A chance match only keeps a remark back.
STEM_LETTERS = 3


def signs_in(text: str, kind: Kind, position: str) -> Iterator[str]:
    """`position` is the text of the essay's Position, if it surely has one."""
    sentences, words = BRIEF_SIZE[kind]
    stance = _key_words(position)
    is_there = {
        BRIEF: len(cut_sentences(text)) <= sentences and len(text.split()) <= words,
        NO_REASON: not REASON.search(text),
        ADRIFT: bool(stance) and stance.isdisjoint(_key_words(text)),
        NOTHING_CONCRETE: not CONCRETE.search(text),
    }
    return filter(is_there.get, SIGNS[kind])


def what_it_gives(text: str, kind: Kind) -> str:
    """Return an ending for praise of some Evidence, which most pages have."""
    given = (f", and gives {name}" for name, pattern in GIVES.items() if kind == Kind.EVIDENCE and pattern.search(text))
    return next(given, "")


def _key_words(text: str) -> set[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    words = (word for word in bare_words(text) if word not in ENGLISH_STOP_WORDS and len(word) > 2)
    return {word[:STEM_LETTERS] for word in words}
