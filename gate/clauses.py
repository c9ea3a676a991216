"""Which clauses judge which frames."""

from framegate.gate.checks import (
    boxes,
    camera,
    circle,
    depth,
    flat,
    ground,
    labels,
    normals,
    photons,
    pictures,
    range_map,
    registration,
)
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
    *(registration.MASK, registration.OUTLINE, registration.SILHOUETTE, registration.OFFSET),
    *(pictures.BLEND, pictures.BLANK, pictures.SKY, photons.NOISE, photons.POOL),
)
# For frames without a record, by the output that each judges.
OF_OPTIONAL_OUTPUTS = {"normal": normals.NORMALS, "range_mm": range_map.RANGE_MAP}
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
    optional = (clause for name, clause in OF_OPTIONAL_OUTPUTS.items() if name in declared.provides)
    return (*FOR_ALL_FRAMES, *WITHOUT_A_RECORD, *optional, *of_parts, *required)
