"""SRILM word meshes, one to a file or several with names."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.kaldi.tables import Row, parse_rows
from kaldi_cnerr.readers.content import utterance_id
from kaldi_cnerr.readers.slots import Sausage

logger = logging.getLogger(__name__)

_UNUSED = ("reference", "hyps", "time", "transposterior")
"""Lines that say nothing of the words, their posteriors or their own times."""
_NO_TIMES = math.nan, math.nan


@dataclass
class _Mesh:
    key: str
    size: float | None = None
    mass: float = 1
    slots: dict[float, list[tuple[str, float]]] = field(default_factory=dict)
    times: dict[tuple[float, str], tuple[float, float]] = field(default_factory=dict)


def read_meshes(data: bytes, file: str) -> Iterator[Sausage]:
    mesh = None
    for row in parse_rows(data, file):
        kind = row.fields[0]
        if kind.startswith("##"):  # A comment, in any of SRILM's files.
            continue
        if kind in ("name", "numaligns") and len(row.fields) == 2:
            if mesh is None or mesh.size is not None:
                if mesh:
                    yield _finish(mesh)
                mesh = _Mesh(utterance_id(file))
            if kind == "name":
                mesh.key = row.fields[1]
            else:
                mesh.size = row.number(1, "number of slots")
        elif mesh is None:
            logger.warning(f"{file}, line {row.line}: comes before the mesh, and was not read")
        elif kind not in _UNUSED:
            _read_row(row, mesh)
    if mesh:
        yield _finish(mesh)


def _read_row(row: Row, mesh: _Mesh) -> None:
    kind, count = row.fields[0], len(row.fields)
    if kind == "posterior" and count == 2:
        mesh.mass = row.number(1, "posterior")
    elif kind == "align" and count % 2 == 0 and row.number(1, "slot") not in mesh.slots:
        entries = [(row.fields[at], row.number(at + 1, "posterior")) for at in range(2, count, 2)]
        mesh.slots[row.number(1, "slot")] = entries
    elif kind == "info" and count >= 5:
        start, duration = row.number(3, "start"), row.number(4, "duration")
        if min(start, duration) >= 0:  # SRILM writes a negative time for an unknown one.
            mesh.times[row.number(1, "slot"), row.fields[2]] = start, start + duration
    else:
        raise row.error("is not a line of a word mesh, or repeats a slot")


def _finish(mesh: _Mesh) -> Sausage:
    if len(mesh.slots) != mesh.size:
        cause = f"has {len(mesh.slots)} slots, which is not what numaligns says"
        raise FormatError(cause, f"utterance {mesh.key}")
    if mesh.slots and mesh.mass <= 0:
        raise FormatError(f"its total posterior is {mesh.mass:g}", f"utterance {mesh.key}")
    sausage = Sausage(mesh.key)
    for slot, entries in sorted(mesh.slots.items()):
        sausage.add_slot(
            [(word, p / mesh.mass, *mesh.times.get((slot, word), _NO_TIMES)) for word, p in entries]
        )
    return sausage
