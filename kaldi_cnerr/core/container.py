"""The binary form of our own files: a line of JSON, then arrays.

<kind> <version> <size of the rest> <its CRC-32>\\n
{"meta": ..., "arrays": {name: [dtype, shape], ...}}\\n
each array, little-endian, padded so that the next begins on a multiple of 64 bytes
"""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

import numpy as np
from isal.isal_zlib import crc32

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import FormatError

HEADER_BYTES = 64
_HEADER = re.compile(rb"(\S+) (\d+) (\d+) (\d+) *\n")
_MAX_STREAMED_BYTES = 1 << 30
_DTYPES = ("<f8", "<f4", "<i4", "<i8", "<u8", "<f2", "|u1", "|b1")


def write_container(
    stream: BinaryIO, kind: str, version: int, meta: object, arrays: Mapping[str, Column]
) -> None:
    stored = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    layout = {name: [array.dtype.str, array.shape] for name, array in stored.items()}
    pieces: list[Any] = [json.dumps({"meta": meta, "arrays": layout}).encode() + b"\n"]
    pieces += [array.reshape(-1).view(np.uint8) for array in stored.values()]
    pieces = [part for piece in pieces for part in (piece, bytes(-len(piece) % HEADER_BYTES))]
    checksum = 0
    for piece in pieces:
        checksum = crc32(piece, checksum)
    header = f"{kind} {version} {sum(map(len, pieces))} {checksum}"
    stream.writelines([header.ljust(HEADER_BYTES - 1).encode() + b"\n", *pieces])


def container_size(header: bytes, kind: str, version: int) -> int:
    """The size of the container that begins with these bytes."""
    fields = _HEADER.fullmatch(header[:HEADER_BYTES])
    if not fields or fields[1] != kind.encode():
        raise FormatError(f"is not a {kind} file")
    if int(fields[2]) > version:
        raise FormatError(
            f"has format {int(fields[2])}, and this release of kaldi_cnerr reads up to {version}"
        )
    return HEADER_BYTES + int(fields[3])


def container_version(data: bytes) -> int:
    return int(data[:HEADER_BYTES].split()[1])


def read_container(data: Any, kind: str, version: int) -> tuple[Any, dict[str, Column]]:
    """The metadata and the arrays, which are views of `data`."""
    header = data[:HEADER_BYTES]
    is_whole = container_size(header, kind, version) == len(data)
    if not is_whole or crc32(memoryview(data)[HEADER_BYTES:]) != int(header.split()[3]):
        raise FormatError("is damaged" if is_whole else "is cut short or damaged")
    at = data.find(b"\n", HEADER_BYTES) + 1
    contents = json.loads(data[HEADER_BYTES:at])
    arrays = {}
    for name, (dtype, shape) in contents["arrays"].items():
        if dtype not in _DTYPES:
            raise FormatError("is damaged")
        at += -at % HEADER_BYTES
        arrays[name] = np.frombuffer(data, dtype, math.prod(shape), at).reshape(shape)
        at += arrays[name].nbytes
    return contents["meta"], arrays


def read_containers(
    stream: BinaryIO, kind: str, version: int, head: bytes = b""
) -> Iterator[tuple[Any, dict[str, Column]]]:
    """Containers laid end to end. `head` is what has been taken from the stream already."""
    while head := head + stream.read(max(HEADER_BYTES - len(head), 0)):
        size = container_size(head, kind, version)
        if size > _MAX_STREAMED_BYTES:
            raise FormatError("is damaged")
        head += stream.read(max(size - len(head), 0))
        # Kernels take only writable arrays.
        yield read_container(bytearray(head[:size]), kind, version)
        head = head[size:]


def arrays_under(prefix: str, arrays: Mapping[str, Column]) -> dict[str, Any]:
    """Those whose names have the prefix, by the rest of their names."""
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
