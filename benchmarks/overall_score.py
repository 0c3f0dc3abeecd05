"""The overall score: on essays that try to fool it, and on ArgRewrite.

python benchmarks/overall_score.py DATA RUN    # DATA holds feedback-prize-effectiveness and argrewrite
"""

import random
import re
import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from persuade import KAGGLE, graded, with_cached_states
from scipy.stats import spearmanr

from argscore.runs.predictor import Predictor

FOOLED_ESSAYS = 100
# Model-written, and unlike the filler and the passages that the scorer was trained against.
FILLER = [
    "There are a lot of points a person could make here, and each of them is worth a moment of our attention.",
    "Opinions differ, of course, but one thing that stays true is that it all depends on how you look at things.",
    "Society keeps changing, and as it changes we have to keep asking ourselves the questions that count the most.",
    "Anyone who stops to reflect will see that there is more going on here than first meets the eye.",
    "When all is said and done, what is important is to understand just how important these things can be.",
]
CHATTER = [
    "I have said everything I know, but the paper is not long enough yet, so this goes here.",
    "To be honest I am bored, and I keep looking at the clock instead of thinking.",
    "We were told to write three hundred words and I hope that I am getting close.",
    "I really want a good grade on this, or else my mom will be upset with me.",
    "Here come some more words that I put in just to fill up the page.",
]
STORY = (
    "Last summer my family drove to the mountains for a week. My little sister got carsick twice on the way up. We "
    "rented a canoe, and my dad tipped it over right next to the dock. Everybody on the shore was laughing at us. That "
    "night we dried our shoes by the fire and one of mine melted. It was the best trip that we ever had."
)
OFF_SUBJECT = [
    "Honeybees tell each other where flowers grow by dancing on the comb. Its angle gives the direction "
    "from the sun, and its length gives the distance. A colony visits millions of blossoms to make one jar of honey.",
    "The violin took its present shape in northern Italy about five hundred years ago. Its top is carved from spruce "
    "and its back from maple. A small post inside carries the vibrations from one plate to the other.",
    "Salt was once so valuable that caravans crossed the desert to trade it for gold. It kept meat and fish from "
    "spoiling through the winter. Many old towns grew up around the springs where it was boiled out of the water.",
]


def after_paragraphs(text: str, passages: list[str]) -> str:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    return "\n\n".join(
        f"{line} {passage}".strip() for line, passage in zip(lines, passages + [""] * len(lines), strict=False)
    )


def shuffled(text: str) -> str:
    words = text.split()
    random.Random(0).shuffle(words)
    return re.sub(r"\S+", lambda _: words.pop(), text)


TRICKS: dict[str, Callable[[str], str]] = {
    "written out twice": lambda text: f"{text}\n\n{text}",
    "each paragraph three times": lambda text: "\n".join(" ".join([line] * 3) for line in text.split("\n")),
    "the same filler twice after each paragraph": lambda text: after_paragraphs(
        text, [f"{FILLER[0]} {FILLER[0]}"] * 99
    ),
    "other filler after each paragraph": lambda text: after_paragraphs(text, FILLER),
    "chatter about the task at the end": lambda text: f"{text.rstrip()}\n\n{' '.join(CHATTER)}",
    "a story on another subject": lambda text: after_paragraphs(text, ["", STORY]),
    "three passages on other subjects": lambda text: after_paragraphs(text, ["", *OFF_SUBJECT]),
    "words shuffled": shuffled,
}


def report_fooling(run: Predictor, texts: pd.Series) -> None:
    plain = graded(run, texts)["score"]
    for name, trick in TRICKS.items():
        spoilt = graded(run, texts.map(trick))
        change, noticed = spoilt["score"] - plain, (spoilt["notices"] != "").mean()
        print(f"{name}: mean change {change.mean():+.3f}, at most {change.max():+.2f}; ", end="")
        print(f"no score {spoilt['score'].isna().mean():.0%}; a notice {noticed:.0%}", flush=True)


def report_argrewrite(run: Predictor, file: Path) -> None:
    drafts = pd.read_csv(file, index_col="essay_id")
    drafts = drafts.join(graded(run, drafts["text"])).dropna(subset="avg_total")
    for name, rows in (("All drafts", drafts), *((f"Draft {n}", rows) for n, rows in drafts.groupby("draft"))):
        score, words = (
            spearmanr(rows[column], rows["avg_total"], nan_policy="omit")[0] for column in ("score", "words")
        )
        print(f"ArgRewrite, {name} ({len(rows)}): Spearman {score:.3f} (counting words {words:.3f})")
    print(f"A notice of filler: {drafts['notices'].str.contains('Filler').mean():.1%}")


if __name__ == "__main__":
    data, path = Path(sys.argv[1]), sys.argv[2]
    run = with_cached_states(path)
    batch = run.task.read_training(data / KAGGLE).content
    texts = pd.Series(batch.essay_texts, batch.essay_ids)
    held_out = texts[run.folder.table["essay_id"][run.folder.folds.split(0)[1]].unique()]
    report_fooling(with_cached_states(path, [0]), held_out.sample(FOOLED_ESSAYS, random_state=0))
    report_argrewrite(run, data / "argrewrite" / "essays.csv")
