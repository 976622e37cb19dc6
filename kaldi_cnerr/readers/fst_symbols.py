"""The symbol tables that may follow a binary lattice's header, as after `lattice-lmrescore`."""

import numpy as np

from kaldi_cnerr.core.columns import Ints
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import NULL
from kaldi_cnerr.kaldi.lang_dir import WRONG_LANG, Lang
from kaldi_cnerr.kaldi.symbol_table import MISSING, parse_symbol_table
from kaldi_cnerr.readers.kaldi_arcs import CutShort


class SymbolTables:
    """Each lattice repeats the whole vocabulary, so the last tables seen are not parsed again."""

    def __init__(self, lang: Lang | None) -> None:
        self._lang = lang
        self._known: list[tuple[bytes, list[str]]] = []

    def read(self, block: bytes, at: int) -> tuple[list[str], int]:
        """A table's spellings by id, and where it ends."""
        for data, spellings in self._known:
            if block.startswith(data, at):
                return spellings, at + len(data)
            if len(block) - at < len(data) and data.startswith(block[at:]):
                raise CutShort
        spellings, end = parse_symbol_table(block, at)
        self._known = [(block[at:end], spellings), *self._known[:1]]
        return spellings, end

    def check(self, spellings: list[str], words: Ints, file: str, key: str) -> None:
        """Refuse a lang directory that spells a lattice's words otherwise than its own table."""
        if self._lang is None:
            return
        words = np.unique(words)
        for word in words[self._lang.has(words) & (words != NULL)].tolist():
            listed = self._lang.vocabulary.spellings[word]
            if word < len(spellings) and (own := spellings[word]) not in (listed, MISSING):
                cause = (
                    f"word {word} is {own} in its symbol table, but {listed} in {self._lang.path}"
                )
                raise InputError(file, cause, WRONG_LANG, f"utterance {key}")
