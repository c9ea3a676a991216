"""Numbers as calibration files write them."""

from typing import Any

import numpy as np

from framegate.renderer.frame import Array


def numbers(value: Any) -> Array:
    """A list, nested or not, or a matrix as OpenCV and ROS write one, as a flat array."""
    data = value["data"] if isinstance(value, dict) else value
    flat = np.array(data.split() if isinstance(data, str) else data, float).ravel()
    if not np.isfinite(flat).all():
        raise ValueError("it holds a value that is no finite number")
    return flat
