import copy
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from framegate.gate.provenance.audits import replay_reach, replay_sample
from framegate.gate.provenance.digests import digests_of
from framegate.gate.provenance.joins import FirstSeen, Joins, overlaps
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.provenance.splits import Lineage, split_of
from framegate.renderer.data.outputs import OUTPUTS
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import OBJECT, Camera, Frame

FRACTIONS = {"train": 0.7, "never": 0, "test": 0.2, "val": 0.1}


def test_splits_take_their_shares_independently_in_any_order_of_names():
    seeds = np.arange(200_000, dtype=np.uint64) + 12345
    codes = split_of(seeds, FRACTIONS)
    np.testing.assert_array_equal(codes, split_of(seeds, dict(reversed(FRACTIONS.items()))))
    assert codes.min() == 1
    pairs = np.bincount(3 * (codes[::2] - 1) + codes[1::2] - 1)
    shares = np.outer([0.2, 0.7, 0.1], [0.2, 0.7, 0.1]).ravel()
    assert stats.chisquare(pairs, shares * pairs.sum()).pvalue > 1e-3


def test_first_seen_agrees_with_a_dict_and_keeps_few_runs():
    random, index, twin = np.random.default_rng(0), FirstSeen(), {}
    for batch in range(300):
        keys = random.integers(5000, size=random.integers(1, 40)).astype(np.uint64) << 51
        values = 100 * batch + np.arange(len(keys))
        due = [twin.setdefault(k, v) for k, v in zip(keys.tolist(), values.tolist(), strict=True)]
        assert index.first_values(keys, values).tolist() == due
        index.add(keys, values)
        assert len(index._runs) <= 13


LINEAGE = Lineage(FRACTIONS, 7, {name: n << 40 for n, name in enumerate(FRACTIONS)})


def rows_of(first, digests, scenes=None):
    """All of one scene, and so of one split, unless the scenes are given."""
    rows = Manifest.blank(first, first + len(digests))
    rows.image_digest[:] = digests
    rows.scene_seed, rows.split = LINEAGE.scenes(np.uint64(scenes or [0] * len(digests)))
    return rows


def test_the_joins_take_under_100_bytes_a_frame_even_while_they_merge():
    joins, frames = Joins(LINEAGE), 2**17
    tracemalloc.start()
    for first in range(0, frames, 1024):
        joins.images.add(rows_of(first, np.arange(first, first + 1024)), np.zeros(1024, bool))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100 * frames


def test_a_repeat_is_honest_only_if_both_rows_may_repeat():
    joins = Joins(LINEAGE)
    joins.images.add(rows_of(0, [10, 11, 12]), np.array([True, False, True]))
    later = rows_of(3, [10, 11, 12, 13, 13, 14, 14])
    (dup, lineage), honest = joins.judge(later, np.array([1, 1, 0, 1, 1, 0, 0], bool))
    assert (dup.frames, honest, lineage.status) == ([4, 5, 9], 2, "pass")
    assert joins.judge(rows_of(3, [13]), np.array([False]))[0][0].status == "pass"


def test_no_sensor_explains_an_image_in_two_splits():
    rows = rows_of(0, [10] * 20, scenes=range(20))
    (dup, _), honest = Joins(LINEAGE).judge(rows, np.ones(20, bool))
    assert dup.frames == np.flatnonzero(rows.split != rows.split[0]).tolist() != []
    assert honest == 19 - len(dup.frames)


def test_lineage_finds_a_scene_of_another_split_and_one_that_was_dealt_to_another():
    rows = rows_of(0, range(20), scenes=range(20))
    one, other = np.flatnonzero(rows.split != rows.split[0])[:2]
    rows.scene_seed[one] = rows.scene_seed[0]
    rows.scene_seed[other], rows.split[other] = rows.scene_seed[0] + np.uint64(other), rows.split[0]
    (_, lineage), _ = Joins(LINEAGE).judge(rows, np.zeros(20, bool))
    assert lineage.frames == [one, other]


@pytest.mark.parametrize("among", [100, 1000])
def test_a_replay_sample_finds_a_fault_as_often_as_it_says(among):
    samples = np.array([replay_sample(500, 500 + among, 29, 2**40 * key) for key in range(1000)])
    assert np.all(np.diff(samples) > 0)
    assert (samples.min(), samples.max()) == (500, 499 + among)
    assert "a fault on 9.8% of them with 95% probability" in replay_reach(29, among)
    for faulty in (samples % 10 == 3, samples >= 500 + 0.9 * among):
        assert faulty.any(axis=1).mean() > 0.93


def test_every_byte_of_a_frame_is_in_one_of_its_digests():
    frame = Frame(
        **{name: np.zeros((2, 2, *o.channels), o.dtype) for name, o in OUTPUTS.items()},
        camera=Camera(np.eye(3), np.eye(4)),
        objects=np.zeros(1, OBJECT),
        record={name: np.zeros(1, [("x", "f4")]) for name in "ab"},
    )
    frames, changed = [frame], copy.deepcopy(frame)
    arrays = [getattr(changed, name) for name in OUTPUTS] + [changed.objects]
    for array in [*arrays, *changed.camera.matrices().values(), *changed.record.values()]:
        for at in range(array.nbytes):
            array.reshape(-1).view(np.uint8)[at] ^= 1
            frames.append(copy.deepcopy(changed))
            array.reshape(-1).view(np.uint8)[at] ^= 1
    image, labels = digests_of(Stack.of(range(len(frames)), frames))
    assert (len(set(image)), len(set(labels))) == (13, len(frames) - 12)
    assert digests_of(Stack.of([0], frames[-1:])).labels == labels[-1]


def test_a_scene_in_other_splits_of_two_releases_is_a_leak():
    """Two releases of generator 1 can have one."""
    ours, theirs = rows_of(0, [1, 2]), rows_of(0, [3])
    theirs.split = theirs.split % 3 + 1
    (found,) = overlaps(ours, sorted(FRACTIONS), theirs, sorted(FRACTIONS))
    assert (found.kind, found.leaks, found.frames.tolist()) == ("scenes", True, [0, 1])
