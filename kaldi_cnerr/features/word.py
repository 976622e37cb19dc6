"""Features of the word: its spelling, its phones and its timing."""

import numpy as np

from kaldi_cnerr.columns import shifted
from kaldi_cnerr.features.table import Aids, Symbols, Table
from kaldi_cnerr.network import Networks
from kaldi_cnerr.scoring.edit_distance import similarities


def extract(networks: Networks, aids: Aids) -> Table:
    entries = networks.word_entries
    table: Table = {
        "identity": Symbols(networks.words, networks.vocabulary),
        "letters": np.log(networks.vocabulary.map(networks.words, len)),
    }
    if not networks.times_are_exact:
        return table
    start, end = networks.start[entries], networks.end[entries]
    duration = np.log(np.maximum(end - start, 0.01))
    table["duration"] = duration
    table["pause"] = np.log(np.maximum(start - shifted(end, networks.word_offsets, -1), 0) + 0.03)
    if spoken := networks.pronunciations:
        phones = np.log(np.maximum(np.diff(spoken.offsets)[entries], 1))
        table["phones"] = phones
        table["phone_duration"] = duration - phones
        table["rival_similarity"] = similarities(
            spoken.phone, spoken.offsets, entries, networks.best_rivals
        )
    return table
