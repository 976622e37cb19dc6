"""The word-feats table of Kaldi's calibration: `word id keep length [feature...]`."""

from pathlib import Path

import numpy as np

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.features.table import WordTable
from kaldi_cnerr.readers.tables import read_keyed


def read_word_feats(path: str | Path) -> tuple[WordTable, frozenset[str]]:
    """The columns from `length` on, and the words that are not to be training targets."""
    rows = list(read_keyed(path, is_word=True).values())
    if not rows:
        raise InputError(path, "is empty", "Give a line for each word, or leave the file out")
    width = max(len(rows[0].fields), 4)
    for row in rows:
        row.expect("word id keep length" + " feature" * (width - 4), width)
    values = np.array([[row.number(i, "value") for i in range(2, width)] for row in rows])
    spellings = [row.fields[0] for row in rows]
    excluded = frozenset(
        word for word, keep in zip(spellings, values[:, 0], strict=True) if not keep
    )
    return WordTable(spellings, values[:, 1:]), excluded
