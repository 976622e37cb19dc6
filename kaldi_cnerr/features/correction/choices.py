"""The choices that each slot offers, as the rows of a table."""

from enum import IntEnum

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Ints, ints, kept_offsets, offsets_of, owners
from kaldi_cnerr.core.edit_distance import similarities
from kaldi_cnerr.core.hashing import folded_symbol
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks, Vocabulary
from kaldi_cnerr.core.records import record
from kaldi_cnerr.core.utterances import LEAST_RIVAL
from kaldi_cnerr.features.correction.placing import slot_spans
from kaldi_cnerr.features.correction.votes import votes
from kaldi_cnerr.features.correction.widening import Widened, widen
from kaldi_cnerr.features.extractor import Extractor
from kaldi_cnerr.features.table import LEAST_SUPPORT, Table, logit, support
from kaldi_cnerr.lattice.networks import RESCALINGS

ENTRY = "entry"
"""Stands for a family in the names of the features that are made here."""
ACTION, WORDS_BEFORE = "action", "words_before"
"""Columns that are no features. The second counts the utterance's words before the slot."""


class Action(IntEnum):
    """What choosing a row would do. The numbers are part of the model format."""

    KEEP_WORD = 0
    SUBSTITUTE = 1
    DELETE = 2
    OTHER_FOR_WORD = 3
    """No choice, but the chance that what was said is none of the slot's entries."""
    KEEP_GAP = 4
    INSERT = 5
    OTHER_FOR_GAP = 6


NULLS = Action.DELETE, Action.KEEP_GAP
KEEPS = Action.KEEP_WORD, Action.KEEP_GAP
OTHERS = Action.OTHER_FOR_WORD, Action.OTHER_FOR_GAP


@record
class Choices:
    """A slot's rows are its null, its serious words, and last "other". A bare gap has none."""

    widened: Widened
    table: Table
    offsets: Ints
    """Utterance to rows."""
    entry: Column
    """Per row. That of "other" is the chosen entry, whose features it has."""


def slot_rows(action: Column) -> Ints:
    """Slot to rows."""
    return ints(np.append(np.flatnonzero(np.isin(action, NULLS)), len(action)))


def find_choices(
    original: ConfusionNetworks, extractor: Extractor, lexicon: Vocabulary | None
) -> Choices:
    """Call it after `extractor.extract`. `lexicon` has the recogniser's words, if known."""
    witnesses = extractor.witnesses(original)
    widened = widen(original, witnesses, lexicon or original.vocabulary)
    networks = widened.networks
    table = {f"{ENTRY}.{name}": column for name, column in _own_features(networks).items()}
    is_known = None
    if lexicon and witnesses:
        listed = [word in lexicon.ids for word in networks.vocabulary.spellings]
        is_known = np.array([True, *listed[1:]])[networks.word]
    for source, witness in witnesses.items():
        own = votes(networks, witness, widened.said[source])
        if is_known is not None:
            own["vote_unknown"] = own["vote"] * ~is_known
        table |= {f"{source}.{name}": column for name, column in own.items()}
    table |= extractor.extract_entries(networks)

    entry, is_other = _rows(networks)
    table = {name: column[entry] for name, column in table.items()}
    slot = networks.entry_slots[entry]
    table[ACTION] = _actions(networks, entry, is_other)
    table[f"{ENTRY}.likeness"] = _likeness(networks, entry, networks.chosen[slot])
    first_word = networks.word_offsets[owners(networks.slot_offsets)[slot]]
    table[WORDS_BEFORE] = networks.word_slots.searchsorted(slot) - first_word
    return Choices(widened, table, kept_offsets(networks.slot_offsets, slot), entry)


def _rows(networks: ConfusionNetworks) -> tuple[Column, Flags]:
    is_serious = (support(networks) > LEAST_SUPPORT) | (networks.posterior >= LEAST_RIVAL)
    is_serious[networks.chosen] = True
    slots = np.unique(networks.entry_slots[is_serious & (networks.word != NULL)])
    nulls = networks.entry_offsets[:-1]
    is_serious[nulls] = False
    is_serious[nulls[slots]] = True
    entry = np.concatenate((np.flatnonzero(is_serious), networks.chosen[slots]))
    order = np.argsort(networks.entry_slots[entry], kind="stable")
    return entry[order], order >= len(entry) - len(slots)


def _actions(networks: ConfusionNetworks, entry: Column, is_other: Flags) -> Column:
    chosen, is_null = networks.chosen[networks.entry_slots[entry]], networks.word[entry] == NULL
    for_word = np.select(
        [is_other, is_null, entry == chosen],
        [Action.OTHER_FOR_WORD, Action.DELETE, Action.KEEP_WORD],
        Action.SUBSTITUTE,
    )
    for_gap = np.select([is_other, is_null], [Action.OTHER_FOR_GAP, Action.KEEP_GAP], Action.INSERT)
    return np.where(networks.word[chosen] == NULL, for_gap, for_word)


def _own_features(networks: ConfusionNetworks) -> Table:
    is_word, vocabulary = networks.word != NULL, networks.vocabulary
    table: Table = {
        "word": vocabulary.hashed(networks.word, folded_symbol),
        "letters": is_word * np.log(vocabulary.hashed(networks.word, len)),
    }
    if not np.isnan(networks.posterior).any():
        table["posterior"] = logit(networks.posterior, 1e-4)
    for name in RESCALINGS:
        if name in networks.evidence:
            table[f"posterior_{name}"] = logit(networks.evidence[name], 1e-3)
    if networks.times_are_exact:
        start, end = slot_spans(networks)
        table["room"] = np.log(np.maximum(end - start, 0) + 0.03)[networks.entry_slots]
    return table


def _likeness(networks: ConfusionNetworks, these: Column, those: Column) -> Column:
    """Of the entries' spellings."""
    spellings = ["", *networks.vocabulary.spellings[1:]]
    letters, offsets = ints([*map(ord, "".join(spellings))]), offsets_of([*map(len, spellings)])
    return similarities(letters, offsets, networks.word[these], networks.word[those])
