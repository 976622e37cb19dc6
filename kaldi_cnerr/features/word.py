"""Features of the word's length and timing."""

import numpy as np

from kaldi_cnerr.columns import shifted
from kaldi_cnerr.features.table import Aids, Table
from kaldi_cnerr.network import Networks


def extract(networks: Networks, aids: Aids) -> Table:
    table: Table = {"letters": np.log(networks.vocabulary.hashed(networks.words, len))}
    if networks.times_are_exact:
        start, end = networks.start[networks.word_entries], networks.end[networks.word_entries]
        pause = np.maximum(start - shifted(end, networks.word_offsets, -1), 0)
        table["duration"] = np.log(np.maximum(end - start, 0.01))
        table["pause"] = np.log(pause + 0.03)
    return table
