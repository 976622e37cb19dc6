"""CTM files: file, channel, start, duration, word, and perhaps a confidence."""

import math
from dataclasses import dataclass
from pathlib import Path

from kaldi_cnerr.readers.tables import read_rows


@dataclass(frozen=True, slots=True)
class CtmWord:
    start: float
    duration: float
    text: str
    confidence: float
    """NaN if the line has none."""


def read_ctm(path: str | Path) -> dict[tuple[str, str], list[CtmWord]]:
    """Words by file and channel, in order of time."""
    tracks: dict[tuple[str, str], list[CtmWord]] = {}
    for row in read_rows(path):
        if row.fields[0].startswith(";;"):
            continue
        row.expect("file channel start duration word [confidence]", 5, 6)
        confidence = row.number(5, "confidence") if len(row.fields) == 6 else math.nan
        word = CtmWord(row.number(2, "start"), row.number(3, "duration"), row.fields[4], confidence)
        tracks.setdefault((row.fields[0], row.fields[1]), []).append(word)
    for words in tracks.values():
        words.sort(key=lambda word: word.start)
    return tracks
