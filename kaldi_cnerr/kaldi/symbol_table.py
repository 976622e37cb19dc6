"""Symbol tables: a text such as `words.txt`, or the one inside a binary FST."""

import re
import struct
from functools import cached_property
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Ints, ints, offsets_of
from kaldi_cnerr.core.errors import FormatError, InputError, error_context
from kaldi_cnerr.core.networks import Vocabulary
from kaldi_cnerr.core.text import encode
from kaldi_cnerr.kaldi.streams import open_file
from kaldi_cnerr.kaldi.symbol_text import (
    parse_binary_symbols,
    parse_symbol_lines,
    rows_by_id,
    symbols_at,
)
from kaldi_cnerr.kaldi.tables import parse_rows, read_text

MAX_SYMBOL = 10_000_000
MISSING = ""
"""The spelling of an id that a symbol table skips."""
REMAKE = "Make the directory again with utils/prepare_lang.sh"

_FST_MAGIC, _TABLE_MAGIC = 2125659606, 2125658996
_HAS_INPUT_TABLE, _HAS_OUTPUT_TABLE = 1, 2
_MAX_TABLE_BYTES = 1 << 28


class SymbolTable(Vocabulary):
    """A table's bytes. A job spells a few of its words, so they become strings only on demand."""

    def __init__(self, text: bytes, rows: Ints) -> None:
        """Each row is an id, and where its symbol starts and stops in the text."""
        super().__init__()
        del self.spellings  # For the property to fill in.
        self._text = text
        self._places, repeats = rows_by_id(rows, int(rows[:, 0].max(initial=-1)) + 1)
        self.is_listed: Flags = self._places[:, 1] > self._places[:, 0]
        """Per id: whether it has a symbol."""
        self.is_ambiguous = any(
            text[start:stop] != text[slice(*self._places[number])]
            for number, start, stop in rows[repeats].tolist()
        )
        """Whether some id has two."""

    @cached_property
    def spellings(self) -> list[str]:  # type: ignore[override]
        return self.spell(np.arange(len(self)))

    def __len__(self) -> int:
        return len(self._places)

    def spell(self, words: Column) -> list[str]:
        return symbols_at(self._text, self._places, words)


def read_symbols(path: Path) -> SymbolTable:
    data = read_text(path)
    if len(data) > _MAX_TABLE_BYTES:
        raise InputError(path, f"is over {_MAX_TABLE_BYTES >> 20} MB", REMAKE)
    rows = parse_symbol_lines(data)
    if rows is not None and 0 < rows[:, 0].max(initial=0) <= MAX_SYMBOL:
        table = SymbolTable(data, rows)
        if not table.is_ambiguous:
            return table
    return _read_by_line(data, path)


def _read_by_line(data: bytes, path: Path) -> SymbolTable:
    """This is slow, but takes any spacing and can say where a fault lies."""
    by_id: dict[int, str] = {}
    for row in parse_rows(data, path):
        row.expect("symbol id", 2)
        spelling, number = row.fields
        if not re.fullmatch("[0-9]{1,8}", number) or int(number) > MAX_SYMBOL:
            raise row.error(f"the id is {number!r}, not a whole number up to {MAX_SYMBOL:,}")
        if by_id.setdefault(int(number), spelling) != spelling:
            raise row.error(f"id {number} is already that of {by_id[int(number)]}")
    if not by_id:
        raise InputError(path, "is empty", REMAKE)
    symbols = list(map(encode, by_id.values()))
    edges = offsets_of(list(map(len, symbols)))
    return SymbolTable(
        b"".join(symbols), ints(np.column_stack((list(by_id), edges[:-1], edges[1:])))
    )


def read_output_symbols(path: Path) -> SymbolTable:
    """The words of a decoding graph, by id."""
    with open_file(path) as stream, error_context(path, "Put the model's words.txt beside it"):
        data = stream.read(_MAX_TABLE_BYTES)
        try:
            flags, at = _read_fst_header(data)
            if not flags & _HAS_OUTPUT_TABLE:
                raise FormatError("holds no table of words")
            if flags & _HAS_INPUT_TABLE:
                _, at = parse_symbol_table(data, at)
            return parse_symbol_table(data, at)[0]
        except struct.error:
            raise FormatError("is cut short") from None


def parse_symbol_table(data: bytes, at: int) -> tuple[SymbolTable, int]:
    """An OpenFst binary table, and its end. Raises `struct.error` if it is cut short."""
    magic, name_size = struct.unpack_from("<iI", data, at)
    if magic != _TABLE_MAGIC:
        raise FormatError("its symbol table is damaged")
    at += 8 + name_size
    _, count = struct.unpack_from("<qQ", data, at)
    if count > MAX_SYMBOL:
        raise FormatError(f"its symbol table has over {MAX_SYMBOL:,} symbols")
    rows, end = parse_binary_symbols(data, at + 16, count)
    if rows[:, 0].max(initial=0) > MAX_SYMBOL:
        raise FormatError(f"its symbol table has an id over {MAX_SYMBOL:,}")
    rows[:, 1:] -= at
    return SymbolTable(data[at:end], rows), end


def _read_fst_header(data: bytes) -> tuple[int, int]:
    """The flags, and where the header ends."""
    if struct.unpack_from("<i", data)[0] != _FST_MAGIC:
        raise FormatError("is not an FST")
    at = 4
    for _ in "FST type", "arc type":
        at += 4 + struct.unpack_from("<I", data, at)[0]
    layout = struct.Struct("<4xi32x")  # the version, the flags, the properties and three counts
    return layout.unpack_from(data, at)[0], at + layout.size
