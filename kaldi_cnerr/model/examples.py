"""Labelled words to train on."""

from collections.abc import Sequence

import numpy as np

from kaldi_cnerr.core.columns import Column, Ints, offsets_of, spans
from kaldi_cnerr.core.errors import FormatError, abbreviate
from kaldi_cnerr.core.records import record
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.model.folds import balanced_folds, voices

CONTEXT_ONLY = -1
"""The target of a word that its neighbours see, but that teaches nothing itself."""


@record
class Examples:
    table: Table
    targets: dict[str, Column]
    """Per head of the model and word: 1, 0 or `CONTEXT_ONLY`."""
    offsets: Ints
    """Utterance to words."""
    utterances: dict[str, Column]
    """Per utterance: its `key`, its `speaker`, the `original` that it may copy, and more."""

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def rarer_count(self, head: str) -> int:
        """How many words have the rarer of a head's two answers."""
        return min(int((self.targets[head] == label).sum()) for label in (0, 1))

    def rows(self, utterances: Column) -> Column:
        return spans(self.offsets[utterances], np.diff(self.offsets)[utterances])

    def take(self, utterances: Column) -> "Examples":
        rows = self.rows(utterances)
        return Examples(
            {name: column[rows] for name, column in self.table.items()},
            {head: target[rows] for head, target in self.targets.items()},
            offsets_of(np.diff(self.offsets)[utterances]),
            {name: column[utterances] for name, column in self.utterances.items()},
        )

    def folds(self, count: int) -> Column:
        """Each utterance's fold: about equal in words, and never splitting a speaker or copies."""
        groups = voices(self.utterances["speaker"].tolist(), self.utterances["original"].tolist())
        return balanced_folds(groups, np.diff(self.offsets), count)


def join(parts: Sequence[Examples]) -> Examples:
    """All the parts with words must have the same features."""
    spoken = [part for part in parts if len(part)] or parts
    tables = [part.table.keys() for part in spoken]
    if uneven := sorted(set().union(*tables) - set(tables[0]).intersection(*tables)):
        raise FormatError(f"only some of the input gives the features {abbreviate(uneven)}")
    return Examples(
        _concatenate([part.table for part in spoken]),
        _concatenate([part.targets for part in spoken]),
        offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        _concatenate([part.utterances for part in parts]),
    )


def _concatenate(tables: Sequence[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
