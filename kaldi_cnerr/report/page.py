"""Fill in the page's template."""

import hashlib
import math
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from kaldi_cnerr.core.errors import counted
from kaldi_cnerr.core.text import legible
from kaldi_cnerr.core.utterances import Word, utterances
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.report.metrics import STEPS, Metrics, first_step
from kaldi_cnerr.report.plots import PLOTS
from kaldi_cnerr.report.shortlist import EXTRA_WORDS, Entry
from kaldi_cnerr.report.sound import Sound
from kaldi_cnerr.scoring.metrics import ratio

MAX_RIVALS = 6


@dataclass(frozen=True)
class Heading:
    """What was scored, and with what."""

    title: str
    model: str
    is_calibrated: bool
    """If not, the page gives no expected error rate."""


def format_page(
    heading: Heading,
    entries: list[Entry],
    figures: Metrics,
    sound: Sound,
    data: DataDir | None,
    threshold: float,
) -> Iterator[bytes]:
    """In pieces, so that one clip at a time is in memory."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(base64=_base64, counted=counted, figure=_figure)
    script, overall = _asset("page.js"), figures.overall()
    shown = [_utterance(entry, sound, data) for entry in entries]
    pieces = environment.from_string(_asset("page.html")).generate(
        heading=heading,
        style=_asset("page.css"),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        figures=figures,
        overall=overall,
        plots=[(plot, plot.svg(overall.tallies)) for plot in PLOTS] if overall else [],
        shown=shown,
        sound=sound,
        slider=figures.slider(),
        steps=STEPS,
        step=round(threshold * STEPS),
        extra_words=EXTRA_WORDS,
        ratio=ratio,
    )
    return (legible(piece).encode() for piece in pieces)


def _utterance(entry: Entry, sound: Sound, data: DataDir | None) -> dict[str, Any]:
    words = next(utterances(entry.scored, threshold=0)).words
    rows = list(map(_word, words, first_step(entry.scored.confidence).tolist()))
    reference, errors = None, 0
    if data and entry.is_wrong is not None and entry.precedes_deletion is not None:
        reference = " ".join(data.references[entry.key])
        errors = int(entry.is_wrong.sum()) + entry.deleted_words
        for row, wrong, gap in zip(rows, entry.is_wrong, entry.precedes_deletion, strict=True):
            row += int(wrong), int(gap)
    return {
        "id": legible(entry.key),
        "speaker": legible(data.speakers.get(entry.key, "")) if data else "",
        "doubt": round(entry.doubt, 2),
        "reference": reference and legible(reference),
        "errors": errors,
        "cue": sound.cues.get(entry.key),
        "hasRivals": entry.scored.networks.has_rivals,
        "words": rows,
    }


def _word(word: Word, step: int) -> list[object]:
    """In the order in which page.js names them."""
    numbers = word.confidence, word.posterior, word.deletion, word.start, word.end
    rivals = [(text and legible(text), round(mass, 3)) for text, mass in word.rivals[:MAX_RIVALS]]
    rounded = (round(number, 3) if math.isfinite(number) else None for number in numbers)
    return [legible(word.text), step, *rounded, rivals]


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _base64(data: bytes) -> str:
    return b64encode(data).decode()


def _figure(number: float, layout: str = ".3f") -> str:
    return "n/a" if math.isnan(number) else format(number, layout)
