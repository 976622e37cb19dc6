"""Fill in the page's template."""

import hashlib
import json
import math
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, StrictUndefined

from kaldi_cnerr.core.errors import counted
from kaldi_cnerr.core.text import encode, legible
from kaldi_cnerr.core.utterances import Word, utterances
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.report.metrics import NO_SPEAKER, STEPS, Metrics, first_step
from kaldi_cnerr.report.plots import FRAME, PLOTS
from kaldi_cnerr.report.shortlist import EXTRA_WORDS, Entry, lot_of
from kaldi_cnerr.report.sound import Sound
from kaldi_cnerr.scoring.metrics import ratio

MAX_RIVALS = 6
_SCRIPTS = "text work transcript threshold playback box finding files moving start".split()
"""They share one scope, in this order."""


@dataclass(frozen=True)
class Heading:
    """What was scored, and with what."""

    title: str
    model: str
    is_calibrated: bool
    """If not, the page gives no expected error rate."""
    is_sample: bool
    """Whether the utterances were chosen at random, and not by doubt."""


def format_page(
    heading: Heading,
    entries: list[Entry],
    figures: Metrics,
    sound: Sound,
    data: DataDir | None,
    threshold: float,
) -> Iterator[bytes]:
    """In pieces, so that the page is never in memory whole."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(base64=_base64, counted=counted, figure=_figure, quoted=_quoted)
    script = '"use strict";\n' + "\n".join(_asset(f"script/{name}.js") for name in _SCRIPTS)
    overall, ranks = figures.overall(), _ranks(entries, data)
    has_plots = overall and any(tally.words for tally in overall.tallies.values())
    clips = {key: number for number, key in enumerate(sound.clips)}
    shown = [_utterance(entry, clips, data) | {"ranks": ranks[entry.key]} for entry in entries]
    pieces = environment.from_string(_asset("page.html")).generate(
        heading=heading,
        style=_asset("page.css"),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        figures=figures,
        overall=overall,
        plots=[(plot, plot.svg(overall.tallies)) for plot in PLOTS]
        if overall and has_plots
        else [],
        frame=FRAME,
        report=_identity(heading.title, entries),
        no_speaker=NO_SPEAKER,
        shown=shown,
        sound=sound,
        slider=figures.slider(),
        steps=STEPS,
        step=round(threshold * STEPS),
        extra_words=EXTRA_WORDS,
        ratio=ratio,
    )
    return (legible(piece).encode() for piece in pieces)


def _identity(title: str, entries: list[Entry]) -> str:
    """What saved work belongs to. Corrections hold for the same words under any confidences."""
    sentences = sorted((entry.key, entry.scored.networks.sentences()) for entry in entries)
    return hashlib.sha256(json.dumps([title, sentences]).encode()).hexdigest()[:20]


def _ranks(entries: list[Entry], data: DataDir | None) -> dict[str, dict[str, int]]:
    """By utterance: its place in each order."""
    segments = data.segments if data else {}

    def time_of(entry: Entry) -> tuple[str, float]:
        segment = segments.get(entry.key)
        return (segment.file, segment.start) if segment else (entry.key, 0)

    orders: dict[str, Callable[[Entry], Any]] = {
        "doubt": lambda entry: -entry.doubt,
        "time": time_of,
        "random": lambda entry: -lot_of(entry.key),
        "id": lambda entry: encode(entry.key),
    }
    ranks: dict[str, dict[str, int]] = {entry.key: {} for entry in entries}
    for name, order in orders.items():
        for rank, entry in enumerate(sorted(entries, key=order)):
            ranks[entry.key][name] = rank
    return ranks


def _utterance(entry: Entry, clips: dict[str, int], data: DataDir | None) -> dict[str, Any]:
    words = next(utterances(entry.scored, threshold=0)).words
    rows = list(map(_word, words, first_step(entry.scored.confidence).tolist()))
    reference, errors = None, 0
    if data and entry.is_wrong is not None and entry.precedes_deletion is not None:
        reference = " ".join(data.references[entry.key])
        errors = int(entry.is_wrong.sum()) + entry.deleted_words
        for row, wrong, gap in zip(rows, entry.is_wrong, entry.precedes_deletion, strict=True):
            row += int(wrong), int(gap)
    return {
        "id": entry.key,
        "speaker": data.speakers.get(entry.key, "") if data else "",
        "doubt": round(entry.doubt, 2),
        "reference": reference,
        "errors": errors,
        "lacksStart": entry.lacks_start,
        "cue": {"clip": clips[entry.key]} if entry.key in clips else None,
        "words": rows,
    }


def _word(word: Word, step: int) -> list[object]:
    """In the order in which script/transcript.js names them."""
    numbers = word.confidence, word.posterior, word.deletion, word.start, word.end
    rivals = [(text or "", round(mass, 3)) for text, mass in word.rivals[:MAX_RIVALS]]
    rounded = (round(number, 3) if math.isfinite(number) else None for number in numbers)
    return [word.text, rivals, step, *rounded]


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _quoted(name: str) -> str:
    return quote(encode(name), safe="")


def _base64(data: bytes) -> str:
    return b64encode(data).decode()


def _figure(number: float, layout: str = ".3f") -> str:
    return "n/a" if math.isnan(number) else format(number, layout)
