"""A user's own per-frame features, such as pitch or energy, pooled over each word."""

from itertools import pairwise

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.family import Family, Option, OptionValues, Saved
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.templates import templates_of
from kaldi_cnerr.kaldi.decode_dir import USUAL_FRAME_SHIFT

MAX_COLUMNS = 200
_SLACK_SECONDS = 0.1
_STATISTICS = ("mean", "excess", "spread")


class _FrameTable:
    def __init__(self, name: str) -> None:
        from kaldi_cnerr.kaldi.matrices import read_matrices

        self.name, self._matrices, self._width = name, read_matrices(name), 0

    def find(self, key: str, duration: float, lattice_shift: float | None) -> tuple[Column, float]:
        """An utterance's matrix and its frame shift: 10 ms, or that of the lattice."""
        remedy, place = "Give `frame_features` a table of the decoded speech", f"utterance {key}"
        if key not in self._matrices:
            raise InputError(self.name, f"has no utterance {key}", remedy)
        matrix = self._matrices[key]()
        self._width = self._width or matrix.shape[1]
        if not 0 < matrix.shape[1] == self._width <= MAX_COLUMNS:
            cause = f"has {matrix.shape[1]} columns; all need the same number, up to {MAX_COLUMNS}"
            raise InputError(self.name, cause, remedy, place)
        for shift in USUAL_FRAME_SHIFT, lattice_shift or USUAL_FRAME_SHIFT:
            # Only a lattice tells how long the utterance goes on after its last word.
            excess = len(matrix) * shift - duration
            is_too_long = lattice_shift and excess >= _SLACK_SECONDS
            if len(matrix) and excess > -_SLACK_SECONDS and not is_too_long:
                return matrix, shift
        raise InputError(self.name, f"has {len(matrix)} frames for {duration:.2f} s", remedy, place)


class FrameFeatures(Family):
    name = "frames"
    templates = (*templates_of(name, "*"),)
    options = (
        Option(
            "frame_features", "TABLE", "per-frame features, such as pitch", comes_with_speech=True
        ),
    )

    def __init__(self, saved: Saved, options: OptionValues) -> None:
        super().__init__(saved, options)
        self._table = _FrameTable(str(options["frame_features"]))

    def extract(self, networks: ConfusionNetworks) -> Table:
        if not networks.is_timed:
            raise InputError(
                self._table.name, "cannot be pooled over words with no times", "Give `times`"
            )
        times = np.column_stack((networks.start, networks.end))[networks.word_entries]
        pooled = []
        for index, (first, stop) in enumerate(pairwise(networks.word_offsets)):
            if first == stop:
                continue
            matrix, shift = self._table.find(
                networks.keys[index], networks.duration[index], networks.frame_shift
            )
            begin, end = np.rint(times[first:stop] / shift).astype(int).T
            pooled.append(_pool(matrix, begin, end))
        table: Table = {}
        for name, values in zip(_STATISTICS, np.concatenate(pooled, axis=1), strict=True):
            for number, column in enumerate(values.T, 1):
                table[f"{name}_{number}_of_{values.shape[1]}"] = column
        return table


def _pool(matrix: Column, begin: Column, end: Column) -> Column:
    """By statistic, word and column. The excess is over the utterance's mean."""
    begin = begin.clip(0, len(matrix) - 1)
    end = end.clip(begin + 1, len(matrix))
    usual = matrix.mean(axis=0, dtype=float)

    def word_means(values: Column) -> Column:
        sums = np.pad(values.cumsum(axis=0), ((1, 0), (0, 0)))
        return (sums[end] - sums[begin]) / (end - begin)[:, None]

    excess = word_means(matrix - usual)
    variance = word_means((matrix - usual) ** 2) - excess**2
    return np.stack((excess + usual, excess, np.sqrt(variance.clip(0))))
