"""Kaldi lattice archives: each entry a key, then an OpenFst vector FST or its text form."""

import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

from kaldi_cnerr.errors import FormatError, InputError
from kaldi_cnerr.lattice.arrays import FINAL
from kaldi_cnerr.readers.content import RawLattices
from kaldi_cnerr.readers.kaldi_arcs import ArcParser, CutShort
from kaldi_cnerr.text import decode

BLOCK_BYTES = 2 << 20
MAX_LATTICE_BYTES = 1 << 30
FST_MAGIC = struct.pack("<i", 2125659606)

_BLANKS = rb"(?:\s|\xef\xbb\xbf)*"
_ENTRY = re.compile(_BLANKS + rb"([^\0- ]{1,4096})(?:( " + FST_MAGIC + rb")|[ \t\r]*\n)")
_NOTHING_MORE = re.compile(_BLANKS + rb"\Z")
# The FST's type and its arcs', each after its length; its version; no flags; its properties.
_HEADER = re.compile(
    rb"\x06\0\0\0vector.\0\0\0(?:compactlattice([48])4|lattice([48])).{4}\0{4}.{8}", re.DOTALL
)
_SIZES = struct.Struct("<qq8x")  # the start state, the number of states, that of arcs
_LONGEST_HEADER, _LONGEST_KEY = 70, 4200
_CLOSED = re.compile(rb"\n[ \t\r]*\n\s*\Z")
_FINAL_LINE = re.compile(rb"\n\d+(?:[ \t]+0,0,?)?[ \t]*\Z")
_CUT_SHORT = "the archive ends inside this lattice"
_REMEDY = "Check that it is a whole lattice archive, or decode again"


def read_lattices(stream: BinaryIO, file: str, head: bytes = b"") -> Iterator[RawLattices]:
    """Read an archive block by block. `head` is what has been taken from the stream already."""
    block, has_ended = head, False
    while not has_ended:
        wanted = max(BLOCK_BYTES, len(block))
        more = stream.read(wanted)
        has_ended = len(more) < wanted
        block += more
        raw, used = parse_block(block, file, has_ended)
        if raw.lattices.keys:
            yield raw
        block = block[used:]
        if len(block) > MAX_LATTICE_BYTES:
            raise InputError(file, "a lattice is over 1 GB", "Prune it with lattice-prune")


def parse_block(
    block: bytes, file: str, is_last: bool, only_first: bool = False
) -> tuple[RawLattices, int]:
    """The whole lattices at the start of a block, and how many bytes they take."""
    # A text lattice ends with an empty line, which editors strip from the end of a file.
    is_open = is_last and FST_MAGIC not in block and not _CLOSED.search(block[-200:])
    if is_open and (block.endswith(b"\n") or _FINAL_LINE.search(block[-200:])):
        block += b"\n\n"
    parser, at, key = ArcParser(block), 0, ""
    try:
        while not (only_first and at) and (entry := _ENTRY.match(block, at)):
            key = decode(entry[1])
            if entry[2]:
                parser.read_binary(key, *_read_header(block, entry.end()))
            else:
                parser.read_text(key, entry.end())
            at = parser.at
    except (CutShort, struct.error):
        if is_last:
            raise InputError(file, _CUT_SHORT, _REMEDY, f"utterance {key}") from None
    except FormatError as fault:
        raise InputError(file, fault.cause, _REMEDY, f"utterance {key}") from None
    else:
        is_stuck = is_last or (len(block) - at > _LONGEST_KEY and not only_first)
        if is_stuck and not _NOTHING_MORE.match(block, at):
            cause = f"found {block[at : at + 40]!r} where a lattice belongs"
            raise InputError(file, cause, _REMEDY, f"after utterance {key}" if key else "")
    lattices, transition_ids = parser.finish()
    if is_open and key and FINAL not in lattices.target[lattices.offsets[-2] :]:
        raise InputError(file, _CUT_SHORT, _REMEDY, f"utterance {key}")
    return RawLattices(file, lattices, transition_ids), at


def _read_header(block: bytes, at: int) -> tuple[int, int, int, bool, bool]:
    """Where the states begin, the first and their number, and if arcs are compact and double."""
    if not (header := _HEADER.match(block, at)):
        if len(block) - at < _LONGEST_HEADER:
            raise CutShort
        raise FormatError("is an FST, but not a lattice")
    initial, states = _SIZES.unpack_from(block, header.end())
    return header.end() + _SIZES.size, initial, states, bool(header[1]), b"8" in header.groups()
