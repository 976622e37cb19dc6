"""Ragged columns: group i of a flat array is `values[offsets[i]:offsets[i + 1]]`."""

from collections.abc import Hashable, Iterable
from dataclasses import fields
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints: TypeAlias = NDArray[np.int32]
Floats: TypeAlias = NDArray[np.floating[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Column: TypeAlias = NDArray[Any]
_Value = TypeVar("_Value", bound=Hashable)


def ints(values: ArrayLike) -> Ints:
    return np.ascontiguousarray(values, np.int32)


def floats(values: ArrayLike) -> Floats:
    return np.ascontiguousarray(values, np.float64)


def columns_of(record: Any) -> dict[str, Column]:
    """The fields of a dataclass that are arrays."""
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


def offsets_of(sizes: ArrayLike) -> Ints:
    ends = np.asarray(sizes).cumsum()
    offsets = np.zeros(len(ends) + 1, np.int32)
    offsets[1:] = ends
    return offsets


def sizes_of(offsets: Column) -> Column:
    """Several times quicker than `np.diff` on a small batch."""
    return offsets[1:] - offsets[:-1]


def owners(offsets: Ints) -> Ints:
    """The group of each element."""
    return np.arange(len(offsets) - 1, dtype=np.int32).repeat(sizes_of(offsets))


def spans(starts: Column, sizes: Column) -> Column:
    """The ranges `start : start + size`, end to end."""
    offsets = offsets_of(sizes)
    return (starts - offsets[:-1]).repeat(sizes) + np.arange(offsets[-1])


def kept_offsets(offsets: Ints, kept: Column) -> Ints:
    """The offsets of what remains when only the elements at these rising indices are kept."""
    return ints(kept.searchsorted(offsets))


def reduce_groups(operation: np.ufunc, values: Column, offsets: Ints, empty: float = 0) -> Column:
    """Each group's sum, maximum or the like."""
    filled = offsets[1:] > offsets[:-1]
    if np.count_nonzero(filled) == len(filled):
        return operation.reduceat(values, offsets[:-1])
    reduced = operation.reduceat(values, offsets[:-1][filled])
    result = np.full(len(filled), empty, reduced.dtype)
    result[filled] = reduced
    return result


def group_means(values: Column, offsets: Ints) -> Floats:
    return reduce_groups(np.add, values, offsets) / np.maximum(sizes_of(offsets), 1)


def group_argmax(values: Column, offsets: Ints) -> Column:
    """The index of the first greatest element of each group. No group may be empty."""
    greatest = np.maximum.reduceat(values, offsets[:-1]).repeat(sizes_of(offsets))
    winners = (values == greatest).nonzero()[0]
    return winners[winners.searchsorted(offsets[:-1])]


def shifted(values: Column, offsets: Ints, step: int, fill: float = 0) -> Column:
    """Each element's neighbour `step` places on, or `fill` where that leaves its group."""
    result = np.empty_like(values)
    if step > 0:
        result[:-step], result[-step:] = values[step:], fill
    elif step < 0:
        result[-step:], result[:-step] = values[:step], fill
    else:
        result[:] = values
    if len(offsets) <= 2:  # One group has no edges but the column's.
        return result
    starts, ends = offsets[:-1], offsets[1:]
    for distance in range(abs(step)):
        edge = ends - 1 - distance if step > 0 else starts + distance
        result[edge[ends - starts > distance]] = fill
    return result


def find_sorted(known: Column, values: Column) -> Column:
    """Each value's index in a sorted column, or -1."""
    if not len(known):
        return np.full(len(values), -1)
    index = np.minimum(known.searchsorted(values), len(known) - 1)
    return np.where(known[index] == values, index, -1)


def distinct(values: Column) -> Column:
    """Sorted. Unlike `np.unique`, this imports nothing, and is quick on a few whole numbers."""
    values = np.sort(values)
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return values[is_new]


def runs(is_on: Flags, offsets: Ints) -> tuple[Column, Column]:
    """Where each run of true values starts and stops. A run never leaves its group."""
    starts = np.flatnonzero(is_on & ~shifted(is_on, offsets, -1))
    return starts, np.flatnonzero(is_on & ~shifted(is_on, offsets, 1)) + 1


def coded(values: Iterable[_Value]) -> tuple[list[_Value], Ints]:
    """The distinct values, as they first appear, and each value's index among them."""
    ids: dict[_Value, int] = {}
    codes = ints([ids.setdefault(value, len(ids)) for value in values])
    return list(ids), codes
