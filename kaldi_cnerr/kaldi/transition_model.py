"""The transition model at the head of a `final.mdl`, whatever acoustic model follows it."""

import re
import struct
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from isal.isal_zlib import crc32

from kaldi_cnerr.core.columns import Column, ints, offsets_of, spans
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.kaldi.streams import open_file
from kaldi_cnerr.lattice.phones import TransitionModel


class _State(NamedTuple):
    emits: bool
    destinations: list[int]


_Hmm: TypeAlias = list[_State]
"""The last state is the exit."""
_Parsed: TypeAlias = tuple[dict[int, _Hmm], Column]
"""Each phone's HMM, and a row per transition-state that opens with its phone and HMM state."""

_MAX_BYTES = 64 << 20
_MAX_TRANSITIONS = 20_000_000
_REMEDY = "Give `mdl` the final.mdl that made the lattices"


def read_transition_model(path: Path) -> TransitionModel:
    with open_file(path) as stream:
        head = stream.read(1 << 18)
        if b"<TransitionModel>" not in head[:64]:
            raise InputError(path, "does not begin with a Kaldi transition model", _REMEDY)
        while b"<LogProbs>" not in head and len(head) < _MAX_BYTES:
            if not (more := stream.read(len(head))):
                break
            head += more
    try:
        return _parse(head[: head.index(b"<LogProbs>")])
    except (ValueError, LookupError, OverflowError, struct.error):
        raise InputError(path, "the transition model is damaged or cut short", _REMEDY) from None


@lru_cache(maxsize=1)  # Decode directories mostly share one model.
def _parse(head: bytes) -> TransitionModel:
    return _tabulate(*(_parse_binary(head) if head.startswith(b"\0B") else _parse_text(head)))


def _parse_binary(head: bytes) -> _Parsed:
    at = head.index(b"<Topology> ") + len(b"<Topology> ")

    def number() -> int:
        nonlocal at
        at += 5  # A size byte comes before every scalar.
        return struct.unpack_from("<i", head, at - 4)[0]

    def vector() -> list[int]:
        nonlocal at
        values = struct.unpack_from(f"<{number()}i", head, at)
        at += 4 * len(values)
        return list(values)

    def state(pdf_classes: int) -> _State:
        emits = min(number() for _ in range(pdf_classes)) >= 0
        transitions = [(number(), number()) for _ in range(number())]
        return _State(emits, [destination for destination, _ in transitions])

    phones, hmm_of_phone = vector(), vector()
    count, pdf_classes = number(), 1
    if count == -1:  # Self-loops have pdf-classes of their own.
        count, pdf_classes = number(), 2
    hmms = [[state(pdf_classes) for _ in range(number())] for _ in range(count)]

    width = 4 if head.startswith(b"</Topology> <Tuples> ", at) else 3
    at = head.index(b"ples> ", at) + len(b"ples> ")
    count = number()
    tuples = np.frombuffer(head, [("size", "u1"), ("value", "<i4")], count * width, at)["value"]
    return {phone: hmms[hmm_of_phone[phone]] for phone in phones}, tuples.reshape(count, width)


def _parse_text(head: bytes) -> _Parsed:
    topology, rest = head.split(b"</Topology>")
    hmms: dict[int, _Hmm] = {}
    for entry in topology.split(b"<ForPhones>")[1:]:
        phones, states = entry.split(b"</ForPhones>")
        hmm = [
            _State(
                b"PdfClass>" in state, list(map(int, re.findall(rb"<Transition>\s+(\d+)", state)))
            )
            for state in states.split(b"<State>")[1:]
        ]
        hmms |= {int(phone): hmm for phone in phones.split()}
    kind, count, *values, _ = rest.split()
    return hmms, np.array(values, int).reshape(int(count), 4 if kind == b"<Tuples>" else 3)


def _tabulate(hmms: dict[int, _Hmm], tuples: Column) -> TransitionModel:
    """Transition-ids count, from 1, through each transition-state's transitions in turn."""
    kinds, kind_of = np.unique(
        tuples[:, 0].astype(np.int64) << 32 | tuples[:, 1], return_inverse=True
    )
    states = [(hmms[kind >> 32], kind & 0xFFFFFFFF) for kind in kinds.tolist()]
    sizes = np.array([len(hmm[state].destinations) for hmm, state in states])
    if not 0 < sizes[kind_of].sum() < _MAX_TRANSITIONS:
        raise ValueError
    moves = [(state, to, len(hmm) - 1) for hmm, state in states for to in hmm[state].destinations]
    is_loop = np.array([to == state for state, to, _ in moves])
    is_exit = np.array([to == last for _, to, last in moves])
    transition = spans(offsets_of(sizes)[kind_of], sizes[kind_of])
    owner = np.repeat(np.arange(len(tuples)), sizes[kind_of])
    # A triple's one pdf stands for both the forward and the self-loop pdf of a tuple.
    structure = np.column_stack((tuples[owner][:, [0, 1, 2, -1]], ints(moves)[transition]))
    return TransitionModel(
        phone=ints(np.r_[0, tuples[owner, 0]]),
        self_loop_state=ints(np.r_[0, (owner + 1) * is_loop[transition]]),
        final_state=ints(np.r_[0, (owner + 1) * is_exit[transition]]),
        may_be_subsampled=2 * sum(map(_can_pass_in_one_frame, hmms.values())) > len(hmms),
        fingerprint=f"{len(owner)}-{crc32(structure.astype('<i4').tobytes()):08x}",
    )


def _can_pass_in_one_frame(hmm: _Hmm) -> bool:
    def reached_at_once(states: list[int]) -> list[int]:
        """These states, and those that follow them through states that emit nothing."""
        reached = list(states)
        for state in reached:
            if not hmm[state].emits:
                reached += [to for to in hmm[state].destinations if to not in reached]
        return reached

    after_one_frame = [to for state in reached_at_once([0]) for to in hmm[state].destinations]
    return len(hmm) - 1 in reached_at_once(after_one_frame)
