"""Metrics as a plain table, or as JSON."""

import json
import math
from collections.abc import Sequence


def figure(value: float, digits: int) -> str:
    return "-" if math.isnan(value) else f"{value:.{digits}f}"


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """The first column to the left and the rest to the right. An empty row is a blank line."""
    widths = [max(map(len, column)) for column in zip(*filter(None, rows), strict=True)]
    lines = (
        "  ".join(
            cell.rjust(width) if index else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=False))
        )
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def format_json(value: object) -> str:
    """JSON has no NaN, so an undefined figure is null."""

    def defined(item: object) -> object:
        if isinstance(item, dict):
            return {key: defined(inner) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return list(map(defined, item))
        return None if isinstance(item, float) and math.isnan(item) else item

    return json.dumps(defined(value))
