"""Fit one head's CRF, choosing its regularisation on speakers held out of the training data."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, shifted
from kaldi_cnerr.core.progress import Advance, progress
from kaldi_cnerr.core.records import record
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.crfsuite import Trainer
from kaldi_cnerr.model.encoding import DesignMatrix, Encoder
from kaldi_cnerr.model.examples import Examples
from kaldi_cnerr.model.folds import consecutive_folds
from kaldi_cnerr.model.logistic import LogisticTrainer
from kaldi_cnerr.scoring.metrics import Tally

SHARD_WORDS = 120_000
"""CRFsuite holds about 3 kB a word. Past this many, CRFs trained on shards are averaged."""
HELD_OUT_WORDS = 5_000
"""Folds are held out in turn until this many words have been."""
FOLDS = 4
C2_LADDER = (0.1, 0.375, 1.5, 6, 24, 96, 384, 1536)
USUAL_C2 = 24


@dataclass(frozen=True)
class HeadOptions:
    head: str
    is_chain: bool = True
    label_pairs: bool = False
    """Labels carry the label before, so that a feature's weight can depend on both."""
    c2: float | None = None
    shards: int = 1
    is_measured: bool = True
    """Whether the fit's held-out probabilities are wanted. Each fold of them costs a fit."""


@record
class Fit:
    crf: Crf
    c2: float
    held_out: Column
    """The words that were scored by a CRF that had not seen their speakers."""
    probability: Floats
    truth: Flags
    built_in_share: float = 0

    @property
    def tally(self) -> Tally:
        return Tally.of(1 - self.probability, self.truth)


def fit_crf(encoder: Encoder, examples: Examples, task: HeadOptions) -> Fit:
    utterances = np.flatnonzero(np.diff(examples.offsets))
    count = min(math.ceil(len(examples) / SHARD_WORDS), len(utterances))
    task = replace(task, shards=count)
    with progress(f"training the {task.head} head", "fits") as advance:
        fit = _fit_shard(encoder, examples.take(utterances[::count]), task, FOLDS, advance)
        crfs, fixed = [fit.crf], replace(task, c2=fit.c2)
        for first in range(1, count):
            shard = examples.take(utterances[first::count])
            crfs.append(_fit_shard(encoder, shard, fixed, 1, advance).crf)
    mean = Crf(
        np.mean([crf.weights for crf in crfs], axis=0),
        np.mean([crf.bias for crf in crfs], axis=0),
        np.mean([crf.transitions for crf in crfs], axis=0),
    )
    return replace(fit, crf=mean, held_out=examples.rows(utterances[::count])[fit.held_out])


def _fit_shard(
    encoder: Encoder, examples: Examples, task: HeadOptions, fold_count: int, advance: Advance
) -> Fit:
    offsets, targets = examples.offsets, examples.targets[task.head]
    folds, design = (
        training_folds(examples, fold_count),
        encoder.encode(examples.table, len(examples)),
    )
    trainer = _trainer(encoder, examples, design, task, folds)

    word_folds = np.where(targets >= 0, np.repeat(folds, np.diff(offsets)), FOLDS)
    sizes = np.bincount(word_folds, minlength=FOLDS)[:FOLDS]
    is_used = (sizes.cumsum() - sizes < HELD_OUT_WORDS) & (sizes > 0) & (sizes < sizes.sum())
    held_out = np.flatnonzero(np.isin(word_folds, np.flatnonzero(is_used)))
    truth = targets[held_out] > 0

    @cache
    def trial(trainer: Trainer | LogisticTrainer, c2: float) -> Floats:
        probability = np.zeros(len(examples))
        for fold in np.flatnonzero(is_used).tolist():
            scored = trainer.train(c2, without=fold).probabilities(design, offsets)
            np.copyto(probability, scored, where=word_folds == fold)
            advance(1)
        return probability[held_out]

    c2 = task.c2
    if not c2:
        # Transitions hardly move the best penalty, and fits without them are far quicker.
        quick = trainer
        if task.is_chain and not task.label_pairs:
            quick = _trainer(encoder, examples, design, replace(task, is_chain=False), folds)
        c2 = best_c2(lambda c2: Tally.of(1 - trial(quick, c2), truth).cross_entropy())
    if task.is_measured:
        measured = held_out, trial(trainer, c2), truth
    else:
        measured = held_out[:0], np.zeros(0), truth[:0]
    # Shards share the penalty, so that their mean is near the CRF that all the data would give.
    return Fit(trainer.train(c2 / task.shards), c2, *measured)


def held_out_probabilities(
    encoder: Encoder, examples: Examples, task: HeadOptions, folds: Column
) -> Floats:
    """For every word, from a CRF that had not seen its utterance's fold."""
    assert task.c2
    design, probability = encoder.encode(examples.table, len(examples)), np.zeros(len(examples))
    trainer = _trainer(encoder, examples, design, task, folds)
    word_folds = folds.repeat(np.diff(examples.offsets))
    for fold in np.unique(word_folds).tolist():
        scored = trainer.train(task.c2, without=fold).probabilities(design, examples.offsets)
        np.copyto(probability, scored, where=word_folds == fold)
    return probability


def _trainer(
    encoder: Encoder, examples: Examples, design: DesignMatrix, task: HeadOptions, folds: Column
) -> Trainer | LogisticTrainer:
    labels = examples.targets[task.head]
    if not task.is_chain:
        word_folds = folds.repeat(np.diff(examples.offsets))
        return LogisticTrainer(encoder, design, examples.offsets, labels, word_folds)
    if task.label_pairs:
        follows_positive = shifted(labels > 0, examples.offsets, -1)
        labels = labels + 2 * ((labels >= 0) & follows_positive)
    trainer = Trainer(encoder, 4 if task.label_pairs else 2)
    for (start, stop), fold in zip(pairwise(examples.offsets), folds.tolist(), strict=True):
        trainer.add(design.words(start, stop), labels[start:stop], fold)
    return trainer


def best_c2(loss: Callable[[float], float]) -> float:
    """Go down the ladder, and then up, while the held-out loss falls."""
    rung = C2_LADDER.index(USUAL_C2)
    while rung > 0 and loss(C2_LADDER[rung - 1]) < loss(C2_LADDER[rung]):
        rung -= 1
    while rung + 1 < len(C2_LADDER) and loss(C2_LADDER[rung + 1]) < loss(C2_LADDER[rung]):
        rung += 1
    return C2_LADDER[rung]


def training_folds(examples: Examples, count: int) -> Column:
    """By speaker or, with too few speakers for that, in runs of utterances."""
    folds = examples.folds(count)
    if folds.max() + 1 < count:
        return consecutive_folds(examples.utterances["original"], count)
    return folds
