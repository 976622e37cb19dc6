"""Kaldi sausages, as `lattice-mbr-decode` writes them: a Posterior archive, and one of times."""

import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, floats, ints, offsets_of, reduce_groups
from kaldi_cnerr.core.errors import FormatError, InputError, error_context
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.text import decode
from kaldi_cnerr.kaldi.lang_dir import WRONG_LANG
from kaldi_cnerr.kaldi.specifiers import open_specified, parse_rspecifier
from kaldi_cnerr.kaldi.streams import Unreadable
from kaldi_cnerr.readers.content import ReaderContext, ReadyNetworks
from kaldi_cnerr.readers.slots import MAX_SECONDS, assemble

_KEY = re.compile(rb"(?:\s|\xef\xbb\xbf)*(\S+)[ \t]*(\0B)?")
_SLOTS = re.compile(rb"(?:\s*\[[^][]*\])*\s*")
_UTTERANCES_AT_ONCE = 2000
_MATCHING_TIMES = "Give `times` the archive written with the sausages"
_REWRITE = "Write it again with lattice-mbr-decode"

Value = TypeVar("Value")


def read_sausages(data: bytes, file: str, context: ReaderContext) -> Iterator[ReadyNetworks]:
    if context.lang is None:
        raise InputError(file, "its words are integer ids", WRONG_LANG)
    times = _read_times(str(context.times)) if context.times else None
    with error_context(file, _REWRITE):
        for batch in _batches(data, file):
            keys = [key for key, _ in batch]
            word, posterior = np.concatenate([pairs for _, (_, pairs) in batch]).T
            if (is_unknown := ~context.lang.has(word)).any():
                cause = f"word id {word[is_unknown.argmax()]:g} is not in {context.lang.path}"
                raise InputError(file, cause, WRONG_LANG)
            offsets = offsets_of([len(sizes) for _, (sizes, _) in batch])
            sizes = ints([size for _, (sizes, _) in batch for size in sizes])
            no_times, vocabulary = np.full(len(word), np.nan), context.lang.vocabulary
            networks = assemble(
                keys, vocabulary, offsets, sizes, ints(word), posterior, no_times, no_times
            )
            if times is not None:
                with error_context(context.times, _MATCHING_TIMES):
                    networks = _timed(networks, times)
            yield ReadyNetworks(file, networks, is_in_frames=times is not None)


def _batches(data: bytes, file: str) -> Iterator[list[tuple[str, tuple[list[int], Floats]]]]:
    batch = []
    try:
        for entry in _entries(data, _binary_slots, _text_slots):
            batch.append(entry)
            if len(batch) == _UTTERANCES_AT_ONCE:
                yield batch
                batch = []
    except FormatError as fault:
        if batch:  # An rspecifier's `p` keeps what comes before.
            yield batch
        raise Unreadable(file, fault.cause, _REWRITE, fault.place) from None
    if batch:
        yield batch


def _entries(
    data: bytes, binary: Callable[[bytes, int], tuple[Value, int]], text: Callable[[bytes], Value]
) -> Iterator[tuple[str, Value]]:
    at = 0
    while entry := _KEY.match(data, at):
        try:
            if entry[2]:
                value, at = binary(data, entry.end())
            else:
                at = data.find(b"\n", entry.end()) + 1 or len(data)
                value = text(data[entry.end() : at])
        except (ValueError, struct.error):
            raise FormatError(
                "is malformed or cut short", f"utterance {decode(entry[1][:200])}"
            ) from None
        yield decode(entry[1]), value


def _binary_pairs(data: bytes, at: int, first: str) -> tuple[Column, int]:
    """A count, then that many pairs. A size byte comes before each number."""
    mark, count = struct.unpack_from("<Bi", data, at)
    if mark != 4 or count < 0:
        raise ValueError
    is_double = data[at + 10 : at + 11] == b"\x08" and first == "<i4"
    layout = [("a", "u1"), ("first", first), ("b", "u1"), ("second", "<f8" if is_double else "<f4")]
    pairs = np.frombuffer(data, layout, count, at + 5)
    if (pairs["a"] != 4).any():
        raise ValueError
    with np.errstate(invalid="ignore"):  # A NaN is refused later, with its place.
        numbers = np.column_stack((pairs["first"], pairs["second"])).astype(float)
    return numbers, at + 5 + pairs.nbytes


def _binary_slots(data: bytes, at: int) -> tuple[tuple[list[int], Floats], int]:
    (count,) = struct.unpack_from("<xi", data, at)
    at += 5
    sizes, pieces = [], []
    for _ in range(count):
        (size,) = struct.unpack_from("<xI", data, at)
        is_double = data[at + 10 : at + 11] == b"\x08"
        end = at + 5 + size * (14 if is_double else 10)
        sizes.append(size)
        pieces.append(data[at + 5 : end])
        at = end
    # As one list, so that all the slots' pairs are parsed at once.
    pairs, _ = _binary_pairs(struct.pack("<Bi", 4, sum(sizes)) + b"".join(pieces), 0, "<i4")
    return (sizes, pairs), at


def _text_slots(line: bytes) -> tuple[list[int], Floats]:
    slots = [slot.split() for slot in line.replace(b"[", b" ").split(b"]")[:-1]]
    if not _SLOTS.fullmatch(line) or any(len(slot) % 2 for slot in slots):
        raise ValueError
    pairs = floats([float(number) for slot in slots for number in slot]).reshape(-1, 2)
    return [len(slot) // 2 for slot in slots], pairs


def _read_times(name: str) -> dict[str, Floats]:
    if (rspecifier := parse_rspecifier(name)) and rspecifier.is_script:
        raise InputError(name, "times cannot be read through a script file", "Give their archive")
    remedy = "Give `times` the times of the sausages"
    with open_specified(name) as stream, error_context(name, remedy):
        return dict(_entries(stream.read(), _binary_times, _text_times))


def _binary_times(data: bytes, at: int) -> tuple[Floats, int]:
    return _binary_pairs(data, at, "<f4")


def _text_times(line: bytes) -> Floats:
    return floats([float(number) for number in line.replace(b";", b" ").split()]).reshape(-1, 2)


def _timed(networks: ConfusionNetworks, times: dict[str, Floats]) -> ConfusionNetworks:
    """There is a pair of times for each slot or, with `--one-best-times`, for each word."""
    by_slot = np.zeros((len(networks.chosen), 2))
    for index, key in enumerate(networks.keys):
        slots = np.arange(*networks.slot_offsets[index : index + 2])
        words = networks.word_slots[slice(*networks.word_offsets[index : index + 2])]
        if key not in times:
            raise FormatError(f"has no utterance {key}")
        if len(times[key]) not in (len(slots), len(words)):
            cause = f"has {len(times[key])} times, for {len(slots)} slots and {len(words)} words"
            raise FormatError(cause, f"utterance {key}")
        if not ((times[key] > -1) & (times[key] < MAX_SECONDS)).all():
            raise FormatError("has impossible times", f"utterance {key}")
        by_slot[slots if len(times[key]) == len(slots) else words] = times[key].clip(0)
    start, end = by_slot[networks.entry_slots].T
    duration = reduce_groups(np.maximum, by_slot[:, 1], networks.slot_offsets)
    return replace(
        networks, start=start, end=np.maximum(start, end), duration=duration, times_are_exact=True
    )
