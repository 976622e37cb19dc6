"""Stream inputs as confusion networks."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeAlias, TypeVar

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.blocks import Block, LatticeBlock, read_blocks
from kaldi_cnerr.pipeline.coverage import warn_of_missing
from kaldi_cnerr.pipeline.options import Reading
from kaldi_cnerr.pipeline.recogniser import Recogniser
from kaldi_cnerr.pipeline.workers import map_in_order
from kaldi_cnerr.progress import progress
from kaldi_cnerr.readers.content import Hints
from kaldi_cnerr.readers.data_dir import DataDir
from kaldi_cnerr.readers.inputs import locate
from kaldi_cnerr.readers.lang_dir import read_lang
from kaldi_cnerr.settings import Binding, Settings

Result = TypeVar("Result")
Name: TypeAlias = str | Path


class Corpus:
    """Inputs that share a lang and a data directory."""

    def __init__(
        self,
        inputs: Name | Sequence[Name],
        lang: Name | None = None,
        data: Name | None = None,
        reading: Reading | None = None,
    ) -> None:
        names = [inputs] if isinstance(inputs, str | Path) else inputs
        if not names:
            raise InputError("INPUT", "none was given", "Give a decode directory")
        self.inputs = [locate(name) for name in names]
        self.lang = read_lang(Path(lang)) if lang else None
        self.data = DataDir(data) if data else None
        self.reading = reading or Reading()
        self._files: dict[str, str] = {}
        """Where each utterance was read."""
        self._recognisers: list[Recogniser] = []

    def blocks(
        self, binding: Binding | None = None, tunes_lmwt: bool = False
    ) -> Generator[Block, None, None]:
        """Read the inputs. Call `conclude` once the blocks have been made into networks."""
        self._files, self._recognisers = {}, []
        hints = Hints(self.lang, self.data, self.reading.times)
        with progress("reading", "utterances") as advance:
            for source in self.inputs:
                blocks = read_blocks(source, hints, self.reading, binding or {}, tunes_lmwt)
                with closing(blocks):
                    for block in blocks:
                        self._register(block)
                        advance(len(block.keys))
                        yield block

    def conclude(self) -> None:
        """The checks that need all the input."""
        for recogniser in self._recognisers:
            recogniser.conclude()

    def sweep(
        self,
        work: Callable[[Networks], Result],
        vary: Callable[[Settings], list[Settings]] | None = None,
        *,
        binding: Binding | None = None,
        with_evidence: bool = True,
    ) -> Iterator[tuple[Settings | None, Result]]:
        """Do `work` on each batch of networks, in the inputs' order.

        `vary` turns an input's settings into several, and the work is then done under each.
        """

        def process(block: Block) -> list[tuple[Settings | None, Result]]:
            if not isinstance(block, LatticeBlock):
                return [(block.settings, work(block.networks))]
            sweep = vary(block.settings) if vary else [block.settings]
            return list(zip(sweep, map(work, block.networks(sweep, with_evidence)), strict=True))

        with closing(self.blocks(binding)) as blocks:
            for results in map_in_order(process, blocks, self.reading.jobs):
                yield from results
        self.conclude()
        if self.data and not self._is_one_job():
            warn_of_missing(self.data, self._files)

    def _is_one_job(self) -> bool:
        """A job's archive is only a share of the data."""
        (source, *others) = self.inputs
        return not others and bool(re.search(r"(^|/)lat\.\d+\.gz$", source.name))

    def _register(self, block: Block) -> None:
        for key in block.keys:
            if key in self._files:
                cause = f"the id was used before, in {self._files[key]}"
                raise InputError(block.file, cause, "Give each utterance once", f"utterance {key}")
            self._files[key] = block.file
        if isinstance(block, LatticeBlock) and block.recogniser not in self._recognisers[-1:]:
            self._recognisers.append(block.recogniser)
