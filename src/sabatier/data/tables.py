"""Tables as people save them. Every cell is read as text, indexed by its row in the file."""

import csv
import io
import re
import unicodedata
from pathlib import Path

import pandas as pd

from sabatier.data.cells import name_key, parse_numbers, require_numbers
from sabatier.data.csv_writer import FORMULA_START, write_csv
from sabatier.data.headers import Rows, find_header
from sabatier.errors import SabatierError

__all__ = [
    "find_column",
    "matching_columns",
    "parse_numbers",
    "read_sheets",
    "read_table",
    "require_numbers",
    "write_csv",
]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ESCAPED_FORMULA = re.compile(f"'({FORMULA_START})")

Merge = tuple[tuple[int, int], tuple[int, int]]


def read_table(path: Path, sheet: str | None = None, header: bool = True) -> pd.DataFrame:
    """One table of stripped text cells, without its empty rows.

    The index holds the row numbers that a spreadsheet shows. Without a `header` the columns
    are 0, 1, ... Convert a column with `parse_numbers` or `require_numbers`.
    """
    sheets = read_sheets(path, [] if sheet is None else [sheet], header)
    if len(sheets) > 1:
        raise SabatierError(f"{path} has several sheets ({', '.join(sheets)}); name one")
    return next(iter(sheets.values()))


def read_sheets(
    path: Path, names: list[str] | None = None, header: bool = True
) -> dict[str, pd.DataFrame]:
    """The sheets with these `names`, or all visible ones. A text file is one sheet, named ''."""
    path = Path(path)
    if not path.is_file():
        raise SabatierError(f"there is no file {path}")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = _read_workbook(path, names or [], header)
    elif names:
        raise SabatierError(f"{path} is a text file, so it has no sheet {names[0]!r}")
    else:
        sheets = {"": _read_text(path, header)}
    sheets = {name: frame for name, frame in sheets.items() if len(frame.columns)}
    if not sheets:
        raise SabatierError(f"{path} is empty")
    return sheets


def matching_columns(frame: pd.DataFrame, name: str) -> list[str]:
    """The columns that `name` could mean: itself, or else in another case, or with a unit."""
    if name in frame.columns:
        return [name]
    keys = {column: name_key(column) for column in frame.columns}
    wanted = name_key(name)
    with_unit = re.compile(re.escape(wanted) + r"(,?[(\[]ev[)\]]|[/,_]ev|column[a-z]{1,3})")
    return [column for column, key in keys.items() if key == wanted] or [
        column for column, key in keys.items() if with_unit.fullmatch(key)
    ]


def find_column(frame: pd.DataFrame, name: str, origin: object) -> pd.Series:
    """The one column that `name` means; otherwise a fault that lists the choices."""
    found = matching_columns(frame, name)
    if not found:
        raise SabatierError(f"{origin} has no column {name!r}; it has {list(frame.columns)}")
    if len(found) > 1:
        raise SabatierError(f"{origin} has several columns {name!r}; name one of {found}")
    return frame[found[0]]


def _read_text(path: Path, header: bool) -> pd.DataFrame:
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SabatierError(f"{path} is not UTF-8 text; save it as CSV UTF-8 or .xlsx") from None
    text = re.sub(r"\r*\n|\r", "\n", text)
    text = re.sub(r"(?m)^(```\w*|sep=.)$", "", text)
    lines = [line for line in re.sub(r'"[^"]*"', "x", text[:100_000]).split("\n") if line.strip()]
    # Semicolons come before commas, which are then decimal marks.
    separator = next((s for s in "\t;," if 2 * sum(s in line for line in lines) >= len(lines)), " ")
    if separator == " ":
        text = re.sub(r"(?m)^ *#.*$" if not header else r"(?m)^ *#", "", text.replace("\t", " "))
        text = re.sub(r"(?m) +$", "", text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: Rows = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        raise SabatierError(
            f"{path}: row {len(rows) + 1} cannot be read ({error}); look for a stray quote"
        ) from None
    frame = _frame([[_clean(cell) for cell in row] for row in rows], header, [])
    if header and len(frame):
        # An unquoted separator, or a gap between spaces, shifts values into the wrong column.
        width = max(map(len, rows[: frame.index[0] - 1][-3:]))
        for number in frame.index.tolist():
            row = rows[number - 1]
            if any(map(str.strip, row[width:])):
                raise SabatierError(
                    f"{path}: row {number} has {len(row)} cells under {width} column names; "
                    f"put quotes around a cell that contains {separator!r}"
                )
            if separator == " " and len(row) < len(frame.columns):
                raise SabatierError(
                    f"{path}: row {number} has {len(row)} cells under {width} column names; "
                    "separate the cells with commas or tabs"
                )
    return frame


def _read_workbook(path: Path, names: list[str], header: bool) -> dict[str, pd.DataFrame]:
    import python_calamine as calamine

    def text_of(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0")
        return _clean(cell.value if isinstance(cell, calamine.CellError) else str(cell))

    has_merges = path.suffix.lower() != ".ods"
    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            known = {name_key(name): name for name in book.sheet_names}
            if missing := [name for name in names if name_key(name) not in known]:
                raise SabatierError(
                    f"{path} has no sheet {missing[0]!r}; it has {book.sheet_names}"
                )
            chosen = [known[name_key(name)] for name in names] or [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.visible == calamine.SheetVisibleEnum.Visible
                and sheet.typ == calamine.SheetTypeEnum.WorkSheet
            ]
            frames = {}
            for name in chosen:
                sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
                cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                rows = [[text_of(cell) for cell in row] for row in cells]
                frames[name] = _frame(rows, header, sheet.merged_cell_ranges if has_merges else [])
            return frames
    except calamine.CalamineError as error:
        raise SabatierError(f"{path} is not a readable workbook ({error})") from None


def _clean(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\u200b", "").replace("\ufeff", "")
    cell = cell.replace("\0", "").strip()
    return cell[1:] if cell.startswith("'") and _ESCAPED_FORMULA.match(cell) else cell


def _frame(rows: Rows, header: bool, merges: list[Merge]) -> pd.DataFrame:
    if not any(map(any, rows)):
        return pd.DataFrame()
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    while not any(row[width - 1] for row in rows):
        width -= 1
    rows = [row[:width] for row in rows]
    names, start = None, next(at for at, row in enumerate(rows) if any(row))
    if header:
        names, skipped = find_header(rows[start:])
        start += skipped
    for (top, left), (bottom, _) in merges:
        if start <= top < len(rows) and left < width:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    kept = {at + 1: row for at, row in enumerate(rows) if at >= start and any(row)}
    return pd.DataFrame(list(kept.values()), index=list(kept), columns=names, dtype=str)
