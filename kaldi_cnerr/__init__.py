"""Word confidences and error detection for Kaldi. See `api` for the functions."""

__version__ = "0.1.0"

TYPE_CHECKING = False  # Importing `typing` would slow `--help` down.
if TYPE_CHECKING:
    from kaldi_cnerr.api import *  # noqa: F403
else:
    _FUNCTIONS = ("__all__", "apply", "compare", "load_model", "register_family", "score", "train")

    def __getattr__(name: str) -> object:
        """Load the API, and NumPy with it, only when it is used."""
        if name[0].isupper() or name in _FUNCTIONS:
            from kaldi_cnerr import api

            return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
