"""Compare the utterances that were decoded with those of the data directory."""

import logging
from collections.abc import Collection

from kaldi_cnerr.errors import some
from kaldi_cnerr.readers.data_dir import DataDir

logger = logging.getLogger(__name__)


def warn_of_missing(data: DataDir, decoded: Collection[str]) -> None:
    """A decoder skips an utterance that it cannot finish, and says so only in its log."""
    listed = data.speakers.keys() or data.durations.keys()
    if missing := sorted(listed - set(decoded)):
        logger.warning(
            f"{data.path}: the input lacks {len(missing):,} of its {len(listed):,} utterances: "
            f"{some(missing)}"
        )
