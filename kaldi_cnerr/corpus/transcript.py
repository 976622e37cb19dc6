"""A supplied transcript: the words to be judged, in place of the decode's own."""

import logging
import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from kaldi_cnerr.core.columns import reduce_groups, sizes_of
from kaldi_cnerr.core.decode_options import DecodeOptions
from kaldi_cnerr.core.errors import InputError, abbreviate, counted
from kaldi_cnerr.core.networks import ConfusionNetworks, Supplied, Vocabulary
from kaldi_cnerr.corpus.planting import Planter
from kaldi_cnerr.corpus.speller import speller
from kaldi_cnerr.corpus.supplied import around_words
from kaldi_cnerr.kaldi.data_dir import read_references
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.kaldi.tables import read_rows
from kaldi_cnerr.lattice.networks import WordLattices
from kaldi_cnerr.readers.references import Ref, split_references
from kaldi_cnerr.readers.stm import is_stm
from kaldi_cnerr.scoring.case import case_counts, comparable, is_prose, unpunctuated

logger = logging.getLogger(__name__)

_CHANCE = 0.2
"""The words of other speech have a mean posterior below this."""
_FEWEST_WORDS = 4
"""A shorter utterance may be wholly misheard."""


class Transcript:
    """It also keeps a record, over one corpus, of how much of it was heard."""

    def __init__(self, text: Ref, lang: Lang | None) -> None:
        self.source = "`transcript`" if isinstance(text, Mapping) else str(text)
        self.words = _read(text)
        distinct = set(chain.from_iterable(self.words.values()))
        if "<eps>" in distinct:
            raise InputError(self.source, "has <eps>, which is no word", "Take it out")
        # With no vocabulary, only each batch's words could decide, and not all alike.
        known = lang.vocabulary.spellings if lang else []
        self._keeps_case = case_counts(known, distinct) and not is_prose(distinct)
        self._punctuated = {comparable(w, self._keeps_case) for w in known if unpunctuated(w) != w}
        self._lexicon = lang.vocabulary if lang else None
        self._planter: Planter | None = None
        self._heard: dict[str, tuple[float, int]] = {}
        """Per utterance: the sum of its words' posteriors, and their number."""

    def plant_errors(self) -> None:
        """From now on."""
        self._planter = Planter(self.words)
        logger.info(f"{self.source} has the references' words, so errors are planted in it")

    def networks(
        self,
        decode: WordLattices | ConfusionNetworks,
        options: DecodeOptions | None = None,
        with_evidence: bool = True,
    ) -> ConfusionNetworks:
        keys = decode.lattices.keys if isinstance(decode, WordLattices) else decode.keys
        sentences = [self.words[key] for key in keys]
        is_last = with_evidence and not self._planter
        networks = around_words(decode, sentences, self._compared, options, is_last)
        offsets = networks.word_offsets
        mass = reduce_groups(np.add, networks.posterior[networks.word_entries], offsets)
        records = zip(mass.tolist(), sizes_of(offsets).tolist(), strict=True)
        self._heard.update(zip(keys, records, strict=True))
        if self._planter:
            sentences = self._planter.plant(networks)
            networks = around_words(decode, sentences, self._compared, options, with_evidence)
        spell = speller(self._lexicon or decode.vocabulary, self._keeps_case)
        written = networks.vocabulary
        plain = Vocabulary((spell(self._compared(w)) for w in written.spellings), written.fillers)
        has_rivals = isinstance(decode, WordLattices) or decode.has_rivals
        return replace(networks, supplied=Supplied(has_rivals, plain, bool(self._planter)))

    def _compared(self, word: str) -> str:
        """Punctuation counts only where the vocabulary has it in the word, as in `a.`."""
        plain = comparable(word, self._keeps_case)
        return plain if plain in self._punctuated else unpunctuated(plain)

    def conclude(self, decoded: Collection[str], is_whole: bool, others: Collection[str]) -> None:
        """`is_whole` is false for one job's share of a decode. `others` may be in other jobs'."""
        lacking = [key for key in decoded if key not in self.words]
        if lacking and len(lacking) == len(decoded) and self.words.keys().isdisjoint(others):
            cause = (
                f"has none of the decoded utterances: its first is {next(iter(self.words))}, "
                f"and the decode's {lacking[0]}"
            )
            raise InputError(self.source, cause, "Give a Kaldi text with the decode's ids")
        self._check_same_speech()
        if lacking:
            count = counted(len(lacking), "decoded utterance")
            logger.warning(f"{self.source}: left out {count} that it lacks: {abbreviate(lacking)}")
        if is_whole and (undecoded := [key for key in self.words if key not in decoded]):
            count = counted(len(undecoded), "utterance")
            logger.warning(
                f"{self.source}: left out {count} with no decode: {abbreviate(undecoded)}"
            )

    def _check_same_speech(self) -> None:
        heard = sum(mass for mass, _ in self._heard.values())
        words = sum(count for _, count in self._heard.values())
        # With a margin for chance, which is wide since errors come in runs.
        if words and heard / words + 1 / math.sqrt(words) < _CHANCE:
            cause = f"only {heard / words:.0%} of its {words:,} words were heard"
            remedy = "Give the transcript of this speech, spelled as the recogniser spells"
            raise InputError(self.source, cause, remedy)
        strangers = sorted(
            key
            for key, (mass, count) in self._heard.items()
            if count >= _FEWEST_WORDS and mass < _CHANCE * count
        )
        if strangers:
            logger.warning(
                f"{self.source}: hardly a word was heard of "
                f"{counted(len(strangers), 'utterance')}, which may be of other speech: "
                f"{abbreviate(strangers)}"
            )


def _read(text: Ref) -> dict[str, list[str]]:
    if isinstance(text, Mapping):
        try:
            return split_references(text)
        except InputError as fault:
            raise InputError("`transcript`", fault.cause, fault.remedy) from None
    rows = list(read_rows(text))
    if rows and is_stm(rows):
        raise InputError(text, "is an STM", "Give a Kaldi text, of 'utterance word...' lines")
    return read_references(text, rows)
