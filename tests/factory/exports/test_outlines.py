"""Polygons of random masks, filled by the libraries that consumers fill them with."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pycocotools import mask as coco
from scipy import ndimage

from framegate.factory.exports.readers.polygons import covered_pixels
from framegate.factory.exports.writers.outlines import joined, outlines


@pytest.mark.parametrize("share", [0.02, 0.3, 0.6, 0.8, 0.97, 1])
def test_outlines_cover_exactly_a_mask_with_holes_islands_and_diagonals(share):
    for mask in np.random.default_rng(0).random((20, 17, 23)) < share:
        pieces = outlines(mask)
        assert len(pieces) == ndimage.label(mask)[1]
        for polygons in (pieces, [joined(pieces)]) if pieces else ():
            runs = coco.frPyObjects([p.ravel().tolist() for p in polygons], *mask.shape)
            assert np.array_equal(coco.decode(coco.merge(runs)), mask)
            assert np.array_equal(covered_pixels(polygons, 23, 17), np.nonzero(mask))
        painted = Image.new("1", (23, 17))
        for piece in outlines(mask, through_centres=True):
            ImageDraw.Draw(painted).polygon(piece.ravel().tolist(), 1)
        assert np.array_equal(painted, mask)
