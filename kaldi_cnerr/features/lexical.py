"""Which word it is, alone and joined with what surrounds it."""

import numpy as np

from kaldi_cnerr.core.columns import group_argmax, shifted
from kaldi_cnerr.core.hashing import joined, symbol
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.family import Family
from kaldi_cnerr.features.table import Table, weighed
from kaldi_cnerr.features.templates import templates_of


class LexicalFeatures(Family):
    name = "lexical"
    templates = (*templates_of(name, "word ending_* rival with_*", scale=2),)

    def extract(self, networks: ConfusionNetworks) -> Table:
        if networks.supplied and networks.supplied.is_planted:
            return {}  # They would learn which words are planted, not which people get wrong.
        hashed, entries, offsets = (
            networks.vocabulary.hashed,
            networks.word_entries,
            networks.word_offsets,
        )
        word = hashed(networks.words, symbol)
        table: Table = {
            "word": word,
            "length": hashed(networks.words, len),
            "ending_2": hashed(networks.words, _last_two),
            "ending_3": hashed(networks.words, _last_three),
            "with_previous": joined(word, shifted(word, offsets, -1)),
            "with_next": joined(word, shifted(word, offsets, 1)),
            "with_certainty": joined(word, weighed(networks, "half")[entries] > 0.95),
        }
        if networks.times_are_exact:
            duration = np.maximum(networks.end[entries] - networks.start[entries], 0.01)
            table["with_duration"] = joined(word, np.rint(2 * np.log(100 * duration)))
        if networks.has_rivals:
            mass = weighed(networks, "acoustic").copy()
            mass[networks.chosen] = 0
            rivals = group_argmax(mass, networks.entry_offsets)[networks.word_slots]
            table["rival"] = hashed(networks.word[rivals], symbol)
            table["with_rival"] = joined(word, table["rival"])
        return table


def _last_two(spelling: str) -> int:
    return symbol(spelling[-2:])


def _last_three(spelling: str) -> int:
    return symbol(spelling[-3:])
