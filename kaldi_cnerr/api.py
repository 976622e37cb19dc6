"""The Python API: the commands' steps, as functions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.model.model import Model
from kaldi_cnerr.model.storage import load_model
from kaldi_cnerr.pipeline.applying import choose_scorer
from kaldi_cnerr.pipeline.corpus import Corpus, Name
from kaldi_cnerr.pipeline.options import Reading
from kaldi_cnerr.pipeline.scoring import compare
from kaldi_cnerr.pipeline.writing import write_ctm, write_lines
from kaldi_cnerr.readers.data_dir import DataDir
from kaldi_cnerr.scored import Scored
from kaldi_cnerr.scoring.summary import Score
from kaldi_cnerr.utterances import ErrorSegment, Utterance, Word, utterances
from kaldi_cnerr.writers.ctm import CtmWords

__all__ = [
    "ErrorSegment",
    "InputError",
    "Model",
    "Reading",
    "Score",
    "Transcripts",
    "Utterance",
    "Word",
    "apply",
    "compare",
    "load_model",
    "score",
    "train",
]


@dataclass(frozen=True)
class Transcripts:
    """What `apply` returns. Iterate over it for the utterances, in the order of the input."""

    batches: list[Scored]
    data: DataDir | None

    def __iter__(self) -> Iterator[Utterance]:
        return self.utterances()

    def utterances(self, threshold: float = 0.5, nbest: int = 0) -> Iterator[Utterance]:
        """With error segments below another threshold, or the `nbest` likeliest segmentations."""
        for batch in self.batches:
            yield from utterances(batch, threshold, nbest)

    def __len__(self) -> int:
        return sum(len(batch.networks.keys) for batch in self.batches)

    def write_ctm(self, path: str | Path, *, drop_noise: bool = False) -> None:
        write_ctm(map(CtmWords.of, self.batches), path, self.data, drop_noise)

    def write_jsonl(self, path: str | Path, *, threshold: float = 0.5, nbest: int = 0) -> None:
        write_lines(self.batches, path, self.data, threshold=threshold, nbest=nbest)


def train(
    inputs: Name | Sequence[Name],
    *,
    lang: Name | None = None,
    data: Name,
    preset: str = "default",
    reading: Reading | None = None,
    lm: Name | None = None,
    neural_lm: str | None = None,
    syntax: str | None = None,
    second_opinion: Name | None = None,
    frame_features: Name | None = None,
) -> Model:
    """Train a model on decodes whose references are in the data directory's `text`."""
    from kaldi_cnerr.pipeline.teaching import Teaching
    from kaldi_cnerr.pipeline.training import train_model

    teaching = Teaching(lm, neural_lm, syntax, second_opinion, frame_features)
    return train_model([Corpus(inputs, lang, data, reading)], preset, teaching)


def apply(
    inputs: Name | Sequence[Name],
    *,
    lang: Name | None = None,
    data: Name | None = None,
    model: Model | Name | None = None,
    posterior: bool = False,
    second_opinion: Name | None = None,
    frame_features: Name | None = None,
    reading: Reading | None = None,
    any_recogniser: bool = False,
) -> Transcripts:
    """Give each word a confidence: from `model`, the plain posterior, or the built-in model."""
    corpus = Corpus(inputs, lang, data, reading)
    scorer = choose_scorer(
        model,
        posterior,
        any_recogniser,
        second_opinion=second_opinion,
        frame_features=frame_features,
    )
    batches = scorer.stream(corpus, lambda scored: scored)
    return Transcripts(list(batches), corpus.data)


def score(
    ctm: Name,
    ref: Name | None = None,
    *,
    data: Name | None = None,
    mode: Literal["all", "present"] = "all",
) -> Score:
    """Score one CTM against a Kaldi `text` or an STM. `compare` has more options."""
    return compare([ctm], ref, data=data, mode=mode, intervals=False)[0]
