"""Fit a chooser, choosing its regularisation on speakers held out of the training data."""

from functools import cache

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, sizes_of
from kaldi_cnerr.core.progress import progress
from kaldi_cnerr.features.correction.choices import ACTION, Action, slot_rows
from kaldi_cnerr.features.templates import FeatureTemplate
from kaldi_cnerr.model.blas import one_blas_thread
from kaldi_cnerr.model.chooser import Chooser, row_scores, softmax
from kaldi_cnerr.model.encoding import DesignMatrix, Encoder, fit_encoder
from kaldi_cnerr.model.examples import Examples
from kaldi_cnerr.model.lbfgs import minimise
from kaldi_cnerr.model.regularisation import best_c2

SAID = "said"
"""The target: 1 for one row of each slot, unless the whole slot is only context."""

_TEMPLATES = (FeatureTemplate("*.*", hinges=2, min_count=5),)
_OWN_SCALE = 0.5
"""Each weight is a part that all actions share, plus an action's own, which is held back more."""
_SYMBOL_SCALE, _BIAS_SCALE = 3.0, 5.0


def fit_chooser(examples: Examples, folds: Column) -> tuple[Chooser, Floats]:
    """Also gives each row's probability, from a chooser that had not seen its utterance's fold."""
    table, target = examples.table, examples.targets[SAID]
    action, fold_of = table[ACTION], folds.repeat(sizes_of(examples.offsets))
    encoder = fit_encoder(_TEMPLATES, table, target > 0)
    design = encoder.encode(table, len(action))
    problem = _Problem(encoder, design, action, target > 0)
    solved: dict[int, Floats] = {}
    """By the fold left out: the latest solution, from which the next search starts."""

    with one_blas_thread(), progress("training the corrections", "fits") as advance:

        def solve(c2: float, without: int) -> Floats:
            start = solved.get(without, problem.origin)
            solved[without] = problem.solve((target >= 0) & (fold_of != without), c2, start)
            advance(1)
            return solved[without]

        @cache
        def trial(c2: float) -> Floats:
            probability = np.zeros(len(action))
            for fold in np.unique(fold_of).tolist():
                scores = row_scores(design, action, *problem.weights(solve(c2, fold)))
                np.copyto(probability, softmax(scores, slot_rows(action)), where=fold_of == fold)
            return probability

        c2 = best_c2(lambda c2: -float(np.log(trial(c2)[target > 0] + 1e-12).sum()))
        return Chooser(encoder, *problem.weights(solve(c2, -1))), trial(c2)


class _Problem:
    """A point has a row for each attribute and the bias, and a column for each action and all."""

    def __init__(self, encoder: Encoder, design: DesignMatrix, action: Column, is_said: Flags):
        self._design, self._action, self._is_said = design, action, is_said
        self._scales = np.ones((len(encoder.owner) + 1, len(Action) + 1))
        self._scales[encoder.real_width] = 0  # The symbols that were too rare.
        self._scales[encoder.real_width + 1 :] = _SYMBOL_SCALE
        self._scales[:, :-1] *= _OWN_SCALE
        self._scales[-1] = _BIAS_SCALE
        self.origin = np.zeros(self._scales.size)

    def weights(self, point: Floats) -> tuple[Floats, Floats]:
        parts = point.reshape(self._scales.shape) * self._scales
        whole = parts[:, :-1] + parts[:, -1:]
        return whole[:-1], whole[-1]

    def solve(self, is_taught: Flags, c2: float, start: Floats) -> Floats:
        values = self._design.values[:, is_taught].astype(np.float32)
        design = DesignMatrix(values, self._design.codes[:, is_taught])
        action, is_said = self._action[is_taught], self._is_said[is_taught]
        offsets, rows, count = slot_rows(action), np.arange(len(action)), len(Action)
        cells = ((len(values) + design.codes) * count + action).ravel()

        def loss(point: Floats) -> tuple[float, Floats]:
            probability = softmax(row_scores(design, action, *self.weights(point)), offsets)
            excess = probability - is_said
            by_action = np.zeros((len(action), count), np.float32)
            by_action[rows, action] = excess
            spread = np.tile(excess, len(design.codes))
            slope = np.bincount(cells, spread, len(self._scales) * count).reshape(-1, count)
            slope[: len(values)], slope[-1] = values @ by_action, by_action.sum(axis=0)
            gradient = np.column_stack((slope, slope.sum(axis=1))) * self._scales
            surprise = -np.log(probability[is_said] + 1e-300).sum()
            return surprise + c2 * (point @ point), gradient.ravel() + 2 * c2 * point

        return minimise(loss, start) if len(action) else start
