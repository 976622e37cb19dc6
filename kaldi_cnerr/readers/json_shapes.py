"""Where each recogniser's JSON keeps its words, and what it calls their fields."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from kaldi_cnerr.core.errors import FormatError, abbreviate

Json: TypeAlias = dict[str, Any]


def number(value: Any) -> float:
    return math.nan if value is None else float(value)


def _seconds(item: Json) -> tuple[float, float]:
    return number(item.get("start")), number(item.get("end"))


def _offsets(item: Json) -> tuple[float, float]:
    offsets = item.get("offsets", {})
    return number(offsets.get("from")) / 1000, number(offsets.get("to")) / 1000


def _start_and_duration(item: Json) -> tuple[float, float]:
    return float(item["b"]), float(item["b"]) + float(item["d"])


@dataclass(frozen=True)
class Shape:
    name: str
    segments: str | None
    """The key of the list of segments. With none, the result is itself one."""
    words: str
    text: str
    score: str
    mark: str | None = None
    """A key that tells the shape even where no word has a score."""
    is_prose: bool = False
    """Whether its words are pieces of punctuated text, some perhaps with no time or score."""
    times: Callable[[Json], tuple[float, float]] = _seconds

    def segments_of(self, result: Json) -> list[Json]:
        return result.get(self.segments, []) if self.segments else [result]

    def fits(self, result: Json) -> bool:
        if isinstance(result.get(self.mark or ""), list):
            return all(self.words in segment for segment in self.segments_of(result))
        return any(
            isinstance(word, dict) and self.text in word and self.score in word
            for segment in self.segments_of(result)
            for word in segment.get(self.words) or []
        )


SHAPES = (
    Shape("Vosk", None, "result", "word", "conf", mark="result"),
    Shape("Vosk", None, "words", "word", "conf"),
    Shape("Vosk", "sentences", "words", "word", "conf"),
    Shape("Vosk", "sentences", "result", "word", "conf"),
    Shape("vosk-transcriber", "monologues", "terms", "text", "confidence", mark="monologues"),
    Shape("PocketSphinx", None, "w", "t", "p", mark="w", times=_start_and_duration),
    Shape("Whisper", "segments", "words", "word", "probability", is_prose=True),
    Shape("faster-whisper", None, "words", "word", "probability", is_prose=True),
    Shape("WhisperX", "segments", "words", "word", "score", "word_segments", is_prose=True),
    Shape("whisper-timestamped", "segments", "words", "text", "confidence", is_prose=True),
    Shape("whisper.cpp", "transcription", "tokens", "text", "p", is_prose=True, times=_offsets),
)


def shape_of(result: Json) -> Shape | None:
    """None for a result in which nothing was heard."""
    if shape := next((shape for shape in SHAPES if shape.fits(result)), None):
        return shape
    for key, remedy in (
        ("segments", "run Whisper with word timestamps, or let WhisperX align"),
        ("transcription", "run whisper.cpp with --output-json-full"),
    ):
        segments = result.get(key)
        if isinstance(segments, list) and all(_is_bare(segment) for segment in segments):
            return _silence(segments, remedy)
    if _is_bare(result) and "seek" in result:
        return _silence([result], "run Whisper with word timestamps")
    if _is_bare(result) and result.keys() <= {"text", "spk", "spk_frames"}:
        return _silence([result], "with Vosk, call SetWords(True) before recognising")
    if result.get("text") == "":
        return None
    known = ", ".join(dict.fromkeys(shape.name for shape in SHAPES))
    keys = abbreviate([repr(key) for key in result]) or "none"
    raise FormatError(f"is JSON of an unknown shape (its keys: {keys}); the known ones are {known}")


def _is_bare(segment: Json) -> bool:
    return isinstance(segment.get("text"), str) and not segment.get("words")


def _silence(segments: list[Json], remedy: str) -> Shape | None:
    if any(segment["text"].strip() for segment in segments):
        raise FormatError(f"has text but no words with scores; {remedy}")
    return None
