"""The Python API: the commands' steps, as functions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from kaldi_cnerr.api.transcripts import Transcripts
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.core.utterances import ErrorSegment, Utterance, Word, utterances
from kaldi_cnerr.corpus.corpus import Corpus, Name
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.features.family import Family, Option
from kaldi_cnerr.features.registry import given_options, register_family
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.model.model import Model, load_model
from kaldi_cnerr.model.predictor import Predictor
from kaldi_cnerr.scoring.summary import Score
from kaldi_cnerr.tasks.apply import score_corpus
from kaldi_cnerr.tasks.score import compare
from kaldi_cnerr.writers.ctm import CtmWords
from kaldi_cnerr.writers.transcripts import write_ctm, write_lines

__all__ = [
    "ErrorSegment",
    "Family",
    "InputError",
    "Model",
    "Option",
    "Reading",
    "Score",
    "Transcripts",
    "Utterance",
    "Word",
    "apply",
    "compare",
    "load_model",
    "register_family",
    "score",
    "train",
]


def train(
    inputs: Name | Sequence[Name],
    *,
    lang: Name | None = None,
    data: Name,
    preset: str = "default",
    reading: Reading | None = None,
    **options: Any,
) -> Model:
    """Train a model on decodes whose references are in the data directory's `text`."""
    from kaldi_cnerr.tasks.train import train_model
    from kaldi_cnerr.tasks.train_options import TrainOptions

    training = TrainOptions(given_options(options, to_train=True))
    return train_model([Corpus(inputs, lang, data, reading)], preset, training)


def apply(
    inputs: Name | Sequence[Name],
    *,
    lang: Name | None = None,
    data: Name | None = None,
    model: Model | Name | None = None,
    posterior: bool = False,
    reading: Reading | None = None,
    any_recogniser: bool = False,
    **options: Any,
) -> Transcripts:
    """Give each word a confidence: from `model`, the plain posterior, or the built-in model."""
    corpus = Corpus(inputs, lang, data, reading)
    batches = score_corpus(corpus, Predictor(model, posterior, any_recogniser, options))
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
