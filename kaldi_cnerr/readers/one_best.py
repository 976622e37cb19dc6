"""A CTM as input: a network with one word in each slot."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kaldi_cnerr.columns import Column, ints, offsets_of
from kaldi_cnerr.errors import InputError, blaming, counted, some
from kaldi_cnerr.readers.content import WRONG_LANG, Hints, ReadyNetworks
from kaldi_cnerr.readers.ctm import Ctm, parse_ctm
from kaldi_cnerr.readers.data_dir import DataDir
from kaldi_cnerr.readers.lang_dir import Lang
from kaldi_cnerr.readers.slots import one_best
from kaldi_cnerr.readers.spelling import number_words

logger = logging.getLogger(__name__)

_WORDS_AT_ONCE = 20_000


def read_one_best(data: bytes, file: str, hints: Hints) -> Iterator[ReadyNetworks]:
    ctm = parse_ctm(data, file)
    for row in np.flatnonzero(np.isnan(ctm.start))[:1]:
        raise ctm.error(row, "has alternatives", "Give a CTM with one word at a time")
    if 0 < (unrated := np.isnan(ctm.confidence)).sum() < len(unrated):
        raise ctm.error(int(unrated.argmax()), "has no confidence, as other lines do", "Add one")
    ids, vocabulary = number_words(_spellings(ctm, hints.lang), hints.lang, frozenset(["<eps>"]))
    utterances = list(_utterances(ctm, hints.data))
    batch_of = offsets_of([len(rows) for _, rows, _, _ in utterances])[:-1] // _WORDS_AT_ONCE
    strays: list[int] = []
    for indices in np.split(np.arange(len(utterances)), np.flatnonzero(np.diff(batch_of)) + 1):
        if not len(indices):
            continue
        keys, groups, origins, tracks = zip(*(utterances[index] for index in indices), strict=True)
        rows, sizes = np.concatenate(groups), list(map(len, groups))
        start = ctm.start[rows] - np.repeat(origins, sizes)
        columns = ids[ctm.word[rows]], ctm.confidence[rows], start, start + ctm.duration[rows]
        with blaming(file, "Correct the CTM"):
            networks = one_best(
                list(keys), vocabulary, offsets_of(sizes), *columns, np.repeat(origins, sizes)
            )
        known = {key: track for key, track in zip(keys, tracks, strict=True) if track}
        networks = replace(networks, tracks=known)
        if hints.data:
            lengths = map(hints.data.durations.get, keys, networks.duration.tolist())
            networks = replace(networks, duration=np.fromiter(lengths, float))
            middle = start + ctm.duration[rows] / 2
            strays += ctm.line[
                rows[(middle < 0) | (middle > networks.duration[networks.word_utterances])]
            ].tolist()
        yield ReadyNetworks(file, networks)
    if strays:
        logger.warning(
            f"{file}: {counted(len(strays), 'word')} outside the data's utterances, each given to "
            f"the next one or the last; see line {some(sorted(strays))}"
        )


def _spellings(ctm: Ctm, lang: Lang | None) -> list[str]:
    """`lattice-to-ctm-conf` writes ids, which a lang directory spells out."""
    words = ctm.vocabulary
    is_numeric = all(word.isascii() and word.isdigit() and len(word) < 10 for word in words)
    if lang is None or not is_numeric or all(word in lang.vocabulary.ids for word in words):
        return words
    if not lang.has(ids := ints(list(map(int, words)))).all():
        raise InputError(ctm.path, f"has word ids that are not in {lang.path}", WRONG_LANG)
    return lang.vocabulary.spell(ids)


def _utterances(
    ctm: Ctm, data: DataDir | None
) -> Iterator[tuple[str, Column, float, tuple[str, str] | None]]:
    """Each one's id, rows and start; and its file and channel, unless `segments` gives those."""
    segments = data.segments if data else {}
    by_track: dict[tuple[str, str], list[tuple[float, float, str]]] = {}
    for key, segment in segments.items():
        span = segment.end or np.inf, segment.start, key
        by_track.setdefault((segment.file, segment.channel.lower()), []).append(span)
    channels = Counter(file for file, _ in ctm.tracks)
    for (file, channel), rows in ctm.by_track().items():
        if file in segments and (file, channel.lower()) not in by_track:
            yield file, rows, 0.0, None
        elif not segments:
            yield f"{file}-{channel}" if channels[file] > 1 else file, rows, 0.0, (file, channel)
        elif spans := sorted(by_track.get((file, channel.lower()), [])):
            # As in sclite, a word goes to the first segment that ends after its midpoint.
            middle = ctm.start[rows] + ctm.duration[rows] / 2
            place = np.searchsorted([end for end, _, _ in spans[:-1]], middle)
            order = np.argsort(place, kind="stable")
            groups = np.split(rows[order], np.searchsorted(place[order], range(1, len(spans))))
            for (_, start, key), own in zip(spans, groups, strict=True):
                yield key, own, start, None
        else:
            cause = f"segments has no utterance {file}, nor such a file with channel {channel}"
            raise ctm.error(rows[0], cause, "Give --data the directory that was decoded")
