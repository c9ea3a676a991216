"""Which clauses judge which frames."""

from itertools import chain

from framegate.gate.checks import (
    boxes,
    camera,
    circle,
    depth,
    ground,
    labels,
    normals,
    photons,
    pictures,
    range_map,
)
from framegate.gate.checks.alignment import islands, offset, presence, registration
from framegate.gate.checks.correspondence import (
    appearance,
    identity,
    reprojection,
    rigid_flow,
    sweeps,
)
from framegate.gate.checks.flatness import flat
from framegate.gate.clause import Clause, Declared
from framegate.gate.clips import flow, flow_rays, occlusion, tracks, traffic
from framegate.gate.layout.clause import LAYOUT
from framegate.gate.record import catalogue, draws, requirements, twins
from framegate.gate.rig import agreement, extrinsics, lidar, lidar_noise
from framegate.gate.witness import (
    amodal,
    coverage,
    detail,
    ego,
    exposure,
    lanes,
    noise,
    objects,
    pixels,
    pooling,
    processor,
)

FOR_ALL_FRAMES: tuple[Clause, ...] = (
    *(camera.CAMERA, ground.HORIZON, ground.GROUND, ground.EMPTY),
    *(labels.LABEL, labels.IDS),
)
# From the declaration down to the pixels.
WITH_A_RECORD: tuple[Clause, ...] = (
    *(catalogue.CATALOGUE, draws.SUPPORT, draws.RATE, draws.DRAWS, twins.TWINS, LAYOUT),
    *(detail.DETAIL, *pixels.CLAUSES, exposure.EXPOSURE, coverage.COVERAGE),
    *(noise.NOISE, noise.INDEPENDENCE, pooling.POOL, pooling.TONE),
    *(objects.BOX_3D, objects.RANGE, objects.KEYPOINTS, range_map.RANGE_MAP, amodal.AMODAL),
)
WITHOUT_A_RECORD: tuple[Clause, ...] = (
    *(flat.FLAT, depth.PRECISION, depth.CLIPPING, boxes.BOXES, boxes.RANGE),
    *(registration.MASK, registration.OUTLINE, registration.SILHOUETTE, offset.OFFSET),
    *(presence.OBJECT_DEPTH, presence.OBJECT_IMAGE, islands.ISLANDS),
    *(pictures.BLEND, pictures.BLANK, pictures.SKY, photons.NOISE, photons.POOL),
)
# For frames without a record, by what they must have for these to apply.
OF_OPTIONAL_OUTPUTS: dict[str, tuple[Clause, ...]] = {
    "normal": (normals.UNIT_NORMALS, normals.NORMALS),
    "a clip": (reprojection.REPROJECTION, identity.TRACKS),
    "a flow": (rigid_flow.FLOW, appearance.WARP),
    "a second camera": (appearance.STEREO, reprojection.RIG_DEPTH),
    "a lidar": (sweeps.LIDAR,),
}
FOR_FOLDERS = (*FOR_ALL_FRAMES, *WITHOUT_A_RECORD, *chain(*OF_OPTIONAL_OUTPUTS.values()))
# By the part that a camera must have for each to apply.
OF_A_CAMERAS_PARTS = {
    "a distorting lens": circle.CIRCLE,
    "an ego vehicle": ego.EGO,
    "an image processor": processor.PROCESSOR,
}
OF_REQUIREMENTS: tuple[Clause, ...] = (requirements.REQUIREMENTS, requirements.QUOTAS)
# By what the frames must have for them to apply.
OF_CLIPS_AND_RIGS: dict[str, tuple[Clause, ...]] = {
    "a clip": (traffic.TRAFFIC, tracks.TRACKS),
    "flow": (flow.FLOW, flow_rays.FLOW_RAYS, occlusion.OCCLUSION),
    "lane lines": (lanes.LANES,),
    "rig": (extrinsics.EXTRINSICS, agreement.AGREEMENT),
    "a lidar": (lidar.LIDAR, lidar_noise.LIDAR_NOISE),
}


def clauses_for(declared: Declared) -> tuple[Clause, ...]:
    """All that judge the main camera, or any of the rig's."""
    of_rig = (c for own in declared.rig.values() for c in of_camera(own) if c.of_each_camera)
    return tuple(dict.fromkeys([*of_camera(declared), *of_rig]))


def of_camera(declared: Declared) -> tuple[Clause, ...]:
    """With a record, the witness knows what the other checks can only estimate."""
    of_parts = (clause for part, clause in OF_A_CAMERAS_PARTS.items() if part in declared.facts)
    required = OF_REQUIREMENTS if declared.program and declared.program.scene.all_quotas() else ()
    required += tuple(
        c for fact, own in OF_CLIPS_AND_RIGS.items() if fact in declared.facts for c in own
    )
    if "record" in declared.provides:
        return (*FOR_ALL_FRAMES, *WITH_A_RECORD, *of_parts, *required)
    optional = [
        c for fact, own in OF_OPTIONAL_OUTPUTS.items() if fact in declared.facts for c in own
    ]
    optional += [range_map.RANGE_MAP] * ("range_mm" in declared.provides)
    # One that needs a record is listed, as skipped, unless one of these stands in for it.
    unreplaced = (c for c in required if c.name not in {own.name for own in optional})
    return (*FOR_ALL_FRAMES, *WITHOUT_A_RECORD, *optional, *of_parts, *unreplaced)
