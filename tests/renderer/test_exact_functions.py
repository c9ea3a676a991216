import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from framegate.renderer.numeric import exact


def test_sine_and_cosine_match_the_platform_and_are_exact_at_right_angles():
    degrees = np.linspace(-720, 720, 2881)
    sin, cos = exact.sin_cos(degrees)
    np.testing.assert_allclose(sin, np.sin(np.radians(degrees)), atol=3e-15)
    np.testing.assert_allclose(cos, np.cos(np.radians(degrees)), atol=3e-15)
    assert [exact.sin_cos(d) for d in (0, 90, 180, -90)] == [(0, 1), (1, 0), (0, -1), (-1, 0)]


def test_the_arctangent_matches_the_platform_in_every_quadrant():
    for y, x in [*np.random.default_rng(0).normal(size=(200, 2)), (0, 1), (1, 0), (0, -1), (0, 0)]:
        assert exact.arctan2(y, x) == pytest.approx(np.degrees(np.arctan2(y, x)), abs=1e-13)


def test_exp_and_log_match_the_platform():
    x = np.linspace(-130, 130, 1001)
    np.testing.assert_allclose(exact.exp(x), np.exp(x), rtol=1e-12)
    np.testing.assert_allclose(exact.log(np.exp(x)), x, atol=1e-12)


@pytest.mark.parametrize("p", [1e-6, 0.001, 0.2, 0.5, 0.77, 0.99999])
def test_the_normal_law_matches_scipy(p):
    assert exact.normal_quantile(p) == pytest.approx(ndtri(p), abs=1e-6)
    assert exact.normal_cdf(ndtri(p)) == pytest.approx(ndtr(ndtri(p)), abs=1e-12)
