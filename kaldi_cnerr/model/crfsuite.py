"""Train with CRFsuite, and take the weights out."""

import re
import tempfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pycrfsuite

from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.crfsuite_items import items_of
from kaldi_cnerr.model.taught_words import TaughtWords

_NEVER = -30.0
"""The score of a label that training never saw."""
_WEIGHT = re.compile(r"\(([01])\) (\d+) --> (\d+): (\S+)")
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


class CrfsuiteTrainer:
    """Holds the utterances by fold, so that it can train many times with one left out."""

    def __init__(self, words: TaughtWords, label_count: int) -> None:
        self._words, self._label_count = words, label_count
        self.names = [b"%d" % number for number in range(len(words.code_values))]
        self._trainer = pycrfsuite.Trainer("lbfgs", _PARAMETERS, verbose=False)
        self._trainer.message = lambda _: None  # Its log parser trips on a label never predicted.
        labels = list(map(str, words.labels.tolist()))
        for (start, stop), fold in zip(pairwise(words.offsets), words.folds.tolist(), strict=True):
            if start < stop:
                items = items_of(words, self.names, start, stop)
                self._trainer.append(items, labels[start:stop], fold)

    def train(self, c2: float, without: int = -1) -> Crf:
        with tempfile.TemporaryDirectory() as scratch:
            return self.train_into(Path(scratch, "crf"), c2, without)

    def train_into(self, path: Path, c2: float, without: int = -1) -> Crf:
        self._trainer.set("c2", c2)
        self._trainer.train(str(path), without)
        tagger = pycrfsuite.Tagger()
        with tagger.open(str(path)):
            tagger.dump(f"{path}.txt")  # What `info()` parses, at several times the cost.

        count = self._label_count
        weights, transitions = np.zeros((len(self.names), count)), np.zeros((count, count))
        for kind, source, label, weight in _WEIGHT.findall(Path(f"{path}.txt").read_text()):
            table = transitions if kind == "1" else weights
            table[int(source), int(label)] = float(weight)
        crf = self._words.crf(weights, transitions)
        is_seen = np.bincount(self._words.labels, minlength=count) > 0
        return replace(crf, bias=np.where(is_seen, crf.bias, _NEVER))
