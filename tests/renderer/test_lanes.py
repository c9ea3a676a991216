"""numpy is the judge of the operations on lanes."""

import numba
import numpy as np

from framegate.renderer.numeric import lanes


@numba.njit
def in_lanes(a, b, c, vectors, singles, numbers):
    x, y = lanes.lanes_of((a,)), lanes.lanes_of((b,))
    lanes.store(vectors[0], (x + y) * 3 - 1.5 / (y - x))
    lanes.store(vectors[1], lanes.greatest((x, b, 0.5)))
    lanes.store(vectors[2], lanes.least((x, b, 0.5)))
    lanes.store(vectors[3], lanes.ceiling((x,)) + 10 * lanes.floor((y,)))
    lanes.store(vectors[4], lanes.magnitude((x,)))
    lanes.store(vectors[5], lanes.where_within((x, y, c, 1.0, 2.0)))
    lanes.store(vectors[6], lanes.where_above((x, y, c, 7.0)))
    lanes.store(vectors[7], lanes.lanes_of((a[3], a[2], 5, True)))
    lanes.store(vectors[8], lanes.spliced((x, y, c)))
    lanes.store(singles, lanes.lanes_of((singles,)) * x)
    numbers[0], numbers[1] = lanes.greatest_lane((x,)), lanes.least_lane((x,))
    numbers[2] = lanes.differ((x, -0.0))


def test_each_operation_is_numpys():
    random = np.random.default_rng(0)
    for _ in range(300):
        a, b, c = random.integers(-4, 5, (3, 4)) / 3  # few values, so that ties are common
        singles = random.random(5, "f4")
        vectors, narrowed, numbers = np.empty((9, 4)), singles.copy(), np.empty(3)
        in_lanes(a, b, c, vectors, narrowed, numbers)
        with np.errstate(divide="ignore"):
            expected = [
                (a + b) * 3 - 1.5 / (b - a),
                np.maximum(a, b).clip(min=0.5),
                np.minimum(a, b).clip(max=0.5),
                np.ceil(a) + 10 * np.floor(b),
                abs(a),
                np.where((b <= a) & (a < c), 1, 2),
                np.where(a > b, c, 7),
                np.array([a[3], a[2], 5, 1]),
                (a.view("i8") & b.view("i8") | c.view("i8")).view("f8"),
            ]
        np.testing.assert_array_equal(vectors, expected)
        assert narrowed.tolist() == [*(singles[:4] * a).astype("f4"), singles[4]]
        signs = len(set(np.signbit(a)))
        assert numbers.tolist() == [a.max(), a.min(), signs > 1]


@numba.njit
def looked_up(table, places, limits, found):
    lanes.store(found, lanes.gather(table, lanes.lanes_of((places,))))
    return lanes.exceeds((places, limits))


def test_a_gather_keeps_the_bits_and_any_lane_can_exceed():
    random, found = np.random.default_rng(0), np.empty(4)
    table = random.integers(2**32, size=5, dtype="u4")
    for places, limits in random.integers(5, size=(100, 2, 4)):
        exceeds = looked_up(table, places.astype(float), limits.astype(float), found)
        assert found.view("u8").tolist() == table[places].tolist()
        assert exceeds == (places > limits).any()


def test_aligned_arrays_start_on_a_cache_line():
    for length in range(1, 40):
        array = lanes.aligned_zeros((length, 3), np.float32)
        assert (array.ctypes.data % 64, array.shape, array.any()) == (0, (length, 3), False)


@numba.njit
def reaching(a, b, limit):
    x, y = lanes.wide_lanes_of((a,)), lanes.wide_lanes_of((b,))
    return lanes.which_reach((lanes.least((x * 2.0 - y, y + 1)), limit))


def test_wide_lanes_give_a_bit_each():
    for a, b in np.random.default_rng(0).integers(-4, 5, (100, 2, 16)).astype("f4"):
        expected = np.minimum(a * 2 - b, b + 1) >= 1
        assert reaching(a, b, 1.0) == expected @ 2 ** np.arange(16)
