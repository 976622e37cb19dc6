"""Word confidences and error detection for Kaldi. Start with `train`, `apply` and `score`."""

__version__ = "0.1.0"

# ruff: noqa: F405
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

TYPE_CHECKING = False  # Importing `typing` would slow `--help` down.
if TYPE_CHECKING:
    from kaldi_cnerr.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Load the API, and NumPy with it, only when it is used."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from kaldi_cnerr import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
