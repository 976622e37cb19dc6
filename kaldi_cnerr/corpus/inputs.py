"""What an INPUT names."""

import logging
from collections.abc import Generator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import BinaryIO

from kaldi_cnerr.core.errors import InputError, counted
from kaldi_cnerr.core.protection import note_input
from kaldi_cnerr.corpus.batching import in_blocks
from kaldi_cnerr.kaldi.decode_dir import find_archives, find_model
from kaldi_cnerr.kaldi.specifiers import Rspecifier, parse_rspecifier
from kaldi_cnerr.kaldi.streams import Unreadable, note_kaldi_input, open_file, open_kaldi, unzipped
from kaldi_cnerr.readers.content import RawLattices, ReaderContext, ReadyNetworks
from kaldi_cnerr.readers.formats import Content, read_content
from kaldi_cnerr.readers.kaldi_nbest import unite_lists
from kaldi_cnerr.readers.kaldi_script import read_script

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Input:
    name: str
    files: list[str]
    rspecifier: Rspecifier | None
    directory: Path | None
    """The decode directory that it is, or lies in."""
    content: bytes | None = None
    """Its bytes, if it is in memory and not in a file."""
    key: str | None = None
    """An id for its one utterance, in place of any that it has."""

    @property
    def is_in_memory(self) -> bool:
        """Such inputs come by the thousand, so what is routine about them is not logged."""
        return self.content is not None

    def blocks(self, context: ReaderContext) -> Generator[RawLattices | ReadyNetworks, None, None]:
        with closing(self._contents(context)) as contents:
            for block in in_blocks(contents, self.name, context.lang):
                if self.key is not None:
                    keys = block.lattices.keys if isinstance(block, RawLattices) else block.keys
                    if len(keys) > 1:
                        cause = "names one utterance, but the input has several"
                        raise InputError("`id`", cause, "Leave it out")
                    keys[0] = self.key
                yield block

    def _contents(self, context: ReaderContext) -> Generator[Content, None, None]:
        for file in self.files:
            is_empty = True
            with closing(self._read(file, context)) as contents:
                for content in unite_lists(contents, context.data):
                    is_empty = False
                    yield content
            if is_empty:
                remedy = "The job that wrote it failed or had no data: see its log"
                raise InputError(file, "holds no utterances", remedy)

    def _read(self, file: str, context: ReaderContext) -> Generator[Content, None, None]:
        if self.rspecifier and self.rspecifier.is_script:
            yield from read_script(file, context.lang, self.rspecifier.is_permissive)
            return
        utterances = 0
        try:
            with self._open(file) as stream:
                for content in read_content(stream, file, context):
                    utterances += _count_utterances(content)
                    yield content
        except Unreadable as fault:
            if not (utterances and self.rspecifier and self.rspecifier.is_permissive):
                raise
            count = counted(utterances, "utterance")
            logger.warning(f"{self.name}: skipped all after {count}, as 'p' allows. {fault}")

    def _open(self, file: str) -> AbstractContextManager[BinaryIO]:
        if self.content is not None:
            return unzipped(BufferedReader(BytesIO(self.content)), file)
        return open_kaldi(file) if self.rspecifier else open_file(file)


def _count_utterances(content: Content) -> int:
    if isinstance(content, RawLattices):
        return len(content.lattices.keys)
    return len(content.keys) if isinstance(content, ReadyNetworks) else 1


def locate(name: str | Path) -> Input:
    """A `Path` is always a path. A string may also be `-` or an rspecifier."""
    source = _locate(name)
    for file in source.files:
        (note_kaldi_input if source.rspecifier else note_input)(file)
    if source.directory and (model := find_model(source.directory)):
        note_input(model)
    return source


def _locate(name: str | Path) -> Input:
    if isinstance(name, str) and (rspecifier := parse_rspecifier(name)):
        file = rspecifier.source
        is_plain = not rspecifier.is_script and not file.endswith("|") and file != "-"
        return Input(name, [file], rspecifier, Path(file).parent if is_plain else None)
    if name == "-":
        return Input("standard input", ["-"], None, None)
    path = Path(name)
    if not path.exists():
        remedy = f"To run a command, write 'ark:{name}'" if "|" in str(name) else "Check the path"
        raise InputError(name, "does not exist", remedy)
    if not path.is_dir():
        return Input(str(name), [str(name)], None, path.parent)
    if archives := find_archives(path):
        return Input(str(name), list(map(str, archives)), None, path)
    files = sorted(file for file in path.iterdir() if not file.name.startswith("."))
    if not files or any(file.is_dir() for file in files):
        cause = "is neither a decode directory, with lat.N.gz, nor a directory of files alone"
        raise InputError(name, cause, "Give one of those")
    return Input(str(name), list(map(str, files)), None, None)
