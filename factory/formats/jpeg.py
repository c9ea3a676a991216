"""How coarsely an image's grey levels are stored."""

import io

import numpy as np
from PIL import Image


def step_of(picture: Image.Image) -> float:
    """A JPEG's comes from its quantisation table. Any other format's is 1."""
    tables = getattr(picture, "quantization", None)
    return max(2.0, float(np.mean(tables[0][:3]))) if tables else 1.0


def step_at_quality(quality: float) -> float:
    Image.new("L", (1, 1)).save(file := io.BytesIO(), "JPEG", quality=max(round(quality), 1))
    return step_of(Image.open(file))
