"""Train with CRFsuite, and take the weights out."""

import re
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import pycrfsuite

from kaldi_cnerr.core.columns import Column, ints, shifted
from kaldi_cnerr.model.crf import BIAS_VALUE, Crf
from kaldi_cnerr.model.encoding import CONTEXT, DesignMatrix, Encoder

_BIAS = "bias"
_NEVER = -30.0
"""The score of a label that training never saw."""
_WEIGHT = re.compile(r"\(([01])\) (\S+) --> (\d+): (\S+)")
_PARAMETERS = {
    # Any higher, and a feature whose values sum to less than it is dropped in silence.
    "feature.minfreq": -1e30,
    "feature.possible_states": True,
    "feature.possible_transitions": True,
    "max_iterations": 300,
    "num_memories": 50,
    "period": 5,
    "delta": 1e-3,
}


class Trainer:
    """Holds utterances in numbered groups, so that it can train many times with one left out."""

    def __init__(self, encoder: Encoder, label_count: int) -> None:
        self._label_count = label_count
        self._trainer = pycrfsuite.Trainer("lbfgs", _PARAMETERS, verbose=False)
        self._trainer.message = lambda _: None  # Its log parser trips on a label never predicted.
        self._seen: set[int] = set()
        self._scales = encoder.attribute_scales
        self._names = np.array([b"%d" % index for index in range(self._scales.size)], object)

    def items(self, design: DesignMatrix, words: Column) -> list[dict[bytes, float]]:
        """The attributes of some words of one utterance."""
        real_width, length = design.values.shape
        whole = ints([0, length])
        active = np.hstack(
            (np.tile(np.arange(real_width), (length, 1)), real_width + design.codes.T)
        )
        values = np.hstack((design.values.T, np.ones(design.codes.T.shape)))
        width = len(CONTEXT)
        by_step = [shifted(active, whole, step) * width + at for at, step in enumerate(CONTEXT)]
        index = np.hstack(by_step)[words]
        amounts = np.hstack([shifted(values, whole, step) for step in CONTEXT])[words]
        amounts *= self._scales.ravel()[index]
        present = amounts != 0
        pairs = zip(self._names[index[present]].tolist(), amounts[present].tolist(), strict=True)
        bias = {_BIAS.encode(): BIAS_VALUE}
        return [dict(islice(pairs, count)) | bias for count in present.sum(axis=1).tolist()]

    def add(self, design: DesignMatrix, labels: Column, group: int = 0) -> None:
        """A word whose label is negative is only context for its neighbours."""
        if not len(words := np.flatnonzero(labels >= 0)):
            return
        items, names = self.items(design, words), list(map(str, labels[words].tolist()))
        self._seen.update(labels.tolist())
        self._trainer.append(items, names, group)

    def train(self, c2: float, without: int = -1) -> Crf:
        with tempfile.TemporaryDirectory() as scratch:
            return self.train_into(Path(scratch, "crf"), c2, without)

    def train_into(self, path: Path, c2: float, without: int = -1) -> Crf:
        self._trainer.set("c2", c2)
        self._trainer.train(str(path), without)
        tagger = pycrfsuite.Tagger()
        with tagger.open(str(path)):
            tagger.dump(f"{path}.txt")  # What `info()` parses, at several times the cost.
        learnt = _WEIGHT.findall(Path(f"{path}.txt").read_text())

        count = self._label_count
        weights = np.zeros((self._scales.size, count))
        bias = np.array([0.0 if label in self._seen else _NEVER for label in range(count)])
        transitions = np.zeros((count, count))
        for kind, source, label, weight in learnt:
            if source == _BIAS:
                bias[int(label)] = float(weight) * BIAS_VALUE
            elif kind == "1":
                transitions[int(source), int(label)] = float(weight)
            else:
                weights[int(source), int(label)] = float(weight)
        return Crf(
            weights.reshape(-1, len(CONTEXT), count) * self._scales[..., None], bias, transitions
        )
