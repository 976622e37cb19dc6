"""Speech as Ogg Opus."""

import io
import struct
import zlib

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.extras import import_extra

RATE = 16000
_COMPRESSION = 0.935
"""libsndfile's name for about 23 kbit/s."""
_BYTES_A_SECOND, _HEADER_BYTES = 3000, 900
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def likely_size(seconds: float) -> float:
    return _HEADER_BYTES + _BYTES_A_SECOND * seconds


def encode_opus(samples: Column) -> bytes:
    stream = io.BytesIO()
    import_extra("soundfile", "report").write(
        stream, samples, RATE, "OPUS", format="OGG", compression_level=_COMPRESSION
    )
    return _with_fixed_serial(stream.getvalue())


def _with_fixed_serial(ogg: bytes) -> bytes:
    """libsndfile numbers each stream at random, and the same input must give the same page.

    RFC 3533, section 6, has the layout.
    """
    pages, start = bytearray(ogg), 0
    while start < len(pages):
        body = start + 27 + pages[start + 26]
        stop = body + sum(pages[start + 27 : body])
        struct.pack_into("<I", pages, start + 14, 1)
        struct.pack_into("<I", pages, start + 22, 0)
        pages[start + 22 : start + 26] = _checksum(pages[start:stop])
        start = stop
    return bytes(pages)


def _checksum(page: bytearray) -> bytes:
    """Ogg's CRC is zlib's with the bits in the other order, and with no inversions."""
    mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return mirrored.to_bytes(4, "big").translate(_MIRRORED)
