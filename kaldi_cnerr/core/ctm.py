"""The words of a CTM, as columns."""

from functools import cached_property
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, Ints
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.records import record

ALTERNATIVE_MARKS = ("<alt_begin>", "<alt>", "<alt_end>")
"""In any case. Their rows are kept, with NaN for their numbers."""


@record
class Ctm:
    """The columns are in the order of the file."""

    path: str | Path
    tracks: list[tuple[str, str]]
    """Each file and channel."""
    vocabulary: list[str]
    track: Ints
    start: Floats
    duration: Floats
    word: Ints
    confidence: Floats
    """NaN if the line has none, or has NA or -1."""
    line: Ints

    @cached_property
    def middle(self) -> Floats:
        return self.start + self.duration / 2

    def by_track(self) -> dict[tuple[str, str], Column]:
        """The rows of each file and channel that are words, in order of time."""
        rows = np.flatnonzero(~np.isnan(self.start))
        rows = rows[np.lexsort((self.start[rows], self.track[rows]))]
        groups = np.split(rows, np.searchsorted(self.track[rows], range(1, len(self.tracks))))
        return dict(zip(self.tracks, groups, strict=False))

    def error(self, row: int, cause: str, remedy: str) -> InputError:
        return InputError(self.path, cause, remedy, f"line {self.line[row]}")
