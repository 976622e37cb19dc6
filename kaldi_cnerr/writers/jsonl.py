"""A line for each utterance: all that is known of it as JSON, or its collapsed transcript."""

import json
from itertools import pairwise

from kaldi_cnerr.core.error_spans import collapse
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.core.text import encode
from kaldi_cnerr.core.utterances import Rival, Utterance, utterances
from kaldi_cnerr.kaldi.data_dir import DataDir, Segment, segment_of


def format_jsonl(
    scored: Scored, data: DataDir | None, threshold: float, nbest: int, with_slots: bool
) -> bytes:
    networks = scored.networks
    records = [
        _record(each, segment_of(each.id, data, networks.tracks.get(each.id)))
        for each in utterances(scored, threshold, nbest)
    ]
    if with_slots:
        slots = _slots(networks)
        for record, (first, stop) in zip(records, pairwise(networks.slot_offsets), strict=True):
            record["slots"] = slots[first:stop]
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    # A byte that is not UTF-8 becomes \udcXX, which is valid JSON and maps back to the byte.
    return lines.encode(errors="backslashreplace")


def format_collapsed(scored: Scored, threshold: float) -> bytes:
    networks, flagged = scored.networks, (scored.confidence < threshold).tolist()
    rows = zip(networks.keys, networks.sentences(), pairwise(networks.word_offsets), strict=True)
    lines = (" ".join([key, *collapse(words, flagged[a:b])]) + "\n" for key, words, (a, b) in rows)
    return encode("".join(lines))


def _slots(networks: ConfusionNetworks) -> list[list[tuple[str | None, float]]]:
    """Each slot's words and posteriors, the likeliest first."""
    entries = [
        (networks.vocabulary.spellings[word] if word else None, float(f"{posterior:.6g}"))
        for word, posterior in zip(networks.word.tolist(), networks.posterior.tolist(), strict=True)
    ]
    return [
        sorted((entry for entry in entries[a:b] if entry[1] > 1e-12), key=lambda entry: -entry[1])
        for a, b in pairwise(networks.entry_offsets.tolist())
    ]


def _record(utterance: Utterance, segment: Segment) -> dict[str, object]:
    def time(seconds: float) -> float | None:
        return _rounded(segment.start + seconds, 3)

    record: dict[str, object] = {
        "utterance": utterance.id,
        "file": segment.file,
        "channel": segment.channel,
        "start": time(0),
        "end": time(utterance.duration),
        "confidence": _rounded(utterance.confidence),
        "expected_errors": _rounded(utterance.expected_errors),
        "expected_wer": _rounded(utterance.expected_wer, 2),
        "words": [
            {
                "word": word.text,
                "start": time(word.start),
                "end": time(word.end),
                "confidence": _rounded(word.confidence),
                "posterior": _rounded(word.posterior),
                "deletion": _rounded(word.deletion),
                "rivals": list(map(_rival, word.rivals)),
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


def _rival(rival: Rival) -> dict[str, object]:
    record: dict[str, object] = {"word": rival.word, "posterior": _rounded(rival.posterior)}
    if rival.confidence is not None:
        record["confidence"] = _rounded(rival.confidence)
    return record


def _rounded(value: float | None, digits: int = 4) -> float | None:
    """None for NaN, which JSON lacks."""
    return None if value is None or value != value else round(value, digits)
