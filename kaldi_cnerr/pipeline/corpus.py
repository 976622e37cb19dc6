"""Stream inputs as confusion networks, and account for every utterance."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TypeAlias, TypeVar

from kaldi_cnerr.errors import InputError, counted, some
from kaldi_cnerr.lattice.networks import build_networks
from kaldi_cnerr.lattice.pruning import prune
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.options import Reading, describe, settle
from kaldi_cnerr.pipeline.recogniser import (
    WRONG_LANG,
    WRONG_MODEL,
    Health,
    Recogniser,
    find_recogniser,
)
from kaldi_cnerr.pipeline.workers import map_in_order
from kaldi_cnerr.progress import progress
from kaldi_cnerr.readers.data_dir import DataDir
from kaldi_cnerr.readers.inputs import Input, locate
from kaldi_cnerr.readers.kaldi_lattice import RawLattices
from kaldi_cnerr.readers.lang_dir import read_lang
from kaldi_cnerr.settings import Settings

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
Name: TypeAlias = str | Path

_ENOUGH_TO_JUDGE = 50
"""After this many utterances, a wrong model need not wait for the end to be reported."""


@dataclass(frozen=True)
class Block:
    """Some utterances of one input, as yet unprocessed."""

    source: Input
    raw: RawLattices
    recogniser: Recogniser
    settings: Settings

    @property
    def keys(self) -> list[str]:
        return self.raw.lattices.keys

    def networks(
        self, sweep: Sequence[Settings], with_evidence: bool
    ) -> tuple[Iterator[Networks], Health]:
        """The networks under each of several settings, from one word alignment."""
        words, health = self.recogniser.word_lattices(self.raw, sweep)
        return (
            build_networks(
                replace(words, lattices=prune(words.lattices, [settings])), settings, with_evidence
            )
            for settings in sweep
        ), health


LmwtChooser: TypeAlias = Callable[[Iterator[Block]], tuple[float, list[Block]]]
"""Picks an LM weight from the first blocks, and returns it with the blocks that it took."""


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
        self.settings_used: set[Settings] = set()

    def scan(
        self,
        work: Callable[[Networks], Result],
        *,
        binding: Settings | None = None,
        with_evidence: bool = True,
        choose_lmwt: LmwtChooser | None = None,
    ) -> Iterator[Result]:
        """Do `work` on each batch of networks, and yield the results in the inputs' order."""
        for results in self.sweep(work, None, binding, with_evidence, choose_lmwt):
            yield results[0]

    def sweep(
        self,
        work: Callable[[Networks], Result],
        lmwts: Sequence[float] | None,
        binding: Settings | None = None,
        with_evidence: bool = True,
        choose_lmwt: LmwtChooser | None = None,
    ) -> Iterator[list[Result]]:
        """Like `scan`, with a result for each LM weight."""

        def process(block: Block) -> tuple[Block, Health, list[Result]]:
            weights = lmwts or [block.settings.lmwt]
            sweep = [replace(block.settings, lmwt=lmwt) for lmwt in weights]
            networks, health = block.networks(sweep, with_evidence)
            return block, health, [work(batch) for batch in networks]

        seen: dict[str, str] = {}
        with progress("reading", "utterances") as advance:
            for source in self.inputs:
                total = Health()
                with closing(self._blocks(source, binding, choose_lmwt)) as blocks:
                    for block, health, results in map_in_order(process, blocks, self.reading.jobs):
                        _check_unique(block, seen)
                        total.add(health)
                        if total.utterances >= _ENOUGH_TO_JUDGE:
                            _check_health(block, total)
                        advance(health.utterances)
                        yield results
                _check_health(block, total)
                _report_health(block, total)

    def _blocks(
        self, source: Input, binding: Settings | None, choose_lmwt: LmwtChooser | None
    ) -> Generator[Block, None, None]:
        settings, origins = settle(source, self.reading, binding)
        with closing(source.blocks()) as raws:
            first = next(raws)
            recogniser = find_recogniser(source, first, self.lang, self.data, self.reading)
            blocks: Iterator[Block] = (
                Block(source, raw, recogniser, settings) for raw in chain([first], raws)
            )
            if choose_lmwt and origins["lmwt"] == "default":
                lmwt, taken = choose_lmwt(blocks)
                settings, origins["lmwt"] = replace(settings, lmwt=lmwt), "best WER"
                blocks = chain([replace(block, settings=settings) for block in taken], blocks)
            self.settings_used.add(settings)
            logger.info(
                f"{source.name}: {describe(settings, origins)}; "
                f"frame-shift {recogniser.frame_shift:g} ({recogniser.frame_shift_origin})"
            )
            yield from blocks


def _check_unique(block: Block, seen: dict[str, str]) -> None:
    for key in block.keys:
        if key in seen:
            cause = f"the id was used before, in {seen[key]}"
            raise InputError(block.raw.file, cause, "Give each utterance once", f"utterance {key}")
        seen[key] = block.raw.file


def _check_health(block: Block, health: Health) -> None:
    recogniser, read = block.recogniser, f"of the {health.utterances} lattices read"
    if 2 * len(health.unaligned) > health.utterances:
        cause = (
            f"{len(health.unaligned)} {read} cannot be word-aligned with "
            f"{recogniser.model_path} and {recogniser.lang.path}"
        )
        raise InputError(block.source.name, cause, WRONG_MODEL)
    if 2 * len(health.misspelt) > health.utterances:
        cause = (
            f"in {len(health.misspelt)} {read}, the words' phones are not those in the "
            f"lexicon of {recogniser.lang.path}"
        )
        raise InputError(block.source.name, cause, WRONG_LANG)


def _report_health(block: Block, health: Health) -> None:
    name, recogniser = block.source.name, block.recogniser
    if recogniser.model is None or recogniser.lang.lexicon is None:
        lack = "word_boundary.int or align_lexicon.int" if recogniser.model else "final.mdl (--mdl)"
        logger.warning(f"{name}: with no {lack}, word times are approximate")
    for keys, trouble in (
        (health.unaligned, "could not be word-aligned; the words are kept, with approximate times"),
        (health.pathless, "had no complete path, and so no words"),
    ):
        if keys:
            logger.warning(f"{name}: {counted(len(keys), 'lattice')} {trouble}: {some(keys, 20)}")
