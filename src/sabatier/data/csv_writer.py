"""Writing CSV that a spreadsheet opens without running anything in it."""

from pathlib import Path
from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sabatier.files import replacing

CHUNK_ROWS = 50_000
FORMULA_START = r"[\t\r]|\s*[=+\-@＝＋－＠]"
SIGNED_NUMBER = r"^[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def write_csv(frame: pd.DataFrame, target: Path | str | TextIO, header: bool = True) -> None:
    """Write `frame` without its index; a path is replaced only once the table is complete.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which
    `read_table` takes off again. Missing values are empty cells.
    """
    if isinstance(target, Path | str):
        with (
            replacing(Path(target)) as scratch,
            scratch.open("w", encoding="utf-8", newline="") as stream,
        ):
            write_csv(frame, stream, header)
        return
    if header:
        target.write(",".join(_cells(pd.Series(frame.columns, dtype=str)).to_pylist()) + "\n")
    for start in range(0, len(frame), CHUNK_ROWS):
        columns = [_cells(column) for _, column in frame.iloc[start : start + CHUNK_ROWS].items()]
        lines = pc.binary_join_element_wise(*columns, ",")
        target.write("\n".join(lines.to_pylist()) + "\n")


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "fiu":
        return pa.array(column, from_pandas=True).cast(pa.string()).fill_null("")
    text = pa.array(column.astype(str), from_pandas=True).cast(pa.string()).fill_null("")
    formula = pc.match_substring_regex(text, f"^({FORMULA_START})")
    if pc.any(formula).as_py():
        formula = pc.and_not(formula, pc.match_substring_regex(text, SIGNED_NUMBER))
        text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    special = pc.match_substring_regex(text, r'[",;\t\r\n]')
    if pc.any(special).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(special, quoted, text)
    return text
