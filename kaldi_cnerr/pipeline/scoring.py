"""Score a CTM against references."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from kaldi_cnerr.errors import InputError, counted, some
from kaldi_cnerr.readers.ctm import CtmWord, read_ctm
from kaldi_cnerr.readers.data_dir import DataDir, read_references
from kaldi_cnerr.scoring import metrics
from kaldi_cnerr.scoring.labels import label

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Score:
    wer: float
    cer: float
    nce: float
    ap_err: float


def score(
    ctm: str | Path,
    ref: str | Path | None = None,
    *,
    data: str | Path | None = None,
    mode: Literal["all", "present"] = "all",
) -> Score:
    """Score a CTM against a Kaldi `text`. `mode="present"` leaves out references with no words."""
    directory = DataDir(data) if data else None
    if ref is None and directory is None:
        raise InputError(ctm, "has no references to be scored against", "Give --ref or --data")
    references = read_references(ref) if ref else directory.references  # type: ignore[union-attr]
    hypotheses = _by_utterance(ctm, directory)
    if unknown := [key for key in hypotheses if key not in references]:
        cause = f"the references lack {counted(len(unknown), 'id')} of it: {some(unknown)}"
        raise InputError(ctm, cause, "Give the references of the data that was decoded")
    if absent := [key for key in references if key not in hypotheses]:
        fate = "scored as deleted" if mode == "all" else "left out"
        logger.warning(f"{ctm}: {counted(len(absent), 'reference')} with no hypothesis, {fate}")
    keys = list(references if mode == "all" else hypotheses)
    words = [hypotheses.get(key, []) for key in keys]
    labels = label([references[key] for key in keys], [[w.text for w in ws] for ws in words])
    confidence = np.array([word.confidence for sentence in words for word in sentence])
    return Score(
        100 * labels.errors / max(int(labels.reference_offsets[-1]), 1),
        metrics.cer(confidence, labels.is_wrong),
        metrics.nce(confidence, labels.is_wrong),
        metrics.average_precision(confidence, labels.is_wrong),
    )


def _by_utterance(ctm: str | Path, data: DataDir | None) -> dict[str, list[CtmWord]]:
    """With segments, a word goes to the first one that ends after its midpoint."""
    ends: dict[tuple[str, str], list[tuple[float, str]]] = {}
    for key, segment in data.segments.items() if data else ():
        ends.setdefault((segment.file, segment.channel), []).append((segment.end or np.inf, key))
    utterances: dict[str, list[CtmWord]] = {}
    for track, words in read_ctm(ctm).items():
        times, keys = zip(*sorted(ends.get(track, [(np.inf, track[0])])), strict=True)
        places = np.searchsorted(times[:-1], [word.start + word.duration / 2 for word in words])
        for word, place in zip(words, places, strict=True):
            utterances.setdefault(keys[place], []).append(word)
    return utterances
