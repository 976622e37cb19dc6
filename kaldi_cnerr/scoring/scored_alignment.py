"""Score each word of a CTM against references, as `sclite -F -D` does."""

import logging
from collections.abc import Callable
from dataclasses import replace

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
from kaldi_cnerr.core.records import record
from kaldi_cnerr.scoring.align import align
from kaldi_cnerr.scoring.case import case_counts, comparable, is_prose, unpunctuated
from kaldi_cnerr.scoring.characters import (
    Unit,
    characters,
    check_utf8,
    cut_tokens,
    marked_characters,
)
from kaldi_cnerr.scoring.labels import TOO_LONG
from kaldi_cnerr.scoring.metrics import wer
from kaldi_cnerr.scoring.outcome_counts import count_outcomes, have_markup
from kaldi_cnerr.scoring.references import References, StmReferences, TextReferences
from kaldi_cnerr.scoring.segment_assignment import SegmentAssignment, assign_to_stm, assign_to_text
from kaldi_cnerr.scoring.sentences import (
    NULL_WORD,
    OPTIONAL,
    MatchRules,
    Sentences,
    plain_rules,
    sclite_rules,
)

logger = logging.getLogger(__name__)

_NO_SUCH_WORD = "no such word"


@record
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
    words: Ctm,
    references: References,
    *,
    present_only: bool,
    case_sensitive: bool | None,
    unit: Unit = "word",
) -> ScoredAlignment:
    """`present_only` leaves out the references with no hypothesis."""
    ctm = words.path
    is_undecided, case_sensitive = case_sensitive is None, bool(case_sensitive)
    speakers = references.speakers
    is_stm = isinstance(references, StmReferences)
    if isinstance(references, StmReferences):
        assignment = assign_to_stm(words, references, case_sensitive)
        is_scored, rules_for = ~references.is_ignored, sclite_rules
        first: dict[str, str] = {}
        speakers = [first.setdefault(comparable(name, case_sensitive), name) for name in speakers]
    else:
        assert isinstance(references, TextReferences)
        assignment = assign_to_text(words, references)
        is_scored, rules_for = np.ones(len(speakers), bool), plain_rules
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
    as_sclite = is_stm and is_undecided
    ref_words = [comparable(word, case_sensitive, as_sclite) for word in references.vocabulary]
    hyp_words = [comparable(word, case_sensitive, as_sclite) for word in [*words.vocabulary, "@"]]
    if not is_stm and is_prose(words.vocabulary):
        logger.info(f"{ctm}: is punctuated prose, so punctuation does not count")
        ref_words, hyp_words = (list(map(unpunctuated, each)) for each in (ref_words, hyp_words))
    references = replace(references, vocabulary=ref_words)
    if unit == "char":
        check_utf8(ref_words, references.path)
        check_utf8(hyp_words, ctm)
        cut = marked_characters if is_stm else characters
        references = _cut_references(references, cut)
        hyp_words, assignment = _cut_hypotheses(hyp_words, assignment, cut)
    rules = rules_for([*references.vocabulary, *hyp_words, _NO_SUCH_WORD])
    with error_context(references.path, TOO_LONG):
        return _align(words, assignment, references, rules, speakers, is_scored)


def _cut_references(references: References, cut: Callable[[str], list[str]]) -> References:
    whole = references.sentences
    vocabulary, tokens, source = cut_tokens(whole.tokens, references.vocabulary, cut)
    sizes = np.bincount(source, minlength=len(whole.tokens))
    sentences = Sentences(tokens, offsets_of(sizes)[whole.offsets])
    return replace(references, vocabulary=vocabulary, sentences=sentences)


def _cut_hypotheses(
    words: list[str], assignment: SegmentAssignment, cut: Callable[[str], list[str]]
) -> tuple[list[str], SegmentAssignment]:
    """As in sclite, each character keeps its word's segment and confidence."""
    vocabulary, tokens, source = cut_tokens(assignment.token, words, cut)
    row, segment = assignment.row[source], assignment.segment[source]
    return vocabulary, replace(assignment, token=tokens, row=row, segment=segment)


def _hypotheses(
    assignment: SegmentAssignment, references: References, is_scored: Flags
) -> Sentences:
    """Those of the scored segments. Their words are numbered after the references'."""
    token = assignment.token[is_scored[assignment.segment]]
    return Sentences(
        ints(np.where(token < 0, token, token + len(references.vocabulary))),
        offsets_of(np.bincount(assignment.segment, minlength=len(is_scored))[is_scored]),
    )


def _align(
    ctm: Ctm,
    assignment: SegmentAssignment,
    references: References,
    rules: MatchRules,
    speakers: list[str],
    is_scored: Flags,
) -> ScoredAlignment:
    scored, kept = np.flatnonzero(is_scored), is_scored[assignment.segment]
    reference = references.sentences.select(scored)
    hypothesis = _hypotheses(assignment, references, is_scored)
    partner, is_match, is_deleted = align(reference, hypothesis, rules)

    names = [speakers[segment] for segment in scored.tolist()]
    index = {name: number for number, name in enumerate(sorted(set(names)))}
    speaker = ints([index[name] for name in names])
    deleted_speaker = speaker[owners(reference.offsets)][is_deleted]
    deleted_kind = rules.kind[reference.tokens[is_deleted]]
    hyp = np.flatnonzero(partner > -2)
    hyp = hyp[rules.kind[hypothesis.tokens[hyp]] != NULL_WORD]
    word, hyp_speaker = hypothesis.tokens[hyp], speaker[owners(hypothesis.offsets)][hyp]
    is_inserted, is_optional = partner[hyp] < 0, rules.kind[word] & OPTIONAL > 0
    is_wrong = ~(is_match[hyp] | (is_inserted & is_optional))
    outcomes = (
        np.concatenate((hyp_speaker[~is_wrong], deleted_speaker[deleted_kind & OPTIONAL > 0])),
        hyp_speaker[is_wrong & ~is_inserted],
        deleted_speaker[deleted_kind & (OPTIONAL | NULL_WORD) == 0],
        hyp_speaker[is_wrong & is_inserted],
    )
    counts = ints(np.transpose([np.bincount(who, minlength=len(index)) for who in outcomes]))
    # sclite's NCE passes over a word that is nothing but a ;tag.
    is_rated = is_optional | (np.diff(rules.letter_offsets)[word] > 0)
    rated = hyp[is_rated]
    positions = np.flatnonzero(kept)[rated]  # In the assignment.
    confidence = _confidences(ctm, assignment.row[positions])
    offsets = kept_offsets(hypothesis.offsets, rated)

    def collapsed_wer(is_flagged: Flags) -> float:
        tokens, stays = assignment.token.copy(), np.ones(len(assignment.token), bool)
        no_such_word = len(rules.key) - 1 - len(references.vocabulary)
        tokens[positions[is_flagged]] = no_such_word
        stays[positions[is_flagged & shifted(is_flagged, offsets, -1)]] = False
        segment, row = assignment.segment[stays], assignment.row[stays]
        shorter = replace(assignment, token=tokens[stays], segment=segment, row=row)
        written = _hypotheses(shorter, references, is_scored)
        if not (have_markup(reference, rules) or have_markup(written, rules)):
            return wer(count_outcomes(reference, written, rules))
        unrated = replace(ctm, confidence=np.zeros(len(ctm.confidence)))
        collapsed = _align(unrated, shorter, references, rules, speakers, is_scored)
        return wer(collapsed.counts.sum(axis=0))

    return ScoredAlignment(
        list(index),
        counts,
        confidence,
        is_wrong[is_rated],
        hyp_speaker[is_rated],
        offsets,
        collapsed_wer,
    )


def _confidences(ctm: Ctm, rows: Column) -> Floats:
    confidence = ctm.confidence[rows]
    if (is_outside := (confidence < 0) | (confidence > 1)).any():
        logger.warning(
            f"{ctm.path}: {counted(int(is_outside.sum()), 'confidence')} outside 0 to 1, "
            f"first on line {ctm.line[rows[is_outside]].min()}, taken as missing"
        )
    return np.where(is_outside, np.nan, confidence)
