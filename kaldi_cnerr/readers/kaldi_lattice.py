"""Kaldi lattice archives: each entry a key, then an OpenFst vector FST or its text form."""

import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from kaldi_cnerr.core.errors import FormatError, InputError
from kaldi_cnerr.core.text import decode
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.kaldi.streams import Unreadable
from kaldi_cnerr.kaldi.symbol_table import SymbolTable
from kaldi_cnerr.lattice.arrays import FINAL
from kaldi_cnerr.readers.content import RawLattices
from kaldi_cnerr.readers.fst_symbols import SymbolTables
from kaldi_cnerr.readers.kaldi_arcs import ArcParser, CutShort
from kaldi_cnerr.readers.kaldi_chains import join_chains

BLOCK_BYTES = 2 << 20
MAX_LATTICE_BYTES = 1 << 30
FST_MAGIC = struct.pack("<i", 2125659606)

_BLANKS = rb"(?:\s|\xef\xbb\xbf)*"
_ENTRY = re.compile(_BLANKS + rb"([^\0- ]{1,4096})(?:( " + FST_MAGIC + rb")|[ \t\r]*\n)")
_NOTHING_MORE = re.compile(_BLANKS + rb"\Z")
# The FST's type and its arcs', each after its length; its version; its flags; its properties.
_HEADER = re.compile(
    rb"\x06\0\0\0vector.\0\0\0(?:compactlattice([48])4|lattice([48])).{4}([\0-\7])\0{3}.{8}",
    re.DOTALL,
)
_HAS_INPUT_SYMBOLS, _HAS_OUTPUT_SYMBOLS = 1, 2
_SIZES = struct.Struct("<qq8x")  # the start state, the number of states, that of arcs
_LONGEST_HEADER, _LONGEST_KEY = 70, 4200
_CLOSED = re.compile(rb"\n[ \t\r]*\n\s*\Z")
_FINAL_LINE = re.compile(rb"\n\d+(?:[ \t]+0,0,?)?[ \t]*\Z")
_CUT_SHORT = "the archive ends inside this lattice"
_REMEDY = "Check that it is a whole lattice archive, or decode again"


class _Damage(Unreadable):
    def __init__(self, file: str, cause: str, place: str, sound_bytes: int) -> None:
        super().__init__(file, cause, _REMEDY, place)
        self.sound_bytes = sound_bytes


def read_lattices(
    stream: BinaryIO, file: str, head: bytes = b"", lang: Lang | None = None
) -> Iterator[RawLattices]:
    """Read an archive block by block. `head` is what has been taken from the stream already."""
    block, has_ended, symbols = head, False, SymbolTables(lang)
    while not has_ended:
        wanted = max(BLOCK_BYTES, len(block))
        more = stream.read(wanted)
        has_ended = len(more) < wanted
        block += more
        try:
            raw, used = parse_block(block, file, symbols, has_ended)
        except _Damage as damage:
            if damage.sound_bytes:  # An rspecifier's `p` keeps what comes before.
                yield parse_block(block[: damage.sound_bytes], file, symbols, is_last=False)[0]
            raise
        if raw.lattices.keys:
            yield raw
        block = block[used:]
        if len(block) > MAX_LATTICE_BYTES:
            raise InputError(file, "a lattice is over 1 GB", "Prune it with lattice-prune")


def parse_block(
    block: bytes, file: str, symbols: SymbolTables, is_last: bool, only_first: bool = False
) -> tuple[RawLattices, int]:
    """The whole lattices at the start of a block, and how many bytes they take."""
    # A text lattice ends with an empty line, which editors strip from the end of a file.
    is_open = is_last and FST_MAGIC not in block and not _CLOSED.search(block[-200:])
    if is_open and (block.endswith(b"\n") or _FINAL_LINE.search(block[-200:])):
        block += b"\n\n"
    parser, at, key = ArcParser(block), 0, ""
    table_of_lattice: dict[int, SymbolTable] = {}
    last_start = count = 0
    try:
        while not (only_first and at) and (entry := _ENTRY.match(block, at)):
            key = decode(entry[1])
            if entry[2]:
                if table := _read_binary(parser, key, block, entry.end(), symbols):
                    table_of_lattice[count] = table
            else:
                parser.read_text(key, entry.end())
            last_start, at, count = at, parser.at, count + 1
    except (CutShort, struct.error):
        if is_last:
            raise _Damage(file, _CUT_SHORT, f"utterance {key}", at) from None
    except FormatError as fault:
        raise _Damage(file, fault.cause, f"utterance {key}", at) from None
    else:
        is_stuck = is_last or (len(block) - at > _LONGEST_KEY and not only_first)
        if is_stuck and not _NOTHING_MORE.match(block, at):
            cause = f"found {block[at : at + 40]!r} where a lattice belongs"
            raise _Damage(file, cause, f"after utterance {key}" if key else "", at)
    lattices, transition_ids = parser.finish()
    if is_open and key and FINAL not in lattices.target[lattices.offsets[-2] :]:
        raise _Damage(file, _CUT_SHORT, f"utterance {key}", last_start)
    for index, table in table_of_lattice.items():
        words = lattices.word[lattices.offsets[index] : lattices.offsets[index + 1]]
        symbols.check(table, words, file, lattices.keys[index])
    if not all(parser.is_compact):
        is_compact = np.array(parser.is_compact)
        lattices, transition_ids = join_chains(lattices, transition_ids, is_compact)
    return RawLattices(file, lattices, transition_ids), at


def _read_binary(
    parser: ArcParser, key: str, block: bytes, at: int, symbols: SymbolTables
) -> SymbolTable | None:
    """Give the parser one FST, and return the table of its words if it has one."""
    if not (header := _HEADER.match(block, at)):
        if len(block) - at < _LONGEST_HEADER:
            raise CutShort
        raise FormatError("is an FST, but not a lattice")
    initial, states = _SIZES.unpack_from(block, header.end())
    at, flags, table = header.end() + _SIZES.size, ord(header[3]), None
    if flags & _HAS_INPUT_SYMBOLS:
        _, at = symbols.read(block, at)
    if flags & _HAS_OUTPUT_SYMBOLS:
        table, at = symbols.read(block, at)
    is_compact, is_double = bool(header[1]), b"8" in header.groups()
    parser.read_binary(key, at, initial, states, is_compact, is_double)
    return table
