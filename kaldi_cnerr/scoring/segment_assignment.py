"""UtteranceWords a CTM's words out among the segments of its references."""

import logging
from itertools import pairwise

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, Ints, coded, ints, offsets_of, owners
from kaldi_cnerr.core.ctm import ALTERNATIVE_MARKS, Ctm
from kaldi_cnerr.core.errors import InputError, abbreviate, counted
from kaldi_cnerr.core.records import record
from kaldi_cnerr.scoring.case import comparable
from kaldi_cnerr.scoring.references import StmReferences, TextReferences, token_table
from kaldi_cnerr.scoring.sentences import CLOSE, OPEN, OR
from kaldi_cnerr.scoring.sharing import UtteranceWords, segments_of, share_out

logger = logging.getLogger(__name__)

_LAYOUT = "Write <ALT_BEGIN>, words, <ALT>, words, <ALT_END>, with no nesting"


@record
class SegmentAssignment:
    row: Column
    """Rows of the CTM, by segment and then by time."""
    token: Ints
    """Per row: as in `Sentences`. The word just past the CTM's vocabulary is `@`."""
    segment: Column
    """Per row."""
    is_absent: Flags
    """Per segment: whether its reference has no hypothesis."""
    absent: list[str]


def _run_edges(codes: Column) -> list[int]:
    return [*np.flatnonzero(np.diff(codes, prepend=-1)).tolist(), len(codes)]


def assign_to_text(ctm: Ctm, references: TextReferences) -> SegmentAssignment:
    """The CTM may be keyed by utterance, or with `segments` by recording."""
    if (is_mark := np.isnan(ctm.start)).any():
        raise ctm.error(int(is_mark.argmax()), "holds alternatives", "Score it against an STM")
    index = {key: number for number, key in enumerate(references.utterances)}

    def reference_of(key: str) -> list[str]:
        return references.words(index[key]) if key in index else []

    utterances, strangers = share_out(ctm, references.segments, index, reference_of)
    unknown = [key for key, words in utterances.items() if key not in index and len(words.rows)]
    unknown += [" ".join(track) for track in strangers]
    nothing = UtteranceWords(np.zeros(0, int))
    groups = [utterances.get(key, nothing).rows for key in index]
    rows, sizes = np.concatenate(groups), ints(list(map(len, groups)))
    if unknown and not len(rows):
        remedy = "Give the references of the data that was decoded"
        if not references.segments:
            remedy += "; for a CTM keyed by recording, give `data`, which has the segments"
        raise InputError(
            ctm.path, f"none of its ids is in the references: {abbreviate(unknown)}", remedy
        )
    if unknown:
        ids = counted(len(unknown), "id")
        logger.warning(
            f"{ctm.path}: {ids} not in {references.path}, left out: {abbreviate(unknown)}"
        )
    absent = [references.utterances[at] for at in np.flatnonzero(sizes == 0)]
    return SegmentAssignment(rows, ctm.word[rows], owners(offsets_of(sizes)), sizes == 0, absent)


def assign_to_stm(ctm: Ctm, references: StmReferences, case_sensitive: bool) -> SegmentAssignment:
    """Both files are read once through, as sclite reads them, so their orders must agree."""
    names, codes = coded(references.tracks + ctm.tracks)
    _, folded = coded(comparable(" ".join(name), case_sensitive) for name in names)
    expected, of_ctm_track = np.split(folded[codes], [len(references.tracks)])
    rows, token, starts, midpoints = _with_alternatives(ctm)
    found, edges = of_ctm_track[ctm.track[rows]], _run_edges(expected)
    if len(set(expected.tolist())) < len(edges) - 1:
        logger.warning(f"{references.path}: not sorted by file and channel, which inflates the WER")
    runs = pairwise(edges)
    order, segment = np.arange(len(rows)), np.empty(len(rows), int)
    is_absent = np.ones(len(expected), bool)
    depth = np.cumsum((token == OPEN).astype(int) - (token == CLOSE))
    is_timed = (depth == 0) & (token >= 0)
    for first, last in pairwise(_run_edges(found)):
        run = next((run for run in runs if expected[run[0]] == found[first]), None)
        if run is None:
            raise _track_error(ctm, rows[first], references, found[first] in expected)
        if (np.diff(starts[first:last][is_timed[first:last]]) < 0).any():
            order[first:last] = first + np.argsort(starts[first:last], kind="stable")
        ends = references.ends[run[0] : run[1]]
        never_back = np.maximum.accumulate(midpoints[order[first:last]])
        segment[first:last] = run[0] + segments_of(never_back, ends)
        is_absent[run[0] : run[1]] = False
    if (np.diff(order) < 0).any():
        logger.warning(f"{ctm.path}: not in order of time; scored as sclite would score it sorted")
    absent = [" ".join(references.tracks[at]) for at in edges[:-1] if is_absent[at]]
    return SegmentAssignment(rows[order], token[order], segment, is_absent, absent)


def _track_error(ctm: Ctm, row: int, references: StmReferences, is_known: bool) -> InputError:
    name = "file {} channel {}".format(*ctm.tracks[ctm.track[row]])
    if is_known:
        remedy = "Sort both files with LC_ALL=C sort -s -k1,2"
        return ctm.error(row, f"{name} is out of the order of {references.path}", remedy)
    remedy = "Give the STM of the data that was decoded, and a CTM keyed by recording"
    return ctm.error(row, f"{name} is not in {references.path}", remedy)


def _with_alternatives(ctm: Ctm) -> tuple[Column, Ints, Floats, Floats]:
    """Rows, tokens, starts and midpoints. A set of alternatives moves as one."""
    token = token_table([word.lower() for word in ctm.vocabulary], ALTERNATIVE_MARKS)[ctm.word]
    starts, midpoints = ctm.start.copy(), ctm.middle.copy()
    opened = None
    marks = np.flatnonzero(token < 0)
    for row in marks.tolist():
        if (token[row] == OPEN) != (opened is None):
            raise ctm.error(row, f"{ctm.vocabulary[ctm.word[row]]} is out of place", _LAYOUT)
        if opened is None:
            opened = row
        elif token[row] == CLOSE:
            group = slice(opened, row + 1)
            if token[group].max() < 0 or len(set(ctm.track[group].tolist())) > 1:
                raise ctm.error(row, "the alternatives have no word or change file", _LAYOUT)
            starts[group] = np.fmin.reduce(starts[group])
            midpoints[group], opened = np.fmax.reduce(midpoints[group]), None
    if opened is not None:
        raise ctm.error(opened, "<ALT_BEGIN> is never closed", _LAYOUT)
    empty = marks[(token[marks] != OPEN) & (token[marks - 1] < 0)]
    if len(early := empty[token[empty] == OR]):
        # sclite loses the word that follows an empty alternative.
        raise ctm.error(early[0], "an alternative before the last is empty", "Give it the word @")
    rows = np.insert(np.arange(len(token)), empty, empty)
    return rows, np.insert(token, empty, len(ctm.vocabulary)), starts[rows], midpoints[rows]
