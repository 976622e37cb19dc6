"""A CTM as input: a network with one word in each slot."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kaldi_cnerr.core.columns import offsets_of
from kaldi_cnerr.core.ctm import Ctm
from kaldi_cnerr.core.errors import abbreviate, counted, error_context
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.readers.content import ReaderContext, ReadyNetworks
from kaldi_cnerr.readers.ctm import parse_ctm
from kaldi_cnerr.readers.slots import one_best
from kaldi_cnerr.readers.spelling import holds_word, number_words, spelled_out
from kaldi_cnerr.scoring.sharing import UtteranceWords, share_out

logger = logging.getLogger(__name__)

_WORDS_AT_ONCE = 20_000


def read_one_best(data: bytes, file: str, context: ReaderContext) -> Iterator[ReadyNetworks]:
    """Not itself a generator, which would hold on to the file's text to the end."""
    return _batches(spelled_out(parse_ctm(data, file), context.lang), file, context)


def _batches(ctm: Ctm, file: str, context: ReaderContext) -> Iterator[ReadyNetworks]:
    if (is_mark := np.isnan(ctm.start)).any():
        raise ctm.error(
            int(is_mark.argmax()), "has alternatives", "Give a CTM with one word at a time"
        )
    is_word = holds_word(ctm)
    unrated = np.isnan(ctm.confidence) & is_word
    if 0 < unrated.sum() < is_word.sum():
        raise ctm.error(int(unrated.argmax()), "has no confidence, as other lines do", "Add one")
    ids, vocabulary = number_words(ctm.vocabulary, context.lang)
    utterances = [
        (key, words.rows[is_word[words.rows]], words.origin, words.track)
        for key, words in _utterances(ctm, context.data).items()
    ]
    batch_of = offsets_of([len(rows) for _, rows, _, _ in utterances])[:-1] // _WORDS_AT_ONCE
    strays: list[int] = []
    for indices in np.split(np.arange(len(utterances)), np.flatnonzero(np.diff(batch_of)) + 1):
        if not len(indices):
            continue
        keys, groups, origins, tracks = zip(*(utterances[index] for index in indices), strict=True)
        rows, sizes = np.concatenate(groups), list(map(len, groups))
        start = ctm.start[rows] - np.repeat(origins, sizes)
        columns = ids[ctm.word[rows]], ctm.confidence[rows], start, start + ctm.duration[rows]
        with error_context(file, "Correct the CTM"):
            networks = one_best(
                list(keys), vocabulary, offsets_of(sizes), *columns, np.repeat(origins, sizes)
            )
        known = {key: track for key, track in zip(keys, tracks, strict=True) if track}
        networks = replace(networks, tracks=known)
        if context.data:
            lengths = map(context.data.durations.get, keys, networks.duration.tolist())
            networks = replace(networks, duration=np.fromiter(lengths, float))
            middle = start + ctm.duration[rows] / 2
            is_stray = (middle < 0) | (middle > networks.duration[networks.word_utterances])
            strays += ctm.line[rows[is_stray]].tolist()
        yield ReadyNetworks(file, networks)
    if strays:
        logger.warning(
            f"{file}: {counted(len(strays), 'word')} outside the data's utterances, each given to "
            f"the next one or the last; see line {abbreviate(sorted(strays))}"
        )


def _utterances(ctm: Ctm, data: DataDir | None) -> dict[str, UtteranceWords]:
    def reference_of(key: str) -> list[str]:
        return data.references.get(key, []) if data and data.text_path.exists() else []

    segments, ids = (data.segments, data.speakers) if data else ({}, {})
    utterances, unknown = share_out(ctm, segments, ids, reference_of)
    if unknown:
        (file, channel), rows = next(iter(unknown.items()))
        cause = f"segments has no utterance {file}, nor such a file with channel {channel}"
        raise ctm.error(rows[0], cause, "Give `data` the directory that was decoded")
    return utterances
