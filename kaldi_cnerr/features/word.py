"""Features of the word's length and timing."""

import numpy as np

from kaldi_cnerr.core.columns import shifted
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.family import Family
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of


class WordFeatures(Family):
    name = "word"
    templates = (
        *templates_of(name, "duration", WITH_NEIGHBOURS),
        *templates_of(name, "letters"),
        *templates_of(name, "pause", (0, 1)),
    )

    def extract(self, networks: ConfusionNetworks) -> Table:
        table: Table = {"letters": np.log(networks.vocabulary.hashed(networks.words, len))}
        if networks.times_are_exact:
            start, end = networks.start[networks.word_entries], networks.end[networks.word_entries]
            pause = np.maximum(start - shifted(end, networks.word_offsets, -1), 0)
            table["duration"] = np.log(np.maximum(end - start, 0.01))
            table["pause"] = np.log(pause + 0.03)
        return table
