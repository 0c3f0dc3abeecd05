"""The first stage of training: adapters learn the further essays' spans and scores, once for all folds."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from argscore.core.console import is_main_process, log
from argscore.core.errors import InputError, counted
from argscore.core.files import copy_file, copy_folder, digest, write_json
from argscore.core.sentences import cut_sentences
from argscore.encoders.adapters import BASE, Base, adapter_schedule, save_adapters, store_merged, with_adapters
from argscore.encoders.config import EncoderConfig
from argscore.encoders.digests import architecture_digest, content_digest
from argscore.encoders.frozen import (
    FrozenEncoder,
    FrozenLayer,
    LastStates,
    checked_network,
    mean_and_spread,
)
from argscore.encoders.loading import open_tokenizer
from argscore.encoders.pooling import pool_spans
from argscore.encoders.pretraining import pretrain
from argscore.encoders.store import ADAPTED, ADAPTERS
from argscore.encoders.tokenized import NO_SPAN, tokenize_with
from argscore.encoders.windows import TokenBatch, Windows
from argscore.essays.config import EssayConfig
from argscore.essays.data.batch import find_spans
from argscore.essays.data.further_files import ELEMENTS, PROMPT, SCORE, TEXT
from argscore.essays.data.preparation import prepare
from argscore.essays.data.seen import SEEN, record_seen
from argscore.essays.network.overall.fooling import ScoredText, with_asides, with_fooling
from argscore.essays.network.overall.network import ScoreHead, score_loss
from argscore.essays.network.overall.repeats import without_repeats
from argscore.essays.network.overall.score import SCORE_HEAD
from argscore.essays.network.segmentation.clauses import Element, split_clauses, true_tags
from argscore.essays.network.segmentation.network import SPAN_HEAD, ClauseEnsemble, chain_loss, chain_targets
from argscore.essays.network.segmentation.scoring import moved_into
from argscore.training.checkpoints import trained_once
from argscore.training.devices import run_network
from argscore.training.loop import Batch, Examples, Schedule, fit_network
from argscore.training.processes import broadcast
from argscore.training.weights import weights_digest, write_weights

# So many essays give the mean and spread of each dimension of the states.
SCALING_ESSAYS = 32
# One pass cannot learn the essays by heart, so the heads need little.
HEAD_DROPOUT = 0.1
# What a clause's loss weighs, beside an essay's squared error in the score. An essay has about 45 clauses.
CLAUSE_WEIGHT = 0.05
SPAN_HEAD_SPEED = 3
FILLER_EPOCHS, FILLER_RATE, FILLER_BATCH_TOKENS = 4, 2e-3, 3000
# Filler is far rarer in a class than in that training, so its log odds are then lowered by so much.
FILLER_RARITY = 1.5


class Tagged(NamedTuple):
    """An essay's own clauses in the text that is shown, which may have filler between them."""

    clauses: np.ndarray
    position_features: np.ndarray
    tags: np.ndarray


class AdaptingNetwork(nn.Module):
    """One encoder with a head for each kind of label. It returns the sum of the heads' losses."""

    def __init__(self, token_layer: LastStates, mean: torch.Tensor, spread: torch.Tensor) -> None:
        super().__init__()
        self.token_layer = token_layer
        self.score_head = ScoreHead(FrozenLayer(mean, spread, HEAD_DROPOUT))
        self.span_head = ClauseEnsemble(2 * len(mean), 1, HEAD_DROPOUT, HEAD_DROPOUT)

    def forward(self, tokens: TokenBatch, scores: dict[str, Any], spans: dict[str, Any]) -> torch.Tensor:
        """`tokens` has sentences for spans. A head's inputs are empty where no essay has its labels."""
        states = self.token_layer(tokens)
        # A batch with no label at all must still give a loss that the backward pass can start from.
        loss = 0 * states.float().sum()
        if scores:
            loss = loss + score_loss(
                self.score_head(tokens._replace(tokens=states), scores["sizes"]), scores["targets"]
            )
        if spans:
            pooled = pool_spans(states, spans["clauses"], len(spans["targets"]))
            logits = self.span_head(pooled, spans["positions"], spans["lengths"])
            loss = loss + CLAUSE_WEIGHT * chain_loss(logits, spans["targets"])
        return loss


def adapt(config: EssayConfig, essays: pd.DataFrame, to_mask: list[str]) -> Path:
    """Return a folder with the adapters and the encoder that they make. Every process calls this together.

    It lies in the cache, so that a killed run goes on, and another that would learn the same need not wait.
    """
    settings, learning, seed = config.pooled.each()[0], config.adaptation, config.seed
    encoder, has_scores = checked_network(settings, learning.dropout), bool(essays[SCORE].notna().any())
    texts, prompts = [without_repeats(prepare(text).text) for text in essays[TEXT]], essays[PROMPT].tolist()
    lessons = list(_lessons(essays, texts, seed))
    asides = with_asides(texts, prompts, np.random.default_rng(seed)) if has_scores else []
    # The essays count as they are shown, filler and all.
    shown = [*(essay for essay, _ in lessons), *asides]
    content = [to_mask, [(essay.text, float(essay.score), essay.is_filler.tolist()) for essay in shown]]
    labels = [each and [each.clauses.tolist(), each.tags.tolist()] for _, each in lessons]
    recipe = [settings.model_dump(), learning.model_dump(exclude={"without_prompts", "set_aside"}), seed, _constants()]
    source = digest([recipe, content_digest(settings.encoder), architecture_digest(encoder.encoder), content, labels])
    weights = weights_digest(encoder)

    def train(folder: Path, checkpoints: Path) -> None:
        torch.manual_seed(seed)
        encoder.encoder, adapters = with_adapters(encoder.encoder, settings, learning), folder / ADAPTERS
        if to_mask:
            log.info("Pretraining %s on masked spans of %s.", settings.encoder, counted(len(to_mask), "essay"))
            masking = learning.model_copy(update={"epochs": learning.masked_epochs})
            pretrain(encoder.encoder, settings, masking, to_mask, seed, checkpoints / "masked spans.pt")
            # A resumed run has drawn other numbers.
            torch.manual_seed(seed)
        if lessons:
            log.info("Adapting %s to %s.", settings.encoder, counted(len(essays), "further essay"))
            examples = _examples(settings, learning.batch_tokens, lessons, has_scores=has_scores)
            network, schedule = _new_network(encoder, examples, seed), adapter_schedule(learning, seed)
            rates = schedule.rates | {"span_head.": SPAN_HEAD_SPEED * schedule.learning_rate}
            fit_network(network, examples, replace(schedule, rates=rates), checkpoint=checkpoints / "labels.pt")
        if is_main_process():
            save_adapters(encoder.encoder, settings, adapters, weights)
            record_seen(essays[TEXT].tolist(), adapters)
            if any(labels):
                write_weights(network.span_head.state_dict(), adapters, half=True, name=SPAN_HEAD)
            _merge(folder, settings)
        if has_scores:
            _train_filler(network.score_head, FrozenEncoder(broadcast(folder / ADAPTED), settings), asides, seed)
            if is_main_process():
                write_weights(network.score_head.state_dict(), adapters, half=True, name=SCORE_HEAD)

    return trained_once("adaptation", [source, weights], train)


def start_from(config: EssayConfig, adapters: Path) -> Path:
    """Return what `adapt` does, from the adapters that another run has trained."""
    settings = config.pooled.each()[0]
    if not all((adapters / name).is_file() for name in (BASE, SEEN)):
        raise InputError(
            f"adaptation.adapters is {adapters}, which does not say what it learnt from. Name the folder "
            f"shared/{ADAPTERS} of a run that this release adapted."
        )
    if (base := Base.of(adapters)).weights != weights_digest(checked_network(settings)):
        fitting = base.encoder + f":{base.layers}" * bool(base.layers)
        raise InputError(
            f"The adapters in {adapters} fit another encoder, {fitting}, than this run's {config.pooled.encoders[0]}. "
            "Leave out adaptation.adapters, use the preset that made them, or put their encoder first in "
            "pooled.encoders."
        )
    log.info("Starting from the adapters in %s.", adapters)
    base = base._replace(encoder=settings.encoder, layers=settings.layers)

    def merge(folder: Path, _: Path) -> None:
        if is_main_process():
            copy_folder(adapters, folder / ADAPTERS)
            write_json(folder / ADAPTERS / BASE, base._asdict())
            _merge(folder, settings)

    return trained_once("adaptation", [content_digest(str(adapters)), base], merge)


def _merge(folder: Path, settings: EncoderConfig) -> None:
    store_merged(folder / ADAPTERS, settings.encoder, folder / ADAPTED)
    copy_file(folder / ADAPTERS / SEEN, folder / ADAPTED / SEEN)


def _constants() -> list[dict[str, float]]:
    """The numbers that the code fixes for this stage, its heads and its adapters."""
    modules = (vars(inspect.getmodule(part)) for part in (adapt, ScoreHead, with_adapters, pretrain))
    return [{name: value for name, value in names.items() if isinstance(value, int | float)} for names in modules]


def _lessons(essays: pd.DataFrame, texts: list[str], seed: int) -> Iterator[tuple[ScoredText, Tagged | None]]:
    """Yield each text to show, with its labels. `texts` are the essays as the scorer reads them."""
    fooling = with_fooling(texts, essays[SCORE].tolist(), essays[PROMPT].tolist(), np.random.default_rng(seed))
    for text, original, elements, (shown, *salads) in zip(texts, essays[TEXT], essays[ELEMENTS], fooling, strict=True):
        yield from ((salad, None) for salad in salads)
        # Where repeats were left out, the raters' elements no longer describe the text.
        if not elements or (prepared := prepare(original)).text.strip() != text.strip():
            yield shown, None
            continue
        split = split_clauses(prepared.text)
        clauses = np.array(find_spans(shown.text, [split.text[start:end] for start, end in split.clauses]))
        tags = true_tags(split.clauses, moved_into(prepared, list(map(Element._make, elements))))
        yield shown, Tagged(clauses, split.position_features, tags)


def _examples(
    settings: EncoderConfig, tokens: int, lessons: list[tuple[ScoredText, Tagged | None]], *, has_scores: bool
) -> Examples:
    shown, tagged = zip(*lessons, strict=True)
    tokenizer = open_tokenizer(settings.encoder)
    windows = Windows.of(tokenizer, settings.window)
    texts = [tokenize_with(tokenizer, essay.text, cut_sentences(essay.text)) for essay in shown]

    def spans_of(numbers: np.ndarray) -> dict[str, Any]:
        by_clause, counts, known = [], [], []
        for number in numbers:
            text, own = texts[number], tagged[number]
            untagged = text._replace(spans=np.full_like(text.spans, NO_SPAN))
            by_clause.append(tokenize_with(tokenizer, shown[number].text, own.clauses) if own else untagged)
            counts.append(len(own.tags) if own else 0)
            known += [own] if own else []
        if not known:
            return {}
        return {
            "clauses": windows.collate(by_clause, counts).spans,
            "positions": torch.tensor(np.concatenate([each.position_features for each in known])),
            "lengths": torch.tensor([len(each.tags) for each in known]),
            "targets": torch.tensor(np.concatenate([chain_targets(each.tags) for each in known])),
        }

    def collate(numbers: np.ndarray) -> Batch:
        sizes, targets = _score_targets([shown[number] for number in numbers])
        tokens = windows.collate([texts[number] for number in numbers], sizes)
        scores = {"sizes": sizes, "targets": targets} if has_scores else {}
        return Batch({"tokens": tokens, "scores": scores, "spans": spans_of(numbers)}, targets)

    return Examples(partial(windows.make_batches, texts, tokens), collate, lambda loss, _: loss)


def _score_targets(essays: list[ScoredText]) -> tuple[list[int], torch.Tensor]:
    rows = [torch.tensor(np.append(essay.score, essay.is_filler)).float() for essay in essays]
    return [len(row) - 1 for row in rows], pad_sequence(rows, batch_first=True, padding_value=np.nan)


def _new_network(encoder: LastStates, examples: Examples, seed: int) -> AdaptingNetwork:
    """Give the encoder heads that are scaled to its states."""
    numbers = np.concatenate(examples.plan(np.random.default_rng(seed)))[:SCALING_ESSAYS, None]
    batches = [examples.collate(number).inputs["tokens"] for number in numbers]
    read = [(run_network(encoder, {"batch": each}, mixed_precision=True), each.spans) for each in batches]
    network = AdaptingNetwork(encoder, *mean_and_spread(torch.cat([each[spans != NO_SPAN] for each, spans in read])))
    pooled = torch.cat([pool_spans(states, spans, int(spans.max()) + 1) for states, spans in read])
    network.span_head.mean[:], network.span_head.spread[:] = mean_and_spread(pooled)
    return network


def _train_filler(head: ScoreHead, adapted: FrozenEncoder, essays: list[ScoredText], seed: int) -> None:
    """One pass teaches the head only how one prompt differs from another. It learns the rest over frozen states."""
    texts = [adapted.tokenize(essay.text, cut_sentences(essay.text)) for essay in essays]
    adapted.read(texts, training=True)
    head.token_layer.requires_grad_(False)
    head.output.requires_grad_(False)

    def collate(numbers: np.ndarray) -> Batch:
        sizes, targets = _score_targets([essays[number] for number in numbers])
        return Batch({"tokens": adapted.collate([texts[number] for number in numbers], sizes), "sizes": sizes}, targets)

    examples = Examples(partial(adapted.make_batches, texts, FILLER_BATCH_TOKENS), collate, score_loss)
    fit_network(head, examples, Schedule(FILLER_EPOCHS, FILLER_RATE, seed, shape="triangle", weight_decay=0.1))
    head.filler.bias.data -= FILLER_RARITY
