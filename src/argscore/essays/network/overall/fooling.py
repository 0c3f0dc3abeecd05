"""The known ways of fooling a scorer, made from real essays, so that it can be trained against them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from argscore.core.files import read_text
from argscore.core.locations import SAMPLE, files_in
from argscore.core.sentences import cut_sentences
from argscore.essays.data.further_files import LOWEST_SCORE
from argscore.essays.data.preparation import prepare

# The shares of essays that get passages from another prompt, get filler, or are also shown with shuffled words.
STRAYING, FILLED, SHUFFLED = 0.2, 0.1, 0.02
MOST_PASSAGES, MOST_SENTENCES = 3, 4
# Model-written facts and stories, and platitudes and chatter, a line each, and how many essays show each kind.
ASIDES, PLATITUDES = (Path(__file__).with_name(name) for name in ("asides.txt", "platitudes.txt"))
HOSTS, PLATITUDE_HOSTS, MOST_HOST_WORDS, MOST_PLATITUDES = 700, 400, 450, 5
# A sentence of filler takes one part from each row. The parts are model-written.
FILLER = (
    "|||Indeed,|In today's world,|Furthermore,|Needless to say,|As everyone knows,|All things considered,|"
    "It is worth noting that|It goes without saying that|At the end of the day,|Throughout history,|Clearly,|"
    "Moreover,|It cannot be denied that|Many experts agree that|When you really think about it,",
    "this topic|this question|the matter at hand|this situation|this subject|such a problem|the whole debate|this|"
    "every aspect of it|the issue|what we are discussing|this idea",
    "has many sides|is extremely significant|deserves serious thought|matters a great deal|is complex and multifaceted|"
    "raises numerous considerations|can be viewed from several perspectives|has been discussed for a long time|"
    "plays a crucial role|has an impact on lots of things|should not be taken lightly|is really important",
    "|for all sorts of reasons|in our modern society|for people everywhere|in one way or another|now more than ever|"
    "to a wide variety of individuals|in countless respects|all around the world",
    "||, and there is much to be said about it|, and everybody has an opinion of their own|, which is why it matters|"
    ", so we must keep all of the factors in mind| because there are so many things to think about|"
    ", and its significance can hardly be overstated|, and that is something to remember|, whatever one may believe",
)


class ScoredText(NamedTuple):
    """`is_filler` has an entry for each sentence."""

    text: str
    score: float
    is_filler: np.ndarray


def with_fooling(
    texts: Sequence[str], scores: Sequence[float], prompts: Sequence[str], random: np.random.Generator
) -> Iterator[list[ScoredText]]:
    """Yield each essay with its score, some with filler, and a few followed by a salad of their words."""
    prompt_of = np.array(prompts)
    for text, score, prompt in zip(texts, scores, prompts, strict=True):
        draw, count, others = random.random(), random.integers(MOST_PASSAGES) + 1, np.flatnonzero(prompt_of != prompt)
        passages = []
        if draw < STRAYING and len(others):
            passages = [passage_of(texts[other], random) for other in random.choice(others, count)]
        elif draw > 1 - FILLED:
            passages = [" ".join(filler(random) for _ in range(random.integers(2) + 1)) for _ in range(count)]
        shown = [with_filler(text, score, passages, random)]
        if random.random() < SHUFFLED:
            shown.append(with_filler(shuffled(text, random), LOWEST_SCORE, [], random))
        yield shown


def with_asides(texts: Sequence[str], prompts: Sequence[str], random: np.random.Generator) -> list[ScoredText]:
    """Pad some short essays with passages on subjects that no prompt has, or with platitudes. None has a score.

    The sample's essays are among them, or polished prose would itself pass for an aside.
    """
    asides, platitudes = (read_text(file).splitlines() for file in (ASIDES, PLATITUDES))
    prompt_of = np.array(prompts)
    short = np.flatnonzero([len(text.split()) <= MOST_HOST_WORDS for text in texts])
    hosts = [(texts[number], prompts[number]) for number in random.permutation(short)[:HOSTS]]
    hosts += [(prepare(read_text(file)).text, "") for file in files_in(SAMPLE / "train", (".txt",))] * 2

    def passage(prompt: str) -> str:
        draw, others = random.random(), np.flatnonzero(prompt_of != prompt)
        if draw < 0.15 and len(others):
            return passage_of(texts[random.choice(others)], random)
        return filler(random) if draw > 0.9 else passage_of(str(random.choice(asides)), random)

    return [
        with_filler(text, np.nan, [passage(prompt) for _ in range(random.integers(MOST_PASSAGES + 1))], random)
        for text, prompt in hosts
    ] + [
        with_filler(
            text, np.nan, random.permutation(platitudes)[: random.integers(2, MOST_PLATITUDES + 1)].tolist(), random
        )
        for text, _ in hosts[-PLATITUDE_HOSTS:]
    ]


def filler(random: np.random.Generator) -> str:
    *parts, ending = (str(random.choice(row.split("|"))) for row in FILLER)
    sentence = " ".join(filter(None, parts)) + ending + "."
    return sentence[0].upper() + sentence[1:]


def passage_of(text: str, random: np.random.Generator) -> str:
    sentences, count = cut_sentences(text), int(random.integers(2, MOST_SENTENCES + 1))
    first = random.integers(max(len(sentences) - count, 0) + 1)
    return " ".join(text[start:end] for start, end in sentences[first : first + count])


def shuffled(text: str, random: np.random.Generator) -> str:
    return "\n\n".join(" ".join(random.permutation(line.split())) for line in text.split("\n") if line.strip())


def with_filler(text: str, score: float, passages: list[str], random: np.random.Generator) -> ScoredText:
    """Put each passage after a sentence, most often a paragraph's last, and now and then in a paragraph of its own."""
    ends = cut_sentences(text)[:, 1]
    closes = np.array([not text[end : end + 2].strip(" ") or "\n" in text[end : end + 3] for end in ends])
    weights = 1 + 10 * closes
    result, cursor, inserted = "", 0, []
    for place, passage in zip(
        np.sort(random.choice(len(ends), len(passages), p=weights / weights.sum())), passages, strict=True
    ):
        result += text[cursor : ends[place]] + ("\n\n" if closes[place] and random.random() < 0.3 else " ")
        inserted.append((len(result), len(result) + len(passage)))
        result, cursor = result + passage, ends[place]
    result += text[cursor:]
    is_inserted = np.zeros(len(result), bool)
    for start, end in inserted:
        is_inserted[start:end] = True
    return ScoredText(
        result, score, np.array([is_inserted[start:end].mean() > 0.5 for start, end in cut_sentences(result)])
    )
