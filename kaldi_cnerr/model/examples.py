"""Labelled words to train on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kaldi_cnerr.columns import Column, Flags, Ints, ints, offsets_of, spans
from kaldi_cnerr.features.table import Symbols, Table
from kaldi_cnerr.network import Vocabulary


@dataclass(frozen=True)
class Examples:
    table: Table
    targets: dict[str, Column]
    """Per head of the model: the right answer for each word."""
    is_target: Flags
    """Per word. The others are context: their neighbours see them, but they teach nothing."""
    offsets: Ints
    """Utterance to words."""
    keys: Column
    speakers: Column

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def rows(self, utterances: Column) -> Column:
        return spans(self.offsets[utterances], np.diff(self.offsets)[utterances])

    def take(self, utterances: Column) -> "Examples":
        rows = self.rows(utterances)
        return Examples(
            {
                name: Symbols(c.codes[rows], c.vocabulary) if isinstance(c, Symbols) else c[rows]
                for name, c in self.table.items()
            },
            {head: target[rows] for head, target in self.targets.items()},
            self.is_target[rows],
            offsets_of(np.diff(self.offsets)[utterances]),
            self.keys[utterances],
            self.speakers[utterances],
        )

    def folds(self, count: int) -> Column:
        """Each utterance's fold: about equal in words, and never splitting a speaker."""
        _, speaker = np.unique(self.speakers, return_inverse=True)
        words = np.bincount(speaker, np.diff(self.offsets))
        fold, sizes = np.zeros(len(words), int), np.zeros(min(count, len(words)))
        for index in np.argsort(-words, kind="stable"):
            fold[index] = sizes.argmin()
            sizes[fold[index]] += words[index]
        return fold[speaker]


def join(parts: Sequence[Examples]) -> Examples:
    """With the features and targets that all the parts have."""
    table: Table = {}
    for name in parts[0].table:
        if all(name in part.table for part in parts):
            columns = [part.table[name] for part in parts]
            symbols = [column for column in columns if isinstance(column, Symbols)]
            table[name] = _join_symbols(symbols) if symbols else np.concatenate(columns)  # type: ignore[arg-type]
    return Examples(
        table,
        {
            head: np.concatenate([part.targets[head] for part in parts])
            for head in parts[0].targets
            if all(head in part.targets for part in parts)
        },
        np.concatenate([part.is_target for part in parts]),
        offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        np.concatenate([part.keys for part in parts]),
        np.concatenate([part.speakers for part in parts]),
    )


def _join_symbols(columns: Sequence[Symbols]) -> Symbols:
    vocabulary = Vocabulary(())
    codes = [column.vocabulary.map(column.codes, vocabulary.add) for column in columns]
    return Symbols(ints(np.concatenate(codes)), vocabulary)
