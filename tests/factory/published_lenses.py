"""Projection by OpenCV where it has the model, and otherwise as each paper writes it."""

import cv2
import numpy as np

STILL = np.zeros(3), np.zeros(3)


def published(lens, points):
    """(n, 3) points to (n, 2) pixels."""
    name, k, matrix = lens.model.name, lens.coefficients, lens.intrinsics
    x, y, z = points.T
    distance, out = np.linalg.norm(points, axis=1), np.hypot(x, y)
    theta = np.arctan2(out, z)
    if name == "mei":  # onto the sphere, then through a shifted pinhole with OpenCV's distortion
        points, k, name = np.c_[x, y, z + k[0] * distance], np.r_[k[1:], np.zeros(4)][:4], "opencv"
    if name in ("pinhole", "opencv"):
        return cv2.projectPoints(points, *STILL, matrix, k if len(k) else None)[0][:, 0]
    if name == "equirectangular":
        plane = np.c_[np.arctan2(x, z), np.arcsin(y / distance)]
    else:
        if name == "fisheye":
            scale = np.polyval([k[3], 0, k[2], 0, k[1], 0, k[0], 0, 1, 0], theta) / out
        elif name == "woodscape":
            scale = np.polyval([*k[::-1], 0], theta) / out
        elif name == "eucm":
            scale = 1 / (k[0] * np.sqrt(k[1] * out**2 + z**2) + (1 - k[0]) * z)
        else:
            second = np.hypot(out, k[0] * distance + z)
            scale = 1 / (k[1] * second + (1 - k[1]) * (k[0] * distance + z))
        plane = np.c_[x * scale, y * scale]
    pixels = plane @ matrix[:2, :2] + matrix[:2, 2]
    if name == "fisheye":  # OpenCV's own stops at 90 degrees
        ahead = z > 1e-3 * distance
        pixels[ahead] = cv2.fisheye.projectPoints(points[None, ahead], *STILL, matrix, k)[0][0]
    return pixels
