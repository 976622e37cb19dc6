"""Words as text. Bytes that are not UTF-8 pass through unchanged, as surrogates."""

import re

_SPECIFIER = re.compile(r"(?:\w{1,3}, *)*(?:ark|scp)(?:, *\w{1,3})*:")
"""How a Kaldi rspecifier or wspecifier begins."""


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def split(line: bytes) -> list[str]:
    """Split on ASCII white space alone: a word may hold a no-break space."""
    fields = line.split()
    return decode(b" ".join(fields)).split(" ") if fields else []


def legible(text: str) -> str:
    """For libraries and pages that take only Unicode: such bytes become U+FFFD."""
    return encode(text).decode(errors="replace")


def is_utf8(text: str) -> bool:
    return legible(text) == text


def is_specifier(name: str) -> bool:
    return bool(_SPECIFIER.match(name))
