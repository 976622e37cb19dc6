"""Script files of lattices: on each line a key, then a file, an archive and offset, or a pipe."""

import logging
from collections.abc import Iterator

from kaldi_cnerr.core.errors import InputError, abbreviate
from kaldi_cnerr.core.text import encode
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.kaldi.specifiers import ScriptLine, parse_script
from kaldi_cnerr.kaldi.streams import Unreadable, open_kaldi
from kaldi_cnerr.readers.content import RawLattices
from kaldi_cnerr.readers.fst_symbols import SymbolTables
from kaldi_cnerr.readers.kaldi_lattice import BLOCK_BYTES, FST_MAGIC, parse_block

logger = logging.getLogger(__name__)


def read_script(file: str, lang: Lang | None, is_permissive: bool) -> Iterator[RawLattices]:
    with open_kaldi(file) as stream:
        lines = parse_script(stream.read(), file)
    symbols = SymbolTables(lang)
    entries: list[bytes] = []
    skipped: dict[str, Unreadable] = {}
    size = 0
    for line in lines:
        try:
            entries.append(_fetch(line, file, symbols))
        except Unreadable as fault:
            if not is_permissive or len(skipped) + 1 == len(lines):
                raise
            skipped[line.key] = fault.with_traceback(None)
            continue
        size += len(entries[-1])
        if size >= BLOCK_BYTES:
            yield parse_block(b"".join(entries), file, symbols, is_last=True)[0]
            entries, size = [], 0
    if entries:
        yield parse_block(b"".join(entries), file, symbols, is_last=True)[0]
    if skipped:
        logger.warning(
            f"{file}: skipped {len(skipped):,} of {len(lines):,} lattices, as 'p' allows: "
            f"{abbreviate(list(skipped))}. {next(iter(skipped.values()))}"
        )


def _fetch(line: ScriptLine, file: str, symbols: SymbolTables) -> bytes:
    """One lattice, as it would stand in an archive."""
    if line.range is not None:
        cause = "only a matrix or vector can have a range"
        raise InputError(file, cause, "Give a script file of lattices", f"line {line.line}")
    name = line.source
    with open_kaldi(name) as stream:
        body = stream.read(-1 if name.endswith("|") else 1 << 15)
        if body.lstrip(b" ").startswith((b"\0B", b"[")):
            cause = "does not list lattices, and no other input is read through a script file"
            raise InputError(file, cause, "Give the archive itself", f"line {line.line}")
        is_binary = body.startswith(FST_MAGIC)
        entry = encode(line.key) + (b" " + body if is_binary else b"\n" + body.lstrip(b" \n"))
        while not (length := parse_block(entry, name, symbols, is_last=False, only_first=True)[1]):
            if not (more := stream.read(len(entry))):
                if not body:
                    raise Unreadable(name, "holds no lattice", f"Check {file}, line {line.line}")
                parse_block(entry, name, symbols, is_last=True)
                return entry + b"\n"
            entry += more
    return entry[:length]
