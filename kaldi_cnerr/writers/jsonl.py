"""A line for each utterance: all that is known of it as JSON, or its collapsed transcript."""

import json
from collections.abc import Callable
from itertools import pairwise

from kaldi_cnerr.readers.data_dir import Segment
from kaldi_cnerr.scored import Scored
from kaldi_cnerr.segments import collapse
from kaldi_cnerr.text import encode
from kaldi_cnerr.utterances import Utterance, utterances


def format_jsonl(
    scored: Scored, locate: Callable[[str], Segment], threshold: float, nbest: int
) -> bytes:
    records = (_record(each, locate(each.id)) for each in utterances(scored, threshold, nbest))
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    # A byte that is not UTF-8 becomes \udcXX, which is valid JSON and maps back to the byte.
    return lines.encode(errors="backslashreplace")


def format_collapsed(scored: Scored, threshold: float) -> bytes:
    networks, doubted = scored.networks, (scored.confidence < threshold).tolist()
    rows = zip(networks.keys, networks.sentences(), pairwise(networks.word_offsets), strict=True)
    lines = (" ".join([key, *collapse(words, doubted[a:b])]) + "\n" for key, words, (a, b) in rows)
    return encode("".join(lines))


def _record(utterance: Utterance, segment: Segment) -> dict[str, object]:
    def time(seconds: float) -> float | None:
        return _rounded(segment.start + seconds, 3)

    record: dict[str, object] = {
        "utterance": utterance.id,
        "file": segment.file,
        "channel": segment.channel,
        "start": time(0),
        "end": time(utterance.duration),
        "words": [
            {
                "word": word.text,
                "start": time(word.start),
                "end": time(word.end),
                "confidence": _rounded(word.confidence),
                "posterior": _rounded(word.posterior),
                "deletion": _rounded(word.deletion),
                "rivals": [{"word": text, "posterior": round(p, 4)} for text, p in word.rivals],
            }
            for word in utterance.words
        ],
        "segments": [
            {
                "first": run.first,
                "stop": run.stop,
                "start": time(run.start),
                "end": time(run.end),
                "probability": _rounded(run.probability),
                "exact_probability": _rounded(run.exact_probability),
                "oov": _rounded(run.oov),
            }
            for run in utterance.segments
        ],
        "collapsed": " ".join(utterance.collapsed),
    }
    if utterance.segmentations:
        record["segmentations"] = [
            {"probability": float(f"{each.probability:.4g}"), "runs": each.runs}
            for each in utterance.segmentations
        ]
    return record


def _rounded(value: float | None, digits: int = 4) -> float | None:
    """None for NaN, which JSON lacks."""
    return None if value is None or value != value else round(value, digits)
