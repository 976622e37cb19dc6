"""Score CTMs against references."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from kaldi_cnerr.core.errors import InputError, counted
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.readers.ctm import read_ctm
from kaldi_cnerr.readers.references import load_references
from kaldi_cnerr.scoring.scored_alignment import ScoredAlignment, align_ctm
from kaldi_cnerr.scoring.span_metrics import segment_figures
from kaldi_cnerr.scoring.summary import Score, score_of, tally_of, with_intervals

logger = logging.getLogger(__name__)


def compare(
    ctms: str | Path | Sequence[str | Path],
    ref: str | Path | None = None,
    *,
    data: str | Path | None = None,
    mode: Literal["all", "present"] = "all",
    case_sensitive: bool | None = None,
    threshold: float = 0.5,
    precision: float | None = None,
    recall: float | None = None,
    by_speaker: bool = False,
    segments: bool = False,
    intervals: bool = True,
) -> list[Score]:
    """Score CTMs against a Kaldi `text` or an STM.

    `mode="present"` leaves out references that have no hypothesis. Given a wanted `precision` or
    `recall` of errors, each CTM is scored at the threshold that reaches it.
    """
    ctms = [ctms] if isinstance(ctms, str | Path) else list(ctms)
    if not ctms:
        raise InputError("CTM", "none was given", "Give at least one")
    if mode not in ("all", "present"):
        raise InputError("mode", f"is {mode!r}", "Give 'all' or 'present'")
    if case_sensitive not in (None, True, False):
        raise InputError("case_sensitive", f"is {case_sensitive!r}", "Give True, False or None")
    if precision is not None and recall is not None:
        raise InputError("precision", "cannot go with recall", "Give one of the two")
    if ref is None and data is None:
        raise InputError(ctms[0], "has no references to be scored against", "Give `ref` or `data`")
    for name, value in ("threshold", threshold), ("precision", precision), ("recall", recall):
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"--{name}", f"{value:g} is out of range", "Give a value from 0 to 1")
    references = load_references(ref, DataDir(data) if data else None)
    judgements = [
        align_ctm(
            read_ctm(ctm), references, present_only=mode == "present", case_sensitive=case_sensitive
        )
        for ctm in ctms
    ]
    scores = []
    for ctm, judged in zip(ctms, judgements, strict=True):
        if unrated := int(np.isnan(judged.confidence).sum()):
            count = counted(unrated, "word")
            logger.warning(f"{ctm}: {count} with no confidence, so only the words are scored")
        if precision is not None or recall is not None:
            threshold = _threshold_for(ctm, judged, precision, recall)
        scores.append(score_of(judged, threshold, by_speaker))
        if segments:
            words = judged.confidence, judged.is_wrong, judged.offsets
            figures = segment_figures(
                *words, scores[-1].substituted, threshold, judged.collapsed_wer
            )
            scores[-1] = replace(scores[-1], segments=figures)
    return with_intervals(scores, judgements) if intervals else scores


def _threshold_for(
    ctm: str | Path, judged: ScoredAlignment, precision: float | None, recall: float | None
) -> float:
    threshold = tally_of(judged).threshold_for(precision, recall)
    if math.isnan(threshold):
        raise InputError(ctm, "no threshold reaches that precision or recall", "Ask for less")
    return threshold
