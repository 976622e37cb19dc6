"""An STM made from a Kaldi `text`, whose words are plain whatever they look like."""

import re
from collections.abc import Mapping
from typing import BinaryIO

from kaldi_cnerr.core.text import encode

_MARKUP = r"[{}/@()<>;*\\=,:\"]|^-|-$|(?<=(?i:IGNORE))_"
_WHOLE_RECORDING = "0 999999"


def protect(word: str, case_matters: bool) -> str:
    """Spell what sclite would take for markup, or would fold, as `=` and a hexadecimal code."""
    pattern = f"{_MARKUP}|[A-Z]" if case_matters else _MARKUP
    return re.sub(pattern, lambda found: f"={ord(found[0]):02X}", word)


def write_stm(
    stream: BinaryIO, references: Mapping[str, list[str]], speakers: Mapping[str, str]
) -> None:
    """Each utterance is a recording of its own, so overlapping segments cannot trade words."""
    for key in sorted(references, key=encode):
        line = f"{key} 1 {speakers.get(key, key)} {_WHOLE_RECORDING} {' '.join(references[key])}"
        stream.write(encode(line.rstrip(" ") + "\n"))
