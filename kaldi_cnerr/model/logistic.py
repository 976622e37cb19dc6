"""Logistic regression: a two-label CRF with no transitions, under the penalty that CRFsuite sets.

Unlike CRFsuite, it starts each fit from the last, and needs no Python object for each word.
"""

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, Ints, shifted
from kaldi_cnerr.model.crf import BIAS_VALUE, Crf
from kaldi_cnerr.model.encoding import CONTEXT, DesignMatrix, Encoder
from kaldi_cnerr.model.lbfgs import minimise


class LogisticTrainer:
    """A point holds the log odds of each attribute at each place that sees it, then the bias."""

    def __init__(
        self, encoder: Encoder, design: DesignMatrix, offsets: Ints, labels: Column, folds: Column
    ) -> None:
        """`labels` and `folds` are by word. A negative label marks a word as only context."""
        self._offsets, self._labels, self._folds = offsets, labels, folds
        self._scales = encoder.attribute_scales
        self._seen = np.flatnonzero(self._scales)
        real_width = len(design.values)
        self._reals = [np.flatnonzero(scales[:real_width]) for scales in self._scales.T]
        self._values = [design.values[rows].astype(np.float32) for rows in self._reals]
        self._codes = [
            real_width + design.codes[[step in choice.context for choice in encoder.choices]]
            for step in CONTEXT
        ]
        self._latest: Floats = np.zeros(len(self._seen) + 1)
        self._solved: dict[int, Floats] = {}
        """By the fold left out. Another fold's solution, which saw these words, is no start."""

    def train(self, c2: float, without: int = -1) -> Crf:
        is_taught = (self._labels >= 0) & (self._folds != without)
        is_yes = self._labels > 0

        def loss(point: Floats) -> tuple[float, Floats]:
            log_odds = self._log_odds(*self._weights(point))
            surprise = np.logaddexp(0, log_odds)
            excess = (np.exp(log_odds - surprise) - is_yes) * is_taught
            total = (surprise - log_odds * is_yes) @ is_taught
            # Each label has half of the log odds, so the penalty on both is half of `c2`.
            return total + c2 / 2 * (point @ point), self._gradient(excess) + c2 * point

        start = self._latest if without < 0 else self._solved.get(without, 0 * self._latest)
        self._latest = self._solved[without] = minimise(loss, start)
        weights, bias = self._weights(self._latest)
        halves = np.array([-0.5, 0.5])
        return Crf(weights[..., None] * halves, bias * halves, np.zeros((2, 2)))

    def _weights(self, point: Floats) -> tuple[Floats, float]:
        weights = np.zeros(self._scales.shape)
        weights.put(self._seen, point[:-1])
        return weights * self._scales, point[-1] * BIAS_VALUE

    def _log_odds(self, weights: Floats, bias: float) -> Floats:
        total = np.full(len(self._labels), bias)
        for place, step in enumerate(CONTEXT):
            own = weights[:, place].copy()
            of_reals = own[self._reals[place]].astype(np.float32) @ self._values[place]
            total += shifted(of_reals + own[self._codes[place]].sum(axis=0), self._offsets, step)
        return total

    def _gradient(self, excess: Floats) -> Floats:
        slopes = np.zeros(self._scales.shape)
        for place, step in enumerate(CONTEXT):
            own, codes = shifted(excess, self._offsets, -step), self._codes[place]
            slopes[:, place] = np.bincount(codes.ravel(), np.tile(own, len(codes)), len(slopes))
            slopes[self._reals[place], place] = self._values[place] @ own.astype(np.float32)
        return np.append((slopes * self._scales).take(self._seen), excess.sum() * BIAS_VALUE)
