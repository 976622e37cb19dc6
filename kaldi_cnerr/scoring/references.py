"""References, from a Kaldi `text` or an STM, as columns with an entry for each segment."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from kaldi_cnerr.columns import Flags, Floats, Ints, ints, offsets_of
from kaldi_cnerr.errors import InputError
from kaldi_cnerr.readers.ctm import coded
from kaldi_cnerr.readers.data_dir import DataDir, Segment, read_references
from kaldi_cnerr.readers.stm import BRACE_MARKS, is_stm, parse_stm
from kaldi_cnerr.readers.tables import read_rows
from kaldi_cnerr.scoring.sentences import CLOSE, OPEN, OR, Sentences


@dataclass(frozen=True)
class References:
    path: str | Path
    vocabulary: list[str]
    sentences: Sentences
    speakers: list[str]


@dataclass(frozen=True)
class TextReferences(References):
    utterances: list[str]
    segments: dict[str, Segment]

    def words(self, index: int) -> list[str]:
        first, stop = self.sentences.offsets[index : index + 2]
        return [self.vocabulary[word] for word in self.sentences.tokens[first:stop].tolist()]


@dataclass(frozen=True)
class StmReferences(References):
    tracks: list[tuple[str, str]]
    ends: Floats
    is_ignored: Flags


def load_references(ref: str | Path | None, data: DataDir | None) -> References:
    """`ref` is told to be a `text` or an STM by its content. Without it, the data's `text`."""
    if ref is None:
        if data is None:
            raise InputError("score", "there are no references", "Give --ref or --data")
        return _from_text(data.path / "text", data.references, data)
    rows = list(read_rows(ref))
    if not is_stm(rows):
        return _from_text(ref, read_references(ref, rows), data)
    segments = parse_stm(rows)
    return StmReferences(
        ref,
        *_coded([segment.words for segment in segments]),
        [segment.speaker for segment in segments],
        [(segment.file, segment.channel) for segment in segments],
        np.array([segment.end for segment in segments]),
        np.array([segment.is_ignored for segment in segments]),
    )


def _from_text(path: str | Path, text: dict[str, list[str]], data: DataDir | None) -> References:
    speakers, segments = (data.speakers, data.segments) if data else ({}, {})
    names = [speakers.get(key, key) for key in text]
    return TextReferences(path, *_coded(list(text.values())), names, list(text), segments)


def _coded(sentences: list[list[str]]) -> tuple[list[str], Sentences]:
    vocabulary, words = coded(chain.from_iterable(sentences))
    tokens = token_table(vocabulary, BRACE_MARKS)[words]
    return vocabulary, Sentences(tokens, offsets_of([*map(len, sentences)]))


def token_table(vocabulary: list[str], marks: tuple[str, str, str]) -> Ints:
    """Each word's own index, but the aligner's tokens for the three marks of alternatives."""
    tokens = dict(zip(marks, (OPEN, OR, CLOSE), strict=True))
    return ints([tokens.get(word, index) for index, word in enumerate(vocabulary)])
