"""Recognisers' JSON results. All those of one file make one utterance."""

import json
import logging
import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from kaldi_cnerr.core.errors import FormatError, counted
from kaldi_cnerr.core.text import decode, encode
from kaldi_cnerr.readers.content import utterance_id
from kaldi_cnerr.readers.htk_lattice import VARIANT, WordGraph
from kaldi_cnerr.readers.json_shapes import Json, Shape, number, shape_of
from kaldi_cnerr.readers.prose import whole_words, with_scores, with_times
from kaldi_cnerr.readers.slots import Entry, Sausage
from kaldi_cnerr.readers.spelling import NOT_WORDS
from kaldi_cnerr.readers.vosk import Hypothesis, alternatives_graph

logger = logging.getLogger(__name__)

_NOT_SPOKEN = re.compile(r"\s*(\[_[A-Z]+_\w*\]|<\|.*\|>|\[\*\]|\(NULL\))")
"""whisper.cpp's control tokens, whisper-timestamped's pauses and PocketSphinx's null arcs."""


def read_json(data: bytes, file: str) -> Iterator[Sausage | WordGraph]:
    try:
        # A partial result is a guess that a later one replaces.
        results = [result for result in _documents(decode(data)) if "partial" not in result]
        if any("alternatives" in result for result in results):
            utterance: Sausage | WordGraph = _rivals(results, file)
        else:
            utterance = _one_best(results, file)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as fault:
        detail = f"no {fault}" if isinstance(fault, KeyError) else "a field of the wrong type"
        raise FormatError(f"is JSON of an unknown shape, with {detail}") from None
    yield utterance


def _one_best(results: list[Json], file: str) -> Sausage:
    words: list[Entry] = []
    has_prose = False
    for result in results:
        if shape := shape_of(result):
            own = _words(result, shape)
            # Whisper's times may step back a little where its segments meet.
            _check_order(words[-1:] + (own[:1] if shape.is_prose else own))
            words += own
            has_prose |= shape.is_prose
    if has_prose and (unrated := sum(math.isnan(word[1]) for word in words)):
        logger.warning(f"{file}: {counted(unrated, 'word')} with no score, given the others' mean")
        words = with_scores(words)
    return Sausage(utterance_id(file), False, [1] * len(words), words)


def _rivals(results: list[Json], file: str) -> WordGraph:
    lists: list[list[Hypothesis]] = []
    last: list[Entry] = []
    for result in results:
        if "alternatives" not in result:
            if (shape := shape_of(result)) and _words(result, shape):
                raise FormatError("has results with alternatives and without; save them apart")
        elif rivals := list(map(_hypothesis, result["alternatives"])):
            lists.append(rivals)
            _check_order(last + rivals[0].words)
            last = rivals[0].words[-1:] or last
    return alternatives_graph(utterance_id(file), lists)


def _hypothesis(alternative: Json) -> Hypothesis:
    if "result" in alternative and (shape := shape_of(alternative)):
        words = _words(alternative, shape)
    else:
        words = _from_text(alternative["text"])
    return Hypothesis(float(alternative["confidence"]), words)


def _words(result: Json, shape: Shape) -> list[Entry]:
    segments = [(segment, _pieces(segment, shape)) for segment in shape.segments_of(result)]
    is_spaced = any(piece[0].startswith(" ") for _, pieces in segments for piece in pieces)
    words: list[Entry] = []
    for segment, pieces in segments:
        if not shape.is_prose:
            words += pieces
            continue
        start, end = shape.times(segment)
        if math.isnan(start):
            start = words[-1][3] if words else 0
        if segment.get(shape.words):
            words += with_times(whole_words(pieces, is_spaced), start, end)
        else:  # WhisperX could not align it.
            words += with_times(whole_words(_from_text(segment.get("text", "")), False), start, end)
    if untimed := [word[0] for word in words if math.isnan(word[2] + word[3])]:
        raise FormatError(f"has no times for {untimed[0]!r}")
    return [(_spelling(text), score, start, end) for text, score, start, end in words]


def _pieces(segment: Json, shape: Shape) -> list[Entry]:
    pieces = []
    for word in segment.get(shape.words) or []:
        text = VARIANT.sub("", word[shape.text]) if shape.words == "w" else word[shape.text]
        if text not in NOT_WORDS and not _NOT_SPOKEN.fullmatch(text):
            pieces.append((text, number(word.get(shape.score)), *shape.times(word)))
    return pieces


def _from_text(text: str) -> list[Entry]:
    return [(decode(word), math.nan, math.nan, math.nan) for word in encode(text).split()]


def _spelling(text: str) -> str:
    return decode(b"_".join(encode(text).split())) or "<unk>"


def _check_order(words: list[Entry]) -> None:
    for (_, _, before, _), (text, _, start, _) in pairwise(words):
        if start < before:
            raise FormatError(
                f"its times go back from {before:g} to {start:g} s at {text!r}, so it is not one "
                "recording; save each recogniser's results in a file of their own"
            )


def _documents(text: str) -> Iterator[Any]:
    """Results come one after another, or in a list."""
    decoder, blank, at = json.JSONDecoder(), re.compile(r"\s*"), 0
    while (at := blank.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            document, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as fault:
            cause = f"is not JSON ({fault.msg})"
            if re.search(r'"\s*:\s*\d+,\d', text):
                cause = "is not JSON: its numbers have decimal commas; run Vosk with LC_NUMERIC=C"
            raise FormatError(cause, f"line {fault.lineno}") from None
        except (RecursionError, ValueError):
            raise FormatError("is not JSON that can be read") from None
        yield from document if isinstance(document, list) else [document]
