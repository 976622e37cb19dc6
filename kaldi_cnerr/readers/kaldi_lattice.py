"""Kaldi lattice archives: each entry a key, then an OpenFst vector FST or its text form."""

import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

from kaldi_cnerr.errors import FormatError, InputError, blaming
from kaldi_cnerr.lattice.arrays import FINAL
from kaldi_cnerr.readers.content import RawLattices
from kaldi_cnerr.readers.kaldi_arcs import ArcParser, CutShort
from kaldi_cnerr.text import decode

BLOCK_BYTES = 2 << 20
MAX_LATTICE_BYTES = 1 << 30

FST_MAGIC = struct.pack("<i", 2125659606)
_ARC_TYPES = {  # whether it is compact, and whether its costs are doubles
    b"compactlattice44": (True, False),
    b"compactlattice84": (True, True),
    b"lattice4": (False, False),
    b"lattice8": (False, True),
}
_HEADER_TAIL = struct.Struct("<iiQqqq")  # version, flags, properties, start, states, arcs
_LONGEST_HEADER = 4200
_BINARY_KEY = re.compile(rb"(\S{1,4096}) " + re.escape(FST_MAGIC))
_TEXT_KEY = re.compile(rb"([^\0- ]{1,4096})[ \t\r]*\n")
_BLANKS = re.compile(rb"(?:\s|\xef\xbb\xbf)*")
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
    size = len(block)
    # A text lattice ends with an empty line, which editors strip from the end of a file.
    is_open = is_last and FST_MAGIC not in block and not _CLOSED.search(block[-200:])
    if is_open and (block.endswith(b"\n") or _FINAL_LINE.search(block[-200:])):
        block += b"\n\n"
    parser, at, key = ArcParser(block), 0, ""
    while (at := _BLANKS.match(block, at).end()) < size:  # type: ignore[union-attr]
        entry = _BINARY_KEY.match(block, at) or _TEXT_KEY.match(block, at)
        place = f"utterance {decode(entry[1])}" if entry else f"after utterance {key}" * bool(key)
        with blaming(file, _REMEDY, place):
            try:
                if entry is None and (is_last or size - at > _LONGEST_HEADER):
                    raise FormatError(f"found {block[at : at + 40]!r} where a lattice belongs")
                if entry is None:
                    break
                key = decode(entry[1])
                if entry.re is _TEXT_KEY:
                    parser.read_text(key, entry.end())
                else:
                    parser.read_binary(key, *_read_header(block, entry.end()))
            except (CutShort, struct.error):
                if is_last:
                    raise FormatError(_CUT_SHORT) from None
                break
        at = parser.at
        if only_first:
            break
    lattices, transition_ids = parser.finish()
    if is_open and key and FINAL not in lattices.target[lattices.offsets[-2] :]:
        raise InputError(file, _CUT_SHORT, _REMEDY, f"utterance {key}")
    return RawLattices(file, lattices, transition_ids), min(at, size)


def _read_header(block: bytes, at: int) -> tuple[int, int, int, bool, bool]:
    names: list[bytes] = []
    for _ in range(2):
        (length,) = struct.unpack_from("<I", block, at)
        names += struct.unpack_from(f"{min(length, 32)}s", block, at + 4)
        at += 4 + len(names[-1])
    _, flags, _, initial, states, _ = _HEADER_TAIL.unpack_from(block, at)
    if names[0] != b"vector" or names[1] not in _ARC_TYPES or flags:
        raise FormatError(f"an FST of type {names[0]!r} with {names[1]!r} arcs is not a lattice")
    return at + _HEADER_TAIL.size, initial, states, *_ARC_TYPES[names[1]]
