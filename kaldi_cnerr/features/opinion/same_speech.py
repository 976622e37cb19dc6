"""Check that another system heard the same speech as the decode, and all of it."""

import logging
import math
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags
from kaldi_cnerr.core.errors import InputError, abbreviate, counted
from kaldi_cnerr.core.networks import ConfusionNetworks

logger = logging.getLogger(__name__)

_FEW, _MOST_MISSING = 3, 0.1
"""More utterances than this may lack words only if they hold less than this share of ours."""
_LEAST_JOB = 8
"""So many utterances in a row, with no words, are a job that is missing."""
_LEAST_OF_USUAL = 0.5
"""Of the agreement seen in training. Harder speech lowers it too, but by less."""
_CHANCE = 0.15
"""Transcripts of different speech agree on less than this."""


class _WordCounts(NamedTuple):
    ours: int
    theirs: int
    agreed: int


class SameSpeech:
    """One witness's record over one corpus. `compare` fills it, and `conclude` judges it."""

    def __init__(self, source: str | Path, if_partial: str, if_different: str) -> None:
        """An error names the source, and gives one of the two remedies."""
        self._source, self._if_partial, self._if_different = source, if_partial, if_different
        self._seen: dict[str, _WordCounts] = {}
        """Per utterance in which we have words."""

    def note(self, networks: ConfusionNetworks, their_counts: Column, agrees: Flags) -> None:
        ours, agreed = (
            np.bincount(networks.word_utterances[which], minlength=len(networks.keys)).tolist()
            for which in (~networks.is_filler, ~networks.is_filler & agrees)
        )
        all_counts = map(_WordCounts, ours, their_counts.tolist(), agreed)
        for key, counts in zip(networks.keys, all_counts, strict=True):
            if counts.ours:
                self._seen[key] = counts

    @property
    def agreement(self) -> float | None:
        """The share of our words so far that it has too, or None if there were none."""
        words = self._words
        return sum(counts.agreed for counts in self._seen.values()) / words if words else None

    @property
    def _words(self) -> int:
        return sum(counts.ours for counts in self._seen.values())

    def conclude(self, usual_agreement: float | None = None) -> float | None:
        """Refuse a witness that lacks a part of the speech, or is of other speech.

        Returns its agreement, which a model keeps as the usual one.
        """
        self._check_whole()
        if (agreement := self.agreement) is None:
            return None
        least = _CHANCE if usual_agreement is None else _LEAST_OF_USUAL * usual_agreement
        # Four standard errors at least, since errors come in runs.
        if agreement + 2 / math.sqrt(self._words) < least:
            cause = f"agrees with only {agreement:.0%} of the decoded words"
            if usual_agreement is not None:
                cause += f", against {usual_agreement:.0%} in training"
            raise InputError(self._source, cause, self._if_different)
        return agreement

    def _check_whole(self) -> None:
        """A recogniser may hear nothing in an utterance, but not in many, or in a long run."""
        keys = sorted(self._seen)
        is_silent = {key: not self._seen[key].theirs for key in keys}
        if not (silent := [key for key in keys if is_silent[key]]):
            return
        missing = sum(self._seen[key].ours for key in silent) / self._words
        longest = max(len(list(run)) for is_run, run in groupby(is_silent.values()) if is_run)
        cause = f"has no words for {counted(len(silent), 'utterance')}: {abbreviate(silent)}"
        if (
            2 * len(silent) > len(keys)
            or (len(silent) > _FEW and missing > _MOST_MISSING)
            or longest >= _LEAST_JOB
        ):
            raise InputError(self._source, cause, self._if_partial)
        logger.warning(f"{self._source}: {cause}")
