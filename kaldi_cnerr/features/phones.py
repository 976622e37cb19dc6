"""Features of the phones that the word and its rivals were spoken with."""

from functools import lru_cache

import numpy as np

from kaldi_cnerr.core.columns import (
    Column,
    Ints,
    group_means,
    ints,
    offsets_of,
    owners,
    sizes_of,
    spans,
)
from kaldi_cnerr.core.edit_distance import similarities
from kaldi_cnerr.core.hashing import symbols
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.family import Family
from kaldi_cnerr.features.table import Table, logit, slot_sums, weighed
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of

TIMED_PHONES = 10
"""How many of a word's phones `timings` holds."""
_SHORTEST = 0.0301
"""No phone is shorter than three frames of 10 ms, or one of 30."""
_NEGLIGIBLE = 1e-4


class PhoneFeatures(Family):
    name = "phones"
    templates = (
        *templates_of(name, "duration", WITH_NEIGHBOURS),
        *templates_of(name, "count hurried rival_similarity agreement count_by_posterior"),
        *templates_of(name, "most_hurried most_drawn_out mean_stretch"),
    )

    def extract(self, networks: ConfusionNetworks) -> Table:
        if (spoken := networks.pronunciations) is None:
            return {}
        entries = networks.word_entries
        counts = sizes_of(spoken.offsets)[entries]
        offsets, phones = offsets_of(counts), spans(spoken.offsets[entries], counts)
        durations = np.maximum(spoken.duration[phones], 0.005)
        count = np.log(np.maximum(counts, 1))

        mass = weighed(networks, "fifth")
        likely = np.flatnonzero(mass > _NEGLIGIBLE)
        alike = np.zeros(len(mass))
        chosen = networks.chosen.take(networks.entry_slots[likely])
        base_phones, codes = _phone_codes(tuple(spoken.names))
        alike[likely] = similarities(base_phones.take(spoken.phone), spoken.offsets, chosen, likely)
        return {
            "count": count,
            "duration": np.log(np.maximum(group_means(durations, offsets), 0.005)),
            "hurried": group_means(1.0 * (durations < _SHORTEST), offsets),
            "rival_similarity": alike[networks.best_rivals],
            "agreement": logit(slot_sums(networks, mass * alike)),
            "count_by_posterior": (count - 1) * logit(weighed(networks, "half")[entries]),
            "timings": _timings(codes.take(spoken.phone[phones]), np.log(durations), offsets),
        }


@lru_cache(maxsize=4)
def _phone_codes(names: tuple[str, ...]) -> tuple[Ints, Column]:
    """Per phone: a number for its name, and a hash of it small enough to be exact as float32."""
    numbers = ints(np.unique(names, return_inverse=True)[1])
    return numbers, 1 + symbols(list(names)) % np.uint64(1 << 23)


def _timings(codes: Column, durations: Column, offsets: Column) -> Column:
    """Words by phones by (code, log duration), for `model.durations`. Code 0 is no phone."""
    word = owners(offsets)
    place = np.arange(len(word)) - offsets.take(word)
    kept = np.flatnonzero(place < TIMED_PHONES)
    cells = 2 * (word[kept] * TIMED_PHONES + place[kept])
    timings = np.zeros((len(offsets) - 1, TIMED_PHONES, 2), np.float32)
    timings.put(cells, codes[kept])
    timings.put(cells + 1, durations[kept])
    return timings
