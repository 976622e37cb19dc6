"""Stream inputs as confusion networks."""

import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from kaldi_cnerr.core.decode_options import BoundOptions
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.progress import Advance, progress
from kaldi_cnerr.core.workers import map_in_order
from kaldi_cnerr.corpus.acoustic_model import AcousticModel
from kaldi_cnerr.corpus.blocks import Block, LatticeBlock, only, read_blocks
from kaldi_cnerr.corpus.inputs import Input, locate
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.corpus.word_aligner import WordAligner
from kaldi_cnerr.kaldi.coverage import warn_of_missing
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.lang_dir import Lang, read_lang
from kaldi_cnerr.readers.content import ReaderContext

if TYPE_CHECKING:
    from kaldi_cnerr.corpus.transcript import Transcript
    from kaldi_cnerr.readers.references import Ref

Name: TypeAlias = str | Path


def repeats(words: Mapping[str, list[str]], references: Mapping[str, list[str]]) -> bool:
    """Whether the two are the same, wherever both have an utterance."""
    shared = words.keys() & references.keys()
    return bool(shared) and all(words[key] == references[key] for key in shared)


def as_lang(lang: Lang | Name | None) -> Lang | None:
    if isinstance(lang, Lang):
        return lang
    return read_lang(Path(lang)) if lang else None


def as_data_dir(data: DataDir | Name | None) -> DataDir | None:
    if isinstance(data, DataDir):
        return data
    return DataDir(data) if data else None


class Corpus:
    """Inputs that share a lang and a data directory."""

    def __init__(
        self,
        inputs: Name | Sequence[Name | Input],
        lang: Lang | Name | None = None,
        data: DataDir | Name | None = None,
        reading: Reading | None = None,
        acoustic_model: AcousticModel | None = None,
    ) -> None:
        names = [inputs] if isinstance(inputs, str | Path) else inputs
        if not names:
            raise InputError("INPUT", "none was given", "Give a decode directory")
        self.inputs = [name if isinstance(name, Input) else locate(name) for name in names]
        self.lang = as_lang(lang)
        self.data = as_data_dir(data)
        self.reading = reading or Reading()
        self._acoustic_model = acoustic_model
        self._files: dict[str, str] = {}
        """Where each utterance was read."""
        self._aligners: list[WordAligner] = []
        self.transcript: Transcript | None = None

    def judging(self, transcript: "Ref | None") -> "Corpus":
        """Itself. From now on these words, if there are any, take the place of the decode's."""
        if transcript is not None:
            from kaldi_cnerr.corpus.transcript import Transcript

            self.transcript = Transcript(transcript, self.lang)
        return self

    def judges_its_references(self, references: Mapping[str, list[str]]) -> bool:
        """Whether the words that take the place of the decode's are these very references."""
        return self.transcript is not None and repeats(self.transcript.words, references)

    @property
    def name(self) -> str:
        return self.inputs[0].name

    @property
    def keys(self) -> list[str]:
        """Of the utterances read so far."""
        return list(self._files)

    def blocks(
        self, bound: BoundOptions | None = None, tunes_lmwt: bool = False
    ) -> Generator[Block, None, None]:
        """Read the inputs. Call `conclude` once the blocks have been made into networks."""
        self._files, self._aligners = {}, []
        context = ReaderContext(self.lang, self.data, self.reading.times)
        with self._progress() as advance:
            for source in self.inputs:
                blocks = read_blocks(
                    source, context, self.reading, bound or {}, tunes_lmwt, self._acoustic_model
                )
                with closing(blocks):
                    for block in blocks:
                        self._register(block)
                        advance(len(block.keys))
                        if self.transcript:
                            block = replace(block, transcript=self.transcript)
                            yield from only([block], self.transcript.words)
                        else:
                            yield block

    def conclude(self) -> None:
        """The checks that need all the input."""
        for aligner in self._aligners:
            aligner.conclude()
        if self.transcript:
            others = self.data.speakers if self.data and self._is_one_job else {}
            self.transcript.conclude(self._files, not self._is_one_job, others)

    def warn_of_missing(self) -> None:
        """Count the data's utterances that were not read, unless this is only one job's share."""
        if self.data and not self._is_one_job:
            warn_of_missing(self.data, self._files)

    @property
    def _is_one_job(self) -> bool:
        return len(self.inputs) == 1 and bool(re.search(r"(^|/)lat\.\d+\.gz$", self.name))

    def networks(self, with_evidence: bool = True) -> Iterator[ConfusionNetworks]:
        """All the batches, for a job that has no model."""

        def build(block: Block) -> ConfusionNetworks:
            return next(block.build(with_evidence=with_evidence))

        with closing(self.blocks()) as blocks:
            yield from map_in_order(build, blocks, self.reading.jobs)
        self.conclude()
        self.warn_of_missing()

    def _progress(self) -> AbstractContextManager[Advance]:
        if self.inputs[0].is_in_memory:
            return nullcontext(lambda _: None)
        return progress("reading", "utterances")

    def _register(self, block: Block) -> None:
        for key in block.keys:
            if key in self._files:
                cause = f"the id was used before, in {self._files[key]}"
                raise InputError(block.file, cause, "Give each utterance once", f"utterance {key}")
            self._files[key] = block.file
        if isinstance(block, LatticeBlock) and block.aligner not in self._aligners[-1:]:
            self._aligners.append(block.aligner)
