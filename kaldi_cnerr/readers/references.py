"""References, from a Kaldi `text` or an STM, or given as a dict."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.text import encode, split
from kaldi_cnerr.kaldi.data_dir import DataDir, read_references
from kaldi_cnerr.kaldi.tables import read_rows
from kaldi_cnerr.readers.stm import is_stm, parse_stm
from kaldi_cnerr.scoring.references import (
    References,
    StmReferences,
    code_sentences,
    text_references,
)

Sentence: TypeAlias = str | Sequence[str]
Ref: TypeAlias = str | Path | Mapping[str, Sentence]


def split_references(ref: Mapping[str, Sentence]) -> dict[str, list[str]]:
    """Words are parted as they are in a file."""
    remedy = "Give a dict from each id, as a string, to a string or a list of words"
    if not ref:
        raise InputError("`ref`", "is empty", remedy)
    references = {}
    for key, sentence in ref.items():
        parts = sentence if isinstance(sentence, list | tuple) else [sentence]
        if not all(isinstance(text, str) for text in (key, *parts)):
            raise InputError("`ref`", f"has {sentence!r:.40} under {key!r}", remedy)
        references[key] = split(encode(" ".join(map(str, parts))))
    return references


def load_references(ref: Ref | None, data: DataDir | None) -> References:
    """`ref` is told to be a `text` or an STM by its content. Without it, the data's `text`."""
    if ref is None:
        if data is None:
            raise InputError("score", "there are no references", "Give `ref` or `data`")
        return text_references(data.path / "text", data.references, data)
    if isinstance(ref, Mapping):
        return text_references("`ref`", split_references(ref), data)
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
