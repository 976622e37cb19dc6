"""The `name=value` fields of HTK's files."""

import re

import numpy as np

from kaldi_cnerr.core.columns import Floats
from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.core.text import decode
from kaldi_cnerr.readers.htk_text import FieldIndex

_LONG_NAMES = {
    "U": "UTTERANCE",
    "N": "NODES",
    "L": "LINKS",
    "t": "time",
    "W": "WORD",
    "S": "START",
    "E": "END",
    "a": "acoustic",
    "n": "ngram",
    "l": "language",
}
# A value that opens with an apostrophe and never closes it is a word such as 'em, written bare.
_QUOTED = rb""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_QUOTED_VALUE = re.compile(rb"=(?:" + _QUOTED + rb")(?!\S)")
_ESCAPED_SPACE = re.compile(rb"\\ (?!\s|\w+=)")
# HTK writes a byte as three octal digits. SRILM puts a 0 first, and may extend its sign.
_ESCAPE = re.compile(rb"\\(?:((?:037777777[67]|0[23]|[0-3])[0-7]{2})|(.))")


def fields_of(text: bytes) -> dict[str, bytes]:
    """By their short names."""
    fields = {decode(name): value for name, value in re.findall(rb"(\w+)=(\S+)", _plain(text))}
    return fields | {short: fields[long] for short, long in _LONG_NAMES.items() if long in fields}


def word_of(value: bytes) -> str:
    """Without quotes and escapes. A CTM's word can hold no space, so one becomes `_`."""
    if len(value) > 2 and re.fullmatch(_QUOTED, value):
        value = value[1:-1]
    plain = _ESCAPE.sub(lambda found: found[2] or bytes([int(found[1], 8) & 0xFF]), value)
    return decode(b"_".join(plain.split()) or b"!NULL")


def _plain(text: bytes) -> bytes:
    """With no comments, and with spaces or tabs between fields and nowhere else."""
    if not any(mark in text for mark in b"\"'\\#"):
        return text
    text = text.replace(b"\t", b" ")
    text = _QUOTED_VALUE.sub(lambda found: re.sub(rb"\\? ", rb"\\040", found[0]), text)
    return re.sub(rb" #.*", b"", _ESCAPED_SPACE.sub(rb"\\040", text))


class Section:
    """Lines of one kind, such as a lattice's links, read a field at a time."""

    def __init__(self, lines: list[bytes]) -> None:
        """An item may hold several lines."""
        self._fields = FieldIndex(_plain(b"\n".join(lines)))

    def __len__(self) -> int:
        return int(self._fields.line_count)

    def has(self, name: str) -> bool:
        return any(map(self._fields.has, _prefixes(name)))

    def has_field(self, field: bytes) -> bool:
        return self._fields.has(field)

    def values(self, name: str) -> list[bytes]:
        """Empty on a line that lacks the field."""
        return self._fields.values(self._fields.find(_prefixes(name)))

    def numbers(self, name: str, default: Floats | float | None = None) -> Floats:
        """Without a default, every line must have the field."""
        starts = self._fields.find(_prefixes(name))
        if (starts >= 0).all():
            return self._fields.numbers(starts)
        if default is None:
            raise FormatError(f"some lines lack {name}=")
        return np.where(starts >= 0, self._fields.numbers(starts), default)


def _prefixes(name: str) -> list[bytes]:
    return [f"{each}=".encode() for each in (name, _LONG_NAMES.get(name)) if each]
