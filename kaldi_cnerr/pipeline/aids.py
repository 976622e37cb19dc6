"""The aids that come with the speech rather than with the model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from kaldi_cnerr.features.table import Aids
from kaldi_cnerr.readers.data_dir import DataDir


@contextmanager
def with_opinion(aids: Aids, ctm: str | Path | None, data: DataDir | None) -> Iterator[Aids]:
    """Add a second opinion if there is one, and afterwards report what it lacked."""
    if ctm is None:
        yield aids
        return
    from kaldi_cnerr.features.opinion import SecondOpinion
    from kaldi_cnerr.readers.ctm import read_ctm

    opinion = SecondOpinion(read_ctm(ctm), data)
    yield replace(aids, opinion=opinion)
    opinion.report()
