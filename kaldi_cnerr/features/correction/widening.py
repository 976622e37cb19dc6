"""Add the witnesses' words to the networks, so that correction can choose them."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, ints, offsets_of, owners, reduce_groups
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks, Vocabulary
from kaldi_cnerr.core.records import record
from kaldi_cnerr.corpus.speller import speller
from kaldi_cnerr.features.correction.placing import neighbours, place, slot_spans
from kaldi_cnerr.features.table import VOTES
from kaldi_cnerr.features.witness import Witness
from kaldi_cnerr.lattice.networks import RESCALINGS
from kaldi_cnerr.scoring.case import comparable

_USUAL_WORD, _SHORTEST_WORD = 0.2, 0.03
"""Seconds."""


@record
class Widened:
    networks: ConfusionNetworks
    """With the same transcripts. A new entry has no posterior, and a new slot's null has it all."""
    original: Column
    """The entries that were there before, in their order."""
    said: dict[str, Column]
    """Per witness and word: its entry."""


def widen(
    networks: ConfusionNetworks, witnesses: Mapping[str, Witness], known: Vocabulary
) -> Widened:
    """New words are spelled as `known` has them, or in its case."""
    # A vocabulary of their own, since it grows, and other threads share the old one.
    used, word = np.unique(np.append(networks.word, NULL), return_inverse=True)
    vocabulary = Vocabulary(networks.vocabulary.spell(used), networks.vocabulary.fillers)
    networks = replace(
        networks,
        vocabulary=vocabulary,
        word=ints(word[:-1]),
        has_rivals=True,
        evidence={**networks.evidence, VOTES: np.zeros(len(networks.word))},
        pronunciations=None,
    )
    original, said = np.arange(len(networks.word)), dict[str, Column]()
    for name, witness in witnesses.items():
        networks, moved, entries = _add(networks, witness, speller(known, witness.keeps_case))
        original, said = moved[original], {other: moved[own] for other, own in said.items()}
        said[name] = entries
    return Widened(_all_timed(networks), original, said)


def _add(
    networks: ConfusionNetworks, witness: Witness, spell: Callable[[str], str]
) -> tuple[ConfusionNetworks, Column, Column]:
    """The wider networks, where each old entry went, and the entry of each of its words."""
    start, end = _times(networks, witness)
    placed = place(
        networks,
        [comparable(word, witness.keeps_case) for word in networks.vocabulary.spellings],
        witness.offsets,
        [comparable(word, witness.keeps_case) for word in witness.words],
        (start + end) / 2,
    )
    extra, new = np.flatnonzero(placed.is_extra), np.flatnonzero(placed.entry < 0)
    old_slots = np.arange(len(networks.chosen))
    old_slots += placed.slot[extra].searchsorted(old_slots, side="right")
    new_slots = placed.slot[extra] + np.arange(len(extra))
    slot_of_word = np.append(old_slots, 0)[placed.slot]
    slot_of_word[extra] = new_slots

    # The old entries, the new slots' nulls and the new words, and then all in order of slot.
    slots = np.concatenate((old_slots[networks.entry_slots], new_slots, slot_of_word[new]))
    order = np.argsort(slots, kind="stable")
    moved, old = np.argsort(order), len(networks.word)

    def column(values: Column, of_nulls: float, of_words: Column | float) -> Column:
        added = np.full(len(extra), of_nulls), np.broadcast_to(of_words, len(new))
        return np.concatenate((values, *added))[order]

    entry_offsets = offsets_of(np.bincount(slots))
    chosen = entry_offsets[:-1].copy()
    chosen[old_slots] = moved[networks.chosen]
    entries = placed.entry.copy()
    entries[new] = old + len(extra) + np.arange(len(new))
    entries = moved[entries]
    words = ints([networks.vocabulary.add(spell(witness.words[at])) for at in new.tolist()])
    evidence = {name: column(values, 0, 0) for name, values in networks.evidence.items()}
    for name in evidence.keys() & RESCALINGS.keys():
        evidence[name][entry_offsets[new_slots]] = 1
    evidence[VOTES][entries] += 1
    is_passed = np.ones(len(chosen), bool)
    is_passed[slot_of_word] = False
    evidence[VOTES][entry_offsets[:-1][is_passed]] += 1
    wider = replace(
        networks,
        slot_offsets=ints(networks.slot_offsets + extra.searchsorted(witness.offsets)),
        entry_offsets=entry_offsets,
        chosen=chosen,
        word=ints(column(networks.word, NULL, words)),
        posterior=column(networks.posterior, 1, 0),
        start=column(networks.start, np.nan, start[new]),
        end=column(networks.end, np.nan, end[new]),
        evidence=evidence,
    )
    return wider, moved[:old], entries


def _times(networks: ConfusionNetworks, witness: Witness) -> tuple[Floats, Floats]:
    """Of its words. They are NaN unless they can be held against ours."""
    if witness.start is None or witness.end is None or not networks.times_are_exact:
        return np.full(len(witness.words), np.nan), np.full(len(witness.words), np.nan)
    return _inside(witness.start, witness.end, networks.duration[owners(witness.offsets)])


def _inside(start: Floats, end: Floats, duration: Floats) -> tuple[Floats, Floats]:
    end = np.minimum(np.maximum(end, _SHORTEST_WORD), duration)
    return np.maximum(np.minimum(start, end - _SHORTEST_WORD), 0), end


def _all_timed(networks: ConfusionNetworks) -> ConfusionNetworks:
    """A word with no times takes those of its slot's word, or a place in the middle of its gap."""
    is_untimed = np.isnan(networks.start) & (networks.word != NULL)
    if not networks.is_timed or not is_untimed.any():
        return networks
    start, end = slot_spans(networks)
    before, own, after = neighbours(networks)
    utterance = owners(networks.slot_offsets)
    is_wanted = reduce_groups(np.logical_or, is_untimed, networks.entry_offsets)
    slots = np.flatnonzero(is_wanted & (own < 0))
    gap = networks.word_slots.searchsorted(slots) + utterance[slots]
    first, stop = gap.searchsorted(gap), gap.searchsorted(gap, side="right")
    room = (stop - first) * _USUAL_WORD
    begin = (start[slots] + end[slots] - room) / 2
    # At an utterance's edges, the words keep beside the speech.
    begin = np.where((before[slots] < 0) & (after[slots] >= 0), end[slots] - room, begin)
    begin = np.where((before[slots] >= 0) & (after[slots] < 0), start[slots], begin)
    duration = networks.duration[utterance[slots]]
    begin = np.maximum(np.minimum(begin, duration - room), 0)
    length = np.minimum(room, duration) / (stop - first)
    start[slots] = begin + (np.arange(len(slots)) - first) * length
    end[slots] = start[slots] + length
    return replace(
        networks,
        start=np.where(is_untimed, start[networks.entry_slots], networks.start),
        end=np.where(is_untimed, end[networks.entry_slots], networks.end),
    )
