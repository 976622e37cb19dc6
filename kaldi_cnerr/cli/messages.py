"""Show the package's log on standard error."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

_OPTION = re.compile(r"(?<![^\s(])`([a-z_]+)`")
"""As the rest of the package names one."""


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        message = _OPTION.sub(lambda name: flag_of(name[1]), record.getMessage())
        return f"kaldi-cnerr: {level}{message}"


@contextmanager
def showing_messages() -> Iterator[logging.Logger]:
    logger, handler = logging.getLogger("kaldi_cnerr"), logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield logger
    finally:
        logger.removeHandler(handler)
