"""Scored utterances, held in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.core.utterances import Utterance, utterances
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.writers.ctm import CtmWords
from kaldi_cnerr.writers.transcripts import write_ctm, write_lines


@dataclass(frozen=True)
class Transcripts:
    """What `apply` returns. Iterate over it for the utterances, in the order of the input."""

    batches: list[Scored]
    data: DataDir | None

    def __iter__(self) -> Iterator[Utterance]:
        return self.utterances()

    def utterances(self, threshold: float = 0.5, nbest: int = 0) -> Iterator[Utterance]:
        """With error segments below another threshold, or the `nbest` likeliest segmentations."""
        for batch in self.batches:
            yield from utterances(batch, threshold, nbest)

    def __len__(self) -> int:
        return sum(len(batch.networks.keys) for batch in self.batches)

    def write_ctm(self, path: str | Path, *, drop_noise: bool = False) -> None:
        write_ctm(map(CtmWords.of, self.batches), path, self.data, drop_noise)

    def write_jsonl(self, path: str | Path, *, threshold: float = 0.5, nbest: int = 0) -> None:
        write_lines(self.batches, path, self.data, threshold=threshold, nbest=nbest)
