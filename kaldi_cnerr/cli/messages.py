"""Show the package's log on standard error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return f"kaldi-cnerr: {level}{record.getMessage()}"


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
