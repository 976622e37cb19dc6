"""Stream inputs as confusion networks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeAlias, TypeVar

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.blocks import Block, LatticeBlock, LmwtChooser, read_blocks
from kaldi_cnerr.pipeline.health import Health
from kaldi_cnerr.pipeline.options import Reading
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
        self.settings_used: set[Settings | None] = set()

    def sweep(
        self,
        work: Callable[[Networks], Result],
        vary: Callable[[Settings], list[Settings]] | None = None,
        *,
        binding: Binding | None = None,
        with_evidence: bool = True,
        choose_lmwt: LmwtChooser | None = None,
    ) -> Iterator[tuple[Settings | None, Result]]:
        """Do `work` on each batch of networks, in the inputs' order.

        `vary` turns an input's settings into several, and the work is then done under each.
        """

        def process(block: Block) -> tuple[Block, Health, list[tuple[Settings | None, Result]]]:
            if not isinstance(block, LatticeBlock):
                return block, Health(len(block.keys)), [(block.settings, work(block.networks))]
            sweep = vary(block.settings) if vary else [block.settings]
            networks, health = block.networks(sweep, with_evidence)
            return block, health, list(zip(sweep, map(work, networks), strict=True))

        seen: dict[str, str] = {}
        hints = Hints(self.lang, self.data, self.reading.times)
        with progress("reading", "utterances") as advance:
            for source in self.inputs:
                total = Health()
                with closing(
                    read_blocks(source, hints, self.reading, binding or {}, choose_lmwt)
                ) as blocks:
                    unique = (_checked_unique(block, seen) for block in blocks)
                    for block, health, results in map_in_order(process, unique, self.reading.jobs):
                        total.add(health, source.name)
                        self.settings_used.add(block.settings)
                        advance(health.utterances)
                        yield from results
                total.report(source.name)


def _checked_unique(block: Block, seen: dict[str, str]) -> Block:
    for key in block.keys:
        if key in seen:
            cause = f"the id was used before, in {seen[key]}"
            raise InputError(block.file, cause, "Give each utterance once", f"utterance {key}")
        seen[key] = block.file
    return block
