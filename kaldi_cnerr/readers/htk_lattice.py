"""Standard Lattice Format, as HTK, PocketSphinx, Sphinx4 and converters from Kaldi write it."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kaldi_cnerr.columns import Column, Floats, find_sorted, ints, offsets_of
from kaldi_cnerr.errors import FormatError
from kaldi_cnerr.lattice.arrays import FINAL, Lattices
from kaldi_cnerr.readers.content import RawLattices, utterance_id
from kaldi_cnerr.readers.ctm import coded
from kaldi_cnerr.readers.htk_fields import VALUE, fields_of, word_of
from kaldi_cnerr.readers.lang_dir import Lang
from kaldi_cnerr.readers.spelling import number_words

POCKETSPHINX_SCALE, POCKETSPHINX_LMWT = 20, 9.5
"""Its `p=` divides the acoustic scores by the first, but its best path by the second."""

_LONG_NAMES = {"t": "time", "W": "WORD", "S": "START", "E": "END", "a": "acoustic", "l": "language"}
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_MAX_SECONDS, _MAX_COST = 40_000, 1e12


@dataclass(frozen=True)
class WordGraph:
    """One lattice. Its start is state 0, and its last arc a final weight."""

    key: str
    scales: tuple[float, float] | None
    spellings: list[str]
    columns: dict[str, Column]
    """`word` indexes `spellings`."""

    def __len__(self) -> int:
        return len(self.columns["word"])


def read_slf(data: bytes, file: str) -> Iterator[WordGraph]:
    """An utterance takes its file's name, unless the file holds several."""
    starts = [found.start() for found in re.finditer(rb"\nV(?:ERSION)?=", b"\n" + data)][1:]
    for start, stop in zip([0, *starts], [*starts, len(data)], strict=True):
        lines: dict[bytes, list[bytes]] = {b"I=": [], b"J=": [], b"": []}
        for line in map(bytes.strip, data[start:stop].splitlines()):
            lines.get(line[:2], lines[b""]).append(line)
        header = fields_of(b"\n".join(line for line in lines[b""] if not line.startswith(b"#")))
        name = header.get("UTTERANCE", header.get("U"))
        key = word_of(name) if name and (starts or file == "-") else utterance_id(file)
        is_pocketsphinx = b"PocketSphinx" in data[:200] or b"W=!SENT_START" in data
        try:
            nodes, links = _Section(lines[b"I="]), _Section(lines[b"J="])
            with np.errstate(all="ignore"):
                graph = _graph(key, header, nodes, links, is_pocketsphinx)
        except (ValueError, OverflowError) as fault:
            raise FormatError(f"a field is malformed ({fault})", f"utterance {key}") from None
        yield graph


def from_graphs(graphs: Sequence[WordGraph], name: str, lang: Lang | None) -> RawLattices:
    ids, vocabulary = number_words((word for graph in graphs for word in graph.spellings), lang)
    sizes = list(map(len, graphs))
    column = {k: np.concatenate([graph.columns[k] for graph in graphs]) for k in graphs[0].columns}
    first_spelling = offsets_of([len(graph.spellings) for graph in graphs])[:-1]
    column["word"] = ids[column["word"] + np.repeat(first_spelling, sizes)]
    keys, zeros = [graph.key for graph in graphs], np.zeros(sum(sizes), np.int32)
    lattices = Lattices(
        keys, zeros[: len(keys)], offsets_of(sizes), detail=zeros, begin=zeros, **column
    )
    return RawLattices(name, lattices, None, vocabulary, graphs[0].scales)


class _Section:
    """The lines of the nodes or of the links, read a field at a time."""

    def __init__(self, lines: list[bytes]) -> None:
        self.lines, self._text = lines, b" " + b"\n ".join(lines).replace(b"\t", b" ")

    def values(self, name: str, default: bytes | None) -> list[bytes] | None:
        """None if no line has the field."""
        names = [f" {each}=".encode() for each in (name, _LONG_NAMES.get(name, name))]
        if not (present := [each for each in dict.fromkeys(names) if each in self._text]):
            return None
        pattern = re.compile(b"(?:" + b"|".join(present) + b")" + VALUE)
        if len(found := pattern.findall(self._text)) == len(self.lines):
            return found
        if default is None:
            raise FormatError(f"some lines have {name}= and some do not")
        return [
            (m[1] if (m := pattern.search(line)) else default) for line in self._text.split(b"\n")
        ]

    def numbers(self, name: str, default: bytes | None = None) -> Floats | None:
        values = self.values(name, default)
        return None if values is None else np.fromiter(map(float, values), float, len(values))


def _graph(
    key: str, header: dict[str, bytes], nodes: _Section, links: _Section, is_pocketsphinx: bool
) -> WordGraph:
    for short, long, section in ("N", "NODES", nodes), ("L", "LINKS", links):
        if int(header.get(short, header.get(long, b"-1"))) != len(section.lines):
            raise FormatError(
                f"has {len(section.lines)} {long.lower()}, which is not what {short}= says"
            )
    if "SUBLAT" in header or nodes.values("L", b""):
        raise FormatError("has sub-lattices, which must be expanded first")
    source, target, first, last = _topology(header, nodes, links)
    times = nodes.numbers("t")
    times = np.zeros(len(nodes.lines)) if times is None else times * float(header.get("tscale", 1))
    if not ((times >= 0) & (times < _MAX_SECONDS)).all():
        raise FormatError(f"a node's time is not from 0 to {_MAX_SECONDS:,} s")
    ticks = np.rint(1000 * times)

    # One arc leads into the first node, and one out of the last.
    if (words := links.values("W", b"!NULL")) is not None:
        words = [b"!NULL", *words, b"!NULL"]
    else:
        on_node = np.array(nodes.values("W", b"!NULL") or [b"!NULL"] * len(times), object)
        # A node's time is its word's start in Sphinx, and its end in HTK.
        if is_pocketsphinx or header.get("base") == b"1.0001":
            words = [b"!NULL", *on_node[source], on_node[last]]
        else:
            words = [on_node[first], *on_node[target], b"!NULL"]
    distinct, word = coded(words)
    graph, acoustic, scales = _costs(header, links, source, is_pocketsphinx)
    columns = {
        "source": ints(np.r_[0, source + 1, last + 1]),
        "target": ints(np.r_[first + 1, target + 1, FINAL]),
        "word": word,
        "graph": np.r_[0, graph, 0],
        "acoustic": np.r_[0, acoustic, 0],
        "frames": ints(np.r_[ticks[first], (ticks[target] - ticks[source]).clip(0), 0]),
    }
    is_possible = ~(np.isposinf(columns["graph"]) | np.isposinf(columns["acoustic"]))
    if not (np.abs(columns["graph"]) + np.abs(columns["acoustic"]) < _MAX_COST)[is_possible].all():
        raise FormatError("a link's score is NaN or beyond reason")
    spellings = [_VARIANT.sub("", word_of(word)) for word in distinct]
    return WordGraph(key, scales, spellings, {k: v[is_possible] for k, v in columns.items()})


def _topology(
    header: dict[str, bytes], nodes: _Section, links: _Section
) -> tuple[Column, Column, int, int]:
    """Each link's ends, then the first node and the last, as places among the node lines."""
    if (ids := nodes.numbers("I")) is None or len(np.unique(ids)) < len(ids):
        raise FormatError("has no nodes, or two with one number")
    order = np.argsort(ids)

    def places(numbers: Floats | None) -> Column:
        found = find_sorted(
            ids[order], np.full(len(links.lines), -1) if numbers is None else numbers
        )
        if (found < 0).any():
            raise FormatError("refers to a node that it does not define")
        return order[found]

    source, target = places(links.numbers("S")), places(links.numbers("E"))
    ends = []
    for name, has, lacks in ("start", source, target), ("end", target, source):
        found = np.setdiff1d(has, lacks) if len(has) else order
        found = places(np.array([float(header[name])])) if name in header else found
        if len(found) != 1:
            raise FormatError(f"has {len(found)} {name} nodes, or a cycle")
        ends.append(int(found[0]))
    return source, target, ends[0], ends[1]


def _costs(
    header: dict[str, bytes], links: _Section, source: Column, is_pocketsphinx: bool
) -> tuple[Floats, Floats, tuple[float, float] | None]:
    """Each link's graph and acoustic costs, and the LM weight and penalty that go with them."""
    base = float(header.get("base", math.e))

    def cost(scores: Floats | None) -> Floats:
        if scores is None:
            return np.zeros(len(source))
        return -np.log(scores) if base == 0 else -scores * math.log(base)

    neutral = b"1" if base == 0 else b"0"
    acoustic = float(header.get("acscale", 1)) * cost(links.numbers("a", neutral))
    language = links.numbers("l", neutral)
    if language is None and (posterior := links.numbers("p")) is not None:
        posterior = np.exp(-cost(posterior)) if (posterior < 0).any() else posterior
        graph = -np.log(posterior / np.bincount(source, posterior)[source].clip(1e-300))
        if not is_pocketsphinx:
            return graph, np.zeros(len(graph)), None
        return graph - acoustic / POCKETSPHINX_SCALE, acoustic, (POCKETSPHINX_LMWT, 0.0)
    acoustic += float(header.get("prscale", 1)) * cost(links.numbers("r", neutral))
    lmwt, penalty = float(header.get("lmscale", 0)), float(header.get("wdpenalty", 0))
    if not 1e-3 <= lmwt <= 1e6:
        return cost(language), acoustic, None
    if not abs(wip := -penalty * math.log(base or math.e) / lmwt + 0.0) <= 1e3:
        raise FormatError(f"wdpenalty is {penalty:g}")
    return cost(language), acoustic, (lmwt, wip)
