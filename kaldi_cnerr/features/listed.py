"""The columns of a user's own table of words."""

import numpy as np

from kaldi_cnerr.features.table import Aids, Table
from kaldi_cnerr.network import Networks


def extract(networks: Networks, aids: Aids) -> Table:
    if (listing := aids.listed) is None:
        return {}
    rows = networks.vocabulary.map(networks.words, lambda word: listing.rows.get(word, -1))
    values = np.where(rows[:, None] < 0, listing.typical, listing.values[rows.astype(int)])
    table: Table = {f"column_{index + 4}": column for index, column in enumerate(values.T)}
    return table | {"is_known": 1.0 * (rows >= 0)}
