"""Reads the columns that a study asks for from a CSV or Parquet table."""

import csv
import difflib
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from framegate.factory.formats.names import one_spelling
from framegate.gate.errors import InputError
from framegate.renderer.frame import Array

MAX_ROWS = 2_000_000

_DELIMITERS = ",;\t|"

# Where a row is, as a message would say it, and its cells in the order that was asked for.
_Row = tuple[str, list[str]]


@dataclass
class Table:
    numbers: dict[str, Array]
    groups: Array | None
    rows: int
    dropped_rows: int  # those with an empty cell in a column that was asked for


def read_table(path: Path, numeric: Sequence[str], group: str | None = None) -> Table:
    """The complete rows of some columns. A cell that is neither empty nor a number is an error."""
    names = [*numeric, *([] if group is None else [group])]
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            return _collect(path, _parquet_rows(path, names), numeric, group, decimal=".")
        with path.open(encoding="utf-8-sig", newline="") as file:
            header = next((line for line in file if line.strip(_DELIMITERS + " \r\n")), "")
            delimiter = max(_DELIMITERS, key=lambda d: len(next(csv.reader([header], delimiter=d))))
            file.seek(0)
            rows = _csv_rows(path, file, delimiter, names)
            return _collect(path, rows, numeric, group, decimal=".," if delimiter == ";" else ".")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it as CSV UTF-8 or Parquet") from None
    except (csv.Error, pa.ArrowException) as error:
        raise InputError(f"{path}: is not a table: {error}") from None


def _position(path: Path, header: list[str], name: str) -> int:
    """The column of that name; failing that, of that name in another case."""
    header = [column.strip() for column in header]
    found = [n for n, column in enumerate(header) if column == name] or [
        n for n, column in enumerate(header) if column.lower() == name.lower()
    ]
    if len(found) > 1:
        raise InputError(f"{path}: has {len(found)} columns named {name!r}")
    if not found:
        near = difflib.get_close_matches(name, header, n=1)
        first_row = ", ".join(map(repr, header[:20])) or "nothing"
        hint = f"did you mean {near[0]!r}?" if near else f"its first row holds {first_row}"
        raise InputError(f"{path}: has no column {name!r}; {hint}")
    return found[0]


def _csv_rows(path: Path, lines: Iterable[str], delimiter: str, names: list[str]) -> Iterator[_Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    filled = (cells for cells in reader if "".join(cells).strip())  # a blank line is no row
    header = next(filled, [])
    positions = [_position(path, header, name) for name in names]
    for cells in filled:
        if "".join(cells[len(header) :]).strip():
            raise InputError(
                f"{path}:{reader.line_num}: has {len(cells)} cells under a header of {len(header)}"
            )
        cells += [""] * (len(header) - len(cells))
        yield f":{reader.line_num}", [cells[position].strip() for position in positions]


def _parquet_rows(path: Path, names: list[str]) -> Iterator[_Row]:
    file = pq.ParquetFile(path)
    header = file.schema_arrow.names
    columns = [header[_position(path, header, name)] for name in names]
    batches = file.iter_batches(columns=list(set(columns)))
    for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
        values = (int(row[name]) if isinstance(row[name], bool) else row[name] for name in columns)
        yield f": row {number}", ["" if value is None else str(value) for value in values]


def _collect(
    path: Path, rows: Iterator[_Row], numeric: Sequence[str], group: str | None, decimal: str
) -> Table:
    """`decimal` holds the marks that a number may use. The first one seen settles it."""
    values, groups, dropped, last = [], [], 0, ""
    for count, (place, cells) in enumerate(rows):
        if count == MAX_ROWS:
            raise InputError(f"{path}: is over the limit of {MAX_ROWS:,} rows")
        row = []
        for name, cell in zip(numeric, cells, strict=False):
            decimal = next((mark for mark in decimal if mark in cell), decimal)
            row.append(_number(cell, decimal[0]) if cell else 0.0)
            if not math.isfinite(row[-1]):
                mark = f" with {decimal[0]!r} as its decimal mark" if set(cell) & set(".,") else ""
                raise InputError(
                    f"{path}{place}: column {name!r} holds {cell[:40]!r}, which is not a number"
                    f"{mark}; leave the cell empty to drop the row"
                )
        if all(cells):
            values.append(row)
            groups.append(cells[-1])
            last = place
        else:
            dropped += 1
    if dropped and not values:
        raise InputError(f"{path}: each of its {dropped} rows has an empty cell in those columns")
    numbers = np.reshape(values, (-1, len(numeric)))
    if len(numbers) > 2 and _is_total(numbers[-1], numbers[:-1]):
        raise InputError(f"{path}{last}: is the sum of the rows above it; remove that row")
    columns = dict(zip(numeric, numbers.T, strict=True))
    spelt = None if group is None else np.array(one_spelling(groups))
    return Table(columns, spelt, len(values), dropped)


def _is_total(row: Array, above: Array) -> bool:
    """A spreadsheet's totals, to within its rounding. They would be the study's worst outlier."""
    sums_up = abs(row - above.sum(axis=0)) <= 0.005 * np.linalg.norm(above, axis=0)
    return bool(sums_up.all() and (abs(row) > abs(above).max(axis=0)).any())


def _number(cell: str, decimal: str) -> float:
    if decimal == "," and "." in cell:
        return math.nan
    try:
        return float(cell.replace(decimal, "."))
    except ValueError:
        return math.nan
