"""Words as the trainers take them: each with its label, and with its neighbours' attributes too."""

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, Ints, kept_offsets, shifted
from kaldi_cnerr.core.records import record
from kaldi_cnerr.model.crf import BIAS_VALUE, Crf
from kaldi_cnerr.model.encoding import CONTEXT, UNSEEN, DesignMatrix, Encoder


@record
class TaughtWords:
    """An *input* is an attribute at a place in `CONTEXT`, and has a weight for each label.

    The inputs are numbered: the bias, the real ones, the categorical ones, and one for "none".
    """

    encoder: Encoder
    values: Floats
    """The bias and the real inputs, by words."""
    codes: Column
    """A row for each categorical feature at each of its places: the input that is on."""
    code_values: Floats
    """Per input: its value when it is on."""
    labels: Column
    offsets: Ints
    """Utterance to words."""
    folds: Column
    """Per utterance."""

    @staticmethod
    def of(
        encoder: Encoder, design: DesignMatrix, offsets: Ints, labels: Column, folds: Column
    ) -> "TaughtWords":
        """A word whose label is negative is only context for its neighbours, and is left out."""
        words = np.flatnonzero(labels >= 0)
        scales, real_width = encoder.attribute_scales, encoder.real_width
        is_seen = scales != 0
        inputs = np.where(is_seen, is_seen.cumsum().reshape(scales.shape), is_seen.sum() + 1)
        values = np.empty((1 + is_seen[:real_width].sum(), len(words)), np.float32)
        values[0] = BIAS_VALUE
        codes = []
        for place, step in enumerate(CONTEXT):
            neighbour = shifted(np.arange(len(labels)), offsets, step, -1)[words]
            is_there = neighbour >= 0
            for attribute in np.flatnonzero(is_seen[:real_width, place]):
                values[inputs[attribute, place]] = design.values[attribute, neighbour] * is_there
            for choice, own in zip(encoder.choices, design.codes, strict=True):
                if step in choice.context:
                    code = np.where(is_there, own[neighbour], UNSEEN)
                    codes.append(inputs[real_width + code, place])
        return TaughtWords(
            encoder,
            values,
            np.array(codes, np.intp).reshape(len(codes), len(words)),
            np.r_[BIAS_VALUE, scales[is_seen], 0],
            labels[words],
            kept_offsets(offsets, words),
            folds,
        )

    def crf(self, weights: Floats, transitions: Floats) -> Crf:
        """From the weights of inputs by labels."""
        scaled = weights * self.code_values[:, None]
        scales = self.encoder.attribute_scales
        by_attribute = np.zeros((*scales.shape, len(transitions)))
        by_attribute[scales != 0] = scaled[1:-1]
        return Crf(by_attribute, scaled[0], transitions)

    def weights_of(self, crf: Crf) -> Floats:
        """The reverse of `crf`."""
        seen = crf.weights[self.encoder.attribute_scales != 0]
        weights = np.vstack((crf.bias, seen)) / self.code_values[:-1, None]
        return np.vstack((weights, np.zeros_like(crf.bias)))
