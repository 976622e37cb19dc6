"""What a language model thinks of each word, and of its rivals in its place."""

from collections.abc import Callable

import numpy as np

from kaldi_cnerr.core.columns import Column, offsets_of, owners, reduce_groups, shifted
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks
from kaldi_cnerr.features.lm_edits import Edits, LanguageModel
from kaldi_cnerr.features.table import Table, slot_sums, support, weighed

RESCORED = "posterior_acoustic posterior_half mean_gain"
"""The strongest of the features that `rescore` gives."""

_WORST_GAIN = -15.0
_FLOOR = 1e-4


def rescore(
    networks: ConfusionNetworks,
    model: LanguageModel,
    least_mass: float,
    most_rivals: int,
    look_ahead: Callable[[Column, Column], Column] | None = None,
) -> Table:
    """Rivals are tried if their flattened posterior is high enough, the null arc among them.

    `look_ahead` gives that field of `Edits`, from each rival's mass and its rank in its slot.
    """
    mass = weighed(networks, "fifth")
    rivals, position, rank = _serious_rivals(networks, mass, least_mass, most_rivals)
    words, offsets = networks.words, networks.word_offsets
    edits = Edits(
        networks.vocabulary,
        words,
        offsets,
        position,
        networks.word[rivals],
        look_ahead=look_ahead(mass[rivals], rank) if look_ahead else None,
    )
    rated = model.rate(edits)
    table: Table = {"word": rated.word, "second_next": shifted(rated.word, offsets, 2, -6)}
    if not networks.has_rivals:
        return table

    gain = rated.gain.clip(2 * _WORST_GAIN, -2 * _WORST_GAIN)
    tried = offsets_of(np.bincount(position, minlength=len(words)))
    table["best_gain"] = reduce_groups(np.maximum, gain, tried, _WORST_GAIN).clip(_WORST_GAIN)
    total = reduce_groups(np.add, mass[rivals], tried)
    table["mean_gain"] = reduce_groups(np.add, mass[rivals] * gain, tried) / (total + 0.02)
    for rescaling, weight in ("acoustic", 1.0), ("half", 0.5):
        rescored = weighed(networks, rescaling).copy()
        own = rescored[networks.word_entries]
        rescored[rivals] *= np.exp(weight * gain)
        rescored[networks.word_entries] = 0
        others = slot_sums(networks, rescored)
        table[f"posterior_{rescaling}"] = np.log((own + _FLOOR) / (others + _FLOOR))
    return table


def entry_gains(networks: ConfusionNetworks, model: LanguageModel, least_support: float) -> Table:
    """How much likelier each serious entry would make its sentence, were it chosen."""
    slot = networks.entry_slots
    position = networks.word_slots.searchsorted(slot)
    inserts = networks.word[networks.chosen[slot]] == NULL
    is_tried = support(networks) > least_support
    # A word after the last has none to go before.
    is_tried &= position < networks.word_offsets[1:][owners(networks.slot_offsets)[slot]]
    is_tried[networks.chosen] = False
    gain, tried = np.zeros(len(slot)), np.flatnonzero(is_tried)
    if len(tried):
        sentences = networks.vocabulary, networks.words, networks.word_offsets
        edits = Edits(*sentences, position[tried], networks.word[tried], inserts[tried])
        gain[tried] = model.rate(edits).gain.clip(2 * _WORST_GAIN, -2 * _WORST_GAIN)
    is_tried[networks.chosen] = True
    return {"gain": gain, "is_untried": 1.0 * ~is_tried}


def _serious_rivals(
    networks: ConfusionNetworks, mass: Column, least_mass: float, most: int
) -> tuple[Column, Column, Column]:
    """Their entries, the word that each stands against, and its rank there, from 0."""
    word_of_slot = np.full(len(networks.chosen), -1)
    word_of_slot[networks.word_slots] = np.arange(len(networks.words))
    is_serious = (mass > least_mass) & networks.has_rivals
    is_serious[networks.chosen] = False
    entries = np.flatnonzero(is_serious)
    position = word_of_slot[networks.entry_slots[entries]]
    # By word, and within a word by falling mass.
    order = np.argsort(position - mass[entries] / 2, kind="stable")
    entries, position = entries[order], position[order]
    rank = np.arange(len(order)) - np.searchsorted(position, position)
    kept = (position >= 0) & (rank < most)
    return entries[kept], position[kept], rank[kept]
