"""Quicker forms of `dataclass` and `cached_property`. To mypy they are the standard ones."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functools import cached_property as cached_property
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

    class cached_property:
        """Until Python 3.12 the standard one has one lock for all instances, so threads queue."""

        def __init__(self, method):
            self.method, self.__doc__ = method, method.__doc__

        def __get__(self, instance, owner):
            if instance is None:
                return self
            value = instance.__dict__[self.method.__name__] = self.method(instance)
            return value
