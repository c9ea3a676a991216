"""Random bits as a pure function of a seed, a name and a counter, so order never matters."""

import numpy as np
import xxhash

from framegate.renderer.numeric.jit import inline

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


def key_of(name: str) -> np.uint64:
    return np.uint64(xxhash.xxh3_64_intdigest(name.encode()))


@inline
def _mix(bits: np.uint64) -> np.uint64:
    """SplitMix64's finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@inline
def stream_of(seed: np.uint64, key: np.uint64) -> np.uint64:
    return _mix(_mix(seed) ^ key)


@inline
def bits_at(stream: np.uint64, counter: int) -> np.uint64:
    return _mix(stream + np.uint64(counter) * _GOLDEN)
