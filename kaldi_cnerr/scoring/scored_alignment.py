"""Judge each word of a CTM against references, as `sclite -F -D` does."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kaldi_cnerr.core.columns import (
    Column,
    Flags,
    Floats,
    Ints,
    ints,
    kept_offsets,
    offsets_of,
    owners,
    shifted,
)
from kaldi_cnerr.core.ctm import Ctm
from kaldi_cnerr.core.errors import InputError, abbreviate, counted, error_context
from kaldi_cnerr.scoring.align import align
from kaldi_cnerr.scoring.case import case_counts, comparable
from kaldi_cnerr.scoring.labels import TOO_LONG
from kaldi_cnerr.scoring.metrics import wer
from kaldi_cnerr.scoring.references import (
    References,
    StmReferences,
    TextReferences,
)
from kaldi_cnerr.scoring.segment_assignment import SegmentAssignment, place_in_stm, place_in_text
from kaldi_cnerr.scoring.sentences import (
    NULL_WORD,
    OPTIONAL,
    MatchRules,
    Sentences,
    marked_vocabulary,
    plain_vocabulary,
)

logger = logging.getLogger(__name__)

_NO_SUCH_WORD = "no such word"


@dataclass(frozen=True)
class ScoredAlignment:
    speakers: list[str]
    counts: Ints
    """Per speaker: correct, substituted, deleted and inserted words.

    An optional word that was left out is correct, though it has no confidence. sclite takes the
    baseline entropy of its NCE from these counts, and only the cross entropy from the words.
    """
    confidence: Floats
    """Per hypothesis word; NaN where the CTM gives none."""
    is_wrong: Flags
    speaker: Ints
    offsets: Ints
    """Scored segment to words."""
    collapsed_wer: Callable[[Flags], float]
    """The WER if each run of these words were one token that matches nothing."""


def align_ctm(
    words: Ctm, references: References, *, present_only: bool, case_sensitive: bool | None
) -> ScoredAlignment:
    """`present_only` leaves out the references with no hypothesis."""
    ctm = words.path
    is_undecided, case_sensitive = case_sensitive is None, bool(case_sensitive)
    speakers = references.speakers
    is_stm = isinstance(references, StmReferences)
    if isinstance(references, StmReferences):
        assignment = place_in_stm(words, references, case_sensitive)
        is_scored, read_words = ~references.is_ignored, marked_vocabulary
        first: dict[str, str] = {}
        speakers = [first.setdefault(comparable(name, case_sensitive), name) for name in speakers]
    else:
        assert isinstance(references, TextReferences)
        assignment = place_in_text(words, references)
        is_scored, read_words = np.ones(len(speakers), bool), plain_vocabulary
        if is_undecided and case_counts(words.vocabulary, references.vocabulary):
            logger.info(f"{ctm}: tells words apart by case, so case counts (see `fold_case`)")
            case_sensitive = True
    if assignment.absent:
        absent = counted(len(assignment.absent), "reference")
        fate = "left out" if present_only else "scored as deleted"
        logger.warning(
            f"{ctm}: {absent} with no hypothesis, {fate}: {abbreviate(assignment.absent)}"
        )
    if present_only:
        if not len(assignment.row):
            raise InputError(ctm, "has no words, so no reference is present", "Use `mode` all")
        is_scored = is_scored & ~assignment.is_absent
    spellings = [*references.vocabulary, *words.vocabulary, "@", _NO_SUCH_WORD]
    as_sclite = is_stm and is_undecided
    vocabulary = read_words([comparable(word, case_sensitive, as_sclite) for word in spellings])
    with error_context(references.path, TOO_LONG):
        return _align(words, assignment, references, vocabulary, speakers, is_scored)


def _align(
    ctm: Ctm,
    assignment: SegmentAssignment,
    references: References,
    vocabulary: MatchRules,
    speakers: list[str],
    is_scored: Flags,
) -> ScoredAlignment:
    scored, kept = np.flatnonzero(is_scored), is_scored[assignment.segment]
    reference, token = references.sentences.select(scored), assignment.token[kept]
    hypothesis = Sentences(
        ints(np.where(token < 0, token, token + len(references.vocabulary))),
        offsets_of(np.bincount(assignment.segment, minlength=len(speakers))[scored]),
    )
    partner, is_match, is_deleted = align(reference, hypothesis, vocabulary)

    names = [speakers[segment] for segment in scored.tolist()]
    index = {name: number for number, name in enumerate(sorted(set(names)))}
    speaker = ints([index[name] for name in names])
    skipper = speaker[owners(reference.offsets)][is_deleted]
    skipped = vocabulary.kind[reference.tokens[is_deleted]]
    said = np.flatnonzero(partner > -2)
    said = said[vocabulary.kind[hypothesis.tokens[said]] != NULL_WORD]
    word, sayer = hypothesis.tokens[said], speaker[owners(hypothesis.offsets)][said]
    is_inserted, is_optional = partner[said] < 0, vocabulary.kind[word] & OPTIONAL > 0
    is_wrong = ~(is_match[said] | (is_inserted & is_optional))
    outcomes = (
        np.concatenate((sayer[~is_wrong], skipper[skipped & OPTIONAL > 0])),
        sayer[is_wrong & ~is_inserted],
        skipper[skipped & (OPTIONAL | NULL_WORD) == 0],
        sayer[is_wrong & is_inserted],
    )
    counts = ints(np.transpose([np.bincount(who, minlength=len(index)) for who in outcomes]))
    # sclite's NCE passes over a word that is nothing but a ;tag.
    is_rated = is_optional | (np.diff(vocabulary.letter_offsets)[word] > 0)
    confidence = _confidences(ctm, assignment.row[kept][said][is_rated])
    offsets, places = (
        kept_offsets(hypothesis.offsets, said[is_rated]),
        np.flatnonzero(kept)[said][is_rated],
    )

    def collapsed_wer(is_flagged: Flags) -> float:
        tokens, stays = assignment.token.copy(), np.ones(len(assignment.token), bool)
        tokens[places[is_flagged]] = len(vocabulary.key) - 1 - len(references.vocabulary)
        stays[places[is_flagged & shifted(is_flagged, offsets, -1)]] = False
        shorter = replace(
            assignment,
            token=tokens[stays],
            segment=assignment.segment[stays],
            row=assignment.row[stays],
        )
        unrated = replace(ctm, confidence=np.zeros(len(ctm.confidence)))
        found = _align(unrated, shorter, references, vocabulary, speakers, is_scored).counts.sum(
            axis=0
        )
        return wer(found)

    return ScoredAlignment(
        list(index), counts, confidence, is_wrong[is_rated], sayer[is_rated], offsets, collapsed_wer
    )


def _confidences(ctm: Ctm, rows: Column) -> Floats:
    confidence = ctm.confidence[rows]
    if (is_outside := (confidence < 0) | (confidence > 1)).any():
        logger.warning(
            f"{ctm.path}: {counted(int(is_outside.sum()), 'confidence')} outside 0 to 1, "
            f"first on line {ctm.line[rows[is_outside]].min()}, taken as missing"
        )
    return np.where(is_outside, np.nan, confidence)
