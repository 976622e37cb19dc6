"""Start training from the built-in model. CRFsuite cannot, so the two CRFs are averaged after."""

from dataclasses import replace

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats
from kaldi_cnerr.core.records import record
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.encoding import CONTEXT, Encoder
from kaldi_cnerr.model.examples import Examples
from kaldi_cnerr.model.model import ERROR, Model, load_built_in
from kaldi_cnerr.model.regularisation import USUAL_C2, Fit

WORTH = 35
"""The built-in model counts for as much as a sample with this many errors."""
ENOUGH = 500
"""With this many errors it adds nothing, and is left out."""
_SHIFT_PENALTY = 2
"""The precision of a Gaussian prior on how far the sample moves the built-in model's log odds."""
_MOST_SHIFT, _BISECTIONS = 12.0, 16


@record
class Start:
    """A variant of the built-in model, beside the encoder that was fitted to the sample."""

    model: Model
    own: Encoder

    @staticmethod
    def find(examples: Examples, own: Encoder) -> "Start | None":
        """None if the sample is large, or is of supplied words, or lacks the model's features."""
        if examples.rarer_count(ERROR) >= ENOUGH or "heard.doubt" in examples.table:
            return None
        for model in load_built_in():
            if examples.table.keys() >= set(model.encoder.features):
                return Start(model, own)
        return None

    @property
    def encoder(self) -> Encoder:
        """The sample's curves, then the built-in model's, which has no other kind of term."""
        return replace(self.own, curves=[*self.own.curves, *self.model.encoder.curves])

    def widened(self, fit: Fit) -> Fit:
        """For `encoder`, with no weight on the built-in model's attributes."""
        places = [self.own.real_width] * self.model.encoder.real_width
        weights = np.insert(fit.crf.weights, places, 0, axis=0)
        return replace(fit, crf=replace(fit.crf, weights=weights))

    def alone(self, examples: Examples, head: str) -> Fit:
        """The built-in head, with its bias moved toward the sample's rate."""
        crf, targets = self.model.heads[head], examples.targets[head]
        design = self.model.encoder.encode(examples.table, len(examples))
        words = np.flatnonzero(targets >= 0)

        def probabilities(shift: float) -> Floats:
            return _moved(crf, shift).probabilities(design, examples.offsets)[words]

        low, high = -_MOST_SHIFT, _MOST_SHIFT
        for _ in range(_BISECTIONS):
            shift = (low + high) / 2
            gradient = probabilities(shift).sum() - targets[words].sum() + _SHIFT_PENALTY * shift
            low, high = (low, shift) if gradient > 0 else (shift, high)

        weights = np.zeros((len(self.encoder.owner), len(CONTEXT), 2))
        first, width = self.own.real_width, self.model.encoder.real_width
        weights[first : first + width] = crf.weights[:width]
        moved = replace(_moved(crf, shift), weights=weights)
        return Fit(moved, USUAL_C2, words, probabilities(shift), targets[words] > 0, 1)

    def blended(self, examples: Examples, head: str, fit: Fit) -> Fit:
        """The weighted mean of the built-in head and `fit`, the sample's own."""
        built_in, own = self.alone(examples, head), self.widened(fit).crf
        share = WORTH / (WORTH + examples.rarer_count(head))

        def mean(of_built_in: Column, of_own: Column) -> Column:
            return share * of_built_in + (1 - share) * of_own

        # With label pairs, labels 2 and 3 also mean "no" and "yes".
        copies = len(own.bias) // 2
        crf = Crf(
            mean(np.tile(built_in.crf.weights, copies), own.weights),
            mean(np.tile(built_in.crf.bias, copies), own.bias),
            mean(np.tile(built_in.crf.transitions, (copies, copies)), own.transitions),
        )
        # The mean of the marginals' log odds is close to the mean CRF's, and needs no more fits.
        held_out = built_in.probability[np.searchsorted(built_in.held_out, fit.held_out)]
        odds = np.exp(mean(_log_odds(held_out), _log_odds(fit.probability)))
        return replace(fit, crf=crf, probability=odds / (1 + odds), built_in_share=share)


def _moved(crf: Crf, shift: float) -> Crf:
    return replace(crf, bias=crf.bias + np.array([0, shift]))


def _log_odds(probability: Floats) -> Floats:
    clipped = probability.clip(1e-9, 1 - 1e-9)
    return np.log(clipped / (1 - clipped))
