"""The symbol tables that may follow a binary lattice's header, as after `lattice-lmrescore`."""

from kaldi_cnerr.core.columns import Ints, distinct
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import NULL
from kaldi_cnerr.kaldi.lang_dir import WRONG_LANG, Lang
from kaldi_cnerr.kaldi.symbol_table import MISSING, SymbolTable, parse_symbol_table
from kaldi_cnerr.readers.kaldi_arcs import CutShort


class SymbolTables:
    """Each lattice repeats the whole vocabulary, so the last tables seen are not parsed again."""

    def __init__(self, lang: Lang | None) -> None:
        self._lang = lang
        self._known: list[tuple[bytes, SymbolTable]] = []

    def read(self, block: bytes, at: int) -> tuple[SymbolTable, int]:
        """A table, and where it ends."""
        for data, table in self._known:
            if block.startswith(data, at):
                return table, at + len(data)
            if len(block) - at < len(data) and data.startswith(block[at:]):
                raise CutShort
        table, end = parse_symbol_table(block, at)
        self._known = [(block[at:end], table), *self._known[:1]]
        return table, end

    def check(self, table: SymbolTable, words: Ints, file: str, key: str) -> None:
        """Refuse a lang directory that spells a lattice's words otherwise than its own table."""
        if self._lang is None:
            return
        words = distinct(words)
        words = words[self._lang.has(words) & (words != NULL) & (words < len(table))]
        spellings = table.spell(words), self._lang.vocabulary.spell(words)
        for word, own, listed in zip(words.tolist(), *spellings, strict=True):
            if own not in (listed, MISSING):
                cause = (
                    f"word {word} is {own} in its symbol table, but {listed} in {self._lang.path}"
                )
                raise InputError(file, cause, WRONG_LANG, f"utterance {key}")
