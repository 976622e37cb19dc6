"""The symbol tables that may follow a binary lattice's header, as after `lattice-lmrescore`."""

import struct

import numpy as np

from kaldi_cnerr.columns import Ints
from kaldi_cnerr.errors import FormatError, InputError
from kaldi_cnerr.network import NULL
from kaldi_cnerr.readers.content import WRONG_LANG
from kaldi_cnerr.readers.kaldi_arcs import CutShort
from kaldi_cnerr.readers.lang_dir import Lang
from kaldi_cnerr.text import decode

_MAGIC = 2125658996
_LONGEST_STRING = 1 << 16


class SymbolTables:
    """Each lattice repeats the whole vocabulary, so the last tables seen are not parsed again."""

    def __init__(self, lang: Lang | None) -> None:
        self._lang = lang
        self._known: list[tuple[bytes, dict[int, bytes]]] = []

    def read(self, block: bytes, at: int) -> tuple[dict[int, bytes], int]:
        """A table's spellings by id, and where it ends."""
        for data, spellings in self._known:
            if block.startswith(data, at):
                return spellings, at + len(data)
            if len(block) - at < len(data) and data.startswith(block[at:]):
                raise CutShort
        spellings, end = _parse(block, at)
        self._known = [(block[at:end], spellings), *self._known[:1]]
        return spellings, end

    def check(self, spellings: dict[int, bytes], words: Ints, file: str, key: str) -> None:
        """Refuse a lang directory that spells a lattice's words otherwise than its own table."""
        if self._lang is None:
            return
        words = np.unique(words)
        for word in words[self._lang.has(words) & (words != NULL)].tolist():
            listed = self._lang.vocabulary.spellings[word]
            if word in spellings and (own := decode(spellings[word])) != listed:
                cause = (
                    f"word {word} is {own} in its symbol table, but {listed} in {self._lang.path}"
                )
                raise InputError(file, cause, WRONG_LANG, f"utterance {key}")


def _parse(block: bytes, at: int) -> tuple[dict[int, bytes], int]:
    """A magic number, a name, the next free id and a count; then each symbol and its id."""
    if struct.unpack_from("<i", block, at)[0] != _MAGIC:
        raise FormatError("lacks the symbol table that its header announces")
    _, at = _string(block, at + 4)
    _, count = struct.unpack_from("<qq", block, at)
    at += 16
    spellings = {}
    for _ in range(count):
        symbol, at = _string(block, at)
        spellings[struct.unpack_from("<q", block, at)[0]] = symbol
        at += 8
    return spellings, at


def _string(block: bytes, at: int) -> tuple[bytes, int]:
    (size,) = struct.unpack_from("<I", block, at)
    if size > _LONGEST_STRING:
        raise FormatError("its symbol table is damaged")
    return block[at + 4 : at + 4 + size], at + 4 + size
