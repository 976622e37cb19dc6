"""Train with CRFsuite, and take the weights out."""

import tempfile
from itertools import compress
from pathlib import Path

import numpy as np
import pycrfsuite

from kaldi_cnerr.columns import Column, shifted
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.encoding import CONTEXT, Design, Encoder

# CRFsuite has no bias term. A large constant attribute is one, and is barely regularised.
_BIAS, _BIAS_VALUE = "bias", 5.0
_NEVER = -30.0
"""The score of a label that training never saw."""
_PARAMETERS = {
    # Any higher, and a feature whose values sum to less than it is dropped in silence.
    "feature.minfreq": -1e30,
    "feature.possible_states": True,
    "feature.possible_transitions": True,
    "max_iterations": 300,
    "num_memories": 20,
    "period": 5,
    "delta": 3e-4,
}


def item_sequence(encoder: Encoder, design: Design) -> list[dict[str, float]]:
    """One utterance's attributes, each named by its index in the flattened weights."""
    real_width, words = design.values.shape
    whole = np.array([0, words], np.int32)
    active = np.hstack((np.tile(np.arange(real_width), (words, 1)), real_width + design.codes.T))
    values = np.hstack((design.values.T, np.ones(design.codes.T.shape)))
    names, amounts = [], []
    for place, step in enumerate(CONTEXT):
        names.append(shifted(active, whole, step) * len(CONTEXT) + place)
        amounts.append(shifted(values * encoder.is_used[place][active], whole, step))
    items = []
    for name, amount in zip(np.hstack(names), np.hstack(amounts), strict=True):
        present = amount != 0
        item = dict(zip(encoder.names[name[present]], amount[present].tolist(), strict=True))
        items.append(item | {_BIAS: _BIAS_VALUE})
    return items


class Trainer:
    """Holds utterances in numbered groups, so that it can train many times with one left out."""

    def __init__(self, encoder: Encoder, label_count: int) -> None:
        self._encoder, self._label_count = encoder, label_count
        self._trainer = pycrfsuite.Trainer("lbfgs", _PARAMETERS, verbose=False)
        self._trainer.message = lambda _: None  # Its log parser trips on a label never predicted.

    def add(self, design: Design, labels: Column, group: int = 0) -> None:
        """A word whose label is negative is only context for its neighbours."""
        if (is_target := labels >= 0).any():
            items = list(compress(item_sequence(self._encoder, design), is_target))
            self._trainer.append(items, list(map(str, labels[is_target])), group)

    def train(self, c2: float, without: int = -1) -> Crf:
        with tempfile.TemporaryDirectory() as scratch:
            return self.train_into(Path(scratch, "crf"), c2, without)

    def train_into(self, path: Path, c2: float, without: int = -1) -> Crf:
        self._trainer.set("c2", c2)
        self._trainer.train(str(path), without)
        tagger = pycrfsuite.Tagger()
        with tagger.open(str(path)):
            learnt = tagger.info()

        count = self._label_count
        weights = np.zeros((len(self._encoder.owner) * len(CONTEXT), count))
        bias = np.array([0.0 if str(label) in learnt.labels else _NEVER for label in range(count)])
        transitions = np.zeros((count, count))
        for (name, label), weight in learnt.state_features.items():
            if name == _BIAS:
                bias[int(label)] = weight * _BIAS_VALUE
            else:
                weights[int(name), int(label)] = weight
        for (before, label), weight in learnt.transitions.items():
            transitions[int(before), int(label)] = weight
        return Crf(weights.reshape(-1, len(CONTEXT), count), bias, transitions)
