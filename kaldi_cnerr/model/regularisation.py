"""Fit one head's CRF, choosing its regularisation on speakers held out of the training data."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, distinct, shifted
from kaldi_cnerr.core.progress import Advance, progress
from kaldi_cnerr.core.records import record
from kaldi_cnerr.model.blas import one_blas_thread
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.crfsuite import CrfsuiteTrainer
from kaldi_cnerr.model.encoding import Encoder
from kaldi_cnerr.model.examples import Examples
from kaldi_cnerr.model.folds import consecutive_folds
from kaldi_cnerr.model.logistic import LogisticTrainer
from kaldi_cnerr.model.taught_words import TaughtWords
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
    shards = min(math.ceil(len(examples) / SHARD_WORDS), len(utterances))
    with one_blas_thread(), progress(f"training the {task.head} head", "fits") as advance:
        part = examples.take(utterances[::shards])
        fit = _fit_first(_Shard(encoder, part, task, training_folds(part, FOLDS), advance), shards)
        crfs = [fit.crf]
        for first in range(1, shards):
            part = examples.take(utterances[first::shards])
            shard = _Shard(encoder, part, task, np.zeros(len(part.offsets) - 1, int), advance)
            crfs.append(shard.train_from(fit.crf, fit.c2 / shards))
    mean = Crf(
        np.mean([crf.weights for crf in crfs], axis=0),
        np.mean([crf.bias for crf in crfs], axis=0),
        np.mean([crf.transitions for crf in crfs], axis=0),
    )
    return replace(fit, crf=mean, held_out=examples.rows(utterances[::shards])[fit.held_out])


def held_out_probabilities(
    encoder: Encoder, examples: Examples, task: HeadOptions, folds: Column, like: Crf
) -> Floats:
    """For every word, from a CRF like the given one that had not seen its utterance's fold."""
    assert task.c2
    shard = _Shard(encoder, examples, task, folds, lambda _: None)
    with one_blas_thread():
        return shard.held_out(partial(shard.train_like, like, task.c2), distinct(folds))


class _Shard:
    """Examples that are few enough to be in memory as attributes, and the ways to fit them."""

    def __init__(
        self,
        encoder: Encoder,
        examples: Examples,
        task: HeadOptions,
        folds: Column,
        advance: Advance,
    ) -> None:
        self.task, self.targets = task, examples.targets[task.head]
        self.word_folds = folds.repeat(np.diff(examples.offsets))
        self._offsets, self._advance = examples.offsets, advance
        self._design = encoder.encode(examples.table, len(examples))
        self._words = TaughtWords.of(encoder, self._design, self._offsets, self.targets, folds)
        self._logistic = LogisticTrainer(self._words)

    @cached_property
    def _crfsuite(self) -> CrfsuiteTrainer:
        if not self.task.label_pairs:
            return CrfsuiteTrainer(self._words, 2)
        follows_positive = shifted(self.targets > 0, self._offsets, -1)[self.targets >= 0]
        pairs = self._words.labels + 2 * follows_positive
        return CrfsuiteTrainer(replace(self._words, labels=pairs), 4)

    def train(self, c2: float, without: int = -1) -> Crf:
        self._advance(1)
        trainer = self._crfsuite if self.task.is_chain else self._logistic
        return trainer.train(c2, without)

    def train_like(self, like: Crf | None, c2: float, without: int = -1) -> Crf:
        """With another CRF's transitions, or with none, which is far quicker than learning them.

        Label pairs mean nothing without transitions of their own.
        """
        if self.task.label_pairs or not self.task.is_chain:
            return self.train(c2, without)
        self._advance(1)
        return self._logistic.train(c2, without, like.transitions if like else None)

    def train_from(self, start: Crf, c2: float) -> Crf:
        """Like another shard's CRF, whose weights are a good start."""
        if not self.task.label_pairs:
            self._logistic.start_from(start)
        return self.train_like(start, c2)

    def held_out(self, train: Callable[[int], Crf], folds: Column) -> Floats:
        """Per word of these folds: its probability, from a CRF trained without its fold."""
        probability = np.zeros(len(self.targets))
        for fold in folds.tolist():
            scored = train(fold).probabilities(self._design, self._offsets)
            np.copyto(probability, scored, where=self.word_folds == fold)
        return probability


def _fit_first(shard: _Shard, shards: int) -> Fit:
    """The first shard chooses the penalty and the transitions, and is measured."""
    task = shard.task
    word_folds = np.where(shard.targets >= 0, shard.word_folds, FOLDS)
    sizes = np.bincount(word_folds, minlength=FOLDS + 1)[:FOLDS]
    is_used = (sizes.cumsum() - sizes < HELD_OUT_WORDS) & (sizes > 0) & (sizes < sizes.sum())
    held_out = np.flatnonzero(np.append(is_used, False)[word_folds])
    truth = shard.targets[held_out] > 0

    @cache
    def trial(like: Crf | None, c2: float) -> Floats:
        train = partial(shard.train_like, like, c2)
        return shard.held_out(train, np.flatnonzero(is_used))[held_out]

    # Transitions hardly move the best penalty.
    c2 = task.c2 or best_c2(lambda c2: Tally.of(1 - trial(None, c2), truth).cross_entropy())
    # Shards share the penalty, so that their mean is near the CRF that all the data would give.
    crf = shard.train(c2 / shards)
    if not task.is_measured:
        return Fit(crf, c2, held_out[:0], np.zeros(0), truth[:0])
    like = crf if task.is_chain and not task.label_pairs else None
    return Fit(crf, c2, held_out, trial(like, c2), truth)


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
