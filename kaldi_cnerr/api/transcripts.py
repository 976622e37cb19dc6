"""Scored utterances, held in memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, overload

import numpy as np

from kaldi_cnerr.api.held import HeldCorpus, HeldPredictor
from kaldi_cnerr.api.slicing import cut
from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import InputError, counted
from kaldi_cnerr.core.output import together
from kaldi_cnerr.core.protection import expect_output, protecting
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.core.utterances import Utterance, utterances
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.model.predictor import Predictor
from kaldi_cnerr.tasks.checks import (
    check_choice,
    check_counts,
    check_numbers,
    check_threshold,
    wrong_argument,
)
from kaldi_cnerr.tasks.feature_table import stacked, word_columns
from kaldi_cnerr.tasks.named_inputs import named_inputs
from kaldi_cnerr.tasks.score import ScoredCorpus
from kaldi_cnerr.writers.ctm import CtmWords
from kaldi_cnerr.writers.transcripts import write_ctm, write_lines

if TYPE_CHECKING:
    from kaldi_cnerr.tasks.select import Totals

_MOST_NBEST = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Transcripts(ScoredCorpus):
    """Utterances with their confidences and confusion networks, in the order of the input.

    `apply` and `Scorer` make them. An id or a position gives an `Utterance`, and a slice or a list
    of ids gives `Transcripts`. They are also an input of `train`, `crossval`, `apply` and `score`.
    Each method that writes raises `InputError` rather than replace a file that was read.

    Example:
        >>> transcripts[:10]
        Transcripts(10 utterances, ... words)
        >>> transcripts[transcripts.ids[3]] == transcripts[3]
        True
    """

    inputs: frozenset[str] = frozenset()
    """The paths of the files that were read."""
    lang: Lang | None = None
    predictor: Predictor | None = None
    frame_shift: float | None = None
    """As `Reading` gave it, for input that has none of its own."""

    def __repr__(self) -> str:
        words = sum(len(batch.confidence) for batch in self.batches)
        return f"Transcripts({counted(len(self), 'utterance')}, {counted(words, 'word')})"

    def __len__(self) -> int:
        return sum(len(batch.networks.keys) for batch in self.batches)

    def __iter__(self) -> Iterator[Utterance]:
        return self.utterances()

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key in self._positions

    @overload
    def __getitem__(self, key: str | SupportsIndex) -> Utterance: ...
    @overload
    def __getitem__(self, key: slice | list[str] | list[int]) -> "Transcripts": ...
    def __getitem__(self, key: Any) -> "Utterance | Transcripts":
        if isinstance(key, slice):
            return self._take(list(range(len(self))[key]))
        if not isinstance(key, list):
            return next(utterances(self._one(key)))
        positions = list(map(self._position, key))
        if len(set(positions)) < len(positions):
            raise InputError("transcripts", "an utterance is asked for twice", "Give each once")
        return self._take(positions)

    @property
    def ids(self) -> list[str]:
        """The utterances' ids, in order."""
        return [key for batch in self.batches for key in batch.networks.keys]

    def utterances(self, threshold: float = 0.5, nbest: int = 0) -> Iterator[Utterance]:
        """Iterate, with error segments below `threshold` and the `nbest` likeliest segmentations.

        Example:
            >>> len(next(transcripts.utterances(0.9, nbest=3)).segmentations)
            3
        """
        _check_segmenting(threshold, nbest)
        return (each for batch in self.batches for each in utterances(batch, threshold, nbest))

    def network(self, key: str | int) -> list[list[tuple[str | None, float]]]:
        """The whole confusion network of the utterance with this id or position.

        Returns:
            A list for each slot: its words and their posteriors, best first. None is "no word".

        Example:
            >>> round(sum(posterior for word, posterior in transcripts.network(0)[0]), 3)
            1.0
        """
        networks = self._one(key).networks
        spellings = networks.vocabulary.spellings
        words = [spellings[word] if word else None for word in networks.word.tolist()]
        entries = list(zip(words, networks.posterior.tolist(), strict=True))
        slots = []
        for first, stop in pairwise(networks.entry_offsets.tolist()):
            possible = [entry for entry in entries[first:stop] if entry[0] or entry[1] > 0]
            slots.append(sorted(possible, key=lambda entry: -entry[1]))
        return slots

    def columns(self) -> dict[str, Column]:
        """A row for each word, as `pandas.DataFrame` takes it. `Word` explains the columns.

        Example:
            >>> print(*transcripts.columns())
            utterance position word start end confidence posterior deletion
        """
        return stacked(list(map(_columns, self.batches)))

    def frame_weights(self) -> dict[str, Column]:
        """By id, a confidence for each frame, as `write_weights` writes it.

        Raises:
            InputError: If the input has no times.
        """
        from kaldi_cnerr.tasks.weights import frame_weights

        vectors = (v for batch in self.batches for v in frame_weights(batch, self.frame_shift))
        return dict(zip(self.ids, vectors, strict=True))

    def write_ctm(self, path: str | Path, *, drop_noise: bool = False) -> None:
        """Write a CTM. `drop_noise` leaves out words such as <UNK>. The input must have times."""
        with self._writing(path):
            write_ctm(map(CtmWords.of, self.batches), path, self.data, drop_noise)

    def write_jsonl(
        self, path: str | Path, *, threshold: float = 0.5, nbest: int = 0, slots: bool = False
    ) -> None:
        """Write JSON Lines, of what `utterances` gives. `slots` adds the confusion networks."""
        _check_segmenting(threshold, nbest)
        with self._writing(path):
            write_lines(
                self.batches, path, self.data, threshold=threshold, nbest=nbest, with_slots=slots
            )

    def write_collapsed(self, path: str | Path, *, threshold: float = 0.5) -> None:
        """Write a Kaldi `text` in which each run of words below `threshold` is one token."""
        check_threshold(threshold)
        with self._writing(path):
            write_lines(self.batches, path, self.data, collapsed=True, threshold=threshold)

    def write_weights(self, path: str | Path) -> None:
        """Write `frame_weights` to x.ark with x.scp, or to a wspecifier, as `weights` does."""
        from kaldi_cnerr.tasks.weights import write_weights

        with self._writing(path):
            write_weights(self._corpus(), self._predictor(), str(path))

    def write_report(
        self,
        path: str | Path,
        *,
        threshold: float = 0.5,
        max_utterances: int = 1000,
        max_words: int = 40_000,
        audio_mb: float = 20,
        sample: bool = False,
        run_wav_commands: bool = False,
    ) -> None:
        """Write the HTML page of `report`, whose options these are. It needs the `report` extra."""
        from kaldi_cnerr.tasks.report import Limits, check_libraries, write_report

        check_threshold(threshold)
        check_counts(1, max_utterances=max_utterances, max_words=max_words)
        check_numbers(0, audio_mb=audio_mb)
        check_choice("sample", sample, (True, False))
        check_choice("run_wav_commands", run_wav_commands, (True, False))
        check_libraries()
        limits = Limits(max_utterances, max_words, audio_mb, sample)
        with self._writing(path):
            write_report(
                self._predictor(), self._corpus(), path, limits, threshold, None, run_wav_commands
            )

    def convert(
        self,
        path: str | Path,
        format: Literal["sausages", "features", "networks"] = "sausages",
        *,
        write_times: str | Path | None = None,
        frame_features: str | Path | None = None,
    ) -> None:
        """Write the confusion networks as the command `convert` does, whose options these are.

        Example:
            >>> transcripts.convert("test.networks", "networks")
        """
        from kaldi_cnerr.tasks import convert

        check_choice("format", format, ("sausages", "features", "networks"))
        if write_times and format != "sausages":
            raise InputError("`write_times`", "is for the format sausages", "Leave it out")
        if frame_features and format != "features":
            raise InputError("`frame_features`", "is for the format features", "Leave it out")
        options = {"frame_features": frame_features} if frame_features else {}
        with self._writing(path, inputs=named_inputs(options)):
            if format == "sausages":
                times = str(write_times) if write_times else None
                convert.save_sausages(self._corpus(), str(path), times)
            elif format == "features":
                convert.save_features(self._corpus(), str(path), options)
            else:
                convert.save_networks(self._corpus(), str(path))

    def select(
        self,
        path: str | Path,
        *,
        max_wer: float | None = None,
        min_wer: float | None = None,
        hours: float | None = None,
        least_reliable: bool = False,
        runs: bool = False,
        threshold: float | None = None,
        min_words: int | None = None,
    ) -> tuple["Totals", "Totals"]:
        """Write a data directory of the most reliable speech, with the options of `select`.

        Returns:
            The `utterances`, `hours`, `words` and estimated `wer` of what was kept, and of all.

        Raises:
            InputError: If `apply` had no `data`, there is no limit, or nothing qualifies.

        Example:
            >>> kept, whole = transcripts.select("data/reliable", max_wer=20)
            >>> kept.wer < whole.wer
            True
        """
        from kaldi_cnerr.tasks.select import SelectOptions, select

        check_numbers(0, max_wer=max_wer, min_wer=min_wer, hours=hours)
        check_numbers(0, 1, threshold=threshold)
        check_counts(0, min_words=min_words)
        if (max_wer, min_wer, hours) == (None, None, None) and not runs:
            remedy = "Give `max_wer`, `min_wer`, `hours` or `runs`"
            raise InputError("select", "has no limit", remedy)
        if threshold is not None and not runs:
            raise InputError("`threshold`", "is for `runs`", "Leave it out")
        options = SelectOptions(max_wer, min_wer, hours, least_reliable, runs, threshold, min_words)
        with self._writing(path, is_directory=True):
            return select(self._corpus(), self._predictor(), options, str(path))

    @contextmanager
    def _writing(
        self, path: object, is_directory: bool = False, inputs: Iterable[Path] = ()
    ) -> Iterator[None]:
        if not isinstance(path, str | Path):
            raise wrong_argument("path", path, "a path")
        with protecting([*self.inputs, *inputs]), together():
            expect_output(path, is_directory)
            yield

    def _corpus(self) -> HeldCorpus:
        return HeldCorpus(self.batches, self.lang, self.data, Reading(frame_shift=self.frame_shift))

    def _predictor(self) -> HeldPredictor:
        return HeldPredictor(self.batches, self.predictor)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self.ids)}

    @cached_property
    def _places(self) -> list[tuple[int, int]]:
        """By position: the batch, and the index in it."""
        sizes = [len(batch.networks.keys) for batch in self.batches]
        return [(batch, index) for batch, size in enumerate(sizes) for index in range(size)]

    def _position(self, key: object) -> int:
        if isinstance(key, str):
            return self._positions[key]
        if isinstance(key, bool | np.bool_) or not isinstance(key, SupportsIndex):
            raise TypeError(f"an utterance is found by id or position, not {type(key).__name__}")
        position, count = key.__index__(), len(self._places)
        if not -count <= position < count:
            raise IndexError(f"position {position} is outside the {counted(count, 'utterance')}")
        return position % count

    def _one(self, key: object) -> Scored:
        batch, index = self._places[self._position(key)]
        return cut(self.batches[batch], index, index + 1)

    def _take(self, positions: list[int]) -> "Transcripts":
        runs: list[list[int]] = []  # Each a batch, a first and a stop.
        for position in positions:
            batch, index = self._places[position]
            if runs and runs[-1][0] == batch and runs[-1][2] == index:
                runs[-1][2] += 1
            else:
                runs.append([batch, index, index + 1])
        batches = [cut(self.batches[batch], first, stop) for batch, first, stop in runs]
        return replace(self, batches=batches)


def _check_segmenting(threshold: float, nbest: int) -> None:
    check_threshold(threshold)
    check_counts(0, _MOST_NBEST, nbest=nbest)


def _columns(scored: Scored) -> dict[str, Column]:
    networks, (start, end) = scored.networks, scored.times
    return word_columns(networks) | {
        "start": start,
        "end": end,
        "confidence": scored.confidence,
        "posterior": networks.posterior[networks.word_entries],
        "deletion": scored.deletions,
    }
