"""Cubic splines, the studies' flexible comparator."""

import numpy as np
from sklearn.preprocessing import SplineTransformer

from framegate.renderer.frame import Array


def spline_columns(values: Array, knots: Array) -> Array:
    """A basis for one input, straight past the end knots. With too few knots it is the input."""
    knots = np.unique(knots)
    if len(knots) < 3:
        return values[:, None]
    splines = SplineTransformer(degree=3, knots=knots[:, None], extrapolation="linear")
    return np.asarray(splines.fit_transform(values[:, None]))
