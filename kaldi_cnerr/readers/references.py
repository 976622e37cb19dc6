"""References, from a Kaldi `text` or an STM."""

from pathlib import Path

import numpy as np

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.kaldi.data_dir import DataDir, read_references
from kaldi_cnerr.kaldi.tables import read_rows
from kaldi_cnerr.readers.stm import is_stm, parse_stm
from kaldi_cnerr.scoring.references import (
    References,
    StmReferences,
    code_sentences,
    text_references,
)


def load_references(ref: str | Path | None, data: DataDir | None) -> References:
    """`ref` is told to be a `text` or an STM by its content. Without it, the data's `text`."""
    if ref is None:
        if data is None:
            raise InputError("score", "there are no references", "Give `ref` or `data`")
        return text_references(data.path / "text", data.references, data)
    rows = list(read_rows(ref))
    if not is_stm(rows):
        return text_references(ref, read_references(ref, rows), data)
    segments = parse_stm(rows)
    return StmReferences(
        ref,
        *code_sentences([segment.words for segment in segments]),
        [segment.speaker for segment in segments],
        [(segment.file, segment.channel) for segment in segments],
        np.array([segment.end for segment in segments]),
        np.array([segment.is_ignored for segment in segments]),
    )
