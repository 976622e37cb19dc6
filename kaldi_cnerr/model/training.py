"""Fit a CRF, choosing its regularisation on speakers held out of the training data."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from kaldi_cnerr.columns import Column, Floats
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.crfsuite import Trainer
from kaldi_cnerr.model.encoding import Design, Encoder
from kaldi_cnerr.model.examples import Examples
from kaldi_cnerr.progress import Advance, progress
from kaldi_cnerr.scoring.metrics import Tally

SHARD_WORDS = 120_000
"""CRFsuite holds about 5 kB a word. Past this many, CRFs trained on shards are averaged."""
HELD_OUT_WORDS = 5_000
"""Folds are held out in turn until this many words have been."""
FOLDS = 4
C2_LADDER = (0.125, 0.5, 2, 8, 32, 128, 512, 2048)
_FIRST_RUNG = 4


@dataclass(frozen=True)
class Fit:
    crf: Crf
    c2: float
    held_out: Examples
    held_out_probability: Floats


def fit_crf(encoder: Encoder, examples: Examples, head: str, c2: float | None = None) -> Fit:
    shard_count = -(-len(examples) // SHARD_WORDS)
    utterances = np.flatnonzero(np.diff(examples.offsets))
    fits: list[Fit] = []
    with progress("training", "fits") as advance:
        for first in range(min(shard_count, len(utterances))):
            shard = examples.take(utterances[first::shard_count])
            fits.append(_fit_shard(encoder, shard, head, fits[0].c2 if fits else c2, advance))
    parts = [(fit.crf.weights, fit.crf.bias, fit.crf.transitions) for fit in fits]
    return replace(fits[0], crf=Crf(*(np.mean(part, axis=0) for part in zip(*parts, strict=True))))


def _fit_shard(
    encoder: Encoder, examples: Examples, head: str, c2: float | None, advance: Advance
) -> Fit:
    folds = _folds(examples)
    design = encoder.encode(examples.table, len(examples))
    trainer = Trainer(encoder, 2)
    labels = np.where(examples.is_target, examples.targets[head], -1)
    for (start, stop), fold in zip(pairwise(examples.offsets), folds.tolist(), strict=True):
        utterance = Design(design.values[:, start:stop], design.codes[:, start:stop])
        trainer.add(utterance, labels[start:stop], fold)

    sizes = np.bincount(folds, np.diff(examples.offsets))
    used = 0 if c2 or len(sizes) < 2 else 1 + (sizes.cumsum()[:-1] < HELD_OUT_WORDS).sum()
    held_out = np.flatnonzero(folds < used)
    rows = examples.rows(held_out)
    is_scored = labels[rows] >= 0
    word_folds = np.repeat(folds, np.diff(examples.offsets))
    trials: dict[int, Floats] = {}

    def loss(rung: int) -> float:
        if rung not in trials:
            probability = np.zeros(len(examples))
            for fold in range(used):
                crf = trainer.train(C2_LADDER[rung], without=fold)
                np.copyto(
                    probability,
                    crf.probabilities(design, examples.offsets),
                    where=word_folds == fold,
                )
                advance(1)
            trials[rung] = probability[rows]
        return Tally.of(1 - trials[rung][is_scored], labels[rows][is_scored] > 0).cross_entropy()

    rung = _FIRST_RUNG
    for step in (-1, 1):
        while 0 <= rung + step < len(C2_LADDER) and loss(rung + step) < loss(rung):
            rung += step
    c2 = c2 or C2_LADDER[rung]
    return Fit(trainer.train(c2), c2, examples.take(held_out), trials[rung])


def _folds(examples: Examples) -> Column:
    """By speaker or, with too few speakers for that, in runs of utterances."""
    folds = examples.folds(FOLDS)
    if folds.max() + 1 < FOLDS:
        return np.arange(len(folds)) * min(FOLDS, len(folds)) // len(folds)
    return folds
