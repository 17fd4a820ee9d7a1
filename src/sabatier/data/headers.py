"""Finding a table's column names under titles, merged group names and units."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from statistics import median_low

from sabatier.data.cells import parse_number

Rows = list[list[str]]
TOP_ROWS = 60


def column_letter(at: int) -> str:
    """A for 0, as a spreadsheet names its columns."""
    return (column_letter(at // 26 - 1) if at >= 26 else "") + chr(ord("A") + at % 26)


def find_header(rows: Rows) -> tuple[list[str], int]:
    """Distinct column names, and the position of the first data row among equally long `rows`."""
    top = rows[:TOP_ROWS]
    numeric = [[not math.isnan(parse_number(cell)) for cell in row] for row in top]
    filled = [sum(map(bool, row)) for row in top]
    usual = median_low([count for count in filled if count] or [0])
    words = [
        len({cell for cell, number in zip(row, flags, strict=True) if cell and not number})
        for row, flags in zip(top, numeric, strict=True)
    ]
    # "Runs: 80" above the table has a number too, but it is short or has no header over it.
    first_values = next(
        (
            at
            for at in range(1, len(top))
            if any(numeric[at]) and filled[at] >= usual and 2 * max(words[:at]) > usual
        ),
        len(top),
    )
    at = max(range(first_values), key=lambda at: (not any(numeric[at]), words[at]))
    blank = [""] * len(top[at])
    groups, names = (top[at - 1] if at else blank), top[at]

    below = top[at + 1] if at + 1 < len(top) else blank
    holds_numbers = [any(flags[c] for flags in numeric[at + 2 :]) for c in range(len(names))]
    named = [c for c, cell in enumerate(below) if cell]
    if named and all(
        holds_numbers[c] and not numeric[at + 1][c] and not below[c].startswith("#") for c in named
    ):
        at += 1  # words over the numbers alone: units, or the names under a merged cell
        if not all(names[c] for c in named):
            groups, names = names, below
    return _distinct(names, groups), at + 1


def _distinct(names: list[str], groups: list[str]) -> list[str]:
    names = [" ".join((name or group).split()) for name, group in zip(names, groups, strict=True)]
    spans: Iterable[str] = accumulate(groups, lambda left, group: group or left)
    counts = Counter(names)
    names = [
        f"{span} {name}" if name and span not in ("", name) and counts[name] > 1 else name
        for name, span in zip(names, spans, strict=True)
    ]
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name} column {column_letter(at)}".strip()
        for at, name in enumerate(names)
    ]
