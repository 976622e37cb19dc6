"""References, from a Kaldi `text` or an STM, as columns with an entry for each segment."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from kaldi_cnerr.core.columns import Flags, Floats, Ints, coded, ints, offsets_of
from kaldi_cnerr.kaldi.data_dir import DataDir, Segment
from kaldi_cnerr.scoring.sentences import BRACE_MARKS, CLOSE, OPEN, OR, Sentences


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

    def only(self, keys: Container[str]) -> "TextReferences":
        kept = [index for index, key in enumerate(self.utterances) if key in keys]
        return replace(
            self,
            sentences=self.sentences.select(ints(kept)),
            speakers=[self.speakers[index] for index in kept],
            utterances=[self.utterances[index] for index in kept],
        )


@dataclass(frozen=True)
class StmReferences(References):
    tracks: list[tuple[str, str]]
    ends: Floats
    is_ignored: Flags


def text_references(
    path: str | Path, text: dict[str, list[str]], data: DataDir | None
) -> References:
    speakers, segments = (data.speakers, data.segments) if data else ({}, {})
    names = [speakers.get(key, key) for key in text]
    return TextReferences(path, *code_sentences(list(text.values())), names, list(text), segments)


def code_sentences(sentences: list[list[str]]) -> tuple[list[str], Sentences]:
    vocabulary, words = coded(chain.from_iterable(sentences))
    tokens = token_table(vocabulary, BRACE_MARKS)[words]
    return vocabulary, Sentences(tokens, offsets_of([*map(len, sentences)]))


def token_table(vocabulary: list[str], marks: tuple[str, str, str]) -> Ints:
    """Each word's own index, but the aligner's tokens for the three marks of alternatives."""
    tokens = dict(zip(marks, (OPEN, OR, CLOSE), strict=True))
    return ints([tokens.get(word, index) for index, word in enumerate(vocabulary)])
