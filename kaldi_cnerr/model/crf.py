"""A trained linear-chain CRF, as arrays."""

from dataclasses import dataclass

from kaldi_cnerr.columns import Floats, Ints, shifted
from kaldi_cnerr.model.chain import forward_backward
from kaldi_cnerr.model.encoding import CONTEXT, Design


@dataclass(frozen=True)
class Crf:
    """Odd labels mean "yes", to whatever the CRF was asked."""

    weights: Floats
    """By attribute, place in `CONTEXT` and label."""
    bias: Floats
    transitions: Floats

    def scores(self, design: Design, offsets: Ints) -> Floats:
        """Words by labels."""
        real_width, words = design.values.shape
        weights = self.weights.reshape(len(self.weights), -1)
        votes = design.values.T @ weights[:real_width]
        for codes in design.codes:
            votes += weights[real_width + codes]
        votes = votes.reshape(words, len(CONTEXT), len(self.bias))
        neighbours = (shifted(votes[:, place], offsets, step) for place, step in enumerate(CONTEXT))
        return sum(neighbours, self.bias)

    def marginals(self, design: Design, offsets: Ints) -> Floats:
        return forward_backward(self.scores(design, offsets), self.transitions, offsets)[0]

    def probabilities(self, design: Design, offsets: Ints) -> Floats:
        """Of "yes", for each word."""
        return self.marginals(design, offsets)[:, 1::2].sum(axis=1)
