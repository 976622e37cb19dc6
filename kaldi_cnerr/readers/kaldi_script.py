"""Script files of lattices: on each line a key, then a file, an archive and offset, or a pipe."""

from collections.abc import Iterator
from typing import BinaryIO

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.readers.content import RawLattices
from kaldi_cnerr.readers.kaldi_lattice import (
    BLOCK_BYTES,
    FST_MAGIC,
    parse_block,
)
from kaldi_cnerr.readers.streams import open_located
from kaldi_cnerr.readers.tables import Row, parse_rows
from kaldi_cnerr.text import encode


def read_script(stream: BinaryIO, file: str) -> Iterator[RawLattices]:
    entries: list[bytes] = []
    size = 0
    for row in parse_rows(stream.read(), file):
        entries.append(_fetch(row))
        size += len(entries[-1])
        if size >= BLOCK_BYTES:
            yield parse_block(b"".join(entries), file, is_last=True)[0]
            entries, size = [], 0
    if entries:
        yield parse_block(b"".join(entries), file, is_last=True)[0]


def _fetch(row: Row) -> bytes:
    """One lattice, as it would stand in an archive."""
    if len(row.fields) < 2:
        raise row.error("no file follows the key")
    name = " ".join(row.fields[1:])
    with open_located(name) as stream:
        body = stream.read(-1 if name.endswith("|") else 1 << 15)
        is_binary = body.startswith(FST_MAGIC)
        entry = encode(row.fields[0]) + (b" " + body if is_binary else b"\n" + body.lstrip(b" \n"))
        while not (length := parse_block(entry, name, is_last=False, only_first=True)[1]):
            if not (more := stream.read(len(entry))):
                if not body:
                    raise InputError(name, "holds no lattice", f"Check {row.file}, line {row.line}")
                parse_block(entry, name, is_last=True)
                return entry + b"\n"
            entry += more
    return entry[:length]
