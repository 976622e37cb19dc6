"""An STM and CTMs that sclite can take at their word, for data that has only a `text`."""

import logging
from dataclasses import replace
from itertools import chain

import numpy as np

from kaldi_cnerr.core.columns import Flags
from kaldi_cnerr.core.errors import abbreviate, counted
from kaldi_cnerr.core.networks import Vocabulary
from kaldi_cnerr.core.output import open_output
from kaldi_cnerr.kaldi.coverage import check_coverage
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.filters import filter_references
from kaldi_cnerr.scoring.case import case_counts, comparable
from kaldi_cnerr.tasks.cluster import Merged, changed, decoded_keys, decoded_words, write_merged
from kaldi_cnerr.writers.ctm import CtmWords
from kaldi_cnerr.writers.stm import protect, write_stm

logger = logging.getLogger(__name__)


def write_sclite_input(
    merged: Merged,
    data: DataDir,
    ref_filter: str | None,
    present_only: bool,
    stm: str,
    pattern: str,
) -> None:
    filtered = filter_references(ref_filter, data.references)
    case_matters = case_counts(decoded_words(merged), chain.from_iterable(filtered.values()))
    undecoded = check_coverage(decoded_keys(merged), data)
    if undecoded:
        fate = "left out" if present_only else "scored as deleted (see `mode`)"
        count = counted(len(undecoded), "reference")
        logger.warning(
            f"{data.text_path}: {count} with no lattice, {fate}: {abbreviate(undecoded)}"
        )

    def safe(word: str) -> str:
        return protect(comparable(word, case_matters), case_matters)

    left_out = set(undecoded if present_only else ())
    references = {
        key: list(map(safe, words)) for key, words in filtered.items() if key not in left_out
    }
    with open_output(stm) as stream:
        write_stm(stream, references, data.speakers)

    def protected(batch: CtmWords) -> CtmWords:
        has_reference: Flags = np.array([key in references for key in batch.keys])
        return replace(
            batch.take(has_reference[batch.utterance]),
            vocabulary=Vocabulary(map(safe, batch.vocabulary.spellings)),
        )

    write_merged(changed(merged, protected), pattern, None)
