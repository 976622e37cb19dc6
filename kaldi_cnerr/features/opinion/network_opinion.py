"""Another recogniser's lattices or confusion networks, as a witness."""

from collections.abc import Iterable
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kaldi_cnerr.core.columns import Column, kept_offsets, offsets_of
from kaldi_cnerr.core.decode_options import BoundOptions, DecodeOptions
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks
from kaldi_cnerr.core.word_times import word_times
from kaldi_cnerr.core.workers import map_in_order
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.opinion.ctm_opinion import both_keep_case, plain_spellings
from kaldi_cnerr.features.table import LEAST_SUPPORT, weighed
from kaldi_cnerr.features.witness import Alternatives, Witness
from kaldi_cnerr.kaldi.lang_dir import Lang


class _Heard(NamedTuple):
    """One utterance."""

    words: list[str]
    numbers: Column
    """Each word's confidence, start, end and count of alternatives."""
    alternatives: list[str]
    masses: Column


_NOTHING = _Heard([], np.zeros((0, 4)), [], np.zeros(0))


class NetworkOpinion:
    """It is read whole, since its utterances may come in any order. Little is kept of each."""

    def __init__(self, theirs: Corpus, bound: BoundOptions, our_lang: Lang | None) -> None:
        self._heard: dict[str, _Heard] = {}
        self._has_rivals = self._is_timed = self._is_rated = True
        self.options: DecodeOptions | None = None
        with closing(theirs.blocks(bound)) as blocks:
            for networks in map_in_order(lambda b: next(b.build()), blocks, theirs.reading.jobs):
                self._heard.update(zip(networks.keys, _utterances(networks), strict=True))
                self._has_rivals &= networks.has_rivals
                self._is_timed &= networks.times_are_exact
                self._is_rated &= not np.isnan(networks.posterior).any()
                self.options = networks.options
        theirs.conclude()
        spoken = list({word for each in self._heard.values() for word in each.words})
        self._keeps_case = both_keep_case(spoken, our_lang)
        self._plain = dict(zip(spoken, plain_spellings(spoken, our_lang), strict=True))

    def witness(self, keys: list[str]) -> Witness:
        heard = [self._heard.get(key, _NOTHING) for key in keys]
        confidence, start, end, counts = np.concatenate([each.numbers for each in heard]).T
        alternatives = Alternatives(
            offsets_of(counts),
            [self._plain.get(word, word) for each in heard for word in each.alternatives],
            np.concatenate([each.masses for each in heard]),
        )
        return Witness(
            offsets_of([len(each.words) for each in heard]),
            [self._plain[word] for each in heard for word in each.words],
            confidence if self._is_rated else None,
            start if self._is_timed else None,
            end if self._is_timed else None,
            self._keeps_case,
            alternatives if self._has_rivals else None,
        )


def _utterances(networks: ConfusionNetworks) -> Iterable[_Heard]:
    mass, has_word = weighed(networks, "fifth"), networks.word[networks.chosen] != NULL
    kept = np.flatnonzero((mass > LEAST_SUPPORT) & has_word[networks.entry_slots])
    counts = np.diff(kept_offsets(networks.entry_offsets, kept))[networks.word_slots]
    posterior = networks.posterior[networks.word_entries]
    numbers = np.column_stack((posterior, *word_times(networks), counts))
    spellings, masses = networks.vocabulary.spellings, mass[kept]
    others = [spellings[word] if word else "" for word in networks.word[kept].tolist()]
    words, bounds = networks.word_offsets, offsets_of(counts)[networks.word_offsets]
    for sentence, own, theirs in zip(
        networks.sentences(), pairwise(words), pairwise(bounds), strict=True
    ):
        yield _Heard(sentence, numbers[slice(*own)], others[slice(*theirs)], masses[slice(*theirs)])
