"""Fit a two-label CRF's state weights alone, under the penalty that CRFsuite sets.

With no transitions that is logistic regression. It takes a small part of CRFsuite's time, since it
starts each fit from the last, knows the curvature, and needs no Python object for each word.
"""

import numpy as np

from kaldi_cnerr.core.columns import Flags, Floats, sizes_of
from kaldi_cnerr.core.error_spans import CrfPosterior
from kaldi_cnerr.model.code_sums import sum_by_code, sum_by_word
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.forward_backward import forward_backward
from kaldi_cnerr.model.lbfgs import Preconditioner, minimise
from kaldi_cnerr.model.taught_words import TaughtWords

_HALVES = np.array([-0.5, 0.5])
"""Each label has half of the log odds."""
_ROUGH_STEPS = 4
"""From zero, after which the curvature is worth measuring again."""


class LogisticTrainer:
    """A point holds the log odds of each input."""

    def __init__(self, words: TaughtWords) -> None:
        self._words = words
        self._folds = words.folds.repeat(sizes_of(words.offsets))
        self._latest: Floats | None = None
        self._solved: dict[int, Floats] = {}
        """By the fold left out. Another fold's solution, which saw these words, is no start."""

    def start_from(self, crf: Crf) -> None:
        """For the next fit that leaves no fold out."""
        weights = self._words.weights_of(crf)
        self._latest = weights[:, 1] - weights[:, 0]

    def train(self, c2: float, without: int = -1, transitions: Floats | None = None) -> Crf:
        """The transitions, if there are any, stay as they are given."""
        is_taught = self._folds != without

        def loss(point: Floats) -> tuple[float, Floats]:
            probability, surprise = self._predict(point, transitions)
            gradient = self._sum_by_input((probability - self._words.labels) * is_taught)
            return surprise @ is_taught + c2 / 2 * (point @ point), gradient + c2 * point

        def preconditioner(point: Floats) -> Preconditioner:
            return self._inverse_curvature(self._predict(point, transitions)[0], is_taught, c2)

        start = self._latest if without < 0 else self._solved.get(without)
        if start is None:
            start = np.zeros(len(self._words.code_values))
            start = minimise(loss, start, preconditioner(start), _ROUGH_STEPS)
        self._latest = self._solved[without] = minimise(loss, start, preconditioner(start))
        fixed = np.zeros((2, 2)) if transitions is None else transitions
        return self._words.crf(self._latest[:, None] * _HALVES, fixed)

    def _predict(self, point: Floats, transitions: Floats | None) -> tuple[Floats, Floats]:
        """Per word: the probability of "yes", and its part of the loss."""
        words = self._words
        log_odds = sum_by_word(words.codes, point * words.code_values)
        log_odds += point[: len(words.values)].astype(np.float32) @ words.values
        if transitions is None:
            normaliser = np.maximum(log_odds, 0) + np.log1p(np.exp(-abs(log_odds)))
            return np.exp(log_odds - normaliser), normaliser - log_odds * words.labels
        marginals, messages = forward_backward(
            log_odds[:, None] * _HALVES, transitions, words.offsets
        )
        posterior = CrfPosterior(marginals, messages, np.exp(transitions))
        return marginals[:, 1], -np.log(posterior.given_previous(words.labels, words.offsets))

    def _sum_by_input(self, amounts: Floats) -> Floats:
        """Over the words: the input's value times the word's amount."""
        words = self._words
        sums = self._sum_by_code(amounts) * words.code_values
        sums[: len(words.values)] = words.values @ amounts.astype(np.float32)
        return sums

    def _sum_by_code(self, amounts: Floats) -> Floats:
        return sum_by_code(self._words.codes, amounts, len(self._words.code_values))

    def _inverse_curvature(
        self, probability: Floats, is_taught: Flags, c2: float
    ) -> Preconditioner:
        """Whole for the real inputs, which are few and much alike, and diagonal for the rest."""
        words, variance = self._words, probability * (1 - probability) * is_taught
        weighted = words.values * np.sqrt(variance, dtype=np.float32)
        block = (weighted @ weighted.T).astype(float)
        # The last term keeps the matrix positive in spite of rounding.
        block += np.diag(c2 + 1e-5 * block.diagonal())
        inverse = np.linalg.inv(block)
        diagonal = self._sum_by_code(variance) * words.code_values**2 + c2

        def divided(gradient: Floats) -> Floats:
            result = gradient / diagonal
            result[: len(inverse)] = inverse @ gradient[: len(inverse)]
            return result

        return divided
