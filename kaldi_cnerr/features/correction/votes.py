"""What one witness says of each entry."""

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, group_means, owners
from kaldi_cnerr.core.hashing import symbol
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks
from kaldi_cnerr.features.correction.placing import neighbours
from kaldi_cnerr.features.opinion.comparison import entry_symbols, their_support
from kaldi_cnerr.features.table import Table, logit
from kaldi_cnerr.features.witness import Witness


def votes(networks: ConfusionNetworks, witness: Witness, said: Column) -> Table:
    """`said` is the entry of each of its words. In any other slot it votes for the null."""
    slot, utterance = networks.entry_slots, owners(networks.slot_offsets)
    choice = networks.entry_offsets[:-1].copy()
    choice[slot[said]] = said
    is_vote = np.zeros(len(slot))
    is_vote[choice] = 1
    table: Table = {"vote": is_vote}

    # A witness that is lost, or makes words up, disagrees over a long stretch.
    agrees = is_vote[networks.word_entries]
    before, _, after = neighbours(networks)
    for name, word in ("before", before), ("after", after):
        table[f"vote_agreed_{name}"] = is_vote * np.append(agrees, 1)[word][slot]
    overall = group_means(agrees, networks.word_offsets)
    table["vote_agreed_overall"] = is_vote * (overall[utterance][slot] - 0.5)
    lengths = np.log((np.diff(witness.offsets) + 2) / (np.diff(networks.word_offsets) + 2))
    table["vote_length_mismatch"] = is_vote * abs(lengths)[utterance][slot]

    if witness.confidence is not None:
        certainty = logit(witness.confidence.clip(0, 1), 1e-3)
        around = _least_around(networks, witness, slot[said], certainty)
        own = around.copy()
        own[slot[said]] = certainty
        table["vote_certainty"] = is_vote * own[slot]
        table["vote_certainty_around"] = is_vote * around[slot]
        table["vote_certainty_overall"] = (
            is_vote * group_means(certainty, witness.offsets)[utterance][slot]
        )
        table["certainty"] = own[slot]
    if witness.alternatives:
        word_of_slot = np.full(len(choice), -1)
        word_of_slot[slot[said]] = np.arange(len(said))
        ours = entry_symbols(networks, witness.keeps_case)
        ours[networks.word == NULL] = symbol("")
        mass = their_support(witness, word_of_slot[slot], ours)
        table["support"] = np.log1p(1000 * np.where(word_of_slot[slot] < 0, is_vote, mass))
    return table


def _least_around(
    networks: ConfusionNetworks, witness: Witness, slots: Column, certainty: Floats
) -> Floats:
    """Per slot: the lower certainty of the witness's words on either side, or 0 with neither."""
    every, utterance = np.arange(len(networks.chosen)), owners(networks.slot_offsets)
    before, after = slots.searchsorted(every) - 1, slots.searchsorted(every, side="right")
    before[before < witness.offsets[utterance]] = -1
    after[after >= witness.offsets[utterance + 1]] = -1
    padded = np.append(certainty, np.nan)
    return np.nan_to_num(np.fmin(padded[before], padded[after]))
