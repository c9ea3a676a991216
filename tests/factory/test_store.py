import io
import pickle
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from threading import Barrier

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from toy_runs import flip_a_bit, toy

from framegate.factory import generate, load_config, open_release
from framegate.factory.store import maps, png
from framegate.factory.store.files import DamageError
from framegate.factory.store.release import Release
from framegate.factory.store.spec import StoredOutput
from framegate.gate.errors import InputError
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.data.outputs import OUTPUTS

SIZES = [(1, 1), (1, 7), (5, 1), (24, 96), (301, 257)]
EVERY_FIELD = {"labels.range_map": True, "labels.normals": True, "siblings": 2, "batch_size": 25}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    generate(load_config("lab", EVERY_FIELD), folder, frames=60, workers=1)
    return folder


def assert_same(frame, other):
    for name in OUTPUTS:
        np.testing.assert_array_equal(getattr(frame, name), getattr(other, name), strict=True)
    np.testing.assert_equal(vars(frame.camera), vars(other.camera))
    np.testing.assert_array_equal(frame.objects, other.objects, strict=True)
    assert frame.record.keys() == other.record.keys()
    for name, table in frame.record.items():
        assert (table.dtype, table.tobytes()) == (
            other.record[name].dtype,
            other.record[name].tobytes(),
        )


@pytest.mark.parametrize("size", SIZES)
def test_pillow_and_the_store_read_the_same_png(size):
    images = np.random.default_rng(0).integers(256, size=(3, *size, 3), dtype=np.uint8)
    images[1] = 77
    files = png.encode(images)
    np.testing.assert_array_equal([np.array(Image.open(io.BytesIO(f))) for f in files], images)
    np.testing.assert_array_equal(png.decode(list(map(memoryview, files)), *size), images)


def test_a_pngs_bytes_do_not_depend_on_where_the_stack_is():
    """Each thread has its own. At ISA-L's level 1, a few of these images differ between them."""
    images = np.random.default_rng(0).integers(0, 2, (1500, 1, 24, 3), np.uint8)
    all_started = Barrier(40)

    def encode(_):
        all_started.wait()
        return b"".join(png.encode(images))

    with ThreadPoolExecutor(40) as pool:
        assert len(set(pool.map(encode, range(40)))) == 1


def test_no_changed_byte_of_a_png_goes_unnoticed():
    (file,) = png.encode(np.arange(36, dtype=np.uint8).reshape(1, 3, 4, 3))
    for at in range(len(file)):
        for broken in (file[:at], file[:at] + bytes([file[at] ^ 4]) + file[at + 1 :]):
            with pytest.raises(ValueError, match="image"):
                png.decode([memoryview(broken)], 3, 4)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", sorted(set(OUTPUTS) - {"image", "flow", "flow_backward"}))
def test_maps_keep_every_value(name, size):
    dtype, channels = OUTPUTS[name].dtype, OUTPUTS[name].channels
    random, ends = np.random.default_rng(0), np.iinfo(dtype)
    shape = (*size, *channels)
    values = np.array(
        [
            random.integers(ends.min, ends.max, shape, endpoint=True),
            random.choice([ends.min, ends.max], shape),
            random.integers(100, size=shape),  # differences on both sides of what a byte holds
            np.zeros(shape),
        ],
        dtype,
    )
    output = StoredOutput(**OUTPUTS[name]._asdict())
    blobs = list(map(memoryview, maps.encode(output, values.copy())))
    np.testing.assert_array_equal(maps.decode(output, blobs, *size), values, strict=True)


@pytest.mark.parametrize("size", SIZES)
def test_flow_keeps_every_bit_on_its_grid_and_off_it(size):
    random, output = np.random.default_rng(0), StoredOutput(**OUTPUTS["flow"]._asdict())
    values = np.array(
        [
            random.integers(-(2**22), 2**22, (*size, 2)) / 256,
            random.choice([np.nan, 0.5, -3], (*size, 2)),
            random.choice([np.inf, -0.0, 1e30, 0.1], (*size, 2)),
        ],
        np.float32,
    )
    blobs = list(map(memoryview, maps.encode(output, values.copy())))
    assert maps.decode(output, blobs, *size).tobytes() == values.tobytes()


def test_a_release_holds_what_the_renderer_makes(lab):
    frames, renderer = open_release(lab), StreetRenderer(load_config("lab", EVERY_FIELD).program)
    assert frames.manifest["frame"].to_pylist() == list(range(60))
    for at, (frame, row) in enumerate(zip(frames, frames.manifest.to_pylist(), strict=True)):
        made = renderer.render(Seeds(row["scene_seed"], row["look_seed"], row["sensor_seed"]))
        assert_same(frame, made)
        assert_same(frames[at], made)


def test_a_split_is_a_sequence_that_can_be_sent_and_shared(lab):
    everything, test = open_release(lab), open_release(lab, split="test")
    numbers = test.manifest["frame"].to_pylist()
    assert set(test.manifest["split"].to_pylist()) == {"test"}
    assert len(test) == len(numbers) == 60 - len(open_release(lab, "train"))
    assert_same(test[-1], everything[numbers[-1]])
    assert_same(test[1:3][0], everything[np.int64(numbers[1])])
    with ThreadPoolExecutor(4) as threads:
        read = threads.map(pickle.loads(pickle.dumps(test)).__getitem__, range(len(test)))
        for frame, number in zip(read, numbers, strict=True):
            assert_same(frame, everything[number])
    with pytest.raises(IndexError):
        test[len(test)]
    with pytest.raises(InputError, match="no split 'val'; it has test, train"):
        open_release(lab, "val")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_loaders_read_a_release_that_is_already_in_use(lab):
    def load(start):
        sys.exit(any((frames[at].image != images[at]).any() for at in range(start, 60, 7)))

    frames = open_release(lab)
    images = [frames[at].image for at in range(60)]
    loaders = [get_context("fork").Process(target=load, args=[start]) for start in range(2)]
    for loader in loaders:
        loader.start()
    for loader in loaders:
        loader.join(60)
    assert [loader.exitcode for loader in loaders] == [0, 0]


def test_the_manual_decodes_maps_without_framegate(lab):
    manual = (Path(__file__).parents[2] / "docs/release.md").read_text()
    (code,) = (c for c in re.findall(r"```python\n(.*?)```", manual, re.S) if "def distances" in c)
    names = {}
    exec(code.replace("out/street", str(lab)), names)
    frame = open_release(lab, "train")[0]
    for name in ("image", "depth_mm", "instance", "semantic"):
        np.testing.assert_array_equal(names[name], getattr(frame, name), strict=True)
    np.testing.assert_array_equal(names["things"], frame.record["things"], strict=True)


def test_sql_reads_objects_and_manifests(lab):
    import duckdb

    def ask(query):
        return duckdb.execute(query, [f"{lab}/released/*/train.parquet"]).fetchone()

    objects = np.concatenate([frame.objects for frame in open_release(lab, "train")])
    rows = "(select unnest(objects) as o from read_parquet(?))"
    found = ask(f"select sum(o.pixels), sum(o.box[3]) from {rows} where o.visible")
    visible = objects[objects["visible"]]
    assert found == (visible["pixels"].sum(), visible["box"][:, 2].sum())
    rows = duckdb.execute(
        "select * from read_parquet(?) order by frame",
        [f"{lab}/released/*/manifest.parquet"],
    )
    assert rows.fetchall() == [tuple(r.values()) for r in open_release(lab).manifest.to_pylist()]


@pytest.mark.slow
def test_hugging_face_loads_splits_and_images(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    loaded = datasets.load_dataset(str(lab), cache_dir=str(tmp_path))
    for split in ("train", "test"):
        frames = open_release(lab, split)
        assert len(loaded[split]) == len(frames)
        np.testing.assert_array_equal(np.array(loaded[split][2]["image"]), frames[2].image)


def test_a_manifest_takes_under_29_bytes_a_row(tmp_path):
    generate("lab", tmp_path, frames=1000)
    assert (tmp_path / "released/batch-000000000000/manifest.parquet").stat().st_size <= 29_000


def test_reading_refuses_damaged_frames(tmp_path):
    toy(tmp_path)
    flip_a_bit(tmp_path / "released/batch-000000000020/train.parquet")
    with pytest.raises(DamageError, match=r"20/train\.parquet"):
        list(open_release(tmp_path))


def test_reading_refuses_whole_frames_under_other_numbers(tmp_path):
    toy(tmp_path)
    path = tmp_path / "released/batch-000000000000/train.parquet"
    table = pq.read_table(path)
    swapped = table.take([1, 0, *range(2, len(table))]).set_column(0, "frame", table["frame"])
    pq.write_table(swapped, path, use_dictionary=False)
    with pytest.raises(DamageError, match="does not match its digests"):
        open_release(tmp_path, "train")[0]


def test_an_unsealed_run_opens_only_as_partial(tmp_path):
    toy(tmp_path, renderer="toys:Stale", keep_going=True)
    with pytest.raises(InputError, match="not sealed"):
        open_release(tmp_path)
    numbers = open_release(tmp_path, partial=True).manifest["frame"].to_pylist()
    assert numbers == [*range(20), *range(40, 50)]


def test_a_small_file_cannot_unpack_to_a_huge_row_group(tmp_path):
    toy(tmp_path)
    path = tmp_path / "released/batch-000000000000/train.parquet"
    table = pq.read_table(path)
    zeros = pa.array([bytes(2**23)] * len(table))
    bomb = table.set_column(table.schema.get_field_index("semantic"), "semantic", zeros)
    for dictionary in (True, False):
        pq.write_table(bomb, path, compression="zstd", use_dictionary=dictionary)
        with pytest.raises(DamageError, match="over the limits"):
            open_release(tmp_path, "train")[0]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("release.json", '"README.md"', '"../README.md"', "files"),
        ("release.json", '"stop": 50', '"stop": 50000000000', "do not add up"),
        ("run.json", '"train": 0.7', '"../train": 0.7', "splits"),
        ("run.json", '"height": 24', '"height": 24000000', "form.height"),
        ("run.json", '"uint16"', '"object"', "form.outputs"),
        ("run.json", '"int32"', '"object"', "form.objects"),
        ("run.json", '"zstd"', '"png"', "form.outputs"),
        ("run.json", '"semantic"', '"__dict__"', "form.outputs"),
        ("run.json", '"sidewalk"', '"road"', "classes"),
        ("run.json", "{", "[" * 100_000, "not JSON"),
    ],
    ids=lambda value: value[:16],
)
def test_a_strangers_header_and_seal_are_checked(tmp_path, name, old, new, message):
    toy(tmp_path)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
    with pytest.raises(DamageError, match=message):
        open_release(tmp_path)


def test_opening_does_not_read_the_config_under_todays_schema(tmp_path):
    toy(tmp_path)
    header = tmp_path / "run.json"
    header.write_text(header.read_text().replace('"blur_px"', '"a_key_of_long_ago"'))
    assert "a_key_of_long_ago" in Release(tmp_path).header.config["sensor"]
    assert len(list(open_release(tmp_path))) == 50
