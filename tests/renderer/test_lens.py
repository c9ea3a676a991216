import numpy as np
import pytest

from framegate.factory import load_config
from framegate.gate.errors import InputError
from framegate.gate.witness.lens import px_per_radian
from framegate.renderer.data.lens import Lens
from framegate.renderer.worlds.camera import lens_of


def test_a_pixel_gives_a_unit_ray_and_any_point_on_it_gives_the_pixel_back():
    lens, (columns, rows) = Lens.of(700, 650, 310.5, 170), np.mgrid[:640:37, :360:29]
    rays = lens.rays(columns, rows)
    np.testing.assert_allclose(np.linalg.norm(rays, axis=-1), 1)
    np.testing.assert_allclose(lens.project(7.5 * rays), np.dstack([columns, rows]), atol=1e-9)
    np.testing.assert_allclose(lens.inverse_matrix() @ lens.matrix(), np.eye(3), atol=1e-12)


def test_the_resolution_is_finest_at_the_edge_of_a_pinhole():
    camera = load_config("lab", {"camera": {"width": 1001, "height": 1, "fx_px": 500}}).camera
    assert lens_of(camera).px_per_radian(1001, 1) == pytest.approx(500 / np.cos(np.pi / 4) ** 2)
    assert px_per_radian(camera) == pytest.approx(1000)


@pytest.mark.parametrize(
    ("lens", "says"),
    [
        ({"model": "fish"}, "camera.lens.model: 'fish' is not one of pinhole"),
        ({"coefficients": [1]}, "pinhole has 0"),
    ],
)
def test_a_lens_that_is_not_known_is_refused(lens, says):
    with pytest.raises(InputError, match=says):
        load_config("lab", {"camera.lens": lens})
