"""The errors that a user can cause."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class InputError(Exception):
    """Something is wrong with a file or an option, and the user can mend it.

    A message names an option in backticks, as Python spells it. The command line shows its flag.

    Example:
        >>> print(InputError("data/text", "is empty", "Write it again"))
        data/text: is empty. Write it again.
    """

    def __init__(self, file: object, cause: str, remedy: str, place: str = "") -> None:
        super().__init__(str(file), cause, remedy, place)
        self.file, self.cause, self.remedy, self.place = str(file), cause, remedy, place

    def __str__(self) -> str:
        where = f"{self.file}, {self.place}" if self.place else self.file
        return f"{where}: {self.cause}. {self.remedy}."


class FormatError(Exception):
    """A fault found by code that sees only bytes or arrays. Its caller adds the file's name."""

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(cause, place)
        self.cause, self.place = cause, place


@contextmanager
def error_context(file: object, remedy: str, place: str = "") -> Iterator[None]:
    """Turn a `FormatError` into an `InputError` about this file."""
    try:
        yield
    except FormatError as fault:
        raise InputError(file, fault.cause, remedy, fault.place or place) from None


def abbreviate(names: Sequence[object], shown: int = 5) -> str:
    """The first few of a list of names, for a message."""
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(map(str, names[:shown])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
