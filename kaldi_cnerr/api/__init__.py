"""The documented Python names. docs/python.md introduces them."""

from kaldi_cnerr.api.applying import apply
from kaldi_cnerr.api.scorer import Scorer
from kaldi_cnerr.api.training import crossval, extract_features, train
from kaldi_cnerr.api.transcripts import Transcripts
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.utterances import ErrorSegment, Utterance, Word
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.features.family import Family, Option
from kaldi_cnerr.features.registry import register_family
from kaldi_cnerr.model.model import Model, load_model
from kaldi_cnerr.scoring.summary import CrossValidation, Score
from kaldi_cnerr.tasks.score import compare, score

__all__ = [
    "CrossValidation",
    "ErrorSegment",
    "Family",
    "InputError",
    "Model",
    "Option",
    "Reading",
    "Score",
    "Scorer",
    "Transcripts",
    "Utterance",
    "Word",
    "apply",
    "compare",
    "crossval",
    "extract_features",
    "load_model",
    "register_family",
    "score",
    "train",
]
