"""Networks around words that were supplied, in which the decode's own words are the rivals.

The consensus recursion runs once, with the hypothesis fixed, as in Kaldi's lattice-to-ctm-conf with
a one-best. Networks go through it too, as lattices with a state between each slot and the next.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import numpy as np

from kaldi_cnerr.core.columns import (
    Flags,
    Floats,
    Ints,
    coded,
    floats,
    group_argmax,
    ints,
    kept_offsets,
    offsets_of,
    owners,
    reduce_groups,
    runs,
    shifted,
)
from kaldi_cnerr.core.decode_options import DecodeOptions
from kaldi_cnerr.core.errors import error_context
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks, Vocabulary
from kaldi_cnerr.core.subsets import take_pronunciations
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.consensus import Consensus, fixed_consensus
from kaldi_cnerr.lattice.entry_values import entry_means, reweighed
from kaldi_cnerr.lattice.networks import RESCALINGS, ROUGH_BAND, WordLattices, build_networks
from kaldi_cnerr.scoring.labels import TOO_LONG
from kaldi_cnerr.scoring.slot_alignment import PricedSlots, align_with_slots

_USUAL_WORD, _SHORTEST_WORD = 0.3, 0.06
"""Seconds, for a word in whose place nothing was heard."""
_LEAST_STAND_IN = 0.1
"""The posterior that a rival needs, to lend its times to a word that was not heard."""


def around_words(
    decode: WordLattices | ConfusionNetworks,
    sentences: list[list[str]],
    compared: Callable[[str], str],
    options: DecodeOptions | None = None,
    with_evidence: bool = True,
) -> ConfusionNetworks:
    """Networks whose transcripts are the sentences, as spelled. Lattices need `options`."""
    aligner = _Aligner(decode.vocabulary, sentences, compared)
    if isinstance(decode, WordLattices):
        networks = build_networks(decode, options or DecodeOptions(), with_evidence, aligner.align)
    else:
        networks = _from_networks(decode, aligner)
    is_placeless = aligner.is_placeless
    evidence = {
        name: values if name in RESCALINGS else np.where(is_placeless, 0, values)
        for name, values in networks.evidence.items()
    }
    networks = replace(
        networks,
        vocabulary=aligner.vocabulary,
        evidence=evidence,
        has_rivals=True,
    )
    return _with_times_in_gaps(networks, is_placeless[networks.word_entries])


class _Aligner:
    """Aligns one batch. Its words go in a new vocabulary, as other threads share the decode's."""

    def __init__(
        self, known: Vocabulary, sentences: list[list[str]], compared: Callable[[str], str]
    ) -> None:
        self._known, self._compared = known, compared
        self._offsets = offsets_of(list(map(len, sentences)))
        self._spellings, self._words = coded(chain.from_iterable(sentences))
        self.vocabulary = Vocabulary([known.spelling(NULL)], known.fillers)
        self.is_placeless: Flags = np.zeros(0, bool)
        """Per entry: whether it is a supplied word in whose place nothing was heard."""

    def align(self, lattices: Lattices, shares: Floats, is_best: Flags) -> Consensus:
        used, inverse = np.unique(np.append(lattices.word, NULL), return_inverse=True)
        heard = self._known.spell(used[1:])
        spellings = [*heard, *self._spellings]
        _, keys = coded([None, *map(self._compared, spellings)])
        keyed = replace(lattices, word=keys[inverse[:-1]])
        words = keys[len(used) + self._words]
        bands = np.full(len(lattices.keys), ROUGH_BAND, np.int32)
        frames = self._rough_frames(keyed, is_best, words)
        consensus = fixed_consensus(keyed, shares, bands, self._offsets, words, frames)

        ids = ints([NULL, *map(self.vocabulary.add, spellings)])
        supplied = consensus.chosen[consensus.word[consensus.chosen] != NULL]
        word = ids[inverse[consensus.main_arc]]
        word[supplied] = ids[len(used) + self._words]
        main_arc = _with_stand_ins(consensus)
        self.is_placeless = (main_arc < 0) & (word != NULL)
        return replace(consensus, word=word, main_arc=main_arc)

    def _rough_frames(self, lattices: Lattices, is_best: Flags, words: Ints) -> Ints:
        """Where each word falls on the best path, which is near enough to centre the bands."""
        arcs = np.flatnonzero(is_best & (lattices.word != NULL))
        offsets, untimed = kept_offsets(lattices.offsets, arcs), np.full(len(arcs), np.nan)
        slots = PricedSlots(
            offsets,
            offsets_of(np.full(len(arcs), 2)),
            lattices.word[arcs].repeat(2),
            np.tile([1.0, 0.0], len(arcs)),
            np.full(len(arcs), 1.3),
            1.0,
            untimed,
            untimed,
        )
        with error_context(f"the batch from utterance {lattices.keys[0]}", TOO_LONG):
            place, _ = align_with_slots(slots, self._offsets, words, np.full(len(words), np.nan))
        utterance = owners(self._offsets)
        middles = np.append(lattices.begin[arcs] + lattices.frames[arcs] // 2, 0)
        is_after_all = place == offsets[utterance + 1]
        return ints(np.where(is_after_all, lattices.lengths[utterance], middles[place]))


def _with_stand_ins(consensus: Consensus) -> Ints:
    """The main arcs. A word that has none takes that of what was heard in its place."""
    main_arc, chosen = consensus.main_arc.copy(), consensus.chosen
    mass = np.where(consensus.word == NULL, 0, consensus.posterior)
    heard = group_argmax(mass, consensus.entry_offsets)
    is_unheard = (consensus.word[chosen] != NULL) & (main_arc[chosen] < 0)
    borrows = is_unheard & (mass[heard] >= _LEAST_STAND_IN)
    main_arc[chosen[borrows]] = main_arc[heard[borrows]]
    return main_arc


def _from_networks(decode: ConfusionNetworks, aligner: _Aligner) -> ConfusionNetworks:
    """Each entry is an arc, and each slot a frame."""
    slot = decode.entry_slots
    state = ints(slot - decode.slot_offsets[owners(decode.slot_offsets)[slot]])
    no_cost, ones = np.zeros(len(slot)), np.ones_like(state)
    lattices = Lattices(
        keys=decode.keys,
        initial=np.zeros(len(decode.keys), np.int32),
        offsets=ints(decode.entry_offsets[decode.slot_offsets]),
        source=state,
        target=state + ones,
        word=decode.word,
        graph=no_cost,
        acoustic=no_cost,
        frames=ones,
        detail=ones,
        begin=state,
    )
    is_chosen = np.zeros(len(slot), bool)
    is_chosen[decode.chosen] = True
    # A word with no confidence is taken as sure, and mass that a slot lacks as its null arc's.
    mass = floats(np.where(np.isnan(decode.posterior), is_chosen, decode.posterior))
    total = reduce_groups(np.add, mass, decode.entry_offsets)
    mass[decode.entry_offsets[:-1]] += np.maximum(1 - total, 0)
    mass /= np.maximum(total, 1)[slot]
    # A one-best word in doubt is more likely wrong than absent, so it keeps its place.
    shares = mass if decode.has_rivals else floats(is_chosen)
    consensus = aligner.align(lattices, shares, is_chosen)
    rescaled = {name: values for name, values in decode.evidence.items() if name in RESCALINGS}
    averaged = {name: values for name, values in decode.evidence.items() if name not in RESCALINGS}
    posterior, *posteriors = reweighed(
        consensus, np.column_stack([shares, mass, *rescaled.values()])
    )
    start, end, *means = entry_means(consensus, [decode.start, decode.end, *averaged.values()])
    return replace(
        decode,
        slot_offsets=consensus.slot_offsets,
        entry_offsets=consensus.entry_offsets,
        chosen=consensus.chosen,
        word=consensus.word,
        posterior=posterior.clip(0, 1),
        start=start,
        end=end,
        evidence=dict(zip([*averaged, *rescaled], [*means, *posteriors], strict=True)),
        # Entry 0 is a null arc, and so has no phones.
        pronunciations=take_pronunciations(
            decode.pronunciations if len(slot) else None, consensus.main_arc.clip(0)
        ),
    )


def _with_times_in_gaps(networks: ConfusionNetworks, is_placeless: Flags) -> ConfusionNetworks:
    """Each run of such words shares the pause that it lies in, or takes from its neighbours."""
    entries, offsets = networks.word_entries, networks.word_offsets
    start, end = networks.start.copy(), networks.end.copy()
    is_placeless = is_placeless | np.isnan(start[entries])
    firsts, stops = runs(is_placeless, offsets)
    sizes, utterance = stops - firsts, networks.word_utterances[firsts]
    duration = networks.duration[utterance]
    opens, closes = firsts == offsets[utterance], stops == offsets[utterance + 1]
    left = shifted(end[entries], offsets, -1)[firsts]
    right = np.where(closes, duration, shifted(start[entries], offsets, 1)[stops - 1])
    room = np.clip(right - left, sizes * _SHORTEST_WORD, sizes * _USUAL_WORD)
    room = np.where(duration == 0, room, np.minimum(room, duration))
    # At an utterance's edges, the words keep beside the speech.
    begin = np.select([opens, closes], [right - room, left], (left + right - room) / 2)
    begin = np.maximum(np.minimum(begin, duration - room), 0)
    run = owners(offsets_of(sizes))
    words = np.flatnonzero(is_placeless)
    length = (room / sizes)[run]
    start[entries[words]] = begin[run] + (words - firsts[run]) * length
    end[entries[words]] = start[entries[words]] + length
    return replace(networks, start=start, end=end)
