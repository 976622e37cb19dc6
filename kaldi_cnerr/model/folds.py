"""Share utterances out among folds, so that no fold is tested on speech that another teaches."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from kaldi_cnerr.core.columns import Column

_PERTURBED = re.compile(r"^(?:sp\d(?:\.\d+)?-|rev\d+[-_])+")
"""The prefixes that Kaldi's scripts give to copies at other speeds and in other rooms."""


def original_of(key: str, utt2uniq: Mapping[str, str]) -> str:
    """The utterance or speaker that this one is a copy of, or itself."""
    return _PERTURBED.sub("", utt2uniq.get(key, key))


def voices(speakers: Sequence[str], originals: Sequence[str]) -> Column:
    """A number for each utterance's speaker. Speakers who share an original are one."""
    parent = {speaker: speaker for speaker in speakers}

    def root(speaker: str) -> str:
        while parent[speaker] != speaker:
            parent[speaker] = parent[parent[speaker]]
            speaker = parent[speaker]
        return speaker

    first_speaker: dict[str, str] = {}
    for speaker, original in zip(speakers, originals, strict=True):
        low, high = sorted((root(speaker), root(first_speaker.setdefault(original, speaker))))
        parent[high] = low
    return np.unique(np.array(list(map(root, speakers)), object), return_inverse=True)[1]


def balanced_folds(groups: Column, words: Column, count: int) -> Column:
    """Each utterance's fold: about equal in words, and never splitting a group."""
    sizes = np.bincount(groups, words)
    fold_of = np.zeros(len(sizes), int)
    filled = np.zeros(max(min(count, int(np.count_nonzero(sizes))), 1))
    for group in np.argsort(-sizes, kind="stable"):
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return fold_of[groups]


def consecutive_folds(originals: Column, count: int) -> Column:
    """For too few speakers: runs of utterances, with each copy where its original is."""
    _, first, original = np.unique(originals, return_index=True, return_inverse=True)
    rank = np.argsort(np.argsort(first))[original]
    return rank * min(count, len(first)) // len(first)
