"""Vosk's JSON results. All those of one file make one utterance."""

import json
import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.core.text import decode, encode
from kaldi_cnerr.readers.content import utterance_id
from kaldi_cnerr.readers.slots import Sausage


def read_vosk(data: bytes, file: str) -> Iterator[Sausage]:
    utterance = Sausage(utterance_id(file), has_rivals=False)
    for result in _documents(decode(data)):
        try:
            if "partial" in result:  # A guess that a later result replaces.
                continue
            best = (result.get("alternatives") or [result])[0]
            if "result" not in best and best["text"].strip():
                raise FormatError("has text but no words; call SetWords(True) before recognising")
            for word in best.get("result", []):
                confidence = float(word.get("conf", math.nan))
                start, end = float(word["start"]), float(word["end"])
                text = decode(b"_".join(encode(word["word"]).split())) or "<unk>"
                utterance.add_slot([(text, confidence, start, end)])
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            raise FormatError("is JSON, but not Vosk's: a 'result' of words with times") from None
    for (_, _, before, _), (text, _, start, _) in pairwise(utterance.entries):
        if start < before:
            raise FormatError(
                f"its times go back from {before:g} to {start:g} s at {text!r}, so it is not one "
                "recording; save each recogniser's results in a file of their own"
            )
    yield utterance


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
