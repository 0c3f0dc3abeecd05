"""Notices about a text as a whole. Every one except that for filler is computed from word counts."""

import re
import textwrap
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from argscore.core.copies import copied_words
from argscore.core.errors import counted
from argscore.encoders.words import tokenise

FEWEST_WORDS = 50
# docs/pages.md gives how many real essays pass each of these limits.
LEAST_FUNCTION_WORDS = 0.2
MOST_LONG_WORDS, LONG_WORD_LETTERS = 0.25, 10
MOST_BROKEN_PHRASES, FEWEST_BROKEN_PHRASES = 0.2, 5
LEAST_STANCE_WORDS = 0.005
MOST_INSTRUCTIONS, FEWEST_INSTRUCTIONS = 0.4, 4
MOST_REPEATED, REPEATED_RUN = 0.2, 8
MOST_COPIED, COPIED_RUN = 0.25, 6
MOST_FILLER, FEWEST_FILLER = 0.15, 40
STEM_LETTERS, FEWEST_KEYWORDS, LEAST_ON_PROMPT = 5, 2, 0.015


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


DETERMINERS = _words("a an the my our their your")
# These never follow a determiner.
GRAMMAR_WORDS = DETERMINERS | _words(
    "and are as at be because but by can for from had has have he i if in is it of on or she should that they to was "
    "we were will with would you"
)
FUNCTION_WORDS = GRAMMAR_WORDS | _words("about all also do its more not one so them there this what when which who")
STANCE_WORDS = _words(
    "agree argue argues argument bad because believe benefit benefits better claim claims conclusion could disagree "
    "evidence feel good however important must need needs opinion ought prove proves reason reasons should shouldn't "
    "support supports therefore think why worse would wouldn't"
)
OBJECT_WORDS = _words("a an the it them each in for until with")
OPENING_WORDS = FUNCTION_WORDS | _words(
    "after although before even first however how imagine just last like many maybe most no now once only plus second "
    "since some such then though well where while why without yes yet"
)
# What a prompt says about the task, whatever its subject.
TASK_WORDS = _words(
    "address against agree argue arguing argument argumentative article author body claim claims conclusion convince "
    "details disagree essay evidence examples explain include information introduction letter opinion paragraph "
    "passage position question reasons response sources specific support sure text whether write writing"
)


class Notices(NamedTuple):
    """A text that `is_withheld` gets no rating or advice, and stays out of the class's summary."""

    messages: list[str]
    is_withheld: bool


def notices_about(text: str, prompt: str | None = None, *, is_split: bool = False) -> Notices:
    """Someone has already taken a text that `is_split` for an argument, however short it is."""
    tokens = _tokens(text)
    words = [token for token in tokens if token[0].isalnum()]
    repeated, copied = copied_words(words, REPEATED_RUN), copied_words(words, COPIED_RUN, _just_words(prompt or ""))
    messages = []
    if repeated.sum() > MOST_REPEATED * len(words):
        messages.append(f"Repetition: {repeated.mean():.0%} of the words repeat earlier passages of this essay.")
    if copied.sum() > MOST_COPIED * len(words):
        messages.append(f"Copying: {copied.mean():.0%} of the words are copied from the prompt.")
    own = int((~repeated & ~copied).sum()) if messages else len(words)
    reason = _why_unreadable(tokens, words) if len(words) >= FEWEST_WORDS or _is_unspaced(words) else None
    if not (reason or is_split):
        reason = _why_too_short(own, len(words)) or _why_no_argument(tokens, words)
    if reason:
        return Notices([reason, *messages], True)
    if prompt and strays(words, prompt):
        messages.append("Straying: the essay has hardly any of the prompt's key words. Check that it is on topic.")
    return Notices(messages, False)


def is_much(filler_words: int, words: int) -> bool:
    return filler_words >= max(FEWEST_FILLER, MOST_FILLER * words)


def filler_notices(sentences: dict[str, float], words: int) -> list[str]:
    """`sentences` are those that the scorer took for filler, with how sure it is, in an essay of so many words."""
    count = sum(len(sentence.split()) for sentence in sentences)
    if not is_much(count, words):
        return []
    opening = textwrap.shorten(max(sentences, key=sentences.__getitem__), 70, placeholder="…")
    return [
        f"Filler: {count / words:.0%} of the words seem to be off the subject or to say nothing. They add nothing to "
        f"the overall score. Check, for example, “{opening}”"
    ]


def strays(words: list[str], prompt: str) -> bool:
    """Whether the prompt's subject is all but absent. A prompt with no subject of its own cannot be strayed from."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    common = ENGLISH_STOP_WORDS | TASK_WORDS | STANCE_WORDS
    keywords = {_stem(word) for word in _just_words(prompt) if word not in common and len(word) > 2}
    used = sum(word not in common and _stem(word) in keywords for word in words)
    return len(keywords) >= FEWEST_KEYWORDS and used < LEAST_ON_PROMPT * len(words)


def _why_too_short(own: int, words: int) -> str | None:
    length = counted(own, "word") + " of its own" * (own < words)
    return f"Too short to assess: {length}, and at least {FEWEST_WORDS} are needed." if own < FEWEST_WORDS else None


def _why_unreadable(tokens: list[str], words: list[str]) -> str | None:
    if sum(word in FUNCTION_WORDS for word in words) < LEAST_FUNCTION_WORDS * len(words):
        return "Not assessed: this does not read as English prose."
    following = [second for first, second in pairwise(tokens) if first in DETERMINERS and second != "\n"]
    broken = sum(token in GRAMMAR_WORDS or not token[0].isalnum() for token in following)
    if broken >= max(FEWEST_BROKEN_PHRASES, MOST_BROKEN_PHRASES * len(following)):
        return "Not assessed: many words seem to be out of order or missing."
    if (share := np.mean([len(word) >= LONG_WORD_LETTERS for word in words])) > MOST_LONG_WORDS:
        return f"Not assessed: {share:.0%} of the words are very long, far more than in real essays."
    return None


def _why_no_argument(tokens: list[str], words: list[str]) -> str | None:
    # Half a word's benefit of the doubt, so that a short text is not judged by chance.
    if sum(word in STANCE_WORDS for word in words) + 0.5 < LEAST_STANCE_WORDS * len(words):
        return "Not assessed: this does not read as an argument, since it has hardly a word of opinion or reasoning."
    triples = zip([".", *tokens], tokens, tokens[1:], strict=False)
    openings = [(first, second) for before, first, second in triples if before in ".!?\n" and first.isalpha()]
    orders = sum(_is_order(*opening) for opening in openings)
    if orders >= max(FEWEST_INSTRUCTIONS, MOST_INSTRUCTIONS * len(openings)):
        return "Not assessed: this reads as a list of instructions, not as an argument."
    return None


def _is_order(first: str, second: str) -> bool:
    """Whether a sentence opens with a bare verb and its object, as in "Heat the oven"."""
    is_bare = first not in OPENING_WORDS and not re.search(r"(ing|ly|[^s]s|[^e]ed)$", first)
    return is_bare and (second in OBJECT_WORDS or second.isdigit())


def _is_unspaced(words: list[str]) -> bool:
    """Chinese and Japanese have few spaces, and are not short for that."""
    return sum(map(len, words)) > 4 * FEWEST_WORDS and not any(word in FUNCTION_WORDS for word in words)


def _tokens(text: str) -> list[str]:
    """Return the words, the marks that end a phrase, and each line's end."""
    tokens = (token for line in text.lower().split("\n") for token in (*tokenise(line), "\n"))
    return [token for token in tokens if token[0].isalnum() or token in ".,!?\n"]


def _just_words(text: str) -> list[str]:
    return [token for token in _tokens(text) if token[0].isalnum()]


def _stem(word: str) -> str:
    return word.removesuffix("'s").removesuffix("s")[:STEM_LETTERS]
