"""Libraries that only some features need."""

from importlib import import_module
from typing import Any

from kaldi_cnerr.core.errors import InputError


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        remedy = f"In the kaldi_cnerr checkout, run: pip install '.[{extra}]'"
        raise InputError(
            module, f"is not installed; it comes with the '{extra}' extra", remedy
        ) from None
