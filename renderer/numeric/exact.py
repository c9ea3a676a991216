"""Functions that give the same bits on every CPU, because they use only + - * / and sqrt.

The platform's sin, exp and pow do not, and one changed bit changes a frame's digest. Those that
take `Real` also run on numpy arrays.
"""

from typing import Any

import numpy as np

from framegate.renderer.numeric.jit import inline, step

Real = Any  # a float or an array of them


@step
def sin_cos(degrees: Real) -> tuple[Real, Real]:
    """Within 1e-15, and exact at multiples of 90."""
    quarters = np.floor(degrees / 90.0 + 0.5)
    x = (degrees - 90.0 * quarters) * (np.pi / 180.0)
    sin = cos = x * 0.0 + 1.0
    for n in range(16, 0, -2):
        sin = 1.0 - sin * x * x / (n * (n + 1))
        cos = 1.0 - cos * x * x / (n * (n - 1))
    sin = sin * x
    odd = quarters - 2.0 * np.floor(quarters / 2.0)
    sign = 1.0 - (quarters - odd - 4.0 * np.floor(quarters / 4.0))
    return sign * (sin * (1.0 - odd) + cos * odd), sign * (cos * (1.0 - odd) - sin * odd)


@inline
def arctan2(y: float, x: float) -> float:
    """In degrees, within 1e-13. It is 0 if both are."""
    t = abs(y) / (np.sqrt(x * x + y * y) + abs(x) + 1e-300)  # the tangent of half the angle
    for _ in range(2):
        t /= 1.0 + np.sqrt(1.0 + t * t)
    total = 0.0
    for n in range(23, 0, -2):
        total = 1.0 / n - total * t * t
    acute = 8.0 * t * total * (180.0 / np.pi)
    angle = 180.0 - acute if x < 0.0 else acute
    return float(-angle if y < 0.0 else angle)


@step
def exp(x: Real) -> Real:
    """Within 1e-12 of the value, for |x| up to 500."""
    small = x / 1024.0
    total = small * 0.0 + 1.0
    for n in range(14, 0, -1):
        total = 1.0 + total * small / n
    for _ in range(10):
        total = total * total
    return total


def log(x: Real) -> Real:
    """Within 1e-12, for x from 1e-60 to 1e60."""
    root = x * 1.0
    for _ in range(10):
        root = np.sqrt(root)
    t = (root - 1.0) / (root + 1.0)
    total = t * 0.0
    for n in range(15, 0, -2):
        total = 1.0 / n + total * t * t
    return 2048.0 * t * total


def power(x: Real, exponent: float) -> Real:
    return exp(exponent * log(x))


@step
def _density(x: float) -> float:
    return float(exp(-0.5 * x * x) / np.sqrt(2.0 * np.pi))


@step
def normal_cdf(x: float) -> float:
    x = min(max(x, -7.0), 7.0)
    term = total = x
    n = 3.0
    while abs(term) > 1e-15 * abs(total):
        term *= x * x / n
        total += term
        n += 2.0
    return 0.5 + _density(x) * total


@step
def normal_quantile(p: float) -> float:
    """By Newton's method from 0, which approaches the answer from one side."""
    x = 0.0
    for _ in range(40):
        move = (p - normal_cdf(x)) / _density(x)
        x = min(max(x + move, -7.0), 7.0)
        if abs(move) < 1e-5:
            break
    return x
