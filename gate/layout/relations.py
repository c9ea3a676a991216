"""In any world, a thing with a relation is as far from its anchor, and aside, as was drawn."""

from typing import NamedTuple

import numpy as np

from framegate.gate.layout.proposed import Proposed
from framegate.gate.numeric.transforms import about, block, vectors
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import TOUCH_M


class Related(NamedTuple):
    """Each is by proposal."""

    chosen: Array  # whether it has a relation
    heading_deg: Array  # its anchor's is added
    errors: dict[str, Array]
    overhang_m: Array  # into the second thing that it is between; infinite if it has no anchor


def _feet(proposed: Proposed) -> Array:
    """(n, 3, 4): the half sides of the box round each one's foot, and then its middle."""
    low, high = (proposed.meshes.rows[end][proposed.mesh, 0] for end in ("room_low", "room_high"))
    half = (high.astype(float) - low) / 2
    feet = proposed.world_from_mesh[..., :3] @ block(low + half, half)
    feet[..., 3] += proposed.world_from_mesh[..., 3]
    return np.asarray(feet)


def _along(way: Array, boxes: Array) -> tuple[Array, Array]:
    """Where each box starts and ends along a direction."""
    parts = np.einsum("ni,nij->nj", way, boxes)
    reach = abs(parts[:, :3]).sum(axis=1)
    return parts[:, 3] - reach, parts[:, 3] + reach


def _direction(offset: Array) -> Array:
    distance = np.hypot(offset[:, 0], offset[:, 1])[:, None]
    level = offset * (1, 1, 0) / np.maximum(distance, TOUCH_M)
    return np.where(distance > TOUCH_M, level, (1, 0, 0))


def _partners(placed: Array, frame: Array, side: Array, middles: Array) -> Array:
    """For each of these rows, the nearest later one of its frame and side; or -1."""
    partners, nearest = np.full(len(placed), -1), np.full(len(placed), np.inf)
    for later in range(1, np.bincount(frame[placed], minlength=1).max()):
        one, other = placed[:-later], placed[later:]
        distance = np.hypot(*(middles[other, :2] - middles[one, :2]).T)
        nearer = (frame[one] == frame[other]) & (side[one] == side[other])
        nearer &= distance < nearest[:-later] - TOUCH_M
        partners[:-later][nearer], nearest[:-later][nearer] = other[nearer], distance[nearer]
    return partners


def _anchors(
    proposed: Proposed, rows: Array, group: int, sides: Array | None, feet: Array
) -> tuple[Array, Array, Array]:
    """Those of the rows that have an anchor, and its row; and with `sides`, its partner's."""
    frame, placed = (
        proposed.frame,
        np.flatnonzero(proposed.placed & (proposed.things["group"] == group)),
    )
    first, stop = (np.searchsorted(frame[placed], frame[rows] + end) for end in (0, 1))
    choices = stop - first - (sides is not None)
    rows, first, choices = (each[choices > 0] for each in (rows, first, choices))
    at = first + np.minimum((proposed.things["which"][rows] * choices).astype(int), choices - 1)
    partners = (placed if sides is None else _partners(placed, frame, sides, feet[..., 3]))[at]
    return rows[partners >= 0], placed[at][partners >= 0], partners[partners >= 0]


def related(
    proposed: Proposed, heading_deg: Array, sides: Array, eye: Array, camera_room: Array
) -> Related:
    """`heading_deg` is each proposal's own. A thing is between two others only of one side."""
    things, section, heading_deg = proposed.things, proposed.section, heading_deg.copy()
    places = {at: each.place for at, each in enumerate(section.populations().values())}
    places = {at: place for at, place in places.items() if place and place.relation}
    chosen = np.isin(things["group"], list(places))
    gap, off, overhang = (
        np.zeros(len(chosen)),
        np.zeros(len(chosen)),
        np.where(chosen, np.inf, -np.inf),
    )
    feet = _feet(proposed) if places else np.zeros(0)
    for group, place in places.items():
        rows, between = np.flatnonzero(things["group"] == group), place.relation == "between"
        if others := section.groups_of(place.other):
            rows, anchors, partners = _anchors(
                proposed, rows, others[0], sides if between else None, feet
            )
            anchor, facing_deg = feet[anchors], heading_deg[anchors]
        else:
            low, high = camera_room[proposed.frame[rows]].swapaxes(0, 1)
            anchor, facing_deg = block((low + high) / 2, (high - low) / 2), np.zeros(len(rows))
        heading_deg[rows] += facing_deg
        ahead, left, _ = about(2, facing_deg).transpose(2, 0, 1)
        if between:
            way = _direction(feet[partners, :, 3] - anchor[..., 3])
        else:
            way = {
                "behind": _direction(anchor[..., 3] - eye[proposed.frame[rows]]),
                "beside": left * (2 * things["on_left"][rows, None] - 1),
                "following": -ahead,
                "on_path_of": ahead,
            }[place.relation]
        aside = vectors(-way[:, 1], way[:, 0], 0)
        if place.relation != "behind":
            aside[(aside * (ahead + left)).sum(axis=1) < -TOUCH_M] *= -1
        start, end = _along(way, feet[rows])
        gap[rows] = start - _along(way, anchor)[1] - things["gap_m"][rows]
        off[rows] = (aside * (feet[rows] - anchor)[..., 3]).sum(axis=1) - things["aside_m"][rows]
        overhang[rows] = end - _along(way, feet[partners])[0] if between else -np.inf
    size = 1 + abs(proposed.world_from_mesh[..., 3]).max(axis=1)
    errors = {
        "does not keep the drawn gap from its anchor": gap / size,
        "is off the line that its relation puts it on": off / size,
    }
    return Related(chosen, heading_deg, errors, overhang)
