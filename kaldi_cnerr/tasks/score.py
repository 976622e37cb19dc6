"""Score CTMs, or transcripts in memory, against references."""

import io
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from kaldi_cnerr.core.columns import coded, ints, offsets_of, owners
from kaldi_cnerr.core.ctm import Ctm
from kaldi_cnerr.core.errors import InputError, counted
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.readers.ctm import parse_ctm, read_ctm
from kaldi_cnerr.readers.references import Ref, load_references
from kaldi_cnerr.scoring.characters import UNITS, Unit
from kaldi_cnerr.scoring.promise import Sample, find_promise
from kaldi_cnerr.scoring.references import References, TextReferences
from kaldi_cnerr.scoring.scored_alignment import ScoredAlignment, align_ctm
from kaldi_cnerr.scoring.span_metrics import span_metrics
from kaldi_cnerr.scoring.summary import Score, score_of, tally_of, with_intervals
from kaldi_cnerr.tasks.checks import (
    check_choice,
    check_numbers,
    check_paths,
    check_threshold,
    wrong_argument,
)

logger = logging.getLogger(__name__)

_IN_MEMORY = "transcripts"


@dataclass(frozen=True, eq=False)
class ScoredCorpus:
    batches: list[Scored]
    data: DataDir | None


Hypothesis: TypeAlias = str | Path | ScoredCorpus


def score(
    ctm: Hypothesis,
    ref: Ref | None = None,
    *,
    data: str | Path | None = None,
    mode: Literal["all", "present"] = "all",
    unit: Unit = "word",
    threshold: float = 0.5,
    accept_error: float | None = None,
) -> Score:
    """Measure words and their confidences against references, aligning as `sclite -F -D` does.

    Args:
        ctm: `Transcripts`, or the path of anyone's CTM.
        ref: A dict from id to words, or the path of a Kaldi `text` or an STM. With None, the
            data's `text` is used.
        data: A data directory, for speakers and segments. With None, that of the transcripts.
        mode: "present" leaves out the references that have no hypothesis.
        unit: "char" counts characters, each with its word's confidence, as `sclite -c NOASCII`.
        threshold: Words below it count as flagged.
        accept_error: A percentage. The threshold is then the lowest at which, with 95% confidence,
            no more of the accepted words are wrong. If the data cannot support that, it is NaN,
            and a warning is logged that says what would.

    Returns:
        A `Score`. `compare` has more options.

    Raises:
        InputError: If an argument or a file is wrong, or no id is among the references.

    Example:
        >>> first = transcripts[0]
        >>> score(transcripts[:1], {first.id: [word.text for word in first.words]}).wer
        0.0
    """
    if not isinstance(ctm, Hypothesis):
        raise wrong_argument("ctm", ctm, "Transcripts or a CTM's path")
    return compare(
        [ctm],
        ref,
        data=data,
        mode=mode,
        unit=unit,
        threshold=threshold,
        accept_error=accept_error,
        intervals=False,
    )[0]


def compare(
    ctms: Hypothesis | Sequence[Hypothesis],
    ref: Ref | None = None,
    *,
    data: str | Path | None = None,
    mode: Literal["all", "present"] = "all",
    unit: Unit = "word",
    case_sensitive: bool | None = None,
    threshold: float = 0.5,
    precision: float | None = None,
    recall: float | None = None,
    accept_error: float | None = None,
    by_speaker: bool = False,
    segments: bool = False,
    intervals: bool = True,
) -> list[Score]:
    """Score several systems against the same references.

    Args:
        ctms: A list of `Transcripts` or paths of CTMs, or just one.
        ref, data, mode, unit, threshold, accept_error: As for `score`.
        case_sensitive: With None, case counts only if both sides use it to tell words apart.
        precision, recall: One of them, wanted for errors. Each system is then scored at the
            threshold that reaches it.
        by_speaker: Whether to fill in `Score.by_speaker`.
        segments: Whether to fill in `Score.segments`.
        intervals: Whether to fill in `Score.intervals` and `Score.differences`.

    Returns:
        A `Score` for each, in order.

    Raises:
        InputError: As `score` does, or if no threshold reaches the precision or recall.

    Example:
        >>> plain, trained = compare([apply(transcripts, posterior=True), transcripts])
        >>> trained.nce > plain.nce
        True
    """
    hyps = [ctms] if isinstance(ctms, Hypothesis) else ctms
    if not (isinstance(hyps, Sequence) and hyps and all(isinstance(h, Hypothesis) for h in hyps)):
        raise wrong_argument("ctms", ctms, "at least one: Transcripts or a CTM's path")
    check_ref(ref)
    check_paths(data=data)
    check_choice("mode", mode, ("all", "present"))
    check_choice("unit", unit, UNITS)
    check_choice("case_sensitive", case_sensitive, (True, False, None))
    check_threshold(threshold)
    check_numbers(0, 1, precision=precision, recall=recall)
    check_numbers(0, 100, accept_error=accept_error)
    aims = {"precision": precision, "recall": recall, "accept_error": accept_error}
    given = [f"`{name}`" for name, aim in aims.items() if aim is not None]
    if len(given) > 1:
        raise InputError(given[0], f"cannot go with {given[1]}", "Give one of the two")
    names = [_IN_MEMORY if isinstance(hyp, ScoredCorpus) else hyp for hyp in hyps]
    own = [hyp.data for hyp in hyps if isinstance(hyp, ScoredCorpus) and hyp.data]
    data_dir = DataDir(data) if data else next(iter(own), None)
    if ref is None and data_dir is None:
        raise InputError(names[0], "has no references to be scored against", "Give `ref` or `data`")

    references = load_references(ref, data_dir)
    alignments = [
        _align(h, references, data_dir, mode == "present", case_sensitive, unit) for h in hyps
    ]
    has_speakers = not isinstance(references, TextReferences) or (data_dir and data_dir.speakers)
    if accept_error is not None and not has_speakers:
        logger.warning(
            "with no utt2spk, each utterance is a speaker, and the bound may be too low. "
            "Give `data` that has one"
        )
    scores = []
    for name, aligned in zip(names, alignments, strict=True):
        if unrated := int(np.isnan(aligned.confidence).sum()):
            count = counted(unrated, "word" if unit == "word" else "character")
            logger.warning(f"{name}: {count} with no confidence, so only the words are scored")
        if precision is not None or recall is not None:
            threshold = tally_of(aligned).threshold_for(precision, recall)
            if math.isnan(threshold):
                cause = "no threshold reaches that precision or recall"
                raise InputError(name, cause, "Ask for less")
        bound = math.nan
        if accept_error is not None:
            utterance = owners(aligned.offsets)
            sample = Sample(aligned.confidence, aligned.is_wrong, aligned.speaker, utterance)
            threshold, bound = find_promise(sample, accept_error, str(name))
        found = replace(score_of(aligned, threshold, by_speaker), accepted_error_bound=bound)
        if segments:
            words = aligned.confidence, aligned.is_wrong, aligned.offsets
            metrics = span_metrics(*words, found.substituted, threshold, aligned.collapsed_wer)
            found = replace(found, segments=metrics)
        scores.append(found)
    return with_intervals(scores, alignments) if intervals else scores


def check_ref(ref: object) -> None:
    if not isinstance(ref, str | Path | Mapping | None):
        raise wrong_argument("ref", ref, "a dict from id to words, or a path")


def _align(
    hyp: Hypothesis,
    references: References,
    data: DataDir | None,
    present_only: bool,
    case_sensitive: bool | None,
    unit: Unit,
) -> ScoredAlignment:
    if not isinstance(hyp, ScoredCorpus):
        ctm = read_ctm(hyp)
    else:
        keys = {key for batch in hyp.batches for key in batch.networks.keys}
        if not keys:
            raise InputError(_IN_MEMORY, "there are no utterances", "Give at least one")
        is_by_id = isinstance(references, TextReferences) and (
            not references.segments or not keys.isdisjoint(references.utterances)
        )
        ctm = _by_utterance(hyp.batches) if is_by_id else _as_written(hyp.batches, data)
        if isinstance(references, TextReferences) and is_by_id:
            references = replace(references, segments={})
            # Unlike a CTM, they show an utterance that was decoded to no words.
            if present_only and not keys.isdisjoint(references.utterances):
                references, present_only = references.only(keys), False
    return align_ctm(
        ctm, references, present_only=present_only, case_sensitive=case_sensitive, unit=unit
    )


def _by_utterance(batches: list[Scored]) -> Ctm:
    """Only the order of the words counts, so input with no times can be scored too."""
    sentences = [sentence for batch in batches for sentence in batch.networks.sentences()]
    vocabulary, word = coded(word for sentence in sentences for word in sentence)
    rows = np.arange(len(word))
    return Ctm(
        _IN_MEMORY,
        [(key, "1") for batch in batches for key in batch.networks.keys],
        vocabulary,
        track=owners(offsets_of([len(sentence) for sentence in sentences])),
        start=rows.astype(float),
        duration=np.ones(len(word)),
        word=word,
        # As a CTM prints them, so that writing one first changes nothing.
        confidence=np.rint(np.concatenate([b.confidence for b in batches]) * 10_000) / 10_000,
        line=ints(rows + 1),
    )


def _as_written(batches: list[Scored], data: DataDir | None) -> Ctm:
    from kaldi_cnerr.writers.ctm import CtmWords, CtmWriter

    writer, stream = CtmWriter(data), io.BytesIO()
    for batch in batches:
        writer.add(CtmWords.of(batch))
    writer.write(stream)
    return parse_ctm(stream.getvalue(), _IN_MEMORY)
