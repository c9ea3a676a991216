"""The Parquet files of a batch: its manifest, and a file of frames for each split."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from framegate.factory.store.columns import binary_of, schema_of, stack_of, to_arrow, to_numpy
from framegate.factory.store.files import DamageError, regular
from framegate.factory.store.locations import Location
from framegate.factory.store.spec import (
    MAX_BATCH_SIZE,
    MAX_TABLE_BYTES,
    STACK_BYTES,
    STACK_FRAMES,
    FrameSpec,
)
from framegate.gate.provenance.manifest import Manifest
from framegate.renderer.data.stack import Stack

# Pixels are compressed frame by frame, and these columns as a whole.
_TABLE = re.compile(r"(rig\.\w+\.)?(frame|camera|objects|record|points)\b")
_COUNTING = ("frame", "sensor_seed")  # the other seeds jump from one split's to another's
_MANIFEST_COLUMNS = (
    {"frame": pa.int64()}
    | dict.fromkeys(("scene_seed", "look_seed", "sensor_seed"), pa.uint64())
    | {"split": pa.dictionary(pa.int32(), pa.string())}
    | dict.fromkeys(("image_digest", "labels_digest"), pa.uint64())
)
_SMALL_COLUMNS_BYTES = 2**18  # which one request should bring together


def _source(path: Location) -> AbstractContextManager[Path | IO[bytes]]:
    """What pyarrow reads: it is quickest with a local file if it opens that itself."""
    return nullcontext(path) if isinstance(path, Path) else path.open("rb", _SMALL_COLUMNS_BYTES)


def _sink(path: Location) -> AbstractContextManager[Path | IO[bytes]]:
    return nullcontext(path) if isinstance(path, Path) else path.open("wb")


@contextmanager
def _reading(path: Location) -> Iterator[None]:
    """Turn what the content of a file can cause into damage. A failing disk stays an OSError."""
    try:
        yield
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        if getattr(error, "errno", None):
            raise
        raise DamageError(path, f"cannot be read: {str(error).strip()}") from None


def manifest_table(rows: Manifest, splits: Sequence[str]) -> pa.Table:
    columns = {name: to_arrow(column) for name, column in rows.columns().items()}
    names = [name.encode() for name in splits]
    columns["split"] = binary_of([names[code] for code in rows.split.tolist()]).view(pa.string())
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def write_manifest(path: Location, rows: Manifest, splits: Sequence[str]) -> None:
    with _sink(path) as sink:
        pq.write_table(
            manifest_table(rows, splits),
            sink,
            compression="zstd",
            use_dictionary=["split"],
            column_encoding=dict.fromkeys(_COUNTING, "DELTA_BINARY_PACKED"),
            write_statistics=["frame"],
            store_schema=False,
        )


def read_manifest(path: Location, first: int, splits: Sequence[str]) -> Manifest:
    with (
        _reading(path),
        _source(regular(path)) as source,
        pq.ParquetFile(source, read_dictionary=["split"], pre_buffer=False) as file,
    ):
        if not _is_a_manifest(file.schema_arrow) or file.num_row_groups != 1:
            raise ValueError("it is not laid out as a manifest")
        if not file.metadata.num_rows:
            return Manifest.blank(first, first)
        group = file.metadata.row_group(0)  # its columns are flat, and each of a fixed width
        size = max(group.total_byte_size, 8 * group.num_rows * group.num_columns)
        if group.num_rows > MAX_BATCH_SIZE or size > 128 * MAX_BATCH_SIZE:
            raise ValueError("it is over the limits of what framegate writes")
        table = _read_group(file, 0)
        columns = {name: to_numpy(table[name]) for name in table.schema.names if name != "split"}
        codes = np.array([splits.index(n) for n in table["split"].dictionary.to_pylist()], np.uint8)
        table["split"].validate(full=True)
        rows = Manifest.of(columns | {"split": codes[to_numpy(table["split"].indices)]})
        if (np.diff(rows.frame, prepend=first - 1) < 1).any() or (
            rows.frame[-1] >= first + MAX_BATCH_SIZE
        ):
            raise ValueError(f"its frames do not count up from {first}")
        return rows


def _is_a_manifest(schema: pa.Schema) -> bool:
    """It has the columns that all have, and any others are of numbers."""
    types = dict(zip(schema.names, schema.types, strict=True))
    usual = all(types.pop(name, None) == kind for name, kind in _MANIFEST_COLUMNS.items())
    return usual and all(pa.types.is_integer(t) or pa.types.is_floating(t) for t in types.values())


@contextmanager
def frame_writer(path: Location, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
    """Each table given to `write_table` becomes a row group."""
    leaves = [leaf for field in schema for leaf in _leaves(field.name, field.type)]
    compression = {leaf: "zstd" if _TABLE.match(leaf) else "none" for leaf in leaves}
    options = {"compression": compression, "use_dictionary": False, "write_statistics": ["frame"]}
    with _sink(path) as sink, pq.ParquetWriter(sink, schema, **options) as writer:
        yield writer


def _leaves(path: str, kind: pa.DataType) -> list[str]:
    if pa.types.is_struct(kind):
        return [leaf for field in kind for leaf in _leaves(f"{path}.{field.name}", field.type)]
    return _leaves(f"{path}.list.element", kind.value_type) if kind.num_fields else [path]


class FrameFile:
    """A split's frames in one batch. It holds no open file, so forks and threads may share it."""

    def __init__(self, path: Location, spec: FrameSpec) -> None:
        self.path, self._spec = path, spec
        with _reading(path), _source(regular(path)) as source:
            self._metadata = pq.read_metadata(source)
            if self._metadata.schema.to_arrow_schema() != schema_of(spec):
                raise ValueError("its columns are not those that run.json describes")
        groups = range(self._metadata.num_row_groups)
        self.starts = np.cumsum([0, *(self._metadata.row_group(n).num_rows for n in groups)])

    def locate(self, row: int) -> tuple[int, int]:
        """A row's group, and its place there."""
        if row >= self.starts[-1]:
            raise DamageError(self.path, "holds fewer frames than the manifest lists")
        group = int(np.searchsorted(self.starts, row, side="right")) - 1
        return group, row - int(self.starts[group])

    def group(self, number: int, columns: list[str] | None = None) -> pa.RecordBatch:
        """One row group, with its pixels still compressed."""
        # Noise can grow a little when it is compressed, and lists carry their levels.
        most_bytes = 2 * (STACK_BYTES + self._spec.frame_bytes + MAX_TABLE_BYTES)
        with _reading(self.path), _source(self.path) as source:
            _within_limits(self._metadata.row_group(number), most_bytes)
            with pq.ParquetFile(source, metadata=self._metadata, pre_buffer=False) as file:
                return _read_group(file, number, columns)

    def decode(self, rows: pa.RecordBatch) -> Stack:
        with _reading(self.path):
            if len(rows) > self._spec.stack_frames:
                raise ValueError("a row group holds more pixels than framegate writes")
            return stack_of(rows, self._spec)

    def stacks(self) -> Iterator[Stack]:
        return (self.decode(self.group(number)) for number in range(len(self.starts) - 1))

    def tables(
        self, objects: Collection[str], record: Collection[str], camera: str | None = None
    ) -> Iterator[Stack]:
        """Those of these objects' columns and record's tables that it has, and no pixels.

        With a `camera` of the rig, the objects are that one's.
        """
        part = seen = self._spec.part(objects=() if camera else objects, record=record)
        if camera:
            seen = self._spec.rig[camera].part(objects=objects)
            part = part.model_copy(update={"rig": {camera: seen} if seen.objects else {}})
        under = f"rig.{camera}." if camera else ""
        paths = [f"{under}objects.list.element.{name}" for name, _, _ in seen.objects or ()]
        paths += ["frame", *(f"record.{name}" for name in part.record)]
        for number in range(len(self.starts) - 1):
            with _reading(self.path):
                stack = stack_of(self.group(number, paths), part)
            stack.objects = stack.rig.pop(camera or "", stack).objects
            yield stack


def _within_limits(group: pq.RowGroupMetaData, most_bytes: int) -> None:
    """Refuse a row group that a few bytes on disk would make huge in memory."""
    columns = [group.column(number) for number in range(group.num_columns)]
    size = sum(max(column.total_uncompressed_size, column.num_values) for column in columns)
    repeated = any(column.has_dictionary_page for column in columns)
    if not 1 <= group.num_rows <= STACK_FRAMES or size > most_bytes or repeated:
        raise ValueError("a row group is over the limits of what framegate writes")


def _read_group(
    file: pq.ParquetFile, number: int, columns: list[str] | None = None
) -> pa.RecordBatch:
    (rows,) = file.read_row_group(number, columns, use_threads=False).combine_chunks().to_batches()
    return rows
