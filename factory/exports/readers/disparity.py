"""Checks KITTI's disparity maps against a release. Each function returns what is wrong, or ""."""

import numpy as np

from framegate.renderer.frame import Array, Camera, Frame

_STEP_PX, _MOST_PX = 1 / 256, 65535.5 / 256
_SLACK_PX = 0.01  # about a limit, where either answer is right


def _true_disparity(frame: Frame, baseline_m: float) -> Array:
    """0 for the sky."""
    assert frame.camera is not None
    nearness = np.nan_to_num(1 / frame.points_m()[..., 2])
    return np.asarray(nearness * abs(baseline_m) * frame.camera.lens.matrix()[0, 0])


def _wrong_values(coded: Array, due_px: Array, may_lack: Array, within_px: float) -> str:
    out_of_range = (due_px < _STEP_PX) | (due_px > _MOST_PX - _SLACK_PX)
    if not (may_lack | out_of_range)[coded == 0].all():
        return "is missing where it is known"
    if not (abs(coded / 256 - due_px) <= _STEP_PX / 2 + within_px)[coded > 0].all():
        return "is not the release's"
    return ""


def _wrong_occlusion(
    everywhere: Array, unoccluded: Array, landing: tuple[Array, Array], other_px: Array
) -> str:
    """`landing` is each point's row and column in the other camera, or NaN if it has none."""
    if ((unoccluded != everywhere) & (unoccluded > 0)).any():
        return "differs between its two maps"
    beyond = np.pad(other_px, 1, constant_values=np.inf)
    nearer_px = []
    for down, across in np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]) * _SLACK_PX:
        rows, columns = (
            np.rint(np.nan_to_num(place + nudge, nan=-1)).clip(-1, size).astype(int) + 1
            for place, nudge, size in zip(landing, (down, across), other_px.shape, strict=True)
        )
        nearer_px.append(beyond[rows, columns] - everywhere / 256)
    if (np.min(nearer_px, axis=0) > 1 + _SLACK_PX)[unoccluded > 0].any():
        return "is kept where the other camera cannot see"
    if (np.max(nearer_px, axis=0) < 1 - _SLACK_PX)[unoccluded != everywhere].any():
        return "is dropped where the other camera can see"
    return ""


def wrong_disparity(
    everywhere: Array, unoccluded: Array, frame: Frame, other: Frame, right_m: float
) -> str:
    """The other camera is so far to the right of the frame's."""
    due_px = _true_disparity(frame, right_m)
    rows, columns = np.ogrid[: len(due_px), : due_px.shape[1]]
    landing = rows, columns - np.sign(right_m) * due_px
    return _wrong_values(everywhere, due_px, np.array(False), 1e-9) or _wrong_occlusion(
        everywhere, unoccluded, landing, _true_disparity(other, right_m)
    )


def _moved_points(frame: Frame, following: Frame, then: Camera) -> Array:
    """In the next step's camera, if each moves rigidly. NaN on people."""
    assert frame.camera and frame.objects is not None and following.objects is not None
    points = np.insert(frame.points_m(), 3, 1, axis=2) @ frame.camera.world_from_camera.T
    poses = [
        {
            int(row["instance"]): np.vstack(
                [np.column_stack([row["rotation"], row["centre_m"]]), [0, 0, 0, 1]]
            )
            for row in rows
        }
        for rows in (frame.objects, following.objects)
    ]
    for number in poses[0].keys() & poses[1].keys():
        own = frame.instance == number
        points[own] = points[own] @ (poses[1][number] @ np.linalg.inv(poses[0][number])).T
    people = frame.objects["instance"][frame.objects["keypoints"].any(axis=(1, 2))]
    points[np.isin(np.asarray(frame.instance), people)] = np.nan
    return np.asarray(points @ np.linalg.inv(then.world_from_camera)[:3].T)


def wrong_next_disparity(
    everywhere: Array, unoccluded: Array, frame: Frame, following: Frame, right: str
) -> str:
    assert following.camera and following.rig and frame.flow is not None
    points, right_m = _moved_points(frame, following, following.camera), frame.baseline_m(right)
    points[points[..., 2] <= 0] = np.nan
    due_px = right_m * following.camera.lens.matrix()[0, 0] / points[..., 2]
    rows, columns = np.indices(due_px.shape) + np.moveaxis(frame.flow, 2, 0)[::-1]
    missed_px = abs(following.camera.project(points) - np.dstack([columns, rows])).max(axis=2)
    if not (missed_px < 0.1 + _SLACK_PX)[everywhere > 0].all():
        return "is given for a point that does not move rigidly"
    landing = np.where(frame.occlusion == 0, rows, np.nan), columns - due_px
    other_px = _true_disparity(following.rig[right], right_m)
    return _wrong_values(
        everywhere, due_px, ~(missed_px < 0.1 - _SLACK_PX), _SLACK_PX
    ) or _wrong_occlusion(everywhere, unoccluded, landing, other_px)
