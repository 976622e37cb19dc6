"""Compare the utterances that were decoded with those of the data directory."""

import logging
from collections.abc import Collection
from pathlib import Path

from kaldi_cnerr.core.errors import InputError, abbreviate, counted
from kaldi_cnerr.kaldi.data_dir import DataDir

logger = logging.getLogger(__name__)


def warn_of_missing(data: DataDir, decoded: Collection[str]) -> None:
    """A decoder skips an utterance that it cannot finish, and says so only in its log."""
    listed = data.speakers.keys() or data.durations.keys()
    if missing := sorted(listed - set(decoded)):
        logger.warning(
            f"{data.path}: the input lacks {len(missing):,} of its {len(listed):,} utterances: "
            f"{abbreviate(missing)}"
        )


def check_coverage(keys: list[str], data: DataDir) -> list[str]:
    """`check_ids`, for the data's own references."""
    return check_ids(keys, data.references, data.text_path)


def check_ids(keys: list[str], references: dict[str, list[str]], text: str | Path) -> list[str]:
    """Report decoded utterances with no reference, and return the references not decoded."""
    unmatched = [key for key in keys if key not in references]
    if len(unmatched) == len(keys):
        cause = (
            f"none of its {len(references):,} ids (such as {next(iter(references))}) is among "
            f"the {len(keys):,} decoded (such as {keys[0]})"
        )
        raise InputError(text, cause, "Give `data` the directory that was decoded")
    if unmatched:
        count = counted(len(unmatched), "decoded utterance")
        logger.warning(f"{text}: left out {count} with no reference: {abbreviate(unmatched)}")
    return sorted(references.keys() - set(keys))
