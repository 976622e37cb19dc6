"""Kaldi text lattices whose labels are words, as `int2sym.pl` leaves them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO, cast

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import Vocabulary
from kaldi_cnerr.core.text import decode
from kaldi_cnerr.kaldi.lang_dir import WRONG_LANG, Lang
from kaldi_cnerr.readers.content import RawLattices
from kaldi_cnerr.readers.kaldi_lattice import read_lattices

# Two states; a transition-id, if a label that is no weight follows it; then the label.
_LABEL = re.compile(rb"^([ \t]*\d+[ \t]+\d+[ \t]+(?:\d+[ \t]+(?=[^\s,]+\s))?)(\S+)", re.MULTILINE)


def has_spelled_labels(head: bytes) -> bool:
    return any(not label.isdigit() for _, label in _LABEL.findall(head[: head.rfind(b"\n") + 1]))


def read_spelled_lattices(
    stream: BinaryIO, file: str, head: bytes, lang: Lang | None
) -> Iterator[RawLattices]:
    numbered = _Numbered(stream, file, head, lang)
    for raw in read_lattices(cast(BinaryIO, numbered), file):
        yield raw if lang else replace(raw, vocabulary=numbered.vocabulary)


class _Numbered:
    """A stream with ids in place of the words."""

    def __init__(self, stream: BinaryIO, file: str, head: bytes, lang: Lang | None) -> None:
        self._stream, self._file, self._unread, self._lang = stream, file, head, lang
        self.vocabulary = Vocabulary()

    def read(self, size: int) -> bytes:
        text = b""
        while len(text) < size:
            more = self._unread + self._stream.read(size) + self._stream.readline()
            if not more:
                break
            text += _LABEL.sub(self._number, more)
            self._unread = b""
        return text

    def _number(self, arc: re.Match[bytes]) -> bytes:
        word = decode(arc[2])
        if self._lang is None:
            return b"%b%d" % (arc[1], self.vocabulary.add(word))
        if word not in self._lang.vocabulary.ids:
            raise InputError(self._file, f"{word} is not in {self._lang.path}", WRONG_LANG)
        return b"%b%d" % (arc[1], self._lang.vocabulary.ids[word])
