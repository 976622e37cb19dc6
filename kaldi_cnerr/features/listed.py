"""The columns of a user's own table of words, as Kaldi's calibration takes it."""

import numpy as np

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.family import Family, Option, OptionValues, Saved
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.kaldi.tables import read_keyed


class ListedFeatures(Family):
    name = "listed"
    options = (Option("word_feats", "FILE", "lines of 'word id keep length [feature...]'"),)

    def __init__(self, saved: Saved, options: OptionValues) -> None:
        super().__init__(saved, options)
        self.untaught = frozenset(saved["untaught"])
        self._rows = {spelling: row for row, spelling in enumerate(saved["spellings"])}
        self._typical = np.median(saved["values"], axis=0)

    @classmethod
    def prepare(cls, options: OptionValues) -> Saved:
        path = options["word_feats"]
        rows = list(read_keyed(path, is_word=True).values())
        if not rows:
            raise InputError(path, "is empty", "Give a line for each word, or leave the file out")
        width = max(len(rows[0].fields), 4)
        for row in rows:
            row.expect("word id keep length" + " feature" * (width - 4), width)
        values = np.array([[row.number(i, "value") for i in range(2, width)] for row in rows])
        spellings = [row.fields[0] for row in rows]
        untaught = [word for word, keep in zip(spellings, values[:, 0], strict=True) if not keep]
        return {"spellings": spellings, "values": values[:, 1:], "untaught": untaught}

    def extract(self, networks: ConfusionNetworks) -> Table:
        rows = networks.vocabulary.map(networks.words, lambda word: self._rows.get(word, -1))
        is_known = rows >= 0
        values = np.where(is_known[:, None], self.saved["values"][rows], self._typical)
        table: Table = {f"column_{index + 4}": column for index, column in enumerate(values.T)}
        return table | {"is_known": 1.0 * is_known}
