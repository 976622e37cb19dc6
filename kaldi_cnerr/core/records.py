"""Dataclasses for the package's own use, which are quick to define and to make."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import TypeVar

    from typing_extensions import dataclass_transform

    Class = TypeVar("Class", bound=type)

    @dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
    def record(cls: Class) -> Class: ...

else:

    def record(cls):
        """A dataclass that mypy holds frozen, and that is equal only to itself.

        Python compiles six methods for a frozen dataclass and one for this. Over the classes that
        `apply` needs, that is a fifth of its start-up.
        """
        cls.__doc__ = cls.__doc__ or cls.__name__  # Else `dataclass` writes one, slowly.
        return dataclass(cls, eq=False, repr=False)
