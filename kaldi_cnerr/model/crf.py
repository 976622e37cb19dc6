"""A trained linear-chain CRF, as arrays."""

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, Ints, shifted
from kaldi_cnerr.core.error_spans import CrfPosterior
from kaldi_cnerr.core.records import record
from kaldi_cnerr.model.encoding import CONTEXT, DesignMatrix, Encoder
from kaldi_cnerr.model.forward_backward import forward_backward
from kaldi_cnerr.model.state_scores import state_scores

BIAS_VALUE = 5.0
"""The constant attribute whose weight is the bias. It is large, so as to be barely regularised."""


@record
class Crf:
    """Odd labels mean "yes", to whatever the CRF was asked."""

    weights: Floats
    """By attribute, place in `CONTEXT` and label."""
    bias: Floats
    transitions: Floats

    def scores(self, design: DesignMatrix, offsets: Ints) -> Floats:
        """Words by labels."""
        weights = self.weights.reshape(len(self.weights), -1)
        by_place = state_scores(design.values, design.codes, weights)
        by_place = by_place.reshape(len(CONTEXT), len(self.bias), -1)
        scores = self.bias
        for own, step in zip(by_place, CONTEXT, strict=True):
            scores = scores + shifted(own.T, offsets, step)
        return scores

    def posterior(self, design: DesignMatrix, offsets: Ints) -> CrfPosterior:
        marginals, messages = forward_backward(
            self.scores(design, offsets), self.transitions, offsets
        )
        return CrfPosterior(marginals, messages, np.exp(self.transitions))

    def probabilities(self, design: DesignMatrix, offsets: Ints) -> Floats:
        """Of "yes", for each word."""
        return self.posterior(design, offsets).probabilities

    def constant(self, targets: Column) -> "Crf":
        """A two-label CRF of this shape that knows only how often the answer is yes."""
        counts = np.bincount(targets[targets >= 0])
        return Crf(0 * self.weights, np.log(counts), 0 * self.transitions)

    def influences(self, encoder: Encoder, design: DesignMatrix, offsets: Ints) -> dict[str, float]:
        """Per feature, greatest first: the standard deviation of what it adds to the log odds."""
        influence = {}
        features = np.array([*(term.feature for term in encoder.terms), ""])[encoder.owner]
        for feature in dict.fromkeys(term.feature for term in encoder.terms):
            own = self.weights * (features == feature)[:, None, None]
            scores = Crf(own, 0 * self.bias, self.transitions).scores(design, offsets)
            influence[feature] = float((scores[:, 1] - scores[:, 0]).std())
        return dict(sorted(influence.items(), key=lambda item: -item[1]))
