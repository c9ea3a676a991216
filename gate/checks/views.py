"""How each frame's rays climb or dip over its ground."""

import numpy as np

from framegate.gate.checks.heights import reliefs_of
from framegate.gate.checks.rays import stored_rays
from framegate.gate.clause import Evidence
from framegate.gate.layout.proposed import columns_of, invariants_of
from framegate.gate.numeric.transforms import about
from framegate.gate.witness.motion import motion_of, own_motion
from framegate.renderer.frame import Array

# What single-precision arithmetic in a renderer can turn a ray by: sixteen roundings of 2^-24.
ARITHMETIC_RAD = 2.0**-20
# How far past its outline a rasteriser may draw a surface: OpenGL and Vulkan snap to 1/16 px.
SNAP_PX = 1 / 16

_MOST_TRAVEL_M = 3.5  # the camera's, at the limits of its speed and its readout

# Through a pinhole, a ray at a depth of 1 gains `rise + rise_across * column + rise_down * row` in
# height. The camera is `height_mm + height_down_mm * row` high when that row is exposed.
_VIEW = np.dtype(
    [
        (name, "f8")
        for name in (
            *("rise", "rise_across", "rise_down", "height_mm", "height_down_mm", "focal_px"),
            *("slack", "far_dip", "near_dip"),
            "sink_mm",  # how far a moving thing can pass into the ground within the frame
            *("rough_mm", "slope"),  # of a road that climbs or is cambered, as a scan's errors are
            "dip",  # how far that can move the horizon
        )
    ]
)


def _ground_axes(evidence: Evidence) -> Array | None:
    """(frames, 3, 3), where a record says how the world tilts its ground."""
    if "record" not in evidence.declared.provides or not evidence.stack.record:
        return None
    world = invariants_of(evidence.program.scene.world)
    tilt = world.ground(columns_of(evidence.record["scene"].rows))
    return np.broadcast_to(tilt, (len(evidence.stack), 3, 3))


def poses_over_ground(evidence: Evidence) -> Array:
    """The cameras' poses in a frame whose z = 0 is the ground."""
    poses = evidence.world_from_camera.copy()
    if (axes := evidence.shared(_ground_axes)) is not None:
        poses[:, :3] = axes.swapaxes(1, 2) @ poses[:, :3]
    return poses


def _rolls(evidence: Evidence) -> bool:
    """Whether the rows' instants matter. Without a record the ground is level, and they do not."""
    if evidence.shared(_ground_axes) is None:
        return False
    return bool(evidence.record["camera"].rows["readout_ms"].any())


def rises_of(evidence: Evidence) -> Array:
    """(frames, rows, columns): the height that each ray gains. It is empty if `_VIEW` says."""
    if evidence.stack.world_from_camera is None or (
        evidence.stack.lens_model.is_pinhole and not _rolls(evidence)
    ):
        return np.zeros((0, 0, 0))
    tables, of_frame = evidence.shared(stored_rays)
    rises = np.empty((len(of_frame), *tables.shape[1:3]))
    ups = np.repeat(evidence.shared(poses_over_ground)[:, None, 2, :3], tables.shape[1], axis=1)
    if _rolls(evidence):
        shutters, axes = evidence.shared(motion_of).shutters[:, None], evidence.shared(_ground_axes)
        times_s = shutters["row_s"] * (np.arange(tables.shape[1]) - shutters["middle_row"])
        poses = about(2, np.degrees(shutters["turn"] * times_s)) @ shutters["pose"][..., :3, :3]
        ups = np.einsum("fi,frij->frj", np.asarray(axes)[..., 2], poses)
    for rise, table, up in zip(rises, of_frame, ups, strict=True):
        np.matmul(tables[table], up[..., None], out=rise[..., None])
    return rises


def _add_motion(evidence: Evidence, views: Array) -> None:
    (shutters, velocities), instances = evidence.shared(motion_of), evidence.record["instances"]
    up, frame = np.asarray(evidence.shared(_ground_axes))[..., 2], instances.owners()
    climb_mps = (own_motion(evidence, evidence.world_from_camera)[0] * up).sum(axis=1)
    views["height_down_mm"] = 1000 * climb_mps * shutters["row_s"]
    views["height_mm"] -= views["height_down_mm"] * shutters["middle_row"]
    sinking_mps = abs((velocities * up[frame]).sum(axis=1) + climb_mps[frame])
    longest_ms = 1000 * abs(shutters["row_s"]) * shutters["middle_row"]
    views["sink_mm"] = np.maximum.reduceat(sinking_mps, instances.starts[:-1]) * longest_ms


def _add_relief(evidence: Evidence, views: Array, longest: Array) -> None:
    relief = evidence.shared(reliefs_of)
    steepest = abs(relief["grade"]) + relief["camber"]
    views["rough_mm"] = (
        1000 * relief["rough_m"] + steepest * longest * evidence.declared.precision.depth_step_mm
    )
    views["slope"] = steepest * ARITHMETIC_RAD * longest
    under_crown = (
        views["height_mm"] < 1000 * relief["camber"] * relief["kerb_m"] + views["rough_mm"]
    )
    views["dip"] = np.where((relief["grade"] != 0) | under_crown, steepest * longest, 0)
    if _rolls(evidence):
        shutters, velocities = evidence.shared(motion_of)
        starts = evidence.record["instances"].starts
        fastest_mps = np.maximum.reduceat(np.linalg.norm(velocities, axis=1), starts[:-1])
        fastest_mps += np.linalg.norm(own_motion(evidence, evidence.world_from_camera)[0], axis=1)
        views["sink_mm"] += (
            1000 * steepest * fastest_mps * abs(shutters["row_s"]) * shutters["middle_row"]
        )


def _lens_figures(evidence: Evidence, height: int, width: int) -> tuple[Array, Array]:
    """By frame: the pixels in a radian, and the longest ray at a depth of 1."""
    if evidence.stack.lens_model.is_pinhole:
        columns, rows = np.array([[[0]], [[width - 1]]]), np.array([[0], [height - 1]])
        longest = evidence.lenses.ray_lengths(columns, rows).max(axis=(0, 1))
        return np.minimum(*evidence.lenses.focal_px), longest
    tables, of_frame = evidence.shared(stored_rays)
    firsts = np.unique(of_frame, return_index=True)[1]
    finest = np.array([evidence.camera(at).lens.px_per_radian(width, height) for at in firsts])
    squares = np.fmax.reduce(np.einsum("...k,...k", tables, tables), axis=(1, 2), initial=1)
    return finest[of_frame], np.sqrt(squares)[of_frame]


def views_of(evidence: Evidence, height: int, width: int) -> Array:
    assumptions, views = evidence.declared.assumptions, np.zeros(len(evidence.stack), _VIEW)
    if evidence.stack.world_from_camera is None:
        return views
    poses = evidence.shared(poses_over_ground)
    views["height_mm"] = poses[:, 2, 3] * 1000
    if _rolls(evidence):
        _add_motion(evidence, views)
    heights_m = (views["height_mm"] + views["height_down_mm"] * [[0], [height - 1]]) / 1000
    with np.errstate(all="ignore"):  # a broken camera is for the `camera` clause to name
        rises = np.einsum("ni,nij->jn", poses[:, 2, :3], evidence.lenses.inverse_matrix())
        views["rise_across"], views["rise_down"], views["rise"] = rises
        views["focal_px"], longest = _lens_figures(evidence, height, width)
        views["slack"] = (
            ARITHMETIC_RAD * longest + assumptions.snapped * SNAP_PX / views["focal_px"]
        )
        _add_relief(evidence, views, longest)
        views["slope"] += assumptions.slope * longest  # it is for each metre away, not of depth
        # A ray that dips more than `far_dip` meets the ground before it ends, and one that dips
        # more than `near_dip` may meet it too near to be drawn.
        reach_m = (
            assumptions.reach_m
            - np.linalg.norm(poses[:, :2, 3], axis=1)
            - _MOST_TRAVEL_M * _rolls(evidence)
        )
        highest_m = heights_m.max(axis=0).clip(0)
        views["far_dip"] = (
            np.where(reach_m > 0, longest * highest_m / reach_m, np.inf) + views["dip"]
        )
        views["near_dip"] = (heights_m.min(axis=0) - assumptions.kerb_m) / assumptions.near_m
    return views
