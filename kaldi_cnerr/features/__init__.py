"""Features of each word, in families. A family is a module with `extract(networks, aids)`."""

from collections.abc import Iterable
from importlib import import_module

from kaldi_cnerr.features.table import Aids, Table
from kaldi_cnerr.network import Networks


def extract(networks: Networks, names: Iterable[str], aids: Aids) -> Table:
    """Those of the features, each named `family.feature`, that the input and the aids can give."""
    table: Table = {}
    for family in sorted({name.partition(".")[0] for name in names}):
        columns = import_module(f"{__name__}.{family}").extract(networks, aids)
        table |= {f"{family}.{name}": column for name, column in columns.items()}
    return table
