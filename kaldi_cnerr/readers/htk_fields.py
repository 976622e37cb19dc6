"""The `name=value` fields of HTK's files."""

import re

from kaldi_cnerr.text import decode

# A value that opens with an apostrophe and never closes it is a word such as 'em, written bare.
VALUE = rb"""("(?:[^"\\\n]|\\.)*"(?!\S)|\S+)"""
_FIELD = re.compile(rb"(\w+)=" + VALUE)
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")


def fields_of(text: bytes) -> dict[str, bytes]:
    return {decode(name): value for name, value in _FIELD.findall(text)}


def word_of(value: bytes) -> str:
    """Without quotes and escapes. A CTM's word can hold no space, so one becomes `_`."""
    if len(value) > 2 and value[0] == value[-1] == ord('"'):
        value = value[1:-1]
    plain = _ESCAPE.sub(
        lambda found: bytes([int(found[1], 8)]) if len(found[1]) == 3 else found[1], value
    )
    return decode(b"_".join(plain.split()) or b"!NULL")
