"""Score a corpus, and write the page for reviewing it."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.errors import counted
from kaldi_cnerr.core.extras import import_extra
from kaldi_cnerr.core.output import open_output
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.labeller import Labeller
from kaldi_cnerr.model.predictor import Predictor
from kaldi_cnerr.report.metrics import Metrics
from kaldi_cnerr.report.shortlist import Labelled, Shortlist
from kaldi_cnerr.report.sound import Sound
from kaldi_cnerr.tasks.apply import score_corpus
from kaldi_cnerr.tasks.supplied_labels import to_label
from kaldi_cnerr.writers.transcripts import sum_up

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    utterances: int
    words: int
    audio_mb: float
    at_random: bool = False
    """Whether what fits is chosen at random, and not by doubt."""


def check_libraries() -> None:
    for module in "jinja2", "matplotlib", "soundfile", "soxr":
        import_extra(module, "report")


def write_report(
    predictor: Predictor,
    corpus: Corpus,
    output: str | Path,
    limits: Limits,
    threshold: float,
    model_path: str | None,
    run_wav_commands: bool = False,
) -> None:
    from kaldi_cnerr.report.page import Heading, format_page

    data = corpus.data
    labeller = Labeller(corpus) if data and data.text_path.exists() else None
    if labeller and corpus.judges_its_references(labeller.references.words):
        labeller = None  # The text that is being judged is no reference for itself.
    metrics = Metrics(data.speakers if data else {}, has_model=bool(predictor.models))
    shortlist = Shortlist(limits.utterances, limits.words, limits.at_random)
    sound = Sound(data, limits.audio_mb, run_wav_commands)
    calibrated = True
    with open_output(output) as stream:
        for scored in score_corpus(corpus, predictor):
            batch = _marked(scored, labeller)
            calibrated &= scored.is_calibrated
            metrics.add(batch)
            shortlist.add(batch)
        entries = shortlist.ranked()
        sound.cut(entries)
        model = predictor.name if model_path is None else f"the model {_short_name(model_path)}"
        heading = Heading(_title(corpus), model, calibrated, limits.at_random)
        stream.writelines(format_page(heading, entries, metrics, sound, data, threshold))
    if labeller and (lacking := metrics.utterances - metrics.referenced):
        logger.warning(
            f"{labeller.references.source}: no reference for {counted(lacking, 'utterance')}, "
            "which the figures leave out"
        )
    if sound.lacking:
        logger.warning(sound.notice)
    is_cut = len(entries) < metrics.utterances
    chosen = (
        f"a random {len(entries):,}" if limits.at_random else f"the {len(entries):,} most doubtful"
    )
    shown = f"{chosen} shown" if is_cut else ""
    sum_up(output, metrics.utterances, metrics.words, shown)


def _marked(scored: Scored, labeller: Labeller | None) -> Labelled:
    references = labeller.references.words if labeller else {}
    has_reference = np.array([key in references for key in scored.networks.keys], bool)
    if labeller is None:
        return Labelled(scored, None, has_reference)
    truth, *compared = labeller.label(to_label(scored.networks, labeller))
    return Labelled(scored, truth, has_reference, *compared)


def _title(corpus: Corpus) -> str:
    names = [_short_name(source.name) for source in corpus.inputs]
    return ", ".join(names if len(names) <= 3 else [*names[:3], "..."])


def _short_name(name: str) -> str:
    """The page gets passed around, so it holds no path or command."""
    return "a pipe" if name == "-" or name.rstrip().endswith("|") else Path(name).absolute().name
