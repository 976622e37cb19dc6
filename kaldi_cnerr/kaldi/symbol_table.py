"""Symbol tables: a text such as `words.txt`, or the one inside a binary FST."""

import re
import struct
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import Ints
from kaldi_cnerr.core.errors import FormatError, InputError, error_context
from kaldi_cnerr.kaldi.integers import parse_binary_symbols, parse_symbol_lines
from kaldi_cnerr.kaldi.streams import open_file
from kaldi_cnerr.kaldi.tables import parse_rows, read_text

MAX_SYMBOL = 10_000_000
MISSING = ""
"""The spelling of an id that a symbol table skips."""
REMAKE = "Make the directory again with utils/prepare_lang.sh"

_FST_MAGIC, _TABLE_MAGIC = 2125659606, 2125658996
_HAS_INPUT_TABLE, _HAS_OUTPUT_TABLE = 1, 2
_MAX_TABLE_BYTES = 1 << 28


def read_symbols(path: Path) -> list[str]:
    """A symbol table's spellings, by id."""
    data = read_text(path)
    if (listed := parse_symbol_lines(data)) and 0 < listed[1].max(initial=0) <= MAX_SYMBOL:
        symbols, ids = listed
        spellings = _by_id(symbols, ids)
        repeats = np.flatnonzero(np.bincount(ids)[ids] > 1).tolist()
        if all(spellings[ids[line]] == symbols[line] for line in repeats):
            return spellings
    # Line by line, which is slow, but takes any spacing and can say where a fault lies.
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
    return [by_id.get(symbol, MISSING) for symbol in range(max(by_id) + 1)]


def read_output_symbols(path: Path) -> list[str]:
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


def parse_symbol_table(data: bytes, at: int) -> tuple[list[str], int]:
    """An OpenFst binary table's spellings by id, and its end. Raises `struct.error` if cut."""
    magic, name_size = struct.unpack_from("<iI", data, at)
    if magic != _TABLE_MAGIC:
        raise FormatError("its symbol table is damaged")
    at += 8 + name_size
    _, count = struct.unpack_from("<qQ", data, at)
    if count > MAX_SYMBOL:
        raise FormatError(f"its symbol table has over {MAX_SYMBOL:,} symbols")
    symbols, ids, end = parse_binary_symbols(data, at + 16, count)
    if ids.max(initial=0) > MAX_SYMBOL:
        raise FormatError(f"its symbol table has an id over {MAX_SYMBOL:,}")
    return _by_id(symbols, ids), end


def _read_fst_header(data: bytes) -> tuple[int, int]:
    """The flags, and where the header ends."""
    if struct.unpack_from("<i", data)[0] != _FST_MAGIC:
        raise FormatError("is not an FST")
    at = 4
    for _ in "FST type", "arc type":
        at += 4 + struct.unpack_from("<I", data, at)[0]
    layout = struct.Struct("<4xi32x")  # the version, the flags, the properties and three counts
    return layout.unpack_from(data, at)[0], at + layout.size


def _by_id(symbols: list[str], ids: Ints) -> list[str]:
    """Of two symbols with one id the later stands, as in OpenFst."""
    if np.array_equal(ids, np.arange(len(ids))):
        return symbols
    spellings = np.full(ids.max() + 1, MISSING, object)
    spellings[ids] = np.array(symbols, object)
    return spellings.tolist()
